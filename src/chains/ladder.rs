//! Finds ladders: what is left of a scan once it is unrolled.
//!
//! Each step of a ladder compares a key with the best so far. The best is spelled in many ways: a min, a select, a load
//! through the winner's position, a key computed again from the winning element. So each is proved by cases. Assume
//! that step `j` is the latest to have won: its compare and all later ones are then known, selects on them collapse,
//! and what is left must be key `j`. Key 0 is the seed, which wins where no step does.
//!
//! Float keys are assumed not to be NaN, so every NaN rule looks alike. The rewrite tests that.

use super::listing::{Listing, Place, is_done, pointer_of};
use super::tree;
use crate::llvm::{Opcode, Value};
use crate::vector::{Extreme, Op, Order, Outcomes, rounding, worst};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many instructions are searched for the next step.
const SEARCH_WIDTH: usize = 96;
/// How many users of one value are looked at.
const MOST_USERS: usize = 16;
/// How deep arithmetic on compares is folded, and how many operations one proof looks at.
const FOLD_DEPTH: u32 = 5;
const PROOF_FUEL: u32 = 128;
/// The most steps, so that one bit for each key fits a word.
pub const MOST_STEPS: usize = 64;

/// What a value says about the step with some number.
#[derive(Clone, Copy)]
enum Role {
    /// It is the compare, which has this value if the step wins.
    Compare(usize, bool),
    /// It is the best after the step.
    Pick(usize),
    /// It is the best before the step.
    Best(usize),
}

/// A run of steps with one rule.
pub struct Ladder<'a> {
    listing: &'a Listing<'a>,
    pub order: Order,
    /// How a key compares with the best when it wins.
    pub wins: Outcomes,
    /// The seed, then the key of each step.
    pub keys: Vec<Value>,
    /// The compare of each step.
    pub compares: Vec<Value>,
    /// The mins or maxes of a step's key and best.
    pub picks: Vec<Value>,
    roles: FxHashMap<Value, Role>,
    resolved: FxHashMap<(Value, usize), Value>,
}

/// The order of a compare that tells less from greater, and the outcomes for which it is true if there is no NaN.
pub fn ordering(instruction: Value) -> Option<(Order, Outcomes)> {
    let is_compare = matches!(instruction.opcode(), Some(Opcode::LLVMICmp | Opcode::LLVMFCmp));
    match (is_compare && instruction.operand(0).ty().is_lane()).then(|| Op::of(instruction))?? {
        (Op::Compare(order, outcomes), _) if outcomes.is_ordering() => Some((order, outcomes - Outcomes::UNORDERED)),
        _ => None,
    }
}

/// The outcomes for which a compare is false if there is no NaN.
pub fn otherwise(outcomes: Outcomes) -> Outcomes {
    !outcomes - Outcomes::UNORDERED
}

/// Against a constant, the first step is often folded into something that is no step, and so becomes the seed. This is
/// its key, which cannot beat `seed`, and whether it always is `seed`. The key is assumed not to be NaN.
pub fn kept_key(seed: Value, extreme: Extreme) -> Option<(Value, bool)> {
    let (Op::Select, arms) = Op::of(seed)? else { return None };
    let (Op::Compare(Order::Float, outcomes), compared) = Op::of(arms[0])? else { return None };
    [(outcomes, arms[1], arms[2]), (!outcomes, arms[2], arms[1])].into_iter().find_map(|(taken, key, other)| {
        let is_number = taken.contains(otherwise(Outcomes::empty())) && compared[1].constant_bits() == Some(0);
        let is_better = compared[1] == other && taken.contains(extreme.better());
        let is_worst = || other == worst(Order::Float, extreme, other.ty());

        (compared[0] == key && (is_number || is_better)).then(|| (key, is_number || is_worst()))
    })
}

impl<'a> Ladder<'a> {
    /// The longest ladder of at most `most` steps that starts with `compare`.
    pub fn climb(listing: &'a Listing, compare: Value, most: usize) -> Option<Self> {
        let (order, outcomes) = ordering(compare)?;
        let rules = [outcomes, outcomes.swapped()].into_iter().zip([1, 0]);
        let rules = rules.flat_map(|(outcomes, seed)| [(outcomes, seed, true), (otherwise(outcomes), seed, false)]);
        let ladders = rules.map(|(wins, seed, polarity)| {
            let mut ladder = Self {
                listing,
                order,
                wins,
                keys: vec![compare.operand(seed)],
                compares: Vec::new(),
                picks: Vec::new(),
                roles: FxHashMap::default(),
                resolved: FxHashMap::default(),
            };
            ladder.keys[0] =
                kept_key(ladder.keys[0], ladder.extreme()).filter(|kept| kept.1).map_or(ladder.keys[0], |kept| kept.0);
            let mut frontier = ladder.add(compare, 1 - seed, polarity);
            while let Some(next) = (ladder.compares.len() < most).then(|| ladder.extend(frontier)).flatten() {
                frontier = next;
            }
            ladder
        });
        ladders.max_by_key(|ladder| ladder.compares.len())
    }

