//! Gives each instruction of a nest its node.

use super::graph::{Form, Graph, Level, Node, OUTER, Spread, is_index};
use super::hazards::{self, Cause, Hazard};
use super::model::{Cell, Model, Reference};
use super::polynomial::Id;
use crate::llvm::{Opcode, Unit, Value};
use crate::vector::{Extreme, Op, Order, Pin, Refusal, Target, rounding};

/// How many instructions in front of the nest an invariant is followed through.
const MOST_LINKS: u32 = 6;

/// The refusal of an exit that cannot be ruled out before the nest starts.
pub const ENDS_EARLY: Refusal = Refusal::SideBySide("a loop may end early, so that lanes would read too much");

/// One reading of a nest.
pub struct Reader<'a> {
    pub unit: &'a Unit,
    pub target: &'a Target,
    pub graph: &'a mut Graph,
    /// What the last reading has found.
    pub before: &'a Model,
    pub model: Model,
    /// The loop that is being read.
    pub level: Level,
    /// Whether the original surely gets here, if the invariant facts so far hold.
    pub is_sure: bool,
    /// Whether an invariant has been loaded that an earlier store may have changed.
    pub has_doubt: bool,
}

impl Reader<'_> {
    pub fn cell(&mut self, index: usize, store: Reference) -> Cell {
        let (value, is_written) = (self.graph.given(store.ty.zero()), self.graph.truth(false));
        self.model.cells.get(&index).copied().unwrap_or(Cell { store, value, is_written })
    }

    pub fn choose(&mut self, mask: Option<Id>, yes: Id, no: Id) -> Id {
        mask.map_or(yes, |mask| self.graph.apply(Op::Select, self.graph[yes].ty, &[mask, yes, no]))
    }

    pub fn scalar(&mut self, instruction: Value) -> Id {
        self.graph.symbol(Node::Scalar(instruction), instruction.ty(), self.level, Spread::Varying)
    }

    /// `value` as the current loop sees it.
    pub fn operand(&mut self, value: Value) -> Id {
        let Some(&(mut id)) = self.model.values.get(&value) else {
            let is_inside = self.graph.levels[OUTER].subject.defines(value);
            return if is_inside { self.scalar(value) } else { self.outside(value, MOST_LINKS) };
        };
        while !self.graph.is_within(self.level, self.graph[id].level) {
            id = self.graph.after(id, self.graph[id].level);
        }
        id
    }

    /// An invariant, without the constants and extensions that LLVM has moved out of the nest.
    fn outside(&mut self, value: Value, links: u32) -> Id {
        let moving = value.operands().filter(|operand| operand.constant_bits().is_none()).count();
        let is_plain = value.is_signed_exact()
            || value.ty().bits() == 64
                && [Opcode::LLVMAdd, Opcode::LLVMShl, Opcode::LLVMMul, Opcode::LLVMGetElementPtr]
                    .into_iter()
                    .any(|opcode| value.is(opcode));
        let is_linked = links > 0 && is_plain && (moving == 1 || moving == 2 && value.ty().is_pointer());
        let found = is_linked.then(|| self.operation(value, |own, operand| own.outside(operand, links - 1))).flatten();
        found.filter(|&id| self.graph[id].node == Node::Formula).unwrap_or_else(|| self.graph.given(value))
    }

    pub fn instruction(&mut self, instruction: Value, mask: Option<Id>) -> Result<Id, Refusal> {
        if instruction.is_volatile_or_atomic() {
            return Err(Refusal::VolatileOrAtomic);
        }
        match instruction.opcode() {
            // A hazard is tested at the end of a turn, when this would have been read.
            Some(Opcode::LLVMLoad) if self.model.hazards.iter().any(|own| own.cause == Cause::Break(self.level)) => {
                return Err(ENDS_EARLY);
            }
            Some(Opcode::LLVMLoad) => return Ok(self.load(instruction, mask)),
            Some(Opcode::LLVMStore) => self.store(instruction, mask)?,
            _ if instruction.is_hint() => {}
            Some(Opcode::LLVMCall) if instruction.has_side_effects() || !instruction.can_duplicate() => {
                return Err(Refusal::Call(instruction.describe()));
            }
            _ if instruction.has_side_effects() || instruction.is(Opcode::LLVMAlloca) => return Err(Refusal::Effect),
            _ => {}
        }
        Ok(self.operation(instruction, Self::operand).unwrap_or_else(|| self.scalar(instruction)))
    }

    /// The node of an instruction that has a vector form.
    fn operation(&mut self, instruction: Value, lift: impl Fn(&mut Self, Value) -> Id) -> Option<Id> {
        let (ty, word) = (instruction.ty(), self.graph.word);
        if instruction.is(Opcode::LLVMGetElementPtr) && ty.is_pointer() {
            let (constant, indexes) = instruction.gep_offset()?;
            let mut bytes = self.graph.given(word.constant(constant as u64));
            for (index, scale) in indexes {
                let (mut index, scale) = (lift(self, index), self.graph.given(scale));
                if Some(self.graph[index].ty).filter(|&ty| is_index(ty))? != word {
                    index = self.graph.apply(Op::SExt, word, &[index]);
                }
                let scaled = self.graph.apply(Op::Mul, word, &[index, scale]);
                bytes = self.graph.apply(Op::Add, word, &[bytes, scaled]);
            }
            let base = lift(self, instruction.operand(0));
            return Some(self.graph.apply(Op::Offset, ty, &[base, bytes]));
        }
        // No node is poison. But one that counts on a flag would differ from its own extension.
        if instruction.is(Opcode::LLVMFreeze) {
            let id = lift(self, instruction.operand(0));
            let zero = (ty.is_int() && self.graph[id].form.is_some()).then(|| self.graph.given(ty.zero()));
            return Some(zero.map_or(id, |zero| self.graph.apply(Op::Add, ty, &[id, zero])));
        }
        if let Some(extreme) = float_pick(instruction) {
            let operands = [0, 1].map(|index| lift(self, instruction.operand(index)));
            let picked = self.graph.apply(Op::Pick(Order::Float, extreme), ty, &operands);
            if !instruction.fast_math().ignores_nan_and_zero_sign {
                (self.graph[picked].spread == Spread::Varying).then_some(())?;
                let condition = hazards::of_pick(self.graph, operands);
                self.model.hazards.push(Hazard { condition, cause: Cause::Pick(picked) });
            }
            return Some(picked);
        }
        let (op, operands) = Op::of(instruction)?;
        let operands: Vec<Id> = operands.into_iter().map(|operand| lift(self, operand)).collect();
        let (op, pin) = (if instruction.is_disjoint_or() { Op::Add } else { op }, Pin::of(instruction, self.target));
        Some(match op {
            Op::Select => self.graph.apply(op, ty, &operands),
            // Whether a row is empty is the same for all rows.
            Op::Compare(order, outcomes) if order != Order::Float && !outcomes.is_ordering() => {
                let (left, right) = (operands[0], operands[1]);
                let polynomial = self.graph.polynomial(left) - self.graph.polynomial(right);
                if self.graph[left].spread == Spread::Invariant
                    || !self.graph.is_invariant(&polynomial)
                    || self.graph[left].ty.is_bool()
                {
                    return Some(self.graph.apply(op, ty, &operands));
                }
                let number = word.int(self.graph[left].ty.bits());
                let sides =
                    [self.graph.formula(Form { polynomial, is_exact: false }, number), self.graph.given(number.zero())];
                self.graph.apply(op, ty, &sides)
            }
            // That is how LLVM spells the first step of an unrolled search.
            Op::ZExt if self.graph[operands[0]].ty.is_bool() => {
                let [one, zero] = [1, 0].map(|number| self.graph.given(ty.constant(number)));
                self.graph.apply(Op::Select, ty, &[operands[0], one, zero])
            }
            _ if pin == Some(Pin::Fused) => self.graph.apply(rounding::FUSED, ty, &operands),
            _ => {
                let result = self.graph.flagged(op, ty, &operands, instruction.is_signed_exact());
                if pin.is_some() { self.graph.apply(rounding::FENCE, ty, &[result]) } else { result }
            }
        })
    }

    fn load(&mut self, instruction: Value, mask: Option<Id>) -> Id {
        let (address, ty) = (self.operand(instruction.operand(0)), instruction.ty());
        if !(ty.is_lane() || ty.is_pointer()) || !self.graph[address].ty.is_pointer() {
            return self.scalar(instruction);
        }
        let index = self.before.cell_of.get(&instruction);
        let (moves, spread) = (self.graph[address].level, self.graph[address].spread);
        let is_fixed = spread == Spread::Invariant && mask.is_none() && index.is_none() && self.may_load_first(address);
        let spread = match spread {
            _ if is_fixed => Spread::Invariant,
            Spread::Invariant | Spread::Uniform => Spread::Uniform,
            _ => Spread::Varying,
        };
        let level = mask.map_or(moves, |mask| moves.max(self.graph[mask].level));
        let loaded = self.graph.symbol(Node::Load { address, mask }, ty, level, spread);
        let may_be_stored = |store: &Reference| !self.unit.never_overlap(store.instruction, instruction);
        self.has_doubt |= is_fixed && self.model.stores.iter().any(may_be_stored);
        self.model.loads.push((loaded, Reference { instruction, address, ty }));
        match index.and_then(|index| self.model.cells.get(index)) {
            Some(&Cell { value, is_written, .. }) => self.choose(Some(is_written), value, loaded),
            None => loaded,
        }
    }

    /// Whether an invariant address may be read before the nest starts, and before any test of overlap.
    fn may_load_first(&self, address: Id) -> bool {
        let is_loaded = |id: Id| matches!(self.graph[id].node, Node::Load { .. });
        let is_counted = |id: Id| matches!(self.graph[id].node, Node::Last(_));
        self.is_sure
            && !self.graph.cone([address]).into_iter().any(|id| is_counted(id) || self.has_doubt && is_loaded(id))
    }

    fn store(&mut self, instruction: Value, mask: Option<Id>) -> Result<(), Refusal> {
        let [value, address] = [0, 1].map(|index| self.operand(instruction.operand(index)));
        let store = Reference { instruction, address, ty: self.graph[value].ty };
        if store.ty.bits() == 0 || !self.graph[address].ty.is_pointer() {
            return Err(Refusal::Effect);
        }
        self.model.stores.push(store);
        if let Some(&index) = self.before.cell_of.get(&instruction) {
            let (cell, always) = (self.cell(index, store), self.graph.truth(true));
            let is_first = self.graph.constant(cell.is_written) == Some(0);
            let value = if is_first { value } else { self.choose(mask, value, cell.value) };
            let is_written = mask.filter(|_| is_first).unwrap_or_else(|| self.choose(mask, always, cell.is_written));
            self.model.cells.insert(index, Cell { value, is_written, ..cell });
        }
        Ok(())
    }
}

/// The end that `fmin` or `fmax` picks.
fn float_pick(instruction: Value) -> Option<Extreme> {
    let name = instruction.intrinsic().filter(|_| instruction.ty().is_float())?;
    [("llvm.minnum", Extreme::Min), ("llvm.maxnum", Extreme::Max)]
        .into_iter()
        .find(|own| own.0 == name)
        .map(|own| own.1)
}
