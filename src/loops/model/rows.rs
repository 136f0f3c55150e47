//! Finds rows in sums that LLVM has unrolled, and takes for granted what rows need.

use super::iteration::{Model, Reference, Walk};
use crate::loops::graph::{Affine, Graph, Id, Node, Row, Source, Step, Total};
use crate::vector::{Extreme, Op, Order, Outcomes};
use rustc_hash::FxHashMap;

/// Up to these sizes a row is a record, whose fields are summed exactly, one record a lane.
const RECORD_FIELDS: usize = 8;
const RECORD_BYTES: usize = 32;
/// The most operations in a term.
pub const MOST_PIECES: usize = 24;

impl Graph<'_> {
    /// The sum of `addends` and of a row's terms, as the original rounds it.
    pub fn row_sum(&mut self, mut row: Row, operands: Vec<Id>, addends: &[Id]) -> Id {
        let ty = row.pieces[row.term()].ty;
        // Integers are cut down once, and not term by term.
        let is_cut = row.pick.is_none()
            && row.pieces[row.term()].source == Source::Apply(Op::Trunc, vec![row.term().wrapping_sub(1)]);
        row.pieces.truncate(row.pieces.len() - usize::from(is_cut));
        let index = self.rows.iter().position(|known| *known == row).unwrap_or(self.rows.len());
        self.rows.extend((index == self.rows.len()).then_some(row));
        let join = self.rows[index].pick.map_or(Op::Add, |(order, extreme)| Op::Pick(order, extreme));
        if ty.is_float() {
            return self.row(index, Total::Rounded(addends.len()), [&operands[..], addends].concat());
        }
        let terms = self.row(index, Total::Estimate, operands);
        let terms = if is_cut { self.apply(Op::Trunc, ty, &[terms]) } else { terms };
        addends.iter().fold(terms, |sum, &addend| self.apply(join, ty, &[sum, addend]))
    }
}

/// Takes a row that is cut to the shorter of its own length and a fixed one, as by Rust's `zip`, to have the fixed one.
pub fn assume_long_enough(graph: &mut Graph, model: &mut Model) {
    for index in 0..model.walks.len() {
        let count = model.walks[index].count;
        let Some((Op::Pick(Order::Unsigned, Extreme::Min), &[left, right])) = graph.applied(count) else { continue };
        let (own, fixed) = if graph.moves(left) { (left, right) } else { (right, left) };
        let scev = graph.scev(count);
        let is_count = |graph: &Graph, id: Id| id == count || scev.is_some() && graph.scev(id) == scev;
        let addresses = graph.cone(model.accesses().map(|access| access.address));
        if !graph.moves(own) || graph.moves(fixed) || addresses.into_iter().any(|id| is_count(graph, id)) {
            continue;
        }
        let is_short = graph.compare(Order::Unsigned, Outcomes::LESS, own, fixed);
        let mut cut = |graph: &mut Graph, id: Id| {
            let Node::Row(row, total, mut operands) = graph.node(id).clone() else { return None };
            operands[Row::WHEN] = graph.select(is_short, Graph::FALSE, operands[Row::WHEN]);
            Some(graph.row(row, total, operands))
        };
        model.map_restoring(
            |all| {
                let guarded = graph.replace(all, &mut cut);
                graph.replace(&guarded, |graph, id| is_count(graph, id).then_some(fixed))
            },
            |new, old| (new.when, new.surely) = (old.when, old.surely),
        );
        model.effects.push(is_short);
    }
}

/// Takes the conditions on what stands still to hold without which some row or list is never read.
pub fn assume_summed(graph: &mut Graph, model: &mut Model) {
    for atom in graph.atoms(model.walks.iter().map(|walk| walk.surely)) {
        let conditions: Vec<Id> = model.walks.iter().map(|walk| walk.surely).collect();
        let mut stops = |holds: bool| graph.assume(&conditions, &[atom.is(holds)]).contains(&Graph::FALSE);
        let holds = stops(false);
        if holds != stops(true) && !graph.moves(atom) {
            model.reads_while_regular |= graph.states(atom) != 0;
            model.assume_premise(graph, atom.is(holds));
        }
    }
}

/// One term of an unrolled sum: a value, or a product that is fused into the sum.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Term {
    Value(Id),
    Product(Id, Id),
}

