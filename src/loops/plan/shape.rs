//! The few numbers of a loop that its plan depends on.

use crate::loops::graph::{Graph, Id, Node, Piece, Row, Source};
use crate::loops::legality::{Selection, Strategy, Stream};
use crate::vector::{Op, Order, Typed, narrow_stores};

/// The instructions of a plain loop, with its counter and a cast or two.
const FEW_INSTRUCTIONS: usize = 11;

/// What a plan depends on.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The width of the widest key or stream.
    pub widest_bits: u32,
    /// Whether the keys of some recurrence are bytes.
    pub has_byte_keys: bool,
    /// Loads and operations in one iteration's test, with three for each recurrence but the first.
    pub operations: u32,
    /// The recurrences of a scan, or 0 for a screen.
    pub recurrences: u32,
    /// Whether the original branches within an iteration, or does much more there than compare and select.
    pub is_cumbersome: bool,
    /// Whether the original waits in every iteration for a load that depends on the state, as of `a[best]`.
    pub rereads: bool,
    /// The size of the widest records that a stream is a field of, or 0.
    pub record_bytes: u32,
    /// Whether one of them has no vector instruction before AVX-512.
    pub is_emulated: bool,
    /// Whether records could be loaded from in front of their first field, given an earlier iteration.
    pub can_start_early: bool,
    /// Bytes that the streams move on by in one iteration.
    pub bytes: u32,
    /// Iterations in one turn of the original loop.
    pub unroll: u32,
    /// Whether skipped iterations add or store.
    pub commits: bool,
    /// Whether a scan may have to stop between two blocks.
    pub has_hazard: bool,
    /// Whether keys are sums over rows.
    pub has_rows: bool,
    /// Whether any load is made lane by lane.
    pub has_gathers: bool,
    /// Whether some iterations do work that is not modelled.
    pub has_work: bool,
    /// Whether the keys are floats.
    pub is_float: bool,
    /// Whether it is one recurrence that needs no test and no load but its streams'.
    pub is_plain: bool,
    /// Whether a stream is only known once an iteration has run: one that lags, or is read ahead behind an exit.
    pub needs_first_turn: bool,
    /// Whether bytes are read that the original may not read.
    pub reads_extra: bool,
    /// Whether the iterations are counted before the loop, so that a short run can take the original.
    pub is_counted: bool,
    /// Whether it has an exit that ordinary data takes.
    pub may_end_soon: bool,
    /// Whether a loop around it stores single elements of a stream, for which a wide load would have to wait.
    pub is_just_stored: bool,
    /// A constant bound on the iterations.
    pub most_iterations: Option<u32>,
    /// The cost of one iteration's test in scalar code.
    pub scalar_cost: u32,
    /// The cost of one vector's.
    pub vector_cost: u32,
    /// The width of the widest value in a guard, or 0.
    pub guard_bits: u32,
    /// The most bytes that a guarded stream moves on by.
    pub guarded_step: u32,
    /// The instructions of the original loop, and of the tests that a window makes.
    pub scalar_size: u32,
}

impl Shape {
    /// Whether the strategy is a scan.
    pub fn is_scan(&self) -> bool {
        self.recurrences != 0
    }

    /// Whether a short scan notes which vector each best came from. If keys are cheap, it rather searches them all.
    pub fn tracks_vectors(&self) -> bool {
        self.operations > 2 || self.record_bytes != 0 || self.has_long_integers()
    }

    /// Whether the lanes hold 64-bit integers.
    pub fn has_long_integers(&self) -> bool {
        self.widest_bits == 64 && !self.is_float
    }

