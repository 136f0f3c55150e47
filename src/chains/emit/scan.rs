//! Emits a scan of fixed length:
//!
//! ```text
//! keys = the vectors of keys
//! if (a key or the seed is NaN) { results = the original ladder }
//! else {
//!     best = reduce(keys)
//!     winner = the first or last lane that equals best, or the seed if best does not beat it
//!     results = payloads(winner)
//! }
//! ```

use super::lanes;
use crate::chains::scan::{Payload, Scan, Search, Seed};
use crate::emit::operation::{best_lane, compare, pick};
use crate::expr::{Extreme, Order, Outcomes};
use crate::llvm::{Builder, IntPredicate, Opcode, Value};

/// Returns what may now be unused.
pub fn emit(builder: &Builder, scan: &Scan, anchor: Value) -> Vec<Value> {
    // An undefined key must read the same each time, or no lane might equal the best.
    let keys: Vec<Value> =
        scan.pieces.iter().map(|piece| builder.freeze(lanes::vector(builder, &scan.keys, piece))).collect();
    let seed = match scan.seed {
        Seed::Apart(seed) | Seed::Padded(seed) => Some(builder.freeze(seed)),
        Seed::Lane => None,
    };
    let mut leftovers = scan.original.clone();
    let results = if scan.order == Order::Float {
        let (rare, usual) = anchor.fork_before(has_nan(builder, &keys, seed));
        let copies = super::fallback(&scan.original, rare);
        builder.move_before(usual);
        let results = reduce(builder, scan, &keys, seed, &mut leftovers);
        builder.move_before(anchor);
        let join = |((original, _), reduced): (&(Value, Payload), Value)| {
            let phi = builder.phi(original.ty());
            for (value, jump) in [(copies[original], rare), (reduced, usual)] {
                phi.add_incoming(value, jump.block().expect("a jump is an instruction"));
            }
            phi
        };
        scan.results.iter().zip(results).map(join).collect()
    } else {
        reduce(builder, scan, &keys, seed, &mut leftovers)
    };
    for (&(original, _), result) in scan.results.iter().zip(results) {
        // The ladder itself may use a result in front of its replacement.
        let users: Vec<Value> = original.users().filter(|user| !scan.inner.contains(user)).collect();
        for user in users {
            let uses = user.operands().zip(0..).filter(|&(operand, _)| operand == original);
            uses.for_each(|(_, index)| user.set_operand(index, result));
        }
    }
    leftovers
}

fn has_nan(builder: &Builder, keys: &[Value], seed: Option<Value>) -> Value {
    let unordered = |pair: &[Value]| compare(builder, Order::Float, Outcomes::UNORDERED, pair[0], pair[pair.len() - 1]);
    let lanes = balanced(keys.chunks(2).map(unordered).collect(), |left, right| builder.or(left, right));
    let any = builder.intrinsic("llvm.vector.reduce.or", lanes.ty().scalar(), &[lanes]);
    seed.map_or(any, |seed| builder.or(any, unordered(&[seed])))
}

/// Joins `values` in pairs, so that few operations wait for each other.
fn balanced(mut values: Vec<Value>, join: impl Fn(Value, Value) -> Value) -> Value {
    while values.len() > 1 {
        values = values.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&second| join(pair[0], second))).collect();
    }
    values[0]
}

/// The results, given that no key is NaN.
fn reduce(
    builder: &Builder,
    scan: &Scan,
    keys: &[Value],
    seed: Option<Value>,
    leftovers: &mut Vec<Value>,
) -> Vec<Value> {
    let (best, lane) = if scan.search == Search::Instruction {
        least_and_position(builder, scan, keys[0])
    } else {
        let best = best_key(builder, scan, keys);
        let splat = builder.splat(best, scan.pieces[0].len() as u32);
        let hits: Vec<Value> =
            keys.iter().map(|&keys| compare(builder, scan.lane_order(), Outcomes::EQUAL, keys, splat)).collect();
        (
            best,
            if scan.search == Search::Bits {
                count_zeros(builder, scan, &hits)
            } else {
                reduce_numbers(builder, scan, &hits)
            },
        )
    };
    let (lane, zero, one) = (builder.resize(lane, builder.word), builder.number(0), builder.number(1));
    let wide = scan.results.iter().find(|result| matches!(result.1, Payload::Best)).map(|result| result.0).or(seed);
    let best = scan.extension.zip(wide).map_or(best, |(extension, wide)| builder.cast(extension, best, wide.ty()));
    let beats = |seed| compare(builder, scan.order, scan.wins, best, seed);
    let is_step = || builder.compare(IntPredicate::NE, lane, zero);
    let step_of_lane = || builder.intrinsic("llvm.usub.sat", builder.word, &[lane, one]);
    // Whether a step wins, which it is from 0 (any if none does), and the winner's number if the seed is 0.
    let (has_won, step, winner) = match (scan.seed, seed) {
        (Seed::Apart(_), Some(seed)) => {
            let has_won = beats(seed);
            (has_won, lane, builder.select(has_won, builder.add(lane, one), zero))
        }
        (_, Some(seed)) => {
            let has_won = if scan.takes_last() { builder.and(beats(seed), is_step()) } else { beats(seed) };
            (has_won, step_of_lane(), builder.select(has_won, lane, zero))
        }
        (_, None) => (is_step(), step_of_lane(), lane),
    };
    leftovers.extend([best, has_won, step, winner]);
    let result = |(_, payload): &(Value, Payload)| match payload {
        Payload::Best => seed.map_or(best, |seed| pick(builder, scan.order, scan.extreme, seed, best)),
        Payload::Lane(tree) => lanes::lane(builder, tree, winner),
        Payload::SeedOr(unbeaten, tree) => builder.select(has_won, lanes::lane(builder, tree, step), *unbeaten),
    };
    scan.results.iter().map(result).collect()
}

