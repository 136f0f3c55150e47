//! The block that is being searched, and what is found in it.

use super::listing::Listing;
use crate::llvm::{Location, Stage, Value};
use crate::vector::{Refusal, Target, Verdict};
use std::cell::OnceCell;

/// A block that is being searched.
pub struct Site<'a> {
    pub listing: &'a Listing<'a>,
    pub stage: Stage,
    /// Most blocks have no candidate, so this is only worked out for one that has.
    pub target: &'a OnceCell<Result<Target, Refusal>>,
}

impl Site<'_> {
    /// The machine.
    pub fn target(&self) -> Result<Target, Refusal> {
        self.target.get_or_init(|| Target::of(self.listing.unit)).clone()
    }
}

/// A chain and what is to become of it.
pub struct Candidate<R> {
    /// Where it starts in the source.
    pub location: Option<Location>,
    /// What the remark says.
    pub verdict: Verdict,
    /// What it becomes, unless it is refused.
    pub rewrite: Option<Placed<R>>,
}

/// A rewrite, and the instruction in front of which it goes.
pub struct Placed<R> {
    pub rewrite: R,
    pub anchor: Value,
    pub position: usize,
    pub location: Option<Location>,
}

impl<R> Candidate<R> {
    /// One that starts at `first`, and whose rewrite goes in front of `position`.
    pub fn accepted(listing: &Listing, first: Value, verdict: Verdict, position: usize, rewrite: R) -> Self {
        let (location, anchor) = (first.location(), listing.instructions[position]);
        Self { location, verdict, rewrite: Some(Placed { rewrite, anchor, position, location }) }
    }

    /// One that stays as it is.
    pub fn refused(first: Value, refusal: &Refusal) -> Self {
        Self { location: first.location(), verdict: refusal.into(), rewrite: None }
    }

    /// The same with its rewrite wrapped.
    pub fn map<S>(self, wrap: fn(R) -> S) -> Candidate<S> {
        let placed = |Placed { rewrite, anchor, position, location }| Placed {
            rewrite: wrap(rewrite),
            anchor,
            position,
            location,
        };
        Candidate { location: self.location, verdict: self.verdict, rewrite: self.rewrite.map(placed) }
    }
}
