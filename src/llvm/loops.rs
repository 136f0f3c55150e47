//! Natural loops and source locations.

use super::ffi::{self, List, Text};
use super::{Block, Unit, Value};
use inkwell::llvm_sys::{debuginfo::*, prelude::*};
use std::ffi::c_void;

unsafe extern "C" {
    fn ArgvecLoops(unit: &Unit, loops: List);
    fn ArgvecLoopIsInnermost(subject: Loop) -> bool;
    fn ArgvecInnerLoops(subject: Loop, loops: List);
    fn ArgvecLoopBlock(subject: Loop, index: usize) -> LLVMBasicBlockRef;
    fn ArgvecLoopContains(subject: Loop, block: Block) -> bool;
    fn ArgvecLoopHeader(subject: Loop) -> Block;
    fn ArgvecLoopLatch(subject: Loop) -> LLVMBasicBlockRef;
    fn ArgvecLoopPreheader(subject: Loop) -> LLVMBasicBlockRef;
    fn ArgvecLoopLocation(subject: Loop) -> LLVMMetadataRef;
    fn ArgvecLoopBlocks(unit: &Unit, subject: Loop, blocks: List);
    fn ArgvecImmediateDominator(unit: &Unit, block: Block) -> LLVMBasicBlockRef;
    fn ArgvecLoopProperty(subject: Loop, name: Text, value: &mut u64) -> bool;
    fn ArgvecAddLoopProperty(back_edge: Value, name: Text, value: Option<&u32>);
    fn ArgvecCanonicalizeLoop(unit: &Unit, subject: Loop);
}

/// A source location.
#[derive(Clone, Copy, Debug)]
pub struct Location(pub(super) LLVMMetadataRef);

impl Location {
    /// The file's name as the compiler was given it.
    pub fn file(self) -> String {
        let mut size = 0;
        let file = unsafe { LLVMDIScopeGetFile(LLVMDILocationGetScope(self.0)) };
        if file.is_null() {
            return String::new();
        }
        unsafe { ffi::text(LLVMDIFileGetFilename(file, &mut size), size as usize) }.into_owned()
    }

    /// The line, from 1.
    pub fn line(self) -> u32 {
        unsafe { LLVMDILocationGetLine(self.0) }
    }
}

/// A natural loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Loop(pub(super) *mut c_void);

impl Loop {
    /// Whether no other loop is inside.
    pub fn is_innermost(self) -> bool {
        unsafe { ArgvecLoopIsInnermost(self) }
    }

    /// Whether `block` is part of the loop.
    pub fn contains(self, block: Block) -> bool {
        unsafe { ArgvecLoopContains(self, block) }
    }

    /// Its blocks in no useful order, each at no cost.
    pub fn blocks(self) -> impl Iterator<Item = Block> {
        (0..).map_while(move |index| ffi::optional(Block, unsafe { ArgvecLoopBlock(self, index) }))
    }

    /// Whether `value` is an instruction of the loop.
    pub fn defines(self, value: Value) -> bool {
        value.block().is_some_and(|block| self.contains(block))
    }

    /// The loops right inside it.
    pub fn inner_loops(self) -> Vec<Self> {
        ffi::collect(Self, |list| unsafe { ArgvecInnerLoops(self, list) })
    }

    /// The block that every iteration starts in.
    pub fn header(self) -> Block {
        unsafe { ArgvecLoopHeader(self) }
    }

    /// The only block with a back edge.
    pub fn latch(self) -> Option<Block> {
        ffi::optional(Block, unsafe { ArgvecLoopLatch(self) })
    }

    /// The only block that enters the loop, if it goes nowhere else.
    pub fn preheader(self) -> Option<Block> {
        ffi::optional(Block, unsafe { ArgvecLoopPreheader(self) })
    }

    /// Where the loop starts in the source.
    pub fn location(self) -> Option<Location> {
        ffi::optional(Location, unsafe { ArgvecLoopLocation(self) })
    }

    /// The value of a property in the loop's metadata, or 1 if it has none.
    pub fn property(self, name: &str) -> Option<u64> {
        let mut value = 0;
        unsafe { ArgvecLoopProperty(self, name.into(), &mut value) }.then_some(value)
    }
}

impl Value {
    /// Adds a property without a value to the loop that this branch closes.
    pub fn flag_loop(self, name: &str) {
        unsafe { ArgvecAddLoopProperty(self, name.into(), None) }
    }

    /// Asks for the loop that this branch closes to start at a multiple of `bytes`.
    pub fn align_loop(self, bytes: u32) {
        self.set_loop_property("llvm.loop.align", bytes);
    }

    /// Adds a property with a value to the loop that this branch closes.
    pub fn set_loop_property(self, name: &str, value: u32) {
        unsafe { ArgvecAddLoopProperty(self, name.into(), Some(&value)) }
    }
}

impl Unit {
    /// Every loop, outer before inner, in program order.
    pub fn loops(&self) -> Vec<Loop> {
        ffi::collect(Loop, |list| unsafe { ArgvecLoops(self, list) })
    }

    /// A loop's blocks in reverse post-order.
    pub fn loop_blocks(&self, subject: Loop) -> Vec<Block> {
        ffi::collect(Block, |list| unsafe { ArgvecLoopBlocks(self, subject, list) })
    }

    /// The last block that every path to a reachable `block` passes.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        ffi::optional(Block, unsafe { ArgvecImmediateDominator(self, block) })
    }

    /// Gives a loop a preheader and exits of its own where possible, and routes outside uses through exit phis.
    pub fn canonicalize(&self, subject: Loop) {
        self.prepare_to_change();
        unsafe { ArgvecCanonicalizeLoop(self, subject) }
    }
}
