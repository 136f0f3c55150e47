//! Runs the pass over a module of any origin, and holds it to what it owes every module.

use crate::tools::Shell;
use argvec::pass::Finding;
use std::collections::HashSet;

/// What the pass made of one module.
pub struct Survey {
    /// How many functions the module defines.
    pub functions: usize,
    /// Every candidate.
    pub findings: Vec<Finding>,
}

/// Rewrites the module at `path` into `after.ll`. The pass must not crash or fault, its output must verify, and each
/// function that it does not claim to have rewritten must be as it was.
pub fn survey(shell: &Shell, path: &str) -> Result<Survey, String> {
    let outcome = shell.run(&format!(
        "argvec rewrite '{path}' -S -o before.ll --no-loops --no-chains
        argvec rewrite '{path}' -S -o after.ll; argvec explain '{path}' --json"
    ));
    if outcome.code != Some(0) {
        return Err(format!("{path}: exit {:?}: {}", outcome.code, outcome.stderr));
    }
    let findings: Vec<Finding> = serde_json::from_str(&outcome.stdout).unwrap();
    if let Some(fault) = findings.iter().find(|finding| finding.to_string().contains("internal")) {
        return Err(format!("{path}: {}: {fault}", fault.function));
    }
    let rewritten: HashSet<_> = findings.iter().filter(|it| it.is_rewritten()).map(|it| it.function.as_str()).collect();
    let [before, after] = ["before.ll", "after.ll"].map(|name| String::from_utf8(shell.read(name)).unwrap());
    if rewritten.is_empty() && before != after {
        return Err(format!("{path}: changed, though nothing was rewritten"));
    }
    let (before, after) = (definitions(&before), definitions(&after));
    for (index, old) in before.iter().enumerate() {
        let is_same = after.get(index).is_some_and(|new| unnumbered(old).eq(unnumbered(new)));
        if is_same == rewritten.contains(name(old)) {
            return Err(format!(
                "{path}: {}: {}",
                name(old),
                if is_same { "claimed, but unchanged" } else { "changed" }
            ));
        }
    }
    Ok(Survey { functions: before.len(), findings })
}

fn definitions(module: &str) -> Vec<&str> {
    let all = module.split("\ndefine ").skip(1).map(|rest| rest.split_once("\n}\n").map_or(rest, |(body, _)| body));
    all.filter(|definition| !name(definition).contains(".argvec") && !name(definition).starts_with("argvec.")).collect()
}

fn name(definition: &str) -> &str {
    let rest = definition.split_once('@').unwrap().1;
    rest.split_once('(').unwrap().0.trim_matches('"')
}

/// The text without its numbers for metadata and attributes, which shift when another function gains some.
fn unnumbered(text: &str) -> impl Iterator<Item = &str> {
    text.split(['!', '#']).map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit()))
}
