//! Ends the process with one line and the exit code for bad input where LLVM would abort or exit by itself.

use super::output::{BAD_INPUT, complain};
use inkwell::context::Context;
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, core::*, prelude::LLVMDiagnosticInfoRef};
use std::ffi::{CStr, c_char, c_void};
use std::{ptr, sync::OnceLock};

static INPUT: OnceLock<String> = OnceLock::new();

/// From here on, LLVM's fatal errors are reported as faults of the input called `name`.
pub fn blame(name: String) {
    if INPUT.set(name).is_ok() {
        // SAFETY: the handler does not return.
        unsafe { inkwell::support::error_handling::install_fatal_error_handler(exit) };
    }
}

/// A context whose errors, such as those in inline assembly, are fatal errors.
pub fn context() -> Context {
    extern "C" fn handle(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
        // SAFETY: LLVM passes a live diagnostic.
        unsafe {
            if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
                exit(LLVMGetDiagInfoDescription(diagnostic));
            }
        }
    }
    let context = Context::create();
    // SAFETY: the handler needs no state.
    unsafe { LLVMContextSetDiagnosticHandler(context.raw(), Some(handle), ptr::null_mut()) };
    context
}

extern "C" fn exit(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    complain(format_args!("{}: {}", INPUT.get().map_or("", String::as_str), reason.lines().next().unwrap_or_default()));
    // SAFETY: always; exit handlers are skipped because LLVM is in no state to run them.
    unsafe { libc::_exit(BAD_INPUT.into()) }
}
