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
    use super::super::undo::faults::COUNTDOWN;
    use super::*;
    use crate::tool::input;
    use inkwell::context::Context;

    /// A tangle, a plain merge, a fixed scan, and a loop in a function whose blocks have addresses.
    const KERNELS: &str = "
        long skips(const int *a, const char *skip, long n) {
          int best = 0; long at = -1, i = 0;
          while (i < n) { long own = i++; if (skip[own]) continue; if (a[own] > best) best = a[own], at = own; }
          return at;
        }
        void copies(char *restrict to, const char *restrict from) { to[0] = from[0], to[1] = from[1], to[2] = from[2], to[3] = from[3]; }
        long jumps(const float *a, long n, int way) {
          static void *const ways[] = {&&search, &&done};
          float best = 0; long at = -1;
          goto *ways[way];
          search: for (long i = 0; i < n; i++) if (a[i] > best) best = a[i], at = i;
          done: return at;
        }";

    #[test]
    fn a_fault_anywhere_costs_only_the_rewrite() {
        let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
        std::fs::write(&source, KERNELS).unwrap();
        for level in ["-O1", "-O0 -Xclang -disable-O0-optnone"] {
            let (context, bitcode) = (Context::create(), source.path().with_extension("bc"));
            let mut clang = std::process::Command::new(concat!(env!("ARGVEC_LLVM_BINDIR"), "/clang"));
            clang
                .args(level.split(' '))
                .args(["--target=x86_64-linux-gnu", "-g", "-emit-llvm", "-c"])
                .arg(source.path())
                .arg("-o")
                .arg(&bitcode);
            assert!(clang.status().unwrap().success());
            let input = input::load(
                &context,
                &input::Request {
                    cpu: Some("x86-64-v3".into()),
                    target: Some("x86_64-linux-gnu".into()),
                    ..input::Request::new(&bitcode)
                },
            )
            .unwrap();
            std::fs::remove_file(bitcode).unwrap();
            let run = |countdown: i64| {
                let module = input.module.clone();
                COUNTDOWN.set(countdown);
                let findings = run_pipeline(&module, Some(&input.machine), "argvec").unwrap();
                module.verify().unwrap();
                (module, findings)
            };
            let (_, whole) = run(0);
            let calls = -COUNTDOWN.get();
            assert!(whole.iter().filter(|finding| finding.is_rewritten()).count() >= 2, "{whole:?}");
            for countdown in (1..calls).step_by(calls as usize / 400) {
                let (module, findings) = run(countdown);
                let faulted = findings.iter().find(|finding| finding.to_string().contains("internal error"));
                let name = &faulted.unwrap_or_else(|| panic!("{countdown}: {findings:?}")).function;
                if !findings.iter().any(|finding| &finding.function == name && finding.is_rewritten()) {
                    let opcodes = |module: &Module| -> Vec<_> {
                        let blocks = module.get_function(name).unwrap().get_basic_blocks();
                        blocks.iter().flat_map(|block| block.get_instructions()).map(|it| it.get_opcode()).collect()
                    };
                    let is_undone = faulted.is_some_and(|finding| finding.to_string().contains("undid"));
                    assert!(!is_undone || opcodes(&module) == opcodes(&input.module), "{countdown}: {name}");
                    assert!(module.get_function(&format!("{name}.argvec")).is_none(), "{countdown}: {name}");
                }
            }
        }
    }
}
