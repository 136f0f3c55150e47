//! Loops that visit a whole run in steps. Steps at the ends overlap their neighbours, so nothing outside is read.

use super::ahead::Ahead;
use super::records;
use crate::llvm::{IntPredicate, Value};

/// The iterations `from..to`.
#[derive(Clone, Copy)]
pub struct Run {
    /// The first.
    pub from: Value,
    /// The one after the last.
    pub to: Value,
}

/// The same by their number, which LLVM can then see to be constant.
#[derive(Clone, Copy)]
pub struct Counted {
    /// The first.
    pub from: Value,
    /// How many.
    pub count: Value,
}

/// The blocks of a run that holds at least one. All but the first and the last are aligned.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The run.
    pub run: Run,
    /// Whether the blocks are visited from the run's end.
    pub backwards: bool,
    /// By how many iterations the second block overlaps the first.
    skew: Value,
}

/// One block of a [`Grid`].
#[derive(Clone, Copy)]
pub struct Visit {
    /// Its first iteration.
    pub at: Value,
    /// Its place in the order of the visits, from 0.
    pub number: Value,
}

impl Grid {
    /// The blocks of `run`.
    pub fn new(ahead: &Ahead, run: Run, backwards: bool) -> Self {
        let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
        let skew = match backwards {
            true => flow.and(flow.sub(flow.number(0), misalignment(ahead, run.to)), flow.number((lanes - 1).into())),
            false => misalignment(ahead, run.from),
        };
        Self { run, backwards, skew }
    }

    /// Where block `number` would start if the grid went on beyond the run, and forwards.
    pub fn line(&self, ahead: &Ahead, number: Value) -> Value {
        let flow = ahead.flow;
        flow.add(flow.sub(self.run.from, self.skew), flow.mul(number, flow.number(ahead.plan.block.into())))
    }

    /// The first iteration of block `number`.
    pub fn start(&self, ahead: &Ahead, number: Value) -> Value {
        let (flow, last) = (ahead.flow, ahead.flow.minus(self.run.to, ahead.plan.block));
        let line = flow.intrinsic("llvm.smin", flow.word, &[self.line(ahead, number), last]);
        self.mirrored(ahead, flow.intrinsic("llvm.smax", flow.word, &[line, self.run.from]))
    }

    /// Where a block starts that would start at `at` if the grid went forwards.
    fn mirrored(&self, ahead: &Ahead, at: Value) -> Value {
        let flow = ahead.flow;
        if self.backwards {
            flow.sub(flow.add(self.run.from, flow.minus(self.run.to, ahead.plan.block)), at)
        } else {
            at
        }
    }

    /// Visits each block.
    pub fn sweep(&self, ahead: &Ahead, visit: impl FnOnce(Visit)) {
        let (flow, size) = (ahead.flow, ahead.plan.block);
        let (last, zero) = (flow.minus(self.run.to, size), flow.number(0));
        let (at, line, number) =
            (flow.var("at", self.run.from), flow.var("line", self.line(ahead, zero)), flow.var("number", zero));
        flow.repeat("block", || {
            visit(Visit { at: self.mirrored(ahead, flow.get(at)), number: flow.get(number) });
            let again = flow.compare(IntPredicate::NE, flow.get(at), last);
            flow.set(number, flow.plus(flow.get(number), 1));
            flow.set(line, flow.plus(flow.get(line), size));
            flow.set(at, flow.min(flow.get(line), last));
            again
        });
    }
}

/// Visits at least `size` iterations in steps of that many, from their start or their end. The first step is the short
/// one.
pub fn sweep_evenly(ahead: &Ahead, name: &str, all: Counted, size: u32, backwards: bool, visit: impl FnOnce(Value)) {
    let flow = ahead.flow;
    let last = flow.add(all.from, flow.minus(all.count, size));
    let at = flow.var("at", if backwards { last } else { all.from });
    let left = flow.var("left", flow.round_down(flow.minus(all.count, 1), size));
    flow.repeat(name, || {
        visit(flow.get(at));
        let again = flow.compare(IntPredicate::NE, flow.get(left), flow.number(0));
        flow.set(left, flow.minus(flow.get(left), size));
        flow.set(at, if backwards { flow.add(all.from, flow.get(left)) } else { flow.sub(last, flow.get(left)) });
        again
    });
}

/// How many iterations in front of `at` the loads of the widest stream were last aligned: less than a vector.
fn misalignment(ahead: &Ahead, at: Value) -> Value {
    let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
    let widest = ahead.selection.needs.streams.iter().rev().max_by_key(|stream| stream.step.abs());
    let Some(stream) = widest.filter(|_| ahead.plan.aligns).map(|stream| records::leader(ahead, stream)) else {
        return flow.number(0);
    };
    let (bytes, fields) = (ahead.graph.ty(stream.value).bytes(), records::fields(ahead, stream));
    let mut address = flow.freeze(flow.resize(ahead.counter(stream.address, at), flow.word));
    if stream.step < 0 {
        address = flow.sub(flow.number(-i64::from(bytes)), address);
    }
    // Solves `skew * fields == elements` modulo the lanes. An even factor of `fields` leaves a remainder.
    let (even, odd) = (1 << fields.trailing_zeros(), fields >> fields.trailing_zeros());
    let inverse = (1..lanes).find(|inverse| inverse * odd % lanes == 1).unwrap_or(1);
    let skew = flow.mul(flow.divide(address, bytes * even), flow.number(inverse.into()));
    flow.and(skew, flow.number((lanes / even).saturating_sub(1).into()))
}
