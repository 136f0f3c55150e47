//! The sums of one vector of rows, added along each row in an order of our own.
//!
//! ```text
//! width = the most lanes, a power of two, that a row fills      // a vector then holds pieces of several rows
//! totals = the terms behind the last whole piece, from a piece at the row's end
//! for each whole piece: totals += its terms
//! add neighbouring lanes of the totals until each row has one
//! ```

use super::ahead::Ahead;
use super::gather::Active;
use crate::llvm::{Opcode, Type, Value};
use crate::loops::graph::{Affine, Id, Piece, Row, Source, Step};
use crate::vector::{Extreme, Order, Tie, Var, apply, balanced, pick, rounding, set_bit, worst};

/// The totals of one vector of rows.
#[derive(Clone, Copy)]
pub struct Totals {
    pub estimate: Value,
    /// That of all the rows together, which bounds each. Only floats have one, unless their sum is its own.
    pub magnitude: Option<Value>,
}

/// A vector of terms, or one of the two factors of that.
struct Factor {
    value: Value,
    /// Whether it is the same for all rows.
    is_shared: bool,
}

struct Rows<'r> {
    ahead: &'r Ahead<'r>,
    row: &'r Row,
    operands: &'r [Id],
    /// For each operand that is an address, where the rows start.
    starts: Vec<Option<Starts>>,
    /// The type of a vector of sums.
    ty: Type,
    has_magnitude: bool,
}

/// Where the rows of one vector start.
#[derive(Clone)]
enum Starts {
    /// Each lane's.
    Each(Vec<Value>),
    /// The first lane's, and the bytes from one to the next, which are no constant.
    Spaced { first: Value, step: Value },
}

impl Starts {
    /// Those of the address `id`. A lane that is not `active` takes that of one that is.
    fn of(ahead: &Ahead, id: Id, at: Value, active: Option<Active>) -> Self {
        let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
        let counter = ahead.graph.as_affine(id).filter(|_| !ahead.descends);
        if let (Some(Affine { step: Step::Runtime(_), .. }), None) = (counter, active) {
            return Self::Spaced { first: ahead.counter(id, at), step: ahead.start_and_step(id).1 };
        }
        let spare = active.map(|active| {
            let lane = set_bit(flow, active.bits, Tie::First);
            (active, if ahead.descends { flow.sub(flow.plus(at, lanes - 1), lane) } else { flow.add(at, lane) })
        });
        let start = |lane: u32| {
            let own = flow.plus(at, ahead.iteration_in(lane));
            ahead.in_iteration(id, spare.map_or(own, |(active, spare)| active.or_spare(flow, lane, own, spare)))
        };
        Self::Each((0..lanes).map(start).collect())
    }

    /// The address in each lane, `offset` bytes on.
    fn at(&self, Ahead { flow, plan, .. }: &Ahead, offset: Value) -> Vec<Value> {
        match *self {
            Self::Each(ref starts) => starts.iter().map(|&start| flow.offset(start, offset)).collect(),
            // One register for each four lanes, and two for the steps. LLVM would take one for each lane.
            Self::Spaced { first, step } => {
                let times = |factor: u32| flow.mul(step, flow.number(factor.into()));
                let steps = [flow.number(0), step, times(2), flow.launder(times(3))];
                let base = |lane: u32| flow.launder(flow.offset(flow.offset(first, offset), times(lane)));
                let bases = (0..plan.lanes).step_by(steps.len()).map(base);
                bases.flat_map(|base| steps.map(|step| flow.offset(base, step))).take(plan.lanes as usize).collect()
            }
        }
    }
}

/// Emits `body` for each width of a piece that rows of `count` terms may take.
fn for_each_width(Ahead { flow, plan, scalars, row_width, .. }: &Ahead, count: Id, body: impl Fn(u32)) {
    let known = scalars[&count].constant_bits().map(|known| plan.lanes.min(1 << known.ilog2()));
    if let Some(width) = known.or(row_width.filter(|own| own.0 == count).map(|own| own.1)) {
        return body(width);
    }
    let done = flow.label("widths");
    for width in (2..=plan.lanes.ilog2()).rev().map(|log| 1 << log) {
        flow.when(flow.below(flow.number((width - 1).into()), scalars[&count]), || {
            body(width);
            flow.goto(done);
        });
    }
    body(2);
    flow.place(done);
}

/// Emits `sweep`, a loop over vectors, so that it need not look at the length of the rows each time.
pub fn unswitched(ahead: &Ahead, sweep: impl Fn(&Ahead)) {
    match ahead.selection.rows().next() {
        Some((_, count)) => {
            for_each_width(ahead, count, |width| sweep(&Ahead { row_width: Some((count, width)), ..ahead.clone() }))
        }
        None => sweep(ahead),
    }
}

