//! Integers and addresses as polynomials, modulo 2^64.
//!
//! Scalar evolution would not do. To it a size that is loaded in the nest, because a store might change it, and the
//! position of the best so far, are both unknowns that end the analysis.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Add, Mul, Sub};

/// The most terms, and the most factors in one, that are worth following.
const MOST_TERMS: usize = 12;
const MOST_FACTORS: usize = 4;

/// A node of the graph. In a polynomial it stands for its value, read as signed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub usize);

/// The coefficient of each product of nodes. None is zero.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(BTreeMap<Vec<Id>, i64>);

impl From<i64> for Polynomial {
    fn from(constant: i64) -> Self {
        [(Vec::new(), constant)].into_iter().collect()
    }
}

impl From<Id> for Polynomial {
    fn from(symbol: Id) -> Self {
        [(vec![symbol], 1)].into_iter().collect()
    }
}

impl FromIterator<(Vec<Id>, i64)> for Polynomial {
    fn from_iter<Terms: IntoIterator<Item = (Vec<Id>, i64)>>(terms: Terms) -> Self {
        let mut sum: BTreeMap<Vec<Id>, i64> = BTreeMap::new();
        for (mut factors, coefficient) in terms {
            factors.sort();
            let own = sum.entry(factors).or_default();
            *own = own.wrapping_add(coefficient);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }
}

impl<Other: Into<Polynomial>> Add<Other> for Polynomial {
    type Output = Self;
    fn add(self, other: Other) -> Self {
        self.0.into_iter().chain(other.into().0).collect()
    }
}

impl<Other: Into<Polynomial>> Sub<Other> for Polynomial {
    type Output = Self;
    fn sub(self, other: Other) -> Self {
        self + other.into() * -1
    }
}

impl<Other: Into<Polynomial>> Mul<Other> for Polynomial {
    type Output = Self;
    fn mul(self, other: Other) -> Self {
        let other = other.into();
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        pairs.map(|(left, right)| ([left.0, right.0].concat(), left.1.wrapping_mul(right.1))).collect()
    }
}

impl From<&Polynomial> for Polynomial {
    fn from(borrowed: &Polynomial) -> Self {
        borrowed.clone()
    }
}

impl Polynomial {
    /// Each product and its coefficient. The constant comes first.
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&[Id], i64)> {
        self.0.iter().map(|(factors, &coefficient)| (&factors[..], coefficient))
    }

    /// The nodes in it, some more than once.
    pub fn symbols(&self) -> impl Iterator<Item = Id> {
        self.0.keys().flatten().copied()
    }

    /// The term without a node.
    pub fn constant_term(&self) -> i64 {
        self.0.get(&[][..]).copied().unwrap_or(0)
    }

    /// Its value, if it has no other term.
    pub fn constant(&self) -> Option<i64> {
        self.symbols().next().is_none().then(|| self.constant_term())
    }

    /// Whether it is worth following.
    pub fn is_small(&self) -> bool {
        self.0.len() <= MOST_TERMS && self.0.keys().all(|factors| factors.len() <= MOST_FACTORS)
    }

    /// The terms in which `keeps` holds for every node.
    pub fn only(&self, keeps: impl Fn(Id) -> bool) -> Self {
        let kept = self.terms().filter(|(factors, _)| factors.iter().all(|&factor| keeps(factor)));
        kept.map(|(factors, coefficient)| (factors.to_vec(), coefficient)).collect()
    }

    /// What `symbol` is multiplied by. That holds `symbol` again if it is squared.
    pub fn step(&self, symbol: Id) -> Self {
        let reduced = |(factors, coefficient): (&[Id], i64)| {
            let mut factors = factors.to_vec();
            factors.remove(factors.iter().position(|&factor| factor == symbol)?);
            Some((factors, coefficient))
        };
        self.terms().filter_map(reduced).collect()
    }

    /// With `value` in place of `symbol`.
    pub fn with(&self, symbol: Id, value: impl Into<Self>) -> Self {
        let (step, value) = (self.step(symbol), value.into());
        let rest = self.only(|other| other != symbol);
        if step.0.is_empty() { rest } else { rest + step.with(symbol, &value) * value }
    }

    /// Divided by 2^`bits`, if every coefficient can be.
    pub fn shifted_right(&self, bits: u32) -> Option<Self> {
        let shifted = |(factors, coefficient): (&[Id], i64)| {
            (coefficient.trailing_zeros() >= bits).then(|| (factors.to_vec(), coefficient >> bits))
        };
        self.terms().map(shifted).collect()
    }

    /// Whether it is more likely to be negative than positive, since nodes are mostly sizes.
    pub fn looks_negative(&self) -> bool {
        self.terms().next_back().is_some_and(|(_, coefficient)| coefficient < 0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "%{}", self.0)
    }
}

impl fmt::Debug for Polynomial {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.constant_term())?;
        self.terms()
            .filter(|term| !term.0.is_empty())
            .try_for_each(|(factors, times)| write!(out, " {times:+}{factors:?}"))
    }
}
