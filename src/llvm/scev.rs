//! LLVM's scalar evolution: how integers and addresses change from one iteration to the next.

use super::ffi::bridge;
use super::handles::{Block, Loop, Predicate, Scev, Type, Unit, Value};
use inkwell::llvm_sys::LLVMOpcode as Opcode;
use std::{borrow::Cow, ptr};

/// A counter that must not wrap.
pub struct NoWrap {
    /// The counter.
    pub counter: Scev,
    /// Whether as a signed number.
    pub signed: bool,
    /// Whether as an unsigned one.
    pub unsigned: bool,
}

impl Predicate {
    bridge! {
        fn counter(self: Predicate, signed: &mut bool, unsigned: &mut bool) -> Option<Scev> = ArgvecPredicateCounter;
    }

    /// What it says, if it is of that kind.
    pub fn no_wrap(self) -> Option<NoWrap> {
        let (mut signed, mut unsigned) = (false, false);
        Some(NoWrap { counter: self.counter(&mut signed, &mut unsigned)?, signed, unsigned })
    }
}

impl Scev {
    bridge! {
        /// The expression's type.
        pub fn ty(self: Scev) -> Type = ArgvecScevType;
        /// The value that an opaque expression stands for.
        pub fn unknown_value(self: Scev) -> Option<Value> = ArgvecScevUnknownValue;
        /// The name of its outermost operation, such as `add` or `umin`, or nothing for a leaf or a recurrence.
        pub fn operation(self: Scev) -> Cow<'static, str> = ArgvecScevOperation;
        /// The operands of that.
        pub fn operands(self: Scev) -> Vec<Scev> = ArgvecScevOperands;
        fn unknowns(self: Scev) -> Vec<Scev> = ArgvecScevUnknowns;
        fn as_constant(self: Scev) -> Option<Value> = ArgvecScevConstant;
        fn term(self: Scev) -> Option<Scev> = ArgvecScevConstantTerm;
    }

    /// The only opaque value in the expression, if that is an integer of 8 to 64 bits.
    pub fn sole_unknown(self) -> Option<Self> {
        if let [unknown] = self.unknowns()[..] { unknown.ty().is_lane().then_some(unknown) } else { None }
    }

    /// The value of a constant, read as signed.
    pub fn constant(self) -> Option<i64> {
        self.as_constant()?.signed_constant()
    }

    /// A constant that is added in it, looking into the start of recurrences.
    pub fn constant_term(self) -> Option<i64> {
        self.term()?.constant()
    }
}

