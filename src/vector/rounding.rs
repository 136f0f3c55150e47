//! Which float operations the back end may round in more than one way.
//!
//! A key that rounds differently in a vector than in the original body would skip the true winner. What the original
//! loop surely does is *pinned* in vectors and in copies. Under `contract`, use counts and later passes decide, and
//! such an operation is *loose*.

use super::op::Op;
use super::operation::apply;
use super::target::Target;
use crate::llvm::{Builder, Fusion, Opcode, Unit, Value};

/// Keeps the back end from fusing its operand into its users.
pub const FENCE: Op = Op::Intrinsic("llvm.arithmetic.fence", None);
/// What `llvm.fmuladd` is on a target that fuses.
pub const FUSED: Op = Op::Intrinsic("llvm.fma", None);

/// How far a value is followed through negations, extensions, selects and phis.
const MOST_LINKS: u32 = 4;

/// What makes an instruction round as it does in the original loop, wherever it is copied to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pin {
    /// It is an `llvm.fmuladd` that is fused. With constant factors, a copy would be folded unfused.
    Fused,
    /// It is a product that the back end does not fuse into its sum, because it has another use. A copy may have none.
    Fenced,
}

impl Pin {
    /// That of `instruction`, if it needs one.
    pub fn of(instruction: Value, target: &Target) -> Option<Self> {
        if !(target.fuses && instruction.ty().scalar().is_float()) {
            return None;
        }
        let is_shared =
            !target.fuses_shared && instruction.is(Opcode::LLVMFMul) && instruction.first_users(2).len() > 1;
        let is_fused = instruction.intrinsic().is_some_and(|name| name == "llvm.fmuladd");
        (is_shared && instruction.users().any(is_sum)).then_some(Self::Fenced).or(is_fused.then_some(Self::Fused))
    }

    /// Pins `copy`, and returns what has taken its place.
    pub fn apply(self, unit: &Unit, copy: Value) -> Value {
        let (op, operands) = match self {
            Self::Fused => (FUSED, copy.operands().collect()),
            Self::Fenced => (FENCE, vec![copy.copy_before(copy)]),
        };
        let pinned = apply(&Builder::before(copy, copy.location()), op, copy.ty().scalar(), &operands);
        copy.replace_with(pinned);
        unit.erase(copy);
        pinned
    }
}

/// Whether `instruction` fuses a product into a running sum, of which LLVM's vectorizer may unfuse some.
pub fn may_be_unfused(instruction: Value, target: &Target) -> bool {
    target.family.unfuses_sums
        && Pin::of(instruction, target) == Some(Pin::Fused)
        && instruction.operand(2).is(Opcode::LLVMPHI)
}

/// Keeps a CPU that can fuse from doing so in `instruction`. It is the operands of sums that are fenced, since later
/// passes may make a product of something else.
pub fn unfuse(unit: &Unit, instruction: Value) {
    if !instruction.ty().scalar().is_float() {
        return;
    }
    let builder = Builder::before(instruction, instruction.location());
    let fence = |value: Value| {
        if value.splat_constant().is_some() { value } else { apply(&builder, FENCE, value.ty().scalar(), &[value]) }
    };
    if is_sum(instruction) {
        (0..2).for_each(|index| instruction.set_operand(index, fence(instruction.operand(index))));
    } else if instruction.intrinsic().is_some_and(|name| name == "llvm.fmuladd") {
        let [left, right, addend] = [0, 1, 2].map(|index| instruction.operand(index));
        let product = builder.binary(Opcode::LLVMFMul, left, right);
        instruction.replace_with(builder.binary(Opcode::LLVMFAdd, fence(product), fence(addend)));
        unit.erase(instruction);
    }
}

/// Whether flags leave the rounding of `instruction` open in a way that [`unfuse`] does not close, so that a wider CPU
/// than the function's `own` may get another result.
pub fn depends_on_level(unit: &Unit, own: &Target, instruction: Value) -> bool {
    let flags = instruction.fast_math();
    let is_exact = |name: &str| matches!(name, "llvm.fabs" | "llvm.copysign");
    let rounds = is_sum(instruction)
        || matches!(
            instruction.opcode(),
            Some(Opcode::LLVMFMul | Opcode::LLVMFDiv | Opcode::LLVMFRem | Opcode::LLVMCall)
        ) && !instruction.intrinsic().is_some_and(|name| is_exact(&name));
    rounds && (flags.reassociates || flags.approximates) || own.fuses && may_contract(unit, instruction)
}

/// Whether `instruction` is a sum that a product may be fused into.
fn may_contract(unit: &Unit, instruction: Value) -> bool {
    let is_product = |value: Value| value.is(Opcode::LLVMFMul) && may_fuse(unit, value);
    is_sum(instruction) && may_fuse(unit, instruction) && may_meet(instruction, &is_product, MOST_LINKS)
}

/// Whether a linker will optimize the code again. It may learn that two factors are constants, and then not fuse them.
pub fn awaits_link(unit: &Unit) -> bool {
    unit.has_module_flag("EnableSplitLTOUnit")
}

fn is_sum(value: Value) -> bool {
    matches!(value.opcode(), Some(Opcode::LLVMFAdd | Opcode::LLVMFSub))
}

/// Whether a product or a sum may take part in a fusion. With `-ffp-contract=fast`, that takes no flag.
fn may_fuse(unit: &Unit, instruction: Value) -> bool {
    instruction.fast_math().fuses || unit.fusion() == Fusion::Any
}

/// Whether `product` may be fused into a sum that is `outside` once it has no other user.
pub fn is_shared_product(unit: &Unit, product: Value, outside: impl Fn(Value) -> bool) -> bool {
    let takes = |user: Value| outside(user) && is_sum(user) && may_fuse(unit, user);
    product.is(Opcode::LLVMFMul) && may_fuse(unit, product) && product.users().any(takes)
}

/// Whether fast-math flags leave the rounding of `instruction`, which is `op`, open.
pub fn is_loose(unit: &Unit, instruction: Value, op: Op) -> bool {
    if !op.is_float_arithmetic() {
        return false;
    }
    let flags = instruction.fast_math();
    let is_arithmetic = |value: Value| Op::of(value).is_some_and(|(op, _)| op.is_float_arithmetic());
    flags.approximates && matches!(op, Op::FDiv | Op::Intrinsic("llvm.sqrt", _))
        || may_contract(unit, instruction)
        || flags.reassociates && may_meet(instruction, &is_arithmetic, MOST_LINKS)
}

/// Whether an operand is of a kind, or later passes could put such a value there.
fn may_meet(instruction: Value, is_of_kind: &impl Fn(Value) -> bool, links: u32) -> bool {
    let is_link = |value: Value| {
        [Opcode::LLVMFNeg, Opcode::LLVMFPExt, Opcode::LLVMSelect, Opcode::LLVMPHI]
            .into_iter()
            .any(|opcode| value.is(opcode))
    };
    let mut floats = instruction.operands().filter(|operand| operand.ty().is_float());
    floats
        .any(|operand| is_of_kind(operand) || links > 0 && is_link(operand) && may_meet(operand, is_of_kind, links - 1))
}
