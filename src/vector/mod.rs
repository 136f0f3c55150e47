//! What every strategy shares: operations, ranges, rounding, the target, costs, control flow, dispatch,
//! accesses and winners.

mod access;
mod address;
pub mod candidate;
mod cost;
pub mod dispatch;
mod flow;
pub mod level;
mod op;
pub mod operation;
mod range;
mod refusal;
pub mod rounding;
mod target;
mod verdict;
mod winner;

pub use access::{Access, Loaded, apply_unmerged, hide};
pub use address::Address;
pub use cost::{PROHIBITIVE, Typed, narrow_stores, winner_cost};
pub use flow::{Flow, REWRITTEN, Var, seal};
pub use op::{Extreme, Op, Order, Outcomes, is_min_or_max};
pub use operation::{apply, balanced, best_lane, compare, pick, worst};
pub use range::Range;
pub use refusal::Refusal;
pub use rounding::Pin;
pub use target::{PAGE, TAG_GRANULE, Target};
pub use verdict::Verdict;
pub use winner::{Hits, Tie, bits, set_bit, set_number};
