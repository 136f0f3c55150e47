//! The scan of one run of rows, whose keys are costly and may only be known within a margin.
//!
//! ```text
//! for each chunk:
//!     for each vector: note the best that each key may be, and keep the best that some key surely is
//!     replay, in order, the rows that may be as good as that
//! ```
//!
//! Exact keys need one replay a chunk. A chunk that starts with a vector of rows that may all tie ends the run.

use super::ahead::Ahead;
use super::records::reorder;
use super::replay::Replay;
use super::rows;
use super::sweep::Run;
use crate::llvm::{IntPredicate, Type, Value};
use crate::loops::legality::{Rule, Shortlist, Widening};
use crate::vector::{Hits, Order, Outcomes, Tie, Var, best_lane, bits, compare, pick, set_bit, worst};

/// The rows in a chunk. Their notes take one or two KiB of the stack.
const CHUNK: u32 = 256;
/// The vectors of notes that are tested at once.
const GROUP: u32 = 4;

fn key_vector(ahead: &Ahead, shortlist: Shortlist) -> Type {
    ahead.graph.ty(shortlist.at_best).vector(ahead.plan.lanes)
}

/// Room for the notes of a chunk, of a rest that is too short for another, and for what the last group reads beyond.
pub fn notes(ahead: &Ahead, shortlist: Shortlist) -> Value {
    let vectors = vec![key_vector(ahead, shortlist); (CHUNK / ahead.plan.lanes + GROUP) as usize];
    ahead.flow.slot(ahead.flow.word.structure(&vectors), "notes")
}

struct Chunks<'c> {
    ahead: &'c Ahead<'c>,
    rule: Rule,
    shortlist: Shortlist,
    notes: Value,
    /// In each lane, a key that the state or some row so far surely reaches.
    bar: Var,
}

/// Scans `run`. Returns where it ended.
pub fn emit(ahead: &Ahead, replay: &Replay, rule: Rule, shortlist: Shortlist, notes: Value, run: Run) -> Value {
    let (flow, lanes, Rule { order, extreme, .. }) = (ahead.flow, ahead.plan.lanes, rule);
    let nothing = worst(order, extreme, key_vector(ahead, shortlist));
    let bar = flow.var("bar", pick(flow, order, extreme, nothing, ahead.splats[&rule.best]));
    let (chunks, from, end) =
        (Chunks { ahead, rule, shortlist, notes, bar }, flow.var("from", run.from), flow.var("end", run.to));
    flow.repeat("chunk", || {
        let first = flow.get(from);
        let to = flow.select(flow.fewer(first, run.to, CHUNK + lanes), run.to, flow.plus(first, CHUNK));
        let noted = Run { from: first, to: chunks.note(Run { from: first, to }, end) };
        flow.set(bar, flow.splat(best_lane(flow, order, extreme, flow.get(bar)), lanes));
        flow.when(flow.below(noted.from, noted.to), || chunks.replay_listed(replay, noted));
        flow.set(from, noted.to);
        flow.below(noted.to, flow.get(end))
    });
    flow.get(end)
}

