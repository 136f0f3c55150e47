//! Nests that make one search for each output. Neighbouring outer iterations become lanes, and each lane runs the inner
//! loops in their original order. `docs/architecture.md` says why that is sound. Only `emit` changes code.

mod candidate;
mod demands;
mod emit;
mod graph;
mod hazards;
mod lift;
mod model;
mod nest;
mod offsets;
mod overlap;
mod plan;
mod polynomial;
mod price;
mod reader;
mod reloads;
mod sentinels;
mod ways;
mod widths;

pub use emit::emit;
pub use nest::CARRIED;
pub use plan::{Planned, plan};
