//! Runs one function on its inputs, and reaches a verdict.

use super::input::{Input, Recipe, Way};
use super::judge::{Judgement, judge};
use super::plan::{self, Landmarks};
use super::program::{Program, Subject};
use super::protocol::{End, Outcome};
use super::runner::Runner;
use super::settings::{Effort, Settings};
use super::values::Theme;
use super::verdict::{Report, Verdict};
use super::widths::{self, Probe};
use super::{error::Error, show, targets::Target, ways};
use fastrand::Rng;
use std::iter;

/// Inputs are sent in batches of about this many bytes.
const BATCH_BYTES: usize = 1 << 18;

/// A function is given up after this many inputs that the clock had to end.
const MOST_TIMEOUTS: u64 = 2;

/// The inputs of one function, and what they have shown so far.
struct Trial<'a> {
    runner: &'a mut Runner,
    subject: &'a Subject,
    periods: Vec<usize>,
    rng: Rng,
    same: u64,
    through_new_code: u64,
    /// The discarded inputs, by how they ended.
    discarded: Vec<(End, u64)>,
    reached: Vec<bool>,
}

/// An input on which the versions differ.
struct Failure<'a> {
    recipe: Recipe<'a>,
    input: Input,
    outcome: Outcome,
}

/// The generator for one function. It does not depend on which other functions are checked.
pub fn generator(seed: u64, name: &str) -> Rng {
    Rng::with_seed(name.bytes().fold(seed, |seed, byte| Rng::with_seed(seed ^ u64::from(byte)).u64(..)))
}

/// Checks each of the targets that `program` was built for.
pub fn run_all(program: &mut Program, targets: &[Target], settings: &Settings) -> Result<Vec<Report>, Error> {
    let report = |(Target { name, landmarks, .. }, subject): (&Target, &Result<Subject, String>)| {
        let verdict = match subject {
            Ok(subject) => match Trial::run(&mut program.runner, subject, name, landmarks, settings) {
                Err(cause @ Error::Died) => Verdict::NotExercised { reason: cause.to_string() },
                verdict => verdict?,
            },
            Err(reason) => Verdict::NotExercised { reason: reason.clone() },
        };
        Ok(Report::new(name, verdict))
    };
    targets.iter().zip(&program.subjects).map(report).collect()
}

impl<'a> Trial<'a> {
    /// Checks `subject`.
    fn run(
        runner: &'a mut Runner,
        subject: &'a Subject,
        name: &str,
        landmarks: &Landmarks,
        settings: &Settings,
    ) -> Result<Verdict, Error> {
        let mut rng = generator(settings.seed, name);
        let mut ways = ways::find(runner, subject, settings.effort, &mut rng)?;
        let (mut probe, mut nests) = (Probe { runner, subject }, Vec::new());
        for way in &mut ways.main {
            *way = probe.widen(std::mem::take(way), &widths::CHEAP)?;
        }
        if let Some(nest) = ways.main.iter().find(|way| way.width().is_some()) {
            nests = probe.vary(nest, settings.effort, &mut rng)?;
            // Only new code shows which of the two sizes its vectors run over.
            if let Some(other) = subject.sites.is_empty().then(|| probe.transpose(nest)).transpose()?.flatten() {
                nests.extend(probe.vary(&other, settings.effort, &mut rng)?);
            }
            nests.extend(settings.width.map(|width| probe.at(nest, width)).transpose()?.flatten());
        }
        let Some(best) = ways.main.first().or(ways.minor.first()) else {
            return Ok(Verdict::NotExercised { reason: format!("it {}", ways.first_end.describe()) });
        };
        let shape = &subject.shape;
        let has_floats = shape.columns().any(|column| column.element.float);
        let mut groups = plan::groups(settings.effort, landmarks, has_floats, &mut rng);
        let budget = match settings.effort {
            Effort::Quick => 1 << 19,
            Effort::Thorough if runner.is_emulated() => 1 << 20,
            Effort::Thorough => 1 << 24,
        };
        for group in &mut groups {
            let cost: u64 = group.iter().map(|&(length, _)| best.cost(shape, length)).sum();
            let mut first = true;
            group.retain(|_| std::mem::take(&mut first) || rng.u64(..=cost) <= budget);
        }
        let mut recipes = Vec::new();
        for (length, theme) in groups.into_iter().flatten() {
            let minor = ways.main.is_empty() || theme == Theme::Mixed && length < 1 << 13 && rng.u8(..8) == 0;
            let way = rng.choice(if minor { &ways.minor } else { &ways.main }).unwrap_or(best);
            recipes.push(Recipe { way, length, theme, seed: rng.u64(..) });
        }
        for way in &nests {
            // All widths together may cost as much as two groups.
            let mut left = 2 * budget / nests.len() as u64;
            for (length, theme) in plan::at_a_width(settings.effort, landmarks, has_floats, &mut rng) {
                recipes.push(Recipe { way, length, theme, seed: rng.u64(..) });
                let Some(rest) = left.checked_sub(way.cost(shape, length)) else { break };
                left = rest;
            }
        }
        for &edge in settings.lengths.iter().filter(|_| best.has_length(shape)) {
            let inputs =
                plan::beyond(edge, 32).into_iter().take(if settings.effort == Effort::Quick { 2 } else { usize::MAX });
            recipes.extend(inputs.map(|(length, theme)| Recipe { way: best, length, theme, seed: rng.u64(..) }));
        }
        let (periods, reached) = (landmarks.periods(), vec![false; subject.sites.len()]);
        let mut trial =
            Self { runner, subject, periods, rng, same: 0, through_new_code: 0, discarded: Vec::new(), reached };
        match trial.first_failure(&recipes, true)? {
            Some(failure) => trial.explain(failure, best),
            None => Ok(trial.verdict(ways.first_end)),
        }
    }

