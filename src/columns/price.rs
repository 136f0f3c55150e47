//! What a nest costs, one outer iteration at a time and in lanes. A plain instruction costs 1.

use super::demands::constant_last;
use super::graph::{Graph, Level, Node, OUTER, Spread, lane_type};
use super::nest::{Nest, Rest};
use super::polynomial::Id;
use super::ways::{Way, Ways};
use super::widths::Widths;
use crate::llvm::{Type, Unit};
use crate::vector::{Op, Order, Target, Typed};

/// The turns that a loop is taken to make if that is not known.
const USUAL_TURNS: u64 = 12;
/// What a turn costs apart from its body.
const TURN: u32 = 2;

/// The costs of an outer iteration, and of a vector of them.
#[derive(Default, Debug)]
pub struct Price {
    pub scalar: u64,
    pub vector: u64,
    /// The instructions that are emitted for each vector of a tile, and once for the tile.
    pub code: [u32; 2],
}

/// How often `level` turns in one outer iteration.
fn turns(graph: &Graph, level: Level) -> u64 {
    let own = |level: Level| constant_last(graph, level).map_or(USUAL_TURNS, |last| last.min(63) + 1);
    graph.around(level).filter(|&level| level != OUTER).map(own).product()
}

/// An operation with the types that `ty` gives its nodes.
fn typed(graph: &Graph, id: Id, op: Op, operands: &[Id], ty: impl Fn(Id) -> Type) -> Typed {
    let constant = match graph[operands[operands.len() - 1]].node {
        Node::Given(value) => value.constant_bits().map(|bits| ty(operands[operands.len() - 1]).constant(bits)),
        _ => None,
    };
    let op = if op == Op::Offset { Op::Add } else { op };
    Typed { op, result: ty(id), operands: operands.iter().map(|&operand| ty(operand)).collect(), constant }
}

impl Price {
    pub fn of(unit: &Unit, nest: &Nest, ways: &Ways, target: &Target, widths: &Widths) -> Self {
        let (graph, lanes, mut price) = (&nest.graph, target.vector_bits / widths.least, Self::default());
        let registers = |bits: u32| target.registers(bits, lanes);
        for &id in nest.live.iter().filter(|&&id| graph[id].spread != Spread::Invariant) {
            let (element, level) = (lane_type(graph[id].ty), graph[id].level);
            let (scalar, vector) = match &graph[id].node {
                Node::Apply(Op::PtrToInt | Op::IntToPtr, _) => (0, 0),
                Node::Apply(Op::Pick(Order::Float, _), _) => (3, 2 * registers(element.bits())),
                Node::Apply(op, operands) => {
                    let scalar = typed(graph, id, *op, operands, |id| lane_type(graph[id].ty)).scalar(unit);
                    let bits = widths.working(graph, id).bits;
                    let is_whole = bits == graph[operands[operands.len() - 1]].ty.bits();
                    let ty = |own: Id| {
                        if is_whole || graph[own].ty.is_bool() { lane_type(graph[own].ty) } else { element.int(bits) }
                    };
                    let vector = match *op {
                        _ if graph[id].spread != Spread::Varying => scalar,
                        Op::SExt | Op::ZExt | Op::Trunc => registers(bits),
                        Op::Compare(order, _) if order != Order::Float && bits == 64 => {
                            registers(bits) * target.min_cost(Order::Signed, bits).saturating_sub(2).max(1)
                        }
                        op => typed(graph, id, op, operands, ty).vector(unit, target, lanes),
                    };
                    (scalar, vector)
                }
                Node::Load { mask, .. } => {
                    let is_masked = mask.is_some_and(|mask| graph[mask].spread == Spread::Varying);
                    let vector = match ways.of.get(&id) {
                        None | Some(Way::Shared) => 1 + 3 * u32::from(is_masked),
                        Some(Way::Contiguous { .. }) if !is_masked || Way::can_mask(target, element) => {
                            registers(element.bits())
                        }
                        Some(&Way::Field { fields, is_whole, .. }) => {
                            Way::access(element, lanes, fields, is_whole).cost(target, fields).min(2 * lanes)
                        }
                        Some(Way::Row { .. }) => registers(element.bits()),
                        _ => lanes * if is_masked { 4 } else { 1 },
                    };
                    // A branch on a key is hard to predict.
                    (1 + u32::from(is_masked), vector)
                }
                Node::Turn if level != OUTER => (TURN, TURN),
                _ => (0, 0),
            };
            price.add(turns(graph, level), scalar, vector, graph[id].spread == Spread::Varying);
        }
        for row in &ways.rows {
            let (chunk, length) =
                (chunk(row.element, lanes), row.length.constant().map_or(USUAL_TURNS, |own| own as u64));
            let cost = lanes + registers(row.element.bits()) * chunk * (1 + chunk.ilog2());
            price.vector += turns(graph, row.level) * length.div_ceil(chunk.into()) * u64::from(cost);
            price.code[1] += cost + 3 * lanes + 20;
        }
        match &nest.rest {
            Rest::Widened(outputs) => outputs.iter().for_each(|output| {
                let (ty, step) = (graph[output.value].ty, graph.step(&graph.polynomial(output.address), OUTER));
                let is_apart = step.constant().is_some_and(|step| step.unsigned_abs() != u64::from(ty.bytes()));
                price.add(1, 1, registers(ty.bits()), true);
                price.vector += u64::from(lanes) * if is_apart { 4 } else { 0 };
                price.code[1] += if is_apart || output.mask.is_some() { 20 } else { 0 };
            }),
            Rest::Scalar { results, .. } => {
                results.iter().for_each(|result| price.add(1, 0, 2 * registers(graph[result.1].ty.bits()), true));
                price.vector += u64::from(lanes) * results.len() as u64;
            }
        }
        price
    }

    fn add(&mut self, times: u64, scalar: u32, vector: u32, is_for_each: bool) {
        self.scalar = self.scalar.saturating_add(times.saturating_mul(scalar.into()));
        self.vector = self.vector.saturating_add(times.saturating_mul(vector.into())).min(u64::MAX / 8);
        self.code[usize::from(!is_for_each)] += vector.min(256);
    }
}

/// The elements of a row that are transposed together. Shuffles are cheap only within 128 bits.
pub fn chunk(element: Type, lanes: u32) -> u32 {
    (128 / element.bits()).min(lanes)
}
