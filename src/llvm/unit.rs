//! The function that the pass is running on, with its analyses.

use super::ffi::{self, Text};
use super::{Block, Location, Opcode, Type, Value, builder::intrinsic_id};
use inkwell::llvm_sys::{core::*, prelude::*, target::*};
use std::{borrow::Cow, cell::UnsafeCell, ffi::CStr, iter, ptr};

unsafe extern "C" {
    fn ArgvecUnitFunction(unit: &Unit) -> Value;
    fn ArgvecVectorBits(unit: &Unit) -> u32;
    fn ArgvecHasScalableVectors(unit: &Unit) -> bool;
    fn ArgvecSubtargetHas(unit: &Unit, feature: Text) -> bool;
    fn ArgvecFusionMode(unit: &Unit) -> Fusion;
    fn ArgvecCost(
        unit: &Unit,
        opcode: Opcode,
        id: u32,
        result: Type,
        operands: *const Type,
        count: usize,
        last: LLVMValueRef,
    ) -> i64;
    fn ArgvecNeverOverlap(unit: &Unit, first: Value, second: Value) -> bool;
    fn ArgvecIsCold(unit: &Unit, block: Block) -> bool;
    fn ArgvecLibraryCallee<'a>(unit: &'a Unit, call: Value) -> Text<'a>;
    fn ArgvecRemark(unit: &Unit, passed: bool, location: LLVMMetadataRef, block: Block, message: Text);
}

/// Which products the back end fuses into sums. LLVM's `FPOpFusionMode`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C)]
pub enum Fusion {
    /// Any that it likes, whatever the IR says.
    Any,
    /// Those that `llvm.fmuladd` or the flag `contract` allow.
    Allowed,
    /// No `llvm.fmuladd`.
    Never,
}

/// One function and LLVM's analyses of it, which are computed on first use.
#[repr(C)]
pub struct Unit {
    opaque: UnsafeCell<[u8; 0]>,
}

impl Unit {
    /// The function.
    pub fn function(&self) -> Value {
        unsafe { ArgvecUnitFunction(self) }
    }

    /// The function's blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        let first = ffi::optional(Block, unsafe { LLVMGetFirstBasicBlock(self.function().0) });
        iter::successors(first, |previous| ffi::optional(Block, unsafe { LLVMGetNextBasicBlock(previous.0) }))
    }

    fn module(&self) -> LLVMModuleRef {
        unsafe { LLVMGetGlobalParent(self.function().0) }
    }

    /// The module's target triple.
    pub fn triple(&self) -> Cow<'_, str> {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.module())) }.to_string_lossy()
    }

    /// Whether the module is little-endian and has 64-bit pointers.
    pub fn is_little_endian_64(&self) -> bool {
        unsafe {
            let layout = LLVMGetModuleDataLayout(self.module());
            LLVMPointerSize(layout) == 8 && LLVMByteOrder(layout) == LLVMByteOrdering::LLVMLittleEndian
        }
    }

    /// The width of the vectors that the function's subtarget prefers, or 0.
    pub fn vector_bits(&self) -> u32 {
        unsafe { ArgvecVectorBits(self) }
    }

    /// Whether the subtarget also has vectors whose width is not fixed.
    pub fn has_scalable_vectors(&self) -> bool {
        unsafe { ArgvecHasScalableVectors(self) }
    }

    /// Whether the subtarget has one of its architecture's features, named as in `+fma`.
    pub fn has_feature(&self, feature: &str) -> bool {
        unsafe { ArgvecSubtargetHas(self, feature.into()) }
    }

    /// What the host's back end is set to fuse, on a CPU that can.
    pub fn fusion(&self) -> Fusion {
        unsafe { ArgvecFusionMode(self) }
    }

    /// LLVM's estimate of the reciprocal throughput of an intrinsic.
    pub fn intrinsic_cost(&self, name: &str, result: Type, operands: &[Type]) -> Option<u32> {
        let (id, none) = (intrinsic_id(name), ptr::null_mut());
        unsafe { ArgvecCost(self, Opcode::LLVMCall, id, result, operands.as_ptr(), operands.len(), none) }
            .try_into()
            .ok()
    }

    /// The same for a cast or an operator, whose last operand may be a `constant`.
    pub fn instruction_cost(
        &self,
        opcode: Opcode,
        result: Type,
        operand: Type,
        constant: Option<Value>,
    ) -> Option<u32> {
        let constant = constant.map_or(ptr::null_mut(), |constant| constant.0);
        unsafe { ArgvecCost(self, opcode, 0, result, &operand, 1, constant) }.try_into().ok()
    }

    /// Whether two loads or stores touch different memory in any two executions.
    pub fn never_overlap(&self, first: Value, second: Value) -> bool {
        unsafe { ArgvecNeverOverlap(self, first, second) }
    }

    /// Whether profile data says that `block` rarely runs.
    pub fn is_cold(&self, block: Block) -> bool {
        unsafe { ArgvecIsCold(self, block) }
    }

    /// The C library function that `call` calls, or an empty name.
    pub fn library_callee(&self, call: Value) -> Cow<'_, str> {
        unsafe { ArgvecLibraryCallee(self, call) }.to_str()
    }

    /// Tells the host what was (`passed`) or was not rewritten.
    pub fn remark(&self, passed: bool, location: Option<Location>, block: Block, message: &str) {
        unsafe { ArgvecRemark(self, passed, location.map_or(ptr::null_mut(), |at| at.0), block, message.into()) }
    }
}
