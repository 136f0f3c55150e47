//! Basic blocks.

use super::ffi::{self, List};
use super::{Opcode, Value};
use inkwell::llvm_sys::{core::*, prelude::*};
use std::iter;

unsafe extern "C" {
    fn ArgvecCloneBlocks(originals: *const Block, count: usize, before: Block, copies: List);
    fn ArgvecDeleteDeadBlocks(blocks: *const Block, count: usize);
    fn ArgvecOnlyPredecessor(block: Block) -> LLVMBasicBlockRef;
    fn ArgvecJoinBackEdges(header: Block, latches: *const Block, count: usize) -> Block;
    fn ArgvecMergeIntoPredecessor(block: Block) -> bool;
    fn ArgvecFoldTerminator(block: Block);
    fn ArgvecSimplifyBlock(block: Block);
    fn ArgvecReplacePhiBlock(block: Block, old: Block, new: Block);
}

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    /// The instructions in order. Collect them before erasing any.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let first = ffi::optional(Value, unsafe { LLVMGetFirstInstruction(self.0) });
        iter::successors(first, |previous| ffi::optional(Value, unsafe { LLVMGetNextInstruction(previous.0) }))
    }

    /// The phis at the top.
    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|instruction| instruction.is(Opcode::LLVMPHI))
    }

    /// The terminator of a finished block.
    pub fn terminator(self) -> Value {
        Value(unsafe { LLVMGetLastInstruction(self.0) })
    }

    /// The first block of this block's function.
    pub fn function_entry(self) -> Self {
        Self(unsafe { LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(self.0)) })
    }

    /// Adds an empty block in front of this one.
    pub fn insert_before(self, name: &str) -> Self {
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(LLVMBasicBlockAsValue(self.0)));
            let block = LLVMInsertBasicBlockInContext(context, self.0, c"".as_ptr());
            LLVMSetValueName2(LLVMBasicBlockAsValue(block), name.as_ptr().cast(), name.len());
            Self(block)
        }
    }

    /// Moves this block in front of `other` in the layout.
    pub fn move_before(self, other: Self) {
        unsafe { LLVMMoveBasicBlockBefore(self.0, other.0) }
    }

    /// Copies `blocks` in front of this one. The copies refer to each other, and to the same outside values.
    pub fn clone_before(self, blocks: &[Self]) -> Vec<Self> {
        ffi::collect(Self, |list| unsafe { ArgvecCloneBlocks(blocks.as_ptr(), blocks.len(), self, list) })
    }

    /// Deletes blocks that only each other can reach.
    pub fn delete_dead(blocks: &[Self]) {
        unsafe { ArgvecDeleteDeadBlocks(blocks.as_ptr(), blocks.len()) }
    }

    /// The block that this one's only incoming edge starts in.
    pub fn only_predecessor(self) -> Option<Self> {
        ffi::optional(Self, unsafe { ArgvecOnlyPredecessor(self) })
    }

    /// Sends the edges from `latches`, which end in plain branches or switches, through one new block.
    pub fn join_back_edges(self, latches: &[Self]) -> Self {
        unsafe { ArgvecJoinBackEdges(self, latches.as_ptr(), latches.len()) }
    }

    /// Appends the block to its only predecessor and deletes it, if that has no other successor. Returns whether it did.
    pub fn merge_into_predecessor(self) -> bool {
        unsafe { ArgvecMergeIntoPredecessor(self) }
    }

    /// Turns a branch on a constant into a jump.
    pub fn fold_terminator(self) {
        unsafe { ArgvecFoldTerminator(self) }
    }

    /// Folds trivial instructions and deletes unused ones.
    pub fn simplify(self) {
        unsafe { ArgvecSimplifyBlock(self) }
    }

    /// Makes this block's phis name `new` where they named `old`.
    pub fn replace_phi_block(self, old: Self, new: Self) {
        unsafe { ArgvecReplacePhiBlock(self, old, new) }
    }
}
