//! The kernels with chains are rewritten for both targets, in a full pipeline and as finished IR, and behave as before.

mod tools;

use argvec::pass::Finding;
use argvec::pass::run_pipeline;
use argvec::tool::check::{self, Effort, Settings};
use argvec::tool::input::{self, Input, Request};
use inkwell::{context::Context, passes::PassBuilderOptions};
use std::collections::BTreeSet;
use tools::{ROOT, Shell};

const TARGETS: [(&str, &str); 2] =
    [("x86_64-unknown-linux-gnu", "x86-64-v3"), ("aarch64-unknown-linux-gnu", "generic")];

/// Each file, the number of its chains, and those from which no gain is expected or that LLVM may vectorize first.
const FILES: [(&str, usize, &[&str]); 5] = [
    ("chains.c", 13, &["copy_8_words", "copy_2_words", "constants", "leaves_a_gap", "best_of_3_f64"]),
    (
        "chain_spellings.c",
        64,
        &[
            "prefix_sums",
            "first_max_8_f64",
            "first_min_8_i64",
            "first_min_16_i64",
            "last_min_32_u64",
            "big_endian_8",
            "little_endian_8",
            "reversed_quarters",
        ],
    ),
    ("chain_spellings.cpp", 5, &[]),
    ("chain_spellings.f90", 3, &[]),
    ("chain_spellings.rs", 5, &[]),
];

/// The files and targets. Rust's library is there for this machine only.
fn requests() -> impl Iterator<Item = (Request, usize, &'static [&'static str])> {
    let pairs = FILES.into_iter().flat_map(|file| TARGETS.map(|target| (file, target)));
    let pairs =
        pairs.filter(|((file, ..), (triple, _))| !file.ends_with(".rs") || triple.starts_with(std::env::consts::ARCH));
    pairs.map(|((file, count, exempt), (triple, cpu))| {
        let request = Request::new(format!("{ROOT}/tests/kernels/{file}"));
        let flags = vec![if file.ends_with(".rs") { "-Copt-level=3" } else { "-O3" }.into()];
        (Request { target: Some(triple.into()), cpu: Some(cpu.into()), flags, ..request }, count, exempt)
    })
}

/// Asserts that every function whose name ends in `_one` was rewritten, but for the exempt.
#[track_caller]
fn assert_rewritten(input: &Input, findings: &[Finding], count: usize, exempt: &[&str]) {
    let names = input.module.get_functions().map(|function| function.get_name().to_string_lossy().into_owned());
    let mut chains: BTreeSet<String> = names.filter(|name| name.ends_with("_one")).collect();
    assert_eq!(chains.len(), count, "{}", input.name);
    chains.retain(|name| !exempt.contains(&name.trim_end_matches("_one")));
    chains.retain(|name| !findings.iter().any(|finding| finding.is_rewritten() && finding.function == *name));
    assert!(chains.is_empty(), "{} for {}: {chains:?} are not rewritten", input.name, input.machine.get_triple());
}

#[test]
fn the_kernels_are_rewritten_in_a_full_pipeline() {
    for (request, count, exempt) in requests() {
        let context = Context::create();
        let input = input::load_unoptimized(&context, &request).unwrap();
        let findings = run_pipeline(&input.module, Some(&input.machine), "default<O3>").unwrap();
        input.module.verify().unwrap();
        assert_rewritten(&input, &findings, count, exempt);
    }
}

#[test]
fn a_chain_does_not_hide_its_loop_from_llvm() {
    for (triple, _) in TARGETS {
        let shell = Shell::new();
        let body = "to[0] ^= from[0], to[1] ^= from[1], to[2] ^= from[2], to[3] ^= from[3];";
        shell.write(
            "mix.c",
            format!("void mix(char *from, char *to, long n) {{ for (; n--; from += 4, to += 4) {body} }}"),
        );
        let cpu = if triple.starts_with("x86") { "-march=x86-64-v3" } else { "" };
        let plugin = r#"-fpass-plugin="$(argvec plugin-path)""#;
        let remarks =
            shell.ok(&format!("clang -O3 --target={triple} {cpu} {plugin} -Rpass=loop-vectorize -c mix.c")).stderr;
        assert!(remarks.contains("vectorized loop"), "{triple}: {remarks}");
    }
}

#[test]
fn finished_kernels_are_rewritten_and_behave_as_before() {
    for (request, count, exempt) in requests() {
        let context = Context::create();
        let input = input::load_unoptimized(&context, &request).unwrap();
        let options = PassBuilderOptions::create();
        options.set_loop_slp_vectorization(true);
        input.module.run_passes("default<O3>", &input.machine, options).unwrap();
        let settings = Settings { effort: Effort::Quick, ..Settings::default() };
        let checked = check::check(&input, &settings).unwrap();
        assert_rewritten(&input, &checked.findings, count, exempt);
        for report in checked.reports {
            assert!(report.is_same(), "{} for {:?}: {report}", input.name, request.target);
        }
    }
}

#[test]
fn every_new_instruction_has_a_source_location() {
    let shell = Shell::new();
    let compile = r#"clang -O3 -gline-tables-only -fpass-plugin="$(argvec plugin-path)" -S -emit-llvm -o -"#;
    let text = shell.ok(&format!(r#"{compile} "$ROOT/tests/kernels/chains.c""#)).stdout;
    let made: Vec<&str> = text.lines().filter(|line| line.contains("!argvec.done")).collect();
    assert!(made.len() > 100);
    assert_eq!(made.into_iter().find(|line| !line.contains("!dbg")), None);
}

/// Each shape is one on which a careless search takes quadratic time, and would not finish.
#[test]
fn huge_blocks_are_rewritten() {
    let address = |base: &str, at: u32| format!("%{base}{at} = getelementptr i32, ptr %{base}, i64 {at}\n");
    let load = |at| address("from", at) + &format!("%key{at} = load i32, ptr %from{at}\n");
    let store = |at, value: &str| address("to", at) + &format!("store i32 {value}, ptr %to{at}\n");
    let step = |at: u32| {
        let (key, last) = (format!("%key{at}"), at - 1);
        format!(
            "%wins{at} = icmp slt i32 {key}, %best{last}
            %best{at} = call i32 @llvm.smin(i32 {key}, i32 %best{last})
            %at{at} = select i1 %wins{at}, i32 {at}, i32 %at{last}\n"
        )
    };
    let shapes: [(String, usize); 3] = [
        ((0..100_000).map(|at| store(at, "7")).collect(), 25_000),
        ((0..50_000).map(|at| load(at) + &store(at, &format!("%key{at}"))).collect(), 782),
        ((1..=32_000).map(|at| load(at) + &step(at)).collect::<String>() + "store i32 %at32000, ptr %to", 500),
    ];
    for (body, chains) in shapes {
        let shell = Shell::new();
        shell.write(
            "huge.ll",
            format!("define void @huge(ptr %from, ptr %to, i32 %best0, i32 %at0) {{\n{body}\nret void\n}}"),
        );
        let report = shell.ok("argvec explain huge.ll --target aarch64-linux-gnu --json").stdout;
        assert_eq!(report.matches("\"rewritten\"").count(), chains);
    }
}
