//! `argvec completions`.

use super::output;
use anyhow::Result;
use std::process::ExitCode;

/// Prints the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(argvec completions bash)")]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut command: clap::Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "argvec", &mut script);
    output::print(&script)?;
    Ok(ExitCode::SUCCESS)
}
