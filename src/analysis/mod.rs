//! Describes a loop that selects an extreme, or says why it is refused. Changes no code.

pub mod address;
mod body;
mod contest;
mod demands;
mod lift;
mod model;
mod needs;
mod overlap;
mod paths;
mod refine;
mod refusal;
mod reloads;
mod reroll;
pub mod rounding;
mod scan;
mod screen;

pub use contest::{Contest, Rule, Tie};
pub use model::{Body, Bound, Model};
pub use needs::{Needs, Stream};
pub use overlap::Span;
pub use refusal::Refusal;
pub use scan::Scan;

use crate::expr::{Graph, Id, Op, Outcomes};
use crate::llvm::{Loop, Opcode, Unit, Value};
use demands::Demands;
use model::Home;

/// How iterations are found that can be skipped.
pub enum Strategy {
    /// By the keys alone.
    Scan(Scan),
    /// By a test, true for every iteration that may not be quiet.
    Screen(Id),
}

impl Strategy {
    /// The expressions that decide what is skipped.
    pub fn tested(&self) -> Vec<Id> {
        match self {
            Self::Scan(scan) => scan
                .contests
                .iter()
                .flat_map(|contest| [contest.rule.key, contest.guard])
                .chain([scan.hazard])
                .collect(),
            Self::Screen(loud) => vec![*loud],
        }
    }

    /// The expressions that are computed in vectors, guards aside.
    pub fn widened(&self, model: &Model) -> impl Iterator<Item = Id> {
        self.tested().into_iter().chain(model.committed())
    }

    /// Whether a run may end early, at an iteration that must be replayed.
    pub fn may_stop(&self) -> bool {
        !matches!(self, Self::Scan(scan) if scan.hazard == Graph::FALSE)
    }
}

/// A loop that can be rewritten.
pub struct Selection<'a> {
    /// Its expressions.
    pub graph: Graph<'a>,
    /// Its blocks and phis.
    pub body: Body,
    /// What one iteration does.
    pub model: Model,
    /// How iterations are skipped.
    pub strategy: Strategy,
    /// For a screen, a scan that skips dense updates.
    pub lead: Option<Scan>,
    /// Conditions on the state, with the truth that the strategy takes each to have.
    pub regular: Vec<(Id, bool)>,
    /// What the strategy computes ahead.
    pub needs: Needs,
    /// Spans that must not overlap.
    pub apart: Vec<(Span, Span)>,
    /// Whether the loop may exit in the middle of what is read ahead.
    pub speculates: bool,
    /// Whether an iteration that fails a stream's guard is always quiet.
    pub skips_inactive: bool,
}

/// Whether `id` orders something that the iteration loads against the state.
fn is_selecting_compare(graph: &Graph, id: Id) -> bool {
    graph.as_compare(id).is_some_and(|compare| compare.1.is_ordering())
        && graph.states(id) != 0
        && graph.cone([id]).into_iter().any(|part| graph.as_load(part).is_some() && graph.moves(part))
}

/// Whether `after` is `before`, or that with its unused bits cleared or filled.
fn may_keep(graph: &Graph, before: Id, after: Id) -> bool {
    let extends = matches!(graph.applied(after), Some((Op::ZExt | Op::SExt | Op::And | Op::AShr, _)));
    let only_narrows =
        |id: &Id| graph.applied(*id).is_none_or(|(op, _)| *id == after || matches!(op, Op::Trunc | Op::Mul));
    after == before
        || extends
            && !graph.moves(after)
            && graph.states(after) == graph.states(before)
            && graph.cone([after]).iter().all(only_narrows)
}

/// Whether such a compare decides if the state that it looks at is kept.
fn selects_an_extreme(graph: &Graph, model: &Model) -> bool {
    model
        .changes
        .iter()
        .filter(|change| graph.arms(change.after).into_iter().any(|arm| may_keep(graph, change.before, arm)))
        .any(|change| {
            let decides =
                |id: Id| graph.states(id) & graph.states(change.before) != 0 && is_selecting_compare(graph, id);
            graph.cone([change.after]).into_iter().any(decides)
        })
}

/// Whether the loop is only sums and plain reductions, which LLVM vectorizes as well as a scan would.
fn is_plain_reduction(graph: &Graph, body: &Body, model: &Model) -> bool {
    let reduces = |change: &model::Change| {
        let Home::Phi(phi) = change.home else { return false };
        let is_link = |value: Value| {
            body::is_min_or_max(value) || value.ty().is_float() && value.fast_math().ignores_nan_and_zero_sign
        };
        let in_loop = phi.users().filter(|&user| graph.subject.defines(user));
        phi.incoming_from(body.latch).is_some_and(|next| next.opcode().is_some() && is_link(next)) && { in_loop }.all(
            |user| is_link(user) && !user.is(Opcode::LLVMPHI) || user.is(Opcode::LLVMFCmp) && user.users().all(is_link),
        )
    };
    model.effects.is_empty() && model.last_runs_whole(body) && model.changes.iter().all(reduces)
}

/// Analyzes an innermost loop. `None` means that it is no candidate.
pub fn analyze(unit: &Unit, subject: Loop) -> Option<Result<Selection<'_>, Refusal>> {
    let blocks = unit.loop_blocks(subject);
    if !body::may_select(subject, &blocks) {
        return None;
    }
    let live = body::live_instructions(subject, &blocks);
    let mut graph = Graph::new(unit, subject);
    let body = body::describe(unit, subject, blocks, &live).ok()?;
    let (mut model, obstacle) = lift::lift(&mut graph, &body, &live).ok()?;
    reloads::unlag(&mut graph, &mut model);
    selects_an_extreme(&graph, &model).then(|| obstacle.map_or_else(|| choose(graph, body, model), Err))
}

