//! The blocks that a skipped iteration may run. The others hold *work*: calls, and loops that do more than read.
//!
//! The model leaves work out, and takes each edge into it for an exit. Work may change any memory, or never come back.

use super::body::is_annotation;
use super::inner::Inner;
use crate::llvm::{Block, Branch, Loop, Opcode, Unit, Value};
use crate::vector::Target;
use crate::vector::candidate::orders;
use rustc_hash::FxHashSet;

/// The part of a loop that is modelled.
pub struct Quiet {
    /// Its blocks in reverse post-order.
    pub blocks: Vec<Block>,
    /// The inner loops that only read.
    pub inners: Vec<Inner>,
    /// Whether the loop has other blocks.
    pub has_work: bool,
}

/// Whether `call` is the C library's square root, which is an instruction but for setting `errno`.
pub fn is_square_root(unit: &Unit, call: Value) -> bool {
    call.is(Opcode::LLVMCall) && matches!(&*unit.library_callee(call), "sqrt" | "sqrtf")
}

/// Whether `instruction` does something that no expression describes.
fn is_work(unit: &Unit, instruction: Value) -> bool {
    match instruction.opcode() {
        Some(Opcode::LLVMLoad | Opcode::LLVMStore) => instruction.is_volatile_or_atomic(),
        Some(Opcode::LLVMAlloca | Opcode::LLVMInvoke) => true,
        _ if is_annotation(instruction) || is_square_root(unit, instruction) => false,
        _ => instruction.has_side_effects() || instruction.reads_memory(),
    }
}

impl Quiet {
    /// That of `subject`, whose `blocks` are in reverse post-order. If every iteration works, all of a loop that has no
    /// other inside, so that the remark can name the work.
    pub fn of(unit: &Unit, subject: Loop, blocks: &[Block], target: Option<Target>) -> Option<Self> {
        let (latch, mut inners, mut loud) = (subject.latch()?, Vec::new(), FxHashSet::default());
        for nested in subject.inner_loops() {
            match Inner::of(unit, nested, target).filter(|_| !nested.contains(latch)) {
                Some(inner) => inners.push(inner),
                None => loud.extend(nested.blocks().filter(|&block| !may_end_at_once(unit, nested, block))),
            }
        }
        let are_all_read = inners.len() == subject.inner_loops().len();
        let has = |block: Block, is_of_kind: &dyn Fn(Value) -> bool| block.instructions().any(is_of_kind);
        loud.extend(blocks.iter().filter(|&&block| has(block, &|instruction| is_work(unit, instruction))));
        let whole = |inners: Vec<Inner>| Self { blocks: blocks.to_vec(), inners, has_work: false };
        if are_all_read && loud.is_empty() && inners.iter().all(|inner| inner.lookup.is_none()) {
            return Some(whole(inners));
        }
        // Nothing needs to be known of a store that only some iterations make.
        let is_sure = |block: Block| block == latch || unit.dominates(block.terminator(), latch.terminator());
        loud.extend(blocks.iter().filter(|&&block| has(block, &|it| it.is(Opcode::LLVMStore)) && !is_sure(block)));

        let mut leading = FxHashSet::default();
        for &block in blocks.iter().rev().filter(|block| !loud.contains(block)) {
            let leads = block == latch || block.successors().any(|next| leading.contains(&next));
            leading.extend(leads.then_some(block));
        }
        let mut reached = FxHashSet::from_iter([blocks[0]]);
        let mut is_quiet = |&block: &Block| {
            let is_quiet = leading.contains(&block) && reached.contains(&block);
            reached.extend(block.successors().filter(|_| is_quiet));
            is_quiet
        };
        let quiet: Vec<Block> = blocks.iter().copied().filter(&mut is_quiet).collect();
        if quiet.is_empty() {
            return are_all_read.then(|| whole(inners));
        }
        inners.retain(|inner| inner.blocks.iter().all(|block| quiet.contains(block)));
        Some(Self { blocks: quiet, inners, has_work: true })
    }
}

/// Whether `block` starts an inner loop, and ends it on a compare, as an insertion does that finds its place at once.
/// The model then has that first iteration.
fn may_end_at_once(unit: &Unit, nested: Loop, block: Block) -> bool {
    let Branch::If { condition, yes, no } = block.branch() else { return false };
    let is_exit = block == nested.header() && nested.contains(yes) != nested.contains(no);
    is_exit && orders(condition) && unit.exit_count(nested, block).is_none()
}
