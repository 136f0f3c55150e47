//! Chooses the lanes, and how many vectors of them run together.

use super::candidate::{self, Search};
use super::demands::{Demand, bounds, constant_last, is_boxed, sides};
use super::graph::{Level, Node, OUTER, Spread};
use super::nest::{self, Nest, Rest};
use super::overlap::origin;
use super::polynomial::Id;
use super::price::Price;
use super::ways::{Row, Way, Ways};
use super::widths::Widths;
use crate::llvm::{Loop, Unit};
use crate::vector::candidate::selects_state;
use crate::vector::{Op, Range, Refusal, Target, dispatch};
use std::fmt;

/// The most vectors in a tile, and the registers that their carried values may take.
const MOST_PARTS: u32 = 4;
const REGISTERS: u32 = 12;
/// The stack that transposed rows may take.
pub const ROW_BYTES: u32 = 16 << 10;
/// The longest row that is read once and is still faster transposed than scanned.
pub const LONGEST_ROW: u32 = 96;
/// The same for one that LLVM vectorizes.
const LONGEST_REDUCTION: i64 = 48;
/// The arrays that LLVM surely tests for overlap.
const FEW_ARRAYS: usize = 32;
/// The fields of a record that its shuffles take apart as fast as a transposition.
const FEW_FIELDS: u32 = 7;
/// The code of a version, and what is reckoned for an instruction, a test and the rest.
const MOST_BYTES: u32 = 6500;
const INSTRUCTION_BYTES: u32 = 6;
const DEMAND_BYTES: u32 = 30;
const FRAME_BYTES: u32 = 200;
/// A tile of several vectors is added only while the version stays below this.
const WIDE_TILE_BYTES: u32 = 4500;

/// A way to run some neighbouring outer iterations, a *tile*, together.
pub struct Tiling {
    /// Its vectors.
    pub parts: u32,
    pub widths: Widths,
    /// What it needs beyond the nest's own demands.
    pub demands: Vec<Demand>,
}

/// The code for one target.
pub struct Plan {
    pub target: Target,
    /// The outer iterations in a vector.
    pub lanes: u32,
    /// Each takes what the ones before it leave.
    pub tilings: Vec<Tiling>,
}

/// A nest that gains.
pub struct Planned {
    pub(super) nest: Nest,
    pub(super) ways: Ways,
    /// From the narrowest target.
    pub plans: Vec<Plan>,
}

/// The plans for the nest `outer`. `None` means that it is no candidate.
pub fn plan(unit: &Unit, outer: Loop) -> Option<Result<Planned, Refusal>> {
    let search = candidate::search(unit, outer)?;
    let planned = nest::describe(unit, outer, search)?.map(|nest| (Ways::of(&nest), nest));
    let is_long = |row: &Row| !row.is_reused && row.length.constant().is_some_and(|length| length > LONGEST_ROW.into());
    if planned.as_ref().is_ok_and(|(ways, nest)| {
        ways.rows.iter().any(is_long) || is_left_to_llvm(nest, ways) || is_one_search(nest, ways)
    }) {
        return None;
    }
    let planned = planned.and_then(|(ways, nest)| {
        let targets = dispatch::targets(unit, nest.target, &nest.blocks);
        let all: Vec<_> = targets.into_iter().map(|target| Plan::of(unit, &nest, &ways, target)).collect();
        if let Some(Err(refusal)) = all.first().filter(|_| all.iter().all(Result::is_err)) {
            return Err(refusal.clone());
        }
        Ok(Planned { plans: dispatch::affordable(all.into_iter().flatten().collect()), nest, ways })
    });
    // Many rows of selects are no search, and the others get a remark as chains.
    Some(planned).filter(|planned| planned.is_ok() || search == Search::Rolled)
}

/// Whether the nest only picks among the extremes of rows. A screen skips most of those.
fn is_one_search(Nest { graph, blocks, rest, model, .. }: &Nest, ways: &Ways) -> bool {
    let has_one_result = matches!(rest, Rest::Scalar { results, .. } if results.len() == 1);
    has_one_result
        && model.stores.is_empty()
        && !ways.rows.is_empty()
        && selects_state(graph.levels[OUTER].subject, blocks)
}

