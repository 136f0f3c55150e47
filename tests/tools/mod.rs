//! Runs the built binary and LLVM's tools as a user would.
#![allow(dead_code, reason = "each test crate uses its own part")]

use std::path::{Path, PathBuf};
use std::{fs, ops::Range, process::Command};
use tempfile::TempDir;

/// The binary under test.
pub const ARGVEC: &str = env!("CARGO_BIN_EXE_argvec");
/// The folder of LLVM's tools.
pub const LLVM_BIN: &str = env!("ARGVEC_LLVM_BINDIR");
/// The root of the package.
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// What code for this architecture is built for, so that no test depends on the CPU that runs it. A shell has `$CPU`.
pub const CPU: &str = if cfg!(target_arch = "x86_64") { "x86-64-v3" } else { "generic" };

/// The seeds that `ARGVEC_SEEDS` names, or else the usual ones.
pub fn seeds(usual: Range<u64>) -> Range<u64> {
    std::env::var("ARGVEC_SEEDS").map_or(usual, |range| {
        let (first, end) = range.split_once("..").expect("ARGVEC_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    })
}

/// A temporary folder in which shell commands run, with `argvec` and LLVM's tools first on the path.
pub struct Shell(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    /// The exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Shell {
    /// An empty folder.
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with a copy of one of `tests/projects`.
    pub fn with_project(name: &str) -> Self {
        let shell = Self::new();
        shell.ok(&format!(r#"cp -r "$ROOT/tests/projects/{name}/." ."#));
        shell
    }

    /// The path of a file in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Creates a file in the folder.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Reads a file in the folder.
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs a script, which stops at its first failure.
    pub fn run(&self, script: &str) -> Outcome {
        let bin = Path::new(ARGVEC).parent().unwrap().display();
        let output = Command::new("bash")
            .args(["-euo", "pipefail", "-c", script])
            .current_dir(self.0.path())
            .env("PATH", format!("{bin}:{LLVM_BIN}:{}", std::env::var("PATH").unwrap()))
            .env("ROOT", ROOT)
            .env("CPU", CPU)
            .env_remove("CARGO_TARGET_DIR")
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs a script that must succeed.
    #[track_caller]
    pub fn ok(&self, script: &str) -> Outcome {
        let outcome = self.run(script);
        assert_eq!(outcome.code, Some(0), "{script}\n{}\n{}", outcome.stdout, outcome.stderr);
        outcome
    }
}
