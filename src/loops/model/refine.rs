//! Steps that take regular behaviour out of a model, so that what remains is the selection.

use super::iteration::{Body, Change, Fill, Home, Model, Sum};
use crate::llvm::{Block, Scev};
use crate::loops::graph::{Affine, Assumption, Bound, Graph, Id, Node, Step, TooManyCases};
use crate::vector::{Address, Op, Order, Outcomes};

/// Takes each stride that is only known at run time to be that of a packed array, as BLAS and Fortran mostly pass.
pub fn assume_packed(graph: &mut Graph, model: &mut Model) {
    // A replay loads what lags, also where the assumption fails.
    if !model.lags.is_empty() {
        return;
    }
    let accesses = || model.reads.iter().chain(&model.writes).filter(|access| graph.states(access.when) == 0);
    let strided: Vec<(Scev, Scev, u32)> = accesses()
        .filter_map(|access| match *graph.node(access.address) {
            Node::Affine(Affine { start, step: Step::Runtime(step) }) => {
                Some((start.base, step, graph.ty(access.value).bytes()))
            }
            _ => None,
        })
        .collect();
    for &(base, step, bytes) in &strided {
        let Some(stride) = step.sole_unknown().filter(|&stride| graph.strides().all(|(known, _)| known != stride))
        else {
            continue;
        };
        // The stride counts elements or bytes. Packed, the fields that the loop reads fill it.
        let is_packed = |&value: &u64| {
            let array = |base: Scev| Address::of(graph.unit, graph.unit.given(base, stride, value)).base;
            let fields = strided.iter().filter(|other| other.1 == step && array(other.0) == array(base)).count();
            graph
                .unit
                .given(step, stride, value)
                .constant()
                .is_some_and(|step| step.unsigned_abs() == fields as u64 * u64::from(bytes))
        };
        let value = [1].into_iter().chain((1..=4).map(|fields| fields * u64::from(bytes))).find(is_packed);
        graph.assumptions.extend(value.map(|value| Assumption::Stride { stride, value }));
    }
    model.map(|all| graph.replace(all, |graph, id| graph.is_affine(id).then(|| graph.affine(graph.scev(id)?))?));
}

/// The bound that says `atom` is `holds`, if the atom compares a counter with an invariant.
pub fn as_bound(graph: &Graph, model: &Model, atom: Id, holds: bool) -> Option<Bound> {
    as_loaded_bound(graph, model, atom, holds).filter(|bound| !model.loads(graph, bound.limit))
}

/// The same, where the invariant may be loaded.
pub fn as_loaded_bound(graph: &Graph, model: &Model, atom: Id, holds: bool) -> Option<Bound> {
    let (order, outcomes, left, right) = graph.as_compare(atom).filter(|compare| compare.0 != Order::Float)?;
    let outcomes = if holds { outcomes } else { Outcomes::all() - Outcomes::UNORDERED - outcomes };
    let (counter, outcomes, limit) =
        if graph.moves(left) { (left, outcomes, right) } else { (right, outcomes.swapped(), left) };
    let is_computable = |&id: &Id| !matches!(graph.node(id), Node::State(_) | Node::Opaque(..));
    let is_invariant = !graph.moves(limit) && graph.cone([limit]).iter().all(is_computable);
    let counts = graph.is_affine(counter) && model.step(graph, counter).is_some_and(|step| step != 0);
    (counts && is_invariant && outcomes != Outcomes::EQUAL).then_some(Bound { counter, order, outcomes, limit })
}

/// Takes every compare of a counter that decides an exit, such as a bounds check, to keep the loop going.
pub fn assume_limits(graph: &mut Graph, body: &mut Body, model: &mut Model) {
    for atom in graph.atoms(model.exits.iter().map(|exit| exit.when)) {
        if let Some(holds) = model.truth_that_stays(graph, atom)
            && let Some(limit) = as_bound(graph, model, atom, holds)
        {
            model.assumptions.push(Assumption::Limit(limit));
            model.map(|all| graph.assume(all, &[atom.is(holds)]));
        }
    }
    let avoided: Vec<Block> =
        model.exits.extract_if(.., |exit| exit.when == Graph::FALSE).map(|exit| exit.block).collect();
    // A stretch goes without the counted exits, and a stretch is what runs where an assumption fails.
    if !model.assumes(|traits| traits.may_pause) {
        body.counted_exits.extend(avoided);
    }
}

