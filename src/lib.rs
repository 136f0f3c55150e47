//! A vectorizer for loops that select a minimum or maximum, and for chains of adjacent loads and stores.
//!
//! Each part imports only those above it.

pub mod llvm;

mod vector;

mod loops;

mod columns;

mod chains;

pub mod pass;

pub mod tool;

// Only the plugin goes without LLVM; `build.rs` cannot add it to unit tests.
#[cfg(test)]
#[cfg_attr(feature = "llvm19", link(name = "LLVM-19"))]
#[cfg_attr(feature = "llvm22", link(name = "LLVM-22"))]
unsafe extern "C" {}
