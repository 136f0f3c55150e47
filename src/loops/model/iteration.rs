//! What one iteration of a loop does, given that it is not the last that the loop's counter allows.

use crate::llvm::{Block, Scev, Type, Value};
use crate::loops::graph::{Assumption, Fact, Graph, Id, Node, Traits};

/// The parts of the original loop that a replay needs.
pub struct Body {
    /// The blocks in reverse post-order, from the header.
    pub blocks: Vec<Block>,
    /// Those of them that are not modelled.
    pub work: Vec<Block>,
    /// The block with the back edge.
    pub latch: Block,
    /// The header's phis that count.
    pub inductions: Vec<Induction>,
    /// The header's other phis that matter.
    pub carried: Vec<Value>,
    /// Blocks whose exit is not taken before the last iteration.
    pub counted_exits: Vec<Block>,
    /// The iteration in which the loop ends at the latest.
    pub last: Option<Scev>,
}

/// A phi that counts.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Value,
    pub start: Scev,
    pub step: Scev,
}

/// A phi of the header, and a node for its value.
#[derive(Clone, Copy)]
pub struct Carried {
    pub phi: Value,
    pub value: Id,
}

/// A store to the element after the last iteration's, which does not depend on the state.
#[derive(Clone, Copy)]
pub struct Fill {
    pub address: Id,
    pub value: Id,
    /// When it is made.
    pub when: Id,
}

/// A value that each iteration leaves behind, and the next overwrites.
#[derive(Clone, Copy)]
pub struct Trail {
    /// Where it lives.
    pub home: Home,
    pub value: Id,
}

impl Trail {
    /// Its value, and its address if it has one.
    pub fn expressions(mut self) -> impl Iterator<Item = Id> {
        [self.value].into_iter().chain(self.home.address().copied())
    }
}

/// The elements that one load of an inner loop, or that loop unrolled, goes over.
#[derive(Clone)]
pub struct Walk {
    /// The address of the first.
    pub first: Id,
    /// How many there are.
    pub count: Id,
    /// The bytes from one to the next.
    pub step: i64,
    /// When the first is loaded, exits or not.
    pub surely: Id,
    /// Whether the others may not be.
    pub may_stop: bool,
    pub instructions: Vec<Value>,
}

/// A block from which an iteration may leave the model early, and when it does.
#[derive(Clone, Copy)]
pub struct Exit {
    pub block: Block,
    pub when: Id,
    /// Whether it goes into work, and not out of the loop.
    pub is_work: bool,
}

/// An operation that may trap, and when it runs.
#[derive(Clone, Copy)]
pub struct Trap {
    pub operation: Id,
    pub when: Id,
}

/// Where a value lives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Home {
    /// In a phi of the header.
    Phi(Value),
    /// At a fixed address.
    Cell(Id),
    /// At an address that moves with the iteration.
    Element(Id),
}

impl Home {
    fn address(&mut self) -> Option<&mut Id> {
        if let Self::Cell(address) | Self::Element(address) = self { Some(address) } else { None }
    }
}

/// Something that an iteration may change.
#[derive(Clone, Debug)]
pub struct Change {
    /// Where it lives.
    pub home: Home,
    /// Its value when the iteration starts.
    pub before: Id,
    /// Its value when the iteration ends.
    pub after: Id,
}

/// The loads or the stores of one type at one address.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The node for what the address holds when the iteration starts.
    pub value: Id,
    pub address: Id,
    /// When an iteration that takes no exit makes the access.
    pub when: Id,
    /// When an iteration makes the access, exits or not.
    pub surely: Id,
    pub instructions: Vec<Value>,
}

impl Reference {
    /// The alignment that all the instructions claim.
    pub fn alignment(&self) -> u32 {
        self.instructions.iter().map(|instruction| instruction.alignment()).min().unwrap_or(1)
    }
}

/// An integer that every iteration only adds to.
#[derive(Clone, Debug)]
pub struct Sum {
    /// The header's phi.
    pub phi: Value,
    /// What is added.
    pub addend: Id,
}

