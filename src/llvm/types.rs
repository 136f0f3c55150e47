//! Types, and the constants of a type.

use super::ffi::bridge;
use super::handles::{Type, Value};
use inkwell::llvm_sys::LLVMTypeKind::{self as Kind, *};
use std::fmt;

impl Type {
    bridge! {
        /// A vector of this scalar type.
        pub fn vector(self: Type, lanes: u32) -> Type = LLVMVectorType
            if lanes > 0 && self.bits() > 0 && self.lanes().is_none();
        /// The integer type of `bits` in this type's context.
        pub fn int(self: Type, bits: u32) -> Type = ArgvecIntType if bits > 0;
        /// The pointer type in this type's context.
        pub fn pointer(self: Type) -> Type = ArgvecPointerType;
        /// A struct in this type's context.
        pub fn structure(self: Type, fields: &[Type]) -> Type = ArgvecStructType;
        /// Zero, or the null pointer.
        pub fn zero(self: Type) -> Value = LLVMConstNull if self.is_sized();
        /// The fields of a struct, or the element of an array or a vector.
        pub fn parts(self: Type) -> Vec<Type> = ArgvecTypeParts;
        /// The poison value.
        pub fn poison(self: Type) -> Value = LLVMGetPoison;
        pub(super) fn field_count(self: Type) -> u32 = LLVMCountStructElementTypes if self.kind() == LLVMStructTypeKind;
        fn is_sized(self: Type) -> bool = ArgvecIsSized;
        fn kind(self: Type) -> Kind = LLVMGetTypeKind;
        fn int_width(self: Type) -> u32 = LLVMGetIntTypeWidth;
        fn address_space(self: Type) -> u32 = LLVMGetPointerAddressSpace;
        fn vector_size(self: Type) -> u32 = LLVMGetVectorSize;
        fn element(self: Type) -> Type = LLVMGetElementType;
        fn with_bits(self: Type, bits: u64) -> Value = ArgvecConstant if self.is_int() || self.is_float();
    }

    /// Whether this is a scalar integer of any width.
    pub fn is_int(self) -> bool {
        self.kind() == LLVMIntegerTypeKind
    }

    /// Whether this is `i1`.
    pub fn is_bool(self) -> bool {
        self.is_int() && self.bits() == 1
    }

    /// Whether this is `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self.kind(), LLVMFloatTypeKind | LLVMDoubleTypeKind)
    }

    /// Whether this is a float of 16 bits.
    pub fn is_half(self) -> bool {
        matches!(self.kind(), LLVMHalfTypeKind | LLVMBFloatTypeKind)
    }

    /// Whether this is a pointer in the default address space.
    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind && self.address_space() == 0
    }

    /// Whether arrays of this type fill vector lanes: integers of 8 to 64 bits, `float` and `double`.
    pub fn is_lane(self) -> bool {
        self.is_float() || self.is_int() && matches!(self.bits(), 8 | 16 | 32 | 64)
    }

    /// The number of lanes of a fixed-length vector.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == LLVMVectorTypeKind).then(|| self.vector_size())
    }

    /// A vector's lane type, or the type itself.
    pub fn scalar(self) -> Self {
        if self.lanes().is_some() { self.element() } else { self }
    }

    /// The width of a scalar or of one lane, or 0 for other types. Pointers have 64 bits on every target rewritten.
    pub fn bits(self) -> u32 {
        let scalar = self.scalar();
        match scalar.kind() {
            LLVMIntegerTypeKind => scalar.int_width(),
            LLVMFloatTypeKind => 32,
            LLVMDoubleTypeKind => 64,
            _ if scalar.is_pointer() => 64,
            _ => 0,
        }
    }

    /// The bytes that a scalar or one lane occupies in memory.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// This scalar type, as a vector if `shape` is one.
    pub fn shaped_like(self, shape: Self) -> Self {
        shape.lanes().map_or(self, |lanes| self.vector(lanes))
    }

    /// The integer or float with the low bits of `bits`, in every lane.
    pub fn constant(self, bits: u64) -> Value {
        let lane = self.scalar().with_bits(bits);
        self.lanes().map_or(lane, |lanes| Value::vector(&vec![lane; lanes as usize]))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the handle is a live type, and inkwell only prints it.
        let printed = unsafe { inkwell::types::AnyTypeEnum::new(self.0) };
        out.write_str(&printed.print_to_string().to_string_lossy())
    }
}
