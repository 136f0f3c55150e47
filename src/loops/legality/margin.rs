//! Turns a test on float sums over rows into one on their estimates, which errs towards true.
//!
//! `docs/architecture.md` derives the margin. Every operation around a sum keeps or reverses the order, rounded or not,
//! so it takes bounds to bounds.

use super::recurrence::Recurrence;
use crate::llvm::Type;
use crate::loops::graph::{Graph, Id, Node, Row, Total};
use crate::vector::{Extreme, Op, Order, Outcomes};
use rustc_hash::FxHashMap;

/// A least and a greatest value. Unless they are one node, both are finite, and so is what lies between.
#[derive(Clone, Copy)]
struct Interval {
    low: Id,
    high: Id,
}

struct Bounds<'g, 'a> {
    graph: &'g mut Graph<'a>,
    intervals: FxHashMap<Id, Option<Interval>>,
    possible: FxHashMap<(Id, bool), Id>,
    /// When some interval cannot be trusted.
    unsure: Id,
    /// When the original reads some row, without which no interval matters.
    is_read: Id,
}

/// The ends of the interval around a key. An iteration that fails its guard reaches nothing.
#[derive(Clone, Copy)]
pub struct Shortlist {
    /// The best that the key may be.
    pub at_best: Id,
    /// What it surely reaches.
    pub at_worst: Id,
    /// For the least of sums that have no sign, both are the estimate, and the margin is added to the least alone.
    pub widening: Option<Widening>,
}

/// What a row's estimate must be above to lose against another.
#[derive(Clone, Copy)]
pub struct Widening {
    /// The other's estimate.
    pub from: Id,
    /// That plus twice its margin.
    pub to: Id,
}

/// Those of the key of a recurrence.
pub fn shortlist(graph: &mut Graph, &Recurrence { rule, guard, hazard, .. }: &Recurrence) -> Option<Shortlist> {
    (hazard == Graph::FALSE && !graph.is_rounded_row(guard)).then_some(())?;
    if rule.order != Order::Float {
        let is_exact = guard == Graph::TRUE && !graph.is_rounded_row(rule.key);
        return is_exact.then_some(Shortlist { at_best: rule.key, at_worst: rule.key, widening: None });
    }
    let (ty, mut bounds) = (graph.ty(rule.key), Bounds::new(graph));
    if let Some(widening) = bounds.widening(rule.key).filter(|_| rule.extreme == Extreme::Min) {
        let nan = bounds.number(ty, f64::NAN);
        let estimate = graph.select(guard, widening.from, nan);
        return Some(Shortlist { at_best: estimate, at_worst: estimate, widening: Some(widening) });
    }
    let Interval { low, high } = bounds.interval(rule.key)?;
    let (at_best, at_worst, end) =
        if rule.extreme == Extreme::Min { (low, high, f64::INFINITY) } else { (high, low, f64::NEG_INFINITY) };
    let [nothing, everything, nan] = [end, -end, f64::NAN].map(|number| bounds.number(ty, number));
    let unsure = bounds.unsure;
    let [at_best, at_worst] =
        [(at_best, everything, nan), (at_worst, nothing, nothing)].map(|(own, if_unsure, if_not)| {
            let active = graph.select(unsure, if_unsure, own);
            graph.select(guard, active, if_not)
        });
    Some(Shortlist { at_best, at_worst, widening: None })
}

/// A condition that holds wherever `condition` does, and in which no sum is rounded as the original's.
pub fn widen(graph: &mut Graph, condition: Id) -> Id {
    let mut bounds = Bounds::new(graph);
    let possible = bounds.may_be(condition, true);
    let (unsure, is_read) = (bounds.unsure, bounds.is_read);
    let unsure = graph.and(is_read, unsure);
    graph.or(possible, unsure)
}

impl<'g, 'a> Bounds<'g, 'a> {
    fn new(graph: &'g mut Graph<'a>) -> Self {
        let (intervals, possible) = Default::default();
        Self { graph, intervals, possible, unsure: Graph::FALSE, is_read: Graph::FALSE }
    }

