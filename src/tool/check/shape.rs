//! What a function's inputs look like: regions of memory, and the columns of values in each.

use crate::llvm::Type;
use std::fmt;

/// The type of one generated value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Element {
    /// 1, 2, 4 or 8.
    pub bytes: u8,
    /// Whether it is a float.
    pub float: bool,
}

impl Element {
    /// `i8`.
    pub const BYTE: Self = Self { bytes: 1, float: false };
    /// `i64`.
    pub const WORD: Self = Self { bytes: 8, float: false };

    /// The element that holds a scalar of type `ty`.
    pub fn of(ty: Type) -> Option<Self> {
        let fits = ty.lanes().is_none() && matches!(ty.bytes(), 1 | 2 | 4 | 8);
        fits.then(|| Self { bytes: ty.bytes() as u8, float: ty.is_float() })
    }

    /// The element's width.
    pub fn bits(self) -> u32 {
        u32::from(self.bytes) * 8
    }

    /// The number that the bits of a float stand for.
    pub fn number(self, bits: u64) -> f64 {
        if self.bytes == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The bits of the element that is nearest to `number`.
    pub fn nearest(self, number: f64) -> u64 {
        match (self.float, self.bytes) {
            (true, 4) => (number as f32).to_bits().into(),
            (true, _) => number.to_bits(),
            (false, _) => number as i64 as u64,
        }
    }

    /// Reads one value from the front of `bytes`.
    pub fn read(self, bytes: &[u8]) -> Option<u64> {
        Some(bytes.get(..self.bytes.into())?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}

impl fmt::Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.float { 'f' } else { 'i' }, self.bits())
    }
}

/// What a value is for. Where the code uses one place in two ways, the later role holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Role {
    /// Only written.
    Output,
    /// Only tested for zero.
    Flag,
    /// Anything: a key, a payload, a start value.
    Data,
    /// One of `count` numbers from `first`.
    Range { first: u64, count: u64 },
    /// A position below the value of a size.
    Index { size: usize },
    /// A length, a stride or a start, which the current way sets.
    Size(usize),
    /// The address of a region, or now and then null if that is `optional`.
    Pointer { region: usize, optional: bool },
    /// The address behind the last record of a region.
    End { region: usize },
}

/// A value that a size can take.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Setting {
    /// The length of the input.
    Length,
    /// Half of it.
    Half,
    /// A constant.
    Fixed(i64),
    /// The second size of a nest, at this value.
    Width(i64),
}

/// Values of one type and role, at `offsets` from the start of each record.
#[derive(Clone, Debug)]
pub struct Column {
    pub element: Element,
    pub role: Role,
    pub offsets: Vec<i64>,
    /// The distance between records, or 0 if there is only one.
    pub stride: u64,
}

/// The memory that one pointer leads to.
#[derive(Clone, Default, Debug)]
pub struct Region {
    pub name: String,
    /// Later columns are written over earlier ones.
    pub columns: Vec<Column>,
    /// The bytes that exist whether or not they are touched.
    pub least: u64,
    /// The size of a global.
    pub most: Option<u64>,
    pub alignment: u64,
    pub written: bool,
    /// Whether it is an object of known size that nothing else points to.
    pub unshared: bool,
    /// The floats that are stored here after arithmetic, whose NaNs have no fixed bits.
    pub computed: Vec<Element>,
}

impl Region {
    /// The bytes that one more element of length takes.
    pub fn record(&self) -> u64 {
        let strides = self.columns.iter().map(|column| column.stride).filter(|&stride| stride != 0);
        strides.min().or_else(|| self.columns.first().map(|column| column.element.bytes.into())).unwrap_or(1)
    }

    /// Where the last column's first record ends.
    pub fn header(&self) -> u64 {
        let end = |column: &Column| column.offsets.last().map_or(0, |last| last.saturating_add(8).max(0) as u64);
        self.columns.iter().map(end).fold(self.least, u64::max)
    }

    /// Whether any column repeats.
    pub fn is_array(&self) -> bool {
        self.columns.iter().any(|column| column.stride != 0)
    }

    /// Whether it holds nothing that steers the code to other memory.
    pub fn is_plain(&self) -> bool {
        self.columns.iter().all(|column| column.role <= Role::Data)
    }
}

/// One parameter, or the result, in the frame.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub offset: u64,
    pub size: u64,
}

/// Everything that is needed to make inputs for one function.
#[derive(Clone, Default, Debug)]
pub struct Shape {
    /// The first is the *frame*, which holds the arguments, the result and the addresses of globals.
    pub regions: Vec<Region>,
    pub parameters: Vec<Slot>,
    pub result: Option<Slot>,
    /// The variables that the function uses, by their names in the module.
    pub globals: Vec<Slot>,
    /// For each size, the settings to try, the likeliest first.
    pub sizes: Vec<Vec<Setting>>,
    /// The sizes that a counter is compared with.
    pub bounds: Vec<usize>,
    /// The sizes that only scale a counter, in elements.
    pub strides: Vec<usize>,
    /// Pairs of regions that may share bytes, of which the second can be moved into the first.
    pub overlaps: Vec<(usize, usize)>,
    /// The constants that the code compares with.
    pub constants: Vec<(Element, u64)>,
    /// Whether fast-math flags rule out NaNs, infinities and negative zero.
    pub excluded_floats: [bool; 3],
    /// The length at which an array would run into another field of its record.
    pub longest: Option<u64>,
}

impl Shape {
    /// Every column of every region.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.regions.iter().flat_map(|region| &region.columns)
    }
}
