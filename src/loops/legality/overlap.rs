//! Which accesses must be shown not to overlap before iterations run out of order.

use crate::loops::graph::{Assumption, Graph, Span};
use crate::loops::model::{Model, Reference};
use crate::vector::Refusal;

/// The pairs of a store and another store or one of `reads` that only a test at run time can tell apart.
pub fn pairs_to_test(graph: &Graph, model: &Model, reads: &[&Reference]) -> Result<Vec<Assumption>, Refusal> {
    let mut pairs = Vec::new();
    for (index, write) in model.writes.iter().enumerate() {
        // A store to an address that depends on the state is in no order with anything.
        if graph.as_counter(write.address).is_none() {
            return Err(Refusal::Dependence);
        }
        for other in model.writes[..index].iter().chain(reads.iter().copied()) {
            let apart = |&store| other.instructions.iter().all(|&access| graph.unit.never_overlap(store, access));
            if write.instructions.iter().all(apart) {
                continue;
            }
            let (first, second) = (span(graph, model, write)?, span(graph, model, other)?);
            match constant_distance(graph, first, second) {
                Some(0)
                    if write.value == other.value
                        && (first.step == 0 || first.step.unsigned_abs() >= first.bytes.into()) => {}
                Some(distance) if interleave(first, second, distance) => {}
                Some(_) => return Err(Refusal::Dependence),
                None => pairs.push(Assumption::Apart(first, second)),
            }
        }
    }
    Ok(pairs)
}

fn span(graph: &Graph, model: &Model, access: &Reference) -> Result<Span, Refusal> {
    let (address, ty) = (access.address, graph.ty(access.value));
    let step = if graph.moves(address) {
        model.step(graph, address).filter(|step| step.unsigned_abs() <= u32::MAX.into())
    } else {
        Some(0)
    };
    let bytes = ty.bytes() * ty.lanes().unwrap_or(1);
    step.filter(|_| bytes != 0).map(|step| Span { address, step, bytes }).ok_or(Refusal::Dependence)
}

fn constant_distance(graph: &Graph, first: Span, second: Span) -> Option<i64> {
    graph.as_counter(first.address)?.distance_to(graph.as_counter(second.address)?)
}

/// Whether two spans with one step are different fields of the same records.
fn interleave(first: Span, second: Span, distance: i64) -> bool {
    let (first_bytes, second_bytes) = (i64::from(first.bytes), i64::from(second.bytes));
    match first.step.abs() {
        0 => distance >= first_bytes || distance <= -second_bytes,
        stride => (first_bytes..=stride - second_bytes).contains(&distance.rem_euclid(stride)),
    }
}