fn choose(mut graph: Graph, mut body: Body, mut model: Model) -> Result<Selection, Refusal> {
    refine::assume_packed(&mut graph, &mut model);
    reloads::assume_mirrored(&mut graph, &mut model);
    reloads::assume_packed(&mut graph, &mut model);
    refine::assume_limits(&mut graph, &mut body, &mut model);
    reloads::assume_lengths(&mut graph, &mut model);
    refine::assume_distinct(&mut graph, &mut model);
    model = reroll::reroll(&mut graph, &model).unwrap_or(model);
    refine::normalize_accesses(&mut graph, &mut model)?;
    refine::separate_commits(&mut graph, &body, &mut model);
    if is_plain_reduction(&graph, &body, &model) {
        return Err(Refusal::LeftToLlvm);
    }
    let complete = |strategy: Strategy, mut regular: Vec<(Id, bool)>, model: Model, graph: &mut Graph| {
        regular.extend(model.premises.iter().map(|&premise| (premise, true)));
        demands::of(graph, &model, &strategy, &regular).map(|demands| (strategy, regular, model, demands))
    };
    let scan = scan::derive(&mut graph, &model).and_then(|(scan, model)| {
        let regular = scan.regular().collect();
        complete(Strategy::Scan(scan), regular, model, &mut graph).ok()
    });
    let (strategy, regular, mut model, Demands { limits, needs, apart, speculates, skips_inactive }) = match scan {
        Some(scan) => scan,
        None => {
            refine::assume_loading(&mut graph, &mut model)?;
            let (loud, regular) = screen::derive(&mut graph, &model)?;
            complete(Strategy::Screen(loud), regular, model, &mut graph)?
        }
    };
    model.limits.extend(limits);
    let lead = if let Strategy::Screen(loud) = strategy { scan::derive_lead(&mut graph, &model, loud) } else { None };
    Ok(Selection { lead, graph, body, model, strategy, regular, needs, apart, speculates, skips_inactive })
}

impl Selection<'_> {
    /// What the loop does, for a remark.
    pub fn describe(&self) -> String {
        let mut words = match &self.strategy {
            Strategy::Scan(scan) => {
                let contests: Vec<String> =
                    scan.contests.iter().map(|contest| self.describe_contest(contest)).collect();
                contests.join(" and ")
            }
            Strategy::Screen(_) => "a selection whose state rarely changes".into(),
        };
        let features = [
            (!self.model.sums.is_empty(), "a sum"),
            (!self.model.fills.is_empty(), "element-wise stores"),
            (!self.model.exits.is_empty(), "an early exit"),
            (!self.graph.assumed_steps.is_empty(), "a stride that is tested at run time"),
            (!self.apart.is_empty(), "an overlap test"),
        ];
        for (_, feature) in features.iter().filter(|feature| feature.0) {
            words += &format!(", with {feature}");
        }
        if self.model.unroll > 1 {
            words += &format!(", unrolled by {}", self.model.unroll);
        }
        words
    }

    fn describe_contest(&self, contest: &Contest) -> String {
        let (key, order) = self.graph.narrowest(contest.rule.key, contest.rule.order);
        let tie = if contest.rule.tie == Tie::First { "first" } else { "last" };
        let guarded = if contest.guard == Graph::TRUE { "" } else { " under a guard" };
        format!("{tie} {} of {}{}{guarded}", contest.rule.extreme, order.letter(), self.graph.ty(key).bits())
    }

    /// Whether the loop is one contest that can be scanned from the start with nothing tested first.
    pub fn is_plain(&self) -> bool {
        let (model, needs) = (&self.model, &self.needs);
        let is_tested = !(self.apart.is_empty() && self.regular.is_empty() && self.graph.assumed_steps.is_empty());
        matches!(&self.strategy, Strategy::Scan(scan) if scan.contests.len() == 1)
            && !(is_tested || self.strategy.may_stop() || model.commits() || self.overhangs())
            && model.bounds.is_empty()
            && needs.scalars.is_empty()
            && needs.guards.is_empty()
    }

    /// Whether a limit, and not only an index that wraps, tells when the loop ends.
    pub fn ends_at_limit(&self) -> bool {
        self.model.limits.iter().any(|limit| self.graph.no_wrap.iter().all(|entry| entry.1 != limit.counter))
    }

    /// Whether an exit tests what the iteration loads against a fixed value.
    pub fn ends_at_sentinel(&self) -> bool {
        let is_ordinary = |atom: Id| {
            let is_nan_test = self.graph.as_compare(atom).is_some_and(|compare| compare.1 == Outcomes::UNORDERED);
            self.graph.moves(atom) && self.graph.states(atom) == 0 && !is_nan_test
        };
        self.graph.atoms(self.model.exits.iter().map(|exit| exit.1)).into_iter().any(is_ordinary)
    }

    /// Whether a run must end one iteration early. A vector of records reaches up to the next iteration's first
    /// field, which the iteration after the run may never load.
    pub fn overhangs(&self) -> bool {
        let next_is_loaded = self.needs.guards.is_empty() && self.model.last_runs_whole(&self.body);
        !self.speculates && !next_is_loaded && self.needs.streams.iter().any(|stream| stream.has_gaps(&self.graph))
    }
}
