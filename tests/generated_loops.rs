//! Checks random loops, and near misses of them, on every target: straight after the pass, and after all of -O2 or -O3.
//!
//! A seed decides a module of 50 loops, the pipeline that runs first, the level and the CPU. For a long run, choose
//! the seeds: `ARGVEC_SEEDS=0..400 cargo test --release --test generated_loops x86 -- --nocapture`.

mod loop_generator;
mod tools;

use argvec::llvm::harness::{self, Symbol, Visibility, Whole};
use argvec::pass::Verdict;
use argvec::pass::run_pipeline;
use argvec::tool::check::{self, Effort, Settings};
use argvec::tool::input::{self, Input, Request};
use inkwell::{context::Context, passes::PassBuilderOptions};
use loop_generator::Spec;
use std::sync::Mutex;
use std::time::Duration;
use std::{ops::Range, thread};

const LOOPS_A_SEED: usize = 50;

/// Far more than the pass may spend on a loop or add to it, so that only a blow-up fails.
const MOST_TIME: Duration = Duration::from_secs(1);
const MOST_GROWTH: usize = 6000;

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

/// This thread's, which other tests do not disturb.
fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Runs the pass on the large loops, and says if it takes too long or adds too much.
fn blow_ups(input: &Input, specs: &[Spec]) -> Vec<String> {
    let blow_up = |(index, _)| {
        let (module, name) = (input.module.clone(), format!("f{index}"));
        let others = Whole::of(&module).definitions().filter(|function| function.name() != name);
        others.for_each(|function| function.set_visibility(Visibility::Internal));
        let run = |pipeline| {
            run_pipeline(&module, Some(&input.machine), pipeline).unwrap();
            Whole::of(&module).definitions().flat_map(Symbol::instructions).count()
        };
        let (before, start) = (run("globaldce"), cpu_time());
        let (growth, time) = (run("argvec").saturating_sub(before), cpu_time() - start);
        (growth > MOST_GROWTH || time > MOST_TIME).then(|| format!("{name} gains {growth} instructions in {time:?}"))
    };
    specs.iter().enumerate().filter(|(_, spec)| spec.is_large()).filter_map(blow_up).collect()
}

fn check_seed(seed: u64, triple: &str, cpus: &[&str], tally: &Mutex<Tally>) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    // One such loop makes its whole module slow to check.
    let fits = |spec: &Spec| seed.is_multiple_of(5) == spec.needs_full_back_end();
    let specs: Vec<Spec> = std::iter::repeat_with(|| Spec::random(&mut rng)).filter(fits).take(LOOPS_A_SEED).collect();
    let (pipeline, cpu) = (seed as usize % PIPELINES.len(), rng.choice(cpus).unwrap());
    let mut file = tempfile::Builder::new().suffix(".ll").tempfile().unwrap();
    std::fs::write(file.path(), loop_generator::module(&specs)).unwrap();
    let context = Context::create();
    let request = Request { target: Some(triple.into()), cpu: Some(cpu.to_string()), ..Request::new(file.path()) };
    let input = Input { level: rng.u8(2..=3), ..input::load(&context, &request).unwrap() };
    harness::configure_back_end(&input.machine, input.level, seed.is_multiple_of(15));
    input.module.run_passes(PIPELINES[pipeline], &input.machine, PassBuilderOptions::create()).unwrap();
    let settings = Settings { seed, effort: Effort::Quick, freezes_are_harmless: true, ..Settings::default() };
    let checked = check::check(&input, &settings).unwrap_or_else(|error| panic!("seed {seed}: {error}"));

    let mut failures: Vec<_> =
        blow_ups(&input, &specs).iter().map(|problem| format!("seed {seed}, {cpu}: {problem}")).collect();
    let mut tally = tally.lock().unwrap();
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
    let (seeds, tally) = (Mutex::new(tools::seeds(usual)), Mutex::default());
    let work = || -> Vec<String> {
        let seeds = std::iter::from_fn(|| seeds.lock().unwrap().next());
        seeds.flat_map(|seed| check_seed(seed, triple, cpus, &tally)).collect()
    };
    let failures: Vec<String> = thread::scope(|scope| {
        let workers: Vec<_> = (0..thread::available_parallelism().unwrap().get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    let tally = tally.into_inner().unwrap();
    println!("{triple}: {tally:?}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // Otherwise the checks above would pass for want of anything to check.
    assert!(tally.rewritten * 2 > tally.loops && tally.same * 10 > tally.rewritten * 8, "{tally:?}");
}

#[test]
fn generated_loops_behave_alike_on_x86() {
    check_seeds(0..24, "x86_64-unknown-linux-gnu", &["x86-64-v3", "x86-64-v3", "x86-64-v2", "x86-64"]);
    // The first CPU prefers 256 bits, and the second takes 512.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vl") {
        let is_recent = is_x86_feature_detected!("avx512vbmi2") && is_x86_feature_detected!("gfni");
        check_seeds(24..34, "x86_64-unknown-linux-gnu", &["x86-64-v4", "znver4"][..1 + usize::from(is_recent)]);
    }
}

#[test]
fn generated_loops_behave_alike_on_aarch64() {
    check_seeds(1 << 32..(1 << 32) + 8, "aarch64-unknown-linux-gnu", &["generic"]);
}
