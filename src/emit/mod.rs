//! Turns a plan into IR. Nothing here can refuse.
//!
//! Vector code only decides which iterations can be skipped; copies of the original body compute every result. The
//! original loop stays as it is, for short inputs.

mod ahead;
mod block;
mod commit;
mod driver;
pub mod flow;
pub mod operation;
mod pair;
mod records;
mod replay;
mod scan;
mod screen;
mod search;
mod window;

use crate::analysis::{Contest, Selection, Strategy};
use crate::expr::{Affine, Node, Step};
use crate::llvm::{Block, IntPredicate, Location, Predicate, Scev, Value};
use crate::plan::Plan;
use ahead::Ahead;
use flow::{Flow, REWRITTEN, Var};
use replay::Replay;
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
    /// Each is true if something that the analysis took for granted does not hold.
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
        let predicates: Vec<Predicate> =
            body.predicates.iter().copied().chain(graph.predicates(&needs.nodes)).collect();
        let failures = predicates
            .into_iter()
            .map(|predicate| graph.unit.expand_failure(predicate, preheader.terminator()))
            .collect();
        Self { location: graph.subject.location(), selection, plan, preheader, expanded, failures, phis }
    }

    /// Whether the loop is still what was analyzed. Computing a later loop's invariants can add a counter to it.
    pub fn is_intact(&self) -> bool {
        self.selection.body.blocks[0].phis().count() == self.phis
    }

    /// Rewrites the loop. Returns the blocks to [`tidy`] once every loop of the function is rewritten.
    pub fn emit(self) -> Vec<Block> {
        let (Selection { graph, body, model, .. }, plan) = (&self.selection, &self.plan);
        let header = body.blocks[0];
        let flow = Flow::replacing_exit_of(self.preheader, header, self.location);
        // With no count, the long path is only left by an exit.
        let last = body.last.map_or(flow.number(i64::MAX), |last| flow.resize(self.expanded[&last], flow.word));
        let last = if model.exits.is_empty() && model.bounds.is_empty() { last } else { flow.freeze(last) };
        let mut ahead = Ahead::new(&flow, &self.selection, plan, &self.expanded);
        let length =
            self.selection.length_hint().map_or(last, |bound| window::reach(&mut ahead, bound, flow.number(0)).1);
        let fewer = |count: u32| flow.below(length, flow.number(count.div_ceil(model.unroll).into()));
        let any = |first: Value, failure: Value| flow.or(first, flow.freeze(failure));
        let (replay, original) =
            (Replay::new(&flow, &self.selection, &self.expanded, self.preheader), flow.label("original"));
        let entries: Vec<(Value, Var)> = replay.entries(self.preheader);
        let is_short = self.failures.iter().copied().fold(fewer(plan.pairs().next().unwrap_or(plan.threshold)), any);
        // Only on the short path does a taken branch count.
        flow.goto_if(is_short, original).weigh_branch(2, 1);
        if let Strategy::Scan(scan) = &self.selection.strategy
            && let Some(widest) = plan.pairs().last()
        {
            flow.when(fewer(2 * widest + 1), || {
                let winner = self.pair_winner(&flow, &scan.contests[0], last);
                leave_vectors(&flow, plan);
                replay.winners(vec![winner]);
                entries.iter().for_each(|&(phi, entry)| flow.set(entry, replay.entry_value(phi, last)));
                flow.goto(original);
            });
            flow.goto_if(fewer(plan.threshold), original);
        }
        let strides = graph.assumed_steps.iter().map(|&(step, assumed)| {
            flow.compare(IntPredicate::NE, self.expanded[&step], step.ty().constant(assumed as u64))
        });
        let too_few = if plan.worthwhile > plan.threshold { fewer(plan.worthwhile) } else { flow.word.int(1).zero() };
        let is_hopeless = strides.fold(too_few, any);
        driver::emit(Ahead::new(&flow, &self.selection, plan, &self.bases(&flow)), replay, last, is_hopeless);
        flow.place(original);
        entries.iter().for_each(|&(phi, entry)| phi.set_incoming_from(self.preheader, flow.get(entry)));
        flow.goto(header);
        header.replace_phi_block(self.preheader, original);
        let back_edge = body.latch.terminator();
        back_edge.flag_loop(REWRITTEN);
        // Unrolled or vectorized, a loop that only runs a few times would just save more registers on entry.
        if self.failures.is_empty() && plan.pairs().next().is_some() {
            back_edge.flag_loop("llvm.loop.unroll.disable");
            back_edge.set_loop_property("llvm.loop.isvectorized");
        }
        flow.finish()
    }

    /// The winner of a loop that two vectors cover.
    fn pair_winner(&self, flow: &Flow, contest: &Contest, last: Value) -> Value {
        let count = flow.mul(last, flow.number(self.selection.model.unroll.into()));
        let (winner, found) = (flow.var("winner", count), flow.label("paired"));
        let plans: Vec<Plan> = self.plan.pairs().map(|lanes| Plan { lanes, ..self.plan }).collect();
        for (index, plan) in plans.iter().enumerate() {
            let fits = flow.below(count, flow.number((2 * plan.lanes + 1).into()));
            flow.when(if index + 1 == plans.len() { fits.ty().constant(1) } else { fits }, || {
                let mut ahead = Ahead::new(flow, &self.selection, plan, &self.expanded);
                ahead.broadcast();
                flow.set(winner, pair::winner(&ahead, contest, count));
                flow.goto(found);
            });
        }
        flow.place(found);
        flow.get(winner)
    }

    /// The invariants for vector code. LLVM takes a load past the end of an object for undefined, so where that can
    /// happen it must not know the object.
    fn bases(&self, flow: &Flow) -> Expanded {
        let Selection { graph, needs, speculates, .. } = &self.selection;
        let mut bases = self.expanded.clone();
        for (start, _) in
            needs.streams.iter().filter(|_| *speculates).filter_map(|stream| graph.as_counter(stream.address))
        {
            if bases[&start.base] == self.expanded[&start.base] {
                bases.insert(start.base, flow.launder(self.expanded[&start.base]));
            }
        }
        bases
    }
}

/// x86 code must clear the upper halves of the vector registers when it is done with them. Left to itself, the back
/// end does that on return, where the short path pays for it too.
fn leave_vectors(flow: &Flow, plan: &Plan) {
    if let Some(intrinsic) = plan.target.family.leave_wide_vectors.filter(|_| plan.target.vector_bits > 128) {
        flow.intrinsic(intrinsic, flow.word.void(), &[]);
    }
}

/// Removes what emission left behind that does nothing.
pub fn tidy(blocks: &[Block]) {
    blocks.iter().rev().for_each(|block| block.simplify());
}
