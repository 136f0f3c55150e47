//! Whole programs under flags and run-time settings that change what is safe, and loops that are too large.

mod tools;

use tools::Shell;

const PLUGIN: &str = r#"-fpass-plugin="$(argvec plugin-path)""#;
const ARM: &str = "--target=aarch64-linux-gnu -static";
/// An emulator, so that no test needs these instructions of the host.
const HASWELL: &str = "qemu-x86_64 -cpu Haswell";

fn rewritten(remarks: &str) -> usize {
    remarks.matches("loop rewritten").count()
}

#[test]
fn every_copy_rounds_as_the_original_does() {
    let shell = Shell::new();
    let ampere = format!("{ARM} -mtune=ampere1");
    for (target, runner) in [("-march=x86-64-v3", HASWELL), (ARM, "qemu-aarch64"), (&ampere, "qemu-aarch64")] {
        for (flags, least) in [("-O2", 5), ("-O3", 5), ("-O2 -ffp-contract=fast", 1), ("-O3 -ffp-contract=off", 5)] {
            let clang = format!("clang {target} {flags} $ROOT/tests/kernels/rounding.c");
            let remarks = shell.ok(&format!("{clang} -o stock; {clang} {PLUGIN} -Rpass=argvec -o new")).stderr;
            assert!(rewritten(&remarks) >= least, "{target} {flags}: {remarks}");
            let [stock, new] = ["stock", "new"].map(|program| shell.ok(&format!("{runner} ./{program}")).stdout);
            assert_eq!(new, stock, "{target} {flags}");
        }
    }
}

#[test]
fn nothing_relies_on_a_premise_before_it_is_tested() {
    let shell = Shell::new();
    for (file, target, runner, least) in [
        ("premises", "-march=x86-64-v3", HASWELL, 7),
        ("premises", ARM, "qemu-aarch64", 3),
        ("column_premises", "-march=x86-64-v3 -flto -fuse-ld=lld", HASWELL, 3),
        ("column_premises", ARM, "qemu-aarch64", 3),
    ] {
        let clang = format!("clang -O2 {target} $ROOT/tests/kernels/{file}.c -lm");
        let remarks = shell.ok(&format!("{clang} -o stock; {clang} {PLUGIN} -Rpass=argvec -o new")).stderr;
        assert!(rewritten(&remarks) >= least, "{target}: {remarks}");
        let [stock, new] = ["stock", "new"].map(|program| shell.ok(&format!("{runner} ./{program}")).stdout);
        assert_eq!(new, stock, "{target}");
    }
}

#[test]
fn a_link_that_learns_constants_rounds_as_before() {
    let shell = Shell::new();
    shell.write(
        "least.c",
        "float least(const float *a, long n) {
           float best = 1e9;
           for (int i = 0; i < n; i++) if (a[i] + 0.1f * i < best) best = a[i] + 0.1f * i;
           return best;
         }",
    );
    shell.write(
        "main.c",
        "float least(const float *, long), a[16];
         int main(int one, char **words) { a[2 + one] = -0.3f; __builtin_printf(\"%a\", least(a, 16)); }",
    );
    for link in ["-flto", "-flto=thin"] {
        let clang = format!("clang -O2 {link} -fuse-ld=lld -march=x86-64-v3 least.c main.c");
        let [stock, new] = ["", PLUGIN].map(|plugin| shell.ok(&format!("{clang} {plugin}; {HASWELL} ./a.out")).stdout);
        assert_eq!(new, stock, "{link}");
    }
}

#[test]
fn signalling_nans_come_back_from_the_long_path() {
    let shell = Shell::new();
    for flags in ["", "-flto -fuse-ld=lld"] {
        let clang = format!("clang -O2 {flags} {PLUGIN} -Rpass=argvec $ROOT/tests/kernels/signalling.c");
        assert!(rewritten(&shell.ok(&format!("{clang}; ./a.out")).stderr) >= 2);
    }
}

#[test]
fn any_function_can_hold_a_long_path() {
    let shell = Shell::new();
    shell.write(
        "hosts.cpp",
        "void use(long);
         struct Guard { ~Guard(); };
         static inline long search(const int *a, long n) {
           long at = 0; int best = 0;
           for (long i = 0; i < n; i++) { if (a[i] == 3) break; if (a[i] > best) best = a[i], at = i; }
           return at;
         }
         #if defined _WIN32
         void unwinds(const int *a, long n) { Guard guard; use(search(a, n)); }
         #elif defined __aarch64__
         long holds_tiles(const int *a, long n) __arm_inout(\"za\") {
           long at = 0; int best = 0;
           for (long i = 0; i < n; i++) if (a[i] > best) best = a[i], at = i;
           return at;
         }
         #else
         __attribute__((nodebug)) long has_no_lines(const int *a, long n) { return search(a, n); }
         #endif",
    );
    for target in ["x86_64-pc-windows-msvc", "x86_64-linux-gnu -g", "aarch64-linux-gnu -march=armv9-a+sme"] {
        let clang = format!("clang++ -O2 --target={target} {PLUGIN} -Rpass=argvec -S hosts.cpp -o -");
        let outcome = shell.ok(&format!("{clang} -emit-llvm | opt -disable-output; {clang}"));
        assert!(rewritten(&outcome.stderr) > 0 && !outcome.stdout.contains("__arm_tpidr2"), "{target}");
    }
}

#[test]
fn what_the_original_does_not_read_does_not_matter() {
    let shell = Shell::new();
    let tagged = "GLIBC_TUNABLES=glibc.mem.tagging=3 qemu-aarch64 -cpu max";
    for (target, runner) in [("-march=x86-64", ""), ("-march=x86-64-v3", HASWELL), (ARM, tagged)] {
        for flags in ["-O2", "-O3 -ffast-math"] {
            let clang = format!("clang {target} {flags} {PLUGIN} -Rpass=argvec $ROOT/tests/kernels/unread.c");
            let remarks = shell.ok(&format!("{clang}; {runner} ./a.out")).stderr;
            assert!(rewritten(&remarks) >= 11, "{target} {flags}: {remarks}");
        }
    }
}

const ARGMAX: &str = "__attribute__((noinline)) long argmax(const int *a, long n) {
    int best = a[0];
    long at = 0;
    for (long i = 1; i < n; i++)
      if (a[i] > best) best = a[i], at = i;
    return at;
  }";

