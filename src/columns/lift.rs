//! Follows a nest's control flow: branches become selects, counters formulas, and stored results variables.
//!
//! Whether a phi is a counter shows only at the end of its loop. So the nest is read several times, each time with
//! what the last has learned, until nothing new comes up.

use super::candidate::instructions;
use super::graph::{Form, Graph, Node, OUTER, Spread, is_index};
use super::hazards::{self, Cause, Hazard};
use super::model::{Cell, Fact, Model, Reference};
use super::polynomial::Id;
use super::reader::Reader;
use crate::llvm::{Block, Branch, Loop, Opcode, Unit, Value};
use crate::vector::{Op, Refusal, Target};

const MOST_READINGS: usize = 8;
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

    fn join(&mut self, phi: Value, incoming: &[(Block, Block, Option<Id>)]) -> Result<Id, Refusal> {
        let mut joined = None;
        for &(from, _, mask) in incoming {
            let own = self.operand(phi.incoming_from(from).ok_or(Refusal::ControlFlow)?);
            joined = Some(joined.map_or(own, |other| self.choose(mask, own, other)));
        }
        let fits = phi.ty().lanes().is_none() && (1..=64).contains(&phi.ty().bits());
        Ok(joined.filter(|_| fits).unwrap_or_else(|| self.scalar(phi)))
    }
}
