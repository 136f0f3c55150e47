//! LLVM's scalar evolution: how integers and addresses change from one iteration to the next.

use super::ffi::{self, List};
use super::{Block, Loop, Opcode, Type, Unit, Value};
use inkwell::llvm_sys::prelude::LLVMValueRef;
use std::{ffi::c_void, ptr};

unsafe extern "C" {
    fn ArgvecScevOf(unit: &Unit, value: Value) -> *mut c_void;
    fn ArgvecScevType(scev: Scev) -> Type;
    fn ArgvecScevIsInvariant(unit: &Unit, scev: Scev, subject: Loop) -> bool;
    fn ArgvecScevConstant(scev: Scev) -> LLVMValueRef;
    fn ArgvecScevConstantTerm(scev: Scev) -> *mut c_void;
    fn ArgvecScevAtExit(unit: &Unit, scev: Scev, subject: Loop, exiting: Block) -> *mut c_void;
    fn ArgvecScevPlus(unit: &Unit, scev: Scev, offset: i64) -> Scev;
    fn ArgvecScevAffine(unit: &Unit, scev: Scev, subject: Loop, start: &mut Scev, step: &mut Scev) -> bool;
    fn ArgvecScevAssumeAffine(unit: &Unit, scev: Scev, subject: Loop, predicates: List) -> *mut c_void;
    fn ArgvecScevCombine(unit: &Unit, opcode: Opcode, result: Type, operands: *const Scev) -> *mut c_void;
    fn ArgvecPredicateCounter(predicate: Predicate, signed: &mut bool, unsigned: &mut bool) -> *mut c_void;
    fn ArgvecScevUnknowns(scev: Scev, unknowns: List);
    fn ArgvecScevGiven(unit: &Unit, scev: Scev, unknown: Scev, value: u64) -> Scev;
    fn ArgvecScevMaximum(unit: &Unit, scev: Scev) -> u64;
    fn ArgvecMaxBackEdges(unit: &Unit, subject: Loop) -> *mut c_void;
    fn ArgvecAssumeBackEdges(unit: &Unit, subject: Loop, predicates: List) -> *mut c_void;
    fn ArgvecConstantMaxTrips(unit: &Unit, subject: Loop) -> u32;
    fn ArgvecExitCount(unit: &Unit, subject: Loop, exiting: Block) -> *mut c_void;
    fn ArgvecScevIsExpandable(unit: &Unit, scev: Scev) -> bool;
    fn ArgvecScevExpand(unit: &Unit, scev: Scev, before: Value) -> Value;
    fn ArgvecPredicateExpand(unit: &Unit, predicate: Predicate, before: Value) -> Value;
}

/// A symbolic integer or address. Equal expressions are the same handle.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Scev(*mut c_void);

/// Something about a loop, such as "this counter does not wrap", that can be tested before it starts.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Predicate(*mut c_void);

impl Predicate {
    /// The counter that must not wrap, whether as a signed number, and whether as an unsigned one.
    pub fn no_wrap(self) -> Option<(Scev, bool, bool)> {
        let (mut signed, mut unsigned) = (false, false);
        Some((
            ffi::optional(Scev, unsafe { ArgvecPredicateCounter(self, &mut signed, &mut unsigned) })?,
            signed,
            unsigned,
        ))
    }
}

impl Scev {
    /// The expression's type.
    pub fn ty(self) -> Type {
        unsafe { ArgvecScevType(self) }
    }

    /// The only opaque value in the expression, if that is an integer of 8 to 64 bits.
    pub fn sole_unknown(self) -> Option<Self> {
        let unknowns = ffi::collect(Self, |list| unsafe { ArgvecScevUnknowns(self, list) });
        if let [unknown] = unknowns[..] { unknown.ty().is_lane().then_some(unknown) } else { None }
    }

    /// The value of a constant, read as signed.
    pub fn constant(self) -> Option<i64> {
        ffi::optional(Value, unsafe { ArgvecScevConstant(self) })?.signed_constant()
    }
}

impl Unit {
    /// The expression for an integer or pointer.
    pub fn scev(&self, value: Value) -> Option<Scev> {
        ffi::optional(Scev, unsafe { ArgvecScevOf(self, value) })
    }

    /// Whether `scev` is the same in every iteration.
    pub fn is_invariant(&self, scev: Scev, subject: Loop) -> bool {
        unsafe { ArgvecScevIsInvariant(self, scev, subject) }
    }

