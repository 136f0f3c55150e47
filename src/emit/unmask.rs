//! Takes a [`Disguise`] off a loop, which then does the same as before.

use crate::analysis::{Disguise, Inclusive, Tangle};
use crate::llvm::{Block, Builder, Value};

/// LLVM's analyses must be invalidated afterwards.
pub fn unmask<'d>(disguises: impl Iterator<Item = &'d Disguise>) {
    let (mut replaced, mut blocks): (Vec<Value>, Vec<Block>) = Default::default();
    for disguise in disguises {
        match disguise {
            Disguise::Tangle(tangle) => {
                for &(value, phi) in tangle.inner.iter().flat_map(|inner| &inner.exit_values) {
                    value.replace_with(phi);
                    replaced.push(value);
                }
                blocks.extend(&tangle.blocks);
                blocks.push(untangle(tangle));
            }
            &Disguise::Inclusive(Inclusive { phi, next, step }) => {
                next.replace_with(Builder::before(next, next.location()).add(phi, phi.ty().constant(step)));
                replaced.push(next);
            }
        }
    }
    // Tidying one loop can delete instructions of another, so it comes last.
    Value::delete_unused(&replaced);
    // Phis that only closed an inner loop would hide the counter.
    blocks.iter().for_each(|block| block.simplify());
}

/// Gives a loop one back edge and no inner loop, and returns its new latch.
fn untangle(Tangle { header, latches, inner, .. }: &Tangle) -> Block {
    let mut latches = latches.clone();
    if let Some(inner) = inner {
        let again = inner.header.join_back_edges(&inner.latches);
        for outer in header.phis() {
            let continued = inner.phis.iter().find(|pair| pair.1 == outer);
            outer.add_incoming(continued.and_then(|pair| pair.0.incoming_from(again)).unwrap_or(outer), again);
        }
        for &(phi, outer) in &inner.phis {
            phi.replace_with(outer);
            phi.erase();
        }
        again.terminator().set_successor(0, *header);
        latches.push(again);
    }
    header.join_back_edges(&latches)
}
