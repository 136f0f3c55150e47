//! Turns a shape and a recipe into the bytes of one input.

use super::shape::{Column, Region, Role, Setting, Shape};
use super::values::{Source, Theme};
use fastrand::Rng;
use std::ops::Range;

/// The most bytes that the tapes of one input may hold.
const MOST_BYTES: u64 = 1 << 30;

/// The address space that the runner reserves: one slot for each buffer of an input.
#[derive(Clone, Copy)]
pub struct Arena {
    /// The logarithm of a slot's size. A buffer may reach half a slot up and an eighth down.
    pub slot_bits: u32,
    /// The number of slots.
    pub slots: usize,
}

/// The first contents of a region, and where it may lie.
#[derive(Clone, Debug)]
pub struct Buffer {
    /// Repeats for ever in both directions.
    pub tape: Vec<u8>,
    /// The bytes that exist even if the original does not touch them.
    pub least: i64,
    /// The original faults outside these offsets.
    pub room: Range<i64>,
    pub alignment: i64,
    /// 0 puts the touched span's end against a guard page; any more, its start one byte less than that from one.
    pub placement: i64,
    /// Whether no other thread can see it, so that writing a byte's own value back is harmless.
    pub unshared: bool,
}

/// An address in one buffer that is stored in another.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub buffer: usize,
    pub offset: i64,
    pub target: usize,
    pub target_offset: i64,
}

/// One call's arguments and memory.
#[derive(Clone, Debug)]
pub struct Input {
    /// One for each region.
    pub buffers: Vec<Buffer>,
    pub pointers: Vec<Pointer>,
    /// The accesses after which the original counts as endless.
    pub fuel: u64,
    /// Whether one region may have been moved into another.
    pub overlaps: bool,
    /// Whether the bytes that the original does not touch are all ones, and such pages unmapped.
    pub is_hollow: bool,
}

impl Input {
    /// The bytes of its tapes.
    pub fn size(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.tape.len()).sum()
    }
}

/// One way to call a function: what its sizes are, given a length.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct Way {
    /// One for each size of the shape.
    pub settings: Vec<Setting>,
    /// Whether a zero ends each array.
    pub terminated: bool,
    /// The length that the arrays can hold.
    pub longest: Option<u64>,
    /// The length at which the two figures below were measured.
    pub measured_at: u64,
    /// The accesses that the original made.
    pub steps: u64,
    /// How far it reached into each region.
    pub extents: Vec<u64>,
}

impl Way {
    /// Whether the length has any effect.
    pub fn has_length(&self, shape: &Shape) -> bool {
        let counts = |column: &Column| match column.role {
            Role::Size(size) => matches!(self.settings[size], Setting::Length | Setting::Half),
            role => matches!(role, Role::End { .. }),
        };
        self.terminated || shape.columns().any(counts)
    }

    /// The values of its second sizes.
    pub fn widths(&self) -> impl Iterator<Item = u64> {
        self.settings
            .iter()
            .filter_map(|&setting| if let Setting::Width(width) = setting { Some(width as u64) } else { None })
    }

    /// The greatest of those, if it is a nest.
    pub fn width(&self) -> Option<u64> {
        self.widths().max()
    }

    /// What `measured` becomes at `length`.
    fn scaled(&self, shape: &Shape, measured: u64, length: u64) -> u64 {
        if self.has_length(shape) { measured.saturating_mul(length) / self.measured_at.max(1) } else { measured }
    }

    /// About how many accesses a call makes.
    pub fn cost(&self, shape: &Shape, length: u64) -> u64 {
        self.scaled(shape, self.steps.max(self.measured_at * u64::from(self.has_length(shape))), self.fit(length))
    }

    /// `length`, or one that the arrays can hold.
    pub fn fit(&self, length: u64) -> u64 {
        self.longest.filter(|&longest| length > longest).map_or(length, |longest| longest - length % (longest / 2 + 1))
    }
}

/// Everything that one input follows from.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub way: &'a Way,
    pub length: u64,
    pub theme: Theme,
    pub seed: u64,
}

struct Cook<'a> {
    source: Source<'a>,
    way: &'a Way,
    length: u64,
    rng: Rng,
    /// For each region, the bytes that the code is expected to look at.
    extents: Vec<u64>,
    pointers: Vec<Pointer>,
}

