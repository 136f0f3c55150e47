//! Arguments and printing. Each subcommand has a file with its `Args` and its `run`.

mod bench;
mod check;
mod completions;
mod explain;
mod fatal;
mod flags;
mod output;
mod plugin_path;
mod rewrite;

use argvec::tool::input::Request;
use clap::{CommandFactory, FromArgMatches, Parser};
use std::ffi::OsString;
use std::io::{self, Write};
use std::{fmt::Display, path::PathBuf, process::ExitCode};

/// The exit code for bad input or usage, which clap uses too.
const BAD_INPUT: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  argvec bench kernel.c                        is it the same, and how much faster?
  argvec explain kernel.c -- -O3 -Iinclude     which loops are rewritten, and why not the others?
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
            Self::Completions(args) => completions::run(args),
        }
    }
}

#[derive(clap::Args)]
struct TargetArgs {
    /// The target, such as aarch64-linux-gnu [default: the module's own, or this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The CPU, such as x86-64-v3 or native [default: each function's own; native for a source file]
    #[arg(long)]
    cpu: Option<String>,
}

impl TargetArgs {
    fn request(&self, path: PathBuf) -> Request {
        let request = Request { target: self.target.clone(), cpu: self.cpu.clone(), ..Request::new(path) };
        fatal::blame(request.name());
        request
    }
}

#[derive(clap::Args)]
struct InputArgs {
    /// LLVM text or bitcode (`-` for standard input), or a .c, .cpp, .f90 or .rs file
    #[arg(value_name = "IN")]
    path: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    /// Flags for the compiler of a source file
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl InputArgs {
    fn request(&self) -> Request {
        Request { flags: self.flags.clone(), ..self.target.request(self.path.clone()) }
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    // SAFETY: no handler is installed. A file size limit then shows as a failed write.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    let version = format!("{} (LLVM {major}.{minor}.{patch})", env!("CARGO_PKG_VERSION"));
    let matches = Command::command().version(version).get_matches();
    match Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).run() {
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

/// Prints one line on standard error.
fn complain(message: impl Display) {
    // There is nowhere left to report a failure of this.
    let _ = writeln!(io::stderr(), "argvec: {}", output::printable(message.to_string().trim_end()));
}
