//! Rewrites the accepted loops of one function.

use super::entry;
use super::prepared::Prepared;
use crate::llvm::{Block, Unit, Value};
use crate::vector::Flow;
use std::collections::HashSet;

/// Rewrites `loops`. With `may_be_in_walk`, the pass may be running inside a walk over the call graph.
pub fn rewrite(unit: &Unit, loops: &[Prepared], may_be_in_walk: bool) {
    let outlined = loops.iter().filter(|prepared| !prepared.selection.graph.has_work);
    outlined.for_each(|prepared| extend_lifetimes(unit, &prepared.selection.body.blocks));
    for prepared in loops {
        let header = prepared.selection.body.blocks[0];
        let flow = Flow::replacing_exit_of(unit, prepared.preheader, header, prepared.location);
        entry::emit(&flow, prepared, may_be_in_walk);
        unit.tidy(flow.finish());
    }
}

/// Only a slot's own function can mark its lifetime, so one that a loop marks now lives as long as the function runs.
fn extend_lifetimes(unit: &Unit, blocks: &[Block]) {
    let is_marker = |value: &Value| value.intrinsic().is_some_and(|name| name.starts_with("llvm.lifetime."));
    let marked = |marker: Value| marker.operands().last();
    let slots: HashSet<Value> =
        blocks.iter().flat_map(|block| block.instructions()).filter(is_marker).filter_map(marked).collect();
    // A slot that was optimized away leaves poison, whose users are not listed.
    let own = blocks.iter().flat_map(|block| block.instructions());
    let others = slots.into_iter().filter(|slot| slot.opcode().is_some()).flat_map(Value::users);
    own.chain(others).filter(is_marker).collect::<HashSet<Value>>().into_iter().for_each(|marker| unit.erase(marker));
}
