//! Times what stock LLVM makes of a function against what it makes with the pass.
//!
//! It uses the machinery of [`crate::tool::check`]: the same guessed arguments, and the same child process.

mod model;
mod plot;
mod session;
mod table;
mod timing;

pub use crate::tool::check::protocol::Side;
pub use plot::plot;
pub use session::{Bench, Loaded};
pub use table::{Data, Figures, Row, Table};
