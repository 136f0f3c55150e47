//! From a loop to its plans.

use super::price::longest_row;
use super::shape::Shape;
use super::sizes::Plan;
use crate::llvm::{Loop, Unit};
use crate::loops::graph::{Assumption, Graph, Id};
use crate::loops::legality::{Selection, prove};
use crate::loops::model::{Described, Reference, describe};
use crate::vector::{Access, Op, Order, Outcomes, PROHIBITIVE, REWRITTEN, Refusal, dispatch};

/// Plans a loop for each target that gains, from the narrowest. `None` means that it is no candidate.
pub fn plan(unit: &Unit, subject: Loop) -> Option<Result<(Selection<'_>, Vec<Plan>), Refusal>> {
    if subject.property(REWRITTEN).is_some() || subject.property("llvm.loop.isvectorized") == Some(1) {
        return None;
    }
    unit.within_horizon(subject, || {
        let described = describe(unit, subject)?;
        // What is left over from unrolling is not worth a remark of its own.
        let is_remainder = subject.property("llvm.loop.unroll.disable").is_some()
            && unit.most_iterations(subject).is_some_and(|most| most < 16);
        (!is_remainder).then(|| {
            let described = described?;
            let costly = costly_loads(&described);
            let mut selection = prove(described, &costly)?;
            limit_rows(&mut selection)?;
            let plans = plan_each_target(unit, &mut selection)?;
            Ok((selection, plans))
        })
    })
}

/// What is sound does not depend on the width of vectors, so all plans share one selection. If there is no plan, the
/// refusal is that for the function's own target.
fn plan_each_target(unit: &Unit, selection: &mut Selection) -> Result<Vec<Plan>, Refusal> {
    let (own, mut plans, mut refusal) = (selection.target, Vec::new(), None);
    for target in dispatch::targets(unit, own, &selection.body.blocks) {
        selection.target = target;
        match Plan::new(Shape::of(selection), target) {
            Ok(plan) => plans.push(plan),
            Err(cause) => _ = refusal.get_or_insert(cause),
        }
    }
    selection.target = own;
    // Pairs are a third of the code, and gain little from wider vectors. They stay in the version that most CPUs run.
    if let Some(usual) = plans.iter().position(|plan| plan.target.vector_bits > 128 && plan.paired_from.is_some()) {
        let most = Shape::of(selection).most_iterations;
        let kept = |(index, plan): (usize, Plan)| if index == usual { Some(plan) } else { plan.without_pairs(most) };
        plans = plans.into_iter().enumerate().filter_map(kept).collect();
    }
    refusal.filter(|_| plans.is_empty()).map_or(Ok(plans), Err)
}

/// Leaves rows to the original that are too short for vectors, or so long that LLVM's own along the row are faster.
fn limit_rows(selection: &mut Selection) -> Result<(), Refusal> {
    let limits: Vec<(Id, u64)> = selection.rows().map(|(row, count)| (count, longest_row(row))).collect();
    let Selection { graph, model, nodes, .. } = selection;
    for (count, longest) in limits {
        let [two, range] = [2, longest - 1].map(|number| graph.constant(graph.ty(count), number));
        let more = graph.apply(Op::Sub, graph.ty(count), &[count, two]);
        match graph.compare(Order::Unsigned, Outcomes::LESS, more, range) {
            Graph::TRUE => {}
            Graph::FALSE => return Err(Refusal::RowLength),
            fits => {
                model.assumptions.insert(0, Assumption::Given(fits.is(true)));
                nodes.extend(graph.cone([fits]));
            }
        }
    }
    Ok(())
}

/// The loads whose records are too wide for vectors to gain.
fn costly_loads(Described { target, graph, model, .. }: &Described) -> Vec<Id> {
    let is_costly = |read: &&Reference| {
        let (ty, stride) = (graph.ty(read.value), model.step(graph, read.address).map_or(0, i64::unsigned_abs));
        let cost = || Access::strided(ty, 1, stride).cost(target, model.neighbours(graph, read.address));
        ty.bytes() != 0 && stride > ty.bytes().into() && cost() == PROHIBITIVE
    };
    model.reads.iter().filter(is_costly).map(|read| read.value).collect()
}
