//! Builds and runs a small project with the plugin in every host, and looks for the rewritten loop in its machine code.

mod tools;

use tools::Shell;

const CLANG: &str = "clang -O2 $(argvec flags clang)";
/// Installs argvec in `prefix`, for the rest of a script.
const INSTALL: &str =
    r#"install -D "$(command -v argvec)" prefix/bin/argvec; PATH=$PWD/prefix/bin:$PATH; argvec plugin-path"#;

/// Whether `program` takes a vector minimum of 16-bit keys. It must be right either way.
#[track_caller]
fn is_vectorized(shell: &Shell, program: &str) -> bool {
    let run = shell.ok(&format!("./{program}"));
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("2000 right\n", ""));
    has_vector_minimum(shell, program)
}

fn has_vector_minimum(shell: &Shell, file: &str) -> bool {
    let code = shell.ok(&format!("llvm-objdump -d {file}")).stdout;
    code.contains("pminsw") || code.contains("smin\tv")
}

/// Whether `script` builds a vectorized `a.out` from the native project.
#[track_caller]
fn vectorizes(script: &str) -> bool {
    let shell = Shell::with_project("native");
    shell.ok(script);
    is_vectorized(&shell, "a.out")
}

#[test]
fn clang_at_every_level_that_wants_speed() {
    assert!(!vectorizes("clang -O3 main.c quietest.c"), "without the plugin");
    for (level, expected) in [("0", false), ("1", true), ("2", true), ("3", true), ("s", false)] {
        assert_eq!(vectorizes(&format!("{CLANG} -O{level} main.c quietest.c")), expected, "-O{level}");
    }
}

#[test]
fn clang_for_cpp() {
    assert!(!vectorizes("clang -O2 main.c quietest.cpp"));
    assert!(vectorizes("clang++ -O2 $(argvec flags clang) -c quietest.cpp; clang main.c quietest.o"));
}

#[test]
fn flang() {
    assert!(!vectorizes("flang -O2 -c quietest.f90; clang main.c quietest.o"));
    assert!(vectorizes("flang -O2 $(argvec flags flang) -c quietest.f90; clang main.c quietest.o"));
}

#[test]
fn lto_with_the_flag_at_either_step_or_both() {
    for mode in ["thin", "full"] {
        for (at_compile, at_link) in [(false, false), (true, false), (false, true), (true, true)] {
            let compile = if at_compile { CLANG } else { "clang -O2" };
            let link = if at_link { "$(argvec flags lld)" } else { "-fuse-ld=lld" };
            let script = format!("{compile} -flto={mode} -c *.c; clang -O2 -flto={mode} {link} *.o");
            assert_eq!(vectorizes(&script), at_compile || at_link, "{script}");
        }
    }
}

#[test]
fn a_full_link_without_vectorizers() {
    assert!(vectorizes("clang -O1 -flto -c *.c; clang -O1 -flto $(argvec flags lld) *.o"));
}

#[test]
fn cmake_finds_an_installed_package() {
    let shell = Shell::with_project("native");
    shell
        .ok(&format!("{INSTALL}; CC=clang CXX=clang++ cmake -B build -DCMAKE_BUILD_TYPE=Release; cmake --build build"));
    assert!(is_vectorized(&shell, "build/in-c"));
    assert!(is_vectorized(&shell, "build/in-cpp"));

    let with_gcc = shell.run("CC=gcc CXX=g++ cmake -B other -Dargvec_DIR=$PWD/prefix/lib/argvec");
    assert_eq!(with_gcc.code, Some(1));
    assert!(with_gcc.stderr.contains("argvec needs clang or flang"), "{with_gcc:?}");
}

#[test]
fn cmake_gives_the_flag_to_flang_and_not_to_gcc() {
    let shell = Shell::with_project("native");
    shell.ok(&format!("{INSTALL}; CC=gcc FC=flang FFLAGS=-O2 cmake -S fortran -B build; cmake --build build"));
    assert!(is_vectorized(&shell, "build/in-fortran"));
}

