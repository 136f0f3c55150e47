//! Chooses the functions to run, from what the pass reported and what was asked for.

use super::sites::{self, Site};
use super::{error::Error, plan::Landmarks};
use crate::llvm::harness::{Symbol, Whole};
use crate::pass::{Finding, Verdict};
use std::collections::HashMap;

/// A function to run.
#[derive(Clone, Default)]
pub struct Target {
    pub name: String,
    /// What its inputs must reach in the new code.
    pub sites: Vec<Site>,
    pub landmarks: Landmarks,
    /// How many rewrites it stands for.
    pub rewrites: usize,
    /// The rank that its code takes the CPU to have, if it does not ask.
    pub rank: Option<u8>,
}

/// The function of that name, if the module has its body.
pub fn defined(module: Whole, name: &str) -> Result<Symbol, Error> {
    let function = module.symbol(name).filter(|symbol| symbol.is_function() && symbol.is_defined());
    function.ok_or_else(|| Error::NoFunction(name.to_owned()))
}

/// The `asked` functions of a module that the pass has run on, or else all that it rewrote.
pub fn choose(
    module: Whole,
    findings: &[Finding],
    asked: &[String],
    sites: impl Fn(Symbol) -> Vec<Site>,
) -> Vec<Target> {
    let (mut names, mut own) = (asked.to_vec(), HashMap::<Symbol, Vec<_>>::new());
    for Finding { function, verdict, versions, .. } in findings {
        let symbol = module.symbol(function).filter(|&symbol| !sites::is_outlined(symbol));
        if let (Some(symbol), Verdict::Rewritten { lanes, boundaries, .. }) = (symbol, verdict) {
            names.extend((asked.is_empty() && !own.contains_key(&symbol)).then(|| function.clone()));
            own.entry(symbol).or_default().push((*lanes, boundaries, versions));
        }
    }
    let target = |name: String| {
        let function = defined(module, &name).ok()?;
        // A function that is not rewritten itself stands for the rewritten ones that it calls.
        let members = sites::with_callees(function, |_| !own.contains_key(&function));
        let mut target = Target { name, ..Target::default() };
        for (member, rewrites) in members.into_iter().filter_map(|member| Some((member, own.get(&member)?))) {
            target.sites.extend(sites(member));
            let wider = rewrites.iter().flat_map(|rewrite| rewrite.2).map(|version| version.lanes);
            target.landmarks.lanes.extend(rewrites.iter().map(|rewrite| rewrite.0).chain(wider).map(u64::from));
            target.landmarks.boundaries.extend(rewrites.iter().flat_map(|rewrite| rewrite.1));
            target.rewrites += rewrites.len();
        }
        Some(target)
    };
    names.into_iter().filter_map(target).collect()
}
