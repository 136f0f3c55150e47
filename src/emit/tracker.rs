//! One contest in one scan: the best key of each lane, the block that it came from, and from those the winner.

use super::ahead::Ahead;
use super::block::Keys;
use super::flow::Var;
use super::operation::{best_lane, compare, pick, worst};
use super::search::find_blindly;
use super::sweep::{Counted, Grid};
use crate::analysis::{Contest, Tie};
use crate::expr::{Extreme, Order, Outcomes};
use crate::llvm::Value;

/// One contest's variables.
pub struct Tracker {
    /// Its keys.
    pub keys: Keys,
    /// Which of equal keys wins.
    pub tie: Tie,
    /// The best key of each lane so far.
    pub bests: Var,
    /// For each lane, the number of the block that its best came from.
    sources: Var,
    /// The same for the block that is visited.
    current: Var,
}

impl Tracker {
    /// Nothing seen yet.
    pub fn new(ahead: &Ahead, contest: &Contest) -> Self {
        let (flow, keys) = (ahead.flow, Keys::of_contest(ahead, contest));
        let bests = flow.var("bests", keys.nothing);
        // Narrow lanes have the cheapest min, so every piece of a wider one holds the whole number.
        let bits = keys.ty.bits().min(16);
        let zero = keys.ty.int(bits).vector(keys.ty.bits() / bits * ahead.plan.lanes).zero();
        Self {
            keys,
            tie: contest.rule.tie,
            bests,
            sources: flow.var("sources", zero),
            current: flow.var("current", zero),
        }
    }

    /// Whether the keys are bytes.
    pub fn is_of_bytes(&self) -> bool {
        self.keys.ty.bits() == 8
    }

    /// Whether some lane holds the best integer that there is.
    pub fn is_saturated(&self, ahead: &Ahead) -> Value {
        let (flow, keys) = (ahead.flow, self.keys);
        flow.any(compare(flow, keys.order, Outcomes::EQUAL, flow.get(self.bests), flow.not(keys.nothing)))
    }

    /// For each key's lane, `yes` where `mask` is set and else `no`, which are both like the sources.
    fn choose(&self, ahead: &Ahead, mask: Value, yes: Value, no: Value) -> Value {
        let (flow, whole) = (ahead.flow, self.keys.ty.int(self.keys.ty.bits()).vector(ahead.plan.lanes));
        flow.bitcast(flow.select(mask, flow.bitcast(yes, whole), flow.bitcast(no, whole)), yes.ty())
    }

    /// Which of the visits that find equal keys wins.
    fn visit_tie(&self, grid: &Grid) -> Tie {
        if grid.backwards { Tie::First } else { self.tie }
    }

    /// Takes in `challenger`, the best keys of one block.
    pub fn take(&self, ahead: &Ahead, grid: &Grid, challenger: Value) {
        let (flow, keys) = (ahead.flow, self.keys);
        let (held, sources, current) = (flow.get(self.bests), flow.get(self.sources), flow.get(self.current));
        let bests = pick(flow, keys.order, keys.extreme, held, challenger);
        let is = |candidate: Value| compare(flow, keys.order, Outcomes::EQUAL, bests, candidate);
        // Only integers that are unsigned lack a compare for order.
        let sources = match (self.visit_tie(grid), keys.order) {
            (Tie::First, Order::Unsigned) => self.choose(ahead, is(held), sources, current),
            (Tie::First, _) => {
                self.choose(ahead, compare(flow, keys.order, keys.extreme.better(), challenger, held), current, sources)
            }
            (Tie::Last, _) => self.choose(ahead, is(challenger), current, sources),
        };
        flow.set(self.sources, sources);
        flow.set(self.bests, bests);
    }

    /// Goes on to the next block.
    pub fn count_block(&self, ahead: &Ahead) {
        ahead.flow.set(self.current, ahead.flow.plus(ahead.flow.get(self.current), 1));
    }

    /// The winner of the grid's run, or -1.
    pub fn winner(&self, ahead: &Ahead, grid: &Grid, is_short: Value, champion: Option<Var>) -> Value {
        let (flow, keys, run) = (ahead.flow, self.keys, grid.run);
        let (winner, search, none) = (flow.var("winner", flow.number(-1)), flow.label("named"), flow.label("searched"));
        if let Some(champion) = champion {
            let as_good = keys.extreme.better() | Outcomes::EQUAL;
            flow.goto_unless(
                flow.any(compare(flow, keys.order, as_good, flow.get(self.bests), flow.get(champion))),
                none,
            );
        }
        let best = keys.overall(ahead, flow.get(self.bests));
        champion.into_iter().for_each(|champion| flow.set(champion, best));
        let (from, count) = (flow.var("from", run.from), flow.var("count", flow.sub(run.to, run.from)));
        flow.goto_if(is_short, search);
        flow.goto_if(flow.not(keys.is_real(ahead, best)), search).weigh_branch(1, 99);
        flow.set(from, self.block_of(ahead, grid, best));
        flow.set(count, flow.number(ahead.plan.block.into()));
        flow.place(search);
        let (best, searched) = (keys.convert(ahead, best), Counted { from: flow.get(from), count: flow.get(count) });
        flow.set(winner, find_blindly(ahead, searched, self.tie, none, &|lanes| keys.equal(ahead, lanes, best)));
        flow.place(none);
        flow.get(winner)
    }

    /// The start of the first or last block that holds `best`.
    fn block_of(&self, ahead: &Ahead, grid: &Grid, best: Value) -> Value {
        let (flow, sources) = (ahead.flow, ahead.flow.get(self.sources));
        let extreme = if self.visit_tie(grid) == Tie::First { Extreme::Min } else { Extreme::Max };
        let has_best = compare(flow, self.keys.order, Outcomes::EQUAL, flow.get(self.bests), best);
        let named = self.choose(ahead, has_best, sources, worst(Order::Unsigned, extreme, sources.ty()));
        grid.start(ahead, flow.resize(best_lane(flow, Order::Unsigned, extreme, named), flow.word))
    }
}
