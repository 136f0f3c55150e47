//! Recognizes an unrolled loop as the loop that it was.
//!
//! The first turn is cut out by a guess. The guess is then proved: running it once for each turn, with its counters
//! moved on, must give what the whole body gives. Counters keep their unrolled steps; [`Model::step`]
//! agrees.

use super::iteration::{Change, Home, Model, Reference};
use crate::llvm::Value;
use crate::loops::graph::{Graph, Id};
use crate::vector::{Op, Order};

/// The largest factor that is recognized.
const MOST_TURNS: u32 = 16;

/// The model of one turn, if `model` is several.
pub fn reroll(graph: &mut Graph, model: &Model) -> Option<Model> {
    if !(model.exits.is_empty() && model.traps.is_empty() && model.lags.is_empty())
        || model.assumes(|traits| traits.simplifies)
    {
        return None;
    }
    // After the first turn LLVM may know that the sign makes no difference, and spell the later ones otherwise.
    let spellings = [Order::Either, Order::Signed, Order::Unsigned].into_iter();
    let is_signless = |graph: &Graph, id: Id| {
        graph.as_compare(id).is_some_and(|compare| compare.0 == Order::Either && compare.1.is_ordering())
    };
    let has_signless = graph.cone(model.results()).into_iter().any(|id| is_signless(graph, id));
    spellings.take(if has_signless { 3 } else { 1 }).find_map(|order| {
        let mut model = model.clone();
        model.map(|all| graph.respell(all, order));
        (2..=MOST_TURNS).rev().find_map(|turns| {
            let first = first_turn(graph, &model, turns)?;
            proved(graph, &model, first)
        })
    })
}

/// The accesses that are not among the first of their stream.
fn later_accesses(graph: &Graph, accesses: &[Reference], turns: u32) -> Option<Vec<Id>> {
    let moving = || {
        accesses
            .iter()
            .filter_map(|at| Some((at.value, graph.as_counter(at.address).filter(|counter| counter.step != 0)?)))
    };
    let mut later = Vec::new();
    for (value, counter) in moving() {
        let stream = || moving().filter_map(|(_, other)| counter.distance_to(other));
        let (count, earlier) =
            (stream().count(), stream().filter(|&distance| distance.signum() == -counter.step.signum()).count());
        if count % turns as usize != 0 {
            return None;
        }
        later.extend((earlier >= count / turns as usize).then_some(value));
    }
    Some(later)
}

fn first_turn(graph: &mut Graph, model: &Model, turns: u32) -> Option<Model> {
    let mut later = later_accesses(graph, &model.reads, turns).filter(|later| !later.is_empty())?;
    later.extend(later_accesses(graph, &model.writes, turns)?);
    let mut first = Model { unroll: turns, ..model.clone() };
    first.changes.retain(|change| !is_late(graph, &later, change.before));
    for change in first.changes.iter_mut().filter(|change| !matches!(change.home, Home::Element(_))) {
        change.after = after_first_turn(graph, &later, change)?;
    }
    // An address that follows a turn's outcome is late too, even if that turn is the first.
    let is_first = |access: &Reference| !is_late(graph, &later, access.value) && !graph.is_mixed(access.address);
    first.effects.retain(|&effect| !is_late(graph, &later, effect));
    first.reads.retain(is_first);
    first.writes.retain(is_first);
    Some(first)
}

fn is_late(graph: &Graph, later: &[Id], id: Id) -> bool {
    graph.cone([id]).iter().any(|part| later.contains(part))
}

/// A carried value after the first turn: the last early value that it passes through on its way down the body. Where
/// the turns' selects were merged there is none, and the later turns are taken to keep it.
fn after_first_turn(graph: &mut Graph, later: &[Id], change: &Change) -> Option<Id> {
    let lineage = |root: Id| {
        let passes = |id: Id| matches!(graph.applied(id), Some((Op::Select | Op::Add | Op::Sub, _)));
        graph
            .cone_where([root], passes)
            .into_iter()
            .filter(|&id| graph.ty(id) == graph.ty(change.before))
            .collect::<Vec<_>>()
    };
    let is_first = |&id: &Id| !is_late(graph, later, id) && lineage(id).contains(&change.before);
    let found = lineage(change.after).into_iter().rfind(is_first)?;
    if found != change.before {
        return Some(found);
    }
    let mut after = change.after;
    while let Some(atom) = graph.cone([after]).into_iter().find(|&id| graph.is_atom(id) && is_late(graph, later, id)) {
        let cases = [false, true].map(|holds| graph.assume(&[after], &[atom.is(holds)])[0]);
        after = cases.into_iter().find(|&case| graph.arms(case).contains(&change.before))?;
    }
    Some(after)
}

