//! The values of one vector of iterations.

use super::ahead::{Ahead, Start};
use super::rows::Totals;
use super::{gather, records, rows};
use crate::llvm::Value;
use crate::loops::graph::{Graph, Id, Node, Row, Total};
use crate::loops::legality::Stream;
use crate::vector::Loaded;
use std::collections::HashMap;

/// One vector of iterations.
pub struct Lanes<'a> {
    ahead: &'a Ahead<'a>,
    at: Start,
    values: HashMap<Id, Value>,
    /// The records loaded so far, by the field that each load starts or ends with.
    records: HashMap<Id, Loaded>,
    /// The rows summed so far.
    totals: HashMap<(usize, Vec<Id>), Totals>,
}

impl Ahead<'_> {
    /// The vectors of the iterations from `at` on.
    pub fn at(&self, at: Value) -> Lanes<'_> {
        self.within(Start { block: at, skipped: 0 })
    }

    /// The same for one vector of a block.
    pub fn within(&self, at: Start) -> Lanes<'_> {
        Lanes { ahead: self, at, values: HashMap::new(), records: HashMap::new(), totals: HashMap::new() }
    }
}

impl Lanes<'_> {
    /// Makes `id` stand for `value`.
    pub fn with(mut self, id: Id, value: Value) -> Self {
        self.values.insert(id, value);
        self
    }

    /// The value of `id` in every lane.
    pub fn get(&mut self, id: Id) -> Value {
        let Ahead { flow, graph, plan, splats, .. } = self.ahead;
        if let Some(&known) = self.values.get(&id).or_else(|| splats.get(&id)) {
            return known;
        }
        let value = match (graph.node(id), self.ahead.stream(id)) {
            (_, Some(stream)) => self.load(stream),
            (Node::Invariant(constant), _) if graph.as_constant(id).is_some() => flow.splat(*constant, plan.lanes),
            _ if !graph.moves(id) => flow.splat(self.ahead.scalars[&id], plan.lanes),
            (&Node::Row(index, total, ref operands), _) => {
                let (active, at) = (self.mask(operands[Row::WHEN]), self.first());
                let sum = || rows::totals(self.ahead, &graph.rows[index], operands, at, active);
                let totals = *self.totals.entry((index, operands.clone())).or_insert_with(sum);
                if total == Total::Magnitude {
                    totals.magnitude.expect("the terms have both signs")
                } else {
                    totals.estimate
                }
            }
            (&Node::Bit(operands), _) => gather::bits(self.ahead, operands, self.at),
            (Node::Load(_), _) => {
                let read = self.ahead.selection.model.read(id).expect("the loop makes the load");
                let active = self.mask(read.when);
                gather::elements(self.ahead, read, self.first(), active)
            }
            (Node::Apply(op, operands), _) => {
                let operands: Vec<Value> = operands.iter().map(|&operand| self.get(operand)).collect();
                self.ahead.apply(*op, id, &operands)
            }
            _ => {
                let step = self.ahead.start_and_step(id).1;
                let turns: Vec<Value> = (0..plan.lanes)
                    .map(|lane| step.ty().constant((self.at.skipped + self.ahead.iteration_in(lane)).into()))
                    .collect();
                let distances = flow.mul(flow.splat(step, plan.lanes), Value::vector(&turns));
                flow.advance(flow.splat(flow.freeze(self.ahead.counter(id, self.at.block)), plan.lanes), distances)
            }
        };
        self.values.insert(id, value);
        value
    }

    /// The lanes in which `condition` holds, unless that is always all.
    pub fn mask(&mut self, condition: Id) -> Option<Value> {
        (condition != Graph::TRUE).then(|| self.get(condition))
    }

    fn first(&self) -> Value {
        self.ahead.flow.plus(self.at.block, self.at.skipped)
    }

    fn load(&mut self, stream: &Stream) -> Value {
        let leader = records::leader(self.ahead, stream);
        let loaded = *self.records.entry(leader.value).or_insert_with(|| records::load(self.ahead, leader, self.at));
        records::field(self.ahead, loaded, leader, stream)
    }
}
