//! Finds by trial the ways in which a function can be called: which size is the length, which a stride, which a start.

use super::input::{Input, Recipe, Way};
use super::program::Subject;
use super::protocol::{End, Outcome};
use super::runner::Runner;
use super::shape::{Role, Setting, Shape};
use super::values::Theme;
use super::{error::Error, settings::Effort};
use fastrand::Rng;
use std::cmp::Reverse;
use std::collections::HashSet;

/// The length of the trials: past any threshold, and a multiple of most unrolling factors.
pub const LENGTH: u64 = 1120;

/// The ways that work.
pub struct Ways {
    /// Those that between them reach every site that any does, the best first. Empty if the original never returned.
    pub main: Vec<Way>,
    /// The others.
    pub minor: Vec<Way>,
    /// How the likeliest way ended.
    pub first_end: End,
}

/// The likeliest way, then those that differ from it in one size, then nests, then random ones.
fn candidates(shape: &Shape, effort: Effort, rng: &mut Rng) -> Vec<Way> {
    let likeliest: Vec<Setting> = shape.sizes.iter().map(|settings| settings[0]).collect();
    let mut all = vec![likeliest.clone()];
    for (size, settings) in shape.sizes.iter().enumerate().take(24) {
        for &setting in &settings[1..] {
            all.push(likeliest.clone());
            all.last_mut().into_iter().for_each(|way| way[size] = setting);
        }
    }
    // In a nest one bound at most is the length, and the others are small.
    for width in [3, 16].into_iter().filter(|_| !shape.bounds.is_empty()) {
        for length in shape.bounds.iter().take(6).map(Some).chain([None]) {
            let mut nest = likeliest.clone();
            shape
                .bounds
                .iter()
                .filter(|&size| Some(size) != length)
                .for_each(|&size| nest[size] = Setting::Fixed(width));
            all.push(nest);
        }
    }
    for _ in 0..if effort == Effort::Quick { 8 } else { 100 } {
        let mut setting =
            |settings: &Vec<Setting>| settings[rng.usize(..settings.len()).min(rng.usize(..settings.len()))];
        all.push(shape.sizes.iter().map(&mut setting).collect());
    }
    let mut seen = HashSet::new();
    all.retain(|settings| seen.insert(settings.clone()));
    // A global array may bound the length, or be a small table that does not.
    let held = shape.regions.iter().filter(|region| region.is_array());
    let held = held.filter_map(|region| Some(region.most? / region.record()));
    let mut limits: Vec<_> =
        held.map(|held| Some(shape.longest.unwrap_or(held).min(held))).chain([shape.longest]).collect();
    limits.sort_by_key(|limit| Reverse(limit.unwrap_or(u64::MAX)));
    limits.dedup();
    let way = |settings: &Vec<Setting>, longest| Way { settings: settings.clone(), longest, ..Way::default() };
    limits.iter().take(4).flat_map(|&longest| all.iter().map(move |settings| way(settings, longest))).collect()
}

/// Calls `subject` in each of the `ways`, at about `length`, and measures them.
pub fn try_ways(
    runner: &mut Runner,
    subject: &Subject,
    ways: &[Way],
    length: u64,
    fuel: u64,
    rng: &mut Rng,
) -> Result<Vec<(Way, Outcome)>, Error> {
    let mut tried = Vec::new();
    for way in ways {
        let length = way.longest.unwrap_or(length).min(length);
        // Masks and modes are drawn at random, so one input may miss what the next finds.
        let drawn = subject.shape.columns().any(|column| matches!(column.role, Role::Range { .. } | Role::Flag));
        for _ in 0..if drawn { 3 } else { 1 } {
            let recipe = Recipe { way, length, theme: Theme::Calm, seed: rng.u64(..) };
            let input = recipe.cook(&subject.shape, &[1], runner.arena);
            tried.extend(input.map(|input| (Way { measured_at: length, ..way.clone() }, Input { fuel, ..input })));
        }
    }
    let (ways, inputs): (Vec<_>, Vec<_>) = tried.into_iter().unzip();
    let outcomes = runner.compare(subject.index, subject.sites.clone(), &inputs)?;
    let measured = |(way, outcome): (Way, Outcome)| {
        let extents = outcome.spans.iter().map(|span| span.touched.end.max(-span.touched.start) as u64).collect();
        (Way { steps: outcome.steps, extents, ..way }, outcome)
    };
    Ok(ways.into_iter().zip(outcomes).map(measured).collect())
}