/// Whether LLVM's own vectorizer makes the same of it: a few plain arrays, no inner loop, and positions that do not
/// move with the outputs.
fn is_left_to_llvm(Nest { graph, live, rest, hazards, .. }: &Nest, ways: &Ways) -> bool {
    let is_plain = |&id: &Id| {
        let moves = graph.choices(id).into_iter().any(|choice| graph[choice].spread == Spread::Linear);
        !moves && !matches!(graph[id].node, Node::Same(_) | Node::Load { mask: Some(_), .. })
    };
    let is_dense = |way: &Way| match *way {
        Way::Row { row, .. } => graph
            .step(&ways.rows[row].start, OUTER)
            .constant()
            .is_some_and(|step| step.unsigned_abs() <= u64::from(FEW_FIELDS * ways.rows[row].element.bytes())),
        ref other => matches!(other, Way::Contiguous { .. } | Way::Field { .. }),
    };
    let is_simple = graph.levels.len() == 1 && hazards.is_empty() && matches!(rest, Rest::Widened(_));
    is_simple && ways.of.len() <= FEW_ARRAYS && ways.of.values().all(is_dense) && live.iter().all(is_plain)
}

/// The inner loops that LLVM's own vectorizer takes: sums, and extremes without a position, along neighbouring elements.
fn reductions(Nest { graph, live, .. }: &Nest) -> impl Iterator<Item = Level> {
    let is_reduction = move |&level: &Level| {
        let own = || live.iter().copied().filter(|&id| graph[id].level == level);
        let fits = |id: Id| match graph[id].node {
            Node::Carried { next, .. } => match graph[next].node {
                Node::Apply(op, _) => matches!(op, Op::Pick(..)) || graph[id].ty.is_int() && op != Op::Select,
                _ => false,
            },
            Node::Load { address, .. } => {
                let step = graph.step(&graph.polynomial(address), level).constant();
                step.is_some_and(|step| step.unsigned_abs() <= graph[id].ty.bytes().into())
            }
            _ => true,
        };
        graph.levels[level].subject.is_innermost() && own().next().is_some() && own().all(fits)
    };
    (1..graph.levels.len()).filter(is_reduction)
}

/// The width of the keys in a lane.
fn key_bits(Nest { graph, live, decision, .. }: &Nest) -> u32 {
    Widths::of(graph, live, &[], 8).working(graph, *decision).bits.next_power_of_two().max(8)
}

/// The positions that would fit narrower lanes on all ordinary input, each with that width.
fn small_positions(Nest { graph, live, .. }: &Nest, widths: &Widths) -> Vec<(Id, u32)> {
    let is_payload =
        |&&id: &&Id| graph[id].spread == Spread::Varying && graph[id].ty.is_int() && !graph.choices(id).is_empty();
    let sources = graph.reached(live.iter().filter(is_payload).copied(), |id| graph.choices(id));
    let small = |id: Id| {
        let value = graph.polynomial(id);
        let is_address = |symbol: Id| matches!(graph[symbol].node, Node::Apply(Op::PtrToInt, _));
        (graph[id].spread != Spread::Invariant && is_boxed(graph, &value) && !value.symbols().any(is_address))
            .then_some(())?;
        let counts = graph[id].spread == Spread::Uniform
            && origin(graph, &value).constant().is_some_and(|first| first.unsigned_abs() <= 1)
            && sides(graph, &value).iter().all(|&side| value.step(side).constant() == Some(1));
        let bits = if counts { widths.least } else { widths.least.max(32) };
        (!widths.range(graph, id).is_within(Range::of_width(bits, Op::SExt))).then_some((id, bits))
    };
    sources.into_iter().filter_map(small).collect()
}

