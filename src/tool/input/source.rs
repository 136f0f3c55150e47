//! Compiles a source file to the bitcode that its front end hands to LLVM's optimizer.

use super::target::{self, Choice};
use super::{error::Fault, request::Request};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{ffi::OsString, fs};

/// A language whose compiler argvec can run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Language {
    /// C, by clang.
    C,
    /// C++, by clang++.
    Cpp,
    /// Fortran, by flang.
    Fortran,
    /// Rust, by rustc.
    Rust,
}

impl Language {
    /// The language that a file's extension stands for.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "c" => Some(Self::C),
            "cpp" | "cc" | "cxx" | "c++" | "C" => Some(Self::Cpp),
            "f90" | "F90" | "f" | "F" | "f95" | "f03" | "f08" => Some(Self::Fortran),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    pub(super) fn compiler(self) -> &'static str {
        match self {
            Self::C => concat!(env!("ARGVEC_LLVM_BINDIR"), "/clang"),
            Self::Cpp => concat!(env!("ARGVEC_LLVM_BINDIR"), "/clang++"),
            Self::Fortran => concat!(env!("ARGVEC_LLVM_BINDIR"), "/flang"),
            Self::Rust => "rustc",
        }
    }

    /// Returns the bitcode and its optimization level. `text` is the file as plain UTF-8.
    pub(super) fn compile(self, request: &Request, choice: &Choice, text: &[u8]) -> Result<(Vec<u8>, u8), Fault> {
        let folder = tempfile::tempdir()?;
        let level = self.level(&request.flags)?;
        let mut command = self.command(request, choice, level)?;
        match self {
            Self::Fortran => command.arg("-module-dir").arg(folder.path()),
            // Only an incremental build compiles small functions; others leave them to the crates that call them.
            Self::Rust => command.arg(format!("-Cincremental={}", folder.path().display())),
            Self::C | Self::Cpp => &mut command,
        };
        let mut path = request.path.clone();
        if let Some(compilation) = &request.compilation {
            command.current_dir(&compilation.directory);
            path = std::path::absolute(path)?;
        }
        if fs::metadata(&path)?.len() == text.len() as u64 {
            // A leading `./` keeps a name from being read as a flag.
            let is_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
            command.arg(Path::new(if is_like_flag { "." } else { "" }).join(&path));
        } else {
            self.add_decoded_copy(&mut command, &path, text, folder.path())?;
        }
        let bitcode = folder.path().join("module.bc");
        command.arg("-o").arg(&bitcode).stdin(Stdio::null());

        let program = command.get_program().display().to_string();
        let output = command.output().map_err(|cause| format!("cannot run {program}: {cause}"))?;
        if !output.status.success() {
            return Err(first_error(&String::from_utf8_lossy(&output.stderr), &request.path));
        }
        Ok((fs::read(bitcode).map_err(|_| format!("with these flags {program} writes no bitcode"))?, level))
    }

    /// The compilers read only UTF-8, so they get a copy that stands in for the original.
    fn add_decoded_copy(self, command: &mut Command, path: &Path, text: &[u8], folder: &Path) -> Result<(), Fault> {
        let copy = folder.join(path.file_name().unwrap_or_default());
        fs::write(&copy, text)?;
        let home = path.parent().unwrap_or(path);
        let mapping = format!("{}/={}", folder.display(), home.join("").display());
        match self {
            Self::Rust => command.arg(format!("--remap-path-prefix={mapping}")),
            Self::Fortran => command.arg("-I").arg(home.join(".")),
            Self::C | Self::Cpp => command.arg("-I").arg(home.join(".")).arg(format!("-ffile-prefix-map={mapping}")),
        };
        command.arg(copy);
        Ok(())
    }

    /// The level that the last such flag asks for, or that of an ordinary release build.
    fn level(self, flags: &[OsString]) -> Result<u8, Fault> {
        let asked =
            flags.iter().rev().filter_map(|flag| flag.to_str()).find_map(|flag| {
                flag.strip_prefix("-O").or_else(|| flag.split_once("opt-level=").map(|(_, level)| level))
            });
        match (asked, self) {
            (None | Some(""), Self::Rust) | (Some("3" | "4" | "fast"), _) => Ok(3),
            (Some("0"), _) => Err("nothing is rewritten without optimization; use level 1 or higher".into()),
            (Some("" | "1" | "g"), _) => Ok(1),
            _ => Ok(2),
        }
    }

    /// Whether clang would let its back end fuse any product and sum, which the IR does not show.
    pub(super) fn fuses(self, flags: &[OsString]) -> bool {
        let fuses = |flag: &str| match flag.split_once('=').unwrap_or((flag, "")) {
            ("-ffp-contract" | "-ffp-model", mode) => Some(matches!(mode, "fast" | "aggressive")),
            ("-ffast-math" | "-Ofast" | "-funsafe-math-optimizations", _) => Some(true),
            ("-fno-fast-math", _) => Some(false),
            _ => None,
        };
        matches!(self, Self::C | Self::Cpp) && flags.iter().rev().find_map(|flag| fuses(flag.to_str()?)) == Some(true)
    }

    fn command(self, request: &Request, choice: &Choice, level: u8) -> Result<Command, Fault> {
        let flags = &request.flags;
        let host = target::host_triple();
        let triple = choice.triple.as_ref().unwrap_or(&host);
        let architecture = target::architecture(triple);
        // A build that names no CPU or standard gets the compiler's own.
        let has_defaults = request.compilation.is_none();
        let native = (has_defaults && architecture == target::architecture(&host)).then_some("native");
        if let Some(cpu) = &choice.cpu {
            target::machine(triple, cpu)?;
        }
        let cpu = request.cpu.as_deref().or(native);
        let is_given = |name: &str| flags.iter().any(|flag| flag.to_string_lossy().starts_with(name));

        let mut command = Command::new(self.compiler());
        if self == Self::Rust {
            command.args(["--emit=llvm-bc", "--error-format=short", "-Ccodegen-units=1", "-Cno-prepopulate-passes"]);
            command.args(["-Cpasses=name-anon-globals", "-Cdebuginfo=line-tables-only"]);
            command.arg(format!("-Copt-level={level}"));
            // rustc refuses these twice.
            for (name, value) in [("--edition", "2021"), ("--crate-type", "lib"), ("--crate-name", "input")] {
                command.args((!is_given(name)).then(|| format!("{name}={value}")));
            }
            command.args(cpu.map(|cpu| format!("-Ctarget-cpu={cpu}")));
            command.args(
                choice
                    .triple
                    .as_ref()
                    .map(|triple| format!("--target={}", triple.replace("-pc-linux", "-unknown-linux"))),
            );
        } else {
            command.args(["-c", "-emit-llvm", "-fPIC", "-gline-tables-only", &format!("-O{level}")]);
            command.args(match self {
                Self::Fortran => &["-mllvm", "-opt-bisect-limit=0"][..],
                Self::Cpp if has_defaults => &["-Xclang", "-disable-llvm-passes", "-std=c++20"],
                _ => &["-Xclang", "-disable-llvm-passes"],
            });
            let option = if architecture == "x86_64" { "-march" } else { "-mcpu" };
            command.arg(format!("--target={triple}"));
            command.args(cpu.filter(|_| !is_given("--target")).map(|cpu| format!("{option}={cpu}")));
        }
        command.args(flags);
        Ok(command)
    }
}

/// The first line of a compiler's report that says where something is wrong, or else what.
fn first_error(report: &str, path: &Path) -> Fault {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let errors = || report.lines().filter(|line| line.contains("error") && !line.starts_with("BISECT"));
    let placed = errors().find_map(|line| {
        let (file, rest) = line.split_once(':')?;
        let mut parts = Path::new(file).ends_with(&*name).then_some(rest)?.splitn(3, ':');
        let position = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(Fault { position: Some(position), cause: parts.next()?.trim().trim_start_matches("error: ").into() })
    });
    placed.unwrap_or_else(|| errors().next().unwrap_or("the compiler failed without a message").into())
}
