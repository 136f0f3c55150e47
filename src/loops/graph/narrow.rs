//! The values that a key can have: the difference of two bytes fits a narrow integer, and a square has no sign.

use super::node::{Id, Node};
use super::row::Total;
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

    /// Whether a float is never below zero, as far as `depth` operations show.
    pub fn is_natural(&self, id: Id, depth: u32) -> bool {
        let all = |operands: &[Id]| depth > 0 && operands.iter().all(|&operand| self.is_natural(operand, depth - 1));
        match self.node(id) {
            &Node::Row(index, Total::Rounded(addends), ref operands) => {
                self.rows[index].is_own_magnitude() && all(&operands[operands.len() - addends..])
            }
            Node::Apply(Op::Intrinsic("llvm.fabs", _), _) => true,
            Node::Apply(Op::FMul, factors) => factors[0] == factors[1],
            Node::Apply(Op::Intrinsic("llvm.fma" | "llvm.fmuladd", _), parts) => {
                parts[0] == parts[1] && all(&parts[2..])
            }
            Node::Apply(Op::FAdd | Op::FPExt, operands) => all(operands),
            Node::Apply(Op::Select, operands) => all(&operands[1..]),
            _ => self.is_zero(id),
        }
    }

    /// Whether a float is a constant zero of either sign.
    pub fn is_zero(&self, id: Id) -> bool {
        self.as_constant(id).is_some_and(|bits| bits & !(1 << (self.ty(id).bits() - 1)) == 0)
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
