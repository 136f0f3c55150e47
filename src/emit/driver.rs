//! The loop that takes the original's place when that would run long.
//!
//! ```text
//! if (last < threshold) run the original loop
//! do {
//!     replay up to `until`                       // only after a stall
//!     open a window, or stall
//!     scan or screen it, and commit what was skipped
//!     if that stopped early, stall
//! } while (position < last)
//! replay the last turn, which leaves through the original's exit
//! ```
//!
//! A *stall* hands some iterations to the original body. Stalls that follow each other closely hand over ever longer
//! stretches, so that dense updates run at scalar speed.

use super::ahead::Ahead;
use super::flow::{Flow, Var};
use super::replay::Replay;
use super::sweep::Run;
use super::{commit, scan, screen, window};
use crate::analysis::Strategy;
use crate::llvm::{Block, IntPredicate, Value};
use std::cell::OnceCell;

/// How the stretch grows while stalls are dense: by this factor, plus the first stretch, up to the longest.
const GROWTH: i64 = 4;
const FIRST_STRETCH: i64 = 8;
const LONGEST_STRETCH: i64 = 4096;

/// The variables and labels of the loop.
pub struct Driver<'e> {
    flow: &'e Flow,
    /// The state.
    pub replay: &'e Replay<'e>,
    /// The first iteration of the last turn.
    pub last: Value,
    /// The first iteration that is neither skipped nor replayed.
    pub position: Var,
    /// The end of the last run that a guard trimmed.
    pub trimmed_to: Var,
    /// Goes on from `position`.
    pub advance: Block,
    /// The end of the stretch to replay.
    until: Var,
    /// How far the last stall replayed beyond what it had to.
    stretch: Var,
    stall: OnceCell<Block>,
    top: Block,
}

impl Driver<'_> {
    /// Hands at least `from..to` to the original body. All before `from` is done.
    pub fn stall(&self, from: Value, to: Value) {
        self.flow.set(self.position, from);
        self.flow.set(self.until, to);
        self.flow.goto(*self.stall.get_or_init(|| self.flow.label("stall")));
    }

    /// Stalls if `condition` holds.
    pub fn stall_if(&self, condition: Value, from: Value, to: Value) {
        self.flow.when(condition, || self.stall(from, to));
    }

    /// Hands exactly `from..to` to the original body, if that is not empty.
    pub fn catch_up(&self, from: Value, to: Value) {
        self.flow.when(self.flow.below(from, to), || {
            self.flow.set(self.position, from);
            self.flow.set(self.until, to);
            self.flow.goto(self.top);
        });
    }

    /// Whether any code so far stalls.
    pub fn may_stall(&self) -> bool {
        self.stall.get().is_some()
    }
}

/// Emits the long path. `last_turn` is at least the threshold.
pub fn emit<'e>(mut ahead: Ahead<'e>, replay: &'e Replay<'e>, last_turn: Value) {
    let (flow, plan, selection) = (ahead.flow, ahead.plan, ahead.selection);
    let unroll = selection.model.unroll;
    if plan.first > plan.peeled {
        replay.peel(plan.first);
    }
    let last = flow.mul(last_turn, flow.number(unroll.into()));
    let champions =
        if let Strategy::Scan(scan) = &selection.strategy { scan::champions(&ahead, scan) } else { Vec::new() };
    let driver = Driver {
        flow,
        replay,
        last,
        position: flow.var("position", flow.number(plan.first.into())),
        trimmed_to: flow.var("trimmed", flow.number(0)),
        advance: flow.label("advance"),
        until: flow.var("until", flow.number(plan.warm_up.into())),
        stretch: flow.var("stretch", flow.number(0)),
        stall: OnceCell::new(),
        top: flow.label("top"),
    };
    let (resumed, stretch) = (flow.var("resumed", flow.number(0)), driver.stretch);
    let (top, open, finish) = (driver.top, flow.label("window"), flow.label("finish"));
    flow.goto(top);

    flow.place(open);
    skip(&driver, &mut ahead, &champions);
    flow.place(driver.advance);
    let again = flow.goto_if(flow.below(flow.get(driver.position), driver.last), top);
    if !driver.may_stall() {
        again.weigh_branch(1, 99);
    }
    flow.goto(finish);

    if let Some(&stall) = driver.stall.get() {
        flow.place(stall);
        let position = flow.round_down(flow.get(driver.position), unroll);
        let longer = flow.min(
            flow.plus(flow.mul(flow.get(stretch), flow.number(GROWTH)), FIRST_STRETCH),
            flow.number(LONGEST_STRETCH),
        );
        flow.set(stretch, flow.select(flow.fewer(flow.get(resumed), position, plan.dense), longer, flow.number(0)));
        let until = flow.round_down(flow.plus(flow.add(flow.get(driver.until), flow.get(stretch)), unroll - 1), unroll);
        flow.set(driver.until, flow.min(until, driver.last));
        flow.set(driver.position, position);
        flow.goto(top);
    }

    flow.place(top);
    if driver.may_stall() || plan.warm_up != 0 {
        let (from, to) = (flow.get(driver.position), flow.get(driver.until));
        flow.goto_unless(flow.below(from, to), open);
        driver.replay.stretch(flow.divide(from, unroll), flow.divide(to, unroll));
        flow.set(driver.position, to);
        flow.set(resumed, to);
        // A hazard may have made the best worse.
        champions.iter().for_each(|&(champion, nothing)| flow.set(champion, nothing));
        flow.goto_unless(flow.below(to, driver.last), finish);
    }
    flow.goto(open);

    flow.place(finish);
}

/// Moves the position over one window, or stalls.
fn skip(driver: &Driver, ahead: &mut Ahead, champions: &[(Var, Value)]) {
    let (run, resume) = window::open(driver, ahead);
    let (flow, plan, selection) = (ahead.flow, ahead.plan, ahead.selection);
    if let Some(lead) = &selection.lead {
        // Once in a dense spell, since a scan does not help where it is ties that are dense.
        let is_second =
            flow.compare(IntPredicate::EQ, flow.get(driver.stretch), flow.number(FIRST_STRETCH * (GROWTH + 1)));
        let skip_to =
            |winners: Vec<Value>| driver.stall_if(flow.below(winners[0], run.to), winners[0], flow.plus(winners[0], 1));
        flow.when(is_second, || _ = scan::emit(ahead, driver.replay, lead, &[], run, skip_to));
    }
    // The iteration that stops a run is among the `trouble` that follow its end.
    let (end, trouble) = match &selection.strategy {
        Strategy::Scan(scan) => (
            scan::emit(ahead, driver.replay, scan, champions, run, |winners| driver.replay.winners(winners)),
            plan.block,
        ),
        Strategy::Screen(loud) => (screen::emit(ahead, *loud, run), 1),
    };
    let mut skipped = Run { from: run.from, to: end };
    if selection.model.commits() {
        skipped.to = flow.add(run.from, flow.round_down(flow.sub(end, run.from), plan.granule));
        commit::emit(ahead, driver.replay, skipped);
    }
    if selection.strategy.may_stop() {
        driver.stall_if(flow.below(end, run.to), skipped.to, flow.plus(end, trouble));
    }
    flow.set(driver.position, resume);
}
