//! Turns merges and scans into IR. Nothing here can refuse.

mod copies;
mod lanes;
mod merge;
mod rewrite;
mod scan;
mod winner;

pub use rewrite::rewrite;
