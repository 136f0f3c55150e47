//! Decides which runs of stores become wide, and behind which checks.

use super::listing::Listing;
use super::overlap::Check;
use super::runs::{FEWEST_LANES, Run, Source};
use super::site::{Candidate, Site};
use super::{cost, overlap, runs};
use crate::llvm::{Stage, Value};
use crate::vector::{Refusal, Target, Verdict};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The most interleaved runs that move together, such as the two of a swap.
const MOST_RUNS: usize = 4;
/// How often a run is cut at something in its way.
const MOST_CUTS: u32 = 4;
/// Two subtractions, a compare and a branch, of which the last two fuse.
const CHECK_COST: u32 = 3;

/// Runs that become wide stores at the place of their last store.
pub struct Merge {
    pub target: Target,
    pub runs: Vec<Run>,
    /// The lanes of each wide store of each run.
    pub pieces: Vec<Vec<Range<usize>>>,
    /// If one fails, the fallback runs.
    pub checks: Vec<Check>,
    /// The stores and what only they need, in order: the fallback.
    pub moved: Vec<Value>,
}

/// The candidates in a block.
pub fn find(site: &Site) -> Vec<Candidate<Merge>> {
    let (listing, mut found, mut floor) = (site.listing, Vec::new(), 0);
    for &barrier in &listing.barriers {
        let index = |position| listing.effects.partition_point(|&effect| effect < position);
        let stores = &listing.effects[index(floor)..index(barrier)];
        if stores.len() > 1 {
            let mut runs = due(site, stores, floor).into_iter().peekable();
            while let Some(first) = runs.next() {
                let (end, mut group) = (first.extent().end, vec![first]);
                while let Some(run) = runs.next_if(|run| group.len() < MOST_RUNS && run.extent().start < end) {
                    group.push(run);
                }
                decide(site, group, floor, 0, &mut found);
            }
        }
        floor = barrier + 1;
    }
    found
}

/// The runs to merge at this stage. Most wait for LLVM's vectorizers, from which they would hide a loop. The pieces of
/// an integer cannot wait, or each would get a lane and a shift of its own.
fn due(site: &Site, stores: &[usize], floor: usize) -> Vec<Run> {
    let mut runs = runs::find(site.listing, stores, floor);
    runs.retain(|run| site.stage != Stage::BeforeVectorizers || matches!(run.source, Source::Slices(_)));
    runs
}

/// Why some runs stay scalar, and the position of the access that is in their way.
struct Obstacle(Refusal, Option<usize>);

impl From<Refusal> for Obstacle {
    fn from(refusal: Refusal) -> Self {
        Self(refusal, None)
    }
}

/// Tries `runs` together, then one by one, then the parts on either side of an obstacle.
fn decide(site: &Site, runs: Vec<Run>, floor: usize, cuts: u32, found: &mut Vec<Candidate<Merge>>) {
    let listing = site.listing;
    let (first, end) = (listing.instructions[runs[0].extent().start], runs.iter().map(|run| run.extent().end).max());
    let position = end.unwrap_or(0);
    let target = match site.target() {
        Ok(target) => target,
        Err(refusal) => {
            return found.extend(
                runs.iter()
                    .filter(|run| is_notable(run))
                    .map(|run| Candidate::refused(listing.instructions[run.extent().start], &refusal)),
            );
        }
    };
    let mut merge = Merge { target, runs, pieces: Vec::new(), checks: Vec::new(), moved: Vec::new() };
    let Err(Obstacle(refusal, blocker)) = merge.plan(site, position) else {
        let verdict = merge.verdict();
        return found.push(Candidate::accepted(listing, first, verdict, position, merge));
    };
    if merge.runs.len() > 1 {
        return merge.runs.into_iter().for_each(|run| decide(site, vec![run], floor, cuts, found));
    }
    let (run, before) = (&merge.runs[0], found.len());
    if let Some(blocker) = blocker.filter(|blocker| cuts < MOST_CUTS && run.extent().contains(blocker)) {
        let mut positions: Vec<usize> = run.stores.iter().map(|store| store.position).collect();
        positions.sort_unstable();
        let (early, late) = positions.split_at(positions.partition_point(|&position| position < blocker));
        for part in [early, late].into_iter().flat_map(|part| due(site, part, floor)) {
            decide(site, vec![part], floor, cuts + 1, &mut *found);
        }
    }
    if is_notable(run) && cuts == 0 && found.len() == before && refusal != Refusal::NoFaster {
        found.push(Candidate::refused(first, &refusal));
    }
}

/// Ordinary code is full of neighbouring stores, so only what looks like an element-wise chain gets a remark.
fn is_notable(run: &Run) -> bool {
    run.stores.len() >= FEWEST_LANES && !run.streams().is_empty() && run.stores[0].value.ty() == run.lane()
}

