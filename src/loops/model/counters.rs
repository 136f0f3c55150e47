//! Counters that work may change, as one does that is passed by reference. Each is taken to count on undisturbed.

use super::iteration::{Body, Change, Home, Model, Trail};
use crate::llvm::{Opcode, Scev};
use crate::loops::graph::{Assumption, Graph, Id};
use crate::vector::Op;

/// What a phi holds in the first iteration.
fn start_of(graph: &Graph, body: &Body, change: &Change) -> Option<Scev> {
    let Home::Phi(phi) = change.home else { return None };
    let (start, _) = phi.incoming().find(|&(_, from)| from != body.latch)?;
    graph.unit.scev(start)
}

/// The extension, if any, that `follower` takes the next value of `leader` through.
fn follows(graph: &Graph, leader: &Change, follower: &Change) -> Option<Option<Op>> {
    match graph.applied(follower.after) {
        _ if follower.after == leader.after => Some(None),
        Some((op @ (Op::SExt | Op::ZExt), &[narrow])) if narrow == leader.after => Some(Some(op)),
        _ => None,
    }
}

/// The counter that `leader` would be, if quiet iterations add a constant to it.
fn guess(graph: &mut Graph, body: &Body, model: &Model, leader: &Change) -> Option<Id> {
    let (Op::Add | Op::Offset, &[first, second]) = graph.applied(leader.after)? else { return None };
    let step = graph.scev([first, second][usize::from(first == leader.before)]).filter(|it| it.constant().is_some())?;
    let ty = graph.ty(leader.before);
    let mut followers = model.changes.iter().filter(|follower| follows(graph, leader, follower).is_some());
    let start = followers.find_map(|follower| start_of(graph, body, follower))?;
    let start = if start.ty() == ty { start } else { graph.unit.combine(Opcode::LLVMTrunc, ty, &[start])? };
    let counts = [first, second].contains(&leader.before) && graph.unit.is_invariant(start, graph.subject);
    graph.affine(counts.then(|| graph.unit.counter(start, step, graph.subject))?)
}

/// Replaces each such counter that an address is computed from, and the phis that follow it.
pub fn assume_counting(graph: &mut Graph, body: &Body, model: &mut Model) {
    let mut guesses: Vec<(Id, Id)> = Vec::new();
    for leader in model.changes.clone() {
        let addressed = model.addresses().fold(0, |all, address| all | graph.states(address));
        let mut family = model.changes.clone();
        family.retain(|own| follows(graph, &leader, own).is_some() && guesses.iter().all(|it| it.0 != own.before));
        let is_used = family.iter().any(|own| graph.states(own.before) & addressed != 0);
        let Some(counter) = is_used.then(|| guess(graph, body, model, &leader)).flatten() else { continue };
        for own in family {
            let extension = follows(graph, &leader, &own).flatten();
            let value = extension.map_or(counter, |op| graph.apply(op, graph.ty(own.before), &[counter]));
            guesses.push((own.before, graph.place(value)));
        }
    }
    if guesses.is_empty() {
        return;
    }
    let is_guessed = |state: Id| guesses.iter().any(|guess| guess.0 == state);
    let counted = model.changes.extract_if(.., |change| is_guessed(change.before));
    model.trails.extend(counted.map(|change| Trail { home: change.home, value: change.after }));
    // The test of a counter in memory still loads it. That comes before all other tests, and so needs a witness.
    model.map_restoring(
        |all| graph.substitute(all, &guesses),
        |new, old| _ = is_guessed(old.value).then(|| (new.value, new.surely) = (old.value, Graph::FALSE)),
    );
    guesses.retain(|&(state, _)| model.is_phi(state) || model.read(state).is_some());
    model.assumptions.extend(guesses.into_iter().map(|(state, counter)| Assumption::Counts { state, counter }));
}
