//! Bad input and failed output: one line that names the file and the cause, exit 2, and nothing damaged.

mod tools;

use tools::{Outcome, Shell};

/// The native project, with its C loop and debug info as `in.ll` and `in.bc`, and an `out` that must survive.
fn project() -> Shell {
    let shell = Shell::with_project("native");
    shell.ok("clang -O2 -g -fdebug-compilation-dir=. -S -emit-llvm quietest.c -o in.ll; llvm-as in.ll");
    shell.write("out", "precious");
    shell
}

#[track_caller]
fn assert_one_line(outcome: &Outcome, start: &str) {
    assert_eq!((outcome.code, outcome.stderr.lines().count()), (Some(2), 1), "{outcome:?}");
    assert!(outcome.stderr.starts_with(&format!("argvec: {start}")), "{outcome:?}");
}

#[track_caller]
fn assert_refused(shell: &Shell, script: &str, start: &str) {
    assert_one_line(&shell.run(script), start);
    assert_eq!(shell.read("out"), b"precious");
}

#[test]
fn files_that_are_not_ir() {
    let shell = project();
    shell.ok(r"mkdir folder; clang -c main.c; printf '\1\0\2' >noise; printf '\n  hello' >words; truncate -s 2G huge");
    for (name, cause) in [
        ("missing", ": No such file"),
        ("folder", ": Is a directory"),
        ("main.c", ": a source file"),
        ("main.o", ": an object file"),
        ("noise", ": binary data"),
        ("words", ":2:3: expected top-level entity"),
        ("huge", ": larger than the limit of 1 GiB"),
    ] {
        assert_refused(&shell, &format!("argvec rewrite {name} -o out"), &format!("{name}{cause}"));
    }
    assert_refused(&shell, "argvec rewrite - -o out <words", "<stdin>:2:3: ");
    assert_refused(&shell, r"argvec rewrite $'two\nlines' -o out", r"two\nlines: No such file");
}

#[test]
fn text_that_overflows_the_parsers_stack() {
    let shell = project();
    shell.write("deep.ll", format!("@g = external global {}", "[1 x ".repeat(1_000_000)));
    assert_refused(&shell, "argvec rewrite deep.ll -o out", "deep.ll: LLVM's parser gave up");
}

#[test]
fn ir_that_fails_the_verifier() {
    let shell = project();
    let broken = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}\n";
    shell.write("plain.ll", broken);
    shell.ok("cat in.ll plain.ll >debug.ll; llvm-as -disable-verify -disable-auto-upgrade-debug-info debug.ll");
    for name in ["plain.ll", "debug.ll", "debug.bc"] {
        let start = format!("{name}: invalid IR in function f: Instruction does not dominate all uses");
        assert_refused(&shell, &format!("argvec rewrite {name} -o out"), &start);
    }
    shell.ok(r"sed '/^!llvm.dbg.cu/d' in.ll >orphan.ll");
    assert_refused(&shell, "argvec rewrite orphan.ll -o out", "orphan.ll: invalid IR: DICompileUnit not listed");
}

