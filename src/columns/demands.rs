//! What is tested before lanes run, and the reasoning that rests on it: how often each loop turns, that no check
//! fails, and that no index wraps.
//!
//! The turns of all loops span a *box*. A count is first read off the loop's test as if nothing wrapped. The demands
//! then hold throughout the box, so by induction over the original's steps it stays in the box and nothing does wrap.

use super::graph::{Form, Graph, Level, Node, OUTER, Spread};
use super::model::Fact;
use super::polynomial::{Id, Polynomial};
use crate::vector::{Extreme, Op, Order, Outcomes, Range};

/// With counts and steps below these, and so few of them in a polynomial, a test's own sums cannot wrap.
pub const MOST_TURNS: i64 = 1 << 29;
pub const WIDEST_STEP: i64 = 1 << 31;
pub const MOST_SIDES: usize = 4;
/// The greatest bound of a demand.
const FARTHEST: i64 = 1 << 61;
/// How far a payload is followed, and into how many cases.
const DEEPEST: u32 = 4;
const MOST_CASES: usize = 8;

/// The bytes that an access touches throughout the box.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Span {
    pub address: Polynomial,
    pub bytes: u32,
}

/// Something that holds throughout the box. Its polynomials are [`is_boxed`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Demand {
    /// The value lies between two bounds, which are included.
    Within(Polynomial, i64, i64),
    /// Its magnitude does, and its sign stays the same.
    Magnitude(Polynomial, i64, i64),
    /// Two spans share no byte.
    Apart(Span, Span),
}

impl Demand {
    /// The nodes that its test needs.
    pub fn symbols(&self) -> Vec<Id> {
        match self {
            Self::Within(value, ..) | Self::Magnitude(value, ..) => value.symbols().collect(),
            Self::Apart(first, second) => first.address.symbols().chain(second.address.symbols()).collect(),
        }
    }
}

/// A graph, and the demands that have been made so far.
pub struct Prover<'a> {
    pub graph: &'a mut Graph,
    pub demands: Vec<Demand>,
    depth: u32,
}

/// The nodes in `polynomial` that change, each once.
pub fn sides(graph: &Graph, polynomial: &Polynomial) -> Vec<Id> {
    let moving = polynomial.symbols().filter(|&symbol| graph[symbol].spread != Spread::Invariant);
    graph.reached(moving, |_| Vec::new())
}

/// Whether the extremes of `polynomial` can be computed before the nest starts.
pub fn is_boxed(graph: &Graph, polynomial: &Polynomial) -> bool {
    let all = sides(graph, polynomial);
    let is_plain = |&side: &Id| {
        matches!(graph[side].node, Node::Turn | Node::UpTo(_)) && graph.is_invariant(&polynomial.step(side))
    };
    all.len() <= MOST_SIDES && all.iter().all(is_plain)
}

/// The last turn of a loop, if that is a constant.
pub fn constant_last(graph: &Graph, level: Level) -> Option<u64> {
    if let Node::Same(last) = graph[graph.levels[level].last].node { graph.constant(last) } else { None }
}

/// The numbers of `bits`, as far as a demand can name them.
pub fn bounds(bits: u32, extension: Op) -> (i64, i64) {
    let Range { low, high } = Range::of_width(bits, extension);
    (low.max((-FARTHEST).into()) as i64, high.min(FARTHEST.into()) as i64)
}

impl<'a> Prover<'a> {
    pub fn new(graph: &'a mut Graph) -> Self {
        Self { graph, demands: Vec::new(), depth: 0 }
    }

