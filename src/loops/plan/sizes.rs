//! Chooses widths, block sizes and thresholds from a loop's shape and the target. Touches no IR.

use super::price::{LOOP_COST, block_vectors, break_even, narrowest_pair, pairs_pay_from, widest_pair};
use super::shape::Shape;
use crate::vector::{Order, PAGE, Refusal, Target};
use std::{iter, ops::Range};

/// A loop that never runs longer is not worth the code of the pairs.
const SHORTEST_PAIRED: u32 = 16;
/// Up to this many vectors, noting each one costs less than searching a block for a costly key.
const TRACKED_VECTORS: u32 = 32;
/// On random data, about half of all updates come this early.
const WARM_UP: u32 = 32;
/// Work makes a fallback dear anyway, so fewer skipped iterations pay for one.
const WORK_DENSE: u32 = 16;
/// A list of the best takes in most keys at first.
const WORK_WARM_UP: u32 = 64;
/// A fallback costs about as much as a row or two, so with rows it pays much sooner.
const ROW_WARM_UP: u32 = 6;
/// Less than any threshold.
const PEELED: u32 = 24;
/// The most bytes of code that a loop may add.
const MOST_CODE: u32 = 8 << 10;
/// Without pairs, a group is no longer, so that a scan can start there.
const WIDEST_GROUP: u32 = 32;
/// The most iterations between two replays of a scan's winners. A block's number must fit in 16 bits.
const LONGEST_RUN: u32 = 1 << 16;
/// The most bytes in a window that is read twice, so that the first-level cache still holds it.
const CACHED_BYTES: u32 = 16 << 10;
/// Where keys are bytes, a block's number must fit in one, and alignment can add a block.
const MOST_BLOCKS: u32 = 255;

/// The sizes of a rewritten loop, in iterations.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub target: Target,
    /// Iterations in a vector.
    pub lanes: u32,
    /// Iterations in a step of a scan that is too short for blocks, at most a group.
    pub step: u32,
    /// Iterations that are searched at once for a winner. No scan is shorter.
    pub group: u32,
    /// The shortest scan that goes by blocks.
    pub blocks_from: u32,
    /// Whether a shorter one notes which vector each best came from. If keys are cheap, it rather searches them all.
    pub tracks_vectors: bool,
    /// Iterations in a block.
    pub block: u32,
    /// What a run of skipped iterations must be a multiple of.
    pub granule: u32,
    /// The shortest run that vectors take.
    pub shortest: u32,
    /// The longest run that they take at once.
    pub window: u32,
    /// With fewer iterations in front of the last, the original loop runs.
    pub threshold: u32,
    /// The fewest lanes in a pair of vectors that is a whole run.
    pub narrowest_pair: u32,
    /// The most, or 0.
    pub widest_pair: u32,
    /// Whether records are loaded from their start, which is more likely aligned than their first field that is used.
    pub starts_records_early: bool,
    /// Iterations that run before the long path is called, in a loop that may well end among them.
    pub peeled: u32,
    /// The iteration at which vector code may start: after those, and after one whose record can be read on from.
    pub first: u32,
    /// How guards are looked at.
    pub guard_walk: GuardWalk,
    /// The fewest iterations that are left to a pair.
    pub paired_from: Option<u32>,
    /// Iterations that are replayed before the first vector, since updates are dense at the start.
    pub warm_up: u32,
    /// Skipping fewer iterations than this does not pay for a fallback.
    pub dense: u32,
    /// Whether a screen tests all of a loud block at once, which spares it a branch that cannot be predicted.
    pub searches_blocks: bool,
    /// Whether blocks after the first are moved back to an aligned address.
    pub aligns: bool,
}

/// The search for a run in which a guard holds often enough: that no page of its streams goes unread, and that
/// computing every key costs less than testing every guard.
#[derive(Clone, Copy, Debug)]
pub struct GuardWalk {
    /// The iterations that are looked at together.
    pub lanes: u32,
    /// How many of them must be active.
    pub fewest_active: u32,
    /// How far on the next are looked at, if they are.
    pub stride: u32,
    /// How far apart two such vectors may start.
    pub longest_gap: u32,
    /// A shorter run than this is left to scalar code.
    pub shortest_run: u32,
}

