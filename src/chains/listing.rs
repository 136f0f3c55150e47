//! One block, numbered: where each instruction stands, and which bytes each load and store touches.

use crate::llvm::{Block, Opcode, Scev, Type, Unit, Value};
use crate::vector::{Access, Address};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{cell::OnceCell, iter};

/// The metadata on what this pass has made, fallbacks included, which keeps a second run away.
pub const DONE: &str = "argvec.done";

/// Offsets are kept so small that no sum of a few overflows.
const FARTHEST: u64 = 1 << 48;

/// What is left of an address without its constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Base {
    /// A pointer that has one spelling in the block, so that scalar evolution need not be asked.
    Pointer(Value),
    /// A pointer plus indexes.
    Indexed(Scev),
}

/// An address. Those with equal bases lie at a constant distance.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Place {
    pub base: Base,
    pub offset: i64,
}

impl Place {
    /// The place `bytes` further on, unless that is absurdly far.
    pub fn plus(self, bytes: i64) -> Option<Self> {
        let offset = self.offset.checked_add(bytes).filter(|offset| offset.unsigned_abs() < FARTHEST)?;
        Some(Self { offset, ..self })
    }
}

/// A plain load or store of whole lanes.
#[derive(Clone, Copy, Debug)]
pub struct Element {
    pub instruction: Value,
    pub position: usize,
    pub place: Place,
    /// What is loaded or stored.
    pub value: Value,
    pub bytes: i64,
}

impl Element {
    /// The offset of the first byte.
    pub fn start(&self) -> i64 {
        self.place.offset
    }

    /// The offset behind the last byte.
    pub fn end(&self) -> i64 {
        self.place.offset + self.bytes
    }

    /// Whether two accesses with one base share a byte.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.start() < other.end() && other.start() < self.end()
    }
}

/// The offset of the lowest of some loads.
pub fn lowest(loads: &[Element]) -> i64 {
    loads.iter().map(Element::start).min().unwrap_or(0)
}

/// How they are loaded as one vector.
pub fn as_vector(loads: &[Element]) -> Access {
    let low = lowest(loads);
    let position = |load: &Element| ((load.start() - low) / load.bytes).try_into().unwrap_or(u32::MAX);
    Access::at(loads[0].value.ty(), loads.iter().map(position).collect())
}

/// The address of a load or store.
pub fn pointer_of(access: Value) -> Value {
    access.operand(access.is(Opcode::LLVMStore).into())
}

/// Whether `instruction` was made by this pass.
pub fn is_done(instruction: Value) -> bool {
    instruction.metadata(DONE).is_some()
}

/// The bytes of a type that fills them all.
fn size_of(ty: Type) -> Option<i64> {
    (ty.scalar().is_lane() || ty.scalar().is_pointer())
        .then(|| i64::from(ty.bytes()) * i64::from(ty.lanes().unwrap_or(1)))
}

/// A numbered block.
pub struct Listing<'a> {
    pub unit: &'a Unit,
    pub block: Block,
    pub instructions: Vec<Value>,
    /// The positions of the loads and stores that are no barriers.
    pub accesses: Vec<usize>,
    /// The positions of what no access moves across: calls that touch memory or may not return, volatile and atomic
    /// accesses, and the terminator.
    pub barriers: Vec<usize>,
    /// The positions of barriers and stores.
    pub effects: Vec<usize>,
    positions: FxHashMap<Value, usize>,
    last_slot: Option<usize>,
    only_roots: OnceCell<FxHashSet<Value>>,
}

impl<'a> Listing<'a> {
    /// Numbers `block`.
    pub fn new(unit: &'a Unit, block: Block) -> Self {
        let instructions: Vec<Value> = block.instructions().collect();
        let (mut accesses, mut barriers, mut effects, mut last_slot) = (Vec::new(), Vec::new(), Vec::new(), None);
        for (position, &instruction) in instructions.iter().enumerate() {
            match instruction.opcode() {
                Some(opcode @ (Opcode::LLVMLoad | Opcode::LLVMStore)) if !instruction.is_volatile_or_atomic() => {
                    accesses.push(position);
                    effects.extend((opcode == Opcode::LLVMStore).then_some(position));
                }
                Some(Opcode::LLVMAlloca) => last_slot = Some(position),
                _ if is_barrier(instruction) || position + 1 == instructions.len() => {
                    barriers.push(position);
                    effects.push(position);
                }
                _ => {}
            }
        }
        let positions = instructions.iter().copied().zip(0..).collect();
        Self {
            unit,
            block,
            instructions,
            accesses,
            barriers,
            effects,
            positions,
            last_slot,
            only_roots: OnceCell::new(),
        }
    }

