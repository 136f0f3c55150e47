//! Slices, vectors and optional results.

pub fn of_a_slice(values: &[u32]) -> Option<usize> {
    values.iter().enumerate().min_by_key(|&(_, value)| *value).map(|(at, _)| at)
}

pub fn of_a_vector(values: &Vec<i16>) -> Option<(usize, i16)> {
    values.iter().copied().enumerate().max_by_key(|&(_, value)| value)
}

pub fn of_two_slices(price: &[f32], fee: &[f32]) -> (usize, f32) {
    let mut best = (0, f32::INFINITY);
    for (at, (price, fee)) in price.iter().zip(fee).enumerate() {
        if price + fee < best.1 {
            best = (at, price + fee);
        }
    }
    best
}

pub fn or_panics(values: &[f64]) -> usize {
    values.iter().enumerate().max_by(|a, b| a.1.partial_cmp(b.1).unwrap()).unwrap().0
}
