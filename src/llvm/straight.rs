//! Facts about straight-line code, and edits of it.

use super::ffi::{self, List, Text};
use super::{Block, Loop, Opcode, Unit, Value};
use inkwell::llvm_sys::{core::*, prelude::*};
use std::iter;

unsafe extern "C" {
    fn ArgvecStripOffset(unit: &Unit, pointer: Value, bytes: &mut i64) -> Value;
    fn ArgvecIsCommutative(instruction: Value) -> bool;
    fn ArgvecMetadata(instruction: Value, kind: Text) -> LLVMMetadataRef;
    fn ArgvecMark(instruction: Value, kind: Text);
    fn ArgvecMergeTypeTags(wide: Value, parts: *const Value, count: usize);
    fn ArgvecFoldWith(instruction: Value, operands: *const Value, count: usize) -> LLVMValueRef;
    fn ArgvecLoopOf(unit: &Unit, block: Block) -> *mut std::ffi::c_void;
    fn ArgvecParentLoop(subject: Loop) -> *mut std::ffi::c_void;
    fn ArgvecIsReachable(unit: &Unit, block: Block) -> bool;
    fn ArgvecDominates(unit: &Unit, definition: Value, user: Value) -> bool;
    fn ArgvecInvalidate(unit: &Unit);
    fn ArgvecFork(condition: Value, before: Value, jumps: List);
    fn ArgvecCopyBefore(instruction: Value, before: Value) -> Value;
    fn ArgvecDeleteUnused(values: *const Value, count: usize);
    fn ArgvecConstantTable(user: Block, entries: *const Value, count: usize) -> Value;
}

/// A metadata node. Equal nodes are the same handle.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Metadata(LLVMMetadataRef);

impl Value {
    /// Whether an instruction's first two operands may be exchanged.
    pub fn is_commutative(self) -> bool {
        unsafe { ArgvecIsCommutative(self) }
    }

    /// Whether this is an `or` of values that share no bit, which is their sum.
    pub fn is_disjoint_or(self) -> bool {
        self.is(Opcode::LLVMOr) && unsafe { LLVMGetIsDisjoint(self.0) } != 0
    }

    /// An instruction's metadata of one kind, such as `tbaa`.
    pub fn metadata(self, kind: &str) -> Option<Metadata> {
        ffi::optional(Metadata, unsafe { ArgvecMetadata(self, kind.into()) })
    }

    /// Gives an instruction empty metadata of one kind.
    pub fn mark(self, kind: &str) {
        unsafe { ArgvecMark(self, kind.into()) }
    }

    /// Gives a load or store the type-based alias tag that covers those of all `parts`, if there is one.
    pub fn merge_type_tags(self, parts: &[Self]) {
        assert!(!parts.is_empty());
        unsafe { ArgvecMergeTypeTags(self, parts.as_ptr(), parts.len()) }
    }

    /// The number that a cast or operator gives for other operands, if those are all numbers.
    pub fn fold_with(self, operands: &[Self]) -> Option<Self> {
        let is_number = |value: &Self| value.constant_bits().is_some();
        let fold = || ffi::optional(Self, unsafe { ArgvecFoldWith(self, operands.as_ptr(), operands.len()) });
        operands.iter().all(is_number).then(fold).flatten().filter(is_number)
    }

    /// The lanes that a `shufflevector` picks. `None` is a poison lane.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<u32>> {
        (0..unsafe { LLVMGetNumMaskElements(self.0) })
            .map(move |lane| unsafe { LLVMGetMaskValue(self.0, lane) }.try_into().ok())
    }

    /// Inserts `if (condition) {} else {}` in front of this instruction, and returns the jumps that end the two arms.
    /// The first is laid out as the rare one.
    pub fn fork_before(self, condition: Self) -> (Self, Self) {
        let jumps = ffi::collect(Self, |list| unsafe { ArgvecFork(condition, self, list) });
        (jumps[0], jumps[1])
    }

    /// Copies an instruction in front of another.
    pub fn copy_before(self, before: Self) -> Self {
        unsafe { ArgvecCopyBefore(self, before) }
    }

    /// Deletes those of `values` that do nothing, and what only they use.
    pub fn delete_unused(values: &[Self]) {
        unsafe { ArgvecDeleteUnused(values.as_ptr(), values.len()) }
    }
}

impl Block {
    /// The address of a new array of constants in this block's module.
    pub fn constant_table(self, entries: &[Value]) -> Value {
        assert!(!entries.is_empty());
        unsafe { ArgvecConstantTable(self, entries.as_ptr(), entries.len()) }
    }
}

impl Unit {
    /// A pointer without the constant offsets that were added to it, and their sum in bytes.
    pub fn strip_offset(&self, pointer: Value) -> (Value, i64) {
        let mut bytes = 0;
        (unsafe { ArgvecStripOffset(self, pointer, &mut bytes) }, bytes)
    }

    /// The loops around `block`, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> + use<> {
        let innermost = ffi::optional(Loop, unsafe { ArgvecLoopOf(self, block) });
        iter::successors(innermost, |&inner| ffi::optional(Loop, unsafe { ArgvecParentLoop(inner) }))
    }

    /// Whether a path leads from the function's entry to `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        unsafe { ArgvecIsReachable(self, block) }
    }

    /// Whether `definition` is computed on every path to the instruction `user`.
    pub fn dominates(&self, definition: Value, user: Value) -> bool {
        unsafe { ArgvecDominates(self, definition, user) }
    }

    /// Forgets every analysis of the function, and with them each loop and scalar evolution handed out so far.
    pub fn invalidate(&self) {
        unsafe { ArgvecInvalidate(self) }
    }
}
