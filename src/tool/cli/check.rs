//! `argvec check`.

use super::{InputArgs, output};
use anyhow::{Context as _, Result, bail, ensure};
use argvec::llvm;
use argvec::tool::check::{self, Effort, Hint, Report, Settings};
use argvec::tool::input::{self, Input, Request};
use inkwell::{context::Context, module::Module};
use serde::Serialize;
use std::{path::PathBuf, process::ExitCode};

const DIFFERS: u8 = 1;
pub const NOT_EXERCISED: u8 = 3;

/// Runs each rewritten function before and after on generated inputs, and compares the results and all memory
#[derive(clap::Args)]
#[command(after_help = "\
Exit codes: 0 same, 1 differs, 2 bad input, 3 not exercised.

Examples:
  argvec check kernel.c
  argvec check module.bc --target aarch64-linux-gnu
  argvec check old.ll --against new.ll --function pick --args 'f32[],len,1..4'")]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    selection: Selection,
    /// Compare with the functions of the same names in this module or source file, and run no pass
    #[arg(long, value_name = "OTHER")]
    against: Option<PathBuf>,
    /// Try a few hundred inputs for each function instead of thousands
    #[arg(long)]
    quick: bool,
    /// Also go just past this length
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=1 << 28))]
    length: Vec<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The options that `check` and `bench` share.
#[derive(clap::Args)]
pub struct Selection {
    /// Only this function, by its symbol or its name in the source; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// What the function's parameters are, where the guess is wrong: _, len, any, end, null, 7, 1..4, f32[], mask8[], index32[]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, requires = "function")]
    args: Vec<Hint>,
    /// Decides the generated inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// The symbols of the functions that go by `name`: itself, or all that the source calls so.
fn symbols(module: &Module, name: &str) -> Vec<String> {
    let defined = module.get_functions().filter(|function| function.count_basic_blocks() > 0);
    let all: Vec<String> = defined.map(|function| function.get_name().to_string_lossy().into_owned()).collect();
    if all.iter().any(|symbol| symbol == name) {
        return vec![name.to_owned()];
    }
    let is_named = |symbol: &String| {
        let full = llvm::demangle(symbol);
        // What is left without a template's result type, parameters and Rust's hash.
        let path = full.split(['(', '<']).next().unwrap_or_default().rsplit(' ').next().unwrap_or_default();
        let path = path.rsplit_once("::h").filter(|(_, hash)| hash.len() == 16).map_or(path, |(path, _)| path);
        full == name || path == name || path.ends_with(&format!("::{name}")) || symbol.strip_suffix('_') == Some(name)
    };
    all.into_iter().filter(is_named).collect()
}

impl Selection {
    pub fn settings(&self, input: &Input) -> Result<Settings> {
        let mut functions = Vec::new();
        for name in &self.function {
            let found = symbols(&input.module, name);
            ensure!(!found.is_empty(), "{}: {}", input.name, check::Error::NoFunction(name.clone()));
            functions.extend(found.into_iter().filter(|symbol| !functions.contains(symbol)).collect::<Vec<_>>());
        }
        let hints = functions.iter().map(|symbol| (symbol.clone(), self.args.clone())).collect();
        Ok(Settings { seed: self.seed, functions, hints, ..Settings::default() })
    }
}

/// A report as it is printed.
#[derive(Serialize)]
pub struct Entry<'a> {
    #[serde(flatten)]
    report: &'a Report,
    /// The command that finds a difference again.
    #[serde(skip_serializing_if = "Option::is_none")]
    repeat: Option<String>,
}

/// The reports of one run, and how they are printed.
pub struct Summary<'a> {
    pub entries: Vec<Entry<'a>>,
}

