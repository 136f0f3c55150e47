//! Constant distances between addresses, however they are spelled. Loops and chains both use this.

use crate::llvm::{Scev, Unit};

/// An address or integer as a symbolic base plus a constant. Equal bases lie at a constant distance.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    /// The part that is not a constant.
    pub base: Scev,
    /// The constant, in bytes for an address.
    pub offset: i64,
}

impl Address {
    /// Splits `scev`. An index that may wrap before it is widened stays in the base.
    pub fn of(unit: &Unit, scev: Scev) -> Self {
        let offset = scev.constant_term().unwrap_or(0);
        Self { base: unit.plus(scev, offset.wrapping_neg()), offset }
    }

    /// The bytes from `self` up to `other`, if that is a constant.
    pub fn distance_to(self, other: Self) -> Option<i64> {
        other.offset.checked_sub(self.offset).filter(|_| self.base == other.base)
    }
}