    /// The end of the order that wins.
    pub fn extreme(&self) -> Extreme {
        if self.wins.contains(Outcomes::LESS) { Extreme::Min } else { Extreme::Max }
    }

    /// Settles the ladder's order on one that agrees with `other`, if there is one.
    fn agree(&mut self, other: Order) -> bool {
        if self.order == Order::Either {
            self.order = other;
        }
        self.order == other || other == Order::Either
    }

    /// Adds a step whose key is an operand of `compare`. Returns the values that the next best must come from.
    fn add(&mut self, compare: Value, key: u32, polarity: bool) -> Vec<Value> {
        let (key, best, step) = (compare.operand(key), compare.operand(1 - key), self.keys.len());
        self.keys.push(key);
        self.compares.push(compare);
        self.roles.insert(compare, Role::Compare(step, polarity));
        self.roles.entry(best).or_insert(Role::Best(step));
        let mut frontier = vec![compare];
        for user in key.opcode().into_iter().flat_map(|_| key.first_users(MOST_USERS)) {
            if let Some((Op::Pick(order, extreme), operands)) = self.listing.position(user).and_then(|_| Op::of(user))
                && (operands == [key, best] || operands == [best, key])
                && extreme == self.extreme()
                && self.agree(order)
            {
                self.roles.insert(user, Role::Pick(step));
                self.picks.push(user);
                frontier.push(user);
            }
        }
        frontier
    }

    /// Adds the nearest compare that uses `frontier` and is a step.
    fn extend(&mut self, mut frontier: Vec<Value>) -> Option<Vec<Value>> {
        let (mut seen, mut next): (FxHashSet<Value>, _) = (frontier.iter().copied().collect(), 0);
        while let Some(&value) = frontier.get(next).filter(|_| next < SEARCH_WIDTH) {
            next += 1;
            for user in value.first_users(MOST_USERS) {
                if self.listing.position(user).is_none() || user.is(Opcode::LLVMPHI) || !seen.insert(user) {
                    continue;
                }
                match ordering(user) {
                    Some(_) if self.roles.contains_key(&user) || is_done(user) => {}
                    Some((order, outcomes)) => {
                        if let Some((key, polarity)) = self.as_step(user, outcomes).filter(|_| self.agree(order)) {
                            return Some(self.add(user, key, polarity));
                        }
                    }
                    None => frontier.push(user),
                }
            }
        }
        None
    }

    /// Which operand of `compare` is the key, and its value if that wins, provided that it is the next step.
    fn as_step(&mut self, compare: Value, outcomes: Outcomes) -> Option<(u32, bool)> {
        let (steps, listing) = (self.compares.len(), self.listing);
        [(0, outcomes), (1, outcomes.swapped())].into_iter().find_map(|(key, outcomes)| {
            let (best, polarity) = (compare.operand(1 - key), outcomes == self.wins);
            let is_step = (polarity || otherwise(outcomes) == self.wins)
                && best.ty() == self.keys[0].ty()
                && (0..=steps).rev().all(|winner| self.equals(best, self.keys[winner], winner, &mut { PROOF_FUEL }))
                // A compare with a threshold, or with another array, is no part of this scan.
                && (steps == 1
                    || tree::same_sources(&tree::sources(listing, compare.operand(key)), &tree::sources(listing, self.keys[steps])));
            is_step.then_some((key, polarity))
        })
    }

    /// A value that has the same bits as `value` if `winner` is the latest step to have won.
    pub fn resolve(&mut self, value: Value, winner: usize) -> Value {
        let resolved = self.simplify(value, winner, FOLD_DEPTH);
        // Each select that is carried along is resolved once for each step.
        if resolved != value && value.is(Opcode::LLVMSelect) {
            self.resolved.insert((value, winner), resolved);
        }
        resolved
    }

    fn simplify(&self, mut value: Value, winner: usize, depth: u32) -> Value {
        for _ in 0..=2 * MOST_STEPS {
            let truth = |holds: bool| value.ty().constant(holds.into());
            match self.roles.get(&value) {
                Some(&Role::Compare(step, polarity)) if winner <= step => return truth(polarity == (winner == step)),
                Some(&Role::Pick(step)) if winner <= step => return self.keys[winner],
                Some(&Role::Best(step)) if winner < step => return self.keys[winner],
                _ if depth == 0 => break,
                _ => {}
            }
            if !value.is(Opcode::LLVMSelect) {
                return self.fold(value, winner, depth - 1).unwrap_or(value);
            }
            if let Some(&known) = self.resolved.get(&(value, winner)) {
                return known;
            }
            let Some(condition) = self.simplify(value.operand(0), winner, depth - 1).constant_bits() else { break };
            value = value.operand(2 - condition as u32);
        }
        value
    }