    fn compare(&mut self, inputs: &[Input]) -> Result<Vec<Outcome>, Error> {
        self.runner.compare(self.subject.index, self.subject.sites.clone(), inputs)
    }

    fn count(&mut self, judgement: Judgement, outcome: &Outcome) {
        if let Judgement::Discarded(end) = judgement {
            match self.discarded.iter_mut().find(|(known, _)| *known == end) {
                Some((_, count)) => *count += 1,
                None => self.discarded.push((end, 1)),
            }
        } else {
            self.same += 1;
            self.through_new_code += u64::from(outcome.reached.is_empty() || outcome.reached.contains(&true));
            self.reached.iter_mut().zip(&outcome.reached).for_each(|(ever, &now)| *ever |= now);
        }
    }

    fn first_failure<'way>(
        &mut self,
        recipes: &[Recipe<'way>],
        with_overlap: bool,
    ) -> Result<Option<Failure<'way>>, Error> {
        let mut recipes = recipes.iter().peekable();
        let gives_up = |&(end, count): &(End, u64)| end == End::TimedOut && count >= MOST_TIMEOUTS;
        while recipes.peek().is_some() && !self.discarded.iter().any(gives_up) {
            let (mut used, mut inputs, mut bytes) = (Vec::new(), Vec::new(), 0);
            while let Some(&recipe) = recipes.next_if(|_| bytes < BATCH_BYTES) {
                let input = recipe.cook(&self.subject.shape, &self.periods, self.runner.arena);
                if let Some(input) = input.filter(|input| with_overlap || !input.overlaps) {
                    bytes += input.size();
                    used.push(recipe);
                    inputs.push(input);
                }
            }
            for ((outcome, recipe), input) in self.compare(&inputs)?.into_iter().zip(used).zip(inputs) {
                match judge(&self.subject.shape, &outcome) {
                    Judgement::Differs(_) => return Ok(Some(Failure { recipe, input, outcome })),
                    judgement => self.count(judgement, &outcome),
                }
            }
        }
        Ok(None)
    }

    /// `first_end` is how the likeliest way to call the function ended.
    fn verdict(&self, first_end: End) -> Verdict {
        let discarded = self.discarded.iter().map(|(_, count)| count).sum();
        let commonest = self.discarded.iter().max_by_key(|(_, count)| count).map(|(end, _)| end.describe());
        let missed = self.reached.iter().filter(|&&reached| !reached).count();
        let reason = match commonest {
            Some(ending) if self.same == 0 => format!("it {ending}"),
            None if self.same == 0 => "its data is too large".to_owned(),
            _ if missed == 0 => {
                let (inputs, through_new_code) = (self.same, self.through_new_code);
                return Verdict::Same { inputs, through_new_code, discarded, lifted: false };
            }
            Some(ending) if discarded > self.same / 4 => format!("it {ending} before all of the new code has run"),
            _ if first_end == End::Escaped => format!("it {} before all of the new code has run", first_end.describe()),
            _ if missed == self.reached.len() => "the vector code never ran".to_owned(),
            _ => format!("{missed} of the {} parts of its new code never ran", self.reached.len()),
        };
        Verdict::NotExercised { reason }
    }

    /// The same kind of input at the smallest length at which it is found to fail.
    fn shorten<'way>(&mut self, failure: Failure<'way>, best: &'way Way) -> Result<Failure<'way>, Error> {
        let Recipe { way, length, .. } = failure.recipe;
        let (way, length) =
            if way.has_length(&self.subject.shape) { (way, length) } else { (best, failure.outcome.steps) };
        let most = if way.has_length(&self.subject.shape) { length.min(1 << 13) } else { 0 };
        let lengths = iter::successors(Some(0), |length| Some(length + 1 + length / 16));
        let mut recipes = Vec::new();
        for length in lengths.take_while(|&length| length <= most) {
            recipes.push(Recipe { way, length, ..failure.recipe });
            for _ in 0..(4096 / (length + 32)).max(2) {
                let at = self.rng.usize(..=length as usize);
                let themes = [Theme::Mixed, Theme::Mixed, Theme::Lone(at), Theme::Tie(at, 1), Theme::Nan(at)];
                recipes.push(Recipe {
                    way,
                    length,
                    theme: themes[self.rng.usize(..themes.len())],
                    seed: self.rng.u64(..),
                });
            }
        }
        // Overlap is shown only where the difference needs it.
        let mut shorter = self.first_failure(&recipes, false)?;
        if shorter.is_none() && failure.input.overlaps {
            shorter = self.first_failure(&recipes, true)?;
        }
        Ok(shorter.unwrap_or(failure))
    }

    /// Overwrites ever smaller stretches of data with zeros, or with one record, as long as the difference stays.
    fn simplify(&mut self, failure: &mut Failure) -> Result<(), Error> {
        let shape = &self.subject.shape;
        let solid = Input { is_hollow: false, ..failure.input.clone() };
        if let Some(outcome) = self.compare(std::slice::from_ref(&solid))?.pop()
            && matches!(judge(shape, &outcome), Judgement::Differs(_))
        {
            (failure.input, failure.outcome) = (solid, outcome);
        }
        let mut tries = (1 << 28) / (failure.input.size() + (1 << 16));
        for (index, region) in shape.regions.iter().enumerate().skip(1).filter(|(_, region)| region.is_plain()) {
            let (record, size) = (region.record() as usize, failure.input.buffers[index].tape.len());
            let fillers = [vec![0; record], failure.input.buffers[index].tape[..record.min(size)].to_vec()];
            let widths = iter::successors(Some(size.div_ceil(record).next_power_of_two()), |width| Some(width / 2));
            for width in widths.take_while(|&width| width > 0).map(|width| width * record) {
                for start in (0..size).step_by(width) {
                    for filler in &fillers {
                        let stretch = start..size.min(start + width);
                        let old = &failure.input.buffers[index].tape[stretch.clone()];
                        if tries == 0 || old.chunks(record).all(|chunk| filler.starts_with(chunk)) {
                            break;
                        }
                        tries -= 1;
                        let mut input = failure.input.clone();
                        let new = input.buffers[index].tape[stretch].iter_mut();
                        new.zip(filler.iter().cycle()).for_each(|(byte, filler)| *byte = *filler);
                        let Some(outcome) = self.compare(std::slice::from_ref(&input))?.pop() else { break };
                        if outcome.after == End::TimedOut {
                            return Ok(());
                        }
                        if matches!(judge(&self.subject.shape, &outcome), Judgement::Differs(_)) {
                            (failure.input, failure.outcome) = (input, outcome);
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn explain<'way>(&mut self, failure: Failure<'way>, best: &'way Way) -> Result<Verdict, Error> {
        let mut failure = self.shorten(failure, best)?;
        if failure.outcome.after != End::TimedOut {
            self.simplify(&mut failure)?;
        }
        let (shape, Failure { input, outcome, .. }) = (&self.subject.shape, &failure);
        Ok(Verdict::Differs { difference: show::difference(shape, outcome), input: show::input(shape, input, outcome) })
    }
}
