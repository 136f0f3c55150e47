//! From a loop to its plans.

use super::price::longest_row;
use super::sizes::Plan;
use super::versions;
use crate::llvm::{Loop, Unit};
use crate::loops::graph::{Assumption, Graph, Id};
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
            let described = described?;
            let costly = costly_loads(&described);
            let mut selection = prove(described, &costly)?;
            limit_rows(&mut selection)?;
            let plans = versions::plan(&mut selection)?;
            Ok((selection, plans))
        })
    })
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
