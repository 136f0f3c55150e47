//! Recognizes an unrolled loop as the loop that it was.
//!
//! The first turn is cut out by a guess. The guess is then proved: running it once for each turn, with its counters
//! moved on, must rebuild the very nodes of the whole body. Counters keep their unrolled steps; [`Model::step`]
//! agrees.

use super::model::{Access, Home, Model};
use crate::expr::{Graph, Id, Op};
use std::collections::BTreeSet;

/// The largest factor that is recognized.
const MOST_TURNS: u32 = 16;

/// The model of one turn, if `model` is several.
pub fn reroll(graph: &mut Graph, model: &Model) -> Option<Model> {
    if !model.exits.is_empty() || !model.traps.is_empty() || !model.bounds.is_empty() || !model.limits.is_empty() {
        return None;
    }
    (2..=MOST_TURNS).rev().find_map(|turns| {
        let mut first = first_turn(graph, model, turns)?;
        rebuilds(graph, model, &mut first)?.then_some(first)
    })
}

/// The accesses that are not among the first of their stream.
fn later_accesses(graph: &Graph, accesses: &[Access], turns: u32) -> Option<Vec<Id>> {
    let moving =
        || accesses.iter().filter_map(|at| graph.as_counter(at.address).filter(|c| c.1 != 0).map(|c| (at.value, c)));
    let mut later = Vec::new();
    for (value, (start, step)) in moving() {
        let stream =
            || moving().filter(|(_, other)| other.1 == step).filter_map(|(_, other)| start.distance_to(other.0));
        let (count, earlier) =
            (stream().count(), stream().filter(|&distance| distance.signum() == -step.signum()).count());
        if count % turns as usize != 0 {
            return None;
        }
        later.extend((earlier >= count / turns as usize).then_some(value));
    }
    Some(later)
}

fn first_turn(graph: &Graph, model: &Model, turns: u32) -> Option<Model> {
    let mut later: BTreeSet<Id> =
        later_accesses(graph, &model.reads, turns).filter(|later| !later.is_empty())?.into_iter().collect();
    later.extend(later_accesses(graph, &model.writes, turns)?);
    for id in graph.cone(model.results().chain(model.reads.iter().map(|read| read.value))) {
        if graph.operands(id).iter().any(|operand| later.contains(operand)) {
            later.insert(id);
        }
    }
    // The values that a carried value passes through on its way down the body.
    let lineage = |root: Id| {
        let mut found =
            graph.cone_where([root], |id| matches!(graph.applied(id), Some((Op::Select | Op::Add | Op::Sub, _))));
        found.retain(|&id| graph.ty(id) == graph.ty(root));
        found
    };
    let mut first = Model { unroll: turns, ..model.clone() };
    first.changes.retain(|change| !later.contains(&change.before));
    for change in first.changes.iter_mut().filter(|change| !matches!(change.home, Home::Element(_))) {
        let is_first = |id: &&Id| !later.contains(id) && lineage(**id).contains(&change.before);
        change.after = *lineage(change.after).iter().rfind(is_first)?;
    }
    first.effects.retain(|effect| !later.contains(effect));
    first.reads.retain(|read| !later.contains(&read.value));
    first.writes.retain(|write| !later.contains(&write.value));
    Some(first)
}

/// Whether the turns add up to `whole`. Lists every turn's instructions under the first turn's accesses.
fn rebuilds(graph: &mut Graph, whole: &Model, first: &mut Model) -> Option<bool> {
    let pattern = first.clone();
    let is_carried = |index: &usize| !matches!(pattern.changes[*index].home, Home::Element(_));
    let carried: Vec<usize> = (0..pattern.changes.len()).filter(is_carried).collect();
    let mut state: Vec<(Id, Id)> =
        carried.iter().map(|&index| (pattern.changes[index].before, pattern.changes[index].before)).collect();
    let (mut elements, mut effects, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for turn in 0..pattern.unroll {
        let mut moved = pattern.clone();
        let mut agrees = true;
        moved.map(|all| {
            graph.replace(all, |graph, id| {
                if !graph.is_affine(id) || !graph.moves(id) {
                    return state.iter().find(|pair| pair.0 == id).map(|pair| pair.1);
                }
                let step = pattern.step(graph, id);
                agrees &= step.is_some();
                graph.affine(graph.unit.plus(graph.scev(id)?, step?.wrapping_mul(turn.into())))
            })
        });
        for (accesses, originals, turns) in
            [(&mut first.reads, &whole.reads, &moved.reads), (&mut first.writes, &whole.writes, &moved.writes)]
        {
            for (access, turned) in accesses.iter_mut().zip(turns) {
                if graph.as_load(access.value).is_none() {
                    continue;
                }
                let original = originals.iter().find(|original| original.value == turned.value)?;
                agrees &= original.when == turned.when;
                access.instructions.extend(original.instructions.iter().filter(|_| turned.value != access.value));
                seen.insert(original.value);
            }
        }
        if !agrees {
            return None;
        }
        for (pair, &index) in state.iter_mut().zip(&carried) {
            pair.1 = moved.changes[index].after;
        }
        let stored = moved.changes.iter().filter(|change| matches!(change.home, Home::Element(_)));
        elements.extend(stored.map(|change| (change.before, change.after)));
        effects.extend(moved.effects);
    }
    let is_seen = |access: &Access| graph.as_load(access.value).is_none() || seen.contains(&access.value);
    let rebuilt: BTreeSet<(Id, Id)> = state.into_iter().chain(elements).collect();
    Some(
        rebuilt == whole.changes.iter().map(|change| (change.before, change.after)).collect()
            && effects == whole.effects
            && whole.reads.iter().chain(&whole.writes).all(is_seen),
    )
}
