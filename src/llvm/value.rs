//! Values and instructions.

use super::ffi::{self, List};
use super::{Block, FloatPredicate, IntPredicate, Location, Opcode, Type};
use inkwell::llvm_sys::{self as sys, core::*, debuginfo::*, prelude::*};
use std::{borrow::Cow, iter};

unsafe extern "C" {
    fn ArgvecConstantBits(value: Value, bits: &mut u64) -> bool;
    fn ArgvecSplatValue(value: Value) -> LLVMValueRef;
    fn ArgvecHasSideEffects(instruction: Value) -> bool;
    fn ArgvecReadsMemory(instruction: Value) -> bool;
    fn ArgvecIsVolatileOrAtomic(instruction: Value) -> bool;
    fn ArgvecIsSpeculatable(instruction: Value) -> bool;
    fn ArgvecObjectOf(pointer: Value) -> Value;
    fn ArgvecCreatesPoison(instruction: Value) -> bool;
    fn ArgvecCanDuplicate(instruction: Value) -> bool;
    fn ArgvecCaseValue(switch: Value, successor: u32) -> Value;
    fn ArgvecOperandsAreNonNegative(instruction: Value) -> bool;
    fn ArgvecHasSameSign(compare: Value) -> bool;
    fn ArgvecGepOffset(gep: Value, constant: &mut i64, indexes_and_scales: List) -> bool;
    fn ArgvecIntrinsicName(id: u32) -> ffi::Text<'static>;
    fn ArgvecDropAssumptions(instruction: Value);
    fn ArgvecWeighBranch(branch: Value, taken: u32, not_taken: u32);
    fn ArgvecMarkUnpredictable(select: Value);
    fn ArgvecPromote(slot: Value);
}

/// Any LLVM value. Methods that name a kind of instruction must be called on one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

/// The fast-math flags that let the back end choose how a result is rounded.
#[derive(Clone, Copy, Default, Debug)]
pub struct FastMath {
    /// `contract`: a product may be fused into a sum.
    pub fuses: bool,
    /// `reassoc`.
    pub reassociates: bool,
    /// `arcp` or `afn`.
    pub approximates: bool,
    /// Both `nnan` and `nsz`.
    pub ignores_nan_and_zero_sign: bool,
}

impl Value {
    /// A constant vector of constant lanes.
    pub fn vector(lanes: &[Value]) -> Self {
        Self(unsafe { LLVMConstVector(lanes.as_ptr().cast_mut().cast(), lanes.len() as u32) })
    }

    /// The value's type.
    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    /// The value's name, which may be empty.
    pub fn name(self) -> String {
        let mut size = 0;
        unsafe { ffi::text(LLVMGetValueName2(self.0, &mut size), size) }.into_owned()
    }

    /// The bits of a scalar integer or float constant of at most 64 bits.
    pub fn constant_bits(self) -> Option<u64> {
        let mut bits = 0;
        unsafe { ArgvecConstantBits(self, &mut bits) }.then_some(bits)
    }

    /// The same for a vector with one constant in every lane, too.
    pub fn splat_constant(self) -> Option<u64> {
        ffi::optional(Self, unsafe { ArgvecSplatValue(self) }).unwrap_or(self).constant_bits()
    }

    /// An integer constant of at most 64 bits, read as signed.
    pub fn signed_constant(self) -> Option<i64> {
        let spare = 64u32.checked_sub(self.ty().bits())?;
        Some((self.constant_bits()? as i64) << spare >> spare)
    }

