//! What `argvec explain` adds to the pass's findings: where they are in a project, and how much time they take.

mod entry;
mod profile;
mod rank;
mod source_map;

pub use entry::{Entry, Scope, Share, merge};
pub use profile::Profile;
pub use rank::rank;
pub use source_map::{SourceMap, short_path};
