//! Lifts the loops and chains out of a function that cannot be run whole, each into a function of its own.

use super::verdict::{Report, Verdict};
use super::{isolate, sites};
use crate::llvm::harness::{self, Symbol, Whole};
use crate::llvm::{Block, Opcode};
use inkwell::module::Module;
use std::collections::HashSet;

/// Lifts every innermost loop of each named function, and every other block that could hold a chain. What a piece
/// takes from the code around it becomes a parameter, and what it leaves behind an out-pointer. Returns their names.
pub fn pieces<'a>(module: &Module, names: impl Iterator<Item = &'a String>) -> Vec<Vec<String>> {
    isolate::name_symbols(module);
    module.strip_debug_info();
    names.map(|name| Whole::of(module).symbol(name).map_or(Vec::new(), pieces_of)).collect()
}

fn pieces_of(function: Symbol) -> Vec<String> {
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
pub fn verdict(pieces: &[&Report], complete: bool) -> Option<Verdict> {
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