impl Chunks<'_> {
    fn address(&self, index: Value) -> Value {
        let (flow, bytes) = (self.ahead.flow, self.ahead.graph.ty(self.shortlist.at_best).bytes());
        flow.offset(self.notes, flow.mul(index, flow.number(bytes.into())))
    }

    /// What a note must reach for its row to have a chance against `bar`.
    fn cut(&self, bar: Value) -> Value {
        let widen = |own: Widening| self.ahead.at(self.ahead.flow.number(0)).with(own.from, bar).get(own.to);
        self.shortlist.widening.map_or(bar, widen)
    }

    /// The lanes in which `key` is as good as `other`.
    fn reaches(&self, key: Value, other: Value) -> Value {
        compare(self.ahead.flow, self.rule.order, self.rule.extreme.better() | Outcomes::EQUAL, key, other)
    }

    /// Notes the rows of `chunk`, and returns how far it got: to its end, or nowhere, which is then the `end` of the run.
    fn note(&self, chunk: Run, end: Var) -> Value {
        let (flow, lanes, Rule { order, extreme, .. }) = (self.ahead.flow, self.ahead.plan.lanes, self.rule);
        let (next, done) = (flow.var("next", chunk.from), flow.label("noted"));
        let note_vector = |ahead: &Ahead| {
            let (at, bar) = (flow.min(flow.get(next), flow.minus(chunk.to, lanes)), flow.get(self.bar));
            let mut vector = ahead.at(at);
            let [at_best, at_worst] = [self.shortlist.at_best, self.shortlist.at_worst].map(|id| vector.get(id));
            if order == Order::Float {
                let (is_first, later) =
                    (flow.compare(IntPredicate::EQ, flow.get(next), chunk.from), flow.label("later"));
                flow.goto_if(flow.not(is_first), later).weigh_branch(99, 1);
                let neighbours =
                    flow.permute(pick(flow, order, extreme, bar, at_worst), (0..lanes).map(|lane| lane ^ 1));
                flow.goto_if(flow.any(flow.not(self.reaches(at_best, self.cut(neighbours)))), later);
                flow.set(end, chunk.from);
                flow.goto(done);
                flow.place(later);
            }
            flow.store(reorder(ahead, at_best, 1), self.address(flow.sub(at, chunk.from)), 1);
            flow.set(self.bar, pick(flow, order, extreme, bar, at_worst));
            flow.set(next, flow.plus(flow.get(next), lanes));
            flow.below(flow.get(next), chunk.to)
        };
        rows::unswitched(self.ahead, |ahead| flow.repeat("rows", || note_vector(ahead)));
        flow.place(done);
        flow.min(flow.get(next), chunk.to)
    }

    /// Replays the rows of `noted` that reach the bar. Of exact keys, the tie that wins is enough.
    fn replay_listed(&self, replay: &Replay, noted: Run) {
        let (flow, plan, is_exact) = (self.ahead.flow, self.ahead.plan, self.rule.order != Order::Float);
        let (size, tie) = (GROUP * plan.lanes, if is_exact { self.rule.tie } else { Tie::First });
        let (count, done) = (flow.sub(noted.to, noted.from), flow.label("replayed"));
        let at = flow
            .var("at", if tie == Tie::First { flow.number(0) } else { flow.round_down(flow.minus(count, 1), size) });
        let cut = self.cut(flow.get(self.bar));
        flow.repeat("listed", || {
            let hits = (0..GROUP).map(|vector| vector * plan.lanes).map(|first| {
                let address = self.address(flow.plus(flow.get(at), first));
                let notes = flow.freeze(flow.load(key_vector(self.ahead, self.shortlist), address, 1));
                Hits { mask: self.reaches(notes, cut), first }
            });
            let hits = bits(flow, hits, plan.packed_lanes(), flow.word, |part| part);
            let unnoted = flow.shl(flow.number(-1), flow.min(flow.sub(count, flow.get(at)), flow.number(size.into())));
            let left = flow.var("left", flow.and(hits, flow.not(unnoted)));
            let is_any_left = || flow.compare(IntPredicate::NE, flow.get(left), flow.number(0));
            flow.when(is_any_left(), || {
                flow.repeat("row", || {
                    let row = flow.add(flow.add(noted.from, flow.get(at)), set_bit(flow, flow.get(left), tie));
                    replay.winners(vec![row]);
                    flow.goto_if(flow.word.int(1).constant(is_exact.into()), done);
                    flow.set(left, flow.and(flow.get(left), flow.minus(flow.get(left), 1)));
                    is_any_left()
                });
            });
            flow.set(
                at,
                if tie == Tie::First { flow.plus(flow.get(at), size) } else { flow.minus(flow.get(at), size) },
            );
            flow.below(flow.get(at), count)
        });
        flow.place(done);
    }
}
