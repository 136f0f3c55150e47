//! `argvec rewrite`.

use super::{fatal, options::TargetArgs, output};
use anyhow::{Result, anyhow, ensure};
use argvec::{pass::Refusal, pass::Verdict, tool::input};
use std::{path::PathBuf, process::ExitCode};

/// Rewrites a module of LLVM IR
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  argvec rewrite in.bc -o out.bc
  clang -O2 -S -emit-llvm kernel.c -o - | argvec rewrite - -S -o - --cpu x86-64-v3")]
pub struct Args {
    /// LLVM text or bitcode, or `-` for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write the module, or `-` for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Write text instead of bitcode
    #[arg(short = 'S', long)]
    text: bool,
    /// Leave loops alone
    #[arg(long)]
    no_loops: bool,
    /// Leave chains alone
    #[arg(long)]
    no_chains: bool,
    /// Add no code for wider CPUs than a function's own
    #[arg(long)]
    no_dispatch: bool,
    #[command(flatten)]
    target: TargetArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let request = args.target.request(args.input);
    let name = request.name();
    ensure!(
        input::Language::of(&request.path).is_none(),
        "{name}: a source file, not LLVM IR; compile it with the plugin (see `argvec flags`) or with -emit-llvm"
    );
    ensure!(
        args.text || !output::is_terminal(&args.output),
        "{name}: bitcode is not written to a terminal; add -S for text"
    );
    let context = fatal::context();
    let input = input::load(&context, &request)?;
    let options = if args.no_dispatch { "<no-dispatch>" } else { "" };
    let pipeline = match (args.no_loops, args.no_chains) {
        (false, false) => format!("argvec{options},verify"),
        (false, true) => format!("argvec-loops{options},verify"),
        (true, false) => "argvec-chains,verify".into(),
        (true, true) => "verify".into(),
    };
    let findings = argvec::pass::run_pipeline(&input.module, Some(&input.machine), &pipeline)
        .map_err(|cause| anyhow!("{name}: {cause}"))?;
    // Without this, a module for another architecture would pass for one with nothing to rewrite.
    let foreign = Refusal::Architecture(input.module.get_triple().as_str().to_string_lossy().into()).to_string();
    if findings.iter().any(|finding| matches!(&finding.verdict, Verdict::Refused { reason } if *reason == foreign)) {
        output::complain(format_args!("{name}: left as it is: {foreign}"));
    }
    if args.text {
        output::write(&args.output, input.module.print_to_string().to_bytes())?;
    } else {
        output::write(&args.output, input.module.write_bitcode_to_memory().as_slice())?;
    }
    Ok(ExitCode::SUCCESS)
}
