//! Natural loops, dominance and source locations.

use super::ffi::{self, Callback, bridge};
use super::handles::{Block, Location, Loop, Unit, Value};
use std::iter;

/// How many earlier loops scalar evolution may look past.
const HORIZON: u32 = 32;

impl Location {
    bridge! {
        /// The file's name as the compiler was given it.
        pub fn file(self: Location) -> String = ArgvecLocationFile;
        /// The call that its function was inlined at.
        pub fn inlined_at(self: Location) -> Option<Location> = LLVMDILocationGetInlinedAt;
        /// The line, from 1.
        pub fn line(self: Location) -> u32 = LLVMDILocationGetLine;
    }
}

impl Loop {
    bridge! {
        /// Whether no other loop is inside.
        pub fn is_innermost(self: Loop) -> bool = ArgvecLoopIsInnermost;
        /// Whether `block` is part of the loop.
        pub fn contains(self: Loop, block: Block) -> bool = ArgvecLoopContains;
        /// The loops right inside it.
        pub fn inner_loops(self: Loop) -> Vec<Loop> = ArgvecInnerLoops;
        /// The loop around it.
        pub fn parent(self: Loop) -> Option<Loop> = ArgvecParentLoop;
        /// The block that every iteration starts in.
        pub fn header(self: Loop) -> Block = ArgvecLoopHeader;
        /// The only block with a back edge.
        pub fn latch(self: Loop) -> Option<Block> = ArgvecLoopLatch;
        /// The only block that enters the loop, if it goes nowhere else.
        pub fn preheader(self: Loop) -> Option<Block> = ArgvecLoopPreheader;
        /// Where the loop starts in the source.
        pub fn location(self: Loop) -> Option<Location> = ArgvecLoopLocation;
        fn block(self: Loop, index: usize) -> Option<Block> = ArgvecLoopBlock;
        fn read_property(self: Loop, name: &str, value: &mut u64) -> bool = ArgvecLoopProperty;
    }

    /// Its blocks in no useful order, each at no cost.
    pub fn blocks(self) -> impl Iterator<Item = Block> {
        (0..).map_while(move |index| self.block(index))
    }

    /// Whether `value` is an instruction of the loop.
    pub fn defines(self, value: Value) -> bool {
        value.block().is_some_and(|block| self.contains(block))
    }

    /// The value of a property in the loop's metadata, or 1 if it has none.
    pub fn property(self, name: &str) -> Option<u64> {
        let mut value = 0;
        self.read_property(name, &mut value).then_some(value)
    }
}

impl Value {
    bridge! {
        fn add_loop_property(self: Value, name: &str, value: Option<Value>) = ArgvecAddLoopProperty
            if self.block().is_some();
    }

    /// Adds a property without a value to the loop that this branch closes.
    pub fn flag_loop(self, name: &str) {
        self.add_loop_property(name, None);
    }

    /// Adds one with a value.
    pub fn set_loop_property(self, name: &str, value: u32) {
        self.add_loop_property(name, Some(self.ty().int(32).constant(value.into())));
    }

    /// Asks for that loop to start at a multiple of `bytes`.
    pub fn align_loop(self, bytes: u32) {
        self.set_loop_property("llvm.loop.align", bytes);
    }
}

impl Unit {
    bridge! {
        /// Every loop, outer before inner, in program order.
        pub fn loops(self: &Unit) -> Vec<Loop> = ArgvecLoops;
        /// A loop's blocks in reverse post-order.
        pub fn loop_blocks(self: &Unit, subject: Loop) -> Vec<Block> = ArgvecLoopBlocks;
        /// Whether a path leads from the function's entry to `block`.
        pub fn is_reachable(self: &Unit, block: Block) -> bool = ArgvecIsReachable;
        /// The last block that every path to `block` passes.
        pub fn immediate_dominator(self: &Unit, block: Block) -> Option<Block> = ArgvecImmediateDominator;
        /// Whether `definition` is computed on every path to the instruction `user`.
        pub fn dominates(self: &Unit, definition: Value, user: Value) -> bool = ArgvecDominates
            if definition.block().is_some() && user.block().is_some();
        /// Gives a loop a preheader and exits of its own where possible, and routes outside uses through exit phis.
        pub fn simplify_loop(self: &Unit, subject: Loop) = ArgvecSimplifyLoop if self.pending.borrow().has_changed;
        fn loop_of(self: &Unit, block: Block) -> Option<Loop> = ArgvecLoopOf;
        fn loop_before(self: &Unit, subject: Loop, skipped: u32) -> Option<Loop> = ArgvecLoopBefore;
        fn with_second_entry(self: &Unit, subject: Loop, run: Callback) = ArgvecWithSecondEntry;
    }

    /// The loops around `block`, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> + use<> {
        iter::successors(self.loop_of(block), |inner| inner.parent())
    }

    /// Runs an analysis of `subject` with a limited view backwards, which keeps a long row of loops linear.
    ///
    /// For each loop, scalar evolution collects the condition of every branch that leads there, and climbs over earlier
    /// loops to do so. It stops at a loop with two entries, so one distant loop gets a second that is never taken.
    /// Knowing fewer conditions is safe. Hiding that loop from `LoopInfo` would not be: scalar evolution relies on
    /// finding a loop around every recurrence.
    pub fn within_horizon<T>(&self, subject: Loop, analysis: impl FnOnce() -> T) -> T {
        match self.loop_before(subject, HORIZON) {
            Some(distant) => ffi::call_back(|callback| self.with_second_entry(distant, callback), |_| analysis()),
            None => analysis(),
        }
    }
}
