//! Decides whether the searches of a nest can run side by side, and what becomes of the rest of its body. It knows no
//! costs, and changes no code.

use super::candidate::{Search, instructions};
use super::demands::{Demand, Prover};
use super::graph::{Form, Graph, Level, Node, OUTER, Spread};
use super::hazards::{self, Cause};
use super::lift::lift;
use super::model::{Fact, Model};
use super::overlap::{Overlap, separate};
use super::polynomial::Id;
use super::reader::ENDS_EARLY;
use super::{offsets, reloads, sentinels};
use crate::llvm::{Block, Loop, Opcode, Unit, Value};
use crate::vector::{Op, Refusal, Target, rounding};
use rustc_hash::FxHashSet;

const MOST_DEMANDS: usize = 48;
/// The most values that lanes hand to scalar code.
const MOST_RESULTS: usize = 6;

/// Why a loop is not the one to run in lanes, which says nothing about the loops around it.
pub const CARRIED: Refusal = Refusal::SideBySide("each search depends on the one before");

/// A store that the lanes make together.
pub struct Output {
    pub address: Id,
    pub value: Id,
    pub mask: Option<Id>,
}

/// What becomes of the searches' results.
pub enum Rest {
    /// The whole body runs in lanes.
    Widened(Vec<Output>),
    /// A copy of the body runs for each lane, in order, and takes `results` from it. The `skipped` loops compute
    /// nothing else.
    Scalar { results: Vec<(Value, Id)>, skipped: Vec<Level> },
}

/// A nest that can run in lanes.
pub struct Nest {
    pub target: Target,
    pub graph: Graph,
    pub model: Model,
    /// Its blocks, from the header.
    pub blocks: Vec<Block>,
    /// The invariant facts, each of which is tested before what comes behind it is loaded.
    pub gates: Vec<Fact>,
    pub demands: Vec<Demand>,
    pub overlap: Overlap,
    pub rest: Rest,
    /// The conditions under which the lanes give up.
    pub hazards: Vec<Id>,
    /// The nodes that lanes compute, oldest first.
    pub live: Vec<Id>,
    /// A compare or a min or max that decides the search.
    pub decision: Id,
}

impl Rest {
    /// The nodes that lanes hand on.
    pub fn roots(&self) -> Vec<Id> {
        match self {
            Self::Widened(all) => {
                all.iter().flat_map(|own| [own.address, own.value].into_iter().chain(own.mask)).collect()
            }
            Self::Scalar { results, .. } => results.iter().map(|result| result.1).collect(),
        }
    }
}

/// The nest `outer`. `None` means that its searches do not move with it.
pub fn describe(unit: &Unit, outer: Loop, search: Search) -> Option<Result<Nest, Refusal>> {
    let (target, mut graph) = (Target::of(unit).ok()?, Graph::new(outer));
    let mut model = match lift(unit, &target, &mut graph) {
        Ok(model) => model,
        Err(refusal) => return Some(Err(refusal)),
    };
    let mut prover = Prover::new(&mut graph);
    let gates = settle(&mut prover, &model);
    reloads::resolve(&mut prover, &mut model);
    let cells = model.cells.values().flat_map(|cell| [cell.value, cell.is_written]);
    let all = prover.graph.cone(
        model
            .values
            .values()
            .chain(&model.escaping)
            .copied()
            .chain(cells)
            .chain(model.hazards.iter().map(|own| own.condition)),
    );
    sentinels::clamp(prover.graph, &all);
    let decision = decision(prover.graph, &model, search)?;
    let demands = prover.demands;
    Some(check(unit, target, graph, model, demands, gates, decision))
}

