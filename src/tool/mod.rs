//! What the `argvec` command is made of. It depends on the pass, never the reverse. `cli` belongs to the binary.

pub mod bench;
pub mod check;
pub mod explain;
pub mod input;
