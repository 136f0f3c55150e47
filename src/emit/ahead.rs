//! Computes the model's expressions ahead of the original body: as scalars where they stand still, else as vectors.

use super::flow::Flow;
use super::operation::apply;
use super::{Expanded, records};
use crate::analysis::{Selection, Stream};
use crate::expr::{Graph, Id, Node, Op, Order, Step};
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use crate::plan::Plan;
use std::collections::HashMap;

/// The values of one window. They hold until the next replay.
pub struct Ahead<'e> {
    /// Where code goes.
    pub flow: &'e Flow,
    /// The loop.
    pub selection: &'e Selection<'e>,
    /// Its expressions.
    pub graph: &'e Graph<'e>,
    /// Its sizes.
    pub plan: &'e Plan,
    /// Whether the first lane holds the last iteration, which spares a loop that counts down its shuffles.
    pub descends: bool,
    expanded: &'e Expanded,
    scalars: HashMap<Id, Value>,
    splats: HashMap<Id, Value>,
}

impl<'e> Ahead<'e> {
    /// Nothing computed yet.
    pub fn new(flow: &'e Flow, selection: &'e Selection, plan: &'e Plan, expanded: &'e Expanded) -> Self {
        let descends = selection.needs.streams.first().is_some_and(|stream| stream.step < 0);
        let (scalars, splats) = Default::default();
        Self { flow, selection, graph: &selection.graph, plan, descends, expanded, scalars, splats }
    }

    /// The same loop, with nothing computed.
    pub fn afresh(&self) -> Self {
        Self::new(self.flow, self.selection, self.plan, self.expanded)
    }

    /// The same values, for vectors of another size.
    pub fn resized<'r>(&'r self, plan: &'r Plan) -> Ahead<'r> {
        Ahead { scalars: self.scalars.clone(), ..Ahead::new(self.flow, self.selection, plan, self.expanded) }
    }

    /// Gives a carried value or a load that stands still its value.
    pub fn define(&mut self, id: Id, value: Value) {
        self.scalars.insert(id, self.flow.freeze(value));
    }

    /// A value that stands still. Its loads and carried values must be defined.
    pub fn scalar(&mut self, id: Id) -> Value {
        if let Some(&known) = self.scalars.get(&id) {
            return known;
        }
        let value = match self.graph.node(id) {
            Node::Invariant(value) => self.flow.freeze(*value),
            Node::Apply(op, operands) => {
                let operands: Vec<Value> = operands.iter().map(|&operand| self.scalar(operand)).collect();
                self.apply(*op, id, &operands)
            }
            _ => self.counter(id, self.flow.number(0)),
        };
        self.scalars.insert(id, value);
        value
    }

    /// Puts everything that stands still and meets a moving value into all lanes, once for the window.
    pub fn broadcast(&mut self) {
        let (graph, selection) = (self.graph, self.selection);
        for id in selection.needs.nodes.iter().filter_map(|&id| Some(graph.as_anchored(id)?.0)) {
            self.scalar(id);
        }
        let roots = selection.strategy.widened(&selection.model).chain(selection.needs.guards.iter().copied());
        let roots = roots.chain(selection.probe.map(|probe| probe.stop));
        for id in graph.cone_where(roots, |id| graph.moves(id)).into_iter().filter(|&id| !graph.moves(id)) {
            let scalar = self.scalar(id);
            self.splats.insert(id, self.flow.splat(scalar, self.plan.lanes));
        }
    }

    fn start_and_step(&self, id: Id) -> (Value, Value) {
        let (flow, Node::Affine(affine)) = (self.flow, self.graph.node(id)) else { unreachable!("not a counter") };
        let integer = flow.word.int(self.graph.ty(id).bits());
        let step = match affine.step {
            Step::Constant(step) => integer.constant((step / i64::from(self.selection.model.unroll)) as u64),
            Step::Runtime(step) => self.expanded[&step],
        };
        (advance(flow, self.expanded[&affine.start.base], integer.constant(affine.start.offset as u64)), step)
    }

    /// A counter or an address in one iteration.
    pub fn counter(&self, id: Id, iteration: Value) -> Value {
        if let Some((anchor, bytes)) = self.graph.as_anchored(id) {
            let anchor = self.scalars[&anchor];
            let anchor = if self.selection.reads_past_exit() { self.flow.launder(anchor) } else { anchor };
            return self.flow.offset(anchor, self.counter(bytes, iteration));
        }
        let (start, step) = self.start_and_step(id);
        advance(self.flow, start, self.flow.mul(self.flow.resize(iteration, step.ty()), step))
    }

