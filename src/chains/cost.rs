//! How lanes are cut into vectors, and roughly how many instructions scalar and vector code take.

use super::listing::{Listing, as_vector};
use super::node::Node;
use super::tree::Tree;
use crate::llvm::{Opcode, Value};
use crate::vector::{PROHIBITIVE, Target, Typed};
use std::ops::Range;

/// The bits of the narrowest vector register.
const NARROWEST: u32 = 128;

/// The greatest power of two that is at most `count` and at most `most`.
pub fn width(count: usize, most: u32) -> usize {
    1 << count.min(most as usize).max(1).ilog2()
}

/// The width of the vectors for a chain of `bits`.
///
/// A function that touches wider ones must clear their upper halves before it returns or calls, and reducing them
/// crosses halves. That costs more than a few more narrow vectors do.
pub fn vector_bits(target: &Target, bits: u32) -> u32 {
    if bits <= 8 * NARROWEST { NARROWEST } else { target.vector_bits }
}

/// Covers `count` lanes with pieces of `width`. The last may overlap the one before.
pub fn even_pieces(count: usize, width: usize) -> Vec<Range<usize>> {
    (0..count).step_by(width).map(|start| start.min(count - width)).map(|start| start..start + width).collect()
}

/// The same, with the last piece no wider than it must be to have `least` lanes.
pub fn pieces(count: usize, width: usize, least: usize) -> Vec<Range<usize>> {
    let mut pieces = even_pieces(count, width);
    if let Some(last) = pieces.last_mut().filter(|_| !count.is_multiple_of(width)) {
        last.start = count - (count % width).next_power_of_two().max(least).min(width);
    }
    pieces
}

/// The cost of scalar instructions.
pub fn scalar(listing: &Listing, instructions: impl IntoIterator<Item = Value>) -> u32 {
    // A constant address is folded into its access.
    let other = |instruction: Value| u32::from(!instruction.is(Opcode::LLVMGetElementPtr));
    instructions
        .into_iter()
        .map(|instruction| Typed::of(instruction).map_or(other(instruction), |typed| typed.scalar(listing.unit)))
        .sum()
}

/// The cost of computing `tree` for each of `pieces`.
pub fn vector(listing: &Listing, target: &Target, tree: &Tree, pieces: &[Range<usize>]) -> u32 {
    let cost = |node: &Node, piece: &Range<usize>| {
        let lanes = piece.len() as u32;
        match node {
            Node::Same(value) => u32::from(piece.start == 0 && value.constant_bits().is_none()),
            Node::Constants(_) => 1,
            Node::Loads(loads) => as_vector(&loads[piece.clone()]).cost(target, 1),
            Node::Addresses(..) => PROHIBITIVE,
            Node::Apply { sample, .. } => {
                Typed::of(*sample).map_or(PROHIBITIVE, |typed| typed.vector(listing.unit, target, lanes))
            }
            // The back end hoists the first out of the loop, and makes shuffles of the second.
            Node::Gather(values)
                if listing.repeats() && values.iter().all(|&value| listing.position(value).is_none()) =>
            {
                1
            }
            Node::Gather(values) => {
                let scalars = values[piece.clone()].iter().filter(|value| !value.is(Opcode::LLVMExtractElement));
                2 + 2 * scalars.count() as u32
            }
        }
    };
    pieces
        .iter()
        .flat_map(|piece| tree.nodes.iter().map(move |node| (node, piece)))
        .fold(0, |sum, (node, piece)| (sum + cost(node, piece)).min(PROHIBITIVE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_every_lane_and_no_other() {
        for (count, most) in (1..=70).flat_map(|count| [2, 8, 32].map(|most| (count, most))) {
            for cover in [pieces(count, width(count, most), 4), even_pieces(count, width(count, most))] {
                assert!(cover.iter().all(|piece| piece.len().is_power_of_two() && piece.end <= count));
                assert!((0..count).all(|lane| cover.iter().any(|piece| piece.contains(&lane))));
            }
        }
        assert_eq!(pieces(19, 8, 1), [0..8, 8..16, 15..19]);
    }
}
