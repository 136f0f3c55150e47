//! Reads a build's `compile_commands.json`.

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

/// How deeply response files may name each other.
const MOST_NESTING: u32 = 16;

/// How a build compiles one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compilation {
    /// The database that says so, as the user named it.
    #[serde(skip)]
    pub database: PathBuf,
    /// Where the compiler runs.
    pub directory: PathBuf,
    /// The source file.
    pub file: PathBuf,
    #[serde(flatten)]
    command_line: CommandLine,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "an entry needs `arguments` or `command`")]
enum CommandLine {
    Words { arguments: Vec<String> },
    Shell { command: String },
}

impl Compilation {
    /// The entries of `database`, which is the file or its folder, with absolute paths.
    pub fn all(database: &Path) -> Result<Vec<Self>> {
        let path = if database.is_dir() { database.join("compile_commands.json") } else { database.to_owned() };
        let text = read_text(&path).with_context(|| path.display().to_string())?;
        let mut entries: Vec<Self> =
            serde_json::from_str(&text).with_context(|| format!("{}: not a compilation database", path.display()))?;
        for entry in &mut entries {
            entry.database = database.to_owned();
            entry.directory = path::absolute(path.with_file_name(&entry.directory))?;
            entry.file = entry.directory.join(&entry.file);
        }
        Ok(entries)
    }

    /// The first entry of `database` for `file`.
    pub fn of(database: &Path, file: &Path) -> Result<Self> {
        let wanted = fs::canonicalize(file).with_context(|| file.display().to_string())?;
        let is_wanted = |entry: &Self| fs::canonicalize(&entry.file).is_ok_and(|own| own == wanted);
        let found = Self::all(database)?.into_iter().find(is_wanted);
        found.with_context(|| format!("{}: {} has no command for this file", file.display(), database.display()))
    }

    /// The command's words, with response files read.
    pub(super) fn words(&self) -> Result<Vec<String>> {
        match &self.command_line {
            CommandLine::Words { arguments } => self.expand(arguments.clone(), 0),
            CommandLine::Shell { command } => self.expand(split(command).context("its command")?, 0),
        }
    }

    fn expand(&self, words: Vec<String>, depth: u32) -> Result<Vec<String>> {
        let mut expanded = Vec::new();
        for word in words {
            match word.strip_prefix('@') {
                // CMake writes these only during the build, and only C++ modules need them.
                Some(name) if name.ends_with(".modmap") => {}
                Some(name) => {
                    ensure!(depth < MOST_NESTING, "response file {name} includes itself");
                    let read = || split(&read_text(&self.directory.join(name))?.replace("\r\n", "\n"));
                    expanded.extend(self.expand(read().with_context(|| format!("response file {name}"))?, depth + 1)?);
                }
                None => expanded.push(word),
            }
        }
        Ok(expanded)
    }
}

fn split(text: &str) -> Result<Vec<String>> {
    shlex::split(text).context("a quote is not closed")
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?).read_to_string(&mut text)?;
    Ok(text)
}
