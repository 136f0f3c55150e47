//! Every kernel is rewritten in the way that it should be, on both targets, and the manual's examples are true.

mod tools;

use argvec::pass::{Finding, Kind, Verdict};
use tools::{ROOT, Shell};

const TARGETS: [&str; 3] = ["--cpu x86-64-v3", "--cpu x86-64", "--target aarch64-linux-gnu"];

fn loops(shell: &Shell, file: &str, target: &str) -> Vec<Finding> {
    let json = shell.ok(&format!("argvec explain --json {target} {file}")).stdout;
    let findings: Vec<Finding> = serde_json::from_str(&json).unwrap();
    findings.into_iter().filter(|finding| finding.kind == Kind::Loop).collect()
}

/// Asserts that `count` functions have a candidate, and that all are scanned but the ones listed.
#[track_caller]
fn assert_strategies(file: &str, targets: &[&str], count: usize, screened: &[&str], refused: &[&str]) {
    for target in targets {
        let mut found = loops(&Shell::new(), &format!("{ROOT}/tests/kernels/{file}"), target);
        for Finding { function, verdict, .. } in &found {
            let is_among = |names: &[&str]| names.contains(&function.as_str());
            let expected =
                if is_among(refused) { None } else { Some(if is_among(screened) { "screen" } else { "scan" }) };
            let strategy =
                if let Verdict::Rewritten { strategy, .. } = verdict { Some(strategy.as_str()) } else { None };
            assert_eq!(strategy, expected, "{function} with {target}: {verdict:?}");
        }
        found.dedup_by(|left, right| left.function == right.function);
        assert_eq!(found.len(), count, "{file} with {target}");
    }
}

#[test]
fn the_core_kernels_are_scanned() {
    assert_strategies("core.c", &TARGETS, 18, &[], &[]);
    assert_strategies(
        "recurrences.ll",
        &[TARGETS[2], "--target x86_64-linux-gnu"],
        4,
        &[],
        &["umin_overlapping_elements"],
    );
}

#[test]
fn the_idioms_are_rewritten() {
    let screened = ["two_smallest", "best_ratio", "ties_by_second_key"];
    assert_strategies("idioms.c", &TARGETS, 20, &screened, &["through_indices"]);
    assert_strategies("idioms.cpp", &TARGETS, 7, &["minmax_element_i16", "max_of_pairs"], &[]);
    assert_strategies("idioms.f90", &TARGETS, 4, &[], &[]);
    assert_strategies("idioms.rs", &TARGETS[..2], 7, &[], &[]);
}

/// These allocate, throw and panic, so each is a program.
#[test]
fn searches_in_libraries_behave_alike() {
    let cpp = "clang++ -std=c++20 -O2 $ROOT/tests/kernels/libraries.cpp -o program";
    let cpp_plugin = r#"-fpass-plugin="$(argvec plugin-path)" -Rpass=argvec"#;
    let rust =
        "RUSTC_BOOTSTRAP=1 rustc --edition=2021 -O -Ccodegen-units=1 $ROOT/tests/kernels/libraries.rs -o program";
    let rust_plugin = r#"-Zllvm-plugins="$(argvec plugin-path)" -Cremark=argvec -Cdebuginfo=1"#;
    let arm = format!("{cpp} --target=aarch64-linux-gnu -static");
    for (build, plugin, runner, file, count) in [
        (cpp, cpp_plugin, "", ".cpp:", 6),
        (&arm, cpp_plugin, "qemu-aarch64", ".cpp:", 4),
        (rust, rust_plugin, "", ".rs:", 7),
    ] {
        let shell = Shell::new();
        let [stock, new] = ["", plugin].map(|flags| shell.ok(&format!("{build} {flags}; {runner} ./program")));
        assert_eq!(stock.stdout, new.stdout, "{build}");
        let is_own = |line: &&str| line.contains(&format!("libraries{file}")) && line.contains("loop rewritten");
        assert!(new.stderr.lines().filter(is_own).count() >= count, "{}", new.stderr);
    }
}