impl Unit {
    bridge! {
        /// The expression for an integer or pointer.
        pub fn scev(self: &Unit, value: Value) -> Option<Scev> = ArgvecScevOf;
        /// Whether `scev` is the same in every iteration.
        pub fn is_invariant(self: &Unit, scev: Scev, subject: Loop) -> bool = ArgvecScevIsInvariant;
        /// `scev` plus `offset`, wrapping.
        pub fn plus(self: &Unit, scev: Scev, offset: i64) -> Scev = ArgvecScevPlus;
        /// The expression for a wrapping sum, difference or product, or for an integer cast.
        pub fn combine(self: &Unit, opcode: Opcode, result: Type, operands: &[Scev]) -> Option<Scev> = ArgvecScevCombine
            if !operands.is_empty();
        /// `scev`, given the value of a [`Scev::sole_unknown`].
        pub fn given(self: &Unit, scev: Scev, unknown: Scev, value: u64) -> Scev = ArgvecScevGiven
            if unknown.sole_unknown() == Some(unknown);
        /// The iteration, from 0, in which the loop ends at the latest.
        pub fn last_iteration(self: &Unit, subject: Loop) -> Option<Scev> = ArgvecMaxBackEdges;
        /// The iteration in which `exiting` first leaves the loop, if that is known before the loop starts.
        pub fn exit_count(self: &Unit, subject: Loop, exiting: Block) -> Option<Scev> = ArgvecExitCount;
        /// What a counter of `subject` is then.
        pub fn value_at_exit(self: &Unit, scev: Scev, subject: Loop, exiting: Block) -> Option<Scev> = ArgvecScevAtExit;
        /// The first iteration in which a condition on counters has a truth, if that is known before the loop starts.
        pub fn first_iteration_with(self: &Unit, subject: Loop, condition: Value, truth: bool) -> Option<Scev>
            = ArgvecFirstIterationWith if condition.ty().is_bool();
        /// An expression that stands for `value`, and says nothing of how that is computed.
        pub fn opaque(self: &Unit, value: Value) -> Scev = ArgvecScevOpaque if self.scev(value).is_some();
        /// The counter that goes from `start` by `step`, wrapping.
        pub fn counter(self: &Unit, start: Scev, step: Scev, subject: Loop) -> Scev = ArgvecScevCounter
            if [start, step].iter().all(|&part| self.is_invariant(part, subject)) && start.ty().bits() == step.ty().bits();
        /// Whether computing `scev` cannot trap.
        pub fn is_expandable(self: &Unit, scev: Scev) -> bool = ArgvecScevIsExpandable;
        /// Emits the code that computes `scev`. The analyses must still describe the function.
        pub fn expand(self: &Unit, scev: Scev, before: Value) -> Value = ArgvecScevExpand if before.block().is_some();
        /// Emits a test that is true where `predicate` fails. It must be one that [`Unit::assume_last_iteration`] gave.
        pub fn expand_failure(self: &Unit, predicate: Predicate, before: Value) -> Value = ArgvecPredicateExpand
            if before.block().is_some();
        fn affine(self: &Unit, scev: Scev, subject: Loop, step: &mut Scev) -> Option<Scev> = ArgvecScevAffine;
        fn affine_if(self: &Unit, scev: Scev, subject: Loop, result: &mut Scev) -> Vec<Predicate>
            = ArgvecScevAssumeAffine;
        fn last_if(self: &Unit, subject: Loop, result: &mut Scev) -> Vec<Predicate> = ArgvecAssumeBackEdges;
        fn most_trips(self: &Unit, subject: Loop) -> u32 = ArgvecConstantMaxTrips;
        fn maximum(self: &Unit, scev: Scev) -> u64 = ArgvecScevMaximum;
    }

    /// The start and step of a value that grows by the same amount in every iteration.
    pub fn start_and_step(&self, scev: Scev, subject: Loop) -> Option<(Scev, Scev)> {
        let mut step = scev;
        Some((self.affine(scev, subject, &mut step)?, step))
    }

    /// `scev` as a recurrence of the loop, and what must hold for that.
    pub fn assume_affine(&self, scev: Scev, subject: Loop) -> Option<(Scev, Vec<Predicate>)> {
        with_predicates(|result| self.affine_if(scev, subject, result))
    }

    /// The iteration in which the loop ends, and what must hold for that.
    pub fn assume_last_iteration(&self, subject: Loop) -> Option<(Scev, Vec<Predicate>)> {
        with_predicates(|result| self.last_if(subject, result))
    }

    /// A small constant bound on the number of iterations. A count that wraps to zero is disregarded.
    pub fn most_iterations(&self, subject: Loop) -> Option<u32> {
        let proved = Some(self.most_trips(subject)).filter(|&count| count != 0);
        let count = self.last_iteration(subject).filter(|last| last.ty().bits() >= 32).map(|last| self.plus(last, 1));
        proved.into_iter().chain(count.and_then(|count| self.maximum(count).try_into().ok())).min()
    }
}

fn with_predicates(query: impl FnOnce(&mut Scev) -> Vec<Predicate>) -> Option<(Scev, Vec<Predicate>)> {
    let mut result = Scev(ptr::null_mut());
    let predicates = query(&mut result);
    (!result.0.is_null()).then_some((result, predicates))
}
