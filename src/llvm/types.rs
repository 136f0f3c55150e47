//! Types, and the constants of a type.

use super::Value;
use inkwell::llvm_sys::{LLVMTypeKind as Kind, core::*, prelude::*};
use std::fmt;

/// An LLVM type. Equal types are the same handle.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    fn kind(self) -> Kind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    /// Whether this is a scalar integer of any width.
    pub fn is_int(self) -> bool {
        self.kind() == Kind::LLVMIntegerTypeKind
    }

    /// Whether this is `i1`.
    pub fn is_bool(self) -> bool {
        self.is_int() && self.bits() == 1
    }

    /// Whether this is `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self.kind(), Kind::LLVMFloatTypeKind | Kind::LLVMDoubleTypeKind)
    }

    /// Whether this is a pointer in the default address space.
    pub fn is_pointer(self) -> bool {
        self.kind() == Kind::LLVMPointerTypeKind && unsafe { LLVMGetPointerAddressSpace(self.0) } == 0
    }

    /// Whether arrays of this type fill vector lanes: integers of 8 to 64 bits, `float` and `double`.
    pub fn is_lane(self) -> bool {
        self.is_float() || self.is_int() && matches!(self.bits(), 8 | 16 | 32 | 64)
    }

    /// The number of lanes of a fixed-length vector.
    pub fn lanes(self) -> Option<u32> {
        (self.kind() == Kind::LLVMVectorTypeKind).then(|| unsafe { LLVMGetVectorSize(self.0) })
    }

    /// A vector's lane type, or the type itself.
    pub fn scalar(self) -> Self {
        if self.lanes().is_some() { Self(unsafe { LLVMGetElementType(self.0) }) } else { self }
    }

    /// The width of a scalar or of one lane, or 0 for other types. Pointers have 64 bits on every target rewritten.
    pub fn bits(self) -> u32 {
        let scalar = self.scalar();
        match scalar.kind() {
            Kind::LLVMIntegerTypeKind => unsafe { LLVMGetIntTypeWidth(scalar.0) },
            Kind::LLVMFloatTypeKind => 32,
            Kind::LLVMDoubleTypeKind => 64,
            _ if scalar.is_pointer() => 64,
            _ => 0,
        }
    }

    /// The bytes that a scalar or one lane occupies in memory.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// A vector of this scalar type.
    pub fn vector(self, lanes: u32) -> Self {
        Self(unsafe { LLVMVectorType(self.0, lanes) })
    }

    /// This scalar type, as a vector if `shape` is one.
    pub fn shaped_like(self, shape: Self) -> Self {
        shape.lanes().map_or(self, |lanes| self.vector(lanes))
    }

    /// The integer type of `bits` in this type's context.
    pub fn int(self, bits: u32) -> Self {
        Self(unsafe { LLVMIntTypeInContext(LLVMGetTypeContext(self.0), bits) })
    }

    /// A struct in this type's context.
    pub fn structure(self, fields: &[Self]) -> Self {
        Self(unsafe {
            LLVMStructTypeInContext(
                LLVMGetTypeContext(self.0),
                fields.as_ptr().cast_mut().cast(),
                fields.len() as u32,
                0,
            )
        })
    }

    /// The pointer type in this type's context.
    pub fn pointer(self) -> Self {
        Self(unsafe { LLVMPointerTypeInContext(LLVMGetTypeContext(self.0), 0) })
    }

    /// The integer or float with the low bits of `bits`, in every lane.
    pub fn constant(self, bits: u64) -> Value {
        let scalar = self.scalar();
        let mask = u64::MAX >> 64u32.saturating_sub(scalar.bits());
        let lane =
            Value(unsafe { LLVMConstBitCast(LLVMConstInt(self.int(scalar.bits()).0, bits & mask, 0), scalar.0) });
        self.lanes().map_or(lane, |lanes| Value::vector(&vec![lane; lanes as usize]))
    }

    /// Zero, or the null pointer.
    pub fn zero(self) -> Value {
        Value(unsafe { LLVMConstNull(self.0) })
    }

    /// The poison value.
    pub fn poison(self) -> Value {
        Value(unsafe { LLVMGetPoison(self.0) })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printed = unsafe { inkwell::types::AnyTypeEnum::new(self.0) };
        out.write_str(&printed.print_to_string().to_string_lossy())
    }
}
