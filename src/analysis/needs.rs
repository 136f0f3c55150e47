//! What can be computed ahead of the original loop, and what that takes.
//!
//! - A *stream* is a load whose address moves by a constant. If every iteration loads it, it can be read up to the
//!   last iteration. Under a *guard*, it can be read between the first and last iterations that pass the guard.
//! - A load that stands still is made once. Unless the next iteration surely makes it, it needs a *witness*: the
//!   original body must have loaded from that very address already.

use super::{Refusal, model::Model};
use crate::expr::{Graph, Id, Node};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The most bytes from one element of a stream to the next.
const WIDEST_STRIDE: u64 = 32;
/// The same where at most half of each record is loaded.
const WIDEST_SPARSE_STRIDE: u64 = 24;
/// The most elements of a stream's own type that fit in its stride.
const MOST_FIELDS: u64 = 8;
/// The deepest nesting of guards.
const MOST_GUARDS: u32 = 4;

/// A load that is widened.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    /// The loaded value.
    pub value: Id,
    /// Its address.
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
    /// Whether the stream is one field of larger records.
    pub fn has_gaps(&self, graph: &Graph) -> bool {
        self.step.unsigned_abs() != u64::from(graph.ty(self.value).bytes())
    }
}

/// A load that stands still.
#[derive(Clone, Copy, Debug)]
pub struct Scalar {
    /// The loaded value.
    pub value: Id,
    /// Whether the original body must have loaded from the address first.
    pub needs_witness: bool,
}

/// Everything that some expressions are computed from.
#[derive(Default)]
pub struct Needs {
    /// The nodes, guards included.
    pub nodes: BTreeSet<Id>,
    /// The streams.
    pub streams: Vec<Stream>,
    /// The loads that stand still, in an order in which they can be made.
    pub scalars: Vec<Scalar>,
    /// The streams' guards. Each uses only streams whose guards come before it.
    pub guards: Vec<Id>,
}

/// Answers whether expressions can be computed ahead.
pub struct Availability<'m> {
    /// The loop.
    pub model: &'m Model,
    /// Guards that may not be used.
    pub banned: Vec<Id>,
}

impl Availability<'_> {
    /// What it takes to compute `roots`, or why they cannot be.
    pub fn gather(&self, graph: &Graph, roots: impl IntoIterator<Item = Id>) -> Result<Needs, Refusal> {
        let mut needs = Needs::default();
        self.extend(graph, roots, &mut needs, MOST_GUARDS)?;
        needs.scalars.sort_by_key(|scalar| scalar.value);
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
            if graph.loosely_rounded.contains(&id) {
                return Err(Refusal::Rounding);
            }
            if !(1..=64).contains(&graph.ty(id).bits()) || graph.ty(id).lanes().is_some() {
                return Err(Refusal::Operation(format!("the type {}", graph.ty(id))));
            }
            match *graph.node(id) {
                Node::Opaque(instruction, _) => return Err(Refusal::Operation(instruction.describe())),
                Node::Load(address) if graph.moves(address) => {
                    let stream = self.stream(graph, id, address)?;
                    if stream.guard != Graph::TRUE && !needs.guards.contains(&stream.guard) {
                        self.extend(
                            graph,
                            [stream.guard],
                            needs,
                            depth.checked_sub(1).ok_or(Refusal::ConditionalLoad)?,
                        )?;
                        needs.guards.push(stream.guard);
                    }
                    needs.streams.push(stream);
                }
                Node::State(_) if self.model.is_phi(id) => {}
                Node::Load(_) | Node::State(_) => {
                    let read = self.model.read(id).ok_or(Refusal::ConditionalLoad)?;
                    self.extend(graph, [read.address], needs, depth)?;
                    // A store earlier in the iteration could change where a loaded address points.
                    let needs_witness = read.surely != Graph::TRUE || self.model.loads(graph, read.address);
                    needs.scalars.push(Scalar { value: id, needs_witness });
                }
                Node::Affine(_) if graph.as_counter(id).is_some() && self.model.step(graph, id).is_none() => {
                    return Err(Refusal::Layout);
                }
                Node::Invariant(_) | Node::Affine(_) | Node::Apply(..) => {}
            }
            needs.nodes.insert(id);
        }
        Ok(())
    }

    fn stream(&self, graph: &Graph, value: Id, address: Id) -> Result<Stream, Refusal> {
        let step = self.model.step(graph, address).ok_or(Refusal::Gather)?;
        let (ty, stride) = (graph.ty(value), step.unsigned_abs());
        if !(ty.is_lane() || ty.is_pointer()) || stride % u64::from(ty.bytes()) != 0 {
            return Err(Refusal::Layout);
        }
        let neighbours = self
            .model
            .reads
            .iter()
            .filter_map(|read| graph.as_counter(address)?.distance_to(graph.as_counter(read.address)?));
        let is_sparse =
            stride > WIDEST_SPARSE_STRIDE && neighbours.count() as u64 * u64::from(ty.bytes()) * 2 <= stride;
        if is_sparse || stride > WIDEST_STRIDE || stride / u64::from(ty.bytes()) > MOST_FIELDS {
            return Err(Refusal::Stride(stride));
        }
        let read = self.model.read(value).ok_or(Refusal::ConditionalLoad)?;
        let (guard, follows_exit) = (read.when, read.surely != read.when);
        if guard != Graph::TRUE && (graph.states(guard) != 0 || follows_exit || self.banned.contains(&guard)) {
            return Err(Refusal::ConditionalLoad);
        }
        Ok(Stream { value, address, step, guard, follows_exit, alignment: read.alignment() })
    }
}

/// A guard outside which an iteration may still be `active`, or add or store something.
pub fn leaky_guard(graph: &mut Graph, model: &Model, needs: &Needs, active: Id) -> Option<Id> {
    needs.guards.iter().copied().find(|&guard| {
        let adds = model.sums.iter().map(|sum| may_be_nonzero(graph, sum.addend)).collect::<Vec<_>>();
        let matters = graph.any(adds.into_iter().chain([active, Graph::truth(!model.fills.is_empty())]));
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
