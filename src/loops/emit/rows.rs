//! The sums of one vector of rows, added along each row in an order of our own.
//!
//! ```text
//! width = the most lanes, a power of two, that a row fills      // a vector then holds pieces of several rows
//! totals = the terms of each row's first piece, less those that the second piece has too
//! for each further piece: totals += its terms
//! add neighbouring lanes of the totals until each row has one
//! ```

use super::ahead::Ahead;
use crate::llvm::{Opcode, Type, Value};
use crate::loops::graph::{Affine, Id, Node, Piece, Row, Source, Step};
use crate::vector::{Op, Var, apply, balanced, rounding};
use std::iter;

/// The magnitudes of all rows are added together, in this many chains. That bounds each, and needs few registers.
const MAGNITUDE_CHAINS: usize = 2;

/// The totals of one vector of rows.
#[derive(Clone, Copy)]
pub struct Totals {
    pub estimate: Value,
    /// The same in all lanes. Only a float term of either sign has one.
    pub magnitude: Option<Value>,
}

struct Rows<'r> {
    ahead: &'r Ahead<'r>,
    row: &'r Row,
    operands: &'r [Id],
    /// For each operand that is an address, its value in each lane.
    starts: Vec<Vec<Value>>,
    /// The type of a vector of sums.
    ty: Type,
    has_magnitude: bool,
}

/// The totals of the rows of the iterations from `at` on.
pub fn totals(ahead: &Ahead, row: &Row, operands: &[Id], at: Value) -> Totals {
    let (flow, lanes, term) = (ahead.flow, ahead.plan.lanes, row.pieces[row.term()].ty);
    let mut starts = vec![Vec::new(); operands.len()];
    for piece in &row.pieces {
        if let Source::Elements { address, .. } = piece.source {
            starts[address] = in_lanes(ahead, operands[address], at);
        }
    }
    let has_magnitude = term.is_float() && !row.is_natural(row.term());
    let rows = Rows { ahead, row, operands, starts, ty: term.vector(lanes), has_magnitude };
    let count = ahead.scalars[&operands[0]];
    let (estimate, magnitude, done) =
        (flow.var("estimate", rows.ty.zero()), flow.var("magnitude", rows.ty.zero()), flow.label("summed"));
    let mut widths: Vec<u32> = (1..=lanes.ilog2()).rev().map(|log| 1 << log).collect();
    if let Some(known) = count.constant_bits() {
        widths = vec![lanes.min(1 << known.ilog2())];
    }
    for width in widths {
        let fills =
            if width == 2 { flow.word.int(1).constant(1) } else { flow.below(flow.number((width - 1).into()), count) };
        flow.when(fills, || {
            let totals = rows.sum(width, count);
            flow.set(estimate, totals.estimate);
            totals.magnitude.into_iter().for_each(|total| flow.set(magnitude, total));
            flow.goto(done);
        });
    }
    flow.place(done);
    Totals { estimate: flow.get(estimate), magnitude: has_magnitude.then(|| flow.get(magnitude)) }
}

/// The address `id` in each lane.
fn in_lanes(ahead: &Ahead, id: Id, at: Value) -> Vec<Value> {
    let flow = ahead.flow;
    let in_lane = |lane: u32| in_iteration(ahead, id, flow.plus(at, ahead.iteration_in(lane)));
    if ahead.descends || !matches!(ahead.graph.as_affine(id), Some(Affine { step: Step::Runtime(_), .. })) {
        return (0..ahead.plan.lanes).map(in_lane).collect();
    }
    // LLVM would multiply for each.
    let next = |&start: &Value| Some(flow.offset(start, ahead.start_and_step(id).1));
    iter::successors(Some(in_lane(0)), next).take(ahead.plan.lanes as usize).collect()
}

/// The scalar value of `id` in one iteration.
fn in_iteration(ahead: &Ahead, id: Id, iteration: Value) -> Value {
    let (flow, graph) = (ahead.flow, ahead.graph);
    match (graph.node(id), ahead.stream(id)) {
        _ if !graph.moves(id) => ahead.scalars[&id],
        (_, Some(stream)) => flow.load(graph.ty(id), ahead.counter(stream.address, iteration), stream.alignment),
        (Node::Apply(op, operands), _) => {
            let operands: Vec<Value> =
                operands.iter().map(|&operand| in_iteration(ahead, operand, iteration)).collect();
            apply(flow, *op, graph.ty(id), &operands)
        }
        _ => ahead.counter(id, iteration),
    }
}

