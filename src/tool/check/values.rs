//! Sequences of values that are hard on a vectorizer: a background with a few values planted in it.

use super::shape::{Element, Shape};
use fastrand::Rng;
use std::ops::Range;

/// What the values of an input are like.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Theme {
    /// Any background, with anything planted.
    Mixed,
    /// Middling positive values, which end no loop early.
    Calm,
    /// Calm but for a lowest value at this position and a highest as far from the end.
    Lone(usize),
    /// The same, but each has a twin this much further on.
    Tie(usize, usize),
    /// Calm but for a NaN at this position, and a lowest and a highest value that it might hide.
    Nan(usize),
    /// Calm at both ends, with one value in between that a guard may turn away.
    Gap,
    /// Evenly spread.
    Random,
    /// Evenly spread and sorted.
    Ascending,
    /// Evenly spread and sorted in reverse.
    Descending,
}

/// Makes the values of one input.
pub struct Source<'a> {
    pub shape: &'a Shape,
    pub theme: Theme,
    /// Numbers of elements at whose multiples the code takes another path.
    pub periods: &'a [usize],
    /// The length and the width, if there is one.
    pub nest: Option<(usize, usize)>,
    /// What columns have in common, so that they tie with each other.
    pub shared: Rng,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn sign(element: Element) -> u64 {
    1 << (element.bits() - 1)
}

fn nan(element: Element, rng: &mut Rng) -> u64 {
    let infinity = element.nearest(f64::INFINITY);
    let quiet = (infinity & infinity.wrapping_neg()) >> 1;
    let any = rng.u64(1..2 * quiet);
    infinity | pick(rng, &[quiet, quiet, 1, quiet - 1, 2 * quiet - 1, any]) | pick(rng, &[0, sign(element)])
}

fn spread(element: Element, rng: &mut Rng) -> u64 {
    if element.float { element.nearest(rng.f64() * 2.0 - 1.0) } else { rng.u64(..) }
}

fn calm(element: Element, rng: &mut Rng) -> u64 {
    let number = 48 + rng.u64(..32);
    if element.float { element.nearest(number as f64) } else { number }
}

/// The values that a sequence of `count` takes when evenly spread and sorted, signed or not.
fn sorted(element: Element, count: usize, rng: &mut Rng) -> impl Iterator<Item = u64> + use<> {
    let step = (1.0 + rng.f64()) / 2.0 / count as f64;
    let top = if element.float { 1.0 } else { (sign(element) - 1) as f64 };
    (0..count).map(move |at| element.nearest((at + 1) as f64 * step * top))
}

