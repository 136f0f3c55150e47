//! What can keep a check from concluding anything.

use std::io;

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
