//! One iteration of a loop as a graph of pure expressions, in which equal expressions are one node.
//!
//! Branches have become selects and every condition is in one canonical spelling, so that analysis can prove things
//! by assuming a fact, rebuilding the graph and comparing nodes.

mod cases;
mod fold;
mod graph;
mod op;
mod range;

pub use cases::TooManyCases;
pub use graph::{Affine, Counter, Graph, Id, Node, OverBudget, States, Step};
pub use op::{Extreme, Op, Order, Outcomes};
