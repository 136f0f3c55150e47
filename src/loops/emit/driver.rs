//! The loop that takes the original's place when that would run long. It ends in front of the last turn.
//!
//! ```text
//! do {
//!     replay up to `until`                       // only after a fallback
//!     open a window, or fall back
//!     scan or screen it, and commit what was skipped
//!     if that stopped early, fall back
//! } while (position < last)
//! ```

use super::ahead::Ahead;
use super::progress::Progress;
use super::replay::Replay;
use super::scan::ReplayedBest;
use super::sweep::Run;
use super::{commit, scan, screen, shortlist, window};
use crate::llvm::Value;
use crate::loops::legality::{Scan, Strategy};

/// Emits the loop. `last_turn` is at least the threshold.
pub fn emit(mut ahead: Ahead, replay: &Replay, last_turn: Value) {
    let (flow, plan, selection) = (ahead.flow, ahead.plan, ahead.selection);
    let (unroll, finish) = (selection.model.unroll, flow.label("finish"));
    let notes = selection.strategy.shortlist().map(|shortlist| shortlist::notes(&ahead, shortlist));
    if plan.first > plan.peeled {
        replay.peel(plan.first);
    }
    let last = flow.mul(last_turn, flow.number(unroll.into()));
    let replayed_bests = scan::replayed_bests(&ahead);
    let progress = Progress::new(&ahead, last);

    flow.place(progress.top);
    if selection.may_fall_back() || plan.warm_up != 0 {
        let (from, to) = (flow.get(progress.position), flow.get(progress.until));
        flow.when(flow.below(from, to), || {
            let back_edge = replay.stretch(flow.divide(from, unroll), flow.divide(to, unroll));
            // Guarded rows take so many registers that the stretch would keep its state on the stack.
            if selection.rows().next().is_some() && selection.guards().next().is_some() {
                back_edge.weigh_branch(4000, 1);
            }
            flow.set(progress.position, to);
            flow.set(progress.resumed, to);
            // A hazard may have made the best worse.
            replayed_bests.iter().for_each(|best| flow.set(best.key, best.nothing));
            flow.goto_unless(flow.below(to, last), finish);
        });
    }
    advance(&mut ahead, replay, &progress, &replayed_bests, notes);
    flow.goto(finish);

    progress.finish(plan.dense, unroll);
    flow.place(finish);
}

/// Skips a window, and goes back to the top unless that was the last.
pub fn advance(ahead: &mut Ahead, replay: &Replay, progress: &Progress, bests: &[ReplayedBest], notes: Option<Value>) {
    let (flow, window) = (ahead.flow, window::open(ahead, replay, progress));
    skip(ahead, replay, progress, bests, notes, window.run);
    flow.set(progress.position, window.resume);
    flow.place(progress.advance);
    let again = flow.goto_if(flow.below(flow.get(progress.position), progress.last), progress.top);
    if !ahead.selection.may_fall_back() {
        again.weigh_branch(1, 99);
    }
}

/// Scans or screens `run` and commits what it skips. Falls back if that is not all.
fn skip(
    ahead: &Ahead,
    replay: &Replay,
    progress: &Progress,
    replayed_bests: &[ReplayedBest],
    notes: Option<Value>,
    run: Run,
) {
    let (flow, plan, selection) = (ahead.flow, ahead.plan, ahead.selection);
    if let Some(lead) = &selection.lead {
        let skip_to = |winners: Vec<Value>| {
            progress.fall_back_if(flow.below(winners[0], run.to), winners[0], flow.plus(winners[0], 1))
        };
        // Once in a dense spell, since a scan does not help where it is ties that are dense.
        flow.when(progress.has_become_dense(), || _ = scan::emit(ahead, replay, lead, &[], run, skip_to));
    }
    // The iteration that stops a run is among the `trouble` that follow its end.
    let (end, trouble) = match &selection.strategy {
        &Strategy::Scan(Scan { ref recurrences, shortlist: Some(own), .. }) => {
            let notes = notes.expect("a shortlist has notes");
            (shortlist::emit(ahead, replay, recurrences[0].rule, own, notes, run), plan.block)
        }
        Strategy::Scan(scan) => {
            (scan::emit(ahead, replay, scan, replayed_bests, run, |winners| replay.winners(winners)), plan.block)
        }
        Strategy::Screen(loud) => (screen::emit(ahead, *loud, run), 1),
    };
    let mut skipped = Run { from: run.from, to: end };
    if selection.model.commits() {
        skipped.to = flow.add(run.from, flow.round_down(flow.sub(end, run.from), plan.granule));
        commit::emit(ahead, replay, skipped);
    }
    if selection.strategy.may_stop() {
        progress.fall_back_if(flow.below(end, run.to), skipped.to, flow.plus(end, trouble));
    }
}
