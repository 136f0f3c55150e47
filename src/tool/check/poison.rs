//! Follows the poison that made-up data can cause. If it decides anything, a difference on that input shows nothing.
//!
//! Each value that may be poison gets a *shadow*: a flag that says whether it is.

use super::shape::Element;
use crate::llvm::{Builder, FloatPredicate, IntPredicate, Opcode, Value, harness};
use std::collections::{HashMap, HashSet};

/// Whether `add` steps a wide counter up from a small number. No input is long enough for that to wrap.
fn counts_up(add: Value) -> bool {
    let (counter, is_small) = (add.operand(0), |value: Value| matches!(value.signed_constant(), Some(0..=8)));
    let is_wide_step = add.is(Opcode::LLVMAdd) && add.ty().bits() >= 32 && is_small(add.operand(1));
    is_wide_step && counter.is(Opcode::LLVMPHI) && counter.operands().all(|value| value == add || is_small(value))
}

/// Whether `instruction` breaks its `nsw` or `nuw`. `differs` tests that, given the matching extension.
fn wraps(builder: &Builder, instruction: Value, differs: impl Fn(Opcode) -> Value) -> Option<Value> {
    let (signed, unsigned) = harness::forbids_wrapping(instruction);
    let extensions = [(signed, Opcode::LLVMSExt), (unsigned, Opcode::LLVMZExt)];
    let forbidden = extensions.into_iter().filter(|&(forbidden, _)| forbidden);
    forbidden.map(|(_, extend)| differs(extend)).reduce(|a, b| builder.or(a, b))
}

fn is_out_of_range(builder: &Builder, number: Value, bits: u32, signed: bool) -> Option<Value> {
    let element = Element::of(number.ty()).filter(|element| element.float)?;
    let top = f64::from(bits - u32::from(signed)).exp2();
    let beyond =
        |predicate, bound| builder.compare_floats(predicate, number, number.ty().constant(element.nearest(bound)));
    let below = beyond(FloatPredicate::OLE, if signed { -top - 1.0 } else { -1.0 });
    Some(builder.or(below, beyond(FloatPredicate::UGE, top)))
}

/// Whether `instruction` meets a value that `values` keeps from it. A second use could keep an operand from
/// being fused or reassociated, so those are not tested.
fn meets_excluded_float(builder: &Builder, instruction: Value) -> Option<Value> {
    let [nans, infinities, _] = harness::excluded_floats(instruction);
    let predicate = match (nans, infinities) {
        _ if instruction.is(Opcode::LLVMPHI) || instruction.is(Opcode::LLVMSelect) => return None,
        (true, true) => IntPredicate::UGE,
        (true, false) => IntPredicate::UGT,
        (false, true) => IntPredicate::EQ,
        (false, false) => return None,
    };
    let may_merge = |value: Value| value.is(Opcode::LLVMFMul) || value.fast_math().reassociates;
    let test = |value: Value| {
        let element = Element::of(value.ty()).filter(|element| element.float)?;
        let bits = builder.bitcast(value, value.ty().int(element.bits()));
        let is_negative_zero = builder.compare(IntPredicate::EQ, bits, bits.ty().constant(element.nearest(-0.0)));
        // Doubling drops the sign.
        let is_special = builder.compare(
            predicate,
            builder.add(bits, bits),
            bits.ty().constant(element.nearest(f64::INFINITY) << 1),
        );
        Some(if nans { builder.or(is_special, is_negative_zero) } else { is_special })
    };
    instruction
        .operands()
        .filter(|&value| value.opcode().is_some() && !may_merge(value))
        .filter_map(test)
        .reduce(|a, b| builder.or(a, b))
}

/// Emits a test of whether `instruction` makes poison of operands that are none, if it can.
fn makes_poison(builder: &Builder, instruction: Value) -> Option<Value> {
    use Opcode::*;
    let ty = Some(instruction.ty()).filter(|ty| ty.is_int() && ty.bits() <= 64)?;
    let (opcode, operand) = (instruction.opcode()?, |index| instruction.operand(index));
    let is_negative = |value: Value| builder.compare(IntPredicate::SLT, value, value.ty().zero());
    let differ = |left, right| builder.compare(IntPredicate::NE, left, right);
    let again = || builder.binary(opcode, operand(0), operand(1));
    let overflows = || {
        wraps(builder, instruction, |extend| {
            let narrow = [operand(0), operand(1), again()];
            let [left, right, result] = narrow.map(|value| builder.cast(extend, value, ty.int(2 * ty.bits())));
            differ(builder.binary(opcode, left, right), result)
        })
    };
    let inexact =
        |undo| harness::is_exact(instruction).then(|| differ(builder.binary(undo, again(), operand(1)), operand(0)));
    match opcode {
        LLVMShl | LLVMLShr | LLVMAShr => {
            let is_variable = operand(1).constant_bits().is_none();
            let far =
                is_variable.then(|| builder.compare(IntPredicate::UGE, operand(1), ty.constant(ty.bits().into())));
            let drops = if opcode == LLVMShl { overflows() } else { inexact(LLVMShl) };
            far.into_iter().chain(drops).reduce(|a, b| builder.or(a, b))
        }
        LLVMAdd | LLVMSub | LLVMMul if !counts_up(instruction) => overflows(),
        LLVMUDiv | LLVMSDiv => inexact(LLVMMul),
        LLVMTrunc => wraps(builder, instruction, |extend| {
            differ(builder.cast(extend, builder.cast(LLVMTrunc, operand(0), ty), operand(0).ty()), operand(0))
        }),
        LLVMFPToSI | LLVMFPToUI => is_out_of_range(builder, operand(0), ty.bits(), opcode == LLVMFPToSI),
        LLVMZExt if harness::promises_clear_bits(instruction) => Some(is_negative(operand(0))),
        LLVMOr if harness::promises_clear_bits(instruction) => {
            Some(differ(builder.and(operand(0), operand(1)), ty.zero()))
        }
        LLVMICmp if operand(0).ty().is_int() && instruction.has_same_sign() => {
            Some(is_negative(builder.binary(LLVMXor, operand(0), operand(1))))
        }
        LLVMCall => {
            let excluded = match &*instruction.intrinsic()? {
                "llvm.abs" => 1 << (ty.bits() - 1),
                "llvm.ctlz" | "llvm.cttz" => 0,
                _ => return None,
            };
            let is_promised = operand(1).constant_bits() != Some(0);
            is_promised.then(|| builder.compare(IntPredicate::EQ, operand(0), ty.constant(excluded)))
        }
        _ => None,
    }
}

