//! What a user names as an input.

use super::database::Compilation;
use std::{ffi::OsString, path::PathBuf};

/// An input and the options that go with it.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// LLVM text or bitcode, `-` for either on standard input, or a source file.
    pub path: PathBuf,
    /// A triple that replaces the module's.
    pub target: Option<String>,
    /// A CPU that replaces that of every function, or `native`.
    pub cpu: Option<String>,
    /// Flags for the compiler of a source file.
    pub flags: Vec<OsString>,
    /// How a build compiles the source file, in place of argvec's defaults.
    pub compilation: Option<Compilation>,
}

impl Request {
    /// The file at `path`, with no options.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// What to call the input in messages.
    pub fn name(&self) -> String {
        if self.is_stdin() { "<stdin>".into() } else { self.path.display().to_string() }
    }

    pub(super) fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }
}
