//! One outer iteration as a graph of pure expressions, in which inner loops are carried values.

use super::polynomial::{Id, Polynomial};
use crate::llvm::{Loop, Type, Value};
use crate::vector::{Op, Outcomes};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{iter, ops::Index};

/// A loop of the nest, numbered from the outside in.
pub type Level = usize;
/// The loop whose iterations become lanes.
pub const OUTER: Level = 0;

/// How a value differs from lane to lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Spread {
    /// It is the same throughout the nest.
    Invariant,
    /// It is the same in all lanes.
    Uniform,
    /// It grows by an invariant.
    Linear,
    /// In any way.
    Varying,
}

/// How a value comes about.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    /// A constant, or a value from outside the nest.
    Given(Value),
    /// The turn that its loop is in, from 0.
    Turn,
    /// Any number from 0 to an invariant. It only occurs in demands.
    UpTo(Id),
    /// The last turn of a loop.
    Last(Level),
    /// Its polynomial, which does not vary.
    Formula,
    Apply(Op, Vec<Id>),
    /// What memory held before the iteration, in the lanes of `mask`.
    Load {
        address: Id,
        mask: Option<Id>,
    },
    /// `start` in the first turn of its loop, and then the `next` of the turn before.
    Carried {
        start: Id,
        next: Id,
    },
    /// A value of an inner loop, when that has ended.
    After(Id),
    /// Another node.
    Same(Id),
    /// An instruction that has no vector form, or a value that the outer loop carries.
    Scalar(Value),
}

/// A node and what is known of it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Entry {
    pub node: Node,
    pub ty: Type,
    /// The innermost loop in which it changes.
    pub level: Level,
    pub spread: Spread,
    /// What it is, unless it is a symbol of its own.
    pub form: Option<Form>,
}

/// A polynomial whose low bits are a value.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Form {
    pub polynomial: Polynomial,
    /// Whether all 64 bits are the value, read as signed.
    pub is_exact: bool,
}

/// A loop of the nest.
pub struct Nested {
    pub subject: Loop,
    pub parent: Option<Level>,
    pub turn: Id,
    pub last: Id,
}

/// Equal nodes have one [`Id`], other than carried ones.
pub struct Graph {
    entries: Vec<Entry>,
    known: FxHashMap<Entry, Id>,
    pub levels: Vec<Nested>,
    /// `i64`.
    pub word: Type,
}

impl Index<Id> for Graph {
    type Output = Entry;
    fn index(&self, id: Id) -> &Entry {
        &self.entries[id.0]
    }
}

impl Graph {
    /// A graph with only the turns of `outer` and the loops in it.
    pub fn new(outer: Loop) -> Self {
        let word = outer.header().terminator().ty().int(64);
        let mut graph = Self { entries: Vec::new(), known: FxHashMap::default(), levels: Vec::new(), word };
        let mut pending = vec![(outer, None)];
        while let Some((subject, parent)) = pending.pop() {
            let level = graph.levels.len();
            let turn =
                graph.symbol(Node::Turn, word, level, if level == OUTER { Spread::Linear } else { Spread::Uniform });
            let last = graph.symbol(Node::Last(level), word, OUTER, Spread::Invariant);
            graph.levels.push(Nested { subject, parent, turn, last });
            pending.extend(subject.inner_loops().into_iter().rev().map(|inner| (inner, Some(level))));
        }
        graph
    }

    /// `level` and the loops around it.
    pub fn around(&self, level: Level) -> impl Iterator<Item = Level> {
        iter::successors(Some(level), |&inner| self.levels[inner].parent)
    }

    /// Whether `inner` is the loop `outer`, or lies in it.
    pub fn is_within(&self, inner: Level, outer: Level) -> bool {
        self.around(inner).any(|own| own == outer)
    }

    fn intern(&mut self, entry: Entry) -> Id {
        let Self { entries, known, .. } = self;
        *known.entry(entry).or_insert_with_key(|entry| {
            entries.push(entry.clone());
            Id(entries.len() - 1)
        })
    }

    /// A node without a form.
    pub fn symbol(&mut self, node: Node, ty: Type, level: Level, spread: Spread) -> Id {
        self.intern(Entry { node, ty, level, spread, form: None })
    }

    /// A node that equals no other.
    pub fn fresh(&mut self, node: Node, ty: Type, level: Level) -> Id {
        self.entries.push(Entry { node, ty, level, spread: Spread::Varying, form: None });
        Id(self.entries.len() - 1)
    }

    /// Says anew how a node comes about.
    pub fn define(&mut self, id: Id, node: Node) {
        self.entries[id.0].node = node;
    }

