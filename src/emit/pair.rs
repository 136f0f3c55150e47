//! The scan of a run that two overlapping vectors cover: no loop, and no branch that depends on the keys.

use super::ahead::Ahead;
use super::block::Keys;
use super::operation::{best_lane, pick};
use super::search::winning_lane;
use crate::analysis::Contest;
use crate::expr::Order;
use crate::llvm::{IntPredicate, Opcode, Value};

/// The winner of the first `count` iterations, one to two vectors of them, or -1.
pub fn winner(ahead: &Ahead, contest: &Contest, count: Value) -> Value {
    let (flow, rule, size) = (ahead.flow, contest.rule, ahead.plan.lanes);
    let keys = Keys::of_contest(ahead, contest);
    let second = flow.minus(count, size);
    let mut vectors = [ahead.at(flow.number(0)), ahead.at(second)];
    let nothing = (keys.order == Order::Float).then_some(keys.nothing);
    let all = nothing.into_iter().chain(vectors.iter_mut().map(|lanes| keys.of(ahead, lanes)));
    let bests =
        all.reduce(|held, challenger| pick(flow, keys.order, keys.extreme, held, challenger)).expect("two vectors");
    let best = keys.convert(ahead, flow.splat(best_lane(flow, keys.order, keys.extreme, bests), size));
    let mut masks =
        vectors.map(|mut lanes| flow.resize(flow.lane_bits(keys.equal(ahead, &mut lanes, best)), flow.word));
    if ahead.descends {
        masks.reverse();
    }
    // One bit for each iteration, in lane order.
    let hits = flow.or(masks[0], flow.binary(Opcode::LLVMShl, masks[1], second));
    let winner = winning_lane(ahead, hits, count, rule.tie);
    if keys.is_total() {
        return winner;
    }
    flow.select(flow.compare(IntPredicate::EQ, hits, flow.number(0)), flow.number(-1), winner)
}