    /// The opcode, if this is an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        #[cfg(test)]
        super::undo::faults::inject();
        unsafe { (!LLVMIsAInstruction(self.0).is_null()).then(|| LLVMGetInstructionOpcode(self.0)) }
    }

    /// Whether this is an instruction with that opcode.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The block, if this is an instruction.
    pub fn block(self) -> Option<Block> {
        self.opcode().map(|_| Block(unsafe { LLVMGetInstructionParent(self.0) }))
    }

    /// One operand of an instruction.
    pub fn operand(self, index: u32) -> Self {
        Self(unsafe { LLVMGetOperand(self.0, index) })
    }

    /// An instruction's operands; a call's arguments without its callee.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        let count = unsafe {
            if self.is(Opcode::LLVMCall) { LLVMGetNumArgOperands(self.0) } else { LLVMGetNumOperands(self.0) as u32 }
        };
        (0..count).map(move |index| self.operand(index))
    }

    /// The users, once for each use.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let some = |usage: LLVMUseRef| (!usage.is_null()).then_some(usage);
        iter::successors(some(unsafe { LLVMGetFirstUse(self.0) }), move |&usage| some(unsafe { LLVMGetNextUse(usage) }))
            .map(|usage| Self(unsafe { LLVMGetUser(usage) }))
    }

    /// A phi's values and the blocks that they come from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block)> {
        (0..unsafe { LLVMCountIncoming(self.0) })
            .map(move |at| unsafe { (Self(LLVMGetIncomingValue(self.0, at)), Block(LLVMGetIncomingBlock(self.0, at))) })
    }

    /// A phi's value on the edge from `block`.
    pub fn incoming_from(self, block: Block) -> Option<Self> {
        self.incoming().find_map(|(value, from)| (from == block).then_some(value))
    }

    /// A terminator's targets. A conditional branch lists the taken one first, a switch its default.
    pub fn successors(self) -> impl Iterator<Item = Block> {
        (0..unsafe { LLVMGetNumSuccessors(self.0) }).map(move |at| Block(unsafe { LLVMGetSuccessor(self.0, at) }))
    }

    /// The constant that leads a switch to its successor `index`, counted from 1.
    pub fn case_value(self, index: u32) -> Self {
        unsafe { ArgvecCaseValue(self, index) }
    }

    /// An integer compare's predicate.
    pub fn int_predicate(self) -> IntPredicate {
        unsafe { LLVMGetICmpPredicate(self.0) }.into()
    }

    /// A float compare's predicate.
    pub fn float_predicate(self) -> FloatPredicate {
        unsafe { LLVMGetFCmpPredicate(self.0) }.into()
    }

    /// Whether a `trunc` promises to drop only zeros.
    pub fn is_unsigned_exact(self) -> bool {
        self.is(Opcode::LLVMTrunc) && unsafe { LLVMGetNUW(self.0) } != 0
    }

    /// Whether an integer compare means the same signed and unsigned.
    pub fn has_same_sign(self) -> bool {
        unsafe { ArgvecHasSameSign(self) }
    }

    /// Whether the first two operands of an instruction, both integers, are never negative.
    pub fn has_non_negative_operands(self) -> bool {
        unsafe { ArgvecOperandsAreNonNegative(self) }
    }

    /// An instruction's fast-math flags.
    pub fn fast_math(self) -> FastMath {
        if unsafe { LLVMCanValueUseFastMathFlags(self.0) } == 0 {
            return FastMath::default();
        }
        let flags = unsafe { LLVMGetFastMathFlags(self.0) };
        FastMath {
            fuses: flags & sys::LLVMFastMathAllowContract != 0,
            reassociates: flags & sys::LLVMFastMathAllowReassoc != 0,
            approximates: flags & (sys::LLVMFastMathAllowReciprocal | sys::LLVMFastMathApproxFunc) != 0,
            ignores_nan_and_zero_sign: !flags & (sys::LLVMFastMathNoNaNs | sys::LLVMFastMathNoSignedZeros) == 0,
        }
    }

    /// The function that a call names.
    pub fn callee(self) -> Option<Self> {
        let direct = || ffi::optional(Self, unsafe { LLVMIsAFunction(LLVMGetCalledValue(self.0)) });
        self.is(Opcode::LLVMCall).then(direct).flatten()
    }

    /// The intrinsic that a call names, without its overload suffix: `llvm.smin`.
    pub fn intrinsic(self) -> Option<Cow<'static, str>> {
        let id = unsafe { LLVMGetIntrinsicID(self.callee()?.0) };
        (id != 0).then(|| unsafe { ArgvecIntrinsicName(id) }.to_str())
    }

    /// An instruction's name for messages: its callee or its opcode.
    pub fn describe(self) -> String {
        let opcode = || self.opcode().map(|opcode| format!("{opcode:?}").replacen("LLVM", "", 1).to_lowercase());
        format!("`{}`", self.callee().map(Self::name).or_else(opcode).unwrap_or_default())
    }

    /// A GEP's offset in bytes: a constant, and indexes with their scales.
    pub fn gep_offset(self) -> Option<(i64, Vec<(Self, Self)>)> {
        let (mut constant, mut known) = (0, false);
        let terms = ffi::collect(Self, |list| known = unsafe { ArgvecGepOffset(self, &mut constant, list) });
        known.then(|| (constant, terms.chunks(2).map(|pair| (pair[0], pair[1])).collect()))
    }

    /// The object that a pointer points into, as far as offsets and phis tell.
    pub fn underlying_object(self) -> Self {
        unsafe { ArgvecObjectOf(self) }
    }

    /// A load's or store's alignment.
    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    /// Whether an instruction may write memory, throw or not return.
    pub fn has_side_effects(self) -> bool {
        unsafe { ArgvecHasSideEffects(self) }
    }

    /// Whether an instruction may read memory.
    pub fn reads_memory(self) -> bool {
        unsafe { ArgvecReadsMemory(self) }
    }

    /// Whether an instruction is volatile or atomic.
    pub fn is_volatile_or_atomic(self) -> bool {
        unsafe { ArgvecIsVolatileOrAtomic(self) }
    }

    /// Whether an instruction is defined whatever its operands are.
    pub fn is_speculatable(self) -> bool {
        unsafe { ArgvecIsSpeculatable(self) }
    }

    /// Whether an instruction can make poison of operands that are none, even without its flags.
    pub fn creates_poison(self) -> bool {
        unsafe { ArgvecCreatesPoison(self) }
    }

    /// Whether an instruction may be copied onto another path.
    pub fn can_duplicate(self) -> bool {
        unsafe { ArgvecCanDuplicate(self) }
    }

    /// An instruction's source location.
    pub fn location(self) -> Option<Location> {
        ffi::optional(Location, unsafe { LLVMInstructionGetDebugLoc(self.0) })
    }

    /// Whether a function has an attribute such as `optsize`.
    pub fn has_attribute(self, name: &str) -> bool {
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            kind != 0 && !LLVMGetEnumAttributeAtIndex(self.0, sys::LLVMAttributeFunctionIndex, kind).is_null()
        }
    }

    /// Gives a function an attribute such as `noinline`.
    pub fn add_attribute(self, name: &str) {
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            let attribute = LLVMCreateEnumAttribute(LLVMGetTypeContext(self.ty().0), kind, 0);
            LLVMAddAttributeAtIndex(self.0, sys::LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// The value of a function's string attribute.
    pub fn string_attribute(self, name: &str) -> Option<String> {
        let (index, mut size) = (sys::LLVMAttributeFunctionIndex, 0);
        let found = unsafe { LLVMGetStringAttributeAtIndex(self.0, index, name.as_ptr().cast(), name.len() as u32) };
        (!found.is_null())
            .then(|| unsafe { ffi::text(LLVMGetStringAttributeValue(found, &mut size), size as usize) }.into_owned())
    }

    /// Sets a function's string attribute.
    pub fn set_string_attribute(self, name: &str, value: &str) {
        unsafe {
            let context = LLVMGetTypeContext(self.ty().0);
            let (name_size, value_size) = (name.len() as u32, value.len() as u32);
            let attribute =
                LLVMCreateStringAttribute(context, name.as_ptr().cast(), name_size, value.as_ptr().cast(), value_size);
            LLVMAddAttributeAtIndex(self.0, sys::LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Replaces one operand of an instruction.
    pub fn set_operand(self, index: u32, value: Self) {
        unsafe { LLVMSetOperand(self.0, index, value.0) }
    }

    /// Makes an instruction use `new` wherever it uses `old`.
    pub fn replace_operand(self, old: Self, new: Self) {
        self.operands()
            .zip(0..)
            .filter(|&(operand, _)| operand == old)
            .for_each(|(_, index)| self.set_operand(index, new));
    }

    /// Replaces one target of a terminator. Phis are not updated.
    pub fn set_successor(self, index: u32, block: Block) {
        unsafe { LLVMSetSuccessor(self.0, index, block.0) }
    }

    /// Replaces a phi's value on the edges from `block`.
    pub fn set_incoming_from(self, block: Block, value: Self) {
        (0..)
            .zip(self.incoming())
            .filter(|(_, edge)| edge.1 == block)
            .for_each(|(index, _)| self.set_operand(index, value));
    }

    /// Says how often a conditional branch is taken, and how often not.
    pub fn weigh_branch(self, taken: u32, not_taken: u32) {
        unsafe { ArgvecWeighBranch(self, taken, not_taken) }
    }

    /// Asks for a select to stay free of branches.
    pub fn mark_unpredictable(self) {
        if self.opcode().is_some() {
            unsafe { ArgvecMarkUnpredictable(self) }
        }
    }

    /// Adds an edge to a phi.
    pub fn add_incoming(self, mut value: Self, mut from: Block) {
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1) }
    }

    /// Removes an instruction's metadata of one kind, such as `llvm.loop`.
    pub fn remove_metadata(self, kind: &str) {
        unsafe {
            let context = LLVMGetTypeContext(self.ty().0);
            let kind = LLVMGetMDKindIDInContext(context, kind.as_ptr().cast(), kind.len() as u32);
            LLVMSetMetadata(self.0, kind, std::ptr::null_mut());
        }
    }

    /// Sets `nnan` and `nsz` on a float instruction.
    pub fn ignore_nan_and_zero_sign(self) {
        if self.opcode().is_some() {
            unsafe { LLVMSetFastMathFlags(self.0, sys::LLVMFastMathNoNaNs | sys::LLVMFastMathNoSignedZeros) }
        }
    }

    /// Drops the flags, attributes and metadata that make an instruction poison or undefined for some operands.
    pub fn drop_assumptions(self) {
        unsafe { ArgvecDropAssumptions(self) }
    }

    /// Makes every user use `value` instead.
    pub fn replace_with(self, value: Self) {
        unsafe { LLVMReplaceAllUsesWith(self.0, value.0) }
    }

    /// Deletes an instruction that has no users.
    pub fn erase(self) {
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    /// Turns a stack slot that is only loaded and stored into SSA values, and deletes it.
    pub fn promote(self) {
        unsafe { ArgvecPromote(self) }
    }
}