impl GuardWalk {
    fn new(shape: Shape, target: Target, key_lanes: u32) -> Self {
        let lanes = (target.vector_bits / shape.guard_bits.next_power_of_two()).min(32).max(key_lanes);
        // Branches that are hard to predict make scalar code dearer than its instructions, so half the density will do.
        let wasted = shape.vector_cost.saturating_sub(LOOP_COST * key_lanes);
        let fewest_active = (lanes * wasted).div_ceil(2 * key_lanes * (shape.scalar_cost + LOOP_COST)).min(lanes / 4);
        // The walk ends up to two vectors behind the last that it accepts.
        let in_a_page = (PAGE / shape.guarded_step.max(1)).saturating_sub(2 * lanes + shape.unroll);
        let longest_gap = if wasted == 0 && !shape.has_rows { in_a_page } else { in_a_page.min(4 * lanes) };
        // An inactive lane costs as much as a whole row, and the first vector of a run is taken however thin it is.
        let (fewest_active, shortest_run) =
            if shape.has_rows { (lanes * 7 / 16, 2 * lanes + 1) } else { (fewest_active, 0) };
        Self {
            lanes,
            fewest_active: fewest_active.max(1),
            stride: (longest_gap / 2).max(lanes),
            longest_gap,
            shortest_run,
        }
    }
}

/// A value that is at least as good as the best of some keys, at one instruction a vector.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Estimate {
    /// The best of each piece of an integer, for keys that have no min instruction.
    Pieces {
        /// The width of a piece.
        bits: u32,
        /// The order that pieces have a min instruction for.
        order: Order,
    },
    /// The float min that returns NaN if it meets one.
    KeepingNan,
}

fn least_common_multiple(first: u32, second: u32) -> u32 {
    (1..=second).map(|factor| first * factor).find(|multiple| multiple % second == 0).unwrap_or(first)
}

/// Those of a block, a step, a search and the pairs.
fn emitted_vectors(lanes: u32, block: u32, group: u32, widest_pair: u32) -> u32 {
    (block + 2 * group + 4 * widest_pair) / lanes + 2
}

impl Plan {
    /// Plans a loop, unless vectors would not gain.
    pub fn new(shape: Shape, target: Target) -> Result<Self, Refusal> {
        if shape.reads_extra && target.is_sanitized {
            return Err(Refusal::Sanitized);
        }
        // The CPUs that have a 64-bit min have the rest too.
        if shape.is_emulated && !target.has_native_long_min() {
            return Err(Refusal::Unprofitable);
        }
        let lanes = target.vector_bits / shape.widest_bits.next_power_of_two();
        if shape.vector_cost > 2 * lanes * (shape.scalar_cost + LOOP_COST) {
            return Err(Refusal::Unprofitable);
        }
        let guard_walk = GuardWalk::new(shape, target, lanes);
        let (vectors, widest_pair) = (block_vectors(shape, target), widest_pair(shape, target, lanes));
        let granule = least_common_multiple(shape.unroll, if shape.commits { lanes } else { 1 });
        // A hazard ends a scan between two steps, so that must be a place where it can end.
        let ends_anywhere = !shape.has_hazard || granule == 1;
        let block =
            (lanes * vectors).next_multiple_of(if ends_anywhere { 1 } else { least_common_multiple(granule, lanes) });

        let tracks_vectors = shape.tracks_vectors();
        let goes_far_by_vectors = tracks_vectors && (ends_anywhere || lanes.is_multiple_of(granule));
        // What is shorter than a group is left to the pairs, or else to scalar code.
        let widest_group = (2 * widest_pair).max(WIDEST_GROUP).min(if tracks_vectors { 4 * lanes } else { u32::MAX });
        let group = if shape.is_scan() { (lanes * vectors / 2).min(widest_group).max(lanes) } else { lanes };
        let shortest = group.next_multiple_of(granule);

        let cached = if shape.commits { (CACHED_BYTES / shape.bytes.max(1)).max(4 * block) } else { u32::MAX };
        let longest_run = LONGEST_RUN.min(if shape.has_byte_keys { MOST_BLOCKS * block } else { u32::MAX });
        // The last window also takes a rest that is too short for another.
        let window = (longest_run - shortest).min(cached) / granule * granule;

        let warm_up = if shape.is_scan() && shape.is_counted {
            shape.needs_first_turn.into()
        } else {
            if shape.has_rows {
                ROW_WARM_UP
            } else if shape.has_work {
                WORK_WARM_UP
            } else {
                WARM_UP
            }
            .next_multiple_of(shape.unroll)
        };
        let early_turn = u32::from(shape.can_start_early) * shape.unroll;
        let peeled = if shape.may_end_soon { PEELED } else { 0 };
        // Three copies of the body, or two with work, and the vectors.
        let emitted_vectors = emitted_vectors(lanes, block, group, widest_pair);
        let copies = if shape.has_work { 7 } else { 12 } * shape.scalar_size;
        if copies + 5 * emitted_vectors * (shape.operations + 1) > MOST_CODE {
            return Err(Refusal::TooComplex);
        }
        let least_run =
            if shape.guard_bits == 0 { shortest } else { shortest.max(guard_walk.lanes).max(guard_walk.shortest_run) };
        // A few lengths between the pairs and the blocks are not worth a test of their own.
        let pays_from = Some(break_even(shape, target, lanes)).filter(|&from| from > 3 * widest_pair).unwrap_or(0);
        let threshold =
            (warm_up.max(early_turn) + least_run).max(pays_from).max(peeled + least_run).next_multiple_of(shape.unroll);
        let least = if widest_pair == 0 { threshold } else { SHORTEST_PAIRED };
        if let Some(most) = shape.most_iterations.filter(|&most| most <= least) {
            return Err(Refusal::TooShort(most));
        }
        Ok(Self {
            target,
            lanes,
            step: if tracks_vectors { lanes } else { group.min(4 * lanes) },
            group,
            blocks_from: block.max(if goes_far_by_vectors { TRACKED_VECTORS * lanes } else { 0 }),
            tracks_vectors,
            block,
            granule,
            shortest,
            window,
            threshold,
            peeled,
            first: peeled.max(early_turn),
            guard_walk,
            starts_records_early: shape.can_start_early,
            warm_up,
            narrowest_pair: narrowest_pair(shape),
            widest_pair,
            paired_from: (narrowest_pair(shape) <= widest_pair).then(|| pairs_pay_from(shape)),
            dense: if shape.has_rows {
                ROW_WARM_UP
            } else if shape.has_work {
                WORK_DENSE
            } else {
                (12 * shape.operations).clamp(32, 128)
            },
            searches_blocks: shape.has_work && block <= 64 && shape.operations <= 3 && target.family.handles_masks,
            aligns: ends_anywhere,
        })
    }

