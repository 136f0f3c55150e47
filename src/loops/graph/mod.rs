//! One iteration of a loop as a graph of pure expressions, in which equal expressions are one node.
//!
//! Branches have become selects and every condition is in one canonical spelling, so that things can be proved by
//! assuming a fact, rebuilding the graph and comparing nodes.

mod assumption;
mod cases;
mod fold;
mod narrow;
mod node;
mod print;
mod row;
mod store;

pub use assumption::{Assumption, Bound, Span, Test, Traits};
pub use cases::TooManyCases;
pub use node::{Affine, Counter, Fact, Id, Node, States, Step};
pub use row::{LONGEST_ROW, List, Piece, Row, Source, Total};
pub use store::{Graph, OverBudget};
