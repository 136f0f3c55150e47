//! Rewrites the loops of one function. It is not touched until one of them is known to be accepted.

use super::containment::contained;
use super::remarks::{Finding, Kind, Version};
use crate::llvm::{Function, Loop, Remark, Stage, Unit};
use crate::loops;
use crate::loops::{Plan, Prepared, Selection, Spelling, Strategy};
use crate::vector::{Refusal, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

/// Returns what it found.
pub fn rewrite(function: &mut Function, stage: Stage) -> Vec<Finding> {
    let (promotes, respelled) = function.step(|unit| {
        let all = unit.loops();
        let promotes = stage == Stage::Named && !all.is_empty() && unit.has_promotable_slots();
        let needs_it = |&index: &usize| promotes || Spelling::of(unit, all[index], false).is_some();
        (promotes, (0..all.len()).filter(needs_it).collect::<Vec<usize>>())
    });
    let (mut findings, mut refused) = (Vec::new(), Vec::new());
    if !respelled.is_empty() {
        let verdicts = function.with_copy(|copy| judge_canonical(copy, promotes, &respelled));
        let accepted = function.step(|unit| {
            let (all, mut accepted) = (unit.loops(), Vec::new());
            for (&index, verdict) in respelled.iter().zip(verdicts) {
                match verdict {
                    Some(Ok(())) => accepted.push(index),
                    Some(Err(refusal)) => {
                        refused.push(all[index].header().identity());
                        findings.push(announce(unit, all[index], (&refusal).into()));
                    }
                    None => {}
                }
            }
            accepted
        });
        match accepted[..] {
            [] if promotes => return findings,
            [] => {}
            _ => _ = canonicalize(function, promotes, &accepted),
        }
    }
    function.step(|unit| findings.extend(rewrite_canonical(unit, stage, &refused)));
    findings
}

/// Brings the loops at `indexes` among all into canonical form, and returns their headers.
fn canonicalize(function: &mut Function, promotes: bool, indexes: &[usize]) -> Vec<usize> {
    if promotes {
        function.step(|unit| {
            unit.prepare_to_change();
            unit.promote_all();
        });
    }
    let headers: Vec<usize> = function.step(|unit| {
        let all = unit.loops();
        indexes.iter().map(|&index| all[index].header().identity()).collect()
    });
    let is_wanted: FxHashSet<usize> = headers.iter().copied().collect();
    // One spelling may hide another.
    for _ in 0..2 {
        function.step(|unit| {
            let wanted = unit.loops().into_iter().filter(|subject| is_wanted.contains(&subject.header().identity()));
            let spellings: Vec<Spelling> = wanted.filter_map(|subject| Spelling::of(unit, subject, false)).collect();
            spellings.iter().for_each(|spelling| spelling.canonicalize(unit));
        });
    }
    headers
}

/// Does that to a `copy`, and returns what would become of each.
fn judge_canonical(copy: &mut Function, promotes: bool, indexes: &[usize]) -> Vec<Option<Result<(), Refusal>>> {
    let headers = canonicalize(copy, promotes, indexes);
    copy.step(|unit| {
        let all: FxHashMap<usize, Loop> =
            unit.loops().into_iter().map(|subject| (subject.header().identity(), subject)).collect();
        headers.iter().map(|header| Some(plan(unit, *all.get(header)?)?.map(drop))).collect()
    })
}

/// The loops go through each step together, because emission invalidates LLVM's analyses, and computing them again
/// for each loop would take quadratic time.
fn rewrite_canonical(unit: &Unit, stage: Stage, refused: &[usize]) -> Vec<Finding> {
    let (mut findings, mut accepted, mut ready) = (Vec::new(), Vec::new(), Vec::new());
    let mut refused_at = FxHashSet::default();
    for subject in unit.loops().into_iter().filter(|subject| !refused.contains(&subject.header().identity())) {
        // The inner loops of an accepted nest go with it, unless they are searches of their own.
        let is_part = subject.parent().is_some_and(|outer| accepted.contains(&outer));
        match plan(unit, subject) {
            Some(Ok(_)) => accepted.push(subject),
            Some(Err(refusal)) if is_part && !matches!(refusal, Refusal::Internal(_)) => {}
            Some(Err(refusal)) => {
                refused_at.extend(subject.location());
                findings.push(announce(unit, subject, (&refusal).into()));
            }
            None => {}
        }
    }
    for &subject in &accepted {
        unit.prepare_to_change();
        unit.simplify_loop(subject);
    }
    let prepare = |&subject: &Loop| {
        let (selection, plans) = plan(unit, subject).unwrap_or(Err(Refusal::ControlFlow))?;
        Ok(Prepared::new(selection, plans, subject.preheader().ok_or(Refusal::ControlFlow)?))
    };
    let all: Vec<Result<Prepared, Refusal>> = accepted.iter().map(prepare).collect();
    for (&subject, prepared) in accepted.iter().zip(all) {
        let prepared =
            prepared.and_then(|prepared| if prepared.is_intact() { Ok(prepared) } else { Err(Refusal::TooComplex) });
        findings.push(match &prepared {
            Ok(prepared) => {
                announce_rewritten(unit, prepared, subject.location().is_some_and(|at| refused_at.contains(&at)))
            }
            Err(refusal) => announce(unit, subject, refusal.into()),
        });
        ready.extend(prepared);
    }
    loops::rewrite(unit, &ready, stage == Stage::Named);
    findings
}

fn plan(unit: &Unit, subject: Loop) -> Option<Result<(Selection<'_>, Vec<Plan>), Refusal>> {
    contained(|| loops::plan(unit, subject)).unwrap_or_else(|fault| Some(Err(fault)))
}

fn announce(unit: &Unit, subject: Loop, verdict: Verdict) -> Finding {
    Finding::announce(unit, Kind::Loop, subject.header(), subject.location(), verdict)
}

/// Announces an accepted loop, of which LLVM may have made a copy that is refused. It also prints its model and plans,
/// for those who ask.
fn announce_rewritten(unit: &Unit, Prepared { selection, plans, .. }: &Prepared, has_refused_copy: bool) -> Finding {
    let subject = selection.graph.subject;
    if unit.wants_analysis() {
        let plans: Vec<String> = plans.iter().map(|plan| format!("  {plan:?}")).collect();
        unit.remark(
            Remark::Analysis,
            subject.location(),
            subject.header(),
            &format!("{selection}{}", plans.join("\n")),
        );
    }
    let verdict = Verdict::Rewritten {
        recognized: selection.describe()
            + if has_refused_copy { ", in only some of LLVM's copies of the loop" } else { "" },
        strategy: if matches!(selection.strategy, Strategy::Scan(_)) { "scan" } else { "screen" }.into(),
        lanes: plans[0].lanes,
        boundaries: plans.iter().flat_map(Plan::boundaries).collect(),
    };
    let versions = Version::list(plans.iter().map(|plan| (plan.target, plan.lanes)));
    Finding::announce_versions(unit, Kind::Loop, subject.header(), subject.location(), verdict, versions)
}
