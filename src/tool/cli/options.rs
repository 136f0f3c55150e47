//! The options that name an input and its target.

use super::fatal;
use anyhow::Result;
use argvec::tool::input::{Compilation, Request};
use std::{ffi::OsString, path::PathBuf};

#[derive(clap::Args)]
pub struct TargetArgs {
    /// The target, such as aarch64-linux-gnu [default: the module's own, or this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The CPU, such as x86-64-v3 or native [default: each function's own; native for a source file]
    #[arg(long)]
    cpu: Option<String>,
}

impl TargetArgs {
    pub fn request(&self, path: PathBuf) -> Request {
        let request = Request { target: self.target.clone(), cpu: self.cpu.clone(), ..Request::new(path) };
        fatal::blame(request.name());
        request
    }
}

#[derive(clap::Args)]
pub struct CompilerArgs {
    /// Compile as this build does: a compile_commands.json, or its folder
    #[arg(short = 'p', long, value_name = "BUILD")]
    pub build: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    /// Flags for the compiler of a source file
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl CompilerArgs {
    pub fn request(&self, path: PathBuf) -> Result<Request> {
        let compilation = self.build.as_ref().map(|build| Compilation::of(build, &path)).transpose()?;
        Ok(Request { flags: self.flags.clone(), compilation, ..self.target.request(path) })
    }

    /// All but the build, as the end of a command line.
    pub fn words(&self) -> Vec<OsString> {
        let named = [("target", &self.target.target), ("cpu", &self.target.cpu)];
        let named = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?).into()));
        named.chain(["--".into()]).chain(self.flags.iter().cloned()).collect()
    }
}

pub const INPUT_HELP: &str = "LLVM text or bitcode (`-` for standard input), or a .c, .cpp, .f90 or .rs file";

#[derive(clap::Args)]
pub struct InputArgs {
    #[arg(value_name = "IN", help = INPUT_HELP)]
    path: PathBuf,
    #[command(flatten)]
    compiler: CompilerArgs,
}

impl InputArgs {
    pub fn request(&self) -> Result<Request> {
        self.compiler.request(self.path.clone())
    }
}
