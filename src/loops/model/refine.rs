//! Steps that take regular behaviour out of a model, so that what remains is the selection.

use super::iteration::{Body, Change, Fill, Home, Model, Sum, Trail};
use crate::llvm::{Block, Scev};
use crate::loops::graph::{Affine, Assumption, Bound, Fact, Graph, Id, Node, Step, TooManyCases};
use crate::vector::{Address, Op, Order, Outcomes};

/// Takes each stride that is only known at run time to be that of a packed array, as BLAS and Fortran mostly pass.
pub fn assume_packed(graph: &mut Graph, model: &mut Model) {
    // A replay loads what lags, also where the assumption fails.
    if !model.lags.is_empty() {
        return;
    }
    let accesses = || model.accesses().filter(|access| graph.states(access.when) == 0);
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
    let is_fixed = |bound: &Bound| !model.loads(graph, bound.limit) && graph.states(bound.limit) == 0;
    as_loaded_bound(graph, model, atom, holds).filter(is_fixed)
}

/// The same, where the invariant may be loaded or held.
pub fn as_loaded_bound(graph: &Graph, model: &Model, atom: Id, holds: bool) -> Option<Bound> {
    let (order, outcomes, left, right) = graph.as_compare(atom).filter(|compare| compare.0 != Order::Float)?;
    let outcomes = if holds { outcomes } else { Outcomes::all() - Outcomes::UNORDERED - outcomes };
    let (counter, outcomes, limit) =
        if graph.moves(left) { (left, outcomes, right) } else { (right, outcomes.swapped(), left) };
    let is_computable = |&id: &Id| !matches!(graph.node(id), Node::Opaque(..));
    let is_invariant = graph.is_steady(limit) && graph.cone([limit]).iter().all(is_computable);
    let counts = match graph.as_affine(counter)?.step {
        Step::Constant(_) => model.step(graph, counter).is_some_and(|step| step != 0),
        Step::Runtime(_) => !graph.rows.is_empty(),
    };
    (counts && is_invariant && outcomes != Outcomes::EQUAL).then_some(Bound { counter, order, outcomes, limit })
}

/// Takes each condition on what stands still to have the truth without which every iteration works or exits, as when
/// a heap is not yet full.
pub fn assume_staying(graph: &mut Graph, model: &mut Model) {
    while graph.has_work {
        let exit = model.exit(graph);
        let mut facts = graph.atoms([exit]).into_iter().flat_map(|atom| [true, false].map(|holds| atom.is(holds)));
        let is_needed = |fact: &Fact| {
            let otherwise = graph.assume(&[exit], &[fact.condition.is(!fact.holds)])[0];
            !graph.moves(fact.condition) && graph.implies(Graph::TRUE, otherwise)
        };
        let Some(fact) = facts.find(is_needed) else { return };
        model.assume_premise(graph, fact);
    }
}

/// Takes a flag that says a counter has reached its end, as Rust's `..=` has, to stay unset.
pub fn assume_unfinished(graph: &mut Graph, model: &mut Model) {
    for index in (0..model.changes.len()).rev() {
        let Change { home: Home::Phi(_), before, after } = model.changes[index] else { continue };
        let Some(&atom) = graph.atoms([after]).first().filter(|_| graph.ty(before).is_bool()) else { continue };
        let holds = graph.assume(&[after], &[atom.is(true)])[0] == Graph::FALSE;
        let is_unset = graph.assume(&[after], &[atom.is(holds)])[0] == Graph::FALSE;
        let ends = model.exits.iter().any(|exit| graph.atoms([exit.when]).contains(&before));
        if let Some(limit) = as_bound(graph, model, atom, holds).filter(|_| is_unset && ends) {
            model.changes.remove(index);
            model.assumptions.push(Assumption::Limit(limit));
            model.assume_premise(graph, before.is(false));
        }
    }
}

/// The same compare of a counter with an invariant, if `atom` widens the counter or tests its next value for a carry.
fn as_counter_compare(graph: &mut Graph, atom: Id) -> Option<Id> {
    let (order, outcomes, left, right) = graph.as_compare(atom).filter(|compare| compare.0 != Order::Float)?;
    if graph.moves(left) != graph.moves(right) {
        let [left, right] = [left, right].map(|side| if graph.moves(side) { graph.place(side) } else { side });
        return Some(graph.compare(order, outcomes, left, right));
    }
    let (sum, counter) = if outcomes == Outcomes::LESS { (left, right) } else { (right, left) };
    let step = graph.step(counter).filter(|_| order == Order::Unsigned && graph.ty(counter).is_int())?;
    let (ty, ones) = (graph.ty(counter), graph.constant(graph.ty(counter), u64::MAX));
    (graph.apply(Op::Add, ty, &[counter, step]) == sum).then_some(())?;
    let most = graph.apply(Op::Sub, ty, &[ones, step]);
    Some(graph.compare(order, Outcomes::GREATER, counter, most))
}