/// Tries the ways to call `subject`.
pub fn find(runner: &mut Runner, subject: &Subject, effort: Effort, rng: &mut Rng) -> Result<Ways, Error> {
    let shape = &subject.shape;
    let candidates = candidates(shape, effort, rng);
    let terminated: Vec<Way> = candidates.iter().take(8).map(|way| Way { terminated: true, ..way.clone() }).collect();
    let (mut working, mut first_end) = (Vec::new(), None);
    // A loop may end at a zero, or be long whatever its arguments are.
    for (ways, fuel) in [(&candidates[..], 1 << 17), (&terminated, 1 << 17), (&candidates[..1], 1 << 26)] {
        if working.is_empty() {
            working = try_ways(runner, subject, ways, LENGTH, fuel, rng)?;
            first_end = first_end.or(working.first().map(|(_, outcome)| outcome.before));
            working.retain(|(_, outcome)| outcome.before == End::Returned);
        }
    }
    // An array may have a limit that only a constant table or a test in the code shows.
    let is_reached = |site: usize| working.iter().any(|(_, outcome)| outcome.reached[site]);
    if !working.iter().any(|(way, _)| way.steps >= way.measured_at / 2) || !(0..subject.sites.len()).all(is_reached) {
        let limits = (4..=LENGTH.ilog2()).rev().flat_map(|power| [1 << power, 3 << power >> 2]);
        let limits = limits.filter(|&limit| shape.longest.is_none_or(|longest| limit < longest));
        let shorten = |limit| candidates.iter().take(4).map(move |way| Way { longest: Some(limit), ..way.clone() });
        let shorter = try_ways(runner, subject, &limits.flat_map(shorten).collect::<Vec<_>>(), LENGTH, 1 << 17, rng)?;
        working.extend(
            shorter.into_iter().filter(|(way, outcome)| outcome.before == End::Returned && way.has_length(shape)),
        );
    }
    // Or the arrays that share a record, as a heap's keys and labels may, are not those that have the length.
    let is_reached = |site: usize| working.iter().any(|(_, outcome)| outcome.reached[site]);
    if shape.longest.is_some() && !(0..subject.sites.len()).all(is_reached) {
        let unlimited: Vec<_> = candidates.iter().take(64).map(|way| Way { longest: None, ..way.clone() }).collect();
        let longer = try_ways(runner, subject, &unlimited, LENGTH, 1 << 17, rng)?;
        working.extend(
            longer
                .into_iter()
                .filter(|(_, outcome)| outcome.before == End::Returned && outcome.reached.contains(&true)),
        );
    }
    working.sort_by_cached_key(|(way, outcome)| {
        let reached = outcome.reached.iter().filter(|&&reached| reached).count();
        let (halves, idle) = (way.settings.contains(&Setting::Half), way.steps < way.measured_at / 2);
        // The order of the candidates decides among those that do about as much work.
        (Reverse(reached), !way.has_length(shape), idle, halves, way.steps > 64 * way.measured_at)
    });
    let mut ways = Ways { main: Vec::new(), minor: Vec::new(), first_end: first_end.unwrap_or(End::Faulted) };
    let mut covered = HashSet::new();
    for (way, outcome) in working {
        let news = (0..outcome.reached.len()).filter(|&site| outcome.reached[site] && covered.insert(site)).count();
        if news > 0 || ways.main.is_empty() { &mut ways.main } else { &mut ways.minor }.push(way);
    }
    // Where no way got anywhere, other data may: the likeliest way then gets its share.
    if ways.main.is_empty() && ways.first_end != End::Illegal {
        ways.minor.extend(candidates.into_iter().take(1).map(|way| Way { measured_at: 1, steps: 16, ..way }));
    }
    Ok(ways)
}