/// The totals of the rows of the iterations from `at` on. Only the rows of the lanes in `mask` are read.
pub fn totals(ahead: &Ahead, row: &Row, operands: &[Id], at: Value, mask: Option<Value>) -> Totals {
    let (flow, lanes, term) = (ahead.flow, ahead.plan.lanes, row.pieces[row.term()].ty);
    let (ty, has_magnitude) = (term.vector(lanes), term.is_float() && !row.is_own_magnitude());
    let (estimate, magnitude, done) =
        (flow.var("estimate", ty.zero()), flow.var("magnitude", ty.zero()), flow.label("summed"));
    let (active, mut starts) = (mask.map(|mask| Active::of(flow, mask, done)), vec![None; operands.len()]);
    for piece in &row.pieces {
        if let Source::Elements { address, .. } = piece.source {
            starts[address] = Some(Starts::of(ahead, operands[address], at, active));
        }
    }
    let (rows, count) = (Rows { ahead, row, operands, starts, ty, has_magnitude }, operands[Row::COUNT]);
    for_each_width(ahead, count, |width| {
        let totals = rows.sum(width, ahead.scalars[&count]);
        flow.set(estimate, totals.estimate);
        totals.magnitude.into_iter().for_each(|total| flow.set(magnitude, total));
    });
    flow.place(done);
    Totals { estimate: flow.get(estimate), magnitude: has_magnitude.then(|| flow.get(magnitude)) }
}

