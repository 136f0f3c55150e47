//! The choices that rest on measurements: when vectors pay, and how many go together.

use super::shape::Shape;
use crate::vector::{Order, Target};

/// The fewest iterations on which a scan of cheap keys and a screen beat scalar code.
pub const SCAN_PAYS: u32 = 32;
const SCREEN_PAYS: u32 = 96;
/// With more bytes in an iteration, a pair is no faster.
const WIDEST_PAIR_BYTES: u32 = 12;
/// The instructions that a block of a costly key may take.
const BLOCK_INSTRUCTIONS: u32 = 48;

/// The fewest iterations on which vectors beat the original loop. The less they save on each, the later they have
/// earned what it costs to set up, reduce and replay.
pub fn break_even(shape: Shape, target: Target) -> u32 {
    if !shape.is_scan() {
        return SCREEN_PAYS;
    }
    let (has_records, is_wide) = (shape.record_bytes != 0, shape.widest_bits == 64);
    let lacks_min = !shape.is_float && target.min_cost(Order::Signed, shape.widest_bits.next_power_of_two()) > 1;
    let handicaps = [
        shape.record_bytes > 8 || shape.is_float && shape.operations > 6,
        is_wide && (has_records || shape.operations > 2 || shape.has_hazard),
        target.vector_bits == 128 && (is_wide || lacks_min),
        // The winner and the last iteration each take a whole turn.
        shape.unroll > 1 && (is_wide || has_records || shape.commits),
        shape.unroll > 1 && lacks_min,
    ];
    let doublings = match shape.has_long_integers() {
        true if !target.has_min(64) => 4,
        true if has_records => 3,
        _ => handicaps.into_iter().filter(|&applies| applies).count().min(2),
    };
    let is_slow_as_it_is = shape.rereads || shape.recurrences > 1;
    SCAN_PAYS << doublings.saturating_sub(if is_slow_as_it_is { 2 } else { 0 })
}

/// The vectors in a block.
pub fn block_vectors(shape: Shape, target: Target) -> u32 {
    // Floats and estimates do more once a block than integers do. A hazard keeps the block in registers.
    let is_light =
        !shape.is_float && shape.widest_bits < 64 || !shape.is_scan() || shape.has_hazard || shape.operations > 3;
    let most = if is_light { target.family.block_vectors } else { 16 };
    1 << (BLOCK_INSTRUCTIONS / shape.operations.max(1)).clamp(2, most).ilog2()
}

/// The fewest lanes in a pair of vectors that beats the original loop.
pub fn narrowest_pair(shape: Shape) -> u32 {
    if shape.is_cumbersome || shape.rereads { 4 } else { 8 }
}

/// The most lanes in a pair of vectors that is a whole run, or 0.
pub fn widest_pair(shape: Shape, target: Target, lanes: u32) -> u32 {
    let has_min = shape.is_float || target.has_min(shape.widest_bits.next_power_of_two());
    let starts_at_once = shape.is_counted && !shape.needs_first_turn && shape.unroll == 1;
    let has_pairs =
        shape.is_plain && !shape.is_just_stored && has_min && starts_at_once && shape.bytes <= WIDEST_PAIR_BYTES;
    if has_pairs { (4 * lanes).min(if lanes < 16 { 16 } else { 32 }) } else { 0 }
}
