//! The long path of a loop with work. Only the search for the next loud iteration is a function of its own: the replay
//! stays where the original is, among its stack slots and its handlers of exceptions, and is compiled for its CPU.
//!
//! ```text
//! do {
//!     replay up to `until`
//!     (position, until, sums) = skip from there, to the first fallback
//!     leave the trail of the last iteration that was skipped
//! } while (position < last)
//! ```

use super::ahead::{Ahead, bases};
use super::driver;
use super::prepared::Prepared;
use super::progress::Progress;
use super::replay::Replay;
use crate::llvm::{Type, Value};
use crate::loops::model::{Home, Trail};
use crate::loops::plan::Plan;
use crate::vector::dispatch::{self, Version};
use crate::vector::{Flow, Var};

/// Runs the loop from `replay`'s state to its end.
pub fn long_path(flow: &Flow, prepared: &Prepared, replay: &Replay, last: Value, may_be_in_walk: bool) {
    let Prepared { selection, plans, expanded, .. } = prepared;
    let (mut ahead, finish) = (Ahead::new(flow, selection, &plans[0], expanded), flow.label("finish"));
    let progress = Progress::new(&ahead, last);
    flow.place(progress.top);
    flow.place(progress.advance);
    flow.goto_unless(flow.below(flow.get(progress.position), last), finish);
    let from = flow.get(progress.until);
    replay.stretch(flow.get(progress.position), from);
    flow.goto_unless(flow.below(from, last), finish);
    flow.set(progress.resumed, from);

    let results = results(&ahead, replay, &progress);
    let ty = flow.word.structure(&results.iter().map(|&var| flow.get(var).ty()).collect::<Vec<Type>>());
    let versions = plans.iter().map(|plan| skipper(prepared, plan, replay, from, last)).collect();
    let returned = dispatch::call(flow, versions, ty, None, may_be_in_walk);
    results.into_iter().zip(0..).for_each(|(var, index)| flow.set(var, flow.unpack(returned, index)));

    let position = flow.get(progress.position);
    flow.when(flow.below(from, position), || leave_trails(&mut ahead, replay, flow.minus(position, 1)));
    // Work clears the witnesses, so one more iteration must set them.
    progress.fall_back(position, flow.plus(flow.get(progress.until), replay.has_witnesses()));
    progress.finish(plans[0].dense, 1);
    flow.place(finish);
    replay.last(last);
}

/// The variables that skipping changes.
fn results(ahead: &Ahead, replay: &Replay, progress: &Progress) -> Vec<Var> {
    let sums = ahead.selection.model.sums.iter().map(|sum| replay.state(sum.phi));
    [progress.position, progress.until].into_iter().chain(sums).collect()
}

/// The function that skips from iteration `from` on.
fn skipper(prepared: &Prepared, plan: &Plan, caller: &Replay, from: Value, last: Value) -> Version {
    let Prepared { selection, expanded, location, .. } = prepared;
    let flow = Flow::apart(selection.graph.unit, selection.body.blocks[0], *location);
    let (replay, bases) = (caller.continued_in(&flow), bases(&flow, selection, expanded));
    let mut ahead = Ahead::new(&flow, selection, plan, &bases);
    let progress = Progress::new(&ahead, last);
    [progress.position, progress.until, progress.resumed].into_iter().for_each(|var| flow.set(var, from));
    flow.place(progress.top);
    let (position, until) = (flow.get(progress.position), flow.get(progress.until));
    progress.fall_back_if(flow.below(position, until), position, until);
    driver::advance(&mut ahead, &replay, &progress, &[], None);
    flow.set(progress.until, last);
    progress.place_fallback();
    flow.ret(flow.pack(&results(&ahead, &replay, &progress).into_iter().map(|var| flow.get(var)).collect::<Vec<_>>()));
    Version { target: plan.target, region: flow.finish(), applies: None }
}

fn leave_trails(ahead: &mut Ahead, replay: &Replay, iteration: Value) {
    let (flow, model) = (ahead.flow, &ahead.selection.model);
    for &trail @ Trail { home, value } in &model.trails {
        ahead.prepare(trail.expressions());
        let value = ahead.in_iteration(value, iteration);
        match home {
            Home::Phi(phi) => flow.set(replay.state(phi), value),
            Home::Cell(address) | Home::Element(address) => {
                _ = flow.store(value, ahead.in_iteration(address, iteration), 1)
            }
        }
    }
}
