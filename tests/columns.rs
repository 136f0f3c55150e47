//! Nests from every language run side by side and behave alike, and the manual's examples are true.

mod tools;

use argvec::pass::{Finding, Verdict};
use tools::{ROOT, Shell};

const TARGETS: [&str; 3] = ["--cpu x86-64-v3", "--cpu x86-64", "--target aarch64-linux-gnu"];

fn findings(shell: &Shell, file: &str, target: &str) -> Vec<Finding> {
    serde_json::from_str(&shell.ok(&format!("argvec explain --json {target} {file}")).stdout).unwrap()
}

/// Asserts that `count` functions of a file run side by side, and that each `build` of a library computes the same with
/// the plugin, which `load` names, as without.
fn behave_alike(file: &str, count: usize, load: &str, builds: &[(&str, bool)]) {
    let shell = Shell::new();
    let is_taken =
        |own: &Finding| matches!(&own.verdict, Verdict::Rewritten { strategy, .. } if strategy == "side by side");
    let found = findings(&shell, &format!("{ROOT}/tests/kernels/{file}"), TARGETS[0]);
    let mut names: Vec<&str> = found.iter().filter(|own| is_taken(own)).map(|own| own.function.as_str()).collect();
    names.dedup();
    assert_eq!(names.len(), count, "{found:?}");
    for &(build, is_foreign) in builds {
        let (target, runner) = match is_foreign {
            true => ("--target=aarch64-linux-gnu", "qemu-aarch64 -L /usr/aarch64-linux-gnu"),
            false => ("", ""),
        };
        shell.ok(&format!(
            r#"source=$ROOT/tests/kernels/{file}
               {build} {target} $source -o stock.so; {build} {target} {load}"$(argvec plugin-path)" $source -o new.so
               grep -q '\.argvec' new.so
               clang -O1 {target} $ROOT/tests/kernels/column_languages.c; {runner} ./a.out {}"#,
            names.join(" ")
        ));
    }
}

#[test]
fn cpp() {
    let builds = [("clang++ -O2 -shared -fPIC -march=$CPU", false), ("clang++ -O3 -g -shared -fPIC", true)];
    behave_alike("columns.cpp", 5, "-fpass-plugin=", &builds[usize::from(tools::CPU == "generic")..]);
}

#[test]
fn fortran() {
    behave_alike("columns.f90", 3, "-fpass-plugin=", &[("flang -O3 -shared -fPIC", false)]);
}

#[test]
fn rust() {
    let build = "RUSTC_BOOTSTRAP=1 rustc --edition=2021 --crate-type=cdylib -Copt-level=3 -Ctarget-cpu=$CPU";
    behave_alike("columns.rs", 3, "-Zllvm-plugins=", &[(build, false)]);
}

#[test]
fn the_manual_is_true() {
    let (shell, page) = (Shell::new(), std::fs::read_to_string(format!("{ROOT}/docs/columns.md")).unwrap());
    let examples: Vec<&str> = page.split("```c\n").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    shell.write("manual.c", format!("#include <math.h>\n#include <stdlib.h>\n{}", examples.concat()));
    assert!(examples.len() >= 5);
    for target in TARGETS {
        let found = findings(&shell, "manual.c", target);
        for example in &examples {
            let claim = example.lines().next().unwrap().trim_start_matches("// ");
            let mut own = found.iter().filter(|finding| example.contains(&format!(" {}(", finding.function)));
            assert!(own.any(|finding| finding.to_string().starts_with(claim)), "{example} with {target}: {found:?}");
        }
    }
}

#[test]
fn each_premise_is_tested() {
    Shell::new().ok(
        r#"build() { clang -O2 -fpass-plugin="$(argvec plugin-path)" -Rpass=argvec $ROOT/tests/kernels/column_pitfalls.c "$@"; }
           build --target=x86_64-linux-gnu -march=x86-64-v3 -S 2>&1 | grep -c '(side by side' | grep -x 9
           build -march=$CPU; ./a.out
           build --target=aarch64-linux-gnu -static; qemu-aarch64 a.out"#,
    );
}
