//! Iterator adaptors and indexed loops.
use std::cmp::Ordering;

macro_rules! kernel {
    ($name:ident, $a:ident: $t:ty, $body:expr) => {
        #[no_mangle]
        pub unsafe extern "C" fn $name(a: *const $t, _: *const u8, n: i64, _: *mut u8) -> i64 {
            #[inline(never)]
            fn find($a: &[$t]) -> Option<usize> {
                $body
            }
            find(std::slice::from_raw_parts(a, n as usize)).map_or(-1, |at| at as i64)
        }
    };
}

kernel!(min_by_key_u32, a: u32, a.iter().enumerate().min_by_key(|&(_, x)| *x).map(|(i, _)| i));

kernel!(max_by_key_reference, a: i16, a.iter().enumerate().max_by_key(|&(_, x)| x).map(|(i, _)| i));

kernel!(max_by_total_cmp, a: f32, a.iter().enumerate().max_by(|x, y| x.1.total_cmp(y.1)).map(|(i, _)| i));

kernel!(max_by_or_equal, a: f32,
    a.iter().enumerate().max_by(|x, y| x.1.partial_cmp(y.1).unwrap_or(Ordering::Equal)).map(|(i, _)| i));

kernel!(min_by_unwrap, a: f64,
    a.iter().enumerate().min_by(|x, y| x.1.partial_cmp(y.1).unwrap()).map(|(i, _)| i));

kernel!(indexed_with_bounds_check, a: i32, {
    let mut at = 0;
    for i in 1..a.len() {
        if a[i] < a[at] {
            at = i;
        }
    }
    Some(at)
});

kernel!(option_accumulator, a: u32, {
    let mut best: Option<(usize, u32)> = None;
    for (i, &x) in a.iter().enumerate() {
        if best.map_or(true, |(_, b)| x > b) {
            best = Some((i, x));
        }
    }
    best.map(|(i, _)| i)
});
