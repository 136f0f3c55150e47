//! What can be computed ahead of the original loop, and what that takes.
//!
//! - A *stream* is a load whose address moves by a constant. If every iteration loads it, it can be read up to the
//!   last iteration. Under a *guard*, it can be read between the first and last iterations that pass the guard.
//! - A *gather* is any other load that moves. It is made lane by lane, only where the original makes it.
//! - A load that stands still is made once. Unless the next iteration surely makes it, it needs a *witness*: the
//!   original body must have loaded from that very address already.

use crate::loops::graph::{Graph, Id, Node, Row};
use crate::loops::model::Model;
use crate::vector::{Access, Refusal};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// The deepest nesting of guards.
const MOST_GUARDS: u32 = 4;

/// A load that is widened.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub value: Id,
    pub address: Id,
    /// Bytes from one iteration to the next.
    pub step: i64,
    /// When the original loads it.
    pub guard: Id,
    /// Whether an exit can be taken in front of the load.
    pub follows_exit: bool,
    /// The alignment of each element.
    pub alignment: u32,
}

impl Stream {
    /// How a vector of it is loaded.
    pub fn access(&self, graph: &Graph, lanes: u32) -> Access {
        Access::strided(graph.ty(self.value), lanes, self.step.unsigned_abs())
    }

    /// Whether the stream is one field of larger records.
    pub fn has_gaps(&self, graph: &Graph) -> bool {
        self.step.unsigned_abs() != u64::from(graph.ty(self.value).bytes())
    }
}

/// Everything that some expressions are computed from.
#[derive(Default)]
pub struct Needs {
    /// The nodes, guards included.
    pub nodes: BTreeSet<Id>,
    pub streams: Vec<Stream>,
    /// The loads that are gathered.
    pub gathers: Vec<Id>,
    /// The loads that stand still, each with whether it needs a witness, in an order in which they can be made.
    pub scalars: BTreeMap<Id, bool>,
    /// The streams' guards. Each uses only streams whose guards come before it.
    pub guards: Vec<Id>,
}

/// Answers whether expressions can be computed ahead.
pub struct Availability<'m> {
    pub model: &'m Model,
    /// Streams that the plan finds too costly.
    pub costly: &'m [Id],
    /// Whether those, and loads through computed addresses, may be gathered.
    pub may_gather: bool,
    /// Guards that may not be used.
    pub banned: Vec<Id>,
}

impl<'m> Availability<'m> {
    /// With no guard banned.
    pub fn new(model: &'m Model, costly: &'m [Id], may_gather: bool) -> Self {
        Self { model, costly, may_gather, banned: Vec::new() }
    }

    /// What it takes to compute `roots`, or why they cannot be.
    pub fn gather(&self, graph: &Graph, roots: impl IntoIterator<Item = Id>) -> Result<Needs, Refusal> {
        let mut needs = Needs::default();
        self.extend(graph, roots, &mut needs, MOST_GUARDS)?;
        Ok(needs)
    }

    fn extend(
        &self,
        graph: &Graph,
        roots: impl IntoIterator<Item = Id>,
        needs: &mut Needs,
        depth: u32,
    ) -> Result<(), Refusal> {
        for id in graph.cone(roots) {
            if needs.nodes.contains(&id) {
                continue;
            }
            if graph.loosely_rounded.contains(&id) && !graph.is_rounded_row(id) {
                return Err(Refusal::Rounding);
            }
            if !(1..=64).contains(&graph.ty(id).bits()) || graph.ty(id).lanes().is_some() {
                return Err(Refusal::Operation(format!("the type {}", graph.ty(id))));
            }
            match *graph.node(id) {
                Node::Opaque(instruction, _) => return Err(Refusal::Operation(instruction.describe())),
                Node::Inner(_) => return Err(Refusal::InnerLoop),
                Node::Load(address) if graph.moves(address) => match self.stream(graph, id, address) {
                    Ok(stream) => {
                        self.add_guard(graph, stream.guard, needs, depth)?;
                        needs.streams.push(stream);
                    }
                    Err(Refusal::Gather | Refusal::Stride(_))
                        if self.may_gather && self.is_gatherable(graph, id, needs) =>
                    {
                        let guard = self.model.read(id).map(|read| read.when);
                        self.extend(graph, guard, needs, depth.checked_sub(1).ok_or(Refusal::ConditionalLoad)?)?;
                        needs.gathers.push(id);
                    }
                    Err(refusal) => return Err(refusal),
                },
                Node::Bit(_) if self.model.read(id).is_none_or(|read| read.surely != Graph::TRUE) => {
                    return Err(Refusal::ConditionalLoad);
                }
                Node::State(_) if self.model.is_phi(id) => {}
                Node::Load(_) | Node::State(_) => {
                    let read = self.model.read(id).ok_or(Refusal::ConditionalLoad)?;
                    self.extend(graph, [read.address], needs, depth)?;
                    // A store earlier in the iteration could change where a loaded address points.
                    let needs_witness = read.surely != Graph::TRUE || self.model.loads(graph, read.address);
                    needs.scalars.insert(id, needs_witness);
                }
                Node::Affine(_) if graph.as_counter(id).is_some() && self.model.step(graph, id).is_none() => {
                    return Err(Refusal::Layout);
                }
                Node::Row(.., ref operands)
                    if graph.cone(operands.iter().copied()).iter().any(|&part| graph.is_row(part)) =>
                {
                    return Err(Refusal::Gather);
                }
                Node::Row(.., ref operands) => {
                    // Its addresses are followed one by one, in the iterations that read it.
                    let when = operands[Row::WHEN];
                    let is_unread = |&part: &Id| {
                        self.is_guarded(graph, part) && self.model.read(part).is_some_and(|read| read.surely != when)
                    };
                    if graph.states(when) != 0
                        || self.banned.contains(&when)
                        || graph.cone(operands[Row::INPUTS..].to_vec()).iter().any(is_unread)
                    {
                        return Err(Refusal::ConditionalLoad);
                    }
                    self.add_guard(graph, when, needs, depth)?;
                }
                Node::Invariant(_) | Node::Affine(_) | Node::Apply(..) | Node::List(..) | Node::Bit(_) => {}
            }
            needs.nodes.insert(id);
        }
        Ok(())
    }

