//! What legality hands on: a loop that can be rewritten, and how.

use super::needs::Stream;
use super::recurrence::Recurrence;
use super::scan::Scan;
use super::strategy::Strategy;
use crate::loops::graph::{Assumption, Graph, Id, Node, Row, Test, Total};
use crate::loops::model::{Body, Model};
use crate::vector::{Outcomes, Target, Tie};
use std::{collections::BTreeSet, fmt};

/// A loop that can be rewritten.
pub struct Selection<'a> {
    pub target: Target,
    pub graph: Graph<'a>,
    /// Its blocks and phis.
    pub body: Body,
    /// What one iteration does, and every assumption, in the order of their tests.
    pub model: Model,
    /// How iterations are skipped.
    pub strategy: Strategy,
    /// For a screen, a scan that skips dense updates.
    pub lead: Option<Scan>,
    /// What is computed ahead.
    pub nodes: BTreeSet<Id>,
    /// The loads among that which move.
    pub streams: Vec<Stream>,
    /// Those that are made lane by lane.
    pub gathers: Vec<Id>,
    /// Whether an iteration that fails a stream's guard is always quiet.
    pub skips_inactive: bool,
}

impl Selection<'_> {
    /// What the loop does, for a remark.
    pub fn describe(&self) -> String {
        let mut words = match &self.strategy {
            Strategy::Scan(scan) => {
                let recurrences: Vec<String> =
                    scan.recurrences.iter().map(|recurrence| self.describe_recurrence(recurrence)).collect();
                recurrences.join(" and ")
            }
            Strategy::Screen(_) if self.graph.has_work => "a selection with rare work".into(),
            Strategy::Screen(_) => "a selection whose state rarely changes".into(),
        };
        let features = [
            (self.rows().any(|(row, _)| row.pick.is_none()), "a key that is a sum over a row"),
            (self.rows().any(|(row, _)| row.pick.is_some()), "a key that is the extreme of a row"),
            (self.nodes.iter().any(|&id| matches!(self.graph.node(id), Node::Bit(_))), "a bitmap"),
            (!self.gathers.is_empty(), "a gather"),
            (!self.model.sums.is_empty(), "a sum"),
            (!self.model.fills.is_empty(), "element-wise stores"),
            (self.model.exits.iter().any(|exit| !exit.is_work), "an early exit"),
            (self.graph.strides().next().is_some(), "a stride that is tested at run time to be that of a packed array"),
            (self.assumptions().any(|assumed| matches!(assumed, Assumption::Apart(..))), "an overlap test"),
        ];
        for (_, feature) in features.iter().filter(|feature| feature.0) {
            words += &format!(", with {feature}");
        }
        if self.model.unroll > 1 {
            words += &format!(", unrolled by {}", self.model.unroll);
        }
        words
    }

    fn describe_recurrence(&self, recurrence: &Recurrence) -> String {
        let (key, order) = self.graph.narrowest(recurrence.rule.key, recurrence.rule.order);
        let tie = if recurrence.rule.tie == Tie::First { "first" } else { "last" };
        let guarded = if recurrence.guard == Graph::TRUE { "" } else { " under a guard" };
        format!("{tie} {} of {}{}{guarded}", recurrence.rule.extreme, order.letter(), self.graph.ty(key).bits())
    }

    /// The rows that are summed ahead, each with the number of its terms.
    pub fn rows(&self) -> impl Iterator<Item = (&Row, Id)> {
        self.nodes.iter().filter_map(|&id| match self.graph.node(id) {
            Node::Row(index, Total::Estimate, operands) => Some((&self.graph.rows[*index], operands[Row::COUNT])),
            _ => None,
        })
    }

    /// The assumptions, in the order of their tests.
    pub fn assumptions(&self) -> impl Iterator<Item = Assumption> {
        self.model.assumptions.iter().copied()
    }

    /// The streams' guards. Each uses only streams whose guards come before it.
    pub fn guards(&self) -> impl Iterator<Item = Id> {
        self.assumptions()
            .filter_map(|assumed| if let Assumption::Active(guard) = assumed { Some(guard) } else { None })
    }

    /// Whether the loop is one recurrence that can be scanned from the start with nothing tested first.
    pub fn is_plain(&self) -> bool {
        matches!(&self.strategy, Strategy::Scan(scan) if scan.recurrences.len() == 1 && scan.shortlist.is_none())
            && !(self.may_fall_back() || self.model.assumes(|traits| traits.test >= Test::State))
    }

    /// Whether the original body may have to run iterations that are no winners. A scan that nothing interrupts or
    /// shortens always has a vector left.
    pub fn may_fall_back(&self) -> bool {
        let may_fail = |assumed: Assumption| {
            assumed.traits().test >= Test::State && !matches!(assumed, Assumption::Loaded { needs_witness: false, .. })
        };
        self.assumptions().any(may_fail) || self.strategy.may_stop() || self.overhangs() || self.model.commits()
    }

    /// Whether streams are read past an exit, to the end of their pages.
    pub fn reads_pages(&self) -> bool {
        self.model.assumptions.contains(&Assumption::WithinPage)
    }

    /// Whether any element is read that lies behind an exit.
    pub fn reads_past_exit(&self) -> bool {
        self.assumptions().any(|assumed| matches!(assumed, Assumption::WithinPage | Assumption::Probed { .. }))
    }

    /// Whether a count or a limit tells when the loop ends.
    pub fn is_counted(&self) -> bool {
        self.body.last.is_some() || self.assumptions().any(|assumed| matches!(assumed, Assumption::Limit(_)))
    }

    /// Whether an exit tests what the iteration loads against a fixed value.
    pub fn ends_at_sentinel(&self) -> bool {
        let is_ordinary = |atom: Id| {
            let is_nan_test = self.graph.as_compare(atom).is_some_and(|compare| compare.1 == Outcomes::UNORDERED);
            self.graph.moves(atom) && self.graph.states(atom) == 0 && !is_nan_test
        };
        !self.graph.has_work
            && self.graph.atoms(self.model.exits.iter().map(|exit| exit.when)).into_iter().any(is_ordinary)
    }

    /// Whether a stream is not the first field of its records, and every earlier iteration has loaded it, so that the
    /// fields in front of it can be read too.
    pub fn can_start_records_early(&self) -> bool {
        let is_steady =
            !self.model.assumes(|traits| traits.may_pause) && self.rows().next().is_none() && !self.graph.has_work;
        let is_reloaded = self.streams.iter().any(|stream| self.graph.as_anchored(stream.address).is_some());
        is_steady && !is_reloaded && self.streams.iter().any(|stream| self.fields_in_front(stream) != 0)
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
            self.streams.iter().filter_map(|other| counter.distance_to(self.graph.as_counter(other.address)?));
        let is_first = distances.all(|distance| (0..stream.step - front).contains(&distance));
        if is_first && front % bytes == 0 { (front / bytes) as u32 } else { 0 }
    }

    /// Whether a run must end one iteration early. A vector of records reaches up to the next iteration's first
    /// field, which the iteration after the run may never load.
    pub fn overhangs(&self) -> bool {
        let next_is_loaded =
            self.guards().next().is_none() && !self.reads_past_exit() && self.model.last_runs_whole(&self.body);
        !self.reads_pages() && !next_is_loaded && self.streams.iter().any(|stream| stream.has_gaps(&self.graph))
    }
}

impl fmt::Display for Selection<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}\n{}",
            self.describe(),
            self.graph.print(self.model.results().chain(self.nodes.iter().copied()))
        )?;
        for change in &self.model.changes {
            writeln!(out, "  {:?} becomes {:?}", change.before, change.after)?;
        }
        writeln!(out, "  tests {:?}, and stops on {:?}", self.strategy.tested(), self.strategy.stop())?;
        self.assumptions().try_for_each(|assumed| writeln!(out, "  assumes {assumed:?}"))
    }
}
