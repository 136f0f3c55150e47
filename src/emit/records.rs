//! Wide loads. A stream is a field of records that lie side by side; a plain array has records of one field.
//!
//! One load takes whole records, from the *leader*: the field that the loop reaches first in memory. So whatever is
//! read beyond the fields of a vector's last iteration lies in front of the next iteration's. Where the
//! plan says so, it starts at the record's first field, which lies behind the previous iteration's.

use super::ahead::{Ahead, Start};
use crate::analysis::Stream;
use crate::llvm::{Opcode, Value};

fn offset(ahead: &Ahead, from: &Stream, to: &Stream) -> Option<i64> {
    ahead.graph.as_counter(from.address)?.distance_to(ahead.graph.as_counter(to.address)?)
}

/// The fields in one record.
pub fn fields(ahead: &Ahead, stream: &Stream) -> u32 {
    stream.step.unsigned_abs() as u32 / ahead.graph.ty(stream.value).bytes()
}

/// The first of the streams that can share a load with `stream`.
pub fn leader<'a>(ahead: &'a Ahead, stream: &'a Stream) -> &'a Stream {
    let ty = ahead.graph.ty(stream.value);
    let lead = |other: &Stream| {
        let alike = (other.step, other.guard, ahead.graph.ty(other.value)) == (stream.step, stream.guard, ty);
        let lead = offset(ahead, other, stream)?.checked_mul(stream.step.signum())?;
        (alike && (0..stream.step.abs()).contains(&lead) && lead % i64::from(ty.bytes()) == 0).then_some(lead)
    };
    ahead.selection.needs.streams.iter().max_by_key(|other| lead(other)).unwrap_or(stream)
}

/// The fields that are loaded in front of the leader.
pub fn in_front(ahead: &Ahead, leader: &Stream) -> u32 {
    if ahead.plan.starts_records_early { ahead.selection.fields_in_front(leader) } else { 0 }
}

/// The lowest address of the records of the iterations from `at` on.
pub fn lowest_address(ahead: &Ahead, address: Value, step: i64, bytes: u32) -> Value {
    let below = if step < 0 { step * i64::from(ahead.plan.lanes) + i64::from(bytes) } else { 0 };
    ahead.flow.offset(address, ahead.flow.number(below))
}

/// Loads `count` elements of the records of the iterations from `at` on, leaving out the first `skipped`.
pub fn load_part(ahead: &Ahead, leader: &Stream, at: Start, skipped: u32, count: u32) -> Value {
    let (flow, ty) = (ahead.flow, ahead.graph.ty(leader.value));
    let lowest = lowest_address(ahead, ahead.counter(leader.address, at.block), leader.step, ty.bytes());
    let address = flow.offset(
        lowest,
        flow.number(
            leader.step * i64::from(at.skipped)
                + (i64::from(skipped) - i64::from(in_front(ahead, leader))) * i64::from(ty.bytes()),
        ),
    );
    flow.load(ty.vector(count), address, leader.alignment.min(ty.bytes()))
}

/// The lanes in 128 bits, if a vector of the stream has more and its fields must be shuffled. Shuffles are cheap
/// only within such a segment.
fn segment(ahead: &Ahead, stream: &Stream) -> Option<u32> {
    let segment = 128 / ahead.graph.ty(stream.value).bits();
    (fields(ahead, stream) > 1 && ahead.plan.lanes > segment && !fits_lane(ahead, stream)).then_some(segment)
}

/// Whether a whole record fits the lane where its fields are needed.
fn fits_lane(ahead: &Ahead, stream: &Stream) -> bool {
    let (ty, count) = (ahead.graph.ty(stream.value), fields(ahead, stream));
    ty.is_int() && count.is_power_of_two() && count * ty.bits() * ahead.plan.lanes <= ahead.plan.target.vector_bits
}

/// Loads the records of the iterations from `at` on, each into the segment where its lane is.
pub fn load(ahead: &Ahead, leader: &Stream, at: Start) -> Records {
    let (lanes, count) = (ahead.plan.lanes, fields(ahead, leader));
    let Some(segment) = segment(ahead, leader) else {
        return Records { elements: load_part(ahead, leader, at, 0, lanes * count), segment: None };
    };
    let part = |part: u32| {
        let segments =
            (0..lanes / segment).map(|index| load_part(ahead, leader, at, (index * count + part) * segment, segment));
        ahead.hide(ahead.flow.concatenate(segments.collect()))
    };
    let elements = ahead.flow.concatenate((0..count).map(part).collect());
    Records { elements, segment: Some(segment) }
}