#[test]
fn sanitizers_still_report_a_bad_key() {
    let unset = "int *a = malloc(4000); for (int i = 0; i < 1000; i++) if (i != 500) a[i] = i % 50;";
    let poisoned = "int *a = calloc(1000, 4); __asan_poison_memory_region(a + 500, 16);";
    for (sanitizer, setup, report) in [("memory", unset, "uninitialized"), ("address", poisoned, "use-after-poison")] {
        let shell = Shell::new();
        let headers = "#include <sanitizer/asan_interface.h>\n#include <stdio.h>\n#include <stdlib.h>";
        shell
            .write("bad.c", format!("{headers}\n{ARGMAX}\nint main() {{ {setup} printf(\"%ld\", argmax(a, 1000)); }}"));
        let run = shell.run(&format!("clang -O2 -mavx2 -fsanitize={sanitizer} {PLUGIN} bad.c; ./a.out"));
        assert!(run.stderr.contains(report), "{sanitizer}: {run:?}");
    }
}

#[test]
fn wide_vectors_survive_a_narrow_caller() {
    let shell = Shell::new();
    shell.write(
        "callee.c",
        "long nearest(const float (*p)[2], long n) {
           float best = 1e30f;
           long at = -1;
           for (long i = 0; i < n; i++)
             if (p[i][0] * p[i][1] < best) best = p[i][0] * p[i][1], at = i;
           return at;
         }",
    );
    shell.write("caller.c", "long nearest(void *, long); int main(int n, char **words) { return nearest(words, n); }");
    let script = format!(
        "clang -O2 -flto -mavx512f {PLUGIN} -Rpass=argvec -c callee.c
         clang -O2 -flto -march=icelake-server -c caller.c
         clang -O2 -flto -fuse-ld=lld callee.o caller.o"
    );
    assert!(shell.ok(&script).stderr.contains("16 lanes"));
}

#[test]
fn sve_without_neon_is_left_alone() {
    let shell = Shell::new();
    shell.write("argmax.c", ARGMAX);
    let clang = format!("clang {ARM} -march=armv9-a+nosimd+sve -O2 {PLUGIN} -Rpass-missed=argvec -c argmax.c");
    assert!(shell.ok(&clang).stderr.contains("may not use vector registers"));
}

/// Loops that grow with `count`, each as parameters, declarations, a body and what follows it.
fn growing_loops(count: usize) -> Vec<String> {
    let each = |text: fn(usize) -> String| (0..count).map(text).collect::<String>();
    let select = "if (a[i] > best) best = a[i], at = i;";
    let bodies = [
        format!(
            "switch (a[i]) {{ {} }} {select}",
            each(|k| format!("case {}: return at + {};", 37 * k * k + k, k % 3))
        ),
        format!("{} {select}", each(|k| format!("if (a[i] == *out{k}) return at + {k};"))),
        format!("{} {select}", each(|k| format!("if (i == n / {} + {k}) continue;", k + 2))),
        format!("if (a[i] > *top) {{ *top = a[i]; {} }}", each(|k| format!("*out{k} = a[i + {k}];"))),
        format!("{} {select}", each(|k| format!("out{k}[i] = a[i] * {};", k + 3))),
        format!(
            "int key = 0; {} if (key > best) best = key, at = i;",
            each(|k| format!("key = key * 3 ^ a[i + {}];", 50 * k))
        ),
    ];
    let outputs = each(|k| format!(", int *out{k}"));
    let function = |body: String| {
        format!(
            "long f(const int *a, long n, int *top{outputs}) {{
               int best = 0; long at = -1; for (long i = 0; i < n; i++) {{ {body} }} return at;
             }}"
        )
    };
    bodies.map(function).into()
}

#[test]
fn no_loop_adds_more_than_its_budget() {
    let shell = Shell::new();
    for count in [3, 20, 60, 300] {
        for source in growing_loops(count) {
            shell.write("large.c", &source);
            let script = format!(
                "clang -O2 -c large.c -o stock.o
                 clang -O2 {PLUGIN} -Rpass=argvec -Rpass-missed=argvec -c large.c -o new.o
                 llvm-size stock.o new.o | awk 'NR > 1 {{ print $1 }}'"
            );
            let outcome = shell.ok(&script);
            let sizes: Vec<u32> = outcome.stdout.lines().map(|size| size.parse().unwrap()).collect();
            assert!(sizes[1] <= sizes[0] + 8192, "{sizes:?}: {source}");
            let expected = match count {
                3 => "loop rewritten",
                300 => "loop not rewritten: its body is too large",
                _ => "remark: loop",
            };
            assert!(outcome.stderr.contains(expected), "{source}: {}", outcome.stderr);
        }
    }
}
