//! The pass, its names and its places in a pipeline. The plugin and the binary run this one pass.

use super::containment::undone_on_fault;
use super::remarks::Finding;
use super::{chains, columns, loops};
use crate::llvm;
use crate::llvm::{Function, OUTLINED, Options, Pass, Place, PluginInfo, Stage};
use inkwell::{module::Module, targets::TargetMachine};

/// `-opt-disable` knows these names too. Options of our own would not do: lld and rustc parse theirs before they load
/// plugins.
const LOOPS: &str = "argvec-loops";
const CHAINS: &str = "argvec-chains";
const DISPATCH: &str = "argvec-dispatch";

#[derive(Default)]
struct Argvec {
    findings: Vec<Finding>,
}

impl Pass for Argvec {
    fn named(name: &str) -> Option<Options> {
        let (name, dispatches) = name.strip_suffix("<no-dispatch>").map_or((name, true), |name| (name, false));
        ["argvec", LOOPS, CHAINS].contains(&name).then_some(Options {
            stage: Stage::Named,
            loops: name != CHAINS,
            chains: name != LOOPS,
            dispatches,
            vectorizes: true,
        })
    }

    fn placed(place: Place, has_vectorizers: &mut bool) -> Option<Options> {
        let stage = match (place, std::mem::replace(has_vectorizers, place == Place::VectorizerStart)) {
            (Place::VectorizerStart, _) => Stage::BeforeVectorizers,
            // ThinLTO leaves its vectorizers to the linker, which may not have the plugin.
            (Place::Last | Place::LastBeforeFullLink, false) => Stage::BeforeVectorizers,
            // A merge would hide a loop from the linker's vectorizers.
            (Place::LastBeforeFullLink, true) => return None,
            (Place::Last | Place::LastOfFullLink, true) => Stage::AfterVectorizers,
            // At -O1 a full link has no vectorizers.
            (Place::LastOfFullLink, false) => Stage::Named,
        };
        Some(Options {
            stage,
            loops: stage != Stage::AfterVectorizers,
            chains: true,
            dispatches: true,
            vectorizes: true,
        })
    }

    fn run(&mut self, function: &mut Function, Options { stage, loops, chains, dispatches, vectorizes }: Options) {
        self.findings.extend(undone_on_fault(function, |function| {
            let (loops, chains) = function.step(|unit| {
                let is_own = unit.function().has_attribute(OUTLINED);
                (!is_own && loops && unit.may_run(LOOPS), !is_own && chains && unit.may_run(CHAINS))
            });
            function.may_dispatch = dispatches
                && loops
                && function.step(|unit| unit.may_run(DISPATCH) && unit.may_add_function(stage == Stage::Named));
            function.vectorizes = vectorizes;
            let mut findings = Vec::new();
            if loops {
                findings.extend(columns::rewrite(function, stage));
                findings.extend(loops::rewrite(function, stage));
            }
            findings.extend(if chains { chains::rewrite(function, stage) } else { Vec::new() });
            findings
        }));
    }
}

/// Runs a pipeline in `opt`'s syntax as `opt` would with the plugin loaded, and returns what the pass found.
pub fn run_pipeline(module: &Module, machine: Option<&TargetMachine>, pipeline: &str) -> Result<Vec<Finding>, String> {
    let mut pass = Argvec::default();
    llvm::run_pipeline(&mut pass, module, machine, pipeline).map(|()| pass.findings)
}

// A cdylib exports only Rust's symbols, so this cannot live in the bridge.
#[unsafe(no_mangle)]
extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    let ((host, ..), own) = (inkwell::support::get_llvm_version(), env!("ARGVEC_LLVM"));
    if host.to_string() != own {
        eprintln!("argvec: this plugin is built for LLVM {own}, but was loaded into LLVM {host}");
        // There is no way to return a refusal: even the size of the result depends on the version.
        std::process::exit(1);
    }
    PluginInfo::of::<Argvec>(c"argvec")
}
