//! C computes with bytes as `int`. Where every such value fits 16 bits, twice as many lanes fit a vector.

use super::tree::Node;
use crate::expr::{Op, Order};
use crate::llvm::{Opcode, Type, Value};

/// The least and the greatest value of a node, read as signed.
type Bounds = (i64, i64);

/// Whether `ty` is the type that is narrowed.
pub fn is_wide(ty: Type) -> bool {
    ty.is_int() && ty.bits() == 32
}

/// Whether some of `nodes` are 32-bit integers, and all give the same numbers when those are computed in 16 bits.
pub fn fits_short(nodes: &[Node]) -> bool {
    // `None` for nodes of other types.
    let mut known: Vec<Option<Bounds>> = Vec::new();
    for node in nodes {
        let bounds = match node {
            Node::Same(value) if is_wide(value.ty()) => of_scalar(*value),
            Node::Constants(values) if is_wide(values[0].ty()) => {
                hull(values.iter().filter_map(|value| value.signed_constant()))
            }
            Node::Apply { op, sample, operands } => {
                let operands: Vec<Bounds> = operands.iter().filter_map(|&operand| known[operand]).collect();
                if !is_wide(sample.ty()) {
                    let is_exact = match op {
                        // Extending the sign keeps the unsigned order too.
                        Op::Compare(..) | Op::Trunc => sample.ty().bits() <= 16,
                        _ => operands.is_empty(),
                    };
                    if !is_exact {
                        return false;
                    }
                    known.push(None);
                    continue;
                }
                if operands.is_empty() { of_extension(*sample) } else { of_operation(*op, &operands) }
            }
            Node::Loads(loads) if is_wide(loads[0].value.ty()) => None,
            Node::Gather(values) if is_wide(values[0].ty()) => None,
            _ => {
                known.push(None);
                continue;
            }
        };
        if bounds.is_none_or(|(low, high)| low < i16::MIN.into() || high > i16::MAX.into()) {
            return false;
        }
        known.push(bounds);
    }
    known.iter().any(Option::is_some)
}

fn hull(values: impl IntoIterator<Item = i64>) -> Option<Bounds> {
    values.into_iter().map(|value| (value, value)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
}

fn of_scalar(value: Value) -> Option<Bounds> {
    hull(value.signed_constant()).or_else(|| of_extension(value))
}

fn of_extension(value: Value) -> Option<Bounds> {
    let count = || 1 << value.operand(0).ty().bits();
    match value.opcode()? {
        Opcode::LLVMZExt => Some((0, count() - 1)),
        Opcode::LLVMSExt => Some((-count() / 2, count() / 2 - 1)),
        _ => None,
    }
}

/// The bounds of `op`, if it is exact in 16 bits as long as those fit.
fn of_operation(op: Op, operands: &[Bounds]) -> Option<Bounds> {
    let (left, right) = (operands[0], operands[operands.len() - 1]);
    let corners = |apply: fn(i64, i64) -> i64| {
        hull([(left.0, right.0), (left.0, right.1), (left.1, right.0), (left.1, right.1)].map(|(a, b)| apply(a, b)))
    };
    let (is_natural, shifts) = (left.0 >= 0 && right.0 >= 0, right.0 >= 0 && right.1 < 16);
    match op {
        Op::Add => corners(|a, b| a + b),
        Op::Sub => corners(|a, b| a - b),
        Op::Mul => corners(|a, b| a * b),
        Op::Shl if shifts => corners(|a, b| a << b),
        Op::AShr if shifts => corners(|a, b| a >> b),
        Op::LShr if shifts && is_natural => corners(|a, b| a >> b),
        Op::And | Op::Or | Op::Xor if is_natural => {
            Some((0, ((left.1.max(right.1) + 1) as u64).next_power_of_two() as i64 - 1))
        }
        Op::Select | Op::Pick(Order::Signed | Order::Unsigned, _) => hull([left.0, left.1, right.0, right.1]),
        Op::Intrinsic("llvm.abs", _) => Some((0, left.1.max(-left.0))),
        _ => None,
    }
}
