//! What a strategy computes ahead, and what must be tested for that to be right.

use super::needs::{Availability, Needs, Stream, leaky_guard};
use super::overlap::pairs_to_test;
use super::strategy::Strategy;
use super::walks;
use crate::loops::graph::{Assumption, Fact, Graph, Id, Node};
use crate::loops::model::{Body, Model, Reference};
use crate::vector::{Refusal, Target};

/// The most assumptions that a loop tests.
const MOST_TESTS: usize = 32;

/// What follows from a strategy.
pub struct Demands {
    /// What it computes ahead.
    pub needs: Needs,
    /// Every assumption, in the order of their tests.
    pub assumptions: Vec<Assumption>,
    /// Whether an iteration that fails a stream's guard is always quiet.
    pub skips_inactive: bool,
}

/// Works out the demands of `strategy`, which takes `regular` for granted.
pub fn of(
    graph: &mut Graph,
    body: &Body,
    available: &Availability,
    target: &Target,
    strategy: &Strategy,
    regular: Vec<Fact>,
) -> Result<Demands, Refusal> {
    let model = available.model;
    let mut assumptions: Vec<Assumption> =
        regular.into_iter().map(Assumption::Regular).chain(model.assumptions.iter().copied()).collect();
    let gather = |graph: &Graph, assumptions: &[Assumption]| {
        let addresses = model
            .fills
            .iter()
            .map(|fill| fill.address)
            .chain(model.trails.iter().flat_map(|trail| trail.expressions()))
            .chain(model.lags.iter().filter_map(|lag| graph.as_load(lag.value)));
        let tested = assumptions.iter().flat_map(|assumed| assumed.expressions());
        available.gather(graph, strategy.widened(model).chain(addresses).chain(tested))
    };
    let needs = gather(graph, &assumptions)?;
    let active = match strategy {
        Strategy::Scan(scan) => {
            graph.any(scan.recurrences.iter().map(|recurrence| recurrence.guard).chain([scan.hazard]))
        }
        Strategy::Screen(loud) => *loud,
    };
    let skips_inactive = leaky_guard(graph, model, &needs, active).is_none();
    // Without a hazard, a regular state takes no exit, makes its loads and stays regular.
    let may_end = strategy.may_stop() && (!model.exits.is_empty() || model.reads_while_regular || graph.has_work);
    let is_paged = may_end || walks::are_paged(graph, body, model, &needs);
    let past_exit = is_paged.then(|| past_exit(graph, available, target, strategy, &needs)).transpose()?;
    // A guard trims a run to any iteration, but a loop that was unrolled can only be resumed between turns.
    let has_gaps = needs.streams.iter().any(|stream| stream.has_gaps(graph));
    let resumes_at_trim = matches!(strategy, Strategy::Scan(_)) && strategy.may_stop() || model.commits() || has_gaps;
    if !needs.guards.is_empty() && model.unroll > 1 && (resumes_at_trim || !skips_inactive)
        || past_exit.is_some() && !skips_inactive
    {
        return Err(Refusal::ConditionalLoad);
    }
    // A list can only be read once all facts are tested.
    let in_facts = graph.cone(assumptions.iter().flat_map(|assumed| assumed.expressions()));
    if in_facts.into_iter().any(|id| matches!(graph.node(id), Node::List(..))) {
        return Err(Refusal::ConditionalLoad);
    }
    if needs.nodes.iter().any(|&id| graph.is_rounded_row(id)) {
        return Err(Refusal::NeverQuiet);
    }
    assumptions.extend(walks::assumptions(graph, body, model, target, &needs, past_exit)?);
    assumptions.extend(past_exit);
    assumptions.extend(apart(graph, model, strategy, &gather(graph, &assumptions)?, past_exit)?);
    for &assumed in &graph.assumptions {
        let is_same = |known: &Assumption| match (*known, assumed) {
            (Assumption::NoWrap { bound: known, .. }, Assumption::NoWrap { bound, .. }) => known == bound,
            (known, _) => known == assumed,
        };
        assumptions.extend((!assumptions.iter().any(is_same)).then_some(assumed));
    }
    if assumptions.len() > MOST_TESTS {
        return Err(Refusal::TooComplex);
    }
    let needs = gather(graph, &assumptions)?;
    assumptions
        .extend(needs.scalars.iter().map(|(&value, &needs_witness)| Assumption::Loaded { value, needs_witness }));
    assumptions.extend(needs.guards.iter().copied().map(Assumption::Active));
    assumptions.sort_by_key(|&assumed| (assumed.traits().test, rank(graph, model, assumed)));
    Ok(Demands { needs, assumptions, skips_inactive })
}

