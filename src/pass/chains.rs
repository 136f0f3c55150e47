//! Rewrites the chains of one function, in rounds.

use super::containment::contained;
use super::remarks::{Finding, Kind};
use crate::chains;
use crate::chains::{Candidate, Form};
use crate::llvm::{Function, Stage, Unit};
use rustc_hash::FxHashSet;
use std::cell::OnceCell;

/// A rewrite can clear the way for another. Going on until none does makes a second run change nothing.
const MOST_ROUNDS: u32 = 8;

/// Returns what it found.
pub fn rewrite(function: &mut Function, stage: Stage) -> Vec<Finding> {
    let mut findings = Vec::new();
    for form in [Form::Scans, Form::Merges] {
        let mut settled = FxHashSet::default();
        for _ in 0..MOST_ROUNDS {
            if !function.step(|unit| round(unit, stage, form, &mut settled, &mut findings)) {
                break;
            }
        }
    }
    findings
}

/// Searches the blocks that are not `settled`. Returns whether it rewrote any.
fn round(unit: &Unit, stage: Stage, form: Form, settled: &mut FxHashSet<usize>, findings: &mut Vec<Finding>) -> bool {
    let (target, mut rewrites) = (OnceCell::new(), Vec::new());
    for block in unit.blocks() {
        if settled.contains(&block.identity()) {
            continue;
        }
        let found = contained(|| chains::find(unit, block, form, stage, &target));
        let is_fault = found.is_err();
        let found = found.unwrap_or_else(|fault| vec![Candidate::refused(block.terminator(), &fault)]);
        // What stays refused is found again in the next round, and a scan again after the vectorizers.
        let is_settled = found.iter().all(|candidate| candidate.rewrite.is_none());
        settled.extend(is_settled.then_some(block.identity()));
        for Candidate { location, verdict, rewrite } in found {
            if rewrite.is_some() || is_fault || is_settled && stage != Stage::BeforeVectorizers {
                findings.push(Finding::announce(unit, Kind::Chain, block, location, verdict));
            }
            rewrites.extend(rewrite);
        }
    }
    let has_rewrites = !rewrites.is_empty();
    if has_rewrites {
        chains::rewrite(unit, rewrites);
    }
    has_rewrites
}
