//! The rows for machines that this one may not be. llvm-mca knows no caches and no mispredicted branches.

use super::Bench;
use crate::assembly::Function;
use crate::field::Contender;
use crate::input::Data;
use crate::kernels::{CORE, Key, LIMIT, TYPES};
use crate::report::{Figures, Goal, Section, Unit};
use crate::tools::{AVX2, AVX512, Compiler, can_run};
use anyhow::{Context, Result};
use std::fs;

const ARM: &str = "aarch64-linux-gnu";
const ARM_CPUS: [&str; 2] = ["neoverse-n1", "neoverse-v2"];
const AVX512_TARGETS: [&str; 2] = ["x86-64-v4", "znver4"];

impl Bench<'_> {
    fn assembly(&self, compiler: Compiler, source: &str, target: &str) -> Result<String> {
        Ok(fs::read_to_string(self.tools.compile(compiler, source, target, &["-S"])?)?)
    }

    /// The modelled bytes a cycle of the hot loop of `name`.
    fn speed(&self, assembly: &str, name: &str, triple: &str, cpu: &str) -> Result<f64> {
        let hot_loop =
            Function::find(assembly, name).hot_loop().with_context(|| format!("{name} has no vector loop"))?;
        hot_loop.speed(self.tools, triple, cpu)
    }

    pub(super) fn neon(&mut self) -> Result<Section> {
        let columns = |cpu| [(format!("{cpu}, bytes a cycle"), Unit::Plain), ("of the limit".into(), Unit::Percent)];
        let mut figures = Figures::new("kernel", ARM_CPUS.into_iter().flat_map(columns));
        let kernels = self.kernels(&TYPES);
        kernels.iter().for_each(|kernel| figures.push(kernel.name, []));
        let (mut spills, mut builds) = (vec![], 0);
        for cpu in ARM_CPUS {
            let target = format!("--target={ARM} -mcpu={cpu}");
            let build = |compiler, source| self.assembly(compiler, source, &target);
            let (own, paired) = (build(Compiler::Argvec, TYPES.source)?, build(Compiler::Stock, LIMIT)?);
            // Some models are faster with single loads than with the pairs that clang prefers.
            let single = format!("{target} -Xclang -target-feature -Xclang +disable-ldp");
            let single = self.assembly(Compiler::Stock, LIMIT, &single)?;
            for (name, line) in &mut figures.rows {
                let speed = |assembly| self.speed(assembly, name, ARM, cpu);
                let (own, limit) = (speed(&own)?, speed(&paired)?.max(speed(&single)?));
                line.extend([Some(own), Some(own / limit)]);
            }
            for (assembly, suite) in [(own, TYPES), (build(Compiler::Argvec, CORE.source)?, CORE)] {
                for kernel in self.kernels(&suite) {
                    let count = Function::find(&assembly, kernel.name).spills_in_loops();
                    spills.extend((count > 0).then(|| format!("{count} in `{}` on {cpu}", kernel.name)));
                    builds += 1;
                }
            }
        }
        // A quarter more cycles is four fifths of the speed.
        let goal = |index: usize| {
            figures.goal(format!("{} against the limit, modelled", ARM_CPUS[index]), 2 * index + 1, Some(0.8), None)
        };
        let no_spills = Goal {
            what: "NEON loops that spill".into(),
            target: "none".into(),
            reached: format!("in {} of {builds} functions", spills.len()),
            is_met: Some(spills.is_empty()),
        };
        let spills = if spills.is_empty() { "none".into() } else { spills.join(", ") };
        let text = format!("{}\nSpills and reloads inside loops: {spills}.\n", figures.with_means());
        Ok(Section::new(text, [goal(0), goal(1), no_spills]))
    }

    pub(super) fn avx512(&mut self) -> Result<Section> {
        let build = |target: &str| self.assembly(Compiler::Argvec, TYPES.source, target);
        let (narrow, wide) = (build(AVX2)?, AVX512_TARGETS.map(|target| build(&format!("-march={target}"))));
        let wide = wide.into_iter().collect::<Result<Vec<_>>>()?;
        // Each target is modelled on a CPU that it is meant for.
        let cpus = ["icelake-server", "znver4"];
        let titles = AVX512_TARGETS.iter().zip(cpus).map(|(target, cpu)| (format!("{target} on {cpu}"), Unit::Times));
        let mut modelled = Figures::new("kernel, modelled", titles);
        let (mut native, mut wanted) = (0, 0);
        for kernel in self.kernels(&TYPES) {
            let speed = |assembly, cpu| self.speed(assembly, kernel.name, "x86_64", cpu);
            let line = wide.iter().zip(cpus).map(|(wide, cpu)| Ok(Some(speed(wide, cpu)? / speed(&narrow, cpu)?)));
            modelled.push(kernel.name, line.collect::<Result<Vec<_>>>()?);
            let mnemonic = match kernel.key {
                Key::Unsigned(8) => "vpminuq",
                Key::Signed(8) => "vpminsq",
                _ => continue,
            };
            native += wide.iter().filter(|assembly| Function::find(assembly, kernel.name).loops_use(mnemonic)).count();
            wanted += wide.len();
        }
        let (timed, text) = self.avx512_timed()?;
        let goal = |figures: &Figures, column: usize, how| {
            figures.goal(format!("{} against AVX2, {how}", AVX512_TARGETS[column]), column, None, Some(1.0))
        };
        let native = Goal {
            what: "64-bit keys use AVX-512's min".into(),
            target: "all".into(),
            reached: format!("{native} of {wanted} scans"),
            is_met: (wanted > 0).then_some(native == wanted),
        };
        let goals = [(&timed, "timed"), (&modelled, "modelled")].map(|(all, how)| [0, 1].map(|at| goal(all, at, how)));
        Ok(Section::new(format!("{text}\n{}", modelled.with_means()), goals.into_iter().flatten().chain([native])))
    }

    fn avx512_timed(&self) -> Result<(Figures, String)> {
        if !can_run(AVX512) {
            let nothing = Figures::new("kernel", AVX512_TARGETS.map(|target| (target, Unit::Times)));
            return Ok((nothing, "**Not timed:** this machine has no AVX-512.\n".into()));
        }
        let build = |target: &str| Contender::compiled(self.tools, Compiler::Argvec, CORE.source, target);
        let narrow = build(AVX2)?.named("AVX2");
        // Zen 4's tuning, without the extensions that other machines with AVX-512 may lack.
        let pairs =
            [[build("-march=x86-64-v4")?, narrow.clone()], [build(&format!("{AVX512} -mtune=znver4"))?, narrow]];
        let column = |index: usize| (AVX512_TARGETS[index].into(), &pairs[index][..], self.length, Data::Inner);
        let figures = self.duels(&[0, 1].map(column))?;
        let text = figures.with_means().to_string();
        Ok((figures, text))
    }
}