/// Takes every compare of a counter that decides an exit, such as a bounds check, to keep the loop going.
pub fn assume_limits(graph: &mut Graph, body: &mut Body, model: &mut Model) {
    for atom in graph.atoms(model.exits.iter().map(|exit| exit.when)) {
        if let Some(plain) = as_counter_compare(graph, atom).filter(|&plain| plain != atom) {
            model.map(|all| graph.substitute(all, &[(atom, plain)]));
        }
    }
    for atom in graph.atoms(model.exits.iter().map(|exit| exit.when)) {
        if let Some(holds) = model.truth_that_stays(graph, atom)
            && let Some(limit) = as_bound(graph, model, atom, holds)
        {
            // Work may be for the first iterations, which fill a list.
            let mut entries = model.exits.iter().filter(|exit| exit.is_work);
            let passes = entries.any(|exit| graph.atoms([exit.when]).contains(&atom));
            model.assumptions.push(if passes { Assumption::Bound(limit) } else { Assumption::Limit(limit) });
            model.map(|all| graph.assume(all, &[atom.is(holds)]));
        }
    }
    let avoided: Vec<Block> =
        model.exits.extract_if(.., |exit| exit.when == Graph::FALSE).map(|exit| exit.block).collect();
    // A stretch goes without the counted exits, and a stretch is what runs where an assumption fails.
    if !(graph.has_work || model.assumes(|traits| traits.may_pause)) {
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
    model.walks.iter_mut().try_for_each(|walk| graph.normalize(walk.surely).map(|surely| walk.surely = surely))?;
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
        let stored = model.writes.iter().find(|write| write.value == change.before).map(|write| write.when);
        let (always_stored, is_read) = (stored == Some(Graph::TRUE), model.read(change.before).is_some());
        match change.home {
            Home::Cell(_) if always_stored && last_runs_whole && !is_read => model.has_dead_stores = true,
            home @ Home::Cell(_) if always_stored && graph.has_work && is_counted(graph, change.after) && !is_read => {
                model.trails.push(Trail { home, value: change.after })
            }
            Home::Element(address) if model.is_contiguous(graph, address, graph.ty(change.before)) => {
                match stored.and_then(|when| as_fill(graph, model, &change, when)) {
                    Some(value) => model.fills.insert(0, Fill { address, value, when: stored.unwrap_or(Graph::TRUE) }),
                    None => model.changes.insert(index, change),
                }
            }
            Home::Phi(phi) => match as_sum(graph, model, &change) {
                Some(addend) => model.sums.push(Sum { phi, addend }),
                None => model.changes.insert(index, change),
            },
            _ => model.changes.insert(index, change),
        }
    }
}

/// What is stored to an element `when` some condition holds, if that is always or takes no load that the rest of the
/// loop does without. Any other store is taken to be rare.
fn as_fill(graph: &mut Graph, rest: &Model, change: &Change, when: Id) -> Option<Id> {
    if when == Graph::TRUE {
        return Some(change.after);
    }
    let zero = graph.invariant(graph.ty(change.before).zero());
    let unread = rest.read(change.before).is_none().then_some((change.before, zero));
    let value = graph.substitute(&[change.after], unread.as_slice())[0];
    let known = graph.cone(rest.results().chain([when]));
    let is_cheap = |id: &Id| match graph.node(*id) {
        Node::Load(_) => known.contains(id),
        node => matches!(node, Node::Invariant(_) | Node::Affine(_) | Node::Apply(..) | Node::Bit(_)),
    };
    (rest.unroll == 1 && graph.cone([value, when]).iter().all(is_cheap)).then_some(value)
}

/// Whether `value` is computed from counters alone.
fn is_counted(graph: &Graph, value: Id) -> bool {
    let is_plain = |&id: &Id| matches!(graph.node(id), Node::Invariant(_) | Node::Affine(_) | Node::Apply(..));
    graph.cone([value]).iter().all(is_plain)
}

/// What is added to an integer that nothing in `rest` uses.
fn as_sum(graph: &mut Graph, rest: &Model, change: &Change) -> Option<Id> {
    let accesses = rest.accesses().flat_map(|access| [access.address, access.when]);
    let accesses = accesses.chain(rest.assumptions.iter().flat_map(|assumed| assumed.expressions()));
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