    /// Folds NaN tests of keys, and integer arithmetic on what is known.
    fn fold(&self, value: Value, winner: usize, depth: u32) -> Option<Value> {
        use Opcode::*;
        let opcode = value.opcode()?;
        if !matches!(
            opcode,
            LLVMFCmp
                | LLVMZExt
                | LLVMSExt
                | LLVMTrunc
                | LLVMAdd
                | LLVMSub
                | LLVMMul
                | LLVMShl
                | LLVMAnd
                | LLVMOr
                | LLVMXor
        ) {
            return None;
        }
        let operands: Vec<Value> = value.operands().map(|operand| self.simplify(operand, winner, depth)).collect();
        if let Some((Op::Compare(_, outcomes), _)) = (opcode == LLVMFCmp).then(|| Op::of(value)).flatten() {
            let is_number = |operand: &Value| self.keys.contains(operand) || operand.constant_bits() == Some(0);
            let holds = outcomes == otherwise(Outcomes::empty());
            let is_nan_test = holds || outcomes == Outcomes::UNORDERED;
            return (is_nan_test && operands.iter().all(is_number)).then(|| value.ty().constant(holds.into()));
        }
        let decides =
            |operand: &&Value| matches!((opcode, operand.signed_constant()), (LLVMAnd, Some(0)) | (LLVMOr, Some(-1)));
        operands.iter().find(decides).copied().or_else(|| value.fold_with(&operands))
    }

    /// Whether `value` has the same bits as `wanted` if `winner` is the latest step to have won.
    fn equals(&mut self, value: Value, wanted: Value, winner: usize, fuel: &mut u32) -> bool {
        let value = if value == wanted { value } else { self.resolve(value, winner) };
        if value == wanted || *fuel == 0 || value.ty() != wanted.ty() {
            return value == wanted;
        }
        *fuel -= 1;
        let listing = self.listing;
        if let Some((position, original)) = listing.position(value).zip(listing.access(wanted)) {
            return value.is(Opcode::LLVMLoad)
                && !value.is_volatile_or_atomic()
                && listing.unchanged_since(position) == listing.unchanged_since(original.position)
                && (self.place(pointer_of(value), winner, FOLD_DEPTH) == Some(original.place)
                    || self.equals(pointer_of(value), pointer_of(wanted), winner, fuel));
        }
        // The seed may be loaded through a position that is known only at run time.
        let offset = |pointer: Value| pointer.is(Opcode::LLVMGetElementPtr).then(|| pointer.gep_offset()).flatten();
        if let Some((own, theirs)) = offset(value).zip(offset(wanted)) {
            let mut indexes = own.1.iter().zip(&theirs.1);
            return (own.0, own.1.len()) == (theirs.0, theirs.1.len())
                && indexes.all(|(own, theirs)| own.1 == theirs.1 && self.equals(own.0, theirs.0, winner, fuel))
                && self.equals(value.operand(0), wanted.operand(0), winner, fuel);
        }
        let Some(((op, own), (other, mut theirs))) = Op::of(value).zip(Op::of(wanted)) else { return false };
        if op != other || rounding::is_loose(self.listing.unit, value, op) {
            return false;
        }
        (0..=u32::from(value.is_commutative())).any(|turn| {
            if turn == 1 {
                theirs.swap(0, 1);
            }
            own.iter().zip(&theirs).all(|(&own, &theirs)| self.equals(own, theirs, winner, fuel))
        })
    }

    /// Where `pointer` points if `winner` is the latest step to have won.
    fn place(&mut self, pointer: Value, winner: usize, depth: u32) -> Option<Place> {
        let pointer = self.resolve(pointer, winner);
        let is_offset = depth > 0 && pointer.is(Opcode::LLVMGetElementPtr) && pointer.ty().is_pointer();
        let offset = is_offset.then(|| pointer.gep_offset()).flatten().and_then(|(constant, indexes)| {
            indexes.into_iter().try_fold(constant, |sum, (index, scale)| {
                sum.checked_add(self.resolve(index, winner).signed_constant()?.checked_mul(scale.signed_constant()?)?)
            })
        });
        match offset {
            Some(offset) => self.place(pointer.operand(0), winner, depth - 1)?.plus(offset),
            None => Some(self.listing.place(pointer)),
        }
    }
}
