//! One binary takes the widest vectors of each CPU that it runs on, and gives the same results on all.
#![cfg(target_arch = "x86_64")]

mod tools;

use tools::Shell;

const CLANG: &str = "clang -O2 $(argvec flags clang)";

/// Runs `program` on an emulated `cpu`. Returns its output, and whether it entered a version for AVX2.
#[track_caller]
fn run_on(shell: &Shell, cpu: &str, program: &str) -> (String, bool) {
    let output = shell.ok(&format!("qemu-x86_64 -cpu {cpu} -d in_asm -D entered ./{program}")).stdout;
    (output, String::from_utf8_lossy(&shell.read("entered")).contains(".argvec.avx2"))
}

/// Asserts that `program` is right on this CPU and on others, and that it takes AVX2 just where that is.
#[track_caller]
fn assert_dispatches(shell: &Shell, program: &str) {
    let expected = shell.ok(&format!("./{program}")).stdout;
    assert!(expected.ends_with("2000 right\n"), "{expected}");
    for (cpu, has_avx2) in [("qemu64", false), ("Nehalem", false), ("Haswell", true)] {
        assert_eq!(run_on(shell, cpu, program), (expected.clone(), has_avx2), "{program} on {cpu}");
    }
}

#[test]
fn every_way_to_link_dispatches() {
    let lld = "$(argvec flags lld)";
    for script in [
        format!("{CLANG} main.c quietest.c"),
        format!("{CLANG} -static main.c quietest.c"),
        format!("{CLANG} -mcmodel=large -fstack-protector-all -fzero-call-used-regs=all main.c quietest.c"),
        format!("{CLANG} -fno-integrated-as -masm=intel main.c quietest.c"),
        format!("{CLANG} -c quietest.c; musl-gcc -O2 -static main.c quietest.o"),
        format!("{CLANG} -flto=thin -fuse-ld=lld main.c quietest.c"),
        format!("{CLANG} -flto {lld} main.c quietest.c"),
        format!("clang -O2 -flto=thin {lld} main.c quietest.c"),
        format!("{CLANG} -c quietest.cpp; clang -O2 main.c quietest.o"),
        "flang -O2 $(argvec flags flang) -c quietest.f90; clang -O2 main.c quietest.o".into(),
    ] {
        let shell = Shell::with_project("native");
        println!("{script}");
        shell.ok(&script);
        assert_dispatches(&shell, "a.out");
    }
}

#[test]
fn rust_dispatches() {
    let shell = Shell::with_project("cargo");
    for host in ["rustc", "rustc-nightly"] {
        shell.ok(&format!("RUSTC_BOOTSTRAP=1 rustc -O $(argvec flags {host}) src/main.rs"));
        assert_dispatches(&shell, "main");
    }
}

#[test]
fn a_shared_library_needs_and_exports_nothing_new() {
    let shell = Shell::with_project("native");
    shell.ok(&format!(
        "{CLANG} -shared -fPIC -nostdlib -Wl,-z,defs quietest.c -o libquietest.so
         clang -O2 main.c ./libquietest.so"
    ));
    assert_eq!(shell.ok("llvm-nm -Dj libquietest.so").stdout, "quietest\n");
    assert!(shell.ok("llvm-nm libquietest.so").stdout.contains("quietest.argvec.avx2"));
    for cpu in ["qemu64", "Haswell"] {
        assert_eq!(run_on(&shell, cpu, "a.out").0, "2000 right\n");
    }
}

#[test]
fn a_cpu_that_lacks_any_part_of_a_level_does_not_take_it() {
    let shell = Shell::with_project("native");
    shell.ok(&format!("{CLANG} main.c quietest.c"));
    // The last has no leaf 7.
    for cpu in ["SandyBridge", "Haswell,-xsave", "Haswell,-avx2", "Haswell,-abm", "Haswell,-popcnt", "Haswell,level=6"]
    {
        assert_eq!(run_on(&shell, cpu, "a.out"), ("2000 right\n".into(), false), "{cpu}");
    }
    assert!(run_on(&shell, "Haswell,-fma", "a.out").1);
}