/// Whether poison in an operand only makes the result poison. Anywhere else it decides something.
fn passes_on(instruction: Value) -> bool {
    let computes = harness::called(instruction).is_none() || instruction.intrinsic().is_some();
    computes && !harness::is_void(instruction.ty()) && !instruction.has_side_effects() && !instruction.reads_memory()
}

/// The shadow that `instruction` takes over from its operands.
fn inherited(builder: &Builder, instruction: Value, shadows: &HashMap<Value, Value>) -> Value {
    use Opcode::*;
    let (operand, clean) = (|index| instruction.operand(index), builder.word.int(1).zero());
    let shadow = |value| shadows.get(&value).copied().unwrap_or(clean);
    match instruction.opcode() {
        Some(LLVMSelect) if operand(0).ty().lanes().is_none() => {
            builder.or(shadow(operand(0)), builder.select(operand(0), shadow(operand(1)), shadow(operand(2))))
        }
        // This is how LLVM spells `&&` and `||` once it has frozen the side that may not count.
        Some(opcode @ (LLVMAnd | LLVMOr))
            if instruction.ty() == clean.ty()
                && instruction.operands().filter(|side| side.is(LLVMFreeze)).count() == 1 =>
        {
            let [frozen, other] = if operand(0).is(LLVMFreeze) { [0, 1] } else { [1, 0] }.map(operand);
            let counts = if opcode == LLVMAnd { other } else { builder.not(other) };
            builder.or(shadow(other), builder.and(counts, shadow(frozen)))
        }
        _ => instruction
            .operands()
            .filter_map(|value| shadows.get(&value).copied())
            .reduce(|a, b| builder.or(a, b))
            .unwrap_or(clean),
    }
}

/// Makes a function, whose `instructions` these are, set the byte at `flag` once poison reaches a branch, an address, a
/// store, a call, a divisor or its result. What a `freeze` makes of poison is arbitrary, so that counts too.
pub fn track(builder: &Builder, instructions: &[Value], flag: Value, freezes_are_harmless: bool) {
    use Opcode::*;
    let (byte, clean) = (builder.word.int(8), builder.word.int(1).zero());
    let made = |&instruction: &Value| {
        builder.move_before(instruction);
        Some((instruction, makes_poison(builder, instruction).or_else(|| meets_excluded_float(builder, instruction))?))
    };
    let own: HashMap<Value, Value> = instructions.iter().filter_map(made).collect();
    let (mut pending, mut shadows): (Vec<Value>, _) = (own.keys().copied().collect(), HashMap::new());
    let carriers: HashSet<Value> = instructions
        .iter()
        .copied()
        .filter(|&instruction| passes_on(instruction) && !(freezes_are_harmless && instruction.is(LLVMFreeze)))
        .collect();
    // Shadows refer to each other in cycles, so each starts as a blank, which a constant would not keep from folding.
    builder.move_before(instructions[0]);
    let unknown = builder.load(clean.ty(), flag, 1);
    while let Some(value) = pending.pop() {
        shadows.entry(value).or_insert_with(|| {
            pending.extend(value.users().filter(|user| carriers.contains(user)));
            builder.move_before(value);
            if value.is(LLVMPHI) { builder.phi(clean.ty()) } else { builder.or(unknown, unknown) }
        });
    }
    for &instruction in instructions {
        let shadow = |value| shadows.get(&value).copied();
        match shadow(instruction) {
            Some(blank) if instruction.is(LLVMPHI) => {
                instruction
                    .incoming()
                    .for_each(|(value, from)| blank.add_incoming(shadow(value).unwrap_or(clean), from));
            }
            Some(blank) => {
                builder.move_before(blank);
                blank.set_operand(0, inherited(builder, instruction, &shadows));
                blank.set_operand(1, own.get(&instruction).copied().unwrap_or(clean));
            }
            None => {}
        }
        builder.move_before(instruction);
        let divides = matches!(instruction.opcode(), Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem));
        let divisor =
            divides.then(|| instruction.operand(1)).filter(|by| by.ty().is_int() && by.constant_bits().is_none());
        // AArch64 does not trap.
        let is_zero = divisor.map(|divisor| builder.compare(IntPredicate::EQ, divisor, divisor.ty().zero()));
        let deciding = instruction.operands().filter(|_| !passes_on(instruction)).chain(divisor);
        if let Some(decides) = deciding.filter_map(shadow).chain(is_zero).reduce(|a, b| builder.or(a, b)) {
            builder.store(builder.or(builder.load(byte, flag, 1), builder.resize(decides, byte)), flag, 1);
        }
    }
}
