//! An inner loop that only reads: it sums over a row, perhaps giving up early, or looks for a key's place in a list.

use super::body::is_annotation;
use super::rows::MOST_PIECES;
use crate::llvm::{Block, Branch, Loop, Opcode, Scev, Unit, Value};
use crate::loops::graph::{Row, Source};
use crate::vector::{Extreme, Op, Order, Outcomes, Pin, Target, is_min_or_max, rounding};
use rustc_hash::FxHashMap;

/// What a row needs of the loop around it.
#[derive(Clone, Copy)]
pub enum Input {
    /// A value from outside the inner loop.
    Value(Value),
    /// A load, and its address in the first iteration.
    Load(Value, Scev),
}

/// One sum of such a loop.
pub struct Summed {
    /// The sum at the end of an iteration.
    pub result: Value,
    /// What it starts from.
    pub start: Value,
    pub row: Row,
    /// The row's operands after the fixed ones.
    pub inputs: Vec<Input>,
}

/// A condition that ends an inner loop.
#[derive(Clone, Copy)]
pub struct Stop {
    pub condition: Value,
    /// The truth that ends it.
    pub holds: bool,
}

/// The stop at the first entry of a list, from its start, that a key compares with in some way.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub stop: Stop,
    pub key: Value,
    /// How the two are compared.
    pub order: Order,
    /// How the key then compares with the entry.
    pub outcomes: Outcomes,
    /// The load of an entry.
    pub load: Value,
    /// Its first address.
    pub start: Scev,
    /// The bytes from one entry to the next.
    pub step: i64,
}

/// A stop that leaves the outer loop too, where a counter that goes up by one reaches a limit.
#[derive(Clone, Copy)]
pub struct BoundsCheck {
    pub stop: Stop,
    /// The counter's first value.
    pub start: Scev,
    pub limit: Value,
}

/// Such a loop.
pub struct Inner {
    /// Its blocks, which each iteration runs in order until it stops.
    pub blocks: Vec<Block>,
    /// The stop at the end of its last iteration.
    pub counted: Stop,
    /// That iteration.
    pub last: Scev,
    pub checks: Vec<BoundsCheck>,
    /// Whether it has other stops than those.
    pub may_stop: bool,
    pub sums: Vec<Summed>,
    pub lookup: Option<Lookup>,
}

impl Inner {
    /// `subject`, if it is such a loop.
    pub fn of(unit: &Unit, subject: Loop, target: Option<Target>) -> Option<Self> {
        let latch = subject.latch().filter(|_| subject.is_innermost() && subject.blocks().nth(6).is_none())?;
        let blocks = unit.loop_blocks(subject);
        let is_pure = |value: Value| {
            let is_load = value.is(Opcode::LLVMLoad) && !value.is_volatile_or_atomic();
            let is_flow = matches!(value.opcode(), Some(Opcode::LLVMPHI | Opcode::LLVMBr));
            is_load || is_flow || is_annotation(value) || value.is_speculatable()
        };
        blocks.iter().flat_map(|block| block.instructions()).all(is_pure).then_some(())?;
        let (mut stops, mut checks, mut in_front) = (Vec::new(), Vec::new(), 0);
        for &block in &blocks {
            in_front = stops.len();
            let Branch::If { condition, yes, no } = block.branch() else { continue };
            (subject.contains(yes) != subject.contains(no)).then_some(())?;
            let stop = Stop { condition, holds: subject.contains(no) };
            let leaves_both = block != latch && !subject.parent()?.contains(if stop.holds { yes } else { no });
            match leaves_both.then(|| BoundsCheck::of(unit, subject, stop)).flatten() {
                Some(check) => checks.push(check),
                None => stop.split(&mut stops, 4),
            }
        }
        let count = |stop: Stop| match stops[..] {
            [_] => unit.exit_count(subject, latch),
            _ => unit.first_iteration_with(subject, stop.condition, stop.holds),
        };
        let (index, last) = (in_front..stops.len()).find_map(|index| Some((index, count(stops[index])?)))?;
        let counted = stops.remove(index);
        let sums: Vec<Summed> = blocks[0].phis().filter_map(|phi| Summed::of(unit, subject, target, phi)).collect();
        let lookup = if let [stop] = stops[..] { Lookup::of(unit, subject, stop) } else { None };
        let is_usable = last.ty().bits() <= 64 && subject.defines(counted.condition);
        (is_usable && (lookup.is_some() || !sums.is_empty())).then_some(Self {
            blocks,
            counted,
            last,
            checks,
            may_stop: !stops.is_empty(),
            sums,
            lookup,
        })
    }
}