    fn add_guard(&self, graph: &Graph, guard: Id, needs: &mut Needs, depth: u32) -> Result<(), Refusal> {
        if guard != Graph::TRUE && !needs.guards.contains(&guard) {
            self.extend(graph, [guard], needs, depth.checked_sub(1).ok_or(Refusal::ConditionalLoad)?)?;
            needs.guards.push(guard);
        }
        Ok(())
    }

    /// Whether the original's address and condition for a load can be had in each lane. An address is computed from
    /// scalars, in all lanes.
    fn is_gatherable(&self, graph: &Graph, load: Id, needs: &Needs) -> bool {
        let Some(read) = self.model.read(load) else { return false };
        let is_plain = |&id: &Id| match graph.node(id) {
            Node::Row(..) | Node::Bit(_) => false,
            _ => !(needs.gathers.contains(&id) && self.is_guarded(graph, id)),
        };
        let is_free = graph.states(read.when) | graph.states(read.address) == 0 && read.when == read.surely;
        is_free && graph.ty(load).is_lane() && graph.cone([read.address]).iter().all(is_plain)
    }

    fn is_guarded(&self, graph: &Graph, id: Id) -> bool {
        graph.moves(id) && self.model.read(id).is_some_and(|read| read.surely != Graph::TRUE)
    }

    fn stream(&self, graph: &Graph, value: Id, address: Id) -> Result<Stream, Refusal> {
        let step = self.model.step(graph, address).ok_or(Refusal::Gather)?;
        let (ty, stride) = (graph.ty(value), step.unsigned_abs());
        if !(ty.is_lane() || ty.is_pointer()) || stride % u64::from(ty.bytes()) != 0 {
            return Err(Refusal::Layout);
        }
        if self.costly.contains(&value) {
            return Err(Refusal::Stride(stride));
        }
        let read = self.model.read(value).ok_or(Refusal::ConditionalLoad)?;
        let (guard, follows_exit) = (read.when, read.surely != read.when);
        // Work may have kept the iteration before from loading it.
        let is_unsure = graph.states(guard) != 0 || follows_exit || self.banned.contains(&guard);
        if guard != Graph::TRUE && is_unsure || follows_exit && graph.has_work {
            return Err(Refusal::ConditionalLoad);
        }
        Ok(Stream { value, address, step, guard, follows_exit, alignment: read.alignment() })
    }
}

/// A guard outside which an iteration may still be `active`, or add or store something.
pub fn leaky_guard(graph: &mut Graph, model: &Model, needs: &Needs, active: Id) -> Option<Id> {
    needs.guards.iter().copied().find(|&guard| {
        let adds = model.sums.iter().map(|sum| may_be_nonzero(graph, sum.addend)).collect::<Vec<_>>();
        let matters = graph.any(adds.into_iter().chain([active]).chain(model.fills.iter().map(|fill| fill.when)));
        !graph.implies(matters, guard)
    })
}

fn may_be_nonzero(graph: &mut Graph, integer: Id) -> Id {
    let mut answers: FxHashMap<Id, Id> = FxHashMap::default();
    for id in graph.arms(integer) {
        let answer = match graph.as_select(id) {
            Some((condition, yes, no)) => graph.select(condition, answers[&yes], answers[&no]),
            None => Graph::truth(graph.as_constant(id) != Some(0)),
        };
        answers.insert(id, answer);
    }
    answers[&integer]
}
