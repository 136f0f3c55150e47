//! Links object files into this process with ORC. Nothing in them is run, not even a constructor.
//!
//! It takes objects and not IR, because ORC would compile IR with the host's features whatever a function asks for.

use inkwell::llvm_sys::orc2::{lljit::*, *};
use inkwell::llvm_sys::{core::LLVMCreateMemoryBufferWithMemoryRangeCopy, error::*};
use std::ffi::{CStr, c_void};
use std::ptr;

/// Linked code, which lives as long as this does.
pub struct Jit(LLVMOrcLLJITRef);

fn succeeded(error: LLVMErrorRef) -> Result<(), String> {
    // SAFETY: each caller passes what ORC has just returned.
    unsafe { super::pipeline::succeeded(error) }
}

impl Jit {
    /// Links `objects` with each other, with `symbols` and with the libraries of this process.
    pub fn new(objects: &[Vec<u8>], symbols: &[(&CStr, *const c_void)]) -> Result<Self, String> {
        let mut raw = ptr::null_mut();
        // SAFETY: a null builder asks for the default one.
        succeeded(unsafe { LLVMOrcCreateLLJIT(&mut raw, ptr::null_mut()) })?;
        let jit = Self(raw);
        // SAFETY: the JIT was just created.
        let library = unsafe { LLVMOrcLLJITGetMainJITDylib(raw) };
        let pair = |&(name, address): &(&CStr, *const c_void)| LLVMOrcCSymbolMapPair {
            // SAFETY: the JIT is live, and the name is a C string.
            Name: unsafe { LLVMOrcLLJITMangleAndIntern(raw, name.as_ptr()) },
            Sym: LLVMJITEvaluatedSymbol {
                Address: address as u64,
                Flags: LLVMJITSymbolFlags {
                    GenericFlags: LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8,
                    TargetFlags: 0,
                },
            },
        };
        let mut pairs: Vec<_> = symbols.iter().map(pair).collect();
        // SAFETY: the pairs outlive the call, which takes over their names.
        succeeded(unsafe { LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len())) })?;
        for object in objects {
            // SAFETY: the JIT takes over the buffer, which holds a copy.
            succeeded(unsafe {
                let copy =
                    LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
                LLVMOrcLLJITAddObjectFile(raw, library, copy)
            })?;
        }
        Ok(jit)
    }

    /// The address of an exported symbol.
    pub fn address(&self, name: &CStr) -> Result<*const c_void, String> {
        let mut address = 0;
        // SAFETY: the JIT is live, and the name is a C string.
        succeeded(unsafe { LLVMOrcLLJITLookup(self.0, &mut address, name.as_ptr()) })?;
        Ok(address as *const c_void)
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // Nothing can be done about memory that cannot be given back.
        // SAFETY: this is the JIT's only owner.
        let _ = succeeded(unsafe { LLVMOrcDisposeLLJIT(self.0) });
    }
}
