//! One recurrence in one scan: the best key of each lane, the step that it came from, and from those the winner.

use super::ahead::Ahead;
use super::bare;
use super::block::Keys;
use super::lanes::Lanes;
use super::replay::Replay;
use super::search::{find_blindly, find_first, find_last, set_lane};
use super::sweep::{Counted, Grid};
use crate::llvm::Value;
use crate::loops::legality::Recurrence;
use crate::vector::{Flow, Order, Outcomes, Tie, Var, best_lane, compare, pick, worst};

/// One recurrence's variables.
pub struct Tracker<'c> {
    pub recurrence: &'c Recurrence,
    pub keys: Keys,
    /// The best key of each lane so far.
    pub bests: Var,
    /// For each lane, the number of the step that its best came from.
    sources: Var,
    /// The same for the step that is visited.
    current: Var,
}

/// How a run was scanned.
pub struct Scanned {
    pub blocks: Grid,
    pub steps: Grid,
    /// Whether it was scanned in those.
    pub is_short: Value,
}

impl<'c> Tracker<'c> {
    /// Nothing seen yet.
    pub fn new(ahead: &Ahead, recurrence: &'c Recurrence) -> Self {
        let (flow, keys) = (ahead.flow, Keys::of_recurrence(ahead, recurrence));
        let bests = flow.var("bests", keys.nothing);
        // Narrow lanes have the cheapest min, so every piece of a wider one holds the whole number.
        let bits = keys.ty.bits().min(16);
        let zero = keys.ty.int(bits).vector(keys.ty.bits() / bits * ahead.plan.lanes).zero();
        Self { recurrence, keys, bests, sources: flow.var("sources", zero), current: flow.var("current", zero) }
    }

    /// Whether some lane holds the best integer that there is.
    pub fn is_saturated(&self, flow: &Flow) -> Value {
        flow.any(compare(flow, self.keys.order, Outcomes::EQUAL, flow.get(self.bests), flow.not(self.keys.nothing)))
    }

    /// Numbers with a lane for each key.
    fn whole(&self, flow: &Flow, pieces: Value) -> Value {
        flow.bitcast(pieces, self.keys.ty.int(self.keys.ty.bits()).shaped_like(self.keys.ty))
    }

    /// For each key's lane, the number `yes` where `mask` is set, and else `no`.
    fn choose(&self, flow: &Flow, mask: Value, yes: Value, no: Value) -> Value {
        flow.bitcast(flow.select(mask, self.whole(flow, yes), self.whole(flow, no)), yes.ty())
    }

    /// Which of the steps that find equal keys wins.
    fn step_tie(&self, grid: &Grid) -> Tie {
        if grid.backwards { Tie::First } else { self.recurrence.rule.tie }
    }

    /// Whether the sources are kept for the steps of `grid`.
    fn names(&self, ahead: &Ahead, grid: &Grid) -> bool {
        self.recurrence.bare.is_none() && (grid.size == ahead.plan.block || ahead.plan.tracks_vectors)
    }

    /// Takes in `challenger`, the best keys of one step. NaNs lose.
    pub fn take(&self, ahead: &Ahead, grid: &Grid, challenger: Value) {
        let flow = ahead.flow;
        let (keys, held) = (self.keys, flow.get(self.bests));
        let (sources, current) = (flow.get(self.sources), flow.get(self.current));
        let bests = pick(flow, keys.order, keys.extreme, held, challenger);
        flow.set(self.bests, bests);
        if !self.names(ahead, grid) {
            return;
        }
        let is = |candidate: Value| compare(flow, keys.order, Outcomes::EQUAL, bests, candidate);
        // Only integers that are unsigned lack a compare for order.
        let sources = match (self.step_tie(grid), keys.order) {
            (Tie::First, Order::Unsigned) => self.choose(flow, is(held), sources, current),
            (Tie::First, _) => {
                self.choose(flow, compare(flow, keys.order, keys.extreme.better(), challenger, held), current, sources)
            }
            (Tie::Last, _) => self.choose(flow, is(challenger), current, sources),
        };
        flow.set(self.sources, sources);
    }

