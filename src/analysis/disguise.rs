//! Loops that must be respelled before they can be analyzed.

use super::candidate::may_select;
use super::inclusive::Inclusive;
use super::tangle::Tangle;
use crate::llvm::{Block, Loop, Unit};

/// What hides a plain loop.
pub enum Disguise {
    /// A `continue` that is a back edge.
    Tangle(Tangle),
    /// A counter that includes its end.
    Inclusive(Inclusive),
}

impl Disguise {
    /// That of `subject`, if it may select an extreme. With variables in stack slots, any loop may.
    pub fn of(unit: &Unit, subject: Loop, has_slots: bool) -> Option<Self> {
        let is_wanted = |blocks: &[Block]| has_slots || may_select(subject, blocks);
        let inclusive = || Inclusive::of(subject).filter(|_| is_wanted(&unit.loop_blocks(subject)));
        Tangle::of(unit, subject, is_wanted).map(Self::Tangle).or_else(|| inclusive().map(Self::Inclusive))
    }
}
