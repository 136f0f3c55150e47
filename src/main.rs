//! The `argvec` command.

#[path = "tool/cli/mod.rs"]
mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
