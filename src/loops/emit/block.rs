//! What is asked of a whole block: its best key, lane by lane, and whether a condition holds anywhere in it.

use super::ahead::{Ahead, Start};
use super::lanes::Lanes;
use super::records;
use crate::llvm::{Type, Value};
use crate::loops::graph::{Graph, Id};
use crate::loops::legality::{Recurrence, Stream};
use crate::loops::plan::Estimate;
use crate::vector::{Extreme, Hits, Loaded, Order, Outcomes, balanced, best_lane, bits, compare, pick, worst};

/// Independent chains of float mins in a block. A tree would lose a number that meets a NaN.
const FLOAT_CHAINS: usize = 2;

/// Keys at their narrowest, in the order that the target compares best.
#[derive(Clone, Copy)]
pub struct Keys {
    pub key: Id,
    guard: Id,
    /// The keys' own order.
    own_order: Order,
    /// The sign bit in every lane, if the target compares the other order better.
    sign: Option<Value>,
    /// The order of the vectors that [`Keys::of`] and [`Keys::best`] give.
    pub order: Order,
    /// The value in that order that no key is worse than.
    pub nothing: Value,
    /// The end that wins.
    pub extreme: Extreme,
    /// The type of those vectors.
    pub ty: Type,
    /// A cheaper stand-in for [`Keys::best`].
    pub estimate: Option<Estimate>,
}

impl Keys {
    /// The values of `key` in the iterations where `guard` holds.
    fn new(ahead: &Ahead, key: Id, guard: Id, order: Order, extreme: Extreme) -> Self {
        let (key, own_order) = ahead.graph.narrowest(key, order);
        let ty = ahead.graph.ty(key).vector(ahead.plan.lanes);
        let (order, estimate) =
            (ahead.plan.target.cheaper_order(own_order, ty.bits()), ahead.plan.estimate(own_order, ty.bits()));
        let hidden = |bits: u64| {
            let (flow, scalar) = (ahead.flow, ty.scalar());
            let bits = flow.resize(flow.launder(flow.word.constant(bits)), ty.int(ty.bits()));
            flow.splat(flow.bitcast(bits, scalar), ahead.plan.lanes)
        };
        // LLVM would cancel a constant flip, and its back end then flips both operands of every compare.
        let sign = (order != own_order).then(|| hidden(1 << (ty.bits() - 1)));
        let mut nothing = worst(order, extreme, ty);
        // Seeing a constant, the back end would pick an instruction that turns a signalling NaN into the result.
        if estimate == Some(Estimate::KeepingNan) {
            nothing = hidden(worst(order, extreme, ty.scalar()).constant_bits().unwrap_or(0));
        }
        Self { key, guard, own_order, sign, nothing, order, extreme, ty, estimate }
    }

    /// The keys of a recurrence.
    pub fn of_recurrence(ahead: &Ahead, recurrence: &Recurrence) -> Self {
        Self::new(ahead, recurrence.rule.key, recurrence.guard, recurrence.rule.order, recurrence.rule.extreme)
    }

    /// Converts between the keys' own order and [`Keys::order`], either way.
    pub fn convert(&self, ahead: &Ahead, keys: Value) -> Value {
        self.sign.map_or(keys, |sign| ahead.flow.xor(keys, sign))
    }

    fn guarded(&self, ahead: &Ahead, lanes: &mut Lanes) -> Value {
        let keys = lanes.get(self.key);
        if self.guard == Graph::TRUE {
            keys
        } else {
            ahead.flow.select(lanes.get(self.guard), keys, worst(self.own_order, self.extreme, self.ty))
        }
    }

    /// One vector of keys, with the worst value where the guard fails.
    pub fn of(&self, ahead: &Ahead, lanes: &mut Lanes) -> Value {
        self.convert(ahead, self.guarded(ahead, lanes))
    }

    /// Whether the key in every lane of `best` surely came from an iteration. A lane in which none took part, or all
    /// were NaN, looks like one with the worst key.
    pub fn is_real(&self, ahead: &Ahead, best: Value) -> Value {
        if self.is_total() {
            return ahead.flow.word.int(1).constant(1);
        }
        let [best, nothing] = [best, self.nothing].map(|keys| ahead.flow.extract(keys, 0));
        compare(ahead.flow, self.order, self.extreme.better(), best, nothing)
    }

    /// Whether every iteration has a key that counts.
    pub fn is_total(&self) -> bool {
        self.order != Order::Float && self.guard == Graph::TRUE
    }

    /// The lanes that take part and whose key equals `best`, which is in the keys' own order.
    pub fn equal(&self, ahead: &Ahead, lanes: &mut Lanes, best: Value) -> Value {
        let equal = compare(ahead.flow, self.order, Outcomes::EQUAL, lanes.get(self.key), best);
        ahead.flow.and(equal, lanes.get(self.guard))
    }

