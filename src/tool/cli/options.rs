//! The options that name an input and its target.

use super::fatal;
use argvec::tool::input::Request;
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
pub struct InputArgs {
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
    pub fn request(&self) -> Request {
        Request { flags: self.flags.clone(), ..self.target.request(self.path.clone()) }
    }
}
