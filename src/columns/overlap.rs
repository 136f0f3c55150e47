//! Shows that no iteration stores what another reads, or demands it.

use super::demands::{Demand, MOST_SIDES, MOST_TURNS, Prover, Span, constant_last, is_boxed, sides};
use super::graph::{Graph, Node, OUTER, Spread};
use super::model::{Model, Reference};
use super::polynomial::{Id, Polynomial};
use crate::llvm::Unit;
use rustc_hash::FxHashMap;

/// Accesses that move together, and are so few iterations apart, will meet in any run that gains.
const NEAR: u64 = 16;

/// What the tests before the nest leave open.
#[derive(Default, Debug)]
pub struct Overlap {
    /// The loads whose address is known only as the nest runs, each with the spans that it must miss.
    pub watched: FxHashMap<Id, Vec<Span>>,
    /// Whether an iteration may read what it then replaces, so that it cannot run twice.
    pub updates: bool,
}

/// Keeps all stores away from the loads among `reads`, and from the cells for which `is_variable` holds.
///
/// Programs do keep scores and positions in one buffer, so the types of two accesses count only where no test can be
/// made before the nest, and for invariants, which LLVM itself moves on that ground. Even then a store may replace what
/// has been read as another type.
pub fn separate(
    unit: &Unit,
    prover: &mut Prover,
    model: &Model,
    reads: &[Id],
    is_variable: impl Fn(usize) -> bool,
) -> Option<Overlap> {
    let (mut overlap, cell) = (Overlap::default(), |own: &Reference| model.cell_of.get(&own.instruction).copied());
    for (index, store) in model.stores.iter().enumerate() {
        let may_meet = |other: &Reference| !unit.are_in_other_objects(store.instruction, other.instruction);
        let is_typed_apart = |other: &Reference| unit.never_overlap(store.instruction, other.instruction);
        let mut is_read = false;
        for (id, load) in model.loads.iter().filter(|(id, load)| reads.contains(id) && may_meet(load)) {
            let Node::Load { address, .. } = prover.graph[*id].node else { continue };
            let read = Span { address: prover.graph.polynomial(address), bytes: load.ty.bytes() };
            if cell(store).is_some() && cell(store) == cell(load) {
                is_read = true;
            } else if !is_boxed(prover.graph, &read.address) {
                overlap.updates |= is_typed_apart(load);
                for written in if is_typed_apart(load) { Vec::new() } else { spans(prover, store)? } {
                    let all = overlap.watched.entry(*id).or_default();
                    all.extend((!all.contains(&written)).then_some(written));
                }
            } else if prover.graph[*id].spread != Spread::Invariant || !is_typed_apart(load) {
                let is_tested = misses(prover, store, |_| Some(vec![read]));
                (is_tested || is_typed_apart(load)).then_some(())?;
                overlap.updates |= !is_tested;
            }
        }
        overlap.updates |= is_read;
        if is_read || cell(store).is_some_and(&is_variable) {
            let address = prover.open(store.address);
            is_boxed(prover.graph, &address).then_some(())?;
            prover.steps_by(prover.graph.step(&address, OUTER), store.ty.bytes().into())?;
        }
        for other in model.stores[..index].iter().filter(|other| cell(other) != cell(store) && may_meet(other)) {
            if [store, other].into_iter().filter_map(cell).any(&is_variable) {
                let is_testable = [store, other].into_iter().all(|own| spans(prover, own).is_some());
                (if is_testable {
                    misses(prover, store, |prover| spans(prover, other))
                } else {
                    is_typed_apart(other)
                })
                .then_some(())?;
            }
        }
    }
    merge_spans(prover);
    Some(overlap)
}

/// Makes one demand of those that keep a store away from neighbouring elements or planes of another array, as an
/// unrolled search reads them.
fn merge_spans(prover: &mut Prover) {
    let mut left = std::mem::take(&mut prover.demands);
    while !left.is_empty() {
        let demand = left.remove(0);
        let merged =
            if let Demand::Apart(written, first) = &demand { hull(prover, written, first, &mut left) } else { None };
        prover.demands.push(merged.unwrap_or(demand));
    }
}