    /// The shape of an analyzed loop.
    pub fn of(selection: &Selection) -> Self {
        let Selection { graph, model, streams, .. } = selection;
        let blocks = &selection.body.blocks;
        let tested = graph.cone_where(selection.strategy.tested(), |id| {
            !(graph.is_row(id) || selection.gathers.contains(&id) || matches!(graph.node(id), Node::Bit(_)))
        });
        let pieces = || selection.rows().flat_map(|(row, _)| row.pieces.iter().map(move |piece| (row, piece)));
        let recurrences = if let Strategy::Scan(scan) = &selection.strategy { &scan.recurrences[..] } else { &[] };
        let keys = recurrences.iter().map(|recurrence| recurrence.rule.key);
        let compared = tested.iter().filter_map(|&id| graph.as_compare(id)).flat_map(|compare| [compare.2, compare.3]);
        let keys =
            compared.chain(keys).filter(|&key| graph.moves(key)).map(|key| graph.narrowest(key, Order::Either).0);
        let is_float = keys.clone().all(|key| graph.ty(key).is_float());
        let is_work = |id: &&_| graph.moves(**id) && !matches!(graph.node(**id), Node::Affine(_));
        let extra_loads = streams.iter().map(|stream| stream.access(graph, 1).fields() - 1).max().unwrap_or(0);
        let strided = streams.iter().filter(|stream| stream.has_gaps(graph));
        let record_bytes = strided.map(|stream| stream.step.unsigned_abs() as u32).max().unwrap_or(0);
        let has_rows = pieces().next().is_some();
        // The addresses of rows are not loaded in vectors.
        let loaded = streams
            .iter()
            .map(|stream| stream.value)
            .filter(|id| !has_rows && selection.gathers.is_empty() || tested.contains(id))
            .chain(selection.gathers.iter().copied());
        let widest_bits =
            keys.chain(loaded).map(|id| graph.ty(id).bits()).chain(pieces().map(|(_, piece)| piece.ty.bits()));
        // More than eight rows at once would run out of registers for their addresses.
        let widest_bits = widest_bits.fold(if has_rows { selection.target.vector_bits / 8 } else { 8 }, u32::max);
        let (target, unit) = (&selection.target, graph.unit);
        let lanes = target.vector_bits / widest_bits.next_power_of_two();
        let operations: Vec<Typed> = tested
            .iter()
            .filter(|&&id| graph.moves(id))
            .filter_map(|&id| typed(graph, id))
            .chain(pieces().filter_map(|(row, piece)| typed_piece(row, piece)))
            .collect();
        let load_cost =
            |stream: &Stream| stream.access(graph, lanes).cost(target, model.neighbours(graph, stream.address));
        let guarded = streams.iter().filter(|stream| stream.guard != Graph::TRUE);
        let guards = graph.cone_where(selection.guards(), |id| !matches!(graph.node(id), Node::Load(_) | Node::Bit(_)));
        Self {
            scalar_cost: operations.iter().map(|operation| operation.scalar(unit)).sum::<u32>()
                + (streams.len() + selection.gathers.len()) as u32,
            vector_cost: operations
                .iter()
                .map(|operation| operation.vector(unit, target, lanes))
                .chain(streams.iter().map(load_cost))
                .chain(selection.gathers.iter().map(|_| 2 * lanes))
                .fold(0, u32::saturating_add),
            guard_bits: guards
                .into_iter()
                .filter(|&id| graph.moves(id))
                .map(|id| graph.ty(id).bits().max(8))
                .max()
                .unwrap_or(0),
            guarded_step: guarded.map(|stream| stream.step.unsigned_abs() as u32).max().unwrap_or(0),
            scalar_size: blocks
                .iter()
                .map(|block| block.instructions().count() + block.successors().count())
                .sum::<usize>() as u32
                + 4 * model.assumptions.len() as u32,
            widest_bits,
            has_rows,
            has_gathers: !selection.gathers.is_empty(),
            has_work: graph.has_work,
            has_byte_keys: (recurrences.iter().chain(selection.lead.iter().flat_map(|lead| &lead.recurrences)))
                .any(|recurrence| graph.ty(graph.narrowest(recurrence.rule.key, recurrence.rule.order).0).bits() == 8),
            operations: tested.iter().filter(is_work).count() as u32
                + extra_loads
                + 3 * lanes * selection.gathers.len() as u32
                + 6 * pieces().count() as u32
                + recurrences.len().saturating_sub(1) as u32 * 3,
            is_emulated: tested.iter().any(|&id| graph.moves(id) && is_emulated(graph, id)),
            record_bytes,
            recurrences: recurrences.len() as u32,
            is_cumbersome: blocks.len() > 1
                || blocks[0].instructions().count() - blocks[0].phis().count() > FEW_INSTRUCTIONS,
            rereads: model.reads.iter().any(|read| graph.states(read.address) != 0 && read.when == Graph::TRUE),
            can_start_early: selection.can_start_records_early(),
            bytes: streams.iter().map(|stream| stream.step.unsigned_abs() as u32).sum(),
            unroll: model.unroll,
            commits: model.commits(),
            has_hazard: !recurrences.is_empty() && selection.strategy.may_stop(),
            is_float,
            is_plain: selection.is_plain(),
            needs_first_turn: !model.lags.is_empty()
                || selection.reads_pages() && streams.iter().any(|stream| stream.follows_exit),
            reads_extra: selection.reads_past_exit() || selection.guards().next().is_some() || record_bytes != 0,
            is_counted: selection.is_counted(),
            is_just_stored: streams.iter().any(|stream| is_just_stored(selection, stream)),
            may_end_soon: selection.ends_at_sentinel(),
            most_iterations: graph.unit.most_iterations(graph.subject).map(|turns| turns.saturating_mul(model.unroll)),
        }
    }
}

