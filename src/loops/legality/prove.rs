//! Finds the strongest strategy that is sound.

use super::demands::Demands;
use super::needs::Availability;
use super::selection::Selection;
use super::strategy::Strategy;
use super::{demands, scan, screen};
use crate::loops::graph::Id;
use crate::loops::model::{Described, assume_loading};
use crate::vector::Refusal;

/// A scan if the loop is one, and else a screen. Neither reads the `costly` streams ahead.
pub fn prove<'a>(described: Described<'a>, costly: &[Id]) -> Result<Selection<'a>, Refusal> {
    let Described { target, mut graph, body, mut model } = described;
    // A scan would compute each row again to find the winner.
    let scan = graph.rows.is_empty().then(|| scan::derive(&mut graph, &model)).flatten().and_then(|(scan, model)| {
        let (regular, strategy) = (scan.regular().collect(), Strategy::Scan(scan));
        let demands = demands::of(&mut graph, &Availability::new(&model, costly), &target, &strategy, regular).ok()?;
        Some((strategy, model, demands))
    });
    let (strategy, mut model, Demands { needs, assumptions, skips_inactive }) = match scan {
        Some(scan) => scan,
        None => {
            assume_loading(&mut graph, &mut model)?;
            let (loud, regular) = screen::derive(&mut graph, Availability::new(&model, costly))?;
            let strategy = Strategy::Screen(loud);
            let demands = demands::of(&mut graph, &Availability::new(&model, costly), &target, &strategy, regular)?;
            (strategy, model, demands)
        }
    };
    model.assumptions = assumptions;
    let lead = if let Strategy::Screen(loud) = strategy { scan::derive_lead(&mut graph, &model, loud) } else { None };
    graph.close_budget();
    Ok(Selection {
        target,
        graph,
        body,
        model,
        strategy,
        lead,
        nodes: needs.nodes,
        streams: needs.streams,
        skips_inactive,
    })
}
