//! Turns merges and scans into IR. Nothing here can refuse.

mod lanes;
mod merge;
mod scan;
mod winner;

use super::listing::DONE;
use super::{Placed, Rewrite};
use crate::llvm::{Builder, Value};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Carries out rewrites that were all planned on the function as it is.
pub(super) fn all(mut rewrites: Vec<Placed>) {
    // From the bottom up, so that splitting a block moves each instruction once, and a scan's result is replaced in
    // the later scans that use it. Nothing that a plan may name is deleted before the end.
    rewrites.sort_by_key(|placed| Reverse(placed.position));
    let mut leftovers = Vec::new();
    for Placed { rewrite, anchor, location, .. } in rewrites {
        let builder = Builder::before(anchor, location);
        leftovers.extend(match rewrite {
            Rewrite::Merge(merge) => merge::emit(&builder, &merge, anchor),
            Rewrite::Scan(scan) => scan::emit(&builder, &scan, anchor),
        });
    }
    Value::delete_unused(&leftovers);
}

/// The copy of each instruction that has one.
type Copies = FxHashMap<Value, Value>;

/// Copies `originals`, in which each comes after its operands, in front of `before`, and adds them to `copies`.
fn copy(originals: &[Value], before: Value, mut copies: Copies) -> Copies {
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
