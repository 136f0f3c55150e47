//! Decides which ladders become a reduction, and how each of their results follows from the winner's position.

use super::ladder::{self, Ladder, MOST_STEPS};
use super::listing::{Listing, is_done};
use super::tree::{Node, Tree};
use super::{Candidate, Refusal, Rewrite, Site, cost};
use crate::expr::{Extreme, Op, Order, Outcomes};
use crate::llvm::{Opcode, Stage, Value};
use crate::report::Verdict;
use crate::target::Target;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// A ladder of fewer steps is no candidate. Eight keys take seven, or six where the first is spelled otherwise.
pub const FEWEST_STEPS: usize = 6;
/// How many steps at the start of a ladder may be left scalar, so that the rest is regular.
const MOST_IRREGULAR: usize = 2;
/// How far an instruction of a ladder may be from a step.
const DEEPEST: u32 = 24;
/// How many operations deep a value is computed ahead of its place.
const MOST_LATE: u32 = 4;
/// LLVM's vectorizer takes a loop over records of up to this many fields.
const MOST_INTERLEAVED: usize = 8;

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
pub fn find(site: &Site) -> Vec<Candidate> {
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
            Err(refusal) => found.push(Candidate::refused(listing, compares[0], &refusal)),
            // Of two scans that share instructions or a place, the second waits for the next round.
            Ok((scan, position)) => {
                let is_own = |value: &Value| compares.contains(value) || !claimed.contains(value);
                if !scan.is_left_to_llvm(site) && scan.inner.iter().all(is_own) && places.insert(position) {
                    claimed.extend(&scan.inner);
                    found.push(Candidate::accepted(
                        listing,
                        compares[0],
                        scan.verdict(),
                        position,
                        Rewrite::Scan(scan),
                    ));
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
        let users =
            pair.iter().filter(|operand| operand.opcode().is_some()).flat_map(|operand| operand.users().take(8));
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
    let results: Vec<Value> =
        ordered.iter().copied().filter(|value| value.users().any(|user| !inner.contains(&user))).collect();
    let position = place(listing, ladder, &inner, &results);
    let floor = listing.unchanged_since(position);

    let order = if ladder.order == Order::Either { Order::Unsigned } else { ladder.order };
    let results = results.into_iter().map(|result| Ok((result, payload(listing, ladder, result, &inner, floor)?)));
    let results = results.collect::<Result<Vec<_>, Refusal>>()?;
    let options = seeds(ladder).into_iter().map(|(seed, first)| {
        let lanes: Vec<Value> = first.into_iter().chain(ladder.keys[1..].iter().copied()).collect();
        let (extension, lanes) = without_extension(lanes);
        let mut keys = Tree::new(listing, &lanes, floor);
        let short = keys.lane_for(keys.lane);
        // Under an extension of its own, the root would need two.
        keys.is_short &= extension.is_none() || short == keys.lane;
        let extension = extension.or((short != keys.lane).then_some(Opcode::LLVMSExt));
        keys.lane = keys.lane_for(keys.lane);
        let bits = cost::vector_bits(listing, &target, lanes.len() as u32 * keys.lane.bits());
        let pieces = cost::even_pieces(lanes.len(), cost::width(lanes.len(), bits / keys.lane.bits()));
        let order = if extension == Some(Opcode::LLVMZExt) { Order::Unsigned } else { order };
        let price = price(listing, &target, &keys, &pieces, order) + if seed == Seed::Lane { 0 } else { 3 };
        (price, seed, extension, keys, pieces)
    });
    let (price, seed, extension, keys, pieces) = options.min_by_key(|option| option.0).ok_or(Refusal::Scattered)?;
    let is_short = keys.lane.bits() <= 16 && pieces[0].len() >= 8;
    let search = match listing.unit.triple().starts_with("x86") {
        // Whatever has wide vectors has SSE4.1.
        true if is_short && target.vector_bits > 128 => Search::Instruction,
        true => Search::Bits,
        false => Search::Numbers,
    };
    let (wins, extreme) = (ladder.wins, ladder.extreme());
    let mut scan = Scan {
        keys,
        extension,
        pieces,
        seed,
        order,
        wins,
        extreme,
        search,
        results,
        inner,
        original: Vec::new(),
        late: Vec::new(),
    };

    let mut members: Vec<usize> =
        scan.trees().flat_map(|tree| &tree.members).filter_map(|&member| listing.position(member)).collect();
    members.sort_unstable();
    members.dedup();
    let members: Vec<Value> = members.into_iter().map(|position| listing.instructions[position]).collect();
    if members.iter().any(|member| scan.inner.contains(member)) {
        return Err(Refusal::Escapes);
    }
    scan.original = [&members[..], &ordered].concat();
    let copied: FxHashSet<Value> = scan.original.iter().copied().collect();
    let is_ready = |value: Value| !scan.inner.contains(&value) && listing.is_available(value, position);
    let mut late = Vec::new();
    let is_current = |value: &Value| {
        !value.reads_memory() || listing.position(*value).is_some_and(|own| listing.unchanged_since(own) == floor)
    };
    let mut operands =
        scan.original.iter().flat_map(|value| value.operands()).filter(|operand| !copied.contains(operand));
    let mut can_be_had = |value| is_computable(value, &is_ready, &mut late, MOST_LATE);
    let has_inputs =
        scan.inputs().all(is_ready) && operands.all(&mut can_be_had) && scan.seed_payloads().all(can_be_had);
    if !(has_inputs && scan.original.iter().all(is_current)) {
        return Err(Refusal::Interrupted);
    }
    scan.late = late;
    if scan.trees().any(|tree| tree.is_loose) {
        return Err(Refusal::Rounding);
    }
    if target.is_sanitized && scan.keys.has_gaps() {
        return Err(Refusal::Sanitized);
    }
    if scan.order == Order::Float && !listing.can_fork(position) {
        return Err(Refusal::StackSlot);
    }
    if cost::scalar(listing, scan.original.iter().copied()) < price + price / 8 {
        let gathers = matches!(scan.keys.root(), Node::Gather(_));
        return Err(if gathers { Refusal::Scattered } else { Refusal::Unprofitable });
    }
    site.permits()?;
    Ok((scan, position))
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

/// The cost of computing the keys, reducing them and finding the winner.
fn price(listing: &Listing, target: &Target, keys: &Tree, pieces: &[Range<usize>], order: Order) -> u32 {
    let (min, count) = (target.min_cost(order, keys.lane.bits()).min(16), pieces.len() as u32);
    let rounds = if keys.lane.bits() <= 16 && min == 1 { 2 } else { pieces[0].len().ilog2() };
    cost::vector(listing, target, keys, pieces) + count * (min + 3) + rounds * (min + 1)
}

/// The steps, what selects by them, and what lies in between, each after its operands. Selects may have sunk into
/// later blocks.
fn dependents(listing: &Listing, ladder: &Ladder) -> Vec<Value> {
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
                pending.extend(value.users().take(DEEPEST as usize));
            }
            next += 1;
        }
    }
    walk.ordered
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

fn payload(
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

impl Scan {
    /// The order of the lanes of `keys`.
    pub fn lane_order(&self) -> Order {
        if self.extension == Some(Opcode::LLVMZExt) { Order::Unsigned } else { self.order }
    }

    /// Whether the last of equal keys wins.
    pub fn takes_last(&self) -> bool {
        self.wins.contains(Outcomes::EQUAL)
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
        let moves = |loads: &[super::listing::Access]| around.defines(loads[0].instruction.operand(0));
        listing.barriers.len() == 1 && (self.count() <= MOST_INTERLEAVED || !self.keys.streams().any(moves))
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
