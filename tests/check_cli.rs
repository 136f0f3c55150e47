//! `argvec check` and `argvec bench` as commands: verdicts, exit codes, output, and what the code may not do.

mod tools;

use serde_json::Value;
use tools::Shell;

const LOWEST: &str = "long lowest(const int *a, long n) { int best = a[0]; long at = 0;
    for (long i = 1; i < n; i++) if (a[i] < best) best = a[i], at = i;
    return at; }\n";

fn shell(source: &str) -> Shell {
    let shell = Shell::new();
    shell.write("in.c", source);
    shell
}

#[track_caller]
fn assert_ends(shell: &Shell, command: &str, code: i32, words: &str) -> String {
    let outcome = shell.run(command);
    let printed = if code == 2 { &outcome.stderr } else { &outcome.stdout };
    assert!(outcome.code == Some(code) && printed.contains(words), "{command}: {outcome:#?}");
    outcome.stdout
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_three_verdicts_have_their_exit_codes() {
    let shell = shell(LOWEST);
    shell.write("it's wrong.c", LOWEST.replace("] < best", "] <= best"));
    shell.write("plain.c", "int twice(int x) { return 2 * x; }");
    assert_ends(&shell, "argvec check in.c --cpu $CPU", 0, "lowest: same on ");
    assert_ends(&shell, "argvec check plain.c --cpu $CPU", 3, "not exercised: nothing was rewritten");
    assert_ends(&shell, "argvec check plain.c --cpu $CPU --function twice", 3, "twice: not exercised: nothing in it");
    assert_ends(&shell, "argvec check plain.c --cpu $CPU --against in.c", 3, "no function in common");
    assert_ends(&shell, "argvec bench plain.c --cpu $CPU", 3, "not exercised");

    let report = assert_ends(
        &shell,
        r#"argvec check in.c --cpu $CPU --against "it's wrong.c" --seed 5 -- -O1"#,
        1,
        "differs: the result was 0, and is now 1",
    );
    let (_, repeat) = report.split_once("repeat with: ").unwrap();
    assert_eq!(assert_ends(&shell, repeat, 1, "differs"), report);
}

#[test]
fn bad_usage_is_named() {
    let shell = shell(LOWEST);
    assert_ends(&shell, "argvec check in.c --cpu $CPU --function highest", 2, "no function 'highest'");
    assert_ends(&shell, "argvec check in.c --cpu $CPU --against missing.ll", 2, "missing.ll");
    assert_ends(&shell, "argvec check in.c --cpu $CPU --function lowest --args f31[]", 2, "an array such as f32[]");
    assert_ends(
        &shell,
        "argvec check in.c --cpu $CPU --function lowest --args _,_,_",
        2,
        "3 arguments are stated, but it takes 2",
    );
    assert_ends(&shell, "argvec check in.c --cpu $CPU --function lowest --args _,i8[]", 2, "arg2 is not a pointer");
    shell.write("other.ll", "target triple = \"riscv64-unknown-linux-gnu\"\n");
    assert_ends(&shell, "argvec check other.ll", 2, "cannot run code for riscv64");
}

#[test]
fn vector_code_that_never_ran_is_not_the_same() {
    let shell = shell(LOWEST);
    shell.ok("clang -O2 -fno-unroll-loops -S -emit-llvm in.c && argvec rewrite in.ll -S -o out.ll");
    assert_ends(&shell, "argvec check in.ll --against out.ll --quick", 0, "same");
    assert_ends(
        &shell,
        "argvec check in.ll --against out.ll --function lowest --args _,1..3",
        3,
        "the vector code never ran",
    );
}

#[test]
fn stated_arguments_reach_what_the_guess_cannot() {
    let text = "int f(const int *a, int n, long key) { return key * key * key == 1860867 && n > 0 ? a[n - 1] : 0; }";
    let shell = shell(text);
    shell.write("other.c", text.replace("a[n - 1]", "a[0]"));
    assert_ends(&shell, "argvec check in.c --cpu $CPU --against other.c --function f --args i32[],len,5", 0, "same");
    assert_ends(
        &shell,
        "argvec check in.c --cpu $CPU --against other.c --function f --args i32[],len,123",
        1,
        "--args 'i32[],len,123..123'",
    );
}

#[test]
fn nothing_outside_the_module_is_called_and_no_input_hangs() {
    let shell = shell(
        r#"#include <math.h>
        #include <stdio.h>
        __attribute__((constructor)) static void starts(void) { fopen("started", "w"); }
        void opens(void) { fopen("opened", "w"); }
        void assembles(void) { __asm__ volatile("nop"); }
        void spins(void) { for (;;) {} }
        int recurses(volatile int depth) { return recurses(depth) + depth; }
        int faults(void) { return *(volatile int *)8; }
        double computes(double x) { return pow(x, 1.5); }"#,
    );
    let printed = assert_ends(&shell, "argvec check in.c --cpu $CPU --against in.c --quick", 3, "computes: same");
    for (function, reason) in [
        ("opens", "calls out"),
        ("assembles", "calls out"),
        ("spins", "does not finish"),
        ("recurses", "faults"),
        ("faults", "faults"),
    ] {
        assert!(printed.contains(&format!("{function}: not exercised: it {reason}")), "{printed}");
    }
    assert!(!shell.path("opened").exists() && !shell.path("started").exists());
}

#[test]
fn bench_times_every_length_and_order_and_keeps_names_as_text() {
    let shell = shell(LOWEST);
    shell.ok("clang -O2 -fno-unroll-loops -S -emit-llvm in.c");
    let name = "<b>&\"x\u{1b}";
    shell.write("in.ll", String::from_utf8(shell.read("in.ll")).unwrap().replace("@lowest", r#"@"<b>&\22x\1B""#));
    assert_eq!(json(&shell.ok("argvec check in.ll --quick --json").stdout)["functions"][0]["function"], name);

    let report = json(&shell.ok("argvec bench in.ll --json --plot plot.svg").stdout);
    let table = &report["tables"][0];
    assert_eq!(
        (&report["verdict"], &table["function"], &table["modelled_for"]),
        (&"same".into(), &name.into(), &Value::Null)
    );
    let rows = table["rows"].as_array().unwrap();
    assert_eq!((rows.len(), &rows[0]["length"], &rows[32]["length"]), (33, &4.into(), &(1 << 22).into()));
    for row in rows {
        let [low, speedup, high] =
            [&row["spread"][0], &row["speedup"], &row["spread"][1]].map(|figure| figure.as_f64().unwrap());
        assert!(0.0 < low && low <= speedup && speedup <= high, "{row}");
    }
    let plot = String::from_utf8(shell.read("plot.svg")).unwrap();
    assert!(
        plot.contains(r"&lt;b&gt;&amp;&quot;x\u{1b}") && !plot.contains("<b>") && plot.contains("descending"),
        "{plot}"
    );
}

#[test]
#[cfg(target_arch = "x86_64")]
fn bench_models_a_foreign_target_and_says_so() {
    let printed = shell(LOWEST).ok("argvec bench in.c --target aarch64-linux-gnu --cpu neoverse-v2").stdout;
    assert!(printed.contains("cycles an element, modelled by llvm-mca for neoverse-v2, not measured"), "{printed}");
    assert!(printed.contains("called with arg2 = length\n"), "{printed}");
    // The model is no timing, so its figures are the same on every run.
    let longest: Vec<&str> = printed.lines().last().unwrap().split_whitespace().collect();
    let [before, after] = [longest[1], longest[2]].map(|cycles| cycles.parse::<f64>().unwrap());
    assert!(longest[0] == "4096" && (0.5..5.0).contains(&before) && after < before / 2.0, "{printed}");
}

#[test]
fn a_width_is_checked_for_its_range_and_repeated() {
    let shell = shell(LOWEST);
    shell.write("last.c", LOWEST.replace("< best", "<= best"));
    assert_ends(&shell, "argvec bench in.c --width 0", 2, "--width");
    assert_ends(&shell, "argvec check in.c --against last.c --quick --width 9", 1, "--width=9");
}

#[test]
fn work_that_cannot_run_is_not_called_the_same() {
    // The second loop is quiet on most inputs, so its vector code does run.
    for (key, reason) in [("a[i]", "calls out of the module"), ("a[i] + 1e9f", "new code")] {
        let shell = shell(&format!(
            "void push(float *top, float key);
            void heap(const float *a, long n, float *top) {{ for (long i = 0; i < n; i++) if ({key} < *top) push(top, a[i]); }}"
        ));
        assert_ends(&shell, "argvec check in.c --cpu $CPU --quick", 3, reason);
    }
}

#[test]
fn the_back_end_fuses_where_the_flags_let_it() {
    let shell = shell("#pragma STDC FP_CONTRACT OFF\nfloat f(float a, float b, float c) { return a * b + c; }");
    shell.write("fused.c", "float f(float a, float b, float c) { return __builtin_fmaf(a, b, c); }");
    assert_ends(&shell, "argvec check in.c --cpu $CPU --against fused.c", 1, "differs");
    assert_ends(&shell, "argvec check in.c --cpu $CPU --against fused.c --quick -- -ffp-contract=fast", 0, "same");
}

#[test]
fn bench_names_its_arguments_and_times_no_loop_that_ends_at_once() {
    let shell = shell(
        "long highest(const float *a, long n, long step) { float best = 0; long at = -1;
        for (long i = 0; i < n; i++) { if (a[i * step] < 0) break; if (a[i * step] > best) best = a[i * step], at = i; }
        return at; }",
    );
    let outcome = shell.run("argvec bench in.c --target aarch64-linux-gnu --json");
    let table = &json(&outcome.stdout)["tables"][0];
    assert_eq!(table["arguments"], serde_json::json!(["arg2 = length", "arg3 = 1"]));
    assert!(table["rows"].as_array().unwrap().iter().all(|row| row["data"] != "random"), "{table}");
    let complaint = "highest: not timed: the loop did not run to its length on random data, arg2 = length, arg3 = 1";
    assert!(outcome.code == Some(3) && outcome.stderr.contains(complaint), "{outcome:#?}");
}
