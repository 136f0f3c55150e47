//! Keeps the nodes, and what each depends on.

use super::assumption::Assumption;
use super::node::{Affine, Counter, Id, Node, States, Step};
use super::row::{Row, Total};
use crate::llvm::{Loop, Scev, Type, Unit};
use crate::vector::{Op, Order, Outcomes};
use rustc_hash::FxHashMap;
use std::{cell::Cell, collections::BTreeSet, panic::resume_unwind};

/// How often the analysis of one loop may build or visit a node: about 15 ms.
const BUDGET: u32 = 300_000;

/// What an analysis unwinds with when it has used up its budget.
pub struct OverBudget;

struct Entry {
    node: Node,
    ty: Type,
    moves: bool,
    is_rounded_row: bool,
    is_inner: bool,
    states: States,
    scev: Option<Scev>,
}

/// The expressions of one loop.
pub struct Graph<'a> {
    pub unit: &'a Unit,
    pub subject: Loop,
    /// What its nodes rest on: strides, and counters that do not wrap.
    pub assumptions: Vec<Assumption>,
    /// Float operations that the back end is free to round in more than one way, and what was rebuilt from them.
    pub loosely_rounded: BTreeSet<Id>,
    /// The pointers that counters of 64 bits were cast from.
    pub pointers: FxHashMap<Id, Id>,
    /// What the rows sum.
    pub rows: Vec<Row>,
    /// Whether some iterations do work that is not modelled, which may change anything that is loaded.
    pub has_work: bool,
    /// The carried values that only such work changes.
    pub held: States,
    /// Whether the model is complete. From then on, what holds in one case only must not change what is read in all.
    pub is_sealed: bool,
    entries: Vec<Entry>,
    ids: FxHashMap<(Node, Type), Id>,
    spent: Cell<u32>,
}

impl<'a> Graph<'a> {
    /// The constant false.
    pub const FALSE: Id = Id(0);
    /// The constant true.
    pub const TRUE: Id = Id(1);

    /// A graph with nothing but the two truth values.
    pub fn new(unit: &'a Unit, subject: Loop) -> Self {
        let (assumptions, loosely_rounded, pointers, rows, has_work, held, is_sealed, entries, ids, spent) =
            Default::default();
        let mut graph = Self {
            unit,
            subject,
            assumptions,
            loosely_rounded,
            pointers,
            rows,
            has_work,
            held,
            is_sealed,
            entries,
            ids,
            spent,
        };
        let bit = unit.function().ty().int(1);
        graph.constant(bit, 0);
        graph.constant(bit, 1);
        graph
    }

    /// Every question is answered by building and visiting nodes, so counting those bounds them all.
    fn spend(&self) {
        if self.spent.replace(self.spent.get() + 1) == BUDGET {
            resume_unwind(Box::new(OverBudget));
        }
    }

    /// Stops counting. What emission asks grows with the code that it makes, which has a budget of its own.
    pub fn close_budget(&self) {
        self.spent.set(BUDGET + 1);
    }

    pub(super) fn intern(&mut self, node: Node, ty: Type, scev: Option<Scev>) -> Id {
        self.spend();
        let key = (node, ty);
        if let Some(&known) = self.ids.get(&key) {
            return known;
        }
        let id = Id(self.entries.len() as u32);
        let mut entry =
            Entry { node: key.0.clone(), ty, moves: false, is_rounded_row: false, is_inner: false, states: 0, scev };
        match key.0 {
            Node::Affine(affine) => entry.moves = affine.step != Step::Constant(0),
            Node::State(index) => entry.states = 1 << index,
            Node::Row(_, Total::Rounded(_), _) => entry.is_rounded_row = true,
            Node::Inner(_) => (entry.moves, entry.is_inner) = (true, true),
            _ => {}
        }
        for &operand in key.0.operands() {
            entry.moves |= self.moves(operand);
            entry.is_rounded_row |= self.is_rounded_row(operand);
            entry.is_inner |= self.is_inner(operand);
            entry.states |= self.states(operand);
        }
        self.entries.push(entry);
        self.ids.insert(key, id);
        id
    }

    fn entry(&self, id: Id) -> &Entry {
        &self.entries[id.0 as usize]
    }

    /// The expression.
    pub fn node(&self, id: Id) -> &Node {
        &self.entry(id).node
    }

    /// The expression's type.
    pub fn ty(&self, id: Id) -> Type {
        self.entry(id).ty
    }

    /// Whether the value depends on which iteration this is, the state aside.
    pub fn moves(&self, id: Id) -> bool {
        self.entry(id).moves
    }

    /// Whether it depends on how the original rounds a sum over a row, and so can only be bounded.
    pub fn is_rounded_row(&self, id: Id) -> bool {
        self.entry(id).is_rounded_row
    }

    /// Whether it depends on where an inner loop stops.
    pub fn is_inner(&self, id: Id) -> bool {
        self.entry(id).is_inner
    }

    /// Whether it is a total over a row.
    pub fn is_row(&self, id: Id) -> bool {
        matches!(self.node(id), Node::Row(..))
    }

