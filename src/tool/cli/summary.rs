//! Prints verdicts, and turns them into an exit code.

use super::output;
use argvec::tool::check::{Hint, Report, Settings};
use argvec::{llvm, tool::input::Request};
use serde::Serialize;
use std::process::ExitCode;

const DIFFERS: u8 = 1;
pub const NOT_EXERCISED: u8 = 3;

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
            let build = request.compilation.as_ref().map(|compilation| compilation.database.display().to_string());
            let named = [("function", Some(function.clone())), ("args", hints), ("seed", seed), ("build", build)];
            for (option, value) in
                named.into_iter().chain([("target", request.target.clone()), ("cpu", request.cpu.clone())])
            {
                words.extend(value.map(|value| [format!("--{option}"), value]).into_iter().flatten());
            }
            words.extend(settings.width.map(|width| format!("--width={width}")));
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
            let (headline, details) = report.lines();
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
