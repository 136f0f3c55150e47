//! IR that few compilers write. Most cases hold a loop that invites the pass in.

mod survey;
mod tools;

use std::{env, fmt::Write};
use tools::Shell;

const X86: &str = "x86_64-unknown-linux-gnu";
const ARM: &str = "aarch64-unknown-linux-gnu";

/// A plain first minimum. The cases are edits of it.
const LOOP: &str = "
define i64 @least(ptr %keys, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i32 [ 2147483647, %entry ], [ %best.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %address = getelementptr inbounds i32, ptr %keys, i64 %i
  %key = load i32, ptr %address, align 4
  %wins = icmp slt i32 %key, %best
  %best.next = select i1 %wins, i32 %key, i32 %best
  %at.next = select i1 %wins, i64 %i, i64 %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i64 %at.next
}
";

fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(LOOP.into(), |text: String, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

/// How many candidates were rewritten. The result must also compile, as must the input with the plugin at `-O2`.
#[track_caller]
fn rewritten(triple: &str, module: &str) -> usize {
    let shell = Shell::new();
    shell.write("in.ll", format!("target triple = \"{triple}\"\n{module}"));
    let findings = survey::survey(&shell, "in.ll").unwrap().findings;
    shell.ok(r#"opt -O2 after.ll | llc >/dev/null
        opt -load-pass-plugin="$(argvec plugin-path)" -O2 in.ll | llc >/dev/null"#);
    findings.iter().filter(|finding| finding.is_rewritten()).count()
}

#[test]
fn typed_pointers() {
    for triple in [X86, ARM] {
        assert_eq!(rewritten(triple, &edited(&[("ptr %", "i32* %")])), 1);
    }
}

#[test]
fn other_targets() {
    for triple in ["aarch64_be-linux-gnu", "powerpc64-linux-gnu", "s390x-linux-gnu", "i686-linux-gnu", "wasm32"] {
        assert_eq!(rewritten(triple, LOOP), 0, "{triple}");
    }
}

#[test]
fn address_spaces() {
    // Relative to a segment, and with 32-bit pointers.
    for space in [256, 270] {
        rewritten(X86, &edited(&[("ptr %", &format!("ptr addrspace({space}) %"))]));
    }
}

#[test]
fn scalable_vectors() {
    let sve = ("i64 %n) {", r#"i64 %n) "target-features"="+sve" {"#);
    let scalable = [
        sve,
        ("i32", "<vscale x 4 x i32>"),
        ("2147483647", "zeroinitializer"),
        ("select i1 %wins, <", "select <vscale x 4 x i1> %wins, <"),
        (
            "%at.next = select i1 %wins",
            "%first = extractelement <vscale x 4 x i1> %wins, i64 0\n%at.next = select i1 %first",
        ),
    ];
    assert_eq!(rewritten(ARM, &edited(&scalable)), 0);
    rewritten(ARM, &edited(&[sve, ("inbounds i32", "inbounds <vscale x 4 x i32>")]));
    assert_eq!(rewritten(ARM, &edited(&[sve])), 1);
}

#[test]
fn keys_of_unusual_types() {
    for key in ["i1", "i7", "i24", "i128"] {
        rewritten(X86, &edited(&[("i32", key), ("2147483647", "0")]));
    }
    for key in ["half", "bfloat", "x86_fp80", "fp128"] {
        rewritten(X86, &edited(&[("icmp slt", "fcmp olt"), ("i32", key), ("2147483647", "zeroinitializer")]));
    }
    rewritten(X86, &edited(&[("i32", "ptr"), ("2147483647", "null")]));
}

#[test]
fn exceptions() {
    let personality = ("i64 %n) {", "i64 %n) personality ptr @__gxx_personality_v0 {");
    let landing = "landing:\n  %caught = landingpad { ptr, i32 } cleanup\n  resume { ptr, i32 } %caught\ndone:";
    let declarations = "declare i32 @__gxx_personality_v0(...)\ndeclare void @may_throw()\n";
    let invoke = |to| format!("invoke void @may_throw() to label %{to} unwind label %landing");

    // The edge into the loop is an invoke's, so no code can go in front of it.
    let before = edited(&[personality, ("done:", landing), ("br label %loop", &invoke("loop"))]);
    assert_eq!(rewritten(X86, &(before + declarations)), 1);
    let in_body = format!("{}\nlatch:\n  %next =", invoke("latch"));
    let inside = edited(&[personality, ("done:", landing), ("%loop ]", "%latch ]"), ("%next =", &in_body)]);
    assert_eq!(rewritten(X86, &(inside + declarations)), 0);

    // In a Windows handler, every call must name its funclet.
    let funclet = edited(&[
        ("i64 %n) {", "i64 %n) personality ptr @__CxxFrameHandler3 {"),
        ("entry:", "start:\n  invoke void @may_throw() to label %out unwind label %entry\nout:\n  ret i64 0\nentry:"),
        ("  br label %loop", "  %pad = cleanuppad within none []\n  br label %loop"),
        ("ret i64 %at.next", "store i64 %at.next, ptr %keys\n  cleanupret from %pad unwind to caller"),
    ]);
    rewritten("x86_64-pc-windows-msvc", &(funclet + "declare i32 @__CxxFrameHandler3(...)\ndeclare void @may_throw()"));
}

#[test]
fn edges_that_cannot_be_split() {
    let entry = "indirectbr ptr %keys, [label %loop, label %out]\nout:\n  ret i64 0";
    rewritten(X86, &edited(&[("br label %loop", entry)]));
    let latch = "%to = select i1 %more, ptr blockaddress(@least, %loop), ptr blockaddress(@least, %done)
        indirectbr ptr %to, [label %loop, label %done]";
    assert_eq!(rewritten(X86, &edited(&[("br i1 %more, label %loop, label %done", latch)])), 0);
    let goto = "callbr void asm \"\", \"!i\"() to label %out [label %loop]\nout:\n  ret i64 0";
    rewritten(X86, &edited(&[("br label %loop", goto)]));
}

#[test]
fn coroutines() {
    let shell = Shell::new();
    shell.write(
        "task.cpp",
        "#include <coroutine>
        struct Task { struct promise_type {
          Task get_return_object(); std::suspend_always initial_suspend(), final_suspend() noexcept, yield_value(long);
          void return_void(), unhandled_exception();
        }; };
        Task records(const int *keys, long n, int best) {
          for (long i = 0; i < n; i++) if (keys[i] < best) { best = keys[i]; co_yield i; }
        }
        Task least(const int *keys, long n, int best) {
          long at = -1;
          for (long i = 0; i < n; i++) if (keys[i] < best) { best = keys[i]; at = i; }
          co_yield at;
        }",
    );
    let compile = format!("clang++ --target={X86} -std=c++20 -O2 task.cpp");
    let unsplit = shell.ok(&format!(
        "{compile} -Xclang -disable-llvm-passes -c -emit-llvm -o - | opt -S -passes='sroa,simplifycfg,loop-rotate'"
    ));
    assert!(unsplit.stdout.contains("llvm.coro.suspend"));
    assert_eq!(rewritten(X86, &unsplit.stdout), 1);
    shell.ok(&format!("{compile} -c $(argvec flags clang) -Xclang -llvm-verify-each"));
}

#[test]
fn loads_between_calls_keep_their_order() {
    let mut module = String::from("declare void @touch(ptr)\ndefine void @copy(ptr %to, ptr %from) {\n");
    for i in 0..32 {
        writeln!(
            module,
            "%from{i} = getelementptr i32, ptr %from, i64 {i}\n%value{i} = load i32, ptr %from{i}
            call void @touch(ptr %from)
            %to{i} = getelementptr i32, ptr %to, i64 {i}\nstore i32 %value{i}, ptr %to{i}"
        )
        .unwrap();
    }
    assert_eq!(rewritten(X86, &(module + "ret void\n}")), 0);
    let call = edited(&[("%wins =", "call void @touch(ptr %keys)\n%wins =")]);
    assert_eq!(rewritten(X86, &(call + "declare void @touch(ptr)")), 0);
}

#[test]
fn a_thousand_lines_of_pointer_chasing() {
    let mut module = String::from(
        "define i32 @chase(ptr %start) {\nentry:\nbr label %loop
        loop:\n%node0 = phi ptr [ %start, %entry ], [ %node170, %loop ]
        %best0 = phi i32 [ 0, %entry ], [ %best170, %loop ]\n",
    );
    for (i, next) in (0..170).zip(1..) {
        writeln!(
            module,
            "%bits{i} = ptrtoint ptr %node{i} to i32\n%sum{i} = add i32 %bits{i}, {offset}
            %field{i} = inttoptr i32 %sum{i} to ptr\n%link{i} = load i32, ptr %field{i}
            %node{next} = inttoptr i32 %link{i} to ptr
            %best{next} = call i32 @llvm.umin.i32(i32 %best{i}, i32 %link{i})",
            offset = i % 4 * 4
        )
        .unwrap();
    }
    module += "%end = icmp eq ptr %node170, null\nbr i1 %end, label %done, label %loop\ndone:\nret i32 %best170\n}
        declare i32 @llvm.umin.i32(i32, i32)";
    for triple in ["armv7-unknown-linux-gnueabihf", X86] {
        assert_eq!(rewritten(triple, &module), 0);
    }
}

#[test]
fn tangles_of_nested_and_irreducible_loops() {
    for (first, second) in [(3, 7), (5, 11), (10, 4)] {
        // Twelve loops, each entered straight from the switches behind others, at its head and in its middle.
        let mut source = String::from("long tangle(const int *keys, long n, int best) { long at = 0, i = 0;\n");
        for k in 0..12 {
            let (a, b, c) = ((k * first + 1) % 12, (k * second + 2) % 12, (k + 11) % 12);
            let entry = if k % 3 == 0 { format!("middle{k}:") } else { String::new() };
            writeln!(
                source,
                "head{k}: for (; i < n; i++) {{ {entry} if (keys[i] < best) {{ best = keys[i]; at = i; }} }}
                switch (i = at & 7, --n % 5) {{ case 0: goto head{a}; case 1: goto middle{}; case 2: goto head{c}; }}",
                b / 3 * 3
            )
            .unwrap();
        }
        let shell = Shell::new();
        shell.write("tangle.c", source + "return at; }");
        let module = shell.ok(&format!("clang --target={X86} -O1 -S -emit-llvm tangle.c -o -")).stdout;
        assert!(rewritten(X86, &module) > 0);
    }
}

#[test]
fn a_long_row_of_loops_that_each_start_from_the_last() {
    let mut source = String::from("long row(const int *keys, long n, unsigned mask, int best) { long at = 0;\n");
    for _ in 0..50 {
        source += "do mask = (mask >> 1) ^ keys[mask & 7]; while (mask > 9);
            { long i = mask; do if (keys[i] < best) { best = keys[i]; at = i; } while (++i != n); }\n";
    }
    let shell = Shell::new();
    shell.write("row.c", source + "return at; }");
    shell.ok(&format!("clang --target={X86} -O1 -c -emit-llvm row.c"));
    let findings = survey::survey(&shell, "row.bc").unwrap().findings;
    assert_eq!(findings.iter().filter(|finding| finding.is_rewritten()).count(), 50);
}

#[test]
fn llvm_stress() {
    let shell = Shell::new();
    for seed in 0..env::var("SEEDS").map_or(20, |seeds| seeds.parse().unwrap()) {
        let triple = [X86, ARM][seed % 2];
        shell.ok(&format!("llvm-stress -seed={seed} -size=300 | opt -mtriple={triple} -o stress{seed}.bc"));
        assert_eq!(survey::survey(&shell, &format!("stress{seed}.bc")).unwrap().functions, 1);
    }
}
