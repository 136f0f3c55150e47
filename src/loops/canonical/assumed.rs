//! A branch on a condition that is assumed right behind it, which Rust's `zip` leaves of an `Option`.
//!
//! ```text
//! if (more) { ...; i += 1 }
//! assume(more)
//! ```
//!
//! The edge that goes around is never taken, but it hides the counters.

use crate::llvm::{Block, Branch, Builder, Loop, Opcode, Unit, Value};

/// Such a branch.
pub struct Assumed {
    block: Block,
    /// Where it goes.
    taken: Block,
    /// The block with the assumption.
    join: Block,
}

impl Assumed {
    /// The one that ends the header of `subject`.
    pub fn of(unit: &Unit, subject: Loop) -> Option<Self> {
        let block = subject.header();
        let Branch::If { condition, yes: taken, no: join } = block.branch() else { return None };
        let first = join.instructions().find(|instruction| !instruction.is(Opcode::LLVMPHI))?;
        let assumes = first.is_assume() && first.operand(0) == condition;
        assumes.then_some(())?;
        let edges: Vec<Block> =
            join.phis().next()?.incoming().map(|(_, from)| from).filter(|&from| from != block).collect();
        let is_join = matches!(edges[..], [other] if !unit.dominates(first, other.terminator()));
        (is_join && taken != join && subject.contains(join)).then_some(Self { block, taken, join })
    }

    /// Removes that edge.
    pub fn respell(&self, unit: &Unit) {
        let branch = self.block.terminator();
        Builder::before(branch, branch.location()).jump(self.taken);
        unit.erase(branch);
        for phi in self.join.phis().collect::<Vec<Value>>() {
            phi.replace_with(phi.incoming().find(|edge| edge.1 != self.block).map_or(phi.ty().poison(), |edge| edge.0));
            unit.erase(phi);
        }
    }
}
