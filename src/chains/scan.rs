//! Decides which ladders become a reduction, and where it goes.

use super::ladder::{Ladder, MOST_STEPS};
use super::listing::{Element, Listing, is_done};
use super::node::Node;
use super::results::{Payload, dependents, payload};
use super::site::{Candidate, Site};
use super::tree::Tree;
use super::{cost, ladder, overlap};
use crate::llvm::{Opcode, Stage, Value};
use crate::vector::{Extreme, Op, Order, Outcomes, Refusal, Target, Tie, Verdict, rounding, winner_cost};
use rustc_hash::FxHashSet;
use std::{collections::BTreeSet, ops::Range};

/// A ladder of fewer steps is no candidate. Eight keys take seven, or six where the first is spelled otherwise.
pub const FEWEST_STEPS: usize = 6;
/// How many steps at the start of a ladder may be left scalar, so that the rest is regular.
const MOST_IRREGULAR: usize = 2;
/// How many operations deep a value is computed ahead of its place.
const MOST_LATE: u32 = 4;
/// With fewer keys, LLVM's vectorizer does better on a loop of scans, by giving each scan a lane.
const FEWEST_KEYS_IN_A_LOOP: usize = 16;

/// How the seed takes part.
#[derive(Clone, Copy, PartialEq)]
pub enum Seed {
    /// It is the first lane.
    Lane,
    /// It is compared with the best lane.
    Apart(Value),
    /// The same, and the first lane is a key that cannot beat it. That rounds up the number of lanes.
    Padded(Value),
}

/// How the winner's lane is found.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    /// With x86's one instruction that finds the least of eight 16-bit lanes and its position, and else as `Bits`.
    Instruction,
    /// The lanes that equal the best become bits, and the zeros in front are counted.
    Bits,
    /// Their numbers are reduced, since NEON has no instruction that gathers bits.
    Numbers,
}

/// A ladder as a reduction.
pub struct Scan {
    pub target: Target,
    /// The keys, without a last extension.
    pub keys: Tree,
    /// That extension.
    pub extension: Option<Opcode>,
    pub pieces: Vec<Range<usize>>,
    pub seed: Seed,
    /// The order of the keys as the original has them.
    pub order: Order,
    /// How a key compares with the best when it wins.
    pub wins: Outcomes,
    pub extreme: Extreme,
    pub search: Search,
    /// The values that other code uses.
    pub results: Vec<(Value, Payload)>,
    /// The instructions that depend on the steps.
    pub inner: FxHashSet<Value>,
    /// Those and the keys, each after its operands: the fallback for NaNs.
    pub original: Vec<Value>,
    /// What the original computes further down, although it needs nothing of the ladder: the seed's payloads.
    pub late: Vec<Value>,
}

/// The candidates in a block.
pub fn find(site: &Site) -> Vec<Candidate<Scan>> {
    let (listing, mut found) = (site.listing, Vec::new());
    let (mut claimed, mut places): (FxHashSet<Value>, FxHashSet<usize>) = Default::default();
    for &compare in &listing.instructions {
        if ladder::ordering(compare).is_none() || claimed.contains(&compare) || is_done(compare) {
            continue;
        }
        let climb =
            |first, most| Ladder::climb(listing, first, most).filter(|ladder| ladder.compares.len() >= FEWEST_STEPS);
        let Some(mut ladder) = climb(first_step(listing, compare, &claimed), MOST_STEPS) else { continue };
        let compares = ladder.compares.clone();
        claimed.extend(&compares);
        let outcome = plan(site, &mut ladder).or_else(|refusal| {
            let parts = (1..=MOST_IRREGULAR).map(|skipped| (skipped, 0)).chain([(0, 1)]);
            let parts = parts.filter_map(|(head, tail)| climb(compares[head], compares.len() - head - tail));
            { parts }.find_map(|mut part| plan(site, &mut part).ok()).ok_or(refusal)
        });
        match outcome {
            Err(refusal) => found.push(Candidate::refused(compares[0], &refusal)),
            // Of two scans that share instructions or a place, the second waits for the next round.
            Ok((scan, position)) => {
                let is_own = |value: &Value| compares.contains(value) || !claimed.contains(value);
                if !scan.is_left_to_llvm(site) && scan.inner.iter().all(is_own) && places.insert(position) {
                    claimed.extend(&scan.inner);
                    found.push(Candidate::accepted(listing, compares[0], scan.verdict(), position, scan));
                }
            }
        }
    }
    found
}

