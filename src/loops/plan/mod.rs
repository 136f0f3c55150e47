//! Prices a loop, and chooses its widths, block sizes and thresholds. Touches no IR.

mod choose;
mod price;
mod shape;
mod sizes;
mod versions;

pub use choose::plan;
pub use sizes::{Estimate, Plan};
