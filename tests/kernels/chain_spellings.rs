//! Chains as Rust spells them.
use std::cell::Cell;

#[no_mangle]
pub fn min_by_key_one(a: &[u16; 16]) -> usize {
    a.iter().enumerate().min_by_key(|x| *x.1).unwrap().0
}

#[no_mangle]
pub fn max_by_reference_one(a: &[i32; 16]) -> usize {
    a.iter().enumerate().max_by_key(|x| x.1).unwrap().0
}

#[no_mangle]
pub fn total_order_one(a: &[f32; 12]) -> usize {
    a.iter().enumerate().max_by(|x, y| x.1.total_cmp(y.1)).unwrap().0
}

#[no_mangle]
pub fn indexed_one(a: &[f32; 16]) -> usize {
    (1..16).fold(0, |best, i| if a[i] > a[best] { i } else { best })
}

#[no_mangle]
pub fn cells_one(from: &[Cell<u8>; 16], to: &[Cell<u8>; 16]) {
    to.iter().zip(from).for_each(|(to, from)| to.set(to.get().saturating_add(from.get())));
}
