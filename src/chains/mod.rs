//! Chains: loads and stores at constant distances from one base, in straight-line code.
//!
//! Two rewrites share one numbering of a block (`listing`) and one way to see scalars as lanes (`tree`):
//!
//! - Stores to neighbouring bytes (`runs`) become wide stores (`merge`), behind a check if need be (`overlap`).
//!   Among them are the `slices` of one integer.
//! - The compares of an unrolled scan (`ladder`) become a reduction (`scan`), from which its `results` follow.
//!
//! Only `emit` changes code, and it cannot refuse. `docs/chains.md` says why the rewrites are sound.

mod cost;
mod emit;
mod find;
mod ladder;
mod listing;
mod merge;
mod narrow;
mod node;
mod overlap;
mod results;
mod runs;
mod scan;
mod site;
mod slices;
mod tree;

pub use emit::rewrite;
pub use find::{Form, find};
pub use site::Candidate;
