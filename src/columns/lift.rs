//! Turns a nest into a graph: branches into selects, counters into formulas, and stored results into variables.
//!
//! Whether a phi is a counter shows only at the end of its loop. So the nest is read several times, each time with
//! what the last has learned, until nothing new comes up.

use super::candidate::instructions;
use super::graph::{Form, Graph, Level, Node, OUTER, Spread, is_index};
use super::hazards::{self, Cause, Hazard};
use super::polynomial::Id;
use crate::llvm::{Block, Branch, Loop, Opcode, Type, Unit, Value};
use crate::vector::{Extreme, Op, Order, Pin, Refusal, Target, rounding};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const MOST_READINGS: usize = 8;
/// How many instructions in front of the nest an invariant is followed through.
const MOST_LINKS: u32 = 6;

/// A condition and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    pub condition: Id,
    pub holds: bool,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub struct Reference {
    pub instruction: Value,
    pub address: Id,
    pub ty: Type,
}

/// An address that stays the same during an outer iteration, and that is stored to.
#[derive(Clone, Copy)]
pub struct Cell {
    /// Its first store.
    pub store: Reference,
    pub value: Id,
    /// Whether it has been stored to.
    pub is_written: Id,
}

/// A nest as a graph. A mask of `None` is true in all lanes.
#[derive(Default)]
pub struct Model {
    /// The node of each instruction.
    pub values: FxHashMap<Value, Id>,
    /// The block that ends each turn of each loop. Any other back edge is behind a branch that is assumed.
    pub latches: BTreeMap<Level, Block>,
    /// What keeps each loop going.
    pub repeats: BTreeMap<Level, Fact>,
    /// What keeps the nest from leaving early or skipping an inner loop, in the order of the program.
    pub assumed: Vec<Fact>,
    /// The blocks whose branches those are, each with the successor that it takes.
    pub settled: Vec<(Block, Block)>,
    /// The inner loops that only some iterations enter.
    pub conditional: Vec<Level>,
    pub hazards: Vec<Hazard>,
    /// Each load, with its node.
    pub loads: Vec<(Id, Reference)>,
    pub stores: Vec<Reference>,
    /// The cells at the end of the iteration.
    pub cells: BTreeMap<usize, Cell>,
    /// The cell of each load and store that has one.
    pub cell_of: FxHashMap<Value, usize>,
    /// The values of inner loops that are used behind them.
    pub escaping: Vec<Id>,
    /// The counters among the phis of all loops, and their steps.
    pub counters: FxHashMap<Value, Form>,
}

impl Model {
    /// Whether a hazard may end an inner loop, so that its later turns are not sure.
    pub fn may_break(&self) -> bool {
        self.hazards.iter().any(|own| matches!(own.cause, Cause::Break(_)))
    }
}

struct Reader<'a> {
    unit: &'a Unit,
    target: &'a Target,
    graph: &'a mut Graph,
    /// What the last reading has found.
    before: &'a Model,
    model: Model,
    /// The loop that is being read.
    level: Level,
    /// Whether the original surely gets here, if the invariant facts so far hold.
    is_sure: bool,
    /// Whether an invariant has been loaded that an earlier store may have changed.
    has_doubt: bool,
}

/// The refusal of an exit that cannot be ruled out before the nest starts.
pub const ENDS_EARLY: Refusal = Refusal::SideBySide("a loop may end early, so that lanes would read too much");
const IRREGULAR: Refusal = Refusal::SideBySide("a loop has a switch, or is not tested at its end");

/// Reads the nest of `graph`.
pub fn lift(unit: &Unit, target: &Target, graph: &mut Graph) -> Result<Model, Refusal> {
    let mut before = Model::default();
    for _ in 0..MOST_READINGS {
        let model = Model::default();
        let mut reader =
            Reader { unit, target, graph, before: &before, model, level: OUTER, is_sure: true, has_doubt: false };
        reader.read_loop(None)?;
        reader.find_cells();
        let model = reader.model;
        if model.counters == before.counters && model.cell_of == before.cell_of {
            return Ok(model);
        }
        before = model;
    }
    Err(Refusal::TooComplex)
}

