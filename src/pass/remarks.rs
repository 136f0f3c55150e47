//! What the pass says about each candidate, in remarks and in `argvec explain`.

use crate::llvm::{Block, Location, Remark, Unit};
use crate::vector::{Target, Verdict};
use serde::{Deserialize, Serialize};
use std::{fmt, iter};

/// Parts of the paths of C++'s and Rust's standard libraries.
const LIBRARY_FOLDERS: [&str; 4] = ["/include/c++/", "library/core/src/", "library/alloc/src/", "library/std/src/"];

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
    /// The versions that are chosen from at run time, from the narrowest, or none if there is no choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<Version>,
}

/// The vector code of a candidate for one level of CPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    /// `avx2`, `avx512`, or `baseline` for the CPU that the function is compiled for.
    pub level: String,
    /// Elements in one vector.
    pub lanes: u32,
}

impl Version {
    /// Those of code that has so many lanes on each of these targets.
    pub(super) fn list(all: impl Iterator<Item = (Target, u32)>) -> Vec<Self> {
        let all: Vec<(Target, u32)> = all.collect();
        let is_chosen = all.iter().any(|(target, _)| target.level.is_some());
        let version = |(target, lanes): (Target, u32)| Self { level: target.level_name().into(), lanes };
        all.into_iter().filter(|_| is_chosen).map(version).collect()
    }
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
        Self::announce_versions(unit, kind, block, location, verdict, Vec::new())
    }

    /// The same for code that may have several `versions`.
    pub fn announce_versions(
        unit: &Unit,
        kind: Kind,
        block: Block,
        location: Option<Location>,
        verdict: Verdict,
        versions: Vec<Version>,
    ) -> Self {
        let location = location.map(users_own);
        let (file, line) = location.map(|at| (at.file(), at.line())).unzip();
        let finding = Self { function: unit.function().name(), file, line, kind, verdict, versions };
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

/// The line of the user's own code that `location` was inlined into, if it lies in a library of the language.
fn users_own(location: Location) -> Location {
    let is_own = |at: &Location| !LIBRARY_FOLDERS.iter().any(|folder| at.file().contains(folder));
    iter::successors(Some(location), |at| at.inlined_at()).find(is_own).unwrap_or(location)
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Loop => "loop",
            Kind::Chain => "chain",
        };
        match &self.verdict {
            Verdict::Rewritten { recognized, strategy, lanes, .. } => {
                write!(out, "{kind} rewritten: {recognized} ({strategy}, {lanes} lanes)")?;
                let versions: Vec<String> =
                    self.versions.iter().map(|Version { level, lanes }| format!("{level} with {lanes}")).collect();
                if versions.is_empty() { Ok(()) } else { write!(out, "; chosen at run time: {}", versions.join(", ")) }
            }
            Verdict::Refused { reason } => write!(out, "{kind} not rewritten: {reason}"),
        }
    }
}
