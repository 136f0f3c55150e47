//! Turns a loop's instructions into a [`Model`].

use super::body::is_annotation;
use super::iteration::{Body, Carried, Change, Exit, Home, Model, Reference, Trap};
use super::nested::Nested;
use super::paths::Paths;
use super::quiet::{Quiet, is_square_root};
use crate::llvm::{Block, Branch, Loop, Opcode, Type, Value};
use crate::loops::graph::{Graph, Id, Node, States};
use crate::vector::{Extreme, Op, Order, Outcomes, Pin, Refusal, Target, is_min_or_max, rounding};
use rustc_hash::{FxHashMap, FxHashSet};

struct Lifter<'g, 'a> {
    graph: &'g mut Graph<'a>,
    body: &'g Body,
    quiet: &'g Quiet,
    model: Model,
    paths: Paths,
    values: FxHashMap<Value, Id>,
    /// When the current block runs.
    here: Id,
    /// When an exit in front of the current block is taken.
    exited: Id,
    obstacle: Option<Refusal>,
    target: Option<Target>,
    /// The instructions that may be poison where their vector form is a number.
    unsettled: FxHashSet<Value>,
}

/// Models the `live` instructions of the `quiet` blocks. The refusal beside the model names something in the loop that rules a rewrite
/// out; the model is then only good for telling whether the loop is a candidate.
pub fn lift(
    graph: &mut Graph,
    body: &Body,
    quiet: &Quiet,
    live: &FxHashSet<Value>,
    target: Option<Target>,
) -> Result<(Model, Option<Refusal>), Refusal> {
    let model = Model { unroll: 1, ..Model::default() };
    let (paths, values, unsettled) = Default::default();
    let mut lifter = Lifter {
        graph,
        body,
        quiet,
        model,
        paths,
        values,
        here: Graph::TRUE,
        exited: Graph::FALSE,
        obstacle: None,
        target,
        unsettled,
    };
    // An edge from a computed jump cannot be split, so such a loop cannot get a preheader.
    let is_plain = |block: Block| block.is_plain() || block.terminator().is(Opcode::LLVMInvoke);
    if !body.blocks[0].phis().next().is_some_and(|phi| phi.incoming().all(|edge| is_plain(edge.1))) {
        lifter.refuse(Refusal::ControlFlow);
    }
    lifter.check_work();
    lifter.declare_states()?;
    for &block in &quiet.blocks {
        lifter.lift_block(block, live)?;
    }
    for (index, phi) in body.carried.iter().enumerate() {
        lifter.model.changes[index].after = lifter.operand(phi.incoming_from(body.latch).ok_or(Refusal::ControlFlow)?);
    }
    Ok((lifter.model, lifter.obstacle))
}

/// The type that stands for `ty`. A pair of 32-bit lanes, as which a small struct is passed, is one integer.
fn modelled(ty: Type) -> Type {
    if ty.lanes() == Some(2) && ty.bits() == 32 && ty.scalar().is_lane() { ty.int(64) } else { ty }
}

impl Lifter<'_, '_> {
    fn refuse(&mut self, reason: Refusal) {
        self.obstacle.get_or_insert(reason);
    }

    /// Work is copied, and must round in the copy as it does in the original.
    fn check_work(&mut self) {
        let mut instructions = self.body.work.iter().flat_map(|block| block.instructions());
        let is_jump = |it: Value| matches!(it.opcode(), Some(Opcode::LLVMIndirectBr | Opcode::LLVMCallBr));
        if instructions.any(|instruction| !instruction.can_duplicate() || is_jump(instruction)) {
            self.refuse(Refusal::ControlFlow);
        }
        let Some(target) = self.target else { return };
        let is_summed = |it: Value| rounding::may_be_unfused(it, &target);
        let nested = self.graph.subject.inner_loops().into_iter().flat_map(Loop::blocks);
        let may_stop = |block: &Block| self.quiet.inners.iter().any(|it| it.may_stop && it.blocks.contains(block));
        if nested.filter(|block| !may_stop(block)).flat_map(Block::instructions).any(is_summed) {
            self.refuse(Refusal::Contraction);
        }
    }

    /// Whether `value` is `phi` at the end of every iteration that does no work.
    fn is_held(&self, phi: Value, value: Value, depth: u32) -> bool {
        let is_join = depth > 0 && value.is(Opcode::LLVMPHI) && value.block() != Some(self.body.blocks[0]);
        let edges = || value.incoming().filter(|edge| self.quiet.blocks.contains(&edge.1));
        let is_quiet = value.block().is_some_and(|block| self.quiet.blocks.contains(&block));
        value == phi || is_join && is_quiet && edges().all(|(own, _)| self.is_held(phi, own, depth - 1))
    }

