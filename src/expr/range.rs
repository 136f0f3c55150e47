//! Keys that are computed in wide integers but fit narrow ones, as the difference of two bytes does.

use super::{Graph, Id, Op, Order};
use std::ops::RangeInclusive;

/// How deep an expression is followed.
const MOST_DEPTH: u32 = 6;

impl Graph<'_> {
    /// The values that an integer can have, read as signed, whatever its loads give.
    fn range(&self, id: Id, depth: u32) -> RangeInclusive<i128> {
        let bits = self.ty(id).bits();
        let any = -(1i128 << (bits - 1))..=(1 << (bits - 1)) - 1;
        if let Some(constant) = self.scev(id).and_then(|scev| scev.constant()) {
            return constant.into()..=constant.into();
        }
        let Some((op, operands)) = self.applied(id).filter(|_| depth > 0) else { return any };
        let of = |index: usize| self.range(operands[index], depth - 1).into_inner();
        let (low, high) = match op {
            Op::ZExt => (0, (1 << self.ty(operands[0]).bits()) - 1),
            Op::SExt => of(0),
            Op::Add => (of(0).0 + of(1).0, of(0).1 + of(1).1),
            Op::Sub => (of(0).0 - of(1).1, of(0).1 - of(1).0),
            Op::Intrinsic("llvm.abs", _) => (0, of(0).0.abs().max(of(0).1)),
            _ => return any,
        };
        if any.contains(&low) && any.contains(&high) { low..=high } else { any }
    }

    /// The same key as an extension of the narrowest integer that holds it and all that it loads.
    pub fn narrowed(&mut self, key: Id, order: Order) -> Id {
        let ty = self.ty(key);
        if order == Order::Float || self.narrowest(key, order).0 != key {
            return key;
        }
        let (low, high) = self.range(key, MOST_DEPTH).into_inner();
        let loads = self.cone([key]).into_iter().filter(|&id| self.as_load(id).is_some() && self.moves(id));
        // Fields of a record are shuffled into wide lanes anyway.
        let span = |load: Id| self.as_counter(self.as_load(load)?).map(|counter| counter.step.unsigned_abs());
        let widest = loads.map(|load| span(load).map_or(u64::MAX, |bytes| bytes.saturating_mul(8))).max().unwrap_or(0);
        let fits =
            |&bits: &u32| if low >= 0 { high < 1 << bits } else { -low <= 1 << (bits - 1) && high < 1 << (bits - 1) };
        let Some(bits) =
            [8, 16, 32].into_iter().filter(|&bits| u64::from(bits) >= widest && bits < ty.bits()).find(fits)
        else {
            return key;
        };
        let narrow = self.apply(Op::Trunc, ty.int(bits), &[key]);
        self.apply(if low >= 0 { Op::ZExt } else { Op::SExt }, ty, &[narrow])
    }
}
