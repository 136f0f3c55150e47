//! What the binary needs of LLVM outside the pass: targets, CPUs, parsing and symbol names.

use super::ffi::{Argument, Slice};
use inkwell::llvm_sys::{core::*, support::LLVMParseCommandLineOptions, target_machine::LLVMTargetMachineRef};
use inkwell::targets::TargetMachine;
use std::ffi::{CStr, c_char};
use std::sync::Once;

unsafe extern "C" {
    fn ArgvecInitializeTargets();
    fn ArgvecKnowsCpu(machine: LLVMTargetMachineRef, cpu: Slice<u8>) -> bool;
    fn ArgvecHasFeature(machine: LLVMTargetMachineRef, name: Slice<u8>) -> bool;
    fn ArgvecDemangle(symbol: Slice<u8>) -> *mut c_char;
}

/// Prepares LLVM in a process that argvec owns. A plugin must leave this to its host.
pub fn initialize() {
    static ONCE: Once = Once::new();
    // SAFETY: this runs once, and the arguments are static C strings.
    ONCE.call_once(|| unsafe {
        ArgvecInitializeTargets();
        // The upgrade aborts on invalid IR, and drops debug info that it does not like.
        let arguments = [c"argvec".as_ptr(), c"-disable-auto-upgrade-debug-info".as_ptr()];
        LLVMParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr());
    });
}

/// Whether `cpu` names a processor of the machine's architecture.
pub fn knows_cpu(machine: &TargetMachine, cpu: &str) -> bool {
    // SAFETY: the machine and the text outlive the call.
    unsafe { ArgvecKnowsCpu(machine.as_mut_ptr(), cpu.raw()) }
}

/// Whether the machine's CPU has a feature, named without its sign.
pub fn has_feature(machine: &TargetMachine, name: &str) -> bool {
    // SAFETY: the machine and the text outlive the call.
    unsafe { ArgvecHasFeature(machine.as_mut_ptr(), name.raw()) }
}

/// A C++ or Rust symbol as its author wrote it; any other unchanged.
pub fn demangle(symbol: &str) -> String {
    // SAFETY: the bridge returns a new C string, which is copied before it is freed.
    unsafe {
        let raw = ArgvecDemangle(symbol.raw());
        let name = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeMessage(raw);
        name
    }
}
