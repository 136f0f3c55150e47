//! A loop with a `continue` that goes straight to the header.
//!
//! It has several back edges, or LLVM has made an inner loop of the iterations that change nothing:
//!
//! ```text
//! outer:  i0 = phi(0, next); best = phi(..)
//! inner:  i = phi(i0, next); ...; if (skipped[i]) goto inner
//!         ...; goto outer
//! ```
//!
//! Going to `outer` instead, with `i0 = next`, is the same if nothing but `i` uses `i0`.

use crate::llvm::{Block, Branch, Loop, Opcode, Unit, Value};
use crate::vector::candidate::may_select;

/// A loop that can be given one back edge and no inner loop.
pub struct BackEdges {
    pub header: Block,
    pub blocks: Vec<Block>,
    /// The blocks with a back edge to the header.
    pub latches: Vec<Block>,
    pub inner: Option<Inner>,
}

/// The iterations that `continue`, as a loop of their own.
pub struct Inner {
    pub header: Block,
    /// The blocks with a back edge to that.
    pub latches: Vec<Block>,
    /// Each of its phis, and the phi of the outer loop that it starts from.
    pub phis: Vec<(Value, Value)>,
    /// Instructions behind an exit that work out a phi's last value from its start, and that phi.
    pub exit_values: Vec<(Value, Value)>,
}

impl BackEdges {
    /// `subject`, if it is such a loop and `is_wanted`, which is asked before anything costly.
    pub fn of(unit: &Unit, subject: Loop, is_wanted: impl FnOnce(&[Block]) -> bool) -> Option<Self> {
        let header = subject.header();
        let inner = match subject.inner_loops()[..] {
            [] if subject.latch().is_none() => None,
            [inner] if inner.is_innermost() && inner.preheader() == Some(header) => Some(inner),
            _ => return None,
        };
        if inner.is_some()
            && header.instructions().find(|first| !first.is(Opcode::LLVMPHI)) != Some(header.terminator())
        {
            return None;
        }
        let blocks = unit.loop_blocks(subject);
        let latches_of = |header: Block| -> Vec<Block> {
            let goes_back = |&block: &Block| block.successors().any(|target| target == header);
            blocks.iter().copied().skip_while(|&block| block != header).filter(goes_back).collect()
        };
        let (latches, inner_latches) =
            (latches_of(header), inner.map(|inner| latches_of(inner.header())).unwrap_or_default());
        let properties = |latch: Block| latch.terminator().metadata("llvm.loop");
        let is_alike = |&latch: &Block| latch.is_plain() && properties(latch) == properties(latches[0]);
        if !latches.iter().chain(&inner_latches).all(is_alike) || !is_wanted(&blocks) {
            return None;
        }
        let inner = match inner {
            Some(inner) => Some(Inner::of(unit, inner, header, inner_latches)?),
            None => None,
        };
        Some(Self { header, blocks, latches, inner })
    }
}

impl Inner {
    fn of(unit: &Unit, subject: Loop, outer: Block, latches: Vec<Block>) -> Option<Self> {
        let (header, blocks) = (subject.header(), unit.loop_blocks(subject));
        let start = |phi: Value| Some((phi, phi.incoming_from(outer).filter(|start| start.block() == Some(outer))?));
        let phis: Vec<(Value, Value)> = header.phis().map(start).collect::<Option<_>>()?;
        if phis.is_empty() || may_select(subject, &blocks) {
            return None;
        }
        let mut exit_values = Vec::new();
        for &(phi, start) in &phis {
            let mut users: Vec<Value> = start.users().collect();
            users.swap_remove(users.iter().position(|&user| user == phi)?);
            for user in users {
                is_exit_value(unit, subject, &blocks, user, phi).then(|| exit_values.push((user, phi)))?;
            }
        }
        Some(Self { header, latches, phis, exit_values })
    }
}

/// Whether `value` lies right behind an exit that tests `phi`, and equals it there. The test shows that it is no
/// poison.
fn is_exit_value(unit: &Unit, subject: Loop, blocks: &[Block], value: Value, phi: Value) -> bool {
    let exit = value.block().filter(|&block| !subject.contains(block) && !value.is(Opcode::LLVMPHI));
    let exiting = exit.and_then(Block::only_predecessor).filter(|block| blocks.contains(block));
    exiting.is_some_and(|exiting| {
        let Branch::If { condition, .. } = exiting.branch() else { return false };
        let is_tested = condition.is(Opcode::LLVMICmp) && condition.operands().any(|side| side == phi);
        let last = || unit.value_at_exit(unit.scev(phi)?, subject, exiting);
        is_tested && !value.has_side_effects() && unit.scev(value).is_some_and(|computed| Some(computed) == last())
    })
}
