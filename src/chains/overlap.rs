//! Whether the accesses of some runs may all move down to the last store, loads first.
//!
//! That exchanges a store with each load of the runs that came after it, with stores of other runs, and with whatever
//! else stands in between. The first two are tested at run time if need be; the third must be proved harmless.

use super::listing::{Element, Listing, pointer_of};
use super::runs::Run;
use crate::llvm::{Opcode, Value};
use crate::vector::{Refusal, narrow_stores};
use rustc_hash::FxHashSet;
use std::ops::RangeInclusive;

/// The most accesses of other code that a chain moves across, which keeps the time linear.
const MOST_BYSTANDERS: usize = 64;
/// How many accesses back a store may still be on its way to the cache.
const STORES_IN_FLIGHT: usize = 32;

/// A test at run time: the wide form is wrong only if the address of `store` less that of `other` is in `conflicts`.
#[derive(Debug)]
pub struct Check {
    pub store: Element,
    pub other: Element,
    pub conflicts: RangeInclusive<i64>,
}

/// The checks under which the loads of `runs` may come first, and then their stores, run by run.
pub fn checks(listing: &Listing, runs: &[Run]) -> Result<Vec<Check>, Refusal> {
    let mut checks: Vec<Check> = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let (stores, store) = (&run.stores, run.stores[0]);
        for others in runs.iter().flat_map(Run::streams).chain(runs[..index].iter().map(|run| &run.stores[..])) {
            let other = others[0];
            let exchanged = stores.iter().flat_map(|store| {
                others.iter().filter(|other| store.position < other.position).map(move |other| (store, other))
            });
            if store.place.base == other.place.base {
                if { exchanged }.any(|(store, other)| store.overlaps(other)) {
                    return Err(Refusal::FeedsItself);
                }
                continue;
            }
            // The distances between the two bases at which an exchanged pair shares a byte.
            let distances =
                exchanged.map(|(store, other)| (other.start() - store.end() + 1, other.end() - store.start() - 1));
            let Some((low, high)) = distances.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1))) else { continue };
            if kinds(others).into_iter().all(|other| are_apart(listing, stores, other)) {
                continue;
            }
            let bases = (store.place.base, other.place.base);
            let known = checks.iter().position(|check| (check.store.place.base, check.other.place.base) == bases);
            let (store, other) = known.map_or((store, other), |known| (checks[known].store, checks[known].other));
            let (low, high) = (low + store.start() - other.start(), high + store.start() - other.start());
            match known.map(|known| &mut checks[known].conflicts) {
                Some(conflicts) => *conflicts = low.min(*conflicts.start())..=high.max(*conflicts.end()),
                None => checks.push(Check { store, other, conflicts: low..=high }),
            }
        }
    }
    Ok(checks)
}

/// The position of an access that stays where it is, and that one of `runs` must not move across on its way to `end`.
pub fn blocker(listing: &Listing, runs: &[Run], moved: &FxHashSet<Value>, end: usize) -> Option<usize> {
    let streams: Vec<&[Element]> =
        runs.iter().flat_map(|run| run.streams().into_iter().chain([&run.stores[..]])).collect();
    let start = streams.iter().copied().flatten().map(|access| access.position).min()?;
    let between = &listing.accesses[listing.accesses.partition_point(|&position| position <= start)..];
    let bystanders = between.iter().take_while(|&&position| position < end);
    let bystanders = bystanders.filter(|&&position| !moved.contains(&listing.instructions[position]));
    let blocks = |position: usize| {
        let instruction = listing.instructions[position];
        let access = listing.access(instruction);
        let conflict =
            |stream: &&&[Element]| instruction.is(Opcode::LLVMStore) || stream[0].instruction.is(Opcode::LLVMStore);
        streams.iter().filter(conflict).any(|stream| {
            let mut earlier = stream.iter().filter(|own| own.position < position);
            match access.filter(|access| access.place.base == stream[0].place.base) {
                Some(access) => earlier.any(|own| own.overlaps(&access)),
                None => earlier.next().is_some() && !are_apart(listing, stream, instruction),
            }
        })
    };
    bystanders
        .enumerate()
        .find(|&(count, &position)| count == MOST_BYSTANDERS || blocks(position))
        .map(|found| *found.1)
}

/// Whether some of `loads` may read what a narrow store has just written, which a wide load cannot take from the store
/// buffer: earlier in the block, or in the last turn of a loop that loads the same elements again.
pub fn is_just_stored(listing: &Listing, loads: &[Element]) -> bool {
    let (start, pointer) =
        (loads.iter().map(|load| load.position).min().unwrap_or(0), pointer_of(loads[0].instruction));
    let earlier = listing.accesses[..listing.accesses.partition_point(|&position| position < start)].iter().rev();
    let earlier = earlier.take(STORES_IN_FLIGHT).map(|&position| listing.instructions[position]);
    let root = listing.unit.strip_offset(pointer).0;
    let around = listing.unit.loops_around(listing.block).next().filter(|around| !around.defines(root));
    let last_turn = around.into_iter().flat_map(|around| narrow_stores(around, pointer));
    let is_hit = |store: Value, may_be: bool| {
        let place = listing.place(pointer_of(store));
        let hits = |load: &Element| {
            (load.start()..load.end()).contains(&place.offset) && i64::from(store.operand(0).ty().bytes()) <= load.bytes
        };
        if place.base == loads[0].place.base { loads.iter().any(hits) } else { may_be }
    };
    let is_narrow = |store: &Value| store.is(Opcode::LLVMStore) && store.operand(0).ty().lanes().is_none();
    earlier.filter(is_narrow).any(|store| is_hit(store, false)) || { last_turn }.any(|store| is_hit(store, true))
}

fn are_apart(listing: &Listing, stream: &[Element], other: Value) -> bool {
    kinds(stream).into_iter().all(|own| listing.unit.never_overlap(own, other))
}

/// One access for each that alias analysis can tell apart: with one base, only their types differ.
fn kinds(stream: &[Element]) -> Vec<Value> {
    let mut kinds: Vec<Value> = stream.iter().map(|access| access.instruction).collect();
    kinds.dedup_by_key(|access| access.metadata("tbaa"));
    kinds
}
