//! The scan of a run that two overlapping vectors cover: no loop, and no branch that depends on the keys.

use super::ahead::Ahead;
use super::bare;
use super::block::{Keys, Vectors};
use super::operation::pick;
use super::replay::Replay;
use super::search::winning_lane;
use crate::analysis::Contest;
use crate::llvm::{Block, IntPredicate, Opcode, Value};

/// The iteration to replay among the first `count`, which are from `size` to twice as many, or -1. Jumps to `unknown`
/// if only the original loop can tell.
pub fn winner(ahead: &Ahead, replay: &Replay, contest: &Contest, size: u32, count: Value, unknown: Block) -> Value {
    let (flow, rule, keys) = (ahead.flow, contest.rule, Keys::of_contest(ahead, contest));
    let second = flow.minus(count, size);
    let mut halves = [flow.number(0), second].map(|at| Vectors::new(ahead, at, size));
    let [first, other] = halves.each_mut().map(|half| keys.best(ahead, half));
    let best = keys.convert(ahead, keys.overall(ahead, pick(flow, keys.order, keys.extreme, first, other)));
    if let Some(bare) = contest.bare {
        bare::update(ahead, replay, bare, keys, best, unknown);
        return flow.number(-1);
    }
    let mut masks = halves.map(|mut half| half.bits(ahead, &|lanes| keys.equal(ahead, lanes, best)));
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
