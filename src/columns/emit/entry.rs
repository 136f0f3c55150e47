//! The choice between the original nest and the long path, which is a function of its own.
//!
//! ```text
//! done = 0
//! if (the gates hold, and there is enough to do) done = the widest version of the long path that the CPU has
//! run the original nest from the iteration `done` on, if there is one
//! ```

use super::driver;
use super::scalars::Scalars;
use crate::columns::demands::constant_last;
use crate::columns::graph::OUTER;
use crate::columns::nest::Rest;
use crate::columns::plan::{LONGEST_ROW, Plan, Planned};
use crate::llvm::{Block, Loop, Unit, Value};
use crate::vector::dispatch::{self, Version};
use crate::vector::{Flow, REWRITTEN};

/// With fewer turns of the search in all, and one more for each demand, the call costs more than lanes gain.
const FEWEST_TURNS: i64 = 14;

/// Rewrites a nest that has exits of its own. With `may_be_in_walk`, the pass may be running inside a walk over the call
/// graph.
pub fn emit(unit: &Unit, planned: &Planned, preheader: Block, may_be_in_walk: bool) {
    let (nest, graph) = (&planned.nest, &planned.nest.graph);
    let (outer, header) = (graph.levels[OUTER].subject, nest.blocks[0]);
    let (latch, location) = (nest.model.latches[&OUTER], outer.location());
    let exit = latch.successors().find(|&next| next != header).expect("the latch ends the nest");
    let handed_on: Vec<(Value, Value)> = exit.phis().filter_map(|phi| Some((phi, phi.incoming_from(latch)?))).collect();
    // Only the original's last iteration has the values that are used behind the nest.
    let keeps_last = matches!(nest.rest, Rest::Scalar { .. }) || handed_on.iter().any(|own| outer.defines(own.1));
    let phis: Vec<Value> = header.phis().collect();
    let starts: Vec<Value> = phis.iter().filter_map(|phi| phi.incoming_from(preheader)).collect();

    let owned = Flow::replacing_exit_of(unit, preheader, header, location);
    let flow = &owned;
    let (original, mut scalars) = (flow.label("original"), Scalars::new(flow, graph));
    let resumed: Vec<_> = starts.iter().map(|&start| flow.var("resumed", start)).collect();
    // The first block of a region keeps its branch as it is.
    flow.place(flow.label("gates"));
    for gate in &nest.gates {
        let condition = scalars.value(gate.condition);
        flow.goto_unless(if gate.holds { condition } else { flow.not(condition) }, original);
    }
    let total = scalars.total();
    let has_a_vector = |plan: &Plan| flow.below(flow.number(i64::from(plan.lanes) - i64::from(!keeps_last)), total);
    flow.goto_if(flow.not(has_a_vector(&planned.plans[0])), original).weigh_branch(9, 1);
    let searching = graph.around(graph[nest.decision].level).filter(|&level| level != OUTER);
    let turns =
        searching.fold(total, |all, level| flow.mul(all, flow.plus(scalars.value(graph.levels[level].last), 1)));
    let fewest = (FEWEST_TURNS + nest.demands.len() as i64) / if graph[nest.decision].level == OUTER { 2 } else { 1 };
    flow.goto_if(flow.below(turns, flow.number(fewest)), original);

    let version = |(index, plan): (usize, &Plan)| {
        let long = Flow::apart(unit, header, location);
        driver::emit(&long, planned, plan, &starts, keeps_last);
        Version { target: plan.target, region: long.finish(), applies: (index != 0).then(|| has_a_vector(plan)) }
    };
    let versions = planned.plans.iter().enumerate().map(version).collect();
    let carried = phis.iter().filter(|phi| !nest.model.counters.contains_key(phi)).map(|phi| phi.ty());
    let result = flow.word.structure(&[flow.word].into_iter().chain(carried).collect::<Vec<_>>());
    let returned = dispatch::call(flow, versions, result, Some(original), may_be_in_walk);
    let (done, mut fields) = (flow.unpack(returned, 0), 1..);
    if !keeps_last {
        let branch = flow.goto_if(flow.not(flow.below(done, total)), exit);
        handed_on
            .iter()
            .for_each(|&(phi, value)| phi.add_incoming(value, branch.block().expect("it has just been built")));
    }
    for ((phi, &start), &var) in phis.iter().zip(&starts).zip(&resumed) {
        let value = match nest.model.counters.get(phi) {
            Some(step) => {
                let distance = flow.mul(scalars.evaluate(&step.polynomial), done);
                flow.advance(start, if start.ty().is_pointer() { distance } else { flow.resize(distance, start.ty()) })
            }
            None => flow.unpack(returned, fields.next().unwrap_or_default()),
        };
        flow.set(var, value);
    }

    flow.place(original);
    for (phi, var) in phis.iter().zip(resumed) {
        let index = phi.incoming().position(|(_, from)| from == preheader).unwrap_or_default();
        phi.set_operand(index as u32, flow.get(var));
    }
    flow.goto(header);
    header.replace_phi_block(preheader, original);
    mark(outer);
    // A scan of a short column needs a stride of one, and so a single output. Its test would slow the few that get here.
    let level = graph[nest.decision].level;
    let is_square = graph.operands(graph.levels[level].last) == graph.operands(graph.levels[OUTER].last);
    if level != OUTER
        && planned.ways.rows.is_empty()
        && (is_square || constant_last(graph, level).is_some_and(|last| last < LONGEST_ROW.into()))
    {
        mark(graph.levels[level].subject);
    }
    unit.tidy(owned.finish());
}

/// Keeps this pass away from a loop. Its back edges must agree on that, so several are joined.
fn mark(subject: Loop) {
    let header = subject.header();
    let latches: Vec<Block> = subject.blocks().filter(|block| block.successors().any(|next| next == header)).collect();
    let latch = if let [only] = latches[..] { only } else { header.join_back_edges(&latches) };
    latch.terminator().flag_loop(REWRITTEN);
}
