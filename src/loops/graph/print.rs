//! Expressions as text, for people who work on the pass.

use super::node::{Affine, Id, Node, Step};
use super::store::Graph;
use crate::vector::Op;
use std::fmt::Write;

impl Graph<'_> {
    /// One line for each node that `roots` are computed from.
    pub fn print(&self, roots: impl IntoIterator<Item = Id>) -> String {
        let mut text = String::new();
        for id in self.cone(roots) {
            let name = match self.node(id) {
                Node::Invariant(value) => {
                    value.constant_bits().map_or_else(|| format!("%{}", value.name()), |bits| format!("{bits:#x}"))
                }
                Node::Affine(Affine { start, step: Step::Constant(step) }) => {
                    format!("base{:+} {step:+} a turn", start.offset)
                }
                Node::Affine(_) => "counter with a step that is not constant".into(),
                Node::State(index) => format!("state {index}"),
                Node::Row(index, total, _) => format!("{total:?} of row {index}"),
                Node::List(list, _) => format!("{} of a list", list.extreme),
                Node::Inner(instruction) => format!("{} of an inner loop", instruction.describe()),
                Node::Bit(_) => "bit".into(),
                Node::Load(_) => "load".into(),
                Node::Apply(Op::Intrinsic(name, _), _) => (*name).into(),
                Node::Apply(op, _) => format!("{op:?}"),
                Node::Opaque(instruction, _) => instruction.describe(),
            };
            let operands: String = self.operands(id).iter().map(|operand| format!(" {operand:?}")).collect();
            _ = writeln!(text, "  {id:?}: {} = {name}{operands}", self.ty(id));
        }
        text
    }
}