    /// Runs `attempt`, and takes its demands back if it fails.
    pub fn attempt<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let count = self.demands.len();
        let result = attempt(self);
        self.demands.truncate(if result.is_some() { usize::MAX } else { count });
        result
    }

    fn deeper<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth <= DEEPEST { self.attempt(attempt) } else { None };
        self.depth -= 1;
        result
    }

    /// Makes a demand, which cannot fail before the nest runs.
    pub fn demand(&mut self, demand: Demand) -> Option<()> {
        self.demands.extend((!self.demands.contains(&demand)).then_some(demand));
        Some(())
    }

    /// Demands that `value` lie between two bounds.
    pub fn within(&mut self, value: &Polynomial, (low, high): (i64, i64)) -> Option<()> {
        self.cases(value)?.into_iter().try_for_each(|case| match case.constant() {
            Some(constant) => (low..=high).contains(&constant).then_some(()),
            None => self.demand(Demand::Within(case, low, high)),
        })
    }

    /// Demands that a step be at least `least` bytes, up or down.
    pub fn steps_by(&mut self, step: Polynomial, least: i64) -> Option<()> {
        match step.constant() {
            Some(constant) => (least..WIDEST_STEP).contains(&constant.saturating_abs()).then_some(()),
            None => self.demand(Demand::Magnitude(step, least, WIDEST_STEP)),
        }
    }

    /// The polynomial of `id`, seen through those extensions that can be shown to change nothing.
    pub fn open(&mut self, id: Id) -> Polynomial {
        let mut polynomial = self.graph.polynomial(id);
        for side in sides(self.graph, &polynomial) {
            if let Some(inside) = self.deeper(|own| own.unwrapped(side)) {
                polynomial = Some(polynomial.with(side, inside)).filter(Polynomial::is_small).unwrap_or(polynomial);
            }
        }
        (0..self.graph.levels.len()).fold(polynomial, |all, level| match constant_last(self.graph, level) {
            Some(last) => all.with(self.graph.levels[level].last, last as i64),
            None => all,
        })
    }

    fn unwrapped(&mut self, id: Id) -> Option<Polynomial> {
        let Node::Apply(op, operands) = self.graph[id].node.clone() else { return None };
        let (bits, last) = (self.graph[operands[0]].ty.bits(), self.graph.constant(operands[operands.len() - 1]));
        let (extension, dropped, kept) = match (op, last) {
            (Op::SExt | Op::ZExt, _) if bits > 1 => (op, 0, bits),
            (Op::And, Some(mask)) if mask.trailing_ones() >= 31 && mask.trailing_ones() < bits => {
                (Op::ZExt, 0, mask.trailing_ones())
            }
            (Op::AShr | Op::LShr, Some(count @ 1..)) if count < bits.into() => {
                (if op == Op::AShr { Op::SExt } else { Op::ZExt }, count as u32, bits - count as u32)
            }
            _ => return None,
        };
        let inside = self.open(operands[0]).shifted_right(dropped)?;
        self.within(&inside, bounds(kept, extension)).map(|()| inside)
    }

    /// The polynomial that is `id`, read as signed or unsigned.
    pub fn number(&mut self, id: Id, extension: Op) -> Option<Polynomial> {
        let (polynomial, bits) = (self.open(id), self.graph[id].ty.bits());
        if extension == Op::ZExt || !self.graph.is_exact(id) {
            self.within(&polynomial, bounds(bits, extension))?;
        }
        Some(polynomial)
    }

    /// Boxed polynomials, one of which is always `value`. A payload is one of the values that it is chosen from.
    pub fn cases(&mut self, value: &Polynomial) -> Option<Vec<Polynomial>> {
        let is_unknown = |&side: &Id| !matches!(self.graph[side].node, Node::Turn | Node::UpTo(_));
        let Some(payload) = sides(self.graph, value).into_iter().find(is_unknown) else {
            return is_boxed(self.graph, value).then(|| vec![value.clone()]);
        };
        self.deeper(|own| {
            let sources = Some(own.graph.sources(payload)).filter(|all| *all != [payload] && all.len() <= 64)?;
            let mut values = Vec::new();
            for source in sources {
                let now = own.number(source, Op::SExt)?;
                values.push((1..own.graph.levels.len()).fold(now, |all, level| {
                    let any = own.up_to(own.graph.levels[level].last);
                    all.with(own.graph.levels[level].turn, any)
                }));
            }
            let constants: Vec<i64> = values.iter().filter_map(Polynomial::constant).collect();
            if let (Some(&least), Some(&most), 3..) = (constants.iter().min(), constants.iter().max(), constants.len())
            {
                values.retain(|value| value.constant().is_none());
                let spread = own.graph.given(own.graph.word.constant(most.checked_sub(least)? as u64));
                values.push(Polynomial::from(own.up_to(spread)) + least);
            }
            let mut all = Vec::new();
            for source in values {
                all.extend(own.cases(&Some(value.with(payload, source)).filter(Polynomial::is_small)?)?);
                (all.len() <= MOST_CASES).then_some(())?;
            }
            Some(all)
        })
    }

    /// Any number from 0 to `last`.
    pub fn up_to(&mut self, last: Id) -> Id {
        self.graph.fresh(Node::UpTo(last), self.graph.word, OUTER)
    }

    /// A compare of integers as `right - left`, and the signs of that for which `fact` holds. Where it orders them,
    /// nothing wraps.
    fn difference(&mut self, Fact { condition, holds }: Fact) -> Option<(Polynomial, Outcomes)> {
        let Node::Apply(Op::Compare(order, outcomes), operands) = self.graph[condition].node.clone() else {
            return None;
        };
        let outcomes = if holds { outcomes } else { outcomes.complement() - Outcomes::UNORDERED };
        let extension = if order == Order::Unsigned { Op::ZExt } else { Op::SExt };
        let mut side = |id: Id| {
            let value = self.open(id);
            let (bits, is_exact) = (self.graph[id].ty.bits(), self.graph.is_exact(id));
            if outcomes.is_ordering() && !(extension == Op::SExt && is_exact && bits <= 32) {
                self.within(&value, bounds(bits, extension))?;
            }
            (order != Order::Float && bits > 1).then_some(value)
        };
        let difference = side(operands[1])? - side(operands[0])?;
        // The result is less than, equal to or greater than zero where `right` is so to `left`.
        Some((difference, outcomes.swapped()))
    }

    /// Demands that a fact hold in every turn.
    pub fn always(&mut self, fact: Fact) -> Option<()> {
        let (Fact { condition, holds }, truth) = (fact, Some(fact.holds.into()));
        if self.graph[condition].spread == Spread::Invariant {
            // True is -1.
            return self.within(&condition.into(), (-i64::from(holds), -i64::from(holds)));
        }
        let Node::Apply(op, operands) = self.graph[condition].node.clone() else { return None };
        let constants: Vec<Option<u64>> = operands.iter().map(|&operand| self.graph.constant(operand)).collect();
        let both = match op {
            Op::Xor if constants[1] == Some(1) => return self.always(Fact { condition: operands[0], holds: !holds }),
            Op::And | Op::Or if holds == (op == Op::And) => [operands[0], operands[1]],
            Op::Select if constants[1 + usize::from(holds)].is_some_and(|other| Some(other) != truth) => {
                [operands[0], operands[2 - usize::from(holds)]]
            }
            _ => {
                let (difference, signs) = self.difference(fact)?;
                let (least, most) = (
                    i64::from(!signs.contains(Outcomes::EQUAL)),
                    bounds(self.graph[operands[0]].ty.bits(), Op::ZExt).1,
                );
                return match (signs.contains(Outcomes::LESS), signs.contains(Outcomes::GREATER)) {
                    (true, true) => self
                        .cases(&difference)?
                        .into_iter()
                        .try_for_each(|own| self.demand(Demand::Magnitude(own, 1, most))),
                    (false, false) => self.within(&difference, (0, 0)),
                    (is_less, _) => self.within(&(difference * if is_less { -1 } else { 1 }), (least, most)),
                };
            }
        };
        self.deeper(|own| both.into_iter().try_for_each(|condition| own.always(Fact { condition, holds })))
    }

    /// Defines the last turn of a loop that goes on while `repeats`, if that is the same whenever it runs.
    pub fn count(&mut self, level: Level, repeats: Fact) -> Option<()> {
        let (left, ..) = self.graph.as_compare(repeats.condition)?;
        let (word, ty) = (self.graph.word, self.graph[left].ty);
        let (difference, signs) = self.difference(repeats).filter(|(_, signs)| *signs != Outcomes::EQUAL)?;
        let rises = if signs.is_ordering() {
            signs.contains(Outcomes::LESS)
        } else {
            !self.graph.step(&difference, level).looks_negative()
        };
        // The loop ends as soon as this is no longer positive.
        let left = difference * if rises { -1 } else { 1 } + i64::from(signs.contains(Outcomes::EQUAL));
        let (distance, step) = (left.with(self.graph.levels[level].turn, 0), self.graph.step(&left, level) * -1);
        (self.graph.is_invariant(&distance) && self.graph.is_invariant(&step)).then_some(())?;
        self.within(&step, (1, WIDEST_STEP))?;
        let last = if signs.is_ordering() {
            let rounded = self.node(distance + &step - 1);
            let [zero, rounded] = [self.node(0), rounded];
            let clamped = match self.graph.polynomial(rounded).constant() {
                Some(constant) => self.node(constant.max(0)),
                None => self.graph.apply(Op::Pick(Order::Signed, Extreme::Max), word, &[rounded, zero]),
            };
            self.quotient(clamped, &step)
        } else {
            let mut whole = self.node(distance);
            if ty.bits() < 64 {
                let mask = self.node(bounds(ty.bits(), Op::ZExt).1);
                whole = match [whole, mask].map(|id| self.graph.constant(id)) {
                    [Some(whole), Some(mask)] => self.node((whole & mask) as i64),
                    _ => self.graph.apply(Op::And, word, &[whole, mask]),
                };
            }
            let last = self.quotient(whole, &step);
            self.within(&(self.graph.polynomial(last) * step - self.graph.polynomial(whole)), (0, 0))?;
            last
        };
        self.graph.define(self.graph.levels[level].last, Node::Same(last));
        self.within(&self.graph.polynomial(last), (0, MOST_TURNS - 1))
    }

    fn node(&mut self, value: impl Into<Polynomial>) -> Id {
        self.graph.formula(Form { polynomial: value.into(), is_exact: true }, self.graph.word)
    }

    /// An unsigned division that cannot trap, even before the step has been tested.
    fn quotient(&mut self, dividend: Id, step: &Polynomial) -> Id {
        let (word, one, divisor) = (self.graph.word, self.node(1), self.node(step));
        match [dividend, divisor].map(|id| self.graph.constant(id)) {
            [_, Some(1)] => dividend,
            [Some(dividend), Some(divisor)] => self.node((dividend / divisor) as i64),
            _ => {
                let divisor = self.graph.apply(Op::Pick(Order::Unsigned, Extreme::Max), word, &[divisor, one]);
                self.graph.apply(Op::UDiv, word, &[dividend, divisor])
            }
        }
    }
}
