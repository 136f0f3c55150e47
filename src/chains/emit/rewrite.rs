//! Carries out the rewrites of one round.

use super::{merge, scan};
use crate::chains::find::Rewrite;
use crate::chains::site::Placed;
use crate::llvm::{Builder, Unit};
use std::cmp::Reverse;

/// Carries out rewrites that were all planned on the function as it is.
pub fn rewrite(unit: &Unit, mut rewrites: Vec<Placed<Rewrite>>) {
    unit.prepare_to_change();
    // From the bottom up, so that splitting a block moves each instruction once, and a scan's result is replaced in
    // the later scans that use it.
    rewrites.sort_by_key(|placed| Reverse(placed.position));
    for Placed { rewrite, anchor, location, .. } in rewrites {
        let builder = Builder::before(anchor, location);
        unit.delete_if_unused(match rewrite {
            Rewrite::Merge(merge) => merge::emit(unit, &builder, &merge, anchor),
            Rewrite::Scan(scan) => scan::emit(&builder, &scan, anchor),
        });
    }
}
