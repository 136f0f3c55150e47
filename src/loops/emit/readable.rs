//! How far streams can be read that the original may not read: behind an exit, and under a guard.
//!
//! A byte is read only if the original surely reads another in the same page. Where memory may be tagged, it must also
//! lie between two bytes that the original reads, or share a tag's granule with one.

use super::ahead::Ahead;
use super::block::Vectors;
use super::gather::place_of_bit;
use super::search::{find_first, find_last, set_lane};
use super::sweep::{Run, Window};
use crate::llvm::{Block, Opcode, Value};
use crate::loops::graph::{Assumption, Graph, Id, Node};
use crate::loops::legality::{Selection, Stream};
use crate::loops::model::Walk;
use crate::loops::plan::Plan;
use crate::vector::{Flow, PAGE, TAG_GRANULE, Tie};

/// The most bytes that one probe looks at, so that little is lost if the run ends early.
const MOST_PROBED: u32 = 2048;

/// The address of `stream` in iteration `at`, mirrored if it falls, so that it rises and names the element's first
/// byte.
fn rising_address(ahead: &Ahead, stream: &Stream, at: Value) -> Value {
    let flow = ahead.flow;
    let address = flow.freeze(flow.resize(ahead.counter(stream.address, at), flow.word));
    if stream.step < 0 { flow.not(flow.plus(address, ahead.graph.ty(stream.value).bytes() - 1)) } else { address }
}

/// Shortens `length` so that each stream under `guard` stays in a page that the original reads. The original reads
/// the stream in iteration `from`, or, if it can exit first, has read it in the one before.
pub fn within_pages(ahead: &Ahead, guard: Id, from: Value, length: Value) -> Value {
    let flow = ahead.flow;
    let within = |length: Value, stream: &Stream| {
        let (first, last_byte) =
            (rising_address(ahead, stream, from), i64::from(ahead.graph.ty(stream.value).bytes()) - 1);
        let read = if stream.follows_exit { flow.plus(first, last_byte - stream.step.abs()) } else { first };
        flow.min(length, flow.divide(flow.excess(page_end(flow, read), first), stream.step.unsigned_abs()))
    };
    let length = ahead.selection.streams.iter().filter(|stream| stream.guard == guard).fold(length, within);
    if guard == Graph::TRUE { bits_within_pages(ahead, from, rows_within_pages(ahead, from, length)) } else { length }
}

/// The same for rows. The original reads all of the row of iteration `from`, or its start if it may give it up.
fn rows_within_pages(ahead: &Ahead, from: Value, length: Value) -> Value {
    let (flow, Selection { graph, model, nodes, .. }) = (ahead.flow, ahead.selection);
    let within = |length: Value, walk: &Walk| {
        let [first, next] =
            [from, flow.plus(from, 1)].map(|at| flow.freeze(flow.resize(ahead.counter(walk.first, at), flow.word)));
        let end = flow.add(first, flow.mul(ahead.scalars[&walk.count], flow.number(walk.step)));
        let step = flow.sub(next, first);
        let room =
            flow.excess(flow.add(page_end(flow, if walk.may_stop { first } else { flow.minus(end, 1) }), step), end);
        let [room, step] = [room, step].map(|bytes| flow.resize(bytes, flow.word.int(32)));
        flow.min(length, flow.resize(flow.binary(Opcode::LLVMUDiv, room, step), flow.word))
    };
    model.walks.iter().filter(|walk| graph.moves(walk.first) && nodes.contains(&walk.first)).fold(length, within)
}

/// The same for bitmaps.
fn bits_within_pages(ahead: &Ahead, from: Value, length: Value) -> Value {
    let flow = ahead.flow;
    ahead.selection.nodes.iter().fold(length, |length, &id| {
        let &Node::Bit(operands) = ahead.graph.node(id) else { return length };
        let (byte, place) = place_of_bit(ahead, operands, from);
        let byte = flow.resize(byte, flow.word);
        flow.min(length, flow.sub(flow.mul(flow.sub(page_end(flow, byte), byte), flow.number(8)), place))
    })
}

/// The first address of the page after that of `address`.
fn page_end(flow: &Flow, address: Value) -> Value {
    flow.plus(flow.or(address, flow.number((PAGE - 1).into())), 1)
}

