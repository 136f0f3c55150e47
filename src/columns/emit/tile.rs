//! Computes the graph for the outer iterations of one tile. It stores nothing that the program can see.

use super::scalars::Scalars;
use crate::columns::demands::is_boxed;
use crate::columns::graph::{Graph, Level, Node, OUTER, Spread};
use crate::columns::plan::{Plan, Planned, Tiling};
use crate::columns::polynomial::{Id, Polynomial};
use crate::columns::widths::Held;
use crate::llvm::{Block, IntPredicate, Opcode, Type, Value};
use crate::vector::{Flow, Loaded, Op, Order, Range, Var, apply, apply_unmerged, balanced};
use rustc_hash::{FxHashMap, FxHashSet};

/// The stack slots of a long path.
pub struct Slots {
    /// For each transposed row.
    pub rows: Vec<Value>,
    /// What is read in place of an address that no lane wants, and where lanes are put to be stored one by one.
    pub spare: Value,
}

/// A tile that is being emitted. A node that varies is a vector for each part.
pub struct Tile<'a> {
    pub flow: &'a Flow<'a>,
    pub graph: &'a Graph,
    pub planned: &'a Planned,
    pub plan: &'a Plan,
    pub tiling: &'a Tiling,
    pub slots: &'a Slots,
    /// Where to go if a load turns out to meet a store.
    pub give_up: Block,
    pub scalars: Scalars<'a>,
    pub vectors: FxHashMap<Id, Vec<Value>>,
    pub records: FxHashMap<(Polynomial, Type), Vec<Loaded>>,
    /// The uniform counters that are kept in lanes of so many bits.
    pub counters: FxHashMap<(Id, u32), Value>,
    pub transposed: FxHashSet<usize>,
    pub finished: FxHashSet<Level>,
}