/// The records of one vector of iterations.
#[derive(Clone, Copy)]
pub struct Records {
    /// Their fields.
    pub elements: Value,
    /// How many lanes each segment has, unless the fields are in memory order.
    pub segment: Option<u32>,
}

/// Puts a vector with one lane for each record, in memory order, into lane order, or back.
pub fn reorder(ahead: &Ahead, vector: Value, step: i64) -> Value {
    if (step < 0) == ahead.descends { vector } else { ahead.flow.permute(vector, (0..ahead.plan.lanes).rev()) }
}

/// Picks the field of `stream` out of its leader's records. Lanes that the original skips may hold anything.
pub fn field(ahead: &Ahead, records: Records, leader: &Stream, stream: &Stream) -> Value {
    let (flow, lanes, count) = (ahead.flow, ahead.plan.lanes, fields(ahead, stream));
    let ty = records.elements.ty().scalar();
    let distance = offset(ahead, leader, stream).unwrap_or(0) / i64::from(ahead.graph.ty(stream.value).bytes());
    let index = (distance + if stream.step < 0 { i64::from(count) - 1 } else { in_front(ahead, leader).into() }) as u32;
    let picked = if count == 1 {
        flow.freeze(records.elements)
    } else if fits_lane(ahead, stream) {
        let wide = ty.int(count * ty.bits()).vector(lanes);
        let whole = flow.bitcast(flow.freeze(records.elements), wide);
        flow.resize(flow.binary(Opcode::LLVMLShr, whole, wide.constant((index * ty.bits()).into())), ty.vector(lanes))
    } else if (count, records.segment) == (3, Some(4)) {
        flow.freeze(third(ahead, records.elements, index))
    } else if count.is_power_of_two() && records.segment.is_some_and(|segment| segment <= 4) {
        flow.freeze(halve(ahead, parts(ahead, records.elements), index))
    } else {
        let segment = records.segment.unwrap_or(lanes);
        let position = |record: u32| {
            let element = record % segment * count + index;
            element / segment * lanes + record / segment * segment + element % segment
        };
        flow.freeze(flow.permute(records.elements, (0..lanes).map(position)))
    };
    reorder(ahead, picked, stream.step)
}

fn parts(ahead: &Ahead, elements: Value) -> Vec<Value> {
    let (lanes, total) = (ahead.plan.lanes, elements.ty().lanes().unwrap_or(0));
    (0..total).step_by(lanes as usize).map(|first| ahead.flow.permute(elements, first..first + lanes)).collect()
}

/// One of a power of two of fields: keeps the even or the odd lanes of each segment, once for each bit of `index`.
fn halve(ahead: &Ahead, mut parts: Vec<Value>, mut index: u32) -> Value {
    let (lanes, segment) = (ahead.plan.lanes, 128 / parts[0].ty().bits());
    while parts.len() > 1 {
        let source = |lane: u32| {
            let within = lane % segment * 2 + index % 2;
            Some(lane / segment * segment + within % segment + within / segment * lanes)
        };
        parts = parts
            .chunks(2)
            .map(|pair| ahead.hide(ahead.flow.shuffle(pair[0], pair[1], (0..lanes).map(source))))
            .collect();
        index /= 2;
    }
    parts[0]
}

/// One of three 32-bit fields. All three take five shuffles that each pick two lanes from each operand, which x86
/// does in one instruction; left to itself, the back end takes nine.
fn third(ahead: &Ahead, elements: Value, index: u32) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let [first, second, last] = parts(ahead, elements)[..] else { unreachable!("three fields") };
    let pick = |low: Value, high: Value, picks: [u32; 4]| {
        let source = |lane: u32| lane / 4 * 4 + picks[lane as usize % 4] + if lane % 4 < 2 { 0 } else { lanes };
        flow.shuffle(low, high, (0..lanes).map(|lane| Some(source(lane))))
    };
    let (late_xy, early_yz) = (pick(second, last, [2, 3, 1, 2]), pick(first, second, [1, 2, 0, 1]));
    match index {
        0 => pick(first, late_xy, [0, 3, 0, 2]),
        1 => pick(early_yz, late_xy, [0, 2, 1, 3]),
        _ => pick(early_yz, last, [1, 3, 0, 3]),
    }
}
