//! Takes interleaved samples and summarizes them. `bench/peers` compiles this file too, so it uses only `std`.

use std::{ops::RangeInclusive, time::Duration};

/// How long a sample lasts at least: long for the clock, short for the scheduler.
const SAMPLE: Duration = Duration::from_micros(200);

/// Rounds stop after this long, once there are enough.
const PATIENCE: Duration = Duration::from_millis(30);

/// The first quartile, the median and the third quartile.
pub fn quartiles(mut values: Vec<f64>) -> [f64; 3] {
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[last / 4], values[last / 2], values[last - last / 4]]
}

/// The multiple of `calls` that fills a sample, if they took `elapsed`.
pub fn calls_in_a_sample(calls: u64, elapsed: Duration) -> u64 {
    calls * SAMPLE.div_duration_f64(elapsed.max(Duration::from_nanos(50))).ceil() as u64
}

/// For each of `count` contenders, its nanoseconds a call in each round. `sample` takes a round and a contender, and
/// says how many calls it made and how long they took.
pub fn interleave<E>(
    count: usize,
    rounds: RangeInclusive<usize>,
    mut sample: impl FnMut(usize, usize) -> Result<(u64, Duration), E>,
) -> Result<Vec<Vec<f64>>, E> {
    let (mut samples, mut spent) = (vec![Vec::new(); count], Duration::ZERO);
    for round in 0..*rounds.end() {
        if round >= *rounds.start() && spent > PATIENCE {
            break;
        }
        // No contender always runs on what one other left in the caches.
        for contender in (0..count).map(|turn| if round % 2 == 0 { turn } else { count - 1 - turn }) {
            let (calls, elapsed) = sample(round, contender)?;
            samples[contender].push(elapsed.as_nanos().max(1) as f64 / calls as f64);
            spent += elapsed;
        }
    }
    Ok(samples)
}

/// The median times of two sides, and the quartiles of their ratio. Every sample is a multiple of `batch` calls.
pub fn measure<E>(
    batch: u64,
    mut time: impl FnMut(usize, u64) -> Result<Duration, E>,
) -> Result<([f64; 2], [f64; 3]), E> {
    let calls = [time(0, batch)?, time(1, batch)?].map(|elapsed| calls_in_a_sample(batch, elapsed));
    let samples = interleave(2, 5..=15, |_, side| Ok((calls[side], time(side, calls[side])?)))?;
    let ratios = samples[0].iter().zip(&samples[1]).map(|(before, after)| before / after);
    Ok(([0, 1].map(|side| quartiles(samples[side].clone())[1]), quartiles(ratios.collect())))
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
            Ok::<_, ()>(Duration::from_nanos(calls * disturbance * if side == 0 { 80 } else { 10 }))
        };
        assert_eq!(measure(7, time).unwrap(), ([80.0, 10.0], [8.0; 3]));
    }
}
