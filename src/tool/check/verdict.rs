//! What a check concludes.

use crate::pass::Finding;
use serde::Serialize;
use std::fmt;

/// What the pass did to a module, and what running the result showed.
#[derive(Clone, Debug)]
pub struct Checked {
    /// Every candidate that the pass saw.
    pub findings: Vec<Finding>,
    /// One for each function that was rewritten or asked for.
    pub reports: Vec<Report>,
}

/// The verdict on one function.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The function's symbol.
    pub function: String,
    /// What running it showed.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The levels of CPU that it was run at, if its code chooses among several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
}

/// What running both versions of a function showed.
#[derive(Clone, PartialEq, Eq, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Verdict {
    /// They behaved alike, and every rewritten loop and chain ran.
    Same {
        /// The inputs on which both returned.
        inputs: u64,
        /// Those of them that reached the new code.
        through_new_code: u64,
        /// The inputs on which the original faulted, called out of the module or did not finish.
        discarded: u64,
        /// Whether the loops and chains were run alone, because the function could not be.
        lifted: bool,
    },
    /// They did not.
    Differs {
        /// What differs.
        difference: String,
        /// The shrunk input, one line for each argument or array.
        input: Vec<String>,
    },
    /// Nothing was shown.
    NotExercised {
        /// Why not.
        reason: String,
    },
}

impl Report {
    pub(super) fn new(function: &str, verdict: Verdict) -> Self {
        Self { function: function.into(), verdict, levels: Vec::new() }
    }

    /// The verdict in words: one line, and the lines of a failing input.
    pub fn lines(&self) -> (String, &[String]) {
        let (headline, details) = self.verdict.lines();
        let has_levels = self.is_same() && !self.levels.is_empty();
        (if has_levels { format!("{headline}; levels: {}", self.levels.join(", ")) } else { headline }, details)
    }

    /// Whether the verdict is [`Verdict::Same`].
    pub fn is_same(&self) -> bool {
        matches!(self.verdict, Verdict::Same { .. })
    }

    /// Whether the verdict is [`Verdict::Differs`].
    pub fn differs(&self) -> bool {
        matches!(self.verdict, Verdict::Differs { .. })
    }
}

impl Verdict {
    /// Says in a difference or a reason where it was found.
    pub(super) fn place(&mut self, place: &str) {
        if let Self::Differs { difference: text, .. } | Self::NotExercised { reason: text } = self {
            *text = format!("{place}, {text}");
        }
    }

    /// Adds the counts of an `other` run, if both are [`Verdict::Same`].
    pub(super) fn add(&mut self, other: &Self) {
        if let (
            Self::Same { inputs, through_new_code, discarded, .. },
            Self::Same { inputs: a, through_new_code: b, discarded: c, .. },
        ) = (self, other)
        {
            [(inputs, a), (through_new_code, b), (discarded, c)].into_iter().for_each(|(sum, more)| *sum += more);
        }
    }

    fn lines(&self) -> (String, &[String]) {
        match self {
            Self::Same { inputs, through_new_code, discarded, lifted } => {
                let how = if *lifted { ", lifted out of the function" } else { "" };
                let counts = format!("{through_new_code} ran the new code; {discarded} more discarded");
                (format!("same on {inputs} inputs{how} ({counts})"), &[])
            }
            Self::Differs { difference, input } => (format!("differs: {difference}"), input),
            Self::NotExercised { reason } => (format!("not exercised: {reason}"), &[]),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (headline, details) = self.lines();
        write!(out, "{}: {headline}", self.function)?;
        details.iter().try_for_each(|line| write!(out, "\n  {line}"))
    }
}
