//! Random loops that select an extreme, valid by construction, and near misses one mutation away.

mod body;
mod frame;
mod source;
mod spec;
mod writer;

pub use frame::module;
pub use spec::Spec;
