//! The quick test of every loop, which needs none of LLVM's analyses. It errs towards yes.

use super::op::is_min_or_max;
use crate::llvm::{Block, IntPredicate, Loop, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::BitOr;

/// What a value may depend on within one iteration. The sets have a bit for each state; states may share one.
#[derive(Clone, Copy, Default)]
struct Sources {
    counter: bool,
    /// A load whose address depends on a counter.
    key: bool,
    states: u64,
    /// The states that something on the way has ordered against a key.
    compared: u64,
}

impl BitOr for Sources {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self {
            counter: self.counter | other.counter,
            key: self.key | other.key,
            states: self.states | other.states,
            compared: self.compared | other.compared,
        }
    }
}

/// Whether some path through selects, phis and extensions hands `phi` on to the next iteration.
fn may_be_kept(subject: Loop, phi: Value) -> bool {
    may_become(subject, phi, phi)
}

/// Whether such a path makes `wanted` the next value of `phi`.
fn may_become(subject: Loop, phi: Value, wanted: Value) -> bool {
    use Opcode::*;
    let (mut pending, mut seen): (Vec<Value>, _) = (phi.operands().collect(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        if value == wanted {
            return true;
        }
        if subject.defines(value) && seen.insert(value) {
            let passes = matches!(
                value.opcode(),
                Some(
                    LLVMSelect | LLVMPHI | LLVMFreeze | LLVMZExt | LLVMSExt | LLVMTrunc | LLVMAnd | LLVMShl | LLVMAShr
                )
            );
            pending.extend(value.operands().filter(|_| passes || value.is(LLVMInsertElement) || is_min_or_max(value)));
        }
    }
    false
}

/// Whether `value` tells less from greater.
pub fn orders(value: Value) -> bool {
    match value.opcode() {
        Some(Opcode::LLVMICmp) => !matches!(value.int_predicate(), IntPredicate::EQ | IntPredicate::NE),
        Some(Opcode::LLVMCall) => is_min_or_max(value) || value.intrinsic().is_some_and(|name| name.ends_with("cmp")),
        opcode => opcode == Some(Opcode::LLVMFCmp),
    }
}

/// A phi of the header that is no state: a counter, the element that the last iteration loaded, or a link of a list.
fn of_changing(subject: Loop, phi: Value) -> Sources {
    let load = phi.operands().find(|&next| next.is(Opcode::LLVMLoad) && subject.defines(next));
    let is_link = |address: Value| address == phi || address.is(Opcode::LLVMGetElementPtr) && address.operand(0) == phi;
    Sources { counter: load.is_none(), key: load.is_some_and(|load| !is_link(load.operand(0))), ..Sources::default() }
}

/// Whether the loop plainly selects an extreme, outside its inner loops: it orders a value against a phi, or what the two
/// point to, and the phi may stay or become that value.
pub fn plainly_selects(subject: Loop) -> bool {
    let inner_loops = subject.inner_loops();
    let own = subject.blocks().filter(|&block| !inner_loops.iter().any(|inner| inner.contains(block)));
    let is_best = |best: Value, key: Value| {
        let is_carried = best.is(Opcode::LLVMPHI) && best.block() == Some(subject.header());
        is_carried && subject.defines(key) && may_be_kept(subject, best) && may_become(subject, best, key)
    };
    let are_pointed_to = |best: Value, key: Value| {
        best.is(Opcode::LLVMLoad) && key.is(Opcode::LLVMLoad) && is_best(best.operand(0), key.operand(0))
    };
    let is_read = |key: Value| !key.ty().is_int() || matches!(key.opcode(), Some(Opcode::LLVMLoad | Opcode::LLVMCall));
    own.flat_map(Block::instructions).filter(|&value| orders(value)).any(|compare| {
        let pairs = [(0, 1), (1, 0)].map(|(best, key)| (compare.operand(best), compare.operand(key)));
        pairs.into_iter().any(|(best, key)| is_read(key) && is_best(best, key) || are_pointed_to(best, key))
    })
}

/// Whether the loop may select an extreme, or do work on a key that passes a threshold.
pub fn may_select(subject: Loop, blocks: &[Block]) -> bool {
    selects_state(subject, blocks) || guards_work(subject, blocks)
}

/// Whether the loop calls or loops, and orders something that it loads against something else that it computes.
fn guards_work(subject: Loop, blocks: &[Block]) -> bool {
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    let calls = |it: Value| matches!(it.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke)) && it.has_side_effects();
    if blocks.len() == 1 || subject.is_innermost() && !instructions().any(calls) {
        return false;
    }
    let mut loaded = FxHashSet::default();
    instructions().any(|value| {
        let is_element = value.is(Opcode::LLVMLoad) && subject.defines(value.operand(0));
        let is_loaded = is_element || value.operands().any(|operand| loaded.contains(&operand));
        loaded.extend(is_loaded.then_some(value));
        is_loaded && orders(value) && value.operands().all(|side| subject.defines(side))
    })
}

