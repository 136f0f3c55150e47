//! Finds rows in sums that LLVM has unrolled, and takes for granted what rows need.

use super::iteration::Model;
use crate::loops::graph::{Affine, Assumption, Graph, Id, Row, Source, Step, Total};
use crate::vector::{Op, Refusal};
use rustc_hash::FxHashMap;

/// Up to these sizes a row is a record, whose fields are summed exactly, one record a lane.
const RECORD_FIELDS: usize = 8;
const RECORD_BYTES: usize = 32;
/// The most operations in a term.
pub const MOST_PIECES: usize = 24;

impl Graph<'_> {
    /// The sum of `addends` and of a row's terms, as the original rounds it.
    pub fn row_sum(&mut self, row: Row, operands: Vec<Id>, addends: &[Id]) -> Id {
        let ty = row.pieces[row.term()].ty;
        let index = self.rows.iter().position(|known| *known == row).unwrap_or(self.rows.len());
        self.rows.extend((index == self.rows.len()).then_some(row));
        if ty.is_float() {
            return self.row(index, Total::Rounded(addends.len()), [&operands[..], addends].concat());
        }
        let terms = self.row(index, Total::Estimate, operands);
        addends.iter().fold(terms, |sum, &addend| self.apply(Op::Add, ty, &[sum, addend]))
    }
}

/// Takes the conditions on invariants to hold without which some row is never summed.
pub fn assume_summed(graph: &mut Graph, model: &mut Model) {
    for atom in graph.atoms(model.summed_when.clone()) {
        let is_fixed = !graph.moves(atom) && graph.states(atom) == 0 && !model.loads(graph, atom);
        let mut stops = |holds: bool| graph.assume(&model.summed_when, &[atom.is(holds)]).contains(&Graph::FALSE);
        let (holds, is_decisive) = (stops(false), stops(false) != stops(true));
        if is_fixed && is_decisive {
            model.assumptions.push(Assumption::Given(atom.is(holds)));
            model.map(|all| graph.assume(all, &[atom.is(holds)]));
        }
    }
}

/// Whether all that is assumed by now makes every iteration sum its rows.
pub fn are_all_summed(graph: &mut Graph, model: &mut Model) -> Result<(), Refusal> {
    let always = std::mem::take(&mut model.summed_when).into_iter().fold(Graph::TRUE, |all, when| graph.and(all, when));
    if graph.normalize(always)? == Graph::TRUE { Ok(()) } else { Err(Refusal::ConditionalLoad) }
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
                Some((row, loads)) => {
                    rows.push((root, row));
                    absorbed.extend(loads);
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
        model.reads.retain(|read| !absorbed.contains(&read.value));
        model.map(|all| graph.substitute(all, &rows));
    }
}

/// The sum at `root` as a row, and the loads that it stands for.
fn as_row(graph: &mut Graph, model: &Model, root: Id) -> Option<(Id, Vec<Id>)> {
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
        operands: vec![count],
        loads: Vec::new(),
        known: FxHashMap::default(),
    };
    let columns = own[0].parts().len();
    let column = |index: usize| -> Option<Vec<Id>> {
        own.iter().map(|term| term.parts()).map(|parts| (parts.len() == columns).then(|| parts[index])).collect()
    };
    let factors: Vec<usize> = (0..columns).map(|index| shape.piece(column(index)?)).collect::<Option<_>>()?;
    let Shape { mut row, operands, loads, .. } = shape;
    if columns == 2 {
        row.push(ty, Source::Apply(Op::FMul, factors));
    }
    let bytes = own.len() * graph.ty(*loads.first()?).bytes() as usize;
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
    Some((graph.row_sum(row, operands, &addends), loads))
}

/// Finds the one term that all are.
struct Shape<'g, 'a> {
    graph: &'g Graph<'a>,
    model: &'g Model,
    row: Row,
    operands: Vec<Id>,
    loads: Vec<Id>,
    known: FxHashMap<Vec<Id>, usize>,
}

impl Shape<'_, '_> {
    /// The piece that is `values[j]` in term `j`.
    fn piece(&mut self, values: Vec<Id>) -> Option<usize> {
        let (graph, first, ty) = (self.graph, self.operands.len(), self.graph.ty(values[0]));
        if let Some(&known) = self.known.get(&values) {
            return Some(known);
        }
        if self.known.len() > MOST_PIECES || values.iter().any(|&value| graph.ty(value) != ty) {
            return None;
        }
        let source = if values.iter().all(|&value| !graph.moves(value)) {
            self.operands.extend(&values);
            Source::Table(first)
        } else if let Some(address) = graph.as_load(values[0]).filter(|_| ty.is_lane()) {
            let start = graph.as_affine(address)?;
            let mut alignment = ty.bytes();
            for (&value, index) in values.iter().zip(0..) {
                let read = self.model.read(value).filter(|read| read.surely == Graph::TRUE)?;
                let own = graph.as_affine(read.address).filter(|own| own.step == start.step)?;
                (start.start.distance_to(own.start)? == index * i64::from(ty.bytes())).then_some(())?;
                alignment = alignment.min(read.alignment());
            }
            self.operands.push(address);
            self.loads.extend(&values);
            Source::Elements { address: first, alignment }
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
