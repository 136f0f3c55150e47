//! Tests for poison that made-up data can cause. A difference on such an input shows nothing.

use crate::llvm::{Builder, FloatPredicate, IntPredicate, Opcode, Value, harness};

fn wraps(builder: &Builder, instruction: Value, opcode: Opcode) -> Option<Value> {
    let (ty, left, right) = (instruction.ty(), instruction.operand(0), instruction.operand(1));
    // No input is long enough for a wide counter to wrap.
    if opcode == Opcode::LLVMAdd && left.is(Opcode::LLVMPHI) && right.constant_bits().is_some() && ty.bits() >= 32 {
        return None;
    }
    let differs = |extend| {
        let narrow = [left, right, builder.binary(opcode, left, right)];
        let [left, right, result] = narrow.map(|value| builder.cast(extend, value, ty.int(2 * ty.bits())));
        builder.compare(IntPredicate::NE, builder.binary(opcode, left, right), result)
    };
    let (signed, unsigned) = harness::forbids_wrapping(instruction);
    let extensions = [(signed, Opcode::LLVMSExt), (unsigned, Opcode::LLVMZExt)];
    let forbidden = extensions.into_iter().filter(|&(forbidden, _)| forbidden);
    forbidden.map(|(_, extend)| differs(extend)).reduce(|a, b| builder.or(a, b))
}

fn is_out_of_range(builder: &Builder, number: Value, bits: u32, signed: bool) -> Option<Value> {
    let element = super::Element::of(number.ty()).filter(|element| element.float)?;
    let top = f64::from(bits - u32::from(signed)).exp2();
    let beyond =
        |predicate, bound| builder.compare_floats(predicate, number, number.ty().constant(element.nearest(bound)));
    let below = beyond(FloatPredicate::OLE, if signed { -top - 1.0 } else { -1.0 });
    Some(builder.or(below, beyond(FloatPredicate::UGE, top)))
}

/// Emits a test of whether `instruction` is poison or undefined, if its operands can make it so.
pub fn test(builder: &Builder, instruction: Value) -> Option<Value> {
    use Opcode::*;
    let ty = Some(instruction.ty()).filter(|ty| ty.is_int() && ty.bits() <= 64)?;
    let operand = |index| instruction.operand(index);
    let is_negative = |value: Value| builder.compare(IntPredicate::SLT, value, value.ty().zero());
    match instruction.opcode()? {
        LLVMShl | LLVMLShr | LLVMAShr if operand(1).constant_bits().is_none() => {
            Some(builder.compare(IntPredicate::UGE, operand(1), ty.constant(ty.bits().into())))
        }
        opcode @ (LLVMAdd | LLVMSub | LLVMMul | LLVMShl) => wraps(builder, instruction, opcode),
        // AArch64 does not trap.
        LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem if operand(1).constant_bits().is_none() => {
            Some(builder.compare(IntPredicate::EQ, operand(1), ty.zero()))
        }
        opcode @ (LLVMFPToSI | LLVMFPToUI) => is_out_of_range(builder, operand(0), ty.bits(), opcode == LLVMFPToSI),
        LLVMZExt if harness::promises_clear_bits(instruction) => Some(is_negative(operand(0))),
        LLVMOr if harness::promises_clear_bits(instruction) => {
            Some(builder.compare(IntPredicate::NE, builder.and(operand(0), operand(1)), ty.zero()))
        }
        LLVMICmp if operand(0).ty().is_int() && instruction.has_same_sign() => {
            Some(is_negative(builder.binary(LLVMXor, operand(0), operand(1))))
        }
        LLVMCall if instruction.intrinsic().is_some_and(|name| name == "llvm.abs") => {
            let lowest = builder.compare(IntPredicate::EQ, operand(0), ty.constant(1 << (ty.bits() - 1)));
            Some(builder.and(lowest, operand(1)))
        }
        _ => None,
    }
}
