//! Finds the strongest strategy that is sound.

use super::demands::Demands;
use super::needs::Availability;
use super::selection::Selection;
use super::strategy::Strategy;
use super::{demands, scan, screen};
use crate::loops::graph::Id;
use crate::loops::model::{Described, Model, assume_loading};
use crate::vector::Refusal;

/// A scan if the loop is one, and else a screen.
fn strongest(
    Described { target, graph, body, model }: &mut Described,
    costly: &[Id],
    may_gather: bool,
) -> Result<(Strategy, Model, Demands), Refusal> {
    let scan = scan::derive(graph, model).and_then(|(scan, model)| {
        let (regular, strategy) = (scan.regular().collect(), Strategy::Scan(scan));
        let available = Availability::new(&model, costly, may_gather);
        let demands = demands::of(graph, body, &available, target, &strategy, regular).ok()?;
        Some((strategy, model, demands))
    });
    scan.map(Ok).unwrap_or_else(|| {
        let mut model = model.clone();
        assume_loading(graph, &mut model)?;
        let available = || Availability::new(&model, costly, may_gather);
        let (loud, regular) = screen::derive(graph, available())?;
        let demands = demands::of(graph, body, &available(), target, &Strategy::Screen(loud), regular)?;
        Ok((Strategy::Screen(loud), model, demands))
    })
}

/// The strongest strategy that reads no `costly` stream ahead. It gathers only if the key cannot do without.
pub fn prove<'a>(mut described: Described<'a>, costly: &[Id]) -> Result<Selection<'a>, Refusal> {
    let (strategy, mut model, Demands { needs, assumptions, skips_inactive }) =
        strongest(&mut described, costly, false).or_else(|refusal| match refusal {
            Refusal::Gather | Refusal::Stride(_) => strongest(&mut described, costly, true).or(Err(refusal)),
            _ => Err(refusal),
        })?;
    let Described { target, mut graph, body, .. } = described;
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
        gathers: needs.gathers,
        skips_inactive,
    })
}