/// Takes a counter to differ from any one value that it is compared with, as in `if (i != skipped)`.
pub fn assume_distinct(graph: &mut Graph, model: &mut Model) {
    for atom in graph.cone(model.results()) {
        if let Some(bound) = as_bound(graph, model, atom, false).filter(|bound| !bound.outcomes.is_ordering()) {
            model.assumptions.push(Assumption::Bound(bound));
            model.map(|all| graph.assume(all, &[atom.is(false)]));
        }
    }
}

/// Brings the conditions of the loads and stores into canonical form.
pub fn normalize_accesses(graph: &mut Graph, model: &mut Model) -> Result<(), TooManyCases> {
    for access in model.reads.iter_mut().chain(&mut model.writes) {
        access.when = graph.normalize(access.when)?;
        access.surely = graph.normalize(access.surely)?;
    }
    Ok(())
}

/// Takes the state to be one in which the streams are loaded, as in a loop that sets a flag and then idles.
pub fn assume_loading(graph: &mut Graph, model: &mut Model) -> Result<(), TooManyCases> {
    let streams: Vec<Id> = model.reads.iter().filter(|read| graph.moves(read.address)).map(|read| read.when).collect();
    for atom in graph.atoms(streams.iter().copied()) {
        let mut stops = |holds: bool| graph.assume(&streams, &[atom.is(holds)]).contains(&Graph::FALSE);
        let (holds, is_decisive) = (stops(false), stops(false) != stops(true));
        if is_decisive && !graph.moves(atom) && graph.states(atom) != 0 && !model.loads(graph, atom) {
            model.assumptions.push(Assumption::Premise(atom.is(holds)));
            model.assume_for_reads(graph, &[atom.is(holds)]);
        }
    }
    normalize_accesses(graph, model)
}

/// Moves sums and element-wise stores out of the changes, and drops stores that the last iteration overwrites.
pub fn separate_commits(graph: &mut Graph, body: &Body, model: &mut Model) {
    let last_runs_whole = model.last_runs_whole(body);
    for index in (0..model.changes.len()).rev() {
        let change = model.changes.remove(index);
        let always_stored = model.writes.iter().any(|write| write.value == change.before && write.when == Graph::TRUE);
        match change.home {
            Home::Cell(_) if always_stored && last_runs_whole && model.read(change.before).is_none() => {
                model.has_dead_stores = true
            }
            Home::Element(address) if always_stored && model.is_contiguous(graph, address, graph.ty(change.before)) => {
                model.fills.insert(0, Fill { address, value: change.after });
            }
            Home::Phi(phi) => match as_sum(graph, model, &change) {
                Some(addend) => model.sums.push(Sum { phi, addend }),
                None => model.changes.insert(index, change),
            },
            _ => model.changes.insert(index, change),
        }
    }
}

/// What is added to an integer that nothing in `rest` uses.
fn as_sum(graph: &mut Graph, rest: &Model, change: &Change) -> Option<Id> {
    let accesses = rest.reads.iter().chain(&rest.writes).flat_map(|access| [access.address, access.when]);
    let traps = rest.traps.iter().flat_map(|trap| [trap.operation, trap.when]);
    let own = graph.states(change.before);
    let is_used = rest.results().chain(accesses).chain(traps).any(|id| graph.states(id) & own != 0);
    let ty = graph.ty(change.before);
    if is_used || !ty.is_int() || !ty.is_lane() || graph.states(change.after) != own || change.after == change.before {
        return None;
    }
    // Each node that holds the sum must hold it exactly once, and with a plus sign.
    let holds_sum = |id: Id| graph.states(id) != 0;
    let is_linear = |&id: &Id| match graph.applied(id) {
        Some((Op::Select, &[condition, yes, no])) => !holds_sum(condition) && holds_sum(yes) && holds_sum(no),
        Some((Op::Add, &[left, right])) => holds_sum(left) != holds_sum(right),
        Some((Op::Sub, &[_, right])) => !holds_sum(right),
        _ => id == change.before,
    };
    let linear = graph.cone_where([change.after], holds_sum).iter().filter(|&&id| holds_sum(id)).all(is_linear);
    let zero = graph.constant(ty, 0);
    linear.then(|| graph.substitute(&[change.after], &[(change.before, zero)])[0])
}
