//! Decides whether the two versions behaved alike on one input.

use super::protocol::{End, Images, Outcome};
use super::shape::{Element, Shape};

/// How the versions differ.
#[derive(Clone, Copy, Debug)]
pub enum Difference {
    /// One call ended in another way than the other.
    Ending,
    /// The rewritten code wrote a byte's own value where the original wrote nothing.
    Stray,
    /// A byte differs.
    Byte { buffer: usize, offset: i64 },
}

/// What one input shows.
#[derive(Clone, Copy, Debug)]
pub enum Judgement {
    /// Both versions returned, with the same results.
    Same,
    /// Nothing, because one version ended in this way.
    Discarded(End),
    /// They differ.
    Differs(Difference),
}

/// Whether the byte at `at` is part of a float that is a NaN in both images, and aligned if that byte is at `address`.
fn is_nan_in_both(images: &Images, at: usize, address: i64, element: Element) -> bool {
    let is_nan =
        |bytes: &[u8], start: usize| element.read(&bytes[start..]).is_some_and(|bits| element.number(bits).is_nan());
    // A record may hold a double at a multiple of four.
    let starts = (0..usize::from(element.bytes)).filter(|&back| (address - back as i64) % 4 == 0);
    starts
        .filter_map(|back| at.checked_sub(back))
        .any(|start| is_nan(&images.before, start) && is_nan(&images.after, start))
}

fn first_difference(shape: &Shape, outcome: &Outcome) -> Option<Difference> {
    outcome.images.iter().zip(&outcome.spans).enumerate().find_map(|(buffer, (images, span))| {
        let guests = shape.overlaps.iter().filter(|&&(host, _)| host == buffer).map(|&(_, guest)| guest);
        let computed: Vec<Element> =
            guests.chain([buffer]).flat_map(|region| shape.regions[region].computed.clone()).collect();
        let differs = |&at: &usize| {
            // Code that claims no alignment gets buffers that have none, so floats may be aligned only within them.
            let offset = span.compared.start + at as i64;
            let is_nan = |&element: &Element| {
                [offset, span.origin + offset].into_iter().any(|address| is_nan_in_both(images, at, address, element))
            };
            images.before[at] != images.after[at]
                && images.before[at] == images.again[at]
                && !computed.iter().any(is_nan)
        };
        (0..images.before.len())
            .find(differs)
            .map(|at| Difference::Byte { buffer, offset: span.compared.start + at as i64 })
    })
}

/// Judges one outcome.
pub fn judge(shape: &Shape, outcome: &Outcome) -> Judgement {
    let difference = match (outcome.before, outcome.after) {
        (_, End::Illegal) => return Judgement::Discarded(End::Illegal),
        (End::Returned, End::Returned) => {
            first_difference(shape, outcome).or(outcome.strayed.then_some(Difference::Stray))
        }
        (before, after) if before == after => return Judgement::Discarded(before),
        _ => Some(Difference::Ending),
    };
    match difference {
        // Any result refines one that was computed from poison.
        Some(_) if outcome.poisoned => Judgement::Discarded(End::Undefined),
        Some(difference) => Judgement::Differs(difference),
        None => Judgement::Same,
    }
}
