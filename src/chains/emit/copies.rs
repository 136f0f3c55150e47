//! Copies of scalar code, for fallbacks.

use crate::chains::listing::DONE;
use crate::llvm::Value;
use rustc_hash::FxHashMap;

/// The copy of each instruction that has one.
pub type Copies = FxHashMap<Value, Value>;

/// Copies `originals`, in which each comes after its operands, in front of `before`, and adds them to `copies`.
pub fn copy(originals: &[Value], before: Value, mut copies: Copies) -> Copies {
    for &original in originals {
        let copy = original.copy_before(before);
        for (operand, index) in original.operands().zip(0..) {
            copy.set_operand(index, copies.get(&operand).copied().unwrap_or(operand));
        }
        copy.mark(DONE);
        copies.insert(original, copy);
    }
    copies
}
