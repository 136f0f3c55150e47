//! The window: how far vector code may go from the current iteration, on the current state.
//!
//! Everything that the analysis took for granted is tested here, in an order in which each test may rely on those
//! before it: bounds, then the state, then loads that stand still, pages, overlap and guards. Where a test fails, the
//! original body runs for a while and the window is tried again.

use super::ahead::Ahead;
use super::driver::Driver;
use super::operation::compare;
use super::readable::{Active, active, before_stop, within_pages};
use super::sweep::Run;
use crate::analysis::{Bound, Span, Stream};
use crate::expr::{Graph, Order, Outcomes};
use crate::llvm::{IntPredicate, Opcode, Value};

/// Opens a window at the driver's position. Returns the run for vector code, and where to go on after all of it.
pub fn open(driver: &Driver, ahead: &mut Ahead) -> (Run, Value) {
    let (flow, plan, selection) = (ahead.flow, ahead.plan, ahead.selection);
    let (from, unroll) = (flow.get(driver.position), selection.model.unroll);
    let left = flow.sub(driver.last, from);
    // Never leave less than a vector behind.
    let mut length = flow.select(
        flow.below(left, flow.number((plan.window + plan.shortest).into())),
        left,
        flow.number(plan.window.into()),
    );
    let mut apply_bounds = |ahead: &mut Ahead, loading: bool| {
        for bound in selection
            .model
            .bounds
            .iter()
            .filter(|bound| selection.model.loads(&selection.graph, bound.limit) == loading)
        {
            let (holds, further) = reach(ahead, bound, from);
            driver.stall_if(flow.not(holds), from, flow.plus(from, 1));
            length = flow.plus(flow.min(further, flow.minus(length, 1)), 1);
        }
    };
    apply_bounds(ahead, false);
    load_state(driver, ahead);
    apply_bounds(ahead, true);
    ahead.broadcast();
    if selection.speculates {
        length = within_pages(ahead, Graph::TRUE, from, length);
    }
    if let Some(probe) = selection.probe {
        length = before_stop(ahead, probe, from, length);
    }
    let mut run = Run { from, to: flow.add(from, flow.round_down(length, unroll)) };
    // The turn after the run may load before it makes up for the stores that were skipped.
    let exposed = Run { to: flow.plus(run.to, u32::from(selection.model.has_echo) * unroll), ..run };
    for (first, second) in &selection.apart {
        let overlap = overlap(ahead, *first, *second, exposed);
        driver.stall_if(overlap, from, flow.plus(from, 1));
    }
    let mut resume = run.to;
    if !selection.needs.guards.is_empty() {
        (run, resume) = trim(driver, ahead, run);
    }
    let whole = run;
    if selection.overhangs() || selection.model.commits() {
        let length = flow.excess(flow.sub(run.to, run.from), flow.number(selection.overhangs().into()));
        run.to = flow.add(run.from, flow.round_down(length, plan.granule));
        resume = run.to;
    }
    // A scan that nothing interrupts or shortens always has a vector left, and needs no stretch at all.
    if driver.may_stall() || selection.strategy.may_stop() || selection.overhangs() || selection.model.commits() {
        stall_if_short(driver, ahead, run, plan.shortest, whole);
    }
    (run, resume)
}

/// Whether `bound` holds in iteration `from`, and if so for how many more without its counter wrapping.
pub fn reach(ahead: &mut Ahead, bound: &Bound, from: Value) -> (Value, Value) {
    let (flow, bits) = (ahead.flow, ahead.graph.ty(bound.counter).bits());
    let step = ahead.selection.model.step(ahead.graph, bound.counter).unwrap_or(1);
    // Map both sides so that the order is unsigned and the counter rises.
    let integer = flow.word.int(bits);
    let flips = u64::from(bound.order == Order::Signed) << (bits - 1) ^ if step < 0 { u64::MAX } else { 0 };
    let [counter, limit] = [ahead.counter(bound.counter, from), ahead.scalar(bound.limit)]
        .map(|value| flow.binary(Opcode::LLVMXor, flow.freeze(flow.resize(value, integer)), integer.constant(flips)));
    let outcomes = if step < 0 { bound.outcomes.swapped() } else { bound.outcomes };
    let slack = match (outcomes.contains(Outcomes::LESS), outcomes.contains(Outcomes::EQUAL)) {
        (true, true) => flow.sub(limit, counter),
        (true, false) => flow.minus(flow.sub(limit, counter), 1),
        (false, _) => flow.not(counter),
    };
    let further = flow.divide(flow.resize(slack, flow.word), step.unsigned_abs());
    (compare(flow, Order::Unsigned, outcomes, counter, limit), further)
}