/// A demand that covers `first`, and those that it takes out of `others` because they differ from it in one term.
fn hull(prover: &mut Prover, written: &Span, first: &Span, others: &mut Vec<Demand>) -> Option<Demand> {
    let graph = &*prover.graph;
    let term = |demand: &Demand| {
        let Demand::Apart(own, other) = demand else { return None };
        let distance = other.address.clone() - &first.address;
        let [(factors, times)] = distance.terms().collect::<Vec<_>>()[..] else { return None };
        let is_alike = own == written && other.bytes == first.bytes && graph.is_invariant(&distance);
        (is_alike && times.unsigned_abs() < MOST_TURNS as u64 / 2).then(|| (factors.to_vec(), times))
    };
    (graph.base(&written.address) != graph.base(&first.address) && sides(graph, &first.address).len() < MOST_SIDES)
        .then_some(())?;
    let (factors, _) = others.iter().find_map(term)?;
    let taken = others.extract_if(.., |demand| term(demand).is_some_and(|own| own.0 == factors));
    let (least, most) =
        taken.filter_map(|own| term(&own)).fold((0, 0), |ends, (_, times)| (times.min(ends.0), times.max(ends.1)));
    let spread = prover.graph.given(prover.graph.word.constant((most - least) as u64));
    let distance = (Polynomial::from(prover.up_to(spread)) + least) * Polynomial::from_iter([(factors, 1)]);
    Some(Demand::Apart(written.clone(), Span { address: distance + &first.address, ..*first }))
}

/// Whether it could be demanded that `store` miss some spans.
fn misses(prover: &mut Prover, store: &Reference, others: impl FnOnce(&mut Prover) -> Option<Vec<Span>>) -> bool {
    let demanded = prover.attempt(|prover| {
        let (written, others) = (spans(prover, store)?, others(prover)?);
        let mut pairs = written.iter().flat_map(|first| others.iter().map(move |second| (first, second)));
        pairs.try_for_each(|(first, second)| apart(prover, first.clone(), second.clone()))
    });
    demanded.is_some()
}

fn spans(prover: &mut Prover, store: &Reference) -> Option<Vec<Span>> {
    let (address, bytes) = (prover.open(store.address), store.ty.bytes() * store.ty.lanes().unwrap_or(1));
    Some(prover.cases(&address)?.into_iter().map(|address| Span { address, bytes }).collect())
}

fn apart(prover: &mut Prover, written: Span, other: Span) -> Option<()> {
    let graph = &*prover.graph;
    let (step, bytes) = (graph.step(&written.address, OUTER), i64::from(written.bytes.max(other.bytes)));
    let distance = origin(graph, &other.address) - origin(graph, &written.address);
    let has_one_step = [&written, &other]
        .iter()
        .all(|own| sides(graph, &own.address).iter().all(|&side| own.address.step(side) == step));
    // They are different fields of the same records, or neighbouring columns.
    if let Some(distance) = distance.constant().map(i64::saturating_abs).filter(|_| has_one_step)
        && (bytes..=NEAR as i64 * bytes).contains(&distance)
        && prover.steps_by(step.clone(), distance + bytes).is_some()
    {
        return Some(());
    }
    let graph = &*prover.graph;
    let counts = |levels: &mut dyn Iterator<Item = usize>| graph.cone(levels.map(|level| graph.levels[level].last));
    let moves = |&level: &usize| graph.step(&other.address, level) != 0.into();
    let (inner, outer) = (counts(&mut (1..graph.levels.len()).filter(moves)), counts(&mut (0..1)));
    let is_near = step == graph.step(&other.address, OUTER)
        && distance.symbols().all(|symbol| inner.contains(&symbol) && !outer.contains(&symbol))
        && distance.constant_term().unsigned_abs() < step.constant_term().unsigned_abs().saturating_mul(NEAR).max(1);
    let is_short = constant_last(graph, OUTER).is_some_and(|last| last < NEAR);
    (!is_near || is_short).then(|| prover.demand(Demand::Apart(written, other)))?
}

/// Its value in the first turn of all loops.
pub fn origin(graph: &Graph, polynomial: &Polynomial) -> Polynomial {
    polynomial.only(|symbol| graph.is_invariant(&symbol.into()))
}
