//! Times every contender on one case, in interleaved rounds, and compares their results.

use crate::field::{Contender, THE_LIMIT};
use crate::input::{Data, Pool};
use crate::kernels::{Function, Kernel};
use crate::timing;
use anyhow::{Result, ensure};
use fastrand::Rng;
use std::time::{Duration, Instant};

/// From this length on, one call is so long that few rounds on one draw suffice.
const LONG: usize = 1 << 20;

/// The nanoseconds that one call takes each contender. The first is the one under test.
pub struct Times(Vec<(&'static str, f64)>);

impl Times {
    /// The time of the contender under test.
    pub fn own(&self) -> f64 {
        self.0[0].1
    }

    /// The speed-up over the fastest of `others`, if any of them ran.
    pub fn over(&self, others: &[&str]) -> Option<f64> {
        let times = self.0.iter().filter(|entry| others.contains(&entry.0));
        times.map(|entry| entry.1 / self.own()).reduce(f64::min)
    }
}

/// What a number of calls gave, and how long they took.
struct Lap {
    winners: u64,
    last_best: u64,
    elapsed: Duration,
}

#[inline(never)]
fn lap(function: Function, pools: &[Pool], length: usize, calls: u64, mut state: u32) -> Lap {
    let (a, b, Pool { stride, windows, .. }) = (pools[0].first(), pools[pools.len() - 1].first(), &pools[0]);
    let (mut winners, mut last_best) = (0u64, 0);
    let start = Instant::now();
    for _ in 0..calls {
        // The generator is a weak one, because it is timed too.
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let offset = ((state as usize * windows) >> 32) * stride;
        // SAFETY: every window holds `length` keys of the kernel's type.
        let winner = unsafe { function(a.add(offset), b.add(offset), length as i64, &mut last_best) };
        winners = winners.rotate_left(7).wrapping_add(winner as u64);
    }
    Lap { winners, last_best, elapsed: start.elapsed() }
}

/// The median times of those in `field` that offer `kernel`. It is an error if their results differ.
pub fn race(field: &[Contender], kernel: Kernel, length: usize, data: Data) -> Result<Times> {
    let entrant = |contender: &Contender| Some((contender.name, contender.function(kernel.name)?));
    let entrants: Vec<_> = field.iter().filter_map(entrant).collect();
    ensure!(entrants.first().is_some_and(|first| first.0 == field[0].name), "{} is not in the source", kernel.name);
    let mut pools: Vec<Pool> = (0..kernel.streams).map(|_| Pool::new(kernel.key, length, data)).collect();
    let mut random = Rng::with_seed(length as u64);
    let rounds = if length < LONG { 15 } else { ((16 * LONG / length) | 1).clamp(3, 9) };
    let checked_calls = ((1 << 15) / length).clamp(1, 1024) as u64;
    let (mut current, mut checked, mut timed) = (None, 0, 0);
    let (mut last_best, mut winners) = (None, None);
    let samples = timing::interleave(entrants.len(), rounds..=rounds, |round, entrant| {
        if current.replace(round) != Some(round) {
            if round == 0 || length < LONG {
                pools.iter_mut().for_each(|pool| pool.draw(&mut random));
            }
            (checked, timed, last_best, winners) = (random.u32(..), random.u32(..), None, None);
        }
        // All make the same first calls, which also warm up and tell how many calls fill a sample.
        let (name, function) = entrants[entrant];
        let first = lap(function, &pools, length, checked_calls, checked);
        let (other, expected) = *last_best.get_or_insert((name, first.last_best));
        let agrees = first.last_best == expected
            && (name == THE_LIMIT || first.winners == *winners.get_or_insert(first.winners));
        ensure!(agrees, "{name} and {other} disagree on {} of {length} keys, {data:?}", kernel.name);
        let calls = timing::calls_in_a_sample(checked_calls, first.elapsed);
        Ok((calls, if calls > 1 { lap(function, &pools, length, calls, timed).elapsed } else { first.elapsed }))
    })?;
    Ok(Times(entrants.iter().zip(samples).map(|(&(name, _), times)| (name, timing::quartiles(times)[1])).collect()))
}
