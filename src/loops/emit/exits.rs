//! How the long path, which is a function of its own, leaves through the original's exits.
//!
//! It returns the values of the loop that code behind it uses and, if there are several exits, the number of one.

use crate::llvm::{Block, IntPredicate, Type, Value};
use crate::loops::legality::Selection;
use crate::vector::Flow;

/// An edge out of the original loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The block of the loop.
    pub from: Block,
    /// The block behind it.
    pub to: Block,
}

impl Edge {
    /// The phis behind the edge, each with its value.
    pub fn values(self) -> impl Iterator<Item = (Value, Value)> {
        self.to.phis().filter_map(move |phi| Some((phi, phi.incoming_from(self.from)?)))
    }
}

/// The exits of one loop.
pub struct Exits {
    edges: Vec<Edge>,
    /// The instructions of the loop that some edge hands on.
    results: Vec<Value>,
}

impl Exits {
    /// Those of the original loop.
    pub fn of(selection: &Selection) -> Self {
        let (blocks, mut edges, mut results) = (&selection.body.blocks, Vec::new(), Vec::new());
        for &from in blocks {
            for edge in from.successors().filter(|to| !blocks.contains(to)).map(|to| Edge { from, to }) {
                edges.extend((!edges.contains(&edge)).then_some(edge));
            }
        }
        for (_, value) in edges.iter().flat_map(|edge| edge.values()) {
            let is_own = value.block().is_some_and(|block| blocks.contains(&block));
            results.extend((is_own && !results.contains(&value)).then_some(value));
        }
        Self { edges, results }
    }

    /// Whether x86 may run out of registers for floats. It would return the rest on the x87 stack, which quiets a NaN.
    fn needs_memory(&self) -> bool {
        let types = || self.results.iter().map(|result| result.ty()).filter(|ty| !ty.is_int() && !ty.is_pointer());
        types().count() > 2 || !types().all(Type::is_float)
    }

    fn pack(&self, flow: &Flow, number: usize, result: impl Fn(Value) -> Value) -> Value {
        let number = (self.edges.len() > 1).then(|| flow.word.int(32).constant(number as u64));
        let fields = flow.pack(&self.results.iter().copied().map(result).chain(number).collect::<Vec<_>>());
        // With this many integers, all goes through memory. LLVM would remove them from the outermost struct.
        let padded = || flow.pack(&[flow.pack(&[fields, flow.word.structure(&[flow.word; 4]).poison()])]);
        if self.needs_memory() { padded() } else { fields }
    }

    /// In the long path: returns as a copy of the body leaves by `edge`.
    pub fn leave(&self, flow: &Flow, edge: Edge, copy_of: impl Fn(Value) -> Value) {
        let number = self.edges.iter().position(|&known| known == edge).expect("every exit is listed");
        let is_handed_on = |result: Value| edge.values().any(|(_, value)| value == result);
        flow.ret(self.pack(
            flow,
            number,
            |result| if is_handed_on(result) { copy_of(result) } else { result.ty().poison() },
        ));
    }

    /// The type that the long path returns.
    pub fn returned(&self, flow: &Flow) -> Type {
        self.pack(flow, 0, |result| result.ty().poison()).ty()
    }

    /// In the caller: takes the exit that the result of the long path's `call` names.
    pub fn take(&self, flow: &Flow, call: Value) {
        let returned = if self.needs_memory() { flow.unpack(flow.unpack(call, 0), 0) } else { call };
        let results: Vec<Value> = (0..self.results.len() as u32).map(|index| flow.unpack(returned, index)).collect();
        for (number, edge) in self.edges.iter().enumerate() {
            let values: Vec<(Value, Value)> = edge.values().collect();
            for (phi, value) in values {
                let returned = self.results.iter().position(|&result| result == value).map(|index| results[index]);
                phi.add_incoming(returned.unwrap_or(value), flow.block());
            }
            if number + 1 == self.edges.len() {
                flow.goto(edge.to);
            } else {
                let taken = flow.unpack(returned, results.len() as u32);
                flow.goto_if(flow.compare(IntPredicate::EQ, taken, taken.ty().constant(number as u64)), edge.to);
            }
        }
        if self.edges.is_empty() {
            flow.dead_end();
        }
    }
}
