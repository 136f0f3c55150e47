//! Which float operations the back end may round in more than one way.
//!
//! A key that rounds differently in a vector than in the original body would skip the true winner. `llvm.fmuladd` is
//! safe, since the target alone decides whether it fuses. Under `contract`, use counts and later passes decide.

use crate::expr::Op;
use crate::llvm::{Opcode, Value};

/// How far a value is followed through negations, extensions, selects and phis.
const MOST_LINKS: u32 = 4;

/// Whether fast-math flags leave the rounding of `instruction`, which is `op`, open.
pub fn is_loose(instruction: Value, op: Op) -> bool {
    if !op.is_float_arithmetic() {
        return false;
    }
    let flags = instruction.fast_math();
    let is_arithmetic = |value: Value| Op::of(value).is_some_and(|(op, _)| op.is_float_arithmetic());
    let is_product = |value: Value| value.is(Opcode::LLVMFMul) && value.fast_math().fuses;
    flags.approximates && matches!(op, Op::FDiv | Op::Intrinsic("llvm.sqrt", _))
        || flags.fuses && matches!(op, Op::FAdd | Op::FSub) && may_meet(instruction, &is_product, MOST_LINKS)
        || flags.reassociates && may_meet(instruction, &is_arithmetic, MOST_LINKS)
}

/// Whether an operand is of a kind, or later passes could put such a value there.
fn may_meet(instruction: Value, is_of_kind: &impl Fn(Value) -> bool, links: u32) -> bool {
    let is_link = |value: Value| {
        [Opcode::LLVMFNeg, Opcode::LLVMFPExt, Opcode::LLVMSelect, Opcode::LLVMPHI]
            .into_iter()
            .any(|opcode| value.is(opcode))
    };
    let mut floats = instruction.operands().filter(|operand| operand.ty().is_float());
    floats
        .any(|operand| is_of_kind(operand) || links > 0 && is_link(operand) && may_meet(operand, is_of_kind, links - 1))
}
