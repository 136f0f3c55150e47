//! Scalar values that are computed alike, as one expression over lanes.

use super::listing::{Base, Element, Listing, as_vector, is_done, pointer_of};
use super::narrow;
use super::node::Node;
use crate::llvm::{Type, Value};
use crate::vector::{Op, rounding};
use rustc_hash::FxHashMap;

/// Lanes are not followed further than this many operations from the root.
const DEEPEST: u32 = 24;
/// Nor once this many operations have been looked at.
const MOST_OPERATIONS: u32 = 96;

/// An expression over lanes.
#[derive(Debug)]
pub struct Tree {
    /// Operands come before their users; the last is the root.
    pub nodes: Vec<Node>,
    /// The scalar instructions that the nodes stand for. One may be listed twice.
    pub members: Vec<Value>,
    /// The root's type.
    pub lane: Type,
    /// Whether the back end may round some member in more than one way.
    pub is_loose: bool,
    /// Whether its 32-bit integers, the root too, are computed in vectors of 16-bit ones.
    pub is_short: bool,
}

impl Tree {
    /// The expression for `lanes`, which have one type. Only loads from position `floor` on are widened.
    pub fn new(listing: &Listing, lanes: &[Value], floor: usize) -> Self {
        let tree =
            Self { nodes: Vec::new(), members: Vec::new(), lane: lanes[0].ty(), is_loose: false, is_short: false };
        let mut growth = Growth { listing, floor, tree, known: FxHashMap::default(), operations: 0 };
        growth.add(lanes.to_vec(), 0);
        Self { is_short: narrow::fits_short(&growth.tree.nodes), ..growth.tree }
    }

    /// The type of a vector's lanes for scalars of type `ty`.
    pub fn lane_for(&self, ty: Type) -> Type {
        if self.is_short && narrow::is_wide(ty) { ty.int(16) } else { ty }
    }

    /// The node that gives the result.
    pub fn root(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    /// The loads of each node that has some.
    pub fn streams(&self) -> impl Iterator<Item = &[Element]> {
        self.nodes.iter().filter_map(|node| if let Node::Loads(loads) = node { Some(&loads[..]) } else { None })
    }

    /// The scalar values that the expression is computed from.
    pub fn inputs(&self) -> impl Iterator<Item = Value> {
        self.nodes.iter().flat_map(|node| match node {
            &Node::Same(value) | &Node::Addresses(value, _) => vec![value],
            Node::Gather(values) => values.clone(),
            Node::Loads(loads) => loads.iter().map(|load| pointer_of(load.instruction)).collect(),
            Node::Constants(_) | Node::Apply { .. } => Vec::new(),
        })
    }

    /// Whether a wide load could read bytes that no lane does.
    pub fn has_gaps(&self) -> bool {
        self.streams().any(|loads| as_vector(loads).reads_gaps())
    }
}

/// The bases that `value` is loaded from, in a fixed order: a cheap sign that two values are computed alike.
pub fn sources(listing: &Listing, value: Value) -> Vec<Base> {
    let (mut bases, mut pending, mut budget) = (Vec::new(), vec![value], 32);
    while let Some(value) = pending.pop().filter(|_| budget > 0) {
        budget -= 1;
        if let Some(load) = listing.access(value) {
            bases.extend((!bases.contains(&load.place.base)).then_some(load.place.base));
        } else if listing.position(value).is_some() {
            pending.extend(Op::of(value).into_iter().flat_map(|(_, operands)| operands));
        }
    }
    bases
}

/// Whether two lists of [`sources`] name the same bases.
pub fn same_sources(first: &[Base], second: &[Base]) -> bool {
    first.len() == second.len() && first.iter().all(|base| second.contains(base))
}

struct Growth<'a> {
    listing: &'a Listing<'a>,
    floor: usize,
    tree: Tree,
    known: FxHashMap<Vec<Value>, usize>,
    operations: u32,
}

