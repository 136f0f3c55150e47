//! Models an inner loop that only reads, by the iteration in which it stops.
//!
//! Its phis and loads are unknown there. A sum is its row's total if the iteration is the last that the count allows.

use super::inner::{BoundsCheck, Inner, Input, Lookup, Summed};
use super::iteration::{Model, Walk};
use crate::llvm::{Opcode, Scev, Value};
use crate::loops::graph::{Graph, Id, List};
use crate::vector::{Extreme, Op, Order, Outcomes};
use rustc_hash::FxHashMap;

/// The place of an inner loop in the model of the outer.
pub struct Nested<'g, 'a> {
    pub graph: &'g mut Graph<'a>,
    pub model: &'g mut Model,
    pub inner: &'g Inner,
    /// The nodes of the instructions so far.
    pub values: &'g mut FxHashMap<Value, Id>,
    /// When an iteration that takes no exit enters it.
    pub when: Id,
    /// When any does.
    pub surely: Id,
}

impl Nested<'_, '_> {
    /// Gives nodes to those of its instructions that do not follow from their operands.
    pub fn lift(&mut self) {
        let inner = self.inner;
        let mut is_last = if inner.may_stop { self.graph.inner(inner.counted.condition) } else { Graph::TRUE };
        let mut known = Vec::new();
        if let Some(count) = self.count(inner.last) {
            for check in &inner.checks {
                let may_fail = self.may_fail(check, count).unwrap_or(Graph::TRUE);
                known.push((check.stop.condition, self.graph.equals(may_fail, check.stop.holds)));
                self.surely = self.graph.select(may_fail, Graph::FALSE, self.surely);
            }
            if let Some((lookup, may_stop)) = inner.lookup.and_then(|it| Some((it, self.may_stop_at(it, count)?))) {
                let stops = self.graph.inner(lookup.stop.condition);
                let stops = self.graph.and(may_stop, stops);
                known.push((lookup.stop.condition, self.graph.equals(stops, lookup.stop.holds)));
                is_last = self.graph.select(may_stop, is_last, Graph::TRUE);
            }
            for sum in &inner.sums {
                let Some(total) = self.total(sum, count) else { continue };
                let part = self.graph.inner(sum.result);
                known.push((sum.result, self.graph.select(is_last, total, part)));
            }
        }
        known.push((inner.counted.condition, self.graph.equals(is_last, inner.counted.holds)));
        for instruction in inner.blocks.iter().flat_map(|block| block.instructions()) {
            if matches!(instruction.opcode(), Some(Opcode::LLVMPHI | Opcode::LLVMLoad)) {
                self.values.insert(instruction, self.graph.inner(instruction));
            }
        }
        self.values.extend(known);
    }

    fn of_value(&mut self, value: Value) -> Id {
        self.values.get(&value).copied().unwrap_or_else(|| self.graph.invariant(value))
    }

    fn of_scev(&mut self, scev: Scev) -> Option<Id> {
        self.graph.of_scev(scev, &|value| self.values.get(&value).copied())
    }

    fn count(&mut self, last: Scev) -> Option<Id> {
        let (unit, word) = (self.graph.unit, last.ty().int(64));
        let last = if last.ty() == word { last } else { unit.combine(Opcode::LLVMZExt, word, &[last])? };
        self.of_scev(unit.plus(last, 1))
    }

    /// Whether a counter may reach its limit in `count` steps. The model then leaves the loop, which only costs a replay.
    fn may_fail(&mut self, &BoundsCheck { start, limit, .. }: &BoundsCheck, count: Id) -> Option<Id> {
        let (start, limit) = (self.of_scev(start)?, self.of_value(limit));
        let latest = self.graph.apply(Op::Sub, self.graph.ty(limit), &[limit, count]);
        let beyond = [(count, limit), (start, latest)];
        let beyond = beyond.map(|(left, right)| self.graph.compare(Order::Unsigned, Outcomes::GREATER, left, right));
        Some(self.graph.any(beyond))
    }

    fn walk(&self, load: Value, first: Id, count: Id, step: i64) -> Walk {
        let may_stop = self.inner.may_stop;
        let is_in_front = !may_stop || load.block() == Some(self.inner.blocks[0]);
        let surely = if is_in_front { self.surely } else { Graph::FALSE };
        Walk { first, count, step, surely, may_stop, instructions: vec![load] }
    }

    /// Whether a key may stop at some entry of a list. A NaN on either side counts as yes.
    fn may_stop_at(&mut self, lookup: Lookup, count: Id) -> Option<Id> {
        let Lookup { key, order, outcomes, load, start, step, .. } = lookup;
        let first = self.of_scev(start)?;
        // Behind another test of the key, the list is only read by work.
        [self.when, first, count].iter().all(|&id| !self.graph.moves(id)).then_some(())?;
        let extreme = if outcomes.contains(Outcomes::LESS) { Extreme::Max } else { Extreme::Min };
        let list = List { order, extreme, step, alignment: load.alignment() };
        let (key, threshold) = (self.of_value(key), self.graph.list(list, load.ty(), vec![count, first]));
        self.model.walks.push(self.walk(load, first, count, step));
        let outcomes =
            if load.ty().is_float() { outcomes | Outcomes::UNORDERED } else { outcomes - Outcomes::UNORDERED };
        Some(self.graph.compare(order, outcomes, key, threshold))
    }

    fn total(&mut self, Summed { start, row, inputs, .. }: &Summed, count: Id) -> Option<Id> {
        let (mut operands, mut walks) = (vec![count, self.when], Vec::new());
        for &input in inputs {
            operands.push(match input {
                Input::Value(value) => Some(self.of_value(value)).filter(|&id| !self.graph.moves(id))?,
                Input::Load(load, start) => {
                    let first = self.of_scev(start)?;
                    walks.push(self.walk(load, first, count, load.ty().bytes().into()));
                    first
                }
            });
        }
        let start = self.of_value(*start);
        // An extreme that starts from the state is a search of its own.
        let is_key = row.pick.is_none() || self.graph.states(start) == 0;
        (is_key && walks.iter().any(|walk| self.graph.moves(walk.first))).then_some(())?;
        self.model.walks.extend(walks);
        Some(self.graph.row_sum(row.clone(), operands, &[start]))
    }
}
