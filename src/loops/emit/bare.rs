//! A recurrence whose whole state is one value that follows from the best key, such as a maximum with no position.
//!
//! Equal keys have the same bits unless they are zeros, so it needs no winner.

use super::ahead::Ahead;
use super::block::Keys;
use super::replay::Replay;
use crate::llvm::{Block, Value};
use crate::loops::legality::Bare;
use crate::vector::{Order, Outcomes, compare};

/// Gives the state what an iteration with the key in every lane of `best` leaves, and jumps to `done`. Goes on instead
/// if that key is a zero, or may be no iteration's.
pub fn update(ahead: &Ahead, replay: &Replay, bare: Bare, keys: Keys, best: Value, done: Block) {
    let search = ahead.flow.label("search");
    let (flow, key) = (ahead.flow, ahead.flow.extract(best, 0));
    flow.goto_if(flow.not(keys.is_real(ahead, best)), search).weigh_branch(1, 99);
    flow.goto_if(compare(flow, Order::Float, Outcomes::EQUAL, key, key.ty().zero()), search).weigh_branch(1, 9);
    let (mut iteration, state) = (ahead.afresh(), replay.state(bare.phi));
    iteration.define(keys.key, key);
    iteration.define(bare.before, flow.get(state));
    flow.set(state, iteration.scalar(bare.after));
    flow.goto(done);
    flow.place(search);
}
