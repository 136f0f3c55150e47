//! A vectorizer for loops that select a minimum or maximum, and for chains of adjacent loads and stores.

pub mod analysis;
pub mod chains;
pub mod cost;
pub mod emit;
pub mod expr;
pub mod llvm;
pub mod pass;
pub mod plan;
pub mod report;
pub mod target;
pub mod tool;

// Only the plugin goes without LLVM; `build.rs` cannot add it to unit tests.
#[cfg(test)]
#[cfg_attr(feature = "llvm19", link(name = "LLVM-19"))]
#[cfg_attr(feature = "llvm22", link(name = "LLVM-22"))]
unsafe extern "C" {}
