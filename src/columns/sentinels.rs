//! Lets a search of narrow keys stay narrow where it starts beyond them, as one of bytes does at `INT_MAX`.
//!
//! The best starts at the worst key instead. Only a first key that equals it can tell, by not winning. So each payload
//! starts with what it would take in the first turn.

use super::graph::{Form, Graph, Node, Spread};
use super::polynomial::Id;
use super::widths::Widths;
use crate::vector::{Extreme, Op, Order, Outcomes, Range};

/// Does that to the searches among `all`, which must hold every user of its nodes.
pub fn clamp(graph: &mut Graph, all: &[Id]) {
    let widths = Widths::of(graph, all, &[], 8);
    for &best in all {
        for (carried, start) in new_starts(graph, all, &widths, best).unwrap_or_default() {
            if let Node::Carried { next, .. } = graph[carried].node {
                graph.define(carried, Node::Carried { start, next });
            }
        }
    }
}

fn users(graph: &Graph, all: &[Id], id: Id) -> Vec<Id> {
    all.iter().copied().filter(|&user| graph.operands(user).contains(&id)).collect()
}

fn new_starts(graph: &mut Graph, all: &[Id], widths: &Widths, best: Id) -> Option<Vec<(Id, Id)>> {
    let Node::Carried { start, next } = graph[best].node else { return None };
    let (&Node::Apply(Op::Pick(order, extreme), ref pair), &Node::Given(sentinel)) =
        (&graph[next].node, &graph[start].node)
    else {
        return None;
    };
    let key = pair[1 - pair.iter().position(|&own| own == best)?];
    let Range { low, high } = widths.range(graph, key);
    let is_beaten = |order: Order| {
        let value = match order {
            Order::Unsigned => sentinel.constant_bits().map(i128::from).filter(|_| low >= 0),
            _ => sentinel.signed_constant().map(i128::from),
        };
        value.is_some_and(|value| if extreme == Extreme::Min { value > high } else { value < low })
    };
    (is_beaten(order) && widths.common(graph, &[key]).bits < widths.common(graph, &[key, best]).bits).then_some(())?;
    let worst = sentinel.ty().constant(if extreme == Extreme::Min { high } else { low } as u64);
    let mut starts = vec![(best, graph.given(worst))];
    for compare in users(graph, all, best).into_iter().filter(|&user| user != next) {
        let Node::Apply(Op::Compare(order, outcomes), ref operands) = graph[compare].node else { return None };
        (operands.contains(&key) && is_beaten(order)).then_some(())?;
        let outcomes = if operands[0] == key { outcomes } else { outcomes.swapped() };
        let holds = outcomes.contains(extreme.better());
        if holds != outcomes.contains(Outcomes::EQUAL) {
            for select in users(graph, all, compare) {
                starts.push(first_payload(graph, all, best, select, holds)?);
            }
        }
    }
    Some(starts)
}

/// The payload that `select` keeps, and what it takes in the first turn, in which its condition `holds` or not.
fn first_payload(graph: &mut Graph, all: &[Id], best: Id, select: Id, holds: bool) -> Option<(Id, Id)> {
    let Node::Apply(Op::Select, ref operands) = graph[select].node else { return None };
    let (level, taken, kept) = (graph[best].level, operands[2 - usize::from(holds)], operands[1 + usize::from(holds)]);
    let is_own = matches!(graph[kept].node, Node::Carried { next, .. } if next == select) && graph[kept].level == level;
    let polynomial = graph.polynomial(taken).with(graph.levels[level].turn, 0);
    let is_known = graph[taken].spread != Spread::Varying && graph.level_of(&polynomial) != level;
    (is_own && is_known && !graph[taken].ty.is_bool() && users(graph, all, kept) == [select]).then_some(())?;
    Some((kept, graph.formula(Form { polynomial, is_exact: graph.is_exact(taken) }, graph[taken].ty)))
}
