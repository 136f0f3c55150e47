//! Turns a plan into IR. Nothing here can refuse.
//!
//! Vector code only decides which iterations can be skipped; copies of the original body compute every result but a
//! [bare] one. The original loop stays as it is, for short inputs.

mod ahead;
mod bare;
mod block;
mod commit;
mod driver;
mod entry;
mod estimate;
mod exits;
pub mod flow;
pub mod operation;
mod pair;
mod readable;
mod records;
mod replay;
mod scan;
mod screen;
mod search;
mod sweep;
mod tracker;
mod unmask;
mod window;

pub use unmask::unmask;

use crate::analysis::Selection;
use crate::expr::{Affine, Node, Step};
use crate::llvm::{Block, Location, Loop, Region, Scev, Stage, Unit, Value};
use crate::plan::Plan;
use flow::Flow;
use std::collections::{HashMap, HashSet};

/// The values of symbolic expressions, computed in front of the loop.
type Expanded = HashMap<Scev, Value>;

/// A loop whose invariants are computed, so that LLVM's analyses are no longer needed for it.
pub struct Prepared<'a> {
    selection: Selection<'a>,
    plan: Plan,
    preheader: Block,
    /// The latch of the loop around it.
    outer_latch: Option<Block>,
    location: Option<Location>,
    expanded: Expanded,
    /// Each is true if something that the loop's count rests on does not hold.
    failures: Vec<Value>,
    phis: usize,
}

impl<'a> Prepared<'a> {
    /// Computes the invariants at the end of `preheader`. Changes no control flow.
    pub fn new(selection: Selection<'a>, plan: Plan, preheader: Block) -> Self {
        let Selection { graph, body, needs, .. } = &selection;
        let mut wanted: Vec<Scev> =
            body.last.into_iter().chain(graph.assumed_steps.iter().map(|step| step.0)).collect();
        wanted.extend(body.inductions.iter().flat_map(|&(_, start, step)| [start, step]));
        for &id in &needs.nodes {
            if let Node::Affine(Affine { start, step }) = *graph.node(id) {
                wanted.push(start.base);
                wanted.extend(if let Step::Runtime(step) = step { Some(step) } else { None });
            }
        }
        let phis = body.blocks[0].phis().count();
        let mut expanded = Expanded::new();
        for scev in wanted {
            expanded.entry(scev).or_insert_with(|| graph.unit.expand(scev, preheader.terminator()));
        }
        let failures = body
            .predicates
            .iter()
            .map(|&predicate| graph.unit.expand_failure(predicate, preheader.terminator()))
            .collect();
        let outer_latch = graph.unit.loops_around(preheader).next().and_then(Loop::latch);
        Self { outer_latch, location: graph.subject.location(), selection, plan, preheader, expanded, failures, phis }
    }

    /// Whether the loop is still what was analyzed. Computing a later loop's invariants can add a counter to it.
    pub fn is_intact(&self) -> bool {
        self.selection.body.blocks[0].phis().count() == self.phis
    }

    /// Rewrites the loop. Returns its long path and its other new blocks.
    fn emit(self) -> (Region, Vec<Block>) {
        let header = self.selection.body.blocks[0];
        let long = Flow::apart(header, self.location);
        let flow = Flow::replacing_exit_of(self.preheader, header, self.location);
        let result = entry::emit(&flow, &long, &self);
        (Region { blocks: long.finish(), result, vector_bits: self.plan.target.vector_bits }, flow.finish())
    }
}

/// Rewrites loops of one function.
pub fn all(unit: &Unit, stage: Stage, loops: Vec<Prepared>) {
    let stays_apart = unit.can_outline(stage);
    loops.iter().for_each(|prepared| extend_lifetimes(&prepared.selection.body.blocks));
    let emitted: Vec<(Region, Vec<Block>)> = loops.into_iter().map(Prepared::emit).collect();
    // Tidying one loop can delete invariants of another, so it comes last.
    emitted.iter().flat_map(|(region, _)| &region.blocks).rev().for_each(|block| block.simplify());
    emitted.iter().for_each(|(region, _)| unit.outline(region, stays_apart));
    emitted.iter().flat_map(|(_, blocks)| blocks).rev().for_each(|block| block.simplify());
}

/// Only a slot's own function can mark its lifetime, so one that a loop marks now lives as long as the function runs.
fn extend_lifetimes(blocks: &[Block]) {
    let is_marker = |value: &Value| value.intrinsic().is_some_and(|name| name.starts_with("llvm.lifetime."));
    let marked = |marker: Value| marker.operands().last();
    let slots: HashSet<Value> =
        blocks.iter().flat_map(|block| block.instructions()).filter(is_marker).filter_map(marked).collect();
    // A slot that was optimized away leaves poison, whose users are not listed.
    let own = blocks.iter().flat_map(|block| block.instructions());
    let others = slots.into_iter().filter(|slot| slot.opcode().is_some()).flat_map(Value::users);
    own.chain(others).filter(is_marker).collect::<HashSet<Value>>().into_iter().for_each(Value::erase);
}
