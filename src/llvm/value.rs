//! What can be asked of any value, of constants and of functions.

use super::ffi::bridge;
use super::handles::{Block, Type, Value};
use inkwell::llvm_sys::LLVMOpcode as Opcode;

impl Value {
    bridge! {
        /// The value's type.
        pub fn ty(self: Value) -> Type = LLVMTypeOf;
        /// Its name, which may be empty.
        pub fn name(self: Value) -> String = ArgvecName;
        /// Whether it is a function's parameter.
        pub fn is_parameter(self: Value) -> bool = ArgvecIsParameter;
        /// The block, if this is an instruction in one.
        pub fn block(self: Value) -> Option<Block> = ArgvecBlockOf;
        /// The object that a pointer points into, as far as offsets and phis tell.
        pub fn underlying_object(self: Value) -> Value = ArgvecObjectOf;
        /// Makes every user use `value` instead.
        pub fn replace_with(self: Value, value: Value) = LLVMReplaceAllUsesWith
            if self != value && self.ty() == value.ty();
        /// A constant vector.
        pub fn vector(lanes: &[Value]) -> Value = ArgvecConstantVector if are_constants(lanes);
        /// Whether a function has an attribute such as `optsize`.
        pub fn has_attribute(self: Value, name: &str) -> bool = ArgvecHasAttribute if self.is_function();
        /// Gives a function an attribute such as `noinline`.
        pub fn add_attribute(self: Value, name: &str) = ArgvecAddAttribute if self.is_function();
        /// Sets a function's string attribute.
        pub fn set_string_attribute(self: Value, name: &str, value: &str) = ArgvecSetStringAttribute
            if self.is_function();
        fn string_value(self: Value, name: &str) -> String = ArgvecStringAttribute if self.is_function();
        fn as_function(self: Value) -> Option<Value> = LLVMIsAFunction;
        fn as_instruction(self: Value) -> Option<Value> = LLVMIsAInstruction;
        fn as_constant(self: Value) -> Option<Value> = LLVMIsAConstant;
        fn own_opcode(self: Value) -> Opcode = LLVMGetInstructionOpcode;
        fn read_bits(self: Value, bits: &mut u64) -> bool = ArgvecConstantBits;
        fn splat_value(self: Value) -> Option<Value> = ArgvecSplatValue if self.ty().lanes().is_some();
        /// The first `most` of its [`Value::users`].
        pub fn first_users(self: Value, most: usize) -> Vec<Value> = ArgvecUsers;
    }

    fn is_function(self) -> bool {
        self.as_function().is_some()
    }

    /// The opcode, if this is an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        self.as_instruction().map(Self::own_opcode)
    }

    /// Whether this is an instruction with that opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The users, once for each use. A number has none.
    pub fn users(self) -> impl Iterator<Item = Self> {
        self.first_users(usize::MAX).into_iter()
    }

    /// The bits of a scalar integer or float constant of at most 64 bits.
    pub fn constant_bits(self) -> Option<u64> {
        let mut bits = 0;
        self.read_bits(&mut bits).then_some(bits)
    }

    /// The same for a vector with one constant in every lane, too.
    pub fn splat_constant(self) -> Option<u64> {
        self.ty().lanes().and_then(|_| self.splat_value()).unwrap_or(self).constant_bits()
    }

    /// An integer constant of at most 64 bits, read as signed.
    pub fn signed_constant(self) -> Option<i64> {
        let spare = 64u32.checked_sub(self.ty().bits())?;
        Some((self.constant_bits()? as i64) << spare >> spare)
    }

    /// The value of a function's string attribute.
    pub fn string_attribute(self, name: &str) -> Option<String> {
        self.has_attribute(name).then(|| self.string_value(name))
    }
}

/// Whether there are some, and all are constants of one type.
pub(super) fn are_constants(values: &[Value]) -> bool {
    !values.is_empty() && values.iter().all(|value| value.as_constant().is_some() && value.ty() == values[0].ty())
}
