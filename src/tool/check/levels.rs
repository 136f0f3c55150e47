//! Runs a function once for each level of CPU that its code chooses among.
//!
//! The entry of a run stores the level's rank where the code keeps what it has learnt of the CPU. Neither qemu nor most
//! CPUs have AVX-512. There its code is *simulated*: compiled for AVX2 and FMA, which tests all but the back end.

use super::sites::Site;
use super::targets::Target;
use super::verdict::{Report, Verdict};
use crate::llvm::harness::{self, Symbol, Whole};
use crate::llvm::{Builder, OUTLINED, Value};
use crate::vector::level::{BASELINE, BASELINE_NAME, CPU_RANK, LEVELS, Level};

/// The ranks of the widest levels that can be run here.
#[derive(Clone, Copy)]
pub struct Reach {
    real: u8,
    simulated: u8,
}

impl Reach {
    /// That of this CPU, or of qemu.
    pub fn new(is_emulated: bool) -> Self {
        #[cfg(target_arch = "x86_64")]
        let (has_avx2, has_avx512) = {
            use std::arch::is_x86_feature_detected as has;
            let has_avx2 = has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt");
            (has_avx2, has_avx2 && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl"))
        };
        #[cfg(not(target_arch = "x86_64"))]
        let (has_avx2, has_avx512) = (false, false);
        let [avx2, avx512] = [0, 1].map(|index| LEVELS[index].rank);
        match (has_avx2 || is_emulated, has_avx512 && !is_emulated) {
            (_, true) => Self { real: avx512, simulated: avx512 },
            (true, _) => Self { real: avx2, simulated: avx512 },
            _ => Self { real: BASELINE, simulated: BASELINE },
        }
    }

    fn name(self, rank: u8) -> String {
        let name = LEVELS.iter().find(|level| level.rank == rank).map_or(BASELINE_NAME, |level| level.name);
        if rank > self.real { format!("simulated {name}") } else { name.into() }
    }

    /// The runs that make up the check of `target`: one for each level among its sites.
    pub fn runs(self, target: &Target) -> Vec<Target> {
        let mut ranks: Vec<u8> = target.sites.iter().flatten().copied().map(rank_of).collect();
        ranks.retain(|&rank| rank <= self.simulated);
        ranks.sort_unstable();
        ranks.dedup();
        let run = |rank: u8| Target {
            sites: target.sites.iter().filter_map(|site| part_at(site, rank)).collect(),
            rank: Some(rank),
            ..target.clone()
        };
        // Without a level that can run, the sites stay, and are reported as never reached.
        if ranks.is_empty() {
            vec![Target { rank: Some(self.real), ..target.clone() }]
        } else {
            ranks.into_iter().map(run).collect()
        }
    }

    /// The level of each of a function's `runs`, or nothing if its code makes no choice.
    pub fn names(self, runs: &[Target]) -> Vec<String> {
        let chooses = runs.iter().flat_map(|run| &run.sites).flatten().any(|&site| rank_of(site) != BASELINE);
        runs.iter().filter(|_| chooses).filter_map(|run| run.rank).map(|rank| self.name(rank)).collect()
    }

    /// Compiles the functions of `module` whose level cannot run here for one that can.
    pub fn simulate(self, module: Whole) {
        for function in
            module.definitions().filter(|&function| level_of(function).is_some_and(|own| own.rank > self.real))
        {
            function.0.set_string_attribute("target-features", &format!("{},+fma", LEVELS[0].features));
            // An empty `asm` hides a whole register, and none is that wide.
            let hides = |call: &Value| call.calls_assembly() && call.ty().lanes().is_some();
            for call in function.instructions().filter(hides).collect::<Vec<_>>() {
                call.replace_with(call.operand(0));
                harness::erase(call);
            }
        }
    }
}

fn level_of(function: Symbol) -> Option<&'static Level> {
    let name = function.0.string_attribute(OUTLINED)?;
    LEVELS.iter().find(|level| level.name == name)
}

fn rank_of(instruction: Value) -> u8 {
    harness::owner(instruction).and_then(level_of).map_or(BASELINE, |level| level.rank)
}

/// The part of `site` in the widest version that a CPU of `rank` runs.
fn part_at(site: &Site, rank: u8) -> Option<Site> {
    let widest = site.iter().copied().map(rank_of).filter(|&own| own <= rank).max()?;
    Some(site.iter().copied().filter(|&instruction| rank_of(instruction) == widest).collect())
}

/// Makes the code that `entry` calls take the CPU for one of `rank`.
pub fn force(module: Whole, entry: Symbol, rank: u8) {
    if let Some((variable, first)) = module.symbol(CPU_RANK).zip(entry.instructions().next()) {
        Builder::before(first, None).store(module.word().int(8).constant(rank.into()), variable.0, 1);
    }
}

/// The report on a function, from those on its runs at the `levels`.
pub fn merge(mut reports: Vec<Report>, levels: Vec<String>) -> Report {
    let failed = reports.iter().position(Report::differs).or(reports.iter().position(|report| !report.is_same()));
    let is_everywhere = reports.iter().all(|report| report.verdict == reports[0].verdict);
    let mut merged = reports.swap_remove(failed.unwrap_or(0));
    reports.iter().for_each(|other| merged.verdict.add(&other.verdict));
    if let Some(level) = failed.filter(|_| !is_everywhere).and_then(|index| levels.get(index))
        && let Verdict::Differs { difference: text, .. } | Verdict::NotExercised { reason: text } = &mut merged.verdict
    {
        *text += &format!(", at level {level}");
    }
    Report { levels, ..merged }
}
