//! Builds what a user ships: a module through LLVM's whole optimizer, without the pass and with it.

use super::targets::{self, Target};
use super::{error::Error, isolate, program::Sources, sites};
use crate::llvm::harness::{Symbol, Visibility, Whole};
use crate::{
    pass::{Finding, run_pipeline},
    tool::input::Input,
};
use inkwell::{module::Module, passes::PassBuilderOptions};
use std::collections::HashSet;

/// A module, and its two optimized builds.
#[derive(Clone)]
pub struct Builds<'ctx> {
    /// The stock build and the one with the pass are compared, on the inputs that are valid for the original.
    pub sources: Sources<'ctx>,
    /// What the pass did in its place in the pipeline.
    pub findings: Vec<Finding>,
}

/// Keeps the optimizer from changing how the `asked` functions are called, and lets it drop what they do not use.
fn expose(module: Whole, asked: &[String]) {
    let roots: Vec<Symbol> = if asked.is_empty() {
        module.definitions().collect()
    } else {
        asked.iter().filter_map(|name| module.symbol(name)).collect()
    };
    let used: HashSet<Symbol> =
        roots.iter().flat_map(|&root| sites::with_callees(root, |_| !asked.is_empty())).collect();
    let unused = module.definitions().filter(|function| !used.contains(function));
    unused.for_each(|function| function.set_visibility(Visibility::Internal));
    // The optimizer would fold a variable that the module never writes.
    let variables = module.globals().into_iter().filter(|global| global.is_variable() && global.is_local());
    roots.into_iter().chain(variables).for_each(|symbol| symbol.set_visibility(Visibility::Exported));
}

impl<'ctx> Builds<'ctx> {
    /// Optimizes `input`, or the module with pieces that were `lifted` out of it. `first` are passes that the new
    /// build runs in front of the pipeline, each with its comma.
    pub fn new(
        input: &Input<'ctx>,
        lifted: Option<&Module<'ctx>>,
        asked: &[String],
        first: &str,
    ) -> Result<Self, Error> {
        let original = lifted.unwrap_or(&input.module).clone();
        isolate::name_symbols(&original);
        // A source file takes the very road that it takes in a compiler, which keeps the functions that `original` has.
        let unoptimized = input.unoptimized.as_ref().filter(|_| lifted.is_none());
        let stock = unoptimized.unwrap_or(&original).clone();
        stock.strip_debug_info();
        isolate::name_symbols(&stock);
        if unoptimized.is_none() {
            expose(Whole::of(&stock), asked);
        }
        let (new, pipeline) = (stock.clone(), format!("default<O{}>", input.level));
        let optimized =
            stock.run_passes(&format!("globaldce,{pipeline}"), &input.machine, PassBuilderOptions::create());
        optimized.map_err(|cause| Error::Build(cause.to_string()))?;
        let findings = run_pipeline(&new, Some(&input.machine), &format!("globaldce,{first}{pipeline}"));
        let findings = findings.map_err(Error::Build)?;
        new.verify().map_err(|cause| Error::Invalid(cause.to_string()))?;
        Ok(Self { sources: Sources { original, new, stock: Some(stock), is_rewrite: true, is_timed: false }, findings })
    }

    /// The `asked` functions, or else those that were rewritten.
    pub fn targets(&self, asked: &[String]) -> Vec<Target> {
        let Sources { new, stock, .. } = &self.sources;
        let twin = |function: Symbol| Whole::of(stock.as_ref()?).symbol(&function.name());
        let sites = |function| twin(function).and_then(|twin| sites::of_stranger(twin, function)).into_iter().collect();
        targets::choose(Whole::of(new), &self.findings, asked, sites)
    }
}