#[test]
fn assembly_that_does_not_parse() {
    let shell = project();
    shell.write("asm.ll", r#"module asm "nonsense""#);
    assert_refused(&shell, "argvec rewrite asm.ll -o out", "asm.ll: <inline asm>:1:1: ");
}

#[test]
fn truncated_bitcode() {
    let shell = project();
    let bitcode = shell.read("in.bc");
    for length in [3, 4, 40, 1001, bitcode.len() / 2, bitcode.len() - 8] {
        shell.write("cut.bc", &bitcode[..length]);
        assert_refused(&shell, "argvec rewrite cut.bc -o out", "cut.bc:");
    }
}

#[test]
fn corrupt_bitcode_is_refused_or_still_valid() {
    let shell = project();
    let bitcode = shell.read("in.bc");
    let mut refused = 0;
    for bit in (0..bitcode.len() * 8).step_by(251) {
        let mut damaged = bitcode.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        shell.write("bad.bc", damaged);
        let outcome = shell.run("argvec rewrite bad.bc -o new.bc");
        if outcome.code != Some(0) {
            assert_one_line(&outcome, "bad.bc:");
            refused += 1;
        }
    }
    assert!(refused > 20, "{refused}");
}

#[test]
fn bitcode_from_a_newer_llvm() {
    let shell = project();
    // The magic, then an identification block of one word, whose one record says that the epoch is 1.
    let header = [0xDEC0_4342_u32, 1 | 13 << 2 | 2 << 10, 1, 3 | 2 << 2 | 1 << 8 | 1 << 14];
    let header = header.into_iter().flat_map(u32::to_le_bytes);
    let bitcode = shell.read("in.bc");
    let module = 12 + 4 * usize::from(bitcode[8]);
    shell.write("new.bc", header.chain(bitcode[module..].iter().copied()).collect::<Vec<u8>>());
    let outcome = shell.run("argvec rewrite new.bc -o out");
    assert_one_line(&outcome, "new.bc: bitcode that is truncated, corrupt or from a newer LLVM");
    assert!(outcome.stderr.contains("Incompatible epoch"), "{outcome:?}");
}

#[test]
fn unknown_targets() {
    let shell = project();
    for (options, cause) in [
        ("--cpu z80", "unknown CPU 'z80'"),
        ("--target z80-cpm", "unknown target triple 'z80-cpm'"),
        ("--target aarch64-linxu-gnu", "unknown target triple"),
        ("--target aarch64-linux-gnu --cpu znver4", "unknown CPU 'znver4'"),
        ("--target x86_64-linux-gnu --cpu i486", "the CPU 'i486' cannot run"),
    ] {
        assert_refused(&shell, &format!("argvec rewrite in.ll -o out {options}"), &format!("in.ll: {cause}"));
        assert_refused(&shell, &format!("argvec explain main.c {options}"), &format!("main.c: {cause}"));
    }
    shell.ok(r#"echo 'target triple = "z80"' >triple.ll; sed 's/"target-cpu"="/&x/' in.ll >cpu.ll"#);
    assert_refused(&shell, "argvec rewrite triple.ll -o out", "triple.ll: unknown target triple 'z80'");
    assert_refused(&shell, "argvec rewrite cpu.ll -o out", "cpu.ll: unknown CPU 'x");
}

#[test]
fn sources_that_do_not_compile() {
    let shell = project();
    for (name, text, place) in [
        ("bad.c", "\nint f() { return x; }", "2:18"),
        ("bad.f90", "subroutine f\nimplicit none\nx = 1\nend", "3:1"),
        ("bad.rs", "\npub fn f() { x }", "2:14"),
    ] {
        shell.write(name, text);
        assert_refused(&shell, &format!("argvec explain {name}"), &format!("{name}:{place}: "));
    }
    assert_refused(&shell, "argvec explain main.c -- --frobnicate", "main.c: clang: error: unknown argument");
    assert_refused(&shell, "argvec explain main.c -- -O0", "main.c: nothing is rewritten without optimization");
    assert_refused(&shell, "argvec explain in.ll -- -O2", "in.ll: flags after `--` are for source files");
}

#[test]
fn failed_writes_damage_nothing() {
    let shell = project();
    let listing = || shell.ok("ls -A; cksum in.ll").stdout;
    let before = listing();
    assert_refused(&shell, "argvec rewrite in.ll -o /dev/full", "/dev/full: cannot write: No space left");
    assert_refused(&shell, "argvec explain in.ll >/dev/full", "<stdout>: cannot write: No space left");
    for option in ["--help", "--version", "explain --help"] {
        assert_refused(&shell, &format!("argvec {option} >/dev/full"), "<stdout>: cannot write: No space left");
    }
    assert_refused(&shell, "argvec rewrite in.ll -o no/out", "no/out: cannot write: No such file");
    assert_refused(&shell, "argvec rewrite in.ll -o .", ".: cannot write: Is a directory");
    assert_refused(&shell, "ulimit -f 1; argvec rewrite in.ll -o out", "out: cannot write: File too large");
    assert_refused(&shell, "ulimit -f 1; argvec rewrite in.ll -o in.ll", "in.ll: cannot write: File too large");
    assert_eq!(listing(), before);
}

#[test]
fn links_that_lead_nowhere_are_kept() {
    let shell = project();
    shell.ok("ln -s circle circle; ln -s no/out astray");
    assert_refused(&shell, "argvec rewrite in.ll -o circle", "circle: cannot write: Too many levels");
    assert_refused(&shell, "argvec rewrite in.ll -o astray", "astray: cannot write: No such file");
    shell.ok("test -L circle; test -L astray");
}

#[test]
fn builds_and_profiles_that_cannot_be_read() {
    let shell = project();
    assert_refused(&shell, "argvec explain -p .", "./compile_commands.json: No such file");
    let entry = |rest: &str| format!(r#"[{{"directory": ".", "file": "main.c"{rest}}}]"#);
    shell.write("circle.rsp", "@circle.rsp");
    for (database, command, cause) in [
        ("[{".into(), "explain", "db: not a compilation database: EOF"),
        (entry(""), "explain", "db: not a compilation database: an entry needs `arguments` or `command`"),
        ("[]".into(), "explain", "db: the build has no C, C++ or Fortran file"),
        ("[]".into(), "check main.c", "main.c: db has no command for this file"),
        (entry(r#", "command": "cc 'main.c""#), "bench main.c", "main.c: its command: a quote is not closed"),
        (entry(r#", "command": "cc @gone""#), "explain main.c", "main.c: response file gone: No such file"),
        (entry(r#", "command": "cc @circle.rsp""#), "explain main.c", "main.c: response file circle.rsp includes"),
    ] {
        shell.write("db", database);
        assert_refused(&shell, &format!("argvec {command} -p db"), cause);
    }
    assert_refused(&shell, "argvec explain main.c --profile gone", "gone: No such file");
    assert_refused(&shell, "argvec explain main.c --profile in.ll", "in.ll: perf failed: ");
}

#[test]
fn bitcode_is_not_written_to_a_terminal() {
    for output in ["-", "/dev/stdout"] {
        let outcome = project().run(&format!("script -qec 'argvec rewrite in.ll -o {output}' /dev/null"));
        assert_eq!(outcome.code, Some(2));
        assert!(outcome.stdout.contains("not written to a terminal"), "{outcome:?}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    for command in ["rewrite in.ll -o -", "explain in.ll", "completions bash", "--help"] {
        let outcome = project().ok(&format!("exec 3> >(:); wait $!; argvec {command} >&3"));
        assert_eq!(outcome.stderr, "");
    }
}
