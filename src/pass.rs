//! The pass: analysis, plan and emission, in that order. The plugin and the binary both run it.

use crate::analysis::{self, Disguise, Refusal, Selection, Strategy};
use crate::emit::{self, Prepared, flow::REWRITTEN};
use crate::expr::OverBudget;
use crate::llvm::{Block, Loop, OUTLINED, Options, Stage, Unit};
use crate::plan::{Plan, Shape};
use crate::report::{Finding, Kind, Verdict};
use std::cell::LazyCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What one run did to one function.
#[derive(Default)]
pub struct Outcome {
    /// Whether the IR changed.
    pub changed: bool,
    /// Every candidate.
    pub findings: Vec<Finding>,
}

/// Rewrites one function.
pub fn run(unit: &Unit, stage: Stage, options: Options) -> Outcome {
    let mut outcome = Outcome::default();
    if unit.function().string_attribute(OUTLINED).is_some() {
        return outcome;
    }
    if options.loops && stage != Stage::AfterVectorizers {
        unmask_loops(unit, stage, &mut outcome);
        rewrite_loops(unit, stage, &mut outcome);
    }
    if options.chains {
        crate::chains::rewrite(unit, stage, &mut outcome);
    }
    outcome
}

/// Runs an analysis, which changes no IR, so that a fault in it only costs the rewrite.
pub fn contained<T>(analysis: impl FnOnce() -> Option<Result<T, Refusal>>) -> Option<Result<T, Refusal>> {
    catch_unwind(AssertUnwindSafe(analysis)).unwrap_or_else(|fault| {
        if fault.is::<OverBudget>() {
            return Some(Err(Refusal::TooComplex));
        }
        let message = fault.downcast_ref::<&str>().copied().or(fault.downcast_ref::<String>().map(String::as_str));
        Some(Err(Refusal::Internal(message.unwrap_or("no message").into())))
    })
}

/// Plans a loop. `None` means that it is no candidate.
fn plan(unit: &Unit, subject: Loop) -> Option<Result<(Selection<'_>, Plan), Refusal>> {
    if !subject.is_innermost()
        || subject.property(REWRITTEN).is_some()
        || subject.property("llvm.loop.isvectorized") == Some(1)
    {
        return None;
    }
    unit.within_horizon(subject, || {
        contained(|| {
            let selection = analysis::analyze(unit, subject)?;
            // What is left over from unrolling is not worth a remark of its own.
            if subject.property("llvm.loop.unroll.disable").is_some()
                && unit.most_iterations(subject).is_some_and(|most| most < 16)
            {
                return None;
            }
            Some(selection.and_then(|selection| {
                let plan = Plan::new(Shape::of(&selection), selection.target)?;
                Ok((selection, plan))
            }))
        })
    })
}

/// Whether variables may still live in stack slots, which must be promoted before a loop can be judged.
fn is_unoptimized(unit: &Unit, stage: Stage) -> bool {
    stage == Stage::Named && unit.has_promotable_slots()
}

fn refused(refusal: Refusal) -> Verdict {
    Verdict::Refused { reason: refusal.to_string() }
}

/// Takes the disguises off the loops at `indexes` among all, and returns the headers of those that had one.
fn unmask(unit: &Unit, promotes: bool, indexes: &[usize]) -> Vec<Option<Block>> {
    if promotes {
        unit.promote_slots();
    }
    let loops = unit.loops();
    let find = |&index: &usize| Some((Disguise::of(unit, loops[index], false)?, loops[index].header()));
    let found: Vec<Option<(Disguise, Block)>> = indexes.iter().map(find).collect();
    emit::unmask(found.iter().flatten().map(|(disguise, _)| disguise));
    unit.invalidate();
    found.into_iter().map(|found| Some(found?.1)).collect()
}

/// Takes the disguises off the loops that can then be rewritten, which is tried on a copy.
fn unmask_loops(unit: &Unit, stage: Stage, outcome: &mut Outcome) {
    let (loops, promotes) = (unit.loops(), LazyCell::new(|| is_unoptimized(unit, stage)));
    let is_disguised = |&index: &usize| Disguise::of(unit, loops[index], *promotes).is_some();
    let disguised: Vec<usize> = (0..loops.len()).filter(is_disguised).collect();
    if disguised.is_empty() {
        return;
    }
    let mut accepted = Vec::new();
    unit.with_copy(|copy| {
        for (&index, header) in disguised.iter().zip(unmask(copy, *promotes, &disguised)) {
            match header.and_then(|header| plan(copy, copy.loops_around(header).next()?)) {
                Some(Ok(_)) => accepted.push(index),
                Some(Err(refusal)) => {
                    let (header, location) = (loops[index].header(), loops[index].location());
                    outcome.findings.push(Finding::announce(unit, Kind::Loop, header, location, refused(refusal)));
                }
                None => {}
            }
        }
    });
    if !accepted.is_empty() {
        unit.prepare_to_change();
        unmask(unit, *promotes, &accepted);
        outcome.changed = true;
    }
}

/// The loops go through each step together, because emission invalidates LLVM's analyses, and computing them again
/// for each loop would take quadratic time.
fn rewrite_loops(unit: &Unit, stage: Stage, outcome: &mut Outcome) {
    let mut announce = |subject: Loop, verdict: Verdict| {
        outcome.findings.push(Finding::announce(unit, Kind::Loop, subject.header(), subject.location(), verdict));
    };
    // Nothing is touched until a loop is known to be accepted.
    let loops = unit.loops();
    let judge = |unit: &Unit| unit.loops().into_iter().map(|subject| Some(plan(unit, subject)?.map(drop))).collect();
    let mut verdicts: Vec<Option<Result<(), Refusal>>> = Vec::new();
    let is_unoptimized = !loops.is_empty() && is_unoptimized(unit, stage);
    if is_unoptimized {
        unit.with_copy(|copy| {
            copy.promote_slots();
            verdicts = judge(copy);
        });
    } else {
        verdicts = judge(unit);
    }
    let mut accepted = Vec::new();
    for (subject, verdict) in loops.into_iter().zip(verdicts) {
        match verdict {
            Some(Ok(())) => accepted.push(subject),
            Some(Err(refusal)) => announce(subject, refused(refusal)),
            None => {}
        }
    }
    if is_unoptimized && !accepted.is_empty() {
        unit.prepare_to_change();
        unit.promote_slots();
    }
    accepted.iter().for_each(|&subject| unit.canonicalize(subject));
    let prepare = |&subject: &Loop| {
        let (selection, plan) = plan(unit, subject).unwrap_or(Err(Refusal::ControlFlow))?;
        let verdict = Verdict::Rewritten {
            recognized: selection.describe(),
            strategy: if matches!(selection.strategy, Strategy::Scan(_)) { "scan" } else { "screen" }.into(),
            lanes: plan.lanes,
            boundaries: plan.boundaries(),
        };
        Ok((Prepared::new(selection, plan, subject.preheader().ok_or(Refusal::ControlFlow)?), verdict))
    };
    let prepared: Vec<Result<(Prepared, Verdict), Refusal>> = accepted.iter().map(prepare).collect();
    let mut ready = Vec::new();
    for (&subject, prepared) in accepted.iter().zip(prepared) {
        match prepared.and_then(|prepared| if prepared.0.is_intact() { Ok(prepared) } else { Err(Refusal::TooComplex) })
        {
            Ok((prepared, verdict)) => {
                announce(subject, verdict);
                ready.push(prepared);
            }
            Err(refusal) => announce(subject, refused(refusal)),
        }
    }
    emit::all(unit, stage, ready);
    outcome.changed |= !accepted.is_empty();
}