/// The compare at which the ladder with `compare` starts. Where the best is a chain of mins, its compares may have
/// sunk into any order.
fn first_step(listing: &Listing, mut compare: Value, claimed: &FxHashSet<Value>) -> Value {
    let is_pick =
        |value: &Value| listing.position(*value).is_some() && matches!(Op::of(*value), Some((Op::Pick(..), _)));
    for _ in 0..MOST_STEPS {
        let Some(pick) = compare.operands().find(is_pick) else { break };
        let pair: Vec<Value> = pick.operands().collect();
        let is_earlier = |user: &Value| {
            listing.position(*user) > listing.position(compare).min(listing.position(pick))
                && ladder::ordering(*user).is_some()
                && user.operands().all(|operand| pair.contains(&operand))
                && !claimed.contains(user)
        };
        let users = pair.iter().filter(|operand| operand.opcode().is_some()).flat_map(|operand| operand.first_users(8));
        let Some(earlier) = { users }.find(is_earlier) else { break };
        compare = earlier;
    }
    compare
}

/// The reduction for `ladder`, and the position in front of which it goes.
fn plan(site: &Site, ladder: &mut Ladder) -> Result<(Scan, usize), Refusal> {
    let (listing, target) = (site.listing, site.target()?);
    let ordered = dependents(listing, ladder);
    let inner: FxHashSet<Value> = ordered.iter().copied().collect();
    let used: Vec<Value> =
        ordered.iter().copied().filter(|value| value.users().any(|user| !inner.contains(&user))).collect();
    let position = place(listing, ladder, &inner, &used);
    let floor = listing.unchanged_since(position);
    let results = used.into_iter().map(|result| Ok((result, payload(listing, ladder, result, &inner, floor)?)));
    let results = results.collect::<Result<Vec<_>, Refusal>>()?;
    let options = seeds(ladder).into_iter().map(|(seed, first)| with_seed(listing, target, ladder, seed, first, floor));
    let cheapest = options.min_by_key(|scan| scan.price(listing)).ok_or(Refusal::Scattered)?;
    let mut scan = Scan { results, inner, ..cheapest };
    scan.move_to(listing, position, &ordered)?;
    scan.check_lanes(listing, position)?;
    Target::permits(listing.unit, listing.block)?;
    Ok((scan, position))
}

/// The keys of `ladder` as vectors, with `first` in front of its steps'. It has no results yet.
fn with_seed(
    listing: &Listing,
    target: Target,
    ladder: &Ladder,
    seed: Seed,
    first: Option<Value>,
    floor: usize,
) -> Scan {
    let (extension, lanes) = without_extension(first.into_iter().chain(ladder.keys[1..].iter().copied()).collect());
    let mut keys = Tree::new(listing, &lanes, floor);
    let short = keys.lane_for(keys.lane);
    // Under an extension of its own, the root would need two.
    keys.is_short &= extension.is_none() || short == keys.lane;
    let extension = extension.or((short != keys.lane).then_some(Opcode::LLVMSExt));
    keys.lane = keys.lane_for(keys.lane);
    let bits = cost::vector_bits(&target, lanes.len() as u32 * keys.lane.bits());
    let pieces = cost::even_pieces(lanes.len(), cost::width(lanes.len(), bits / keys.lane.bits()));
    let search = match target.family.handles_masks {
        // Whatever has wide vectors has SSE4.1.
        true if keys.lane.bits() <= 16 && pieces[0].len() >= 8 && target.vector_bits > 128 => Search::Instruction,
        true => Search::Bits,
        false => Search::Numbers,
    };
    let order = if ladder.order == Order::Either { Order::Unsigned } else { ladder.order };
    let (wins, extreme, (results, inner, original, late)) = (ladder.wins, ladder.extreme(), Default::default());
    Scan { target, keys, extension, pieces, seed, order, wins, extreme, search, results, inner, original, late }
}

/// Whether `value` is ready or can be computed from what is. Adds the instructions that this takes to `late`.
fn is_computable(value: Value, is_ready: &impl Fn(Value) -> bool, late: &mut Vec<Value>, depth: u32) -> bool {
    if is_ready(value) || late.contains(&value) {
        return true;
    }
    let is_exact = Op::of(value).is_some_and(|(op, _)| !op.is_float_arithmetic());
    let is_computable = depth > 0
        && is_exact
        && value.is_speculatable()
        && value.operands().all(|operand| is_computable(operand, is_ready, late, depth - 1));
    late.extend(is_computable.then_some(value));
    is_computable
}