impl Term {
    fn parts(self) -> Vec<Id> {
        match self {
            Self::Value(value) => vec![value],
            Self::Product(left, right) => vec![left, right],
        }
    }
}

/// The terms of the sum at `root`, or nothing if it has very many.
fn terms(graph: &Graph, root: Id) -> Vec<Term> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(id) = pending.pop() {
        match graph.applied(id) {
            _ if found.len() + pending.len() > 256 => return Vec::new(),
            Some((Op::Add | Op::FAdd, operands)) if graph.moves(id) => pending.extend(operands),
            Some((Op::Intrinsic("llvm.fma" | "llvm.fmuladd", _), &[left, right, rest])) if graph.moves(id) => {
                found.push(Term::Product(left, right));
                pending.push(rest);
            }
            Some((Op::FMul, &[left, right])) => found.push(Term::Product(left, right)),
            _ => found.push(Term::Value(id)),
        }
    }
    found
}

/// Replaces each sum that is too long or too loose for a record by a row.
pub fn roll(graph: &mut Graph, model: &mut Model) {
    // A replay loads what lags again, and so needs to know those loads.
    if !model.lags.is_empty() {
        return;
    }
    let results: Vec<Id> = model.results().collect();
    let is_sum = |graph: &Graph, id: Id| {
        matches!(graph.applied(id), Some((Op::Add | Op::FAdd | Op::Intrinsic("llvm.fma" | "llvm.fmuladd", _), _)))
    };
    let outermost = graph.cone_where(results, |id| !is_sum(graph, id) || graph.states(id) != 0);
    let mut pending: Vec<Id> = outermost.into_iter().filter(|&id| is_sum(graph, id) && graph.states(id) == 0).collect();
    let (mut rows, mut absorbed) = (Vec::new(), Vec::new());
    // What is added to a row, or scales it, may hide it.
    for _ in 0..2 {
        for root in std::mem::take(&mut pending) {
            match as_row(graph, model, root) {
                Some((row, walks)) => {
                    rows.push((root, row));
                    absorbed.extend(walks);
                }
                None => {
                    let parts = terms(graph, root).into_iter().flat_map(Term::parts);
                    pending.extend(
                        graph.cone_where(parts, |id| !is_sum(graph, id)).into_iter().filter(|&id| is_sum(graph, id)),
                    );
                }
            }
        }
    }
    if !rows.is_empty() {
        let is_walked =
            |read: &Reference| absorbed.iter().any(|walk| walk.instructions.contains(&read.instructions[0]));
        model.reads.retain(|read| !(graph.moves(read.address) && is_walked(read)));
        model.walks.extend(absorbed);
        model.map(|all| graph.substitute(all, &rows));
    }
}

/// The sum at `root` as a row, and the loads that it stands for.
fn as_row(graph: &mut Graph, model: &Model, root: Id) -> Option<(Id, Vec<Walk>)> {
    // The first array that a term loads tells its place in the row.
    let place = |term: Term| {
        let loads = graph.cone(term.parts()).into_iter().filter(|&id| graph.moves(id));
        loads.filter_map(|id| graph.as_load(id)).find_map(|address| graph.as_affine(address))
    };
    let all: Vec<(Term, Option<Affine>)> = terms(graph, root).into_iter().map(|term| (term, place(term))).collect();
    let is_beside = |own: Affine, other: Option<Affine>| {
        other.is_some_and(|it| (it.start.base, it.step) == (own.start.base, own.step))
    };
    let array = all
        .iter()
        .filter_map(|term| term.1)
        .max_by_key(|&own| all.iter().filter(|term| is_beside(own, term.1)).count())?;
    let (mut own, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|term| is_beside(array, term.1));
    own.sort_by_key(|(_, place)| place.map(|place| place.start.offset));
    let own: Vec<Term> = own.into_iter().map(|(term, _)| term).collect();

    let (ty, word) = (graph.ty(root), graph.ty(root).int(64));
    let count = graph.constant(word, own.len() as u64);
    let mut shape = Shape {
        graph,
        model,
        row: Row::default(),
        operands: vec![count, Graph::TRUE],
        walks: Vec::new(),
        known: FxHashMap::default(),
    };
    let columns = own[0].parts().len();
    let column = |index: usize| -> Option<Vec<Id>> {
        own.iter().map(|term| term.parts()).map(|parts| (parts.len() == columns).then(|| parts[index])).collect()
    };
    let factors: Vec<usize> = (0..columns).map(|index| shape.piece(column(index)?)).collect::<Option<_>>()?;
    let Shape { mut row, operands, walks, .. } = shape;
    if columns == 2 {
        row.push(ty, Source::Apply(Op::FMul, factors));
    }
    let bytes = own.len() * walks.iter().find(|walk| graph.moves(walk.first))?.step as usize;
    let is_record = match array.step {
        Step::Constant(step) => {
            (step.unsigned_abs() as usize) < bytes
                || own.len() <= RECORD_FIELDS && step.unsigned_abs() as usize <= RECORD_BYTES
        }
        Step::Runtime(_) => 2 * bytes <= RECORD_BYTES,
    };
    let is_loose = graph.cone([root]).iter().any(|id| graph.loosely_rounded.contains(id));
    if own.len() < 2 || !ty.is_lane() || is_record && !is_loose {
        return None;
    }
    // A fused product is no addend, since it is not rounded on its own.
    let addends = others.into_iter().map(|(term, _)| if let Term::Value(value) = term { Some(value) } else { None });
    let addends: Vec<Id> = addends.collect::<Option<_>>()?;
    Some((graph.row_sum(row, operands, &addends), walks))
}

