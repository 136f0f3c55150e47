//! Runs the compilers and LLVM's tools.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// The target of every table that names no other.
pub const AVX2: &str = "-march=x86-64-v3";

/// AVX-512 at its full width, which compilers do not choose by themselves.
pub const AVX512: &str = "-march=x86-64-v4 -mprefer-vector-width=512";

/// Whether this machine runs code built with `target`, one of [`AVX2`] and [`AVX512`].
pub fn can_run(target: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2") && (target == AVX2 || is_x86_feature_detected!("avx512bw"));
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// A path from the repository's root.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// A path among the peers that `run` fetches.
pub fn fetched(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fetched").join(path)
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A C compiler.
#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    /// clang 22 with the plugin.
    Argvec,
    /// clang 22 alone.
    Stock,
    /// The next clang.
    Clang23,
    /// The newest GCC.
    Gcc16,
}

impl Compiler {
    /// Its name in a table.
    pub const fn name(self) -> &'static str {
        ["argvec", "clang 22", "clang 23", "GCC 16"][self as usize]
    }
}

/// The plugin, and a folder for what is built.
pub struct Tools {
    plugin: PathBuf,
    scratch: TempDir,
}

impl Tools {
    /// Tools that use `plugin`.
    pub fn new(plugin: PathBuf) -> Result<Self> {
        Ok(Self { plugin, scratch: TempDir::new()? })
    }

    /// A new file that lasts for this run.
    pub fn file(&self) -> Result<PathBuf> {
        Ok(tempfile::NamedTempFile::new_in(&self.scratch)?.into_temp_path().keep()?)
    }

    /// The compiler with no input yet.
    pub fn command(&self, compiler: Compiler) -> Command {
        let (program, flags) = match compiler {
            Compiler::Argvec => ("clang-22".into(), vec![format!("-fpass-plugin={}", self.plugin.display())]),
            Compiler::Stock => ("clang-22".into(), vec![]),
            Compiler::Clang23 => {
                (fetched("clang/bin/clang-23"), vec!["--no-default-config".into(), "--gcc-toolchain=/usr".into()])
            }
            Compiler::Gcc16 => (fetched("gcc/bin/x86_64-conda-linux-gnu-gcc"), vec![]),
        };
        let mut command = Command::new(program);
        command.args(flags);
        command
    }

    /// Compiles `source` at `-O3` for `target`, and returns the file that results.
    pub fn compile(&self, compiler: Compiler, source: &str, target: &str, flags: &[&str]) -> Result<PathBuf> {
        let (mut command, file) = (self.command(compiler), self.file()?);
        command.args(["-O3", "-fPIC"]).args(target.split(' ')).arg(repository(source)).args(flags);
        output(command.arg("-o").arg(&file))?;
        Ok(file)
    }
}
