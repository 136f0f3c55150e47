//! The bytes that go to the runner and come back: native 64-bit words, laid out as `runner.c` declares them.

use super::input::Input;
use std::io::{self, Read};
use std::ops::Range;

/// What the runner is asked to do.
#[derive(Clone, Copy)]
pub enum Command {
    /// Run both versions on each input.
    Compare,
    /// Keep the inputs for timing.
    Load,
    /// Time one version on the inputs that were kept.
    Time,
}

/// One compiled version of a module.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    /// The original, reporting each access.
    Traced,
    /// The rewritten code.
    After,
    /// The stock build, if the new code is compared with one.
    Before,
}

impl Side {
    /// The symbol of the table that holds the side's entries.
    pub(super) fn table(self) -> &'static std::ffi::CStr {
        [c"argvec_traced", c"argvec_after", c"argvec_before"][self as usize]
    }
}

/// How a call ended.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum End {
    /// It returned.
    Returned,
    /// It reached a trap, or a call out of the module that does not return, such as a panic.
    Aborted,
    /// It reached another call out of the module.
    Escaped,
    /// It broke a promise of its own IR.
    Undefined,
    /// It touched memory that it must not, or divided by zero.
    Faulted,
    /// It took more steps than the input allows.
    Endless,
    /// It reached an instruction that this CPU lacks.
    Illegal,
    /// It took more time than the input allows.
    TimedOut,
    /// It wrote far from anything that the original touches.
    Strayed,
}

impl End {
    pub fn from_word(word: i64) -> io::Result<Self> {
        use End::*;
        let all = [Returned, Aborted, Escaped, Undefined, Faulted, Endless, Illegal, TimedOut, Strayed];
        all.get(word as usize).copied().ok_or_else(|| io::ErrorKind::InvalidData.into())
    }

    /// What the code did, as the predicate of a sentence.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Returned => "returns",
            Self::Aborted => "panics or aborts",
            Self::Escaped => "calls out of the module",
            Self::Undefined => "has undefined behaviour",
            Self::Faulted => "faults",
            Self::Endless | Self::TimedOut => "does not finish",
            Self::Strayed => "writes a byte that the original does not write",
            Self::Illegal => "needs an instruction that this CPU lacks",
        }
    }
}

/// Where one buffer lay.
#[derive(Clone, Debug)]
pub struct Span {
    /// The address that offsets count from.
    pub origin: i64,
    /// What the original touched.
    pub touched: Range<i64>,
    /// What was compared.
    pub compared: Range<i64>,
}

/// One buffer's compared bytes after each call.
#[derive(Clone, Debug)]
pub struct Images {
    /// After the original.
    pub before: Vec<u8>,
    /// After the rewritten code.
    pub after: Vec<u8>,
    /// After the original, with another value for `undef`.
    pub again: Vec<u8>,
}

/// What became of one input.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub before: End,
    pub after: End,
    /// The accesses that the original made.
    pub steps: u64,
    /// Whether the original computed poison.
    pub poisoned: bool,
    /// Whether the rewritten code wrote a byte that the original did not.
    pub strayed: bool,
    /// For each site, whether the rewritten code reached it.
    pub reached: Vec<bool>,
    pub spans: Vec<Span>,
    /// One for each buffer if any byte differs, else none.
    pub images: Vec<Images>,
}

pub fn put(bytes: &mut Vec<u8>, words: &[i64]) {
    for word in words {
        bytes.extend_from_slice(&word.to_ne_bytes());
    }
}

pub fn put_input(bytes: &mut Vec<u8>, input: &Input) {
    put(bytes, &[input.fuel as i64, input.is_hollow.into(), input.buffers.len() as i64, input.pointers.len() as i64]);
    for pointer in &input.pointers {
        put(bytes, &[pointer.buffer as i64, pointer.offset, pointer.target as i64, pointer.target_offset]);
    }
    for buffer in &input.buffers {
        let (size, room) = (buffer.tape.len() as i64, &buffer.room);
        put(
            bytes,
            &[size, buffer.least, room.start, room.end, buffer.alignment, buffer.placement, buffer.unshared.into()],
        );
        bytes.extend_from_slice(&buffer.tape);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
    }
}

pub fn get<const COUNT: usize>(from: &mut impl Read) -> io::Result<[i64; COUNT]> {
    let mut words = [[0; 8]; COUNT];
    from.read_exact(words.as_flattened_mut())?;
    Ok(words.map(i64::from_ne_bytes))
}

fn get_bytes(from: &mut impl Read, size: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub fn get_outcome(from: &mut impl Read, buffers: usize, sites: usize) -> io::Result<Outcome> {
    let [before, after, steps, poisoned, strayed, differs] = get(from)?;
    let reached = get_bytes(from, sites)?.into_iter().map(|mark| mark != 0).collect();
    let span = |[origin, low, high, from, to]: [i64; 5]| Span { origin, touched: low..high, compared: from..to };
    let spans = (0..buffers).map(|_| get(from).map(span)).collect::<io::Result<Vec<_>>>()?;
    let mut images = Vec::new();
    if differs != 0 {
        let mut image = || -> io::Result<Vec<_>> {
            spans.iter().map(|span| get_bytes(from, (span.compared.end - span.compared.start) as usize)).collect()
        };
        let all = image()?.into_iter().zip(image()?).zip(image()?);
        images.extend(all.map(|((before, after), again)| Images { before, after, again }));
    }
    let (before, after) = (End::from_word(before)?, End::from_word(after)?);
    Ok(Outcome {
        before,
        after,
        steps: steps as u64,
        poisoned: poisoned != 0,
        strayed: strayed != 0,
        reached,
        spans,
        images,
    })
}
