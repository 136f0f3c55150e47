//! The sums and element-wise stores of iterations that were skipped.
//!
//! This runs after the test, over data that the test has just brought into the cache. So a replayed iteration finds
//! memory untouched, and nothing is stored past an exit.

use super::ahead::Ahead;
use super::records::{lowest_address, reorder};
use super::replay::Replay;
use super::sweep::Run;
use crate::llvm::Value;
use crate::loops::model::Fill;
use crate::vector::Var;

/// Commits `run`, which is a whole number of vectors.
pub fn emit(ahead: &Ahead, replay: &Replay, run: Run) {
    let (flow, model, size) = (ahead.flow, &ahead.selection.model, ahead.plan.lanes);
    flow.when(flow.below(run.from, run.to), || {
        let totals: Vec<Var> =
            model.sums.iter().map(|sum| flow.var("total", sum.phi.ty().vector(size).zero())).collect();
        let position = flow.var("at", run.from);
        flow.repeat_unrollable("commit", || {
            let at = flow.get(position);
            let mut lanes = ahead.at(at);
            for (sum, &total) in model.sums.iter().zip(&totals) {
                flow.set(total, flow.add(flow.get(total), lanes.get(sum.addend)));
            }
            // A stored value may be computed from what another store overwrites.
            let stores: Vec<(Value, Option<Value>)> =
                model.fills.iter().map(|fill| (lanes.get(fill.value), lanes.mask(fill.when))).collect();
            for (&Fill { address, .. }, (value, mask)) in model.fills.iter().zip(stores) {
                let (step, bytes) = (model.step(ahead.graph, address).unwrap_or(0), value.ty().bytes());
                let alignment = model.fill_writes(address).map(|write| write.alignment()).fold(bytes, u32::min);
                let (value, address) =
                    (reorder(ahead, value, step), lowest_address(ahead, ahead.counter(address, at), step, bytes));
                match mask {
                    None => _ = flow.store(value, address, alignment),
                    Some(mask) => flow.when(flow.any(mask), || {
                        flow.store_masked(value, address, alignment, reorder(ahead, mask, step));
                    }),
                }
            }
            flow.set(position, flow.plus(at, size));
            flow.below(flow.get(position), run.to)
        })
        .align_loop(64);
        for (sum, total) in model.sums.iter().zip(totals) {
            let (state, added) =
                (replay.state(sum.phi), flow.intrinsic("llvm.vector.reduce.add", sum.phi.ty(), &[flow.get(total)]));
            flow.set(state, flow.add(flow.get(state), added));
        }
    });
}
