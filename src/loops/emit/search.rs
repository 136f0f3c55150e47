//! Finds the first or last iteration of a run that passes a test. Nothing outside the run is read.

use super::ahead::Ahead;
use super::block::Vectors;
use super::lanes::Lanes;
use super::sweep::{Counted, Run, sweep_evenly};
use crate::llvm::{Block, IntPredicate, Value};
use crate::vector::{Tie, set_bit};

/// The first or last of a few iterations, at least a group, that passes `test`. Jumps to `none` if there is none. It
/// looks at every group, which costs less than a branch that cannot be predicted.
pub fn find_blindly(ahead: &Ahead, all: Counted, tie: Tie, none: Block, test: &dyn Fn(&mut Lanes) -> Value) -> Value {
    let (flow, size) = (ahead.flow, ahead.plan.group);
    let (hit, bits) = (flow.var("hit", all.from), flow.var("bits", flow.word.zero()));
    sweep_evenly(ahead, "search", all, size, tie == Tie::First, |at| {
        let mask = Vectors::new(ahead, at, size).bits(ahead, test);
        let is_miss = flow.compare(IntPredicate::EQ, mask, flow.word.zero());
        for (var, new) in [(hit, at), (bits, mask)] {
            let kept = flow.select(is_miss, flow.get(var), new);
            kept.mark("unpredictable");
            flow.set(var, kept);
        }
    });
    flow.goto_if(flow.compare(IntPredicate::EQ, flow.get(bits), flow.word.zero()), none).weigh_branch(1, 99);
    flow.add(flow.get(hit), winning_lane(ahead, flow.get(bits), flow.number(size.into()), tie))
}

/// The first or last of `count` iterations whose bit is set. The bits are in lane order, and one is set.
pub fn winning_lane(ahead: &Ahead, bits: Value, count: Value, tie: Tie) -> Value {
    let flow = ahead.flow;
    let bit = set_bit(flow, bits, if (tie == Tie::First) != ahead.descends { Tie::First } else { Tie::Last });
    if ahead.descends { flow.sub(flow.minus(count, 1), bit) } else { bit }
}

/// The first or last set lane of a vector's mask.
pub fn set_lane(ahead: &Ahead, mask: Value, tie: Tie) -> Value {
    let flow = ahead.flow;
    winning_lane(ahead, flow.resize(flow.lane_bits(mask), flow.word), flow.number(ahead.plan.lanes.into()), tie)
}

/// The first iteration of `run` that passes `test`, which none before `start` does. Jumps to `none` if there is none.
pub fn find_first(ahead: &Ahead, run: Run, start: Value, none: Block, test: &dyn Fn(&mut Lanes) -> Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let (found, last, next) = (flow.label("found"), flow.minus(run.to, lanes), flow.var("next", start));
    let mut hit = (start, start);
    flow.repeat("first", || {
        let at = flow.min(flow.get(next), last);
        hit = (at, test(&mut ahead.at(at)));
        flow.goto_if(flow.any(hit.1), found);
        flow.set(next, flow.plus(flow.get(next), lanes));
        flow.below(flow.get(next), run.to)
    });
    flow.goto(none);
    flow.place(found);
    flow.add(hit.0, set_lane(ahead, hit.1, Tie::First))
}

/// The last iteration of `run` that passes `test`. Jumps to `none` if there is none.
pub fn find_last(ahead: &Ahead, run: Run, none: Block, test: &dyn Fn(&mut Lanes) -> Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let (found, first_end, next) = (flow.label("found"), flow.plus(run.from, lanes), flow.var("next", run.to));
    let mut hit = (run.to, run.to);
    flow.repeat("last", || {
        let at = flow.minus(flow.max(flow.get(next), first_end), lanes);
        hit = (at, test(&mut ahead.at(at)));
        flow.goto_if(flow.any(hit.1), found);
        flow.set(next, at);
        flow.below(run.from, at)
    });
    flow.goto(none);
    flow.place(found);
    flow.add(hit.0, set_lane(ahead, hit.1, Tie::Last))
}