    fn add_state(&mut self, home: Home, ty: Type) -> Result<Id, Refusal> {
        if self.model.changes.len() == States::BITS as usize {
            return Err(Refusal::TooComplex);
        }
        let state = self.graph.state(self.model.changes.len(), ty);
        self.model.changes.push(Change { home, before: state, after: state });
        Ok(state)
    }

    /// The state is the carried phis and every fixed address that the loop stores to.
    fn declare_states(&mut self) -> Result<(), Refusal> {
        for &phi in &self.body.carried {
            let state = self.add_state(Home::Phi(phi), modelled(phi.ty()))?;
            self.values.insert(phi, state);
            if self.quiet.has_work && phi.incoming_from(self.body.latch).is_some_and(|next| self.is_held(phi, next, 3))
            {
                self.graph.held |= self.graph.states(state);
            }
            self.model.phis.push(Carried { phi, value: state });
        }
        for store in
            self.quiet.blocks.iter().flat_map(|block| block.instructions()).filter(|at| at.is(Opcode::LLVMStore))
        {
            let ty = modelled(store.operand(0).ty());
            if let Some(address) = self.graph.unit.scev(store.operand(1)).and_then(|scev| self.graph.fixed(scev))
                && self.change_at(address, ty).is_none()
            {
                self.add_state(Home::Cell(address), ty)?;
            }
        }
        Ok(())
    }

    fn change_at(&self, address: Id, ty: Type) -> Option<usize> {
        self.model.changes.iter().position(|change| {
            matches!(change.home, Home::Cell(at) | Home::Element(at) if at == address)
                && self.graph.ty(change.before) == ty
        })
    }

    fn operand(&mut self, value: Value) -> Id {
        self.values.get(&value).copied().unwrap_or_else(|| {
            let outside = self.graph.invariant(value);
            self.as_modelled(outside)
        })
    }

    fn as_modelled(&mut self, id: Id) -> Id {
        let ty = self.graph.ty(id);
        if modelled(ty) == ty { id } else { self.graph.apply(Op::BitCast, modelled(ty), &[id]) }
    }

    fn lift_block(&mut self, block: Block, live: &FxHashSet<Value>) -> Result<(), Refusal> {
        let edges = if block == self.body.blocks[0] { Vec::new() } else { self.paths.enter(self.graph, block)? };
        self.here = self.paths.condition(self.graph, None, block);
        if let Some(inner) = self.quiet.inners.iter().find(|inner| inner.blocks[0] == block) {
            let (when, surely) = (self.here, self.graph.select(self.exited, Graph::FALSE, self.here));
            Nested { graph: self.graph, model: &mut self.model, inner, values: &mut self.values, when, surely }.lift();
        }
        for instruction in block.instructions().filter(|instruction| live.contains(instruction)) {
            if !instruction.can_duplicate() {
                self.refuse(Refusal::ControlFlow);
            }
            if instruction.is_volatile_or_atomic() {
                self.refuse(Refusal::VolatileOrAtomic);
            }
            if instruction == block.terminator() {
                self.lift_terminator(block)?;
            } else if instruction.is(Opcode::LLVMStore) {
                self.lift_store(instruction);
            } else if !self.values.contains_key(&instruction) && !is_annotation(instruction) {
                let value = self.lift_value(instruction, &edges);
                self.values.insert(instruction, value);
            }
        }
        Ok(())
    }

    fn lift_terminator(&mut self, block: Block) -> Result<(), Refusal> {
        let targets: Vec<Block> = block.successors().collect();
        let mut conditions = vec![Graph::TRUE; targets.len()];
        match block.branch() {
            Branch::Always => {}
            Branch::If { condition, .. } => {
                conditions[0] = self.operand(condition);
                conditions[1] = self.graph.not(conditions[0]);
            }
            Branch::Switch { subject, cases } => {
                let subject = self.operand(subject);
                for (case, condition) in cases.into_iter().zip(&mut conditions[1..]) {
                    let case = self.operand(case);
                    *condition = self.graph.compare(Order::Either, Outcomes::EQUAL, subject, case);
                }
                let listed = self.graph.any(conditions[1..].iter().copied());
                conditions[0] = self.graph.not(listed);
            }
            Branch::Other => self.refuse(Refusal::ControlFlow),
        }
        let (mut inside, mut others) = (Vec::new(), Vec::new());
        let position = |own: Block| self.quiet.blocks.iter().position(|&known| known == own);
        for (target, condition) in targets.into_iter().zip(conditions) {
            let goes_on = target == self.body.blocks[0] || position(target) > position(block);
            if goes_on { &mut inside } else { &mut others }.push((target, condition));
        }
        let leaves = self.graph.any(others.iter().map(|edge| edge.1));
        for (index, &(target, condition)) in inside.iter().enumerate() {
            let condition = if index == 0 { self.graph.or(condition, leaves) } else { condition };
            self.paths.add_edge(block, target, if inside.len() == 1 { Graph::TRUE } else { condition });
        }
        for (target, condition) in others {
            let (when, is_work) = (self.graph.and(self.here, condition), self.graph.subject.contains(target));
            if self.quiet.inners.iter().any(|inner| inner.blocks[0] == target && inner.blocks.contains(&block)) {
                self.model.goes_on.push(when);
            } else if is_work && !self.quiet.has_work {
                // An irreducible cycle is no loop to LLVM.
                return Err(Refusal::ControlFlow);
            } else if is_work || !self.body.counted_exits.contains(&block) {
                self.add_exit(Exit { block, when, is_work });
            }
        }
        Ok(())
    }