/// Whether ordering a key against a state, which is a phi or a fixed address, may decide that state's next value.
pub fn selects_state(subject: Loop, blocks: &[Block]) -> bool {
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    if !instructions().any(orders) {
        return false;
    }
    let stored = instructions().filter(|store| store.is(Opcode::LLVMStore)).map(|store| store.operand(1));
    let kept = blocks[0].phis().filter(|&phi| may_be_kept(subject, phi));
    let homes = kept.chain(stored.filter(|&address| !subject.defines(address)));
    let bits: FxHashMap<Value, u64> = homes.zip(0..).map(|(home, index)| (home, 1u64.rotate_left(index))).collect();
    if bits.is_empty() {
        return false;
    }
    let state = |home: Value| bits.get(&home).map(|&states| Sources { states, ..Sources::default() });
    let (mut known, mut cells): (FxHashMap<Value, Sources>, FxHashMap<Value, Sources>) = Default::default();
    let of = |known: &FxHashMap<Value, Sources>, value: Value| known.get(&value).copied().unwrap_or_default();
    let of_operands = |known: &_, value: Value| {
        value.operands().map(|operand| of(known, operand)).fold(Sources::default(), Sources::bitor)
    };
    // The conditions of all branches so far that stay in the loop.
    let mut path = Sources::default();
    for &block in blocks {
        for value in block.instructions() {
            let mut sources = of_operands(&known, value);
            match value.opcode() {
                Some(Opcode::LLVMPHI) if block == blocks[0] => {
                    sources = state(value).unwrap_or_else(|| of_changing(subject, value))
                }
                // An inner loop counts too, even with a pointer that the outer one may keep.
                Some(Opcode::LLVMPHI) => {
                    let counter = value.operands().any(|next| subject.defines(next) && !known.contains_key(&next));
                    sources = sources | path | Sources { counter, ..Sources::default() }
                }
                Some(Opcode::LLVMLoad) if subject.defines(value.operand(0)) => sources.key |= sources.counter,
                Some(Opcode::LLVMLoad) => {
                    sources = state(value.operand(0)).unwrap_or_default() | of(&cells, value.operand(0))
                }
                Some(Opcode::LLVMStore) if !subject.defines(value.operand(1)) => {
                    cells.insert(value.operand(1), of(&cells, value.operand(1)) | sources | path);
                }
                _ if sources.key && orders(value) => sources.compared |= sources.states,
                _ => {}
            }
            known.insert(value, sources);
        }
        if block.successors().filter(|&target| subject.contains(target)).nth(1).is_some() {
            path = path | of(&known, block.terminator());
        }
    }
    let after = |home: Value| if subject.defines(home) { of_operands(&known, home) } else { of(&cells, home) };
    bits.iter().any(|(&home, bit)| after(home).compared & bit != 0)
}
