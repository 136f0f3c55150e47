//! Loops over a run of at least one vector of iterations. The last vector or block overlaps the one before it, so
//! nothing outside the run is read.

use super::ahead::{Ahead, Lanes};
use super::records;
use crate::analysis::Tie;
use crate::llvm::{Block, IntPredicate, Value};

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

/// Visits `run` vector by vector, from its start or its end. The first step is the short one.
pub fn sweep_vectors(ahead: &Ahead, name: &str, run: Run, backwards: bool, visit: impl FnOnce(Value)) {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let (last, whole) = (flow.minus(run.to, lanes), flow.round_down(flow.minus(flow.sub(run.to, run.from), 1), lanes));
    let (first, end, step) =
        if backwards { (last, run.from, -i64::from(lanes)) } else { (run.from, last, lanes.into()) };
    let (at, grid) =
        (flow.var("at", first), flow.var("grid", if backwards { flow.add(end, whole) } else { flow.sub(end, whole) }));
    flow.repeat(name, || {
        visit(flow.get(at));
        let again = flow.compare(IntPredicate::NE, flow.get(grid), end);
        flow.set(grid, flow.plus(flow.get(grid), step));
        flow.set(at, flow.get(grid));
        again
    });
}

/// The first or last iteration of a short `run` that passes `test`. Jumps to `none` if there is none. It looks at
/// every vector, which costs less than a branch that cannot be predicted.
pub fn find_blindly(ahead: &Ahead, run: Run, tie: Tie, none: Block, test: &dyn Fn(Lanes) -> Value) -> Value {
    let flow = ahead.flow;
    let (hit, bits) = (flow.var("hit", run.from), flow.var("bits", flow.word.zero()));
    sweep_vectors(ahead, "search", run, tie == Tie::First, |at| {
        let mask = flow.resize(flow.lane_bits(test(ahead.at(at))), flow.word);
        let is_miss = flow.compare(IntPredicate::EQ, mask, flow.word.zero());
        for (var, new) in [(hit, at), (bits, mask)] {
            let kept = flow.select(is_miss, flow.get(var), new);
            kept.mark_unpredictable();
            flow.set(var, kept);
        }
    });
    flow.goto_if(flow.compare(IntPredicate::EQ, flow.get(bits), flow.word.zero()), none);
    flow.add(flow.get(hit), winning_lane(ahead, flow.get(bits), flow.number(ahead.plan.lanes.into()), tie))
}

/// The first or last of `count` iterations whose bit is set. The bits are in lane order, and one is set.
pub fn winning_lane(ahead: &Ahead, bits: Value, count: Value, tie: Tie) -> Value {
    let flow = ahead.flow;
    let zeros = |name: &str| flow.intrinsic(name, flow.word, &[bits, flow.word.int(1).constant(1)]);
    let bit = if (tie == Tie::First) != ahead.descends {
        zeros("llvm.cttz")
    } else {
        flow.sub(flow.number(63), zeros("llvm.ctlz"))
    };
    if ahead.descends { flow.sub(flow.minus(count, 1), bit) } else { bit }
}

/// The latest iteration, no later than `from`, at which the loads of the widest stream are aligned.
pub fn aligned_origin(ahead: &Ahead, from: Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let widest = ahead.selection.needs.streams.iter().rev().max_by_key(|stream| stream.step.abs());
    let Some(stream) = widest.filter(|_| ahead.plan.aligns).map(|stream| records::leader(ahead, stream)) else {
        return from;
    };
    let (bytes, fields) = (ahead.graph.ty(stream.value).bytes(), records::fields(ahead, stream));
    let mut address = flow.freeze(flow.resize(ahead.counter(stream.address, from), flow.word));
    if stream.step < 0 {
        address = flow.sub(flow.number(-i64::from(bytes)), address);
    }
    // Solves `skew * fields == elements` modulo the lanes. An even factor of `fields` leaves a remainder.
    let (even, odd) = (1 << fields.trailing_zeros(), fields >> fields.trailing_zeros());
    let inverse = (1..lanes).find(|inverse| inverse * odd % lanes == 1).unwrap_or(1);
    let skew = flow.mul(flow.divide(address, bytes * even), flow.number(inverse.into()));
    flow.sub(from, flow.and(skew, flow.number((lanes / even).saturating_sub(1).into())))
}

/// The first or last set lane of a vector's mask.
fn set_lane(ahead: &Ahead, mask: Value, tie: Tie) -> Value {
    let flow = ahead.flow;
    winning_lane(ahead, flow.resize(flow.lane_bits(mask), flow.word), flow.number(ahead.plan.lanes.into()), tie)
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
    flow.add(hit.0, set_lane(ahead, hit.1, Tie::First))
}

/// The last iteration of `run` that passes `test`. Jumps to `none` if there is none.
pub fn find_last(ahead: &Ahead, run: Run, none: Block, test: &dyn Fn(Lanes) -> Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let (found, first_end, next) = (flow.label("found"), flow.plus(run.from, lanes), flow.var("next", run.to));
    let mut hit = (run.to, run.to);
    flow.repeat("last", || {
        let at = flow.minus(flow.max(flow.get(next), first_end), lanes);
        hit = (at, test(ahead.at(at)));
        flow.goto_if(flow.any(hit.1), found);
        flow.set(next, at);
        flow.below(run.from, at)
    });
    flow.goto(none);
    flow.place(found);
    flow.add(hit.0, set_lane(ahead, hit.1, Tie::Last))
}
