//! A pointer or an index that an inner loop advances, as in `*book++`, and that the next row starts from.
//!
//! Scalar evolution does not see that it moves by the same amount in each iteration of the outer loop.

use crate::llvm::{Block, Branch, Builder, Loop, Opcode, Scev, Unit, Value};

/// One such counter.
pub struct Walk {
    /// The phi in the outer header.
    phi: Value,
    /// Its value in the next iteration.
    next: Value,
    /// The blocks in front of the loop and at its end.
    entry: Block,
    latch: Block,
    /// How far the inner loop advances it.
    distance: Scev,
    /// The condition under which the inner loop runs, and the truth that it needs.
    guard: Option<(Value, bool)>,
}

impl Walk {
    /// Those of `subject`.
    pub fn all(unit: &Unit, subject: Loop) -> Vec<Self> {
        let inners = subject.inner_loops();
        let of_phi = |phi: Value| inners.iter().take(4).find_map(|&inner| Self::of(unit, subject, inner, phi));
        subject.header().phis().filter_map(of_phi).collect()
    }

    fn of(unit: &Unit, subject: Loop, inner: Loop, phi: Value) -> Option<Self> {
        let (latch, block) = (subject.latch()?, inner.latch().filter(|&latch| latch == inner.header())?);
        let (_, entry) = phi.incoming().find(|&(_, from)| from != latch).filter(|_| phi.incoming().count() == 2)?;
        let next = phi.incoming_from(latch)?;
        let is_ready = |value: Value| value.block().is_none() || unit.dominates(value, entry.terminator());
        let edges = |value: Value| if value.is(Opcode::LLVMPHI) { value.incoming().collect() } else { Vec::new() };
        let (advanced, guard) = match edges(next)[..] {
            [(kept, skipper), (advanced, _)] | [(advanced, _), (kept, skipper)] if kept == phi => {
                let Branch::If { condition, yes, no } = skipper.branch() else { return None };
                let is_chooser = unit.immediate_dominator(next.block()?) == Some(skipper) && !inner.contains(skipper);
                (is_chooser && is_ready(condition) && yes != no).then_some(())?;
                (advanced, Some((condition, Some(yes) != next.block())))
            }
            _ => (next, None),
        };
        let advanced = if let [(closed, _)] = edges(advanced)[..] { closed } else { advanced };
        let (own, mut end) = (unit.scev(phi)?, unit.scev(advanced)?);
        if inner.defines(advanced) {
            end = unit.value_at_exit(end, inner, block)?;
        }
        let distance = unit.combine(Opcode::LLVMSub, phi.ty(), &[end, own])?;
        let is_fixed = unit.is_invariant(distance, subject) && unit.is_expandable(distance) && entry.is_plain();
        let is_hidden = unit.start_and_step(own, subject).is_none() && distance.constant() != Some(0);
        (is_fixed && is_hidden && (phi.ty().is_pointer() || phi.ty().is_int())).then_some(Self {
            phi,
            next,
            entry,
            latch,
            distance,
            guard,
        })
    }

    /// Has the outer loop advance it.
    pub fn respell(&self, unit: &Unit) {
        let ahead = Builder::before(self.entry.terminator(), None);
        let distance = unit.expand(self.distance, self.entry.terminator());
        let distance = self.guard.map_or(distance, |(condition, runs)| {
            let (yes, no) = if runs { (distance, distance.ty().zero()) } else { (distance.ty().zero(), distance) };
            ahead.select(condition, yes, no)
        });
        let builder = Builder::before(self.latch.terminator(), self.next.location());
        self.phi.replace_operand(self.next, builder.advance(self.phi, distance));
        unit.delete_if_unused([self.next]);
    }
}
