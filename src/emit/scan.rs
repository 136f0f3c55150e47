//! The scan of one run.
//!
//! ```text
//! for each block:
//!     if it may hold a hazard: end the run in front of it
//!     in each lane: keep the best key, and the number of the block that it came from
//! best = the best lane; block = the first (or last) block that a lane with that key names
//! search from that block for the winner, and replay it
//! ```
//!
//! No branch depends on the keys until the search, so sorted data is as fast as any. Keys without a min instruction
//! are the exception: a block is first estimated, and skipped if the estimate cannot win.

use super::ahead::Ahead;
use super::block::{Keys, Vectors};
use super::flow::Var;
use super::operation::{best_lane, compare, pick, worst};
use super::replay::Replay;
use super::search::{Run, aligned_origin, find_first, find_last, sweep};
use crate::analysis::{Contest, Scan, Tie};
use crate::expr::{Extreme, Graph, Order, Outcomes};
use crate::llvm::{IntPredicate, Value};

/// The most blocks in a row that are taken without an estimate, after estimates that skipped nothing.
const MOST_UNESTIMATED: i64 = 63;

/// One contest's variables.
struct Tracker {
    keys: Keys,
    tie: Tie,
    /// In each lane, the best key so far.
    bests: Var,
    /// The best key of the run in every lane, in the keys' own order.
    best: Var,
    /// Where the search for the winner starts.
    start: Var,
}

/// Scans `run` and replays its winners. Returns where it ended: in front of a hazard, or at the end.
pub fn emit(ahead: &Ahead, replay: &Replay, scan: &Scan, run: Run) -> Value {
    let (flow, plan) = (ahead.flow, ahead.plan);
    let trackers: Vec<Tracker> = scan.contests.iter().map(|contest| Tracker::new(ahead, contest, run)).collect();
    let (end, done) = (flow.var("end", run.from), flow.label("scanned"));
    let scan_vectors = || {
        sweep(ahead, "vector", run, run.from, plan.lanes, |at, _| {
            let mut lanes = ahead.at(at);
            if scan.hazard != Graph::FALSE {
                flow.goto_if(flow.any(lanes.get(scan.hazard)), done);
            }
            for Tracker { keys, bests, .. } in &trackers {
                flow.set(*bests, pick(flow, keys.order, keys.extreme, flow.get(*bests), keys.of(ahead, &mut lanes)));
            }
        });
        flow.set(end, run.to);
        for tracker in &trackers {
            flow.set(tracker.best, tracker.keys.convert(ahead, tracker.overall(ahead)));
        }
    };
    let scan_blocks = || {
        let (origin, ended) = (aligned_origin(ahead, run.from), flow.label("ended"));
        let counters: Vec<Blocks> = trackers.iter().map(|tracker| Blocks::new(ahead, tracker)).collect();
        sweep(ahead, "block", run, origin, plan.block, |at, before| {
            let mut block = Vectors::new(ahead, at, plan.block);
            if scan.hazard != Graph::FALSE {
                flow.when(block.may_hold(ahead, scan.hazard), || {
                    flow.goto_if(flow.compare(IntPredicate::EQ, before, origin), done);
                    flow.set(end, before);
                    flow.goto(ended);
                });
            }
            trackers.iter().zip(&counters).for_each(|(tracker, blocks)| blocks.visit(ahead, tracker, &mut block, at));
        });
        flow.set(end, run.to);
        flow.place(ended);
        let scanned = Run { from: run.from, to: flow.get(end) };
        trackers.iter().zip(&counters).for_each(|(tracker, blocks)| blocks.settle(ahead, tracker, scanned, origin));
    };
    flow.either(flow.fewer(run.from, run.to, plan.block), scan_vectors, scan_blocks);
    replay_winners(ahead, replay, &trackers, Run { from: run.from, to: flow.get(end) });
    flow.place(done);
    flow.get(end)
}

impl Tracker {
    fn new(ahead: &Ahead, contest: &Contest, run: Run) -> Self {
        let (flow, rule) = (ahead.flow, contest.rule);
        let keys = Keys::new(ahead, rule.key, contest.guard, rule.order, rule.extreme);
        let nothing = worst(keys.order, keys.extreme, keys.ty);
        let start = flow.var("start", if rule.tie == Tie::First { run.from } else { run.to });
        Self { keys, tie: rule.tie, bests: flow.var("bests", nothing), best: flow.var("best", nothing), start }
    }

    /// The best key so far, in every lane.
    fn overall(&self, ahead: &Ahead) -> Value {
        let flow = ahead.flow;
        flow.splat(best_lane(flow, self.keys.order, self.keys.extreme, flow.get(self.bests)), ahead.plan.lanes)
    }

    /// The winner of `run`, or the end of time. The search goes on past the block that was named, because a lane
    /// without any key looks like one with the worst.
    fn winner(&self, ahead: &Ahead, run: Run) -> Value {
        let flow = ahead.flow;
        let (winner, none, best) = (flow.var("winner", flow.number(-1)), flow.label("searched"), flow.get(self.best));
        let find = if self.tie == Tie::First { find_first } else { find_last };
        flow.set(
            winner,
            find(ahead, run, flow.get(self.start), none, &|mut lanes| self.keys.equal(ahead, &mut lanes, best)),
        );
        flow.place(none);
        flow.get(winner)
    }
}

/// Which block each lane's best key came from.
struct Blocks {
    current: Var,
    sources: Var,
    /// For estimates: the best key when they were last resumed, how many blocks go without one, and how many will
    /// if the next one skips nothing.
    threshold: Var,
    unestimated: Var,
    streak: Var,
}

