//! The operations that give the same bits in a vector lane as in a scalar register, and never trap.

use crate::llvm::{FloatPredicate, IntPredicate, Opcode, Value};
use std::fmt;

/// How two values are compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Order {
    /// As signed integers.
    Signed,
    /// As unsigned integers or addresses.
    Unsigned,
    /// As integers for which the sign makes no difference.
    Either,
    /// As floats: a NaN is unordered and the zeros are equal.
    Float,
}

impl Order {
    /// The letter in front of the width in a type's name, as in `u8`.
    pub fn letter(self) -> &'static str {
        match self {
            Self::Signed => "i",
            Self::Unsigned | Self::Either => "u",
            Self::Float => "f",
        }
    }

    /// The letter in front of an intrinsic's name, as in `smin`.
    pub fn signedness(self) -> &'static str {
        if self == Self::Signed { "s" } else { self.letter() }
    }
}

/// One end of an order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Extreme {
    /// The least value.
    Min,
    /// The greatest value.
    Max,
}

impl Extreme {
    /// How a value that is nearer to this end compares with one that is further.
    pub fn better(self) -> Outcomes {
        if self == Self::Min { Outcomes::LESS } else { Outcomes::GREATER }
    }
}

impl fmt::Display for Extreme {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if *self == Self::Min { "minimum" } else { "maximum" })
    }
}

bitflags::bitflags! {
    /// The outcomes for which a compare is true. The bits are those of LLVM's float predicates.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct Outcomes: u8 {
        /// The operands are equal.
        const EQUAL = 1;
        /// The first is greater.
        const GREATER = 2;
        /// The first is less.
        const LESS = 4;
        /// One is a NaN.
        const UNORDERED = 8;
    }
}

impl Outcomes {
    /// The same compare with its operands exchanged.
    pub fn swapped(self) -> Self {
        if self.is_ordering() { self ^ (Self::LESS | Self::GREATER) } else { self }
    }

    /// Whether the compare tells less from greater.
    pub fn is_ordering(self) -> bool {
        self.contains(Self::LESS) != self.contains(Self::GREATER)
    }

    /// LLVM's name for a float compare.
    pub fn float_predicate(self) -> FloatPredicate {
        use crate::llvm::FloatPredicate::*;
        [PredicateFalse, OEQ, OGT, OGE, OLT, OLE, ONE, ORD, UNO, UEQ, UGT, UGE, ULT, ULE, UNE, PredicateTrue]
            [usize::from(self.bits())]
    }

    /// LLVM's name for an integer compare that is neither always true nor always false.
    pub fn int_predicate(self, order: Order) -> IntPredicate {
        use crate::llvm::IntPredicate::*;
        let names = if order == Order::Signed { [EQ, SGT, SGE, SLT, SLE, NE] } else { [EQ, UGT, UGE, ULT, ULE, NE] };
        names[usize::from((self - Self::UNORDERED).bits()) - 1]
    }
}

/// An operation on lanes. Those without a comment are LLVM's instructions of the same name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    UDiv,
    SDiv,
    URem,
    SRem,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FNeg,
    Trunc,
    ZExt,
    SExt,
    FPTrunc,
    FPExt,
    FPToSI,
    FPToUI,
    SIToFP,
    UIToFP,
    BitCast,
    PtrToInt,
    IntToPtr,
    Select,
    /// A pointer plus a number of bytes.
    Offset,
    /// Whether two values compare with one of the outcomes.
    Compare(Order, Outcomes),
    /// The lesser or greater of two integers.
    Pick(Order, Extreme),
    /// An intrinsic, and its last argument if that must stay a scalar constant.
    Intrinsic(&'static str, Option<Value>),
}

const INSTRUCTIONS: [(Op, Opcode); 31] = {
    use Opcode::*;
    [
        (Op::Add, LLVMAdd),
        (Op::Sub, LLVMSub),
        (Op::Mul, LLVMMul),
        (Op::And, LLVMAnd),
        (Op::Or, LLVMOr),
        (Op::Xor, LLVMXor),
        (Op::Shl, LLVMShl),
        (Op::LShr, LLVMLShr),
        (Op::AShr, LLVMAShr),
        (Op::UDiv, LLVMUDiv),
        (Op::SDiv, LLVMSDiv),
        (Op::URem, LLVMURem),
        (Op::SRem, LLVMSRem),
        (Op::FAdd, LLVMFAdd),
        (Op::FSub, LLVMFSub),
        (Op::FMul, LLVMFMul),
        (Op::FDiv, LLVMFDiv),
        (Op::FNeg, LLVMFNeg),
        (Op::Trunc, LLVMTrunc),
        (Op::ZExt, LLVMZExt),
        (Op::SExt, LLVMSExt),
        (Op::FPTrunc, LLVMFPTrunc),
        (Op::FPExt, LLVMFPExt),
        (Op::FPToSI, LLVMFPToSI),
        (Op::FPToUI, LLVMFPToUI),
        (Op::SIToFP, LLVMSIToFP),
        (Op::UIToFP, LLVMUIToFP),
        (Op::BitCast, LLVMBitCast),
        (Op::PtrToInt, LLVMPtrToInt),
        (Op::IntToPtr, LLVMIntToPtr),
        (Op::Select, LLVMSelect),
    ]
};

