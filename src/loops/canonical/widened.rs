//! A counter that may wrap, as an `int` does under `-fwrapv`, and that a second phi carries in a wider type.
//!
//! ```text
//! i = phi(1, next);  wide = phi(1, sext(next))
//! ```
//!
//! That is `sext(i)`, which scalar evolution can follow until it wraps.

use crate::llvm::{Block, Builder, Loop, Opcode, Unit, Value};

/// Such a pair.
pub struct Widened {
    wide: Value,
    narrow: Value,
    extension: Opcode,
}

impl Widened {
    /// Those of `subject`.
    pub fn all(subject: Loop) -> Vec<Self> {
        subject.header().phis().filter_map(|wide| Self::of(subject, wide)).collect()
    }

    fn of(subject: Loop, wide: Value) -> Option<Self> {
        let latch = subject.latch()?;
        let next = wide.incoming_from(latch)?;
        let extension = next.opcode().filter(|opcode| matches!(opcode, Opcode::LLVMSExt | Opcode::LLVMZExt))?;
        let sum = Some(next.operand(0)).filter(|sum| sum.is(Opcode::LLVMAdd))?;
        let is_carried = |phi: &Value| phi.incoming_from(latch) == Some(sum) && phi.ty().is_int();
        let narrow = subject.header().phis().find(is_carried)?;
        let starts_alike = |(start, from): (Value, Block)| {
            let Some(own) = narrow.incoming_from(from) else { return false };
            let is_cast = start.is(extension) && start.operand(0) == own;
            is_cast || start.constant_bits().is_some() && next.fold_with(&[own]) == Some(start)
        };
        wide.incoming().all(starts_alike).then_some(Self { wide, narrow, extension })
    }

    /// Computes the wide one from the other.
    pub fn respell(&self, unit: &Unit) {
        let mut instructions = self.wide.block().into_iter().flat_map(|header| header.instructions());
        let first = instructions.find(|instruction| !instruction.is(Opcode::LLVMPHI)).expect("a block ends");
        self.wide.replace_with(Builder::before(first, first.location()).cast(
            self.extension,
            self.narrow,
            self.wide.ty(),
        ));
        unit.erase(self.wide);
    }
}
