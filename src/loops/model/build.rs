//! Describes a loop that selects an extreme. Changes no code.

use super::iteration::{Body, Model, Reference};
use super::quiet::Quiet;
use super::selects::{is_plain_reduction, selects_an_extreme};
use super::{bitmaps, body, counters, lift, refine, reloads, reroll, rows};
use crate::llvm::{Block, Loop, Unit, Value};
use crate::loops::graph::{Assumption, Graph, Id};
use crate::vector::candidate::{may_select, plainly_selects, selects_state};
use crate::vector::{Refusal, Target};
use rustc_hash::FxHashMap;

/// A loop as the later steps see it.
pub struct Described<'a> {
    pub target: Target,
    pub graph: Graph<'a>,
    /// Its blocks and phis.
    pub body: Body,
    /// What one iteration does.
    pub model: Model,
}

/// Describes a loop. `None` means that it selects no extreme.
pub fn describe(unit: &Unit, subject: Loop) -> Option<Result<Described<'_>, Refusal>> {
    let is_summed = |inner: &Loop| inner.blocks().flat_map(Block::instructions).any(|it| it.is_float_math());
    let reason = || if subject.inner_loops().iter().any(is_summed) { Refusal::InnerLoop } else { Refusal::Irregular };
    describe_candidate(unit, subject).or_else(|| plainly_selects(subject).then(|| Err(reason())))
}

fn describe_candidate(unit: &Unit, subject: Loop) -> Option<Result<Described<'_>, Refusal>> {
    let blocks = unit.loop_blocks(subject);
    if !may_select(subject, &blocks) {
        return None;
    }
    let target = Target::of(unit);
    let quiet = Quiet::of(unit, subject, &blocks, target.clone().ok())?;
    let described = describe_part(unit, subject, &blocks, &quiet, target.clone());
    // The work may be what computes the key, and the remark should then name it.
    let whole = Quiet { blocks: blocks.clone(), inners: Vec::new(), has_work: false };
    let may_hide = quiet.has_work && subject.is_innermost();
    described.or_else(|| may_hide.then(|| describe_part(unit, subject, &blocks, &whole, target))?)
}

fn describe_part<'a>(
    unit: &'a Unit,
    subject: Loop,
    blocks: &[Block],
    quiet: &Quiet,
    target: Result<Target, Refusal>,
) -> Option<Result<Described<'a>, Refusal>> {
    let (live, mut graph) = (body::live_instructions(subject, blocks), Graph::new(unit, subject));
    graph.has_work = quiet.has_work;
    let lifted = body::of(unit, subject, blocks.to_vec(), &quiet.blocks, &live).and_then(|(body, predicates)| {
        graph.assumptions.extend(predicates.into_iter().map(Assumption::Counted));
        Ok((lift::lift(&mut graph, &body, quiet, &live, target.clone().ok())?, body))
    });
    let ((mut model, obstacle), body) = match lifted {
        Ok(lifted) => lifted,
        Err(refusal) => {
            return (refusal == Refusal::TooComplex && selects_state(subject, blocks)).then_some(Err(refusal));
        }
    };
    let places: FxHashMap<Value, Id> = model.accesses().map(|access| (access.instructions[0], access.value)).collect();
    if quiet.has_work {
        counters::assume_counting(&mut graph, &body, &mut model);
    } else {
        reloads::unlag(&mut graph, &mut model);
    }
    selects_an_extreme(&graph, &model).then(|| {
        let target = target?;
        Target::permits(unit, subject.header())?;
        obstacle.map_or_else(|| refined(Described { target, graph, body, model }, &places), Err)
    })
}

/// Takes out what is regular, so that the selection remains. `places` has what each load and store was lifted as.
fn refined<'a>(mut described: Described<'a>, places: &FxHashMap<Value, Id>) -> Result<Described<'a>, Refusal> {
    let Described { graph, body, model, target } = &mut described;
    refine::assume_staying(graph, model);
    rows::assume_long_enough(graph, model);
    rows::assume_summed(graph, model);
    rows::roll(graph, model);
    bitmaps::find(graph, model);
    refine::assume_packed(graph, model);
    reloads::assume_mirrored(graph, model);
    reloads::assume_packed(graph, model);
    refine::assume_unfinished(graph, model);
    refine::assume_limits(graph, body, model);
    reloads::assume_lengths(graph, model);
    refine::assume_distinct(graph, model);
    // What is assumed may give two accesses one address, after lifting has kept a store from the other.
    let place = |access: &Reference| places[&access.instructions[0]];
    let is_merged = |write: &Reference| model.accesses().any(|it| it.value == write.value && place(it) != place(write));
    if model.writes.iter().any(is_merged) {
        return Err(Refusal::Dependence);
    }
    if let Some(rolled) = (graph.rows.is_empty() && !graph.has_work).then(|| reroll::reroll(graph, model)).flatten() {
        *model = rolled;
    }
    refine::normalize_accesses(graph, model)?;
    refine::separate_commits(graph, body, model);
    graph.is_sealed = true;
    if graph.rows.is_empty() && is_plain_reduction(graph, body, model, target) {
        Err(Refusal::LeftToLlvm)
    } else {
        Ok(described)
    }
}