fn write<const BYTES: usize>(tape: &mut [u8], start: i64, stride: u64, values: impl Iterator<Item = u64>) {
    let mut at = start.rem_euclid(tape.len() as i64) as usize;
    for value in values {
        let Some(place) = tape.get_mut(at..at + BYTES) else { break };
        place.copy_from_slice(&value.to_le_bytes()[..BYTES]);
        at += stride as usize;
    }
}

fn paint(tape: &mut [u8], column: &Column, offset: i64, values: impl Iterator<Item = u64>) {
    match column.element.bytes {
        1 => write::<1>(tape, offset, column.stride, values),
        2 => write::<2>(tape, offset, column.stride, values),
        4 => write::<4>(tape, offset, column.stride, values),
        _ => write::<8>(tape, offset, column.stride, values),
    }
}

impl Cook<'_> {
    fn size(&self, size: usize) -> u64 {
        match self.way.settings[size] {
            Setting::Length => self.length,
            Setting::Half => self.length / 2,
            Setting::Fixed(value) | Setting::Width(value) => value as u64,
        }
    }

    fn is_mixed(&self) -> bool {
        self.source.theme == Theme::Mixed
    }

    fn values(&mut self, column: &Column, count: usize) -> Vec<u64> {
        let Self { source, rng, .. } = self;
        match column.role {
            Role::Flag if source.theme == Theme::Mixed && rng.u8(..4) == 0 => {
                source.flags(count, rng).into_iter().map(|flag| flag * rng.u64(..)).collect()
            }
            Role::Flag if self.way.terminated => vec![1; count],
            Role::Flag | Role::Range { first: 0, count: 2 } => source.flags(count, rng),
            Role::Output | Role::Data => source.data(column.element, count, rng),
            Role::Range { first, count: bound } => {
                source.below(bound, count, rng).into_iter().map(|step| first.wrapping_add(step)).collect()
            }
            Role::Index { size } => {
                let bound = self.size(size);
                self.source.below(bound, count, &mut self.rng)
            }
            Role::Size(size) => vec![self.size(size); count],
            Role::Pointer { .. } | Role::End { .. } => vec![0; count],
        }
    }

    fn point(&mut self, buffer: usize, column: &Column, records: usize) {
        let (target, first) = match column.role {
            Role::Pointer { optional: true, .. } if self.is_mixed() && self.rng.u8(..16) == 0 => return,
            Role::Pointer { region, .. } => (region, 0),
            Role::End { region } => (region, self.length),
            _ => return,
        };
        let region = &self.source.shape.regions[target];
        let record = region.record();
        // The pointers of an array lead to different records of one region.
        let apart = region.header().next_multiple_of(record).next_multiple_of(region.alignment);
        for at in 0..records as u64 {
            let target_offset = first * record + if at == 0 { 0 } else { apart * self.rng.u64(..records as u64) };
            let offset = column.offsets[0] + (at * column.stride) as i64;
            self.pointers.push(Pointer { buffer, offset, target, target_offset: target_offset as i64 });
        }
    }

    fn tape(&mut self, index: usize, region: &Region, size: u64) -> Vec<u8> {
        let mut tape = vec![0; size as usize];
        self.rng.fill(&mut tape);
        for column in &region.columns {
            let records = self.extents[index].checked_div(column.stride).unwrap_or(1).max(1) as usize;
            let fields = column.offsets.len();
            // The fields of a record make one sequence, as in an unrolled loop, or one each.
            let together = fields == 1 || index != 0 && (column.stride == 0 || self.rng.bool());
            let mut values = if together { self.values(column, records * fields) } else { Vec::new() };
            for (field, &offset) in column.offsets.iter().enumerate() {
                if !together {
                    values = self.values(column, records);
                }
                if self.way.terminated && column.stride != 0 {
                    values.last_mut().into_iter().for_each(|last| *last = 0);
                }
                let (skipped, step) = if together { (field, fields) } else { (0, 1) };
                let own = values[skipped..].iter().copied().step_by(step);
                paint(&mut tape, column, offset, own.clone());
                if column.stride != 0 {
                    // What lies behind the expected records must be valid too.
                    let end = offset + (records as u64 * column.stride) as i64;
                    if end < size as i64 {
                        paint(&mut tape, column, end, own.cycle());
                    }
                }
            }
            self.point(index, column, records);
        }
        tape
    }

    /// Moves one region into another: onto it, a few elements along, or to about its end.
    fn overlap(&mut self, buffers: &mut [Buffer]) {
        let Some(&(host, guest)) = self.rng.choice(&self.source.shape.overlaps) else { return };
        let alignment = buffers[host].alignment.max(buffers[guest].alignment);
        let (extent, rng) = (self.extents[host] as i64 / alignment, &mut self.rng);
        let choices = [rng.i64(0..3), rng.i64(0..70), rng.i64(0..=extent), (extent - rng.i64(0..3)).max(0)];
        let distance = choices[rng.usize(..choices.len())] * alignment;
        if buffers[guest].least > 0 {
            if distance + buffers[guest].least > buffers[host].room.end {
                return;
            }
            buffers[host].least = buffers[host].least.max(distance + buffers[guest].least);
        }
        buffers[host].alignment = alignment;
        for pointer in self.pointers.iter_mut().filter(|pointer| pointer.target == guest) {
            *pointer = Pointer { target: host, target_offset: pointer.target_offset + distance, ..*pointer };
        }
    }
}

