//! Runs the back end, at no greater cost than the comparison needs.

use super::{error::Error, settings::Effort, sites};
use crate::llvm::harness::{self, Symbol, Whole};
use crate::llvm::{Opcode, Value};
use crate::tool::input::{architecture, host_triple};
use inkwell::targets::{CodeModel, FileType, RelocMode, TargetMachine};
use inkwell::{OptimizationLevel, module::Module};
use std::collections::HashSet;

/// The machine's architecture, unless this process can run its code.
pub fn foreign_architecture(machine: &TargetMachine) -> Result<Option<String>, Error> {
    let triple = machine.get_triple().as_str().to_string_lossy().into_owned();
    let name = architecture(&triple);
    let has_system = |word| triple.contains(word);
    let runs = (has_system("linux") || has_system("unknown-unknown") || has_system("none")) && !has_system("32");
    if !matches!(name, "x86_64" | "aarch64") || !runs {
        return Err(Error::Target(triple));
    }
    Ok((name != architecture(&host_triple())).then(|| name.to_owned()))
}

/// Whether the back end's level of optimization can change a result: it may fuse, or choose between zeros and NaNs.
pub fn depends_on_level(function: Symbol, machine: &TargetMachine) -> bool {
    let is_arm = architecture(&machine.get_triple().as_str().to_string_lossy()) == "aarch64";
    let loose = |instruction: Value| {
        let (flags, excluded) = (instruction.fast_math(), harness::excluded_floats(instruction));
        let exact = |name: &str| ["llvm.fabs", "llvm.copysign", "llvm.sqrt"].contains(&name);
        let chooses = instruction.ty().scalar().is_float() && instruction.intrinsic().is_some_and(|name| !exact(&name));
        let fuses = flags.fuses || instruction.is(Opcode::LLVMFMul) && harness::back_end_fuses(machine);
        // AArch64 makes a min of a choice between a float and a constant, which keeps a signalling NaN.
        let clamps = is_arm
            && instruction.is(Opcode::LLVMSelect)
            && instruction.ty().is_float()
            && instruction.operands().skip(1).any(|value| value.constant_bits().is_some());
        clamps || fuses || flags.reassociates || flags.approximates || excluded.contains(&true) || chooses
    };
    function.instructions().any(loose)
}

/// At the quick level only the functions named in `fixed`, and their outlined parts, are optimized.
pub fn compile(
    module: &Module,
    machine: &TargetMachine,
    effort: Effort,
    fixed: &HashSet<String>,
) -> Result<Vec<u8>, Error> {
    if effort == Effort::Quick {
        let whole = Whole::of(module);
        let roots = fixed.iter().filter_map(|name| whole.symbol(name));
        let optimized: HashSet<Symbol> = roots.flat_map(|root| sites::with_callees(root, sites::is_outlined)).collect();
        let free = whole.definitions().filter(|function| !optimized.contains(function));
        let conflicts = |function: &Symbol| {
            ["optsize", "minsize", "alwaysinline"].iter().any(|name| function.0.has_attribute(name))
        };
        for function in free.filter(|function| !conflicts(function)) {
            function.0.add_attribute("noinline");
            function.0.add_attribute("optnone");
            // x86's fast instruction selector would fold such a load into a blend, which reads 16 bytes.
            let float_loads = function.instructions().filter(|load| load.is(Opcode::LLVMLoad) && load.ty().is_float());
            float_loads.for_each(harness::make_volatile);
        }
    }
    module.verify().map_err(|cause| Error::Build(cause.to_string()))?;
    let (cpu, features) = (machine.get_cpu().to_string(), machine.get_feature_string().to_string_lossy());
    let (triple, level) = (machine.get_triple(), OptimizationLevel::None);
    let cheap = (effort == Effort::Quick && fixed.is_empty()).then(|| {
        machine.get_target().create_target_machine(&triple, &cpu, &features, level, RelocMode::PIC, CodeModel::Default)
    });
    let object = cheap.flatten().as_ref().unwrap_or(machine).write_to_memory_buffer(module, FileType::Object);
    Ok(object.map_err(|cause| Error::Build(cause.to_string()))?.as_slice().to_vec())
}
