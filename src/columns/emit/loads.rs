//! Fills a tile's vectors from memory.

use super::tile::Tile;
use crate::columns::demands::{Span, sides};
use crate::columns::graph::{Level, OUTER, Spread, lane_type};
use crate::columns::polynomial::{Id, Polynomial};
use crate::columns::price::chunk;
use crate::columns::ways::{Row, Way};
use crate::llvm::{IntPredicate, Type, Value};
use crate::vector::{PAGE, balanced, hide};

impl Tile<'_> {
    /// Emits the load `id`, whose operands are known.
    pub fn load(&mut self, id: Id, address: Id, mask: Option<Id>) {
        let (flow, graph, lanes, target) = (self.flow, self.graph, self.plan.lanes, &self.plan.target);
        let (element, place) = (lane_type(graph[id].ty), graph.polynomial(address));
        self.watch(id, &place);
        let way = self.planned.ways.of.get(&id).unwrap_or(&Way::Shared);
        let (mut first, mut step) = (self.scalars.value(address), self.scalars.evaluate(&graph.step(&place, OUTER)));
        if let &Way::Contiguous { is_reversed } = way {
            step = flow.number(i64::from(element.bytes()) * if is_reversed { -1 } else { 1 });
        }
        let is_lanewise = |&mask: &Id| graph[mask].spread == Spread::Varying;
        let masks = mask.filter(is_lanewise).map(|mask| self.whole(mask));
        let is_wanted = match (&masks, way) {
            (Some(masks), Way::Shared) => Some(flow.any(balanced(masks.clone(), |a, b| flow.or(a, b)))),
            (Some(_), _) => None,
            (None, _) => mask.map(|mask| self.scalars.value(mask)),
        };
        // Then nothing is read but the middle of the spare slot.
        if let Some(is_wanted) = is_wanted {
            first = flow.select(is_wanted, first, self.middle_of_spare());
            step = flow.select(is_wanted, step, flow.number(0));
        }
        let starts =
            (0..self.tiling.parts).map(|part| flow.offset(first, flow.mul(step, flow.number((part * lanes).into()))));
        let (starts, vector): (Vec<Value>, Type) = (starts.collect(), element.vector(lanes));
        let mask_of = |part: usize| masks.as_ref().map(|masks| masks[part]);
        let parts: Vec<Value> = match *way {
            Way::Shared if graph[id].spread != Spread::Varying => {
                self.scalars.known.insert(id, flow.freeze(flow.load(graph[id].ty, first, 1)));
                return;
            }
            Way::Shared => vec![flow.splat(flow.load(element, first, 1), lanes); starts.len()],
            Way::Contiguous { is_reversed } if masks.is_none() || Way::can_mask(target, element) => {
                let turned = |value: Value| if is_reversed { flow.permute(value, (0..lanes).rev()) } else { value };
                let back = flow.number(if is_reversed { -i64::from((lanes - 1) * element.bytes()) } else { 0 });
                let load = |(part, &start): (usize, &Value)| match (mask_of(part), flow.offset(start, back)) {
                    (Some(mask), lowest) => turned(flow.masked_load(vector, lowest, turned(mask))),
                    (None, lowest) => turned(flow.load(vector, lowest, 1)),
                };
                starts.iter().enumerate().map(load).collect()
            }
            Way::Field { fields, index, is_whole } => {
                let (access, bytes) = (Way::access(element, lanes, fields, is_whole), i64::from(element.bytes()));
                let load = |&start: &Value| {
                    access.load(flow, target, |from, count| {
                        let distance = flow.number((i64::from(from) - i64::from(index)) * bytes);
                        flow.load(element.vector(count), flow.offset(start, distance), 1)
                    })
                };
                let loaded = if is_whole {
                    let key = (place - i64::from(index) * bytes, element);
                    self.records.entry(key).or_insert_with(|| starts.iter().map(load).collect()).clone()
                } else {
                    starts.iter().map(load).collect()
                };
                loaded.into_iter().map(|loaded| access.pick(flow, target, loaded, index)).collect()
            }
            Way::Row { row, ref index } => {
                self.transpose_for(id, Some(graph[id].level));
                let index = self.scalars.evaluate(index);
                (0..self.tiling.parts)
                    .map(|part| flow.load(vector, self.in_row(row, index, flow.number(part.into())), 1))
                    .collect()
            }
            _ => starts
                .iter()
                .enumerate()
                .map(|(part, &start)| self.one_by_one(element, start, step, mask_of(part)))
                .collect(),
        };
        self.vectors.insert(id, parts.into_iter().map(|part| flow.freeze(part)).collect());
    }

    fn middle_of_spare(&self) -> Value {
        self.flow.offset(self.slots.spare, self.flow.number((self.plan.lanes * 8).into()))
    }

    /// Gives up if a load, whose address was not known on entry, meets a store in any outer iteration.
    fn watch(&mut self, id: Id, address: &Polynomial) {
        let (flow, graph, mut tests) = (self.flow, self.graph, Vec::new());
        for written in self.planned.nest.overlap.watched.get(&id).into_iter().flatten() {
            let read = Span { address: address.clone(), bytes: graph[id].ty.bytes() };
            let read = self.scalars.extent(&read, &[graph.levels[OUTER].turn], &mut tests);
            let written = self.scalars.extent(written, &sides(graph, &written.address), &mut tests);
            tests.push(self.scalars.are_apart(written, read));
        }
        tests.into_iter().for_each(|test| flow.goto_unless(test, self.give_up));
    }

    fn one_by_one(&self, element: Type, first: Value, step: Value, mask: Option<Value>) -> Value {
        let (flow, lanes) = (self.flow, self.plan.lanes);
        (0..lanes).fold(element.vector(lanes).poison(), |vector, lane| {
            let own = flow.offset(first, flow.mul(step, flow.number(lane.into())));
            let own = mask.map_or(own, |mask| flow.select(flow.extract(mask, lane), own, self.slots.spare));
            flow.insert(vector, lane, flow.load(element, own, 1))
        })
    }

    /// Where the element `index` of a part's rows lies once they are transposed.
    fn in_row(&self, row: usize, index: Value, part: Value) -> Value {
        let (flow, bytes) = (self.flow, self.planned.ways.rows[row].element.bytes());
        let times = |count: Value, lanes: u32| flow.mul(count, flow.number((lanes * bytes).into()));
        flow.offset(flow.offset(self.slots.rows[row], times(part, self.plan.lanes)), times(index, self.size()))
    }

    /// Transposes the row that `id` loads from, if that is still to be done in this turn of `level`.
    pub fn transpose_for(&mut self, id: Id, level: Option<Level>) {
        let Some(&Way::Row { row: number, .. }) = self.planned.ways.of.get(&id) else { return };
        let Row { ref start, ref length, element, level: own, .. } = self.planned.ways.rows[number];
        if level != Some(own) || !self.transposed.insert(number) {
            return;
        }
        let (flow, lanes, parts) = (self.flow, self.plan.lanes, self.tiling.parts);
        let step = self.scalars.evaluate(&self.graph.step(start, OUTER));
        let (first, length, chunk) =
            (self.scalars.address(start), self.scalars.evaluate(length), chunk(element, lanes));
        let has_chunks =
            flow.or(flow.below(flow.number((chunk - 1).into()), length), self.may_read_on(element, step, length));
        // Runs `body` on each part's rows, at every `stride` elements.
        let sweep = |stride: u32, body: &dyn Fn(Value) -> Vec<Value>| {
            let part = flow.var("part", flow.number(0));
            flow.repeat("rows", || {
                let (next, now) = (flow.var("element", flow.number(0)), flow.get(part));
                let rows = flow.offset(first, flow.mul(flow.mul(step, flow.number(lanes.into())), now));
                flow.repeat("transpose", || {
                    let index = flow.min(flow.get(next), flow.excess(length, flow.number(stride.into())));
                    let columns = body(flow.offset(rows, flow.mul(index, flow.number(element.bytes().into()))));
                    for (column, further) in columns.into_iter().zip(0..) {
                        flow.store(column, self.in_row(number, flow.plus(index, further), now), 1);
                    }
                    flow.set(next, flow.plus(flow.get(next), stride));
                    flow.below(flow.get(next), length)
                });
                flow.set(part, flow.plus(now, 1));
                flow.below(flow.get(part), flow.number(parts.into()))
            });
        };
        flow.either(
            has_chunks,
            || sweep(chunk, &|from| self.columns(element, from, step)),
            || sweep(1, &|from| vec![self.one_by_one(element, from, step, None)]),
        );
    }

    /// Whether a chunk may be read from rows that are shorter. It must end within the last outer iteration's row, and
    /// no page may lie between two rows.
    fn may_read_on(&mut self, element: Type, step: Value, length: Value) -> Value {
        let (flow, first) = (self.flow, self.scalars.value(self.graph.levels[OUTER].turn));
        let later = flow.minus(flow.sub(self.scalars.total(), first), self.size());
        let room = flow.add(flow.mul(later, step), flow.mul(length, flow.number(element.bytes().into())));
        let fits = flow.compare(
            IntPredicate::UGE,
            room,
            flow.number((chunk(element, self.plan.lanes) * element.bytes()).into()),
        );
        flow.and(fits, flow.below(step, flow.number(if self.plan.target.is_sanitized { 0 } else { PAGE.into() })))
    }

    /// A chunk of each lane's row, as a vector for each element.
    fn columns(&self, element: Type, first: Value, step: Value) -> Vec<Value> {
        let (flow, lanes) = (self.flow, self.plan.lanes);
        let (chunk, hidden) = (chunk(element, lanes), |vector: Value| hide(flow, &self.plan.target, vector));
        let load = |lane: u32| {
            flow.load(element.vector(chunk), flow.offset(first, flow.mul(step, flow.number(lane.into()))), 1)
        };
        let rows = |own: u32| hidden(flow.concatenate((own..lanes).step_by(chunk as usize).map(load).collect()));
        (0..chunk.ilog2()).fold((0..chunk).map(rows).collect(), |all: Vec<Value>, _| {
            let interleaved = |index: u32| {
                let source = |lane: u32| {
                    Some(lane / chunk * chunk + lane % chunk / 2 + index % 2 * chunk / 2 + lane % 2 * lanes)
                };
                hidden(flow.shuffle(all[index as usize / 2], all[(index + chunk) as usize / 2], (0..lanes).map(source)))
            };
            (0..chunk).map(interleaved).collect()
        })
    }
}