    /// A value from outside the nest.
    pub fn given(&mut self, value: Value) -> Id {
        let value = if value.is_undefined() && value.ty().bits() != 0 { value.ty().zero() } else { value };
        let constant = value.signed_constant().filter(|_| is_index(value.ty()));
        let form = constant.map(|constant| Form { polynomial: constant.into(), is_exact: true });
        self.intern(Entry { node: Node::Given(value), ty: value.ty(), level: OUTER, spread: Spread::Invariant, form })
    }

    /// `true` or `false`.
    pub fn truth(&mut self, holds: bool) -> Id {
        self.given(self.word.int(1).constant(holds.into()))
    }

    /// The bits of a constant.
    pub fn constant(&self, id: Id) -> Option<u64> {
        if let Node::Given(value) = self[id].node { value.constant_bits() } else { None }
    }

    /// The polynomial whose low bits are an integer or an address.
    pub fn polynomial(&self, id: Id) -> Polynomial {
        self[id].form.as_ref().map_or_else(|| id.into(), |form| form.polynomial.clone())
    }

    /// Whether all its bits are.
    pub fn is_exact(&self, id: Id) -> bool {
        self[id].form.as_ref().is_none_or(|form| form.is_exact)
    }

    /// Whether no node in `polynomial` changes.
    pub fn is_invariant(&self, polynomial: &Polynomial) -> bool {
        polynomial.symbols().all(|symbol| self[symbol].spread == Spread::Invariant)
    }

    /// What `polynomial` grows by in each turn of a loop.
    pub fn step(&self, polynomial: &Polynomial, level: Level) -> Polynomial {
        polynomial.step(self.levels[level].turn)
    }

    /// The innermost loop in which `polynomial` changes.
    pub fn level_of(&self, polynomial: &Polynomial) -> Level {
        polynomial.symbols().map(|symbol| self[symbol].level).max().unwrap_or(OUTER)
    }

    /// How it differs from lane to lane.
    pub fn spread_of(&self, polynomial: &Polynomial) -> Spread {
        let widest = polynomial.symbols().map(|symbol| self[symbol].spread).max().unwrap_or(Spread::Invariant);
        if self.is_invariant(&self.step(polynomial, OUTER)) { widest } else { Spread::Varying }
    }

    /// The value with a form that does not vary.
    pub fn formula(&mut self, Form { polynomial, is_exact }: Form, ty: Type) -> Id {
        if let Some(constant) = polynomial.constant() {
            return self.given(ty.constant(constant as u64));
        }
        if let Some(alone) = polynomial.symbols().find(|&symbol| polynomial == symbol.into() && self[symbol].ty == ty) {
            return alone;
        }
        let (level, spread) = (self.level_of(&polynomial), self.spread_of(&polynomial));
        let form = Some(Form { polynomial, is_exact: is_exact || ty.bits() == 64 });
        self.intern(Entry { node: Node::Formula, ty, level, spread, form })
    }

    /// An operation. With `is_signed_exact` it is poison, and so may be anything, where it would wrap.
    pub fn flagged(&mut self, op: Op, ty: Type, operands: &[Id], is_signed_exact: bool) -> Id {
        let polynomial = self.polynomial_of(op, ty, operands, is_signed_exact).filter(Polynomial::is_small);
        let is_exact = ty.bits() == 64 || is_signed_exact && operands.iter().all(|&operand| self.is_exact(operand));
        self.with_form(op, ty, operands, polynomial.map(|polynomial| Form { polynomial, is_exact }))
    }

    /// An operation without flags.
    pub fn apply(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        match (op, operands) {
            (Op::Select, &[_, yes, no]) if yes == no => yes,
            (Op::Select, &[condition, yes, no]) if self.constant(condition).is_some() => {
                if self.constant(condition) == Some(0) { no } else { yes }
            }
            _ => self.flagged(op, ty, operands, false),
        }
    }

    /// An operation whose form is known.
    pub fn with_form(&mut self, op: Op, ty: Type, operands: &[Id], form: Option<Form>) -> Id {
        if let Some(form) = form.clone().filter(|form| self.spread_of(&form.polynomial) != Spread::Varying) {
            return self.formula(form, ty);
        }
        let level = operands.iter().map(|&operand| self[operand].level).max().unwrap_or(OUTER);
        let widest = operands.iter().map(|&operand| self[operand].spread).max().unwrap_or(Spread::Invariant);
        let spread = if widest == Spread::Linear { Spread::Varying } else { widest };
        self.intern(Entry { node: Node::Apply(op, operands.to_vec()), ty, level, spread, form })
    }

