//! Reads a `perf.data` with `perf`, and finds the source lines of its samples with LLVM's tools.

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::io::{Seek, Write};
use std::path::{self, Path, PathBuf};
use std::{fs::File, process::Command};

/// A program is loaded at a multiple of this.
const PAGE: u64 = 4096;

/// Where a program spent its time.
pub struct Profile(pub(super) Vec<Spot>);

/// The samples at one instruction.
pub(super) struct Spot {
    /// The function's symbol.
    pub symbol: String,
    /// Its line and those of the calls that were inlined around it, innermost first. Empty without line tables.
    pub frames: Vec<Frame>,
    /// Its part of all samples.
    pub fraction: f64,
}

/// A line of source.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Frame {
    pub file_name: PathBuf,
    pub line: u32,
}

/// An instruction, in terms that do not depend on where its program was loaded.
#[derive(PartialEq, Eq, Hash)]
struct Position<'a> {
    symbol: &'a str,
    offset: u64,
    /// Tells apart static functions of one name.
    offset_in_page: u64,
}

impl Profile {
    /// Reads what `perf record` wrote.
    pub fn read(path: &Path) -> Result<Self> {
        File::open(path)?;
        let mut perf = Command::new("perf");
        perf.args(["script", "--fields=period,ip,sym,symoff,dso", "--hide-call-graph", "--no-demangle", "--input"]);
        let script = output(perf.arg(path::absolute(path)?))?;
        let mut programs: FxHashMap<&str, FxHashMap<Position, f64>> = FxHashMap::default();
        for (program, position, period) in script.lines().filter_map(sample) {
            *programs.entry(program).or_default().entry(position).or_default() += period;
        }
        let total: f64 = programs.values().flat_map(|periods| periods.values()).sum();
        ensure!(total > 0.0, "the profile has no samples");

        let mut spots = Vec::new();
        for (program, periods) in programs {
            // The kernel, and a program that is gone, have only their symbols.
            let is_there = Path::new(program).is_file();
            let mut frames = if is_there { frames(program, periods.keys())? } else { FxHashMap::default() };
            spots.extend(periods.iter().map(|(position, period)| Spot {
                symbol: position.symbol.into(),
                frames: frames.remove(position).unwrap_or_default(),
                fraction: period / total,
            }));
        }
        Ok(Self(spots))
    }

    /// The part of the samples for which `perf` found no symbol.
    pub fn nameless_fraction(&self) -> f64 {
        self.0.iter().filter(|spot| spot.symbol == "[unknown]").map(|spot| spot.fraction).sum()
    }
}

/// Takes apart `period address symbol+0xoffset (program)`.
fn sample(line: &str) -> Option<(&str, Position<'_>, f64)> {
    let (period, rest) = line.trim().split_once(' ')?;
    let (address, rest) = rest.trim_start().split_once(' ')?;
    let (place, program) = rest.strip_suffix(')')?.split_once(" (")?;
    let (symbol, offset) = place.rsplit_once("+0x").unwrap_or((place, "0"));
    let position = Position { symbol, offset: hex(offset)?, offset_in_page: hex(address)? % PAGE };
    Some((program, position, period.parse().ok()?))
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

/// The frames of those `positions` that `program` has line tables for.
fn frames<'a>(
    program: &str,
    positions: impl Iterator<Item = &'a Position<'a>>,
) -> Result<FxHashMap<&'a Position<'a>, Vec<Frame>>> {
    #[derive(Deserialize)]
    struct Answer {
        #[serde(rename = "Symbol", default)]
        frames: Vec<Frame>,
    }

    let table = output(llvm_tool("llvm-nm").args(["--defined-only", "--portability", program]))?;
    let mut starts: FxHashMap<&str, Vec<u64>> = FxHashMap::default();
    for line in table.lines() {
        if let [symbol, _, start, _] = line.split(' ').collect::<Vec<_>>()[..] {
            starts.entry(symbol).or_default().extend(hex(start));
        }
    }
    let (mut found, mut addresses) = (Vec::new(), tempfile::tempfile()?);
    for position in positions {
        let mut candidates = starts.get(position.symbol).into_iter().flatten().map(|start| start + position.offset);
        if let Some(address) = candidates.find(|address| address % PAGE == position.offset_in_page) {
            writeln!(addresses, "{address:#x}")?;
            found.push(position);
        }
    }
    addresses.rewind()?;
    let options = ["--output-style=JSON", "--no-debuginfod", "--obj", program];
    let answers = output(llvm_tool("llvm-symbolizer").args(options).stdin(addresses))?;
    let parse = |(position, answer): (&'a Position<'a>, &str)| {
        let mut frames = serde_json::from_str::<Answer>(answer)?.frames;
        // Without line tables, the symbol table may still give a file's bare name.
        frames.retain(|frame| frame.line > 0 || frame.file_name.is_absolute());
        Ok((position, frames))
    };
    found.into_iter().zip(answers.lines()).map(parse).collect()
}

fn llvm_tool(name: &str) -> Command {
    Command::new(Path::new(env!("ARGVEC_LLVM_BINDIR")).join(name))
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let report = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {}", report.lines().next().unwrap_or("it gave no reason"));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