    /// Goes on to the next step.
    pub fn count_step(&self, ahead: &Ahead, grid: &Grid) {
        if self.names(ahead, grid) {
            ahead.flow.set(self.current, ahead.flow.plus(ahead.flow.get(self.current), 1));
        }
    }

    /// The iteration to replay, or -1.
    pub fn winner(&self, ahead: &Ahead, replay: &Replay, scanned: &Scanned, replayed_best: Option<Var>) -> Value {
        let (flow, keys) = (ahead.flow, self.keys);
        let (winner, done) = (flow.var("winner", flow.number(-1)), flow.label("searched"));
        if let Some(replayed_best) = replayed_best {
            let as_good = keys.extreme.better() | Outcomes::EQUAL;
            flow.goto_unless(
                flow.any(compare(flow, keys.order, as_good, flow.get(self.bests), flow.get(replayed_best))),
                done,
            );
        }
        let best = keys.overall(ahead, flow.get(self.bests));
        replayed_best.into_iter().for_each(|replayed_best| flow.set(replayed_best, best));
        let (tie, run, own_best) = (self.recurrence.rule.tie, scanned.blocks.run, keys.convert(ahead, best));
        let is_best = |lanes: &mut Lanes| keys.equal(ahead, lanes, own_best);
        let found = if let Some(bare) = self.recurrence.bare {
            bare::update(ahead, replay, bare, keys, best, done);
            match tie {
                Tie::First => find_first(ahead, run, run.from, done, &is_best),
                Tie::Last => find_last(ahead, run, done, &is_best),
            }
        } else {
            let place = self.place_of(ahead, scanned, best, |known| {
                flow.set(winner, known);
                flow.goto(done);
            });
            find_blindly(ahead, place, tie, done, &is_best)
        };
        flow.set(winner, found);
        flow.place(done);
        flow.get(winner)
    }

    /// Where to search for the winner, unless it can be handed to `leave_with`.
    fn place_of(&self, ahead: &Ahead, scanned: &Scanned, best: Value, leave_with: impl FnOnce(Value)) -> Counted {
        let (flow, keys, run, sources) = (ahead.flow, self.keys, scanned.blocks.run, ahead.flow.get(self.sources));
        let (from, count) = (flow.var("from", run.from), flow.var("count", flow.sub(run.to, run.from)));
        let search = flow.label("search");
        if !ahead.plan.tracks_vectors {
            flow.goto_if(scanned.is_short, search);
        }
        flow.goto_if(flow.not(keys.is_real(ahead, best)), search).weigh_branch(1, 99);
        let extreme = self.step_tie(&scanned.blocks).extreme();
        let has_best = compare(flow, keys.order, Outcomes::EQUAL, flow.get(self.bests), best);
        let named = self.choose(flow, has_best, sources, worst(Order::Unsigned, extreme, sources.ty()));
        let number = best_lane(flow, Order::Unsigned, extreme, named);
        let start = |grid: Grid| grid.start(flow, flow.resize(number, flow.word));
        if ahead.plan.tracks_vectors {
            flow.when(scanned.is_short, || {
                let numbers = flow.splat(number, sources.ty().lanes().unwrap_or(1));
                let is_there = compare(
                    flow,
                    Order::Unsigned,
                    Outcomes::EQUAL,
                    self.whole(flow, sources),
                    self.whole(flow, numbers),
                );
                leave_with(flow.add(
                    start(scanned.steps),
                    set_lane(ahead, flow.and(has_best, is_there), self.recurrence.rule.tie),
                ));
            });
        }
        flow.set(from, start(scanned.blocks));
        flow.set(count, flow.number(ahead.plan.block.into()));
        flow.place(search);
        Counted { from: flow.get(from), count: flow.get(count) }
    }
}
