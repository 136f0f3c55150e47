//! What can be asked of instructions, and edits that free nothing.

use super::ffi::{bridge, plain};
use super::handles::{Block, Location, Metadata, Value};
use super::target::demangle;
use inkwell::llvm_sys::LLVMOpcode::{self as Opcode, *};
use inkwell::llvm_sys::{LLVMIntPredicate, LLVMRealPredicate};
use inkwell::{FloatPredicate, IntPredicate};
use std::borrow::Cow;

/// The fast-math flags that let the back end choose how a result is rounded. `ArgvecFastMath`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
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
plain!(FastMath);

impl Value {
    bridge! {
        /// One operand.
        pub fn operand(self: Value, index: u32) -> Value = LLVMGetOperand if index < self.operand_count();
        /// Replaces one operand.
        pub fn set_operand(self: Value, index: u32, value: Value) = LLVMSetOperand
            if self.is_instruction() && self.operand(index).ty() == value.ty();
        /// The source location.
        pub fn location(self: Value) -> Option<Location> = LLVMInstructionGetDebugLoc if self.is_instruction();
        /// The alignment of a load, a store or a global.
        pub fn alignment(self: Value) -> u32 = ArgvecAlignment;
        /// The fast-math flags, which only some instructions have.
        pub fn fast_math(self: Value) -> FastMath = ArgvecFastMathOf;
        /// Whether it computes floats of any type, and so can have them.
        pub fn is_float_math(self: Value) -> bool = ArgvecIsFloatMath;
        /// Sets `nnan` and `nsz`, if this can have them.
        pub fn ignore_nan_and_zero_sign(self: Value) = ArgvecIgnoreNanAndZeroSign;
        /// The function that a call names.
        pub fn callee(self: Value) -> Option<Value> = ArgvecCallee;
        /// Whether this is a `trunc` that promises to drop only zeros.
        pub fn is_unsigned_exact(self: Value) -> bool = ArgvecIsUnsignedExact;
        /// Whether this is an `or` of values that share no bit, which is their sum.
        pub fn is_disjoint_or(self: Value) -> bool = ArgvecIsDisjointOr;
        /// Whether this is an integer compare that means the same signed and unsigned.
        pub fn has_same_sign(self: Value) -> bool = ArgvecHasSameSign;
        /// Whether an integer is never negative.
        pub fn is_non_negative(self: Value, user: Value) -> bool = ArgvecIsNonNegative
            if self.ty().is_int() && user.block().is_some();
        /// Whether the first two operands may be exchanged.
        pub fn is_commutative(self: Value) -> bool = ArgvecIsCommutative if self.is_instruction();
        /// Whether it may write memory, throw or not return.
        pub fn has_side_effects(self: Value) -> bool = ArgvecHasSideEffects if self.is_instruction();
        /// Whether it may read memory.
        pub fn reads_memory(self: Value) -> bool = ArgvecReadsMemory if self.is_instruction();
        /// Whether it is volatile or atomic.
        pub fn is_volatile_or_atomic(self: Value) -> bool = ArgvecIsVolatileOrAtomic if self.is_instruction();
        /// Whether it is defined whatever its operands are.
        pub fn is_speculatable(self: Value) -> bool = ArgvecIsSpeculatable if self.block().is_some();
        /// Whether it can make poison of operands that are none, even without its flags.
        pub fn creates_poison(self: Value) -> bool = ArgvecCreatesPoison if self.is_instruction();
        /// Whether it may be copied onto another path.
        pub fn can_duplicate(self: Value) -> bool = ArgvecCanDuplicate if self.is_instruction();
        /// Drops the flags, attributes and metadata that make it poison or undefined for some operands.
        pub fn drop_assumptions(self: Value) = ArgvecDropAssumptions if self.is_instruction();
        /// Copies it in front of another.
        pub fn copy_before(self: Value, before: Value) -> Value = ArgvecCopyBefore
            if self.is_instruction() && before.block().is_some();
        /// Its metadata of one kind, such as `tbaa`.
        pub fn metadata(self: Value, kind: &str) -> Option<Metadata> = ArgvecMetadata if self.is_instruction();
        /// Gives it empty metadata of one kind, unless it was folded to a constant.
        pub fn mark(self: Value, kind: &str) = ArgvecMark;
        /// Removes its metadata of one kind.
        pub fn remove_metadata(self: Value, kind: &str) = ArgvecRemoveMetadata if self.is_instruction();
        /// Gives a load or store the type-based alias tag that covers those of all `parts`, if there is one.
        pub fn merge_type_tags(self: Value, parts: &[Value]) = ArgvecMergeTypeTags
            if self.is_instruction() && !parts.is_empty() && parts.iter().all(|part| part.is_instruction());
        /// Says how often a conditional branch is taken, and how often not.
        pub fn weigh_branch(self: Value, taken: u32, not_taken: u32) = ArgvecWeighBranch if self.is(LLVMBr);
        /// The constants of a switch.
        pub fn cases(self: Value) -> Vec<Value> = ArgvecCases if self.is(LLVMSwitch);
        /// Adds an edge to a phi.
        pub fn add_incoming(self: Value, value: Value, from: Block) = ArgvecAddIncoming
            if self.is(LLVMPHI) && self.ty() == value.ty();
        fn operand_count(self: Value) -> u32 = ArgvecOperandCount;
        fn argument_count(self: Value) -> u32 = LLVMGetNumArgOperands;
        fn incoming_block(self: Value, index: u32) -> Block = LLVMGetIncomingBlock if self.is(LLVMPHI);
        fn raw_int_predicate(self: Value) -> LLVMIntPredicate = LLVMGetICmpPredicate if self.is(LLVMICmp);
        fn raw_float_predicate(self: Value) -> LLVMRealPredicate = LLVMGetFCmpPredicate if self.is(LLVMFCmp);
        fn intrinsic_name(self: Value) -> Cow<'static, str> = ArgvecIntrinsicName;
        fn offset_terms(self: Value) -> Vec<Value> = ArgvecGepOffset
            if self.is(LLVMGetElementPtr) && self.block().is_some();
        fn folded(self: Value, operands: &[Value]) -> Option<Value> = ArgvecFoldWith
            if self.block().is_some() && self.operands().map(Value::ty).eq(operands.iter().map(|operand| operand.ty()));
        fn mask_length(self: Value) -> u32 = LLVMGetNumMaskElements if self.is(LLVMShuffleVector);
        fn mask_lane(self: Value, lane: u32) -> i32 = LLVMGetMaskValue;
        fn fork(self: Value, condition: Value) -> Vec<Value> = ArgvecFork
            if self.block().is_some() && condition.ty().is_bool();
    }

