//! Keeps a position as its distance from where each lane's search starts. All lanes then choose among the same small
//! numbers, even if the position is a pointer.

use super::demands::is_boxed;
use super::graph::{Form, Graph, Node, OUTER, Spread, is_index, lane_type};
use super::polynomial::{Id, Polynomial};
use crate::vector::Op;
use rustc_hash::FxHashMap;

/// Does that to the results of the searches among `live`.
pub fn rebase(graph: &mut Graph, live: &[Id]) {
    for &id in live {
        let (ty, turn) = (graph[id].ty, graph.levels[OUTER].turn);
        if !(matches!(graph[id].node, Node::After(_)) && graph[id].level == OUTER && is_index(ty)) {
            continue;
        }
        let sources: Vec<Polynomial> = graph.sources(id).into_iter().map(|own| graph.polynomial(own)).collect();
        let Some(first) = sources.first().map(|own| own.only(|symbol| graph[symbol].level == OUTER)) else { continue };
        let start = first.clone() - first.constant_term();
        let is_near = |source: &Polynomial| {
            let distance = source.clone() - &start;
            is_boxed(graph, &distance) && distance.step(turn) == 0.into() && graph.base(&distance).is_none()
        };
        if graph.spread_of(&start) == Spread::Linear && sources.iter().all(is_near) {
            let Node::After(inside) = graph[id].node else { continue };
            let distance = distance(graph, inside, &start, &mut FxHashMap::default());
            let distance = graph.after(distance, graph[inside].level);
            let start = graph.formula(Form { polynomial: start, is_exact: false }, ty);
            graph.define(id, Node::Apply(if ty.is_pointer() { Op::Offset } else { Op::Add }, vec![start, distance]));
        }
    }
}

/// `id - start`, chosen as `id` is.
fn distance(graph: &mut Graph, id: Id, start: &Polynomial, known: &mut FxHashMap<Id, Id>) -> Id {
    if let Some(&known) = known.get(&id) {
        return known;
    }
    let (ty, level) = (lane_type(graph[id].ty), graph[id].level);
    let own = match graph[id].node.clone() {
        Node::Apply(Op::Select, operands) => {
            let [yes, no] = [1, 2].map(|arm| distance(graph, operands[arm], start, known));
            graph.apply(Op::Select, ty, &[operands[0], yes, no])
        }
        node @ Node::Carried { start: first, next } => {
            let own = graph.fresh(node, ty, level);
            known.insert(id, own);
            let [start, next] = [first, next].map(|value| distance(graph, value, start, known));
            graph.define(own, Node::Carried { start, next });
            own
        }
        Node::After(inside) => {
            let own = distance(graph, inside, start, known);
            graph.after(own, graph[inside].level)
        }
        Node::Same(other) => distance(graph, other, start, known),
        _ => graph.formula(Form { polynomial: graph.polynomial(id) - start, is_exact: false }, ty),
    };
    known.insert(id, own);
    own
}
