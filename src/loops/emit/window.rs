//! The window: how far vector code may go from the current iteration, on the current state.
//!
//! ```text
//! window = the longest that the plan allows
//! for each assumption that is not tested on entry, in order:
//!     shorten the window to where it holds, or fall back if it does not hold here
//! cut the window to whole vectors, and fall back if none is left
//! ```

use super::ahead::Ahead;
use super::progress::Progress;
use super::readable::{before_stop, within_pages, within_probe};
use super::replay::Replay;
use super::sweep::{Run, Window};
use super::trim::trim;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::loops::graph::{Assumption, Bound, Graph, Span, Test};
use crate::loops::model::Carried;
use crate::vector::{Order, Outcomes, compare};

/// Opens a window at the current position.
pub fn open(ahead: &mut Ahead, replay: &Replay, progress: &Progress) -> Window {
    let (flow, plan, selection) = (ahead.flow, ahead.plan, ahead.selection);
    let (from, unroll) = (flow.get(progress.position), selection.model.unroll);
    let (left, longest) = (flow.sub(progress.last, from), flow.number(plan.window.into()));
    // Never leave less than a vector behind.
    let mut length = flow.select(flow.below(left, flow.plus(longest, plan.shortest)), left, longest);
    define_state(ahead, replay);
    for test in [Test::State, Test::Streams] {
        if test == Test::Streams {
            ahead.broadcast();
            length = within_probe(ahead, length);
        }
        for assumed in selection.assumptions().filter(|assumed| assumed.traits().test == test) {
            length = holds_for(ahead, replay, progress, assumed, length);
        }
    }
    let to = flow.add(from, flow.round_down(length, unroll));
    let mut window = Window { run: Run { from, to }, resume: to };
    if selection.guards().next().is_some() {
        window = trim(ahead, progress, window.run);
    }
    let whole = window.run;
    if selection.overhangs() || selection.model.commits() {
        let length = flow.excess(flow.sub(whole.to, whole.from), flow.number(selection.overhangs().into()));
        window.run.to = flow.add(whole.from, flow.round_down(length, plan.granule));
        window.resume = window.run.to;
    }
    if selection.may_fall_back() {
        progress.fall_back_if_short(window.run, plan.shortest, whole);
    }
    window
}

/// For how many of the next `length` iterations `assumed` holds. Falls back if that may be none.
fn holds_for(ahead: &mut Ahead, replay: &Replay, progress: &Progress, assumed: Assumption, length: Value) -> Value {
    let (flow, model) = (ahead.flow, &ahead.selection.model);
    let from = flow.get(progress.position);
    let unless = |fails: Value| progress.fall_back_if(fails, from, flow.plus(from, 1));
    match assumed {
        Assumption::Bound(bound) => {
            let (holds, further) = reach(ahead, bound, from);
            unless(flow.not(holds));
            return flow.plus(flow.min(further, flow.minus(length, 1)), 1);
        }
        Assumption::WithinPage => return within_pages(ahead, Graph::TRUE, from, length),
        Assumption::Probed { stop, stream } => return before_stop(ahead, stop, stream, from, length),
        Assumption::Premise(fact) | Assumption::Regular(fact) => {
            let truth = ahead.scalar(fact.condition);
            unless(if fact.holds { flow.not(truth) } else { truth });
        }
        Assumption::Loaded { value, needs_witness } => {
            let read = model.read(value).expect("the loop makes the load");
            let address = ahead.scalar(read.address);
            if needs_witness {
                let witness = flow.get(replay.witness(value));
                let is_same = flow.freeze(flow.compare(IntPredicate::EQ, witness, address));
                unless(flow.not(flow.and(is_same, flow.compare(IntPredicate::NE, witness, witness.ty().zero()))));
            }
            ahead.define(value, flow.load(ahead.graph.ty(value), address, read.alignment()));
        }
        Assumption::Reached { load, last, near } => {
            let [last, furthest] = [flow.resize(ahead.scalar(last), flow.word), flow.get(replay.furthest(load))];
            unless(flow.not(flow.or(flow.freeze(flow.compare(IntPredicate::EQ, furthest, last)), ahead.scalar(near))));
        }
        Assumption::Counts { state, counter } => {
            ahead.prepare([state, counter]);
            // What was skipped since has not left its trail yet.
            let expected = ahead.in_iteration(counter, flow.get(progress.resumed));
            unless(flow.compare(IntPredicate::NE, ahead.scalar(state), flow.freeze(expected)));
        }
        Assumption::Apart(first, second) => {
            // The turn after the run may load before it makes up for the stores that were skipped.
            let exposed =
                flow.plus(flow.round_down(length, model.unroll), u32::from(model.has_dead_stores) * model.unroll);
            unless(overlap(ahead, first, second, Run { from, to: flow.add(from, exposed) }));
        }
        // Guards move the start too, so they are trimmed together afterwards.
        Assumption::Active(_) => {}
        Assumption::Stride { .. }
        | Assumption::Counted(_)
        | Assumption::Given(_)
        | Assumption::Limit(_)
        | Assumption::NoWrap { .. } => {
            unreachable!("{assumed:?} is tested on entry")
        }
    }
    length
}

