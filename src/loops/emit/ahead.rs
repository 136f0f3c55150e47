//! Computes the model's expressions ahead of the original body: as scalars where they stand still, else as vectors.

use crate::llvm::{IntPredicate, Opcode, Scev, Type, Value};
use crate::loops::graph::{Assumption, Graph, Id, Node, Step};
use crate::loops::legality::{Selection, Stream};
use crate::loops::plan::Plan;
use crate::vector::{Access, Flow, Op, Order, apply, hide};
use std::collections::HashMap;

/// The values of symbolic expressions, computed in front of the loop.
pub type Expanded = HashMap<Scev, Value>;

/// The values of one window. They hold until the next replay.
pub struct Ahead<'e> {
    /// Where code goes.
    pub flow: &'e Flow<'e>,
    pub selection: &'e Selection<'e>,
    pub graph: &'e Graph<'e>,
    pub plan: &'e Plan,
    /// Whether the first lane holds the last iteration, which spares a loop that counts down its shuffles.
    pub descends: bool,
    expanded: &'e Expanded,
    pub(super) scalars: HashMap<Id, Value>,
    pub(super) splats: HashMap<Id, Value>,
}

impl<'e> Ahead<'e> {
    /// Nothing computed yet.
    pub fn new(flow: &'e Flow<'e>, selection: &'e Selection, plan: &'e Plan, expanded: &'e Expanded) -> Self {
        let descends = selection.streams.first().is_some_and(|stream| stream.step < 0);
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
        for id in selection.nodes.iter().filter_map(|&id| Some(graph.as_anchored(id)?.0)) {
            self.scalar(id);
        }
        let roots =
            selection.strategy.widened(&selection.model).chain(selection.assumptions().flat_map(Assumption::widened));
        for id in graph.cone_where(roots, |id| graph.moves(id)).into_iter().filter(|&id| !graph.moves(id)) {
            let scalar = self.scalar(id);
            self.splats.insert(id, self.flow.splat(scalar, self.plan.lanes));
        }
    }

    pub(super) fn start_and_step(&self, id: Id) -> (Value, Value) {
        let (flow, Node::Affine(affine)) = (self.flow, self.graph.node(id)) else { unreachable!("not a counter") };
        let integer = flow.word.int(self.graph.ty(id).bits());
        let step = match affine.step {
            Step::Constant(step) => integer.constant((step / i64::from(self.selection.model.unroll)) as u64),
            Step::Runtime(step) => self.expanded[&step],
        };
        (flow.advance(self.expanded[&affine.start.base], integer.constant(affine.start.offset as u64)), step)
    }

    /// A counter or an address in one iteration.
    pub fn counter(&self, id: Id, iteration: Value) -> Value {
        if let Some((anchor, bytes)) = self.graph.as_anchored(id) {
            let anchor = self.scalars[&anchor];
            let anchor = if self.selection.reads_past_exit() { self.flow.launder(anchor) } else { anchor };
            return self.flow.offset(anchor, self.counter(bytes, iteration));
        }
        let (start, step) = self.start_and_step(id);
        self.flow.advance(start, self.flow.mul(self.flow.resize(iteration, step.ty()), step))
    }

    /// How many iterations after a vector's first the iteration in `lane` comes.
    pub(super) fn iteration_in(&self, lane: u32) -> u32 {
        if self.descends { self.plan.lanes - 1 - lane } else { lane }
    }

    /// The mask of the lanes that are at least `skipped` iterations after a vector's first.
    pub fn lanes_from(&self, skipped: Value) -> Value {
        let (flow, lanes) = (self.flow, self.plan.lanes);
        let ty = flow.word.int(self.plan.target.vector_bits / lanes);
        let numbers: Vec<Value> = (0..lanes).map(|lane| ty.constant(self.iteration_in(lane).into())).collect();
        flow.compare(IntPredicate::UGE, Value::vector(&numbers), flow.splat(flow.resize(skipped, ty), lanes))
    }

    /// The operation of node `id`. Where the float min keeps NaNs, the back end must not see what a compare's result is
    /// used for: it turns `a < c | b < c` into `min(a, b) < c`, and a signalling NaN in `a` then hides `b`.
    pub(super) fn apply(&self, op: Op, id: Id, operands: &[Value]) -> Value {
        let Self { flow, plan, .. } = self;
        let result = apply(flow, op, self.graph.ty(id), operands);
        let orders_floats = matches!(op, Op::Compare(Order::Float, outcomes) if outcomes.is_ordering());
        if !(orders_floats && plan.target.family.float_min_keeps_nan) {
            return result;
        }
        let mask = |lane: Type| flow.cast(Opcode::LLVMSExt, result, lane.shaped_like(result.ty()));
        let hidden = match result.ty().lanes() {
            Some(lanes) => hide(flow, &plan.target, mask(flow.word.int(plan.target.vector_bits / lanes))),
            None => flow.launder(mask(flow.word)),
        };
        flow.compare(IntPredicate::SLT, hidden, hidden.ty().zero())
    }

    /// How a vector of `stream` is loaded.
    pub fn access(&self, stream: &Stream) -> Access {
        stream.access(self.graph, self.plan.lanes)
    }

    /// The stream that loads `value`.
    pub fn stream(&self, value: Id) -> Option<&Stream> {
        self.selection.streams.iter().find(|stream| stream.value == value)
    }
}

/// A vector's first iteration. The constant stays apart so that a block's loads share one address register.
#[derive(Clone, Copy)]
pub struct Start {
    /// The first iteration of its block.
    pub block: Value,
    /// The iterations from there.
    pub skipped: u32,
}
