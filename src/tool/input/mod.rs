//! Turns what a user names on the command line into a verified module and its target, or into a one-line error.

mod build_flags;
mod database;
mod error;
mod ir;
mod isolate;
mod load;
mod request;
mod source;
mod target;

pub use database::Compilation;
pub use error::Error;
pub use load::{Input, SIZE_LIMIT, load, load_unoptimized};
pub use request::Request;
pub use source::Language;
pub use target::{architecture, host_triple, machine};