#[test]
fn meson_finds_the_cmake_package_or_the_pkg_config_file() {
    for (option, is_by_cmake) in
        [("--cmake-prefix-path=$PWD/prefix", true), ("--pkg-config-path=$PWD/prefix/lib/argvec", false)]
    {
        let shell = Shell::with_project("native");
        let log = shell.ok(&format!("{INSTALL}; CC=clang meson setup build {option}; ninja -C build")).stdout;
        assert_eq!(log.contains("Found CMake"), is_by_cmake, "{log}");
        assert!(is_vectorized(&shell, "build/in-c"), "{option}");
    }
}

#[test]
fn a_python_extension() {
    let shell = Shell::with_project("native");
    shell.ok(r#"cd python; CC=clang CFLAGS="-O2 $(argvec flags clang)" /usr/bin/python3 setup.py build_ext --inplace"#);
    let call = "import array, quietest; print(quietest.find(array.array('h', [3] * 700 + [-5] * 300).tobytes()))";
    assert_eq!(shell.ok(&format!(r#"cd python; /usr/bin/python3 -c "{call}""#)).stdout, "700\n");
    assert!(has_vector_minimum(&shell, "python/quietest*.so"));
}

#[test]
fn caches_notice_a_new_plugin() {
    // The upgrade renames the switch for loops, so only the new plugin rewrites them under these flags.
    let upgrade = "sed -i s/argvec-loops/argvec-LOOPS/g prefix/bin/argvec; prefix/bin/argvec plugin-path";
    let cached = "CCACHE_DIR=$PWD/cache ccache clang -O2 -mllvm -opt-disable=argvec-loops -c quietest.c";
    let linked = "clang -O2 -flto=thin -Wl,--thinlto-cache-dir=cache,-mllvm,-opt-disable=argvec-loops *.c";
    for build in [
        format!("{cached} $(argvec flags clang); clang main.c quietest.o"),
        format!("{cached} $(cat recorded); clang main.c quietest.o"),
        format!("{linked} $(argvec flags lld)"),
        "CCACHE_DIR=$PWD/cache cmake --build build -t in-c --clean-first; cp build/in-c a.out".into(),
    ] {
        let shell = Shell::with_project("native");
        shell.ok(&format!("{INSTALL}; PKG_CONFIG_PATH=prefix/lib/argvec pkg-config --cflags argvec >recorded"));
        if build.contains("cmake") {
            shell.ok("CC=clang CXX=clang++ CFLAGS='-O2 -mllvm -opt-disable=argvec-loops' \
                cmake -B build -DCMAKE_PREFIX_PATH=$PWD/prefix -DCMAKE_C_COMPILER_LAUNCHER=ccache");
        }
        let build = format!("PATH=$PWD/prefix/bin:$PATH; {build}");
        shell.ok(&format!("{build}; test -d cache"));
        assert!(!is_vectorized(&shell, "a.out"), "{build}");
        shell.ok(&format!("{upgrade}; {build}"));
        assert!(is_vectorized(&shell, "a.out"), "{build}");
    }
}

#[test]
fn cargo() {
    let shell = Shell::with_project("cargo");
    for (environment, expected) in [
        ("RUSTFLAGS=", false),
        ("RUSTFLAGS=$(argvec flags rustc)", true),
        ("RUSTFLAGS=$(argvec flags rustc-nightly) RUSTC_BOOTSTRAP=1", true),
    ] {
        shell.ok(&format!("{environment} cargo build --release"));
        assert_eq!(is_vectorized(&shell, "target/release/quietest"), expected, "{environment}");
    }
}

#[test]
fn stable_rust_gives_remarks_through_the_linker() {
    let shell = Shell::with_project("cargo");
    let remarks = "-Cdebuginfo=1 -Wlinker-messages -Clink-arg=-Wl,-mllvm,-pass-remarks=argvec";
    let log = shell.ok(&format!(r#"RUSTFLAGS="$(argvec flags rustc) {remarks}" cargo build --release"#)).stderr;
    assert!(log.lines().any(|line| line.contains(".rs:") && line.contains("loop rewritten")), "{log}");
}

#[test]
fn debug_info_is_valid_and_changes_no_instruction() {
    assert!(vectorizes(&format!(
        "{CLANG} -c quietest.c -o plain.o; {CLANG} -g -c quietest.c; llvm-dwarfdump --verify quietest.o
        llvm-objcopy --dump-section .text=plain plain.o; llvm-objcopy --dump-section .text=debug quietest.o
        cmp plain debug; clang main.c quietest.o"
    )));
}

#[test]
fn sanitizers_report_nothing() {
    for sanitizer in ["address", "undefined", "memory", "thread"] {
        let shell = Shell::with_project("native");
        let remarks = shell.ok(&format!("{CLANG} -fsanitize={sanitizer} -Rpass=argvec main.c quietest.c")).stderr;
        // MemorySanitizer must see every key.
        assert_eq!(remarks.contains("loop rewritten"), sanitizer != "memory", "{sanitizer}: {remarks}");
        let run = shell.ok("./a.out");
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("2000 right\n", ""), "{sanitizer}");
    }
}

#[test]
fn a_payload_that_is_never_set_is_not_used() {
    let shell = Shell::new();
    shell.write(
        "unset.c",
        "__attribute__((noinline)) long above(const int *a, const float *b, long n, int best, float *payload) {
           long at = -1;
           float kept = *payload;
           for (long i = 0; i < n; i++)
             if (a[i] > best) best = a[i], at = i, kept = b[i];
           return *payload = kept, at;
         }
         int a[200];
         float b[200];
         int main(int count, char **words) {
           float *unset = __builtin_malloc(sizeof *unset);
           return above(a, b, 20 * count, 5, unset) + above(a, b, 200 * count, 5, unset) + 2;
         }",
    );
    let remarks = shell.ok(&format!("{CLANG} -march=x86-64-v3 -fsanitize=memory -Rpass-missed=argvec unset.c")).stderr;
    assert!(remarks.contains("marked sanitize_memory"), "{remarks}");
    shell.ok("./a.out");
}

#[test]
fn remarks_and_records_name_the_loop() {
    let shell = Shell::with_project("native");
    let remarks = shell.ok(&format!("{CLANG} -Rpass=argvec -fsave-optimization-record -c quietest.c")).stderr;
    assert!(remarks.starts_with("quietest.c:9:3: remark: loop rewritten"), "{remarks}");
    let record = shell.ok("grep -B1 -A3 'Pass: *argvec' quietest.opt.yaml").stdout;
    assert!(record.starts_with("--- !Passed") && record.contains("Line: 9"), "{record}");
}

#[test]
fn the_pragma_keeps_a_loop_scalar() {
    assert!(!vectorizes(&format!("{CLANG} -DSCALAR main.c quietest.c")));
}

#[test]
fn the_loop_switch_reaches_compilers_and_linkers() {
    for (switch, expected) in [("argvec-loops", false), ("argvec-chains", true)] {
        assert_eq!(vectorizes(&format!("{CLANG} -mllvm -opt-disable={switch} main.c quietest.c")), expected);
        let link = format!("clang -O2 -flto=thin $(argvec flags lld) -Wl,-mllvm,-opt-disable={switch} *.c");
        assert_eq!(vectorizes(&link), expected);

        let shell = Shell::with_project("cargo");
        shell.ok(&format!(
            "RUSTC_BOOTSTRAP=1 rustc -O $(argvec flags rustc-nightly) -Cllvm-args=-opt-disable={switch} src/main.rs"
        ));
        assert_eq!(is_vectorized(&shell, "main"), expected);
    }
}

#[test]
fn the_wrong_llvm_is_named() {
    let other = if cfg!(feature = "llvm19") { 22 } else { 19 };
    let outcome = Shell::with_project("native").run(&format!("clang-{other} -O2 $(argvec flags clang) -c quietest.c"));
    assert_eq!(outcome.code, Some(1));
    assert!(outcome.stderr.contains(&format!("was loaded into LLVM {other}")), "{outcome:?}");
}
