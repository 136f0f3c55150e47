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
use super::replay::Replay;
use super::sweep::{Grid, Run, Visit};
use super::tracker::{Scanned, Tracker};
use crate::llvm::{IntPredicate, Value};
use crate::loops::graph::Graph;
use crate::loops::legality::{Recurrence, Scan, Strategy};
use crate::loops::plan::Estimate;
use crate::vector::{Tie, Var};

/// The key of a recurrence's winner that has been replayed. A run with nothing as good needs no search.
pub struct ReplayedBest {
    /// That key, in every lane.
    pub key: Var,
    /// What stands for none.
    pub nothing: Value,
}

/// One for each recurrence of a scan with short windows, and else none.
pub fn replayed_bests(ahead: &Ahead) -> Vec<ReplayedBest> {
    let declare = |recurrence: &Recurrence| {
        let nothing = Keys::of_recurrence(ahead, recurrence).nothing;
        ReplayedBest { key: ahead.flow.var("replayed", nothing), nothing }
    };
    match &ahead.selection.strategy {
        Strategy::Scan(scan) if ahead.selection.reads_past_exit() || ahead.selection.model.commits() => {
            scan.recurrences.iter().map(declare).collect()
        }
        _ => Vec::new(),
    }
}

/// Scans `run`. Returns where it ended, at the end or in front of a hazard, after it has handed `take_winners` each
/// recurrence's winner, or -1.
pub fn emit(
    ahead: &Ahead,
    replay: &Replay,
    scan: &Scan,
    replayed_bests: &[ReplayedBest],
    run: Run,
    take_winners: impl FnOnce(Vec<Value>),
) -> Value {
    let (flow, plan, has_hazard) = (ahead.flow, ahead.plan, scan.hazard != Graph::FALSE);
    let trackers: Vec<Tracker> = scan.recurrences.iter().map(|recurrence| Tracker::new(ahead, recurrence)).collect();
    let saturating = trackers.first().filter(|only| trackers.len() == 1 && !has_hazard && only.keys.ty.bits() == 8);
    let mut blocks = Grid::of_blocks(ahead, run, saturating.is_some_and(|only| only.recurrence.rule.tie == Tie::Last));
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
    let (scanned, replayed_best) =
        (Scanned { blocks, steps, is_short }, |index: usize| Some(replayed_bests.get(index)?.key));
    let winner = |(index, tracker): (usize, &Tracker)| tracker.winner(ahead, replay, &scanned, replayed_best(index));
    take_winners(trackers.iter().enumerate().map(winner).collect());
    flow.place(done);
    flow.get(end)
}
