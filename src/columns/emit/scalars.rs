//! The values that are the same in all lanes, the first lane of those that are linear, and the tests of demands.

use crate::columns::demands::{Demand, MOST_TURNS, Span, WIDEST_STEP, sides};
use crate::columns::graph::{Graph, Node, OUTER, Spread};
use crate::columns::overlap::origin;
use crate::columns::polynomial::{Id, Polynomial};
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::vector::{Extreme, Flow, Order, apply, pick};
use rustc_hash::FxHashMap;

/// Emits each where it is first asked for. That place must come before all later ones.
#[derive(Clone)]
pub struct Scalars<'a> {
    pub flow: &'a Flow<'a>,
    pub graph: &'a Graph,
    pub known: FxHashMap<Id, Value>,
    /// What each side of the box adds to a polynomial at least and at most, by its step.
    reaches: FxHashMap<(Polynomial, Id), [Value; 2]>,
    /// The steps that are known or tested to be small.
    small: Vec<Polynomial>,
}

/// The bytes from `first` on, which may be none.
#[derive(Clone, Copy)]
pub struct Extent {
    first: Value,
    bytes: Value,
}

impl<'a> Scalars<'a> {
    pub fn new(flow: &'a Flow<'a>, graph: &'a Graph) -> Self {
        Self { flow, graph, known: FxHashMap::default(), reaches: FxHashMap::default(), small: Vec::new() }
    }

    /// A node that does not vary. What changes in it must be known already.
    pub fn value(&mut self, id: Id) -> Value {
        if let Some(&known) = self.known.get(&id) {
            return known;
        }
        let (flow, graph, ty) = (self.flow, self.graph, self.graph[id].ty);
        let value = match graph[id].node {
            Node::Given(value) if value.block().is_some() || value.is_parameter() => flow.freeze(value),
            Node::Given(constant) => constant,
            Node::Formula if ty.is_pointer() => self.address(&graph.polynomial(id)),
            Node::Formula => flow.resize(self.evaluate(&graph.polynomial(id)), ty),
            Node::Apply(op, ref operands) => {
                apply(flow, op, ty, &operands.iter().map(|&operand| self.value(operand)).collect::<Vec<_>>())
            }
            Node::Load { address, .. } if graph[id].spread == Spread::Invariant => {
                flow.freeze(flow.load(ty, self.value(address), 1))
            }
            Node::Same(other) | Node::After(other) => self.value(other),
            ref other => unreachable!("{other:?} is not known"),
        };
        self.known.insert(id, value);
        value
    }

    /// A polynomial as an `i64`. What changes least often is summed first, so that LLVM can move it out of loops.
    pub fn evaluate(&mut self, polynomial: &Polynomial) -> Value {
        let (flow, graph) = (self.flow, self.graph);
        let pace = |&id: &Id| (graph[id].level, graph[id].spread);
        let mut terms: Vec<(Vec<Id>, i64)> =
            polynomial.terms().map(|(factors, times)| (factors.to_vec(), times)).collect();
        terms.iter_mut().for_each(|(factors, _)| factors.sort_by_key(pace));
        terms.sort_by_key(|(factors, _)| factors.last().map(pace));
        terms.into_iter().fold(flow.number(0), |sum, (factors, times)| {
            let product = factors.into_iter().fold(flow.number(times), |product, factor| {
                let value = self.value(factor);
                let conversion = if value.ty().is_pointer() { Opcode::LLVMPtrToInt } else { Opcode::LLVMSExt };
                flow.mul(product, flow.cast(conversion, value, flow.word))
            });
            flow.add(sum, product)
        })
    }

    /// A polynomial as a pointer.
    pub fn address(&mut self, polynomial: &Polynomial) -> Value {
        let base = self.graph.base(polynomial).expect("an address has a base");
        self.flow.offset(self.value(base), self.evaluate(&(polynomial.clone() - base)))
    }