    fn add_exit(&mut self, exit: Exit) {
        self.exited = self.graph.or(self.exited, exit.when);
        match self.model.exits.last_mut().filter(|last| (last.block, last.is_work) == (exit.block, exit.is_work)) {
            Some(last) => last.when = self.graph.or(last.when, exit.when),
            None => self.model.exits.push(exit),
        }
    }

    /// Notes a load or store. Returns its address and what that holds when the iteration starts.
    fn access(&mut self, instruction: Value, pointer: Value, ty: Type) -> (Id, Id) {
        if !pointer.ty().is_pointer() {
            self.refuse(Refusal::Operation("another address space".into()));
        }
        let fixed = self.graph.unit.scev(pointer).and_then(|scev| self.graph.fixed(scev));
        let address = fixed.unwrap_or_else(|| {
            let computed = self.operand(pointer);
            let placed = self.graph.place(computed);
            // LLVM masks an index that it has widened. A short mask is that of a ring.
            let is_masked = self.graph.moves(placed) && self.graph.scev(placed).is_none();
            let unmasked = self.graph.unit.scev(pointer).filter(|_| is_masked);
            unmasked.and_then(|scev| self.graph.without_wrapping(scev, 24)).unwrap_or(placed)
        });
        let value = match self.change_at(address, ty) {
            Some(index) => self.model.changes[index].before,
            None => self.graph.load(address, ty),
        };
        let surely = self.graph.select(self.exited, Graph::FALSE, self.here);
        let accesses = if instruction.is(Opcode::LLVMLoad) { &mut self.model.reads } else { &mut self.model.writes };
        match accesses.iter_mut().find(|access| access.value == value) {
            Some(access) => {
                access.when = self.graph.or(access.when, self.here);
                access.surely = self.graph.or(access.surely, surely);
                access.instructions.push(instruction);
            }
            None => {
                accesses.push(Reference { value, address, when: self.here, surely, instructions: vec![instruction] })
            }
        }
        (address, value)
    }

    fn lift_store(&mut self, store: Value) {
        let (stored, ty) = (self.operand(store.operand(0)), modelled(store.operand(0).ty()));
        let (address, before) = self.access(store, store.operand(1), ty);
        if self.change_at(address, ty).is_none()
            && (self.graph.is_affine(address) || self.graph.as_counter(address).is_some())
        {
            self.model.changes.push(Change { home: Home::Element(address), before, after: before });
        }
        match self.change_at(address, ty) {
            Some(index) => {
                let change = &mut self.model.changes[index];
                change.after = self.graph.select(self.here, stored, change.after);
            }
            None => self.model.effects.push(self.here),
        }
    }

    fn lift_load(&mut self, load: Value) -> Id {
        let (address, before) = self.access(load, load.operand(0), modelled(load.ty()));
        let Some(index) = self.change_at(address, modelled(load.ty())) else { return before };
        self.model.rereads_element |= matches!(self.model.changes[index].home, Home::Element(_));
        self.model.changes[index].after
    }

