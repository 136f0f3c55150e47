//! The expressions.

use super::row::{List, Total};
use crate::llvm::{Scev, Value};
use crate::vector::{Address, Op};
use std::fmt;

/// A node of a graph. Operands have smaller ids than their users, and ids follow program order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(super) u32);

impl fmt::Debug for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "#{}", self.0)
    }
}

/// A set of carried values, one bit each.
pub type States = u64;

/// How much a counter grows in one iteration.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Step {
    /// By a constant.
    Constant(i64),
    /// By an amount that is known when the loop starts.
    Runtime(Scev),
}

/// An integer or address that is `start + step * iteration`, wrapping.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Affine {
    /// The value in iteration 0.
    pub start: Address,
    pub step: Step,
}

/// A value that moves by a constant.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    /// The pointer that it is counted from, if that is loaded in the loop.
    pub anchor: Option<Id>,
    /// The value in iteration 0.
    pub start: Address,
    pub step: i64,
}

impl Counter {
    /// How far `other` is ahead in every iteration, if that is a constant.
    pub fn distance_to(self, other: Self) -> Option<i64> {
        self.start.distance_to(other.start).filter(|_| (self.anchor, self.step) == (other.anchor, other.step))
    }
}

/// An expression.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    /// A constant, or a value from outside the loop.
    Invariant(Value),
    /// A counter, a moving address or, with a step of 0, a fixed address.
    Affine(Affine),
    /// A carried value as the iteration finds it.
    State(usize),
    /// What memory holds at an address when the iteration starts.
    Load(Id),
    /// An operation.
    Apply(Op, Vec<Id>),
    /// An instruction that only the original body can compute.
    Opaque(Value, Vec<Id>),
    /// A total over the row with that index.
    Row(usize, Total, Vec<Id>),
    /// The extreme of a list, from its number of entries and its address.
    List(List, Vec<Id>),
    /// The bit of an array that a counter names, the lowest of each byte first.
    Bit([Id; 2]),
    /// What an instruction of an inner loop is when that stops. Nothing is known of it.
    Inner(Value),
}

impl Node {
    /// The direct operands.
    pub fn operands(&self) -> &[Id] {
        match self {
            Self::Load(address) => std::slice::from_ref(address),
            Self::Apply(_, operands) | Self::Opaque(_, operands) => operands,
            Self::Bit(operands) => operands,
            Self::Row(.., operands) | Self::List(_, operands) => operands,
            Self::Invariant(_) | Self::Affine(_) | Self::State(_) | Self::Inner(_) => &[],
        }
    }
}

/// A condition, and the truth that it is taken to have.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fact {
    pub condition: Id,
    pub holds: bool,
}

impl Id {
    /// The fact that this condition has a truth.
    pub fn is(self, holds: bool) -> Fact {
        Fact { condition: self, holds }
    }
}
