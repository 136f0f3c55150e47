//! Ranges that include their end, and a position that is an `Option`.

#[no_mangle]
pub fn up_to_and_including(keys: &[i32]) -> usize {
    let (mut best, mut at) = (i32::MAX, 0);
    for i in 1..=keys.len().saturating_sub(2) {
        if keys[i] < best {
            (best, at) = (keys[i], i);
        }
    }
    at
}

#[no_mangle]
pub fn down_from_and_including(keys: &[i16], from: usize) -> usize {
    let (mut best, mut at) = (i16::MIN, 0);
    for i in (1..=from.min(keys.len().saturating_sub(1))).rev() {
        if keys[i] > best {
            (best, at) = (keys[i], i);
        }
    }
    at
}

#[no_mangle]
pub fn with_a_narrow_counter(keys: &[f32]) -> u32 {
    let (mut best, mut at) = (f32::MIN, 0);
    for i in 1..=(keys.len() as u32).saturating_sub(1) {
        if keys[i as usize] > best {
            (best, at) = (keys[i as usize], i);
        }
    }
    at
}

#[no_mangle]
pub fn nearest_unseen(distance: &[u32], seen: &[u8]) -> Option<usize> {
    let mut at: Option<usize> = None;
    for i in 0..distance.len().min(seen.len()) {
        if seen[i] == 0 && at.map_or(true, |best| distance[i] < distance[best]) {
            at = Some(i);
        }
    }
    at
}
