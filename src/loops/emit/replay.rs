//! Copies of the original body. Vector code chooses the turns that they run.

use super::ahead::Expanded;
use super::exits::{Edge, Exits};
use crate::llvm::{Block, Branch, IntPredicate, Opcode, Value};
use crate::loops::graph::{Assumption, Id, Test};
use crate::loops::legality::Selection;
use crate::loops::model::Induction;
use crate::vector::{Flow, Op, Pin, Var, seal};
use std::collections::{BTreeMap, HashMap};

/// The state of the loop between replays.
pub struct Replay<'e> {
    flow: &'e Flow<'e>,
    selection: &'e Selection<'e>,
    expanded: &'e Expanded,
    /// The variable of each carried phi.
    states: Vec<Var>,
    /// For each load that needs one, the address that a replay last loaded it from, or null.
    witnesses: BTreeMap<Id, Var>,
    /// For each load of a row that must be reached, the highest address that a replay has loaded from, or 0.
    furthest: Vec<(Value, Var)>,
    /// How to leave the long path, if that is where the copies go.
    exits: Option<&'e Exits>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Winner,
    Stretch,
    Last,
}

/// One copy of the body, which falls out at `tail` where the original goes round again.
struct Copy {
    values: HashMap<Value, Value>,
    header: Block,
    tail: Block,
}

impl Copy {
    fn of(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}

impl<'e> Replay<'e> {
    /// Starts with a value for each carried phi.
    pub fn new(
        flow: &'e Flow<'e>,
        selection: &'e Selection,
        expanded: &'e Expanded,
        values: &[Value],
        exits: Option<&'e Exits>,
    ) -> Self {
        let states = values.iter().map(|&value| flow.var("state", value)).collect();
        let witness = |assumed: Assumption| match assumed {
            Assumption::Loaded { value, needs_witness: true } => {
                Some((value, flow.var("witness", flow.word.pointer().zero())))
            }
            _ => None,
        };
        let furthest = |assumed: Assumption| match assumed {
            Assumption::Reached { load, .. } => Some((load, flow.var("furthest", flow.number(0)))),
            _ => None,
        };
        Self {
            furthest: selection.assumptions().filter_map(furthest).collect(),
            flow,
            selection,
            expanded,
            states,
            witnesses: selection.assumptions().filter_map(witness).collect(),
            exits,
        }
    }

