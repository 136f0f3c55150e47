//! What one iteration of a loop does.

mod bitmaps;
mod body;
mod build;
mod counters;
mod inner;
mod iteration;
mod lift;
mod nested;
mod paths;
mod quiet;
mod refine;
mod reloads;
mod reroll;
mod rows;
mod selects;

pub use build::{Described, describe};
pub use iteration::{Body, Carried, Change, Fill, Home, Induction, Model, Reference, Trail, Walk};
pub use refine::{as_bound, assume_loading, normalize_accesses};
pub use selects::{is_selecting_compare, may_keep};
