//! A sum over a row of elements, or their extreme, from an inner loop or from that loop unrolled.
//!
//! Its node's operands are the number of terms, when the original computes it, and then those that the term names by
//! their position.

use crate::llvm::Type;
use crate::vector::{Extreme, Op, Order};

/// The longest row. The margin's proof needs rounding errors to stay far below 1.
pub const LONGEST_ROW: u64 = 1 << 16;

/// What a row's node stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Total {
    /// The float that the original computes, from the terms and then this many more operands, in its own order.
    Rounded(usize),
    /// The sum of the terms in any order, which for integers is exact.
    Estimate,
    /// About the sum of their magnitudes, or more.
    Magnitude,
}

/// Where a part of the term comes from.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Source {
    /// The elements that lie side by side from an address on.
    Elements { address: usize, alignment: u32 },
    /// One operand for each term, from this one on.
    Table(usize),
    /// The same operand for all.
    Scalar(usize),
    /// An operation on earlier parts.
    Apply(Op, Vec<usize>),
}

/// One part of the term.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Piece {
    pub ty: Type,
    pub source: Source,
}

/// What is summed.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Row {
    /// Operands come before their users, and the last is the term.
    pub pieces: Vec<Piece>,
    /// Whether flags let LLVM reorder the float sum of an inner loop, and so vectorize it.
    pub may_reorder: bool,
    /// The extreme of the terms that stands in for their sum.
    pub pick: Option<(Order, Extreme)>,
}

impl Row {
    /// The position among the operands of the number of terms.
    pub const COUNT: usize = 0;
    /// That of the condition under which the row is read.
    pub const WHEN: usize = 1;
    /// That of the first that the term names.
    pub const INPUTS: usize = 2;

    /// Adds a piece, and returns its position.
    pub fn push(&mut self, ty: Type, source: Source) -> usize {
        self.pieces.push(Piece { ty, source });
        self.pieces.len() - 1
    }

    /// The position of the term.
    pub fn term(&self) -> usize {
        self.pieces.len() - 1
    }

    /// Whether it sums products of floats, which can be fused.
    pub fn ends_in_product(&self) -> bool {
        self.pick.is_none() && matches!(self.pieces[self.term()].source, Source::Apply(Op::FMul, _))
    }

    /// Whether its estimate is also the sum of the magnitudes of its terms.
    pub fn is_own_magnitude(&self) -> bool {
        self.pick.is_none() && self.is_natural(self.term())
    }

    /// Whether the float at `position` is never below zero.
    fn is_natural(&self, position: usize) -> bool {
        let Source::Apply(op, operands) = &self.pieces[position].source else { return false };
        match op {
            Op::Intrinsic("llvm.fabs", _) | Op::UIToFP => true,
            Op::FMul if operands[0] == operands[1] => true,
            Op::FMul | Op::FAdd | Op::FPExt | Op::FPTrunc => operands.iter().all(|&operand| self.is_natural(operand)),
            _ => false,
        }
    }
}

/// The extreme of a list that stands still, or a NaN if it has one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct List {
    /// How entries are compared.
    pub order: Order,
    /// The end of that order.
    pub extreme: Extreme,
    /// The bytes from one entry to the next.
    pub step: i64,
    /// The alignment of each.
    pub alignment: u32,
}
