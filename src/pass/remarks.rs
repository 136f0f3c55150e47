//! What the pass says about each candidate, in remarks and in `argvec explain`.

use crate::llvm::{Block, Location, Remark, Unit};
use crate::vector::Verdict;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One candidate and what became of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The function's symbol.
    pub function: String,
    /// The source file, where the module has line tables.
    pub file: Option<String>,
    /// The source line, where the module has line tables.
    pub line: Option<u32>,
    /// What the candidate is.
    pub kind: Kind,
    /// What became of it.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// The shapes of code that the pass looks for.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A loop that selects an extreme.
    Loop,
    /// Accesses at constant distances from one base.
    Chain,
}

impl Finding {
    /// Records a verdict on the code at `block`, and hands it to the host as a remark.
    pub fn announce(unit: &Unit, kind: Kind, block: Block, location: Option<Location>, verdict: Verdict) -> Self {
        let (file, line) = location.map(|at| (at.file(), at.line())).unzip();
        let finding = Self { function: unit.function().name(), file, line, kind, verdict };
        unit.remark(
            if finding.is_rewritten() { Remark::Passed } else { Remark::Missed },
            location,
            block,
            &finding.to_string(),
        );
        finding
    }

    /// Whether the code was changed.
    pub fn is_rewritten(&self) -> bool {
        matches!(self.verdict, Verdict::Rewritten { .. })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Loop => "loop",
            Kind::Chain => "chain",
        };
        match &self.verdict {
            Verdict::Rewritten { recognized, strategy, lanes, .. } => {
                write!(out, "{kind} rewritten: {recognized} ({strategy}, {lanes} lanes)")
            }
            Verdict::Refused { reason } => write!(out, "{kind} not rewritten: {reason}"),
        }
    }
}