impl Source<'_> {
    /// A value at an edge of its type, or next to a constant of the code.
    fn extreme(&self, element: Element, rng: &mut Rng) -> u64 {
        let (sign, nudge) = (sign(element), rng.i64(-1..=1));
        if !self.shape.constants.is_empty() && rng.u8(..4) == 0 {
            let (from, bits) = pick(rng, &self.shape.constants);
            let bits = if from.float && from != element { element.nearest(from.number(bits)) } else { bits };
            return bits.wrapping_add_signed(nudge * rng.i64(0..=1));
        }
        if !element.float {
            let half = 1 << (element.bits() / 2);
            return pick(rng, &[0, 0, sign, sign, half, half >> 1, sign | half >> 1]).wrapping_add_signed(nudge);
        }
        let (infinity, one) = (element.nearest(f64::INFINITY), element.nearest(1.0));
        let (nan, smallest_normal) = (nan(element, rng), infinity & infinity.wrapping_neg());
        let choices = [0, 0, 0, 1, smallest_normal, one, one + 1, infinity - 1, infinity, infinity, nan, nan];
        pick(rng, &choices) ^ pick(rng, &[0, sign])
    }

    /// A position at either end, at the edge of a vector or block, or anywhere.
    fn position(&self, count: usize, rng: &mut Rng) -> usize {
        let period = pick(rng, self.periods);
        let edge = (period * rng.usize(..=count / period) + rng.usize(..4)).saturating_sub(2);
        let (near, anywhere) = (rng.usize(..3), rng.usize(..count));
        let ahead = pick(rng, &[near, edge, edge, anywhere, anywhere]).min(count - 1);
        if rng.u8(..3) == 0 { count - 1 - ahead } else { ahead }
    }

    fn background(&self, element: Element, count: usize, rng: &mut Rng) -> Vec<u64> {
        let few: Vec<u64> = (0..rng.usize(1..5)).map(|_| self.extreme(element, rng)).collect();
        let (base, half) = (spread(element, rng), element.bits() / 2);
        let number = |number: usize| element.nearest(number as f64);
        let (run, start) = (1 << rng.u32(..10), pick(rng, &[0, 1, base, sign(element) - count as u64 / 2 % 64]));
        let mut values: Vec<u64> = match rng.u8(..15) {
            0 => (0..count).map(|_| rng.u64(..)).collect(),
            1 | 2 => (0..count).map(|_| spread(element, rng)).collect(),
            3 => (0..count).map(|_| calm(element, rng)).collect(),
            4 => (0..count).map(|_| pick(rng, &few)).collect(),
            5 => vec![pick(rng, &[few[0], base, number(1)]); count],
            6 => (0..count).map(|_| element.nearest(rng.i8(-3..=3).into())).collect(),
            7 => sorted(element, count, rng).collect(),
            // Stairs, which climb through zero or the sign bit, and a saw.
            8 => (0..count).map(|at| start.wrapping_add((at / run) as u64)).collect(),
            9 => (0..count).map(|at| number(at % (run + 2) + at / (run + 2))).collect(),
            // Values that differ in one half only, or in the last bit.
            10 => (0..count).map(|_| base ^ rng.u64(..1 << half)).collect(),
            11 => (0..count).map(|_| base ^ rng.u64(..2) << half ^ rng.u64(..4) << (half - 2)).collect(),
            12 => (0..count).map(|_| base.wrapping_add(rng.u64(..3))).collect(),
            // Zeros of both signs, or both ends of an integer type, and a few values on one side of them.
            13 => {
                let other = number(1) | pick(rng, &[0, sign(element)]);
                (0..count).map(|_| pick(rng, &[0, sign(element), other, other])).collect()
            }
            // A noisy climb: updates neither rare nor constant.
            _ => (0..count).map(|at| number(at / run + rng.usize(..16))).collect(),
        };
        if rng.bool() {
            values.reverse();
        }
        if element.float && rng.u8(..4) == 0 {
            values.iter_mut().for_each(|value| *value ^= sign(element));
        }
        values
    }

    fn mixed(&self, element: Element, count: usize, rng: &mut Rng) -> Vec<u64> {
        let mut values = self.background(element, count, rng);
        let mut shared = self.shared.clone();
        for _ in 0..pick(rng, &[0, 0, 1, 1, 2, 3, 6]) {
            let value = self.extreme(element, if rng.bool() { &mut shared } else { rng });
            for _ in 0..rng.u8(1..4) {
                let at = self.position(count, rng);
                let end = if rng.u8(..12) == 0 { self.position(count, rng) } else { at };
                values[at.min(end)..=at.max(end)].fill(value);
            }
        }
        values
    }

    fn planted(&self, element: Element, count: usize, at: usize, rng: &mut Rng) -> Vec<u64> {
        let mut values: Vec<u64> = (0..count).map(|_| calm(element, rng)).collect();
        let mut shared = self.shared.clone();
        // A position counts outer iterations, each of which is a row of the matrix or a column.
        let at = self.nest.map_or(at, |(length, width)| {
            let inner = shared.usize(..width);
            pick(&mut shared, &[at * width + inner, inner * length + at])
        }) % count;
        let mut winners = [(3.0, at), (125.0, count - 1 - at)];
        // In the middle of an odd length they meet.
        shared.shuffle(&mut winners);
        for (number, first) in winners {
            let places = match self.theme {
                Theme::Tie(_, distance) => [first, first + distance],
                // A winner in the NaN's lane shares its accumulator.
                Theme::Nan(_) => {
                    let distance = (pick(&mut shared, self.periods) << shared.u32(..4)) % count;
                    [at + pick(&mut shared, &[1, distance, count - distance, count - distance]); 2]
                }
                _ => [first; 2],
            };
            places.into_iter().for_each(|place| values[place % count] = element.nearest(number));
        }
        if matches!(self.theme, Theme::Nan(_)) && element.float {
            values[at] = nan(element, rng);
        }
        values
    }

    /// The positions of a gap, which are the same in every column.
    fn gap(&self, count: usize) -> Range<usize> {
        let mut shared = self.shared.clone();
        shared.usize(..=count / 32)..count - shared.usize(..=count / 32)
    }

    /// Replaces the floats that the code promises not to meet.
    fn exclude(&self, element: Element, values: &mut [u64]) {
        let [nans, infinities, negative_zero] = self.shape.excluded_floats;
        for value in values {
            let number = element.number(*value);
            // Arithmetic on huge values would make the infinities, and on those the NaNs.
            let huge = number.abs() > 1e6 || number != 0.0 && number.abs() < 1e-6;
            if nans && number.is_nan() || (nans || infinities) && huge {
                *value = element.nearest((*value % 5) as f64);
            } else if (negative_zero || nans) && number == 0.0 {
                // Without NaNs, x86's back end makes a `minss` of `<=` too, whichever zero that picks.
                *value = 0;
            }
        }
    }

    /// `count` keys. Bits above the element's width are arbitrary.
    pub fn data(&self, element: Element, count: usize, rng: &mut Rng) -> Vec<u64> {
        let mut values = match self.theme {
            Theme::Mixed if rng.u8(..4) == 0 => self.mixed(element, count, &mut self.shared.clone()),
            Theme::Mixed => self.mixed(element, count, rng),
            Theme::Lone(_) | Theme::Tie(..) | Theme::Nan(_) if count == 1 => vec![calm(element, rng)],
            Theme::Lone(at) | Theme::Tie(at, _) | Theme::Nan(at) => self.planted(element, count, at, rng),
            Theme::Calm | Theme::Gap => (0..count).map(|_| calm(element, rng)).collect(),
            Theme::Random => (0..count).map(|_| spread(element, rng)).collect(),
            Theme::Ascending | Theme::Descending => sorted(element, count, rng).collect(),
        };
        if self.theme == Theme::Descending {
            values.reverse();
        } else if self.theme == Theme::Gap {
            let fillers = [0, 0, element.nearest(-1.0), self.extreme(element, rng)];
            values[self.gap(count)].fill(pick(rng, &fillers));
        }
        if element.float && self.shape.excluded_floats.contains(&true) {
            self.exclude(element, &mut values);
        }
        values
    }

    /// `count` zeros and ones: all alike, sparse either way, one stretch, or even.
    pub fn flags(&self, count: usize, rng: &mut Rng) -> Vec<u64> {
        let usual = rng.u64(..2);
        let kind = match self.theme {
            Theme::Mixed => rng.u8(..6),
            Theme::Lone(_) | Theme::Tie(..) | Theme::Nan(_) => pick(rng, &[0, 5]),
            _ => 5,
        };
        let mut flags = vec![usual; count];
        let (from, to) = (self.position(count, rng), self.position(count, rng));
        match kind {
            0 => {}
            1 => flags[from] ^= 1,
            2 => [from, to].into_iter().for_each(|at| flags[at] = usual ^ 1),
            3 => flags[from.min(to)..=from.max(to)].fill(usual ^ 1),
            4 => flags.iter_mut().for_each(|flag| *flag ^= u64::from(rng.u8(..32) == 0)),
            _ => flags.fill_with(|| rng.u64(..2)),
        }
        if self.theme == Theme::Gap {
            flags[self.gap(count)].fill(u64::from(rng.u8(..4) == 0));
        }
        flags
    }

    /// `count` numbers below `bound`.
    pub fn below(&self, bound: u64, count: usize, rng: &mut Rng) -> Vec<u64> {
        let (bound, count) = (bound.max(1), count as u64);
        match if self.theme == Theme::Mixed { rng.u8(..6) } else { 5 } {
            0 => (0..count).map(|at| at % bound).collect(),
            1 => (0..count).map(|at| bound - 1 - at % bound).collect(),
            2 => (0..count).map(|_| pick(rng, &[0, bound / 2, bound - 1])).collect(),
            _ => (0..count).map(|_| rng.u64(..bound)).collect(),
        }
    }
}
