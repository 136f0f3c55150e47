//! The row on compile time, by clang's own time trace.

use super::Bench;
use crate::kernels::CORE;
use crate::report::{Figures, Goal, Section, Unit};
use crate::tools::{AVX2, Compiler};
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;

/// Large translation units, and the flags that they need.
const UNITS: [(&str, &[&str]); 4] = [
    ("scripts/corpus/library.cpp", &["-std=c++20"]),
    ("scripts/corpus/eigen.cpp", &["-std=c++20", "-I/usr/include/eigen3"]),
    ("scripts/corpus/boost.cpp", &["-std=c++20"]),
    ("scripts/corpus/stb.c", &[]),
];

impl Bench<'_> {
    /// The milliseconds that the pass, the optimizer and the whole compiler take at `-O2`.
    fn compile_times(&self, source: &str, flags: &[&str]) -> Result<[f64; 3]> {
        let file = self.tools.file()?;
        let trace = format!("-ftime-trace={}", file.display());
        // No single event is that long, which leaves the totals.
        let flags = [flags, &["-O2", "-c", "-w", &trace, "-ftime-trace-granularity=2000000000"]].concat();
        self.tools.compile(Compiler::Argvec, source, AVX2, &flags)?;
        let trace: Value = serde_json::from_slice(&fs::read(file)?)?;
        let total = |name: &str| {
            let event =
                trace["traceEvents"].as_array()?.iter().find(|event| event["name"] == format!("Total {name}"))?;
            Some(event["dur"].as_f64()? / 1000.0)
        };
        let totals = || Some([total("argvec")?, total("Optimizer")?, total("ExecuteCompiler")?]);
        totals().context("clang's trace lacks a total")
    }

    pub(super) fn compile(&mut self) -> Result<Section> {
        let columns = [
            ("clang, s", Unit::Plain),
            ("the pass, ms", Unit::Plain),
            ("% of clang", Unit::Plain),
            ("% of its optimizer", Unit::Plain),
        ];
        let mut figures = Figures::new("source", columns);
        for (source, flags) in UNITS {
            if let Some([pass, optimizer, all]) = self.unless_missing(source, self.compile_times(source, flags)) {
                figures.push(source, [all / 1000.0, pass, 100.0 * pass / all, 100.0 * pass / optimizer].map(Some));
            }
        }
        let most = figures.column(2).map(|entry| entry.1).reduce(f64::max);
        let share = Goal {
            what: "compile time, of `clang -O2`".into(),
            target: "each under 1%".into(),
            reached: format!("{}%, most {}%", Unit::Plain.show(figures.mean(2)), Unit::Plain.show(most)),
            is_met: most.map(|most| most < 1.0),
        };
        let each = self.compile_times(CORE.source, &[])?[0] / CORE.kernels.len() as f64;
        let per_loop = Goal {
            what: "compile time of the pass, for a loop of `core.c`".into(),
            target: "under 5 ms".into(),
            reached: format!("{} ms", Unit::Plain.show(Some(each))),
            is_met: Some(each < 5.0),
        };
        Ok(Section::new(figures.with_means(), [share, per_loop]))
    }
}
