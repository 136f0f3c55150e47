//! Skips the blocks of a scan whose estimate cannot win, for keys that have no min instruction.
//!
//! ```text
//! threshold = just worse than the run's last keys    // or on sorted data each block is the best so far
//! for each block:
//!     if its estimate does not beat the threshold: skip it
//!     take it, and after several such blocks in a row ever more that follow; lower the threshold
//! ```

use super::ahead::Ahead;
use super::block::{Keys, Vectors};
use super::sweep::{Counted, Run, sweep_evenly};
use super::tracker::Tracker;
use crate::llvm::{IntPredicate, Value};
use crate::loops::plan::Estimate;
use crate::vector::{Extreme, Order, Outcomes, Tie, Var, compare, pick};

/// The most blocks in a row that are taken without an estimate, after estimates that skipped nothing.
const MOST_UNESTIMATED: i64 = 63;
/// The most vectors in one turn of the loop that takes a block.
const MOST_VECTORS: u32 = 4;

/// The best keys of the block from `at` on. A loop keeps the code small, since most blocks do not come here.
fn exactly(ahead: &Ahead, keys: Keys, at: Value) -> Value {
    let (flow, plan) = (ahead.flow, ahead.plan);
    let (bests, block) = (flow.var("exact", keys.nothing), Counted { from: at, count: flow.number(plan.block.into()) });
    let size = plan.group.min(MOST_VECTORS * plan.lanes);
    sweep_evenly(ahead, "group", block, size, false, |at| {
        let group = keys.best(ahead, &mut Vectors::new(ahead, at, size));
        flow.set(bests, pick(flow, keys.order, keys.extreme, flow.get(bests), group));
    });
    flow.get(bests)
}

/// The same for floats whose estimate is exact unless it is a NaN.
pub fn unless_nan(ahead: &Ahead, keys: Keys, at: Value) -> Value {
    let (flow, known) = (ahead.flow, ahead.flow.label("known"));
    let estimated = keys.estimated(ahead, &mut Vectors::new(ahead, at, ahead.plan.block), Estimate::KeepingNan);
    let (bests, is_nan) =
        (flow.var("bests", estimated), compare(flow, Order::Float, Outcomes::UNORDERED, estimated, estimated));
    flow.goto_if(flow.not(flow.any(is_nan)), known).weigh_branch(99, 1);
    flow.set(bests, exactly(ahead, keys, at));
    flow.place(known);
    flow.get(bests)
}

/// One recurrence's variables in the loop over blocks.
pub struct Estimates<'t> {
    tracker: &'t Tracker<'t>,
    estimate: Estimate,
    /// What a block must beat, or tie if the last of equals wins.
    threshold: Var,
    /// How many blocks go without an estimate, and how many will if the next one skips nothing.
    unestimated: Var,
    streak: Var,
}

impl<'t> Estimates<'t> {
    /// The variables for `run`, if the keys have an estimate.
    pub fn new(ahead: &Ahead, tracker: &'t Tracker, run: Run, may_end_early: bool) -> Option<Self> {
        let (flow, keys) = (ahead.flow, tracker.keys);
        let estimate = keys.estimate.filter(|estimate| matches!(estimate, Estimate::Pieces { .. }))?;
        let mut threshold = keys.nothing;
        if !may_end_early {
            let worsen = if keys.extreme == Extreme::Min { "add" } else { "sub" };
            let last = keys.of(ahead, &mut ahead.at(flow.minus(run.to, ahead.plan.lanes)));
            let slack = keys.ty.constant((tracker.recurrence.rule.tie == Tie::First).into());
            threshold =
                flow.intrinsic(&format!("llvm.{}{worsen}.sat", keys.order.signedness()), keys.ty, &[last, slack]);
        }
        Some(Self {
            tracker,
            estimate,
            threshold: flow.var("threshold", threshold),
            unestimated: flow.var("unestimated", flow.number(1)),
            streak: flow.var("streak", flow.number(0)),
        })
    }

    /// Hands `take` the best keys of the block from `at` on, unless it is skipped.
    pub fn visit(&self, ahead: &Ahead, at: Value, take: impl FnOnce(Value)) {
        let (flow, plan, Tracker { keys, recurrence, bests, .. }) = (ahead.flow, ahead.plan, self.tracker);
        let (skip, exact) = (flow.label("skip"), flow.label("exact"));
        let is_zero = |var: Var| flow.compare(IntPredicate::EQ, flow.get(var), flow.number(0));
        flow.goto_unless(is_zero(self.unestimated), exact);
        let estimated =
            keys.convert(ahead, keys.estimated(ahead, &mut Vectors::new(ahead, at, plan.block), self.estimate));
        let ties = if recurrence.rule.tie == Tie::Last { Outcomes::EQUAL } else { Outcomes::empty() };
        let outcomes = keys.extreme.better() | ties;
        let may_win = compare(flow, keys.order, outcomes, estimated, flow.get(self.threshold));
        let streak = flow.get(self.streak);
        flow.set(self.streak, flow.number(0));
        flow.goto_if(flow.not(flow.any(may_win)), skip).weigh_branch(16, 1);
        flow.set(self.unestimated, flow.plus(streak, 1));
        flow.set(self.streak, flow.min(flow.plus(flow.add(streak, streak), 1), flow.number(MOST_UNESTIMATED)));

        flow.place(exact);
        take(exactly(ahead, *keys, at));
        flow.set(self.unestimated, flow.minus(flow.get(self.unestimated), 1));
        flow.when(is_zero(self.unestimated), || {
            let lower = pick(flow, keys.order, keys.extreme, flow.get(self.threshold), flow.get(*bests));
            flow.set(self.threshold, keys.overall(ahead, lower));
        });
        flow.place(skip);
    }
}
