//! The functions that are timed, and what they read.

use Key::*;

/// Every kernel's signature: two arrays, their length, and a place for the best key. It returns the winner.
pub type Function = unsafe extern "C" fn(*const u8, *const u8, i64, *mut u64) -> i64;

/// The type of an element.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    /// An unsigned integer of this many bytes.
    Unsigned(usize),
    /// A signed integer of this many bytes.
    Signed(usize),
    /// A float of this many bytes.
    Float(usize),
}

impl Key {
    /// The size of an element.
    pub fn bytes(self) -> usize {
        let (Unsigned(bytes) | Signed(bytes) | Float(bytes)) = self;
        bytes
    }
}

/// A function that every contender exports under the same name.
#[derive(Clone, Copy)]
pub struct Kernel {
    /// The symbol.
    pub name: &'static str,
    /// The type of both arrays.
    pub key: Key,
    /// How many arrays it reads through. With one, the second argument is the first again.
    pub streams: usize,
}

/// A source file, from the repository's root, and its kernels.
pub struct Suite {
    /// The file.
    pub source: &'static str,
    /// Its kernels.
    pub kernels: &'static [Kernel],
}

const fn kernel(name: &'static str, key: Key) -> Kernel {
    Kernel { name, key, streams: 1 }
}

/// The plain recurrence in the many ways that it is written.
pub const CORE: Suite = Suite {
    source: "tests/kernels/core.c",
    kernels: &[
        kernel("first_min_u8", Unsigned(1)),
        kernel("last_max_i8", Signed(1)),
        kernel("first_max_i16", Signed(2)),
        kernel("last_min_u16", Unsigned(2)),
        kernel("first_min_i32", Signed(4)),
        kernel("last_max_u32", Unsigned(4)),
        kernel("first_min_u64", Unsigned(8)),
        kernel("last_max_i64", Signed(8)),
        kernel("first_max_f32", Float(4)),
        kernel("last_min_f32", Float(4)),
        kernel("first_min_f64", Float(8)),
        kernel("last_min_index_only", Signed(4)),
        kernel("below_limit", Unsigned(4)),
        kernel("counting_down", Float(4)),
        kernel("pointer_result", Unsigned(2)),
        kernel("wrapping_index", Signed(4)),
        kernel("largest_magnitude", Float(8)),
        Kernel { name: "cheapest_sum", key: Float(4), streams: 2 },
    ],
};

/// What libraries offer: the first minimum of every key type, then the largest magnitude.
pub const OFFERED: Suite = Suite {
    source: "bench/peers/kernels/types.c",
    kernels: &[
        kernel("argmin_u8", Unsigned(1)),
        kernel("argmin_i8", Signed(1)),
        kernel("argmin_u16", Unsigned(2)),
        kernel("argmin_i16", Signed(2)),
        kernel("argmin_u32", Unsigned(4)),
        kernel("argmin_i32", Signed(4)),
        kernel("argmin_u64", Unsigned(8)),
        kernel("argmin_i64", Signed(8)),
        kernel("argmin_f32", Float(4)),
        kernel("argmin_f64", Float(8)),
        kernel("iamax_f32", Float(4)),
        kernel("iamax_f64", Float(8)),
    ],
};

/// The first minimum of every key type.
pub const TYPES: Suite = Suite { kernels: OFFERED.kernels.split_at(10).0, ..OFFERED };

/// The min with no index, under the names in [`TYPES`].
pub const LIMIT: &str = "bench/peers/kernels/limit.c";