    /// How many iterations after a vector's first the iteration in `lane` comes.
    fn iteration_in(&self, lane: u32) -> u32 {
        if self.descends { self.plan.lanes - 1 - lane } else { lane }
    }

    /// The mask of the lanes that are at least `skipped` iterations after a vector's first.
    pub fn lanes_from(&self, skipped: Value) -> Value {
        let (flow, lanes) = (self.flow, self.plan.lanes);
        let ty = flow.word.int(self.plan.target.vector_bits / lanes);
        let numbers: Vec<Value> = (0..lanes).map(|lane| ty.constant(self.iteration_in(lane).into())).collect();
        flow.compare(IntPredicate::UGE, Value::vector(&numbers), flow.splat(flow.resize(skipped, ty), lanes))
    }

    /// The vectors of the iterations from `at` on.
    pub fn at(&self, at: Value) -> Lanes<'_> {
        self.within(Start { block: at, skipped: 0 })
    }

    /// The same for one vector of a block.
    pub fn within(&self, at: Start) -> Lanes<'_> {
        Lanes { ahead: self, at, values: HashMap::new(), records: Vec::new() }
    }

    /// The same vector, which the back end must take as it is. It would merge a series of cheap shuffles into fewer
    /// that cost far more.
    pub fn hide(&self, vector: Value) -> Value {
        let fills_register =
            vector.ty().bits() * self.plan.lanes == self.plan.target.vector_bits && !vector.ty().scalar().is_pointer();
        if fills_register { self.flow.launder_in(vector, self.plan.target.family.vector_register) } else { vector }
    }

    /// The operation of node `id`. Where the float min keeps NaNs, the back end must not see what a compare's result is
    /// used for: it turns `a < c | b < c` into `min(a, b) < c`, and a signalling NaN in `a` then hides `b`.
    fn apply(&self, op: Op, id: Id, operands: &[Value]) -> Value {
        let Self { flow, plan, .. } = self;
        let result = apply(flow, op, self.graph.ty(id), operands);
        let orders_floats = matches!(op, Op::Compare(Order::Float, outcomes) if outcomes.is_ordering());
        if !(orders_floats && plan.target.family.float_min_keeps_nan) {
            return result;
        }
        let mask = |lane: Type| flow.cast(Opcode::LLVMSExt, result, lane.shaped_like(result.ty()));
        let hidden = match result.ty().lanes() {
            Some(lanes) => self.hide(mask(flow.word.int(plan.target.vector_bits / lanes))),
            None => flow.launder(mask(flow.word)),
        };
        flow.compare(IntPredicate::SLT, hidden, hidden.ty().zero())
    }

    /// The stream that loads `value`.
    pub fn stream(&self, value: Id) -> Option<&Stream> {
        self.selection.needs.streams.iter().find(|stream| stream.value == value)
    }
}

/// An integer or pointer plus `amount`.
pub fn advance(flow: &Flow, value: Value, amount: Value) -> Value {
    if value.ty().scalar().is_pointer() { flow.offset(value, amount) } else { flow.add(value, amount) }
}

/// A vector's first iteration. The constant stays apart so that a block's loads share one address register.
#[derive(Clone, Copy)]
pub struct Start {
    /// The first iteration of its block.
    pub block: Value,
    /// The iterations from there.
    pub skipped: u32,
}

/// One vector of iterations.
pub struct Lanes<'a> {
    ahead: &'a Ahead<'a>,
    at: Start,
    values: HashMap<Id, Value>,
    /// The records loaded so far, by the field that each load starts or ends with.
    records: Vec<(Id, records::Records)>,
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
                advance(flow, flow.splat(flow.freeze(self.ahead.counter(id, self.at.block)), plan.lanes), distances)
            }
        };
        self.values.insert(id, value);
        value
    }

    fn load(&mut self, stream: &Stream) -> Value {
        let leader = records::leader(self.ahead, stream);
        let known = self.records.iter().find(|loaded| loaded.0 == leader.value).map(|loaded| loaded.1);
        let loaded = known.unwrap_or_else(|| records::load(self.ahead, leader, self.at));
        self.records.push((leader.value, loaded));
        records::field(self.ahead, loaded, leader, stream)
    }
}