    /// Whether it is a load that moves, or a total over a row.
    pub fn is_element(&self, id: Id) -> bool {
        self.moves(id) && matches!(self.node(id), Node::Load(_) | Node::Row(..))
    }

    /// The value as a counter with any step.
    pub fn as_affine(&self, id: Id) -> Option<Affine> {
        if let Node::Affine(affine) = *self.node(id) { Some(affine) } else { None }
    }

    /// The carried values that it depends on.
    pub fn states(&self, id: Id) -> States {
        self.entry(id).states
    }

    /// Whether it depends on the iteration and on the state.
    pub fn is_mixed(&self, id: Id) -> bool {
        self.moves(id) && self.states(id) != 0
    }

    /// What scalar evolution knows the value as.
    pub fn scev(&self, id: Id) -> Option<Scev> {
        self.entry(id).scev
    }

    /// The direct operands.
    pub fn operands(&self, id: Id) -> &[Id] {
        self.node(id).operands()
    }

    /// The operation and its operands.
    pub fn applied(&self, id: Id) -> Option<(Op, &[Id])> {
        if let Node::Apply(op, operands) = self.node(id) { Some((*op, operands)) } else { None }
    }

    /// A select's condition and arms.
    pub fn as_select(&self, id: Id) -> Option<(Id, Id, Id)> {
        if let (Op::Select, &[condition, yes, no]) = self.applied(id)? { Some((condition, yes, no)) } else { None }
    }

    /// A compare's order, outcomes and operands.
    pub fn as_compare(&self, id: Id) -> Option<(Order, Outcomes, Id, Id)> {
        let (Op::Compare(order, outcomes), &[left, right]) = self.applied(id)? else { return None };
        Some((order, outcomes, left, right))
    }

    /// The bits of a constant.
    pub fn as_constant(&self, id: Id) -> Option<u64> {
        if let Node::Invariant(value) = self.node(id) { value.constant_bits() } else { None }
    }

    /// The value as a counter, if it moves by a constant or is a fixed address.
    pub fn as_counter(&self, id: Id) -> Option<Counter> {
        match *self.node(id) {
            Node::Affine(Affine { start, step: Step::Constant(step) }) => Some(Counter { anchor: None, start, step }),
            _ => {
                let (anchor, bytes) = self.as_anchored(id)?;
                Some(Counter { anchor: Some(anchor), ..self.as_counter(bytes)? })
            }
        }
    }

    /// An address as a pointer that is loaded or held but stands still, and the bytes from there.
    pub fn as_anchored(&self, id: Id) -> Option<(Id, Id)> {
        let (Op::Offset, &[anchor, bytes]) = self.applied(id)? else { return None };
        (self.scev(anchor).is_none() && self.is_steady(anchor)).then_some((anchor, bytes))
    }

    /// Whether no modelled part of an iteration changes it, unless by a store to what it loads.
    pub fn is_steady(&self, id: Id) -> bool {
        !self.moves(id) && self.states(id) & !self.held == 0
    }

    /// By how much a counter or an address grows in one turn.
    pub fn step(&mut self, id: Id) -> Option<Id> {
        let counter = self.as_anchored(id).map_or(id, |(_, bytes)| bytes);
        match self.as_affine(counter)?.step {
            Step::Constant(step) => Some(self.constant(self.ty(id).int(self.ty(id).bits()), step as u64)),
            Step::Runtime(step) => self.fixed(step),
        }
    }

    /// Whether the node is an [`Affine`].
    pub fn is_affine(&self, id: Id) -> bool {
        matches!(self.node(id), Node::Affine(_))
    }

    /// The address of a load.
    pub fn as_load(&self, id: Id) -> Option<Id> {
        if let Node::Load(address) = *self.node(id) { Some(address) } else { None }
    }

    /// The roots and everything below the nodes that `enter` accepts, operands first.
    pub fn cone_where(&self, roots: impl IntoIterator<Item = Id>, enter: impl Fn(Id) -> bool) -> BTreeSet<Id> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            self.spend();
            if found.insert(id) && enter(id) {
                pending.extend(self.operands(id));
            }
        }
        found
    }

    /// The roots and everything that they are computed from, operands first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
        self.cone_where(roots, |_| true)
    }

    /// The values that a tree of selects can give, and the selects.
    pub fn arms(&self, root: Id) -> BTreeSet<Id> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            self.spend();
            if let (true, Some((_, yes, no))) = (found.insert(id), self.as_select(id)) {
                pending.extend([yes, no]);
            }
        }
        found
    }

    /// `key` without the extensions that keep its order, and the order that is left.
    pub fn narrowest(&self, key: Id, order: Order) -> (Id, Order) {
        match self.applied(key) {
            Some((Op::ZExt, &[narrow])) if self.ty(narrow).is_lane() => self.narrowest(narrow, Order::Unsigned),
            Some((Op::SExt | Op::FPExt, &[narrow])) if self.ty(narrow).is_lane() => self.narrowest(narrow, order),
            _ => (key, if order == Order::Either { Order::Unsigned } else { order }),
        }
    }
}
