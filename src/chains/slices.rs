//! Finds stores of the neighbouring pieces of one integer, such as its bytes with the highest first.

use super::listing::Element;
use crate::llvm::{Opcode, Value};

/// The most casts and shifts that lie between an integer and a piece of it.
const MOST_STEPS: usize = 8;

/// Pieces of equal width that fill one wide store.
#[derive(Debug)]
pub struct Slices {
    /// The integer. Zeros lie above its highest bit.
    pub whole: Value,
    /// The lowest of its bits that is stored.
    pub shift: u32,
    /// Whether the highest piece has the lowest address.
    pub is_reversed: bool,
    /// The casts and shifts that cut the pieces out.
    pub members: Vec<Value>,
}

/// A stored value as the bits of `whole` from `shift` on.
struct Piece {
    whole: Value,
    shift: u32,
    steps: Vec<Value>,
}

impl Piece {
    fn of(stored: Value) -> Option<Self> {
        stored.is(Opcode::LLVMTrunc).then_some(()).filter(|()| stored.ty().is_int())?;
        let mut piece = Self { whole: stored, shift: 0, steps: Vec::new() };
        while let Some(shift) = piece.in_operand(stored.ty().bits()).filter(|_| piece.steps.len() < MOST_STEPS) {
            piece.steps.push(piece.whole);
            (piece.whole, piece.shift) = (piece.whole.operand(0), shift);
        }
        Some(piece)
    }

    /// Where the same `bits` start in the first operand of `whole`, if they are there.
    fn in_operand(&self, bits: u32) -> Option<u32> {
        use Opcode::*;
        let (value, opcode) = (self.whole, self.whole.opcode()?);
        let constant = || value.operand(1).constant_bits();
        let shift = match opcode {
            LLVMLShr | LLVMAShr => self.shift.checked_add(constant()?.try_into().ok()?)?,
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMAnd => self.shift,
            _ => return None,
        };
        let (outer, inner) = (value.ty().bits(), value.operand(0).ty().bits());
        // These two bring in zeros, as lie above any integer here. The others must not touch the piece.
        let is_kept = shift < inner && (matches!(opcode, LLVMLShr | LLVMZExt) || shift + bits <= inner.min(outer));
        let is_unmasked = || Some((!constant()?).checked_shr(shift)?.trailing_zeros() >= bits);
        (is_kept && (opcode != LLVMAnd || inner <= 64 && is_unmasked()?)).then_some(shift)
    }
}

/// The most stores at the front of `stores`, which lie side by side, that make one of 2, 4 or 8 bytes.
pub fn leading(stores: &[Element]) -> Option<(usize, Slices)> {
    let (ty, most) = (stores.first()?.value.ty(), 8 / stores[0].bytes as usize);
    let piece = |store: &Element| Piece::of(store.value).filter(|_| store.value.ty() == ty);
    let pieces: Vec<Piece> = stores.iter().take(most).map_while(piece).collect();
    let is_reversed = pieces.get(1)?.shift < pieces[0].shift;
    let follows = |pair: &&[Piece]| {
        let (low, high) = if is_reversed { (&pair[1], &pair[0]) } else { (&pair[0], &pair[1]) };
        low.whole == high.whole && low.shift + ty.bits() == high.shift
    };
    let count = 1 << (1 + pieces.windows(2).take_while(follows).count()).ilog2();
    let (whole, shift) = (pieces[0].whole, pieces[if is_reversed { count - 1 } else { 0 }].shift);
    let members = pieces.into_iter().take(count).flat_map(|piece| piece.steps).collect();
    (count > 1).then_some((count, Slices { whole, shift, is_reversed, members }))
}
