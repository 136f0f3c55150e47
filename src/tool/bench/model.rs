//! Cycles for a foreign target. qemu lists the instructions that one call executes, and llvm-mca schedules that list.
//!
//! The model has no caches and no mispredicted branches. The emulator's own time is never looked at.

use super::table::Figures;
use crate::tool::check::program::TIMED_SECTION;
use crate::tool::check::{Error, protocol::Side, runner::Runner};
use inkwell::targets::TargetMachine;
use std::collections::HashMap;
use std::io::{self, Seek, SeekFrom};
use std::{fs, path::PathBuf, process::Command, rc::Rc};

/// The longest length that is modelled.
pub const LENGTH: u64 = 4096;

/// Longer calls are not modelled to their end; the rest is taken to go on at the same rate.
const MOST_INSTRUCTIONS: usize = 20_000;

/// What llvm-mca needs to know.
#[derive(Clone)]
pub struct Model {
    pub cpu: String,
    triple: String,
    features: String,
    /// The instruction at each address of the two builds.
    code: Rc<HashMap<u64, String>>,
    log: PathBuf,
}

fn tool(name: &str, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<String, Error> {
    let tool = format!("{}/{name}", env!("ARGVEC_LLVM_BINDIR"));
    let output = configure(&mut Command::new(&tool)).output();
    let package = concat!("llvm-", env!("ARGVEC_LLVM")).into();
    let output = output.map_err(|cause| Error::Tool { tool, package, cause })?;
    if !output.status.success() {
        return Err(Error::Model(format!("{name}: {}", String::from_utf8_lossy(&output.stderr).trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The address and text of a line such as `400a10: b.ne 0x400a00 <f+0x10>`. Targets become the current address.
fn instruction(line: &str) -> Option<(u64, String)> {
    let (address, text) = line.split_once(':')?;
    let text = text.split("//").next()?.split("# ").next()?.trim();
    let text = match text.split_once(" <") {
        Some((head, _)) => format!("{}.", head.trim_end_matches(|c: char| c.is_ascii_alphanumeric())),
        None => text.to_owned(),
    };
    Some((u64::from_str_radix(address.trim(), 16).ok()?, text))
}

impl Model {
    /// Reads the runner's code, and makes the emulator log it.
    pub fn new(
        runner: &mut Runner,
        machine: &TargetMachine,
        cpu: Option<String>,
        features: Option<String>,
    ) -> Result<Self, Error> {
        let triple = machine.get_triple().as_str().to_string_lossy().into_owned();
        // A baseline is no particular CPU, so a common server stands in for it.
        let usual = if triple.starts_with("x86") { "skylake" } else { "neoverse-n1" };
        let cpu = cpu.filter(|cpu| cpu != "generic" && !cpu.starts_with("x86-64")).unwrap_or(usual.into());
        let executable = runner.executable().unwrap_or_default();
        let listing = tool("llvm-objdump", |command| {
            command.args(["--disassemble", "--no-show-raw-insn", "-j", TIMED_SECTION]).arg(&executable)
        })?;
        let code: HashMap<u64, String> = listing.lines().filter_map(instruction).collect();
        let (first, last) = (code.keys().min().unwrap_or(&0), code.keys().max().unwrap_or(&0));
        let log = executable.with_extension("log");
        runner.log_instructions(*first..=*last, &log);
        Ok(Self { cpu, triple, features: features.unwrap_or_default(), code: Rc::new(code), log })
    }

    fn cycles(&self, log: &str) -> Result<f64, Error> {
        // A line is `Trace 0: HOST [BASE/ADDRESS/FLAGS/FLAGS] SYMBOL`.
        let addresses = log.lines().filter_map(|line| u64::from_str_radix(line.split('/').nth(1)?, 16).ok());
        let executed: Vec<&str> = addresses.filter_map(|address| self.code.get(&address)).map(String::as_str).collect();
        let modelled = &executed[..executed.len().min(MOST_INSTRUCTIONS)];
        // Repeating a short call hides the filling of the pipeline, as a loop around it would.
        let calls = (2000 / modelled.len().max(1)).max(1);
        let path = self.log.with_extension("s");
        fs::write(&path, modelled.join("\n") + "\n")?;
        let report = tool("llvm-mca", |command| {
            command.args(["-mtriple", &self.triple, "-mcpu", &self.cpu, &format!("-mattr={}", self.features)]);
            command.args(["-call-latency=1", "-instruction-info=false", "-resource-pressure=false"]);
            command.arg(format!("-iterations={calls}")).arg(&path)
        })?;
        let total = report.lines().find_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse::<f64>().ok());
        let total = total.ok_or_else(|| Error::Model("llvm-mca gave no total".into()))?;
        Ok(total / calls as f64 * executed.len() as f64 / modelled.len() as f64)
    }

    /// The cycles for each of `elements` in one `call` of each build.
    pub fn estimate(&self, elements: u64, mut call: impl FnMut(Side) -> Result<(), Error>) -> Result<Figures, Error> {
        let mut cost = |side| -> Result<f64, Error> {
            let mut log = fs::File::open(&self.log)?;
            log.seek(SeekFrom::End(0))?;
            call(side)?;
            Ok(self.cycles(&io::read_to_string(log)?)? / elements as f64)
        };
        let (before, after) = (cost(Side::Before)?, cost(Side::After)?);
        Ok(Figures { before, after, speedup: before / after, spread: None })
    }
}
