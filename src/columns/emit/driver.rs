//! The long path: tests the demands, and runs tiles for as many outer iterations as it can.

use super::scalars::Scalars;
use super::tail;
use super::tile::{Slots, Tile};
use crate::columns::demands::Demand;
use crate::columns::graph::{Level, OUTER, Spread, lane_type};
use crate::columns::nest::Rest;
use crate::columns::plan::{Plan, Planned, longest};
use crate::columns::polynomial::Id;
use crate::columns::price::chunk;
use crate::llvm::{Block, Opcode, Type, Value};
use crate::vector::{Flow, REWRITTEN, Var};

/// The fewest outer iterations whose results are buffered for scalar code.
const BATCH: u32 = 64;

struct Driver<'a> {
    flow: &'a Flow<'a>,
    planned: &'a Planned,
    plan: &'a Plan,
    slots: Slots,
    scalars: Scalars<'a>,
    /// Whether each tiling's demands hold.
    applies: Vec<Value>,
    /// The outer iterations that are over, and where that is returned.
    done: Var,
    finish: Block,
}

/// Returns the number of outer iterations that it has run, and then the `carried` phis. `starts` has the first value
/// of every phi of the header. With `keeps_last`, it leaves the last iteration to the original.
pub fn emit<'a>(flow: &'a Flow<'a>, planned: &'a Planned, plan: &'a Plan, starts: &[Value], keeps_last: bool) {
    let (nest, graph) = (&planned.nest, &planned.nest.graph);
    let (slots, batch) = (slots(flow, planned, plan), BATCH.max(plan.lanes * plan.tilings[0].parts));
    let buffer = |&(own, _): &(Value, Id)| flow.slot(stored(own.ty()).array((2 * batch).into()), "results");
    let buffers: Vec<Value> =
        if let Rest::Scalar { results, .. } = &nest.rest { results.iter().map(buffer).collect() } else { Vec::new() };
    let phis: Vec<Var> = starts.iter().map(|&start| flow.var("carried", start)).collect();
    let (done, finish, mut scalars) =
        (flow.var("done", flow.number(0)), flow.label("finish"), Scalars::new(flow, graph));

    for demand in nest.demands.iter().chain(&planned.ways.demands) {
        scalars.tests(demand).into_iter().for_each(|test| flow.goto_unless(test, finish));
    }
    // A tiling may fail where the next applies, so it must not count on the tests of another.
    let watched = nest.overlap.watched.values().flatten().flat_map(|span| span.address.symbols());
    let needed = plan.tilings.iter().flat_map(|tiling| &tiling.demands).flat_map(Demand::symbols).chain(watched);
    let all = graph.cone(
        needed.chain(nest.model.repeats.keys().map(|&level| graph.levels[level].last)).chain(nest.live.iter().copied()),
    );
    all.into_iter().filter(|&id| graph[id].spread == Spread::Invariant).for_each(|id| _ = scalars.value(id));
    let holds = |demands: &[Demand]| {
        let mut own = scalars.clone();
        demands.iter().flat_map(|demand| own.tests(demand)).fold(flow.word.int(1).constant(1), |a, b| flow.and(a, b))
    };
    let applies = plan.tilings.iter().map(|tiling| holds(&tiling.demands)).collect();

    let end = flow.minus(scalars.total(), u32::from(keeps_last));
    let driver = Driver { flow, planned, plan, slots, scalars, applies, done, finish };
    match &nest.rest {
        Rest::Widened(outputs) => {
            driver.sweep(flow.number(0), end, done, !nest.overlap.updates, |tile, _| tile.store(outputs))
        }
        Rest::Scalar { results, skipped } => driver.batches(end, batch, results, &buffers, skipped, &phis),
    }
    flow.place(finish);
    let carried = nest.blocks[0].phis().zip(phis).filter(|(phi, _)| !nest.model.counters.contains_key(phi));
    flow.ret(
        flow.pack(&[done].into_iter().chain(carried.map(|own| own.1)).map(|var| flow.get(var)).collect::<Vec<_>>()),
    );
}

/// The type in which a result waits for scalar code.
fn stored(ty: Type) -> Type {
    if ty.is_bool() { ty.int(8) } else { lane_type(ty) }
}

