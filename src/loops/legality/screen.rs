//! The screen: a test for iterations that may not be quiet.
//!
//! A quiet iteration takes no exit, has no effect and leaves the state bit for bit as it was. Over a run of them the
//! state is invariant, so the test can be widened with the state in every lane. The test errs towards *loud*, which
//! only costs a replay.

use super::margin;
use super::needs::{Availability, leaky_guard};
use crate::loops::graph::{Fact, Graph, Id};
use crate::loops::model::{is_selecting_compare, may_keep};
use crate::vector::Refusal;

/// Finds the condition under which an iteration must be replayed, and what it takes for granted of the state.
pub fn derive(graph: &mut Graph, mut available: Availability) -> Result<(Id, Vec<Fact>), Refusal> {
    let model = available.model;
    let complete = derive_from(graph, &available)?;
    // A guard that does not cover the whole test costs fallbacks. If the selection can do without its streams, the
    // iterations that load them are better taken for loud.
    let mut test = complete.clone();
    loop {
        let needs = available.gather(graph, model.committed().chain([test.0]))?;
        let Some(guard) = leaky_guard(graph, model, &needs, test.0) else { return Ok(test) };
        available.banned.push(guard);
        match derive_from(graph, &available) {
            Ok(reduced) if available.gather(graph, model.committed()).is_ok() => test = reduced,
            _ => return Ok(complete),
        }
    }
}

fn derive_from(graph: &mut Graph, available: &Availability) -> Result<(Id, Vec<Fact>), Refusal> {
    let exact = loudness(graph, available)?;
    let (loud, regular) = for_quietest_state(graph, exact)?;
    let loud = margin::widen(graph, loud);
    if selects(graph, loud) {
        return Ok((loud, regular));
    }
    let mut compares = graph.cone(available.model.results()).into_iter().filter(|&id| is_selecting_compare(graph, id));
    Err(compares.find_map(|compare| available.gather(graph, [compare]).err()).unwrap_or(Refusal::NeverQuiet))
}

fn selects(graph: &Graph, loud: Id) -> bool {
    graph.atoms([loud]).into_iter().any(|atom| is_selecting_compare(graph, atom))
}

/// Takes each condition on the state alone, such as a first-time flag, to have the truth without which the keys do not
/// matter and iterations are loud anyway. It is then tested once a window and not in every vector.
fn for_quietest_state(graph: &mut Graph, mut loud: Id) -> Result<(Id, Vec<Fact>), Refusal> {
    let mut regular = Vec::new();
    for atom in graph.atoms([loud]) {
        if graph.moves(atom) || graph.states(atom) == 0 {
            continue;
        }
        let [yes, no] = [true, false].map(|holds| graph.assume(&[loud], &[atom.is(holds)])[0]);
        let quieter = [(yes, no, true), (no, yes, false)]
            .into_iter()
            .find(|&(case, other, _)| selects(graph, case) && !selects(graph, other) && graph.implies(case, other));
        if let Some((case, _, holds)) = quieter {
            regular.push(atom.is(holds));
            loud = graph.normalize(case)?;
        }
    }
    Ok((loud, regular))
}

/// The first atom that decides whether `after` is the value that the iteration found.
fn deciding_atom(graph: &Graph, after: Id) -> Option<Id> {
    let arms = graph.arms(after);
    let is_open = |id: Id| graph.states(id) != 0 || arms.contains(&id) && graph.as_select(id).is_some();
    let conditions = graph.cone_where([after], is_open).into_iter().filter(|&id| graph.ty(id).is_bool());
    graph.atoms(conditions).first().copied()
}

/// When an iteration is loud for some way in which its inner loops may stop.
fn loudness(graph: &mut Graph, available: &Availability) -> Result<Id, Refusal> {
    let model = available.model;
    let (goes_on, event) = (graph.any(model.goes_on.iter().copied()), graph.any(model.events()));
    let pairs = model.changes.iter().flat_map(|change| [change.before, change.after]);
    let mut loud = Graph::FALSE;
    for ending in graph.endings([goes_on, Graph::FALSE, event].into_iter().chain(pairs).collect())? {
        let differs = differs(graph, available, &ending[1..])?;
        // Only what is known of the key's place in a list can rule an ending out.
        let is_ruled_out = if available.gather(graph, [ending[0]]).is_ok() { ending[0] } else { Graph::FALSE };
        let own = graph.select(is_ruled_out, Graph::FALSE, differs);
        loud = graph.or(loud, own);
    }
    Ok(graph.normalize(loud)?)
}

/// When the two of some pair in `roots` may differ.
fn differs(graph: &mut Graph, available: &Availability, roots: &[Id]) -> Result<Id, Refusal> {
    let differing = |roots: &[Id]| -> Vec<(Id, Id)> {
        roots.chunks(2).map(|pair| (pair[0], pair[1])).filter(|pair| pair.0 != pair.1).collect()
    };
    // A change to something that stands still, such as a flag that is set again, may be no change.
    let is_testable = |graph: &Graph, (before, after): (Id, Id)| {
        let is_fixed = |id: Id| !graph.moves(id) && available.gather(graph, [id]).is_ok();
        is_fixed(before)
            && is_fixed(after)
            && (graph.states(before) & !graph.states(after) != 0 || may_keep(graph, before, after))
    };
    let pick = |graph: &Graph, roots: &[Id]| {
        let mut atoms = Vec::new();
        for pair in differing(roots) {
            match deciding_atom(graph, pair.1) {
                Some(atom) => atoms.push(atom),
                None if is_testable(graph, pair) => {}
                None => return None,
            }
        }
        atoms
            .into_iter()
            .min()
            .filter(|&atom| !compares_positions(graph, atom) && available.gather(graph, [atom]).is_ok())
    };
    let mut leaf = |graph: &mut Graph, roots: &[Id]| {
        let mut loud = Graph::FALSE;
        for pair in differing(roots) {
            let same = if is_testable(graph, pair) { graph.same_bits(pair.0, pair.1) } else { Graph::FALSE };
            loud = graph.select(same, loud, Graph::TRUE);
        }
        Some(vec![loud])
    };
    let answers = graph.split(roots, &pick, &mut leaf)?.ok_or(Refusal::NeverQuiet)?;
    Ok(answers[0])
}

/// Whether `atom` compares a counter with the state, as a tie-break on the position does. That takes wide lanes and
/// is rarely false, so a replay is cheaper.
fn compares_positions(graph: &Graph, atom: Id) -> bool {
    let values = graph.cone_where([atom], |id| graph.as_load(id).is_none());
    graph.is_mixed(atom) && !values.iter().any(|&id| graph.is_element(id))
}
