//! How each load fills a vector whose lanes are outer iterations.

use super::demands::{Demand, constant_last, is_boxed};
use super::graph::{Graph, Level, Node, OUTER, Spread, lane_type};
use super::nest::Nest;
use super::polynomial::{Id, Polynomial};
use crate::llvm::Type;
use crate::vector::{Access, Target};
use rustc_hash::FxHashMap;

/// The most elements from one lane to the next at which shuffles of whole vectors are best.
const MOST_FIELDS: i64 = 4;

/// A way to load.
#[derive(Clone, Debug)]
pub enum Way {
    /// All lanes read one address.
    Shared,
    /// They read neighbours, from the highest down if `is_reversed`.
    Contiguous { is_reversed: bool },
    /// They read the field `index` of small records. With `is_whole`, the original reads all the fields.
    Field { fields: u32, index: u32, is_whole: bool },
    /// They read the element `index` of a row, which has been transposed.
    Row { row: usize, index: Polynomial },
    /// Each is loaded alone.
    Alone,
}

/// Neighbouring elements, all of which each lane reads.
#[derive(Debug)]
pub struct Row {
    pub start: Polynomial,
    pub length: Polynomial,
    pub element: Type,
    /// The loop in each turn of which it is another row.
    pub level: Level,
    /// Whether it is read many times there, as a point is for each centroid.
    pub is_reused: bool,
}

/// The ways of all loads of a nest.
#[derive(Default, Debug)]
pub struct Ways {
    pub of: FxHashMap<Id, Way>,
    pub rows: Vec<Row>,
    /// That some strides are one element.
    pub demands: Vec<Demand>,
}

/// A load that may be part of a row: of the element at `offset` bytes from `base`, or of those that a loop walks over.
struct Piece {
    load: Id,
    base: Polynomial,
    offset: i64,
    walker: Option<Level>,
}

impl Way {
    /// How records are loaded and taken apart.
    pub fn access(element: Type, lanes: u32, fields: u32, is_whole: bool) -> Access {
        if is_whole {
            Access::strided(element, lanes, (fields * element.bytes()).into())
        } else {
            Access::at(element, (0..lanes).map(|lane| lane * fields).collect())
        }
    }

    /// Whether one instruction loads only some lanes.
    pub fn can_mask(target: &Target, element: Type) -> bool {
        target.family.handles_masks && target.vector_bits >= 256 && element.bits() >= 32
    }
}

impl Ways {
    pub fn of(nest: &Nest) -> Self {
        let (graph, mut ways, mut pieces) = (&nest.graph, Self::default(), Vec::new());
        let loads = nest.live.iter().filter_map(|&id| match graph[id].node {
            Node::Load { address, mask } if graph[id].spread == Spread::Varying => {
                Some((id, graph.polynomial(address), mask))
            }
            _ => None,
        });
        let loads: Vec<_> = loads.collect();
        // Where no stride is known, it is the outer one that is taken for an element. Otherwise a scan is the way.
        for (id, address, _) in &loads {
            let (level, bytes) = (graph.level_of(address), graph[*id].ty.bytes().into());
            let is_open = |level: Level| graph.step(address, level).constant().is_none();
            let demand = Demand::Within(graph.step(address, OUTER), bytes, bytes);
            if level != OUTER && is_open(OUTER) && is_open(level) && !ways.demands.contains(&demand) {
                let walks = graph.around(level).any(|own| graph.step(address, own).constant() == Some(bytes));
                ways.demands.extend((!walks).then_some(demand));
            }
        }
        for (load, address, mask) in loads {
            let (step, bytes) = (graph.step(&address, OUTER), i64::from(graph[load].ty.bytes()));
            let is_assumed = ways.demands.contains(&Demand::Within(step.clone(), bytes, bytes));
            let fields = step.constant().filter(|step| step % bytes == 0).map(|step| step / bytes);
            let way = match if is_assumed { Some(1) } else { fields } {
                Some(0) => Way::Shared,
                Some(fields @ (1 | -1)) => Way::Contiguous { is_reversed: fields < 0 },
                Some(fields @ 2..=MOST_FIELDS) if mask.is_none() && !nest.target.is_sanitized => {
                    Way::Field { fields: fields as u32, index: 0, is_whole: false }
                }
                _ => Way::Alone,
            };
            let is_plain = mask.is_none() && is_boxed(graph, &address) && !nest.model.may_break();
            pieces.extend(
                Piece::of(nest, load, address).filter(|_| is_plain && matches!(way, Way::Field { .. } | Way::Alone)),
            );
            ways.of.insert(load, way);
        }
        pieces.sort_by_key(|piece| (piece.offset, piece.walker));
        while !pieces.is_empty() {
            ways.join(nest, &mut pieces);
        }
        ways
    }

