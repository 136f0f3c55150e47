//! Runs functions before and after a rewrite on generated inputs, and compares all that they do.
//!
//! No driver is needed, because the work is split between a guess and a measurement. `infer` guesses from the IR what
//! each argument is, and `ways` tries those guesses. Then the original is traced on each input: if it returns, the
//! input is valid, and the spans that it touched are the buffers. Both versions run with those spans against guard
//! pages. So a bad guess can only cost inputs, and "same" is said only once every rewritten loop and chain has run.

mod access;
mod columns;
mod flow;
mod hints;
mod infer;
pub(crate) mod input;
mod instrument;
pub(crate) mod isolate;
mod judge;
pub(crate) mod lift;
mod plan;
mod poison;
pub(crate) mod program;
pub(crate) mod protocol;
pub(crate) mod runner;
mod shape;
mod show;
pub(crate) mod sites;
pub(crate) mod trial;
pub(crate) mod values;
mod verdict;
pub(crate) mod ways;

pub use hints::Hint;
pub use plan::Effort;
pub use shape::Element;
pub use verdict::{Error, Report, Verdict};

use crate::llvm::harness::{Symbol, Whole};
use crate::{llvm, report};
use inkwell::{module::Module, targets::TargetMachine};
use plan::Landmarks;
use program::{Program, Sources};
use sites::{Site, Snapshot};
use std::collections::HashMap;
use trial::Trial;

/// What to check, and how hard.
#[derive(Clone, Default, Debug)]
pub struct Settings {
    /// Decides every input.
    pub seed: u64,
    /// How many inputs are tried.
    pub effort: Effort,
    /// The symbols of the functions to check. If there are none: all that are rewritten, or that both modules define.
    pub functions: Vec<String>,
    /// For a function's symbol, what its leading parameters are.
    pub hints: HashMap<String, Vec<Hint>>,
    /// More lengths to go just past, such as `1 << 24`.
    pub lengths: Vec<u64>,
}

/// What the pass did to a module, and what running the result showed.
#[derive(Clone, Debug)]
pub struct Checked {
    /// Every candidate that the pass saw.
    pub findings: Vec<report::Finding>,
    /// One for each function that was rewritten or asked for.
    pub reports: Vec<Report>,
}

/// Runs the pass on a copy of `module`, and checks each rewritten function against its original.
///
/// The module must be valid and have `machine`'s triple and data layout. Foreign code is run under qemu.
pub fn check(module: &Module, machine: &TargetMachine, settings: &Settings) -> Result<Checked, Error> {
    let mut checked = check_whole(module, machine, settings)?;
    lift::retry(&mut checked, module, machine, settings)?;
    Ok(checked)
}

/// Checks the functions of `original` against those of the same names in `other`, which shares its context and target.
pub fn compare<'ctx>(
    original: &Module<'ctx>,
    other: &Module<'ctx>,
    machine: &TargetMachine,
    settings: &Settings,
) -> Result<Vec<Report>, Error> {
    let (original, other) = (original.clone(), other.clone());
    let (ours, theirs) = (Whole::of(&original), Whole::of(&other));
    let mut names = settings.functions.clone();
    if names.is_empty() {
        // A compiler is free to change what a function does that only its own module can call.
        let public = ours.definitions().filter(|function| !function.is_local());
        names = public.map(Symbol::name).filter(|name| defined(theirs, name).is_ok()).collect();
    }
    let sites = |name: String| {
        Ok((name.clone(), Vec::from_iter(sites::of_stranger(defined(ours, &name)?, defined(theirs, &name)?))))
    };
    let functions = names.into_iter().map(sites).collect::<Result<Vec<_>, Error>>()?;
    [&original, &other].into_iter().for_each(isolate::name_symbols);
    run(
        Sources { original, others: vec![other], functions: &functions, are_twins: false },
        &HashMap::new(),
        machine,
        settings,
    )
}

