//! What a caller asks of a check.

use super::hints::Hint;
use std::collections::HashMap;

/// How hard to look for a difference.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Effort {
    /// A few hundred inputs and cheap code generation, for testing very many functions.
    Quick,
    /// Thousands of inputs, on the machine code that a compiler would emit.
    #[default]
    Thorough,
}

/// What to check, and how hard.
#[derive(Clone, Default, Debug)]
pub struct Settings {
    /// Decides every input.
    pub seed: u64,
    /// How many inputs are tried.
    pub effort: Effort,
    /// The symbols of the functions to check. If there are none: all that are rewritten, or that both modules define.
    pub functions: Vec<String>,
    /// For a function's symbol, what its leading parameters are.
    pub hints: HashMap<String, Vec<Hint>>,
    /// More lengths to go just past, such as `1 << 24`.
    pub lengths: Vec<u64>,
    /// A second size of nests that is tried besides the usual ones, and timed in their place.
    pub width: Option<u64>,
    /// Whether the caller knows that no result depends on the value that a `freeze` picks.
    pub freezes_are_harmless: bool,
}