fn best_key(builder: &Builder, scan: &Scan, keys: &[Value]) -> Value {
    let order = scan.lane_order();
    let better = |left: Value, right| {
        if order != Order::Float {
            return pick(builder, order, scan.extreme, left, right);
        }
        let name = if scan.extreme == Extreme::Min { "llvm.minnum" } else { "llvm.maxnum" };
        let better = builder.intrinsic(name, left.ty(), &[left, right]);
        better.ignore_nan_and_zero_sign();
        better
    };
    best_lane(builder, order, scan.extreme, balanced(keys.to_vec(), better))
}

/// The first or last lane that is set in `hits`, from a word with one bit for each.
fn count_zeros(builder: &Builder, scan: &Scan, hits: &[Value]) -> Value {
    let word = builder.word.int(if scan.count() <= 32 { 32 } else { 64 });
    let bits = hits.iter().zip(&scan.pieces).map(|(&hits, piece)| {
        let bits = builder.resize(builder.bitcast(hits, word.int(piece.len() as u32)), word);
        if piece.start == 0 { bits } else { builder.binary(Opcode::LLVMShl, bits, word.constant(piece.start as u64)) }
    });
    let arguments = [balanced(bits.collect(), |left, right| builder.or(left, right)), word.int(1).constant(1)];
    if !scan.takes_last() {
        return builder.intrinsic("llvm.cttz", word, &arguments);
    }
    builder.binary(
        Opcode::LLVMXor,
        builder.intrinsic("llvm.ctlz", word, &arguments),
        word.constant((word.bits() - 1).into()),
    )
}

/// The same lane, as the least or greatest of the numbers of those that are set.
fn reduce_numbers(builder: &Builder, scan: &Scan, hits: &[Value]) -> Value {
    let lane = builder.word.int(scan.keys.lane.bits());
    let (extreme, miss) = if scan.takes_last() { (Extreme::Max, 0) } else { (Extreme::Min, u64::MAX) };
    // NEON has no min of 64-bit lanes.
    let lane = if lane.bits() == 64 { lane.int(32) } else { lane };
    let numbers = hits.iter().zip(&scan.pieces).map(|(&hits, piece)| {
        let numbers = Value::vector(&piece.clone().map(|number| lane.constant(number as u64)).collect::<Vec<_>>());
        builder.select(hits, numbers, numbers.ty().constant(miss))
    });
    let numbers = balanced(numbers.collect(), |left, right| pick(builder, Order::Unsigned, extreme, left, right));
    best_lane(builder, Order::Unsigned, extreme, numbers)
}

/// The best of eight narrow keys and its lane, by `phminposuw`, which finds the first unsigned minimum.
fn least_and_position(builder: &Builder, scan: &Scan, keys: Value) -> (Value, Value) {
    let (lane, word, shorts) = (scan.keys.lane, builder.word.int(32), builder.word.int(16).vector(8));
    let sign = if scan.lane_order() == Order::Signed { 1 << (lane.bits() - 1) } else { 0 };
    let flips: u64 = if scan.extreme == Extreme::Max { !sign } else { sign };
    let flip = |value: Value, bits| {
        if bits == 0 { value } else { builder.binary(Opcode::LLVMXor, value, value.ty().constant(bits)) }
    };
    let keys = if scan.takes_last() { builder.permute(keys, (0..8).rev()) } else { keys };
    let found = builder.intrinsic("llvm.x86.sse41.phminposuw", shorts, &[builder.resize(flip(keys, flips), shorts)]);
    let found = builder.extract(builder.bitcast(found, word.vector(4)), 0);
    let position = builder.binary(Opcode::LLVMLShr, found, word.constant(16));
    (flip(builder.resize(found, lane), flips), flip(position, if scan.takes_last() { 7 } else { 0 }))
}
