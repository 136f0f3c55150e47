//! The two ways to skip iterations.

use super::margin::Shortlist;
use super::scan::Scan;
use crate::loops::graph::{Graph, Id};
use crate::loops::model::Model;
use crate::vector::Order;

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
            Self::Scan(Scan { recurrences, shortlist: Some(shortlist), .. }) => {
                let ends = [shortlist.at_best, shortlist.at_worst, recurrences[0].rule.best];
                ends.into_iter().chain(shortlist.widening.map(|widening| widening.to)).collect()
            }
            Self::Scan(scan) => scan
                .recurrences
                .iter()
                .flat_map(|recurrence| [recurrence.rule.key, recurrence.guard])
                .chain([scan.hazard])
                .collect(),
            Self::Screen(loud) => vec![*loud],
        }
    }

    /// The expressions that are computed in vectors, guards aside.
    pub fn widened(&self, model: &Model) -> impl Iterator<Item = Id> {
        self.tested().into_iter().chain(model.committed())
    }

    /// What stands for the key, in a scan of rows.
    pub fn shortlist(&self) -> Option<Shortlist> {
        if let Self::Scan(scan) = self { scan.shortlist } else { None }
    }

    /// When an iteration ends a run.
    pub fn stop(&self) -> Id {
        match self {
            Self::Scan(scan) => scan.hazard,
            Self::Screen(loud) => *loud,
        }
    }

    /// Whether a run may end early, at an iteration that must be replayed.
    pub fn may_stop(&self) -> bool {
        let Self::Scan(scan) = self else { return true };
        scan.hazard != Graph::FALSE || scan.shortlist.is_some() && scan.recurrences[0].rule.order == Order::Float
    }
}
