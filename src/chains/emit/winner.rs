//! Finds the best of some vectors of keys without NaNs, and the first or last lane that holds it.

use crate::chains::scan::{Scan, Search};
use crate::llvm::{Builder, Opcode, Value};
use crate::vector::{Extreme, Hits, Order, Outcomes, balanced, best_lane, bits, compare, pick, set_bit, set_number};

/// The best key in every lane. It may be either zero.
pub fn best(builder: &Builder, scan: &Scan, keys: &[Value]) -> Value {
    let (order, lanes) = (scan.lane_order(), scan.pieces[0].len() as u32);
    let mut vector = balanced(keys.to_vec(), |left, right| better(builder, scan, left, right));
    match scan.search {
        Search::Numbers => builder.splat(best_lane(builder, order, scan.extreme, vector), lanes),
        Search::Instruction => builder.permute(best_in_first_lane(builder, scan, vector), (0..lanes).map(|_| 0)),
        // Each exchange leaves the better in both lanes, so no broadcast is needed.
        Search::Bits => {
            let register = lanes.min(128 / scan.keys.lane.bits());
            vector = halve(builder, scan, vector, register);
            for distance in (0..register.ilog2()).rev().map(|log| 1 << log) {
                vector =
                    better(builder, scan, vector, builder.permute(vector, (0..register).map(|lane| lane ^ distance)));
            }
            if register == lanes { vector } else { builder.permute(vector, (0..lanes).map(|_| 0)) }
        }
    }
}

/// The number of the winning lane among those that equal `best`.
pub fn lane(builder: &Builder, scan: &Scan, keys: &[Value], best: Value) -> Value {
    let equal = |keys: Value| compare(builder, scan.lane_order(), Outcomes::EQUAL, keys, best);
    let hits: Vec<Hits> = keys
        .iter()
        .zip(&scan.pieces)
        .map(|(&keys, piece)| Hits { mask: equal(keys), first: piece.start as u32 })
        .collect();
    if scan.search == Search::Numbers {
        // NEON has no min of 64-bit lanes.
        return set_number(builder, hits, builder.word.int(scan.keys.lane.bits().min(32)), scan.tie());
    }
    let word = builder.word.int(if scan.count() <= 32 { 32 } else { 64 });
    set_bit(builder, bits(builder, hits, 16, word, |bits| bits), scan.tie())
}

fn better(builder: &Builder, scan: &Scan, left: Value, right: Value) -> Value {
    if scan.order != Order::Float {
        return pick(builder, scan.lane_order(), scan.extreme, left, right);
    }
    let name = if scan.extreme == Extreme::Min { "llvm.minnum" } else { "llvm.maxnum" };
    let better = builder.intrinsic(name, left.ty(), &[left, right]);
    better.ignore_nan_and_zero_sign();
    better
}

/// Folds `vector` in halves until it has at most `lanes`.
fn halve(builder: &Builder, scan: &Scan, mut vector: Value, lanes: u32) -> Value {
    while let Some(count) = vector.ty().lanes().filter(|&count| count > lanes) {
        vector =
            better(builder, scan, builder.permute(vector, 0..count / 2), builder.permute(vector, count / 2..count));
    }
    vector
}

/// Turns keys into lanes of which the best is the unsigned minimum, and back.
fn flip(builder: &Builder, scan: &Scan, keys: Value) -> Value {
    let sign: u64 = if scan.lane_order() == Order::Signed { 1 << (scan.keys.lane.bits() - 1) } else { 0 };
    let flips = if scan.extreme == Extreme::Max { !sign } else { sign };
    if flips == 0 { keys } else { builder.xor(keys, keys.ty().constant(flips)) }
}

/// The least of eight unsigned lanes in the first 16 bits, and the first lane that holds it in the next.
fn least_and_lane(builder: &Builder, lanes: Value) -> Value {
    let shorts = builder.word.int(16).vector(8);
    builder.intrinsic("llvm.x86.sse41.phminposuw", shorts, &[builder.resize(lanes, shorts)])
}

/// A vector with the best of 8-bit or 16-bit keys in its first lane.
fn best_in_first_lane(builder: &Builder, scan: &Scan, keys: Value) -> Value {
    let (lane, shorts) = (scan.keys.lane, builder.word.int(16).vector(8));
    let register = lane.vector(128 / lane.bits());
    let mut keys = flip(builder, scan, halve(builder, scan, keys, 128 / lane.bits()));
    if keys.ty().lanes() == Some(16) {
        // The lesser of each pair of bytes, with zero above it.
        let high = builder.binary(Opcode::LLVMLShr, builder.bitcast(keys, shorts), shorts.constant(8));
        keys = builder
            .bitcast(pick(builder, Order::Unsigned, Extreme::Min, keys, builder.bitcast(high, register)), shorts);
    }
    flip(builder, scan, builder.bitcast(least_and_lane(builder, keys), register))
}

/// The best of eight 8-bit or 16-bit keys and the number of its lane, in one instruction.
pub fn best_of_eight(builder: &Builder, scan: &Scan, keys: Value) -> (Value, Value) {
    let word = builder.word.int(32);
    let keys = if scan.takes_last() { builder.permute(keys, (0..8).rev()) } else { keys };
    let found = builder.extract(builder.bitcast(least_and_lane(builder, flip(builder, scan, keys)), word.vector(4)), 0);
    let lane = builder.binary(Opcode::LLVMLShr, found, word.constant(16));
    let lane = if scan.takes_last() { builder.sub(word.constant(7), lane) } else { lane };
    (flip(builder, scan, builder.resize(found, scan.keys.lane)), lane)
}
