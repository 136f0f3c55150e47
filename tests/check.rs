//! `argvec check` finds its way into functions without hints, on both targets.

mod tools;

use argvec::tool::bench::Bench;
use argvec::tool::check::{self, Checked, Effort, Settings, Verdict};
use argvec::tool::input::{self, Request};
use inkwell::context::Context;
use tools::{CPU, ROOT};

/// This machine, and AArch64 under qemu.
const TARGETS: [Option<&str>; 2] = [None, Some("aarch64-linux-gnu")];

fn request(file: &str, target: Option<&str>) -> Request {
    let cpu = target.is_none().then(|| CPU.into());
    Request { target: target.map(Into::into), cpu, ..Request::new(format!("{ROOT}/tests/{file}")) }
}

fn checked(file: &str, target: Option<&str>, settings: &Settings) -> Checked {
    let context = Context::create();
    let input = input::load(&context, &request(file, target)).unwrap();
    check::check(&input, settings).unwrap()
}

/// Asserts that everything in `file` that is rewritten behaves as before, and returns the functions that were lifted.
#[track_caller]
fn assert_same(file: &str, target: Option<&str>, effort: Effort, at_least: usize) -> Vec<String> {
    let Checked { reports, .. } = checked(file, target, &Settings { effort, ..Settings::default() });
    assert!(reports.len() >= at_least, "{file} for {target:?}: only {} are rewritten", reports.len());
    let mut names = Vec::new();
    for report in reports {
        let Verdict::Same { inputs, through_new_code, discarded, lifted } = report.verdict else {
            panic!("{file} for {target:?}: {report}");
        };
        assert!(inputs > discarded && through_new_code > inputs / 20, "{file} for {target:?}: {report}");
        names.extend(lifted.then_some(report.function));
    }
    names
}

#[test]
fn the_kernels_are_the_same_on_this_machine() {
    let files = [
        ("core.c", 17),
        ("recurrences.ll", 3),
        ("idioms.c", 15),
        ("idioms.cpp", 7),
        ("idioms.f90", 4),
        ("idioms.rs", 7),
        ("traps.c", 1),
        ("chains.c", 8),
    ];
    for (file, at_least) in files {
        assert_eq!(assert_same(&format!("kernels/{file}"), None, Effort::Thorough, at_least), [""; 0]);
    }
}

#[test]
fn the_core_kernels_are_the_same_on_aarch64() {
    for (file, at_least) in [("kernels/core.c", 17), ("kernels/recurrences.ll", 3)] {
        assert_eq!(assert_same(file, TARGETS[1], Effort::Thorough, at_least), [""; 0]);
    }
}

#[test]
fn the_other_kernels_are_the_same_on_aarch64() {
    for (file, at_least) in [("idioms.c", 15), ("idioms.cpp", 7), ("idioms.f90", 4), ("traps.c", 1), ("chains.c", 8)] {
        assert_eq!(assert_same(&format!("kernels/{file}"), TARGETS[1], Effort::Quick, at_least), [""; 0]);
    }
}

#[test]
fn ordinary_signatures_need_no_hints_and_only_what_cannot_run_is_lifted() {
    for target in TARGETS {
        assert_eq!(assert_same("signatures/users.c", target, Effort::Quick, 25), ["reads_a_file", "prints"]);
        assert_eq!(assert_same("signatures/users.cpp", target, Effort::Quick, 6), ["_Z9of_a_copyPKfm"]);
    }
    assert_eq!(assert_same("signatures/users.rs", None, Effort::Quick, 3), [""; 0]);
    assert_eq!(assert_same("signatures/users.f90", None, Effort::Quick, 2), [""; 0]);
}

#[test]
fn nests_and_calls_need_no_hints() {
    for target in TARGETS {
        assert_eq!(assert_same("signatures/nests.c", target, Effort::Quick, 4), [""; 0]);
    }
}

#[test]
fn a_nest_is_timed_at_a_usual_width_or_the_chosen_one() {
    let context = Context::create();
    let input = input::load(&context, &request("signatures/nests.c", None)).unwrap();
    for (function, width, arguments) in [
        ("padded_rows", None, "arg3 = length, arg4 = 16 (the width), dims at byte 0 = 16 (the width)"),
        ("padded_planes", Some(7), "arg1 = 7 (the width), arg4 = length, arg5 = length"),
    ] {
        let settings =
            Settings { functions: vec![function.into()], width, effort: Effort::Quick, ..Settings::default() };
        assert_eq!(Bench::new(&input, &settings).unwrap().1.unwrap().arguments(0).join(", "), arguments);
    }
}

#[test]
fn every_kernel_can_be_called_whether_or_not_it_is_rewritten() {
    for file in ["kernels/chains.c", "kernels/traps.c", "kernels/idioms.c"] {
        let context = Context::create();
        let input = input::load(&context, &request(file, None)).unwrap();
        let settings = Settings { effort: Effort::Quick, ..Settings::default() };
        let reports = check::compare(&input.module, &input.module, &input.machine, &settings).unwrap();
        assert!(reports.len() > 15);
        for report in reports {
            assert!(
                matches!(report.verdict, Verdict::Same { inputs, discarded, .. } if inputs > discarded),
                "{report}"
            );
        }
    }
}

#[test]
fn a_caller_stands_for_the_rewritten_function_that_it_calls() {
    let functions = ["runtime_stride_one", "runtime_stride_five"].map(String::from).to_vec();
    let reports =
        checked("kernels/idioms.c", None, &Settings { functions, effort: Effort::Quick, ..Settings::default() })
            .reports;
    assert!(reports[0].is_same(), "{}", reports[0]);
    // With a stride of five only the original loop runs.
    assert_eq!(reports[1].verdict, Verdict::NotExercised { reason: "the vector code never ran".into() });
}

#[test]
fn lengths_past_two_to_the_24_are_the_same() {
    let functions = ["first_min_u8", "first_max_f32"].map(String::from).to_vec();
    let settings = Settings { functions, effort: Effort::Quick, ..Settings::default() };
    let inputs = |settings: &Settings| -> Vec<(u64, u64)> {
        let count = |report: check::Report| match report.verdict {
            Verdict::Same { inputs, .. } => (inputs, report.levels.len().max(1) as u64),
            _ => panic!("{report}"),
        };
        checked("kernels/core.c", None, settings).reports.into_iter().map(count).collect()
    };
    let (usual, long) = (inputs(&settings), inputs(&Settings { lengths: vec![1 << 24], ..settings }));
    assert_eq!(long, [usual[0], usual[1]].map(|(inputs, levels)| (inputs + 2 * levels, levels)));
}
