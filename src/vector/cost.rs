//! What an operation costs, in scalar code and in vectors. A plain instruction costs 1.

use super::op::Op;
use super::operation::pick_name;
use super::target::Target;
use crate::llvm::{Loop, Opcode, Subtarget, Type, Unit, Value};

/// The cost of what must not be done, which is above that of any scalar code that is rewritten.
pub const PROHIBITIVE: u32 = 1 << 24;
/// The most that one scalar instruction counts for.
const DEAREST: u32 = 64;
/// How many instructions of a loop are searched for a store.
const LONGEST_TURN: usize = 512;

/// An operation with its types.
pub struct Typed {
    pub op: Op,
    /// The type of its result.
    pub result: Type,
    /// Those of its operands.
    pub operands: Vec<Type>,
    /// Its last operand, if that is a constant.
    pub constant: Option<Value>,
}

impl Typed {
    /// That of a scalar instruction.
    pub fn of(instruction: Value) -> Option<Self> {
        let (op, operands) = Op::of(instruction)?;
        let constant = operands.last().copied().filter(|last| last.constant_bits().is_some());
        Some(Self { op, result: instruction.ty(), operands: operands.into_iter().map(Value::ty).collect(), constant })
    }

    fn estimate(&self, unit: &Unit, subtarget: Option<Subtarget>, lanes: u32) -> Option<u32> {
        let widen = |&ty: &Type| if lanes == 1 { ty } else { ty.vector(lanes) };
        let (result, mut operands): (Type, Vec<Type>) =
            (widen(&self.result), self.operands.iter().map(widen).collect());
        let cost = match (self.op, self.op.opcode()) {
            (Op::Intrinsic(name, last), _) => {
                operands.extend(last.map(Value::ty));
                unit.intrinsic_cost(subtarget, name, result, &operands)
            }
            (Op::Pick(order, extreme), _) => {
                unit.intrinsic_cost(subtarget, &format!("llvm.{}", pick_name(order, extreme)), result, &operands)
            }
            (_, Some(opcode)) => unit.instruction_cost(subtarget, opcode, result, operands[0], self.constant),
            (_, None) => 1,
        };
        cost.try_into().ok()
    }

    /// Its cost in scalar code, where an extension is folded into its load.
    pub fn scalar(&self, unit: &Unit) -> u32 {
        let is_free = matches!(self.op, Op::ZExt | Op::SExt | Op::Trunc);
        if is_free { 0 } else { self.estimate(unit, None, 1).unwrap_or(1).min(DEAREST) }
    }

    /// Its cost on `lanes` lanes.
    pub fn vector(&self, unit: &Unit, target: &Target, lanes: u32) -> u32 {
        let least = target.registers(self.operands[0].bits().max(self.result.bits()), lanes);
        self.estimate(unit, target.subtarget, lanes).map_or(PROHIBITIVE, |cost| cost.max(least).min(PROHIBITIVE))
    }
}

/// The cost of reducing some vectors of keys of `bits` and finding the winner in them, where a min costs `min`.
pub fn winner_cost(min: u32, bits: u32, lanes: u32, vectors: u32) -> u32 {
    let rounds = if bits <= 16 && min == 1 { 2 } else { lanes.ilog2() };
    vectors * (min + 3) + rounds * (min + 1)
}

/// The stores of scalars in `around` into the object of `pointer`. A wide load cannot take their values from the store
/// buffer, and waits until they are in the cache.
pub fn narrow_stores(around: Loop, pointer: Value) -> impl Iterator<Item = Value> {
    let object = pointer.underlying_object();
    let instructions = around.blocks().take(LONGEST_TURN).flat_map(|block| block.instructions()).take(LONGEST_TURN);
    instructions.filter(move |store| {
        store.is(Opcode::LLVMStore)
            && store.operand(0).ty().lanes().is_none()
            && store.operand(1).underlying_object() == object
    })
}
