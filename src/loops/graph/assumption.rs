//! Everything that a rewritten loop takes for granted, and so must test as it runs.

use super::node::{Fact, Id};
use crate::llvm::{Predicate, Scev, Value};
use crate::vector::{Order, Outcomes};

/// A compare of a counter with an invariant that is taken to hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Bound {
    pub counter: Id,
    /// How the two are compared.
    pub order: Order,
    /// How the counter is taken to compare with the limit.
    pub outcomes: Outcomes,
    pub limit: Id,
}

/// The memory that an access touches over a run of iterations.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Span {
    /// The address in each iteration.
    pub address: Id,
    /// Bytes from one iteration to the next.
    pub step: i64,
    /// Bytes in one access.
    pub bytes: u32,
}

/// Something that must hold for vector code to run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Assumption {
    /// A stride that is only known at run time is that of a packed array.
    Stride { stride: Scev, value: u64 },
    /// What the count of the iterations rests on.
    Counted(Predicate),
    /// A condition on invariants, such as the length of a row.
    Given(Fact),
    /// A bound that keeps the loop from an exit.
    Limit(Bound),
    /// A bound that keeps an index from wrapping, so that an address is affine.
    NoWrap { address: Id, bound: Bound },
    /// Any other bound.
    Bound(Bound),
    /// A condition on what stands still, on which the model rests.
    Premise(Fact),
    /// The same, where only the strategy does.
    Regular(Fact),
    /// A load that stands still can be made ahead. With a *witness*, because a replay has just made it.
    Loaded { value: Id, needs_witness: bool },
    /// A row or list that stands still can be read to its `last` element: because a replay of `load` has got there, or
    /// else because it is `near` an element that the next iteration reads.
    Reached { load: Value, last: Id, near: Id },
    /// Work has left a carried value alone, so that it is still a counter.
    Counts { state: Id, counter: Id },
    /// What is read past an exit lies in a page that the original reads.
    WithinPage,
    /// No iteration in the window meets `stop`, which reads one `stream` only.
    Probed { stop: Id, stream: Id },
    /// Two spans do not overlap.
    Apart(Span, Span),
    /// A guard holds often enough for its streams to be read.
    Active(Id),
}

/// When an assumption is tested. A test may rely on those of the kinds before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test {
    /// Once. If it fails, the original loop runs.
    Entry,
    /// Once, for the iteration at which vector code ends for good.
    Count,
    /// In each window, on what stands still. If it fails, the original body runs for a while.
    State,
    /// The same, on the streams.
    Streams,
}

/// What follows from an assumption.
pub struct Traits {
    /// When it is tested.
    pub test: Test,
    /// Whether the model was simplified by it, and so does not describe every iteration.
    pub simplifies: bool,
    /// Whether some iteration may load less than the model says, and the loop go on.
    pub may_pause: bool,
    /// Whether vector code may end in front of the loop's last iteration.
    pub ends_early: bool,
}

impl Assumption {
    /// What follows from it.
    pub fn traits(self) -> Traits {
        let (test, simplifies, may_pause, ends_early) = match self {
            Self::Stride { .. } | Self::Counted(_) | Self::Given(_) => (Test::Entry, false, false, false),
            Self::Limit(_) => (Test::Count, true, false, true),
            Self::NoWrap { .. } => (Test::Count, false, false, true),
            Self::Bound(_) => (Test::State, true, true, true),
            Self::Premise(_) | Self::Counts { .. } => (Test::State, true, true, false),
            Self::Regular(_) => (Test::State, false, true, false),
            Self::Loaded { .. } | Self::Reached { .. } => (Test::State, false, false, false),
            Self::Apart(..) => (Test::Streams, false, false, false),
            Self::WithinPage | Self::Probed { .. } | Self::Active(_) => (Test::Streams, false, true, false),
        };
        Traits { test, simplifies, may_pause, ends_early }
    }

    /// The expressions that its test computes.
    pub fn expressions(self) -> Vec<Id> {
        match self {
            Self::Stride { .. } | Self::Counted(_) | Self::WithinPage => Vec::new(),
            Self::Limit(bound) | Self::NoWrap { bound, .. } | Self::Bound(bound) => vec![bound.counter, bound.limit],
            Self::Given(fact) | Self::Premise(fact) | Self::Regular(fact) => vec![fact.condition],
            Self::Loaded { value: id, .. } | Self::Probed { stop: id, .. } | Self::Active(id) => vec![id],
            Self::Reached { last, near, .. } => vec![last, near],
            Self::Counts { state, counter } => vec![state, counter],
            Self::Apart(first, second) => vec![first.address, second.address],
        }
    }

    /// The one of those that it computes in vectors.
    pub fn widened(self) -> Option<Id> {
        if let Self::Probed { stop: id, .. } | Self::Active(id) = self { Some(id) } else { None }
    }
}