/// Defines the carried values and the loads that stand still, and tests that the state is regular.
fn load_state(driver: &Driver, ahead: &mut Ahead) {
    let (flow, graph, selection) = (ahead.flow, ahead.graph, ahead.selection);
    let from = flow.get(driver.position);
    let require = |condition: Value| driver.stall_if(flow.not(condition), from, flow.plus(from, 1));
    let require_regular = |ahead: &mut Ahead, loading: bool| {
        for &(condition, holds) in
            selection.regular.iter().filter(|fact| selection.model.loads(graph, fact.0) == loading)
        {
            let truth = ahead.scalar(condition);
            require(if holds { truth } else { flow.not(truth) });
        }
    };
    for &(phi, state) in &selection.model.phis {
        // LLVM would push the freeze into the stretch, and pair up floats there that it sees broadcast. Both are slower.
        let (value, register) = (flow.get(driver.replay.state(phi)), ahead.plan.target.family.vector_register);
        let is_plain = (1..=64).contains(&phi.ty().bits()) && phi.ty().lanes().is_none();
        ahead.define(
            state,
            if phi.ty().is_float() {
                flow.launder_in(value, register)
            } else if is_plain {
                flow.launder(value)
            } else {
                value
            },
        );
    }
    require_regular(ahead, false);
    for read in selection.needs.scalars.iter().filter_map(|scalar| selection.model.read(scalar.value)) {
        let address = ahead.scalar(read.address);
        if let Some(witness) = driver.replay.witness(read.value) {
            let witness = flow.get(witness);
            let is_same = flow.freeze(flow.compare(IntPredicate::EQ, witness, address));
            require(flow.and(is_same, flow.compare(IntPredicate::NE, witness, witness.ty().zero())));
        }
        ahead.define(read.value, flow.load(graph.ty(read.value), address, read.alignment()));
    }
    require_regular(ahead, true);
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

/// Hands `whole` to the original body if `run`, a part of it, has fewer iterations than `least`.
fn stall_if_short(driver: &Driver, ahead: &Ahead, run: Run, least: u32, whole: Run) {
    let flow = ahead.flow;
    driver.stall_if(flow.fewer(run.from, run.to, least), run.from, flow.max(whole.to, flow.plus(run.from, 1)));
}

/// Narrows `run` to where the guarded streams can be read. Returns also where to go on after it.
fn trim(driver: &Driver, ahead: &Ahead, run: Run) -> (Run, Value) {
    let (flow, selection, trimmed) = (ahead.flow, ahead.selection, ahead.flow.label("trimmed"));
    // What an earlier window has found still holds. Looking again after every replay would be quadratic.
    let known = flow.min(flow.get(driver.trimmed_to), run.to);
    let (from, to, resume) = (flow.var("from", run.from), flow.var("to", known), flow.var("resume", known));
    if !selection.reads_past_exit() && selection.model.unroll == 1 {
        flow.goto_unless(flow.below(known, flow.plus(run.from, 2 * ahead.plan.shortest)), trimmed);
    }
    flow.set(to, run.to);
    flow.set(resume, run.to);
    for &guard in &selection.needs.guards {
        let whole = Run { from: flow.get(from), to: flow.get(to) };
        let (mut run, tested) = (whole, selection.graph.cone([guard]));
        let has_gaps = |stream: &Stream| tested.contains(&stream.value) && stream.has_gaps(&selection.graph);
        if selection.overhangs() && selection.needs.streams.iter().any(has_gaps) {
            run.to = flow.add(run.from, flow.excess(flow.sub(run.to, run.from), flow.number(1)));
            flow.set(resume, run.to);
        }
        stall_if_short(driver, ahead, run, ahead.plan.guard_walk.lanes, whole);
        let (none, some) = (flow.label("inactive"), flow.label("active"));
        let Active { run: mut found, inactive_to } = active(ahead, guard, run, none);
        flow.goto(some);
        flow.place(none);
        if selection.skips_inactive {
            flow.set(driver.position, flow.get(resume));
            flow.goto(driver.advance);
        } else {
            driver.stall(run.from, run.to);
        }
        flow.place(some);
        if !selection.skips_inactive {
            driver.catch_up(run.from, found.from);
        }
        if selection.speculates {
            found.to = flow.add(found.from, within_pages(ahead, guard, found.from, flow.sub(found.to, found.from)));
        }
        let next = flow.select(flow.below(inactive_to, run.to), inactive_to, flow.get(resume));
        flow.set(resume, if selection.speculates || !selection.skips_inactive { found.to } else { next });
        flow.set(from, found.from);
        flow.set(to, found.to);
    }
    flow.set(driver.trimmed_to, flow.get(to));
    flow.place(trimmed);
    (Run { from: flow.get(from), to: flow.get(to) }, flow.get(resume))
}
