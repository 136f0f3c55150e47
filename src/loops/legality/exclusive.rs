//! `if (key < low) ... else if (key > high) ...`: two recurrences that look dependent.
//!
//! While `low < high`, a key that is as low as `low` loses the other recurrence anyway, so the `else` decides nothing.
//! Wins only move the two apart, so that stays true.

use super::recurrence::{Case, Rule, given};
use crate::loops::graph::{Assumption, Graph, Id};
use crate::loops::model::Model;
use crate::vector::Order;

/// The model with `second` no longer depending on `first`, and the premise for that.
pub fn separate(graph: &mut Graph, model: &Model, first: Rule, second: Rule) -> Option<Model> {
    let are_opposite = (first.key, first.order) == (second.key, second.order) && first.extreme != second.extreme;
    if !are_opposite || graph.states(first.best) & graph.states(second.best) != 0 {
        return None;
    }
    let mut separated = model.clone();
    let both = graph.states(first.best) | graph.states(second.best);
    for change in &mut separated.changes {
        if graph.states(change.after) & both != both {
            continue;
        }
        let alone = given(graph, first, Case::Worse, change.after);
        let same_in = |graph: &mut Graph, ours: Case, theirs: Case| {
            let [whole, part]: [Id; 2] = [change.after, alone].map(|after| {
                let decided = given(graph, first, ours, after);
                given(graph, second, theirs, decided)
            });
            whole == part
        };
        let nans_agree = first.order != Order::Float || same_in(graph, Case::KeyIsNan, Case::KeyIsNan);
        if !(nans_agree && same_in(graph, Case::Better, Case::Worse) && same_in(graph, Case::Tied, Case::Worse)) {
            return None;
        }
        change.after = alone;
    }
    let are_apart = graph.compare(first.order, first.extreme.better(), first.best, second.best);
    separated.assumptions.push(Assumption::Premise(are_apart.is(true)));
    Some(separated)
}
