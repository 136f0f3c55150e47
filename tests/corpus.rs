//! Runs the pass over the bitcode that `scripts/corpus/collect` has gathered, and prints what it did.

mod survey;
mod tools;

use argvec::pass::{Kind, Verdict};
use std::{cmp::Reverse, collections::BTreeMap, env};
use tools::Shell;

#[test]
#[ignore = "needs scripts/corpus/collect, and minutes"]
fn other_peoples_code() {
    let shell = Shell::new();
    let parts = env::var("PARTS").unwrap_or("*".into());
    let mut failures = Vec::new();
    let mut counts = BTreeMap::<String, usize>::new();
    for path in shell.ok(&format!(r#"ls "$ROOT"/target/corpus/{parts}/*.bc"#)).stdout.lines() {
        let Ok(survey) = survey::survey(&shell, path).map_err(|failure| failures.push(failure)) else { continue };
        // Printing a block that has no name takes a walk over its function.
        let loops = shell.ok(&format!("opt -passes='instnamer,print<loops>' -disable-output '{path}'")).stderr;
        let mut count = |what: String, number| *counts.entry(what).or_default() += number;
        count("functions".into(), survey.functions);
        count("loops".into(), loops.matches("Loop at depth").count());
        for finding in survey.findings {
            let kind = if finding.kind == Kind::Loop { "loops" } else { "chains" };
            match finding.verdict {
                Verdict::Rewritten { .. } => count(format!("{kind} rewritten"), 1),
                Verdict::Refused { reason } => {
                    count(format!("{kind} refused"), 1);
                    count(format!("{kind} refused: {reason}"), 1);
                }
            }
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, number)| Reverse(number));
    for (what, number) in counts {
        println!("{number:8} {what}");
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
