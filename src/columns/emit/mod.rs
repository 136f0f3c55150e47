//! A plan to IR. It cannot refuse.

mod driver;
mod entry;
mod loads;
mod scalars;
mod stores;
mod tail;
mod tile;

pub use entry::emit;