    /// A constant that is added in `scev`, looking into the start of recurrences.
    pub fn constant_term(&self, scev: Scev) -> Option<i64> {
        ffi::optional(Scev, unsafe { ArgvecScevConstantTerm(scev) })?.constant()
    }

    /// `scev` plus `offset`, wrapping.
    pub fn plus(&self, scev: Scev, offset: i64) -> Scev {
        unsafe { ArgvecScevPlus(self, scev, offset) }
    }

    /// The start and step of a value that grows by the same amount in every iteration.
    pub fn start_and_step(&self, scev: Scev, subject: Loop) -> Option<(Scev, Scev)> {
        let (mut start, mut step) = (Scev(ptr::null_mut()), Scev(ptr::null_mut()));
        unsafe { ArgvecScevAffine(self, scev, subject, &mut start, &mut step) }.then_some((start, step))
    }

    /// `scev` as a recurrence of the loop, and what must hold for that.
    pub fn assume_affine(&self, scev: Scev, subject: Loop) -> Option<(Scev, Vec<Predicate>)> {
        with_predicates(|list| unsafe { ArgvecScevAssumeAffine(self, scev, subject, list) })
    }

    /// The expression for a wrapping sum, difference or product, or an integer cast, of as many operands as it takes.
    pub fn combine(&self, opcode: Opcode, result: Type, operands: &[Scev]) -> Option<Scev> {
        ffi::optional(Scev, unsafe { ArgvecScevCombine(self, opcode, result, operands.as_ptr()) })
    }

    /// The iteration, from 0, in which the loop ends at the latest.
    pub fn last_iteration(&self, subject: Loop) -> Option<Scev> {
        ffi::optional(Scev, unsafe { ArgvecMaxBackEdges(self, subject) })
    }

    /// The iteration in which the loop ends, and what must hold for that.
    pub fn assume_last_iteration(&self, subject: Loop) -> Option<(Scev, Vec<Predicate>)> {
        with_predicates(|list| unsafe { ArgvecAssumeBackEdges(self, subject, list) })
    }

    /// A small constant bound on the number of iterations. A count that wraps to zero is disregarded.
    pub fn most_iterations(&self, subject: Loop) -> Option<u32> {
        let proved = Some(unsafe { ArgvecConstantMaxTrips(self, subject) }).filter(|&count| count != 0);
        let count = self.last_iteration(subject).filter(|last| last.ty().bits() >= 32).map(|last| self.plus(last, 1));
        let likely = count.and_then(|count| unsafe { ArgvecScevMaximum(self, count) }.try_into().ok());
        proved.into_iter().chain(likely).min()
    }

    /// `scev`, given the value of one of its [`Scev::sole_unknown`]s.
    pub fn given(&self, scev: Scev, unknown: Scev, value: u64) -> Scev {
        unsafe { ArgvecScevGiven(self, scev, unknown, value) }
    }

    /// Whether the iteration in which `exiting` first leaves the loop is known before the loop starts.
    pub fn is_counted_exit(&self, subject: Loop, exiting: Block) -> bool {
        !unsafe { ArgvecExitCount(self, subject, exiting) }.is_null()
    }

    /// What a counter of `subject` is when `exiting` leaves the loop, in terms of what is known before the loop.
    pub fn value_at_exit(&self, scev: Scev, subject: Loop, exiting: Block) -> Option<Scev> {
        ffi::optional(Scev, unsafe { ArgvecScevAtExit(self, scev, subject, exiting) })
    }

    /// Whether computing `scev` cannot trap.
    pub fn is_expandable(&self, scev: Scev) -> bool {
        unsafe { ArgvecScevIsExpandable(self, scev) }
    }

    /// Emits the code that computes `scev`. The analyses must still describe the function.
    pub fn expand(&self, scev: Scev, before: Value) -> Value {
        unsafe { ArgvecScevExpand(self, scev, before) }
    }

    /// Emits a test that is true where `predicate` fails. It must be one that [`Unit::assume_last_iteration`] gave.
    pub fn expand_failure(&self, predicate: Predicate, before: Value) -> Value {
        unsafe { ArgvecPredicateExpand(self, predicate, before) }
    }
}

fn with_predicates(query: impl FnOnce(List) -> *mut c_void) -> Option<(Scev, Vec<Predicate>)> {
    let mut scev = None;
    let predicates = ffi::collect(Predicate, |list| scev = ffi::optional(Scev, query(list)));
    Some((scev?, predicates))
}
