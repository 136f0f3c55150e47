//! Chooses the lengths and themes that a function is tried on.

use super::{settings::Effort, values::Theme};
use fastrand::Rng;
use std::iter;

/// Lengths up to this are cheap enough to be tried in numbers.
const SHORT: u64 = 4096;

/// Where the rewritten code changes its path.
#[derive(Clone, Default, Debug)]
pub struct Landmarks {
    /// Elements in a vector.
    pub lanes: Vec<u64>,
    /// Thresholds, blocks and windows.
    pub boundaries: Vec<u64>,
}

impl Landmarks {
    /// All of them in order, with the powers of two that other vectorizers use if there are none.
    pub fn periods(&self) -> Vec<usize> {
        let mut all: Vec<_> = self.lanes.iter().chain(&self.boundaries).map(|&period| period as usize).collect();
        all.retain(|&period| period != 0);
        if all.is_empty() {
            all.extend([4, 8, 16, 32, 64, 128, 256]);
        }
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// Inputs of one purpose, which are thinned out together if they cost too much.
pub type Group = Vec<(u64, Theme)>;

/// `times` mixed inputs of each length, and perhaps two with winners at the very ends.
fn at_lengths(lengths: impl IntoIterator<Item = u64>, times: usize, ends: usize) -> Group {
    let themes = |length: u64| {
        let ends = [Theme::Lone(0), Theme::Lone(length.saturating_sub(1) as usize)].into_iter().take(ends);
        iter::repeat_n(Theme::Mixed, times).chain(ends).map(move |theme| (length, theme))
    };
    lengths.into_iter().flat_map(themes).collect()
}

/// A group for each kind of planted value, which visits each of the `places`: a length and a position in it.
fn sweeps(places: &[(u64, u64)], periods: &[u64], has_floats: bool, rng: &mut Rng) -> Vec<Group> {
    let sweep = |theme: &mut dyn FnMut(usize) -> Theme| {
        places.iter().map(|&(length, at)| (length, theme(at as usize))).collect()
    };
    let mut distance = || rng.choice(periods).map_or(2, |&period| period as usize);
    let mut groups =
        vec![sweep(&mut Theme::Lone), sweep(&mut |at| Theme::Tie(at, 1)), sweep(&mut |at| Theme::Tie(at, distance()))];
    groups.extend(has_floats.then(|| sweep(&mut Theme::Nan)));
    groups
}

/// The groups to try, the shortest inputs first.
pub fn groups(effort: Effort, landmarks: &Landmarks, has_floats: bool, rng: &mut Rng) -> Vec<Group> {
    let periods = landmarks.periods().into_iter().map(|period| period as u64);
    let (short, long): (Vec<u64>, Vec<u64>) = periods.partition(|&period| period <= SHORT);
    let lanes = landmarks.lanes.iter().copied().max().unwrap_or(8);
    let block = short.last().copied().unwrap_or(256);
    let edges = |multiples| {
        let edges = short.iter().flat_map(move |&period| (1..=multiples).map(move |times| period * times));
        edges.flat_map(|edge| (edge.saturating_sub(2)..=edge + 3).chain([edge + lanes, edge + lanes + 1]))
    };
    let scattered = |count, rng: &mut Rng| -> Vec<u64> {
        let mut below = |most: u64, halvings| rng.u64(..most >> halvings);
        (0..count).map(|turn| lanes + below(3 * block + 64, turn % 4)).collect()
    };
    // Even in an array of bytes the gap holds a whole page.
    let gaps = |count: u64| (0..count).map(|turn| (9000 + 37 * turn, Theme::Gap)).collect();
    if effort == Effort::Quick {
        let swept = block + 2 * lanes + 3;
        let positions = short.iter().flat_map(|&period| [period - 1, period]).chain([0, swept - 1]);
        let places: Vec<_> = positions.chain((0..8).map(|_| rng.u64(..swept))).map(|at| (swept, at)).collect();
        let mut groups =
            vec![at_lengths(0..=18, 1, 0), at_lengths(edges(1), 1, 0), at_lengths(scattered(96, rng), 1, 0)];
        groups.push(
            edges(1).map(|length| (length, Theme::Lone(rng.usize(..2) * length.saturating_sub(1) as usize))).collect(),
        );
        groups.extend(sweeps(&places, &short, has_floats, rng));
        groups.push(long.into_iter().filter_map(|edge| beyond(edge, lanes).get(rng.usize(..128)).copied()).collect());
        groups.push(gaps(3));
        return groups;
    }
    // Short inputs are all head and tail.
    let brief = short.iter().flat_map(|&period| [period + 1, period + lanes - 1]).filter(|&length| length < 300);
    let lengths = brief.chain([2 * block + 2 * lanes + 4]);
    let places: Vec<_> = lengths.flat_map(|length| (0..length).map(move |at| (length, at))).collect();
    let mut groups =
        vec![at_lengths(0..=320, 8, 2), at_lengths(edges(4), 8, 2), at_lengths(scattered(2000, rng), 1, 0)];
    groups.extend(sweeps(&places, &short, has_floats, rng));
    groups.push(long.into_iter().chain([1 << 13, 1 << 16]).flat_map(|edge| beyond(edge, lanes)).collect());
    groups.push(gaps(32));
    groups
}

/// The inputs that a nest gets at each of its widths, the most telling first.
pub fn at_a_width(effort: Effort, landmarks: &Landmarks, has_floats: bool, rng: &mut Rng) -> Group {
    let periods: Vec<u64> =
        landmarks.periods().into_iter().map(|period| period as u64).filter(|&period| period <= 512).collect();
    let input = |turn: u64| {
        let period = rng.choice(&periods).copied().unwrap_or(64);
        let length =
            [3 * period + 67, period + rng.u64(..3), 2 * period + rng.u64(..period), rng.u64(..200)][turn as usize % 4];
        let at = rng.usize(..=length as usize);
        let nan = if has_floats { Theme::Nan(at) } else { Theme::Mixed };
        let themes = [Theme::Random, Theme::Mixed, Theme::Lone(at), Theme::Mixed, Theme::Tie(at, 1), Theme::Mixed, nan];
        (length, themes[turn as usize % themes.len()])
    };
    (0..if effort == Effort::Quick { 14 } else { 168 }).map(input).collect()
}

/// A few inputs that are just longer than `edge`. In the first two a lowest and a highest value lie past it.
pub fn beyond(edge: u64, lanes: u64) -> Group {
    let past = edge + 3 * lanes + 2;
    let (far, near) = (edge as usize, (past - 1 - edge) as usize);
    let ties = [far.saturating_sub(1), near + 1].map(|at| Theme::Tie(at, 2));
    let planted =
        [Theme::Lone(far + 1), Theme::Lone(near - 1), Theme::Lone(far), Theme::Lone(near)].into_iter().chain(ties);
    let mut group: Group = planted.map(|theme| (past, theme)).collect();
    group.extend(at_lengths([edge, edge + 1, edge + edge / 8], 1, 0));
    group
}
