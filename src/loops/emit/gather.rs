//! Loads that are no streams: those that are made lane by lane, and the bits of a bitmap.

use super::ahead::{Ahead, Start};
use super::records::reorder;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::loops::graph::Id;
use crate::loops::model::Reference;

/// Whether `lane` is set in `mask`, as a scalar.
pub fn is_set(ahead: &Ahead, mask: Value, lane: u32) -> Value {
    let (flow, bits) = (ahead.flow, ahead.flow.launder(ahead.flow.resize(ahead.flow.lane_bits(mask), ahead.flow.word)));
    flow.compare(IntPredicate::NE, flow.and(bits, flow.number(1 << lane)), flow.number(0))
}

/// `yes` or `no`, with no branch.
pub fn choose(ahead: &Ahead, condition: Value, yes: Value, no: Value) -> Value {
    let chosen = ahead.flow.select(condition, yes, no);
    chosen.mark("unpredictable");
    chosen
}

/// What `read` loads in the iterations from `at` on. Lanes that are not `active` load a constant instead.
pub fn elements(ahead: &Ahead, read: &Reference, at: Value, active: Option<Value>) -> Value {
    let (flow, ty) = (ahead.flow, ahead.graph.ty(read.value));
    let spare = active.map(|mask| (mask, flow.block().constant_table(&[ty.zero()])));
    flow.freeze((0..ahead.plan.lanes).fold(ty.vector(ahead.plan.lanes).poison(), |vector, lane| {
        let own = ahead.in_iteration(read.address, flow.plus(at, ahead.iteration_in(lane)));
        let address = spare.map_or(own, |(mask, spare)| choose(ahead, is_set(ahead, mask, lane), own, spare));
        flow.insert(vector, lane, flow.load(ty, address, read.alignment().min(ty.bytes())))
    }))
}

/// The address of the byte that holds the bit of `counter` in iteration `at`, and the bit's place in it.
pub fn place_of_bit(ahead: &Ahead, [array, counter]: [Id; 2], at: Value) -> (Value, Value) {
    let flow = ahead.flow;
    let index = flow.resize(flow.freeze(ahead.counter(counter, at)), flow.word);
    (flow.offset(ahead.scalars[&array], flow.divide(index, 8u32)), flow.and(index, flow.number(7)))
}

/// The bits of the iterations from `at` on. Only bytes that hold one of them are read.
pub fn bits(ahead: &Ahead, operands: [Id; 2], at: Start) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let (first, place) = place_of_bit(ahead, operands, flow.plus(at.block, at.skipped % 8));
    let (first, wide) = (flow.offset(first, flow.number((at.skipped / 8).into())), flow.word.int(64.max(2 * lanes)));
    let load = |address: Value, bits: u32| flow.resize(flow.freeze(flow.load(wide.int(bits), address, 1)), wide);
    // The last byte is one more than the lanes fill, or else the same again, which then is shifted out.
    let last = flow.offset(first, flow.divide(flow.plus(place, lanes - 1), 8u32));
    let all = flow.or(load(first, lanes.max(8)), flow.shl(load(last, 8), wide.constant(lanes.max(8).into())));
    let own = flow.resize(flow.binary(Opcode::LLVMLShr, all, flow.resize(place, wide)), wide.int(lanes));
    reorder(ahead, flow.bitcast(own, wide.int(1).vector(lanes)), 1)
}