/// One iteration. In a loop that was unrolled, one iteration of the loop that it was.
#[derive(Clone, Default)]
pub struct Model {
    /// The values that it may change, but for inductions, sums and element-wise stores.
    pub changes: Vec<Change>,
    pub phis: Vec<Carried>,
    /// Phis that from the second iteration on hold what a load gives.
    pub lags: Vec<Carried>,
    /// Integer sums.
    pub sums: Vec<Sum>,
    /// Element-wise stores.
    pub fills: Vec<Fill>,
    /// What the last of some skipped iterations must leave behind, for work to see.
    pub trails: Vec<Trail>,
    /// Early exits, and edges into work.
    pub exits: Vec<Exit>,
    /// When it has an effect that is not modelled.
    pub effects: Vec<Id>,
    pub reads: Vec<Reference>,
    pub writes: Vec<Reference>,
    /// What may trap.
    pub traps: Vec<Trap>,
    /// The loads of rows and lists.
    pub walks: Vec<Walk>,
    /// For each inner loop, when it would not stop where the model has it stop.
    pub goes_on: Vec<Id>,
    /// What it takes for granted.
    pub assumptions: Vec<Assumption>,
    /// Whether a stream's condition takes the state to be regular, so that the loop may stop loading it.
    pub reads_while_regular: bool,
    /// Whether an iteration loads an element after storing it.
    pub rereads_element: bool,
    /// Whether a fixed address is left out of `changes` because the last iteration overwrites it.
    pub has_dead_stores: bool,
    /// How many of these iterations one turn of the original loop runs.
    pub unroll: u32,
}

impl Model {
    fn expressions(&mut self) -> Vec<&mut Id> {
        let mut all: Vec<&mut Id> = Vec::new();
        for Change { home, before, after } in &mut self.changes {
            all.extend([before, after].into_iter().chain(home.address()));
        }
        all.extend(self.trails.iter_mut().flat_map(|trail| [&mut trail.value].into_iter().chain(trail.home.address())));
        all.extend(self.lags.iter_mut().map(|lag| &mut lag.value));
        all.extend(self.sums.iter_mut().map(|sum| &mut sum.addend));
        all.extend(self.fills.iter_mut().flat_map(|fill| [&mut fill.address, &mut fill.value, &mut fill.when]));
        all.extend(self.traps.iter_mut().flat_map(|trap| [&mut trap.operation, &mut trap.when]));
        all.extend(self.exits.iter_mut().map(|exit| &mut exit.when).chain(&mut self.effects));
        all.extend(self.walks.iter_mut().flat_map(|walk| [&mut walk.first, &mut walk.count, &mut walk.surely]));
        all.extend(&mut self.goes_on);
        all.extend(
            (self.reads.iter_mut().chain(&mut self.writes))
                .flat_map(|access| [&mut access.value, &mut access.address, &mut access.when, &mut access.surely]),
        );
        all
    }

    /// Replaces every expression by what `rebuild` makes of it.
    pub fn map(&mut self, rebuild: impl FnOnce(&[Id]) -> Vec<Id>) {
        let slots = self.expressions();
        let old: Vec<Id> = slots.iter().map(|slot| **slot).collect();
        slots.into_iter().zip(rebuild(&old)).for_each(|(slot, new)| *slot = new);
    }

    /// The same, but `restore` then puts back parts of each load and store from its old self.
    pub fn map_restoring(
        &mut self,
        rebuild: impl FnOnce(&[Id]) -> Vec<Id>,
        restore: impl Fn(&mut Reference, &Reference),
    ) {
        let old = [&self.reads[..], &self.writes].concat();
        self.map(rebuild);
        self.reads.iter_mut().chain(&mut self.writes).zip(&old).for_each(|(new, old)| restore(new, old));
    }

    /// Takes a condition on what stands still for granted, which each window tests.
    pub fn assume_premise(&mut self, graph: &mut Graph, fact: Fact) {
        self.map_given(graph, fact, |graph, all| graph.assume(all, &[fact]));
    }

    /// The same, where `rebuild` draws the conclusions. A condition that loads is tested after the loads that stand
    /// still, and so can vouch neither for when they are made nor for where.
    pub fn map_given(&mut self, graph: &mut Graph, fact: Fact, rebuild: impl FnOnce(&mut Graph, &[Id]) -> Vec<Id>) {
        let (loads, old) = (self.loads(graph, fact.condition), self.reads.clone());
        self.map(|all| rebuild(graph, all));
        for (new, old) in self.reads.iter_mut().zip(old).filter(|(new, _)| loads && !graph.moves(new.address)) {
            (new.when, new.surely) = (old.when, if new.address == old.address { old.surely } else { Graph::FALSE });
        }
        self.assumptions.push(self.assumption_of(graph, fact));
    }

    /// Its loads and stores.
    pub fn accesses(&self) -> impl Iterator<Item = &Reference> {
        self.reads.iter().chain(&self.writes)
    }

    /// How a condition on what stands still is tested: once, unless it loads or depends on the state.
    pub fn assumption_of(&self, graph: &Graph, fact: Fact) -> Assumption {
        let is_fixed = !self.loads(graph, fact.condition) && graph.states(fact.condition) == 0;
        if is_fixed { Assumption::Given(fact) } else { Assumption::Premise(fact) }
    }

