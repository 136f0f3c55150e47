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
pub mod flow;
pub mod operation;
mod pair;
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
use crate::llvm::{Block, Location, Scev, Value};
use crate::plan::Plan;
use flow::Flow;
use std::collections::HashMap;

/// The values of symbolic expressions, computed in front of the loop.
type Expanded = HashMap<Scev, Value>;

/// A loop whose invariants are computed, so that LLVM's analyses are no longer needed for it.
pub struct Prepared<'a> {
    selection: Selection<'a>,
    plan: Plan,
    preheader: Block,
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
        Self { location: graph.subject.location(), selection, plan, preheader, expanded, failures, phis }
    }

    /// Whether the loop is still what was analyzed. Computing a later loop's invariants can add a counter to it.
    pub fn is_intact(&self) -> bool {
        self.selection.body.blocks[0].phis().count() == self.phis
    }

    /// Rewrites the loop. Returns the blocks to [`tidy`] once every loop of the function is rewritten.
    pub fn emit(self) -> Vec<Block> {
        let flow = Flow::replacing_exit_of(self.preheader, self.selection.body.blocks[0], self.location);
        entry::emit(&flow, &self);
        flow.finish()
    }
}

/// Removes what emission left behind that does nothing.
pub fn tidy(blocks: &[Block]) {
    blocks.iter().rev().for_each(|block| block.simplify());
}
