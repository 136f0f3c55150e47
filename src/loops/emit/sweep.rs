//! Loops that visit a whole run in steps. Steps at the ends overlap their neighbours, so nothing outside is read.

use super::ahead::Ahead;
use super::records;
use crate::llvm::{IntPredicate, Value};
use crate::vector::Flow;

/// The iterations `from..to`.
#[derive(Clone, Copy)]
pub struct Run {
    pub from: Value,
    /// The one after the last.
    pub to: Value,
}

/// A run for vector code.
#[derive(Clone, Copy)]
pub struct Window {
    pub run: Run,
    /// Where to go on after all of it. What lies between is inactive.
    pub resume: Value,
}

/// Iterations by their number, which LLVM can then see to be constant.
#[derive(Clone, Copy)]
pub struct Counted {
    pub from: Value,
    /// How many.
    pub count: Value,
}

/// The steps over a run that holds at least one.
#[derive(Clone, Copy)]
pub struct Grid {
    pub run: Run,
    /// The iterations in a step.
    pub size: u32,
    /// Whether the steps go from the run's end to its start.
    pub backwards: bool,
    /// By how many iterations the second step overlaps the first.
    skew: Value,
    /// Whether that makes the last one fit, which else overlaps too.
    is_flush: bool,
}

/// One step of a [`Grid`].
#[derive(Clone, Copy)]
pub struct Visit {
    pub at: Value,
    /// How many steps came before.
    pub number: Value,
}

impl Grid {
    /// The blocks of `run`. All but the first and the last are aligned.
    pub fn of_blocks(ahead: &Ahead, run: Run, backwards: bool) -> Self {
        let (flow, lanes) = (ahead.flow, ahead.plan.lanes);
        let skew = match backwards {
            true => flow.and(flow.sub(flow.number(0), misalignment(ahead, run.to)), flow.number((lanes - 1).into())),
            false => misalignment(ahead, run.from),
        };
        Self { run, size: ahead.plan.block, backwards, skew, is_flush: false }
    }

    /// The same run in the steps of a short scan, as few as cover it.
    pub fn in_steps(self, ahead: &Ahead) -> Self {
        let (flow, size, is_flush) = (ahead.flow, ahead.plan.step, ahead.plan.aligns);
        let skew = flow.and(flow.sub(self.run.from, self.run.to), flow.number((size - 1).into()));
        Self { size, skew: if is_flush { skew } else { flow.number(0) }, is_flush, ..self }
    }

    /// Where step `number` would start if the grid went forwards, and on beyond the run.
    pub fn line(&self, flow: &Flow, number: Value) -> Value {
        flow.add(flow.sub(self.run.from, self.skew), flow.mul(number, flow.number(self.size.into())))
    }

    /// The first iteration of step `number`.
    pub fn start(&self, flow: &Flow, number: Value) -> Value {
        let at = flow.intrinsic("llvm.smax", flow.word, &[self.line(flow, number), self.run.from]);
        self.mirrored(flow, self.before_end(flow, at))
    }

    fn before_end(&self, flow: &Flow, at: Value) -> Value {
        if self.is_flush { at } else { flow.min(at, self.last(flow)) }
    }

    fn last(&self, flow: &Flow) -> Value {
        flow.minus(self.run.to, self.size)
    }

    /// Where a step starts that would start at `at` if the grid went forwards.
    fn mirrored(&self, flow: &Flow, at: Value) -> Value {
        if self.backwards { flow.sub(flow.add(self.run.from, self.last(flow)), at) } else { at }
    }

    /// Visits each step.
    pub fn sweep(&self, flow: &Flow, name: &str, visit: impl FnOnce(Visit)) {
        let (last, zero) = (self.last(flow), flow.number(0));
        let (at, line, number) =
            (flow.var("at", self.run.from), flow.var("line", self.line(flow, zero)), flow.var("number", zero));
        flow.repeat(name, || {
            visit(Visit { at: self.mirrored(flow, flow.get(at)), number: flow.get(number) });
            let again = flow.compare(IntPredicate::NE, flow.get(at), last);
            flow.set(number, flow.plus(flow.get(number), 1));
            flow.set(line, flow.plus(flow.get(line), self.size));
            flow.set(at, self.before_end(flow, flow.get(line)));
            again
        });
    }
}

/// Visits at least `size` iterations in steps of that many, from their start or their end. The first step is the short
/// one. It numbers no steps, and has its first address sooner than a [`Grid`].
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
    let widest = ahead.selection.streams.iter().rev().max_by_key(|stream| stream.step.abs());
    let Some(stream) = widest.filter(|_| ahead.plan.aligns).map(|stream| records::leader(ahead, stream)) else {
        return flow.number(0);
    };
    let (bytes, fields) = (ahead.graph.ty(stream.value).bytes(), ahead.access(stream).fields());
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
