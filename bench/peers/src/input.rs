//! Inputs that a branch predictor cannot learn: every call gets a window, picked at random, of one pool.

use crate::kernels::Key;
use fastrand::Rng;

/// A cache line, and the widest vector.
const LINE: usize = 64;

/// How much longer than a window the pool is. More would time the second-level cache instead of the code.
const SLACK: usize = 16 << 10;

/// What the keys look like.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Data {
    /// Uniform over the integer type, or between -1 and 1.
    Random,
    /// The same without the type's least and greatest key, at which a scan could stop. So is all that follows.
    Inner,
    /// Random keys that start one element past a cache line.
    Unaligned,
    /// Random keys in ascending order.
    Rising,
    /// Random keys in descending order.
    Falling,
    /// One key throughout.
    Constant,
    /// Whole numbers from 1 to 10000, or to 100 in a byte.
    Small,
}

/// The memory that one argument of a kernel points into.
pub struct Pool {
    memory: Vec<u8>,
    key: Key,
    data: Data,
    /// Where the first window starts.
    start: usize,
    /// The bytes from one window to the next.
    pub stride: usize,
    /// How many windows there are.
    pub windows: usize,
}

/// The bits of the key that has this rank among all keys.
fn ranked(key: Key, rank: u64) -> u64 {
    let fraction = || (rank >> 11) as f64 * 2f64.powi(-52) - 1.0;
    match key {
        Key::Unsigned(bytes) => rank >> (64 - 8 * bytes),
        Key::Signed(bytes) => (rank ^ 1 << 63) >> (64 - 8 * bytes),
        Key::Float(4) => (fraction() as f32).to_bits().into(),
        Key::Float(_) => fraction().to_bits(),
    }
}

/// A random rank that neither the least nor the greatest key has.
fn inner_rank(key: Key, random: &mut Rng) -> u64 {
    let one_key = 1 << (64 - 8 * key.bytes());
    random.u64(one_key..=!one_key)
}

fn small(key: Key, random: &mut Rng) -> u64 {
    let value = random.u16(1..=if key.bytes() == 1 { 100 } else { 10_000 });
    match key {
        Key::Float(4) => f32::from(value).to_bits().into(),
        Key::Float(_) => f64::from(value).to_bits(),
        _ => value.into(),
    }
}

fn store(memory: &mut [u8], key: Key, bits: impl Iterator<Item = u64>) {
    fn each<const BYTES: usize>(memory: &mut [u8], bits: impl Iterator<Item = u64>) {
        for (element, bits) in memory.chunks_exact_mut(BYTES).zip(bits) {
            element.copy_from_slice(&bits.to_le_bytes()[..BYTES]);
        }
    }
    [each::<1>, each::<2>, each::<4>, each::<8>][key.bytes().ilog2() as usize](memory, bits);
}

impl Pool {
    /// A pool of windows of `length` keys, not yet drawn.
    pub fn new(key: Key, length: usize, data: Data) -> Self {
        let bytes = length * key.bytes();
        // Windows overlap, except where each must run through all of its keys in order.
        let stride = match data {
            Data::Rising | Data::Falling => bytes.next_multiple_of(LINE),
            _ => bytes.next_power_of_two().min(LINE),
        };
        let windows = 1 + SLACK / stride;
        let memory = vec![0; (windows - 1) * stride + bytes + 2 * LINE];
        let start = memory.as_ptr().align_offset(LINE) + if data == Data::Unaligned { key.bytes() } else { 0 };
        Self { memory, key, data, start, stride, windows }
    }

    /// The first window.
    pub fn first(&self) -> *const u8 {
        self.memory[self.start..].as_ptr()
    }

    /// Draws every key afresh.
    pub fn draw(&mut self, random: &mut Rng) {
        let (key, memory) = (self.key, &mut self.memory[self.start..]);
        match self.data {
            Data::Random => store(memory, key, (0..).map(|_| ranked(key, random.u64(..)))),
            Data::Inner | Data::Unaligned => store(memory, key, (0..).map(|_| ranked(key, inner_rank(key, random)))),
            Data::Small => store(memory, key, (0..).map(|_| small(key, random))),
            Data::Constant => store(memory, key, std::iter::repeat(ranked(key, inner_rank(key, random)))),
            Data::Rising | Data::Falling => {
                let flip = if self.data == Data::Falling { u64::MAX } else { 0 };
                for window in memory.chunks_mut(self.stride) {
                    let mut ranks: Vec<u64> =
                        (0..window.len() / key.bytes()).map(|_| inner_rank(key, random)).collect();
                    ranks.sort_unstable();
                    store(window, key, ranks.into_iter().map(|rank| ranked(key, rank ^ flip)));
                }
            }
        }
    }
}
