//! The scan of one run.
//!
//! ```text
//! for each block:
//!     if it may hold a hazard: end the run in front of it
//!     in each lane: keep the best key, and the name of the block that it came from
//! best = the best lane; block = the first (or last) block that a lane with that key names
//! search that block for the winner, and replay it
//! ```
//!
//! No branch depends on the keys, so sorted data is as fast as any. There are two exceptions. Keys without a min
//! instruction are [estimated](super::estimate) first. And a scan of bytes stops at a key that nothing can beat, for
//! which it goes backwards if the last of equals wins.

use super::ahead::Ahead;
use super::block::{Keys, Vectors};
use super::estimate::{Estimates, unless_nan};
use super::flow::Var;
use super::sweep::{Counted, Grid, Run, Visit, sweep_evenly};
use super::tracker::Tracker;
use crate::analysis::{Contest, Scan, Tie};
use crate::expr::Graph;
use crate::llvm::{IntPredicate, Value};
use crate::plan::Estimate;

/// For each contest, the key of a winner that has been replayed, in every lane. A run with nothing as good needs no
/// search. Only loops with short windows keep these.
pub fn champions(ahead: &Ahead, scan: &Scan) -> Vec<(Var, Value)> {
    let declare = |contest: &Contest| {
        let keys = Keys::of_contest(ahead, contest);
        let nothing = keys.nothing;
        (ahead.flow.var("champion", nothing), nothing)
    };
    scan.contests
        .iter()
        .filter(|_| ahead.selection.speculates || ahead.selection.model.commits())
        .map(declare)
        .collect()
}

/// Scans `run` and hands `replay` each contest's winner, or -1. Returns where it ended: in front of a hazard, or at the end.
pub fn emit(
    ahead: &Ahead,
    scan: &Scan,
    champions: &[(Var, Value)],
    run: Run,
    replay: impl FnOnce(Vec<Value>),
) -> Value {
    let (flow, plan, has_hazard) = (ahead.flow, ahead.plan, scan.hazard != Graph::FALSE);
    let trackers: Vec<Tracker> = scan.contests.iter().map(|contest| Tracker::new(ahead, contest)).collect();
    let saturating = trackers.first().filter(|only| trackers.len() == 1 && !has_hazard && only.is_of_bytes());
    let grid = Grid::new(ahead, run, saturating.is_some_and(|only| only.tie == Tie::Last));
    let (end, whole, ended, done) =
        (flow.var("end", run.from), flow.label("whole"), flow.label("ended"), flow.label("scanned"));
    let is_short = flow.fewer(run.from, run.to, plan.block);
    let scan_steps = || {
        let all = Counted { from: run.from, count: flow.sub(run.to, run.from) };
        sweep_evenly(ahead, "step", all, plan.step, false, |at| {
            let mut step = Vectors::new(ahead, at, plan.step);
            if has_hazard {
                flow.goto_if(step.may_hold(ahead, scan.hazard), done);
            }
            trackers.iter().for_each(|tracker| tracker.keys.improve(ahead, tracker.bests, &mut step));
        });
    };
    let scan_blocks = || {
        let estimates: Vec<Option<Estimates>> =
            trackers.iter().map(|tracker| Estimates::new(ahead, tracker, run, has_hazard)).collect();
        grid.sweep(ahead, |Visit { at, number }| {
            let mut block = Vectors::new(ahead, at, plan.block);
            if has_hazard {
                flow.when(block.may_hold(ahead, scan.hazard), || {
                    flow.goto_if(flow.compare(IntPredicate::EQ, number, flow.number(0)), done);
                    flow.set(end, flow.max(grid.line(ahead, number), flow.plus(run.from, plan.block)));
                    flow.goto(ended);
                });
            }
            for (tracker, estimates) in trackers.iter().zip(&estimates) {
                let take = |challenger: Value| tracker.take(ahead, &grid, challenger);
                match estimates {
                    Some(estimates) => estimates.visit(ahead, at, take),
                    None if tracker.keys.estimate == Some(Estimate::KeepingNan) => {
                        take(unless_nan(ahead, tracker.keys, at))
                    }
                    None => take(tracker.keys.best(ahead, &mut block)),
                }
                tracker.count_block(ahead);
            }
            if let Some(only) = saturating {
                flow.goto_if(only.is_saturated(ahead), whole).weigh_branch(1, 16);
            }
        });
    };
    flow.either(is_short, scan_steps, scan_blocks);
    flow.place(whole);
    flow.set(end, run.to);
    flow.place(ended);
    let mut scanned = grid;
    scanned.run.to = flow.get(end);
    let winner = |(index, tracker): (usize, &Tracker)| {
        tracker.winner(ahead, &scanned, is_short, champions.get(index).map(|champion| champion.0))
    };
    replay(trackers.iter().enumerate().map(winner).collect());
    flow.place(done);
    flow.get(end)
}
