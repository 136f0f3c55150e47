//! Keys that are computed in wide integers but fit narrow ones, as the difference of two bytes does.

use super::node::Id;
use super::store::Graph;
use crate::vector::{Op, Order, Range};

/// How deep an expression is followed.
const MOST_DEPTH: u32 = 6;

impl Graph<'_> {
    /// The values that an integer can have, read as signed, whatever its loads give.
    fn range(&self, id: Id, depth: u32) -> Range {
        let (bits, known) = (self.ty(id).bits(), self.scev(id).and_then(|scev| scev.constant()));
        let range = match self.applied(id).filter(|_| depth > 0) {
            _ if known.is_some() => Some(Range::around(known)),
            Some((Op::ZExt, &[narrow])) => Some(Range::of_width(self.ty(narrow).bits(), Op::ZExt)),
            Some((Op::SExt, &[narrow])) => Some(self.range(narrow, depth - 1)),
            Some((op @ (Op::Add | Op::Sub | Op::Intrinsic("llvm.abs", _)), operands)) => {
                Range::of(op, &operands.iter().map(|&operand| self.range(operand, depth - 1)).collect::<Vec<_>>(), bits)
            }
            _ => None,
        };
        let any = Range::of_width(bits, Op::SExt);
        range.filter(|range| range.is_within(any)).unwrap_or(any)
    }

    /// The same key as an extension of the narrowest integer that holds it and all that it loads.
    pub fn narrowed(&mut self, key: Id, order: Order) -> Id {
        let ty = self.ty(key);
        if order == Order::Float || self.narrowest(key, order).0 != key {
            return key;
        }
        let range = self.range(key, MOST_DEPTH);
        let extension = if range.low >= 0 { Op::ZExt } else { Op::SExt };
        let loads = self.cone([key]).into_iter().filter(|&id| self.as_load(id).is_some() && self.moves(id));
        // Fields of a record are shuffled into wide lanes anyway.
        let span = |load: Id| self.as_counter(self.as_load(load)?).map(|counter| counter.step.unsigned_abs());
        let widest = loads.map(|load| span(load).map_or(u64::MAX, |bytes| bytes.saturating_mul(8))).max().unwrap_or(0);
        let fits = |&bits: &u32| range.is_within(Range::of_width(bits, extension));
        let Some(bits) =
            [8, 16, 32].into_iter().filter(|&bits| u64::from(bits) >= widest && bits < ty.bits()).find(fits)
        else {
            return key;
        };
        let narrow = self.apply(Op::Trunc, ty.int(bits), &[key]);
        self.apply(extension, ty, &[narrow])
    }
}
