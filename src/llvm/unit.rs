//! A function's target, costs, aliasing, profile and remarks.

use super::ffi::{Argument, Slice, bridge, plain};
use super::handles::{Block, Location, Subtarget, Type, Unit, Value, Variant};
use inkwell::llvm_sys::LLVMOpcode::{self as Opcode, *};
use std::iter;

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

/// The kinds of remark. `ArgvecRemarkKind`.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Remark {
    /// Something was rewritten.
    Passed,
    /// Something was refused.
    Missed,
    /// How the pass sees something.
    Analysis,
}
plain!(Fusion, Remark);

impl Unit {
    bridge! {
        /// The function.
        pub fn function(self: &Unit) -> Value = ArgvecUnitFunction;
        /// The module's target triple.
        pub fn triple(self: &Unit) -> String = ArgvecTriple;
        /// Whether the module is little-endian and has 64-bit pointers.
        pub fn is_little_endian_64(self: &Unit) -> bool = ArgvecIsLittleEndian64;
        /// The width of the vectors that the function's subtarget prefers, or 0.
        pub fn vector_bits(self: &Unit) -> u32 = ArgvecVectorBits;
        /// Whether the subtarget also has vectors whose width is not fixed.
        pub fn has_scalable_vectors(self: &Unit) -> bool = ArgvecHasScalableVectors;
        /// Whether the subtarget, or an `other`, has features of its architecture, named as in `+fma`.
        pub fn has_feature(self: &Unit, other: Option<Subtarget>, feature: &str) -> bool = ArgvecSubtargetHas;
        /// Whether the code is addressed as a kernel's is.
        pub fn has_kernel_code_model(self: &Unit) -> bool = ArgvecHasKernelCodeModel;
        /// Whether the module has a flag.
        pub fn has_module_flag(self: &Unit, name: &str) -> bool = ArgvecHasModuleFlag;
        /// What the host's back end is set to fuse, on a CPU that can.
        pub fn fusion(self: &Unit) -> Fusion = ArgvecFusionMode;
        /// LLVM's estimate of the reciprocal throughput of an intrinsic, or -1.
        pub fn intrinsic_cost(self: &Unit, other: Option<Subtarget>, name: &str, result: Type, operands: &[Type]) -> i64
            = ArgvecIntrinsicCost if is_intrinsic(name);
        /// The same for a cast or an operator, whose last operand may be a `constant`. Anything else costs 1.
        pub fn instruction_cost(
            self: &Unit, other: Option<Subtarget>, opcode: Opcode, result: Type, operand: Type, constant: Option<Value>
        ) -> i64 = ArgvecInstructionCost;
        /// Whether two loads or stores touch different memory in any two executions.
        pub fn never_overlap(self: &Unit, first: Value, second: Value) -> bool = ArgvecNeverOverlap
            if [first, second].iter().all(|access| matches!(access.opcode(), Some(LLVMLoad | LLVMStore)));
        /// Whether profile data says that `block` rarely runs.
        pub fn is_cold(self: &Unit, block: Block) -> bool = ArgvecIsCold;
        /// The C library function that `call` calls, or an empty name.
        pub fn library_callee(self: &Unit, call: Value) -> String = ArgvecLibraryCallee if call.is(LLVMCall);
        /// Whether neither `-opt-disable` nor `-opt-bisect-limit` rules out the pass of that name.
        pub fn may_run(self: &Unit, pass: &str) -> bool = ArgvecMayRun;
        /// Whether the user has asked for remarks of the kind [`Remark::Analysis`].
        pub fn wants_analysis(self: &Unit) -> bool = ArgvecWantsAnalysis;
        /// Tells the host something about the code at `block`.
        pub fn remark(self: &Unit, kind: Remark, location: Option<Location>, block: Block, message: &str)
            = ArgvecRemark;
        fn stripped(self: &Unit, pointer: Value, bytes: &mut i64) -> Value = ArgvecStripOffset;
        fn entry(self: &Unit) -> Block = ArgvecUnitEntry;
        fn machine_features(self: &Unit) -> String = ArgvecMachineFeatures;
        fn subtarget_with(self: &Unit, attributes: &[Slice<u8>]) -> Option<Subtarget> = ArgvecSubtargetWith;
    }

    /// The features that are turned on or off by name for the function, as in `+avx,-fma`.
    pub fn named_features(&self) -> String {
        self.function().string_attribute("target-features").unwrap_or_else(|| self.machine_features())
    }

    /// The subtarget of a `variant` of the function, if the host has a back end.
    pub fn subtarget(&self, variant: &Variant) -> Option<Subtarget> {
        let texts = variant.attributes.iter().flat_map(|(key, value)| [(*key).raw(), value.as_str().raw()]);
        self.subtarget_with(&texts.collect::<Vec<_>>())
    }

    /// The function's blocks in layout order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        iter::successors(Some(self.entry()), |previous| previous.next())
    }

    /// A pointer without the constant offsets that were added to it, and their sum in bytes.
    pub fn strip_offset(&self, pointer: Value) -> (Value, i64) {
        let mut bytes = 0;
        (self.stripped(pointer, &mut bytes), bytes)
    }
}

bridge! {
    pub(super) fn is_intrinsic(name: &str) -> bool = ArgvecIsIntrinsic;
}