/// The position behind the ladder, or of the first effect or use of a result behind its keys.
fn place(listing: &Listing, ladder: &Ladder, inner: &FxHashSet<Value>, results: &[Value]) -> usize {
    let behind = inner.iter().filter_map(|&value| listing.position(value)).max().map(|last| last + 1);
    let keys = ladder.keys.iter().filter_map(|&key| listing.position(key)).max().unwrap_or(0);
    let effect = listing.effects[listing.effects.partition_point(|&effect| effect <= keys)..].first().copied();
    let users = results.iter().flat_map(|result| result.users());
    let users = users.filter(|user| !inner.contains(user) && !user.is(Opcode::LLVMPHI));
    let users = users.filter_map(|user| listing.position(user));
    users.chain(behind).chain(effect).min().unwrap_or(listing.instructions.len() - 1)
}

/// The ways for the seed to take part, each with the lane that goes in front of the steps' keys.
fn seeds(ladder: &Ladder) -> Vec<(Seed, Option<Value>)> {
    let (seed, extreme) = (ladder.keys[0], ladder.extreme());
    let mut options = vec![(Seed::Apart(seed), None)];
    if ladder.compares.len() == MOST_STEPS {
        return options;
    }
    options.insert(0, (Seed::Lane, Some(seed)));
    let padding = match Op::of(seed) {
        Some((Op::Pick(order, own), operands)) if order == ladder.order && own == extreme => Some(operands[0]),
        _ => ladder::kept_key(seed, extreme).map(|kept| kept.0),
    };
    options.splice(1..1, padding.map(|key| (Seed::Padded(seed), Some(key))));
    options
}

/// Narrow lanes are ordered as their extensions are, and more of them fit a vector.
fn without_extension(lanes: Vec<Value>) -> (Option<Opcode>, Vec<Value>) {
    let extends = |&opcode: &Opcode| {
        lanes.iter().all(|lane| lane.is(opcode) && lane.operand(0).ty() == lanes[0].operand(0).ty())
            && lanes[0].operand(0).ty().is_lane()
    };
    match [Opcode::LLVMZExt, Opcode::LLVMSExt].into_iter().find(extends) {
        Some(opcode) => (Some(opcode), lanes.iter().map(|lane| lane.operand(0)).collect()),
        None => (None, lanes),
    }
}

impl Scan {
    /// Finds what the fallback copies, and what must be computed earlier, for the scan to go in front of `position`.
    fn move_to(&mut self, listing: &Listing, position: usize, ordered: &[Value]) -> Result<(), Refusal> {
        let members: BTreeSet<usize> =
            self.trees().flat_map(|tree| &tree.members).filter_map(|&member| listing.position(member)).collect();
        let members: Vec<Value> = members.into_iter().map(|position| listing.instructions[position]).collect();
        if members.iter().any(|member| self.inner.contains(member)) {
            return Err(Refusal::Escapes);
        }
        self.original = [&members[..], ordered].concat();
        let (copied, mut late): (FxHashSet<Value>, _) = (self.original.iter().copied().collect(), Vec::new());
        let is_ready = |value: Value| !self.inner.contains(&value) && listing.is_available(value, position);
        let is_current = |value: &Value| {
            let floor = listing.position(*value).map(|own| listing.unchanged_since(own));
            !value.reads_memory() || floor == Some(listing.unchanged_since(position))
        };
        let mut operands =
            self.original.iter().flat_map(|value| value.operands()).filter(|operand| !copied.contains(operand));
        let mut can_be_had = |value| is_computable(value, &is_ready, &mut late, MOST_LATE);
        let has_inputs =
            self.inputs().all(is_ready) && operands.all(&mut can_be_had) && self.seed_payloads().all(can_be_had);
        if !(has_inputs && self.original.iter().all(is_current)) {
            return Err(Refusal::Interrupted);
        }
        let is_shared =
            |&member: &Value| rounding::is_shared_product(listing.unit, member, |user| !copied.contains(&user));
        if self.trees().any(|tree| tree.is_loose) || members.iter().any(is_shared) {
            return Err(Refusal::LooseLanes);
        }
        self.late = late;
        Ok(())
    }

