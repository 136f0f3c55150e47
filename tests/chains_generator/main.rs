//! Random chains with random overlap, and near misses of them, behave as before on both targets.
//!
//! `ARGVEC_CHAINS` sets the number of chains for each target, and `ARGVEC_SEED` the seed of the first.

mod ir;
mod merges;
mod scans;

use argvec::pass::run_pipeline;
use argvec::tool::check::{self, Effort, Element, Hint, Settings, Verdict};
use argvec::tool::input::{self, Request};
use fastrand::Rng;
use inkwell::{context::Context, passes::PassBuilderOptions};
use ir::{Body, Lane};
use std::{collections::HashMap, env, fs, ops::Range};

/// The chains in one module.
const BATCH: u64 = 50;
/// Where `%to` lies in the memory that it shares with `%from`.
const MIDDLE: i64 = 1024;

/// The function for a seed, and what its parameters are.
fn function(seed: u64) -> (String, Vec<Hint>) {
    let (rng, mut body) = (&mut Rng::with_seed(seed), Body::default());
    let family = rng.u32(..6);
    let lane = if family == 3 { Lane::int(8) } else { Lane::any(rng) };
    // Computed NaNs may differ, and are recognized only where floats are aligned.
    body.alignment = (lane.is_float && family != 2).then_some(4);
    let reach = [merges::element_wise, merges::element_wise, merges::fields, merges::slices, scans::scan, scans::scan]
        [family as usize](rng, &mut body, lane);
    // Every distance at which the two touch, and a few at which they do not. A part of a float has no defined NaNs.
    let reach = if family < 4 { reach / lane.bytes() + 3 } else { 0 };
    let (unit, reach) =
        if lane.is_float || family >= 4 || rng.bool() { (lane, reach) } else { (Lane::int(8), reach * lane.bytes()) };
    let middle = MIDDLE / unit.bytes();
    let text = format!(
        "define void @chain{seed}(ptr %memory, ptr noalias %out, i64 %at, {lane} %x) {{
  %to = getelementptr i8, ptr %memory, i64 {MIDDLE}
  %from = getelementptr {unit}, ptr %memory, i64 %at
{}  ret void\n}}\n",
        body.text
    );
    let array = Hint::Array(Element { bytes: lane.bytes() as u8, float: lane.is_float });
    (text, vec![array, array, Hint::Between(middle - reach, middle + reach), Hint::Any])
}

/// Checks the chains of `seeds`, and returns how many were rewritten.
fn check_batch(triple: &str, cpu: &str, seeds: Range<u64>) -> usize {
    let (mut text, mut hints) = (String::new(), HashMap::new());
    for seed in seeds.clone() {
        let (function, parameters) = function(seed);
        text += &function;
        hints.insert(format!("chain{seed}"), parameters);
    }
    let (context, file) = (Context::create(), tempfile::Builder::new().suffix(".ll").tempfile().unwrap());
    fs::write(&file, &text).unwrap();
    let request = Request { target: Some(triple.into()), cpu: Some(cpu.into()), ..Request::new(file.path()) };
    let input = input::load(&context, &request).unwrap();
    let input::Input { module, machine, .. } = &input;
    // Every other batch is spelled as LLVM would leave it.
    if seeds.start / BATCH % 2 == 1 {
        module
            .run_passes(
                "early-cse,instcombine<no-verify-fixpoint>,reassociate,dce",
                machine,
                PassBuilderOptions::create(),
            )
            .unwrap();
    } else {
        module.run_passes("dce", machine, PassBuilderOptions::create()).unwrap();
    }
    let settings = Settings { seed: seeds.start, effort: Effort::Quick, hints, ..Settings::default() };
    let reports = check::check(&input, &settings).unwrap().reports;
    for report in &reports {
        let seed = report.function["chain".len()..].parse().unwrap();
        assert!(matches!(report.verdict, Verdict::Same { .. }), "{cpu}: {report}\n{}", function(seed).0);
    }
    run_pipeline(module, Some(machine), "argvec").unwrap();
    let again = run_pipeline(module, Some(machine), "argvec").unwrap();
    assert!(!again.iter().any(|finding| finding.is_rewritten()), "{cpu}: a second run changes {again:?}");
    reports.len()
}

fn check_target(triple: &str, cpus: &[&str], usual: u64) {
    let setting = |name, usual| env::var(name).map_or(usual, |value| value.parse().expect("a number"));
    let (first, count) = (setting("ARGVEC_SEED", 0), setting("ARGVEC_CHAINS", usual));
    let batches = (first..first + count).step_by(BATCH as usize).map(|start| {
        check_batch(triple, cpus[(start / BATCH / 2) as usize % cpus.len()], start..(first + count).min(start + BATCH))
    });
    let rewritten: usize = batches.sum();
    println!("{triple}: {rewritten} of {count} chains were rewritten");
    assert!(rewritten as u64 >= count / 3, "only {rewritten} of {count} chains were rewritten");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn generated_chains_are_the_same_on_x86() {
    let cpus = [
        ("x86-64-v3", is_x86_feature_detected!("avx2")),
        ("x86-64", true),
        ("x86-64-v4", is_x86_feature_detected!("avx512vl")),
    ];
    let cpus: Vec<&str> = cpus.into_iter().filter_map(|(cpu, runs)| runs.then_some(cpu)).collect();
    check_target("x86_64-unknown-linux-gnu", &cpus, 300);
}

#[test]
fn generated_chains_are_the_same_on_aarch64() {
    check_target("aarch64-unknown-linux-gnu", &["generic"], 100);
}
