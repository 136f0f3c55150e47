//! What running a nest in lanes takes: the flags that tell how an index moves, buffers and masked loads.

use super::builder::Builder;
use super::ffi::bridge;
use super::handles::{Type, Unit, Value};
use inkwell::llvm_sys::LLVMOpcode::*;

impl Value {
    bridge! {
        fn no_signed_wrap(self: Value) -> i32 = LLVMGetNSW;
        fn non_negative_operand(self: Value) -> i32 = LLVMGetNNeg;
        fn as_undefined(self: Value) -> Option<Value> = LLVMIsAUndefValue;
    }

    /// Whether this is poison unless it is the true result of its operands, all read as signed.
    pub fn is_signed_exact(self) -> bool {
        match self.opcode() {
            Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMTrunc) => self.no_signed_wrap() != 0,
            Some(LLVMZExt) => self.non_negative_operand() != 0,
            opcode => opcode == Some(LLVMSExt) || self.is_disjoint_or(),
        }
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.as_undefined().is_some()
    }
}

impl Unit {
    bridge! {
        /// Whether two loads or stores are in different objects, whatever their types say.
        pub fn are_in_other_objects(self: &Unit, first: Value, second: Value) -> bool = ArgvecAreInOtherObjects
            if [first, second].iter().all(|access| matches!(access.opcode(), Some(LLVMLoad | LLVMStore)));
    }
}

impl Type {
    bridge! {
        /// An array of this scalar or vector type.
        pub fn array(self: Type, length: u64) -> Type = LLVMArrayType2 if self.bits() > 0;
    }
}

impl Builder {
    bridge! {
        /// A load that reads only the lanes of `mask`. The others are zero.
        pub fn masked_load(self: &Builder, ty: Type, address: Value, mask: Value) -> Value = ArgvecBuildMaskedLoad
            if ty.lanes().is_some() && ty.lanes() == mask.ty().lanes() && address.ty().is_pointer();
    }
}
