//! Wide loads. A stream is a field of records that lie side by side; a plain array has records of one field.
//!
//! One load takes whole records, from the *leader*: the field that the loop reaches first in memory. So whatever is
//! read beyond the fields of a vector's last iteration lies in front of the next iteration's. Where the
//! plan says so, it starts at the record's first field, which lies behind the previous iteration's.

use super::ahead::{Ahead, Start};
use crate::llvm::Value;
use crate::loops::legality::Stream;
use crate::vector::Loaded;

fn offset(ahead: &Ahead, from: &Stream, to: &Stream) -> Option<i64> {
    ahead.graph.as_counter(from.address)?.distance_to(ahead.graph.as_counter(to.address)?)
}

/// The first of the streams that can share a load with `stream`.
pub fn leader<'a>(ahead: &'a Ahead, stream: &'a Stream) -> &'a Stream {
    let ty = ahead.graph.ty(stream.value);
    let lead = |other: &Stream| {
        let alike = (other.step, other.guard, ahead.graph.ty(other.value)) == (stream.step, stream.guard, ty);
        let lead = offset(ahead, other, stream)?.checked_mul(stream.step.signum())?;
        (alike && (0..stream.step.abs()).contains(&lead) && lead % i64::from(ty.bytes()) == 0).then_some(lead)
    };
    ahead.selection.streams.iter().max_by_key(|other| lead(other)).unwrap_or(stream)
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

/// Loads the records of the iterations from `at` on.
pub fn load(ahead: &Ahead, leader: &Stream, at: Start) -> Loaded {
    ahead.access(leader).load(ahead.flow, &ahead.plan.target, |first, count| load_part(ahead, leader, at, first, count))
}

/// Puts a vector with one lane for each record, in memory order, into lane order, or back.
pub fn reorder(ahead: &Ahead, vector: Value, step: i64) -> Value {
    if (step < 0) == ahead.descends { vector } else { ahead.flow.permute(vector, (0..ahead.plan.lanes).rev()) }
}

/// Picks the field of `stream` out of its leader's records. Lanes that the original skips may hold anything.
pub fn field(ahead: &Ahead, records: Loaded, leader: &Stream, stream: &Stream) -> Value {
    let (flow, access) = (ahead.flow, ahead.access(stream));
    let distance = offset(ahead, leader, stream).unwrap_or(0) / i64::from(access.element.bytes());
    let index = distance + i64::from(if stream.step < 0 { access.fields() - 1 } else { in_front(ahead, leader) });
    reorder(ahead, flow.freeze(access.pick(flow, &ahead.plan.target, records, index as u32)), stream.step)
}
