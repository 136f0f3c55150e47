//! In Rust every `continue` goes straight to the header, and so does an item that `filter` drops.

#[no_mangle]
pub fn zipped(distance: &[u32], seen: &[u8]) -> usize {
    let (mut best, mut at) = (u32::MAX, 0);
    for (i, (&key, &seen)) in distance.iter().zip(seen).enumerate() {
        if seen != 0 {
            continue;
        }
        if key < best {
            (best, at) = (key, i);
        }
    }
    at
}

#[no_mangle]
pub fn without_nans(keys: &[f32]) -> usize {
    let (mut best, mut at) = (f32::MIN, 0);
    for (i, &key) in keys.iter().enumerate() {
        if key.is_nan() {
            continue;
        }
        if key > best {
            (best, at) = (key, i);
        }
    }
    at
}

/// LLVM works out the index of a failed bounds check from where the skipped stretch began.
#[no_mangle]
pub fn indexed(distance: &[u32], seen: &[u8]) -> usize {
    let (mut best, mut at) = (u32::MAX, 0);
    for i in 0..distance.len() {
        if seen[i] != 0 {
            continue;
        }
        if distance[i] < best {
            (best, at) = (distance[i], i);
        }
    }
    at
}

#[no_mangle]
pub fn all_but_one(keys: &[i32], own: usize) -> usize {
    let mut at = 0;
    for i in 1..keys.len() {
        if i == own {
            continue;
        }
        if keys[i] > keys[at] {
            at = i;
        }
    }
    at
}

#[no_mangle]
pub fn filtered(keys: &[f64]) -> usize {
    let (mut best, mut at) = (f64::MAX, 0);
    for (i, &key) in keys.iter().enumerate().filter(|item| *item.1 > 0.0) {
        if key < best {
            (best, at) = (key, i);
        }
    }
    at
}
