//! Keeps a fault in the pass from reaching its host.

use super::remarks::{Finding, Kind};
use crate::llvm::{Block, Function, Unit};
use crate::loops::OverBudget;
use crate::vector::Refusal;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs an analysis, which changes no IR, so that a fault in it only costs that one rewrite.
pub fn contained<T>(analysis: impl FnOnce() -> T) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(analysis)).map_err(|fault| {
        let message = fault.downcast_ref::<&str>().copied().or(fault.downcast_ref::<String>().map(String::as_str));
        if fault.is::<OverBudget>() {
            Refusal::TooComplex
        } else {
            Refusal::Internal(message.unwrap_or("no message").into())
        }
    })
}

/// Runs `rewrites`. After any other fault the function is as it was, and the one finding says so.
pub fn undone_on_fault(
    function: &mut Function,
    rewrites: impl FnOnce(&mut Function) -> Vec<Finding> + Send,
) -> Vec<Finding> {
    function.undoing_faults(rewrites).unwrap_or_else(|_| {
        let announce =
            |unit: &Unit, entry: Block| Finding::announce(unit, Kind::Loop, entry, None, (&Refusal::Undone).into());
        function.step(|unit| unit.blocks().take(1).map(|entry| announce(unit, entry)).collect())
    })
}
