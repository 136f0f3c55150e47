//! Computes the model's expressions ahead of the original body: as scalars where they stand still, else as vectors.

use crate::llvm::{IntPredicate, Scev, Type, Value};
use crate::loops::graph::{Assumption, Counter, Graph, Id, List, Node, Step};
use crate::loops::legality::{Selection, Stream};
use crate::loops::plan::Plan;
use crate::vector::{Access, Flow, Op, Order, Outcomes, apply, apply_unmerged, compare, pick, worst};
use std::collections::HashMap;

/// The values of symbolic expressions, computed in front of the loop.
pub type Expanded = HashMap<Scev, Value>;

/// The values of one window. They hold until the next replay.
#[derive(Clone)]
pub struct Ahead<'e> {
    /// Where code goes.
    pub flow: &'e Flow<'e>,
    pub selection: &'e Selection<'e>,
    pub graph: &'e Graph<'e>,
    pub plan: &'e Plan,
    /// Whether the first lane holds the last iteration, which spares a loop that counts down its shuffles.
    pub descends: bool,
    /// A number of terms, and the width of the pieces that rows with so many are known to take.
    pub row_width: Option<(Id, u32)>,
    pub(super) expanded: &'e Expanded,
    pub(super) scalars: HashMap<Id, Value>,
    pub(super) splats: HashMap<Id, Value>,
}

impl<'e> Ahead<'e> {
    /// Nothing computed yet.
    pub fn new(flow: &'e Flow<'e>, selection: &'e Selection, plan: &'e Plan, expanded: &'e Expanded) -> Self {
        let descends = selection.streams.first().is_some_and(|stream| stream.step < 0);
        let (scalars, splats) = Default::default();
        Self { flow, selection, graph: &selection.graph, plan, descends, row_width: None, expanded, scalars, splats }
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
            &Node::List(list, ref operands) => {
                let [count, first] = [0, 1].map(|index| self.scalar(operands[index]));
                self.extreme_of(list, self.graph.ty(id), first, count)
            }
            _ => self.counter(id, self.flow.number(0)),
        };
        self.scalars.insert(id, value);
        value
    }

    fn extreme_of(
        &self,
        List { order, extreme, step, alignment }: List,
        ty: Type,
        first: Value,
        count: Value,
    ) -> Value {
        let flow = self.flow;
        let (best, index) = (flow.var("extreme", worst(order, extreme, ty)), flow.var("index", flow.number(0)));
        let has_nan = flow.var("nan", ty.int(1).zero());
        flow.repeat("list", || {
            let address = flow.offset(first, flow.mul(flow.get(index), flow.number(step)));
            let entry = flow.freeze(flow.load(ty, address, alignment));
            flow.set(best, pick(flow, order, extreme, flow.get(best), entry));
            if order == Order::Float {
                flow.set(has_nan, flow.or(flow.get(has_nan), compare(flow, order, Outcomes::UNORDERED, entry, entry)));
            }
            flow.set(index, flow.plus(flow.get(index), 1));
            flow.below(flow.get(index), count)
        });
        flow.select(flow.get(has_nan), ty.constant(u64::MAX), flow.get(best))
    }

    /// The scalar value of `id` in one iteration. What stands still in it must be computed.
    pub fn in_iteration(&self, id: Id, iteration: Value) -> Value {
        let (flow, graph) = (self.flow, self.graph);
        match (graph.node(id), self.stream(id)) {
            _ if !graph.moves(id) => self.scalars[&id],
            (_, Some(stream)) => flow.load(graph.ty(id), self.counter(stream.address, iteration), stream.alignment),
            (&Node::Load(address), _) => flow.load(graph.ty(id), self.in_iteration(address, iteration), 1),
            (Node::Apply(op, operands), _) => {
                let operands: Vec<Value> =
                    operands.iter().map(|&operand| self.in_iteration(operand, iteration)).collect();
                apply(flow, *op, graph.ty(id), &operands)
            }
            _ => self.counter(id, iteration),
        }
    }

    /// Computes what stands still and meets a moving value in `roots`, and returns that.
    pub fn prepare(&mut self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let graph = self.graph;
        let mut fixed = Vec::from_iter(graph.cone_where(roots, |id| graph.moves(id)));
        fixed.retain(|&id| !graph.moves(id));
        fixed.iter().for_each(|&id| _ = self.scalar(id));
        fixed
    }

    /// Puts everything that stands still and meets a moving value into all lanes, once for the window.
    pub fn broadcast(&mut self) {
        let (graph, selection) = (self.graph, self.selection);
        for id in selection.nodes.iter().filter_map(|&id| Some(graph.as_anchored(id)?.0)) {
            self.scalar(id);
        }
        let roots =
            selection.strategy.widened(&selection.model).chain(selection.assumptions().flat_map(Assumption::widened));
        let guards = selection.gathers.iter().filter_map(|&gather| Some(selection.model.read(gather)?.when));
        for id in self.prepare(roots.chain(guards)) {
            self.splats.insert(id, self.flow.splat(self.scalars[&id], self.plan.lanes));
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

    /// The operation of node `id`.
    pub(super) fn apply(&self, op: Op, id: Id, operands: &[Value]) -> Value {
        apply_unmerged(self.flow, &self.plan.target, op, self.graph.ty(id), operands)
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

/// The invariants for vector code. LLVM takes a load past the end of an object for undefined, so where that can
/// happen it must not know the object.
pub fn bases(flow: &Flow, selection: &Selection, expanded: &Expanded) -> Expanded {
    let mut bases = expanded.clone();
    let speculated = selection.streams.iter().filter(|_| selection.reads_past_exit());
    for Counter { anchor, start, .. } in speculated.filter_map(|stream| selection.graph.as_counter(stream.address)) {
        if anchor.is_none() && bases[&start.base] == expanded[&start.base] {
            bases.insert(start.base, flow.launder(expanded[&start.base]));
        }
    }
    bases
}
