//! Whether a tree of 32-bit integers can be computed in 16 bits.

use super::node::Node;
use crate::llvm::{Type, Value};
use crate::vector::{Op, Range};

/// Whether `ty` is the type that is narrowed.
pub fn is_wide(ty: Type) -> bool {
    ty.is_int() && ty.bits() == 32
}

/// Whether some of `nodes` are 32-bit integers, and all give the same numbers when those are computed in 16 bits.
pub fn fits_short(nodes: &[Node]) -> bool {
    // `None` for nodes of other types.
    let mut known: Vec<Option<Range>> = Vec::new();
    for node in nodes {
        let bounds = match node {
            Node::Same(value) if is_wide(value.ty()) => {
                value.signed_constant().map(|number| Range::around([number])).or_else(|| of_extension(*value))
            }
            Node::Constants(values) if is_wide(values[0].ty()) => {
                Some(Range::around(values.iter().filter_map(|value| value.signed_constant())))
            }
            Node::Apply { op, sample, operands } => {
                let operands: Vec<Range> = operands.iter().filter_map(|&operand| known[operand]).collect();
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
                if operands.is_empty() { of_extension(*sample) } else { Range::of(*op, &operands, 16) }
            }
            Node::Loads(loads) if is_wide(loads[0].value.ty()) => None,
            Node::Gather(values) if is_wide(values[0].ty()) => None,
            _ => {
                known.push(None);
                continue;
            }
        };
        if bounds.is_none_or(|bounds| !bounds.is_within(Range::of_width(16, Op::SExt))) {
            return false;
        }
        known.push(bounds);
    }
    known.iter().any(Option::is_some)
}

fn of_extension(value: Value) -> Option<Range> {
    Op::of(value)
        .filter(|(op, _)| matches!(op, Op::ZExt | Op::SExt))
        .map(|(op, narrow)| Range::of_width(narrow[0].ty().bits(), op))
}