impl Growth<'_> {
    fn add(&mut self, lanes: Vec<Value>, depth: u32) -> usize {
        if let Some(&known) = self.known.get(&lanes) {
            return known;
        }
        let node = if lanes.iter().all(|&lane| lane == lanes[0]) {
            Node::Same(lanes[0])
        } else if lanes.iter().all(|lane| lane.constant_bits().is_some()) {
            Node::Constants(lanes.clone())
        } else {
            let node = self.loads(&lanes).or_else(|| self.addresses(&lanes)).or_else(|| self.operation(&lanes, depth));
            node.unwrap_or_else(|| Node::Gather(lanes.clone()))
        };
        self.tree.nodes.push(node);
        self.known.insert(lanes, self.tree.nodes.len() - 1);
        self.tree.nodes.len() - 1
    }

    fn loads(&mut self, lanes: &[Value]) -> Option<Node> {
        let movable = |load: &Element| load.position >= self.floor && !is_done(load.instruction);
        let loads: Vec<Element> =
            lanes.iter().map(|&lane| self.listing.access(lane).filter(movable)).collect::<Option<_>>()?;
        let first = loads[0];
        let fits =
            |load: &Element| load.place.base == first.place.base && (load.start() - first.start()) % first.bytes == 0;
        loads.iter().all(fits).then(|| {
            self.tree.members.extend(lanes);
            Node::Loads(loads)
        })
    }

    fn addresses(&self, lanes: &[Value]) -> Option<Node> {
        let first = lanes[0].ty().is_pointer().then(|| self.listing.place(lanes[0]))?;
        let places = lanes.iter().map(|&lane| self.listing.place(lane));
        let offsets = places.map(|place| (place.base == first.base).then_some(place.offset - first.offset));
        Some(Node::Addresses(lanes[0], offsets.collect::<Option<_>>()?))
    }

    fn operation(&mut self, lanes: &[Value], depth: u32) -> Option<Node> {
        self.operations += 1;
        if depth == DEEPEST || self.operations > MOST_OPERATIONS {
            return None;
        }
        let parts: Vec<Option<(Op, Vec<Value>)>> =
            lanes.iter().map(|&lane| self.listing.position(lane).and_then(|_| Op::of(lane))).collect();
        // Simplification spoils lanes whose constant is 0, 1 or a power of two, which the last two seldom both are.
        let mut models: Vec<usize> = (0..lanes.len()).rev().take(2).collect();
        models.sort_by_key(|&model| matches!(parts[model], Some((Op::Or | Op::Shl, _))));
        let (model, rows) = models.into_iter().find_map(|model| {
            let (op, operands) = parts[model].as_ref()?;
            let rows = lanes.iter().zip(&parts).map(|(&lane, part)| self.row(lane, part.as_ref(), *op, operands));
            Some((model, rows.collect::<Option<Vec<_>>>()?))
        })?;
        let op = parts[model].as_ref()?.0;
        for (&lane, row) in lanes.iter().zip(&rows) {
            if row[0] != lane {
                self.tree.members.push(lane);
                self.tree.is_loose |= rounding::is_loose(self.listing.unit, lane, op);
            }
        }
        let columns = (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect());
        let operands = columns.map(|column| self.add(column, depth + 1)).collect();
        Some(Node::Apply { op, sample: lanes[model], operands })
    }

    /// The operands for which `op` gives `lane`, in the order of `model`'s.
    fn row(&self, lane: Value, part: Option<&(Op, Vec<Value>)>, op: Op, model: &[Value]) -> Option<Vec<Value>> {
        let ty = lane.ty();
        let by_constant = model.len() == 2 && model[1].constant_bits().is_some();
        let row = match (part, op) {
            (Some((own, operands)), _) if *own == op || op == Op::Add && lane.is_disjoint_or() => {
                let mut row = operands.clone();
                let exchanges = lane.is_commutative()
                    && !(self.resembles(row[0], model[0]) && self.resembles(row[1], model[1]))
                    && self.resembles(row[0], model[1])
                    && self.resembles(row[1], model[0]);
                if exchanges {
                    row.swap(0, 1);
                }
                row
            }
            (Some((Op::Compare(order, outcomes), operands)), _) if op == Op::Compare(*order, outcomes.swapped()) => {
                vec![operands[1], operands[0]]
            }
            _ if !by_constant => return None,
            (Some((Op::Shl, operands)), Op::Mul) => {
                let count = operands[1].constant_bits().filter(|&count| count < ty.bits().into())?;
                vec![operands[0], ty.constant(1 << count)]
            }
            _ if !self.shares_sources(lane, model[0]) => return None,
            (_, Op::Add | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr) => vec![lane, ty.zero()],
            (_, Op::Mul) => vec![lane, ty.constant(1)],
            (_, Op::And) => vec![lane, ty.constant(u64::MAX)],
            _ => return None,
        };
        row.iter().zip(model).all(|(own, model)| own.ty() == model.ty()).then_some(row)
    }

    fn resembles(&self, first: Value, second: Value) -> bool {
        first == second
            || first.opcode() == second.opcode()
                && first.constant_bits().is_some() == second.constant_bits().is_some()
                && self.shares_sources(first, second)
    }

    fn shares_sources(&self, first: Value, second: Value) -> bool {
        same_sources(&sources(self.listing, first), &sources(self.listing, second))
    }
}
