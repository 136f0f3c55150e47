//! The ways to fill a vector from memory: what each costs, which bytes it reads, and its load.

use super::cost::PROHIBITIVE;
use super::op::{Op, Order};
use super::operation::apply;
use super::target::Target;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};

/// The most bytes from one record to the next that are worth loading, and the same where at most half are used.
const WIDEST_RECORD: u32 = 32;
const WIDEST_SPARSE_RECORD: u32 = 24;
/// The most fields in such a record, and the most vectors that scattered lanes may span.
const MOST_FIELDS: u32 = 8;
const MOST_SPANNED: u32 = 4;

/// Where the lanes lie, in elements from the lowest address that is read.
#[derive(Clone, PartialEq, Eq)]
pub enum Layout {
    /// Side by side.
    Contiguous,
    /// Each in a record of this many fields. Whole records are read, also the fields behind the last lane's.
    Interleaved(u32),
    /// Anywhere. Nothing above the highest is read.
    Scattered(Vec<u32>),
}

/// How one vector is loaded.
#[derive(Clone)]
pub struct Access {
    /// The type of a lane.
    pub element: Type,
    pub lanes: u32,
    /// Where they lie.
    pub layout: Layout,
}

/// The elements of an [`Access`], end to end.
#[derive(Clone, Copy)]
pub struct Loaded {
    pub elements: Value,
    /// Unless they are in memory order, how many records lie in each 128 bits. Shuffles are cheap only within those.
    pub segment: Option<u32>,
}

impl Access {
    /// Lanes that lie `stride` bytes apart, a whole number of elements.
    pub fn strided(element: Type, lanes: u32, stride: u64) -> Self {
        let fields = u32::try_from(stride / u64::from(element.bytes())).unwrap_or(u32::MAX);
        Self { element, lanes, layout: if fields == 1 { Layout::Contiguous } else { Layout::Interleaved(fields) } }
    }

    /// Lanes at the given elements, of which one is 0.
    pub fn at(element: Type, positions: Vec<u32>) -> Self {
        let lanes = positions.len() as u32;
        Self {
            element,
            lanes,
            layout: if positions.iter().copied().eq(0..lanes) {
                Layout::Contiguous
            } else {
                Layout::Scattered(positions)
            },
        }
    }

    /// The elements from one lane to the next, if that is the same for all, and else 1.
    pub fn fields(&self) -> u32 {
        if let Layout::Interleaved(fields) = self.layout { fields } else { 1 }
    }

    /// The elements that are read. All of them must be safe to read.
    pub fn extent(&self) -> u32 {
        match &self.layout {
            Layout::Scattered(positions) => positions.iter().max().map_or(0, |highest| highest.saturating_add(1)),
            _ => self.lanes.saturating_mul(self.fields()),
        }
    }

    /// Whether it reads elements that are in no lane.
    pub fn reads_gaps(&self) -> bool {
        match &self.layout {
            Layout::Contiguous => false,
            Layout::Interleaved(_) => true,
            Layout::Scattered(positions) => (0..self.extent()).any(|element| !positions.contains(&element)),
        }
    }

    /// Its cost, where `used` fields of each record are loaded and share it.
    pub fn cost(&self, target: &Target, used: u32) -> u32 {
        let (registers, vectors) =
            (target.registers(self.element.bits(), self.lanes), self.extent().div_ceil(self.lanes));
        let (bytes, is_sparse) = (vectors.saturating_mul(self.element.bytes()), 2 * used <= vectors);
        match self.layout {
            Layout::Contiguous => registers,
            Layout::Interleaved(_)
                if vectors <= MOST_FIELDS && bytes <= if is_sparse { WIDEST_SPARSE_RECORD } else { WIDEST_RECORD } =>
            {
                registers * (1 + (3 * (vectors - 1)).div_ceil(used))
            }
            Layout::Scattered(_) if vectors <= MOST_SPANNED => 3 * registers * vectors,
            _ => PROHIBITIVE,
        }
    }

    /// Whether a whole record fits the lane where its fields are needed.
    fn fits_lane(&self, target: &Target) -> bool {
        self.element.is_int()
            && self.fields().is_power_of_two()
            && self.extent() * self.element.bits() <= target.vector_bits
    }

    /// Loads the elements. `part` loads a number of them from some element on.
    pub fn load(&self, builder: &Builder, target: &Target, part: impl Fn(u32, u32) -> Value) -> Loaded {
        let (lanes, fields, segment) = (self.lanes, self.fields(), 128 / self.element.bits());
        if let Layout::Scattered(_) = self.layout {
            let width = lanes.min(self.extent());
            let parts =
                (0..self.extent()).step_by(width as usize).map(|first| part(first.min(self.extent() - width), width));
            return Loaded { elements: builder.concatenate(parts.collect()), segment: None };
        }
        if fields == 1 || lanes <= segment || self.fits_lane(target) {
            return Loaded { elements: part(0, self.extent()), segment: None };
        }
        let whole = |own: u32| {
            let segments = (0..lanes / segment).map(|index| part((index * fields + own) * segment, segment));
            hide(builder, target, builder.concatenate(segments.collect()))
        };
        Loaded { elements: builder.concatenate((0..fields).map(whole).collect()), segment: Some(segment) }
    }

