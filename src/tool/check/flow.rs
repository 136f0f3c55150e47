//! Follows a function's arguments and loads to their uses, to guess what each of them is for.
//!
//! A wrong guess costs inputs and never a verdict: the original's own trace decides what is valid. That is why this
//! shares nothing with the analysis that it helps to check.

use crate::llvm::harness::{self, Symbol};
use crate::llvm::{IntPredicate, Opcode, Value};
use std::collections::{HashMap, HashSet};

/// More origins than this for one value are dropped, which keeps the analysis linear.
const MOST_ORIGINS: usize = 24;

/// The numbers `offset + k * stride`. A stride of 0 makes it a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Steps {
    pub offset: i64,
    pub stride: u64,
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Steps {
    const ANY: Self = Self { offset: 0, stride: 1 };

    /// One number.
    pub fn exactly(offset: i64) -> Self {
        Self { offset, stride: 0 }
    }

    fn or(self, other: Self) -> Self {
        Self { stride: gcd(gcd(self.stride, other.stride), self.offset.abs_diff(other.offset)), ..self }
    }

    fn plus(self, other: Self) -> Self {
        Self { offset: self.offset.wrapping_add(other.offset), stride: gcd(self.stride, other.stride) }
    }

    fn times(self, factor: i64) -> Self {
        Self { offset: self.offset.wrapping_mul(factor), stride: self.stride.saturating_mul(factor.unsigned_abs()) }
    }
}

/// What is known of one value. An *origin* is a parameter, a global or a load.
#[derive(Clone, PartialEq, Default, Debug)]
pub struct Fact {
    /// The origins that it points into.
    pub bases: Vec<Value>,
    /// The origins that it is computed from.
    pub numbers: Vec<Value>,
    /// Its value, or its distance from a base.
    pub steps: Steps,
    /// Whether it is computed from a loop's counter.
    counts: bool,
}

fn unite(origins: &mut Vec<Value>, more: &[Value]) {
    for origin in more {
        if origins.len() < MOST_ORIGINS && !origins.contains(origin) {
            origins.push(*origin);
        }
    }
}

impl Fact {
    fn origin(value: Value) -> Self {
        if value.ty().is_pointer() {
            Self { bases: vec![value], ..Self::default() }
        } else {
            Self { numbers: vec![value], steps: Steps::ANY, ..Self::default() }
        }
    }

    fn with(mut self, other: &Self, steps: Steps) -> Self {
        unite(&mut self.bases, &other.bases);
        unite(&mut self.numbers, &other.numbers);
        Self { steps, counts: self.counts | other.counts, ..self }
    }

    fn or(self, other: &Self) -> Self {
        let steps = self.steps.or(other.steps);
        self.with(other, steps)
    }
}

/// How the code uses an origin.
#[derive(Clone, Copy, Default, Debug)]
pub struct Uses {
    /// It is part of an address.
    pub indexes: bool,
    /// It is compared with a counter.
    pub bounds: bool,
    /// It scales a counter.
    pub scales: bool,
    /// It is an integer that is turned into a pointer.
    pub points: bool,
    /// It is a pointer that is compared with null.
    pub optional: bool,
}

/// The facts of a function and of everything that it calls.
#[derive(Default)]
pub struct Flow {
    /// The instructions of all those functions.
    pub instructions: Vec<Value>,
    /// The variables that they name.
    pub globals: Vec<Symbol>,
    /// Pointers that are compared or subtracted, and whether that is a test of equality.
    pub pairs: Vec<(Value, Value, bool)>,
    /// The constants that they compare with or start from.
    pub constants: Vec<Value>,
    uses: HashMap<Value, Uses>,
    facts: HashMap<Value, Fact>,
    parameters: Vec<Value>,
}

fn defined_callee(instruction: Value) -> Option<(Symbol, Vec<Value>)> {
    let (callee, arguments) = harness::called(instruction)?;
    Some((Symbol::of(callee).filter(|callee| callee.is_function() && callee.is_defined())?, arguments))
}

/// The amounts that are added to `phi` on the way from it to `value`, if that is all that happens.
fn increments(phi: Value, mut value: Value) -> Option<Vec<Value>> {
    let mut amounts = Vec::new();
    for _ in 0..16 {
        if !matches!(value.opcode()?, Opcode::LLVMAdd | Opcode::LLVMSub | Opcode::LLVMGetElementPtr) {
            return None;
        }
        let mut operands: Vec<_> = value.operands().collect();
        value = operands.remove(usize::from(operands.get(1) == Some(&phi)));
        amounts.extend(operands);
        if value == phi {
            return Some(amounts);
        }
    }
    None
}

