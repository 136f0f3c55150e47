//! The scan of one run of rows, whose keys are costly and may only be known within a margin.
//!
//! ```text
//! for each chunk:
//!     for each vector: note the best that each key may be, and keep the best that some key surely is
//!     replay, in order, the rows that may be as good as that
//! ```
//!
//! Exact keys need one replay a chunk. A whole vector of rows that all may tie with the best ends the run.

use super::ahead::Ahead;
use super::records::reorder;
use super::replay::Replay;
use super::sweep::Run;
use crate::llvm::{IntPredicate, Type, Value};
use crate::loops::legality::{Rule, Shortlist};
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

    /// The lanes in which `key` is as good as `other`.
    fn reaches(&self, key: Value, other: Value) -> Value {
        compare(self.ahead.flow, self.rule.order, self.rule.extreme.better() | Outcomes::EQUAL, key, other)
    }

    /// Notes the rows of `chunk`, and returns how far it got. If that is not all, it is also the `end` of the run.
    fn note(&self, chunk: Run, end: Var) -> Value {
        let (ahead, Rule { order, extreme, .. }) = (self.ahead, self.rule);
        let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
        let (next, done) = (flow.var("next", chunk.from), flow.label("noted"));
        flow.repeat("rows", || {
            let (at, bar) = (flow.min(flow.get(next), flow.minus(chunk.to, lanes)), flow.get(self.bar));
            let mut vector = ahead.at(at);
            let [at_best, at_worst] = [self.shortlist.at_best, self.shortlist.at_worst].map(|id| vector.get(id));
            if order == Order::Float {
                let may_tie = flow.and(self.reaches(at_best, bar), self.reaches(bar, at_worst));
                let (bits, tied) = (flow.lane_bits(may_tie), flow.label("tied"));
                flow.goto_if(flow.compare(IntPredicate::EQ, bits, bits.ty().constant(u64::MAX)), tied)
                    .weigh_branch(1, 999);
                let untied = flow.block();
                flow.move_to_end(tied);
                flow.set(end, flow.get(next));
                flow.jump(done);
                flow.move_to_end(untied);
            }
            flow.store(reorder(ahead, at_best, 1), self.address(flow.sub(at, chunk.from)), 1);
            flow.set(self.bar, pick(flow, order, extreme, bar, at_worst));
            flow.set(next, flow.plus(flow.get(next), lanes));
            flow.below(flow.get(next), chunk.to)
        });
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
        flow.repeat("listed", || {
            let hits = (0..GROUP).map(|vector| vector * plan.lanes).map(|first| {
                let address = self.address(flow.plus(flow.get(at), first));
                let notes = flow.freeze(flow.load(key_vector(self.ahead, self.shortlist), address, 1));
                Hits { mask: self.reaches(notes, flow.get(self.bar)), first }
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
