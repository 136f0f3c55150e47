//! Runs functions before and after a rewrite on generated inputs, and compares all that they do.
//!
//! No driver is needed, because the work is split between a guess and a measurement. `infer` guesses from the IR what
//! each argument is, and `ways` tries those guesses. Then the original is traced on each input: if it returns, the
//! input is valid, and the spans that it touched are the buffers. Both versions run with those spans against guard
//! pages. So a bad guess can only cost inputs, and "same" is said only once every rewritten loop and chain has run.

mod access;
mod codegen;
mod columns;
mod error;
mod flow;
mod hints;
mod infer;
pub(super) mod input;
mod instrument;
pub(super) mod isolate;
mod judge;
mod levels;
pub(super) mod lift;
mod plan;
mod poison;
pub(super) mod program;
pub(super) mod protocol;
pub(super) mod runner;
mod settings;
mod shape;
pub(super) mod shipped;
pub(super) mod show;
mod sites;
mod stages;
pub(super) mod targets;
pub(super) mod trial;
pub(super) mod values;
mod verdict;
pub(super) mod ways;
pub(super) mod widths;

pub use error::Error;
pub use hints::Hint;
pub use settings::{Effort, Settings};
pub use shape::Element;
pub use stages::{check, check_shipped, compare};
pub use verdict::{Checked, Report, Verdict};
