//! Takes back a rewrite that fails half-way, so that a fault in emission costs the rewrite and not the build.

use super::Unit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

unsafe extern "C" {
    fn ArgvecKeepCopy(unit: &Unit);
    fn ArgvecRestoreCopy(unit: &Unit) -> bool;
    fn ArgvecDropCopy(unit: &Unit);
}

impl Unit {
    /// Remembers the function for [`Unit::undoing_faults`]. Call it before each change; only the first call copies.
    pub fn prepare_to_change(&self) {
        unsafe { ArgvecKeepCopy(self) }
    }

    /// Runs `rewrite`, and if it panics, puts the function back and returns the panic. All handles are then invalid.
    ///
    /// Where nothing was remembered the panic goes on, because the function may be half rewritten.
    pub fn undoing_faults<T>(&self, rewrite: impl FnOnce() -> T) -> thread::Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(rewrite))
            .map_err(|fault| if unsafe { ArgvecRestoreCopy(self) } { fault } else { resume_unwind(fault) });
        unsafe { ArgvecDropCopy(self) };
        outcome
    }
}