/// Finds the one term that all are.
struct Shape<'g, 'a> {
    graph: &'g Graph<'a>,
    model: &'g Model,
    row: Row,
    operands: Vec<Id>,
    walks: Vec<Walk>,
    known: FxHashMap<Vec<Id>, usize>,
}

impl Shape<'_, '_> {
    /// The walk that `values` are, if they are loaded side by side whenever the rest of the row is; when that is; and
    /// their alignment.
    fn walk(&self, values: &[Id]) -> Option<(Walk, Id, u32)> {
        let (graph, ty) = (self.graph, self.graph.ty(values[0]));
        let (first, &Reference { when, surely, .. }) = (graph.as_load(values[0])?, self.model.read(values[0])?);
        let (start, mut alignment, mut instructions) = (graph.as_affine(first)?, ty.bytes(), Vec::new());
        (ty.is_lane() && (self.walks.is_empty() || when == self.operands[Row::WHEN])).then_some(())?;
        for (&value, index) in values.iter().zip(0..) {
            let read = self.model.read(value).filter(|read| (read.when, read.surely) == (when, surely))?;
            let own = graph.as_affine(graph.as_load(value)?).filter(|own| own.step == start.step)?;
            (start.start.distance_to(own.start)? == index * i64::from(ty.bytes())).then_some(())?;
            alignment = alignment.min(read.alignment());
            instructions.extend(&read.instructions);
        }
        let (count, step) = (self.operands[Row::COUNT], ty.bytes().into());
        Some((Walk { first, count, step, surely, may_stop: false, instructions }, when, alignment))
    }

    /// The piece that is `values[j]` in term `j`.
    fn piece(&mut self, values: Vec<Id>) -> Option<usize> {
        let (graph, first, ty) = (self.graph, self.operands.len(), self.graph.ty(values[0]));
        if let Some(&known) = self.known.get(&values) {
            return Some(known);
        }
        if self.known.len() > MOST_PIECES || values.iter().any(|&value| graph.ty(value) != ty) {
            return None;
        }
        let source = if let Some((walk, when, alignment)) = self.walk(&values) {
            self.operands[Row::WHEN] = when;
            self.operands.push(walk.first);
            self.walks.push(walk);
            Source::Elements { address: first, alignment }
        } else if values.iter().all(|&value| !graph.moves(value)) {
            self.operands.extend(&values);
            Source::Table(first)
        } else {
            let (op, sample) = graph.applied(values[0])?;
            let column = |index: usize| -> Option<Vec<Id>> {
                values
                    .iter()
                    .map(|&value| graph.applied(value).filter(|own| own.0 == op).map(|own| own.1[index]))
                    .collect()
            };
            Source::Apply(op, (0..sample.len()).map(|index| self.piece(column(index)?)).collect::<Option<_>>()?)
        };
        let position = self.row.push(ty, source);
        self.known.insert(values, position);
        Some(position)
    }
}
