//! One search for each output, as Rust spells it.
use std::slice::{from_raw_parts, from_raw_parts_mut};

#[no_mangle]
pub unsafe extern "C" fn checked_columns(table: *const f32, place: *mut u32, n: usize, m: usize) {
    let (table, place) = (from_raw_parts(table, n * m), from_raw_parts_mut(place, n));
    for i in 0..n {
        let (mut best, mut at) = (f32::NEG_INFINITY, 0);
        for k in 0..m {
            if table[k * n + i] > best {
                (best, at) = (table[k * n + i], k);
            }
        }
        place[i] = at as u32;
    }
}

#[no_mangle]
pub unsafe extern "C" fn total_order_of_rows(table: *const f32, place: *mut u32, n: usize, m: usize) {
    for (row, place) in from_raw_parts(table, n * m).chunks_exact(m).zip(from_raw_parts_mut(place, n)) {
        *place = row.iter().enumerate().max_by(|left, right| left.1.total_cmp(right.1)).unwrap().0 as u32;
    }
}

#[no_mangle]
pub unsafe extern "C" fn sliced_rows(table: *const i32, place: *mut u32, n: usize, m: usize) {
    let (table, place) = (from_raw_parts(table, n * m), from_raw_parts_mut(place, n));
    for i in 0..n {
        let (row, mut at) = (&table[i * m..(i + 1) * m], 0);
        for k in 1..m {
            if row[k] < row[at] {
                at = k;
            }
        }
        place[i] = at as u32;
    }
}
