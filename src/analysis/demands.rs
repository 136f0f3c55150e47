//! What a strategy computes ahead, and what must be tested for that to be right.

use super::model::{Access, Bound, Model};
use super::needs::{Availability, Needs, Stream, leaky_guard};
use super::overlap::{Span, pairs_to_test};
use super::{Refusal, Strategy};
use crate::expr::{Graph, Id, Order, Outcomes};
use crate::target::Target;

/// The most bounds and pairs of spans that are tested at run time.
const MOST_TESTS: usize = 24;

/// A test for the first iteration that may not run whole, which reads one array only.
#[derive(Clone, Copy)]
pub struct Probe {
    /// The test.
    pub stop: Id,
    /// The array.
    pub stream: Stream,
}

/// The fields of a [`super::Selection`] that follow from its strategy.
pub struct Demands {
    pub limits: Vec<Bound>,
    pub needs: Needs,
    pub apart: Vec<(Span, Span)>,
    pub speculates: bool,
    pub probe: Option<Probe>,
    pub skips_inactive: bool,
}

/// Works out the demands of `strategy`, which takes `regular` for granted.
pub fn of(
    graph: &mut Graph,
    model: &Model,
    strategy: &Strategy,
    regular: &[(Id, bool)],
    target: &Target,
) -> Result<Demands, Refusal> {
    let mut roots: Vec<Id> = strategy.widened(model).chain(model.fills.iter().map(|fill| fill.0)).collect();
    roots.extend(model.limits.iter().chain(&model.bounds).flat_map(|bound| [bound.counter, bound.limit]));
    roots.extend(model.lags.iter().filter_map(|lag| graph.as_load(lag.1)));
    roots.extend(regular.iter().map(|fact| fact.0));
    let available = Availability { model, banned: Vec::new() };
    let mut needs = available.gather(graph, roots.iter().copied())?;

    let (active, is_scan) = match strategy {
        Strategy::Scan(scan) => {
            (graph.any(scan.contests.iter().map(|contest| contest.guard).chain([scan.hazard])), true)
        }
        Strategy::Screen(loud) => (*loud, false),
    };
    // Without a hazard, a regular state takes no exit, makes its loads and stays regular.
    let speculates = strategy.may_stop() && (!model.exits.is_empty() || model.reads_while_regular);
    let (is_trimmed, skips_inactive) = (!needs.guards.is_empty(), leaky_guard(graph, model, &needs, active).is_none());
    // A guard trims a run to any iteration, but a loop that was unrolled can only be resumed between turns.
    let has_gaps = needs.streams.iter().any(|stream| stream.has_gaps(graph));
    let resumes_at_trim = is_scan && strategy.may_stop() || model.commits() || has_gaps || !skips_inactive;
    if is_trimmed && model.unroll > 1 && resumes_at_trim || speculates && !skips_inactive {
        return Err(Refusal::ConditionalLoad);
    }

    let probe = (speculates && target.family.may_tag_memory).then(|| probe(graph, model, strategy)).transpose()?;
    let speculates = speculates && probe.is_none();
    if let Some(probe) = probe {
        roots.push(probe.stop);
        needs = available.gather(graph, roots.iter().copied())?;
    }

    // A stream behind an exit is readable because the iteration before has loaded it, whatever else held then.
    let is_anchored = |stream: &Stream| graph.as_anchored(stream.address).is_some();
    let is_assumed = !model.bounds.is_empty() || !model.premises.is_empty() || model.reads_while_regular;
    let is_unproved =
        |stream: &Stream| stream.follows_exit && (is_assumed || is_anchored(stream) && !model.writes.is_empty());
    if speculates && needs.streams.iter().any(is_unproved) {
        return Err(Refusal::ConditionalLoad);
    }

    // A plain screen skips only iterations that store nothing, and what it reads ahead stays readable after one does.
    let is_reloaded = needs.streams.iter().any(is_anchored)
        || !model.premises.is_empty()
        || model.bounds.iter().any(|bound| model.loads(graph, bound.limit));
    // An iteration that stores twice may restore what it found, and so be quiet with a load in between.
    let restores = model.writes.iter().any(|write| write.instructions.len() > model.unroll as usize);
    let mut apart = Vec::new();
    if is_scan || is_trimmed || probe.is_some() || is_reloaded || restores || !model.fills.is_empty() || model.has_echo
    {
        let reads: Vec<&Access> =
            model.reads.iter().filter(|read| is_scan || model.has_echo || needs.nodes.contains(&read.value)).collect();
        apart = pairs_to_test(graph, model, &reads)?;
        roots.extend(apart.iter().flat_map(|(first, second)| [first.address, second.address]));
        needs = available.gather(graph, roots)?;
    }
    let limits = wrap_limits(graph, model)?;
    if apart.len() + model.bounds.len() + model.limits.len() + limits.len() > MOST_TESTS {
        return Err(Refusal::TooComplex);
    }
    needs.nodes.extend(limits.iter().flat_map(|limit| [limit.counter, limit.limit]));
    Ok(Demands { limits, needs, apart, speculates, probe, skips_inactive })
}

/// Where memory may be tagged, nothing is read ahead until a probe has shown that the original gets there.
fn probe(graph: &mut Graph, model: &Model, strategy: &Strategy) -> Result<Probe, Refusal> {
    let exits = graph.any(model.exits.iter().map(|exit| exit.1));
    let own = match strategy {
        Strategy::Scan(scan) => scan.hazard,
        Strategy::Screen(loud) => *loud,
    };
    let stateless = (graph.states(exits) == 0 && !model.reads_while_regular).then_some(exits);
    let with_one_array = |stop: Id| {
        let [stream] = Availability { model, banned: Vec::new() }.gather(graph, [stop]).ok()?.streams[..] else {
            return None;
        };
        let is_aligned = stream.alignment >= graph.ty(stream.value).bytes();
        let is_sure = stream.guard == Graph::TRUE && !stream.follows_exit;
        (is_aligned && is_sure && !stream.has_gaps(graph)).then_some(Probe { stop, stream })
    };
    [own].into_iter().chain(stateless).find_map(with_one_array).ok_or(Refusal::Tagged)
}

/// Limits that end vector code where an index wraps, so that an address stops being affine.
fn wrap_limits(graph: &mut Graph, model: &Model) -> Result<Vec<Bound>, Refusal> {
    let mut limits = Vec::new();
    for (_, counter, order) in graph.no_wrap.clone() {
        let (ty, falls) =
            (graph.ty(counter), model.step(graph, counter).filter(|&step| step != 0).ok_or(Refusal::Gather)? < 0);
        // A bound that always holds, and so ends only at the wrap.
        let least = u64::from(order == Order::Signed) << (ty.bits() - 1);
        let (limit, side) = if falls { (!least, Outcomes::LESS) } else { (least, Outcomes::GREATER) };
        let bound = Bound { counter, order, outcomes: side | Outcomes::EQUAL, limit: graph.constant(ty, limit) };
        limits.extend((!limits.contains(&bound)).then_some(bound));
    }
    Ok(limits)
}
