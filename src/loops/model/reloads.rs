//! Values that travel between memory and the loop's variables in ways that hide a plain stream.
//!
//! Most are invariants that the loop loads again and again: a base, a stride or a length behind a pointer, which LLVM
//! could not hoist because a guard is in front of the load or a store may change it. The rewritten loop loads each once
//! a window, and tests that no store overlaps it.

use super::iteration::{Carried, Home, Model, Reference};
use super::refine::as_loaded_bound;
use crate::loops::graph::{Assumption, Graph, Id};
use crate::vector::Op;

/// Whether `id` is a load from a fixed address that the loop does not name in a store.
fn is_reloaded(graph: &Graph, id: Id) -> bool {
    graph.as_load(id).is_some() && !graph.moves(id) && graph.states(id) == 0
}

/// Takes a carried value that is only ever refreshed from memory to be what that memory holds.
pub fn assume_mirrored(graph: &mut Graph, model: &mut Model) {
    for index in (0..model.changes.len()).rev() {
        let change = model.changes[index].clone();
        let values: Vec<Id> = graph
            .arms(change.after)
            .into_iter()
            .filter(|&arm| graph.as_select(arm).is_none() && arm != change.before)
            .collect();
        let (Home::Phi(_), &[loaded]) = (change.home, &values[..]) else { continue };
        // A payload may be loaded like that too, but nothing in the loop uses a payload.
        let is_used = |id: Id| graph.states(id) & graph.states(change.before) != 0;
        let addresses = model.accesses().map(|access| access.address);
        if is_reloaded(graph, loaded) && addresses.chain(model.events()).any(is_used) {
            model.changes.remove(index);
            model.map(|all| graph.substitute(all, &[(change.before, loaded)]));
            model.assumptions.push(Assumption::Premise(graph.same_bits(change.before, loaded).is(true)));
        }
    }
}

/// Takes a carried value that is always the element just loaded, as in a loop that ends at a sentinel, to be a load
/// of the element before. That holds from the second iteration on, if the loop stores nothing.
pub fn unlag(graph: &mut Graph, model: &mut Model) {
    for index in (0..model.changes.len()).rev() {
        let change = model.changes[index].clone();
        let Some(read) = model.read(change.after).filter(|read| read.when == Graph::TRUE && model.writes.is_empty())
        else {
            continue;
        };
        let step = model.step(graph, read.address).filter(|&step| step != 0 && graph.is_affine(read.address));
        let earlier = graph
            .scev(read.address)
            .zip(step)
            .and_then(|(scev, step)| graph.affine(graph.unit.plus(scev, step.wrapping_neg())));
        let (Home::Phi(phi), Some(address)) = (change.home, earlier) else { continue };
        let may_wrap =
            |assumed: &Assumption| matches!(*assumed, Assumption::NoWrap { address, .. } if address == read.address);
        // Neither would hold from the second iteration on: a lag behind a lag, or behind an index that wraps.
        if model.lags.iter().any(|lag| lag.value == read.value) || graph.assumptions.iter().any(may_wrap) {
            continue;
        }
        let lagged = Reference {
            value: graph.load(address, graph.ty(change.before)),
            address,
            surely: Graph::TRUE,
            ..read.clone()
        };
        model.changes.remove(index);
        model.map(|all| graph.substitute(all, &[(change.before, lagged.value)]));
        model.reads.retain(|read| read.value != lagged.value);
        model.lags.push(Carried { phi, value: lagged.value });
        model.reads.push(lagged);
    }
}

/// Takes a stride that is loaded to be that of a packed array.
pub fn assume_packed(graph: &mut Graph, model: &mut Model) {
    for index in 0..model.reads.len() {
        let (address, ty) = (model.reads[index].address, graph.ty(model.reads[index].value));
        if !graph.moves(address) || graph.states(address) != 0 || graph.as_counter(address).is_some() {
            continue;
        }
        let products = graph
            .cone([address])
            .into_iter()
            .filter(|&id| matches!(graph.applied(id), Some((Op::Mul, _))) && graph.moves(id));
        let factors = products.flat_map(|product| graph.operands(product).to_vec());
        let Some(stride) = { factors }.find(|&factor| !graph.moves(factor) && model.loads(graph, factor)) else {
            continue;
        };
        for value in [1, ty.bytes().into()] {
            let constant = graph.constant(graph.ty(stride), value);
            let given = |graph: &mut Graph, roots: &[Id]| {
                graph.rewrite(roots, |graph, id| match graph.applied(id)? {
                    (Op::Mul, &[left, right]) if left == stride || right == stride => {
                        Some(graph.apply(Op::Mul, graph.ty(id), &[constant, if left == stride { right } else { left }]))
                    }
                    _ => None,
                })
            };
            let packed = given(graph, &[address])[0];
            if model.is_contiguous(graph, packed, ty) {
                let is_packed = graph.same_bits(stride, constant).is(true);
                model.map_given(graph, is_packed, given);
                break;
            }
        }
    }
}

/// Takes a compare of a counter with a loaded length to keep the loop going.
pub fn assume_lengths(graph: &mut Graph, model: &mut Model) {
    for atom in graph.atoms(model.exits.iter().map(|exit| exit.when)) {
        if let Some(holds) = model.truth_that_stays(graph, atom)
            && let Some(bound) = as_loaded_bound(graph, model, atom, holds)
        {
            // Only the exits: the length is loaded before the bound is tested, so no load may rely on it.
            model.exits.iter_mut().for_each(|exit| exit.when = graph.assume(&[exit.when], &[atom.is(holds)])[0]);
            model.assumptions.push(Assumption::Bound(bound));
        }
    }
    model.exits.retain(|exit| exit.when != Graph::FALSE);
}
