//! Describes a loop that selects an extreme, or says why it is refused. Changes no code.

pub mod address;
mod body;
mod candidate;
mod contest;
mod demands;
mod disguise;
mod exclusive;
mod inclusive;
mod lift;
mod model;
mod needs;
mod overlap;
mod paths;
mod refine;
mod refusal;
mod reloads;
mod reroll;
pub mod rounding;
mod scan;
mod screen;
mod selection;
mod tangle;

pub use contest::{Bare, Contest, Rule, Tie};
pub use demands::Probe;
pub use disguise::Disguise;
pub use inclusive::Inclusive;
pub use model::{Body, Bound, Model};
pub use needs::{Needs, Stream};
pub use overlap::Span;
pub use refusal::Refusal;
pub use scan::Scan;
pub use selection::{Selection, Strategy};
pub use tangle::Tangle;

use crate::expr::{Graph, Id, Op};
use crate::llvm::{Loop, Opcode, Unit, Value};
use crate::target::Target;
use demands::Demands;
use model::Home;

/// Whether `id` orders something that the iteration loads against the state.
fn is_selecting_compare(graph: &Graph, id: Id) -> bool {
    graph.as_compare(id).is_some_and(|compare| compare.1.is_ordering())
        && graph.states(id) != 0
        && graph.cone([id]).into_iter().any(|part| graph.as_load(part).is_some() && graph.moves(part))
}

/// Whether `after` is `before`, or that with its unused bits cleared or filled.
fn may_keep(graph: &Graph, before: Id, after: Id) -> bool {
    let extends = matches!(graph.applied(after), Some((Op::ZExt | Op::SExt | Op::And | Op::AShr, _)));
    let only_narrows =
        |id: &Id| graph.applied(*id).is_none_or(|(op, _)| *id == after || matches!(op, Op::Trunc | Op::Mul));
    after == before
        || extends
            && !graph.moves(after)
            && graph.states(after) == graph.states(before)
            && graph.cone([after]).iter().all(only_narrows)
}

/// Whether such a compare decides if the state that it looks at is kept.
fn selects_an_extreme(graph: &Graph, model: &Model) -> bool {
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
fn is_plain_reduction(graph: &Graph, body: &Body, model: &Model) -> bool {
    let is_set = |name: &str| graph.unit.function().string_attribute(name).is_some_and(|value| value == "true");
    let is_finite_math = is_set("no-nans-fp-math") && is_set("no-signed-zeros-fp-math");
    let is_float_pick = |value: Value| {
        let compare = Some(value).filter(|value| value.is(Opcode::LLVMSelect)).map(|select| select.operand(0));
        let picks = compare.is_some_and(|compare| {
            compare.is(Opcode::LLVMFCmp) && compare.operands().all(|side| value.operands().any(|arm| arm == side))
        });
        picks && (is_finite_math || value.fast_math().ignores_nan_and_zero_sign)
    };
    let reduces = |change: &model::Change| {
        let (Home::Phi(phi), true) = (change.home, graph.states(change.after) == graph.states(change.before)) else {
            return false;
        };
        let is_link = |value: Value| body::is_min_or_max(value) || is_float_pick(value);
        let in_loop = phi.users().filter(|&user| graph.subject.defines(user));
        phi.incoming_from(body.latch).is_some_and(|next| next.opcode().is_some() && is_link(next)) && { in_loop }.all(
            |user| is_link(user) && !user.is(Opcode::LLVMPHI) || user.is(Opcode::LLVMFCmp) && user.users().all(is_link),
        )
    };
    model.effects.is_empty() && model.last_runs_whole(body) && model.changes.iter().all(reduces)
}

/// Analyzes an innermost loop. `None` means that it is no candidate.
pub fn analyze(unit: &Unit, subject: Loop) -> Option<Result<Selection<'_>, Refusal>> {
    let blocks = unit.loop_blocks(subject);
    if !candidate::may_select(subject, &blocks) {
        return None;
    }
    let live = body::live_instructions(subject, &blocks);
    let mut graph = Graph::new(unit, subject);
    let target = Target::of(unit);
    let lifted = body::describe(unit, subject, blocks, &live)
        .and_then(|body| Ok((lift::lift(&mut graph, &body, &live, target.clone().ok())?, body)));
    let ((mut model, obstacle), body) = match lifted {
        Ok(lifted) => lifted,
        Err(refusal) => return (refusal == Refusal::TooComplex).then_some(Err(refusal)),
    };
    reloads::unlag(&mut graph, &mut model);
    selects_an_extreme(&graph, &model).then(|| {
        let target = target?;
        Target::permits(unit, subject.header())?;
        obstacle.map_or_else(|| choose(graph, body, model, target), Err)
    })
}

fn choose(mut graph: Graph, mut body: Body, mut model: Model, target: Target) -> Result<Selection, Refusal> {
    refine::assume_packed(&mut graph, &mut model);
    reloads::assume_mirrored(&mut graph, &mut model);
    reloads::assume_packed(&mut graph, &mut model);
    refine::assume_limits(&mut graph, &mut body, &mut model);
    reloads::assume_lengths(&mut graph, &mut model);
    refine::assume_distinct(&mut graph, &mut model);
    model = reroll::reroll(&mut graph, &model).unwrap_or(model);
    refine::normalize_accesses(&mut graph, &mut model)?;
    refine::separate_commits(&mut graph, &body, &mut model);
    if is_plain_reduction(&graph, &body, &model) {
        return Err(Refusal::LeftToLlvm);
    }
    let complete = |strategy: Strategy, mut regular: Vec<(Id, bool)>, model: Model, graph: &mut Graph| {
        regular.extend(model.premises.iter().map(|&premise| (premise, true)));
        demands::of(graph, &model, &strategy, &regular, &target).map(|demands| (strategy, regular, model, demands))
    };
    let scan = scan::derive(&mut graph, &model).and_then(|(scan, model)| {
        let regular = scan.regular().collect();
        complete(Strategy::Scan(scan), regular, model, &mut graph).ok()
    });
    let (strategy, regular, mut model, Demands { limits, needs, apart, speculates, probe, skips_inactive }) = match scan
    {
        Some(scan) => scan,
        None => {
            refine::assume_loading(&mut graph, &mut model)?;
            let (loud, regular) = screen::derive(&mut graph, &model)?;
            complete(Strategy::Screen(loud), regular, model, &mut graph)?
        }
    };
    model.limits.extend(limits);
    let lead = if let Strategy::Screen(loud) = strategy { scan::derive_lead(&mut graph, &model, loud) } else { None };
    graph.close_budget();
    Ok(Selection {
        target,
        probe,
        lead,
        graph,
        body,
        model,
        strategy,
        regular,
        needs,
        apart,
        speculates,
        skips_inactive,
    })
}
