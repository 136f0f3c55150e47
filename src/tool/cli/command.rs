//! Parses the command line and runs a subcommand.

use super::output::{BAD_INPUT, complain};
use super::{bench, check, completions, explain, flags, plugin_path, rewrite};
use anyhow::Context;
use clap::{CommandFactory, FromArgMatches, Parser};
use std::{io, process::ExitCode};

const EXAMPLES: &str = "\
Examples:
  argvec bench kernel.c                        is it the same, and how much faster?
  argvec explain kernel.c -- -O3 -Iinclude     which loops are rewritten, and why not the others?
  argvec explain -p build --profile perf.data  which loops of a project matter?
  argvec rewrite in.bc -o out.bc               rewrite a module
  clang -O2 $(argvec flags clang) -c kernel.c  use the plugin in a build";

/// Vectorizes loops that find a minimum or maximum and its position, and chains of adjacent loads and stores.
#[derive(Parser)]
#[command(name = "argvec", after_help = EXAMPLES)]
enum Command {
    Rewrite(rewrite::Args),
    Explain(explain::Args),
    Check(check::Args),
    Bench(bench::Args),
    Flags(flags::Args),
    PluginPath(plugin_path::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Rewrite(args) => rewrite::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Check(args) => check::run(args),
            Self::Bench(args) => bench::run(args),
            Self::Flags(args) => flags::run(args),
            Self::PluginPath(args) => plugin_path::run(args),
            Self::Completions(args) => completions::run(args, Self::command()),
        }
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    // SAFETY: no handler is installed. A file size limit then shows as a failed write.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    let version = format!("{} (LLVM {major}.{minor}.{patch})", env!("CARGO_PKG_VERSION"));
    let matches = Command::command().version(version).try_get_matches();
    let outcome = match matches.and_then(|matches| Command::from_arg_matches(&matches)) {
        Ok(command) => command.run(),
        Err(usage) if usage.use_stderr() => usage.exit(),
        // clap's own exit ignores a failed write.
        Err(help) => help.print().map(|()| ExitCode::SUCCESS).context("<stdout>: cannot write"),
    };
    match outcome {
        Ok(code) => code,
        Err(error) if error.chain().any(is_closed_pipe) => ExitCode::SUCCESS,
        Err(error) => {
            complain(format_args!("{error:#}"));
            BAD_INPUT.into()
        }
    }
}

fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
