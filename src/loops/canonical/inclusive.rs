//! The counter of a range that includes its end, as Rust's `a..=b` has it.
//!
//! ```text
//! more = i < end;  next = i + more;  if (more && next <= end) goto header
//! ```
//!
//! With a `continue`, it carries a flag instead:
//!
//! ```text
//! if (done || i > end) break;  done = i >= end;  next = i + !done;  goto header
//! ```
//!
//! Wherever `next` matters, it is `i + 1`. Scalar evolution does not see that.

use crate::llvm::{Block, Branch, Loop, Opcode, Value};

/// Such a counter.
pub struct Inclusive {
    pub phi: Value,
    /// Its next value, which stands still in the last iteration.
    pub next: Value,
    /// What it moves by in all others.
    pub step: u64,
}

/// The two conditions of the latch, if the loop goes on only when both are as `stays`.
fn conditions(test: Value, stays: bool) -> Option<[Value; 2]> {
    if test.is(if stays { Opcode::LLVMAnd } else { Opcode::LLVMOr }) {
        return Some([test.operand(0), test.operand(1)]);
    }
    let (second, fixed) = if stays { (1, 2) } else { (2, 1) };
    let is_logical = test.is(Opcode::LLVMSelect) && test.operand(fixed).constant_bits() == Some((!stays).into());
    is_logical.then(|| [test.operand(0), test.operand(second)])
}

/// The condition that `next` depends on, and how far it is from `phi` if that is `stays`.
fn step(phi: Value, next: Value, stays: bool) -> Option<(Value, u64)> {
    let added = |sum: Value| (sum.is(Opcode::LLVMAdd) && sum.operand(0) == phi).then(|| sum.operand(1));
    if next.is(Opcode::LLVMSelect) {
        return Some((next.operand(0), added(next.operand(if stays { 1 } else { 2 }))?.constant_bits()?));
    }
    let more = added(next).filter(|step| step.is(Opcode::LLVMZExt))?.operand(0);
    let is_opposite = more.is(Opcode::LLVMXor) && more.operand(1).constant_bits() == Some(1);
    Some((if stays { more } else { is_opposite.then(|| more.operand(0))? }, 1))
}

impl Inclusive {
    /// The counter of an innermost loop, if it is one.
    pub fn of(subject: Loop) -> Option<Self> {
        Self::tested_at_end(subject).or_else(|| Self::flagged(subject))
    }

    fn flagged(subject: Loop) -> Option<Self> {
        let (header, latch) = (subject.header(), subject.latch().filter(|_| subject.is_innermost())?);
        // Joining the back edges leaves a header that only jumps.
        let tester = if let Branch::Always = header.branch() { header.successors().next()? } else { header };
        let Branch::If { condition, yes: exit, no: body } = tester.branch() else { return None };
        let [flag, beyond] = conditions(condition, false).filter(|_| condition.is(Opcode::LLVMSelect))?;
        let is_carried = flag.is(Opcode::LLVMPHI) && flag.block() == Some(header);
        let is_ignored = beyond.is(Opcode::LLVMICmp) && beyond.users().nth(1).is_none();
        (is_carried && is_ignored && !subject.contains(exit) && body != header).then_some(())?;
        let is_behind = |block: Block| subject.contains(block) && block != header && block != tester;
        header.phis().filter(|phi| phi.ty().is_int() && phi.ty().bits() <= 64).find_map(|phi| {
            let next = phi.incoming_from(latch)?;
            let (done, step) = step(phi, next, false)?;
            // Once the flag is set, only `beyond` sees the counter.
            let is_moot = |user: Value| {
                let is_late = |block: Block| is_behind(block) || block.only_predecessor().is_some_and(is_behind);
                user == beyond || user.block().is_some_and(is_late)
            };
            let is_flagged = flag.incoming_from(latch) == Some(done) && next.users().all(|user| user == phi);
            (is_flagged && phi.users().all(is_moot)).then_some(Self { phi, next, step })
        })
    }

    fn tested_at_end(subject: Loop) -> Option<Self> {
        let latch = subject.latch().filter(|_| subject.is_innermost())?;
        let Branch::If { condition, yes, no } = latch.branch() else { return None };
        let stays = yes == subject.header();
        if subject.contains(if stays { no } else { yes }) {
            return None;
        }
        let is_used_once = |value: &Value| value.users().nth(1).is_none();
        let test = Some(condition).filter(is_used_once)?;
        let conditions = conditions(test, stays)?;
        subject.header().phis().filter(|phi| phi.ty().is_int() && phi.ty().bits() <= 64).find_map(|phi| {
            let next = phi.incoming_from(latch)?;
            let (decisive, step) = step(phi, next, stays)?;
            let other = conditions[1 - conditions.iter().position(|&condition| condition == decisive)?];
            // The compare may turn to poison in the last iteration only if a select then ignores it.
            let is_ignored = test.is(Opcode::LLVMSelect) && other == conditions[1];
            let is_moot = |user: Value| {
                user == other
                    && other.is(Opcode::LLVMICmp)
                    && is_used_once(&other)
                    && (is_ignored || !other.has_same_sign())
            };
            next.users().all(|user| user == phi || is_moot(user)).then_some(Self { phi, next, step })
        })
    }
}
