//! Injects faults into every part of the pass.

use super::entry::run_pipeline;
use crate::llvm::faults::COUNTDOWN;
use crate::tool::input;
use inkwell::{context::Context, module::Module};

/// A `continue` that is a back edge, a plain merge, and a loop in a function whose blocks have addresses.
const KERNELS: &str = "
        long skips(const int *a, const char *skip, long n) {
          int best = 0; long at = -1, i = 0;
          while (i < n) { long own = i++; if (skip[own]) continue; if (a[own] > best) best = a[own], at = own; }
          return at;
        }
        void copies(char *restrict to, const char *restrict from) { to[0] = from[0], to[1] = from[1], to[2] = from[2], to[3] = from[3]; }
        long jumps(const float *a, long n, int way) {
          static void *const ways[] = {&&search, &&done};
          float best = 0; long at = -1;
          goto *ways[way];
          search: for (long i = 0; i < n; i++) if (a[i] > best) best = a[i], at = i;
          done: return at;
        }";

#[test]
fn a_fault_anywhere_costs_only_the_rewrite() {
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&source, KERNELS).unwrap();
    for level in ["-O1", "-O0 -Xclang -disable-O0-optnone"] {
        let (context, bitcode) = (Context::create(), source.path().with_extension("bc"));
        let mut clang = std::process::Command::new(concat!(env!("ARGVEC_LLVM_BINDIR"), "/clang"));
        clang
            .args(level.split(' '))
            .args(["--target=x86_64-linux-gnu", "-g", "-emit-llvm", "-c"])
            .arg(source.path())
            .arg("-o")
            .arg(&bitcode);
        assert!(clang.status().unwrap().success());
        let input = input::load(
            &context,
            &input::Request {
                cpu: Some("x86-64-v3".into()),
                target: Some("x86_64-linux-gnu".into()),
                ..input::Request::new(&bitcode)
            },
        )
        .unwrap();
        std::fs::remove_file(bitcode).unwrap();
        let run = |countdown: i64| {
            let module = input.module.clone();
            COUNTDOWN.set(countdown);
            let findings = run_pipeline(&module, Some(&input.machine), "argvec").unwrap();
            let left = COUNTDOWN.replace(0);
            module.verify().unwrap();
            (module, findings, left)
        };
        let (_, whole, left) = run(0);
        let calls = -left;
        assert!(whole.iter().filter(|finding| finding.is_rewritten()).count() >= 2, "{whole:?}");
        for countdown in (1..calls).step_by(calls as usize / 400) {
            let (module, findings, left) = run(countdown);
            // The number of calls varies a little with the order of hash tables, so the last faults may not be reached.
            if left > 0 {
                assert!(countdown > calls * 99 / 100, "{countdown} of {calls}");
                continue;
            }
            let faulted = findings.iter().find(|finding| finding.to_string().contains("internal error"));
            let name = &faulted.unwrap_or_else(|| panic!("{level}, {countdown}: {findings:?}")).function;
            // The pass also visits the functions that it adds.
            let is_added = input.module.get_function(name).is_none();
            if !is_added && !findings.iter().any(|finding| &finding.function == name && finding.is_rewritten()) {
                let opcodes = |module: &Module| -> Vec<_> {
                    let blocks = module.get_function(name).unwrap().get_basic_blocks();
                    blocks.iter().flat_map(|block| block.get_instructions()).map(|it| it.get_opcode()).collect()
                };
                let is_undone = faulted.is_some_and(|finding| finding.to_string().contains("undid"));
                assert!(!is_undone || opcodes(&module) == opcodes(&input.module), "{countdown}: {name}");
                for suffix in [".argvec", ".argvec.avx512"] {
                    assert!(module.get_function(&format!("{name}{suffix}")).is_none(), "{countdown}: {name}");
                }
            }
        }
    }
}
