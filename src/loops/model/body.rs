//! The loop's shape: how it counts, and which of its phis matter.

use super::iteration::{Body, Induction};
use crate::llvm::{Block, Loop, Opcode, Predicate, Scev, Unit, Value};
use crate::vector::Refusal;
use rustc_hash::FxHashSet;

/// The most instructions in a loop that is analyzed. Nine turns of a large body fit.
const MOST_INSTRUCTIONS: usize = 600;
/// The most in a loop with work, of which only a part is analyzed.
const MOST_COPIED: usize = 900;
/// The most edges from its blocks. Scalar evolution takes quadratic time in the exits.
const MOST_EDGES: usize = 200;

/// Whether an instruction only tells the optimizer or a profiler something, so that skipping it changes nothing.
pub fn is_annotation(instruction: Value) -> bool {
    instruction.intrinsic().is_some_and(|name| {
        matches!(
            &*name,
            "llvm.assume"
                | "llvm.experimental.noalias.scope.decl"
                | "llvm.prefetch"
                | "llvm.pseudoprobe"
                | "llvm.lifetime.start"
                | "llvm.lifetime.end"
        )
    })
}

/// The instructions that an effect, a trap or a use after the loop depends on.
pub fn live_instructions(subject: Loop, blocks: &[Block]) -> FxHashSet<Value> {
    let matters = |&instruction: &Value| {
        let is_pure = instruction.is(Opcode::LLVMPHI) || instruction.is_speculatable();
        !is_pure || instruction.users().any(|user| !subject.defines(user))
    };
    let mut pending: Vec<Value> = blocks.iter().flat_map(|block| block.instructions()).filter(matters).collect();
    let mut live = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        if live.insert(instruction) {
            pending.extend(instruction.operands().filter(|&operand| subject.defines(operand)));
        }
    }
    live
}

/// Describes the control flow and phis of a loop whose `quiet` blocks are modelled, and what must hold for its count.
pub fn of(
    unit: &Unit,
    subject: Loop,
    blocks: Vec<Block>,
    quiet: &[Block],
    live: &FxHashSet<Value>,
) -> Result<(Body, Vec<Predicate>), Refusal> {
    let edges: usize = blocks.iter().map(|block| block.successors().count()).sum();
    let analyzed = quiet.iter().flat_map(|block| block.instructions()).filter(|instruction| live.contains(instruction));
    if live.len() > MOST_COPIED || analyzed.count() > MOST_INSTRUCTIONS || edges > MOST_EDGES {
        return Err(Refusal::TooComplex);
    }
    let latch = subject.latch().ok_or(Refusal::ControlFlow)?;
    let work = blocks.iter().copied().filter(|block| !quiet.contains(block)).collect();
    let (mut inductions, mut carried) = (Vec::new(), Vec::new());
    for phi in subject.header().phis().filter(|phi| live.contains(phi)) {
        let counts =
            |&(start, step): &_| phi.ty().bits() <= 64 && unit.is_expandable(start) && unit.is_expandable(step);
        // A start that could trap if it were computed again, as a remainder can, is taken as the loop gets it.
        let given = phi.incoming().find(|edge| edge.1 != latch).filter(|_| phi.incoming().count() == 2);
        let as_given = |(start, step): (Scev, Scev)| match given {
            Some((value, _)) if !unit.is_expandable(start) => (unit.opaque(value), step),
            _ => (start, step),
        };
        match unit.scev(phi).and_then(|scev| unit.start_and_step(scev, subject)).map(as_given).filter(counts) {
            Some((start, step)) if phi.ty().bits() > 0 => inductions.push(Induction { phi, start, step }),
            _ => carried.push(phi),
        }
    }
    let mut counted_exits = blocks.clone();
    counted_exits.retain(|block| block.successors().any(|target| !subject.contains(target)));
    let (last, predicates) = match (unit.last_iteration(subject), &counted_exits[..]) {
        // With several exits, what must hold for each to be counted may rule the others out.
        (None, [_]) => {
            unit.assume_last_iteration(subject).map_or((None, Vec::new()), |(last, tests)| (Some(last), tests))
        }
        (last, _) => {
            counted_exits.retain(|&block| unit.exit_count(subject, block).is_some());
            (last, Vec::new())
        }
    };
    let last = last.filter(|&last| last.ty().bits() <= 64 && unit.is_expandable(last));
    counted_exits.retain(|_| last.is_some());
    Ok((Body { blocks, work, latch, inductions, carried, counted_exits, last }, predicates))
}
