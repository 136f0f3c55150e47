//! The scan of one run.
//!
//! ```text
//! for each block:
//!     if it may hold a hazard: end the run in front of it
//!     in each lane: keep the best key, and the number of the block that it came from
//! best = the best lane; block = the first (or last) block that a lane with that key names
//! search that block for the winner, and replay it
//! ```
//!
//! No branch depends on the keys, so sorted data is as fast as any. Keys without a min instruction
//! are the exception: a block is first estimated, and skipped if the estimate cannot win.

use super::ahead::Ahead;
use super::block::{Keys, Vectors};
use super::flow::Var;
use super::operation::{best_lane, compare, pick, worst};
use super::search::{Run, aligned_origin, find_blindly, sweep, sweep_vectors};
use crate::analysis::{Contest, Scan, Tie};
use crate::expr::{Extreme, Graph, Order, Outcomes};
use crate::llvm::{IntPredicate, Value};

/// The most blocks in a row that are taken without an estimate, after estimates that skipped nothing.
const MOST_UNESTIMATED: i64 = 63;

/// One contest's variables.
struct Tracker {
    keys: Keys,
    tie: Tie,
    /// In each lane, the best key so far and the number of the block that it came from.
    bests: Var,
    sources: Var,
}

/// For each contest, the key of a winner that has been replayed, in every lane. A run with nothing as good needs no
/// search. Only loops with short windows keep these.
pub fn champions(ahead: &Ahead, scan: &Scan) -> Vec<(Var, Value)> {
    let declare = |contest: &Contest| {
        let keys = Keys::of_contest(ahead, contest);
        let nothing = keys.nothing;
        (ahead.flow.var("champion", nothing), nothing)
    };
    scan.contests
        .iter()
        .filter(|_| ahead.selection.speculates || ahead.selection.model.commits())
        .map(declare)
        .collect()
}

/// Scans `run` and hands `replay` each contest's winner, or -1. Returns where it ended: in front of a hazard, or at the end.
pub fn emit(
    ahead: &Ahead,
    scan: &Scan,
    champions: &[(Var, Value)],
    run: Run,
    replay: impl FnOnce(Vec<Value>),
) -> Value {
    let (flow, plan) = (ahead.flow, ahead.plan);
    let trackers: Vec<Tracker> = scan.contests.iter().map(|contest| Tracker::new(ahead, contest)).collect();
    let (end, ended, done) = (flow.var("end", run.from), flow.label("ended"), flow.label("scanned"));
    let (origin, is_short) = (aligned_origin(ahead, run.from), flow.fewer(run.from, run.to, plan.block));
    let scan_vectors = || {
        sweep_vectors(ahead, "vector", run, false, |at| {
            let mut lanes = ahead.at(at);
            if scan.hazard != Graph::FALSE {
                flow.goto_if(flow.any(lanes.get(scan.hazard)), done);
            }
            for Tracker { keys, bests, .. } in &trackers {
                flow.set(*bests, pick(flow, keys.order, keys.extreme, flow.get(*bests), keys.of(ahead, &mut lanes)));
            }
        });
    };
    let scan_blocks = || {
        let counters: Vec<Blocks> = trackers.iter().map(|tracker| Blocks::new(ahead, tracker)).collect();
        sweep(ahead, "block", run, origin, plan.block, |at, before| {
            let mut block = Vectors::new(ahead, at, plan.block);
            if scan.hazard != Graph::FALSE {
                flow.when(block.may_hold(ahead, scan.hazard), || {
                    flow.goto_if(flow.compare(IntPredicate::EQ, before, origin), done);
                    flow.set(end, flow.max(before, flow.plus(run.from, plan.block)));
                    flow.goto(ended);
                });
            }
            trackers.iter().zip(&counters).for_each(|(tracker, blocks)| blocks.visit(ahead, tracker, &mut block, at));
        });
    };
    flow.either(is_short, scan_vectors, scan_blocks);
    flow.set(end, run.to);
    flow.place(ended);
    let scanned = Run { from: run.from, to: flow.get(end) };
    let winner = |(index, tracker): (usize, &Tracker)| {
        tracker.winner(ahead, scanned, origin, is_short, champions.get(index).map(|champion| champion.0))
    };
    replay(trackers.iter().enumerate().map(winner).collect());
    flow.place(done);
    flow.get(end)
}