    /// How many vectors of keys its code spells out.
    pub fn emitted_vectors(&self) -> u32 {
        emitted_vectors(self.lanes, self.block, self.group, self.widest_pair)
    }

    /// The plan for the runs that are too long for a pair, if a loop of `most` iterations has any.
    pub fn without_pairs(self, most: Option<u32>) -> Option<Self> {
        let threshold = self.longest_paired().map_or(self.threshold, |paired| self.threshold.max(paired + 1));
        most.is_none_or(|most| most > threshold).then_some(Self {
            threshold,
            widest_pair: 0,
            paired_from: None,
            ..self
        })
    }

    /// The fewest iterations in front of the last that the long path takes.
    pub fn fewest(&self) -> u32 {
        self.paired_from.unwrap_or(self.threshold)
    }

    /// The numbers of iterations that are too many for a pair, and too few for a scan.
    pub fn gap(&self) -> Option<Range<u32>> {
        self.longest_paired().map(|paired| paired + 1..self.threshold).filter(|gap| !gap.is_empty())
    }

    /// The longest run that a pair takes.
    pub fn longest_paired(&self) -> Option<u32> {
        self.pairs().last().map(|widest| 2 * widest)
    }

    /// The widths at which a run is short enough for two vectors, from the narrowest.
    pub fn pairs(&self) -> impl Iterator<Item = u32> {
        iter::successors(Some(self.narrowest_pair), |lanes| Some(2 * lanes))
            .take_while(|&lanes| lanes <= self.widest_pair)
    }

    /// The lanes whose masks are packed into one vector before they become bits.
    pub fn packed_lanes(&self) -> u32 {
        self.lanes.max(match self.target.vector_bits {
            // Packing is cheap only within 128 bits.
            128 => 16,
            // With AVX-512 the back end would join the keys too, into wider vectors than the function prefers.
            _ if self.target.has_native_long_min() => 1,
            _ => 8,
        })
    }

    /// A cheaper stand-in for the min of keys, if the target has one.
    pub fn estimate(&self, order: Order, key_bits: u32) -> Option<Estimate> {
        let exact = self.target.min_cost(self.target.cheaper_order(order, key_bits), key_bits);
        if order == Order::Float {
            return (exact > 1).then_some(Estimate::KeepingNan);
        }
        let pieces = [(32, order), (16, order), (16, Order::Signed)];
        let (bits, piece_order) =
            pieces.into_iter().find(|piece| piece.0 < key_bits && self.target.min_cost(piece.1, piece.0) == 1)?;
        // Signed pieces need their sign bits flipped first.
        let cost = 1 + u32::from(piece_order == Order::Signed);
        // Even AVX-512's 64-bit min has half the speed of the others on the CPUs that prefer narrow vectors.
        let is_slow =
            self.target.family.compares_poorly && (exact > 1 || key_bits == 64 && self.target.vector_bits < 512);
        (cost < exact || is_slow).then_some(Estimate::Pieces { bits, order: piece_order })
    }

    /// The numbers of iterations at which the code takes another path.
    pub fn boundaries(&self) -> Vec<u64> {
        self.pairs()
            .chain(self.paired_from)
            .chain([self.threshold, self.block, self.blocks_from, self.window])
            .map(u64::from)
            .collect()
    }
}