#[test]
fn the_first_search_may_be_in_a_constructor_or_in_many_threads() {
    let shell = Shell::with_project("native");
    shell.write(
        "early.c",
        "#include <pthread.h>
         #include <stdlib.h>
         size_t quietest(const short *levels, size_t count);
         static const short levels[5000] = {[4321] = -1};
         static pthread_barrier_t start;
         static void *search(void *unused) {
           pthread_barrier_wait(&start);
           if (quietest(levels, 5000) != 4321) abort();
           return unused;
         }
         __attribute__((constructor(101))) static void early(void) {
           pthread_t threads[8];
           pthread_barrier_init(&start, NULL, 8);
           for (int i = 0; i < 8; i++) pthread_create(&threads[i], NULL, search, NULL);
           for (int i = 0; i < 8; i++) pthread_join(threads[i], NULL);
         }",
    );
    shell.ok(&format!("{CLANG} -static -pthread early.c main.c quietest.c"));
    assert_dispatches(&shell, "a.out");
    // Code that is checked may call code that is not.
    shell.ok(&format!("{CLANG} -c quietest.c; {CLANG} -fsanitize=thread early.c main.c quietest.o"));
    assert_eq!(shell.ok("./a.out").stderr, "");
}

#[test]
fn bench_lets_the_code_ask_the_cpu() {
    let shell = Shell::with_project("native");
    let report = shell.ok("argvec bench --json --cpu x86-64 quietest.c").stdout;
    let json: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert_eq!(json["tables"][0]["idle"], serde_json::json!([]), "{report}");
}

#[test]
fn every_level_rounds_as_the_original_does() {
    let shell = Shell::new();
    for flags in ["-O3", "-O2 -ffp-contract=fast"] {
        let clang = format!("clang {flags} $ROOT/tests/kernels/rounding.c");
        let plugin = format!("{clang} $(argvec flags clang)");
        // The versions for AVX-512 run too: compiled for AVX2 and FMA, and on any CPU that has been asked.
        shell.ok(&format!(
            r#"{clang} -o stock; {plugin} -o new; {plugin} -S -emit-llvm -o new.ll
            grep -q 'define.*argvec.avx512' new.ll
            sed -E 's/\+avx512bw,\+avx512cd,\+avx512dq,\+avx512vl/+avx2,+fma/; s/(cpu_rank = .* i8) 0/\1 3/' new.ll |
              sed -E 's/(tail )?call <.*> asm "", "=x,0"\((.*)\).*/freeze \2/' >wide.ll
            clang {flags} -Xclang -disable-llvm-passes wide.ll -o wide"#
        ));
        let expected = shell.ok("./stock").stdout;
        assert_eq!(shell.ok("./new").stdout, expected, "{flags}");
        for (cpu, program) in [("qemu64", "new"), ("Haswell", "new"), ("Haswell", "wide")] {
            assert_eq!(run_on(&shell, cpu, program).0, expected, "{flags}: {program} on {cpu}");
        }
        assert!(String::from_utf8_lossy(&shell.read("entered")).contains(".argvec.avx512"));
    }
}

#[test]
fn explain_lists_the_levels_and_check_finds_a_fault_in_any_one() {
    let shell = Shell::with_project("native");
    shell.ok("clang -O2 -fno-unroll-loops -S -emit-llvm quietest.c; argvec rewrite quietest.ll -S -o new.ll");
    let json: serde_json::Value = serde_json::from_str(&shell.ok("argvec explain --json quietest.ll").stdout).unwrap();
    let versions = [("baseline", 8), ("avx2", 16), ("avx512", 32)];
    assert_eq!(
        json[0]["versions"],
        serde_json::json!(versions.map(|(level, lanes)| serde_json::json!({"level": level, "lanes": lanes})))
    );

    // Under qemu the levels that `check` reaches do not depend on this CPU.
    let check = "qemu-x86_64 -cpu Haswell $(command -v argvec) check --quick quietest.ll";
    let report = shell.ok(check).stdout;
    assert!(report.ends_with("; levels: baseline, avx2, simulated avx512\n"), "{report}");
    for (level, suffix) in [("baseline", ""), ("avx2", ".avx2"), ("simulated avx512", ".avx512")] {
        let plant = format!("sed '/^define.*argvec{suffix}(/,/^}}/s/icmp eq </icmp ne </' new.ll >planted.ll");
        let outcome = shell.run(&format!("{plant}; {check} --against planted.ll"));
        assert!(outcome.code == Some(1) && outcome.stdout.contains(&format!("at level {level}\n")), "{outcome:?}");
    }
}
