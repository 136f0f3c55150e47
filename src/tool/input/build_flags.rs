//! Turns a build's command, which may be one for GCC, into flags for clang or flang.

use super::{database::Compilation, error::Fault, request::Request, source::Language};
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use target_lexicon::Triple;

/// Options that are kept, whose value may be the next word.
const WITH_VALUE: &[&str] =
    &["-D", "-U", "-I", "-x", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot"];
/// How the other options begin that decide what the code means.
const KEPT: &[&str] =
    &["-f", "-m", "-O", "-std", "--std", "-ansi", "-pthread", "-nostdinc", "-cpp", "--gcc-", "-Wp,-D", "-Wp,-U"];
/// Exceptions: they write files, load what another compiler made, instrument the code, or change how it is linked.
#[rustfmt::skip]
const DROPPED: &[&str] = &[
    "-include-pch", "-fmodule", "-fdeps-", "-fplugin", "-fpass-plugin", "-fprofile", "-fauto-profile", "-fcoverage",
    "-ftest-coverage", "-fsanitize", "-finstrument", "-flto", "-ffat-lto", "-fwhole-program", "-fsave-", "-ftime-",
    "-fstack-usage", "-fdiagnostics-", "-fcolor-", "-fsyntax-only", "-fdebug-", "-ffile-", "-fpie", "-fPIE",
    "-fno-pic", "-fno-PIC", "-fno-pie", "-fno-PIE", "-O0",
];

/// `request` with the target and the flags of its build, which those of the user override.
pub fn apply(request: &Request, compilation: &Compilation, language: Language) -> Result<Request, Fault> {
    let words = compilation.words().map_err(|cause| format!("{cause:#}"))?;
    let target = request.target.clone().or_else(|| target(&words));
    let mut flags = meaningful(&words);
    if request.cpu.is_some() || request.target.is_some() {
        flags.retain(|flag| !flag.starts_with("-march=") && !flag.starts_with("-mcpu="));
    }
    // flang takes only one standard, and its error does not name the other.
    flags.retain(|flag| language != Language::Fortran || !flag.starts_with("-std="));
    // Among the warnings are some that clang takes for errors and GCC does not.
    flags.push(if language == Language::Fortran { "-w" } else { "-Wno-everything" }.into());
    drop_unknown(&mut flags, language, target.as_deref(), &compilation.directory)?;
    let flags = flags.into_iter().map(OsString::from).chain(request.flags.iter().cloned()).collect();
    Ok(Request { target, flags, ..request.clone() })
}

/// The triple that an option names, or a cross compiler's name.
fn target(words: &[String]) -> Option<String> {
    let separate = words.windows(2).rfind(|pair| pair[0] == "-target").map(|pair| pair[1].as_str());
    let joined = words.iter().rev().find_map(|word| word.strip_prefix("--target="));
    let in_name = words.iter().take_while(|word| !word.starts_with('-')).find_map(|program| {
        let name = Path::new(program).file_name()?.to_str()?;
        let (prefix, _) = ["-gcc", "-g++", "-gfortran", "-clang"].iter().find_map(|tool| name.split_once(tool))?;
        prefix.parse::<Triple>().is_ok().then_some(prefix)
    });
    joined.or(separate).or(in_name).map(Into::into)
}

/// Leaves out the programs, the input, the outputs, warnings and debug options.
fn meaningful(words: &[String]) -> Vec<String> {
    let mut flags = Vec::new();
    let mut words = words.iter().filter(|word| *word != "-Xclang");
    while let Some(word) = words.next() {
        let begins_like = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        match word.as_str() {
            "-mllvm" | "-Xlinker" | "-Xassembler" => drop(words.next()),
            // Fortran's modules are read where the build wrote them.
            "-J" | "-module-dir" => flags.extend(words.next().map(|folder| format!("-I{folder}"))),
            // The driver would look for the build's precompiled header, which suits only the build's flags.
            "-include" => flags
                .extend(words.next().into_iter().flat_map(|file| ["-Xclang", word, "-Xclang", file]).map(String::from)),
            "-x" => flags.extend(words.next().map(|kind| format!("-x{}", kind.trim_end_matches("-header")))),
            _ if word.starts_with("-J") => flags.push(word.replacen("-J", "-I", 1)),
            _ if begins_like(DROPPED) => {}
            option if WITH_VALUE.contains(&option) => flags.extend([word].into_iter().chain(words.next()).cloned()),
            _ if begins_like(WITH_VALUE) || begins_like(KEPT) => flags.push(word.clone()),
            _ => {}
        }
    }
    flags
}

/// Drops the options that the compiler's errors name when it is given an empty file.
fn drop_unknown(flags: &mut Vec<String>, language: Language, target: Option<&str>, folder: &Path) -> Result<(), Fault> {
    let kind = match language {
        Language::C => "c",
        Language::Cpp => "c++",
        Language::Fortran => "f95",
        Language::Rust => return Err("a compilation database is for C, C++ and Fortran".into()),
    };
    loop {
        let mut probe = Command::new(language.compiler());
        probe.args(["-E", "-x", kind]).args(target.map(|triple| format!("--target={triple}"))).args(&*flags).arg("-");
        let outcome = probe.current_dir(folder).stdout(Stdio::null()).output();
        let outcome =
            outcome.map_err(|cause| format!("cannot run {} in {}: {cause}", language.compiler(), folder.display()))?;
        let report = String::from_utf8_lossy(&outcome.stderr);
        // What follows a semicolon is a suggestion.
        let errors = report.lines().filter(|line| line.contains("error: ")).filter_map(|line| line.split(';').next());
        let quoted: Vec<&str> = errors.flat_map(|error| error.split('\'').skip(1).step_by(2)).collect();
        let is_named = |flag: &str| flag.split('=').chain([flag]).any(|part| quoted.contains(&part));
        let count = flags.len();
        flags.retain(|flag| !(KEPT.iter().any(|start| flag.starts_with(start)) && is_named(flag)));
        if flags.len() == count {
            return Ok(());
        }
    }
}