    /// The number of outer iterations.
    pub fn total(&mut self) -> Value {
        self.flow.plus(self.value(self.graph.levels[OUTER].last), 1)
    }

    /// Whether `value` lies between two bounds, which are included.
    fn is_between(&self, value: Value, low: i64, high: i64) -> Value {
        self.flow.below(self.flow.minus(value, low), self.flow.number(high - low + 1))
    }

    /// What `sides` add to a polynomial at least and at most. Adds to `tests` what keeps that from wrapping.
    fn reach(&mut self, value: &Polynomial, sides: &[Id], tests: &mut Vec<Value>) -> [Value; 2] {
        let (flow, graph) = (self.flow, self.graph);
        sides.iter().fold([flow.number(0); 2], |[down, up], &side| {
            let last =
                if let Node::UpTo(last) = graph[side].node { last } else { graph.levels[graph[side].level].last };
            let key = (value.step(side), last);
            if !self.reaches.contains_key(&key) {
                let (step, last) = (self.evaluate(&key.0), self.value(last));
                if !self.small.contains(&key.0) {
                    tests.push(self.is_between(step, -WIDEST_STEP, WIDEST_STEP - 1));
                    self.small.push(key.0.clone());
                }
                // The loops' own counts have demands.
                tests.extend(last.constant_bits().map(|_| self.is_between(last, 0, MOST_TURNS - 1)));
                let (all, zero) = (flow.mul(step, last), flow.number(0));
                let ends = match key.0.constant() {
                    Some(0..) => [zero, all],
                    Some(_) => [all, zero],
                    None => [Extreme::Min, Extreme::Max].map(|end| pick(flow, Order::Signed, end, all, zero)),
                };
                self.reaches.insert(key.clone(), ends);
            }
            [flow.add(down, self.reaches[&key][0]), flow.add(up, self.reaches[&key][1])]
        })
    }

    /// The bytes that `span` touches as `sides` run through all their values.
    pub fn extent(&mut self, span: &Span, sides: &[Id], tests: &mut Vec<Value>) -> Extent {
        let (flow, [down, up]) = (self.flow, self.reach(&span.address, sides, tests));
        let start = self.evaluate(&span.address.only(|symbol| !sides.contains(&symbol)));
        Extent { first: flow.add(start, down), bytes: flow.plus(flow.sub(up, down), span.bytes) }
    }

    /// Whether two extents share no byte.
    pub fn are_apart(&self, one: Extent, other: Extent) -> Value {
        let (flow, spare) = (self.flow, self.flow.minus(other.bytes, 1));
        flow.compare(IntPredicate::UGE, flow.add(flow.sub(other.first, one.first), spare), flow.add(one.bytes, spare))
    }

    /// Conditions that are all true only if `demand` holds, provided that those of all earlier demands are.
    pub fn tests(&mut self, demand: &Demand) -> Vec<Value> {
        let (flow, graph, mut tests) = (self.flow, self.graph, Vec::new());
        let holds = match *demand {
            Demand::Within(ref value, low, high) | Demand::Magnitude(ref value, low, high) => {
                let (all, start) = (sides(graph, value), self.evaluate(&origin(graph, value)));
                let [down, up] = self.reach(value, &all, &mut tests);
                let lies = |low: i64, high: i64| {
                    if all.is_empty() {
                        return self.is_between(start, low, high);
                    }
                    let is_above = flow.compare(IntPredicate::SGE, start, flow.sub(flow.number(low), down));
                    flow.and(is_above, flow.compare(IntPredicate::SLE, start, flow.sub(flow.number(high), up)))
                };
                if let Demand::Within(..) = demand {
                    lies(low, high)
                } else {
                    flow.or(lies(low, high), lies(-high, -low))
                }
            }
            Demand::Apart(ref first, ref second) => {
                let [first, second] =
                    [first, second].map(|span| self.extent(span, &sides(graph, &span.address), &mut tests));
                self.are_apart(first, second)
            }
        };
        tests.push(holds);
        tests
    }
}
