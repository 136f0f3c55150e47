//! Which float operations the back end may round in more than one way.
//!
//! A key that rounds differently in a vector than in the original body would skip the true winner. `llvm.fmuladd` is
//! safe, since the target alone decides whether it fuses. Under `contract`, use counts and later passes decide.

use crate::expr::Op;
use crate::llvm::{Opcode, Value};

/// Whether fast-math flags leave the rounding of `instruction`, which is `op`, open.
pub fn is_loose(instruction: Value, op: Op) -> bool {
    if !op.is_float_arithmetic() {
        return false;
    }
    let flags = instruction.fast_math();
    let sources = || instruction.operands().map(through_sign_and_width);
    let is_arithmetic = |value: Value| Op::of(value).is_some_and(|(op, _)| op.is_float_arithmetic());
    let adds = matches!(op, Op::FAdd | Op::FSub);
    flags.approximates && matches!(op, Op::FDiv | Op::Intrinsic("llvm.sqrt", _))
        || flags.fuses && adds && sources().any(|source| source.is(Opcode::LLVMFMul))
        || flags.reassociates && sources().any(is_arithmetic)
}

fn through_sign_and_width(value: Value) -> Value {
    let is_transparent = value.is(Opcode::LLVMFNeg) || value.is(Opcode::LLVMFPExt);
    if is_transparent { through_sign_and_width(value.operand(0)) } else { value }
}
