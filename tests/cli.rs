//! `rewrite`, `explain` and the small commands, on good input.

mod tools;

use serde_json::Value;
use tools::Shell;

/// The native project, with its C loop as `in.ll` and `in.bc` for AVX2.
fn project() -> Shell {
    let shell = Shell::with_project("native");
    shell.ok("clang --target=x86_64-linux-gnu -march=x86-64-v3 -O2 -fno-unroll-loops -S -emit-llvm quietest.c -o in.ll
        llvm-as in.ll");
    shell
}

/// The one finding that `explain` has for these arguments.
#[track_caller]
fn finding(shell: &Shell, arguments: &str) -> Value {
    let json = shell.ok(&format!("argvec explain --json {arguments}")).stdout;
    let [finding]: [Value; 1] = serde_json::from_str(&json).expect(&json);
    finding
}

#[test]
fn rewrite_equals_opt_and_is_idempotent() {
    project().ok(r#"argvec rewrite in.ll -S -o out.ll; grep -q '<16 x i16>' out.ll
        opt -load-pass-plugin="$(argvec plugin-path)" -passes=argvec -S in.ll | cmp - out.ll
        argvec rewrite - -S -o once.ll <out.ll; opt -S <out.ll | cmp - once.ll"#);
}

#[test]
fn rewrite_takes_bitcode_streams_and_its_own_input() {
    project().ok("argvec rewrite - -o - <in.bc >piped.bc; argvec rewrite in.bc -o in.bc; cmp in.bc piped.bc
        llvm-dis in.bc -o out.ll; grep -q '<16 x i16>' out.ll");
}

#[test]
fn rewrite_can_leave_loops_alone() {
    project().ok("argvec rewrite in.ll -S -o a.ll --no-loops; opt -S in.ll | cmp - a.ll
        argvec rewrite in.ll -S -o b.ll --no-chains; grep -q '<16 x i16>' b.ll");
}

#[test]
fn rewrite_keeps_links_and_permissions() {
    let script = "touch real.bc; chmod 640 real.bc; ln -s real.bc link.bc; argvec rewrite in.ll -o link.bc
        test -L link.bc; test -s real.bc; umask 022; argvec rewrite in.ll -o new.bc; stat -c %a real.bc new.bc";
    assert_eq!(project().ok(script).stdout, "640\n644\n");
}

#[test]
fn rewrite_follows_dangling_links() {
    project().ok("mkdir far; ln -s far/next.bc link.bc; ln -s real.bc far/next.bc; argvec rewrite in.ll -o link.bc
        test -L link.bc; test -L far/next.bc; llvm-dis far/real.bc");
}

#[test]
fn chains_do_not_drown_loops() {
    let shell = project();
    shell.ok(
        r#"for i in {1..12}; do echo "void set$i(char *p) { p[0] = $i, p[1] = 2, p[2] = 3, p[3] = 4; }"; done >many.c
        cat quietest.c >>many.c"#,
    );
    let explain = "argvec explain many.c --cpu $CPU";
    let listing = shell.ok(&format!("{explain} -- -O1")).stdout;
    assert!(listing.starts_with("many.c:21: quietest: loop"), "{listing}");
    assert!(
        listing.ends_with("10 of 12 chains are listed; --chains lists all\n13 rewritten, 0 refused\n"),
        "{listing}"
    );
    assert_eq!(listing.matches("chain rewritten").count(), 10);
    assert_eq!(shell.ok(&format!("{explain} --chains -- -O1")).stdout.matches("chain rewritten").count(), 12);
}

#[test]
fn options_replace_the_modules_target() {
    let shell = project();
    assert_eq!(finding(&shell, "in.ll")["lanes"], 16);
    assert_eq!(finding(&shell, "in.ll --cpu x86-64")["lanes"], 8);
    assert_eq!(finding(&shell, "in.ll --target aarch64-linux-gnu")["lanes"], 8);
    assert_eq!(finding(&shell, "in.ll --target riscv64-linux-gnu")["verdict"], "refused");
    let foreign = shell.ok("argvec rewrite in.ll --target riscv64-linux-gnu -o out.bc").stderr;
    assert!(foreign.starts_with("argvec: in.ll: left as it is: the target is riscv64"), "{foreign}");
    let baseline = shell.ok("argvec rewrite in.ll --cpu x86-64 --no-dispatch -o - | llc").stdout;
    assert!(baseline.contains("\tpminsw") && !baseline.contains("ymm"), "{baseline}");
    let neon = shell.ok("argvec rewrite in.ll --target aarch64-linux-gnu --cpu neoverse-n1 -o - | llc");
    assert!(neon.stdout.contains("smin\tv") && neon.stderr.is_empty(), "{neon:?}");
}

#[test]
fn explain_compiles_every_language() {
    let shell = project();
    shell.ok(r#"sed -n '2,/^}/p' "$ROOT/tests/projects/cargo/src/main.rs" >'my kernel.rs'"#);
    for source in ["quietest.c", "quietest.cpp", "quietest.f90", "'my kernel.rs'"] {
        let finding = finding(&shell, &format!("{source} --cpu $CPU"));
        assert_eq!(finding["verdict"], "rewritten", "{source}");
        assert!(finding["function"].as_str().unwrap().contains("quietest") && finding["line"].is_u64(), "{finding}");
    }
    let listing = shell.ok("argvec explain quietest.c --cpu $CPU").stdout;
    assert!(listing.starts_with("quietest.c:9: quietest: loop rewritten"), "{listing}");
    assert!(listing.ends_with("\n1 rewritten, 0 refused\n"), "{listing}");
    assert_eq!(finding(&shell, "quietest.c --cpu $CPU -- -DSCALAR -fno-unroll-loops")["verdict"], "refused");
}

#[test]
fn text_as_editors_save_it_gives_the_same_result() {
    let shell = project();
    for (name, command) in [("in.ll", "argvec rewrite in.ll -S -o -"), ("quietest.c", "argvec explain quietest.c")] {
        let expected = shell.ok(command).stdout;
        let clean = String::from_utf8(shell.read(name)).unwrap();
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
        let crlf = clean.replace('\n', "\r\n").into_bytes();
        for bytes in [crlf, marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            shell.write(name, bytes);
            assert_eq!(shell.ok(command).stdout, expected);
        }
    }
}

#[test]
fn function_names_stay_text() {
    let shell = project();
    shell.ok(r#"sed -i 's|@quietest|@"a\\22</b>\\0A\\1B[2J"|' in.ll"#);
    assert_eq!(finding(&shell, "in.ll")["function"], "a\"</b>\n\x1b[2J");
    assert!(shell.ok("argvec explain in.ll").stdout.starts_with(r#"a"</b>\n\u{1b}[2J: loop"#));
}

#[test]
fn a_lone_binary_unpacks_its_plugin_and_replaces_a_stale_one() {
    project().ok(r#"built=$(argvec plugin-path); install -D "$(command -v argvec)" prefix/bin/argvec
        plugin=$(prefix/bin/argvec plugin-path); test "$plugin" -ef prefix/lib/argvec/libargvec.so
        echo stale >"$plugin"; prefix/bin/argvec flags clang; cmp "$plugin" "$built"
        rm -r prefix/lib; touch prefix/lib
        plugin=$(HOME=$PWD prefix/bin/argvec plugin-path); test "$plugin" -ef .local/lib/argvec/libargvec.so"#);
}

#[test]
fn version_help_and_completions() {
    let shell = Shell::new();
    let llvm = shell.ok("llvm-config --version").stdout;
    let version = format!("argvec {} (LLVM {})\n", env!("CARGO_PKG_VERSION"), llvm.trim());
    assert_eq!(shell.ok("argvec --version").stdout, version);
    for command in ["", "rewrite", "explain", "flags", "plugin-path", "completions"] {
        assert!(shell.ok(&format!("argvec {command} --help")).stdout.contains("Example"), "{command}");
    }
    let complete = "source <(argvec completions bash); COMP_WORDS=(argvec rew) COMP_CWORD=1
        _argvec argvec rew argvec; echo ${COMPREPLY[*]}";
    assert_eq!(shell.ok(complete).stdout, "rewrite\n");
}
