//! What a check concludes, and what can keep it from concluding anything.

use serde::Serialize;
use std::{fmt, io};

/// The verdict on one function.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The function's symbol.
    pub function: String,
    /// What running it showed.
    #[serde(flatten)]
    pub verdict: Verdict,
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
    /// The verdict in words: one line, and the lines of a failing input.
    pub fn lines(&self) -> (String, &[String]) {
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
        let (headline, details) = self.verdict.lines();
        write!(out, "{}: {headline}", self.function)?;
        details.iter().try_for_each(|line| write!(out, "\n  {line}"))
    }
}

/// Why a module could not be checked or timed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A function that was asked for is not there.
    #[error("no function '{0}' is defined")]
    NoFunction(String),
    /// The stated arguments do not fit.
    #[error("the arguments of '{function}': {cause}")]
    Hints {
        /// The function's symbol.
        function: String,
        /// What does not fit.
        cause: String,
    },
    /// The target is not one that can be run.
    #[error("cannot run code for {0}, only for x86-64 and AArch64 Linux")]
    Target(String),
    /// The pass wrote IR that fails the verifier.
    #[error("the rewritten module is invalid, which is a fault in argvec: {0}")]
    Invalid(String),
    /// The code could not be compiled or linked.
    #[error("cannot build the code: {0}")]
    Build(String),
    /// A program that is needed did not start.
    #[error("cannot run {tool} (on Debian or Ubuntu: apt-get install {package}): {cause}")]
    Tool {
        /// The program.
        tool: String,
        /// The Debian package that has it.
        package: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The child process did not come up.
    #[error("the process that runs the code cannot start; it reserves 1 GiB of address space for each array")]
    Start,
    /// The child process ended in the middle of a request.
    #[error("the process that ran it was killed")]
    Died,
    /// The code did not return while it was being timed.
    #[error("the code {0} when it is called repeatedly")]
    Timing(&'static str),
    /// The cycles of foreign code could not be modelled.
    #[error("cannot model the code: {0}")]
    Model(String),
    /// The system refused a file, a socket or a process.
    #[error(transparent)]
    System(#[from] io::Error),
}
