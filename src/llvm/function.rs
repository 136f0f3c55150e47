//! The function that the pass runs on. It is worked on in steps, and put back if one of them fails half-way.

use super::ffi::{self, Callback, bridge};
use super::handles::Unit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ffi::c_void, thread};

/// A function. It gives out handles only in a step.
pub struct Function {
    raw: *mut c_void,
    has_changed: bool,
    /// Whether it may get code for other CPUs than its own.
    pub may_dispatch: bool,
    /// Whether LLVM's own loop vectorizer is on.
    pub vectorizes: bool,
}

impl Function {
    pub(super) fn new(raw: *mut c_void) -> Self {
        Self { raw, has_changed: false, may_dispatch: false, vectorizes: true }
    }

    fn unit(&self) -> Unit {
        Unit {
            raw: self.raw,
            pending: Default::default(),
            may_dispatch: self.may_dispatch,
            vectorizes: self.vectorizes,
        }
    }

    /// Runs `step`. If that has changed the function, frees what it erased and forgets the analyses. `Send` keeps
    /// handles from getting in or out.
    pub fn step<T: Send>(&mut self, step: impl FnOnce(&Unit) -> T + Send) -> T {
        let unit = self.unit();
        let result = step(&unit);
        if unit.pending.borrow().has_changed {
            self.has_changed = true;
            unit.clean_up();
            unit.invalidate();
        }
        result
    }

    /// Runs `trial` on a copy of the function, which is then deleted.
    pub fn with_copy<T: Send>(&mut self, trial: impl FnOnce(&mut Self) -> T + Send) -> T {
        let of = |copy| Self { may_dispatch: self.may_dispatch, vectorizes: self.vectorizes, ..Self::new(copy) };
        ffi::call_back(|callback| self.unit().with_copy(callback), |copy| trial(&mut of(copy)))
    }

    /// Runs `steps`, and if one panics, puts the function back as it was and returns the panic.
    pub fn undoing_faults<T: Send>(&mut self, steps: impl FnOnce(&mut Self) -> T + Send) -> thread::Result<T> {
        catch_unwind(AssertUnwindSafe(|| steps(self))).inspect_err(|_| self.has_changed |= self.unit().restore())
    }

    /// Whether the host's analyses are out of date.
    pub(super) fn has_changed(&self) -> bool {
        self.has_changed
    }
}

impl Unit {
    /// Must come before a step's first change.
    pub fn prepare_to_change(&self) {
        self.keep_copy();
        self.pending.borrow_mut().has_changed = true;
    }

    bridge! {
        fn keep_copy(self: &Unit) = ArgvecKeepCopy;
        fn restore(self: &Unit) -> bool = ArgvecRestoreCopy;
        fn with_copy(self: &Unit, trial: Callback) = ArgvecWithCopy;
        fn invalidate(self: &Unit) = ArgvecInvalidate;
    }
}