    /// Makes a row of the first piece and those that continue it.
    fn join(&mut self, Nest { graph, .. }: &Nest, pieces: &mut Vec<Piece>) {
        let (element, base, first) = (graph[pieces[0].load].ty, pieces[0].base.clone(), pieces[0].offset);
        let bytes = i64::from(element.bytes());
        // The elements that it surely has. A walker's last turn adds to them.
        let (mut least, mut walker) = (0, None);
        let continues = |piece: &mut Piece| {
            let (distance, is_alike) =
                (piece.offset.wrapping_sub(first), piece.base == base && graph[piece.load].ty == element);
            let index = distance / bytes;
            let fits = match (walker, piece.walker) {
                (None, None) => index <= least,
                (Some(_), None) => index < least,
                (own, other) => (least - 1..=least).contains(&index) && own.is_none_or(|own| Some(own) == other),
            };
            if is_alike && distance >= 0 && distance % bytes == 0 && fits {
                (least, walker) = (least.max(index + 1), walker.or(piece.walker));
                return true;
            }
            false
        };
        let members: Vec<Piece> = pieces.extract_if(.., continues).collect();
        let (start, level) = (base.clone() + first, graph.level_of(&base));
        let length = walker.map_or(0.into(), |own| last_turn(graph, own)) + least;
        for Piece { load, .. } in members {
            let Node::Load { address, .. } = graph[load].node else { continue };
            let index = (graph.polynomial(address) - &start).shifted_right(bytes.ilog2());
            let (Some(index), Some(way)) = (index, self.of.get_mut(&load)) else { continue };
            match (&*way, index.constant()) {
                (&Way::Field { fields, .. }, Some(index)) if walker.is_none() => {
                    let record = index - index % i64::from(fields);
                    *way = if record + i64::from(fields) <= least {
                        Way::Field { fields, index: (index - record) as u32, is_whole: true }
                    } else {
                        way.clone()
                    };
                }
                (Way::Alone, _) if length != 1.into() => *way = Way::Row { row: self.rows.len(), index },
                _ => {}
            }
        }
        if self.of.values().any(|way| matches!(way, Way::Row { row, .. } if *row == self.rows.len())) {
            let is_reused = walker.is_some_and(|own| graph.levels[own].parent != Some(level));
            self.rows.push(Row { start, length, element: lane_type(element), level, is_reused });
        }
    }
}

fn last_turn(graph: &Graph, level: Level) -> Polynomial {
    constant_last(graph, level).map_or(graph.levels[level].last.into(), |last| (last as i64).into())
}

impl Piece {
    fn of(Nest { graph, .. }: &Nest, load: Id, address: Polynomial) -> Option<Self> {
        let (level, bytes) = (graph.level_of(&address), i64::from(graph[load].ty.bytes()));
        let step =
            graph.step(&address, level).constant().filter(|step| level != OUTER && step.checked_abs() == Some(bytes));
        let lowest = step.map_or(address.clone(), |step| {
            address.with(graph.levels[level].turn, if step < 0 { last_turn(graph, level) } else { 0.into() })
        });
        let offset = Some(lowest.constant_term()).filter(|offset| offset.unsigned_abs() < 1 << 32)?;
        Some(Self { load, base: lowest - offset, offset, walker: step.map(|_| level) })
    }
}