impl Merge {
    /// Fills in everything but the runs. `end` is the position of the last store.
    fn plan(&mut self, site: &Site, end: usize) -> Result<(), Obstacle> {
        let (listing, target) = (site.listing, self.target);
        let mut wide = 0;
        for run in &self.runs {
            let count = (run.bytes() / i64::from(run.lane().bytes())) as usize;
            // The back end joins narrow copies anyway, and a loop pays for wide registers once.
            let bits = match run.source {
                Source::Computed(_) if !listing.repeats() => cost::vector_bits(&target, 8 * run.bytes() as u32),
                _ => target.vector_bits,
            };
            let most = bits / run.lane().bits();
            // NEON takes a vector of two narrow lanes apart again, and its back end merges such a pair well by itself.
            let least = if run.lane().bits() <= 16 { 4 } else { 1 };
            let pieces = cost::pieces(count, cost::width(count, most), least);
            let is_scalar = matches!(run.source, Source::Packed | Source::Slices(_));
            let is_awkward = count < least && !is_scalar && !target.family.handles_masks;
            if pieces.len() >= run.stores.len() || is_awkward {
                return Err(Refusal::NoFaster.into());
            }
            wide += pieces.len() as u32;
            wide += match &run.source {
                Source::Computed(tree) if tree.is_loose => return Err(Refusal::LooseLanes.into()),
                Source::Computed(tree) if target.is_sanitized && tree.has_gaps() => {
                    return Err(Refusal::SanitizedGaps.into());
                }
                Source::Computed(tree) => cost::vector(listing, &target, tree, &pieces),
                Source::Copy(_) => pieces.len() as u32,
                Source::Slices(slices) => u32::from(slices.shift != 0) + u32::from(slices.is_reversed),
                Source::Packed | Source::Elements(..) => 0,
            };
            self.pieces.push(pieces);
        }
        let moved = self.find_moved(listing)?;
        let narrow = cost::scalar(listing, self.moved.iter().copied());
        self.checks = overlap::checks(listing, &self.runs)?;
        // A fallback doubles the code, so it takes a clear gain.
        let checked = (wide + CHECK_COST * self.checks.len() as u32) * 3 / 2;
        if narrow <= if self.checks.is_empty() { wide } else { checked } {
            return Err(Refusal::NoFaster.into());
        }
        if let Some(blocker) = overlap::blocker(listing, &self.runs, &moved, end) {
            return Err(Obstacle(Refusal::Blocked, Some(blocker)));
        }
        if self.runs.iter().flat_map(Run::streams).any(|loads| overlap::is_just_stored(listing, loads)) {
            return Err(Refusal::JustStored.into());
        }
        if !self.checks.is_empty() && !listing.can_fork(end) {
            return Err(Refusal::StackSlot.into());
        }
        Ok(Target::permits(listing.unit, listing.block)?)
    }

    /// Finds the members that nothing else uses. The others stay where they are.
    fn find_moved(&mut self, listing: &Listing) -> Result<FxHashSet<Value>, Refusal> {
        let stores = self.runs.iter().flat_map(|run| &run.stores).map(|store| store.instruction);
        let members = self.runs.iter().flat_map(Run::members).chain(stores);
        let mut positions: Vec<usize> = members.filter_map(|member| listing.position(member)).collect();
        positions.sort_unstable();
        positions.dedup();
        // The wide form also uses its inputs, and the addresses of the stores.
        let mut inputs = FxHashSet::default();
        for run in &self.runs {
            inputs.extend(run.stores.iter().map(|store| store.instruction.operand(1)));
            match &run.source {
                Source::Computed(tree) => inputs.extend(tree.inputs()),
                Source::Copy(loads) => inputs.extend(loads.iter().map(|load| load.instruction.operand(0))),
                Source::Elements(vector, _) => inputs.extend([*vector]),
                Source::Slices(slices) => inputs.extend([slices.whole]),
                Source::Packed => inputs.extend(run.stores.iter().map(|store| store.value)),
            }
        }
        let mut moved = FxHashSet::default();
        for member in positions.into_iter().rev().map(|position| listing.instructions[position]) {
            if !inputs.contains(&member) && member.users().all(|user| moved.contains(&user)) {
                moved.insert(member);
                self.moved.push(member);
            } else if member.fast_math().fuses {
                // With one user less, a product may be fused into a sum elsewhere.
                return Err(Refusal::LooseLanes);
            }
        }
        self.moved.reverse();
        Ok(moved)
    }

    fn verdict(&self) -> Verdict {
        let describe = |run: &Run| {
            let (count, bytes) = (run.stores.len(), run.bytes());
            match &run.source {
                Source::Slices(slices) => {
                    let first = if slices.is_reversed { "highest" } else { "lowest" };
                    format!("{count} pieces of one integer, the {first} first")
                }
                Source::Packed => format!("{count} stores that fill {bytes} bytes"),
                Source::Copy(_) => format!("copy of {count} fields, {bytes} bytes"),
                Source::Elements(..) => format!("vector stored in {count} parts"),
                Source::Computed(_) => format!("element-wise run of {count} {}", run.lane()),
            }
        };
        Verdict::Rewritten {
            recognized: self.runs.iter().map(describe).collect::<Vec<_>>().join(" and "),
            strategy: if self.checks.is_empty() { "merge" } else { "merge behind an overlap check" }.into(),
            lanes: self.pieces[0][0].len() as u32,
            boundaries: Vec::new(),
        }
    }
}
