//! What a ladder computes, and how each result follows from the winner's position.

use super::ladder::Ladder;
use super::listing::Listing;
use super::node::Node;
use super::tree::Tree;
use crate::llvm::{Opcode, Value};
use crate::vector::{Op, Order, Refusal};
use rustc_hash::{FxHashMap, FxHashSet};

/// How far an instruction of a ladder may be from a step.
const DEEPEST: u32 = 24;

/// How a result follows from the winner.
pub enum Payload {
    /// It is the best key, an integer.
    Best,
    /// It is the best key, a float, which may be either zero: the winner's lane of a tree of keys, or the seed if
    /// that has none.
    FloatBest(Tree, Option<Value>),
    /// It is the winner's lane of a tree, whose first lane is the seed's.
    Lane(Tree),
    /// It is the value if the seed wins, and else the lane of a tree that starts with the first step.
    SeedOr(Value, Tree),
}

/// The steps, what selects by them, and what lies in between, each after its operands. Selects may have sunk into
/// later blocks.
pub fn dependents(listing: &Listing, ladder: &Ladder) -> Vec<Value> {
    struct Walk<'a> {
        listing: &'a Listing<'a>,
        steps: FxHashSet<Value>,
        depends: FxHashMap<Value, bool>,
        ordered: Vec<Value>,
    }
    impl Walk<'_> {
        fn visit(&mut self, value: Value, depth: u32) -> bool {
            if let Some(&known) = self.depends.get(&value) {
                return known;
            }
            let is_load = value.is(Opcode::LLVMLoad) && self.listing.position(value).is_some();
            let is_pure = is_load && !value.is_volatile_or_atomic()
                || value.is(Opcode::LLVMGetElementPtr)
                || Op::of(value).is_some()
                || value.is(Opcode::LLVMSelect);
            self.depends.insert(value, false);
            let mut depends = self.steps.contains(&value);
            if is_pure && depth < DEEPEST {
                value.operands().for_each(|operand| depends |= self.visit(operand, depth + 1));
            }
            self.depends.insert(value, depends);
            self.ordered.extend(depends.then_some(value));
            depends
        }
    }
    let steps = ladder.compares.iter().chain(&ladder.picks).copied().collect();
    let mut walk = Walk { listing, steps, depends: FxHashMap::default(), ordered: Vec::new() };
    for (index, &compare) in ladder.compares.iter().enumerate() {
        let mut pending = vec![compare];
        pending.extend(ladder.picks.get(index));
        let mut next = 0;
        while let Some(&value) = pending.get(next).filter(|_| next < DEEPEST as usize) {
            if walk.visit(value, 0) && value.ty().is_bool() {
                pending.extend(value.first_users(DEEPEST as usize));
            }
            next += 1;
        }
    }
    walk.ordered
}

/// How `result` follows from the winner. Only loads from position `floor` on may be repeated.
pub fn payload(
    listing: &Listing,
    ladder: &mut Ladder,
    result: Value,
    inner: &FxHashSet<Value>,
    floor: usize,
) -> Result<Payload, Refusal> {
    let lanes: Vec<Value> = (0..ladder.keys.len()).map(|winner| ladder.resolve(result, winner)).collect();

    if lanes == ladder.keys && ladder.order != Order::Float {
        return Ok(Payload::Best);
    }
    if lanes.iter().any(|lane| inner.contains(lane)) || !(result.ty().is_lane() || result.ty().is_pointer()) {
        return Err(Refusal::Escapes);
    }
    let is_regular = |tree: &Tree| !tree.nodes.iter().any(|node| matches!(node, Node::Gather(_)));
    let is_line = |lanes: &[Value]| {
        let numbers: Option<Vec<u64>> = lanes.iter().map(|lane| lane.constant_bits()).collect();
        numbers.is_some_and(|numbers| step_of(&numbers, result.ty().bits()).is_some())
    };
    let (whole, is_best) = (Tree::new(listing, &lanes, floor), lanes == ladder.keys);
    if is_regular(&whole) && (is_line(&lanes) || !is_line(&lanes[1..])) {
        return Ok(if is_best { Payload::FloatBest(whole, None) } else { Payload::Lane(whole) });
    }
    let steps = Tree::new(listing, &lanes[1..], floor);
    match is_regular(&steps) {
        true if is_best => Ok(Payload::FloatBest(steps, Some(lanes[0]))),
        true => Ok(Payload::SeedOr(lanes[0], steps)),
        false => Err(Refusal::Escapes),
    }
}

/// The difference between neighbours, if it is the same throughout when integers have `bits`.
pub fn step_of(numbers: &[u64], bits: u32) -> Option<u64> {
    let step = |pair: &[u64]| pair[1].wrapping_sub(pair[0]) & (u64::MAX >> (64 - bits));
    numbers.windows(2).all(|pair| step(pair) == step(numbers)).then(|| step(numbers))
}
