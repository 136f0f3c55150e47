//! `--target` and `--cpu`: checks them, and writes them into a module.

use super::request::Request;
use crate::llvm;
use inkwell::attributes::AttributeLoc::Function;
use inkwell::targets::{CodeModel, RelocMode, Target, TargetMachine, TargetTriple};
use inkwell::{OptimizationLevel, module::Module, values::FunctionValue};
use std::collections::HashMap;
use target_lexicon::{OperatingSystem, Triple, Vendor};

/// The machine that generates position-independent code for `triple` and `cpu`. An empty `cpu` is the baseline.
pub fn machine(triple: &str, cpu: &str) -> Result<TargetMachine, String> {
    llvm::initialize();
    let unknown = || format!("unknown target triple '{triple}'");
    let name = TargetTriple::create(triple);
    let target = Target::from_triple(&name).map_err(|_| unknown())?;
    let create = |cpu| {
        target
            .create_target_machine(&name, cpu, "", OptimizationLevel::Default, RelocMode::PIC, CodeModel::Default)
            .ok_or_else(unknown)
    };
    // LLVM answers an unknown CPU with a warning, and a 32-bit one with an abort.
    if !cpu.is_empty() && !llvm::knows_cpu(&create("")?, cpu) {
        return Err(format!("unknown CPU '{cpu}' for {triple}"));
    }
    let machine = create(cpu)?;
    if architecture(triple) == "x86_64" && !llvm::has_feature(&machine, "64bit") {
        return Err(format!("the CPU '{cpu}' cannot run {triple}"));
    }
    Ok(machine)
}

/// The first part of a triple, with one spelling for each architecture that argvec rewrites.
pub fn architecture(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or_default() {
        "amd64" => "x86_64",
        "arm64" => "aarch64",
        other => other,
    }
}

/// The triple of the machine that argvec runs on.
pub fn host_triple() -> String {
    text(&TargetMachine::get_default_triple())
}

fn text(triple: &TargetTriple) -> String {
    triple.as_str().to_string_lossy().into_owned()
}

/// What the user asked for in place of a module's own target.
#[derive(Default)]
pub struct Choice {
    /// A normalized triple.
    pub triple: Option<String>,
    /// A CPU by its name.
    pub cpu: Option<String>,
    /// For `native`, what this machine has and lacks: a virtual machine may differ from the CPU that it claims to be.
    features: String,
}

impl Choice {
    /// Reads the options.
    pub fn new(request: &Request) -> Result<Self, String> {
        // LLVM itself takes any word for a system, and then target-lexicon takes it for a vendor.
        let normalize = |triple: &String| match triple.parse() {
            Err(_) | Ok(Triple { vendor: Vendor::Custom(_), operating_system: OperatingSystem::Unknown, .. }) => {
                Err(format!("unknown target triple '{triple}'"))
            }
            Ok(_) => Ok(text(&TargetMachine::normalize_triple(&TargetTriple::create(triple)))),
        };
        let (cpu, features) = match request.cpu.as_deref() {
            Some("native") => (
                Some(TargetMachine::get_host_cpu_name().to_string()),
                TargetMachine::get_host_cpu_features().to_string(),
            ),
            _ => (request.cpu.clone(), String::new()),
        };
        Ok(Self { triple: request.target.as_ref().map(normalize).transpose()?, cpu, features })
    }

    /// Makes `module` one for the chosen target, or for the host if neither names one.
    pub fn apply(&self, module: &Module) -> Result<TargetMachine, String> {
        let own = Some(text(&module.get_triple())).filter(|triple| !triple.is_empty());
        let triple = self.triple.clone().or_else(|| own.clone()).unwrap_or_else(host_triple);
        let chosen = machine(&triple, self.cpu.as_deref().unwrap_or_default())?;
        let is_ported = own.as_deref().is_some_and(|own| architecture(own) != architecture(&triple));
        if own.is_some_and(|own| own != triple) || module.get_data_layout().as_str().is_empty() {
            module.set_data_layout(&chosen.get_target_data().get_data_layout());
        }
        module.set_triple(&TargetTriple::create(&triple));

        let mut machines = HashMap::new();
        for function in module.get_functions() {
            if is_ported {
                for key in ["target-cpu", "tune-cpu", "target-features"] {
                    function.remove_string_attribute(Function, key);
                }
            }
            let own_cpu = attribute(function, "target-cpu");
            let own_machine = machines.entry(own_cpu).or_insert_with_key(|cpu| machine(&triple, cpu)).as_ref();
            match (&self.cpu, own_machine) {
                _ if function.count_basic_blocks() == 0 => {}
                (Some(cpu), _) => replace_cpu(module, function, own_machine.ok(), cpu, &self.features),
                (None, Err(cause)) => return Err(cause.clone()),
                (None, Ok(_)) => {}
            }
        }
        Ok(chosen)
    }
}

/// Acts like another `-march`: features that came with the old CPU go, and those asked for by name stay.
fn replace_cpu(module: &Module, function: FunctionValue, old: Option<&TargetMachine>, cpu: &str, added: &str) {
    let came_with_cpu =
        |feature: &str| feature.strip_prefix('+').zip(old).is_some_and(|(name, old)| llvm::has_feature(old, name));
    let features = attribute(function, "target-features");
    let kept = features.split(',').filter(|feature| !came_with_cpu(feature));
    let features = added.split(',').chain(kept).filter(|feature| !feature.is_empty()).collect::<Vec<_>>().join(",");
    for (key, value) in [("target-cpu", cpu), ("tune-cpu", ""), ("target-features", &features)] {
        function.remove_string_attribute(Function, key);
        if !value.is_empty() {
            function.add_attribute(Function, module.get_context().create_string_attribute(key, value));
        }
    }
}

fn attribute(function: FunctionValue, key: &str) -> String {
    let attribute = function.get_string_attribute(Function, key);
    attribute.map(|attribute| attribute.get_string_value().to_string_lossy().into_owned()).unwrap_or_default()
}
