//! Chooses widths, block sizes and thresholds from a loop's shape and the target. Touches no IR.

use crate::analysis::{Refusal, Selection, Strategy};
use crate::expr::{Node, Order};
use crate::target::Target;
use std::iter;

/// The fewest iterations on which a pair of vectors, a scan and a screen beat scalar code.
const NARROWEST_PAIR: u32 = 8;
const SCAN_PAYS: u32 = 32;
const SCREEN_PAYS: u32 = 96;
/// On random data, about half of all updates come this early.
const WARM_UP: u32 = 32;
/// Less than any threshold.
const PROBATION: u32 = 24;
/// The most iterations between two replays of a scan's winners.
const LONGEST_WINDOW: u32 = 1 << 16;
/// The most bytes in a window that is read twice, so that the first-level cache still holds it.
const CACHED_BYTES: u32 = 16 << 10;
/// Block numbers must fit in 8-bit lanes, with room for a short block at each end.
const MOST_BLOCKS: u32 = 240;
/// The instructions that a block of a costly key may take.
const BLOCK_INSTRUCTIONS: u32 = 48;

/// What a plan depends on.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Whether the strategy is a scan.
    pub is_scan: bool,
    /// The width of the widest key or stream.
    pub widest_bits: u32,
    /// Loads and operations in one iteration's test.
    pub operations: u32,
    /// Bytes that the streams move on by in one iteration.
    pub bytes: u32,
    /// Iterations in one turn of the original loop.
    pub unroll: u32,
    /// Whether skipped iterations add or store.
    pub commits: bool,
    /// Whether a scan may have to stop between two blocks.
    pub has_hazard: bool,
    /// Whether the keys are floats.
    pub is_float: bool,
    /// Whether it is one contest that needs no test and no load but its streams'.
    pub is_plain: bool,
    /// Whether a stream is only known once an iteration has run: one that lags, or is read ahead behind an exit.
    pub needs_first_turn: bool,
    /// Whether bytes are read that the original may not read.
    pub reads_extra: bool,
    /// Whether the iterations are counted before the loop, so that a short run can take the original.
    pub is_counted: bool,
    /// Whether it has an exit that ordinary data takes.
    pub may_end_soon: bool,
    /// A constant bound on the iterations.
    pub most_iterations: Option<u32>,
}

/// The sizes of a rewritten loop, in iterations.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The target.
    pub target: Target,
    /// Iterations in a vector.
    pub lanes: u32,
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
    /// With fewer, vectors do not pay.
    pub worthwhile: u32,
    /// The most lanes in a pair of vectors that is a whole run, or 0.
    pub widest_pair: u32,
    /// Iterations that run before anything is set up, in a loop that may well end among them.
    pub probation: u32,
    /// Iterations that are replayed before the first vector, since updates are dense at the start.
    pub warm_up: u32,
    /// Whether blocks after the first are moved back to an aligned address.
    pub aligns: bool,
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

impl Shape {
    /// The shape of an analyzed loop.
    pub fn of(selection: &Selection) -> Self {
        let Selection { graph, model, needs, .. } = selection;
        let tested = graph.cone(selection.strategy.tested());
        let contests = if let Strategy::Scan(scan) = &selection.strategy { &scan.contests[..] } else { &[] };
        let keys = contests.iter().map(|contest| contest.rule.key);
        let compared = tested.iter().filter_map(|&id| graph.as_compare(id)).flat_map(|compare| [compare.2, compare.3]);
        let keys =
            compared.chain(keys).filter(|&key| graph.moves(key)).map(|key| graph.narrowest(key, Order::Either).0);
        let is_float = keys.clone().all(|key| graph.ty(key).is_float());
        let is_work = |id: &&_| graph.moves(**id) && !matches!(graph.node(**id), Node::Affine(_));
        let is_strided = needs.streams.iter().any(|stream| stream.has_gaps(graph));
        Self {
            is_scan: !contests.is_empty(),
            widest_bits: keys
                .chain(needs.streams.iter().map(|stream| stream.value))
                .map(|id| graph.ty(id).bits())
                .fold(8, u32::max),
            operations: tested.iter().filter(is_work).count() as u32,
            bytes: needs.streams.iter().map(|stream| stream.step.unsigned_abs() as u32).sum(),
            unroll: model.unroll,
            commits: model.commits(),
            has_hazard: !contests.is_empty() && selection.strategy.may_stop(),
            is_float,
            is_plain: selection.is_plain(),
            needs_first_turn: !model.lags.is_empty()
                || selection.speculates && needs.streams.iter().any(|stream| stream.follows_exit),
            reads_extra: selection.speculates || !needs.guards.is_empty() || is_strided,
            is_counted: selection.body.last.is_some() || selection.ends_at_limit(),
            may_end_soon: selection.ends_at_sentinel(),
            most_iterations: graph.unit.most_iterations(graph.subject).map(|turns| turns.saturating_mul(model.unroll)),
        }
    }
}

