//! The choice between the original loop and the long path, which is a function of its own.
//!
//! ```text
//! if (the run is short, or a stride is not as assumed) run the original loop
//! else {
//!     replay the first turns, if the loop may well end among them
//!     call the widest version of the long path that the CPU has, and take the exit that it names
//! }
//! ```
//!
//! The original loop is entered as before, and LLVM learns nothing from the test. So it becomes the code that it would
//! have been, and rounds alike.

use super::ahead::{Ahead, bases};
use super::exits::Exits;
use super::prepared::Prepared;
use super::replay::Replay;
use super::{driver, pair, window, work};
use crate::llvm::Value;
use crate::loops::graph::{Assumption, Test};
use crate::loops::legality::Selection;
use crate::loops::plan::Plan;
use crate::vector::dispatch::{self, Version};
use crate::vector::{Flow, REWRITTEN};

/// Emits everything between the preheader and the original loop with `flow`, and the long path. With `may_be_in_walk`,
/// the pass may be running inside a walk over the call graph.
pub fn emit(flow: &Flow, prepared: &Prepared, may_be_in_walk: bool) {
    let Prepared { selection, plans, preheader, expanded, .. } = prepared;
    let (original, last, exits) = (flow.label("original"), last_turn(flow, prepared), Exits::of(selection));
    // A sum over a short row loses a third if its loop lies across two cache lines. Copies inherit this.
    let inner_loops = selection.body.blocks[1..].iter().filter(|block| block.is_loop());
    inner_loops.for_each(|block| block.terminator().align_loop(32));

    let (narrowest, hidden) = (&plans[0], hide(flow, last));
    // After replayed turns there is no way back to the original, so the narrowest version must be able to go on.
    let commits = narrowest.peeled != 0 || plans.len() == 1 || selection.graph.has_work;
    let fewest = plans.iter().map(Plan::fewest).min().unwrap_or_default();
    let is_short = if commits {
        is_too_short(flow, selection, narrowest, hidden)
    } else {
        flow.below(hidden, turns(flow, selection, fewest))
    };
    // Only on the short path does a taken branch count. Peeled turns must not look too cold to align.
    let weight = if narrowest.peeled == 0 { 99 } else { 9 };
    flow.goto_if(stays_scalar(flow, prepared, is_short), original).weigh_branch(weight, 1);
    if commits {
        dispatch::require(flow, &narrowest.target, original);
    }

    let mut state: Vec<Value> = selection.body.carried.iter().filter_map(|phi| phi.incoming_from(*preheader)).collect();
    if narrowest.peeled != 0 {
        let replay = Replay::new(flow, selection, expanded, &state, None);
        replay.peel(narrowest.peeled);
        state = replay.values();
    }
    let version = |plan: &Plan| {
        let long = Flow::apart(flow.unit, selection.body.blocks[0], prepared.location);
        long_path(&long, prepared, plan, Replay::new(&long, selection, expanded, &state, Some(&exits)), last);
        let takes_all = plan.fewest() == fewest && plan.gap().is_none();
        let applies = (!takes_all).then(|| flow.not(is_too_short(flow, selection, plan, hidden)));
        Version { target: plan.target, region: long.finish(), applies }
    };
    if selection.graph.has_work {
        work::long_path(flow, prepared, &Replay::new(flow, selection, expanded, &state, None), last, may_be_in_walk);
    } else {
        let (versions, otherwise) = (plans.iter().map(version).collect(), (!commits).then_some(original));
        exits.take(flow, dispatch::call(flow, versions, exits.returned(flow), otherwise, may_be_in_walk));
    }

    let header = selection.body.blocks[0];
    flow.place(original);
    flow.goto(header);
    header.replace_phi_block(*preheader, original);
    selection.body.latch.terminator().flag_loop(REWRITTEN);
    // The test moves the original, and a small loop that comes to lie across two cache lines loses up to a third. A
    // loop that LLVM unrolls hardly does, and its remainder would pay for the padding. It seldom unrolls one that has
    // only pointers to count by.
    if !selection.model.exits.is_empty() {
        selection.body.latch.terminator().align_loop(64);
    } else if selection.body.inductions.iter().all(|own| own.phi.ty().is_pointer()) {
        selection.body.latch.terminator().align_loop(32);
    }
    prepared.outer_latch.into_iter().for_each(|latch| latch.terminator().align_loop(32));
}

fn hide(flow: &Flow, value: Value) -> Value {
    if value.constant_bits().is_some() { value } else { flow.launder(value) }
}

fn turns(flow: &Flow, selection: &Selection, iterations: u32) -> Value {
    flow.number(iterations.div_ceil(selection.model.unroll).into())
}

/// Whether `plan` leaves a run to the original that ends in the turn `last`.
fn is_too_short(flow: &Flow, selection: &Selection, plan: &Plan, last: Value) -> Value {
    let is_short = flow.below(last, turns(flow, selection, plan.fewest()));
    plan.gap().map_or(is_short, |gap| {
        flow.or(is_short, flow.fewer(turns(flow, selection, gap.start), last, gap.end - gap.start))
    })
}

/// Whether the original loop runs, whatever the CPU.
fn stays_scalar(
    flow: &Flow,
    Prepared { selection, plans, failures, expanded, .. }: &Prepared,
    is_short: Value,
) -> Value {
    let mut ahead = Ahead::new(flow, selection, &plans[0], expanded);
    let is_untrue = |assumed: Assumption| {
        let Assumption::Given(fact) = assumed else { return None };
        let truth = hide(flow, ahead.scalar(fact.condition));
        Some(if fact.holds { flow.not(truth) } else { truth })
    };
    failures
        .iter()
        .copied()
        .chain(selection.assumptions().filter_map(is_untrue))
        .fold(is_short, |any, failure| flow.or(any, flow.freeze(failure)))
}

/// Runs the loop from `replay`'s state to its end.
fn long_path(flow: &Flow, Prepared { selection, expanded, .. }: &Prepared, plan: &Plan, replay: Replay, last: Value) {
    let (bases, finish) = (bases(flow, selection, expanded), flow.label("finish"));
    let ahead = Ahead::new(flow, selection, plan, &bases);
    if let Some(paired) = plan.longest_paired() {
        flow.when(flow.below(last, flow.number((paired + 1).into())), || {
            replay.winners(vec![pair::winner(&ahead, &replay, last)]);
            flow.goto(finish);
        });
    }
    driver::emit(ahead, &replay, last);
    flow.place(finish);
    replay.last(last);
}

/// The first turn that may take a counted exit or break a limit. Without either, only an early exit ends the loop.
fn last_turn(flow: &Flow, Prepared { selection, plans, expanded, .. }: &Prepared) -> Value {
    let Selection { body, model, .. } = selection;
    let mut last = body.last.map_or(flow.number(i64::MAX), |last| flow.resize(expanded[&last], flow.word));
    if !model.last_runs_whole(body) {
        last = flow.freeze(last);
    }
    let mut ahead = Ahead::new(flow, selection, &plans[0], expanded);
    selection.assumptions().filter(|assumed| assumed.traits().test == Test::Count).fold(last, |last, assumed| {
        let (Assumption::Limit(limit) | Assumption::NoWrap { bound: limit, .. }) = assumed else {
            unreachable!("{assumed:?} is no limit")
        };
        let (holds, further) = window::reach(&mut ahead, limit, flow.number(0));
        let turns = flow.divide(flow.plus(flow.min(further, flow.number(i64::MAX)), 1), model.unroll);
        flow.select(holds, flow.min(turns, last), flow.number(0))
    })
}