impl Recipe<'_> {
    /// The input, unless it would not fit in `arena`.
    pub fn cook(self, shape: &Shape, periods: &[usize], arena: Arena) -> Option<Input> {
        let (way, length, mut rng) = (self.way, self.way.fit(self.length), Rng::with_seed(self.seed));
        let extent = |(index, region): (usize, &Region)| {
            let repeats = region.is_array();
            let own =
                if repeats && (way.has_length(shape) || way.extents.is_empty()) { length * region.record() } else { 0 };
            let measured = way.extents.get(index).copied().unwrap_or(0);
            // The measurement holds a header and rounding, so it only counts where it is clearly more.
            let measured = if repeats { way.scaled(shape, measured, length) } else { measured };
            (if measured > own + own / 4 { measured } else { own }).min(region.most.unwrap_or(u64::MAX))
        };
        let extents: Vec<u64> = shape.regions.iter().enumerate().map(extent).collect();
        let size = |(region, &extent): (&Region, &u64)| {
            let period = region.columns.iter().map(|column| column.stride).fold(8, u64::max);
            (extent + region.header()).max(32).next_multiple_of(period * 8)
        };
        let sizes: Vec<u64> = shape.regions.iter().zip(&extents).map(size).collect();
        let half_slot = 1 << (arena.slot_bits - 1);
        if sizes.iter().any(|&size| size > half_slot) || sizes.iter().sum::<u64>() > MOST_BYTES {
            return None;
        }
        let nest = way.width().map(|width| (length as usize, width.max(1) as usize));
        let source = Source { shape, theme: self.theme, periods, nest, shared: rng.fork() };
        let mut cook = Cook { source, way, length, rng, extents, pointers: Vec::new() };
        let mut buffers = Vec::new();
        for (index, (region, size)) in shape.regions.iter().zip(sizes).enumerate() {
            let reach = (16 * size + (1 << 20)).min(half_slot) as i64;
            let reach = if way.extents.is_empty() { half_slot.min(1 << 26) as i64 } else { reach };
            let room = region.most.map_or(-reach / 4..reach, |most| 0..most as i64);
            let placement = [0, 0, 0, 1, 1, cook.rng.i64(2..4096)][cook.rng.usize(..6)];
            let (least, alignment) = (region.least as i64, region.alignment as i64);
            buffers.push(Buffer {
                tape: cook.tape(index, region, size),
                least,
                room,
                alignment,
                placement,
                unshared: region.unshared,
            });
        }
        let overlaps = cook.is_mixed() && !shape.overlaps.is_empty() && cook.rng.u8(..3) == 0;
        if overlaps {
            cook.overlap(&mut buffers);
        }
        // Code that rules NaNs out may still meet them in bytes that the original does not read.
        let is_hollow = self.theme == Theme::Gap
            || length < 1 << 13 && cook.rng.u8(..if shape.excluded_floats[0] { 2 } else { 8 }) == 0;
        Some(Input {
            buffers,
            pointers: cook.pointers,
            overlaps,
            is_hollow,
            fuel: 8 * way.cost(shape, length) + (1 << 13),
        })
    }
}