    fn lift_value(&mut self, instruction: Value, edges: &[(Block, Id)]) -> Id {
        if (instruction.is(Opcode::LLVMPHI) || instruction.is_speculatable())
            && let Some(counter) = self.graph.unit.scev(instruction).and_then(|scev| self.graph.affine(scev))
        {
            // C++ passes a reverse iterator as an integer.
            if instruction.is(Opcode::LLVMPtrToInt)
                && instruction.ty().bits() == 64
                && instruction.operand(0).ty().is_pointer()
            {
                let pointer = self.operand(instruction.operand(0));
                self.graph.pointers.insert(counter, pointer);
            }
            return counter;
        }
        let is_unsettled = !instruction.is(Opcode::LLVMLoad) && self.is_unsettled(instruction);
        self.unsettled.extend(is_unsettled.then_some(instruction));
        let lifted = match instruction.opcode() {
            Some(Opcode::LLVMLoad) => Some(self.lift_load(instruction)),
            Some(Opcode::LLVMPHI) => self.lift_phi(instruction, edges),
            // A replay may freeze poison to another number than a vector does.
            Some(Opcode::LLVMFreeze) if is_unsettled => None,
            Some(Opcode::LLVMFreeze) => Some(self.operand(instruction.operand(0))),
            Some(Opcode::LLVMGetElementPtr) => self.lift_gep(instruction),
            _ => self
                .lift_operation(instruction)
                .or_else(|| self.lift_pair(instruction))
                .or_else(|| self.lift_square_root(instruction)),
        };
        let value = lifted.unwrap_or_else(|| self.lift_opaque(instruction));
        self.as_modelled(value)
    }

    /// A winner's copy drops all flags, so only those count that lifting relies on.
    fn is_unsettled(&self, instruction: Value) -> bool {
        let is_signless = instruction.has_same_sign();
        let is_tag = instruction.ty().is_bool() && instruction.is_unsigned_exact();
        instruction.creates_poison()
            || is_signless
            || is_tag
            || instruction.operands().any(|operand| self.unsettled.contains(&operand))
    }

    fn lift_phi(&mut self, phi: Value, edges: &[(Block, Id)]) -> Option<Id> {
        let (unit, subject) = (self.graph.unit, self.graph.subject);
        let induction = self.body.inductions.iter().find(|induction| induction.phi == phi);
        if let Some(counter) = induction.and_then(|own| self.graph.affine(unit.counter(own.start, own.step, subject))) {
            return Some(counter);
        }
        if edges.is_empty() {
            // An induction that the graph has no affine form for: it moves, and nothing more is known.
            self.refuse(Refusal::NeverQuiet);
            return Some(self.graph.opaque(phi, Vec::new()));
        }
        let mut joined = None;
        for &(from, condition) in edges.iter().rev() {
            let value = self.operand(phi.incoming_from(from)?);
            joined = Some(joined.map_or(value, |rest| self.graph.select(condition, value, rest)));
        }
        joined
    }

    fn lift_gep(&mut self, gep: Value) -> Option<Id> {
        let (constant, terms) = gep.ty().is_pointer().then(|| gep.gep_offset())??;
        let word = gep.ty().int(64);
        let mut bytes = self.graph.constant(word, constant as u64);
        for (index, scale) in terms {
            let [mut index, scale] = [index, scale].map(|value| self.operand(value));
            match self.graph.ty(index).bits() {
                1..64 => index = self.graph.apply(Op::SExt, word, &[index]),
                64 => {}
                _ => return None,
            }
            let term = self.graph.apply(Op::Mul, word, &[index, scale]);
            bytes = self.graph.apply(Op::Add, word, &[bytes, term]);
        }
        let base = self.operand(gep.operand(0));
        Some(self.graph.apply(Op::Offset, gep.ty(), &[base, bytes]))
    }

    fn lift_operation(&mut self, instruction: Value) -> Option<Id> {
        let (mut op, operands) = Op::of(instruction)?;
        // LLVM turns a signed min into an unsigned one where it can, and has no flag that says so.
        if let Op::Pick(order, _) = &mut op
            && operands.iter().all(|operand| operand.is_non_negative(instruction))
        {
            *order = Order::Either;
        }
        let operands: Vec<Id> = operands.into_iter().map(|operand| self.operand(operand)).collect();
        // Rust's `Option` has such a tag. As a compare, it tells all the bits of a regular state.
        if op == Op::Trunc
            && instruction.ty().is_bool()
            && instruction.is_unsigned_exact()
            && !self.graph.moves(operands[0])
        {
            let one = self.graph.constant(self.graph.ty(operands[0]), 1);
            return Some(self.graph.compare(Order::Either, Outcomes::EQUAL, operands[0], one));
        }
        let pin = self.target.and_then(|target| Pin::of(instruction, &target));
        let is_key = |id: Id| matches!(self.graph.node(id), Node::Load(_)) && self.graph.moves(id);
        if pin == Some(Pin::Fused)
            && rounding::awaits_link(self.graph.unit)
            && !self.graph.cone([operands[0], operands[1]]).into_iter().any(is_key)
        {
            self.refuse(Refusal::Contraction);
        }
        let result =
            self.graph.apply(if pin == Some(Pin::Fused) { rounding::FUSED } else { op }, instruction.ty(), &operands);
        if rounding::is_loose(self.graph.unit, instruction, op) {
            self.graph.loosely_rounded.insert(result);
        }
        Some(if pin == Some(Pin::Fenced) {
            self.graph.apply(rounding::FENCE, instruction.ty(), &[result])
        } else {
            result
        })
    }