/// Rust's library for AArch64 may not be installed, so this machine's IR is retargeted.
#[test]
fn the_rust_idioms_are_rewritten_on_aarch64() {
    let shell = Shell::new();
    shell.ok("rustc --edition=2021 --crate-type=lib -O -Cno-vectorize-loops -Cllvm-args=-unroll-runtime=false \\
           --emit=llvm-ir $ROOT/tests/kernels/idioms.rs");
    let found = loops(&shell, "idioms.ll", TARGETS[2]);
    assert_eq!(found.iter().filter(|finding| finding.is_rewritten()).count(), 7, "{found:?}");
    shell.ok(&format!("argvec check --quick {} idioms.ll", TARGETS[2]));
}

#[test]
fn the_algorithms_of_libcxx_are_rewritten() {
    let found =
        loops(&Shell::new(), &format!("{ROOT}/tests/kernels/idioms.cpp -- -stdlib=libc++ -std=c++20"), TARGETS[0]);
    assert_eq!(found.iter().filter(|finding| finding.is_rewritten()).count(), 7, "{found:?}");
}

#[test]
fn other_spellings_are_rewritten_and_behave_alike() {
    let screened = [
        "with_fmax",
        "dijkstra",
        "prim_reread",
        "count_ties",
        "integer_ratio",
        "count_float_ties",
        "found_flag",
        "profit",
    ];
    assert_strategies("spellings.c", &TARGETS, 27, &screened, &[]);
    for target in [TARGETS[0], "--quick --target aarch64-linux-gnu"] {
        Shell::new().ok(&format!("argvec check {target} $ROOT/tests/kernels/spellings.c"));
    }
}

#[test]
fn a_continue_that_is_a_back_edge_is_taken() {
    assert_strategies("continues.c", &TARGETS, 5, &[], &["longest_gap"]);
    assert_strategies("continues.rs", &TARGETS[..2], 5, &[], &[]);
    let shell = Shell::new();
    for target in [TARGETS[0], "--quick --target aarch64-linux-gnu"] {
        shell.ok(&format!("argvec check {target} $ROOT/tests/kernels/continues.c"));
    }
    shell.ok("argvec check --quick --cpu $CPU $ROOT/tests/kernels/continues.rs");
    for level in ["-O3", "-O0 -Xclang -disable-O0-optnone"] {
        shell.ok(&format!(
            "clang {level} -emit-llvm -c $ROOT/tests/kernels/continues.c; argvec check --quick continues.bc"
        ));
        let found = loops(&shell, "continues.bc", "");
        assert_eq!(found.iter().filter(|finding| finding.is_rewritten()).count(), 4, "{level}: {found:?}");
    }
}

#[test]
fn inclusive_ranges_options_and_reverse_iterators_are_taken() {
    assert_strategies("ranges.rs", &TARGETS[..2], 4, &[], &[]);
    assert_strategies("ranges.cpp", &TARGETS, 2, &["lowest_address"], &[]);
    let shell = Shell::new();
    let found = loops(&shell, &format!("{ROOT}/tests/kernels/ranges.ll"), "");
    let rewritten: Vec<&str> = found.iter().filter(|it| it.is_rewritten()).map(|it| it.function.as_str()).collect();
    assert_eq!(rewritten, ["inclusive"]);
    shell.ok("for kernels in $ROOT/tests/kernels/ranges.*; do argvec check --quick --cpu $CPU $kernels || exit; done");
}

#[test]
fn finished_and_unoptimized_modules_behave_alike() {
    let shell = Shell::new();
    for (level, least) in [("-O3", 34), ("-O0 -Xclang -disable-O0-optnone", 37)] {
        shell.ok(&format!(
            "cat $ROOT/tests/kernels/{{core,idioms}}.c | clang -xc - {level} -emit-llvm -c -o kernels.bc"
        ));
        let rewritten = loops(&shell, "kernels.bc", "").iter().filter(|finding| finding.is_rewritten()).count();
        assert!(rewritten >= least, "{level}: {rewritten}");
        shell.ok("argvec check --quick kernels.bc");
    }
}

#[test]
fn the_manual_is_true() {
    let (shell, page) = (Shell::new(), std::fs::read_to_string(format!("{ROOT}/docs/loops.md")).unwrap());
    let examples: Vec<&str> = page.split("```c\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    shell.write("manual.c", format!("#include <math.h>\n#include <stdlib.h>\n{}", examples.concat()));
    for target in TARGETS {
        let found = loops(&shell, "manual.c", target);
        assert!(found.len() > 10 && found.len() == examples.len(), "{found:?}");
        for example in &examples {
            let claim = example.lines().next().unwrap().trim_start_matches("// ");
            let finding = found.iter().find(|finding| example.contains(&format!("{}(", finding.function))).unwrap();
            assert!(finding.to_string().starts_with(claim), "{} with {target}: {finding}", finding.function);
        }
    }
    shell.ok("argvec check --quick --cpu $CPU manual.c");
}

/// Seeing a wide load overrun an array, LLVM may delete the stores to it. Guard pages cannot show that.
#[test]
fn a_small_local_array_survives_reading_ahead() {
    let shell = Shell::new();
    shell.write(
        "small.c",
        "long highest(const unsigned char *text) {
           unsigned char best = 0;
           long at = -1;
           for (long i = 0; text[i]; i++)
             if (text[i] > best) best = text[i], at = i;
           return at;
         }
         int main(int count, char **words) {
           unsigned char text[60];
           for (int i = 0; i < 59; i++) text[i] = 1 + i % 7 * count;
           text[50] = 99, text[59] = 0;
           return highest(text);
         }",
    );
    let outcome = shell.run(
        r#"clang -O1 -fno-inline -emit-llvm -S small.c -o - | sed s/noinline// | argvec rewrite - -S -o - | tee small.ll |
           clang -O3 -x ir - -o small; grep -q argvec.block small.ll; ./small"#,
    );
    assert_eq!(outcome.code, Some(50), "{outcome:?}");
}

/// Builds a program of assertions in every way, and runs it.
fn passes(program: &str) {
    let script = r#"for cpu in x86-64 x86-64-v3; do
          clang -O2 -march=$cpu -fpass-plugin="$(argvec plugin-path)" "$source" -o plugin
          timeout 20 ./plugin
        done
        # The code for 512-bit vectors, which the back end then splits.
        clang -O2 -march=znver4 -fpass-plugin="$(argvec plugin-path)" -S -emit-llvm "$source" -o - |
          sed -E 's/"(target-cpu|tune-cpu|target-features)"="[^"]*"//g' >wide.ll
        grep -q '<16 x [if]' wide.ll
        clang -O1 -march=x86-64-v3 wide.ll -o wide
        timeout 20 ./wide
        clang -O2 --target=aarch64-linux-gnu -static -fpass-plugin="$(argvec plugin-path)" "$source" -o arm
        timeout 20 qemu-aarch64 arm
        clang -Xclang -disable-O0-optnone -emit-llvm -c "$source" -o - | argvec rewrite - -o unrotated.bc
        clang unrotated.bc -o unrotated
        timeout 20 ./unrotated"#;
    Shell::new().ok(&format!("source=$ROOT/tests/kernels/{program}\n{script}"));
}

#[test]
fn each_premise_is_tested() {
    passes("pitfalls.c");
}

#[test]
fn each_shortcut_keeps_the_winner() {
    assert_strategies("shortcuts.c", &TARGETS, 12, &[], &[]);
    passes("shortcuts.c");
}
