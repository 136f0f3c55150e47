//! The rows of the benchmark. Each stands alone: its ratios come from contenders that ran side by side.

mod compile;
mod modelled;
mod peers;
mod size;
mod stock;

use crate::field::{Contender, LIBRARIES};
use crate::kernels::{Kernel, Suite};
use crate::report::{Section, Table};
use crate::tools::{AVX512, Compiler, Tools, can_run, output};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::fs;

/// A part of the benchmark.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Row {
    /// The CPU and every contender's version
    Machine,
    /// core.c against three compilers, on random keys and on inner ones, which lack the type's extremes
    Compilers,
    /// Every key type against argminmax, NumPy and OpenBLAS
    Libraries,
    /// Every key type against a min with no index
    Limit,
    /// core.c on short arrays
    Short,
    /// core.c on sorted data
    Sorted,
    /// Every key type on random, inner, unaligned (by one key), sorted, constant and small (1 to 10000, or to 100 in a
    /// byte) keys
    Data,
    /// Everyone at lengths from 4 to 2^26, and the plot
    Lengths,
    /// core.c for x86-64 and x86-64-v2
    Baseline,
    /// AVX-512 against AVX2, timed if the machine has it, and modelled
    Avx512,
    /// The hot loops on Neoverse N1 and V2, modelled, and the spills in all loops
    Neon,
    /// Code size, with and without a profile
    Size,
    /// Compile time on large translation units
    Compile,
}

/// What the rows share.
pub struct Bench<'a> {
    tools: &'a Tools,
    only: &'a [String],
    length: usize,
    libraries: Option<[Result<Contender>; 3]>,
    /// The peers that the current row has to do without, and why.
    missing: BTreeSet<String>,
}

impl<'a> Bench<'a> {
    /// A benchmark of the kernels whose name contains one of `only`, or of all, at `length` unless a row has its own.
    pub fn new(tools: &'a Tools, only: &'a [String], length: usize) -> Self {
        Self { tools, only, length, libraries: None, missing: BTreeSet::new() }
    }

    /// Measures one row.
    pub fn run(&mut self, row: Row) -> Result<Section> {
        let mut section = match row {
            Row::Machine => self.machine(),
            Row::Compilers => self.against_compilers(),
            Row::Libraries => self.against_libraries(),
            Row::Limit => self.against_limit(),
            Row::Short => self.short(),
            Row::Sorted => self.sorted(),
            Row::Data => self.kinds_of_data(),
            Row::Lengths => self.lengths(),
            Row::Baseline => self.baseline(),
            Row::Avx512 => self.avx512(),
            Row::Neon => self.neon(),
            Row::Size => self.size(),
            Row::Compile => self.compile(),
        }?;
        section.name = format!("{row:?}").to_lowercase();
        for peer in std::mem::take(&mut self.missing) {
            section.text += &format!("\n**Missing:** {peer}\n");
            section.is_partial = true;
            // A win over those who came says nothing about the one who did not.
            for goal in &mut section.goals {
                goal.is_met = goal.is_met.filter(|is_met| !is_met);
            }
        }
        Ok(section)
    }

    fn is_wanted(&self, kernel: &Kernel) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| kernel.name.contains(text))
    }

    fn kernels(&self, suite: &Suite) -> Vec<Kernel> {
        suite.kernels.iter().copied().filter(|kernel| self.is_wanted(kernel)).collect()
    }

    /// What `attempt` gave. If it failed, the row goes on, and names `peer` as missing.
    fn unless_missing<T>(&mut self, peer: &str, attempt: Result<T>) -> Option<T> {
        attempt.map_err(|cause| self.missing.insert(format!("{peer}: {cause:#}"))).ok()
    }

    /// argvec and stock clang.
    fn pair(&self, suite: &Suite, target: &str) -> Result<Vec<Contender>> {
        let build = |compiler| Contender::compiled(self.tools, compiler, suite.source, target);
        Ok(vec![build(Compiler::Argvec)?, build(Compiler::Stock)?])
    }

    /// argvec and the three compilers.
    fn compilers(&mut self, suite: &Suite, target: &str) -> Result<Vec<Contender>> {
        let mut field = self.pair(suite, target)?;
        for compiler in [Compiler::Clang23, Compiler::Gcc16] {
            let build = Contender::compiled(self.tools, compiler, suite.source, target);
            field.extend(self.unless_missing(compiler.name(), build));
        }
        Ok(field)
    }

    fn libraries(&mut self) -> Vec<Contender> {
        let libraries = self.libraries.get_or_insert_with(|| Contender::libraries(self.tools));
        let failures =
            LIBRARIES.iter().zip(&*libraries).filter_map(|(name, found)| Some((name, found.as_ref().err()?)));
        self.missing.extend(failures.map(|(name, cause)| format!("{name}: {cause:#}")));
        libraries.iter().flatten().cloned().collect()
    }

    fn machine(&mut self) -> Result<Section> {
        let cpu = fs::read_to_string("/proc/cpuinfo")?;
        let fact = |name| {
            let mut facts = cpu.lines().filter_map(|line| line.split_once(':'));
            facts.find(|fact| fact.0.trim() == name).map(|fact| fact.1.trim()).context("an unknown /proc/cpuinfo")
        };
        let native =
            output(self.tools.command(Compiler::Stock).args(["-march=native", "-dM", "-E", "-xc", "/dev/null"]))?;
        let design = native.lines().find_map(|line| line.strip_prefix("#define __tune_")?.strip_suffix("__ 1"));
        let caches = (0..4).filter_map(|index| {
            let read =
                |name| fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}")).ok();
            Some(format!("L{} {}", read("level")?.trim(), read("size")?.trim())).filter(|_| index != 1)
        });
        let virtual_machine = if fact("flags")?.contains("hypervisor") { ", in a virtual machine" } else { "" };
        let (model, speed) = (fact("model name")?, fact("cpu MHz")?.parse::<f64>()? / 1000.0);
        let mut table = Table::new(["part", "measured with"]);
        let mut add = |name: &str, text: String| table.rows.push(vec![name.into(), text]);
        add("CPU", format!("{model} ({}), nominally {speed:.1} GHz{virtual_machine}", design.unwrap_or("generic")));
        add("data caches", caches.collect::<Vec<_>>().join(", "));
        add("widest vectors", if can_run(AVX512) { "AVX-512" } else { "AVX2; no AVX-512" }.into());
        for (compiler, flag) in [
            (Compiler::Stock, "-dumpversion"),
            (Compiler::Clang23, "-dumpversion"),
            (Compiler::Gcc16, "-dumpfullversion"),
        ] {
            if let Some(version) = self.unless_missing(compiler.name(), output(self.tools.command(compiler).arg(flag)))
            {
                add(compiler.name(), version.trim().into());
            }
        }
        self.libraries().into_iter().for_each(|library| add(library.name, library.version));
        Ok(Section::new(table, []))
    }
}