    /// Whether the vectors may be loaded at `position`, and gain.
    fn check_lanes(&self, listing: &Listing, position: usize) -> Result<(), Refusal> {
        let price = self.price(listing);
        Err(if self.keys.streams().any(|loads| overlap::is_just_stored(listing, loads)) {
            Refusal::JustStored
        } else if self.target.is_sanitized && self.keys.has_gaps() {
            Refusal::SanitizedGaps
        } else if self.order == Order::Float && !listing.can_fork(position) {
            Refusal::StackSlot
        } else if cost::scalar(listing, self.original.iter().copied()) >= price + price / 8 {
            return Ok(());
        } else if matches!(self.keys.root(), Node::Gather(_)) {
            Refusal::Scattered
        } else {
            Refusal::NoFaster
        })
    }

    /// The cost of computing the keys, reducing them and finding the winner.
    fn price(&self, listing: &Listing) -> u32 {
        let (bits, lanes, vectors) = (self.keys.lane.bits(), self.pieces[0].len() as u32, self.pieces.len() as u32);
        // With a flip of each operand's sign bits, which the cost model leaves out, 64-bit keys never gain.
        let flips = bits == 64 && self.target.cheaper_order(self.lane_order(), 64) != self.lane_order();
        let min = if flips { 16 } else { self.target.min_cost(self.lane_order(), bits).min(16) };
        let seed = if self.seed == Seed::Lane { 0 } else { 3 };
        cost::vector(listing, &self.target, &self.keys, &self.pieces) + winner_cost(min, bits, lanes, vectors) + seed
    }

    /// The order of the lanes of `keys`.
    pub fn lane_order(&self) -> Order {
        if self.extension == Some(Opcode::LLVMZExt) { Order::Unsigned } else { self.order }
    }

    /// Whether the last of equal keys wins.
    pub fn takes_last(&self) -> bool {
        self.wins.contains(Outcomes::EQUAL)
    }

    /// The same as a tie rule.
    pub fn tie(&self) -> Tie {
        if self.takes_last() { Tie::Last } else { Tie::First }
    }

    /// The number of lanes.
    pub fn count(&self) -> usize {
        self.pieces.last().map_or(0, |last| last.end)
    }

    fn trees(&self) -> impl Iterator<Item = &Tree> {
        let payloads = self.results.iter().filter_map(|(_, payload)| match payload {
            Payload::Lane(tree) | Payload::SeedOr(_, tree) | Payload::FloatBest(tree, _) => Some(tree),
            Payload::Best => None,
        });
        payloads.chain([&self.keys])
    }

    /// The scalar values that the reduction is computed from.
    fn inputs(&self) -> impl Iterator<Item = Value> {
        let seed = if let Seed::Apart(seed) | Seed::Padded(seed) = self.seed { Some(seed) } else { None };

        self.trees().flat_map(Tree::inputs).chain(seed)
    }

    fn seed_payloads(&self) -> impl Iterator<Item = Value> {
        self.results.iter().filter_map(|result| match result.1 {
            Payload::SeedOr(seed, _) | Payload::FloatBest(_, Some(seed)) => Some(seed),
            _ => None,
        })
    }

    /// Whether LLVM's vectorizer is still to come and may take the loop around the scan, which needs no reduction at
    /// all. If it does not, the scan is found again after it.
    fn is_left_to_llvm(&self, site: &Site) -> bool {
        let (listing, unit) = (site.listing, site.listing.unit);
        let innermost = || unit.loops_around(listing.block).next().filter(|around| around.is_innermost());
        let Some(around) = (site.stage == Stage::BeforeVectorizers).then(innermost).flatten() else { return false };
        let moves = |loads: &[Element]| around.defines(loads[0].instruction.operand(0));
        let is_short = self.count() < FEWEST_KEYS_IN_A_LOOP && self.search != Search::Instruction;
        listing.barriers.len() == 1 && (is_short || !self.keys.streams().any(moves))
    }

    fn verdict(&self) -> Verdict {
        let (which, letter) = (if self.takes_last() { "last" } else { "first" }, self.lane_order().letter());
        Verdict::Rewritten {
            recognized: format!("{which} {} of {} {letter}{}", self.extreme, self.count(), self.keys.lane.bits()),
            strategy: "reduction".into(),
            lanes: self.pieces[0].len() as u32,
            boundaries: Vec::new(),
        }
    }
}
