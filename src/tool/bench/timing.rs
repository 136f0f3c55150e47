//! Turns interleaved samples into a speed-up and its spread.

use super::{Figures, Side};
use crate::tool::check::Error;
use std::time::Duration;

/// How long a sample lasts at least: long for the clock, short for the scheduler.
const SAMPLE: Duration = Duration::from_micros(200);

/// Samples stop after this long, once there are [`FEWEST_PAIRS`].
const PATIENCE: Duration = Duration::from_millis(30);
const FEWEST_PAIRS: usize = 5;
const MOST_PAIRS: usize = 15;

fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[last / 4], values[last / 2], values[last - last / 4]]
}

/// Times both sides. Every sample is a whole number of rounds of `round` calls.
pub fn measure(round: u64, mut time: impl FnMut(Side, u64) -> Result<Duration, Error>) -> Result<Figures, Error> {
    let sides = [Side::Before, Side::After];
    let mut calls = [round; 2];
    for (side, calls) in sides.into_iter().zip(&mut calls) {
        *calls *= SAMPLE.div_duration_f64(time(side, round)?.max(Duration::from_nanos(50))).ceil() as u64;
    }
    let (mut samples, mut spent) = ([Vec::new(), Vec::new()], Duration::ZERO);
    for pair in 0..MOST_PAIRS {
        if pair >= FEWEST_PAIRS && spent > PATIENCE {
            break;
        }
        // Neither side always runs on what the other left in the caches.
        for side in [pair % 2, 1 - pair % 2] {
            let elapsed = time(sides[side], calls[side])?;
            samples[side].push(elapsed.as_nanos().max(1) as f64 / calls[side] as f64);
            spent += elapsed;
        }
    }
    let [low, speedup, high] =
        quartiles(samples[0].iter().zip(&samples[1]).map(|(before, after)| before / after).collect());
    let [before, after] = samples.map(|samples| quartiles(samples)[1]);
    Ok(Figures { before, after, speedup, spread: Some([low, high]) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_disturbed_sample_moves_neither_the_median_nor_the_spread() {
        let mut samples = 0;
        let time = |side, calls: u64| {
            assert!(calls.is_multiple_of(7));
            samples += 1;
            let disturbance = if samples == 6 { 9 } else { 1 };
            Ok(Duration::from_nanos(calls * disturbance * if side == Side::Before { 80 } else { 10 }))
        };
        assert_eq!(
            measure(7, time).unwrap(),
            Figures { before: 80.0, after: 10.0, speedup: 8.0, spread: Some([8.0, 8.0]) }
        );
    }
}
