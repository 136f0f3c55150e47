//! Stores a tile's results, and no byte that the original leaves alone.

use super::tile::Tile;
use crate::columns::graph::OUTER;
use crate::columns::nest::Output;
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::vector::{Tie, set_bit};

impl Tile<'_> {
    /// Makes all stores, once all loads are made.
    pub fn store(&mut self, outputs: &[Output]) {
        let (flow, graph) = (self.flow, self.graph);
        let mut ready = Vec::new();
        for &Output { address, value, mask } in outputs {
            let (ty, mask) = (graph[value].ty, mask.map(|mask| self.joined(mask, 1)));
            let lanes = self.joined(value, ty.bits());
            let lanes =
                if ty.is_pointer() { flow.cast(Opcode::LLVMIntToPtr, lanes, ty.vector(self.size())) } else { lanes };
            let step = self.scalars.evaluate(&graph.step(&graph.polynomial(address), OUTER));
            ready.push((lanes, self.scalars.value(address), step, mask));
        }
        for (lanes, first, step, mask) in ready {
            // A mask must fit an integer.
            for from in (0..self.size()).step_by(64) {
                let some = |all: Value| flow.permute(all, from..self.size().min(from + 64));
                let first = flow.offset(first, flow.mul(step, flow.number(from.into())));
                self.store_lanes(some(lanes), first, step, mask.map(some));
            }
        }
    }

    fn store_lanes(&self, lanes: Value, first: Value, step: Value, mask: Option<Value>) {
        let (flow, element, count) = (self.flow, lanes.ty().scalar(), lanes.ty().lanes().unwrap_or(1));
        let (bytes, all) = (i64::from(element.bytes()), flow.word.constant(u64::MAX >> (64 - count)));
        let wanted = mask.map_or(all, |mask| flow.resize(flow.lane_bits(mask), flow.word));
        let is_reversed = step.signed_constant() == Some(-bytes);
        let is_dense = flow.compare(IntPredicate::EQ, step, flow.number(if is_reversed { -bytes } else { bytes }));
        let together = || {
            let lowest = flow.offset(first, flow.number(if is_reversed { -bytes * i64::from(count - 1) } else { 0 }));
            flow.store(if is_reversed { flow.permute(lanes, (0..count).rev()) } else { lanes }, lowest, 1);
        };
        let one_by_one = || {
            flow.store(lanes, self.slots.spare, 1);
            let left = flow.var("wanted", wanted);
            flow.repeat("store", || {
                let (now, lane) = (flow.get(left), set_bit(flow, flow.get(left), Tie::First));
                let own = flow.load(element, flow.offset(self.slots.spare, flow.mul(lane, flow.number(bytes))), 1);
                flow.store(own, flow.offset(first, flow.mul(lane, step)), 1);
                flow.set(left, flow.and(now, flow.minus(now, 1)));
                flow.below(flow.number(0), flow.get(left))
            });
        };
        flow.either(flow.and(is_dense, flow.compare(IntPredicate::EQ, wanted, all)), together, || {
            flow.when(flow.below(flow.number(0), wanted), one_by_one)
        });
    }
}