impl Tracker {
    fn new(ahead: &Ahead, contest: &Contest) -> Self {
        let (flow, keys) = (ahead.flow, Keys::of_contest(ahead, contest));
        let bests = flow.var("bests", keys.nothing);
        let sources = flow.var("sources", keys.ty.int(keys.ty.bits()).vector(ahead.plan.lanes).zero());
        Self { keys, tie: contest.rule.tie, bests, sources }
    }

    /// The best key so far, in every lane.
    fn overall(&self, ahead: &Ahead) -> Value {
        let flow = ahead.flow;
        flow.splat(best_lane(flow, self.keys.order, self.keys.extreme, flow.get(self.bests)), ahead.plan.lanes)
    }

    /// The winner of `run`, or -1.
    fn winner(&self, ahead: &Ahead, run: Run, origin: Value, is_short: Value, champion: Option<Var>) -> Value {
        let (flow, keys) = (ahead.flow, self.keys);
        let (winner, none) = (flow.var("winner", flow.number(-1)), flow.label("searched"));
        if let Some(champion) = champion {
            let as_good = keys.extreme.better() | Outcomes::EQUAL;
            flow.goto_unless(
                flow.any(compare(flow, keys.order, as_good, flow.get(self.bests), flow.get(champion))),
                none,
            );
        }
        let best = self.overall(ahead);
        champion.into_iter().for_each(|champion| flow.set(champion, best));
        let (from, to) = (flow.var("from", run.from), flow.var("to", run.to));
        flow.when(flow.not(is_short), || {
            let (block, is_named) = (self.block_of(ahead, best, run, origin), keys.is_real(ahead, best));
            flow.set(from, flow.select(is_named, block.from, run.from));
            flow.set(to, flow.select(is_named, block.to, run.to));
        });
        let (best, searched) = (keys.convert(ahead, best), Run { from: flow.get(from), to: flow.get(to) });
        flow.set(
            winner,
            find_blindly(ahead, searched, self.tie, none, &|mut lanes| keys.equal(ahead, &mut lanes, best)),
        );
        flow.place(none);
        flow.get(winner)
    }

    /// The first or last block that holds `best`.
    fn block_of(&self, ahead: &Ahead, best: Value, run: Run, origin: Value) -> Run {
        let (flow, size, sources) = (ahead.flow, ahead.plan.block, ahead.flow.get(self.sources));
        let extreme = if self.tie == Tie::First { Extreme::Min } else { Extreme::Max };
        let has_best = compare(flow, self.keys.order, Outcomes::EQUAL, flow.get(self.bests), best);
        let named = flow.select(has_best, sources, worst(Order::Unsigned, extreme, sources.ty()));
        // The numbers are small, so 64-bit lanes can use the min of their halves.
        let named = if named.ty().bits() == 64 {
            flow.permute(
                flow.bitcast(named, flow.word.int(32).vector(2 * ahead.plan.lanes)),
                (0..ahead.plan.lanes).map(|lane| 2 * lane),
            )
        } else {
            named
        };
        let number = flow.resize(best_lane(flow, Order::Unsigned, extreme, named), flow.word);
        let start = flow.add(origin, flow.mul(number, flow.number(size.into())));
        let from = flow.intrinsic(
            "llvm.smax",
            flow.word,
            &[flow.intrinsic("llvm.smin", flow.word, &[start, flow.minus(run.to, size)]), run.from],
        );
        Run { from, to: flow.plus(from, size) }
    }
}

/// One contest's variables in the loop over blocks.
struct Blocks {
    /// The block's number in every lane.
    current: Var,
    /// For estimates: the best key when they were last resumed, how many blocks go without one, and how many will
    /// if the next one skips nothing.
    threshold: Var,
    unestimated: Var,
    streak: Var,
}

impl Blocks {
    fn new(ahead: &Ahead, tracker: &Tracker) -> Self {
        let flow = ahead.flow;
        Self {
            current: flow.var("current", flow.get(tracker.sources)),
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
        let (sources, current) = (flow.get(tracker.sources), flow.get(self.current));
        let is = |candidate: Value| compare(flow, keys.order, Outcomes::EQUAL, bests, candidate);
        flow.set(
            tracker.sources,
            match tracker.tie {
                Tie::First => flow.select(is(held), sources, current),
                Tie::Last => flow.select(is(challenger), current, sources),
            },
        );
        flow.set(tracker.bests, bests);
    }
}
