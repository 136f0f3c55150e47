//! Takes back a rewrite that fails half-way, so that a fault in emission costs the rewrite and not the build.

use super::Unit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

unsafe extern "C" {
    fn ArgvecKeepCopy(unit: &Unit);
    fn ArgvecRestoreCopy(unit: &Unit);
    fn ArgvecDropCopy(unit: &Unit);
}

impl Unit {
    /// Remembers the function for [`Unit::undoing_faults`]. Call it before each change; only the first call copies.
    pub fn prepare_to_change(&self) {
        unsafe { ArgvecKeepCopy(self) }
    }

    /// Runs `rewrite`, and if it panics, puts the function back and returns the panic. All handles are then invalid.
    pub fn undoing_faults<T>(&self, rewrite: impl FnOnce() -> T) -> thread::Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(rewrite)).inspect_err(|_| unsafe { ArgvecRestoreCopy(self) });
        unsafe { ArgvecDropCopy(self) };
        outcome
    }
}

/// Panics on demand, in an accessor that every part of the pass uses.
#[cfg(test)]
pub mod faults {
    use std::cell::Cell;

    thread_local! {
        /// Counts the calls of the accessor down. The one that reaches zero panics.
        pub static COUNTDOWN: Cell<i64> = const { Cell::new(0) };
    }

    pub fn inject() {
        if COUNTDOWN.replace(COUNTDOWN.get() - 1) == 1 {
            std::panic::resume_unwind(Box::new("an injected fault"));
        }
    }
}
