//! From a loop to its plans.

use super::price::longest_row;
use super::sizes::Plan;
use super::versions;
use crate::llvm::{Loop, Unit};
use crate::loops::graph::{Graph, Id, Node, Row};
use crate::loops::legality::{Selection, prove};
use crate::loops::model::{Described, Reference, describe};
use crate::vector::{Access, Op, Order, Outcomes, PROHIBITIVE, REWRITTEN, Refusal};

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
            let mut described = described?;
            limit_rows(&mut described)?;
            let costly = costly_loads(&described);
            let mut selection = prove(described, &costly)?;
            gathers_pay(&selection)?;
            let plans = versions::plan(&mut selection)?;
            Ok((selection, plans))
        })
    })
}

/// Leaves rows to the original that are too short for vectors, or so long that LLVM's own along the row are faster.
fn limit_rows(Described { graph, model, .. }: &mut Described) -> Result<(), Refusal> {
    for id in graph.cone(model.results()) {
        let &Node::Row(index, _, ref operands) = graph.node(id) else { continue };
        let count = operands[Row::COUNT];
        let may_stop = model.walks.iter().any(|walk| walk.may_stop && operands.contains(&walk.first));
        let longest = longest_row(&graph.rows[index], may_stop);
        let [two, range] = [2, longest - 1].map(|number| graph.constant(graph.ty(count), number));
        let more = graph.apply(Op::Sub, graph.ty(count), &[count, two]);
        match graph.compare(Order::Unsigned, Outcomes::LESS, more, range) {
            Graph::TRUE => {}
            Graph::FALSE => return Err(Refusal::RowLength),
            fits if graph.moves(fits) => return Err(Refusal::ConditionalLoad),
            fits => model.assumptions.push(model.assumption_of(graph, fits.is(true))),
        }
    }
    Ok(())
}

/// A gather gains nothing by itself, but it does where a division goes, or a branch on what is loaded.
fn gathers_pay(Selection { graph, model, body, nodes, gathers, .. }: &Selection) -> Result<(), Refusal> {
    let is_slow =
        |&id: &Id| graph.moves(id) && matches!(graph.applied(id), Some((Op::FDiv | Op::Intrinsic("llvm.sqrt", _), _)));
    let is_guarded = |&id: &Id| model.read(id).is_some_and(|read| read.when != Graph::TRUE);
    let Some(&first) = gathers.first() else { return Ok(()) };
    if nodes.iter().any(is_slow) || body.blocks.len() > 1 && gathers.iter().any(is_guarded) {
        return Ok(());
    }
    let stride = graph.as_load(first).and_then(|address| model.step(graph, address));
    Err(stride.map_or(Refusal::Gather, |stride| Refusal::Stride(stride.unsigned_abs())))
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
