//! The comparisons that make up a check: straight after the pass, as shipped, and in pieces if need be.

use super::levels::{self, Reach};
use super::program::{Program, Sources};
use super::sites::{self, Snapshot};
use super::targets::{self, Target, defined};
use super::verdict::{Checked, Report, Verdict};
use super::{codegen, error::Error, isolate, lift, settings::Settings, shipped::Builds, trial};
use crate::llvm::harness::{Symbol, Whole};
use crate::{pass::run_pipeline, tool::input::Input};
use inkwell::{module::Module, targets::TargetMachine};
use std::collections::HashMap;

/// For each function, how many rewrites it stands for.
type Counts = HashMap<String, usize>;

/// Checks each function that the pass rewrites against its original, both straight after the pass and as
/// [`check_shipped`] does. Foreign code is run under qemu.
pub fn check(input: &Input, settings: &Settings) -> Result<Checked, Error> {
    let (mut checked, expected) = check_whole(input, None, settings)?;
    let is_stuck =
        |report: &&mut Report| !report.is_same() && !report.differs() && expected.contains_key(&report.function);
    let stuck: Vec<&mut Report> = checked.reports.iter_mut().filter(is_stuck).collect();
    if stuck.is_empty() {
        return Ok(checked);
    }
    let lifted = input.module.clone();
    let pieces = lift::pieces(&lifted, stuck.iter().map(|report| &report.function));
    let alone = Settings { functions: pieces.concat(), hints: HashMap::new(), ..settings.clone() };
    if !alone.functions.is_empty() {
        let (again, found) = check_whole(input, Some(&lifted), &alone)?;
        // There is one report for each piece, in their order.
        let mut reports = again.reports.iter();
        for (report, names) in stuck.into_iter().zip(pieces) {
            let own: Vec<_> =
                reports.by_ref().take(names.len()).filter(|piece| found.contains_key(&piece.function)).collect();
            let complete = own.iter().map(|piece| found[&piece.function]).sum::<usize>() >= expected[&report.function];
            if let Some(verdict) = lift::verdict(&own, complete) {
                report.verdict = verdict;
            }
        }
    }
    Ok(checked)
}

/// Compares only what the whole optimizer makes of `input` without the pass and with it.
pub fn check_shipped(input: &Input, settings: &Settings) -> Result<Checked, Error> {
    shipped(input, None, settings, &mut Counts::new())
}

/// Checks the functions of `original` against those of the same names in `other`, which shares its context and target.
pub fn compare<'ctx>(
    original: &Module<'ctx>,
    other: &Module<'ctx>,
    machine: &TargetMachine,
    settings: &Settings,
) -> Result<Vec<Report>, Error> {
    let (original, new) = (original.clone(), other.clone());
    let (ours, theirs) = (Whole::of(&original), Whole::of(&new));
    let mut names = settings.functions.clone();
    if names.is_empty() {
        // A compiler is free to change what a function does that only its own module can call.
        let public = ours.definitions().filter(|function| !function.is_local());
        names = public.map(Symbol::name).filter(|name| defined(theirs, name).is_ok()).collect();
    }
    let target = |name: String| {
        let site = sites::of_stranger(defined(ours, &name)?, defined(theirs, &name)?);
        Ok(Target { name, sites: site.into_iter().collect(), ..Target::default() })
    };
    let targets = names.into_iter().map(target).collect::<Result<Vec<_>, Error>>()?;
    [&original, &new].into_iter().for_each(isolate::name_symbols);
    run(Sources { original, new, stock: None, is_rewrite: false, is_timed: false }, &targets, machine, settings)
}

