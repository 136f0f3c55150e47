//! How LLVM reaches the pass: the plugin's entry point, and pipelines that the binary runs.

use super::Unit;
use super::ffi::Text;
use crate::pass::{self, Outcome};
use crate::report::{Finding, Kind, Verdict};
use inkwell::llvm_sys::{error::*, prelude::*, target_machine::LLVMTargetMachineRef};
use inkwell::{module::Module, targets::TargetMachine};
use std::ffi::{CStr, c_char, c_void};

/// Where in a pipeline the pass was placed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C)]
pub enum Stage {
    /// By name, as in `-passes=argvec`: nothing is known about what runs before or after.
    Named,
    /// In a default pipeline, in front of LLVM's vectorizers.
    BeforeVectorizers,
    /// At the end of a default pipeline, and never before an LTO link. No pass cleans up after this one.
    AfterVectorizers,
}

/// Which rewrites the user has left switched on.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Options {
    /// Whether loops may be rewritten.
    pub loops: bool,
    /// Whether chains may be rewritten.
    pub chains: bool,
}

type Run = extern "C" fn(Option<&mut Vec<Finding>>, &Unit, Stage, Options) -> bool;

#[repr(C)]
struct Callback<'a> {
    run: Run,
    findings: Option<&'a mut Vec<Finding>>,
}

unsafe extern "C" {
    fn ArgvecRegister(builder: *mut c_void, callback: Callback);
    fn ArgvecRunPipeline(
        module: LLVMModuleRef,
        machine: LLVMTargetMachineRef,
        pipeline: Text,
        callback: Callback,
    ) -> LLVMErrorRef;
}

extern "C" fn run(findings: Option<&mut Vec<Finding>>, unit: &Unit, stage: Stage, options: Options) -> bool {
    conclude(findings, unit, || pass::run(unit, stage, options))
}

/// Runs the pass, keeps its findings, and returns whether the host's analyses are out of date.
fn conclude(findings: Option<&mut Vec<Finding>>, unit: &Unit, pass: impl FnOnce() -> Outcome) -> bool {
    let outcome = unit.undoing_faults(pass).unwrap_or_else(|_| {
        let reason = "an internal error, which is worth reporting, undid every rewrite in this function".into();
        let undone = |entry| Finding::announce(unit, Kind::Loop, entry, None, Verdict::Refused { reason });
        Outcome { changed: true, findings: unit.blocks().next().map(undone).into_iter().collect() }
    });
    if let Some(findings) = findings {
        findings.extend(outcome.findings);
    }
    outcome.changed
}

/// Runs a pipeline in `opt`'s syntax as `opt` would with the plugin loaded, and returns what the pass found.
pub fn run_pipeline(module: &Module, machine: Option<&TargetMachine>, pipeline: &str) -> Result<Vec<Finding>, String> {
    run_pipeline_with(run, module, machine, pipeline)
}

fn run_pipeline_with(
    run: Run,
    module: &Module,
    machine: Option<&TargetMachine>,
    pipeline: &str,
) -> Result<Vec<Finding>, String> {
    let mut findings = Vec::new();
    let machine = machine.map_or(std::ptr::null_mut(), TargetMachine::as_mut_ptr);
    let callback = Callback { run, findings: Some(&mut findings) };
    unsafe {
        let error = ArgvecRunPipeline(module.as_mut_ptr(), machine, pipeline.into(), callback);
        if error.is_null() {
            return Ok(findings);
        }
        let raw = LLVMGetErrorMessage(error);
        let message = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(raw);
        Err(message)
    }
}

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(*mut c_void),
    #[cfg(feature = "llvm22")]
    before_code_generation: *const c_void,
}

// A cdylib exports only Rust's symbols, so this cannot live in the bridge.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    extern "C" fn register(builder: *mut c_void) {
        unsafe { ArgvecRegister(builder, Callback { run, findings: None }) }
    }
    let (host, ..) = inkwell::support::get_llvm_version();
    let own = env!("ARGVEC_LLVM");
    if host.to_string() != own {
        eprintln!("argvec: this plugin is built for LLVM {own}, but was loaded into LLVM {host}");
        // There is no way to return a refusal: even the size of the result depends on the version.
        std::process::exit(1);
    }
    PluginInfo {
        api_version: if cfg!(feature = "llvm22") { 2 } else { 1 },
        name: c"argvec".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register,
        #[cfg(feature = "llvm22")]
        before_code_generation: std::ptr::null(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tool::input;
    use inkwell::context::Context;

    #[test]
    fn a_fault_after_a_change_leaves_the_function_as_it_was() {
        extern "C" fn faulty(findings: Option<&mut Vec<Finding>>, unit: &Unit, stage: Stage, options: Options) -> bool {
            conclude(findings, unit, || {
                let outcome = pass::run(unit, stage, options);
                assert!(!outcome.changed, "a planted fault");
                outcome
            })
        }
        let request = input::Request { flags: vec!["-g".into()], ..input::Request::new("examples/argmax.c") };
        let context = Context::create();
        let input = input::load(&context, &request).unwrap();
        // Comments list predecessors in no fixed order.
        let code = || {
            let function = input.module.get_function("argmax").unwrap().to_string();
            function.split("\\n").map(|line| line.split(';').next().unwrap().to_owned()).collect::<Vec<_>>()
        };
        let before = code();
        let findings = run_pipeline_with(faulty, &input.module, Some(&input.machine), "argvec,verify").unwrap();
        assert!(matches!(&findings[..], [only] if only.to_string().contains("internal error")), "{findings:?}");
        assert!(before.len() > 20);
        assert_eq!(code(), before);
    }
}
