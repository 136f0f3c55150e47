//! The scan of one run.
//!
//! ```text
//! for each step:
//!     if it may hold a hazard: end the run in front of it
//!     in each lane: keep the best key, and the number of the step that it came from
//! best = the best lane; step = the first (or last) that a lane with that key names
//! search that step for the winner, and replay it
//! ```
//!
//! The steps of a long run are blocks. A short run of costly keys goes by vectors, and the lanes then tell the winner
//! without a search. A short run of cheap keys keeps no numbers, and is searched whole.
//!
//! No branch depends on the keys, so sorted data is as fast as any. There are two exceptions. Keys without a min
//! instruction are [estimated](super::estimate) first. And a scan of bytes stops at a key that nothing can beat, for
//! which it goes backwards if the last of equals wins.

use super::ahead::Ahead;
use super::block::{Keys, Vectors};
use super::estimate::{Estimates, unless_nan};
use super::flow::Var;
use super::replay::Replay;
use super::sweep::{Grid, Run, Visit};
use super::tracker::{Scanned, Tracker};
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
        .filter(|_| ahead.selection.reads_past_exit() || ahead.selection.model.commits())
        .map(declare)
        .collect()
}

/// Scans `run`. Returns where it ended, at the end or in front of a hazard, after it has handed `take_winners` each
/// contest's winner, or -1.
pub fn emit(
    ahead: &Ahead,
    replay: &Replay,
    scan: &Scan,
    champions: &[(Var, Value)],
    run: Run,
    take_winners: impl FnOnce(Vec<Value>),
) -> Value {
    let (flow, plan, has_hazard) = (ahead.flow, ahead.plan, scan.hazard != Graph::FALSE);
    let trackers: Vec<Tracker> = scan.contests.iter().map(|contest| Tracker::new(ahead, contest)).collect();
    let saturating = trackers.first().filter(|only| trackers.len() == 1 && !has_hazard && only.keys.ty.bits() == 8);
    let mut blocks = Grid::of_blocks(ahead, run, saturating.is_some_and(|only| only.contest.rule.tie == Tie::Last));
    let steps = blocks.in_steps(ahead);
    let (end, whole, ended, done) =
        (flow.var("end", run.from), flow.label("whole"), flow.label("ended"), flow.label("scanned"));
    let end_at_hazard = |grid: &Grid, visit: Visit, step: &mut Vectors| {
        flow.when(if has_hazard { step.may_hold(ahead, scan.hazard) } else { flow.word.int(1).zero() }, || {
            if !grid.size.is_multiple_of(plan.granule) {
                flow.goto(done);
                return;
            }
            // Less than a group cannot be searched.
            let line = grid.line(flow, visit.number);
            flow.goto_if(flow.compare(IntPredicate::SLT, line, flow.plus(run.from, plan.group)), done);
            flow.set(end, flow.max(line, flow.plus(run.from, grid.size)));
            flow.goto(ended);
        });
    };
    let scan_steps = || {
        steps.sweep(flow, "step", |visit| {
            let mut step = Vectors::new(ahead, visit.at, steps.size);
            end_at_hazard(&steps, visit, &mut step);
            for tracker in &trackers {
                let (keys, is_vector) = (tracker.keys, steps.size == plan.lanes);
                let challenger = if is_vector { keys.of(ahead, step.first()) } else { keys.best(ahead, &mut step) };
                tracker.take(ahead, &steps, challenger);
                tracker.count_step(ahead, &steps);
            }
        });
    };
    let scan_blocks = || {
        let estimates: Vec<Option<Estimates>> =
            trackers.iter().map(|tracker| Estimates::new(ahead, tracker, run, has_hazard)).collect();
        blocks.sweep(flow, "block", |visit| {
            let mut block = Vectors::new(ahead, visit.at, plan.block);
            end_at_hazard(&blocks, visit, &mut block);
            for (tracker, estimates) in trackers.iter().zip(&estimates) {
                let (keys, take) = (tracker.keys, |challenger: Value| tracker.take(ahead, &blocks, challenger));
                match estimates {
                    Some(estimates) => estimates.visit(ahead, visit.at, take),
                    None if keys.estimate == Some(Estimate::KeepingNan) => take(unless_nan(ahead, keys, visit.at)),
                    None => take(keys.best(ahead, &mut block)),
                }
                tracker.count_step(ahead, &blocks);
            }
            if let Some(only) = saturating {
                flow.goto_if(only.is_saturated(flow), whole).weigh_branch(1, 16);
            }
        });
    };
    let is_short = flow.fewer(run.from, run.to, plan.blocks_from);
    flow.either(is_short, scan_steps, scan_blocks);
    flow.place(whole);
    flow.set(end, run.to);
    flow.place(ended);
    blocks.run.to = flow.get(end);
    let (scanned, champion) = (Scanned { blocks, steps, is_short }, |index: usize| Some(champions.get(index)?.0));
    let winner = |(index, tracker): (usize, &Tracker)| tracker.winner(ahead, replay, &scanned, champion(index));
    take_winners(trackers.iter().enumerate().map(winner).collect());
    flow.place(done);
    flow.get(end)
}
