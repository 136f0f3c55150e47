//! Why a chain was left as it is.

use crate::analysis;

/// A reason, worded so that the code's author can act on it.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Refusal {
    /// One that loops have too.
    #[error(transparent)]
    Shared(#[from] analysis::Refusal),
    #[error("another load or store in between may touch the same bytes; move it before or after the chain")]
    Blocked,
    #[error("an element is computed from one that the chain has just stored")]
    Dependence,
    #[error("its elements have just been stored one by one, and a wide load would wait for them")]
    JustStored,
    #[error(
        "fast-math flags let vector and scalar code round differently; compile with -ffp-contract=off and without -ffast-math"
    )]
    Rounding,
    #[error("it reads fields with gaps between them, and under a sanitizer or memory tagging no gap may be read")]
    Sanitized,
    #[error("the best so far, or a payload that is not a function of the winner's position, is used outside the scan")]
    Escapes,
    #[error("memory is written, or a result is used, before the last key is known")]
    Interrupted,
    #[error("the keys are not computed alike from neighbouring elements")]
    Scattered,
    #[error("a stack slot is allocated after it, so its block cannot be split")]
    StackSlot,
    #[error("vectors would be no faster than its scalar code on this CPU")]
    Unprofitable,
}
