//! What analysis hands on: a loop that can be rewritten, and how.

use super::{Body, Contest, Model, Needs, Probe, Scan, Span, Stream, Tie};
use crate::expr::{Graph, Id, Outcomes};
use crate::target::Target;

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
    /// The machine.
    pub target: Target,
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
    /// What finds such an exit first, where no page may be read past it.
    pub probe: Option<Probe>,
    /// Whether an iteration that fails a stream's guard is always quiet.
    pub skips_inactive: bool,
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

    /// Whether elements are read that lie behind an exit.
    pub fn reads_past_exit(&self) -> bool {
        self.speculates || self.probe.is_some()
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

    /// Whether a stream is not the first field of its records, and every earlier iteration has loaded it, so that the
    /// fields in front of it can be read too.
    pub fn can_start_records_early(&self) -> bool {
        let is_steady = self.needs.guards.is_empty()
            && self.regular.is_empty()
            && self.model.bounds.is_empty()
            && !self.reads_past_exit();
        let is_reloaded = self.needs.streams.iter().any(|stream| self.graph.as_anchored(stream.address).is_some());
        is_steady && !is_reloaded && self.needs.streams.iter().any(|stream| self.fields_in_front(stream) != 0)
    }

    /// How many fields in front of `stream` its records probably start, if no other loaded field is as early.
    pub fn fields_in_front(&self, stream: &Stream) -> u32 {
        let Some(counter) =
            self.graph.as_counter(stream.address).filter(|_| stream.step > 0 && stream.step.count_ones() == 1)
        else {
            return 0;
        };
        let (bytes, front) =
            (i64::from(self.graph.ty(stream.value).bytes()), counter.start.offset.rem_euclid(stream.step));
        let mut distances =
            self.needs.streams.iter().filter_map(|other| counter.distance_to(self.graph.as_counter(other.address)?));
        let is_first = distances.all(|distance| (0..stream.step - front).contains(&distance));
        if is_first && front % bytes == 0 { (front / bytes) as u32 } else { 0 }
    }

    /// Whether a run must end one iteration early. A vector of records reaches up to the next iteration's first
    /// field, which the iteration after the run may never load.
    pub fn overhangs(&self) -> bool {
        let next_is_loaded =
            self.needs.guards.is_empty() && self.probe.is_none() && self.model.last_runs_whole(&self.body);
        !self.speculates && !next_is_loaded && self.needs.streams.iter().any(|stream| stream.has_gaps(&self.graph))
    }
}
