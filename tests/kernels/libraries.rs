//! Searches as Rust spells them, some of which panic. It prints a digest of each one's results.

use std::collections::BinaryHeap;

fn squared(row: &[f32], point: &[f32]) -> f32 {
    row.iter().zip(point).map(|(left, right)| (left - right) * (left - right)).sum()
}

macro_rules! nearest {
    ($name:ident($keys:ident, $point:ident): $pattern:pat in $rows:expr => $at:expr, $distance:expr) => {
        #[inline(never)]
        fn $name($keys: &[f32], $point: &[f32]) -> usize {
            let (mut best, mut at) = (f32::INFINITY, 0);
            for $pattern in $rows {
                let distance = $distance;
                if distance < best {
                    (best, at) = (distance, $at);
                }
            }
            at
        }
    };
}
nearest!(chunked(keys, point): (k, row) in keys.chunks_exact(point.len()).enumerate() => k, squared(row, point));
nearest!(sliced(keys, point): k in 0..keys.len() / 7 => k, squared(&keys[k * point.len()..(k + 1) * point.len()], point));
nearest!(indexed(keys, point): k in 0..keys.len() / 7 => k, (0..point.len()).map(|j| keys[k * point.len() + j] * point[j]).sum::<f32>());
nearest!(ragged(keys, point): (k, row) in keys.split(|&key| key > 4400.0).collect::<Vec<_>>().iter().enumerate() => k, squared(row, point));

#[inline(never)]
fn zipped(keys: &[f32], point: &[f32]) -> usize {
    let distances = keys.chunks_exact(point.len()).map(|row| squared(row, point)).zip(0..);
    distances.fold((f32::INFINITY, 0), |best, next| if next.0 < best.0 { next } else { best }).1
}

#[inline(never)]
fn inclusive(keys: &[f32], point: &[f32]) -> usize {
    let (mut best, mut at) = (f32::MIN, 0);
    for i in 1..=keys.len() + point.len() / 9 - 1 {
        if keys[i] > 4000.0 {
            continue;
        }
        if keys[i] > best {
            (best, at) = (keys[i], i);
        }
    }
    at
}

#[inline(never)]
fn heaped(keys: &[f32], point: &[f32]) -> usize {
    let mut heap = BinaryHeap::new();
    for key in keys.iter().map(|key| key.to_bits()) {
        if heap.len() < point.len() {
            heap.push(key);
        } else if key < *heap.peek().unwrap() {
            heap.pop();
            heap.push(key);
        }
    }
    heap.into_iter().fold(0, |digest, key| digest.wrapping_mul(31).wrapping_add(key as usize))
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let mut seed = 1u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        (seed >> 33) as usize % limit
    };
    for search in [chunked, sliced, indexed, ragged, zipped, inclusive, heaped] {
        let mut digest = 0usize;
        for round in 0..300 {
            let [keys, point] = [1 + below(4000), 1 + below(9)]
                .map(|count| (0..count).map(|_| below(if round % 3 == 0 { 3 } else { 4500 }) as f32 * 1.01).collect::<Vec<_>>());
            let message = |fault: Box<dyn std::any::Any + Send>| fault.downcast::<String>().unwrap().bytes().map(usize::from).sum();
            digest = digest.wrapping_mul(1000003) ^ std::panic::catch_unwind(|| search(&keys, &point)).unwrap_or_else(message);
        }
        println!("{digest:x}");
    }
}
