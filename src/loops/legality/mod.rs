//! Which strategy is sound for a model, and what it must then assume. It knows nothing of cost.

mod demands;
mod exclusive;
mod margin;
mod needs;
mod overlap;
mod prove;
mod recurrence;
mod scan;
mod screen;
mod selection;
mod strategy;
mod walks;

pub use margin::{Shortlist, Widening};
pub use needs::Stream;
pub use prove::prove;
pub use recurrence::{Bare, Recurrence, Rule};
pub use scan::Scan;
pub use selection::Selection;
pub use strategy::Strategy;
