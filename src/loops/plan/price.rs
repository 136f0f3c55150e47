//! When vectors pay, and how many go together.

use super::shape::Shape;
use crate::loops::graph::{LONGEST_ROW, Row, Source};
use crate::vector::{Order, Target, winner_cost};

/// What scalar code spends on its counter and its branch, and so on an iteration that fails its guard.
pub const LOOP_COST: u32 = 2;
/// The latency of a reduction and a replay, in instructions that could have run meanwhile.
const REDUCTION_LATENCY: u32 = 48;
/// A screen's warm-up and first fallbacks: the iterations that it cannot skip, and what the fallbacks cost.
const SCREEN_START: u32 = 64;
const SCREEN_SETUP: u32 = 250;
/// The fewest rows that gain in a screen and in a scan, however short they are.
const ROWS_PAY: u32 = 40;
const SHORTLIST_PAYS: u32 = 14;
/// Below this, a list of the ten best takes in keys too often for skipping to gain.
const WORK_PAYS: u32 = 512;
/// From here on blocks are estimated, which gains even where a min costs more than scalar code does.
const LATEST_START: u32 = 512;
/// With more bytes in an iteration, a pair is no faster.
const WIDEST_PAIR_BYTES: u32 = 12;
/// The instructions that a block of a costly key may take.
const BLOCK_INSTRUCTIONS: u32 = 48;

/// The fewest iterations on which vectors beat the original loop. The less they save on each, the later they have
/// earned what it costs to set up, reduce and replay.
pub fn break_even(shape: Shape, target: Target, lanes: u32) -> u32 {
    match (shape.has_rows, shape.has_work, shape.has_gathers) {
        (true, ..) => return if shape.is_scan() { SHORTLIST_PAYS } else { ROWS_PAY },
        (_, true, _) => return WORK_PAYS,
        (.., true) => return LATEST_START,
        _ => {}
    }
    let Shape { recurrences, vector_cost: keys, unroll, .. } = shape;
    let (bits, commits) = (shape.widest_bits.next_power_of_two(), u32::from(shape.commits));
    let min = target.min_cost(if shape.is_float { Order::Float } else { Order::Signed }, bits).min(8);
    let scalar = shape.scalar_cost + LOOP_COST + 2 * (recurrences.max(1) + u32::from(shape.rereads) + commits);
    // A short scan either notes where each best came from, or computes its keys again to search them.
    let search = 2 + if shape.tracks_vectors() { 0 } else { keys };
    let vector = keys + (recurrences * (2 * min + search)).max(2) + commits * (keys + 1);
    let (start, setup) = match recurrences {
        0 => (SCREEN_START, SCREEN_SETUP),
        _ => (12, 20 + 12 * keys + recurrences * min * (winner_cost(min, bits, lanes, 4) + REDUCTION_LATENCY)),
    };
    // The winner and the last iteration each take a whole turn.
    let setup = setup + 60 * commits + 2 * (unroll - 1) * scalar;
    (setup * lanes)
        .checked_div((scalar * lanes).saturating_sub(vector))
        .map_or(LATEST_START, |rest| (start + rest).min(LATEST_START))
}

/// The vectors in a block.
pub fn block_vectors(shape: Shape, target: Target) -> u32 {
    if shape.has_rows {
        return 1;
    }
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

/// The fewest iterations on which a pair also pays for the call.
pub fn pairs_pay_from(shape: Shape) -> u32 {
    narrowest_pair(shape) * if shape.rereads { 2 } else { 3 } / 2
}

/// The most lanes in a pair of vectors that is a whole run, or 0.
pub fn widest_pair(shape: Shape, target: Target, lanes: u32) -> u32 {
    let has_min = shape.is_float || target.has_min(shape.widest_bits.next_power_of_two());
    let starts_at_once = !shape.has_gathers && shape.is_counted && !shape.needs_first_turn && shape.unroll == 1;
    let has_pairs =
        shape.is_plain && !shape.is_just_stored && has_min && starts_at_once && shape.bytes <= WIDEST_PAIR_BYTES;
    if has_pairs { (4 * lanes).min(if lanes < 16 { 16 } else { 32 }) } else { 0 }
}

/// The most terms in a row that gains. LLVM sums integers in vectors too, and narrow ones without widening each.
/// A sum that `may_stop` is never vectorized, but may need few of its terms.
pub fn longest_row(row: &Row, may_stop: bool) -> u64 {
    let sum = row.pieces[row.term()].ty;
    let elements = row.pieces.iter().filter(|piece| matches!(piece.source, Source::Elements { .. }));
    match elements.map(|piece| piece.ty.bits()).min() {
        _ if may_stop => 32,
        _ if row.may_reorder => 31,
        _ if sum.is_float() => LONGEST_ROW,
        Some(8) => 15,
        Some(16) => 31,
        _ => 63,
    }
}