impl Flow {
    /// Analyses `function`.
    pub fn of(function: Symbol) -> Self {
        let mut flow = Self { parameters: function.parameters(), ..Self::default() };
        flow.facts.extend(flow.parameters.iter().map(|&parameter| (parameter, Fact::origin(parameter))));
        let (mut pending, mut seen) = (vec![function], HashSet::from([function]));
        while let Some(function) = pending.pop() {
            for instruction in function.instructions() {
                flow.instructions.push(instruction);
                let callee = defined_callee(instruction).map(|(callee, _)| callee);
                pending.extend(callee.filter(|&callee| seen.insert(callee)));
                let variables = instruction.operands().filter_map(Symbol::of).filter(|symbol| symbol.is_variable());
                flow.globals.extend(variables.filter(|&global| seen.insert(global)));
            }
        }
        flow.facts.extend(flow.globals.iter().map(|global| (global.0, Fact::origin(global.0))));
        let instructions = flow.instructions.clone();
        // Facts only grow, so stopping early loses precision and nothing else.
        for _ in 0..32 {
            if instructions.iter().filter(|&&instruction| flow.visit(instruction)).count() == 0 {
                break;
            }
        }
        instructions.iter().for_each(|&instruction| flow.note_uses(instruction));
        flow
    }

    /// What is known of `value`.
    pub fn fact(&self, value: Value) -> Fact {
        self.known(value).unwrap_or_default()
    }

    /// How `origin` is used.
    pub fn uses(&self, origin: Value) -> Uses {
        self.uses.get(&origin).copied().unwrap_or_default()
    }

    /// Whether `origin` is loaded from an address that varies.
    fn is_streamed(&self, origin: Value) -> bool {
        origin.is(Opcode::LLVMLoad) && self.fact(origin.operand(0)).steps.stride != 0
    }

    fn known(&self, value: Value) -> Option<Fact> {
        let constant = || Fact { steps: Steps::exactly(value.signed_constant().unwrap_or(0)), ..Fact::default() };
        self.facts.get(&value).cloned().or_else(|| value.opcode().is_none().then(constant))
    }

    fn learn(&mut self, value: Value, fact: Fact) -> bool {
        let old = self.facts.get(&value);
        let new = old.map_or_else(|| fact.clone(), |old| old.clone().or(&fact));
        old != Some(&new) && self.facts.insert(value, new).is_none_or(|_| true)
    }

    /// Brings the facts of an instruction up to date, and says whether any changed.
    fn visit(&mut self, instruction: Value) -> bool {
        if let Some((callee, arguments)) = defined_callee(instruction) {
            let mut changed = false;
            for (parameter, argument) in callee.parameters().into_iter().zip(arguments) {
                changed |= self.known(argument).is_some_and(|fact| self.learn(parameter, fact));
            }
            let returned = self.facts.get(&callee.0).cloned();
            return changed | returned.is_some_and(|fact| self.learn(instruction, fact));
        }
        if instruction.is(Opcode::LLVMRet) {
            // What a function returns is kept under the function itself.
            let fact = instruction.operands().next().and_then(|value| self.known(value));
            return fact.zip(harness::owner(instruction)).is_some_and(|(fact, owner)| self.learn(owner.0, fact));
        }
        // A callee's parameter has no fact until a call gives it one.
        let waits = instruction.operands().any(|value| value.is_parameter() && !self.facts.contains_key(&value));
        !waits && self.derive(instruction).is_some_and(|fact| self.learn(instruction, fact))
    }

