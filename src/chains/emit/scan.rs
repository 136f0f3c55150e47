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

use super::copies::{Copies, copy};
use super::{lanes, winner};
use crate::chains::results::Payload;
use crate::chains::scan::{Scan, Search, Seed};
use crate::llvm::{Builder, IntPredicate, Value};
use crate::vector::{Order, Outcomes, balanced, compare, pick};

/// A scan and its inputs.
struct Reduction<'a> {
    scan: &'a Scan,
    keys: &'a [Value],
    /// The seed, unless it is a lane.
    seed: Option<Value>,
    late: &'a Copies,
}

/// Returns what may now be unused.
pub fn emit(builder: &Builder, scan: &Scan, anchor: Value) -> Vec<Value> {
    // An undefined key must read the same each time, or no lane might equal the best.
    let keys: Vec<Value> = scan
        .pieces
        .iter()
        .map(|piece| builder.freeze(lanes::vector(builder, &scan.target, &scan.keys, piece)))
        .collect();
    let seed = match scan.seed {
        Seed::Apart(seed) | Seed::Padded(seed) => Some(builder.freeze(seed)),
        Seed::Lane => None,
    };
    let late = copy(&scan.late, anchor, Copies::default());
    let mut leftovers = scan.original.clone();
    leftovers.extend(scan.late.iter().map(|value| late[value]));
    let reduction = Reduction { scan, keys: &keys, seed, late: &late };
    let results = if scan.order == Order::Float {
        let (rare, usual) = anchor.fork_before(has_nan(builder, &keys, seed));
        let copies = copy(&scan.original, rare, late.clone());
        builder.move_before(usual);
        let results = scan.results.iter().zip(reduce(builder, &reduction, usual, &mut leftovers));
        builder.move_before(anchor);
        results.map(|((original, _), reduced)| join(builder, [(copies[original], rare), (reduced, usual)])).collect()
    } else {
        reduce(builder, &reduction, anchor, &mut leftovers)
    };
    for (&(original, _), result) in scan.results.iter().zip(results) {
        // The ladder itself may use a result in front of its replacement.
        let users: Vec<Value> = original.users().filter(|user| !scan.inner.contains(user)).collect();
        users.into_iter().for_each(|user| user.replace_operand(original, result));
    }
    leftovers
}

fn has_nan(builder: &Builder, keys: &[Value], seed: Option<Value>) -> Value {
    let unordered = |pair: &[Value]| compare(builder, Order::Float, Outcomes::UNORDERED, pair[0], pair[pair.len() - 1]);
    let lanes = balanced(keys.chunks(2).map(unordered).collect(), |left, right| builder.or(left, right));
    let any = builder.intrinsic("llvm.vector.reduce.or", lanes.ty().scalar(), &[lanes]);
    seed.map_or(any, |seed| builder.or(any, unordered(&[seed])))
}

/// The results, given that no key is NaN. They are computed in front of `anchor`.
fn reduce(builder: &Builder, reduction: &Reduction, anchor: Value, leftovers: &mut Vec<Value>) -> Vec<Value> {
    let &Reduction { scan, keys, seed, .. } = reduction;
    if scan.search == Search::Instruction && scan.count() == 8 {
        let (best, lane) = winner::best_of_eight(builder, scan, keys[0]);
        return payloads(builder, reduction, best, lane, leftovers);
    }
    let splat = winner::best(builder, scan, keys);
    let best = builder.extract(splat, 0);
    if !matches!(scan.results[..], [(_, Payload::FloatBest(..))]) {
        return payloads(builder, reduction, best, winner::lane(builder, scan, keys, splat), leftovers);
    }
    // A float alone needs its position only to tell the zeros apart.
    let (rare, usual) = anchor.fork_before(compare(builder, Order::Float, Outcomes::EQUAL, best, best.ty().zero()));
    builder.move_before(rare);
    let zero = payloads(builder, reduction, best, winner::lane(builder, scan, keys, splat), leftovers)[0];
    builder.move_before(usual);
    let other = seed.map_or(best, |seed| against_seed(builder, scan, best, seed));
    builder.move_before(anchor);
    vec![join(builder, [(zero, rare), (other, usual)])]
}

/// The better of the best key and the seed, with the scan's rule for ties.
fn against_seed(builder: &Builder, scan: &Scan, best: Value, seed: Value) -> Value {
    let (held, challenger) = if scan.takes_last() { (best, seed) } else { (seed, best) };
    pick(builder, scan.order, scan.extreme, held, challenger)
}

/// The results, given the best of the lanes and the number of the winning one.
fn payloads(
    builder: &Builder,
    reduction: &Reduction,
    best: Value,
    lane: Value,
    leftovers: &mut Vec<Value>,
) -> Vec<Value> {
    let &Reduction { scan, seed, late, .. } = reduction;
    let (lane, zero, one) = (builder.resize(lane, builder.word), builder.number(0), builder.number(1));
    let wide = scan.results.iter().find(|result| matches!(result.1, Payload::Best)).map(|result| result.0).or(seed);
    let best = scan.extension.zip(wide).map_or(best, |(extension, wide)| builder.cast(extension, best, wide.ty()));
    let beats = |seed| compare(builder, scan.order, scan.wins, best, seed);
    let is_step = || builder.compare(IntPredicate::NE, lane, zero);
    let step_of_lane = || builder.intrinsic("llvm.usub.sat", builder.word, &[lane, one]);
    // Whether a step wins, which it is from 0 (one that loses if none does), and the winner's number if the seed is 0.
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
    let early = |value: &Value| *late.get(value).unwrap_or(value);
    let result = |(_, payload): &(Value, Payload)| match payload {
        Payload::Best => seed.map_or(best, |seed| against_seed(builder, scan, best, seed)),
        Payload::Lane(tree) | Payload::FloatBest(tree, None) => lanes::lane(builder, tree, winner),
        // A select of floats would become a branch.
        Payload::FloatBest(tree, Some(seed)) => {
            against_seed(builder, scan, lanes::lane(builder, tree, step), early(seed))
        }
        Payload::SeedOr(unbeaten, tree) => builder.select(has_won, lanes::lane(builder, tree, step), early(unbeaten)),
    };
    scan.results.iter().map(result).collect()
}

/// The value of whichever arm ran, given each arm's value and the jump that ends it.
fn join(builder: &Builder, arms: [(Value, Value); 2]) -> Value {
    let phi = builder.phi(arms[0].0.ty());
    arms.into_iter().for_each(|(value, jump)| phi.add_incoming(value, jump.block().expect("a jump is in a block")));
    phi
}
