//! Chains: loads and stores at constant distances from one base, in straight-line code.
//!
//! Two rewrites share one numbering of a block (`listing`) and one way to see scalars as lanes (`tree`):
//!
//! - Stores to neighbouring bytes (`runs`) become wide stores (`merge`), behind a check if need be (`overlap`).
//! - The compares of an unrolled scan (`ladder`) become a reduction (`scan`), from which its `results` follow.
//!
//! Only `emit` changes code, and it cannot refuse. `docs/chains.md` says why the rewrites are sound.

mod cost;
mod emit;
mod ladder;
mod listing;
mod merge;
mod narrow;
mod overlap;
mod refusal;
mod results;
mod runs;
mod scan;
mod tree;

use crate::emit::flow::REWRITTEN;
use crate::llvm::{Block, Location, Opcode, Stage, Unit, Value};
use crate::pass::{Outcome, contained};
use crate::report::{Finding, Kind, Verdict};
use crate::target::Target;
use listing::Listing;
use refusal::Refusal;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;

/// A rewrite can clear the way for another. Going on until none does makes a second run change nothing.
const MOST_ROUNDS: u32 = 8;

/// Rewrites the chains of one function.
pub fn rewrite(unit: &Unit, stage: Stage, outcome: &mut Outcome) {
    if outcome.changed {
        unit.invalidate();
    }
    let finders: [Finder; 2] = [(has_ladder, scan::find), (has_stores, merge::find)];
    // Merging a loop's body would hide the loop from LLVM's vectorizer.
    let finders = &finders[..if stage == Stage::BeforeVectorizers { 1 } else { 2 }];
    let target = OnceCell::new();
    for &(filter, search) in finders {
        let mut settled = FxHashSet::default();
        for _ in 0..MOST_ROUNDS {
            let mut rewrites = Vec::new();
            for block in unit.blocks() {
                if settled.contains(&block) || !filter(block) {
                    continue;
                }
                let mut found = find(unit, block, stage, &target, search);
                // What stays refused is found again in the next round, and a scan again after the vectorizers.
                let is_settled = found.iter().all(|candidate| candidate.rewrite.is_none());
                settled.extend(is_settled.then_some(block));
                found
                    .retain(|candidate| candidate.rewrite.is_some() || is_settled && stage != Stage::BeforeVectorizers);
                outcome.findings.extend(found.iter().map(|candidate| candidate.announce(unit)));
                rewrites.extend(found.into_iter().filter_map(|candidate| candidate.rewrite));
            }
            if rewrites.is_empty() {
                break;
            }
            unit.prepare_to_change();
            emit::all(rewrites);
            outcome.changed = true;
            unit.invalidate();
        }
    }
}

/// A cheap test of a block, and the search of those that pass it.
type Finder = (fn(Block) -> bool, Search);
type Search = fn(&Site) -> Vec<Candidate>;

fn has_ladder(block: Block) -> bool {
    let is_compare = |value: &Value| matches!(value.opcode(), Some(Opcode::LLVMICmp | Opcode::LLVMFCmp));
    block.instructions().filter(is_compare).nth(scan::FEWEST_STEPS - 1).is_some()
}

fn has_stores(block: Block) -> bool {
    block.instructions().filter(|value| value.is(Opcode::LLVMStore)).nth(1).is_some()
}

fn find(
    unit: &Unit,
    block: Block,
    stage: Stage,
    target: &OnceCell<Result<Target, Refusal>>,
    search: Search,
) -> Vec<Candidate> {
    // The scalar copies that a vectorizer keeps of a loop run a few times at most.
    let is_copy = || {
        let innermost = unit.loops_around(block).next();
        innermost.is_some_and(|around| around.property("llvm.loop.isvectorized") == Some(1))
            || unit.loops_around(block).any(|around| around.property(REWRITTEN).is_some())
    };
    // Elsewhere that is asked last, since it takes the function's loops.
    if block.terminator().metadata("llvm.loop").is_some() && is_copy() {
        return Vec::new();
    }
    let found = match contained(|| Some(Ok(search(&Site { listing: &Listing::new(unit, block), stage, target })))) {
        Some(Err(fault)) => {
            let verdict = Verdict::Refused { reason: fault.to_string() };
            vec![Candidate { block, location: block.terminator().location(), verdict, rewrite: None }]
        }
        found => found.and_then(Result::ok).unwrap_or_default(),
    };
    if found.is_empty() || !unit.is_reachable(block) || is_copy() { Vec::new() } else { found }
}

/// A block that is being searched.
struct Site<'a> {
    listing: &'a Listing<'a>,
    stage: Stage,
    target: &'a OnceCell<Result<Target, Refusal>>,
}

impl Site<'_> {
    fn target(&self) -> Result<Target, Refusal> {
        self.target.get_or_init(|| Ok(Target::of(self.listing.unit)?)).clone()
    }

    fn is_x86(&self) -> bool {
        self.listing.unit.triple().starts_with("x86")
    }

    /// Whether neither the author nor a profile has asked for the block to stay as it is.
    fn permits(&self) -> Result<(), Refusal> {
        Ok(Target::permits(self.listing.unit, self.listing.block)?)
    }
}

/// What a chain becomes.
enum Rewrite {
    Merge(merge::Merge),
    Scan(scan::Scan),
}

/// A rewrite, and the instruction in front of which it goes.
struct Placed {
    rewrite: Rewrite,
    anchor: Value,
    position: usize,
    location: Option<Location>,
}

/// A chain and what is to become of it.
struct Candidate {
    block: Block,
    location: Option<Location>,
    verdict: Verdict,
    rewrite: Option<Placed>,
}

impl Candidate {
    fn accepted(listing: &Listing, first: Value, verdict: Verdict, position: usize, rewrite: Rewrite) -> Self {
        let (location, anchor) = (first.location(), listing.instructions[position]);
        Self { block: listing.block, location, verdict, rewrite: Some(Placed { rewrite, anchor, position, location }) }
    }

    fn refused(listing: &Listing, first: Value, refusal: &Refusal) -> Self {
        let verdict = Verdict::Refused { reason: refusal.to_string() };
        Self { block: listing.block, location: first.location(), verdict, rewrite: None }
    }

    fn announce(&self, unit: &Unit) -> Finding {
        Finding::announce(unit, Kind::Chain, self.block, self.location, self.verdict.clone())
    }
}
