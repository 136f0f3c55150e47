//! When each block of an iteration runs.
//!
//! An iteration that exits is never skipped, so these conditions may pretend that it goes on. That keeps a test for
//! an exit from guarding everything behind it.

use crate::llvm::Block;
use crate::loops::graph::{Graph, Id};
use crate::vector::Refusal;
use rustc_hash::FxHashMap;

/// The conditions of the blocks and edges seen so far, which are visited in reverse post-order.
#[derive(Default)]
pub struct Paths {
    /// A block's immediate dominator, and when the block runs if that does.
    dominated: FxHashMap<Block, (Block, Id)>,
    /// For each block, where it can be entered from and when that edge is taken if its source runs.
    entries: FxHashMap<Block, Vec<(Block, Id)>>,
}

impl Paths {
    /// Records that `from`, if it runs, goes to `to` when `condition` holds.
    pub fn add_edge(&mut self, from: Block, to: Block, condition: Id) {
        self.entries.entry(to).or_default().push((from, condition));
    }

    /// When `block` runs, given that `dominator` does; with none, given that the iteration starts.
    pub fn condition(&self, graph: &mut Graph, dominator: Option<Block>, mut block: Block) -> Id {
        let mut condition = Graph::TRUE;
        while let Some(&(parent, local)) = self.dominated.get(&block).filter(|_| Some(block) != dominator) {
            condition = graph.and(local, condition);
            block = parent;
        }
        condition
    }

    /// Visits a block other than the header. Returns its predecessors, each with the condition that tells its edge
    /// from the others.
    pub fn enter(&mut self, graph: &mut Graph, block: Block) -> Result<Vec<(Block, Id)>, Refusal> {
        let dominator = graph.unit.immediate_dominator(block).ok_or(Refusal::ControlFlow)?;
        let mut edges = self.entries.remove(&block).unwrap_or_default();
        for (from, condition) in &mut edges {
            let reached = self.condition(graph, Some(dominator), *from);
            *condition = graph.and(reached, *condition);
        }
        let entered = graph.any(edges.iter().map(|edge| edge.1));
        self.dominated.insert(block, (dominator, graph.normalize(entered)?));
        Ok(edges)
    }
}
