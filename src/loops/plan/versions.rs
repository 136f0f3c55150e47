//! Chooses the levels of CPU that a loop gets a version for.

use super::shape::Shape;
use super::sizes::Plan;
use crate::loops::legality::Selection;
use crate::vector::dispatch::{self, USUAL_BITS};
use crate::vector::{Order, Refusal};

/// The plans of a loop, from the narrowest. What is sound does not depend on the width of vectors, so they share one
/// selection. If there is none, the refusal is that for the function's own target.
pub fn plan(selection: &mut Selection) -> Result<Vec<Plan>, Refusal> {
    let (own, mut all, mut refusal) = (selection.target, Vec::new(), None);
    // Work is not outlined.
    let mut blocks = selection.body.blocks.clone();
    blocks.retain(|block| !selection.body.work.contains(block));
    for target in dispatch::targets(selection.graph.unit, own, &blocks) {
        selection.target = target;
        let shape = Shape::of(selection);
        match Plan::new(shape, target) {
            Ok(plan) => all.push((plan, shape)),
            Err(cause) => _ = refusal.get_or_insert(cause),
        }
    }
    selection.target = own;
    if let Some(refusal) = refusal.filter(|_| all.is_empty()) {
        return Err(refusal);
    }
    // Pairs are a third of the code, and gain little from wider vectors. They stay in the version that most CPUs run.
    let has_pairs = |(plan, _): &(Plan, Shape)| plan.target.vector_bits == USUAL_BITS && plan.paired_from.is_some();
    let usual = all.iter().rposition(has_pairs);
    let sized = |(index, (plan, shape)): (usize, (Plan, Shape))| {
        let is_kept = usual.is_none_or(|usual| usual == index);
        let plan = if is_kept { plan } else { plan.without_pairs(shape.most_iterations)? };
        Some((plan, plan.target, code_bytes(&plan, shape)))
    };
    Ok(dispatch::affordable(all.into_iter().enumerate().filter_map(sized).collect()))
}

/// About how much machine code a plan becomes. The factors are fitted to x86-64.
fn code_bytes(plan: &Plan, shape: Shape) -> u32 {
    let order = if shape.is_float { Order::Float } else { Order::Signed };
    let min = plan.target.min_cost(order, shape.widest_bits.next_power_of_two()).min(8);
    let vectors = if shape.has_rows { 1700 } else { 8 * plan.emitted_vectors() * (shape.operations + min) };
    550 + if shape.has_work { 0 } else { 7 * shape.scalar_size } + vectors + if shape.guard_bits == 0 { 0 } else { 900 }
}
