//! Loops that select an extreme: their canonical form, a model of one iteration, which strategies are sound for it, a
//! plan, and its emission. Only the first and the last change code.

mod canonical;
mod emit;
mod graph;
mod legality;
mod model;
mod plan;

pub use canonical::Spelling;
pub use emit::{Prepared, rewrite};
pub use graph::OverBudget;
pub use legality::{Selection, Strategy};
pub use plan::{Plan, plan};