impl Blocks {
    fn new(ahead: &Ahead, tracker: &Tracker) -> Self {
        let (flow, keys) = (ahead.flow, tracker.keys);
        let zeros = keys.ty.int(keys.ty.bits()).vector(ahead.plan.lanes).zero();
        Self {
            current: flow.var("current", zeros),
            sources: flow.var("sources", zeros),
            threshold: flow.var("threshold", flow.get(tracker.bests)),
            unestimated: flow.var("unestimated", flow.number(1)),
            streak: flow.var("streak", flow.number(0)),
        }
    }

    fn visit(&self, ahead: &Ahead, tracker: &Tracker, block: &mut Vectors, at: Value) {
        let (flow, keys) = (ahead.flow, tracker.keys);
        if let Some(estimate) = keys.estimate {
            let (skip, exact) = (flow.label("skip"), flow.label("exact"));
            let is_zero = |var: Var| flow.compare(IntPredicate::EQ, flow.get(var), flow.number(0));
            flow.goto_unless(is_zero(self.unestimated), exact);
            let estimated =
                keys.convert(ahead, keys.estimated(ahead, &mut Vectors::new(ahead, at, ahead.plan.block), estimate));
            let ties = if tracker.tie == Tie::Last { Outcomes::EQUAL } else { Outcomes::empty() };
            let may_win = compare(
                flow,
                keys.order,
                keys.extreme.better() | ties | Outcomes::UNORDERED,
                estimated,
                flow.get(self.threshold),
            );
            let streak = flow.get(self.streak);
            flow.set(self.streak, flow.number(0));
            flow.goto_unless(flow.any(may_win), skip);
            flow.set(self.unestimated, flow.plus(streak, 1));
            flow.set(self.streak, flow.min(flow.plus(flow.add(streak, streak), 1), flow.number(MOST_UNESTIMATED)));
            flow.place(exact);
            self.take(ahead, tracker, &mut Vectors::new(ahead, at, ahead.plan.block));
            flow.set(self.unestimated, flow.minus(flow.get(self.unestimated), 1));
            flow.when(is_zero(self.unestimated), || flow.set(self.threshold, tracker.overall(ahead)));
            flow.place(skip);
        } else {
            self.take(ahead, tracker, block);
        }
        flow.set(self.current, flow.plus(flow.get(self.current), 1));
    }

    fn take(&self, ahead: &Ahead, tracker: &Tracker, block: &mut Vectors) {
        let (flow, keys) = (ahead.flow, tracker.keys);
        let (held, challenger) = (flow.get(tracker.bests), keys.best(ahead, block));
        let bests = pick(flow, keys.order, keys.extreme, held, challenger);
        let (sources, current) = (flow.get(self.sources), flow.get(self.current));
        let is = |candidate: Value| compare(flow, keys.order, Outcomes::EQUAL, bests, candidate);
        flow.set(
            self.sources,
            match tracker.tie {
                Tie::First => flow.select(is(held), sources, current),
                Tie::Last => flow.select(is(challenger), current, sources),
            },
        );
        flow.set(tracker.bests, bests);
    }

    /// Finds the best key and the block that holds the winner.
    fn settle(&self, ahead: &Ahead, tracker: &Tracker, run: Run, origin: Value) {
        let (flow, keys, size) = (ahead.flow, tracker.keys, ahead.plan.block);
        let best = tracker.overall(ahead);
        flow.set(tracker.best, keys.convert(ahead, best));
        let (sources, extreme) =
            (flow.get(self.sources), if tracker.tie == Tie::First { Extreme::Min } else { Extreme::Max });
        let has_best = compare(flow, keys.order, Outcomes::EQUAL, flow.get(tracker.bests), best);
        let named = flow.select(has_best, sources, worst(Order::Unsigned, extreme, sources.ty()));
        let number = flow.resize(best_block(ahead, named, extreme), flow.word);
        let start = flow.add(origin, flow.mul(number, flow.number(size.into())));
        let start = flow.intrinsic("llvm.smax", flow.word, &[start, run.from]);
        flow.set(
            tracker.start,
            if tracker.tie == Tie::First { start } else { flow.min(flow.plus(start, size), run.to) },
        );
    }
}

/// The least or greatest block number. Numbers fit in a byte, and bytes have a min instruction everywhere.
fn best_block(ahead: &Ahead, numbers: Value, extreme: Extreme) -> Value {
    let flow = ahead.flow;
    best_lane(
        flow,
        Order::Unsigned,
        extreme,
        flow.resize(numbers, flow.word.int(numbers.ty().bits().min(16)).vector(ahead.plan.lanes)),
    )
}

/// Replays the turn of each contest's winner, in order and once.
fn replay_winners(ahead: &Ahead, replay: &Replay, trackers: &[Tracker], run: Run) {
    let (flow, unroll) = (ahead.flow, ahead.selection.model.unroll);
    let none = flow.number(-1);
    let turns: Vec<Var> =
        trackers.iter().map(|tracker| flow.var("turn", flow.divide(tracker.winner(ahead, run), unroll))).collect();
    let never = flow.divide(none, unroll);
    let earliest =
        || turns.iter().map(|&turn| flow.get(turn)).reduce(|left, right| flow.min(left, right)).unwrap_or(never);
    let is_pending = || flow.compare(IntPredicate::NE, earliest(), never);
    flow.when(is_pending(), || match turns[..] {
        [turn] => replay.winner(flow.get(turn)),
        _ => flow.repeat("winners", || {
            let next = earliest();
            replay.winner(next);
            for &turn in &turns {
                flow.set(
                    turn,
                    flow.select(flow.compare(IntPredicate::EQ, flow.get(turn), next), never, flow.get(turn)),
                );
            }
            is_pending()
        }),
    });
}
