//! The rare cases that lanes do not compute. They watch for them, and leave the rest of the nest to the original.

use super::candidate::instructions;
use super::graph::{Graph, Level, Node, OUTER, Spread};
use super::polynomial::Id;
use crate::llvm::{Block, Branch, Opcode, Value};
use crate::vector::{Op, Order, Outcomes};

/// A condition that must be false in every lane and turn.
#[derive(Clone, Copy)]
pub struct Hazard {
    pub condition: Id,
    pub cause: Cause,
}

/// What would go wrong.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// This min or max would meet a NaN or a negative zero, so that its result is up to the back end.
    Pick(Id),
    /// A NaN would end this loop.
    Break(Level),
}

/// When `fmin` or `fmax` of two operands is not surely what a compare picks.
pub fn of_pick(graph: &mut Graph, operands: [Id; 2]) -> Id {
    let (bit, bits) = (graph.word.int(1), graph.word.int(graph[operands[0]].ty.bits()));
    let sign = 1 << (bits.bits() - 1);
    let is_unordered = graph.apply(Op::Compare(Order::Float, Outcomes::UNORDERED), bit, &operands);
    operands.into_iter().fold(is_unordered, |any, operand| {
        let (own, zero) = (graph.apply(Op::BitCast, bits, &[operand]), graph.given(bits.constant(sign)));
        let is_zero = graph.apply(Op::Compare(Order::Unsigned, Outcomes::EQUAL), bit, &[own, zero]);
        graph.apply(Op::Or, bit, &[any, is_zero])
    })
}

/// Whether it takes a NaN for `condition` to be `value`.
pub fn needs_nan(graph: &Graph, condition: Id, value: bool) -> bool {
    let is_implied = |&id: &Id| match &graph[id].node {
        Node::Apply(op @ (Op::And | Op::Or), operands) if value == (*op == Op::And) => operands.clone(),
        Node::Apply(Op::Select, operands)
            if graph.constant(operands[1 + usize::from(value)]) == Some((!value).into()) =>
        {
            vec![operands[0], operands[2 - usize::from(value)]]
        }
        _ => Vec::new(),
    };
    let outcomes = if value { Outcomes::UNORDERED } else { Outcomes::UNORDERED.complement() };
    let all = graph.reached([condition], |id| is_implied(&id));
    all.into_iter().any(|id| graph.as_compare(id).is_some_and(|own| own.2 == outcomes))
}

/// Whether leaving the loop `level` for `target` only changes what the loop hands on.
pub fn rejoins(graph: &Graph, level: Level, target: Block) -> bool {
    let subject = graph.levels[level].subject;
    let is_idle = |block: Block| {
        let is_pure = |own: Value| !own.has_side_effects() && !own.reads_memory();
        matches!(block.branch(), Branch::Always) && block.instructions().all(is_pure)
    };
    let or_next = |block: Block| [block].into_iter().chain(block.successors().filter(move |_| is_idle(block)));
    let mut exits = subject.latch().into_iter().flat_map(Block::successors).filter(|&next| !subject.contains(next));
    exits.any(|exit| or_next(exit).any(|joined| or_next(target).any(|own| own == joined)))
}

/// Whether the code behind the loop `level` takes nothing for the same in all lanes that an early end would change.
/// `node` gives that of an instruction, unless the lanes never reach it.
pub fn hands_on_only_lanes(graph: &Graph, level: Level, node: impl Fn(Value) -> Option<Id>) -> bool {
    let (subject, outer) = (graph.levels[level].subject, graph.levels[OUTER].subject);
    let varies = |own: Value| node(own).is_none_or(|id| graph[id].spread == Spread::Varying);
    let is_join = |own: Value| own.is(Opcode::LLVMPHI) && own.incoming().nth(1).is_some() && !is_header(graph, own);
    let is_lanewise = |user: Value| {
        subject.defines(user)
            || user.is(Opcode::LLVMPHI) && !is_header(graph, user) && varies(user)
            || node(user).is_none()
    };
    instructions(subject).all(|own| varies(own) || own.users().all(is_lanewise))
        && instructions(outer).filter(|&own| is_join(own)).all(varies)
}

fn is_header(graph: &Graph, phi: Value) -> bool {
    graph.levels.iter().any(|own| phi.block() == Some(own.subject.header()))
}