/// Intrinsics whose result is fully defined by their arguments. `llvm.minnum` and its kin are not: the back end may
/// return either zero of a tie.
const EXACT_INTRINSICS: [&str; 25] = [
    "llvm.fabs",
    "llvm.copysign",
    "llvm.sqrt",
    "llvm.fma",
    "llvm.fmuladd",
    "llvm.floor",
    "llvm.ceil",
    "llvm.trunc",
    "llvm.rint",
    "llvm.nearbyint",
    "llvm.round",
    "llvm.roundeven",
    "llvm.ctpop",
    "llvm.bswap",
    "llvm.bitreverse",
    "llvm.fshl",
    "llvm.fshr",
    "llvm.uadd.sat",
    "llvm.usub.sat",
    "llvm.sadd.sat",
    "llvm.ssub.sat",
    "llvm.fptosi.sat",
    "llvm.fptoui.sat",
    "llvm.scmp",
    "llvm.ucmp",
];

/// Intrinsics whose last argument allows poison. It is cleared.
const FLAGGED_INTRINSICS: [&str; 3] = ["llvm.abs", "llvm.ctlz", "llvm.cttz"];

impl Op {
    /// The operation of a scalar instruction and its lane operands, if it can run on lanes that the original skips.
    pub fn of(instruction: Value) -> Option<(Self, Vec<Value>)> {
        let opcode = instruction.opcode()?;
        let mut operands: Vec<Value> = instruction.operands().collect();
        let op = match opcode {
            Opcode::LLVMICmp => Self::of_int_compare(instruction),
            Opcode::LLVMFCmp => {
                let outcomes = (0..16).map(Outcomes::from_bits_retain);
                Self::Compare(
                    Order::Float,
                    { outcomes }.find(|o| o.float_predicate() == instruction.float_predicate())?,
                )
            }
            Opcode::LLVMCall => Self::of_intrinsic(&instruction.intrinsic()?, &mut operands)?,
            _ => INSTRUCTIONS.iter().find(|(_, known)| *known == opcode)?.0,
        };
        // Only a constant divisor is safe whatever guards the division.
        let divides = matches!(op, Self::UDiv | Self::SDiv | Self::URem | Self::SRem);
        let traps = divides && operands[1].signed_constant().is_none_or(|divisor| divisor == 0 || divisor == -1);
        let fits = |value: &Value| value.ty().lanes().is_none() && (1..=64).contains(&value.ty().bits());
        (!traps && fits(&instruction) && operands.iter().all(fits)).then_some((op, operands))
    }

    fn of_int_compare(compare: Value) -> Self {
        let spellings = [Order::Unsigned, Order::Signed]
            .into_iter()
            .flat_map(|order| (1..7).map(move |bits| (order, Outcomes::from_bits_retain(bits))));
        let (order, outcomes) = { spellings }
            .find(|(order, outcomes)| outcomes.int_predicate(*order) == compare.int_predicate())
            .expect("every integer predicate is spelled");
        Self::Compare(if compare.has_same_sign() { Order::Either } else { order }, outcomes)
    }

    fn of_intrinsic(name: &str, operands: &mut Vec<Value>) -> Option<Self> {
        let among = |names: &[&'static str]| names.iter().copied().find(|&known| known == name);
        Some(match name {
            "llvm.smin" => Self::Pick(Order::Signed, Extreme::Min),
            "llvm.smax" => Self::Pick(Order::Signed, Extreme::Max),
            "llvm.umin" => Self::Pick(Order::Unsigned, Extreme::Min),
            "llvm.umax" => Self::Pick(Order::Unsigned, Extreme::Max),
            "llvm.is.fpclass" => Self::Intrinsic("llvm.is.fpclass", operands.pop()),
            _ => match among(&FLAGGED_INTRINSICS) {
                Some(name) => Self::Intrinsic(name, operands.pop().map(|flag| flag.ty().zero())),
                None => Self::Intrinsic(among(&EXACT_INTRINSICS)?, None),
            },
        })
    }

    /// The instruction that this operation is, if it is a plain one.
    pub fn opcode(self) -> Option<Opcode> {
        INSTRUCTIONS.iter().find(|(known, _)| *known == self).map(|&(_, opcode)| opcode)
    }

    /// Whether the operation rounds, so that it may be slow on lanes that hold arbitrary bits.
    pub fn is_float_arithmetic(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FPTrunc | Self::FPExt)
            || matches!(self, Self::Intrinsic(name, _) if !matches!(name, "llvm.fabs" | "llvm.abs"))
    }
}

/// Whether an instruction is a min or max intrinsic of any kind.
pub fn is_min_or_max(instruction: Value) -> bool {
    instruction.intrinsic().is_some_and(|name| {
        ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.min", "llvm.max"]
            .iter()
            .any(|kind| name.starts_with(kind))
    })
}