/// The order among tests of one kind. Everything relies on counters counting, a load on the bounds and facts that load
/// nothing, and a look ahead on no store changing what it sees.
fn rank(graph: &Graph, model: &Model, assumed: Assumption) -> u32 {
    let loads = assumed.expressions().into_iter().any(|id| model.loads(graph, id));
    let is_counter = |value: Id| {
        model.assumptions.iter().any(|it| matches!(*it, Assumption::Counts { state, .. } if state == value))
    };
    match assumed {
        Assumption::Loaded { value, .. } if is_counter(value) => 0,
        Assumption::Counts { .. } => 1,
        Assumption::Premise(_) | Assumption::Regular(_) if loads => 5,
        Assumption::Bound(_) if loads => 6,
        Assumption::Stride { .. } | Assumption::Limit(_) | Assumption::WithinPage | Assumption::Bound(_) => 2,
        Assumption::Counted(_) | Assumption::Given(_) | Assumption::NoWrap { .. } | Assumption::Apart(..) => 3,
        Assumption::Premise(_) | Assumption::Regular(_) => 3,
        Assumption::Loaded { .. } | Assumption::Probed { .. } | Assumption::Active(_) => 4,
        Assumption::Reached { .. } => 6,
    }
}

/// How far streams can be read if the loop may end, or stop loading, in the middle of a window.
fn past_exit(
    graph: &mut Graph,
    available: &Availability,
    target: &Target,
    strategy: &Strategy,
    needs: &Needs,
) -> Result<Assumption, Refusal> {
    let model = available.model;
    if !needs.gathers.is_empty() {
        return Err(Refusal::ConditionalLoad);
    }
    if target.family.may_tag_memory && needs.nodes.iter().any(|&id| matches!(graph.node(id), Node::Bit(_))) {
        return Err(Refusal::Tagged);
    }
    if target.family.may_tag_memory {
        let exit = model.exit(graph);
        let stateless = (graph.states(exit) == 0 && !model.reads_while_regular && !graph.has_work).then_some(exit);
        let probe = |stop: Id| {
            let [stream] = available.gather(graph, [stop]).ok()?.streams[..] else { return None };
            let is_aligned = stream.alignment >= graph.ty(stream.value).bytes();
            let is_sure = stream.guard == Graph::TRUE && !stream.follows_exit;
            (is_aligned && is_sure && !stream.has_gaps(graph))
                .then_some(Assumption::Probed { stop, stream: stream.value })
        };
        return [strategy.stop()].into_iter().chain(stateless).find_map(probe).ok_or(Refusal::Tagged);
    }
    // A stream behind an exit is readable because the iteration before has loaded it, whatever else held then.
    let may_pause = model.assumes(|traits| traits.may_pause) || model.reads_while_regular;
    let may_move = |stream: &Stream| graph.as_anchored(stream.address).is_some() && !model.writes.is_empty();
    let is_unproved = needs.streams.iter().any(|stream| stream.follows_exit && (may_pause || may_move(stream)));
    if is_unproved { Err(Refusal::ConditionalLoad) } else { Ok(Assumption::WithinPage) }
}

/// The spans that must not overlap. A plain screen has none: it skips only iterations that store nothing, and what it
/// reads ahead stays readable after one does.
fn apart(
    graph: &Graph,
    model: &Model,
    strategy: &Strategy,
    needs: &Needs,
    past_exit: Option<Assumption>,
) -> Result<Vec<Assumption>, Refusal> {
    let mut tested = model.assumptions.iter().flat_map(|assumed| assumed.expressions());
    let is_reloaded = needs.streams.iter().any(|stream| graph.as_anchored(stream.address).is_some())
        || tested.any(|id| model.loads(graph, id) || graph.states(id) != 0);
    let is_followed = |&id: &Id| {
        matches!(graph.node(id), Node::Row(..) | Node::Bit(_))
            && graph.operands(id).iter().any(|&operand| model.loads(graph, operand))
    };
    let looks_ahead = needs.nodes.iter().any(is_followed)
        || !needs.guards.is_empty()
        || !needs.gathers.is_empty()
        || matches!(past_exit, Some(Assumption::Probed { .. }));
    // An iteration that stores twice may restore what it found, and so be quiet with a load in between.
    let restores = model.writes.iter().any(|write| write.instructions.len() > model.unroll as usize);
    let reorders = matches!(strategy, Strategy::Scan(_)) || model.has_dead_stores;
    let stores_quietly = reorders || restores || !model.fills.is_empty() || !model.trails.is_empty();
    let walks = if reorders { model.walks.iter().collect() } else { walks::needed(model, needs) };
    let loads_unseen = model.has_dead_stores && model.results().any(|id| graph.is_inner(id));
    if loads_unseen || stores_quietly && !walks::are_apart(graph, model, walks) {
        return Err(Refusal::Dependence);
    }
    if !(stores_quietly || looks_ahead || is_reloaded) {
        return Ok(Vec::new());
    }
    let reads: Vec<&Reference> =
        model.reads.iter().filter(|read| reorders || needs.nodes.contains(&read.value)).collect();
    pairs_to_test(graph, model, &reads)
}