/// `pattern` as it is `turn` turns later, on the state that `state` maps to.
fn moved_on(graph: &mut Graph, pattern: &Model, turn: u32, state: &[(Id, Id)]) -> Option<Model> {
    let (mut moved, mut divides) = (pattern.clone(), true);
    moved.map(|all| {
        graph.replace(all, |graph, id| {
            if !graph.is_affine(id) || !graph.moves(id) {
                return state.iter().find(|pair| pair.0 == id).map(|pair| pair.1);
            }
            let step = pattern.step(graph, id);
            let shifted = graph
                .scev(id)
                .zip(step)
                .and_then(|(scev, step)| graph.affine(graph.unit.plus(scev, step.wrapping_mul(turn.into()))));
            divides &= shifted.is_some();
            shifted
        })
    });
    divides.then_some(moved)
}

/// Finds the access of the whole body that each of `turned` is, and lists its instructions under the first turn's.
fn match_accesses(
    graph: &mut Graph,
    first: &mut [Reference],
    turned: &[Reference],
    whole: &[Reference],
    unmatched: &mut Vec<Value>,
) -> Option<()> {
    for (access, turned) in first.iter_mut().zip(turned) {
        // The state accounts for what is done to a fixed address.
        let original = if graph.as_load(access.value).is_none() {
            whole.iter().find(|original| original.value == access.value)?
        } else {
            let found = whole.iter().find(|original| original.value == turned.value).or_else(|| {
                let mut candidates = whole.iter().filter(|original| unmatched.contains(&original.instructions[0]));
                candidates.find(|original| {
                    graph.states(original.address) != 0 && graph.equivalent(original.value, turned.value)
                })
            });
            found.filter(|original| graph.equivalent(original.when, turned.when))?
        };
        access.instructions.extend(original.instructions.iter().filter(|_| original.value != access.value));
        unmatched.retain(|instruction| !original.instructions.contains(instruction));
    }
    Some(())
}

/// `first`, if its turns add up to `whole`.
fn proved(graph: &mut Graph, whole: &Model, mut first: Model) -> Option<Model> {
    let pattern = first.clone();
    let is_element = |change: &Change| matches!(change.home, Home::Element(_));
    let carried = |model: &Model| -> Vec<(Id, Id)> {
        let pairs = pattern.changes.iter().zip(&model.changes).filter(|pair| !is_element(pair.0));
        pairs.map(|(original, moved)| (original.before, moved.after)).collect()
    };
    let mut unmatched: Vec<Value> =
        whole.reads.iter().chain(&whole.writes).flat_map(|access| access.instructions.clone()).collect();
    let (mut state, mut results, mut effects) = (Vec::new(), Vec::new(), Vec::new());
    for turn in 0..pattern.unroll {
        let moved = moved_on(graph, &pattern, turn, &state)?;
        match_accesses(graph, &mut first.reads, &moved.reads, &whole.reads, &mut unmatched)?;
        match_accesses(graph, &mut first.writes, &moved.writes, &whole.writes, &mut unmatched)?;
        state = carried(&moved);
        results.extend(
            moved.changes.iter().filter(|change| is_element(change)).map(|change| (change.before, change.after)),
        );
        effects.extend(moved.effects);
    }
    results.extend(state);
    let is_rebuilt = |change: &Change| {
        results.iter().any(|&(before, after)| before == change.before && graph.equivalent(after, change.after))
    };
    (unmatched.is_empty() && effects == whole.effects && whole.changes.iter().all(is_rebuilt)).then_some(first)
}
