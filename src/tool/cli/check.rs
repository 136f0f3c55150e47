//! `argvec check`.

use super::summary::{NOTHING_REWRITTEN, Summary};
use super::{options::InputArgs, output, selection::Selection};
use anyhow::{Context as _, Result, bail};
use argvec::tool::check::{self, Effort, Settings};
use argvec::tool::input::{self, Request};
use inkwell::context::Context;
use std::{path::PathBuf, process::ExitCode};

/// Runs each rewritten function before and after on generated inputs, and compares the results and all memory
#[derive(clap::Args)]
#[command(after_help = "\
Exit codes: 0 same, 1 differs, 2 bad input, 3 not exercised.

Examples:
  argvec check kernel.c
  argvec check src/kernel.c -p build
  argvec check module.bc --target aarch64-linux-gnu
  argvec check old.ll --against new.ll --function pick --args 'f32[],len,1..4'")]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
    /// Compare with the functions of the same names in this module or source file, and run no pass
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
    /// Try a few hundred inputs for each function instead of thousands
    #[arg(long)]
    quick: bool,
    /// Also go just past this length
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=1 << 28))]
    length: Vec<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (context, request) = (Context::create(), args.input.request()?);
    let input = input::load(&context, &request)?;
    let effort = if args.quick { Effort::Quick } else { Effort::Thorough };
    let settings = Settings { effort, lengths: args.length.clone(), ..args.selection.settings(&input)? };
    let mut options: Vec<String> = args.length.iter().map(|length| format!("--length={length}")).collect();
    options.extend(args.quick.then(|| "--quick".into()));
    let (reports, nothing) = match args.against {
        Some(path) => {
            options.extend(["--against".into(), path.display().to_string()]);
            let flags = if input::Language::of(&path).is_some() { request.flags.clone() } else { Vec::new() };
            let other = input::load(&context, &Request { path, flags, ..request.clone() })?;
            if input.machine.get_target() != other.machine.get_target() {
                bail!("{} and {} are for different architectures", input.name, other.name);
            }
            let reports = check::compare(&input.module, &other.module, &input.machine, &settings);
            (reports.context(other.name)?, "the modules have no function in common")
        }
        None => (check::check(&input, &settings).context(input.name)?.reports, NOTHING_REWRITTEN),
    };
    let summary = Summary::new(&reports, &request, &settings, &options);
    let (verdict, code) = summary.verdict();
    let json = serde_json::json!({ "verdict": verdict, "seed": settings.seed, "functions": summary.entries });
    output::print(if args.json { format!("{json:#}\n") } else { summary.text(nothing) }.as_bytes())?;
    Ok(code)
}
