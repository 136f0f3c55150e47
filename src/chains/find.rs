//! Searches a block for one form of chain. Changes no code.

use super::listing::Listing;
use super::site::{Candidate, Site};
use super::{merge, scan};
use crate::llvm::{Block, Opcode, Stage, Unit, Value};
use crate::vector::{REWRITTEN, Refusal, Target};
use std::cell::OnceCell;

/// The forms, in the order in which they are searched for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Unrolled scans.
    Scans,
    /// Stores to neighbouring bytes.
    Merges,
}

/// What a chain becomes.
pub enum Rewrite {
    Merge(merge::Merge),
    Scan(scan::Scan),
}

/// The chains of one form in `block`.
pub fn find(
    unit: &Unit,
    block: Block,
    form: Form,
    stage: Stage,
    target: &OnceCell<Result<Target, Refusal>>,
) -> Vec<Candidate<Rewrite>> {
    let (opcodes, fewest): (&[Opcode], usize) = match form {
        Form::Scans => (&[Opcode::LLVMICmp, Opcode::LLVMFCmp], scan::FEWEST_STEPS),
        Form::Merges => (&[Opcode::LLVMStore], 2),
    };
    let takes_only_slices = form == Form::Merges && stage == Stage::BeforeVectorizers;
    let is_part = |value: &Value| {
        value.opcode().is_some_and(|opcode| opcodes.contains(&opcode))
            && (!takes_only_slices || value.operand(0).is(Opcode::LLVMTrunc))
    };
    // The scalar copies that a vectorizer keeps of a loop run a few times at most.
    let is_copy = || {
        let innermost = unit.loops_around(block).next();
        innermost.is_some_and(|around| around.property("llvm.loop.isvectorized") == Some(1))
            || unit.loops_around(block).any(|around| around.property(REWRITTEN).is_some())
    };
    // Outside a latch that is asked last, since it takes the function's loops.
    if block.instructions().filter(is_part).nth(fewest - 1).is_none()
        || block.terminator().metadata("llvm.loop").is_some() && is_copy()
    {
        return Vec::new();
    }
    let site = Site { listing: &Listing::new(unit, block), stage, target };
    let found: Vec<Candidate<Rewrite>> = match form {
        Form::Scans => scan::find(&site).into_iter().map(|found| found.map(Rewrite::Scan)).collect(),
        Form::Merges => merge::find(&site).into_iter().map(|found| found.map(Rewrite::Merge)).collect(),
    };
    if found.is_empty() || !unit.is_reachable(block) || is_copy() { Vec::new() } else { found }
}
