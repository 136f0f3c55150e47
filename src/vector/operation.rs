//! One operation, on scalars or on vectors alike.

use super::op::{Extreme, Op, Order, Outcomes};
use crate::llvm::{Builder, Type, Value};

/// Emits `op`. `lane` is the scalar type of the result, which is never poison if no operand is.
pub fn apply(builder: &Builder, op: Op, lane: Type, operands: &[Value]) -> Value {
    let result = lane.shaped_like(operands[operands.len() - 1].ty());
    let value = match (op, op.opcode(), operands) {
        (Op::Select, _, &[condition, yes, no]) => builder.select(condition, yes, no),
        (Op::Offset, _, &[pointer, bytes]) => builder.offset(pointer, bytes),
        (Op::FNeg, _, &[value]) => builder.negate_float(value),
        (Op::Compare(order, outcomes), _, &[left, right]) => compare(builder, order, outcomes, left, right),
        (Op::Pick(order, extreme), _, &[left, right]) => pick(builder, order, extreme, left, right),
        (Op::Intrinsic(name, last), ..) => builder.intrinsic(name, result, &[operands, last.as_slice()].concat()),
        (_, Some(opcode), &[value]) => builder.cast(opcode, value, result),
        (_, Some(opcode), &[left, right]) => builder.binary(opcode, left, right),
        _ => unreachable!("{op:?} has the wrong number of operands"),
    };
    let shifts_far = || operands[1].splat_constant().is_none_or(|count| count >= lane.bits().into());
    let may_be_poison =
        matches!(op, Op::FPToSI | Op::FPToUI) || matches!(op, Op::Shl | Op::LShr | Op::AShr) && shifts_far();
    if may_be_poison { builder.freeze(value) } else { value }
}

/// Whether `left` and `right` compare with one of the outcomes.
pub fn compare(builder: &Builder, order: Order, outcomes: Outcomes, left: Value, right: Value) -> Value {
    match order {
        Order::Float => builder.compare_floats(outcomes.float_predicate(), left, right),
        _ => builder.compare(outcomes.int_predicate(order), left, right),
    }
}

/// The better of two values. For floats that is `held` if either is a NaN, which is what x86's instruction does.
pub fn pick(builder: &Builder, order: Order, extreme: Extreme, held: Value, challenger: Value) -> Value {
    if order == Order::Float {
        return builder.select(compare(builder, order, extreme.better(), challenger, held), challenger, held);
    }
    builder.intrinsic(&format!("llvm.{}", pick_name(order, extreme)), held.ty(), &[held, challenger])
}

/// The best lane of a vector without NaNs. It may be either zero.
pub fn best_lane(builder: &Builder, order: Order, extreme: Extreme, vector: Value) -> Value {
    let name = format!("llvm.vector.reduce.{}", pick_name(order, extreme));
    let best = builder.intrinsic(&name, vector.ty().scalar(), &[vector]);
    if order == Order::Float {
        best.ignore_nan_and_zero_sign();
    }
    best
}

/// Joins `values` in pairs, so that few operations wait for each other.
pub fn balanced(mut values: Vec<Value>, join: impl Fn(Value, Value) -> Value) -> Value {
    while values.len() > 1 {
        values = values.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&second| join(pair[0], second))).collect();
    }
    values[0]
}

/// The value that no other is worse than, in every lane of `ty`.
pub fn worst(order: Order, extreme: Extreme, ty: Type) -> Value {
    let sign = 1 << (ty.bits() - 1);
    let infinity = if ty.bits() == 32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() };
    ty.constant(match (order, extreme) {
        (Order::Float, Extreme::Min) => infinity,
        (Order::Float, Extreme::Max) => infinity | sign,
        (Order::Signed, Extreme::Min) => !sign,
        (Order::Signed, Extreme::Max) => sign,
        (_, Extreme::Min) => u64::MAX,
        (_, Extreme::Max) => 0,
    })
}

/// The name of a min or max, as in `smin`.
pub fn pick_name(order: Order, extreme: Extreme) -> String {
    format!("{}{}", order.signedness(), if extreme == Extreme::Min { "min" } else { "max" })
}