fn check_whole<'ctx>(
    input: &Input<'ctx>,
    lifted: Option<&Module<'ctx>>,
    settings: &Settings,
) -> Result<(Checked, Counts), Error> {
    let mut counts = Counts::new();
    let Checked { findings, mut reports } =
        after_the_pass(lifted.unwrap_or(&input.module), &input.machine, settings, &mut counts)?;
    for late in shipped(input, lifted, settings, &mut counts)?.reports {
        match reports.iter_mut().find(|early| early.function == late.function) {
            Some(early) if !early.differs() && late.differs() || early.is_same() && !late.is_same() => *early = late,
            Some(_) => {}
            None => reports.push(late),
        }
    }
    if !settings.functions.is_empty() {
        let report = |function: &String| {
            let verdict = Verdict::NotExercised { reason: "nothing in it was rewritten".into() };
            let found = reports.iter().find(|report| report.function == *function);
            found.cloned().unwrap_or(Report::new(function, verdict))
        };
        reports = settings.functions.iter().map(report).collect();
    }
    Ok((Checked { findings, reports }, counts))
}

/// Keeps the targets that were rewritten, and notes how often.
fn rewritten(mut targets: Vec<Target>, counts: &mut Counts) -> Vec<Target> {
    targets.retain(|target| target.rewrites > 0);
    targets.iter().for_each(|target| _ = counts.entry(target.name.clone()).or_insert(target.rewrites));
    targets
}

fn after_the_pass(
    module: &Module,
    machine: &TargetMachine,
    settings: &Settings,
    counts: &mut Counts,
) -> Result<Checked, Error> {
    codegen::foreign_architecture(machine)?;
    let original = module.clone();
    isolate::name_symbols(&original);
    let new = original.clone();
    let whole = Whole::of(&new);
    settings.functions.iter().try_for_each(|name| defined(whole, name).map(drop))?;
    let old: HashMap<_, _> = whole.definitions().map(|function| (function.name(), Snapshot::of(function))).collect();
    let findings = run_pipeline(&new, Some(machine), "argvec").map_err(Error::Build)?;
    new.verify().map_err(|cause| Error::Invalid(cause.to_string()))?;
    let sites = |function: Symbol| old.get(&function.name()).map_or(Vec::new(), |old| old.sites(function));
    let targets = rewritten(targets::choose(whole, &findings, &settings.functions, sites), counts);
    let sources = Sources { original, new, stock: None, is_rewrite: true, is_timed: false };
    let mut reports = run(sources, &targets, machine, settings)?;
    for (report, _) in
        reports.iter_mut().zip(targets).filter(|(report, target)| report.is_same() && target.sites.is_empty())
    {
        report.verdict = Verdict::NotExercised { reason: "its new code was not found".into() };
    }
    Ok(Checked { findings, reports })
}

fn shipped<'ctx>(
    input: &Input<'ctx>,
    lifted: Option<&Module<'ctx>>,
    settings: &Settings,
    counts: &mut Counts,
) -> Result<Checked, Error> {
    let builds = Builds::new(input, lifted, &settings.functions, "")?;
    let targets = rewritten(builds.targets(&settings.functions), counts);
    let mut reports = run(builds.sources, &targets, &input.machine, settings)?;
    reports.iter_mut().for_each(|report| report.verdict.place(&format!("after -O{}", input.level)));
    Ok(Checked { findings: builds.findings, reports })
}

fn run(
    sources: Sources,
    targets: &[Target],
    machine: &TargetMachine,
    settings: &Settings,
) -> Result<Vec<Report>, Error> {
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let reach = Reach::new(codegen::foreign_architecture(machine)?.is_some());
    let runs: Vec<Vec<Target>> = targets.iter().map(|target| reach.runs(target)).collect();
    let all = runs.concat();
    // Sites are instructions, which building uses up.
    let names: Vec<Vec<String>> = runs.iter().map(|runs| reach.names(runs)).collect();
    let mut reports =
        trial::run_all(&mut Program::build(sources, &all, machine, settings)?, &all, settings)?.into_iter();
    let merge = |(runs, names): (&Vec<Target>, _)| levels::merge(reports.by_ref().take(runs.len()).collect(), names);
    Ok(runs.iter().zip(names).map(merge).collect())
}