impl Plan {
    /// It comes with its target and its bytes of code.
    fn of(unit: &Unit, nest: &Nest, ways: &Ways, target: Target) -> Result<(Self, Target, u32), Refusal> {
        let Nest { graph, live, .. } = nest;
        let (least, total) = (key_bits(nest), constant_last(graph, OUTER).map(|last| last.saturating_add(1)));
        let lanes = target.vector_bits / least;
        if let Some(total) = total.filter(|&total| total < lanes.into()) {
            return Err(Refusal::TooShort(total as u32));
        }
        // Along a row of a few vectors, LLVM's code is as fast.
        let most_turns = i64::from(5 * lanes / 2).min(LONGEST_REDUCTION);
        if reductions(nest).any(|level| constant_last(graph, level).is_some_and(|last| last >= most_turns as u64)) {
            return Err(Refusal::NoFaster);
        }
        let all = small_positions(nest, &Widths::of(graph, live, &[], least));
        let tiling = |parts: u32, small: &[(Id, u32)]| {
            let fits = |&(id, bits): &(Id, u32)| {
                let (low, high) = bounds(bits, Op::SExt);
                Demand::Within(graph.polynomial(id), low, high)
            };
            let is_short = |row: &Row| Demand::Within(row.length.clone(), 0, longest(ways, row, lanes * parts).into());
            let is_brief = |level: Level| Demand::Within(graph.levels[level].last.into(), 0, most_turns - 1);
            let lengths = ways.rows.iter().map(is_short).chain(reductions(nest).map(is_brief));
            let demands = small.iter().map(fits).chain(lengths).collect();
            Tiling { parts, widths: Widths::of(graph, live, small, least), demands }
        };
        let single = tiling(1, &all);
        let price = Price::of(unit, nest, ways, &target, &single.widths);
        if 3 * price.vector > price.scalar.saturating_mul((2 * lanes).into()) {
            return Err(Refusal::NoFaster);
        }
        let is_too_long = |row: &Row| row.length.constant().is_some_and(|own| own > longest(ways, row, lanes).into());
        if ways.rows.iter().any(is_too_long) {
            return Err(Refusal::RowLength);
        }
        let carried = live.iter().filter(|&&id| matches!(graph[id].node, Node::Carried { .. }));
        let registers: u32 = carried.map(|&id| target.registers(single.widths.held(graph, id).bits, lanes)).sum();
        // Without a loop no vector waits for another, and one is enough.
        let most = REGISTERS.checked_div(registers).unwrap_or(1).clamp(1, MOST_PARTS);
        let most = total.map_or(most, |total| most.min((total / u64::from(lanes)).min(most.into()) as u32));
        let mut tilings = vec![single];
        if all.iter().any(|own| own.1 < 32) {
            tilings.push(tiling(
                1,
                &all.iter()
                    .map(|&(id, bits)| (id, bits.max(32)))
                    .filter(|own| own.1 < graph[own.0].ty.bits())
                    .collect::<Vec<_>>(),
            ));
        }
        let copied = if let Rest::Scalar { .. } = nest.rest {
            candidate::instructions(graph.levels[OUTER].subject).count()
        } else {
            0
        };
        let fixed = FRAME_BYTES + DEMAND_BYTES * nest.demands.len() as u32 + INSTRUCTION_BYTES * copied as u32;
        let bytes = |parts: u32| FRAME_BYTES + INSTRUCTION_BYTES * (parts * price.code[0] + price.code[1]);
        let mut spent = fixed + bytes(1) + if tilings.len() > 1 { bytes(2) } else { 0 };
        if spent > MOST_BYTES {
            return Err(Refusal::TooComplex);
        }
        if let Some(parts) = (2..=most).rev().find(|&parts| spent + bytes(parts) <= WIDE_TILE_BYTES) {
            tilings.insert(0, tiling(parts, &all));
            spent += bytes(parts);
        }
        Ok((Self { target, lanes, tilings }, target, spent))
    }
}

/// The most elements that `row` may have in a tile of so many lanes.
pub fn longest(ways: &Ways, row: &Row, lanes: u32) -> u32 {
    let room = ROW_BYTES / ways.rows.len() as u32 / (lanes * row.element.bytes());
    if row.is_reused { room } else { room.min(LONGEST_ROW) }
}

impl Planned {
    /// What the code does, such as "searches for an extreme of f32".
    pub fn describe(&self) -> String {
        let Nest { graph, decision, rest, .. } = &self.nest;
        let is_float = graph.operands(*decision).iter().any(|&operand| graph[operand].ty.is_float());
        let key = format!("{}-bit {}", key_bits(&self.nest), if is_float { "floats" } else { "integers" });
        let tail = if let Rest::Scalar { .. } = rest { ", and then scalar code" } else { "" };
        format!("a search of {key} for each iteration{tail}")
    }

    /// The numbers of outer iterations at which the new code takes another path.
    pub fn boundaries(&self) -> Vec<u64> {
        self.plans
            .iter()
            .flat_map(|plan| plan.tilings.iter().map(|tiling| u64::from(plan.lanes * tiling.parts)))
            .collect()
    }
}

impl fmt::Display for Planned {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { nest, ways, plans } = self;
        for &id in &nest.live {
            let own = &nest.graph[id];
            let form = own.form.as_ref().map(|form| format!(" = {:?}", form.polynomial)).unwrap_or_default();
            let way = ways.of.get(&id).map(|way| format!(", {way:?}")).unwrap_or_default();
            writeln!(out, "  {id:?}: {} {:?}{form}, {:?} in loop {}{way}", own.ty, own.node, own.spread, own.level)?;
        }
        nest.demands.iter().chain(&ways.demands).try_for_each(|demand| writeln!(out, "  demands {demand:?}"))?;
        for Plan { lanes, tilings, .. } in plans {
            tilings
                .iter()
                .try_for_each(|own| writeln!(out, "  tiles of {} x {lanes} demand {:?}", own.parts, own.demands))?;
        }
        Ok(())
    }
}
