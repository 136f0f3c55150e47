//! The pass: analysis, plan and emission, in that order. The plugin and the binary both run it.

use crate::llvm::{Options, Stage, Unit};
use crate::report::Finding;

/// What one run did to one function.
#[derive(Default)]
pub struct Outcome {
    /// Whether the IR changed.
    pub changed: bool,
    /// Every candidate.
    pub findings: Vec<Finding>,
}

/// Rewrites one function.
pub fn run(_unit: &Unit, _stage: Stage, _options: Options) -> Outcome {
    Outcome::default()
}