fn define_state(ahead: &mut Ahead, replay: &Replay) {
    let (flow, register) = (ahead.flow, ahead.plan.target.family.vector_register);
    for &Carried { phi, value } in
        ahead.selection.model.phis.iter().filter(|carried| ahead.selection.nodes.contains(&carried.value))
    {
        // LLVM would push the freeze into the stretch, and pair up floats there that it sees broadcast. Both are
        // slower.
        let state = flow.get(replay.state(phi));
        let state =
            if state.ty().lanes().is_some() { flow.bitcast(flow.freeze(state), ahead.graph.ty(value)) } else { state };
        ahead.define(value, if phi.ty().is_float() { flow.launder_in(state, register) } else { flow.launder(state) });
    }
}

/// Whether `bound` holds in iteration `from`, and if so for how many more without its counter wrapping.
pub fn reach(ahead: &mut Ahead, bound: Bound, from: Value) -> (Value, Value) {
    let (flow, bits) = (ahead.flow, ahead.graph.ty(bound.counter).bits());
    let step = ahead.selection.model.step(ahead.graph, bound.counter);
    // A step that is not constant is taken to lead to the limit. One that does not counts as huge.
    let falls = step.map_or(!bound.outcomes.contains(Outcomes::LESS), |step| step < 0);
    // Map both sides so that the order is unsigned and the counter rises.
    let integer = flow.word.int(bits);
    let flips = u64::from(bound.order == Order::Signed) << (bits - 1) ^ if falls { u64::MAX } else { 0 };
    let [counter, next, limit] = [
        ahead.counter(bound.counter, from),
        ahead.counter(bound.counter, flow.plus(from, 1)),
        ahead.scalar(bound.limit),
    ]
    .map(|value| flow.xor(flow.freeze(flow.resize(value, integer)), integer.constant(flips)));
    let outcomes = if falls { bound.outcomes.swapped() } else { bound.outcomes };
    let slack = match (outcomes.contains(Outcomes::LESS), outcomes.contains(Outcomes::EQUAL)) {
        (true, true) => flow.sub(limit, counter),
        (true, false) => flow.minus(flow.sub(limit, counter), 1),
        (false, _) => flow.not(counter),
    };
    let unknown = || flow.max(flow.resize(flow.sub(next, counter), flow.word), flow.number(1));
    let step = step.map_or_else(unknown, |step| flow.word.constant(step.unsigned_abs()));
    let further = flow.binary(Opcode::LLVMUDiv, flow.resize(slack, flow.word), step);
    (compare(flow, Order::Unsigned, outcomes, counter, limit), further)
}

/// Whether two spans may share a byte during `run`.
fn overlap(ahead: &mut Ahead, first: Span, second: Span, run: Run) -> Value {
    let flow = ahead.flow;
    let further = flow.excess(flow.sub(run.to, run.from), flow.number(1));
    let [(first, first_size), (second, second_size)] = [first, second].map(|span| {
        let reach = flow.mul(further, flow.number(span.step.abs()));
        let address = if span.step == 0 { ahead.scalar(span.address) } else { ahead.counter(span.address, run.from) };
        let address = flow.freeze(flow.resize(address, flow.word));
        (if span.step < 0 { flow.sub(address, reach) } else { address }, flow.plus(reach, span.bytes))
    });
    flow.or(flow.below(flow.sub(second, first), first_size), flow.below(flow.sub(first, second), second_size))
}
