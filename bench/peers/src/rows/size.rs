//! The row on the size of the code.

use super::Bench;
use crate::assembly::belongs_to;
use crate::kernels::CORE;
use crate::report::{Figures, Goal, Section, Unit, geometric_mean};
use crate::tools::{AVX2, Compiler, output};
use anyhow::Result;
use std::process::Command;

const COLD: &str = "bench/peers/kernels/cold.c";
const TARGETS: [(&str, &str); 3] = [("AVX2", AVX2), ("SSE2", "-march=x86-64"), ("NEON", "--target=aarch64-linux-gnu")];

impl Bench<'_> {
    /// The bytes of machine code of each of `names` and its long path, `NAME.argvec`, without and with argvec.
    fn sizes(&self, source: &str, target: &str, flags: &[&str], names: &[&str]) -> Result<Vec<[f64; 2]>> {
        let listing = |compiler| {
            let object = self.tools.compile(compiler, source, target, &[flags, &["-c"]].concat())?;
            output(Command::new("llvm-nm-22").args(["--format=posix", "--radix=d", "--defined-only"]).arg(object))
        };
        let size = |listing: &str, name| {
            let symbols = listing.lines().filter(|line| line.split(' ').next().is_some_and(|it| belongs_to(it, name)));
            symbols.filter_map(|line| line.split(' ').nth(3)?.parse::<f64>().ok()).sum()
        };
        let listings = [listing(Compiler::Stock)?, listing(Compiler::Argvec)?];
        Ok(names.iter().map(|name| listings.each_ref().map(|listing| size(listing, name))).collect())
    }

    /// The bytes added to a hot loop and two cold ones, after a training run.
    fn added_with_profile(&self) -> Result<Figures> {
        let (raw, profile) = (self.tools.file()?, self.tools.file()?);
        let training = self.tools.compile(Compiler::Stock, COLD, AVX2, &["-fprofile-generate"])?;
        output(Command::new(training).env("LLVM_PROFILE_FILE", &raw))?;
        output(Command::new("llvm-profdata-22").arg("merge").arg(raw).arg("-o").arg(&profile))?;
        let names = ["hot_loop", "cold_function", "cold_branch"];
        let sizes = self.sizes(COLD, AVX2, &[&format!("-fprofile-use={}", profile.display())], &names)?;
        let mut figures = Figures::new("with a profile", [("stock", Unit::Count), ("added", Unit::Count)]);
        for (name, [before, after]) in names.into_iter().zip(sizes) {
            figures.push(name, [Some(before), Some(after - before)]);
        }
        Ok(figures)
    }

    pub(super) fn size(&mut self) -> Result<Section> {
        let columns = |(name, _)| [(format!("{name}, stock"), Unit::Count), ("with argvec".into(), Unit::Count)];
        let mut figures = Figures::new("kernel", TARGETS.into_iter().flat_map(columns));
        let names: Vec<_> = self.kernels(&CORE).iter().map(|kernel| kernel.name).collect();
        names.iter().for_each(|name| figures.push(name, []));
        for (_, target) in TARGETS {
            for (row, sizes) in figures.rows.iter_mut().zip(self.sizes(CORE.source, target, &[], &names)?) {
                row.1.extend(sizes.map(Some));
            }
        }
        let under_limit = |what: &str, sizes: Vec<(&str, f64)>| {
            let mean = Unit::Count.show(geometric_mean(sizes.iter().map(|size| size.1)));
            let within = sizes.iter().filter(|size| size.1 < 1024.0).count();
            let most = sizes.iter().max_by(|one, other| one.1.total_cmp(&other.1));
            let reached = |(name, most): &(&str, f64)| {
                format!("{mean}, most {most} (`{name}`); {within} of {} < 1024", sizes.len())
            };
            Goal {
                what: what.into(),
                target: "each under 1024 bytes".into(),
                reached: most.map_or("not measured".into(), reached),
                is_met: most.map(|_| within == sizes.len()),
            }
        };
        let growth = figures.column(1).zip(figures.column(0)).map(|(after, before)| (after.0, after.1 - before.1));
        let whole = under_limit("code size of a plain loop", figures.column(1).collect());
        let grown = under_limit("code added to a plain loop", growth.collect());
        let profiled = self.added_with_profile();
        let profiled = self.unless_missing("a profile, which takes libclang-rt-22-dev", profiled);
        let added: Option<f64> = profiled.as_ref().map(|figures| figures.column(1).skip(1).map(|entry| entry.1).sum());
        let cold = Goal {
            what: "code added to cold loops".into(),
            target: "none".into(),
            reached: added.map_or("not measured".into(), |added| format!("{added} bytes")),
            is_met: added.map(|added| added <= 0.0),
        };
        let profiled = profiled.map(|figures| format!("\n{}", figures.table())).unwrap_or_default();
        Ok(Section::new(format!("{}{profiled}", figures.table()), [whole, grown, cold]))
    }
}
