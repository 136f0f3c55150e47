//! What a loop's new code needs of LLVM's analyses, which no longer describe the function once emission has begun.

use super::ahead::Expanded;
use crate::llvm::{Block, Builder, IntPredicate, Location, Loop, Scev, Value};
use crate::loops::graph::{Affine, Assumption, Node, Step, Test};
use crate::loops::legality::Selection;
use crate::loops::plan::Plan;

/// A loop whose invariants are computed.
pub struct Prepared<'a> {
    pub selection: Selection<'a>,
    /// One for each version of the long path, from the narrowest.
    pub plans: Vec<Plan>,
    pub(super) preheader: Block,
    /// The latch of the loop around it.
    pub(super) outer_latch: Option<Block>,
    pub(super) location: Option<Location>,
    pub(super) expanded: Expanded,
    /// Each is true if an assumption that is tested on entry does not hold.
    pub(super) failures: Vec<Value>,
    phis: usize,
}

impl<'a> Prepared<'a> {
    /// Computes the invariants at the end of `preheader`. Changes no control flow.
    pub fn new(selection: Selection<'a>, plans: Vec<Plan>, preheader: Block) -> Self {
        let (Selection { graph, body, nodes, .. }, end) = (&selection, preheader.terminator());
        let mut wanted: Vec<Scev> = body.last.into_iter().chain(graph.strides().map(|(stride, _)| stride)).collect();
        wanted.extend(body.inductions.iter().flat_map(|induction| [induction.start, induction.step]));
        for &id in nodes {
            if let Node::Affine(Affine { start, step }) = *graph.node(id) {
                wanted.push(start.base);
                wanted.extend(if let Step::Runtime(step) = step { Some(step) } else { None });
            }
        }
        let (phis, mut expanded) = (body.blocks[0].phis().count(), Expanded::new());
        for scev in wanted {
            expanded.entry(scev).or_insert_with(|| graph.unit.expand(scev, end));
        }
        let (location, builder) = (graph.subject.location(), Builder::before(end, graph.subject.location()));
        let failure = |assumed: Assumption| match assumed {
            Assumption::Stride { stride, value } => {
                Some(builder.compare(IntPredicate::NE, expanded[&stride], stride.ty().constant(value)))
            }
            Assumption::Counted(predicate) => Some(graph.unit.expand_failure(predicate, end)),
            // It needs no analysis, and is tested with the length.
            Assumption::Given(_) => None,
            _ => unreachable!("{assumed:?} has no test on entry"),
        };
        let failures = selection
            .assumptions()
            .filter(|assumed| assumed.traits().test == Test::Entry)
            .filter_map(failure)
            .collect();
        let outer_latch = graph.subject.parent().and_then(Loop::latch);
        Self { selection, plans, preheader, outer_latch, location, expanded, failures, phis }
    }

    /// Whether the loop is still what was analyzed. Computing a later loop's invariants can add a counter to it.
    pub fn is_intact(&self) -> bool {
        self.selection.body.blocks[0].phis().count() == self.phis
    }
}
