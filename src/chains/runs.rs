//! Finds runs: stores to neighbouring bytes, with no barrier between them, whose values can be had at once.

use super::listing::{Base, Element, Listing, is_done, pointer_of};
use super::node::Node;
use super::slices::{self, Slices};
use super::tree;
use super::tree::Tree;
use crate::llvm::{Opcode, Type, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A longer run is cut, which bounds both the time for each store and the registers that the wide form needs.
const MOST_STORES: usize = 64;
/// Fewer computed elements than this are not worth a vector.
pub const FEWEST_LANES: usize = 4;

/// Where the values of a run come from.
#[derive(Debug)]
pub enum Source {
    /// Constants, with at most one integer variable among them, that fill one wide store.
    Packed,
    /// Loads that lie as the stores do.
    Copy(Vec<Element>),
    /// The lanes of a vector, from this one on.
    Elements(Value, u32),
    /// The pieces of one integer.
    Slices(Slices),
    /// One expression over lanes.
    Computed(Tree),
}

/// Stores without a gap between them.
#[derive(Debug)]
pub struct Run {
    /// In the order of their addresses.
    pub stores: Vec<Element>,
    pub source: Source,
}

impl Run {
    /// The number of bytes stored.
    pub fn bytes(&self) -> i64 {
        self.stores.iter().map(|store| store.bytes).sum()
    }

    /// The type of a lane of the wide form.
    pub fn lane(&self) -> Type {
        let first = self.stores[0].value.ty().scalar();
        let is_short_copy = matches!(self.source, Source::Copy(_)) && first.bits() == 16 && self.bytes() < 8;
        if !is_short_copy && self.stores.iter().all(|store| store.value.ty().scalar() == first) {
            first
        } else {
            first.int(8)
        }
    }

    /// From the earliest store's position to the latest's.
    pub fn extent(&self) -> Range<usize> {
        let positions = || self.stores.iter().map(|store| store.position);
        positions().min().unwrap_or(0)..positions().max().unwrap_or(0)
    }

    /// The loads that become wide, base by base.
    pub fn streams(&self) -> Vec<&[Element]> {
        match &self.source {
            Source::Copy(loads) => vec![loads],
            Source::Computed(tree) => tree.streams().collect(),
            Source::Packed | Source::Elements(..) | Source::Slices(_) => Vec::new(),
        }
    }

    /// The scalar instructions that the wide form stands for, but for the stores.
    pub fn members(&self) -> Vec<Value> {
        match &self.source {
            Source::Computed(tree) => tree.members.clone(),
            Source::Copy(_) | Source::Elements(..) => self.stores.iter().map(|store| store.value).collect(),
            Source::Slices(slices) => slices.members.clone(),
            Source::Packed => Vec::new(),
        }
    }
}

/// The runs among the stores at `positions`, which lie behind `floor` with no barrier in between.
pub fn find(listing: &Listing, positions: &[usize], floor: usize) -> Vec<Run> {
    let stores = positions.iter().map(|&position| listing.instructions[position]);
    let stores: Vec<(Value, Value)> = stores
        .filter(|&store| store.is(Opcode::LLVMStore))
        .map(|store| (store, listing.object_of(listing.unit.strip_offset(pointer_of(store)).0)))
        .collect();
    let mut counts: FxHashMap<Value, u32> = FxHashMap::default();
    stores.iter().for_each(|&(_, object)| *counts.entry(object).or_default() += 1);

    let (mut groups, mut open): (Vec<Vec<Element>>, FxHashMap<Base, usize>) = Default::default();
    let shared = stores.iter().filter(|&&(store, object)| counts[&object] > 1 && !is_done(store));
    for store in shared.filter_map(|&(store, _)| listing.access(store)) {
        let admits = |group: &[Element]| group.len() < MOST_STORES && !group.iter().any(|other| other.overlaps(&store));
        match open.get(&store.place.base) {
            Some(&group) if admits(&groups[group]) => groups[group].push(store),
            _ => {
                open.insert(store.place.base, groups.len());
                groups.push(vec![store]);
            }
        }
    }
    let mut runs = Vec::new();
    for mut group in groups {
        group.sort_by_key(Element::start);
        for neighbours in group.chunk_by(|low, high| low.end() == high.start()).filter(|stores| stores.len() > 1) {
            let (mut start, mut unclaimed) = (0, 0);
            while start < neighbours.len() {
                let Some((count, slices)) = slices::leading(&neighbours[start..]) else {
                    start += 1;
                    continue;
                };
                divide(listing, &neighbours[unclaimed..start], floor, &mut runs);
                runs.push(Run { stores: neighbours[start..start + count].to_vec(), source: Source::Slices(slices) });
                start += count;
                unclaimed = start;
            }
            divide(listing, &neighbours[unclaimed..], floor, &mut runs);
        }
    }
    runs.sort_by_key(|run| run.extent().start);
    runs
}

/// What a store's value is. Neighbours of one class make a run.
#[derive(PartialEq)]
enum Class {
    Constant,
    /// Loaded from a base, at a distance from the store's offset. Pointers stay apart, as bytes carry no provenance.
    Copy(Base, i64, bool),
    /// Taken from a vector whose first lane would be stored at an offset.
    Element(Value, i64),
    Other(Type, Option<Opcode>),
}

fn classify(listing: &Listing, store: &Element, floor: usize) -> Class {
    let (value, ty) = (store.value, store.value.ty());
    if value.constant_bits().is_some() {
        Class::Constant
    } else if let Some(load) = listing.access(value).filter(|load| load.position >= floor && !is_done(value)) {
        Class::Copy(load.place.base, load.start() - store.start(), ty.scalar().is_pointer())
    } else if let Some(first) = first_lane(value) {
        Class::Element(value.operand(0), store.start() - i64::from(first * ty.bytes()))
    } else {
        Class::Other(ty, value.opcode())
    }
}

/// Where `value` starts in its first operand, if it is one lane or several consecutive lanes of that vector.
fn first_lane(value: Value) -> Option<u32> {
    let (first, count) = match value.opcode()? {
        Opcode::LLVMExtractElement => (u16::try_from(value.operand(1).constant_bits()?).ok()?.into(), 1),
        Opcode::LLVMShuffleVector => {
            let (count, first) = (value.ty().lanes()?, value.shuffle_mask().next()??);
            value.shuffle_mask().eq((first..first + count).map(Some)).then_some((first, count))?
        }
        _ => return None,
    };
    (first + count <= value.operand(0).ty().lanes()?).then_some(first)
}

/// Divides stores to neighbouring bytes into runs.
fn divide(listing: &Listing, stores: &[Element], floor: usize, runs: &mut Vec<Run>) {
    let classes: Vec<Class> = stores.iter().map(|store| classify(listing, store, floor)).collect();
    let is_mixed = classes.iter().any(|class| *class != classes[0]);
    if let Some(run) = is_mixed.then(|| computed(listing, stores, floor)).flatten().filter(is_uniform) {
        return runs.push(run);
    }
    let (mut start, mut unclaimed) = (0, 0);
    for alike in classes.chunk_by(PartialEq::eq) {
        let range = start..start + alike.len();
        let part = &stores[range.clone()];
        let with = |source| Run { stores: part.to_vec(), source };
        let run = match alike[0] {
            _ if part.len() == 1 => None,
            Class::Constant => None,
            Class::Copy(..) => {
                Some(with(Source::Copy(part.iter().filter_map(|store| listing.access(store.value)).collect())))
            }
            Class::Element(vector, _) => first_lane(part[0].value).map(|first| with(Source::Elements(vector, first))),
            Class::Other(..) => computed(listing, part, floor),
        };
        if let Some(run) = run {
            pack(&stores[unclaimed..range.start], runs);
            runs.push(run);
            unclaimed = range.end;
        }
        start = range.end;
    }
    pack(&stores[unclaimed..], runs);
}

fn is_uniform(run: &Run) -> bool {
    matches!(&run.source, Source::Computed(tree) if !tree.nodes.iter().any(|node| matches!(node, Node::Gather(_))))
}

/// `stores` as an element-wise run. One that loads nothing is left to LLVM, which has no overlap to fear there.
fn computed(listing: &Listing, stores: &[Element], floor: usize) -> Option<Run> {
    let ty = stores[0].value.ty();
    let is_alike = stores.len() >= FEWEST_LANES && ty.is_lane() && stores.iter().all(|store| store.value.ty() == ty);
    if !is_alike || tree::sources(listing, stores[stores.len() - 1].value).is_empty() {
        return None;
    }
    let tree = Tree::new(listing, &stores.iter().map(|store| store.value).collect::<Vec<_>>(), floor);
    let loads = tree.streams().next().is_some();
    loads.then(|| Run { stores: stores.to_vec(), source: Source::Computed(tree) })
}

/// Takes from the low end as many stores as fill one wide store, again and again.
fn pack(mut stores: &[Element], runs: &mut Vec<Run>) {
    while stores.len() > 1 {
        let count = (2..=stores.len().min(16)).rev().find(|&count| packs(&stores[..count]));
        runs.extend(count.map(|count| Run { stores: stores[..count].to_vec(), source: Source::Packed }));
        stores = &stores[count.unwrap_or(1)..];
    }
}

/// Whether one store of all `stores` takes no more instructions than they do.
fn packs(stores: &[Element]) -> bool {
    let mut variables = stores.iter().map(|store| store.value).filter(|value| value.constant_bits().is_none());
    match stores[stores.len() - 1].end() - stores[0].start() {
        2 | 4 | 8 => variables
            .next()
            .is_none_or(|variable| variable.ty().is_int() && stores.len() >= 3 && variables.next().is_none()),
        16 => stores.len() >= 4 && variables.next().is_none(),
        _ => false,
    }
}
