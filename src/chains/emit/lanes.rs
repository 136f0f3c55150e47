//! Wide accesses, and the value of a tree: in a range of lanes, or in one lane that is known at run time.

use crate::chains::listing::{DONE, Element, as_vector, lowest, pointer_of};
use crate::chains::node::Node;
use crate::chains::results::step_of;
use crate::chains::tree::Tree;
use crate::llvm::{Builder, Opcode, Type, Value};
use crate::vector::{Op, Target, operation};
use std::ops::Range;

/// The address at `offset` from the base of `accesses`, and the alignment that they prove for it.
fn locate(builder: &Builder, accesses: &[Element], offset: i64) -> (Value, u32) {
    let proved = |access: &Element| {
        1 << access.instruction.alignment().trailing_zeros().min((offset - access.start()).trailing_zeros())
    };
    let nearest = accesses.iter().min_by_key(|access| access.start().abs_diff(offset)).unwrap_or(&accesses[0]);
    let (pointer, distance) = (pointer_of(nearest.instruction), offset - nearest.start());
    let address = if distance == 0 { pointer } else { builder.offset(pointer, builder.number(distance)) };
    (address, accesses.iter().map(proved).max().unwrap_or(1))
}

/// Marks `wide`, and gives it an alias tag if `parts` account for all its bytes. Alias scopes are dropped.
fn annotate(wide: Value, parts: &[Element], has_gaps: bool) -> Value {
    if !has_gaps {
        wide.merge_type_tags(&parts.iter().map(|part| part.instruction).collect::<Vec<_>>());
    }
    wide.mark(DONE);
    wide
}

/// Loads a `ty` at `offset` from the base of `parts`.
pub fn load(builder: &Builder, ty: Type, parts: &[Element], offset: i64, has_gaps: bool) -> Value {
    let (address, alignment) = locate(builder, parts, offset);
    annotate(builder.load(ty, address, alignment), parts, has_gaps)
}

/// Stores `value` at `offset` from the base of `parts`.
pub fn store(builder: &Builder, value: Value, parts: &[Element], offset: i64) {
    let (address, alignment) = locate(builder, parts, offset);
    annotate(builder.store(value, address, alignment), parts, false);
}

/// One lane for each of `loads`. Nothing below the lowest or above the highest is read.
fn gather(builder: &Builder, target: &Target, loads: &[Element]) -> Value {
    let (access, offset) = (as_vector(loads), |first: u32| lowest(loads) + i64::from(first) * loads[0].bytes);
    let part =
        |first: u32, count: u32| load(builder, access.element.vector(count), loads, offset(first), access.reads_gaps());
    access.pick(builder, target, access.load(builder, target, part), 0)
}

/// Computes each node of `tree` in turn, the leaves with `leaf`.
fn evaluate(builder: &Builder, tree: &Tree, lane_for: impl Fn(Type) -> Type, leaf: impl Fn(&Node) -> Value) -> Value {
    let mut values: Vec<Value> = Vec::new();
    for node in &tree.nodes {
        values.push(match node {
            Node::Apply { op, sample, operands } => {
                let operands: Vec<Value> = operands.iter().map(|&operand| values[operand]).collect();
                operation::apply(builder, *op, lane_for(sample.ty()), &operands)
            }
            _ => leaf(node),
        });
    }
    values[values.len() - 1]
}

/// The vector of some lanes of `tree`.
pub fn vector(builder: &Builder, target: &Target, tree: &Tree, piece: &Range<usize>) -> Value {
    let lanes = piece.len() as u32;
    let narrow = |&value: &Value| builder.cast(Opcode::LLVMTrunc, value, tree.lane_for(value.ty()));
    let selects = matches!(tree.root(), Node::Apply { op: Op::Select, .. });
    evaluate(
        builder,
        tree,
        |ty| tree.lane_for(ty),
        |node| match node {
            Node::Same(value) => builder.splat(narrow(value), lanes),
            Node::Constants(values) => Value::vector(&values[piece.clone()].iter().map(narrow).collect::<Vec<_>>()),
            // The back end would turn storing some loaded lanes back into a masked store, which is slow on AMD's
            // processors.
            Node::Loads(loads) if selects => builder.freeze(gather(builder, target, &loads[piece.clone()])),
            Node::Loads(loads) => gather(builder, target, &loads[piece.clone()]),
            Node::Gather(values) => {
                let empty = values[0].ty().vector(lanes).poison();
                values[piece.clone()]
                    .iter()
                    .zip(0..)
                    .fold(empty, |vector, (&value, lane)| builder.insert(vector, lane, value))
            }
            Node::Addresses(..) | Node::Apply { .. } => {
                unreachable!("the cost of a vector of addresses is prohibitive")
            }
        },
    )
}

/// The lane of `tree` whose number is the `i64` in `index`.
pub fn lane(builder: &Builder, tree: &Tree, index: Value) -> Value {
    let offset = |pointer: Value, offsets: Vec<i64>| {
        let offsets: Vec<Value> = offsets.into_iter().map(|offset| builder.number(offset)).collect();
        builder.offset(pointer, constant(builder, &offsets, index))
    };
    evaluate(
        builder,
        tree,
        |ty| ty,
        |node| match node {
            Node::Same(value) => *value,
            Node::Constants(values) => constant(builder, values, index),
            Node::Addresses(first, offsets) => offset(*first, offsets.clone()),
            Node::Loads(loads) => {
                let offsets = loads.iter().map(|load| load.start() - loads[0].start()).collect();
                let alignment = loads.iter().map(|load| load.instruction.alignment()).min().unwrap_or(1);
                let address = offset(pointer_of(loads[0].instruction), offsets);
                annotate(builder.load(loads[0].value.ty(), address, alignment), loads, false)
            }
            Node::Gather(_) | Node::Apply { .. } => unreachable!("a payload gathers nothing"),
        },
    )
}

/// One of some constants: by arithmetic if they lie on a line, and else from a table.
fn constant(builder: &Builder, values: &[Value], index: Value) -> Value {
    let (ty, numbers) = (values[0].ty(), values.iter().filter_map(|value| value.constant_bits()).collect::<Vec<_>>());
    let Some(step) = step_of(&numbers, ty.bits()).filter(|_| ty.is_int()) else {
        let stride = builder.number(ty.bytes().next_power_of_two().into());
        return builder.load(ty, builder.offset(builder.block().constant_table(values), builder.mul(index, stride)), 1);
    };
    let index = builder.resize(index, ty);
    let scaled = if step == 1 { index } else { builder.mul(index, ty.constant(step)) };
    if numbers[0] == 0 { scaled } else { builder.add(scaled, values[0]) }
}
