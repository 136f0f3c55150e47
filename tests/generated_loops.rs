//! Checks random loops, and near misses of them, on every target.
//!
//! A seed decides a module: its loops, the pipeline that runs first, and the CPU. For a long run, choose the seeds:
//! `ARGVEC_SEEDS=0..2000 cargo test --release --test generated_loops x86 -- --nocapture`.

mod loop_generator;

use argvec::report::Verdict;
use argvec::tool::check::{self, Effort, Settings};
use argvec::tool::input::{self, Request};
use inkwell::{context::Context, passes::PassBuilderOptions};
use loop_generator::Spec;
use std::ops::Range;

const LOOPS_A_SEED: usize = 50;

/// From a front end's output to a finished module. Only the last unrolls.
const PIPELINES: [&str; 4] = [
    "function(verify)",
    "function(mem2reg,simplifycfg,loop(loop-rotate))",
    "function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm,indvars),gvn,correlated-propagation,instcombine<no-verify-fixpoint>,simplifycfg)",
    "function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-rotate,indvars),loop-unroll,instcombine<no-verify-fixpoint>,simplifycfg)",
];

#[derive(Default, Debug)]
struct Tally {
    loops: usize,
    rewritten: usize,
    same: usize,
}

fn check_seed(seed: u64, triple: &str, cpus: &[&str], tally: &mut Tally) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    // One such loop makes its whole module slow to check.
    let fits = |spec: &Spec| seed.is_multiple_of(5) || !spec.needs_full_back_end();
    let specs: Vec<Spec> = std::iter::repeat_with(|| Spec::random(&mut rng)).filter(fits).take(LOOPS_A_SEED).collect();
    let (pipeline, cpu) = (seed as usize % PIPELINES.len(), rng.choice(cpus).unwrap());
    let mut file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    std::fs::write(file.path(), loop_generator::module(&specs)).unwrap();
    let context = Context::create();
    let request = Request { target: Some(triple.into()), cpu: Some(cpu.to_string()), ..Request::new(file.path()) };
    let input = input::load(&context, &request).unwrap();
    input.module.run_passes(PIPELINES[pipeline], &input.machine, PassBuilderOptions::create()).unwrap();
    let settings = Settings { seed, effort: Effort::Quick, ..Settings::default() };
    let checked = check::check(&input, &settings).unwrap_or_else(|error| panic!("seed {seed}: {error}"));

    let mut failures = Vec::new();
    for (index, spec) in specs.iter().enumerate() {
        let name = format!("f{index}");
        let verdicts: Vec<&Verdict> =
            checked.findings.iter().filter(|found| found.function == name).map(|found| &found.verdict).collect();
        let uses = |wanted: &str| {
            verdicts.iter().any(|verdict| matches!(verdict, Verdict::Rewritten { strategy, .. } if strategy == wanted))
        };
        let is_rewritten = uses("scan") || uses("screen");
        let report = checked.reports.iter().find(|report| report.function == name);
        let problem = if let Some(report) = report.filter(|report| report.differs()) {
            Some(report.to_string())
        } else if verdicts
            .iter()
            .any(|verdict| matches!(verdict, Verdict::Refused { reason } if reason.contains("internal error")))
        {
            Some("the analysis failed".into())
        } else if spec.must_be_rewritten() && !is_rewritten && pipeline + 1 < PIPELINES.len() && *cpu != "x86-64" {
            Some("not rewritten".into())
        } else {
            (spec.must_not_be_scanned() && uses("scan")).then(|| "scanned".into())
        };
        failures.extend(
            problem.map(|problem| format!("seed {seed}, {name}, {cpu}: {problem}\n  {spec:?}\n  {verdicts:?}")),
        );
        tally.loops += 1;
        tally.rewritten += usize::from(is_rewritten);
        tally.same += usize::from(is_rewritten && report.is_some_and(|report| report.is_same()));
    }
    if !failures.is_empty() {
        input.module.print_to_file(file.path()).unwrap();
        file.disable_cleanup(true);
        failures.push(format!("seed {seed} is in {}", file.path().display()));
    }
    failures
}

fn check_seeds(usual: Range<u64>, triple: &str, cpus: &[&str]) {
    let chosen = std::env::var("ARGVEC_SEEDS").ok().map(|range| {
        let (first, end) = range.split_once("..").expect("ARGVEC_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut tally = Tally::default();
    let failures: Vec<String> =
        chosen.unwrap_or(usual).flat_map(|seed| check_seed(seed, triple, cpus, &mut tally)).collect();
    println!("{triple}: {tally:?}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // Otherwise the checks above would pass for want of anything to check.
    assert!(tally.rewritten * 2 > tally.loops && tally.same * 10 > tally.rewritten * 8, "{tally:?}");
}

#[test]
fn generated_loops_behave_alike_on_x86() {
    check_seeds(0..24, "x86_64-unknown-linux-gnu", &["x86-64-v3", "x86-64-v3", "x86-64-v2", "x86-64"]);
}

#[test]
fn generated_loops_behave_alike_on_aarch64() {
    check_seeds(1 << 32..(1 << 32) + 8, "aarch64-unknown-linux-gnu", &["generic"]);
}
