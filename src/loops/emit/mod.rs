//! Turns a plan into IR. Nothing here can refuse.
//!
//! Vector code only decides which iterations can be skipped; copies of the original body compute every result but a
//! bare one. The original loop stays as it is, for short inputs.

mod ahead;
mod bare;
mod block;
mod commit;
mod driver;
mod entry;
mod estimate;
mod exits;
mod gather;
mod lanes;
mod pair;
mod prepared;
mod progress;
mod readable;
mod records;
mod replay;
mod rewrite;
mod rows;
mod scan;
mod screen;
mod search;
mod shortlist;
mod sweep;
mod tracker;
mod trim;
mod window;
mod work;

pub use prepared::Prepared;
pub use rewrite::rewrite;
