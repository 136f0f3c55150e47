//! Explains every file of a build, each in a process of its own, because a fault in LLVM ends its process.

use super::output;
use anyhow::{Context, Result, bail, ensure};
use argvec::tool::explain::{self, Entry};
use argvec::tool::input::{Compilation, Language};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::{ThreadPoolBuilder, prelude::*};
use std::{env, ffi::OsString, fs, path::Path, process::Command};

/// The merged entries of the files that compile; the others are named. `options` end each file's command line.
pub fn entries(build: &Path, options: &[OsString], jobs: Option<usize>) -> Result<Vec<Entry>> {
    let mut compilations = Compilation::all(build)?;
    compilations.retain(|compilation| Language::of(&compilation.file).is_some());
    ensure!(!compilations.is_empty(), "{}: the build has no C, C++ or Fortran file", build.display());

    // The bar draws itself only on a terminal.
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files, {eta} left")?;
    let progress = ProgressBar::new(compilations.len() as u64).with_style(style);
    progress.tick();
    let attempt = |compilation: &Compilation| {
        let entries = explain_file(compilation, options);
        progress.inc(1);
        entries.map_err(|error| progress.suspend(|| output::complain(format_args!("{error:#}")))).ok()
    };
    let pool = ThreadPoolBuilder::new().num_threads(jobs.unwrap_or_default()).build()?;
    let files: Vec<Vec<Entry>> = pool.install(|| compilations.par_iter().with_max_len(1).filter_map(attempt).collect());
    progress.finish_and_clear();

    ensure!(!files.is_empty(), "{}: no file of the build compiles", build.display());
    if files.len() < compilations.len() {
        output::complain(format_args!("{} of {} files left out", compilations.len() - files.len(), compilations.len()));
    }
    Ok(explain::merge(files.into_iter().flatten()))
}

fn explain_file(compilation: &Compilation, options: &[OsString]) -> Result<Vec<Entry>> {
    // A build may compile one file in several ways, so the process is shown only this one.
    let database = tempfile::NamedTempFile::new()?;
    fs::write(&database, serde_json::to_vec(&[compilation])?)?;
    let file = explain::short_path(&compilation.file);
    let mut command = Command::new(env::current_exe()?);
    command.args(["explain", "--json", "-p"]).arg(database.path()).arg(&compilation.file).args(options);
    let outcome = command.output().with_context(|| format!("{}: cannot run argvec", file.display()))?;
    if !outcome.status.success() {
        let (report, own_start) =
            (String::from_utf8_lossy(&outcome.stderr), format!("argvec: {}", compilation.file.display()));
        match report.lines().find_map(|line| line.strip_prefix(&own_start)) {
            Some(cause) => bail!("{}{cause}", file.display()),
            None => bail!("{}: {} {}", file.display(), outcome.status, report.lines().next().unwrap_or_default()),
        }
    }
    serde_json::from_slice(&outcome.stdout).with_context(|| file.display().to_string())
}