impl<'a> Summary<'a> {
    /// `options` are those of `check` that the inputs depend on, other than the request's and the selection's.
    pub fn new(reports: &'a [Report], request: &Request, settings: &Settings, options: &[String]) -> Self {
        let repeat = |function: &String| {
            let mut words = vec!["argvec".into(), "check".into(), request.path.display().to_string()];
            let hints = settings.hints.get(function).filter(|hints| !hints.is_empty());
            let hints = hints.map(|hints| hints.iter().map(Hint::to_string).collect::<Vec<_>>().join(","));
            let seed = Some(settings.seed.to_string());
            let named = [("function", Some(function.clone())), ("args", hints), ("seed", seed)];
            for (option, value) in
                named.into_iter().chain([("target", request.target.clone()), ("cpu", request.cpu.clone())])
            {
                words.extend(value.map(|value| [format!("--{option}"), value]).into_iter().flatten());
            }
            words.extend_from_slice(options);
            words.extend((!request.flags.is_empty()).then(|| "--".into()));
            words.extend(request.flags.iter().map(|flag| flag.display().to_string()));
            shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
        };
        let entry = |report: &'a Report| Entry { report, repeat: report.differs().then(|| repeat(&report.function)) };
        Self { entries: reports.iter().map(entry).collect() }
    }

    /// The verdict on the whole run, as JSON names it, and its exit code.
    pub fn verdict(&self) -> (&'static str, ExitCode) {
        if self.entries.iter().any(|entry| entry.report.differs()) {
            ("differs", DIFFERS.into())
        } else if self.entries.is_empty() || !self.entries.iter().all(|entry| entry.report.is_same()) {
            ("not-exercised", NOT_EXERCISED.into())
        } else {
            ("same", ExitCode::SUCCESS)
        }
    }

    /// One paragraph for each function, or `nothing` if there is none.
    pub fn text(&self, nothing: &str) -> String {
        let mut text = if self.entries.is_empty() { format!("not exercised: {nothing}\n") } else { String::new() };
        for Entry { report, repeat } in &self.entries {
            let (headline, details) = report.verdict.lines();
            let repeat = repeat.iter().map(|command| format!("repeat with: {command}"));
            text += &output::printable(&format!("{}: {headline}", llvm::demangle(&report.function)));
            details.iter().cloned().chain(repeat).for_each(|line| text += &format!("\n  {}", output::printable(&line)));
            text.push('\n');
        }
        text
    }
}

/// What is said where the pass changed nothing.
pub const NOTHING_REWRITTEN: &str = "nothing was rewritten; `argvec explain` says why";

pub fn run(args: Args) -> Result<ExitCode> {
    let (context, request) = (Context::create(), args.input.request());
    let input = input::load(&context, &request)?;
    let effort = if args.quick { Effort::Quick } else { Effort::Thorough };
    let settings = Settings { effort, lengths: args.length.clone(), ..args.selection.settings(&input)? };
    let mut options: Vec<String> = args.length.iter().map(|length| format!("--length={length}")).collect();
    options.extend(args.quick.then(|| "--quick".into()));
    let (reports, nothing) = match args.against {
        Some(path) => {
            options.extend(["--against".into(), path.display().to_string()]);
            let flags = if input::Language::of(&path).is_some() { request.flags.clone() } else { Vec::new() };
            let other = input::load(&context, &Request { path, flags, ..request.clone() })?;
            if input.machine.get_target() != other.machine.get_target() {
                bail!("{} and {} are for different architectures", input.name, other.name);
            }
            let reports = check::compare(&input.module, &other.module, &input.machine, &settings);
            (reports.context(other.name)?, "the modules have no function in common")
        }
        None => {
            (check::check(&input.module, &input.machine, &settings).context(input.name)?.reports, NOTHING_REWRITTEN)
        }
    };
    let summary = Summary::new(&reports, &request, &settings, &options);
    let (verdict, code) = summary.verdict();
    let json = serde_json::json!({ "verdict": verdict, "seed": settings.seed, "functions": summary.entries });
    output::print(if args.json { format!("{json:#}\n") } else { summary.text(nothing) }.as_bytes())?;
    Ok(code)
}
