//! Loops over a run of at least one vector of iterations. The last vector or block overlaps the one before it, so
//! nothing outside the run is read.

use super::ahead::{Ahead, Lanes};
use super::records;
use crate::llvm::{Block, Value};

/// The iterations `from..to`.
#[derive(Clone, Copy)]
pub struct Run {
    /// The first.
    pub from: Value,
    /// The one after the last.
    pub to: Value,
}

/// Visits `run` in steps of `size`: `visit(at, done)` looks at `at..at + size`, and all before `done` were visited.
/// Steps after the first are counted from `origin`, which is less than one step in front of the run.
pub fn sweep(ahead: &Ahead, name: &str, run: Run, origin: Value, size: u32, visit: impl FnOnce(Value, Value)) {
    let flow = ahead.flow;
    let last = flow.minus(run.to, size);
    let (at, done) = (flow.var("at", run.from), flow.var("done", origin));
    flow.repeat(name, || {
        visit(flow.get(at), flow.get(done));
        let next = flow.plus(flow.get(done), size);
        flow.set(done, next);
        flow.set(at, flow.min(next, last));
        flow.below(next, run.to)
    });
}

/// The latest iteration, no later than `from`, at which the loads of the widest stream are aligned.
pub fn aligned_origin(ahead: &Ahead, from: Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    // Records with an even number of fields stay as misaligned as they start.
    let streams = ahead.selection.needs.streams.iter().rev().filter(|stream| records::fields(ahead, stream) % 2 == 1);
    let Some(stream) = streams.max_by_key(|stream| stream.step.abs()).filter(|_| ahead.plan.aligns) else {
        return from;
    };
    let (stream, bytes) = (records::leader(ahead, stream), ahead.graph.ty(stream.value).bytes());
    let mut address = flow.freeze(flow.resize(ahead.counter(stream.address, from), flow.word));
    if stream.step < 0 {
        address = flow.sub(flow.number(-i64::from(bytes)), address);
    }
    let inverse = (1..lanes).find(|inverse| inverse * records::fields(ahead, stream) % lanes == 1).unwrap_or(1);
    flow.sub(
        from,
        flow.and(flow.mul(flow.divide(address, bytes), flow.number(inverse.into())), flow.number((lanes - 1).into())),
    )
}

/// How many iterations lie in front of the earliest set lane, or behind the latest.
fn unset_lanes(ahead: &Ahead, mask: Value, from_the_end: bool) -> Value {
    let (flow, name) = (ahead.flow, if from_the_end == ahead.descends { "llvm.cttz" } else { "llvm.ctlz" });
    let bits = flow.lane_bits(mask);
    flow.resize(flow.intrinsic(name, bits.ty(), &[bits, flow.word.int(1).constant(1)]), flow.word)
}

/// The first iteration of `run` that passes `test`, which none before `start` does. Jumps to `none` if there is none.
pub fn find_first(ahead: &Ahead, run: Run, start: Value, none: Block, test: &dyn Fn(Lanes) -> Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let (found, last, next) = (flow.label("found"), flow.minus(run.to, lanes), flow.var("next", start));
    let mut hit = (start, start);
    flow.repeat("first", || {
        let at = flow.min(flow.get(next), last);
        hit = (at, test(ahead.at(at)));
        flow.goto_if(flow.any(hit.1), found);
        flow.set(next, flow.plus(flow.get(next), lanes));
        flow.below(flow.get(next), run.to)
    });
    flow.goto(none);
    flow.place(found);
    flow.add(hit.0, unset_lanes(ahead, hit.1, false))
}

/// The last iteration of `run` that passes `test`, which none from `end` on does. Jumps to `none` if there is none.
pub fn find_last(ahead: &Ahead, run: Run, end: Value, none: Block, test: &dyn Fn(Lanes) -> Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let (found, first_end, next) = (flow.label("found"), flow.plus(run.from, lanes), flow.var("next", end));
    let mut hit = (end, end);
    flow.repeat("last", || {
        let at = flow.minus(flow.max(flow.get(next), first_end), lanes);
        hit = (at, test(ahead.at(at)));
        flow.goto_if(flow.any(hit.1), found);
        flow.set(next, at);
        flow.below(run.from, at)
    });
    flow.goto(none);
    flow.place(found);
    flow.sub(flow.plus(hit.0, lanes - 1), unset_lanes(ahead, hit.1, true))
}
