//! What reading a nest finds beside its graph: its facts, hazards, loads and stores.

use super::graph::{Form, Level};
use super::hazards::{Cause, Hazard};
use super::polynomial::Id;
use crate::llvm::{Block, Type, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// A condition and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact {
    pub condition: Id,
    pub holds: bool,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub struct Reference {
    pub instruction: Value,
    pub address: Id,
    pub ty: Type,
}

/// An address that stays the same during an outer iteration, and that is stored to.
#[derive(Clone, Copy)]
pub struct Cell {
    /// Its first store.
    pub store: Reference,
    pub value: Id,
    /// Whether it has been stored to.
    pub is_written: Id,
}

/// A nest as a graph. A mask of `None` is true in all lanes.
#[derive(Default)]
pub struct Model {
    /// The node of each instruction.
    pub values: FxHashMap<Value, Id>,
    /// The block that ends each turn of each loop. Any other back edge is behind a branch that is assumed.
    pub latches: BTreeMap<Level, Block>,
    /// What keeps each loop going.
    pub repeats: BTreeMap<Level, Fact>,
    /// What keeps the nest from leaving early or skipping an inner loop, in the order of the program.
    pub assumed: Vec<Fact>,
    /// The blocks whose branches those are, each with the successor that it takes.
    pub settled: Vec<(Block, Block)>,
    /// The inner loops that only some iterations enter.
    pub conditional: Vec<Level>,
    pub hazards: Vec<Hazard>,
    /// Each load, with its node.
    pub loads: Vec<(Id, Reference)>,
    pub stores: Vec<Reference>,
    /// The cells at the end of the iteration.
    pub cells: BTreeMap<usize, Cell>,
    /// The cell of each load and store that has one.
    pub cell_of: FxHashMap<Value, usize>,
    /// The values of inner loops that are used behind them.
    pub escaping: Vec<Id>,
    /// The counters among the phis of all loops, and their steps.
    pub counters: FxHashMap<Value, Form>,
}

impl Model {
    /// Whether a hazard may end an inner loop, so that its later turns are not sure.
    pub fn may_break(&self) -> bool {
        self.hazards.iter().any(|own| matches!(own.cause, Cause::Break(_)))
    }
}
