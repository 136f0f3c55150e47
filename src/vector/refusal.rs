//! Why a loop or a chain was left as it is.

/// A reason, worded so that the code's author can act on it.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message is the documentation")]
pub enum Refusal {
    #[error("the target is {0}; only x86-64 and little-endian 64-bit AArch64 are rewritten")]
    Architecture(String),
    #[error("the function may not use vector registers")]
    NoVectors,
    #[error("the function is marked {0}")]
    Attribute(&'static str),
    #[error("vectorization is turned off for it")]
    TurnedOff,
    #[error("profile data says that it is cold")]
    Cold,
    #[error("it runs at most {0} times, too few for vectors to gain")]
    TooShort(u32),
    #[error("its body is too large or has too many conditions")]
    TooComplex,
    #[error("its control flow is irregular: a computed jump, an exception edge or several ways back to the top")]
    ControlFlow,
    #[error("it has a volatile or atomic access")]
    VolatileOrAtomic,
    #[error("it calls {0}, which may have effects; move the call out of the loop or let it be inlined")]
    Call(String),
    #[error("an instruction has an effect other than a plain store")]
    Effect,
    #[error("LLVM's own vectorizer handles this reduction")]
    LeftToLlvm,
    #[error(
        "every iteration changes a variable or memory, other than by an integer sum or an element-wise store; do that in a loop of its own"
    )]
    NeverQuiet,
    #[error(
        "the key is loaded through a computed address, and a gather would not gain here; keep the keys side by side"
    )]
    Gather,
    #[error("the keys lie {0} bytes apart, too far for vector loads to gain; keep them in an array of their own")]
    Stride(u64),
    #[error("its rows have one element, or are too long for vectors to gain")]
    RowLength,
    #[error("the key comes from an inner loop that is neither a sum over a row nor its extreme")]
    InnerLoop,
    #[error("its keys do not follow each other at a fixed distance, as those of a list or a filtered view do not")]
    Irregular,
    #[error("the elements overlap or are misplaced within their stride")]
    Layout,
    #[error("the key is loaded only under a condition that cannot be tested ahead")]
    ConditionalLoad,
    #[error("the key needs {0}, which has no vector form that is exact and cannot trap")]
    Operation(String),
    #[error(
        "fast-math flags let vector and scalar code round the key differently; compile with -ffp-contract=off and without -ffast-math"
    )]
    Rounding,
    #[error("later passes decide whether a product is fused into its sum; compile with -ffp-contract=off")]
    Contraction,
    #[error("one iteration stores what another may read")]
    Dependence,
    #[error(
        "it needs reads that the original does not make (past an exit, under a guard or between fields), which a sanitizer would report"
    )]
    Sanitized,
    #[error(
        "its early exit depends on more than one plain array, so it would read past the exit, where AArch64 may have tagged the memory"
    )]
    Tagged,
    #[error(
        "the key needs an operation that this CPU does faster in scalar code, such as a product of 64-bit integers"
    )]
    Unprofitable,
    #[error("its searches cannot run side by side: {0}")]
    SideBySide(&'static str),
    #[error("another load or store in between may touch the same bytes; move it before or after the chain")]
    Blocked,
    #[error("an element is computed from one that the chain has just stored")]
    FeedsItself,
    #[error("its elements have just been stored one by one, and a wide load would wait for them")]
    JustStored,
    #[error(
        "fast-math flags let vector and scalar code round differently; compile with -ffp-contract=off and without -ffast-math"
    )]
    LooseLanes,
    #[error("it reads fields with gaps between them, and under a sanitizer or memory tagging no gap may be read")]
    SanitizedGaps,
    #[error("the best so far, or a payload that is not a function of the winner's position, is used outside the scan")]
    Escapes,
    #[error("memory is written, or a result is used, before the last key is known")]
    Interrupted,
    #[error("the keys are not computed alike from neighbouring elements")]
    Scattered,
    #[error("a stack slot is allocated after it, so its block cannot be split")]
    StackSlot,
    #[error("vectors would be no faster than its scalar code on this CPU")]
    NoFaster,
    #[error("an internal error, which is worth reporting, undid every rewrite in this function")]
    Undone,
    #[error("the analysis hit an internal error, which is worth reporting: {0}")]
    Internal(String),
}
