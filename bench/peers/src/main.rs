//! Times argvec beside other compilers and hand-written libraries. `docs/performance.md` has the method.

mod assembly;
mod field;
mod input;
mod kernels;
mod page;
mod plot;
mod race;
mod report;
mod rows;
#[path = "../../../src/tool/bench/timing.rs"]
#[cfg_attr(not(test), expect(dead_code, reason = "only `argvec bench` has just two sides"))]
mod timing;
mod tools;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use std::path::PathBuf;

/// Times argvec beside other compilers and hand-written libraries, on the same data, with results compared.
#[derive(Parser)]
#[command(bin_name = "bench/peers/run")]
struct Options {
    /// The tables to make [default: all]
    rows: Vec<rows::Row>,
    /// Only the kernels whose name contains one of these, such as `u64,f32`
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// The length in the tables that have just one
    #[arg(long, default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..=1 << 26))]
    length: u32,
    /// Also put the main figures and the plot into docs/performance.md
    #[arg(long, conflicts_with_all = ["rows", "only", "length"])]
    write: bool,
    /// The plugin. `run` builds one unless this variable is set
    #[arg(long, env = "ARGVEC_PLUGIN", hide_env_values = true)]
    plugin: PathBuf,
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(tools::can_run(tools::AVX2), "the benchmark needs an x86-64 machine with AVX2");
    for text in &options.only {
        let mut all = [kernels::CORE, kernels::OFFERED].into_iter().flat_map(|suite| suite.kernels);
        ensure!(all.any(|kernel| kernel.name.contains(text)), "no kernel has {text:?} in its name");
    }
    let plugin = options.plugin.canonicalize().with_context(|| format!("no plugin at {}", options.plugin.display()))?;
    let tools = tools::Tools::new(plugin)?;
    let mut bench = rows::Bench::new(&tools, &options.only, options.length as usize);
    let (mut targets, mut sections) = (report::targets(), vec![]);
    for &row in if options.rows.is_empty() { rows::Row::value_variants() } else { &options.rows } {
        let section = bench.run(row)?;
        println!("## {}\n\n{}", section.name, section.text);
        targets.rows.extend(section.goals.iter().map(report::Goal::cells));
        sections.push(section);
    }
    if !targets.rows.is_empty() {
        println!("## targets\n\n{targets}");
    }
    if options.write {
        page::write(&sections)?;
    }
    Ok(())
}