fn slots(flow: &Flow, Planned { ways, .. }: &Planned, plan: &Plan) -> Slots {
    let rows = ways.rows.iter().map(|row| {
        let vectors = plan.tilings.iter().map(|tiling| {
            let most = longest(ways, row, plan.lanes * tiling.parts);
            let length = row.length.constant().map_or(most, |length| most.min(length as u32));
            tiling.parts * length.max(chunk(row.element, plan.lanes))
        });
        flow.slot(row.element.vector(plan.lanes).array(vectors.max().unwrap_or(0).into()), "rows")
    });
    Slots { rows: rows.collect(), spare: flow.slot(flow.word.array((2 * plan.lanes).max(64).into()), "spare") }
}

impl Driver<'_> {
    /// Runs tiles from `reached` on, which it advances towards `end`. With `may_repeat`, a last tile may reach back as
    /// far as `begin`. `commit` gets each, and its first iteration.
    fn sweep(&self, begin: Value, end: Value, reached: Var, may_repeat: bool, commit: impl Fn(&mut Tile, Value)) {
        let Self { flow, planned, plan, .. } = *self;
        for (tiling, &applies) in plan.tilings.iter().zip(&self.applies) {
            let size = plan.lanes * tiling.parts;
            // A wide tile is worth repeating some lanes for, but no more than half.
            let fewest = if !may_repeat {
                size
            } else if tiling.parts == 1 {
                1
            } else {
                size / 2 + 1
            };
            let has_more = || flow.not(flow.fewer(flow.get(reached), end, fewest));
            flow.when(flow.and(flow.and(applies, flow.not(flow.fewer(begin, end, size))), has_more()), || {
                flow.repeat("tile", || {
                    let first =
                        if may_repeat { flow.min(flow.get(reached), flow.minus(end, size)) } else { flow.get(reached) };
                    let mut tile = Tile {
                        flow,
                        graph: &planned.nest.graph,
                        planned,
                        plan,
                        tiling,
                        slots: &self.slots,
                        give_up: self.finish,
                        scalars: self.scalars.clone(),
                        vectors: Default::default(),
                        records: Default::default(),
                        counters: Default::default(),
                        transposed: Default::default(),
                        finished: Default::default(),
                    };
                    tile.scalars.known.insert(tile.graph.levels[OUTER].turn, first);
                    tile.run_hazardous(OUTER);
                    planned.nest.rest.roots().into_iter().for_each(|root| tile.compute(root));
                    tile.watch_hazards(OUTER);
                    commit(&mut tile, first);
                    flow.set(reached, flow.plus(first, size));
                    has_more()
                });
            });
        }
    }

    /// Takes turns between lanes, which fill `buffers`, and scalar code.
    fn batches(
        &self,
        end: Value,
        batch: u32,
        results: &[(Value, Id)],
        buffers: &[Value],
        skipped: &[Level],
        phis: &[Var],
    ) {
        let flow = self.flow;
        flow.repeat("batch", || {
            let begin = flow.get(self.done);
            let until = flow.select(flow.fewer(begin, end, 2 * batch), end, flow.plus(begin, batch));
            let place = |index: usize, iteration: Value| {
                let bytes = flow.number(results[index].0.ty().bytes().into());
                flow.offset(buffers[index], flow.mul(flow.sub(iteration, begin), bytes))
            };
            let reached = flow.var("reached", begin);
            self.sweep(begin, until, reached, true, |tile, first| {
                for (index, &(own, id)) in results.iter().enumerate() {
                    flow.store(tile.joined(id, stored(own.ty()).bits()), place(index, first), 1);
                }
            });
            flow.goto_if(flow.below(flow.get(reached), until), self.finish);
            flow.goto_unless(flow.below(begin, until), self.finish);
            let (top, iteration) = (flow.label("tail"), flow.var("iteration", begin));
            flow.place(top);
            let now = flow.get(iteration);
            let loaded = results.iter().enumerate().map(|(index, &(own, _))| {
                let value = flow.load(stored(own.ty()), place(index, now), 1);
                (
                    own,
                    flow.cast(
                        if own.ty().is_pointer() { Opcode::LLVMIntToPtr } else { Opcode::LLVMTrunc },
                        value,
                        own.ty(),
                    ),
                )
            });
            tail::iteration(flow, &self.planned.nest, skipped, phis, &loaded.collect::<Vec<_>>());
            flow.set(iteration, flow.plus(now, 1));
            // LLVM may vectorize this loop, as it would have without the search.
            let back_edge = flow.goto_if(flow.below(flow.get(iteration), until), top);
            [REWRITTEN, "llvm.loop.unroll.disable"].into_iter().for_each(|name| back_edge.flag_loop(name));
            back_edge.set_loop_property("llvm.loop.interleave.count", 1);
            flow.set(self.done, until);
            flow.below(until, end)
        });
    }
}
