//! Takes a [`Disguise`] off a loop, which then does the same as before.

use crate::analysis::{Disguise, Inclusive, Tangle};
use crate::llvm::{Builder, Value};

/// LLVM's analyses must be invalidated afterwards.
pub fn unmask(disguise: &Disguise) {
    match disguise {
        Disguise::Tangle(tangle) => untangle(tangle),
        &Disguise::Inclusive(Inclusive { phi, next, step }) => {
            next.replace_with(Builder::before(next, next.location()).add(phi, phi.ty().constant(step)));
            Value::delete_unused(&[next]);
        }
    }
}

/// Gives a loop one back edge and no inner loop.
fn untangle(Tangle { header, blocks, latches, inner }: &Tangle) {
    let mut latches = latches.clone();
    if let Some(inner) = inner {
        let exit_values: Vec<Value> = inner.exit_values.iter().map(|pair| pair.0).collect();
        inner.exit_values.iter().for_each(|&(value, phi)| value.replace_with(phi));
        Value::delete_unused(&exit_values);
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
    let latch = header.join_back_edges(&latches);
    // Phis that only closed the inner loop would hide the counter.
    blocks.iter().chain([&latch]).for_each(|block| block.simplify());
}
