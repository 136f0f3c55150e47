//! Emits a merge at the place of its last store:
//!
//! ```text
//! if (to - from is a distance at which a store feeds a later load) { the original loads and stores }
//! else { every wide load; every wide store }
//! ```

use super::copies::{Copies, copy};
use super::lanes;
use crate::chains::listing::{Element, pointer_of};
use crate::chains::merge::Merge;
use crate::chains::overlap::Check;
use crate::chains::runs::{Run, Source};
use crate::chains::slices::Slices;
use crate::llvm::{Builder, IntPredicate, Opcode, Unit, Value};
use crate::vector::Target;
use std::ops::Range;

/// Returns what may now be unused.
pub fn emit(unit: &Unit, builder: &Builder, merge: &Merge, last_store: Value) -> Vec<Value> {
    let fails = merge.checks.iter().map(|check| fails(builder, check)).reduce(|any, one| builder.or(any, one));
    if let Some(fails) = fails {
        let (rare, usual) = last_store.fork_before(fails);
        copy(&merge.moved, rare, Copies::default());
        builder.move_before(usual);
    }
    let pieces =
        merge.runs.iter().zip(&merge.pieces).flat_map(|(run, pieces)| pieces.iter().map(move |piece| (run, piece)));
    let values: Vec<Value> = pieces.clone().map(|(run, piece)| value(builder, &merge.target, run, piece)).collect();
    for ((run, piece), value) in pieces.zip(values) {
        lanes::store(builder, value, &run.stores, offset(run, &run.stores, piece));
    }
    let mut leftovers = Vec::new();
    for store in merge.runs.iter().flat_map(|run| &run.stores) {
        leftovers.extend(store.instruction.operands());
        unit.erase(store.instruction);
    }
    leftovers
}

fn fails(builder: &Builder, Check { store, other, conflicts }: &Check) -> Value {
    let [store, other] = [store, other].map(|access| builder.resize(pointer_of(access.instruction), builder.word));
    let distance = builder.sub(builder.sub(store, other), builder.number(*conflicts.start()));
    builder.compare(IntPredicate::ULE, distance, builder.number(conflicts.end() - conflicts.start()))
}

/// Where a piece of `run` starts among `accesses`, which are its loads or its stores.
fn offset(run: &Run, accesses: &[Element], piece: &Range<usize>) -> i64 {
    accesses[0].start() + piece.start as i64 * i64::from(run.lane().bytes())
}

fn value(builder: &Builder, target: &Target, run: &Run, piece: &Range<usize>) -> Value {
    let count = piece.len() as u32;
    match &run.source {
        Source::Packed => pack(builder, run),
        Source::Slices(slices) => join(builder, run, slices),
        // A vector, since one poison byte would spoil a whole integer.
        Source::Copy(loads) => lanes::load(builder, run.lane().vector(count), loads, offset(run, loads, piece), false),
        Source::Elements(vector, _) if vector.ty().lanes() == Some(count) => *vector,
        Source::Elements(vector, first) => builder.permute(*vector, piece.clone().map(|lane| first + lane as u32)),
        Source::Computed(tree) => {
            builder.cast(Opcode::LLVMSExt, lanes::vector(builder, target, tree, piece), tree.lane.vector(count))
        }
    }
}

/// The pieces of an integer, in the order of their addresses.
fn join(builder: &Builder, run: &Run, &Slices { whole, shift, is_reversed, .. }: &Slices) -> Value {
    let (piece, count, ty) = (run.lane(), run.stores.len() as u32, builder.word.int(8 * run.bytes() as u32));
    let shifted =
        if shift == 0 { whole } else { builder.binary(Opcode::LLVMLShr, whole, whole.ty().constant(shift.into())) };
    let bits = builder.resize(shifted, ty);
    match (is_reversed, piece.bits(), count) {
        (false, ..) => bits,
        (true, 8, _) => builder.intrinsic("llvm.bswap", ty, &[bits]),
        (true, half, 2) => builder.intrinsic("llvm.fshl", ty, &[bits, bits, ty.constant(half.into())]),
        (true, ..) => builder.permute(builder.bitcast(bits, piece.vector(count)), (0..count).rev()),
    }
}

/// The bytes of a run as a number. Only little-endian targets get here.
fn pack(builder: &Builder, run: &Run) -> Value {
    let shift = |store: &Element| 8 * (store.start() - run.stores[0].start()) as u64;
    let constants =
        run.stores.iter().filter_map(|store| Some(u128::from(store.value.constant_bits()?) << shift(store)));
    let bits = constants.fold(0, |all, one| all | one);
    if run.bytes() == 16 {
        return Value::vector(&[bits, bits >> 64].map(|half| builder.word.constant(half as u64)));
    }
    let ty = builder.word.int(8 * run.bytes() as u32);
    let variables = run.stores.iter().filter(|store| store.value.constant_bits().is_none());
    variables.fold(ty.constant(bits as u64), |packed, store| {
        // Poison in the variable must not spread to its neighbours.
        let variable = builder.resize(builder.freeze(store.value), ty);
        builder.or(builder.shl(variable, ty.constant(shift(store))), packed)
    })
}
