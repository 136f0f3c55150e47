//! Finds a function's hot loop in clang's assembly, and asks llvm-mca what it costs.

use crate::tools::{Tools, output};
use anyhow::{Context, Result};
use pathfinding::directed::dijkstra::dijkstra;
use std::{fs, process::Command};

/// The instructions from one label to the next, with clang's comments.
#[derive(Default)]
struct Block<'a> {
    label: &'a str,
    /// The label of the header of the innermost loop around it.
    header: Option<&'a str>,
    instructions: Vec<&'a str>,
}

/// The bytes that an instruction loads into vector registers, from anywhere but the stack and the constants.
fn vector_bytes(line: &str) -> usize {
    let Some((mnemonic, operands)) = line.split_once('\t') else { return 0 };
    if is_spill(line) || ["[sp", "(%rsp", "CPI"].iter().any(|place| operands.contains(place)) {
        return 0;
    }
    match mnemonic {
        "ldr" | "ldur" if operands.starts_with('q') => 16,
        "ldp" if operands.starts_with('q') => 32,
        // In AT&T syntax a source in memory is followed by a register.
        _ if operands.contains("), %zmm") => 64,
        _ if operands.contains("), %ymm") => 32,
        _ => 0,
    }
}

fn is_spill(line: &str) -> bool {
    line.ends_with(" Spill") || line.ends_with(" Reload")
}

impl Block<'_> {
    fn vector_bytes(&self) -> usize {
        self.instructions.iter().copied().map(vector_bytes).sum()
    }

    fn leads_to(&self, other: &Block, is_next: bool) -> bool {
        let leaves = |line: &&str| ["b\t", "jmp\t", "ret"].iter().any(|mnemonic| line.starts_with(mnemonic));
        is_next && !self.instructions.last().is_some_and(leaves)
            || self.instructions.iter().any(|line| line.rsplit_once(".L").is_some_and(|parts| parts.1 == other.label))
    }
}

/// A function of the assembly, with the parts that were split off from it.
pub struct Function<'a>(Vec<Block<'a>>);

/// Whether `symbol` is the function `name`, or a part that was split off from it, such as `name.argvec`.
pub fn belongs_to(symbol: &str, name: &str) -> bool {
    symbol.split('.').next() == Some(name)
}

/// The instructions of one turn of a loop.
pub struct HotLoop<'a> {
    instructions: Vec<&'a str>,
    bytes: usize,
}

impl<'a> Function<'a> {
    /// The function `name` in `assembly`.
    pub fn find(assembly: &'a str, name: &str) -> Self {
        let (mut blocks, mut is_inside) = (vec![Block::default()], false);
        for line in assembly.lines() {
            let label = line.split_once(':').map(|parts| parts.0).filter(|_| !line.starts_with(['\t', ' ']));
            if let Some(label) = label {
                if label.starts_with(char::is_alphabetic) {
                    is_inside = belongs_to(label, name);
                }
                blocks.push(Block { label: label.trim_start_matches(".L"), ..Block::default() });
            }
            let Some(block) = blocks.last_mut().filter(|_| is_inside) else { continue };
            if line.contains("Loop Header:") {
                block.header = Some(block.label);
            } else if let Some((_, rest)) = line.split_once("in Loop: Header=") {
                block.header = rest.split(' ').next();
            } else if let Some(text) = line.strip_prefix('\t').filter(|text| text.starts_with(char::is_alphabetic)) {
                block.instructions.push(text);
            }
        }
        Self(blocks)
    }

    /// The shortest way round through the block of a loop that loads the most vectors, the shortest of several.
    pub fn hot_loop(&self) -> Option<HotLoop<'a>> {
        let looping = || (0..self.0.len()).filter(|&index| self.0[index].header.is_some());
        let rank = |&index: &usize| (self.0[index].vector_bytes(), usize::MAX - self.0[index].instructions.len());
        let main = looping().max_by_key(rank).filter(|&index| self.0[index].vector_bytes() > 0)?;
        let onward = |&from: &usize| {
            looping()
                .filter(move |&to| self.0[from].leads_to(&self.0[to], to == from + 1))
                .map(move |to| (to, self.0[to].instructions.len()))
        };
        let ways_back = onward(&main).filter_map(|(next, cost)| {
            dijkstra(&next, onward, |&index| index == main).map(|way| (way.1 + cost, way.0))
        });
        let instructions =
            ways_back.min()?.1.into_iter().flat_map(|index| self.0[index].instructions.clone()).collect();
        Some(HotLoop { instructions, bytes: self.0[main].vector_bytes() })
    }

    fn in_loops(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|block| block.header.is_some()).flat_map(|block| block.instructions.iter().copied())
    }

    /// The spills and reloads in all of its loops.
    pub fn spills_in_loops(&self) -> usize {
        self.in_loops().filter(|line| is_spill(line)).count()
    }

    /// Whether one of its loops has this instruction.
    pub fn loops_use(&self, mnemonic: &str) -> bool {
        self.in_loops().any(|line| line.starts_with(mnemonic))
    }
}

impl HotLoop<'_> {
    /// The bytes of keys that llvm-mca's model of `cpu` gets through in one cycle.
    pub fn speed(&self, tools: &Tools, triple: &str, cpu: &str) -> Result<f64> {
        const TURNS: usize = 200;
        let file = tools.file()?;
        fs::write(&file, self.instructions.join("\n") + "\n")?;
        let mut command = Command::new("llvm-mca-22");
        command.args(["-mtriple", triple, "-mcpu", cpu, "-iterations", &TURNS.to_string()]).arg(file);
        let report = output(command.args(["-instruction-info=false", "-resource-pressure=false"]))?;
        let total = report.lines().find_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse::<f64>().ok());
        Ok((self.bytes * TURNS) as f64 / total.context("llvm-mca gave no total")?)
    }
}