    fn derive(&self, instruction: Value) -> Option<Fact> {
        use Opcode::*;
        let operand = |index| self.known(instruction.operand(index));
        let constant = || instruction.operand(1).signed_constant();
        let either =
            |values: Vec<Value>| values.into_iter().filter_map(|value| self.known(value)).reduce(|a, b| a.or(&b));
        let mixed = || {
            let facts = instruction.operands().filter_map(|value| self.known(value));
            facts.fold(Fact { steps: Steps::ANY, ..Fact::default() }, |all, fact| all.with(&fact, Steps::ANY))
        };
        let stepped = |fact: Fact, steps: &dyn Fn(Steps) -> Steps| Fact { steps: steps(fact.steps), ..fact };
        Some(match instruction.opcode()? {
            LLVMLoad => Fact::origin(instruction),
            LLVMExtractValue if self.parameters.contains(&instruction.operand(0)) => Fact::origin(instruction),
            LLVMStore | LLVMAlloca | LLVMICmp | LLVMFCmp | LLVMBr => Fact::default(),
            LLVMPHI => {
                let counts = instruction.operands().any(|value| increments(instruction, value).is_some());
                let fact = either(instruction.operands().collect())?;
                Fact { counts: fact.counts | counts, ..fact }
            }
            LLVMSelect => either(instruction.operands().skip(1).collect())?,
            LLVMIntToPtr if operand(0)?.numbers == [instruction.operand(0)] => {
                Fact { bases: vec![instruction.operand(0)], ..Fact::default() }
            }
            LLVMZExt | LLVMSExt | LLVMTrunc | LLVMFreeze | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast => operand(0)?,
            LLVMGetElementPtr => {
                let Some((offset, terms)) = instruction.gep_offset() else { return Some(mixed()) };
                let mut fact = stepped(operand(0)?, &|steps| steps.plus(Steps::exactly(offset)));
                for (index, scale) in terms {
                    let index = Fact { bases: Vec::new(), ..self.known(index)? };
                    let steps = fact.steps.plus(index.steps.times(scale.signed_constant()?));
                    fact = fact.with(&index, steps);
                }
                fact
            }
            LLVMAdd | LLVMOr => {
                let (left, right) = (operand(0)?, operand(1)?);
                let steps = left.steps.plus(right.steps);
                left.with(&right, steps)
            }
            LLVMSub => {
                let (left, right) = (operand(0)?, operand(1)?);
                let steps = left.steps.plus(right.steps.times(-1));
                let fact = left.with(&right, steps);
                if right.bases.is_empty() { fact } else { Fact { bases: Vec::new(), steps: Steps::ANY, ..fact } }
            }
            LLVMMul if constant().is_some() => stepped(operand(0)?, &|steps| steps.times(constant().unwrap_or(1))),
            LLVMShl if constant().is_some() => {
                stepped(operand(0)?, &|steps| steps.times(1i64.wrapping_shl(constant().unwrap_or(0) as u32)))
            }
            LLVMAnd if constant().is_some_and(|mask| mask != 0) => {
                Fact { steps: Steps { offset: 0, stride: 1 << constant()?.trailing_zeros() }, ..operand(0)? }
            }
            _ => mixed(),
        })
    }

    fn mark(&mut self, origins: &[Value], mark: fn(&mut Uses)) {
        origins.iter().for_each(|&origin| mark(self.uses.entry(origin).or_default()));
    }

    fn note_pair(&mut self, left: &Fact, right: &Fact, equality: bool) {
        if let ([left], [right]) = (&left.bases[..], &right.bases[..]) {
            self.pairs.push((*left, *right, equality));
        }
    }

    fn note_uses(&mut self, instruction: Value) {
        use Opcode::*;
        let Some(opcode) = instruction.opcode() else { return };
        if matches!(opcode, LLVMICmp | LLVMFCmp | LLVMPHI | LLVMSwitch) {
            let cases = if opcode == LLVMSwitch { instruction.cases() } else { Vec::new() };
            self.constants.extend(instruction.operands().chain(cases).filter(|value| value.constant_bits().is_some()));
        }
        match opcode {
            LLVMGetElementPtr => {
                for index in instruction.operands().skip(1) {
                    self.mark(&self.fact(index).numbers, |uses| uses.indexes = true);
                }
            }
            LLVMIntToPtr => self.mark(&[instruction.operand(0)], |uses| uses.points = true),
            LLVMPHI => {
                for amount in instruction.operands().filter_map(|value| increments(instruction, value)).flatten() {
                    let numbers = self.fact(amount).numbers;
                    if !numbers.iter().any(|&origin| self.is_streamed(origin)) {
                        self.mark(&numbers, |uses| uses.scales = true);
                    }
                }
            }
            LLVMICmp | LLVMSub | LLVMMul => {
                let (left, right) = (self.fact(instruction.operand(0)), self.fact(instruction.operand(1)));
                let both = left.clone().or(&right);
                let counted = both.counts && !both.numbers.iter().any(|&origin| self.is_streamed(origin));
                match opcode {
                    LLVMMul if counted => {
                        self.mark(if left.counts { &right.numbers } else { &left.numbers }, |uses| uses.scales = true);
                    }
                    LLVMSub => self.note_pair(&left, &right, false),
                    LLVMICmp => {
                        let equality = matches!(instruction.int_predicate(), IntPredicate::EQ | IntPredicate::NE);
                        self.note_pair(&left, &right, equality);
                        if counted {
                            self.mark(&both.numbers, |uses| uses.bounds = true);
                        }
                        if instruction.operand(1) == instruction.ty().pointer().zero() {
                            self.mark(&[instruction.operand(0)], |uses| uses.optional = true);
                        }
                    }
                    _ => {}
                }
            }
            _ => {
                for access in super::access::accesses(instruction).into_iter().filter_map(|access| access.length) {
                    self.mark(&self.fact(access).numbers, |uses| uses.bounds = true);
                }
            }
        }
    }
}
