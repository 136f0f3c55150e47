//! Keeps the analysis of a long row of loops linear.
//!
//! For each loop, scalar evolution collects the condition of every branch that must have been taken to get there, and
//! climbs over earlier loops to do so. That is quadratic or worse. It stops at a loop with two entries, so one distant
//! loop gets a second that is never taken. Knowing fewer conditions is safe. Hiding that loop from `LoopInfo` would not
//! be: scalar evolution relies on finding a loop around every recurrence.

use super::ffi::{self, Callback};
use super::{Loop, Unit};
use std::ffi::c_void;

/// How many earlier loops scalar evolution may look past.
const HORIZON: u32 = 32;

unsafe extern "C" {
    fn ArgvecLoopBefore(unit: &Unit, subject: Loop, skipped: u32) -> *mut c_void;
    fn ArgvecWithSecondEntry(unit: &Unit, distant: *mut c_void, run: Callback);
}

impl Unit {
    /// Runs an analysis of `subject`, which must not change the IR, with a limited view backwards.
    pub fn within_horizon<T>(&self, subject: Loop, analysis: impl FnOnce() -> T) -> T {
        let distant = unsafe { ArgvecLoopBefore(self, subject, HORIZON) };
        if distant.is_null() {
            return analysis();
        }
        ffi::call_back(|callback| unsafe { ArgvecWithSecondEntry(self, distant, callback) }, |_| analysis())
    }
}