    /// The addresses that it loads from.
    pub fn addresses(&self) -> impl Iterator<Item = Id> {
        self.reads.iter().map(|read| read.address).chain(self.walks.iter().map(|walk| walk.first))
    }

    /// The conditions under which only the original body can run an iteration.
    pub fn events(&self) -> impl Iterator<Item = Id> {
        self.exits.iter().map(|exit| exit.when).chain(self.effects.iter().copied())
    }

    /// Every expression that decides what the iteration does.
    pub fn results(&self) -> impl Iterator<Item = Id> {
        self.changes.iter().map(|change| change.after).chain(self.events()).chain(self.committed())
    }

    /// What sums add and element-wise stores store.
    pub fn committed(&self) -> impl Iterator<Item = Id> {
        self.sums.iter().map(|sum| sum.addend).chain(self.fills.iter().flat_map(|fill| [fill.value, fill.when]))
    }

    /// Whether skipped iterations still add or store something.
    pub fn commits(&self) -> bool {
        self.committed().next().is_some()
    }

    /// Simplifies the conditions of the loads by facts about the state.
    pub fn assume_for_reads(&mut self, graph: &mut Graph, facts: &[Fact]) {
        for read in &mut self.reads {
            let assumed = graph.assume(&[read.when, read.surely], facts);
            self.reads_while_regular |= graph.moves(read.address) && assumed[0] != read.when;
            (read.when, read.surely) = (assumed[0], assumed[1]);
        }
    }

    /// The truth of `atom` that can only make an exit less likely, if it decides one.
    pub fn truth_that_stays(&self, graph: &mut Graph, atom: Id) -> Option<bool> {
        let exits = self.exit(graph);
        let [yes, no] = [true, false].map(|truth| graph.assume(&[exits], &[atom.is(truth)])[0]);
        let holds = graph.implies(yes, no);
        (holds != graph.implies(no, yes)).then_some(holds)
    }

    /// Whether it has an assumption with some traits.
    pub fn assumes(&self, has: impl Fn(Traits) -> bool) -> bool {
        self.assumptions.iter().any(|assumed| has(assumed.traits()))
    }

    /// When it takes an early exit.
    pub fn exit(&self, graph: &mut Graph) -> Id {
        graph.any(self.exits.iter().map(|exit| exit.when))
    }

    /// Whether the loop is only left at the end of its last iteration.
    pub fn last_runs_whole(&self, body: &Body) -> bool {
        self.exits.is_empty() && !self.assumes(|traits| traits.ends_early) && body.counted_exits == [body.latch]
    }

    /// The stores of the element-wise store to `address`.
    pub fn fill_writes(&self, address: Id) -> impl Iterator<Item = &Reference> {
        self.writes.iter().filter(move |write| write.address == address)
    }

    /// The loads that give `value`.
    pub fn read(&self, value: Id) -> Option<&Reference> {
        self.reads.iter().find(|read| read.value == value)
    }

    /// How many of its loads lie at a constant distance from the counter `address`, as the fields of a record do.
    pub fn neighbours(&self, graph: &Graph, address: Id) -> u32 {
        let distance = |read: &Reference| graph.as_counter(address)?.distance_to(graph.as_counter(read.address)?);
        self.reads.iter().filter_map(distance).count().max(1) as u32
    }

    /// Whether `state` lives in a phi.
    pub fn is_phi(&self, state: Id) -> bool {
        self.phis.iter().any(|carried| carried.value == state)
    }

    /// Whether evaluating `root` reads memory.
    pub fn loads(&self, graph: &Graph, root: Id) -> bool {
        graph.cone([root]).into_iter().any(|id| match graph.node(id) {
            Node::State(_) => !self.is_phi(id),
            node => matches!(node, Node::Load(_) | Node::List(..) | Node::Bit(_)),
        })
    }

    /// By how much a counter or address grows from one of these iterations to the next.
    pub fn step(&self, graph: &Graph, counter: Id) -> Option<i64> {
        let (step, unroll) = (graph.as_counter(counter)?.step, i64::from(self.unroll));
        (step % unroll == 0).then_some(step / unroll)
    }

    /// Whether elements of `ty` at `address` lie side by side.
    pub fn is_contiguous(&self, graph: &Graph, address: Id, ty: Type) -> bool {
        ty.is_lane() && self.step(graph, address).is_some_and(|step| step.unsigned_abs() == u64::from(ty.bytes()))
    }
}