    /// An operation that only moves the halves of a pair.
    fn lift_pair(&mut self, instruction: Value) -> Option<Id> {
        let values: Vec<Value> = instruction.operands().collect();
        let pair = values.iter().map(|value| value.ty()).find(|&ty| modelled(ty) != ty)?;
        let (whole, half, operands): (Type, Type, Vec<Id>) =
            (modelled(pair), pair.int(32), values.iter().map(|&value| self.operand(value)).collect());
        let graph = &mut *self.graph;
        operands.iter().all(|&operand| graph.ty(operand).lanes().is_none()).then_some(())?;
        let shift = values.last()?.constant_bits().filter(|&lane| lane < 2).map(|lane| 32 * lane);
        match (instruction.opcode()?, &operands[..]) {
            (Opcode::LLVMSelect, &[condition, yes, no]) => Some(graph.select(condition, yes, no)),
            (Opcode::LLVMExtractElement, &[both, _]) => {
                let count = graph.constant(whole, shift?);
                let low = graph.apply(Op::LShr, whole, &[both, count]);
                let bits = graph.apply(Op::Trunc, half, &[low]);
                Some(graph.apply(Op::BitCast, instruction.ty(), &[bits]))
            }
            (Opcode::LLVMInsertElement, &[both, lane, _]) => {
                let [count, others] =
                    [shift?, !(u64::from(u32::MAX) << shift?)].map(|bits| graph.constant(whole, bits));
                let bits = graph.apply(Op::BitCast, half, &[lane]);
                let low = graph.apply(Op::ZExt, whole, &[bits]);
                let parts = [graph.apply(Op::Shl, whole, &[low, count]), graph.apply(Op::And, whole, &[both, others])];
                Some(graph.apply(Op::Or, whole, &parts))
            }
            _ => None,
        }
    }

    /// The C library's square root is the instruction, but for setting `errno` on a negative argument.
    fn lift_square_root(&mut self, call: Value) -> Option<Id> {
        if !is_square_root(self.graph.unit, call) {
            return None;
        }
        let (argument, zero) = (self.operand(call.operand(0)), self.graph.constant(call.ty(), 0));
        let negative = self.graph.compare(Order::Float, Outcomes::LESS, argument, zero);
        if !self.graph.is_natural(argument, 8) {
            self.model.effects.push(self.graph.and(self.here, negative));
        }
        let root = self.graph.apply(Op::Intrinsic("llvm.sqrt", None), call.ty(), &[argument]);
        self.graph.loosely_rounded.extend(call.fast_math().approximates.then_some(root));
        Some(root)
    }

    fn lift_opaque(&mut self, instruction: Value) -> Id {
        if instruction.has_side_effects() || instruction.reads_memory() || instruction.is(Opcode::LLVMAlloca) {
            self.refuse(if instruction.is(Opcode::LLVMCall) {
                Refusal::Call(instruction.describe())
            } else {
                Refusal::Effect
            });
        }
        let operands: Vec<Id> = instruction.operands().map(|operand| self.operand(operand)).collect();
        let opaque = self.graph.opaque(instruction, operands.clone());
        if !instruction.is_speculatable() {
            self.model.traps.push(Trap { operation: opaque, when: self.here });
        }
        match operands[..] {
            [left, right]
                if is_min_or_max(instruction) && instruction.ty().is_float() && self.graph.mixes(left, right) =>
            {
                self.lift_float_pick(instruction, left, right, opaque)
            }
            _ => opaque,
        }
    }

    /// Every kind of float min and max agrees on ordered, unequal operands. The rest is left to `otherwise`.
    fn lift_float_pick(&mut self, call: Value, left: Id, right: Id, otherwise: Id) -> Id {
        let is_min = call.intrinsic().is_some_and(|name| name.starts_with("llvm.min"));
        let better = if is_min { Extreme::Min } else { Extreme::Max }.better();
        let (held, challenger) = self.graph.held_first(left, right);
        let [wins, loses] =
            [better, better.swapped()].map(|outcome| self.graph.compare(Order::Float, outcome, challenger, held));
        let rest =
            if call.fast_math().ignores_nan_and_zero_sign { held } else { self.graph.select(loses, held, otherwise) };
        self.graph.select(wins, challenger, rest)
    }
}