    /// The lanes, which are the field `index` of each record.
    pub fn pick(&self, builder: &Builder, target: &Target, Loaded { elements, segment }: Loaded, index: u32) -> Value {
        let (lanes, ty) = (self.lanes, elements.ty().scalar());
        let parts = || {
            (0..self.extent())
                .step_by(lanes as usize)
                .map(|first| builder.permute(elements, first..first + lanes))
                .collect()
        };
        match (&self.layout, segment) {
            (Layout::Contiguous, _) => elements,
            (Layout::Scattered(positions), _) => {
                // The last part overlaps the one before.
                let (loaded, width) = (elements.ty().lanes().unwrap_or(0), lanes.min(self.extent()));
                let moved = |&position: &u32| {
                    if position < loaded - width { position } else { position + loaded - self.extent() }
                };
                builder.permute(elements, positions.iter().map(moved))
            }
            (&Layout::Interleaved(fields), _) if self.fits_lane(target) && ty.is_int() => {
                let wide = ty.int(fields * ty.bits()).vector(lanes);
                let whole = builder.bitcast(builder.freeze(elements), wide);
                builder.resize(
                    builder.binary(Opcode::LLVMLShr, whole, wide.constant((index * ty.bits()).into())),
                    ty.vector(lanes),
                )
            }
            (Layout::Interleaved(3), Some(4)) => third(builder, parts(), index),
            (Layout::Interleaved(fields), Some(..=4)) if fields.is_power_of_two() => {
                halve(builder, target, parts(), index)
            }
            (&Layout::Interleaved(fields), _) => {
                let segment = segment.unwrap_or(lanes);
                let position = |record: u32| {
                    let element = record % segment * fields + index;
                    element / segment * lanes + record / segment * segment + element % segment
                };
                builder.permute(elements, (0..lanes).map(position))
            }
        }
    }
}

/// The same vector, which the back end must take as it is. It would merge a series of cheap shuffles into fewer that
/// cost far more.
pub fn hide(builder: &Builder, target: &Target, vector: Value) -> Value {
    let fills_register = vector.ty().bits() * vector.ty().lanes().unwrap_or(0) == target.vector_bits;
    if fills_register && !vector.ty().scalar().is_pointer() {
        builder.launder_in(vector, target.family.vector_register)
    } else {
        vector
    }
}

/// One of a power of two of fields: keeps the even or the odd lanes of each segment, once for each bit of `index`.
fn halve(builder: &Builder, target: &Target, mut parts: Vec<Value>, mut index: u32) -> Value {
    let (lanes, segment) = (parts[0].ty().lanes().unwrap_or(1), 128 / parts[0].ty().bits());
    while parts.len() > 1 {
        let source = |lane: u32| {
            let within = lane % segment * 2 + index % 2;
            Some(lane / segment * segment + within % segment + within / segment * lanes)
        };
        parts = parts
            .chunks(2)
            .map(|pair| hide(builder, target, builder.shuffle(pair[0], pair[1], (0..lanes).map(source))))
            .collect();
        index /= 2;
    }
    parts[0]
}

/// One of three 32-bit fields. All three take five shuffles that each pick two lanes from each operand, which x86
/// does in one instruction; left to itself, the back end takes nine.
fn third(builder: &Builder, parts: Vec<Value>, index: u32) -> Value {
    let lanes = parts[0].ty().lanes().unwrap_or(1);
    let [first, second, last] = parts[..] else { unreachable!("three fields") };
    let pick = |low: Value, high: Value, picks: [u32; 4]| {
        let source = |lane: u32| lane / 4 * 4 + picks[lane as usize % 4] + if lane % 4 < 2 { 0 } else { lanes };
        builder.shuffle(low, high, (0..lanes).map(|lane| Some(source(lane))))
    };
    let (late_xy, early_yz) = (pick(second, last, [2, 3, 1, 2]), pick(first, second, [1, 2, 0, 1]));
    match index {
        0 => pick(first, late_xy, [0, 3, 0, 2]),
        1 => pick(early_yz, late_xy, [0, 2, 1, 3]),
        _ => pick(early_yz, last, [1, 3, 0, 3]),
    }
}

/// [`apply`] for a compare whose result may meet another. Where the float min keeps NaNs, the back end must not see
/// that: it turns `a < c | b < c` into `min(a, b) < c`, and a signalling NaN in `a` then hides `b`.
pub fn apply_unmerged(builder: &Builder, target: &Target, op: Op, lane: Type, operands: &[Value]) -> Value {
    let result = apply(builder, op, lane, operands);
    let orders_floats = matches!(op, Op::Compare(Order::Float, outcomes) if outcomes.is_ordering());
    if !(orders_floats && target.family.float_min_keeps_nan) {
        return result;
    }
    let mask = |lane: Type| builder.cast(Opcode::LLVMSExt, result, lane.shaped_like(result.ty()));
    let hidden = match result.ty().lanes() {
        Some(lanes) => hide(builder, target, mask(builder.word.int(target.vector_bits / lanes))),
        None => builder.launder(mask(builder.word)),
    };
    builder.compare(IntPredicate::SLT, hidden, hidden.ty().zero())
}
