//! Lifts the loops and chains out of a function that cannot be run whole, each into a function of its own.

use super::{Checked, Error, Report, Settings, Verdict, isolate, sites};
use crate::llvm::harness::{self, Symbol, Whole};
use crate::llvm::{Block, Opcode};
use inkwell::{module::Module, targets::TargetMachine};
use std::collections::{HashMap, HashSet};

/// Lifts every innermost loop of the function `name`, and every other block that could hold a chain. What a piece
/// takes from the code around it becomes a parameter, and what it leaves behind an out-pointer. Returns their names.
pub fn pieces(module: &Module, name: &str) -> Vec<String> {
    let Some(function) = Whole::of(module).symbol(name) else { return Vec::new() };
    let mut pieces = function.innermost_loops();
    let looping: HashSet<Block> = pieces.iter().flatten().copied().collect();
    let blocks: Vec<Block> = sites::accesses(function).filter_map(|(access, _)| access.block()).collect();
    let chains = blocks.chunk_by(|a, b| a == b).filter(|run| run.len() > 1 && !looping.contains(&run[0]));
    for block in chains.map(|run| run[0]) {
        // Phis, stack slots and the way out stay behind.
        let stays = |opcode| matches!(opcode, Opcode::LLVMPHI | Opcode::LLVMAlloca | Opcode::LLVMLandingPad);
        let start = block.instructions().find(|instruction| !instruction.opcode().is_some_and(stays));
        let Some(middle) = start.map(harness::split_before) else { continue };
        harness::split_before(middle.terminator());
        pieces.push(vec![middle]);
    }
    pieces.iter().filter_map(|blocks| Symbol::lift(blocks)).map(Symbol::name).collect()
}

/// The verdict on a function that follows from those on its rewritten pieces. They are `complete` if they hold as many
/// rewrites as the function did.
fn verdict(pieces: &[&Report], complete: bool) -> Option<Verdict> {
    let mut sums = [0; 3];
    for piece in pieces {
        match &piece.verdict {
            Verdict::Same { inputs, through_new_code, discarded, .. } => {
                sums = [sums[0] + inputs, sums[1] + through_new_code, sums[2] + discarded];
            }
            Verdict::Differs { difference, input } => {
                let difference = format!("with {} lifted out, {difference}", piece.function);
                return Some(Verdict::Differs { difference, input: input.clone() });
            }
            Verdict::NotExercised { .. } => {}
        }
    }
    let [inputs, through_new_code, discarded] = sums;
    let same = complete && pieces.iter().all(|piece| piece.is_same());
    same.then_some(Verdict::Same { inputs, through_new_code, discarded, lifted: true })
}

/// How many rewrites each function has.
fn rewrites(checked: &Checked) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for finding in checked.findings.iter().filter(|finding| finding.is_rewritten()) {
        *counts.entry(finding.function.clone()).or_default() += 1;
    }
    counts
}

/// Checks the pieces of each rewritten function of `module` that was not exercised, and updates its verdict.
pub fn retry(
    checked: &mut Checked,
    module: &Module,
    machine: &TargetMachine,
    settings: &Settings,
) -> Result<(), Error> {
    let expected = rewrites(checked);
    let is_stuck =
        |report: &&mut Report| !report.is_same() && !report.differs() && expected.contains_key(&report.function);
    let stuck: Vec<&mut Report> = checked.reports.iter_mut().filter(is_stuck).collect();
    if stuck.is_empty() {
        return Ok(());
    }
    let lifted = module.clone();
    isolate::name_symbols(&lifted);
    lifted.strip_debug_info();
    let pieces: Vec<_> = stuck.iter().map(|report| pieces(&lifted, &report.function)).collect();
    let alone = Settings { functions: pieces.concat(), hints: HashMap::new(), ..settings.clone() };
    if alone.functions.is_empty() {
        return Ok(());
    }
    let again = super::check_whole(&lifted, machine, &alone)?;
    // There is one report for each piece, in their order.
    let (found, mut reports) = (rewrites(&again), again.reports.iter());
    for (report, names) in stuck.into_iter().zip(pieces) {
        let own: Vec<_> =
            reports.by_ref().take(names.len()).filter(|piece| found.contains_key(&piece.function)).collect();
        let complete = own.iter().map(|piece| found[&piece.function]).sum::<usize>() >= expected[&report.function];
        if let Some(verdict) = verdict(&own, complete) {
            report.verdict = verdict;
        }
    }
    Ok(())
}
