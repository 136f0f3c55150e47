//! `-p` and `--profile`: whole builds, and where their time goes.

mod tools;

use serde_json::{Value, json};
use tools::Shell;

/// The sampled project, with the database of a GCC build that has `more` entries.
fn project(more: &[Value]) -> Shell {
    let shell = Shell::with_project("sampled");
    shell.ok("mkdir build; mv include 'my include'");
    shell.write("build/paths.rsp", "\u{feff}-I \"../my include\"\r\n");
    let gcc = "ccache gcc -O2 -fipa-pta -fno-tree-pre -mno-such-thing -mtune=nothing --param max-unroll-times=2 \
        -Werror -Wlogical-op -flto=auto --coverage -MD -MF hot.d -I'../my include' -o hot.o -c ../src/hot.c";
    let entries = [
        json!({"directory": shell.path("build"), "file": "../src/hot.c", "command": gcc}),
        json!({"directory": ".", "file": shell.path("src/cold.c"), "arguments": ["cc", "@paths.rsp", "-O0", "-c"]}),
        json!({"directory": ".", "file": "start.S", "command": "cc -c start.S"}),
    ];
    shell.write("build/compile_commands.json", format!("\u{feff}{}", json!([&entries, more].concat())));
    shell
}

fn entries(shell: &Shell, arguments: &str) -> Vec<Value> {
    serde_json::from_str(&shell.ok(&format!("argvec explain --json {arguments}")).stdout).unwrap()
}

#[test]
fn a_gcc_build_is_listed_with_each_header_once_and_nothing_written() {
    let shell = project(&[json!({"directory": "..", "file": "bad.c", "command": "gcc -c bad.c"})]);
    shell.write("bad.c", "int f() { return x; }");
    let before = shell.ok("find .").stdout;
    let outcome = shell.ok("argvec explain -p build --cpu $CPU");
    let lines: Vec<&str> = outcome.stdout.lines().collect();
    assert!(lines[0].starts_with("my include/peak.h:4: warm and 1 more: loop rewritten"), "{outcome:?}");
    assert!(lines[1].starts_with("src/hot.c:8: hot: loop rewritten"), "{outcome:?}");
    assert_eq!(lines[2..], ["2 rewritten, 0 refused"]);
    assert_eq!(outcome.stderr, "argvec: bad.c:1:18: use of undeclared identifier 'x'\nargvec: 1 of 3 files left out\n");
    assert_eq!(shell.ok("find .").stdout, before);
    assert!(shell.ok("script -qec 'TERM=xterm argvec explain -p build' /dev/null").stdout.contains("/3 files"));
    assert_eq!(shell.run("argvec explain -p build -- --frobnicate").code, Some(2));
}

#[test]
fn each_command_has_its_own_target_and_language() {
    let shell = Shell::with_project("native");
    let entry = |file: &str, command: &str| json!({"directory": ".", "file": file, "command": command});
    shell.ok("sed -i 's/extern \"C\" //' quietest.cpp");
    let database = json!([
        entry("quietest.c", "clang --target=x86_64-linux-gnu -O2"),
        entry("quietest.c", "x86_64-linux-gnu-gcc-12 -O2 -march=x86-64-v3"),
        entry("quietest.cpp", "g++ -O3 -std=gnu++14 -fconcepts-diagnostics-depth=2"),
        entry("quietest.f90", "gfortran -O2 -Jmodules -ffree-line-length-none -fbacktrace -std=legacy"),
    ]);
    shell.write("compile_commands.json", database.to_string());
    let found = entries(&shell, "-p .");
    let of = |file: &'static str| found.iter().filter(move |entry| entry["file"] == file);
    assert_eq!(of("quietest.c").map(|entry| &entry["lanes"]).collect::<Vec<_>>(), [16, 8]);
    assert_eq!(of("quietest.f90").map(|entry| &entry["line"]).collect::<Vec<_>>(), [10]);
    assert!(of("quietest.f90").all(|entry| entry["last_line"] == 14), "{found:?}");
    assert!(found.iter().any(|entry| entry["name"] == "quietest(short const*, unsigned long)"), "{found:?}");
}

#[test]
fn precompiled_headers_are_read_as_text() {
    let shell = Shell::with_project("native");
    shell.write("all.h", "#include <stddef.h>");
    shell.ok("sed -i 1d quietest.c; cp all.h all.c; clang -x c-header all.h -o all.h.pch");
    let using = "clang -O2 -Xclang -include-pch -Xclang all.h.pch -Xclang -include -Xclang all.h -c quietest.c";
    let database = json!([
        {"directory": ".", "file": "all.c", "command": "clang -Xclang -emit-pch -x c-header -o all.h.pch -c all.c"},
        {"directory": ".", "file": "quietest.c", "command": using},
    ]);
    shell.write("compile_commands.json", database.to_string());
    let outcome = shell.ok("argvec explain -p .");
    assert!(outcome.stdout.ends_with("\n1 rewritten, 0 refused\n") && outcome.stderr.is_empty(), "{outcome:?}");
}

#[test]
fn check_takes_a_files_flags_and_repeats_them() {
    let shell = project(&[]);
    assert_eq!(shell.run("argvec check src/cold.c --quick").code, Some(2));
    shell.ok("argvec check src/cold.c -p build --quick; sed 's/count - 1/count - 2/' src/cold.c >other.c");
    let outcome = shell.run("argvec check src/cold.c -p build --quick --against other.c --function cold");
    assert_eq!(outcome.code, Some(1), "{outcome:?}");
    assert!(outcome.stdout.contains("--build build"), "{outcome:?}");
}

#[test]
fn a_profile_ranks_the_loops() {
    let shell = project(&[]);
    // Without lines, the search in `hot` cannot be told from its other loop.
    for (compiler, share, scope) in [
        ("gcc -g", 0.5, "candidate"),
        ("clang -g $(argvec flags clang)", 0.5, "candidate"),
        ("gcc", 0.8, "function"),
        ("clang $(argvec flags clang)", 0.8, "function"),
    ] {
        shell.ok(&format!("{compiler} -O2 -I'my include' src/*.c; ./a.out >perf.data"));
        let found = entries(&shell, "-p build --cpu $CPU --profile perf.data");
        let is_near = |entry: &Value, share: f64| (entry["share"].as_f64().unwrap() - share).abs() < 0.07;
        assert!(is_near(&found[0], share) && is_near(&found[1], 0.2), "{compiler}: {found:?}");
        assert_eq!([&found[0]["file"], &found[0]["share_of"]], ["src/hot.c", scope], "{compiler}");
    }
    let listing = shell.ok("argvec explain src/hot.c -p build --profile perf.data").stdout;
    let (place, rest) = listing.split_once("% of samples in its function: ").expect(&listing);
    assert!(place.starts_with("src/hot.c:8: ") && rest.starts_with("hot: loop rewritten"), "{listing}");
    let stripped = shell.ok("strip a.out; argvec explain src/hot.c -p build --profile perf.data").stderr;
    assert!(stripped.contains("samples have no symbol"), "{stripped}");
}
