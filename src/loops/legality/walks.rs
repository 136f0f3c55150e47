//! When rows and lists can be read whole.
//!
//! | the original | what is read of a row | of a query or a list |
//! | --- | --- | --- |
//! | reads all of each | all | all |
//! | may give a sum up | up to the next row, whose start it reads; or within a page | all, once *reached* |
//! | may exit or work | within a page | as above |

use super::needs::Needs;
use crate::loops::graph::{Assumption, Fact, Graph, Id, LONGEST_ROW, Node, Row};
use crate::loops::model::{Body, Model, Walk};
use crate::vector::{Op, Order, Outcomes, PAGE, Refusal, Target};

/// The most bytes from one row to the next where only a page is read at a time: it should hold two vectors of rows.
const WIDEST_PAGED: u32 = PAGE / 16;

/// The walks that are made ahead.
pub fn needed<'m>(model: &'m Model, needs: &Needs) -> Vec<&'m Walk> {
    model.walks.iter().filter(|walk| needs.nodes.contains(&walk.first)).collect()
}

fn bytes(graph: &mut Graph, walk: &Walk) -> Id {
    let each = graph.constant(graph.ty(walk.count), walk.step as u64);
    graph.apply(Op::Mul, graph.ty(walk.count), &[walk.count, each])
}

/// Whether `low <= value <= high`, as unsigned numbers.
fn is_within(graph: &mut Graph, low: Id, value: Id, high: u32) -> Id {
    let high = graph.constant(graph.ty(value), high.into());
    let [above, below] = [(low, value), (value, high)]
        .map(|(left, right)| graph.compare(Order::Unsigned, Outcomes::LESS | Outcomes::EQUAL, left, right));
    graph.and(above, below)
}

/// Whether rows that may be given up lie one after the other, and the original reads the start of each. Rows with a
/// constant step and a length that is not, such as a sliding window, mostly overlap.
fn lies_between(graph: &mut Graph, body: &Body, model: &Model, walk: &Walk) -> Option<Id> {
    let (step, bytes) = (graph.step(walk.first)?, bytes(graph, walk));
    let may_overlap = graph.as_constant(step).is_some() && graph.as_constant(bytes).is_none();
    let is_steady = model.last_runs_whole(body) && !model.assumes(|traits| traits.may_pause);
    Some(is_within(graph, bytes, step, PAGE)).filter(|&holds| is_steady && !may_overlap && holds != Graph::FALSE)
}

/// Whether some row can only be read within a page, although the loop has no exit.
pub fn are_paged(graph: &mut Graph, body: &Body, model: &Model, needs: &Needs) -> bool {
    let mut walks = needed(model, needs).into_iter();
    walks.any(|walk| walk.may_stop && graph.moves(walk.first) && lies_between(graph, body, model, walk).is_none())
}

/// What must be tested for all to be read whole. With `past_exit`, the original may not get to later rows.
pub fn assumptions(
    graph: &mut Graph,
    body: &Body,
    model: &Model,
    target: &Target,
    needs: &Needs,
    past_exit: Option<Assumption>,
) -> Result<Vec<Assumption>, Refusal> {
    let is_guarded = |&id: &Id| matches!(graph.node(id), Node::Row(.., operands) if operands[Row::WHEN] != Graph::TRUE);
    let (is_guarded, mut all) = (needs.nodes.iter().any(is_guarded), Vec::new());
    for walk in needed(model, needs) {
        if (graph.states(walk.first) | graph.states(walk.count)) & !graph.held != 0 || graph.moves(walk.count) {
            return Err(Refusal::ConditionalLoad);
        }
        if !graph.moves(walk.first) {
            if walk.may_stop {
                // A count that is only a bound may be so large that its bytes wrap.
                let one = graph.constant(graph.ty(walk.count), 1);
                let is_short = is_within(graph, one, walk.count, LONGEST_ROW as u32);
                all.extend([model.assumption_of(graph, is_short.is(true)), reached(graph, model, target, walk)?]);
            }
            continue;
        }
        let holds = match past_exit {
            None if !walk.may_stop => continue,
            _ if is_guarded || walk.surely != Graph::TRUE => None,
            None => lies_between(graph, body, model, walk),
            Some(Assumption::WithinPage) => graph.step(walk.first).map(|step| {
                let one = graph.constant(graph.ty(step), 1);
                is_within(graph, one, step, WIDEST_PAGED)
            }),
            Some(_) => return Err(Refusal::Tagged),
        };
        match holds.ok_or(Refusal::ConditionalLoad)? {
            Graph::TRUE => {}
            Graph::FALSE => return Err(Refusal::RowLength),
            condition => all.push(model.assumption_of(graph, Fact { condition, holds: true })),
        }
    }
    Ok(all)
}

fn reached(graph: &mut Graph, model: &Model, target: &Target, walk: &Walk) -> Result<Assumption, Refusal> {
    // A witness says nothing of a walk from another address. Work clears it.
    let may_move = !graph.has_work && !model.writes.is_empty() && model.loads(graph, walk.first);
    let (&[load], false) = (&walk.instructions[..], may_move) else { return Err(Refusal::ConditionalLoad) };
    let (word, pointer, bytes) = (graph.ty(walk.count), graph.ty(walk.first), bytes(graph, walk));
    let plus = |graph: &mut Graph, address: Id, bytes: i64| {
        let bytes = graph.constant(word, bytes as u64);
        graph.apply(Op::Offset, pointer, &[address, bytes])
    };
    let end = graph.apply(Op::Offset, pointer, &[walk.first, bytes]);
    let last = plus(graph, end, -walk.step);
    let furthest = plus(graph, last, i64::from(load.ty().bytes()) - 1);
    let ends = [walk.first, furthest].map(|address| graph.apply(Op::PtrToInt, word, &[address]));
    let (differences, page) = (graph.apply(Op::Xor, word, &ends), graph.constant(word, PAGE.into()));
    let is_first_read = walk.surely == Graph::TRUE && !target.family.may_tag_memory;
    let near =
        if is_first_read { graph.compare(Order::Unsigned, Outcomes::LESS, differences, page) } else { Graph::FALSE };
    // A query is short and so mostly near, and a witness would slow its inner loop.
    let is_enough = is_first_read && !graph.has_work;
    Ok(if is_enough { model.assumption_of(graph, near.is(true)) } else { Assumption::Reached { load, last, near } })
}

/// Whether no store of the model can touch what `walks` read. A walk has no span to test.
pub fn are_apart(graph: &Graph, model: &Model, walks: Vec<&Walk>) -> bool {
    let stores = || model.writes.iter().flat_map(|write| &write.instructions);
    let mut loads = walks.into_iter().flat_map(|walk| &walk.instructions);
    loads.all(|&load| stores().all(|&store| graph.unit.never_overlap(store, load)))
}
