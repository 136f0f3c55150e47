//! The values that an integer can have, read as signed. C computes with bytes as `int`; where the numbers fit fewer
//! bits, more lanes fit a vector.

use super::op::{Op, Order};

/// The least and the greatest value.
#[derive(Clone, Copy)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// Every value of `bits`, as its extension by `op` reads.
    pub fn of_width(bits: u32, op: Op) -> Self {
        let low = if op == Op::ZExt { 0 } else { -1 << (bits - 1) };
        Self { low, high: low + (1 << bits) - 1 }
    }

    /// The least that holds all `values`, of which there is one at least.
    pub fn around(values: impl IntoIterator<Item = impl Into<i128>>) -> Self {
        let empty = Self { low: i128::MAX, high: i128::MIN };
        values
            .into_iter()
            .map(Into::into)
            .fold(empty, |all, one| Self { low: all.low.min(one), high: all.high.max(one) })
    }

    /// Whether all values are among those of `other`.
    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// That of `op` on integers of up to 64 bits, if nothing wraps. It gives the same number in any width of at least
    /// `bits` that holds the operands and the result. A select's condition is no operand here.
    pub fn of(op: Op, operands: &[Self], bits: u32) -> Option<Self> {
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        let corners = |apply: fn(i128, i128) -> i128| {
            Self::around([left.low, left.high].into_iter().flat_map(|a| [right.low, right.high].map(|b| apply(a, b))))
        };
        let (is_natural, shifts) = (left.low >= 0 && right.low >= 0, right.low >= 0 && right.high < bits.into());
        Some(match op {
            Op::Add => corners(|a, b| a + b),
            Op::Sub => corners(|a, b| a - b),
            Op::Mul => corners(|a, b| a * b),
            Op::Shl if shifts => corners(|a, b| a << b),
            Op::AShr if shifts => corners(|a, b| a >> b),
            Op::LShr if shifts && is_natural => corners(|a, b| a >> b),
            Op::And | Op::Or | Op::Xor if is_natural => {
                Self { low: 0, high: (left.high.max(right.high) as u128 + 1).next_power_of_two() as i128 - 1 }
            }
            Op::Select | Op::Pick(Order::Signed | Order::Unsigned, _) => {
                Self::around([left.low, left.high, right.low, right.high])
            }
            Op::Intrinsic("llvm.abs", _) => Self { low: 0, high: left.high.max(-left.low) },
            _ => return None,
        })
    }
}
