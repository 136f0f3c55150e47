//! Basic blocks, and how they end.

use super::ffi::bridge;
use super::handles::{Block, Value};
use super::value::are_constants;
use inkwell::llvm_sys::LLVMOpcode::*;
use std::iter;

/// How a block ends.
#[expect(missing_docs, reason = "the fields are those of LLVM's instructions")]
pub enum Branch {
    /// With a jump.
    Always,
    /// With a branch on a condition.
    If { condition: Value, yes: Block, no: Block },
    /// With a switch. Its first successor is the default, and the others go with the cases.
    Switch { subject: Value, cases: Vec<Value> },
    /// In any other way.
    Other,
}

impl Block {
    bridge! {
        /// The terminator of a finished block.
        pub fn terminator(self: Block) -> Value = LLVMGetBasicBlockTerminator;
        /// The first block of this block's function.
        pub fn function_entry(self: Block) -> Block = ArgvecFunctionEntry;
        /// The block that this one's only incoming edge starts in.
        pub fn only_predecessor(self: Block) -> Option<Block> = ArgvecOnlyPredecessor;
        /// Adds an empty block in front of this one.
        pub fn insert_before(self: Block, name: &str) -> Block = ArgvecInsertBlock;
        /// Moves this block in front of `other` in the layout.
        pub fn move_before(self: Block, other: Block) = LLVMMoveBasicBlockBefore;
        /// Copies `blocks` in front of this one. The copies refer to each other, and to the same outside values.
        pub fn clone_before(self: Block, blocks: &[Block]) -> Vec<Block> = ArgvecCloneBlocks;
        /// Sends the edges from `latches` through one new block.
        pub fn join_back_edges(self: Block, latches: &[Block]) -> Block = ArgvecJoinBackEdges
            if latches.iter().all(|latch| latch.is_plain() && latch.successors().any(|target| target == self));
        /// Makes this block's phis name `new` where they named `old`.
        pub fn replace_phi_block(self: Block, old: Block, new: Block) = ArgvecReplacePhiBlock;
        /// The address of a new array of constants in this block's module.
        pub fn constant_table(self: Block, entries: &[Value]) -> Value = ArgvecConstantTable if are_constants(entries);
        pub(super) fn next(self: Block) -> Option<Block> = LLVMGetNextBasicBlock;
        fn first(self: Block) -> Option<Value> = LLVMGetFirstInstruction;
        fn last_if_finished(self: Block) -> Option<Value> = LLVMGetBasicBlockTerminator;
    }

    /// The instructions in order. Collect them before erasing any.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        iter::successors(self.first(), |&previous| next_instruction(previous))
    }

    /// The phis at the top.
    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().take_while(|instruction| instruction.is(LLVMPHI))
    }

    /// A number that tells it from other blocks in later steps too, as long as it is not deleted.
    pub fn identity(self) -> usize {
        self.0.addr()
    }

    /// Whether it has a terminator.
    pub fn is_finished(self) -> bool {
        self.last_if_finished().is_some()
    }

    /// Whether it branches to itself.
    pub fn is_loop(self) -> bool {
        self.successors().any(|next| next == self)
    }

    /// How it ends.
    pub fn branch(self) -> Branch {
        let last = self.terminator();
        match (last.opcode(), successor_count(last)) {
            (Some(LLVMBr), 1) => Branch::Always,
            (Some(LLVMBr), _) => {
                Branch::If { condition: last.operand(0), yes: successor(last, 0), no: successor(last, 1) }
            }
            (Some(LLVMSwitch), _) => Branch::Switch { subject: last.operand(0), cases: last.cases() },
            _ => Branch::Other,
        }
    }

    /// Whether it ends in a jump, a branch or a switch.
    pub fn is_plain(self) -> bool {
        matches!(self.terminator().opcode(), Some(LLVMBr | LLVMSwitch))
    }

    /// Where it may go. A conditional branch lists the taken one first.
    pub fn successors(self) -> impl Iterator<Item = Block> {
        let last = self.terminator();
        (0..successor_count(last)).map(move |index| successor(last, index))
    }

    /// Replaces one of those. Phis are not updated.
    pub fn set_successor(self, index: u32, target: Block) {
        set_successor(self.terminator(), index, target);
    }
}

bridge! {
    fn next_instruction(previous: Value) -> Option<Value> = LLVMGetNextInstruction if previous.block().is_some();
    fn successor_count(terminator: Value) -> u32 = LLVMGetNumSuccessors;
    fn successor(terminator: Value, index: u32) -> Block = LLVMGetSuccessor if index < successor_count(terminator);
    fn set_successor(terminator: Value, index: u32, target: Block) = LLVMSetSuccessor
        if index < successor_count(terminator);
}
