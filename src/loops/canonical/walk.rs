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
    /// The last iteration of the inner loop, and the step in each.
    last: Scev,
    step: i64,
    /// The condition under which the inner loop runs, and the truth that it needs.
    guard: Option<(Value, bool)>,
}

impl Walk {
    /// Those of `subject`.
    pub fn all(unit: &Unit, subject: Loop) -> Vec<Self> {
        let [inner] = subject.inner_loops()[..] else { return Vec::new() };
        subject.header().phis().filter_map(|phi| Self::of(unit, subject, inner, phi)).collect()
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
        let (start, step) = unit.start_and_step(unit.scev(advanced).filter(|_| inner.defines(advanced))?, inner)?;
        let (step, last) = (step.constant()?, unit.exit_count(inner, block)?);
        let is_fixed = unit.is_invariant(last, subject) && unit.is_expandable(last) && last.ty().bits() <= 64;
        let is_walk = start == unit.plus(unit.scev(phi)?, step) && phi.ty().bits() <= 64;
        (is_fixed && is_walk && entry.is_plain()).then_some(Self { phi, next, entry, latch, last, step, guard })
    }

    /// Has the outer loop advance it.
    pub fn respell(&self, unit: &Unit) {
        let ahead = Builder::before(self.entry.terminator(), None);
        let last = ahead.resize(unit.expand(self.last, self.entry.terminator()), ahead.word);
        let distance = ahead.mul(ahead.add(last, ahead.number(1)), ahead.number(self.step));
        let distance = self.guard.map_or(distance, |(condition, runs)| {
            let (yes, no) = if runs { (distance, ahead.number(0)) } else { (ahead.number(0), distance) };
            ahead.select(condition, yes, no)
        });
        let (builder, ty) = (Builder::before(self.latch.terminator(), self.next.location()), self.phi.ty());
        let next = match ty.is_pointer() {
            true => builder.offset(self.phi, distance),
            false => builder.add(self.phi, ahead.resize(distance, ty)),
        };
        self.phi.replace_operand(self.next, next);
        unit.delete_if_unused([self.next]);
    }
}
