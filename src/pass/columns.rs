//! Runs the searches of one function's nests side by side. It is not touched until one of them is known to be accepted.

use super::containment::contained;
use super::remarks::{Finding, Kind, Version};
use crate::columns::{self, CARRIED, Planned};
use crate::llvm::{Function, Loop, Remark, Stage, Unit};
use crate::vector::{Refusal, Verdict};

/// Returns what it found.
pub fn rewrite(function: &mut Function, stage: Stage) -> Vec<Finding> {
    function.step(|unit| {
        let (mut accepted, mut refused): (Vec<Loop>, Vec<(Loop, Refusal)>) = Default::default();
        let holds = |outer: Loop, inner: Loop| outer.contains(inner.header());
        // From the inside out, since the nearer loop has the nearer keys.
        for subject in unit.loops().into_iter().rev() {
            if accepted.last().is_some_and(|&inner| holds(subject, inner)) {
                continue;
            }
            match plan(unit, subject) {
                Some(Ok(_)) => {
                    refused.retain(|&(inner, _)| !holds(subject, inner));
                    accepted.push(subject);
                }
                Some(Err(refusal))
                    if refusal != CARRIED && !refused.last().is_some_and(|own| holds(subject, own.0)) =>
                {
                    refused.push((subject, refusal))
                }
                _ => {}
            }
        }
        let announce = |(subject, refusal): &(Loop, Refusal)| {
            Finding::announce(unit, Kind::Loop, subject.header(), subject.location(), refusal.into())
        };
        let mut findings: Vec<Finding> = refused.iter().rev().map(announce).collect();
        for &subject in &accepted {
            unit.prepare_to_change();
            unit.simplify_loop(subject);
        }
        // Emission invalidates LLVM's analyses, so all nests are planned first.
        let mut ready = Vec::new();
        for &subject in accepted.iter().rev() {
            let planned = plan(unit, subject).unwrap_or(Err(Refusal::ControlFlow));
            match planned.and_then(|planned| Ok((planned, subject.preheader().ok_or(Refusal::ControlFlow)?))) {
                Ok((planned, preheader)) => {
                    findings.push(announce_rewritten(unit, subject, &planned));
                    ready.push((planned, preheader));
                }
                Err(refusal) => findings.push(announce(&(subject, refusal))),
            }
        }
        ready.iter().for_each(|(planned, preheader)| columns::emit(unit, planned, *preheader, stage == Stage::Named));
        findings
    })
}

fn plan(unit: &Unit, subject: Loop) -> Option<Result<Planned, Refusal>> {
    contained(|| columns::plan(unit, subject)).unwrap_or_else(|fault| Some(Err(fault)))
}

/// Announces an accepted nest. It also prints its demands and plans, for those who ask.
fn announce_rewritten(unit: &Unit, subject: Loop, planned: &Planned) -> Finding {
    if unit.wants_analysis() {
        unit.remark(Remark::Analysis, subject.location(), subject.header(), &planned.to_string());
    }
    let verdict = Verdict::Rewritten {
        recognized: planned.describe(),
        strategy: "side by side".into(),
        lanes: planned.plans[0].lanes,
        boundaries: planned.boundaries(),
    };
    let versions = Version::list(planned.plans.iter().map(|plan| (plan.target, plan.lanes)));
    Finding::announce_versions(unit, Kind::Loop, subject.header(), subject.location(), verdict, versions)
}
