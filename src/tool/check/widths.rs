//! Finds the second size of a nest, its *width*, and varies it: the length of each row, or of each of many searches.
//!
//! A size is a width if it bounds a counter, is not the length, and makes the original take more steps as it grows.

use super::input::Way;
use super::program::Subject;
use super::protocol::{End, Outcome};
use super::runner::Runner;
use super::shape::Setting;
use super::ways::{self, LENGTH};
use super::{error::Error, settings::Effort};
use fastrand::Rng;

/// The widths that get every length, or the first of them at which the new code runs.
pub const CHEAP: [u64; 3] = [5, 16, 64];

/// The same for timing. Rows of bytes are only taken while they are shorter than a vector.
pub const TYPICAL: [u64; 4] = [16, 8, 4, 64];

/// The most elements that a trial of a nest has.
const MOST_ELEMENTS: u64 = 1 << 16;

/// `way` with a value for each of its widths.
fn with(way: &Way, mut width: impl FnMut() -> u64) -> Way {
    let set = |&setting| if let Setting::Width(_) = setting { Setting::Width(width() as i64) } else { setting };
    Way { settings: way.settings.iter().map(set).collect(), extents: Vec::new(), ..way.clone() }
}

fn with_setting(way: &Way, size: usize, setting: Setting) -> Way {
    let mut way = Way { extents: Vec::new(), ..way.clone() };
    way.settings[size] = setting;
    way
}

/// Makes calls of one function, to see what a change of its sizes does.
pub struct Probe<'a> {
    pub runner: &'a mut Runner,
    pub subject: &'a Subject,
}

impl Probe<'_> {
    /// `way` with its figures, if the original returns. Every call gets like data, so that their steps compare.
    fn measure(&mut self, way: &Way, length: u64) -> Result<Option<(Way, Outcome)>, Error> {
        let ways = std::slice::from_ref(way);
        let tried = ways::try_ways(self.runner, self.subject, ways, length, 1 << 22, &mut Rng::with_seed(0))?;
        let returned = tried.into_iter().filter(|(_, outcome)| outcome.before == End::Returned);
        Ok(returned.max_by_key(|(_, outcome)| outcome.reached.iter().filter(|&&reached| reached).count()))
    }

    /// `way` with its figures, if it reaches all that `usual` has.
    fn as_good(&mut self, way: &Way, usual: &Outcome) -> Result<Option<Way>, Error> {
        let covers = |outcome: &Outcome| outcome.reached.iter().zip(&usual.reached).all(|(new, old)| new >= old);
        Ok(self.measure(way, LENGTH)?.filter(|(_, outcome)| covers(outcome)).map(|(way, _)| way))
    }

    /// `way` with those sizes marked that are widths.
    fn mark(&mut self, mut way: Way, usual: &Outcome) -> Result<Way, Error> {
        for &size in self.subject.shape.bounds.iter().take(8) {
            let short = with_setting(&way, size, Setting::Fixed(3));
            let value = match way.settings[size] {
                Setting::Fixed(value) => value,
                // Of two lengths, one may be that of a short list.
                Setting::Length if short.has_length(&self.subject.shape) && self.as_good(&short, usual)?.is_some() => 3,
                _ => continue,
            };
            let mut steps = |value| -> Result<_, Error> {
                let measured = self.measure(&with_setting(&way, size, Setting::Fixed(value)), LENGTH / 4)?;
                Ok(measured.map(|(way, _)| way.steps))
            };
            if let (Some(few), Some(more), Some(most)) = (steps(2)?, steps(6)?, steps(12)?)
                && few < more
                && more < most
            {
                way.settings[size] = Setting::Width(value);
            }
        }
        Ok(way)
    }

    /// Sets the strides so that rows or columns lie side by side, not on each other.
    fn spread(&mut self, mut way: Way, width: u64, usual: &Outcome) -> Result<Way, Error> {
        let reach = |way: &Way| way.extents.iter().sum::<u64>();
        let packed = |way: &Way| way.extents.iter().all(|&extent| extent <= 16 * way.measured_at * width);
        for &size in self.subject.shape.strides.iter().take(8) {
            for setting in [Setting::Width(width as i64), Setting::Length] {
                let other = self.as_good(&with_setting(&way, size, setting), usual)?;
                way = other.filter(|other| packed(other) && reach(other) > reach(&way)).unwrap_or(way);
            }
        }
        Ok(way)
    }

    /// `way` at the first of `widths` that reaches as much of the new code, if it is a nest and one does.
    pub fn widen(&mut self, way: Way, widths: &[u64]) -> Result<Way, Error> {
        let usual = if way.has_length(&self.subject.shape) { self.measure(&way, LENGTH)? } else { None };
        let Some((_, usual)) = usual else { return Ok(way) };
        let nest = self.mark(way.clone(), &usual)?;
        let Some(own) = nest.width() else { return Ok(way) };
        for &width in widths.iter().chain([&own]) {
            if let Some(wide) = self.as_good(&with(&nest, || width), &usual)? {
                return self.spread(wide, width, &usual);
            }
        }
        Ok(way)
    }

    /// `nest` with its length and its first width exchanged.
    pub fn transpose(&mut self, nest: &Way) -> Result<Option<Way>, Error> {
        let (shape, mut way) = (&self.subject.shape, with(nest, || CHEAP[0]));
        let first = |wanted| shape.bounds.iter().copied().find(|&size| way.settings[size] == wanted);
        let Some((length, width)) = first(Setting::Length).zip(first(Setting::Width(CHEAP[0] as i64))) else {
            return Ok(None);
        };
        way.settings.swap(length, width);
        shape.strides.iter().for_each(|&size| way.settings[size] = shape.sizes[size][0]);
        Ok(Some(self.widen(way, &CHEAP)?).filter(|way| !way.extents.is_empty()))
    }

    /// `way` at this width, whether or not the new code then runs.
    pub fn at(&mut self, way: &Way, width: u64) -> Result<Option<Way>, Error> {
        self.sized(with(way, || width))
    }

    fn sized(&mut self, way: Way) -> Result<Option<Way>, Error> {
        let length = (MOST_ELEMENTS / way.width().unwrap_or(1).max(1)).clamp(64, LENGTH);
        Ok(self.measure(&way, length)?.map(|(way, _)| way))
    }

    /// `way` at many widths: all short ones, those around the multiples of a vector, and past a byte's range.
    pub fn vary(&mut self, way: &Way, effort: Effort, rng: &mut Rng) -> Result<Vec<Way>, Error> {
        let widths: Vec<u64> = match effort {
            Effort::Quick => [1..3, 3..5, 6..10, 10..18, 18..34, 34..70].map(|range| rng.u64(range)).into(),
            Effort::Thorough => {
                let edges = [24, 32, 64, 128, 256].into_iter().flat_map(|edge| edge - 1..=edge + 1);
                (0..=17).chain(edges).chain([rng.u64(34..63), rng.u64(66..127), 300]).collect()
            }
        };
        let mut varied = Vec::new();
        for width in widths {
            // Further widths are strides, which may pad the rows, or bound loops of their own.
            let mut values: Vec<u64> = (0..way.widths().count())
                .map(|at| if at == 0 { width } else { [width, width + 3, rng.u64(1..10)][rng.usize(..3)] })
                .collect();
            rng.shuffle(&mut values);
            varied.extend(self.sized(with(way, || values.pop().unwrap_or(width)))?);
        }
        Ok(varied)
    }
}