    /// The same state in another region, which makes no copies.
    pub fn continued_in<'c>(&'c self, flow: &'c Flow<'c>) -> Replay<'c> {
        let continued = Replay::new(flow, self.selection, self.expanded, &self.values(), None);
        continued.all_witnesses().zip(self.all_witnesses()).for_each(|(own, old)| flow.set(own, self.flow.get(old)));
        continued
    }

    fn all_witnesses(&self) -> impl Iterator<Item = Var> {
        self.witnesses.values().copied().chain(self.furthest.iter().map(|&(_, var)| var))
    }

    /// Whether anything is read ahead only after a replay has read it.
    pub fn has_witnesses(&self) -> bool {
        self.all_witnesses().next().is_some()
    }

    /// The highest address that `load` has been replayed with.
    pub fn furthest(&self, load: Value) -> Var {
        self.furthest.iter().find_map(|&(own, var)| (own == load).then_some(var)).expect("the load must be reached")
    }

    /// The value of each carried phi.
    pub fn values(&self) -> Vec<Value> {
        self.states.iter().map(|&state| self.flow.get(state)).collect()
    }

    /// The carried phis, each with its variable.
    fn carried(&self) -> impl Iterator<Item = (Value, Var)> {
        self.selection.body.carried.iter().copied().zip(self.states.iter().copied())
    }

    /// The variable of a carried phi.
    pub fn state(&self, phi: Value) -> Var {
        self.carried().find_map(|(own, state)| (own == phi).then_some(state)).expect("every carried phi has a variable")
    }

    /// The witness of a load that needs one.
    pub fn witness(&self, load: Id) -> Var {
        self.witnesses[&load]
    }

    /// Replays the turn of each winner, in order and once. A recurrence without a winner has -1.
    pub fn winners(&self, winners: Vec<Value>) {
        let (flow, unroll) = (self.flow, self.selection.model.unroll);
        let turns: Vec<Var> = winners.into_iter().map(|winner| flow.var("turn", flow.divide(winner, unroll))).collect();
        let never = flow.divide(flow.number(-1), unroll);
        let earliest =
            || turns.iter().map(|&turn| flow.get(turn)).reduce(|left, right| flow.min(left, right)).unwrap_or(never);
        let is_pending = || flow.compare(IntPredicate::NE, earliest(), never);
        flow.when(is_pending(), || match turns[..] {
            [turn] => self.winner(flow.get(turn)),
            _ => flow.repeat("winners", || {
                let next = earliest();
                self.winner(next);
                for &turn in &turns {
                    flow.set(
                        turn,
                        flow.select(flow.compare(IntPredicate::EQ, flow.get(turn), next), never, flow.get(turn)),
                    );
                }
                is_pending()
            }),
        });
    }

    /// Runs a turn that takes no exit, out of order. Its sums and element-wise stores are left to the commit.
    fn winner(&self, turn: Value) {
        let (copy, model) = (self.copy(Kind::Winner, turn), &self.selection.model);
        for write in model.fills.iter().flat_map(|fill| model.fill_writes(fill.address)) {
            write.instructions.iter().for_each(|&store| self.flow.unit.erase(copy.of(store)));
        }
        self.save_state(&copy, |phi| model.sums.iter().all(|sum| sum.phi != phi));
    }

    /// Runs the first `count` iterations, unless one exits.
    pub fn peel(&self, count: u32) {
        let turns = self.flow.number((count / self.selection.model.unroll).into());
        let back_edge = self.stretch(self.flow.number(0), turns);
        back_edge.flag_loop("llvm.loop.unroll.disable");
        back_edge.align_loop(64);
    }

    /// Runs the turns `from..to`, at least one and not the last, unless one exits. Returns the back edge.
    pub fn stretch(&self, from: Value, to: Value) -> Value {
        let (flow, body) = (self.flow, &self.selection.body);
        // The loop's own counter keeps the body as small as the original's, so that it is unrolled as far. One that
        // the original ends on is neither poison nor wraps around.
        let ends = [body.blocks[0], body.latch].into_iter().filter(|block| body.counted_exits.contains(block));
        let tests = ends
            .filter_map(|block| if let Branch::If { condition, .. } = block.branch() { Some(condition) } else { None });
        let compared: Vec<Value> = tests.filter(|test| test.is(Opcode::LLVMICmp)).flat_map(Value::operands).collect();
        let counts = |Induction { phi, step, .. }: &&Induction| {
            let is_compared =
                compared.contains(phi) || phi.incoming_from(body.latch).is_some_and(|next| compared.contains(&next));
            is_compared && phi.ty().bits() == 64 && step.constant().is_some_and(|step| step != 0)
        };
        let counter = body.inductions.iter().find(counts).map(|own| (own.phi, self.entry_value(own.phi, to)));
        let turn = flow.var("turn", from);
        let latest: Vec<Var> = self.furthest.iter().map(|_| flow.var("latest", flow.word.pointer().zero())).collect();
        let copy = self.copy(Kind::Stretch, from);
        self.expect_updates(&copy);
        self.keep_witnesses(&copy, &latest);
        self.close(&copy);
        flow.set(turn, flow.plus(flow.get(turn), 1));
        let (next, end) = counter.map_or((flow.get(turn), to), |(phi, end)| (self.next_value(&copy, phi), end));
        let back_edge = flow.goto_if(flow.compare(IntPredicate::NE, next, end), copy.header);
        seal(back_edge);
        self.save_state(&copy, |_| true);
        back_edge
    }

    /// Notes the addresses that `copy` loads from, and forgets them in work, which may free them. An inner loop only
    /// notes its `latest`, which costs it nothing. Goes on at the tail.
    fn keep_witnesses(&self, copy: &Copy, latest: &[Var]) {
        let (flow, Selection { body, model, .. }) = (self.flow, self.selection);
        let loads_of = |value: Id| model.read(value).into_iter().flat_map(|read| read.instructions.iter().copied());
        let witnessed = self.witnesses.iter().flat_map(|(&value, &var)| loads_of(value).map(move |load| (load, var)));
        for (load, var) in witnessed.chain(self.furthest.iter().zip(latest).map(|(&(load, _), &var)| (load, var))) {
            flow.move_before(copy.of(load));
            flow.set(var, copy.of(load).operand(0));
        }
        for block in &body.work {
            flow.move_before(copy.of(block.terminator()));
            self.all_witnesses().chain(latest.iter().copied()).for_each(|var| flow.set(var, flow.get(var).ty().zero()));
        }
        flow.move_to_end(copy.tail);
        for (&(_, furthest), &latest) in self.furthest.iter().zip(latest) {
            flow.set(furthest, flow.max(flow.get(furthest), flow.resize(flow.get(latest), flow.word)));
        }
    }

    /// A long stretch runs because updates are dense, so an update that stores is laid out in line.
    fn expect_updates(&self, copy: &Copy) {
        let body = &self.selection.body;
        for &block in body.blocks.iter().filter(|_| body.work.is_empty()) {
            let Branch::If { condition, yes, no } = block.branch() else { continue };
            let is_update = |own: Block, other: Block| {
                own.successors().eq([other]) && own.instructions().any(|value| value.is(Opcode::LLVMStore))
            };
            let tests_state = condition.opcode().is_some() && condition.operands().any(|it| body.carried.contains(&it));
            if tests_state && is_update(yes, no) != is_update(no, yes) {
                let weights = if is_update(yes, no) { (3, 1) } else { (1, 3) };
                copy.of(block.terminator()).weigh_branch(weights.0, weights.1);
            }
        }
    }

    /// Runs the last turn, which leaves the loop; or, past a limit, every turn until one does.
    pub fn last(&self, turn: Value) {
        let copy = self.copy(Kind::Last, turn);
        // From a dead end, LLVM learns the counter.
        if !(self.may_fold() || self.selection.model.assumes(|traits| traits.test == Test::Count)) {
            return self.flow.dead_end();
        }
        self.close(&copy);
        let back_edge = self.flow.goto(copy.header);
        back_edge.flag_loop("llvm.loop.unroll.disable");
        seal(back_edge);
    }

    /// Gives the header's phis their values for a back edge from the tail.
    fn close(&self, copy: &Copy) {
        for phi in self.selection.body.blocks[0].phis() {
            copy.of(phi).add_incoming(self.next_value(copy, phi), copy.tail);
        }
    }

    fn next_value(&self, copy: &Copy, phi: Value) -> Value {
        phi.incoming_from(self.selection.body.latch).map_or(phi.ty().poison(), |next| copy.of(next))
    }

    fn save_state(&self, copy: &Copy, wanted: impl Fn(Value) -> bool) {
        for (phi, state) in self.carried().filter(|&(phi, _)| wanted(phi)) {
            self.flow.set(state, self.next_value(copy, phi));
        }
    }

    /// What a phi of the header holds in `turn`.
    fn entry_value(&self, phi: Value, turn: Value) -> Value {
        let flow = self.flow;
        if let Some(Induction { start, step, .. }) =
            self.selection.body.inductions.iter().find(|induction| induction.phi == phi)
        {
            let step = self.expanded[step];
            return flow.advance(self.expanded[start], flow.mul(flow.resize(turn, step.ty()), step));
        }
        self.reload_lag(phi, turn);
        if self.selection.body.carried.contains(&phi) { flow.get(self.state(phi)) } else { phi.ty().poison() }
    }

    /// If `phi` lags behind a stream, gives it the element that the turn before `turn` loaded.
    fn reload_lag(&self, phi: Value, turn: Value) {
        let (flow, Selection { graph, model, .. }) = (self.flow, self.selection);
        let Some(lag) = model.lags.iter().find(|lag| lag.phi == phi) else { return };
        let read = model.read(lag.value).expect("a lag follows a load");
        let counter = graph.as_counter(read.address).expect("that load is a stream");
        flow.when(flow.compare(IntPredicate::NE, turn, flow.number(0)), || {
            let bytes = flow.plus(flow.mul(turn, flow.number(counter.step)), counter.start.offset);
            flow.set(
                self.state(phi),
                flow.load(phi.ty(), flow.offset(self.expanded[&counter.start.base], bytes), read.alignment()),
            );
        });
    }

    /// Whether a copy with a known counter may round otherwise: LLVM folds a fused product, `powi` or `log` its own
    /// way.
    fn may_fold(&self) -> bool {
        let is_exact = |call: Value| call.ty().is_float() && Op::of(call).is_some();
        let is_inexact = |value: Value| value.is(Opcode::LLVMCall) && value.is_float_math() && !is_exact(value);
        let mut instructions = self.selection.body.blocks.iter().flat_map(|block| block.instructions());
        !self.selection.graph.loosely_rounded.is_empty() || instructions.any(is_inexact)
    }

    fn copy(&self, kind: Kind, turn: Value) -> Copy {
        let (flow, originals) = (self.flow, &self.selection.body.blocks);
        let turn = if self.may_fold() { flow.launder(turn) } else { turn };
        let entries: Vec<(Value, Value)> = originals[0].phis().map(|phi| (phi, self.entry_value(phi, turn))).collect();
        let (entry, blocks, tail) = (flow.block(), flow.copy(originals), flow.label("replayed"));
        let pairs =
            originals.iter().zip(&blocks).flat_map(|(original, copy)| original.instructions().zip(copy.instructions()));
        let mut copy = Copy { values: pairs.collect(), header: blocks[0], tail };
        flow.goto(copy.header);
        for (phi, value) in entries {
            flow.move_before(copy.of(phi));
            let entered = flow.phi(phi.ty());
            entered.add_incoming(value, entry);
            copy.of(phi).replace_with(entered);
            flow.unit.erase(copy.of(phi));
            copy.values.insert(phi, entered);
        }
        // No vector computes work, and its copy is optimized as the original is, in the same function.
        let modelled = originals.iter().filter(|block| !self.selection.body.work.contains(block));
        for original in modelled.flat_map(|block| block.instructions()) {
            if let Some(pin) = Pin::of(original, &self.selection.target) {
                copy.values.insert(original, pin.apply(flow.unit, copy.of(original)));
            }
        }
        for (&original, &block) in originals.iter().zip(&blocks) {
            for instruction in block.instructions().collect::<Vec<_>>() {
                // What was known of each turn may not hold on an older state.
                if kind == Kind::Winner && instruction.is_assume() {
                    flow.unit.erase(instruction);
                } else if kind == Kind::Winner {
                    instruction.drop_assumptions();
                }
            }
            let may_exit = match kind {
                Kind::Winner => false,
                Kind::Stretch => !self.selection.body.counted_exits.contains(&original),
                Kind::Last => true,
            };
            self.redirect(&copy, original, block, may_exit);
        }
        flow.place(tail);
        copy
    }

    /// Sends the back edge to the tail, and connects or removes the exits.
    fn redirect(&self, copy: &Copy, original: Block, block: Block, may_exit: bool) {
        let (flow, terminator) = (self.flow, block.terminator());
        if original == self.selection.body.latch {
            terminator.remove_metadata("llvm.loop");
        }
        let mut returns: HashMap<Block, Block> = HashMap::new();
        for (index, target) in (0..).zip(original.successors()) {
            if target == self.selection.body.blocks[0] {
                block.set_successor(index, copy.tail);
            } else if self.selection.body.blocks.contains(&target) {
                continue;
            } else if let Some(exits) = self.exits.filter(|_| may_exit) {
                let leave = || {
                    let exit = flow.label("exit");
                    flow.move_to_end(exit);
                    exits.leave(flow, Edge { from: original, to: target }, |value| copy.of(value));
                    exit
                };
                block.set_successor(index, *returns.entry(target).or_insert_with(leave));
            } else if may_exit {
                for phi in target.phis() {
                    phi.add_incoming(copy.of(phi.incoming_from(original).unwrap_or(phi.ty().poison())), block);
                }
            } else {
                let never = flow.label("never");
                flow.move_to_end(never);
                flow.unreachable();
                block.set_successor(index, never);
                if terminator.is(Opcode::LLVMBr) {
                    terminator.set_operand(0, flow.word.int(1).constant(index.into()));
                }
            }
        }
    }
}
