//! Respells a loop in canonical form, in which it does the same as before.

use super::assumed::Assumed;
use super::back_edges::BackEdges;
use super::inclusive::Inclusive;
use super::walk::Walk;
use super::widened::Widened;
use crate::llvm::{Block, Builder, Loop, Unit};
use crate::vector::candidate::may_select;

/// What keeps a loop from its canonical form.
pub enum Spelling {
    /// A `continue` that is a back edge.
    BackEdges(BackEdges),
    /// A counter that includes its end.
    Inclusive(Inclusive),
    /// Counters that an inner loop advances.
    Walks(Vec<Walk>),
    /// A branch on what is assumed.
    Assumed(Assumed),
    /// Counters that are carried in two widths.
    Widened(Vec<Widened>),
}

impl Spelling {
    /// That of `subject`, if it may select an extreme. With variables in stack slots, any loop may.
    pub fn of(unit: &Unit, subject: Loop, has_slots: bool) -> Option<Self> {
        let is_wanted = |blocks: &[Block]| has_slots || may_select(subject, blocks);
        let inclusive = || Inclusive::of(subject).filter(|_| is_wanted(&unit.loop_blocks(subject)));
        let walks = || {
            let is_nest = !subject.is_innermost() && is_wanted(&unit.loop_blocks(subject));
            is_nest.then(|| Walk::all(unit, subject)).filter(|walks| !walks.is_empty())
        };
        let assumed =
            || Assumed::of(unit, subject).filter(|_| is_wanted(&unit.loop_blocks(subject))).map(Self::Assumed);
        let widened = || {
            let all = Widened::all(subject);
            (!all.is_empty() && is_wanted(&unit.loop_blocks(subject))).then_some(Self::Widened(all))
        };
        let edges = BackEdges::of(unit, subject, is_wanted).map(Self::BackEdges);
        edges
            .or_else(|| inclusive().map(Self::Inclusive))
            .or_else(assumed)
            .or_else(widened)
            .or_else(|| walks().map(Self::Walks))
    }

    /// Respells the loop.
    pub fn canonicalize(&self, unit: &Unit) {
        unit.prepare_to_change();
        match self {
            Self::BackEdges(edges) => {
                for &(value, phi) in edges.inner.iter().flat_map(|inner| &inner.exit_values) {
                    value.replace_with(phi);
                    unit.delete_if_unused([value]);
                }
                // Phis that only closed an inner loop would hide the counter.
                unit.simplify(edges.blocks.iter().copied().chain([join(unit, edges)]));
            }
            Self::Walks(walks) => walks.iter().for_each(|walk| walk.respell(unit)),
            Self::Assumed(assumed) => assumed.respell(unit),
            Self::Widened(all) => all.iter().for_each(|widened| widened.respell(unit)),
            &Self::Inclusive(Inclusive { phi, next, step }) => {
                next.replace_with(Builder::before(next, next.location()).add(phi, phi.ty().constant(step)));
                unit.delete_if_unused([next]);
            }
        }
    }
}

/// Gives a loop one back edge and no inner loop, and returns its new latch.
fn join(unit: &Unit, BackEdges { header, latches, inner, .. }: &BackEdges) -> Block {
    let mut latches = latches.clone();
    if let Some(inner) = inner {
        let again = inner.header.join_back_edges(&inner.latches);
        for outer in header.phis() {
            let continued = inner.phis.iter().find(|pair| pair.1 == outer);
            outer.add_incoming(continued.and_then(|pair| pair.0.incoming_from(again)).unwrap_or(outer), again);
        }
        for &(phi, outer) in &inner.phis {
            phi.replace_with(outer);
            unit.erase(phi);
        }
        again.set_successor(0, *header);
        latches.push(again);
    }
    header.join_back_edges(&latches)
}