fn least_common_multiple(first: u32, second: u32) -> u32 {
    (1..=second).map(|factor| first * factor).find(|multiple| multiple % second == 0).unwrap_or(first)
}

impl Plan {
    /// Plans a loop, unless vectors would not gain.
    pub fn new(shape: Shape, target: Target) -> Result<Self, Refusal> {
        if shape.reads_extra && target.is_sanitized {
            return Err(Refusal::Sanitized);
        }
        let lanes = target.vector_bits / shape.widest_bits.next_power_of_two();
        let granule = least_common_multiple(shape.unroll, if shape.commits { lanes } else { 1 });
        // Floats and estimates do more once a block than integers do. A hazard keeps the block in registers.
        let is_light = !shape.is_float && shape.widest_bits < 64 || !shape.is_scan || shape.has_hazard;
        let most = if is_light { target.family.block_vectors } else { 16 };
        let vectors = (BLOCK_INSTRUCTIONS / shape.operations.max(1)).clamp(2, most);
        // A hazard ends a scan between two blocks, so that must be a place where it can end.
        let ends_anywhere = !shape.has_hazard || granule == 1;
        let mut block = lanes << vectors.ilog2();
        if !ends_anywhere {
            block = block.next_multiple_of(least_common_multiple(granule, lanes));
        }
        let cached = if shape.commits { (CACHED_BYTES / shape.bytes.max(1)).max(4 * block) } else { u32::MAX };
        let window = LONGEST_WINDOW.min(MOST_BLOCKS * block).min(cached).next_multiple_of(granule);
        let shortest = lanes.next_multiple_of(granule);
        let warm_up = if shape.is_scan && shape.is_counted {
            shape.needs_first_turn.into()
        } else {
            WARM_UP.next_multiple_of(shape.unroll)
        };
        let lowest = (warm_up + shortest).max(if shape.is_scan { SCAN_PAYS } else { SCREEN_PAYS });
        let worthwhile = lowest.next_multiple_of(shape.unroll);
        if let Some(most) =
            shape.most_iterations.filter(|&most| most <= worthwhile && !(shape.is_plain && most > 2 * NARROWEST_PAIR))
        {
            return Err(Refusal::TooShort(most));
        }
        // A loop with a warm-up has a stretch, which LLVM unrolls; that is where the runs in between go.
        let threshold = if warm_up > 1 { SCAN_PAYS.next_multiple_of(shape.unroll) } else { worthwhile };
        let has_min = target.min_cost(Order::Signed, shape.widest_bits.next_power_of_two()) <= 2 || shape.is_float;
        let widest_pair =
            if shape.is_plain && has_min && warm_up == 0 { (4 * lanes).min(lowest / 2).min(32) } else { 0 };
        Ok(Self {
            target,
            lanes,
            block,
            granule,
            shortest,
            window,
            threshold,
            worthwhile,
            probation: if shape.may_end_soon { PROBATION } else { 0 },
            warm_up,
            widest_pair,
            aligns: ends_anywhere,
        })
    }

    /// The widths at which a run is short enough for two vectors, from the narrowest.
    pub fn pairs(&self) -> impl Iterator<Item = u32> {
        iter::successors(Some(NARROWEST_PAIR), |lanes| Some(2 * lanes)).take_while(|&lanes| lanes <= self.widest_pair)
    }

    /// The order in which integer keys are best compared. The other one is a flipped sign bit away.
    pub fn cheaper_order(&self, order: Order, bits: u32) -> Order {
        let other = match order {
            Order::Float => return order,
            Order::Signed => Order::Unsigned,
            Order::Unsigned | Order::Either => Order::Signed,
        };
        if self.target.min_cost(other, bits) < self.target.min_cost(order, bits) { other } else { order }
    }

    /// A cheaper stand-in for the min of keys, if the target has one.
    pub fn estimate(&self, order: Order, key_bits: u32) -> Option<Estimate> {
        let exact = self.target.min_cost(self.cheaper_order(order, key_bits), key_bits);
        if order == Order::Float {
            return (exact > 1).then_some(Estimate::KeepingNan);
        }
        let pieces = [(32, order), (16, order), (16, Order::Signed)];
        let (bits, piece_order) =
            pieces.into_iter().find(|piece| piece.0 < key_bits && self.target.min_cost(piece.1, piece.0) == 1)?;
        // Signed pieces need their sign bits flipped first.
        let cost = 1 + u32::from(piece_order == Order::Signed);
        (cost < exact).then_some(Estimate::Pieces { bits, order: piece_order })
    }

    /// The numbers of iterations at which the code takes another path.
    pub fn boundaries(&self) -> Vec<u64> {
        self.pairs().chain([self.threshold, self.worthwhile, self.block, self.window]).map(u64::from).collect()
    }
}
