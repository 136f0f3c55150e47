//! `argvec explain`.

use super::options::{CompilerArgs, INPUT_HELP};
use super::{fatal, listing, output, project};
use anyhow::{Context, Result, anyhow};
use argvec::pass::Kind;
use argvec::tool::explain::{self, Entry, Profile, SourceMap};
use argvec::tool::input::{self, Request};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Lists every candidate: what was recognized and how it is rewritten, or why it is not
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  argvec explain kernel.c -- -O3 -Iinclude
  argvec explain -p build --profile perf.data
  argvec explain module.bc --target aarch64-linux-gnu --json")]
pub struct Args {
    #[arg(value_name = "IN", required_unless_present = "build", help = format!("{INPUT_HELP} [default: all of BUILD]"))]
    path: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerArgs,
    /// Rank the candidates by their share of the samples that `perf record` wrote to this file
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// List every chain, not only the first ten
    #[arg(long)]
    chains: bool,
    /// How many files to compile at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Print a JSON array with one object for each candidate
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    // A bad profile is reported before the long wait.
    let profile = args.profile.as_deref().map(read_profile).transpose()?;
    let mut entries = match (args.path, &args.compiler.build) {
        (Some(path), build) => file_entries(&args.compiler.request(path)?, build.is_some() || profile.is_some())?,
        (None, Some(build)) => project::entries(build, &args.compiler.words(), args.jobs)?,
        (None, None) => unreachable!("clap requires one of the two"),
    };
    entries.sort_by_key(|entry| entry.finding.kind == Kind::Chain);
    if let Some(profile) = &profile {
        explain::rank(&mut entries, profile);
    }
    let text = if args.json { serde_json::to_string_pretty(&entries)? } else { listing::text(&entries, args.chains) };
    output::print((text + "\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn read_profile(path: &Path) -> Result<Profile> {
    let profile = Profile::read(path).with_context(|| path.display().to_string())?;
    // Otherwise the loops of such a program would pass for cold.
    let (name, percent) = (path.display(), 100.0 * profile.nameless_fraction());
    if percent > 25.0 {
        output::complain(format_args!(
            "{name}: {percent:.0}% of samples have no symbol; is the program stripped or gone?"
        ));
    }
    Ok(profile)
}

fn file_entries(request: &Request, locates: bool) -> Result<Vec<Entry>> {
    let context = fatal::context();
    let input = input::load_unoptimized(&context, request)?;
    let map = if locates { SourceMap::of(&input.module) } else { SourceMap::default() };
    // A source file takes the road that it takes in a compiler with the plugin.
    let pipeline = if input.is_source { format!("default<O{}>", input.level) } else { "argvec".into() };
    let findings = argvec::pass::run_pipeline(&input.module, Some(&input.machine), &pipeline)
        .map_err(|cause| anyhow!("{}: {cause}", input.name))?;
    let mut entries: Vec<Entry> = findings.into_iter().map(Entry::new).collect();
    entries.iter_mut().for_each(|entry| map.locate(entry));
    Ok(entries)
}