    fn number(&mut self, ty: Type, value: f64) -> Id {
        self.graph.constant(ty, if ty.bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    fn apply(&mut self, op: Op, operands: &[Id]) -> Id {
        self.graph.apply(op, self.graph.ty(operands[0]), operands)
    }

    fn magnitude(&mut self, float: Id) -> Id {
        self.apply(Op::Intrinsic("llvm.fabs", None), &[float])
    }

    fn require(&mut self, left: Id, outcomes: Outcomes, right: f64) {
        let right = self.number(self.graph.ty(left), right);
        let holds = self.graph.compare(Order::Float, outcomes, left, right);
        self.unsure = self.graph.select(holds, self.unsure, Graph::TRUE);
    }

    /// When `condition` may have the truth `holds`.
    fn may_be(&mut self, condition: Id, holds: bool) -> Id {
        if !self.graph.is_rounded_row(condition) {
            return self.graph.equals(condition, holds);
        }
        if let Some(&known) = self.possible.get(&(condition, holds)) {
            return known;
        }
        let possible = if let Some((inner, yes, no)) = self.graph.as_select(condition) {
            let arms = [(yes, true), (no, false)].map(|(arm, taken)| {
                let (is_taken, gives) = (self.may_be(inner, taken), self.may_be(arm, holds));
                self.graph.and(is_taken, gives)
            });
            self.graph.any(arms)
        } else {
            self.may_compare(condition, holds).unwrap_or(Graph::TRUE)
        };
        self.possible.insert((condition, holds), possible);
        possible
    }

    fn may_compare(&mut self, compare: Id, holds: bool) -> Option<Id> {
        let (Order::Float, outcomes, left, right) = self.graph.as_compare(compare)? else { return None };
        let (left, right, outcomes) =
            (self.interval(left)?, self.interval(right)?, if holds { outcomes } else { !outcomes });
        let (graph, equal) = (&mut *self.graph, outcomes & Outcomes::EQUAL);
        let below = graph.compare(Order::Float, Outcomes::LESS | equal, left.low, right.high);
        let above = graph.compare(Order::Float, Outcomes::GREATER | equal, left.high, right.low);
        let mut possible = match (outcomes.contains(Outcomes::LESS), outcomes.contains(Outcomes::GREATER)) {
            (true, true) => graph.or(below, above),
            (true, false) => below,
            (false, true) => above,
            (false, false) if equal.is_empty() => Graph::FALSE,
            (false, false) => graph.and(below, above),
        };
        for exact in
            [left, right].into_iter().filter(|side| side.low == side.high && outcomes.contains(Outcomes::UNORDERED))
        {
            let is_nan = graph.is_nan(exact.low);
            possible = graph.or(possible, is_nan);
        }
        Some(possible)
    }

    fn interval(&mut self, float: Id) -> Option<Interval> {
        if !self.graph.is_rounded_row(float) {
            return Some(Interval { low: float, high: float });
        }
        if !self.intervals.contains_key(&float) {
            let interval = match self.graph.node(float).clone() {
                Node::Row(index, Total::Rounded(addends), operands) => self.of_sum(index, &operands, addends),
                Node::Apply(op, operands) if self.graph.ty(float).is_float() => {
                    self.of_operation(op, self.graph.ty(float), &operands)
                }
                _ => None,
            };
            self.intervals.insert(float, interval);
        }
        self.intervals[&float]
    }

    /// The estimate, less and plus its margin.
    fn of_sum(&mut self, index: usize, operands: &[Id], addends: usize) -> Option<Interval> {
        let (operands, addends) = operands.split_at(operands.len() - addends);
        if operands.iter().chain(addends).any(|&operand| self.graph.is_rounded_row(operand)) {
            return None;
        }
        self.is_read = self.graph.or(self.is_read, operands[Row::WHEN]);
        let (row, mut addends) = (&self.graph.rows[index], addends.to_vec());
        let (pick, total) = (row.pick, if row.is_own_magnitude() { Total::Estimate } else { Total::Magnitude });
        let [mut estimate, mut magnitude] =
            [Total::Estimate, total].map(|total| self.graph.row(index, total, operands.to_vec()));
        let more = addends.len();
        addends.retain(|&addend| pick.is_some() || !self.graph.is_zero(addend));
        for addend in addends {
            if let Some((order, extreme)) = pick {
                let (wins, is_nan) =
                    (self.graph.compare(order, extreme.better(), addend, estimate), self.graph.is_nan(addend));
                (estimate, self.unsure) =
                    (self.graph.select(wins, addend, estimate), self.graph.or(self.unsure, is_nan));
            } else {
                let size = self.magnitude(addend);
                (estimate, magnitude) =
                    (self.apply(Op::FAdd, &[estimate, addend]), self.apply(Op::FAdd, &[magnitude, size]));
            }
        }
        // No partial sum of the original overflows then.
        let most = if self.graph.ty(estimate).bits() == 32 { f32::MAX.into() } else { f64::MAX };
        self.require(magnitude, Outcomes::LESS, most / 4.0);
        let margin = self.margin(magnitude, operands[Row::COUNT], more);
        Some(Interval {
            low: self.apply(Op::FSub, &[estimate, margin]),
            high: self.apply(Op::FAdd, &[estimate, margin]),
        })
    }

    /// `4 (n + 2) (u m + 2 tiny)`, for `count` terms and some `more`, whose magnitudes add up to `m`.
    fn margin(&mut self, magnitude: Id, count: Id, more: usize) -> Id {
        let ty = self.graph.ty(magnitude);
        let (unit, tiny) = match ty.bits() {
            32 => (f64::from(f32::EPSILON) / 2.0, f32::MIN_POSITIVE.into()),
            _ => (f64::EPSILON / 2.0, f64::MIN_POSITIVE),
        };
        let (count, more) = (self.graph.apply(Op::SIToFP, ty, &[count]), self.number(ty, (more + 2) as f64));
        let count = self.apply(Op::FAdd, &[count, more]);
        let [relative, absolute] = [4.0 * unit, 8.0 * tiny].map(|each| {
            let each = self.number(ty, each);
            self.apply(Op::FMul, &[count, each])
        });
        self.apply(Op::Intrinsic("llvm.fmuladd", None), &[magnitude, relative, absolute])
    }

    /// That of `key`, if it is a sum from zero of terms that have no sign.
    fn widening(&mut self, key: Id) -> Option<Widening> {
        let Node::Row(index, Total::Rounded(addends), mut operands) = self.graph.node(key).clone() else { return None };
        let are_zero =
            operands.split_off(operands.len() - addends).into_iter().all(|addend| self.graph.is_zero(addend));
        (are_zero && self.graph.rows[index].is_own_magnitude()).then_some(())?;
        let (count, from) = (operands[Row::COUNT], self.graph.row(index, Total::Estimate, operands));
        let margin = self.margin(from, count, addends);
        let twice = self.apply(Op::FAdd, &[margin, margin]);
        Some(Widening { from, to: self.apply(Op::FAdd, &[from, twice]) })
    }

    fn of_operation(&mut self, op: Op, ty: Type, operands: &[Id]) -> Option<Interval> {
        let mut ends: Vec<Interval> = operands.iter().map(|&operand| self.interval(operand)).collect::<Option<_>>()?;
        let reversed = |own: Interval| Interval { low: own.high, high: own.low };
        let is_exact = |own: Interval| own.low == own.high;
        match op {
            Op::FAdd | Op::FPExt | Op::FPTrunc => {}
            Op::FNeg | Op::FSub => ends[operands.len() - 1] = reversed(ends[operands.len() - 1]),
            Op::Intrinsic("llvm.sqrt", _) => self.require(ends[0].low, Outcomes::GREATER | Outcomes::EQUAL, 0.0),
            // An exact factor or divisor keeps or reverses the order, by its sign.
            Op::FMul | Op::FDiv | Op::Intrinsic("llvm.fma" | "llvm.fmuladd", _)
                if is_exact(ends[1]) || is_exact(ends[0]) && op != Op::FDiv =>
            {
                let (own, zero) = (usize::from(!is_exact(ends[1])), self.number(ty, 0.0));
                let (Interval { low, high }, factor) = (ends[own], ends[1 - own].low);
                let flips = self.graph.compare(Order::Float, Outcomes::LESS, factor, zero);
                ends[own] =
                    Interval { low: self.graph.select(flips, high, low), high: self.graph.select(flips, low, high) };
            }
            _ => return None,
        }
        let low = self.graph.apply(op, ty, &ends.iter().map(|own| own.low).collect::<Vec<_>>());
        let high = self.graph.apply(op, ty, &ends.iter().map(|own| own.high).collect::<Vec<_>>());
        if !matches!(op, Op::FNeg | Op::FPExt | Op::Intrinsic("llvm.sqrt", _)) {
            let width = self.apply(Op::FSub, &[high, low]);
            let width = self.magnitude(width);
            self.require(width, Outcomes::LESS, f64::INFINITY);
        }
        Some(Interval { low, high })
    }
}
