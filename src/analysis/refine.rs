//! Steps that take regular behaviour out of a model, so that what remains is the selection.

use super::model::{Body, Bound, Change, Home, Model, Sum};
use crate::expr::{Affine, Graph, Id, Node, Op, Order, Outcomes, Step, TooManyCases};
use crate::llvm::Scev;

/// Takes each stride that is only known at run time to be that of a packed array, as BLAS and Fortran mostly pass.
pub fn assume_packed(graph: &mut Graph, model: &mut Model) {
    let mut fields: Vec<(Scev, Scev, i64, i64)> = Vec::new();
    for access in model.reads.iter().chain(&model.writes).filter(|access| graph.states(access.when) == 0) {
        if let Node::Affine(Affine { start, step: Step::Runtime(step) }) = *graph.node(access.address) {
            fields.push((step, start.base, start.offset, graph.ty(access.value).bytes().into()));
        }
    }
    for &(step, base, ..) in &fields {
        let record = fields.iter().filter(|field| (field.0, field.1) == (step, base));
        let first = record.clone().map(|field| field.2).min().unwrap_or(0);
        let size = record.map(|field| field.2.wrapping_sub(first).wrapping_add(field.3)).max().unwrap_or(0);
        if size > 0 && graph.assumed_steps.iter().all(|assumed| assumed.0 != step) {
            graph.assumed_steps.push((step, size));
        }
    }
    model.map(|all| graph.replace(all, |graph, id| graph.is_affine(id).then(|| graph.affine(graph.scev(id)?))?));
}

/// The bound that says `atom` is `holds`, if the atom compares a counter with an invariant.
pub fn as_bound(graph: &Graph, model: &Model, atom: Id, holds: bool) -> Option<Bound> {
    let (order, outcomes, left, right) = graph.as_compare(atom).filter(|compare| compare.0 != Order::Float)?;
    let outcomes = if holds { outcomes } else { Outcomes::all() - Outcomes::UNORDERED - outcomes };
    let (counter, outcomes, limit) =
        if graph.moves(left) { (left, outcomes, right) } else { (right, outcomes.swapped(), left) };
    let is_computable = |&id: &Id| matches!(graph.node(id), Node::Invariant(_) | Node::Affine(_) | Node::Apply(..));
    let is_invariant = !graph.moves(limit) && graph.cone([limit]).iter().all(is_computable);
    let counts = model.step(graph, counter).is_some_and(|step| step != 0);
    (counts && is_invariant && outcomes != Outcomes::EQUAL).then_some(Bound { counter, order, outcomes, limit })
}

/// Takes every compare of a counter that decides an exit, such as a bounds check, to keep the loop going.
pub fn assume_limits(graph: &mut Graph, body: &mut Body, model: &mut Model) {
    for atom in graph.atoms(model.exits.iter().map(|exit| exit.1)) {
        let exits = graph.any(model.exits.iter().map(|exit| exit.1).collect::<Vec<_>>());
        let [yes, no] = [true, false].map(|truth| graph.assume(&[exits], &[(atom, truth)])[0]);
        let holds = graph.implies(yes, no);
        if holds != graph.implies(no, yes)
            && let Some(limit) = as_bound(graph, model, atom, holds)
        {
            model.limits.push(limit);
            model.map(|all| graph.assume(all, &[(atom, holds)]));
        }
    }
    body.counted_exits.extend(model.exits.extract_if(.., |exit| exit.1 == Graph::FALSE).map(|exit| exit.0));
}

/// Takes a counter to differ from any one value that it is compared with, as in `if (i != skipped)`.
pub fn assume_distinct(graph: &mut Graph, model: &mut Model) {
    for atom in graph.cone(model.results()) {
        if let Some(bound) = as_bound(graph, model, atom, false).filter(|bound| !bound.outcomes.is_ordering()) {
            model.bounds.push(bound);
            model.map(|all| graph.assume(all, &[(atom, false)]));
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

/// Moves sums and element-wise stores out of the changes, and drops stores that the last iteration overwrites.
pub fn separate_commits(graph: &mut Graph, body: &Body, model: &mut Model) {
    let last_runs_whole = model.last_runs_whole(body);
    for index in (0..model.changes.len()).rev() {
        let change = model.changes.remove(index);
        let always_stored = model.writes.iter().any(|write| write.value == change.before && write.when == Graph::TRUE);
        match change.home {
            Home::Cell(_) if always_stored && last_runs_whole && model.read(change.before).is_none() => {
                model.has_echo = true
            }
            Home::Element(address) if always_stored && model.is_contiguous(graph, address, graph.ty(change.before)) => {
                model.fills.insert(0, (address, change.after));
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
    let traps = rest.traps.iter().flat_map(|trap| [trap.0, trap.1]);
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