impl Rows<'_> {
    fn add(&self, left: Value, right: Value) -> Value {
        self.ahead.flow.binary(
            if self.ty.scalar().is_float() { Opcode::LLVMFAdd } else { Opcode::LLVMAdd },
            left,
            right,
        )
    }

    /// The totals of rows of `count` terms, at least `width`, taken in pieces of that many.
    fn sum(&self, width: u32, count: Value) -> Totals {
        let (flow, lanes) = (self.ahead.flow, self.ahead.plan.lanes);
        // Adding to -0 changes nothing, so LLVM drops it.
        let nothing = self.ty.constant(u64::from(self.ty.scalar().is_float()) << (self.ty.bits() - 1));
        let vars = |count: usize| -> Vec<Var> { (0..count).map(|_| flow.var("total", nothing)).collect() };
        let (sums, sizes) = (vars(width as usize), vars(if self.has_magnitude { MAGNITUDE_CHAINS } else { 0 }));
        let add_piece = |from: Value, counted: Option<Value>| {
            for (&sum, vector) in sums.iter().zip(0..) {
                let factors = self.factors(width, vector, from);
                self.accumulate(sum, &factors, counted);
                let size = |&factor: &Value| flow.intrinsic("llvm.fabs", self.ty, &[factor]);
                if let Some(&chain) = sizes.get(vector as usize % MAGNITUDE_CHAINS) {
                    self.accumulate(chain, &factors.iter().map(size).collect::<Vec<_>>(), None);
                }
            }
        };
        let second = flow.plus(flow.and(flow.minus(count, 1), flow.number((width - 1).into())), 1);
        let number = self.ty.int(self.ty.bits());
        let places = Value::vector(&(0..lanes).map(|lane| number.constant((lane % width).into())).collect::<Vec<_>>());
        let is_whole = second.constant_bits() == Some(width.into());
        add_piece(
            flow.number(0),
            (!is_whole).then(|| flow.below(places, flow.splat(flow.resize(second, number), lanes))),
        );
        if self.row.pieces.iter().any(|piece| matches!(piece.source, Source::Table(_))) {
            let [second, count] =
                [second, count].map(|known| known.signed_constant().expect("a table has a constant length"));
            (second..count).step_by(width as usize).for_each(|from| add_piece(flow.number(from), None));
        } else {
            let from = flow.var("from", second);
            flow.when(flow.below(second, count), || {
                flow.repeat("terms", || {
                    add_piece(flow.get(from), None);
                    flow.set(from, flow.plus(flow.get(from), width));
                    // A row that does not fill a vector has two pieces at most.
                    if width < lanes { flow.word.int(1).zero() } else { flow.below(flow.get(from), count) }
                });
            });
        }
        let everywhere = |total: Value| {
            (0..lanes.ilog2())
                .fold(total, |total, bit| self.add(total, flow.permute(total, (0..lanes).map(|lane| lane ^ 1 << bit))))
        };
        let get = |vars: &[Var]| vars.iter().map(|&var| flow.get(var)).collect();
        let magnitude =
            self.has_magnitude.then(|| everywhere(balanced(get(&sizes), |left, right| self.add(left, right))));
        Totals { estimate: self.one_lane_each(get(&sums)), magnitude }
    }

    /// Adds a term, or the product of two factors, in the lanes that are `counted`.
    fn accumulate(&self, total: Var, factors: &[Value], counted: Option<Value>) {
        let flow = self.ahead.flow;
        let term = || {
            factors
                .iter()
                .copied()
                .reduce(|left, right| flow.binary(Opcode::LLVMFMul, left, right))
                .expect("there is a factor")
        };
        let sum = match (factors, counted) {
            (&[left, right], None) => flow.intrinsic("llvm.fmuladd", self.ty, &[left, right, flow.get(total)]),
            (_, None) => self.add(flow.get(total), term()),
            (_, Some(counted)) => self.add(flow.get(total), flow.select(counted, term(), self.ty.zero())),
        };
        flow.set(total, sum);
    }

    /// The terms from `from` on, or their two factors, of the rows `vector`, `vector + width` and so on.
    fn factors(&self, width: u32, vector: u32, from: Value) -> Vec<Value> {
        let (Ahead { flow, plan, scalars, graph, .. }, mut values) = (self.ahead, Vec::<Value>::new());
        let repeated = |piece: Value| flow.permute(piece, (0..plan.lanes).map(|lane| lane % width));
        for &Piece { ty, ref source } in &self.row.pieces {
            values.push(match *source {
                Source::Scalar(operand) => flow.splat(scalars[&self.operands[operand]], plan.lanes),
                Source::Table(first) => {
                    let first = first + from.constant_bits().expect("a table is read at constant places") as usize;
                    let entries = self.operands[first..][..width as usize].iter().zip(0..);
                    repeated(
                        entries.fold(ty.vector(width).poison(), |all, (entry, lane)| {
                            flow.insert(all, lane, scalars[entry])
                        }),
                    )
                }
                Source::Elements { address, alignment } => {
                    let offset = flow.mul(from, flow.number(ty.bytes().into()));
                    let load = |&start: &Value| flow.load(ty.vector(width), flow.offset(start, offset), alignment);
                    let starts = self.starts[address].iter().skip(vector as usize).step_by(width as usize);
                    let is_shared = !graph.moves(self.operands[address]);
                    flow.freeze(if is_shared {
                        repeated(load(&self.starts[address][0]))
                    } else {
                        flow.concatenate(starts.map(load).collect())
                    })
                }
                Source::Apply(op, ref operands) => {
                    let operands: Vec<Value> = operands.iter().map(|&operand| values[operand]).collect();
                    if op == Op::FMul && values.len() == self.row.term() {
                        return operands;
                    }
                    apply(flow, op, ty, &operands)
                }
            });
        }
        vec![values[self.row.term()]]
    }

    /// Adds up the lanes of each row, given vectors of pieces as [`Rows::factors`] lays them out.
    fn one_lane_each(&self, mut totals: Vec<Value>) -> Value {
        let (flow, lanes, width) = (self.ahead.flow, self.ahead.plan.lanes, totals.len() as u32);
        // The row that each lane of the first vector belongs to. Those of the others follow at a fixed distance.
        let (mut rows, mut apart): (Vec<u32>, u32) = ((0..lanes).map(|lane| lane / width * width).collect(), 1);
        let is_fenced = self.ahead.plan.target.family.adds_pairs_slowly && self.ty.scalar().is_float();
        let apart_from_sum =
            |side: Value| if is_fenced { apply(flow, rounding::FENCE, self.ty.scalar(), &[side]) } else { side };
        while totals.len() > 1 {
            let distance = (1..lanes).find(|&lane| rows[lane as usize] == rows[0]).expect("a row still has two lanes");
            // Shuffles are cheap only within 128 bits.
            let span = Some(128 / self.ty.bits()).filter(|&segment| distance < segment).unwrap_or(lanes).min(lanes);
            let kept = |first: u32| (first..first + span).filter(move |lane| lane & distance == 0);
            let picked: Vec<u32> = (0..lanes)
                .step_by(span as usize)
                .flat_map(|first| kept(first).chain(kept(first).map(|lane| lane + lanes)))
                .collect();
            let side = |pair: &[Value], shift: u32| {
                flow.shuffle(pair[0], pair[1], picked.iter().map(|lane| Some(lane + shift)))
            };
            totals =
                totals.chunks(2).map(|pair| self.add(side(pair, 0), apart_from_sum(side(pair, distance)))).collect();
            rows = picked.iter().map(|&lane| rows[(lane % lanes) as usize] + lane / lanes * apart).collect();
            apart *= 2;
        }
        flow.permute(
            totals[0],
            (0..lanes).map(|row| rows.iter().position(|&own| own == row).expect("each row has a lane") as u32),
        )
    }
}