    /// For each lane, the best key of the block. NaNs are left out.
    pub fn best(&self, ahead: &Ahead, block: &mut Vectors) -> Value {
        let better = |held: Value, challenger: Value| pick(ahead.flow, self.order, self.extreme, held, challenger);
        self.fold(ahead, block, |keys| {
            let mut keys: Vec<Value> = keys.into_iter().map(|keys| self.convert(ahead, keys)).collect();
            if self.order == Order::Float {
                let chain = |keys: &[Value]| keys.iter().copied().fold(self.nothing, better);
                keys = keys.chunks(keys.len().div_ceil(FLOAT_CHAINS).max(4)).map(chain).collect();
            }
            balanced(keys, better)
        })
    }

    /// The best lane of `bests`, in every lane.
    pub fn overall(&self, ahead: &Ahead, bests: Value) -> Value {
        ahead.flow.splat(best_lane(ahead.flow, self.order, self.extreme, bests), ahead.plan.lanes)
    }

    /// For each lane, a value in the keys' own order that is no worse than any key of the block, or a NaN.
    pub fn estimated(&self, ahead: &Ahead, block: &mut Vectors, estimate: Estimate) -> Value {
        let flow = ahead.flow;
        self.fold(ahead, block, |keys| match estimate {
            Estimate::KeepingNan => {
                let name = if self.extreme == Extreme::Min { "llvm.minimum" } else { "llvm.maximum" };
                balanced(keys, |left, right| flow.intrinsic(name, self.ty, &[left, right]))
            }
            Estimate::Pieces { bits, order } => {
                // Every piece but a signed key's highest counts as unsigned.
                let signs = (bits..=self.ty.bits()).step_by(bits as usize).fold(0, |signs, end| signs | 1 << (end - 1));
                let top = u64::from(self.own_order == Order::Signed) << (self.ty.bits() - 1);
                let flips = top ^ if order == Order::Signed { signs } else { 0 };
                let pieces = self.ty.int(bits).vector(self.ty.bits() / bits * ahead.plan.lanes);
                let keys = keys.into_iter().map(|keys| flow.bitcast(flip(ahead, keys, flips), pieces)).collect();
                flip(
                    ahead,
                    flow.bitcast(balanced(keys, |left, right| pick(flow, order, self.extreme, left, right)), self.ty),
                    flips,
                )
            }
        })
    }

    /// Combines a block's vectors of keys. Keys that come from one field of a record are combined where they lie,
    /// among the other fields, and picked out once, unless there are too few to gain.
    fn fold(&self, ahead: &Ahead, block: &mut Vectors, combine: impl Fn(Vec<Value>) -> Value) -> Value {
        let Some(stream) = self.lone_field(ahead).filter(|_| block.lanes.len() > 2) else {
            return combine(block.lanes.iter_mut().map(|lanes| self.guarded(ahead, lanes)).collect());
        };
        let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
        let part = |index: u32| {
            let keys = block.starts.iter().map(|&at| {
                let fields = flow.freeze(records::load_part(ahead, stream, at, index * lanes, lanes));
                self.guarded(ahead, &mut ahead.within(at).with(stream.value, fields))
            });
            combine(keys.collect())
        };
        let elements = flow.concatenate((0..ahead.access(stream).fields()).map(part).collect());
        records::field(ahead, Loaded { elements, segment: None }, stream, stream)
    }

    fn lone_field<'a>(&self, ahead: &'a Ahead) -> Option<&'a Stream> {
        let graph = ahead.graph;
        let mut leaves = graph.cone_where([self.key, self.guard], |id| graph.as_load(id).is_none());
        leaves.retain(|&id| graph.moves(id) && graph.applied(id).is_none_or(|(op, _)| op.is_float_arithmetic()));
        let stream = ahead.stream(*leaves.first().filter(|_| leaves.len() == 1)?)?;
        let shares_load = |other: &Stream| {
            other.value != stream.value && records::leader(ahead, other).value == records::leader(ahead, stream).value
        };
        let is_alone = !ahead.selection.streams.iter().any(shares_load);
        (is_alone
            && stream.has_gaps(graph)
            && graph.ty(stream.value).bits() * ahead.plan.lanes == ahead.plan.target.vector_bits)
            .then_some(stream)
    }
}

fn flip(ahead: &Ahead, integers: Value, bits: u64) -> Value {
    if bits == 0 { integers } else { ahead.flow.xor(integers, integers.ty().constant(bits)) }
}

/// The vectors of one block.
pub struct Vectors<'a> {
    starts: Vec<Start>,
    lanes: Vec<Lanes<'a>>,
}

