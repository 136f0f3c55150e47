//! The edits that free instructions or blocks. They are asked for during a step, and made when it ends.

use super::ffi::bridge;
use super::handles::{Block, Pending, Unit, Value};
use inkwell::llvm_sys::LLVMOpcode as Opcode;
use rustc_hash::FxHashSet;

impl Unit {
    /// Takes an instruction out of its block at once. Whatever still uses it when the step ends gets poison.
    pub fn erase(&self, instruction: Value) {
        detach(instruction);
        self.pending.borrow_mut().erased.push(instruction);
    }

    /// Deletes those of `values` that then do nothing, and what only they use.
    pub fn delete_if_unused(&self, values: impl IntoIterator<Item = Value>) {
        self.pending.borrow_mut().unused.extend(values);
    }

    /// Turns stack slots that are only loaded and stored into SSA values.
    pub fn promote(&self, slots: impl IntoIterator<Item = Value>) {
        self.pending.borrow_mut().slots.extend(slots);
    }

    /// Whether a variable lives in such a slot, as in unoptimized code.
    pub fn has_promotable_slots(&self) -> bool {
        self.blocks()
            .take(1)
            .flat_map(Block::instructions)
            .any(|slot| slot.is(Opcode::LLVMAlloca) && is_promotable(slot))
    }

    /// Promotes all those slots. The blocks stay as they are.
    pub fn promote_all(&self) {
        self.pending.borrow_mut().promotes_all = true;
    }

    /// Folds trivial instructions in `blocks`, and deletes unused ones.
    pub fn simplify(&self, blocks: impl IntoIterator<Item = Block>) {
        self.pending.borrow_mut().simplified.extend(blocks);
    }

    /// The same for new blocks that are entered at the first, of which it also drops the dead and joins the rest.
    pub fn tidy(&self, region: Vec<Block>) {
        self.pending.borrow_mut().regions.push(region);
    }

    /// Each edit frees only what no later one names: instructions go before blocks, and a block belongs to one region.
    pub(super) fn clean_up(&self) {
        let Pending { erased, mut unused, slots, promotes_all, simplified, regions, mut outlined, .. } =
            self.pending.take();
        let gone: FxHashSet<Value> = erased.iter().copied().collect();
        unused.retain(|value| !gone.contains(value));
        assert!(unused.is_empty() || slots.is_empty(), "a slot may be among what is unused");
        gone.into_iter().for_each(delete);
        delete_unused(&unused);
        slots.into_iter().for_each(promote);
        simplified.into_iter().for_each(simplify);
        outlined.iter_mut().for_each(|region| tidy(&mut region.blocks));
        let unwanted: Vec<Value> = outlined.iter().filter_map(|region| self.move_out(region)).collect();
        regions.into_iter().for_each(|mut region| tidy(&mut region));
        // This splits blocks, so it comes after all that lists them.
        unwanted.into_iter().for_each(|function| inline(self, function));
        if promotes_all {
            promote_all(self);
        }
    }
}

fn tidy(blocks: &mut Vec<Block>) {
    // The first block keeps both its targets, so that what lies behind it stays well formed even if it is dead.
    let first = blocks[0];
    blocks[1..].iter().copied().for_each(fold_terminator);
    let (region, mut reached): (FxHashSet<Block>, _) =
        (blocks.iter().copied().collect(), FxHashSet::from_iter([first]));
    let mut pending = vec![first];
    while let Some(block) = pending.pop() {
        pending.extend(block.successors().filter(|target| region.contains(target) && reached.insert(*target)));
    }
    delete_dead(&blocks.extract_if(.., |block| !reached.contains(block)).collect::<Vec<_>>());
    // LLVM would sink instructions of a copy into the block behind it, and schedule them worse than the original's.
    blocks.retain(|&block| block == first || !merge_into_predecessor(block));
    blocks.iter().rev().copied().for_each(simplify);
}

bridge! {
    fn detach(instruction: Value) = ArgvecDetach if instruction.block().is_some();
    fn delete(detached: Value) = ArgvecDelete;
    fn delete_unused(values: &[Value]) = ArgvecDeleteUnused;
    fn is_promotable(slot: Value) -> bool = ArgvecIsPromotable if slot.is(Opcode::LLVMAlloca);
    fn promote(slot: Value) = ArgvecPromote if is_promotable(slot);
    fn promote_all(unit: &Unit) = ArgvecPromoteSlots;
    fn inline(unit: &Unit, function: Value) = ArgvecInline;
    fn simplify(block: Block) = ArgvecSimplifyBlock;
    fn fold_terminator(block: Block) = ArgvecFoldTerminator if block.is_finished();
    fn delete_dead(blocks: &[Block]) = ArgvecDeleteDeadBlocks;
    fn merge_into_predecessor(block: Block) -> bool = ArgvecMergeIntoPredecessor;
}