impl Rows<'_> {
    fn add(&self, left: Value, right: Value) -> Value {
        let opcode = if self.ty.scalar().is_float() { Opcode::LLVMFAdd } else { Opcode::LLVMAdd };
        self.ahead.flow.binary(opcode, left, right)
    }

    /// The sum of two totals, or their extreme.
    fn join(&self, left: Value, right: Value) -> Value {
        let picked = |(order, extreme): (Order, Extreme)| pick(self.ahead.flow, order, extreme, left, right);
        self.row.pick.map_or_else(|| self.add(left, right), picked)
    }

    fn product(&self, factors: impl Iterator<Item = Value>) -> Value {
        let multiply = |left: Value, right: Value| self.ahead.flow.binary(Opcode::LLVMFMul, left, right);
        factors.reduce(multiply).expect("there is a factor")
    }

    /// The sum of the magnitudes of some vectors of terms. A factor that they share is applied once.
    fn magnitudes(&self, terms: &[Vec<Factor>]) -> Value {
        let size = |factor: &Factor| self.ahead.flow.intrinsic("llvm.fabs", self.ty, &[factor.value]);
        let own = |factors: &Vec<Factor>| self.product(factors.iter().filter(|factor| !factor.is_shared).map(size));
        let sum = balanced(terms.iter().map(own).collect(), |left, right| self.add(left, right));
        self.product(terms[0].iter().filter(|factor| factor.is_shared).map(size).chain([sum]))
    }

    /// The totals of rows of `count` terms, at least `width`, taken in pieces of that many.
    fn sum(&self, width: u32, count: Value) -> Totals {
        let (flow, lanes) = (self.ahead.flow, self.ahead.plan.lanes);
        // Adding to -0 changes nothing, so LLVM drops it.
        let zero = self.ty.constant(u64::from(self.ty.scalar().is_float()) << (self.ty.bits() - 1));
        let nothing = self.row.pick.map_or(zero, |(order, extreme)| worst(order, extreme, self.ty));
        let sums: Vec<Var> = (0..width).map(|_| flow.var("total", nothing)).collect();
        let sizes = flow.var("sizes", zero);
        let add_piece = |from: Value, counted: Option<Value>| {
            let addresses = self.addresses(from);
            let terms: Vec<Vec<Factor>> =
                (0..width).map(|vector| self.factors(width, vector, from, &addresses)).collect();
            sums.iter().zip(&terms).for_each(|(&sum, factors)| self.accumulate(sum, factors, counted));
            if self.has_magnitude {
                flow.set(sizes, self.add(flow.get(sizes), self.magnitudes(&terms)));
            }
        };
        let (whole, from) = (flow.round_down(count, width), flow.var("from", flow.number(0)));
        let is_table = self.row.pieces.iter().any(|piece| matches!(piece.source, Source::Table(_)));
        let add_rest = || {
            let (from, number) = (flow.minus(count, width), self.ty.int(self.ty.bits()));
            let places: Vec<Value> = (0..lanes).map(|lane| number.constant((lane % width).into())).collect();
            let is_old =
                flow.below(Value::vector(&places), flow.splat(flow.resize(flow.sub(whole, from), number), lanes));
            add_piece(from, self.row.pick.is_none().then(|| flow.not(is_old)));
        };
        let add_next = || {
            add_piece(flow.get(from), None);
            flow.set(from, flow.plus(flow.get(from), width));
            flow.below(flow.get(from), whole)
        };
        if let Some(known) = whole.signed_constant().filter(|_| is_table) {
            (count != whole).then(add_rest);
            (0..known).step_by(width as usize).for_each(|from| add_piece(flow.number(from), None));
        } else if width < lanes {
            // A row that does not fill a vector has one whole piece.
            flow.when(flow.below(whole, count), add_rest);
            add_next();
        } else {
            // The first piece needs no sum, but one that is fused costs nothing.
            flow.either(flow.below(whole, count), add_rest, || _ = (!self.row.ends_in_product()).then(add_next));
            flow.when(flow.below(flow.get(from), whole), || flow.repeat("terms", add_next));
        }
        let everywhere = |total: Value| {
            (0..lanes.ilog2())
                .fold(total, |total, bit| self.add(total, flow.permute(total, (0..lanes).map(|lane| lane ^ 1 << bit))))
        };
        let estimate = self.one_lane_each(sums.iter().map(|&sum| flow.get(sum)).collect());
        Totals { estimate, magnitude: self.has_magnitude.then(|| everywhere(flow.get(sizes))) }
    }

    /// Adds a term, or the product of two factors, in the lanes that are `counted`.
    fn accumulate(&self, total: Var, factors: &[Factor], counted: Option<Value>) {
        let (flow, term) = (self.ahead.flow, || self.product(factors.iter().map(|factor| factor.value)));
        let sum = match (factors, counted) {
            ([left, right], None) => {
                flow.intrinsic("llvm.fmuladd", self.ty, &[left.value, right.value, flow.get(total)])
            }
            (_, None) => self.join(flow.get(total), term()),
            (_, Some(counted)) => self.add(flow.get(total), flow.select(counted, term(), self.ty.zero())),
        };
        flow.set(total, sum);
    }

    /// For each piece that is loaded, the address of element `from` in each lane.
    fn addresses(&self, from: Value) -> Vec<Vec<Value>> {
        let flow = self.ahead.flow;
        let of_piece = |piece: &Piece| {
            let Source::Elements { address, .. } = piece.source else { return None };
            Some(self.starts[address].as_ref()?.at(self.ahead, flow.mul(from, flow.number(piece.ty.bytes().into()))))
        };
        self.row.pieces.iter().map(|piece| of_piece(piece).unwrap_or_default()).collect()
    }

    /// The terms from `from` on, or their two factors, of the rows `vector`, `vector + width` and so on.
    fn factors(&self, width: u32, vector: u32, from: Value, addresses: &[Vec<Value>]) -> Vec<Factor> {
        let (Ahead { flow, plan, scalars, graph, .. }, mut values) = (self.ahead, Vec::<Value>::new());
        let repeated = |piece: Value| flow.permute(piece, (0..plan.lanes).map(|lane| lane % width));
        let mut are_shared: Vec<bool> = Vec::new();
        for &Piece { ty, ref source } in &self.row.pieces {
            are_shared.push(match source {
                Source::Elements { address, .. } => !graph.moves(self.operands[*address]),
                Source::Apply(_, operands) => operands.iter().all(|&operand| are_shared[operand]),
                Source::Scalar(_) | Source::Table(_) => true,
            });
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
                Source::Elements { alignment, .. } => {
                    let (all, load) =
                        (&addresses[values.len()], |&address: &Value| flow.load(ty.vector(width), address, alignment));
                    flow.freeze(if are_shared[values.len()] {
                        repeated(load(&all[0]))
                    } else {
                        flow.concatenate(all.iter().skip(vector as usize).step_by(width as usize).map(load).collect())
                    })
                }
                Source::Apply(op, ref operands) => {
                    if values.len() == self.row.term() && self.row.ends_in_product() {
                        return operands
                            .iter()
                            .map(|&it| Factor { value: values[it], is_shared: are_shared[it] })
                            .collect();
                    }
                    apply(flow, op, ty, &operands.iter().map(|&operand| values[operand]).collect::<Vec<_>>())
                }
            });
        }
        vec![Factor { value: values[self.row.term()], is_shared: false }]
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
                totals.chunks(2).map(|pair| self.join(side(pair, 0), apart_from_sum(side(pair, distance)))).collect();
            rows = picked.iter().map(|&lane| rows[(lane % lanes) as usize] + lane / lanes * apart).collect();
            apart *= 2;
        }
        flow.permute(
            totals[0],
            (0..lanes).map(|row| rows.iter().position(|&own| own == row).expect("each row has a lane") as u32),
        )
    }
}