impl<'a> Vectors<'a> {
    /// The `size` iterations from `at` on.
    pub fn new(ahead: &'a Ahead, at: Value, size: u32) -> Self {
        let starts: Vec<Start> =
            (0..size).step_by(ahead.plan.lanes as usize).map(|skipped| Start { block: at, skipped }).collect();
        Self { lanes: starts.iter().map(|&start| ahead.within(start)).collect(), starts }
    }

    /// The first vector.
    pub fn first(&mut self) -> &mut Lanes<'a> {
        &mut self.lanes[0]
    }

    /// One bit for each of at most 64 iterations, in lane order, set where `test` passes.
    pub fn bits(&mut self, ahead: &Ahead, test: &dyn Fn(&mut Lanes) -> Value) -> Value {
        let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
        let mut masks: Vec<Value> = self.lanes.iter_mut().map(test).collect();
        if ahead.descends {
            masks.reverse();
        }
        let hits = masks.into_iter().zip(0..).map(|(mask, index)| Hits { mask, first: index * lanes });
        // Otherwise LLVM packs them all.
        bits(flow, hits, ahead.plan.packed_lanes(), flow.word, |part| flow.launder(part))
    }

    /// Whether `condition` may hold in some iteration. It errs towards true.
    pub fn may_hold(&mut self, ahead: &Ahead, condition: Id) -> Value {
        let mut reduced = Vec::new();
        let masks = alternatives(ahead.graph, condition, true)
            .into_iter()
            .map(|(term, holds)| self.term(ahead, term, holds, &mut reduced));
        ahead.flow.any(balanced(masks.collect(), |left, right| ahead.flow.or(left, right)))
    }

    fn term(
        &mut self,
        ahead: &Ahead,
        term: Id,
        holds: bool,
        reduced: &mut Vec<((Id, Order, Extreme), Value)>,
    ) -> Value {
        let (flow, graph) = (ahead.flow, ahead.graph);
        let signed = |mask: Value| if holds { mask } else { flow.not(mask) };
        match graph.as_compare(term).filter(|_| graph.moves(term)) {
            Some((_, Outcomes::UNORDERED, float, _)) if holds => self.nans(ahead, float),
            // Some key passes a threshold if the best one does.
            Some((order, outcomes, left, right))
                if outcomes.is_ordering() && graph.moves(left) != graph.moves(right) && graph.ty(left).is_lane() =>
            {
                let (key, outcomes) = if graph.moves(left) { (left, outcomes) } else { (right, outcomes.swapped()) };
                let extreme = if outcomes.contains(Outcomes::LESS) == holds { Extreme::Min } else { Extreme::Max };
                let keys = Keys::new(ahead, key, Graph::TRUE, order, extreme);
                let known = reduced.iter().find(|entry| entry.0 == (key, order, extreme)).map(|entry| entry.1);
                let best = known.unwrap_or_else(|| match keys.estimate {
                    Some(estimate) => keys.estimated(ahead, self, estimate),
                    None => keys.convert(ahead, keys.best(ahead, self)),
                });
                reduced.push(((key, order, extreme), best));
                let passes = signed(ahead.within(self.starts[0]).with(keys.key, best).get(term));
                match keys.estimate {
                    Some(Estimate::KeepingNan) => flow.or(passes, is_unordered(ahead, best, best)),
                    None if order == Order::Float && !holds => flow.or(passes, self.nans(ahead, key)),
                    _ => passes,
                }
            }
            _ => balanced(self.lanes.iter_mut().map(|lanes| signed(lanes.get(term))).collect(), |left, right| {
                flow.or(left, right)
            }),
        }
    }

    /// One compare tests two vectors.
    fn nans(&mut self, ahead: &Ahead, float: Id) -> Value {
        let floats: Vec<Value> = self.lanes.iter_mut().map(|lanes| lanes.get(ahead.graph.nan_source(float))).collect();
        let masks = floats.chunks(2).map(|pair| is_unordered(ahead, pair[0], pair[pair.len() - 1]));
        balanced(masks.collect(), |left, right| ahead.flow.or(left, right))
    }
}

fn is_unordered(ahead: &Ahead, left: Value, right: Value) -> Value {
    compare(ahead.flow, Order::Float, Outcomes::UNORDERED, left, right)
}

/// Conditions, each with a truth, one of which has that truth exactly if `condition` is `holds`.
fn alternatives(graph: &Graph, condition: Id, holds: bool) -> Vec<(Id, bool)> {
    let (enough, useless) = (Graph::truth(holds), Graph::truth(!holds));
    match graph.as_select(condition) {
        Some((inner, yes, no)) if yes == enough || no == enough => {
            let rest = if yes == enough { no } else { yes };
            let mut all = alternatives(graph, inner, yes == enough);
            all.extend(if rest == useless { Vec::new() } else { alternatives(graph, rest, holds) });
            all
        }
        _ => vec![(condition, holds)],
    }
}