    fn polynomial_of(&mut self, op: Op, ty: Type, operands: &[Id], is_signed_exact: bool) -> Option<Polynomial> {
        let (first, second) = (operands[0], operands[operands.len() - 1]);
        if !(is_index(ty) && is_index(self[first].ty)) {
            return None;
        }
        let (left, right) = (self.polynomial(first), self.polynomial(second));
        Some(match op {
            Op::Add | Op::Offset => left + right,
            Op::Sub => left - right,
            Op::Mul => left * right,
            Op::Shl => left * (1 << right.constant().filter(|count| (0..ty.bits().into()).contains(count))?),
            Op::Xor if right.constant() == Some(-1) => right - left,
            Op::Trunc => left,
            Op::SExt | Op::ZExt if self.is_exact(first) && (op == Op::SExt || is_signed_exact) => left,
            // A pointer only ever occurs as the base of an address, which keeps its provenance.
            Op::PtrToInt => {
                let base = self.base(&left)?;
                left.with(base, self.with_form(op, self.word, &[base], None))
            }
            _ => return None,
        })
    }

    /// The pointer that an address is computed from.
    pub fn base(&self, address: &Polynomial) -> Option<Id> {
        address.symbols().find(|&symbol| self[symbol].ty.is_pointer())
    }

    /// The opposite of a condition.
    pub fn not(&mut self, condition: Id) -> Id {
        let one = self.truth(true);
        self.apply(Op::Xor, self[one].ty, &[condition, one])
    }

    /// `id` as the code behind the loop `level` sees it.
    pub fn after(&mut self, id: Id, level: Level) -> Id {
        let (Nested { parent, turn, last, .. }, Entry { ty, spread, .. }) = (&self.levels[level], &self[id]);
        let Some(parent) = parent.filter(|_| self[id].level == level) else { return id };
        let (ty, spread, polynomial) = (*ty, *spread, self.polynomial(id).with(*turn, *last));
        if spread != Spread::Varying && self.level_of(&polynomial) != level {
            return self.formula(Form { polynomial, is_exact: self.is_exact(id) }, ty);
        }
        self.symbol(Node::After(id), ty, parent, if spread == Spread::Linear { Spread::Varying } else { spread })
    }

    /// What a node is computed from.
    pub fn operands(&self, id: Id) -> Vec<Id> {
        match &self[id].node {
            Node::Formula => self.polynomial(id).symbols().collect(),
            Node::Apply(_, operands) => operands.clone(),
            &Node::Load { address, mask } => iter::once(address).chain(mask).collect(),
            &Node::Carried { start, next } => vec![start, next],
            &Node::After(other) | &Node::Same(other) | &Node::UpTo(other) => vec![other],
            _ => Vec::new(),
        }
    }

    /// `roots` and all that they are computed from, oldest first.
    pub fn cone(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        self.reached(roots, |id| self.operands(id))
    }

    /// `roots` and all that `links` leads to, oldest first.
    pub fn reached(&self, roots: impl IntoIterator<Item = Id>, links: impl Fn(Id) -> Vec<Id>) -> Vec<Id> {
        let (mut pending, mut seen): (Vec<Id>, _) = (roots.into_iter().collect(), FxHashSet::default());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(links(id));
            }
        }
        let mut all: Vec<Id> = seen.into_iter().collect();
        all.sort();
        all
    }

    /// The nodes of which a node is always one, if it only hands values on.
    pub fn choices(&self, id: Id) -> Vec<Id> {
        match &self[id].node {
            Node::Apply(Op::Select, operands) => operands[1..].to_vec(),
            Node::Carried { .. } | Node::After(_) | Node::Same(_) => self.operands(id),
            _ => Vec::new(),
        }
    }

    /// Where the values that it hands on come from.
    pub fn sources(&self, id: Id) -> Vec<Id> {
        let mut all = self.reached([id], |id| self.choices(id));
        all.retain(|&source| self.choices(source).is_empty());
        all
    }

    /// The operands of a compare, and when it is true.
    pub fn as_compare(&self, id: Id) -> Option<(Id, Id, Outcomes)> {
        let Node::Apply(Op::Compare(_, outcomes), operands) = &self[id].node else { return None };
        Some((operands[0], operands[1], *outcomes))
    }
}

/// Whether values of a type have polynomials.
pub fn is_index(ty: Type) -> bool {
    ty.is_pointer() || ty.is_int() && (2..=64).contains(&ty.bits())
}

/// The type that holds a value in a lane.
pub fn lane_type(ty: Type) -> Type {
    if ty.is_pointer() { ty.int(64) } else { ty }
}
