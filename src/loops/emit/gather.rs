//! Loads that are no streams: those that are made lane by lane, and the bits of a bitmap.

use super::ahead::{Ahead, Start};
use super::records::reorder;
use crate::llvm::{Block, IntPredicate, Opcode, Value};
use crate::loops::graph::Id;
use crate::loops::model::Reference;
use crate::vector::Flow;

/// The lanes in which the original makes a load.
#[derive(Clone, Copy)]
pub struct Active {
    /// One bit for each.
    pub bits: Value,
}

impl Active {
    /// Those of `mask`. Jumps to `none` if there are none.
    pub fn of(flow: &Flow, mask: Value, none: Block) -> Self {
        // LLVM would take each lane out of the vector.
        let bits = flow.launder(flow.resize(flow.lane_bits(mask), flow.word));
        flow.goto_if(flow.compare(IntPredicate::EQ, bits, flow.number(0)), none);
        Self { bits }
    }

    /// `own` if `lane` is one of them, and else `spare`, with no branch.
    pub fn or_spare(self, flow: &Flow, lane: u32, own: Value, spare: Value) -> Value {
        let is_active = flow.compare(IntPredicate::NE, flow.and(self.bits, flow.number(1 << lane)), flow.number(0));
        let chosen = flow.select(is_active, own, spare);
        chosen.mark("unpredictable");
        chosen
    }
}

/// What `read` loads in the iterations from `at` on. Lanes that are not in `mask` get zero.
pub fn elements(ahead: &Ahead, read: &Reference, at: Value, mask: Option<Value>) -> Value {
    let (flow, ty) = (ahead.flow, ahead.graph.ty(read.value));
    let (all, done) = (flow.var("gathered", ty.vector(ahead.plan.lanes).zero()), flow.label("gathered"));
    let active = mask.map(|mask| (Active::of(flow, mask, done), flow.block().constant_table(&[ty.zero()])));
    for lane in 0..ahead.plan.lanes {
        let own = ahead.in_iteration(read.address, flow.plus(at, ahead.iteration_in(lane)));
        let address = active.map_or(own, |(active, spare)| active.or_spare(flow, lane, own, spare));
        flow.set(all, flow.insert(flow.get(all), lane, flow.load(ty, address, read.alignment().min(ty.bytes()))));
    }
    flow.place(done);
    flow.freeze(flow.get(all))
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
