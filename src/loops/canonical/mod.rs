//! Loops that must be respelled before they can be described.

mod assumed;
mod back_edges;
mod inclusive;
mod respell;
mod walk;
mod widened;

pub use respell::Spelling;