impl Stop {
    /// Adds the simplest stops that it is made of.
    fn split(self, stops: &mut Vec<Self>, depth: u32) {
        let Self { condition, holds } = self;
        let (fixed, other) = if holds { (1, 2) } else { (2, 1) };
        let parts = match condition.opcode().filter(|_| depth > 0) {
            Some(Opcode::LLVMOr) if holds => [0, 1],
            Some(Opcode::LLVMAnd) if !holds => [0, 1],
            Some(Opcode::LLVMSelect) if condition.operand(fixed).constant_bits() == Some(holds.into()) => [0, other],
            _ => return stops.push(self),
        };
        parts.into_iter().for_each(|part| Self { condition: condition.operand(part), holds }.split(stops, depth - 1));
    }

    /// A value of `subject`, the outcomes of its compare that stop the loop, and the value from outside that it is
    /// compared with.
    fn as_compare(self, subject: Loop) -> Option<(Order, Value, Outcomes, Value)> {
        let (Op::Compare(order, outcomes), sides) = Op::of(self.condition)? else { return None };
        let outcomes = if self.holds { outcomes } else { !outcomes };
        let outcomes = if order == Order::Float { outcomes } else { outcomes - Outcomes::UNORDERED };
        match [0, 1].map(|side| subject.defines(sides[side])) {
            [true, false] => Some((order, sides[0], outcomes, sides[1])),
            [false, true] => Some((order, sides[1], outcomes.swapped(), sides[0])),
            _ => None,
        }
    }
}

impl BoundsCheck {
    fn of(unit: &Unit, subject: Loop, stop: Stop) -> Option<Self> {
        let (order, counter, outcomes, limit) = stop.as_compare(subject)?;
        let (start, step) = unit.start_and_step(unit.scev(counter)?, subject)?;
        let is_word = counter.ty().is_int() && counter.ty().bits() == 64 && step.constant() == Some(1);
        (is_word && order != Order::Signed && !outcomes.contains(Outcomes::LESS)).then_some(Self { stop, start, limit })
    }
}

/// The first address of a load of a lane that moves by a constant, and that constant.
fn walk_of(unit: &Unit, subject: Loop, load: Value) -> Option<(Scev, i64)> {
    (load.is(Opcode::LLVMLoad) && load.ty().is_lane() && load.operand(0).ty().is_pointer()).then_some(())?;
    let (start, step) = unit.start_and_step(unit.scev(load.operand(0))?, subject)?;
    Some((start, step.constant()?))
}

impl Lookup {
    fn of(unit: &Unit, subject: Loop, stop: Stop) -> Option<Self> {
        let (order, load, outcomes, key) = stop.as_compare(subject)?;
        let (start, step) = walk_of(unit, subject, load).filter(|walk| (1..=64).contains(&walk.1))?;
        let lookup = Self { stop, key, order, outcomes: outcomes.swapped(), load, start, step };
        (outcomes.is_ordering() && order != Order::Either).then_some(lookup)
    }
}