fn defined(module: Whole, name: &str) -> Result<Symbol, Error> {
    let function = module.symbol(name).filter(|symbol| symbol.is_function() && symbol.is_defined());
    function.ok_or_else(|| Error::NoFunction(name.to_owned()))
}

fn check_whole(module: &Module, machine: &TargetMachine, settings: &Settings) -> Result<Checked, Error> {
    program::foreign_architecture(machine)?;
    let original = module.clone();
    isolate::name_symbols(&original);
    let rewritten = original.clone();
    let whole = Whole::of(&rewritten);
    let old: HashMap<_, _> = whole.definitions().map(|function| (function.name(), Snapshot::of(function))).collect();
    let findings = llvm::run_pipeline(&rewritten, Some(machine), "argvec").map_err(Error::Build)?;
    rewritten.verify().map_err(|cause| Error::Invalid(cause.to_string()))?;

    let mut own: HashMap<String, Landmarks> = HashMap::new();
    let mut names = settings.functions.clone();
    for finding in findings.iter().filter(|finding| old.contains_key(&finding.function)) {
        if let report::Verdict::Rewritten { lanes, boundaries, .. } = &finding.verdict {
            if settings.functions.is_empty() && !own.contains_key(&finding.function) {
                names.push(finding.function.clone());
            }
            let landmarks = own.entry(finding.function.clone()).or_default();
            landmarks.lanes.push((*lanes).into());
            landmarks.boundaries.extend(boundaries);
        }
    }
    let (mut functions, mut landmarks) = (Vec::new(), HashMap::new());
    for name in &names {
        // A function that is not rewritten itself stands for the rewritten ones that it calls.
        let function = defined(whole, name)?;
        let mut members = if own.contains_key(name) { vec![function] } else { sites::with_callees(function, |_| true) };
        members.retain(|member| own.contains_key(&member.name()));
        let sites: Vec<Site> = members.iter().flat_map(|&member| old[&member.name()].sites(member)).collect();
        let all: &mut Landmarks = landmarks.entry(name.clone()).or_default();
        for Landmarks { lanes, boundaries } in members.iter().map(|member| &own[&member.name()]) {
            all.lanes.extend(lanes);
            all.boundaries.extend(boundaries);
        }
        functions.extend((!sites.is_empty()).then(|| (name.clone(), sites)));
    }
    let sources = Sources { original, others: vec![rewritten], functions: &functions, are_twins: true };
    let mut ran = run(sources, &landmarks, machine, settings)?.into_iter().peekable();
    let report = |function: String| {
        ran.next_if(|report| report.function == function).unwrap_or_else(|| {
            let reason =
                if own.contains_key(&function) { "its new code was not found" } else { "nothing in it was rewritten" };
            Report { function, verdict: Verdict::NotExercised { reason: reason.into() } }
        })
    };
    Ok(Checked { findings, reports: names.into_iter().map(report).collect() })
}

fn run(
    sources: Sources,
    landmarks: &HashMap<String, Landmarks>,
    machine: &TargetMachine,
    settings: &Settings,
) -> Result<Vec<Report>, Error> {
    let functions = sources.functions;
    if functions.is_empty() {
        return Ok(Vec::new());
    }
    let lengths = landmarks.values().flat_map(|landmarks| &landmarks.boundaries).chain(&settings.lengths);
    let Program { mut runner, subjects } =
        Program::build(sources, machine, settings, lengths.copied().fold(1 << 16, u64::max))?;
    let none = Landmarks::default();
    let report = |((name, _), subject): (&(String, _), _)| {
        let verdict = match subject {
            Ok(subject) => {
                match Trial::run(&mut runner, &subject, name, landmarks.get(name).unwrap_or(&none), settings) {
                    Err(cause @ Error::Died) => Verdict::NotExercised { reason: cause.to_string() },
                    verdict => verdict?,
                }
            }
            Err(reason) => Verdict::NotExercised { reason },
        };
        Ok(Report { function: name.clone(), verdict })
    };
    functions.iter().zip(subjects).map(report).collect()
}
