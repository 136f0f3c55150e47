//! An inner loop that does nothing but sum over a row.

use super::body::is_annotation;
use super::rows::MOST_PIECES;
use crate::llvm::{Loop, Opcode, Scev, Unit, Value};
use crate::loops::graph::{Row, Source};
use crate::vector::{Op, Pin, Target, rounding};
use rustc_hash::FxHashMap;

/// What a row needs of the loop around it.
pub enum Input {
    /// A value from outside the inner loop.
    Value(Value),
    /// What an address in the inner loop is in its first iteration.
    Start(Value, Scev),
}

/// One sum of such a loop.
pub struct Summed {
    /// The sum after the last iteration.
    pub result: Value,
    /// What it starts from.
    pub start: Value,
    pub row: Row,
    /// The row's operands after the first.
    pub inputs: Vec<Input>,
}

/// The last iteration of `inner` and the sums that it leaves, if it is one block that leaves nothing else.
pub fn sums(unit: &Unit, inner: Loop, target: Option<Target>) -> Option<(Scev, Vec<Summed>)> {
    let block = inner.latch().filter(|&latch| latch == inner.header() && inner.is_innermost() && latch.is_plain())?;
    let is_pure = |value: Value| {
        let is_load = value.is(Opcode::LLVMLoad) && !value.is_volatile_or_atomic();
        is_load
            || is_annotation(value)
            || value.is(Opcode::LLVMPHI)
            || value == block.terminator()
            || value.is_speculatable()
    };
    block.instructions().all(is_pure).then_some(())?;
    let results = block.instructions().filter(|value| value.users().any(|user| !inner.defines(user)));
    let sum = |result: Value| {
        let phi = block.phis().find(|phi| phi.incoming_from(block) == Some(result) && phi.ty().is_lane())?;
        let [start] = phi.incoming().filter(|&(_, from)| from != block).map(|(start, _)| start).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let mut term =
            Term { unit, inner, target, row: Row::default(), inputs: Vec::new(), known: FxHashMap::default() };
        term.added(phi, result)?;
        term.row.may_reorder = result.fast_math().reassociates;
        Some(Summed { result, start, row: term.row, inputs: term.inputs })
    };
    Some((unit.exit_count(inner, block)?, results.map(sum).collect::<Option<_>>()?))
}

struct Term<'u> {
    unit: &'u Unit,
    inner: Loop,
    target: Option<Target>,
    row: Row,
    inputs: Vec<Input>,
    known: FxHashMap<Value, usize>,
}

impl Term<'_> {
    /// Finds what `next` adds to `phi`.
    fn added(&mut self, phi: Value, next: Value) -> Option<usize> {
        let (op, operands) = Op::of(next)?;
        let source = match (op, &operands[..]) {
            (Op::Add | Op::FAdd, &[sum, term] | &[term, sum]) if sum == phi => return self.piece(term),
            (Op::FSub, &[sum, term]) if sum == phi => Source::Apply(Op::FNeg, vec![self.piece(term)?]),
            (Op::Intrinsic("llvm.fma" | "llvm.fmuladd", _), &[left, right, sum]) if sum == phi => {
                Source::Apply(Op::FMul, vec![self.piece(left)?, self.piece(right)?])
            }
            _ => return None,
        };
        Some(self.row.push(phi.ty(), source))
    }

    fn piece(&mut self, value: Value) -> Option<usize> {
        if let Some(&known) = self.known.get(&value) {
            return Some(known);
        }
        let (ty, operand) = (value.ty(), self.inputs.len() + 1);
        let source = if !self.inner.defines(value) {
            self.inputs.push(Input::Value(value));
            Source::Scalar(operand)
        } else if value.is(Opcode::LLVMLoad) && ty.is_lane() && value.operand(0).ty().is_pointer() {
            let (start, step) = self.unit.start_and_step(self.unit.scev(value.operand(0))?, self.inner)?;
            (step.constant()? == i64::from(ty.bytes())).then_some(())?;
            self.inputs.push(Input::Start(value.operand(0), start));
            Source::Elements { address: operand, alignment: value.alignment().min(ty.bytes()) }
        } else {
            let (op, operands) = Op::of(value).filter(|_| self.known.len() <= MOST_PIECES && !ty.is_pointer())?;
            let is_fused = self.target.and_then(|target| Pin::of(value, &target)) == Some(Pin::Fused);
            let operands: Vec<usize> =
                operands.into_iter().map(|operand| self.piece(operand)).collect::<Option<_>>()?;
            Source::Apply(if is_fused { rounding::FUSED } else { op }, operands)
        };
        let position = self.row.push(ty, source);
        self.known.insert(value, position);
        Some(position)
    }
}
