//! Loops that must be respelled before they can be described.

mod back_edges;
mod inclusive;
mod respell;
mod walk;

pub use respell::Spelling;
