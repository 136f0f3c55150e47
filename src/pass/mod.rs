//! The pass: how hosts reach it, its steps in order, the containment of its faults, and its remarks.

mod chains;
mod columns;
mod containment;
mod entry;
mod loops;
mod remarks;
#[cfg(test)]
mod tests;

pub use crate::vector::{Refusal, Verdict};
pub use entry::run_pipeline;
pub use remarks::{Finding, Kind, Version};