    /// Where `value` stands, if it is an instruction of the block.
    pub fn position(&self, value: Value) -> Option<usize> {
        self.positions.get(&value).copied()
    }

    /// Splits `pointer`.
    pub fn place(&self, pointer: Value) -> Place {
        let (root, offset) = self.unit.strip_offset(pointer);
        let is_indexed = root.is(Opcode::LLVMGetElementPtr) && !self.is_only_root(root);
        let indexed = is_indexed.then(|| self.unit.scev(root)).flatten();
        let place = match indexed.map(|scev| Address::of(self.unit, scev)) {
            Some(address) => Place { base: Base::Indexed(address.base), offset: address.offset }.plus(offset),
            None => Place { base: Base::Pointer(root), offset: 0 }.plus(offset),
        };
        place.filter(|_| root.ty() == pointer.ty()).unwrap_or(Place { base: Base::Pointer(pointer), offset: 0 })
    }

    /// Whether every access to the object of `root` is `root` plus a constant, as to the fields of one element.
    fn is_only_root(&self, root: Value) -> bool {
        let only_roots = self.only_roots.get_or_init(|| {
            let mut roots: FxHashMap<Value, Option<Value>> = FxHashMap::default();
            for &position in &self.accesses {
                let root = self.unit.strip_offset(pointer_of(self.instructions[position])).0;
                roots.entry(self.object_of(root)).or_insert(Some(root)).take_if(|other| *other != root);
            }
            roots.into_values().flatten().collect()
        });
        only_roots.contains(&root)
    }

    /// `pointer` without any offset.
    pub fn object_of(&self, pointer: Value) -> Value {
        let inner = |pointer: &Value| pointer.is(Opcode::LLVMGetElementPtr).then(|| pointer.operand(0));
        // Unreachable code may compute an address from itself.
        iter::successors(Some(pointer), inner).take(16).last().unwrap_or(pointer)
    }

    /// `instruction` as an access, if it is one in this block.
    pub fn access(&self, instruction: Value) -> Option<Element> {
        let value = match instruction.opcode()? {
            Opcode::LLVMLoad => instruction,
            Opcode::LLVMStore => instruction.operand(0),
            _ => return None,
        };
        let (position, bytes, pointer) = (self.position(instruction)?, size_of(value.ty())?, pointer_of(instruction));
        let is_plain = !instruction.is_volatile_or_atomic() && instruction.metadata("nontemporal").is_none();
        (is_plain && pointer.ty().is_pointer()).then(|| Element {
            instruction,
            position,
            place: self.place(pointer),
            value,
            bytes,
        })
    }

    /// The first position from which no effect lies in front of `position`.
    pub fn unchanged_since(&self, position: usize) -> usize {
        let earlier = self.effects.partition_point(|&effect| effect < position);
        earlier.checked_sub(1).map_or(0, |last| self.effects[last] + 1)
    }

    /// Whether `value` can be used in front of the instruction at `position`.
    pub fn is_available(&self, value: Value, position: usize) -> bool {
        match self.position(value) {
            Some(defined) => defined < position,
            None => value.opcode().is_none() || self.unit.dominates(value, self.instructions[position]),
        }
    }

    /// Whether the block is a loop of its own.
    pub fn repeats(&self) -> bool {
        self.block.successors().any(|next| next == self.block)
    }

    /// Whether a branch may go in front of `position`. A stack slot behind it would no longer be a static one.
    pub fn can_fork(&self, position: usize) -> bool {
        self.last_slot.is_none_or(|slot| slot < position)
    }
}

fn is_barrier(instruction: Value) -> bool {
    (instruction.has_side_effects() || instruction.reads_memory()) && !instruction.is_hint()
}