/// Everything that can refuse a nest that is known to hold a search.
fn check(
    unit: &Unit,
    target: Target,
    mut graph: Graph,
    model: Model,
    demands: Vec<Demand>,
    gates: Result<Vec<Fact>, Refusal>,
    decision: Id,
) -> Result<Nest, Refusal> {
    let obstacles: Vec<Refusal> =
        graph.cone([decision]).into_iter().filter_map(|id| obstacle(&graph, &model, id)).collect();
    if obstacles.contains(&CARRIED) {
        return Err(CARRIED);
    }
    let gates = gates?;
    obstacles.into_iter().next().map_or(Ok(()), Err)?;
    graph.levels.iter().try_for_each(|own| Target::permits(unit, own.subject.header()))?;
    let mut prover = Prover::new(&mut graph);
    prover.demands = demands;
    let rest = match widened(&mut prover, &model) {
        Some(outputs) => Rest::Widened(outputs),
        None => scalar(prover.graph, &model, decision)?,
    };
    let hazards = watched_hazards(prover.graph, &model, &rest, gates.len())?;
    let roots = [rest.roots(), hazards.clone()].concat();
    let live = prover.graph.cone(roots.iter().copied());
    live.iter().find_map(|&id| obstacle(prover.graph, &model, id)).map_or(Ok(()), Err)?;
    rounds_alike(unit, &target, prover.graph, &live)?;
    let (overlap, demands) = (independent(unit, &mut prover, &model, &rest, &live)?, prover.demands);
    if demands.len() > MOST_DEMANDS || !live.contains(&decision) {
        return Err(Refusal::TooComplex);
    }
    offsets::rebase(&mut graph, &live);
    let (live, blocks) = (graph.cone(roots), unit.loop_blocks(graph.levels[OUTER].subject));
    Ok(Nest { target, graph, model, blocks, gates, demands, overlap, rest, hazards, live, decision })
}

/// The hazards that matter to the lanes.
///
/// Where one lane would leave its search, the others have read as far. The original reads that too if it surely goes on
/// to them, and to the same addresses.
fn watched_hazards(graph: &Graph, model: &Model, rest: &Rest, gates: usize) -> Result<Vec<Id>, Refusal> {
    let (live, mut all) = (graph.cone(rest.roots()), Vec::new());
    let loads = live.iter().filter(|&&id| matches!(graph[id].node, Node::Load { .. }));
    let steering = graph.cone(loads.flat_map(|&load| graph.operands(load)));
    for hazard in &model.hazards {
        let goes_on = |level: Level| {
            let is_plain = matches!(rest, Rest::Widened(_)) && model.assumed.len() == gates;
            is_plain && hazards::hands_on_only_lanes(graph, level, |own| model.values.get(&own).copied())
        };
        match hazard.cause {
            Cause::Break(level) if !goes_on(level) => return Err(ENDS_EARLY),
            // It is tested at the end of the turn, too late for a load that it steers.
            Cause::Pick(id) if steering.contains(&id) => {
                return Err(Refusal::SideBySide("the result of `fmin` or `fmax` decides what is loaded"));
            }
            // It may also decide whether a lane leaves.
            Cause::Pick(id) if !live.contains(&id) && !model.may_break() => {}
            _ => all.push(hazard.condition),
        }
    }
    Ok(all)
}

/// Counts the loops, and demands that the nest leaves them in no other way. Returns the gates.
fn settle(prover: &mut Prover, model: &Model) -> Result<Vec<Fact>, Refusal> {
    for (&level, &repeats) in model.repeats.iter().rev() {
        prover.count(level, repeats).ok_or(Refusal::SideBySide(if level == OUTER {
            "their number is not known before the first"
        } else {
            "the length of an inner loop is not the same for all"
        }))?;
    }
    let is_gate = |fact: &Fact| prover.graph[fact.condition].spread == Spread::Invariant;
    let (gates, others): (Vec<Fact>, Vec<Fact>) = model.assumed.iter().copied().partition(is_gate);
    let holds = others.into_iter().all(|fact| prover.always(fact).is_some());
    holds.then_some(gates).ok_or(ENDS_EARLY)
}

/// The nodes among `all` that are, or are computed from, one of a kind.
fn downstream(graph: &Graph, all: &[Id], is_of_kind: impl Fn(Id) -> bool) -> FxHashSet<Id> {
    let mut found: FxHashSet<Id> = all.iter().copied().filter(|&id| is_of_kind(id)).collect();
    loop {
        let count = found.len();
        for &id in all {
            if !found.contains(&id) && graph.operands(id).iter().any(|operand| found.contains(operand)) {
                found.insert(id);
            }
        }
        if found.len() == count {
            return found;
        }
    }
}