fn is_just_stored(Selection { graph, model, .. }: &Selection, stream: &Stream) -> bool {
    let outer = graph.subject.parent();
    let pointer = model.read(stream.value).map(|read| read.instructions[0].operand(0));
    outer.zip(pointer).is_some_and(|(outer, pointer)| narrow_stores(outer, pointer).next().is_some())
}

fn typed_piece(row: &Row, piece: &Piece) -> Option<Typed> {
    let Source::Apply(op, operands) = &piece.source else { return None };
    Some(Typed {
        op: *op,
        result: piece.ty,
        operands: operands.iter().map(|&operand| row.pieces[operand].ty).collect(),
        constant: None,
    })
}

fn typed(graph: &Graph, id: Id) -> Option<Typed> {
    let (op, operands) = graph.applied(id)?;
    // Both targets multiply halves into a whole in one instruction, which LLVM's estimate for the types leaves out.
    let is_half = |&factor: &Id| 2 * graph.ty(graph.narrowest(factor, Order::Either).0).bits() <= graph.ty(id).bits();
    let op = if op == Op::Mul && operands.iter().all(is_half) { Op::Add } else { op };
    let last = operands[operands.len() - 1];
    let constant = graph.as_constant(last).map(|bits| graph.ty(last).constant(bits));
    Some(Typed {
        op,
        result: graph.ty(id),
        operands: operands.iter().map(|&operand| graph.ty(operand)).collect(),
        constant,
    })
}

/// Whether `id` is an operation on 64-bit integers that takes many vector instructions but one scalar one.
fn is_emulated(graph: &Graph, id: Id) -> bool {
    let is_wide = |id: Id| graph.ty(id).is_int() && graph.ty(id).bits() == 64;
    let is_narrow = |id: Id| graph.ty(graph.narrowest(id, Order::Either).0).bits() <= 32;
    match graph.applied(id) {
        Some((Op::Mul, factors)) => {
            let shifts =
                factors.iter().any(|&factor| graph.as_constant(factor).is_some_and(|bits| bits.count_ones() <= 2));
            is_wide(id) && !shifts && !factors.iter().all(|&factor| is_narrow(factor))
        }
        Some((Op::UDiv | Op::SDiv | Op::URem | Op::SRem, _)) => is_wide(id),
        Some((Op::SIToFP | Op::UIToFP, &[integer])) => is_wide(integer),
        _ => false,
    }
}