impl Reader<'_> {
    fn subject(&self) -> Loop {
        self.graph.levels[self.level].subject
    }

    /// Reads the current loop, which the lanes of `mask` enter. Returns the block behind it.
    fn read_loop(&mut self, mask: Option<Id>) -> Result<Block, Refusal> {
        let (subject, level) = (self.subject(), self.level);
        let mut phis = Vec::new();
        for phi in subject.header().phis() {
            let entries: Vec<_> = phi.incoming().filter(|&(_, from)| !subject.contains(from)).collect();
            let [(start, _)] = entries[..] else { return Err(Refusal::ControlFlow) };
            let start = self.operand(start);
            let own = self.carry_phi(phi, start);
            self.model.values.insert(phi, own);
            phis.push((phi, own, start));
        }
        let cells = self.carry_cells();
        let latch = self.read_body(mask)?;
        let Branch::If { condition, yes, no } = latch.branch() else { return Err(IRREGULAR) };
        let exit = [yes, no].into_iter().find(|&next| !subject.contains(next)).ok_or(IRREGULAR)?;
        self.model.latches.insert(level, latch);
        let repeats = Fact { condition: self.operand(condition), holds: exit == no };
        self.model.repeats.insert(level, repeats);
        for (phi, own, start) in phis {
            let next = self.operand(phi.incoming_from(latch).ok_or(Refusal::ControlFlow)?);
            if level != OUTER && !self.before.counters.contains_key(&phi) {
                self.graph.define(own, Node::Carried { start, next });
            }
            self.model.counters.extend(self.step(own, start, next).map(|step| (phi, step)));
        }
        for (index, [value, is_written]) in cells {
            let now = self.model.cells[&index];
            let [value, is_written] = [(value, now.value), (is_written, now.is_written)].map(|(own, next)| {
                if let Node::Carried { start, .. } = self.graph[own].node
                    && self.graph[own].level == level
                {
                    self.graph.define(own, Node::Carried { start, next });
                }
                self.graph.after(next, level)
            });
            self.model.cells.insert(index, Cell { value, is_written, ..now });
        }
        for own in instructions(subject).filter(|own| level != OUTER && own.users().any(|user| !subject.defines(user)))
        {
            if self.model.values.contains_key(&own) {
                let id = self.operand(own);
                self.model.escaping.push(self.graph.after(id, level));
            }
        }
        Ok(exit)
    }

    fn carry(&mut self, start: Id) -> Id {
        self.graph.fresh(Node::Carried { start, next: start }, self.graph[start].ty, self.level)
    }

    fn carry_phi(&mut self, phi: Value, start: Id) -> Id {
        let Some(step) = self.before.counters.get(&phi) else {
            return if self.level == OUTER { self.scalar(phi) } else { self.carry(start) };
        };
        let distance = step.polynomial.clone() * self.graph.levels[self.level].turn;
        let polynomial = self.graph.polynomial(start) + &distance;
        let is_exact = phi.ty().bits() == 64 || step.is_exact && self.graph.is_exact(start);
        let (op, ty) = if phi.ty().is_pointer() { (Op::Offset, self.graph.word) } else { (Op::Add, phi.ty()) };
        let distance = self.graph.formula(Form { polynomial: distance, is_exact: false }, ty);
        self.graph.with_form(op, phi.ty(), &[start, distance], Some(Form { polynomial, is_exact }))
    }

    /// What a phi grows by, if that is invariant. A phi may also follow another counter, one turn behind.
    fn step(&self, own: Id, start: Id, next: Id) -> Option<Form> {
        let (graph, turn) = (&self.graph, self.graph.levels[self.level].turn);
        let following = graph.polynomial(next);
        let behind = (following.with(turn, -1) == graph.polynomial(start)).then(|| following.step(turn));
        let mut steps = [Some(following - graph.polynomial(own)), behind].into_iter().flatten();
        let polynomial = steps.find(|step| is_index(graph[own].ty) && graph.is_invariant(step))?;
        Some(Form { polynomial, is_exact: graph.is_exact(next) })
    }

    /// Makes variables of the cells that the current loop stores to.
    fn carry_cells(&mut self) -> Vec<(usize, [Id; 2])> {
        let (mut carried, subject) = (Vec::new(), self.subject());
        for store in self.before.stores.iter().filter(|store| subject.defines(store.instruction)) {
            let Some(&index) = self.before.cell_of.get(&store.instruction) else { continue };
            if self.level == OUTER || carried.iter().any(|&(other, _)| other == index) {
                continue;
            }
            let cell = self.cell(index, *store);
            let stays_written = self.graph.constant(cell.is_written) == Some(1);
            let is_written = if stays_written { cell.is_written } else { self.carry(cell.is_written) };
            let value = self.carry(cell.value);
            self.model.cells.insert(index, Cell { value, is_written, ..cell });
            carried.push((index, [value, is_written]));
        }
        carried
    }

    fn cell(&mut self, index: usize, store: Reference) -> Cell {
        let (value, is_written) = (self.graph.given(store.ty.zero()), self.graph.truth(false));
        self.model.cells.get(&index).copied().unwrap_or(Cell { store, value, is_written })
    }

    /// Groups the loads and stores by the cell that they name.
    fn find_cells(&mut self) {
        let Self { graph, model, .. } = self;
        let place = |own: &Reference| (graph.polynomial(own.address), own.ty);
        for own in model.stores.iter().chain(model.loads.iter().map(|(_, load)| load)) {
            if graph[own.address].level == OUTER && own.ty.lanes().is_none() {
                let first = model.stores.iter().position(|store| place(store) == place(own));
                model.cell_of.extend(first.map(|index| (own.instruction, index)));
            }
        }
        model.cells.iter_mut().for_each(|(&index, cell)| cell.store = *model.stores.get(index).unwrap_or(&cell.store));
    }

    /// Reads a turn, and returns its latch.
    fn read_body(&mut self, entered: Option<Id>) -> Result<Block, Refusal> {
        let (subject, level) = (self.subject(), self.level);
        // The edges into blocks that are still to be read.
        let mut edges: Vec<(Block, Block, Option<Id>)> = Vec::new();
        for block in self.unit.loop_blocks(subject) {
            let incoming: Vec<_> = edges.extract_if(.., |edge| edge.1 == block).collect();
            if incoming.is_empty() && block != subject.header() {
                continue;
            }
            let mask = if edges.is_empty() { entered } else { self.any(incoming.iter().map(|edge| edge.2)) };
            if let Some(inner) = self.graph.levels.iter().position(|own| own.subject.header() == block)
                && inner != level
            {
                self.model.conditional.extend(mask.map(|_| inner));
                self.level = inner;
                let exit = self.read_loop(mask)?;
                self.level = level;
                edges.push((self.model.latches[&inner], exit, mask));
                continue;
            }
            for instruction in block.instructions().filter(|&own| own != block.terminator()) {
                let id = match instruction.opcode() {
                    Some(Opcode::LLVMPHI) if block == subject.header() => continue,
                    Some(Opcode::LLVMPHI) => self.join(instruction, &incoming)?,
                    _ => self.instruction(instruction, mask)?,
                };
                self.model.values.insert(instruction, id);
            }
            if block.successors().any(|next| next == subject.header()) {
                return if edges.is_empty() { Ok(block) } else { Err(Refusal::ControlFlow) };
            }
            edges.extend(self.leave(block, mask)?.into_iter().map(|(next, mask)| (block, next, mask)));
        }
        Err(Refusal::ControlFlow)
    }

    /// Where the lanes of `mask` go from `block`.
    fn leave(&mut self, block: Block, mask: Option<Id>) -> Result<Vec<(Block, Option<Id>)>, Refusal> {
        let (condition, yes, no) = match block.branch() {
            Branch::If { condition, yes, no } if yes != no => (self.operand(condition), yes, no),
            Branch::Always => return Ok(block.successors().map(|next| (next, mask)).collect()),
            _ if block.terminator().is(Opcode::LLVMInvoke) => return Err(Refusal::Call(block.terminator().describe())),
            _ => return Err(IRREGULAR),
        };
        let stays = [yes, no].map(|next| self.subject().contains(next));
        let (kept, left) = if stays[0] { (yes, no) } else { (no, yes) };
        if stays[0] != stays[1] && self.is_hazard(condition, stays[1], left) {
            let leaves = if stays[1] { condition } else { self.graph.not(condition) };
            let condition = self.both(mask, leaves).unwrap_or(leaves);
            self.model.hazards.push(Hazard { condition, cause: Cause::Break(self.level) });
            self.is_sure = false;
            return Ok(vec![(kept, mask)]);
        }
        let is_invariant = self.graph[condition].spread == Spread::Invariant;
        let is_steady = self.graph.as_compare(condition).is_some_and(|(left, right, _)| {
            self.graph.is_invariant(&(self.graph.polynomial(left) - self.graph.polynomial(right)))
        });
        let holds = match [yes, no].map(|next| self.loops_ahead(next)) {
            _ if stays[0] != stays[1] => stays[0],
            [first, second] if first != second && (is_invariant || is_steady) => first > second,
            _ => {
                let otherwise = self.graph.not(condition);
                return Ok(vec![(yes, self.both(mask, condition)), (no, self.both(mask, otherwise))]);
            }
        };
        self.is_sure &= is_invariant && !self.has_doubt;
        self.model.assumed.push(Fact { condition, holds });
        self.model.settled.push((block, if holds { yes } else { no }));
        Ok(vec![(if holds { yes } else { no }, mask)])
    }

    /// Whether a way out of an innermost loop, which is taken where `condition` is `value`, can be a hazard.
    fn is_hazard(&self, condition: Id, value: bool, target: Block) -> bool {
        let (graph, level) = (&*self.graph, self.level);
        let is_own = level != OUTER && graph[condition].level == level && graph[condition].spread == Spread::Varying;
        is_own
            && self.subject().is_innermost()
            && hazards::needs_nan(graph, condition, value)
            && hazards::rejoins(graph, level, target)
    }

    /// How many inner loops the rest of the turn may enter from `first` on.
    fn loops_ahead(&self, first: Block) -> usize {
        let (subject, mut reached, mut pending) = (self.subject(), Vec::new(), vec![first]);
        while let Some(block) = pending.pop().filter(|_| !subject.is_innermost()) {
            if subject.contains(block) && block != subject.header() && !reached.contains(&block) {
                reached.push(block);
                pending.extend(block.successors());
            }
        }
        self.graph.levels.iter().filter(|own| reached.contains(&own.subject.header())).count()
    }

    fn both(&mut self, mask: Option<Id>, condition: Id) -> Option<Id> {
        let ty = self.graph[condition].ty;
        Some(mask.map_or(condition, |mask| self.graph.apply(Op::And, ty, &[mask, condition])))
    }

    fn any(&mut self, masks: impl Iterator<Item = Option<Id>>) -> Option<Id> {
        let masks: Vec<Id> = masks.collect::<Option<_>>()?;
        masks.into_iter().reduce(|left, right| self.graph.apply(Op::Or, self.graph[left].ty, &[left, right]))
    }

    fn choose(&mut self, mask: Option<Id>, yes: Id, no: Id) -> Id {
        mask.map_or(yes, |mask| self.graph.apply(Op::Select, self.graph[yes].ty, &[mask, yes, no]))
    }

    fn join(&mut self, phi: Value, incoming: &[(Block, Block, Option<Id>)]) -> Result<Id, Refusal> {
        let mut joined = None;
        for &(from, _, mask) in incoming {
            let own = self.operand(phi.incoming_from(from).ok_or(Refusal::ControlFlow)?);
            joined = Some(joined.map_or(own, |other| self.choose(mask, own, other)));
        }
        let fits = phi.ty().lanes().is_none() && (1..=64).contains(&phi.ty().bits());
        Ok(joined.filter(|_| fits).unwrap_or_else(|| self.scalar(phi)))
    }

    fn scalar(&mut self, instruction: Value) -> Id {
        self.graph.symbol(Node::Scalar(instruction), instruction.ty(), self.level, Spread::Varying)
    }

    /// `value` as the current loop sees it.
    fn operand(&mut self, value: Value) -> Id {
        let Some(&(mut id)) = self.model.values.get(&value) else {
            let is_inside = self.graph.levels[OUTER].subject.defines(value);
            return if is_inside { self.scalar(value) } else { self.outside(value, MOST_LINKS) };
        };
        while !self.graph.around(self.level).any(|open| open == self.graph[id].level) {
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

    fn instruction(&mut self, instruction: Value, mask: Option<Id>) -> Result<Id, Refusal> {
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
            _ if is_hint(instruction) => {}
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

/// Whether an instruction only tells LLVM something.
pub fn is_hint(instruction: Value) -> bool {
    instruction.intrinsic().is_some_and(|name| name == "llvm.assume" || name == "llvm.experimental.noalias.scope.decl")
}

/// The end that `fmin` or `fmax` picks.
fn float_pick(instruction: Value) -> Option<Extreme> {
    let name = instruction.intrinsic().filter(|_| instruction.ty().is_float())?;
    [("llvm.minnum", Extreme::Min), ("llvm.maxnum", Extreme::Max)]
        .into_iter()
        .find(|own| own.0 == name)
        .map(|own| own.1)
}
