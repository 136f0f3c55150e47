//! Picking the winner among the lanes that hold the best key.

use super::op::{Extreme, Order};
use super::operation::{balanced, best_lane, pick, worst};
use crate::llvm::{Builder, Type, Value};

/// Which of several equal keys wins.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Tie {
    /// The earliest iteration.
    First,
    /// The latest iteration.
    Last,
}

impl Tie {
    /// The end of their positions that wins.
    pub fn extreme(self) -> Extreme {
        if self == Self::First { Extreme::Min } else { Extreme::Max }
    }
}

/// A vector of conditions, and the position of its first lane.
#[derive(Clone, Copy)]
pub struct Hits {
    pub mask: Value,
    pub first: u32,
}

impl Hits {
    fn lanes(self) -> u32 {
        self.mask.ty().lanes().unwrap_or(1)
    }
}

/// A `word` with a bit for each position. Neighbours are packed into masks of up to `packed` lanes first, which takes
/// fewer moves out of vectors. `keep_apart` is applied to each that is left, if there are several.
pub fn bits(
    builder: &Builder,
    all: impl IntoIterator<Item = Hits>,
    packed: u32,
    word: Type,
    keep_apart: impl Fn(Value) -> Value,
) -> Value {
    let mut parts: Vec<Hits> = Vec::new();
    for hits in all {
        parts.push(hits);
        while let [.., low, high] = parts[..]
            && low.first + low.lanes() == high.first
            && low.lanes() == high.lanes()
            && low.lanes() < packed
        {
            parts.splice(parts.len() - 2.., [Hits { mask: builder.concatenate(vec![low.mask, high.mask]), ..low }]);
        }
    }
    let placed = parts.iter().map(|hits| {
        let bits = builder.resize(builder.bitcast(hits.mask, word.int(hits.lanes())), word);
        let bits = if parts.len() > 1 { keep_apart(bits) } else { bits };
        if hits.first == 0 { bits } else { builder.shl(bits, word.constant(hits.first.into())) }
    });
    balanced(placed.collect(), |left, right| builder.or(left, right))
}

/// The position of the first or last bit that is set, of which there is one.
pub fn set_bit(builder: &Builder, bits: Value, tie: Tie) -> Value {
    let (word, bit) = (bits.ty(), bits.ty().int(1));
    match tie {
        Tie::First => builder.intrinsic("llvm.cttz", word, &[bits, bit.constant(1)]),
        // Told that a bit is set, the back end picks `bsr`, which is slow on AMD's processors.
        Tie::Last => builder
            .sub(word.constant((word.bits() - 1).into()), builder.intrinsic("llvm.ctlz", word, &[bits, bit.zero()])),
    }
}

/// The same position without bits, which NEON has no instruction to gather: by a reduction of numbers of type `lane`.
pub fn set_number(builder: &Builder, all: impl IntoIterator<Item = Hits>, lane: Type, tie: Tie) -> Value {
    let numbers = all.into_iter().map(|hits| {
        let positions = (hits.first..hits.first + hits.lanes()).map(|position| lane.constant(position.into()));
        let numbers = Value::vector(&positions.collect::<Vec<_>>());
        builder.select(hits.mask, numbers, worst(Order::Unsigned, tie.extreme(), numbers.ty()))
    });
    let numbers = balanced(numbers.collect(), |left, right| pick(builder, Order::Unsigned, tie.extreme(), left, right));
    best_lane(builder, Order::Unsigned, tie.extreme(), numbers)
}
