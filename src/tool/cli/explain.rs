//! `argvec explain`.

use super::{fatal, options::InputArgs, output};
use anyhow::{Result, anyhow};
use argvec::{llvm, report::Finding, tool::input};
use std::process::ExitCode;

/// Lists every candidate: what was recognized and how it is rewritten, or why it is not
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  argvec explain kernel.c -- -O3 -Iinclude
  argvec explain module.bc --target aarch64-linux-gnu --json")]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Print a JSON array with one object for each candidate
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let context = fatal::context();
    let input = input::load_unoptimized(&context, &args.input.request())?;
    // A source file takes the road that it takes in a compiler with the plugin.
    let pipeline = if input.is_source { format!("default<O{}>", input.level) } else { "argvec".into() };
    let findings = llvm::run_pipeline(&input.module, Some(&input.machine), &pipeline)
        .map_err(|cause| anyhow!("{}: {cause}", input.name))?;
    let text = if args.json { serde_json::to_string_pretty(&findings)? } else { listing(&findings) };
    output::print((text + "\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn listing(findings: &[Finding]) -> String {
    let mut lines = Vec::new();
    for finding in findings {
        let place = finding.file.as_ref().zip(finding.line).map(|(file, line)| format!("{file}:{line}: "));
        let function = llvm::demangle(&finding.function);
        lines.push(output::printable(&format!("{}{function}: {finding}", place.unwrap_or_default())));
    }
    let rewritten = findings.iter().filter(|finding| finding.is_rewritten()).count();
    lines.push(format!("{rewritten} rewritten, {} refused", findings.len() - rewritten));
    lines.join("\n")
}