fn orders(graph: &Graph, id: Id) -> bool {
    matches!(graph[id].node, Node::Apply(Op::Pick(..), _))
        || graph.as_compare(id).is_some_and(|own| own.2.is_ordering())
}

/// The last place where a key that differs from lane to lane meets the best so far.
fn decision(graph: &Graph, model: &Model, search: Search) -> Option<Id> {
    let all = graph.cone(model.values.values().copied());
    let turn = graph.levels[OUTER].turn;
    let is_key = |id: Id| matches!(graph[id].node, Node::Load { address, .. } if graph.cone([address]).contains(&turn));
    let keyed = downstream(graph, &all, is_key);
    let decides = |id: Id| orders(graph, id) && keyed.contains(&id);
    let is_running = |&id: &Id| {
        let before = graph.cone(graph.operands(id));
        let is_best = |own: Id| own != id && (decides(own) || !graph.choices(own).is_empty() && keyed.contains(&own));
        match search {
            Search::Rolled => before.contains(&id),
            Search::Unrolled => before.iter().any(|&own| decides(own)) && graph.operands(id).into_iter().any(is_best),
        }
    };
    all.iter().copied().rev().filter(|&id| decides(id)).take(16).find(is_running)
}

/// Why lanes cannot compute a node from its operands.
fn obstacle(graph: &Graph, model: &Model, id: Id) -> Option<Refusal> {
    match graph[id].node {
        Node::Scalar(phi) if phi.is(Opcode::LLVMPHI) && graph[id].level == OUTER => Some(CARRIED),
        Node::Scalar(instruction) => Some(Refusal::Operation(instruction.describe())),
        Node::Load { address, .. } if graph[address].spread == Spread::Varying => Some(Refusal::Gather),
        _ if model.conditional.contains(&graph[id].level) => Some(Refusal::SideBySide("only some of them are made")),
        _ => None,
    }
}

/// The stores, if the body has no other effect and lanes can make them all.
fn widened(prover: &mut Prover, model: &Model) -> Option<Vec<Output>> {
    let carries = prover.graph.levels[OUTER].subject.header().phis().any(|phi| !model.counters.contains_key(&phi));
    (!carries && model.stores.iter().all(|store| model.cell_of.contains_key(&store.instruction))).then_some(())?;
    prover.attempt(|prover| {
        let mut outputs = Vec::new();
        for cell in model.cells.values() {
            let (polynomial, ty) = (prover.open(cell.store.address), cell.store.ty);
            let graph = &mut *prover.graph;
            (graph.spread_of(&polynomial) == Spread::Linear && (ty.is_lane() || ty.is_pointer())).then_some(())?;
            let address = graph.formula(Form { polynomial, is_exact: true }, ty.pointer());
            let mask = Some(cell.is_written).filter(|&mask| graph.constant(mask) != Some(1));
            let is_blocked = |id: Id| obstacle(graph, model, id).is_some();
            (!graph.cone([address, cell.value, cell.is_written]).into_iter().any(is_blocked)).then_some(())?;
            outputs.push(Output { address, value: cell.value, mask });
        }
        Some(outputs).filter(|all| !all.is_empty())
    })
}

