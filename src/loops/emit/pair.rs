//! The scan of a run that two overlapping vectors cover: no loop, and no branch that depends on the keys.

use super::ahead::Ahead;
use super::bare;
use super::block::{Keys, Vectors};
use super::replay::Replay;
use super::search::winning_lane;
use crate::llvm::{IntPredicate, Value};
use crate::loops::legality::{Recurrence, Strategy};
use crate::loops::plan::Plan;
use crate::vector::pick;

/// The iteration to replay among the first `count`, or -1. The plan has a pair for that many.
pub fn winner(whole: &Ahead, replay: &Replay, count: Value) -> Value {
    let (flow, Strategy::Scan(scan)) = (whole.flow, &whole.selection.strategy) else {
        unreachable!("a screen has no pairs")
    };
    let (winner, found) = (flow.var("winner", flow.number(-1)), flow.label("paired"));
    for size in whole.plan.pairs() {
        let fits = flow.below(count, flow.number((2 * size + 1).into()));
        flow.when(if Some(size) == whole.plan.pairs().last() { fits.ty().constant(1) } else { fits }, || {
            let plan = Plan { lanes: size.min(whole.plan.lanes), starts_records_early: false, ..*whole.plan };
            let mut ahead = whole.resized(&plan);
            ahead.broadcast();
            let (recurrence, second) = (&scan.recurrences[0], flow.minus(count, size));
            let keys = Keys::of_recurrence(&ahead, recurrence);
            let mut halves = [flow.number(0), second].map(|at| Vectors::new(&ahead, at, size));
            let [first, other] = halves.each_mut().map(|half| keys.best(&ahead, half));
            let best = keys.convert(&ahead, keys.overall(&ahead, pick(flow, keys.order, keys.extreme, first, other)));
            recurrence.bare.into_iter().for_each(|bare| bare::update(&ahead, replay, bare, keys, best, found));
            flow.set(winner, search(&ahead, recurrence, keys, halves, best, second, count));
            flow.goto(found);
        });
    }
    flow.place(found);
    flow.get(winner)
}

/// The winner in two halves, of which the other starts at `second`.
fn search(
    ahead: &Ahead,
    recurrence: &Recurrence,
    keys: Keys,
    halves: [Vectors; 2],
    best: Value,
    second: Value,
    count: Value,
) -> Value {
    let flow = ahead.flow;
    let mut masks = halves.map(|mut half| half.bits(ahead, &|lanes| keys.equal(ahead, lanes, best)));
    if ahead.descends {
        masks.reverse();
    }
    // One bit for each iteration, in lane order.
    let hits = flow.or(masks[0], flow.shl(masks[1], second));
    let winner = winning_lane(ahead, hits, count, recurrence.rule.tie);
    if keys.is_total() {
        return winner;
    }
    flow.select(flow.compare(IntPredicate::EQ, hits, flow.number(0)), flow.number(-1), winner)
}
