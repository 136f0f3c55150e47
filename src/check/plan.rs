//! Chooses the lengths and themes that a function is tried on.

use super::values::Theme;
use fastrand::Rng;

/// How hard to look for a difference.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Effort {
    /// A few hundred inputs and cheap code generation, for testing very many functions.
    Quick,
    /// Thousands of inputs, on the machine code that a compiler would emit.
    #[default]
    Thorough,
}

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

/// The groups to try, the shortest inputs first.
pub fn groups(effort: Effort, landmarks: &Landmarks, has_floats: bool, rng: &mut Rng) -> Vec<Group> {
    let periods = landmarks.periods().into_iter().map(|period| period as u64);
    let (short, mut long): (Vec<u64>, Vec<u64>) = periods.partition(|&period| period <= SHORT);
    let lanes = landmarks.lanes.iter().copied().max().unwrap_or(8);
    let block = short.last().copied().unwrap_or(256);
    let thorough = effort == Effort::Thorough;
    let mixed =
        |lengths: Vec<u64>, times| lengths.into_iter().flat_map(move |length| vec![(length, Theme::Mixed); times]);

    let every = if thorough { mixed((0..=320).collect(), 8) } else { mixed((0..=18).collect(), 1) };
    let multiples =
        short.iter().flat_map(|&period| (1..=if thorough { 4 } else { 1 }).map(move |times| period * times));
    let edges = multiples.flat_map(|edge| (edge.saturating_sub(2)..=edge + 3).chain([edge + lanes, edge + lanes + 1]));
    let edges = mixed(edges.collect(), if thorough { 8 } else { 1 });
    let scattered = (0..if thorough { 2000 } else { 96 }).map(|_| {
        let most = (3 * block + 64) >> rng.u32(..4);
        rng.u64(..most) + lanes
    });
    let scattered = mixed(scattered.collect(), 1);

    let swept = if thorough { 2 * block } else { block } + 2 * lanes + 3;
    let mut positions: Vec<u64> = (0..swept).collect();
    if !thorough {
        let edges = short.iter().flat_map(|&period| [period - 1, period, period + 1]);
        positions = edges.chain([0, 1, swept - 1]).chain((0..16).map(|_| rng.u64(..swept))).collect();
    }
    let themes =
        |at: u64| [Theme::Lone(at as usize), Theme::Nan(at as usize)].into_iter().take(1 + usize::from(has_floats));
    let mut sweep: Group = positions.into_iter().flat_map(themes).map(|theme| (swept, theme)).collect();
    if thorough {
        // Short inputs are all head and tail.
        let lengths = short.iter().flat_map(|&period| [period + 1, period + lanes - 1]).filter(|&length| length < 300);
        sweep.extend(lengths.flat_map(|length| (0..length).flat_map(themes).map(move |theme| (length, theme))));
        long.extend([1 << 13, 1 << 16]);
    } else {
        long.retain(|_| rng.u8(..16) == 0);
    }
    let long = long.into_iter().flat_map(|edge| beyond(edge, lanes).into_iter().take(if thorough { 8 } else { 1 }));
    vec![every.collect(), edges.collect(), scattered.collect(), sweep, long.collect()]
}

/// A few inputs that are just longer than `edge`, with winners on both sides of it.
pub fn beyond(edge: u64, lanes: u64) -> Group {
    let lone = |length, at: u64| (length, Theme::Lone(at as usize));
    let past = edge + 3 * lanes + 2;
    let mixed = [past, edge, edge + 1, edge + edge / 8].map(|length| (length, Theme::Mixed));
    [[lone(past, edge + 1), lone(past, edge.saturating_sub(1)), lone(past, edge), lone(edge + 2, edge + 1)], mixed]
        .concat()
}
