//! The screen of one run.
//!
//! ```text
//! skip blocks while no iteration in them may be loud
//! search from there for the first loud iteration
//! ```

use super::ahead::Ahead;
use super::block::Vectors;
use super::rows;
use super::search::{find_first, winning_lane};
use super::sweep::{Grid, Run, Visit};
use crate::llvm::{IntPredicate, Value};
use crate::loops::graph::Id;
use crate::vector::Tie;

/// Returns the first iteration of `run` for which `loud` holds, or the end.
pub fn emit(ahead: &Ahead, loud: Id, run: Run) -> Value {
    let (flow, size) = (ahead.flow, ahead.plan.block);
    let (start, end) = (flow.var("start", run.from), flow.var("end", run.to));
    let (search, done) = (flow.label("search"), flow.label("screened"));
    if size > ahead.plan.lanes {
        flow.goto_if(flow.fewer(run.from, run.to, size), search);
        Grid::of_blocks(ahead, run, false).sweep(flow, "block", |Visit { at, .. }| {
            flow.set(start, at);
            let may_hold = Vectors::new(ahead, at, size).may_hold(ahead, loud);
            if !ahead.plan.searches_blocks {
                flow.goto_if(may_hold, search);
                return;
            }
            flow.when(may_hold, || {
                let bits = Vectors::new(ahead, flow.launder(at), size).bits(ahead, &|lanes| lanes.get(loud));
                flow.when(flow.compare(IntPredicate::NE, bits, flow.number(0)), || {
                    flow.set(end, flow.add(at, winning_lane(ahead, bits, flow.number(size.into()), Tie::First)));
                    flow.goto(done);
                });
            });
        });
        flow.goto(done);
    }
    flow.place(search);
    rows::unswitched(ahead, |ahead| {
        flow.set(end, find_first(ahead, run, flow.get(start), done, &|lanes| lanes.get(loud)))
    });
    flow.place(done);
    flow.get(end)
}
