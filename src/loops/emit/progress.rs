//! How far the long path has got, and the *fallback*, which hands some iterations to the original body.
//!
//! Fallbacks that follow each other closely hand over ever longer stretches, so that dense updates run at scalar speed.

use super::ahead::Ahead;
use super::sweep::Run;
use crate::llvm::{Block, IntPredicate, Value};
use crate::vector::{Flow, Var};

/// How the stretch grows while fallbacks are dense: by this factor, plus the first stretch, up to the longest.
const GROWTH: i64 = 4;
const FIRST_STRETCH: i64 = 8;
const LONGEST_STRETCH: i64 = 4096;

/// The variables and labels of the long path.
pub struct Progress<'e> {
    flow: &'e Flow<'e>,
    /// The first iteration of the last turn.
    pub last: Value,
    /// The first iteration that is neither skipped nor replayed.
    pub position: Var,
    /// The end of the stretch to replay.
    pub until: Var,
    /// The end of the last stretch that was.
    pub resumed: Var,
    /// For each guard, the end of the last run that it allowed.
    pub trimmed_to: Vec<Var>,
    /// Replays up to `until`, and opens the next window.
    pub top: Block,
    /// Goes on from `position`, if that is not `last`.
    pub advance: Block,
    /// How far the last fallback replayed beyond what it had to.
    stretch: Var,
    fallback: Option<Block>,
}

impl<'e> Progress<'e> {
    /// At the plan's first iteration.
    pub fn new(&Ahead { flow, plan, selection, .. }: &Ahead<'e>, last: Value) -> Self {
        let var = |name: &str, value: u32| flow.var(name, flow.number(value.into()));
        Self {
            flow,
            last,
            position: var("position", plan.first),
            trimmed_to: selection.guards().map(|_| var("trimmed", 0)).collect(),
            until: var("until", plan.warm_up),
            stretch: var("stretch", 0),
            resumed: var("resumed", 0),
            top: flow.label("top"),
            advance: flow.label("advance"),
            fallback: selection.may_fall_back().then(|| flow.label("fallback")),
        }
    }

    fn hand_over(&self, from: Value, to: Value, label: Block) {
        self.flow.set(self.position, from);
        self.flow.set(self.until, to);
        self.flow.goto(label);
    }

    /// Hands at least `from..to` to the original body. All before `from` is done.
    pub fn fall_back(&self, from: Value, to: Value) {
        self.hand_over(from, to, self.fallback.expect("the loop may fall back"));
    }

    /// Does so if `condition` holds.
    pub fn fall_back_if(&self, condition: Value, from: Value, to: Value) {
        self.flow.when(condition, || self.fall_back(from, to));
    }

    /// Does so with `whole` if `run`, a part of it, has fewer iterations than `least`.
    pub fn fall_back_if_short(&self, run: Run, least: u32, whole: Run) {
        let flow = self.flow;
        self.fall_back_if(flow.fewer(run.from, run.to, least), run.from, flow.max(whole.to, flow.plus(run.from, 1)));
    }

    /// Hands exactly `from..to` to the original body, if that is not empty.
    pub fn catch_up(&self, from: Value, to: Value) {
        self.flow.when(self.flow.below(from, to), || self.hand_over(from, to, self.top));
    }

    /// Whether fallbacks have just been dense for the second time in a row.
    pub fn has_become_dense(&self) -> Value {
        self.flow.compare(IntPredicate::EQ, self.flow.get(self.stretch), self.flow.number(FIRST_STRETCH * (GROWTH + 1)))
    }

    /// Goes on where fallbacks lead.
    pub fn place_fallback(&self) {
        self.fallback.into_iter().for_each(|fallback| self.flow.place(fallback));
    }

    /// Emits the fallback, which lengthens the stretch to whole turns, and further if fewer than `dense` were skipped.
    pub fn finish(&self, dense: u32, unroll: u32) {
        let (flow, Some(fallback)) = (self.flow, self.fallback) else { return };
        flow.place(fallback);
        let from = flow.round_down(flow.get(self.position), unroll);
        let longer = flow.plus(flow.mul(flow.get(self.stretch), flow.number(GROWTH)), FIRST_STRETCH);
        let longer = flow.min(longer, flow.number(LONGEST_STRETCH));
        flow.set(self.stretch, flow.select(flow.fewer(flow.get(self.resumed), from, dense), longer, flow.number(0)));
        let to = flow.round_down(flow.plus(flow.add(flow.get(self.until), flow.get(self.stretch)), unroll - 1), unroll);
        self.hand_over(from, flow.min(to, self.last), self.top);
    }
}