/// Shortens `length` to the whole turns that a probe looks at, if there is one. Overlap is tested for just those.
pub fn within_probe(ahead: &Ahead, length: Value) -> Value {
    let (flow, selection) = (ahead.flow, ahead.selection);
    selection.assumptions().fold(length, |length, assumed| {
        let Assumption::Probed { stream, .. } = assumed else { return length };
        let most = flow.number((MOST_PROBED / ahead.graph.ty(stream).bytes()).into());
        flow.round_down(flow.min(length, most), selection.model.unroll)
    })
}

/// Shortens `length` to iterations that surely run whole. It reads one granule at a time, and the next only when the
/// original surely gets there.
pub fn before_stop(whole: &Ahead, stop: Id, stream: Id, from: Value, length: Value) -> Value {
    let stream = whole.stream(stream).expect("the probe reads a stream");
    let (flow, bytes) = (whole.flow, stream.step.unsigned_abs() as u32);
    let plan = Plan { lanes: TAG_GRANULE / bytes, ..*whole.plan };
    let ahead = whole.resized(&plan);
    let skew =
        flow.divide(flow.and(rising_address(&ahead, stream, from), flow.number((TAG_GRANULE - 1).into())), bytes);
    let to = flow.add(from, length);
    let (at, end, done) = (flow.var("at", flow.sub(from, skew)), flow.var("end", to), flow.label("probed"));
    let begun = flow.var("begun", ahead.lanes_from(skew));
    flow.repeat("probe", || {
        let stops = flow.and(ahead.at(flow.get(at)).get(stop), flow.get(begun));
        flow.when(flow.any(stops), || {
            flow.set(end, flow.min(flow.add(flow.get(at), set_lane(&ahead, stops, Tie::First)), to));
            flow.goto(done);
        });
        flow.set(begun, stops.ty().constant(1));
        flow.set(at, flow.plus(flow.get(at), plan.lanes));
        flow.below(flow.get(at), to)
    });
    flow.place(done);
    flow.sub(flow.get(end), from)
}

/// The first iterations of `run`, which has at least a vector of guards, in which `guard` holds often enough: from one
/// in which it holds to another. Jumps to `none` if it never does.
///
/// ```text
/// at = reached = the first active iteration
/// while (a vector at `at` fits the run):
///     if (enough are active in it) reached = at, at += stride
///     else if (at is too far from reached) end the run behind the vector at reached
///     else at += a vector
/// ```
pub fn active(whole: &Ahead, guard: Id, run: Run, none: Block) -> Window {
    let (flow, walk) = (whole.flow, whole.plan.guard_walk);
    let plan = Plan { lanes: walk.lanes, ..*whole.plan };
    let ahead = whole.resized(&plan);
    let first = find_first(&ahead, run, run.from, none, &|lanes| lanes.get(guard));
    let (at, reached, end) = (flow.var("at", first), flow.var("reached", first), flow.var("end", run.to));
    let done = flow.label("walked");
    flow.repeat("walk", || {
        flow.goto_if(flow.below(run.to, flow.plus(flow.get(at), walk.lanes + 1)), done);
        let bits = Vectors::new(&ahead, flow.get(at), walk.lanes).bits(&ahead, &|lanes| lanes.get(guard));
        let count = flow.intrinsic("llvm.ctpop", flow.word, &[bits]);
        let (thin, next) = (flow.label("thin"), flow.label("next"));
        // Without weights it becomes a select, and each load waits for the one before.
        flow.goto_if(flow.below(count, flow.number(walk.fewest_active.into())), thin).weigh_branch(1, 999);
        flow.set(reached, flow.get(at));
        flow.set(at, flow.plus(flow.get(at), walk.stride));
        flow.goto(next);
        flow.place(thin);
        flow.set(at, flow.plus(flow.get(at), walk.lanes));
        flow.place(next);
        flow.fewer(flow.get(reached), flow.get(at), walk.longest_gap + 1)
    });
    let unroll = whole.selection.model.unroll;
    flow.set(end, flow.min(flow.round_down(flow.plus(flow.get(reached), walk.lanes + unroll - 1), unroll), run.to));
    flow.place(done);
    let walked = Run { from: run.from, to: flow.get(end) };
    let last = find_last(&ahead, walked, none, &|lanes| lanes.get(guard));
    Window { run: Run { from: first, to: flow.plus(last, 1) }, resume: walked.to }
}