impl Tile<'_> {
    /// The outer iterations in it.
    pub fn size(&self) -> u32 {
        self.plan.lanes * self.tiling.parts
    }

    fn held(&self, id: Id) -> Held {
        self.tiling.widths.held(self.graph, id)
    }

    /// The type of a lane that has `bits` of a node.
    fn lane(&self, id: Id, bits: u32) -> Type {
        let ty = self.graph[id].ty;
        if ty.is_float() { ty } else { ty.int(bits) }
    }

    /// `value`, which `extension` extends, in `bits`.
    fn convert(&self, value: Value, extension: Op, bits: u32) -> Value {
        let (ty, to) = (value.ty(), value.ty().int(bits).shaped_like(value.ty()));
        match () {
            () if ty.scalar().is_float() => value,
            () if extension == Op::SExt && ty.bits() < bits => self.flow.cast(Opcode::LLVMSExt, value, to),
            () => self.flow.resize(value, to),
        }
    }

    /// A node in lanes of `bits`.
    pub fn lanes(&mut self, id: Id, bits: u32) -> Vec<Value> {
        self.compute(id);
        let (flow, graph, lanes) = (self.flow, self.graph, self.plan.lanes);
        if let Some(parts) = self.vectors.get(&id) {
            return parts.iter().map(|&part| self.convert(part, self.held(id).extension, bits)).collect();
        }
        if let Some(&counter) = self.counters.get(&(id, bits)) {
            return vec![counter; self.tiling.parts as usize];
        }
        let first = self.scalars.value(id);
        if graph[id].spread != Spread::Linear {
            return vec![flow.splat(self.convert(first, Op::SExt, bits), lanes); self.tiling.parts as usize];
        }
        let (own, step) =
            (bits.min(first.ty().bits()), self.scalars.evaluate(&graph.step(&graph.polynomial(id), OUTER)));
        // Values with one step then share all that changes from tile to tile.
        let distance = flow.mul(step, self.scalars.value(graph.levels[OUTER].turn));
        let rest = self.scalars.evaluate(&graph.polynomial(id).with(graph.levels[OUTER].turn, 0));
        let [distance, rest, step] =
            [distance, rest, step].map(|scalar| flow.splat(self.convert(scalar, Op::SExt, own), lanes));
        let part = |part: u32| {
            let numbers = (part * lanes..(part + 1) * lanes).map(|lane| flow.word.int(own).constant(lane.into()));
            let within = flow.add(rest, flow.mul(step, Value::vector(&numbers.collect::<Vec<_>>())));
            self.convert(flow.add(distance, within), Op::SExt, bits)
        };
        (0..self.tiling.parts).map(part).collect()
    }

    /// A node in lanes of its own type.
    pub fn whole(&mut self, id: Id) -> Vec<Value> {
        self.lanes(id, self.graph[id].ty.bits())
    }

    /// The parts of a node end to end, in lanes of `bits`. Narrowing them together takes fewer shuffles.
    pub fn joined(&mut self, id: Id, bits: u32) -> Value {
        match self.graph[id].node {
            Node::Apply(Op::Trunc, ref operands) if bits <= self.graph[id].ty.bits() => self.joined(operands[0], bits),
            _ => {
                let parts = self.lanes(id, bits.max(self.held(id).bits));
                self.convert(self.flow.concatenate(parts), Op::SExt, bits)
            }
        }
    }

    /// Emits a node here, unless that has been done.
    pub fn compute(&mut self, id: Id) {
        let graph = self.graph;
        if self.vectors.contains_key(&id) || self.scalars.known.contains_key(&id) {
            return;
        }
        match graph[id].node {
            Node::After(inside) => self.run(graph[inside].level),
            _ => graph.operands(id).into_iter().for_each(|operand| self.compute(operand)),
        }
        let parts = match graph[id].node {
            Node::Load { address, mask } => return self.load(id, address, mask),
            _ if graph[id].spread != Spread::Varying => {
                self.scalars.value(id);
                return;
            }
            Node::After(other) | Node::Same(other) => self.lanes(other, self.held(id).bits),
            Node::Apply(op, ref operands) => self.operation(id, op, operands),
            ref other => unreachable!("{other:?} has no lanes"),
        };
        self.vectors.insert(id, parts);
    }

    fn operation(&mut self, id: Id, op: Op, operands: &[Id]) -> Vec<Value> {
        let (flow, graph, widths) = (self.flow, self.graph, &self.tiling.widths);
        let (held, working) = (self.held(id), widths.working(graph, id));
        let is_narrowed = |own: Id| graph[own].ty.is_int() && !graph[own].ty.is_bool();
        let unsigned = |order: Order| if working.extension == Op::ZExt { Order::Unsigned } else { order };
        let op = match op {
            Op::ZExt if widths.range(graph, operands[0]).low < 0 => {
                return self.whole(operands[0]).into_iter().map(|part| self.convert(part, op, held.bits)).collect();
            }
            Op::ZExt | Op::SExt | Op::Trunc => return self.lanes(operands[0], held.bits),
            // Pointers are integers in lanes.
            Op::PtrToInt | Op::IntToPtr => {
                let all =
                    self.whole(operands[0]).into_iter().map(|part| self.convert(part, Op::ZExt, graph[id].ty.bits()));
                return all.map(|part| self.convert(part, Op::SExt, held.bits)).collect();
            }
            Op::Offset => Op::Add,
            Op::Compare(order, outcomes) => Op::Compare(unsigned(order), outcomes),
            Op::Pick(order, extreme) => Op::Pick(unsigned(order), extreme),
            other => other,
        };
        let is_compare = matches!(op, Op::Compare(..));
        let shared = graph[if is_compare { operands[0] } else { id }].ty;
        let mut all = Vec::new();
        for &operand in operands {
            let is_working = is_narrowed(operand) && graph[operand].ty == shared;
            all.push(if is_working { self.lanes(operand, working.bits) } else { self.whole(operand) });
        }
        let lane = if is_compare { graph[id].ty } else { self.lane(id, working.bits) };
        let may_merge = is_compare && self.is_combined(id);
        let part = |part: usize| {
            let operands: Vec<Value> = all.iter().map(|own| own[part]).collect();
            let result = if may_merge {
                apply_unmerged(flow, &self.plan.target, op, lane, &operands)
            } else {
                apply(flow, op, lane, &operands)
            };
            self.convert(result, working.extension, held.bits)
        };
        (0..self.tiling.parts as usize).map(part).collect()
    }

    /// Whether a condition may meet another.
    fn is_combined(&self, id: Id) -> bool {
        let is_used_by = |&user: &Id| self.graph[user].ty.is_bool() && self.graph.operands(user).contains(&id);
        self.planned.nest.live.iter().any(is_used_by)
    }

    /// Emits an inner loop here, unless that has been done.
    fn run(&mut self, level: Level) {
        if !self.finished.insert(level) {
            return;
        }
        let (flow, graph, live) = (self.flow, self.graph, &self.planned.nest.live);
        let is_inside = |id: Id| graph.is_within(graph[id].level, level);
        for &id in live.iter().filter(|&&id| is_inside(id)) {
            self.transpose_for(id, graph.levels[level].parent);
            let is_outside = |&operand: &Id| graph.around(level).skip(1).any(|own| own == graph[operand].level);
            graph.operands(id).into_iter().filter(is_outside).for_each(|operand| self.compute(operand));
        }
        let mut carried: Vec<(Id, Id, Vec<Var>)> = Vec::new();
        for &id in live.iter().filter(|&&id| graph[id].level == level) {
            if let Node::Carried { start, next } = graph[id].node {
                let parts = self.lanes(start, self.carried_bits(id));
                carried.push((id, next, parts.into_iter().map(|part| flow.var("lanes", part)).collect()));
            }
        }
        let (turn, last) = (flow.var("turn", flow.number(0)), self.scalars.value(graph.levels[level].last));
        let counters = self.counters_of(level);
        let back_edge = flow.repeat_unrollable("search", || {
            for &(key, var, step) in &counters {
                self.counters.insert(key, flow.get(var));
                flow.set(var, flow.add(self.counters[&key], step));
            }
            let now = flow.get(turn);
            self.scalars.known.insert(graph.levels[level].turn, now);
            for (id, _, vars) in &carried {
                let is_mask = graph[*id].ty.is_bool();
                let get = |value: Value| {
                    if is_mask { flow.compare(IntPredicate::SLT, value, value.ty().zero()) } else { value }
                };
                self.vectors.insert(*id, vars.iter().map(|&var| get(flow.get(var))).collect());
            }
            self.run_hazardous(level);
            for (id, next, vars) in &carried {
                self.lanes(*next, self.carried_bits(*id))
                    .into_iter()
                    .zip(vars)
                    .for_each(|(part, &var)| flow.set(var, part));
            }
            for &id in live {
                if let Node::After(inside) = graph[id].node
                    && graph[inside].level == level
                {
                    self.compute(inside);
                }
            }
            self.watch_hazards(level);
            flow.set(turn, flow.plus(now, 1));
            flow.compare(IntPredicate::NE, now, last)
        });
        if last.constant_bits().is_none_or(|last| last.saturating_mul(self.tiling.parts.into()) > 8) {
            back_edge.flag_loop("llvm.loop.unroll.disable");
        }
    }

    /// A variable and a step for each position that lanes choose in the loop `level`. A sum in a vector costs less than
    /// a broadcast.
    fn counters_of(&mut self, level: Level) -> Vec<((Id, u32), Var, Value)> {
        let (flow, graph, widths, mut all) =
            (self.flow, self.graph, &self.tiling.widths, Vec::<((Id, u32), _, _)>::new());
        let selects = self
            .planned
            .nest
            .live
            .iter()
            .filter(|&&id| graph[id].level == level && graph[id].spread == Spread::Varying);
        for (id, bits) in
            selects.flat_map(|&id| graph.choices(id).into_iter().map(move |own| (own, widths.held(graph, id).bits)))
        {
            let (value, ty) = (graph.polynomial(id), graph[id].ty);
            let is_counter = graph[id].level == level
                && graph[id].spread == Spread::Uniform
                && ty.is_int()
                && is_boxed(graph, &value);
            let never_wraps = !Range::of_width(ty.bits(), Op::SExt).is_within(widths.range(graph, id));
            if is_counter && (bits <= ty.bits() || never_wraps) && all.iter().all(|own| own.0 != (id, bits)) {
                let [first, step] = [value.with(graph.levels[level].turn, 0), graph.step(&value, level)]
                    .map(|own| flow.splat(flow.resize(self.scalars.evaluate(&own), ty.int(bits)), self.plan.lanes));
                all.push(((id, bits), flow.var("position", first), step));
            }
        }
        all
    }

    /// Runs the loops right inside `level` that hold a hazard. They come first, since it may end what lies behind them.
    pub fn run_hazardous(&mut self, level: Level) {
        let (graph, hazards) = (self.graph, &self.planned.nest.hazards);
        for inner in (0..graph.levels.len()).filter(|&inner| graph.levels[inner].parent == Some(level)) {
            if hazards.iter().any(|&id| graph.is_within(graph[id].level, inner)) {
                self.run(inner);
            }
        }
    }

    /// Gives up if a lane has met one of the hazards of `level` in this turn.
    pub fn watch_hazards(&mut self, level: Level) {
        let (flow, graph) = (self.flow, self.graph);
        let own = self.planned.nest.hazards.iter().filter(|&&id| graph[id].level == level);
        let masks: Vec<Value> = own.flat_map(|&id| self.whole(id)).collect();
        if !masks.is_empty() {
            flow.goto_if(flow.any(balanced(masks, |left, right| flow.or(left, right))), self.give_up)
                .weigh_branch(1, 999);
        }
    }

    /// A condition is carried as wide as the keys, or the back end would pack it in every turn.
    fn carried_bits(&self, id: Id) -> u32 {
        if self.graph[id].ty.is_bool() { self.tiling.widths.least } else { self.held(id).bits }
    }
}
