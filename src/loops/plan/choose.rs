//! From a loop to its plan.

use super::shape::Shape;
use super::sizes::Plan;
use crate::llvm::{Loop, Unit};
use crate::loops::graph::Id;
use crate::loops::legality::{Selection, prove};
use crate::loops::model::{Described, Reference, describe};
use crate::vector::{Access, PROHIBITIVE, REWRITTEN, Refusal};

/// Plans a loop. `None` means that it is no candidate.
pub fn plan(unit: &Unit, subject: Loop) -> Option<Result<(Selection<'_>, Plan), Refusal>> {
    if !subject.is_innermost()
        || subject.property(REWRITTEN).is_some()
        || subject.property("llvm.loop.isvectorized") == Some(1)
    {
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
            let selection = prove(described, &costly)?;
            let plan = Plan::new(Shape::of(&selection), selection.target)?;
            Ok((selection, plan))
        })
    })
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
