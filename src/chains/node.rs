//! The nodes of a tree of lanes.

use super::listing::Element;
use crate::llvm::Value;
use crate::vector::Op;

/// One value for each lane.
#[derive(Debug)]
pub enum Node {
    /// The same in all.
    Same(Value),
    /// Numbers.
    Constants(Vec<Value>),
    /// Loads at whole elements from one base, in any order.
    Loads(Vec<Element>),
    /// Addresses, as bytes from the first lane's.
    Addresses(Value, Vec<i64>),
    /// One operation on earlier nodes. `sample` is an instruction that does it.
    Apply { op: Op, sample: Value, operands: Vec<usize> },
    /// Values with nothing in common, which are put into a vector one by one.
    Gather(Vec<Value>),
}
