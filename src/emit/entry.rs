//! The choice between the original loop and the vector code.
//!
//! ```text
//! if (last < narrowest pair, or a stride is not as assumed) run the original loop
//! else if (two vectors cover it) replay their winner; run the original loop for the last turn
//! else if (last < threshold) run the original loop
//! else take the long path
//! ```

use super::ahead::Ahead;
use super::flow::{Flow, REWRITTEN, Var};
use super::replay::Replay;
use super::{Expanded, Prepared, driver, pair, window};
use crate::analysis::{Contest, Selection, Strategy};
use crate::expr::Counter;
use crate::llvm::{Block, IntPredicate, Value};
use crate::plan::Plan;

/// Emits everything between the preheader and the original loop.
pub fn emit(flow: &Flow, prepared: &Prepared) {
    let Prepared { selection, plan, preheader, expanded, failures, .. } = prepared;
    let last = last_turn(flow, prepared);
    let fewer = |count: u32| flow.below(last, flow.number(count.div_ceil(selection.model.unroll).into()));
    let any = |first: Value, failure: Value| flow.or(first, flow.freeze(failure));
    let (replay, original) = (Replay::new(flow, selection, expanded, *preheader), flow.label("original"));
    let entries: Vec<(Value, Var)> = replay.entries(*preheader);

    let strides = (selection.graph.assumed_steps.iter())
        .map(|&(step, assumed)| flow.compare(IntPredicate::NE, expanded[&step], step.ty().constant(assumed)));
    let is_short =
        strides.chain(failures.iter().copied()).fold(fewer(plan.pairs().next().unwrap_or(plan.threshold)), any);
    // Only on the short path does a taken branch count.
    flow.goto_if(is_short, original).weigh_branch(2, 1);
    if let (Strategy::Scan(scan), Some(widest)) = (&selection.strategy, plan.pairs().last()) {
        flow.when(fewer(2 * widest + 1), || {
            replay.winners(vec![pair_winner(flow, prepared, &replay, &scan.contests[0], last, original)]);
            entries.iter().for_each(|&(phi, entry)| flow.set(entry, replay.entry_value(phi, last)));
            flow.goto(original);
        });
        flow.goto_if(fewer(plan.threshold), original);
    }
    // Sharing one register with the short path, the count would often get one that must be saved on entry.
    let last = if last.constant_bits().is_some() { last } else { flow.launder(last) };
    driver::emit(Ahead::new(flow, selection, plan, &bases(flow, selection, expanded)), replay, last);

    let (header, back_edge) = (selection.body.blocks[0], selection.body.latch.terminator());
    flow.place(original);
    entries.iter().for_each(|&(phi, entry)| phi.set_incoming_from(*preheader, flow.get(entry)));
    flow.goto(header);
    header.replace_phi_block(*preheader, original);
    back_edge.flag_loop(REWRITTEN);
    // Unrolled or vectorized, a loop that only runs a few times would just save more registers on entry.
    if failures.is_empty() && plan.leaves_few() {
        back_edge.flag_loop("llvm.loop.unroll.disable");
        back_edge.set_loop_property("llvm.loop.isvectorized");
    }
}

/// The first turn that may take a counted exit or break a limit. Without either, only an early exit ends the loop.
fn last_turn(flow: &Flow, Prepared { selection, plan, expanded, .. }: &Prepared) -> Value {
    let Selection { body, model, .. } = selection;
    let mut last = body.last.map_or(flow.number(i64::MAX), |last| flow.resize(expanded[&last], flow.word));
    if !model.last_runs_whole(body) {
        last = flow.freeze(last);
    }
    let mut ahead = Ahead::new(flow, selection, plan, expanded);
    model.limits.iter().fold(last, |last, limit| {
        let (holds, further) = window::reach(&mut ahead, limit, flow.number(0));
        let turns = flow.divide(flow.plus(flow.min(further, flow.number(i64::MAX)), 1), model.unroll);
        flow.select(holds, flow.min(turns, last), flow.number(0))
    })
}

/// The winner of a loop that two vectors cover. It may leave the whole loop to the `original`.
fn pair_winner(
    flow: &Flow,
    prepared: &Prepared,
    replay: &Replay,
    contest: &Contest,
    last: Value,
    original: Block,
) -> Value {
    let Prepared { selection, plan: whole, expanded, .. } = prepared;
    let count = flow.mul(last, flow.number(selection.model.unroll.into()));
    let (winner, found) = (flow.var("winner", count), flow.label("paired"));
    let unknown = flow.label("unknown");
    let sizes: Vec<u32> = whole.pairs().collect();
    for (index, &size) in sizes.iter().enumerate() {
        let fits = flow.below(count, flow.number((2 * size + 1).into()));
        flow.when(if index + 1 == sizes.len() { fits.ty().constant(1) } else { fits }, || {
            let plan = Plan { lanes: size.min(whole.lanes), starts_records_early: false, ..*whole };
            let mut ahead = Ahead::new(flow, selection, &plan, expanded);
            ahead.broadcast();
            flow.set(winner, pair::winner(&ahead, replay, contest, size, count, unknown));
            replay.leave_vectors(whole.target, whole.target.vector_bits / whole.lanes * plan.lanes);
            flow.goto(found);
        });
    }
    flow.place(unknown);
    replay.leave_vectors(whole.target, whole.target.vector_bits);
    flow.goto(original);
    flow.place(found);
    flow.get(winner)
}

/// The invariants for vector code. LLVM takes a load past the end of an object for undefined, so where that can
/// happen it must not know the object.
fn bases(flow: &Flow, selection: &Selection, expanded: &Expanded) -> Expanded {
    let mut bases = expanded.clone();
    let speculated = selection.needs.streams.iter().filter(|_| selection.speculates);
    for Counter { anchor, start, .. } in speculated.filter_map(|stream| selection.graph.as_counter(stream.address)) {
        if anchor.is_none() && bases[&start.base] == expanded[&start.base] {
            bases.insert(start.base, flow.launder(expanded[&start.base]));
        }
    }
    bases
}