    fn is_instruction(self) -> bool {
        self.opcode().is_some()
    }

    /// The operands; a call's arguments without its callee.
    pub fn operands(self) -> impl Iterator<Item = Self> {
        self.uses().take(if self.is(LLVMCall) { self.argument_count() as usize } else { usize::MAX })
    }

    /// The same with the callee and the operands of bundles.
    pub fn uses(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// Makes it use `new` wherever it uses `old`.
    pub fn replace_operand(self, old: Self, new: Self) {
        self.uses().zip(0..).filter(|&(used, _)| used == old).for_each(|(_, index)| self.set_operand(index, new));
    }

    /// A phi's values and the blocks that they come from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block)> {
        self.uses().zip(0..).map(move |(value, index)| (value, self.incoming_block(index)))
    }

    /// A phi's value on the edge from `block`.
    pub fn incoming_from(self, block: Block) -> Option<Self> {
        self.incoming().find_map(|(value, from)| (from == block).then_some(value))
    }

    /// An integer compare's predicate.
    pub fn int_predicate(self) -> IntPredicate {
        self.raw_int_predicate().into()
    }

    /// A float compare's predicate.
    pub fn float_predicate(self) -> FloatPredicate {
        self.raw_float_predicate().into()
    }

    /// The intrinsic that a call names, without its overload suffix: `llvm.smin`.
    pub fn intrinsic(self) -> Option<Cow<'static, str>> {
        Some(self.intrinsic_name()).filter(|name| !name.is_empty())
    }

    /// Whether it is a call of `llvm.assume`.
    pub fn is_assume(self) -> bool {
        self.intrinsic_name() == "llvm.assume"
    }

    /// Whether it only states a fact or opens an alias scope, although LLVM gives it a side effect.
    pub fn is_hint(self) -> bool {
        self.is_assume() || self.intrinsic_name() == "llvm.experimental.noalias.scope.decl"
    }

    /// Its name for messages: its callee or its opcode.
    pub fn describe(self) -> String {
        let opcode = |opcode: Opcode| format!("{opcode:?}").replacen("LLVM", "", 1).to_lowercase();
        match self.callee() {
            None if matches!(self.opcode(), Some(LLVMCall | LLVMInvoke)) => "a function through a pointer".into(),
            callee => format!(
                "`{}`",
                callee.map(|callee| demangle(&callee.name())).or(self.opcode().map(opcode)).unwrap_or_default()
            ),
        }
    }

    /// A GEP's offset in bytes: a constant, and indexes with their scales.
    pub fn gep_offset(self) -> Option<(i64, Vec<(Self, Self)>)> {
        let terms = self.offset_terms();
        Some((terms.first()?.signed_constant()?, terms[1..].chunks(2).map(|pair| (pair[0], pair[1])).collect()))
    }

    /// The number that a cast or operator gives for other operands, if those are all numbers.
    pub fn fold_with(self, operands: &[Self]) -> Option<Self> {
        let is_number = |value: &Self| value.constant_bits().is_some();
        operands.iter().all(is_number).then(|| self.folded(operands)).flatten().filter(is_number)
    }

    /// The lanes that a `shufflevector` picks. `None` is a poison lane.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<u32>> {
        (0..self.mask_length()).map(move |lane| self.mask_lane(lane).try_into().ok())
    }

    /// Inserts `if (condition) {} else {}` in front of it, and returns the jumps that end the two arms. The first is
    /// laid out as the rare one.
    pub fn fork_before(self, condition: Self) -> (Self, Self) {
        let jumps = self.fork(condition);
        (jumps[0], jumps[1])
    }
}
