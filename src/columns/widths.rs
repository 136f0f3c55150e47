//! How many bits each integer takes in a lane. A search is fastest where its payloads are as wide as its keys.

use super::demands::MOST_TURNS;
use super::graph::{Graph, Node};
use super::polynomial::Id;
use crate::vector::{Op, Range};
use rustc_hash::FxHashMap;

/// How often a range may grow before it is given up.
const MOST_GROWTH: u32 = 6;

/// An integer in a lane. Its extension is the value, read as signed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Held {
    pub bits: u32,
    pub extension: Op,
}

/// The ranges of a nest's integers.
pub struct Widths {
    ranges: FxHashMap<Id, Range>,
    /// No integer is narrowed below this, and payloads are widened to it.
    pub least: u32,
}

fn hull(ranges: impl IntoIterator<Item = Range>) -> Range {
    Range::around(ranges.into_iter().flat_map(|range| [range.low, range.high]))
}

impl Widths {
    /// Those of the nodes `live`, given that each of `small` fits so many bits.
    pub fn of(graph: &Graph, live: &[Id], small: &[(Id, u32)], least: u32) -> Self {
        let (mut own, mut growth) = (Self { ranges: FxHashMap::default(), least }, FxHashMap::default());
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &id in live.iter().filter(|&&id| graph[id].ty.is_int() && graph[id].ty.bits() <= 64) {
                let bits = small.iter().find(|own| own.0 == id).map_or(graph[id].ty.bits(), |own| own.1);
                let (whole, before) = (Range::of_width(bits, Op::SExt), own.ranges.get(&id).copied());
                let Some(found) = own.found(graph, id, whole) else { continue };
                let found = Some(found).filter(|found| found.is_within(whole)).unwrap_or(whole);
                if before.is_none_or(|before| !found.is_within(before)) {
                    let times: &mut u32 = growth.entry(id).or_default();
                    *times += 1;
                    own.ranges
                        .insert(id, if *times > MOST_GROWTH { whole } else { hull(before.into_iter().chain([found])) });
                    has_grown = true;
                }
            }
        }
        own
    }

    /// What follows from the ranges so far, or nothing while an operand has none.
    fn found(&self, graph: &Graph, id: Id, whole: Range) -> Option<Range> {
        let (choices, of) = (graph.choices(id), |id: &Id| self.ranges.get(id).copied());
        if !choices.is_empty() {
            return choices.iter().any(|choice| of(choice).is_some()).then(|| hull(choices.iter().filter_map(of)));
        }
        let operands = graph.operands(id);
        if operands.iter().any(|&operand| !graph[operand].ty.is_int()) {
            return Some(whole);
        }
        let ranges: Vec<Range> = operands.iter().map(of).collect::<Option<_>>()?;
        let found = match graph[id].node {
            Node::Given(value) => value.signed_constant().map(|constant| Range::around([constant])),
            Node::Turn => Some(Range::around([0, MOST_TURNS - 1])),
            Node::Formula => {
                graph.polynomial(id).terms().try_fold(Range::around([0]), |sum, (factors, coefficient)| {
                    let fits =
                        |range: Option<Range>| range.filter(|range| range.is_within(Range::of_width(64, Op::SExt)));
                    let times = |all: Range, factor: &Id| fits(Range::of(Op::Mul, &[all, of(factor)?], 64));
                    fits(Range::of(Op::Add, &[sum, factors.iter().try_fold(Range::around([coefficient]), times)?], 64))
                })
            }
            Node::Apply(Op::ZExt, _) if ranges[0].low < 0 => {
                Some(Range::of_width(graph[operands[0]].ty.bits(), Op::ZExt))
            }
            Node::Apply(Op::ZExt | Op::SExt | Op::Trunc, _) => Some(ranges[0]),
            Node::Apply(op, _) => Range::of(op, &ranges, graph[id].ty.bits()),
            _ => None,
        };
        Some(found.unwrap_or(whole))
    }

    /// The values of an integer node.
    pub fn range(&self, graph: &Graph, id: Id) -> Range {
        self.ranges.get(&id).copied().unwrap_or_else(|| Range::of_width(graph[id].ty.bits(), Op::SExt))
    }

    /// The narrowest lane that holds all of some nodes of one type.
    pub fn common(&self, graph: &Graph, ids: &[Id]) -> Held {
        let (range, bits) = (hull(ids.iter().map(|&id| self.range(graph, id))), graph[ids[0]].ty.bits());
        let widths =
            [8, 16, 32].into_iter().filter(|own| (self.least..bits).contains(own) && graph[ids[0]].ty.is_int());
        let mut ways = widths.flat_map(|bits| [Op::SExt, Op::ZExt].map(|extension| Held { bits, extension }));
        ways.find(|held| range.is_within(Range::of_width(held.bits, held.extension)))
            .unwrap_or(Held { bits, extension: Op::SExt })
    }

    /// The lanes in which an operation is done: those of its operands if it compares them, and else of its result.
    pub fn working(&self, graph: &Graph, id: Id) -> Held {
        let (held, whole) = (self.held(graph, id), Held { bits: graph[id].ty.bits(), extension: Op::SExt });
        match &graph[id].node {
            Node::Apply(Op::Compare(..) | Op::Pick(..), operands) => self.common(graph, operands),
            // The low bits of their results depend on no others.
            Node::Apply(Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor, _) => held,
            Node::Apply(Op::Select | Op::SExt | Op::ZExt | Op::Trunc, _) => held,
            Node::Apply(Op::Intrinsic("llvm.abs", _), operands) => {
                Some(self.common(graph, &[id, operands[0]])).filter(|own| own.extension == Op::SExt).unwrap_or(whole)
            }
            _ => whole,
        }
    }

    /// How a node is kept.
    pub fn held(&self, graph: &Graph, id: Id) -> Held {
        let (own, ty) = (self.common(graph, &[id]), graph[id].ty);
        let is_payload = ty.is_int() && !ty.is_bool() && !graph.choices(id).is_empty();
        if is_payload && own.bits < self.least { Held { bits: self.least, ..own } } else { own }
    }
}
