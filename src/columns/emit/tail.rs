//! A copy of the outer body that takes the searches' results from the lanes.

use crate::columns::graph::{Level, OUTER};
use crate::columns::nest::Nest;
use crate::llvm::{Block, Branch, Value};
use crate::vector::{Flow, Pin, Var};
use rustc_hash::FxHashMap;

/// Emits one outer iteration. `phis` hold the values of the header's phis, and `results` stand for instructions of the
/// original.
pub fn iteration(flow: &Flow, nest: &Nest, skipped: &[Level], phis: &[Var], results: &[(Value, Value)]) {
    let Nest { graph, blocks, model, target, .. } = nest;
    let (unit, copies, outer) = (flow.unit, flow.copy(blocks), graph.levels[OUTER].subject);
    let block_of: FxHashMap<Block, Block> = blocks.iter().copied().zip(copies.iter().copied()).collect();
    let all = |blocks: &[Block]| blocks.iter().flat_map(|block| block.instructions()).collect::<Vec<_>>();
    let copy_of: FxHashMap<Value, Value> = all(blocks).into_iter().zip(all(&copies)).collect();
    let latch_of = |level: Level| model.latches[&level];
    let (latch, end, never) = (latch_of(OUTER), flow.label("iterated"), flow.label("never"));

    // A search is left with its first turn, which nothing uses.
    let is_skipped = |level: Level| graph.around(level).any(|own| skipped.contains(&own));
    let is_kept =
        |&user: &Value| outer.defines(user) && !skipped.iter().any(|&own| graph.levels[own].subject.defines(user));
    for &(own, result) in results {
        own.users().filter(is_kept).for_each(|user| copy_of[&user].replace_operand(copy_of[&own], result));
    }

    // What is known of a whole search does not hold for that turn.
    for own in all(blocks).into_iter().filter(|own| !is_kept(own)) {
        if own.is_hint() { unit.erase(copy_of[&own]) } else { copy_of[&own].drop_assumptions() }
    }

    // The tail's own back edge takes the place of the latch's.
    let inputs: Vec<Value> = phis.iter().map(|&phi| flow.get(phi)).collect();
    flow.goto(copies[0]);
    flow.place(never);
    flow.dead_end();
    flow.place(end);
    for (phi, &var) in blocks[0].phis().zip(phis) {
        flow.set(var, copy_of[&phi].incoming_from(block_of[&latch]).expect("a phi has a value from the latch"));
    }
    unit.erase(block_of[&latch].terminator());
    flow.move_to_end(block_of[&latch]);
    flow.jump(end);
    flow.move_to_end(end);

    let ends_at_once = |&level: &Level| {
        let (subject, latch) = (graph.levels[level].subject, latch_of(level));
        latch.successors().find(|&next| !subject.contains(next)).map(|exit| (latch, exit))
    };
    for (block, taken) in model
        .settled
        .iter()
        .copied()
        .chain(model.latches.keys().filter(|&&level| is_skipped(level)).filter_map(ends_at_once))
    {
        let Branch::If { condition, yes, .. } = block.branch() else { unreachable!("only branches are settled") };
        block_of[&block].terminator().set_operand(0, condition.ty().constant((yes == taken).into()));
    }
    for &block in blocks.iter().filter(|&&block| block != latch) {
        let leaving = block.successors().zip(0..).filter(|&(next, _)| !outer.contains(next));
        leaving.for_each(|(_, index)| block_of[&block].set_successor(index, never));
    }
    for (phi, input) in blocks[0].phis().zip(inputs) {
        copy_of[&phi].replace_with(input);
        unit.erase(copy_of[&phi]);
    }
    for own in all(blocks) {
        Pin::of(own, target).into_iter().for_each(|pin| _ = pin.apply(unit, copy_of[&own]));
    }
}