impl Summed {
    fn of(unit: &Unit, subject: Loop, target: Option<Target>, phi: Value) -> Option<Self> {
        let latch = subject.latch().filter(|_| phi.ty().is_lane() && phi.incoming().count() == 2)?;
        let (result, (start, _)) = (phi.incoming_from(latch)?, phi.incoming().find(|edge| edge.1 != latch)?);
        let (row, inputs, known) = Default::default();
        let mut term = Term { unit, inner: subject, target, row, inputs, known };
        term.joined(phi, result)?;
        term.row.may_reorder = result.fast_math().reassociates;
        let loads = term.inputs.iter().any(|input| matches!(input, Input::Load(..)));
        loads.then_some(Self { result, start, row: term.row, inputs: term.inputs })
    }
}

/// The other operand of a min or max of `phi`, and which of the two it is. Spellings differ in NaNs and zeros only.
fn picked(phi: Value, next: Value) -> Option<(Value, Order, Extreme)> {
    let (order, extreme, sides) = match Op::of(next) {
        Some((Op::Pick(order, extreme), sides)) => (order, extreme, sides),
        Some((Op::Select, parts)) => {
            let (Op::Compare(Order::Float, outcomes), sides) = Op::of(parts[0])? else { return None };
            let is_same = parts[1..] == sides;
            (outcomes.is_ordering() && (is_same || parts[1..] == [sides[1], sides[0]])).then_some(())?;
            (
                Order::Float,
                if outcomes.contains(Outcomes::LESS) == is_same { Extreme::Min } else { Extreme::Max },
                sides,
            )
        }
        None if is_min_or_max(next) && next.ty().is_float() => {
            let is_min = next.intrinsic()?.starts_with("llvm.min");
            (Order::Float, if is_min { Extreme::Min } else { Extreme::Max }, next.operands().collect())
        }
        _ => return None,
    };
    Some((sides[1 - sides.iter().position(|&side| side == phi)?], order, extreme))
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
    /// Finds what `next` adds to `phi`, or compares it with.
    fn joined(&mut self, phi: Value, next: Value) -> Option<usize> {
        if let Some((term, order, extreme)) = picked(phi, next) {
            self.row.pick = Some((order, extreme));
            return self.piece(term);
        }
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
        let (ty, operand) = (value.ty(), Row::INPUTS + self.inputs.len());
        let source = if !self.inner.defines(value) {
            self.inputs.push(Input::Value(value));
            Source::Scalar(operand)
        } else if value.is(Opcode::LLVMLoad) {
            let (start, _) = walk_of(self.unit, self.inner, value).filter(|walk| walk.1 == i64::from(ty.bytes()))?;
            self.inputs.push(Input::Load(value, start));
            Source::Elements { address: operand, alignment: value.alignment().min(ty.bytes()) }
        } else {
            let (op, operands) = Op::of(value).filter(|_| self.known.len() <= MOST_PIECES && !ty.is_pointer())?;
            let (op, operands) = self.narrowed(op, value).unwrap_or((op, operands));
            let is_fused = self.target.and_then(|target| Pin::of(value, &target)) == Some(Pin::Fused);
            let operands: Vec<usize> =
                operands.into_iter().map(|operand| self.piece(operand)).collect::<Option<_>>()?;
            Source::Apply(if is_fused { rounding::FUSED } else { op }, operands)
        };
        let position = self.row.push(ty, source);
        self.known.insert(value, position);
        Some(position)
    }

    /// The low half of a wide product of two narrow integers, as their narrow product.
    fn narrowed(&self, op: Op, value: Value) -> Option<(Op, Vec<Value>)> {
        let (Op::Trunc, (Op::Mul, factors)) = (op, Op::of(value.operands().next()?)?) else { return None };
        let narrow = |factor: Value| match Op::of(factor)? {
            (Op::SExt | Op::ZExt, inner) if inner[0].ty() == value.ty() => Some(inner[0]),
            _ => None,
        };
        Some((Op::Mul, factors.into_iter().map(narrow).collect::<Option<_>>()?))
    }
}
