//! Whether a model selects an extreme.

use super::iteration::{Body, Change, Home, Model, Reference};
use crate::llvm::{Opcode, Value};
use crate::loops::graph::{Graph, Id, Node};
use crate::vector::{Op, Target, is_min_or_max};

/// Whether `id` orders something that the iteration loads against the state, or against what work may change.
pub fn is_selecting_compare(graph: &Graph, id: Id) -> bool {
    let has = |root: Id, is_of_kind: &dyn Fn(Id) -> bool| graph.cone([root]).into_iter().any(is_of_kind);
    let is_loaded = |part: Id| matches!(graph.node(part), Node::Load(_) | Node::List(..));
    let is_threshold = |&side: &Id| graph.has_work && !graph.moves(side) && has(side, &is_loaded);
    graph.as_compare(id).is_some_and(|compare| compare.1.is_ordering())
        && (graph.states(id) != 0 || graph.operands(id).iter().any(is_threshold))
        && has(id, &|part| graph.is_element(part))
}

/// Whether `after` is `before`, or that with its unused bits cleared or filled.
pub fn may_keep(graph: &Graph, before: Id, after: Id) -> bool {
    let extends = matches!(graph.applied(after), Some((Op::ZExt | Op::SExt | Op::And | Op::AShr, _)));
    let only_narrows =
        |id: &Id| graph.applied(*id).is_none_or(|(op, _)| *id == after || matches!(op, Op::Trunc | Op::Mul));
    after == before
        || extends
            && !graph.moves(after)
            && graph.states(after) == graph.states(before)
            && graph.cone([after]).iter().all(only_narrows)
}

/// Whether such a compare decides if work is done, or if the state that it looks at is kept.
pub fn selects_an_extreme(graph: &Graph, model: &Model) -> bool {
    let entries = model.exits.iter().filter(|exit| exit.is_work).map(|exit| exit.when);
    if graph.cone(entries).into_iter().any(|id| is_selecting_compare(graph, id)) {
        return true;
    }
    model
        .changes
        .iter()
        .filter(|change| graph.arms(change.after).into_iter().any(|arm| may_keep(graph, change.before, arm)))
        .any(|change| {
            let decides =
                |id: Id| graph.states(id) & graph.states(change.before) != 0 && is_selecting_compare(graph, id);
            graph.cone([change.after]).into_iter().any(decides)
        })
}

/// Whether the loop is only sums and plain reductions, which LLVM vectorizes as well as a scan would.
pub fn is_plain_reduction(graph: &Graph, body: &Body, model: &Model, target: &Target) -> bool {
    let is_set = |name: &str| graph.unit.function().string_attribute(name).is_some_and(|value| value == "true");
    let is_finite_math = is_set("no-nans-fp-math") && is_set("no-signed-zeros-fp-math");
    let is_float_pick = |value: Value| {
        let compare = Some(value).filter(|value| value.is(Opcode::LLVMSelect)).map(|select| select.operand(0));
        let picks = compare.is_some_and(|compare| {
            compare.is(Opcode::LLVMFCmp) && compare.operands().all(|side| value.operands().any(|arm| arm == side))
        });
        picks && (is_finite_math || value.fast_math().ignores_nan_and_zero_sign)
    };
    let reduces = |change: &Change| {
        let (Home::Phi(phi), true) = (change.home, graph.states(change.after) == graph.states(change.before)) else {
            return false;
        };
        let is_link = |value: Value| is_min_or_max(value) || is_float_pick(value);
        let in_loop = phi.users().filter(|&user| graph.subject.defines(user));
        phi.incoming_from(body.latch).is_some_and(|next| next.opcode().is_some() && is_link(next)) && { in_loop }.all(
            |user| is_link(user) && !user.is(Opcode::LLVMPHI) || user.is(Opcode::LLVMFCmp) && user.users().all(is_link),
        )
    };
    // Below 256 bits it has no masked loads, and finds 64-bit fields too dear.
    let is_hard = |read: &Reference| {
        let is_field = !model.is_contiguous(graph, read.address, graph.ty(read.value));
        graph.moves(read.address) && (read.when != Graph::TRUE || is_field && graph.ty(read.value).bits() == 64)
    };
    let is_taken = graph.unit.vectorizes && (target.vector_bits > 128 || !model.reads.iter().any(is_hard));
    is_taken && model.effects.is_empty() && model.last_runs_whole(body) && model.changes.iter().all(reduces)
}
