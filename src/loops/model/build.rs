//! Describes a loop that selects an extreme. Changes no code.

use super::iteration::{Body, Model};
use super::selects::{is_plain_reduction, selects_an_extreme};
use super::{body, lift, refine, reloads, reroll, rows};
use crate::llvm::{Loop, Unit};
use crate::loops::graph::{Assumption, Graph};
use crate::vector::candidate::{is_shallow, may_select};
use crate::vector::{Refusal, Target};

/// A loop as the later steps see it.
pub struct Described<'a> {
    pub target: Target,
    pub graph: Graph<'a>,
    /// Its blocks and phis.
    pub body: Body,
    /// What one iteration does.
    pub model: Model,
}

/// Describes a loop whose inner loops, if any, only sum over rows. `None` means that it is no candidate.
pub fn describe(unit: &Unit, subject: Loop) -> Option<Result<Described<'_>, Refusal>> {
    let blocks = unit.loop_blocks(subject);
    if !is_shallow(subject) || !may_select(subject, &blocks) {
        return None;
    }
    let (live, target) = (body::live_instructions(subject, &blocks), Target::of(unit));
    let mut graph = Graph::new(unit, subject);
    let lifted = body::of(unit, subject, blocks, &live).and_then(|(body, predicates)| {
        graph.assumptions.extend(predicates.into_iter().map(Assumption::Counted));
        Ok((lift::lift(&mut graph, &body, &live, target.clone().ok())?, body))
    });
    let ((mut model, obstacle), body) = match lifted {
        Ok(lifted) => lifted,
        Err(refusal) => return (refusal == Refusal::TooComplex && subject.is_innermost()).then_some(Err(refusal)),
    };
    reloads::unlag(&mut graph, &mut model);
    selects_an_extreme(&graph, &model).then(|| {
        let target = target?;
        Target::permits(unit, subject.header())?;
        obstacle.map_or_else(|| refined(Described { target, graph, body, model }), Err)
    })
}

/// Takes out what is regular, so that the selection remains.
fn refined(mut described: Described) -> Result<Described, Refusal> {
    let Described { graph, body, model, .. } = &mut described;
    rows::assume_summed(graph, model);
    rows::roll(graph, model);
    refine::assume_packed(graph, model);
    reloads::assume_mirrored(graph, model);
    reloads::assume_packed(graph, model);
    refine::assume_limits(graph, body, model);
    reloads::assume_lengths(graph, model);
    refine::assume_distinct(graph, model);
    rows::are_all_summed(graph, model)?;
    if let Some(rolled) = graph.rows.is_empty().then(|| reroll::reroll(graph, model)).flatten() {
        *model = rolled;
    }
    refine::normalize_accesses(graph, model)?;
    refine::separate_commits(graph, body, model);
    if graph.rows.is_empty() && is_plain_reduction(graph, body, model) {
        Err(Refusal::LeftToLlvm)
    } else {
        Ok(described)
    }
}
