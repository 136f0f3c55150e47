//! The quick test of every loop, which needs none of LLVM's analyses: does each iteration hold a search?

use crate::llvm::{Loop, Opcode, Unit, Value};
use crate::vector::REWRITTEN;
use crate::vector::candidate::{may_select, orders, selects_state};

const MOST_INSTRUCTIONS: usize = 600;
const MOST_LOOPS: usize = 8;

/// How a search is spelled.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Search {
    /// As a loop.
    Rolled,
    /// As a row of selects, of which some keep a position.
    Unrolled,
}

/// The instructions of a loop, in no useful order.
pub fn instructions(subject: Loop) -> impl Iterator<Item = Value> {
    subject.blocks().flat_map(|block| block.instructions())
}

fn nested(subject: Loop) -> Vec<Loop> {
    subject.inner_loops().into_iter().flat_map(|inner| [vec![inner], nested(inner)].concat()).collect()
}

/// The search in each iteration of `outer`, if there may be one.
pub fn search(unit: &Unit, outer: Loop) -> Option<Search> {
    instructions(outer).nth(MOST_INSTRUCTIONS).is_none().then_some(())?;
    let inner = nested(outer);
    let is_done = |own: &Loop| own.property(REWRITTEN).is_some() || own.property("llvm.loop.isvectorized") == Some(1);
    (inner.len() < MOST_LOOPS && !is_done(&outer) && !inner.iter().any(is_done)).then_some(())?;
    if inner.into_iter().any(|own| selects_state(own, &unit.loop_blocks(own))) {
        return Some(Search::Rolled);
    }
    // A select of a number that is not compared, or of what such a select has chosen.
    let is_position = |value: Value| {
        let is_compared = |arm: Value| arm.first_users(8).into_iter().any(|user| orders(user) && outer.defines(user));
        value.is(Opcode::LLVMSelect) && value.ty().is_int() && value.ty().bits() > 1 && !is_compared(value)
    };
    let follows = |value: Value| {
        let is_first = |arm: Value| arm.is(Opcode::LLVMZExt) && arm.operand(0).ty().is_bool();
        value.is(Opcode::LLVMSelect) && value.operands().skip(1).any(|arm| is_position(arm) || is_first(arm))
    };
    let has_chain = instructions(outer).any(follows) && instructions(outer).filter(|&own| orders(own)).nth(1).is_some();
    (has_chain && !may_select(outer, &unit.loop_blocks(outer))).then_some(Search::Unrolled)
}