/// Cuts the body behind the search, and the selects that follow from it.
fn scalar(graph: &mut Graph, model: &Model, decision: Id) -> Result<Rest, Refusal> {
    let (searched, all) = (graph.cone([decision]), graph.cone(model.values.values().copied()));
    let is_searched = |level: Level| searched.iter().any(|&id| graph.is_within(graph[id].level, level));
    let is_outermost = |level: Level| graph.levels[level].parent == Some(OUTER);
    let skipped: Vec<Level> =
        (0..graph.levels.len()).filter(|&level| is_outermost(level) && is_searched(level)).collect();
    let (outer, loops): (Loop, Vec<Loop>) =
        (graph.levels[OUTER].subject, skipped.iter().map(|&level| graph.levels[level].subject).collect());
    let is_skipped = |instruction: Value| loops.iter().any(|own| own.defines(instruction));
    if model.stores.iter().any(|store| is_skipped(store.instruction)) {
        return Err(Refusal::SideBySide("the search stores as it goes, and not all of the body has a vector form"));
    }
    let blocked = downstream(graph, &all, |id| obstacle(graph, model, id).is_some());
    let decided = downstream(graph, &all, |id| orders(graph, id) && (id == decision || searched.contains(&id)));
    let is_in_lanes = |instruction: Value| {
        let follows = |&id: &Id| {
            let chooses = matches!(graph[id].node, Node::Apply(Op::Select | Op::Pick(..) | Op::And | Op::Or, _));
            (chooses || graph.as_compare(id).is_some() || searched.contains(&id))
                && (graph[id].level == OUTER && decided.contains(&id) && !blocked.contains(&id))
        };
        is_skipped(instruction) || loops.is_empty() && model.values.get(&instruction).is_some_and(follows)
    };
    let is_result =
        |own: &Value| is_in_lanes(*own) && own.users().any(|user| outer.defines(user) && !is_in_lanes(user));
    let found: Vec<(Value, Id)> =
        instructions(outer).filter(is_result).filter_map(|own| Some((own, *model.values.get(&own)?))).collect();
    if let Some(refusal) =
        graph.cone(found.iter().map(|own| own.1)).into_iter().find_map(|id| obstacle(graph, model, id))
    {
        return Err(refusal);
    }
    let mut results = Vec::new();
    for (instruction, mut id) in found {
        while graph[id].level != OUTER {
            id = graph.after(id, graph[id].level);
        }
        results.push((instruction, id));
    }
    let fits = |(own, _): &(Value, Id)| own.ty().is_lane() || own.ty().is_pointer() || own.ty().is_bool();
    let is_fit = results.len() <= MOST_RESULTS && results.iter().all(fits);
    if is_fit { Ok(Rest::Scalar { results, skipped }) } else { Err(Refusal::TooComplex) }
}

/// Whether lanes, and a copy of the body, surely round as the original does.
fn rounds_alike(unit: &Unit, target: &Target, graph: &Graph, live: &[Id]) -> Result<(), Refusal> {
    for own in instructions(graph.levels[OUTER].subject) {
        let is_loose = match Op::of(own) {
            Some((op, _)) => rounding::is_loose(unit, own, op),
            None => own.is_float_math() && own.ty().lanes().is_some(),
        };
        if is_loose {
            return Err(Refusal::Rounding);
        }
        if rounding::may_be_unfused(own, target) {
            return Err(Refusal::Contraction);
        }
    }
    let may_fold = |&id: &Id| {
        matches!(&graph[id].node, Node::Apply(rounding::FUSED, operands)
            if operands[..2].iter().all(|&factor| graph[factor].spread != Spread::Varying))
    };
    if rounding::awaits_link(unit) && live.iter().any(may_fold) { Err(Refusal::Contraction) } else { Ok(()) }
}

/// Whether the lanes read what the original reads.
fn independent(unit: &Unit, prover: &mut Prover, model: &Model, rest: &Rest, live: &[Id]) -> Result<Overlap, Refusal> {
    // Counts and demands rest on the invariant loads.
    let fixed = model.loads.iter().map(|load| load.0).filter(|&id| prover.graph[id].spread == Spread::Invariant);
    let reads: Vec<Id> = live.iter().copied().chain(fixed).collect();
    let is_forwarded = |cell: usize| {
        let mut loads = model.loads.iter().filter(|(_, own)| model.cell_of.get(&own.instruction) == Some(&cell));
        loads.any(|(id, own)| model.values[&own.instruction] != *id)
    };
    let is_variable = |cell: usize| matches!(rest, Rest::Widened(_)) || is_forwarded(cell);
    separate(unit, prover, model, &reads, is_variable).ok_or(Refusal::Dependence)
}
