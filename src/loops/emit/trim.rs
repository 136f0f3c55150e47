//! Narrows a window to where its guarded streams can be read, and are worth reading.
//!
//! ```text
//! for each guard, unless an earlier window has looked this far:     // looking again would be quadratic
//!     find the first iterations in which it holds often enough
//!     skip those in front, or replay them if they matter
//! ```

use super::ahead::Ahead;
use super::progress::Progress;
use super::readable::{active, within_pages};
use super::sweep::{Run, Window};
use crate::loops::graph::Id;
use crate::loops::legality::Stream;
use crate::vector::Var;

/// The part of `run` that all guards allow.
pub fn trim(ahead: &Ahead, progress: &Progress, run: Run) -> Window {
    let (flow, selection) = (ahead.flow, ahead.selection);
    let narrow = |whole: Window, (guard, &trimmed_to): (Id, &Var)| {
        let (run, trimmed) = (whole.run, flow.label("trimmed"));
        let known = flow.min(flow.get(trimmed_to), run.to);
        let (from, to, resume) = (flow.var("from", run.from), flow.var("to", known), flow.var("resume", known));
        if !selection.reads_past_exit() && selection.model.unroll == 1 {
            flow.goto_unless(flow.below(known, flow.plus(run.from, 2 * ahead.plan.shortest)), trimmed);
        }
        let window = by_guard(ahead, progress, guard, whole);
        flow.set(from, window.run.from);
        flow.set(to, window.run.to);
        flow.set(resume, window.resume);
        flow.set(trimmed_to, window.run.to);
        flow.place(trimmed);
        Window { run: Run { from: flow.get(from), to: flow.get(to) }, resume: flow.get(resume) }
    };
    selection.guards().zip(&progress.trimmed_to).fold(Window { run, resume: run.to }, narrow)
}

fn by_guard(ahead: &Ahead, progress: &Progress, guard: Id, whole: Window) -> Window {
    let (flow, selection) = (ahead.flow, ahead.selection);
    let (Window { mut run, mut resume }, tested) = (whole, selection.graph.cone([guard]));
    let has_gaps = |stream: &Stream| tested.contains(&stream.value) && stream.has_gaps(&selection.graph);
    if selection.overhangs() && selection.streams.iter().any(has_gaps) {
        run.to = flow.add(run.from, flow.excess(flow.sub(run.to, run.from), flow.number(1)));
        resume = run.to;
    }
    progress.fall_back_if_short(run, ahead.plan.guard_walk.lanes, whole.run);
    let (none, some) = (flow.label("inactive"), flow.label("active"));
    let Window { run: mut found, resume: inactive_to } = active(ahead, guard, run, none);
    flow.goto(some);
    flow.place(none);
    if selection.skips_inactive {
        flow.set(progress.position, resume);
        flow.goto(progress.advance);
    } else {
        progress.fall_back(run.from, run.to);
    }
    flow.place(some);
    if ahead.plan.guard_walk.shortest_run != 0 {
        progress.fall_back_if(flow.fewer(found.from, found.to, ahead.plan.guard_walk.shortest_run), run.from, found.to);
    }
    if !selection.skips_inactive {
        progress.catch_up(run.from, found.from);
    } else if selection.reads_pages() {
        found.to = flow.add(found.from, within_pages(ahead, guard, found.from, flow.sub(found.to, found.from)));
    } else {
        return Window { run: found, resume: flow.select(flow.below(inactive_to, run.to), inactive_to, resume) };
    }
    Window { run: found, resume: found.to }
}
