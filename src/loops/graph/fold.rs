//! Constructors. Each gives one spelling to things that are equal.
//!
//! Logic on `i1` is always a select. A compare has its older operand first and is false for NaN; an integer compare
//! has one outcome. Arithmetic on counters is left to scalar evolution.

use super::assumption::{Assumption, Bound};
use super::node::{Affine, Id, Node, Step};
use super::row::{List, Total};
use super::store::Graph;
use crate::llvm::{NoWrap, Scev, Type, Value};
use crate::vector::{Address, Extreme, Op, Order, Outcomes, worst};

impl Graph<'_> {
    /// A value from outside the loop.
    pub fn invariant(&mut self, value: Value) -> Id {
        self.intern(Node::Invariant(value), value.ty(), self.unit.scev(value))
    }

    /// An integer or float constant.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        self.invariant(ty.constant(bits))
    }

    /// True or false.
    pub fn truth(holds: bool) -> Id {
        if holds { Self::TRUE } else { Self::FALSE }
    }

    /// A carried value.
    pub fn state(&mut self, index: usize, ty: Type) -> Id {
        self.intern(Node::State(index), ty, None)
    }

    /// The result of an instruction that cannot be widened.
    pub fn opaque(&mut self, instruction: Value, operands: Vec<Id>) -> Id {
        self.intern(Node::Opaque(instruction, operands), instruction.ty(), None)
    }

    /// A total over the row with that index.
    pub fn row(&mut self, index: usize, total: Total, operands: Vec<Id>) -> Id {
        let row = &self.rows[index];
        self.intern(Node::Row(index, total, operands), row.pieces[row.term()].ty, None)
    }

    /// The extreme of a list of `ty`.
    pub fn list(&mut self, list: List, ty: Type, operands: Vec<Id>) -> Id {
        self.intern(Node::List(list, operands), ty, None)
    }

    /// The bit of `array` that `counter` names.
    pub fn bit(&mut self, array: Id, counter: Id) -> Id {
        self.intern(Node::Bit([array, counter]), self.ty(Self::TRUE), None)
    }

    /// What an instruction of an inner loop is when that stops.
    pub fn inner(&mut self, instruction: Value) -> Id {
        self.intern(Node::Inner(instruction), instruction.ty(), None)
    }

    /// `scev`, given the nodes of the values in it that the loop computes.
    pub fn of_scev(&mut self, scev: Scev, of_value: &impl Fn(Value) -> Option<Id>) -> Option<Id> {
        if let Some(number) = scev.constant() {
            return Some(self.constant(scev.ty(), number as u64));
        }
        if let Some(known) = self.affine(scev).or_else(|| self.fixed(scev)) {
            return Some(known);
        }
        let op = match &*scev.operation() {
            "add" => Op::Add,
            "mul" => Op::Mul,
            "trunc" => Op::Trunc,
            "zext" => Op::ZExt,
            "sext" => Op::SExt,
            "ptrtoint" => Op::PtrToInt,
            "udiv" if scev.operands()[1].constant().is_some_and(|divisor| divisor > 0) => Op::UDiv,
            "umin" => Op::Pick(Order::Unsigned, Extreme::Min),
            "umax" => Op::Pick(Order::Unsigned, Extreme::Max),
            "smin" => Op::Pick(Order::Signed, Extreme::Min),
            "smax" => Op::Pick(Order::Signed, Extreme::Max),
            _ => return of_value(scev.unknown_value()?),
        };
        let operands: Vec<Id> =
            scev.operands().into_iter().map(|operand| self.of_scev(operand, of_value)).collect::<Option<_>>()?;
        if let [operand] = operands[..] {
            return Some(self.apply(op, scev.ty(), &[operand]));
        }
        let (pointers, integers): (Vec<Id>, Vec<Id>) = operands.iter().partition(|&&id| self.ty(id).is_pointer());
        let joined = integers.into_iter().reduce(|left, right| self.apply(op, self.ty(left), &[left, right]))?;
        Some(pointers.first().map_or(joined, |&pointer| self.apply(Op::Offset, scev.ty(), &[pointer, joined])))
    }

    /// The strides that are taken to have a value, each with that.
    pub fn strides(&self) -> impl Iterator<Item = (Scev, u64)> {
        self.assumptions.iter().filter_map(|&assumed| {
            if let Assumption::Stride { stride, value } = assumed { Some((stride, value)) } else { None }
        })
    }

    /// `scev` if it grows by the same amount in every iteration.
    pub fn affine(&mut self, scev: Scev) -> Option<Id> {
        let (start, step) = self.unit.start_and_step(scev, self.subject)?;
        let given =
            |part: Scev| self.strides().fold(part, |part, (stride, value)| self.unit.given(part, stride, value));
        let (start, step) = (given(start), given(step));
        let usable =
            (2..=64).contains(&scev.ty().bits()) && [start, step].iter().all(|&part| self.unit.is_expandable(part));
        let step = step.constant().map_or(Step::Runtime(step), Step::Constant);
        let affine = Affine { start: Address::of(self.unit, start), step };
        usable.then(|| self.intern(Node::Affine(affine), scev.ty(), Some(scev)))
    }

    /// `scev` if it is the same in every iteration.
    pub fn fixed(&mut self, scev: Scev) -> Option<Id> {
        (self.unit.is_invariant(scev, self.subject) && self.unit.is_expandable(scev)).then(|| {
            let fixed = Affine { start: Address::of(self.unit, scev), step: Step::Constant(0) };
            self.intern(Node::Affine(fixed), scev.ty(), Some(scev))
        })
    }

    /// An address as an affine value, if it is one or can be tested to be one.
    pub fn place(&mut self, address: Id) -> Id {
        if let Some((anchor, bytes)) = self.as_anchored(address).filter(|_| self.moves(address)) {
            let bytes = self.place(bytes);
            return self.apply(Op::Offset, self.ty(address), &[anchor, bytes]);
        }
        let Some(scev) = self.scev(address).filter(|_| !self.is_affine(address)) else { return address };
        if let Some(fixed) = self.fixed(scev) {
            return fixed;
        }
        self.without_wrapping(scev, 0).unwrap_or(address)
    }

    /// `scev` as the affine value that it is until a narrower counter in it wraps, which has at least `bits`.
    pub fn without_wrapping(&mut self, scev: Scev, bits: u32) -> Option<Id> {
        let (recurrence, predicates) = self.unit.assume_affine(scev, self.subject)?;
        let (address, mut assumptions) = (self.affine(recurrence)?, Vec::new());
        for predicate in predicates {
            let NoWrap { counter, signed, unsigned } = predicate.no_wrap()?;
            let counter = self.affine(counter).filter(|&counter| self.ty(counter).bits() >= bits)?;
            let (ty, falls) = (self.ty(counter), self.as_counter(counter)?.step < 0);
            for order in [signed.then_some(Order::Signed), unsigned.then_some(Order::Unsigned)].into_iter().flatten() {
                // A bound that always holds, and so ends only at the wrap.
                let least = u64::from(order == Order::Signed) << (ty.bits() - 1);
                let (limit, side) = if falls { (!least, Outcomes::LESS) } else { (least, Outcomes::GREATER) };
                let bound = Bound { counter, order, outcomes: side | Outcomes::EQUAL, limit: self.constant(ty, limit) };
                assumptions.push(Assumption::NoWrap { address, bound });
            }
        }
        self.assumptions.extend(assumptions);
        Some(address)
    }

    /// What memory holds at `address`.
    pub fn load(&mut self, address: Id, ty: Type) -> Id {
        let place = self.place(address);
        self.intern(Node::Load(place), ty, None)
    }

    /// Negation.
    pub fn not(&mut self, condition: Id) -> Id {
        self.select(condition, Self::FALSE, Self::TRUE)
    }

    /// Conjunction.
    pub fn and(&mut self, first: Id, second: Id) -> Id {
        self.select(first, second, Self::FALSE)
    }

    /// Disjunction.
    pub fn or(&mut self, first: Id, second: Id) -> Id {
        self.select(first, Self::TRUE, second)
    }

    /// Whether any of the conditions holds.
    pub fn any(&mut self, conditions: impl IntoIterator<Item = Id>) -> Id {
        conditions.into_iter().fold(Self::FALSE, |so_far, condition| self.or(so_far, condition))
    }

    /// `condition` or its negation.
    pub fn equals(&mut self, condition: Id, holds: bool) -> Id {
        if holds { condition } else { self.not(condition) }
    }

    /// `condition ? yes : no`.
    pub fn select(&mut self, condition: Id, mut yes: Id, mut no: Id) -> Id {
        if let Some((inner, Self::FALSE, Self::TRUE)) = self.as_select(condition) {
            return self.select(inner, no, yes);
        }
        if let Some((_, inner, _)) = self.as_select(yes).filter(|select| select.0 == condition) {
            yes = inner;
        }
        if let Some((_, _, inner)) = self.as_select(no).filter(|select| select.0 == condition) {
            no = inner;
        }
        (yes, no) = (if yes == condition { Self::TRUE } else { yes }, if no == condition { Self::FALSE } else { no });
        match (condition, yes, no) {
            (Self::TRUE, ..) => yes,
            (Self::FALSE, ..) => no,
            (_, Self::TRUE, Self::FALSE) => condition,
            _ if yes == no => yes,
            _ => self.intern(Node::Apply(Op::Select, vec![condition, yes, no]), self.ty(yes), None),
        }
    }

    /// The value that is a NaN exactly when `float` is.
    pub fn nan_source(&self, float: Id) -> Id {
        match self.applied(float) {
            Some((Op::FNeg | Op::FPExt | Op::Intrinsic("llvm.fabs", _), &[inner])) => self.nan_source(inner),
            _ => float,
        }
    }

    /// Whether a float is a NaN.
    pub fn is_nan(&mut self, float: Id) -> Id {
        let source = self.nan_source(float);
        match (self.as_constant(source), self.ty(source).bits()) {
            (Some(bits), 32) => Self::truth(f32::from_bits(bits as u32).is_nan()),
            (Some(bits), _) => Self::truth(f64::from_bits(bits).is_nan()),
            (None, _) => self.raw_compare(Order::Float, Outcomes::UNORDERED, source, source),
        }
    }

    /// Whether two values of one type are equal bit for bit.
    pub fn same_bits(&mut self, left: Id, right: Id) -> Id {
        let (ty, integer) = (self.ty(left), self.ty(left).int(self.ty(left).bits()));
        let [left, right] =
            [left, right].map(|id| if ty.is_float() { self.apply(Op::BitCast, integer, &[id]) } else { id });
        self.compare(Order::Either, Outcomes::EQUAL, left, right)
    }

    fn raw_compare(&mut self, order: Order, outcomes: Outcomes, left: Id, right: Id) -> Id {
        self.intern(Node::Apply(Op::Compare(order, outcomes), vec![left, right]), self.ty(Self::TRUE), None)
    }

    /// Whether `left` and `right` compare with one of the outcomes.
    pub fn compare(&mut self, order: Order, outcomes: Outcomes, left: Id, right: Id) -> Id {
        let ordered = Outcomes::all() - Outcomes::UNORDERED;
        let is_float = order == Order::Float;
        if if is_float { outcomes.contains(Outcomes::UNORDERED) } else { outcomes.bits().count_ones() > 1 } {
            let opposite = self.compare(order, ordered - outcomes, left, right);
            return self.not(opposite);
        }
        if outcomes.is_empty() || left == right && !outcomes.contains(Outcomes::EQUAL) {
            return Self::FALSE;
        }
        if is_float && (outcomes == ordered || left == right) {
            let nans = [self.is_nan(left), self.is_nan(right)];
            let unordered = self.any(nans);
            return self.not(unordered);
        }
        if left == right {
            return Self::TRUE;
        }
        if !is_float && self.is_beyond_all(order, outcomes, left, right) {
            return Self::FALSE;
        }
        if left > right {
            return self.compare(order, outcomes.swapped(), right, left);
        }
        if !is_float && let Some(folded) = self.compare_constant_arms(order, outcomes, left, right) {
            return folded;
        }
        self.raw_compare(if is_float || outcomes.is_ordering() { order } else { Order::Either }, outcomes, left, right)
    }

    /// Whether an integer is to be less than the least of its type, or greater than the greatest.
    fn is_beyond_all(&self, order: Order, outcomes: Outcomes, left: Id, right: Id) -> bool {
        let (lesser, greater) = if outcomes == Outcomes::LESS { (left, right) } else { (right, left) };
        let is_end = |id: Id, extreme: Extreme| {
            self.as_constant(id).is_some_and(|bits| worst(order, extreme, self.ty(id)).constant_bits() == Some(bits))
        };
        outcomes.is_ordering()
            && order != Order::Either
            && (is_end(lesser, Extreme::Min) || is_end(greater, Extreme::Max))
    }

    /// Folds a compare of integer constants, also through the selects that a three-way comparison leaves.
    fn compare_constant_arms(&mut self, order: Order, outcomes: Outcomes, left: Id, right: Id) -> Option<Id> {
        let is_constant = |id: Id| self.as_constant(id).is_some() || self.as_select(id).is_some();
        if !(is_constant(left)
            && is_constant(right)
            && self.arms(left).union(&self.arms(right)).all(|&arm| is_constant(arm)))
        {
            return None;
        }
        for (subject, other, outcomes) in [(left, right, outcomes), (right, left, outcomes.swapped())] {
            if let Some((condition, yes, no)) = self.as_select(subject) {
                self.as_constant(other).filter(|_| self.arms(subject).len() <= 9)?;
                let [yes, no] = [yes, no].map(|arm| self.compare(order, outcomes, arm, other));
                return Some(self.select(condition, yes, no));
            }
        }
        let flip = if order == Order::Signed { 1 << (self.ty(left).bits() - 1) } else { 0 };
        let (left, right) = (self.as_constant(left)? ^ flip, self.as_constant(right)? ^ flip);
        Some(Self::truth(outcomes == if left < right { Outcomes::LESS } else { Outcomes::GREATER }))
    }

    /// An operation with the result type `ty`.
    pub fn apply(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        let zero = |id: Id| self.as_constant(id) == Some(0);
        match (op, operands) {
            (Op::Select, &[condition, yes, no]) => self.select(condition, yes, no),
            (Op::Compare(order, outcomes), &[left, right]) => self.compare(order, outcomes, left, right),
            (Op::And, &[left, right]) if ty.is_bool() => self.and(left, right),
            (Op::Or, &[left, right]) if ty.is_bool() => self.or(left, right),
            (Op::Xor, &[left, right]) if ty.is_bool() => {
                let opposite = self.not(right);
                self.select(left, opposite, right)
            }
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Offset, &[left, right]) if zero(right) => left,
            (Op::Add | Op::Or | Op::Xor, &[left, right]) if zero(left) => right,
            (Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Pick(..), &[left, right]) if left > right => {
                self.apply(op, ty, &[right, left])
            }
            (Op::Offset, &[pointer, more]) if self.as_anchored(pointer).is_some() && self.scev(more).is_some() => {
                let (anchor, bytes) = (self.operands(pointer)[0], self.operands(pointer)[1]);
                if self.scev(bytes).is_none() {
                    return self.arithmetic(op, ty, operands);
                }
                let total = self.apply(Op::Add, self.ty(bytes), &[bytes, more]);
                self.apply(op, ty, &[anchor, total])
            }
            (Op::Shl, &[value, count]) if self.as_constant(count).is_some_and(|count| count < ty.bits().into()) => {
                let factor = self.constant(ty, 1 << self.as_constant(count).unwrap_or(0));
                self.apply(Op::Mul, ty, &[value, factor])
            }
            (Op::Pick(order, extreme), &[left, right]) if self.mixes(left, right) => {
                let (held, challenger) = self.held_first(left, right);
                let wins = self.compare(order, extreme.better(), challenger, held);
                self.select(wins, challenger, held)
            }
            (Op::Intrinsic(name @ ("llvm.scmp" | "llvm.ucmp"), _), &[left, right]) => {
                let order = if name == "llvm.scmp" { Order::Signed } else { Order::Unsigned };
                [(Outcomes::GREATER, 1), (Outcomes::LESS, u64::MAX)].into_iter().fold(
                    self.constant(ty, 0),
                    |rest, case| {
                        let (holds, result) = (self.compare(order, case.0, left, right), self.constant(ty, case.1));
                        self.select(holds, result, rest)
                    },
                )
            }
            (Op::IntToPtr, &[integer]) if ty.is_pointer() && self.pointers.contains_key(&integer) => {
                self.pointers[&integer]
            }
            (Op::Trunc | Op::BitCast, &[value]) if self.undoes(op, ty, value) => self.operands(value)[0],
            _ => self.arithmetic(op, ty, operands),
        }
    }

    /// Whether the pair depends on the iteration and on the state.
    pub fn mixes(&self, left: Id, right: Id) -> bool {
        (self.moves(left) || self.moves(right)) && self.states(left) | self.states(right) != 0
    }

    /// The two operands of a min or max, first the one that should stay on a tie.
    pub fn held_first(&self, left: Id, right: Id) -> (Id, Id) {
        let rank = |id: Id| (self.states(id) == 0, self.moves(id));
        if rank(left) <= rank(right) { (left, right) } else { (right, left) }
    }

    fn undoes(&self, op: Op, ty: Type, value: Id) -> bool {
        self.applied(value).is_some_and(|(inner, operands)| {
            matches!((op, inner), (Op::Trunc, Op::ZExt | Op::SExt) | (Op::BitCast, Op::BitCast))
                && self.ty(operands[0]) == ty
        })
    }

    fn arithmetic(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        let opcode = if op == Op::Offset { Op::Add.opcode() } else { op.opcode() };
        let known: Option<Vec<Scev>> = operands.iter().map(|&operand| self.scev(operand)).collect();
        let scev = opcode.zip(known).and_then(|(opcode, known)| self.unit.combine(opcode, ty, &known));
        if let Some(constant) = scev.and_then(Scev::constant) {
            return self.constant(ty, constant as u64);
        }
        let affine = scev.and_then(|scev| self.affine(scev));
        affine.unwrap_or_else(|| self.intern(Node::Apply(op, operands.to_vec()), ty, scev))
    }
}
