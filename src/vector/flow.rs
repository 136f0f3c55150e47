//! Variables, labels and loops, so that emitting code reads like the code it emits.

use crate::llvm::{Block, Builder, IntPredicate, Location, Opcode, Type, Unit, Value};
use std::cell::{Cell, RefCell};
use std::ops::Deref;

/// The loop property that keeps a second run away.
pub const REWRITTEN: &str = "llvm.loop.argvec.rewritten";

/// A mutable value. It is a stack slot until [`Flow::finish`].
#[derive(Clone, Copy)]
pub struct Var {
    slot: Value,
    ty: Type,
}

/// A builder for a new region of blocks.
pub struct Flow<'u> {
    pub unit: &'u Unit,
    builder: Builder,
    slots: Builder,
    /// New blocks go in front of this one.
    anchor: Block,
    vars: RefCell<Vec<Var>>,
    blocks: RefCell<Vec<Block>>,
    /// Whether the current block still lacks its terminator.
    open: Cell<bool>,
}

impl Deref for Flow<'_> {
    type Target = Builder;
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl<'u> Flow<'u> {
    /// Replaces the terminator of `block` by what is built next. New blocks go in front of `anchor`.
    pub fn replacing_exit_of(unit: &'u Unit, block: Block, anchor: Block, location: Option<Location>) -> Self {
        unit.erase(block.terminator());
        Self::starting_in(unit, block, anchor, location)
    }

    /// A region that nothing leads into. Its blocks go in front of `anchor`.
    pub fn apart(unit: &'u Unit, anchor: Block, location: Option<Location>) -> Self {
        Self::starting_in(unit, anchor.insert_before("argvec.entry"), anchor, location)
    }

    fn starting_in(unit: &'u Unit, block: Block, anchor: Block, location: Option<Location>) -> Self {
        let [builder, slots] = [location, None].map(|location| Builder::before(anchor.terminator(), location));
        builder.move_to_end(block);
        Self {
            unit,
            builder,
            slots,
            anchor,
            vars: RefCell::default(),
            blocks: RefCell::new(vec![block]),
            open: Cell::new(true),
        }
    }

    /// Declares a variable.
    pub fn var(&self, name: &str, value: Value) -> Var {
        self.slots.move_to_start(self.anchor.function_entry());
        let var = Var { slot: self.slots.slot(value.ty(), name), ty: value.ty() };
        self.vars.borrow_mut().push(var);
        self.set(var, value);
        var
    }

    /// Reads a variable.
    pub fn get(&self, var: Var) -> Value {
        self.load(var.ty, var.slot, 1)
    }

    /// Assigns a variable.
    pub fn set(&self, var: Var, value: Value) {
        self.store(value, var.slot, 1);
    }

    /// A block to jump to, which must later be placed.
    pub fn label(&self, name: &str) -> Block {
        let label = self.anchor.insert_before(&format!("argvec.{name}"));
        self.blocks.borrow_mut().push(label);
        label
    }

    /// Copies blocks into the region.
    pub fn copy(&self, blocks: &[Block]) -> Vec<Block> {
        let copies = self.anchor.clone_before(blocks);
        self.blocks.borrow_mut().extend(&copies);
        copies
    }

    /// Goes on at `label`, which the code so far falls through to.
    pub fn place(&self, label: Block) {
        if self.open.get() {
            self.jump(label);
        }
        label.move_before(self.anchor);
        self.move_to_end(label);
        self.open.set(true);
    }

    /// Jumps. Returns the branch.
    pub fn goto(&self, label: Block) -> Value {
        self.open.set(false);
        self.jump(label)
    }

    /// Marks this point as never reached.
    pub fn dead_end(&self) {
        self.unreachable();
        self.open.set(false);
    }

    /// Jumps if `condition` holds, and otherwise goes on. Returns the branch.
    pub fn goto_if(&self, condition: Value, label: Block) -> Value {
        let otherwise = self.label("else");
        let branch = self.branch(condition, label, otherwise);
        self.move_to_end(otherwise);
        branch
    }

    /// Goes on if `condition` holds, and otherwise jumps.
    pub fn goto_unless(&self, condition: Value, label: Block) {
        let then = self.label("then");
        self.branch(condition, then, label);
        self.move_to_end(then);
    }

    /// `if (condition) then();`
    pub fn when(&self, condition: Value, then: impl FnOnce()) {
        let done = self.label("endif");
        self.goto_unless(condition, done);
        then();
        self.place(done);
    }

    /// `if (condition) then(); else otherwise();`
    pub fn either(&self, condition: Value, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let done = self.label("endif");
        self.when(condition, || {
            then();
            self.goto(done);
        });
        otherwise();
        self.place(done);
    }

    /// `do {} while (body());` as a loop that later passes leave as it is.
    pub fn repeat(&self, name: &str, body: impl FnOnce() -> Value) {
        self.repeat_unrollable(name, body).flag_loop("llvm.loop.unroll.disable");
    }

    /// The same loop, which LLVM may unroll. Returns the back edge.
    pub fn repeat_unrollable(&self, name: &str, body: impl FnOnce() -> Value) -> Value {
        let top = self.label(name);
        self.place(top);
        let again = body();
        let back_edge = self.goto_if(again, top);
        seal(back_edge);
        back_edge
    }

    /// `value + count`.
    pub fn plus(&self, value: Value, count: impl Into<i64>) -> Value {
        self.add(value, value.ty().constant(count.into() as u64))
    }

    /// `value - count`.
    pub fn minus(&self, value: Value, count: impl Into<i64>) -> Value {
        self.plus(value, -count.into())
    }

    /// `value / divisor`, unsigned.
    pub fn divide(&self, value: Value, divisor: impl Into<u64>) -> Value {
        self.binary(Opcode::LLVMUDiv, value, value.ty().constant(divisor.into()))
    }

    /// The greatest multiple of `unit` that is not above `value`.
    pub fn round_down(&self, value: Value, unit: u32) -> Value {
        if unit.is_power_of_two() {
            return self.and(value, self.number(-i64::from(unit)));
        }
        self.mul(self.divide(value, unit), self.number(unit.into()))
    }

    /// `left < right`, unsigned.
    pub fn below(&self, left: Value, right: Value) -> Value {
        self.compare(IntPredicate::ULT, left, right)
    }

    /// Whether fewer than `count` iterations lie in `from..to`.
    pub fn fewer(&self, from: Value, to: Value, count: u32) -> Value {
        self.below(self.sub(to, from), self.number(count.into()))
    }

    /// The unsigned minimum.
    pub fn min(&self, left: Value, right: Value) -> Value {
        self.intrinsic("llvm.umin", left.ty(), &[left, right])
    }

    /// The unsigned maximum.
    pub fn max(&self, left: Value, right: Value) -> Value {
        self.intrinsic("llvm.umax", left.ty(), &[left, right])
    }

    /// `left - right`, or 0 if that is negative.
    pub fn excess(&self, left: Value, right: Value) -> Value {
        self.intrinsic("llvm.usub.sat", left.ty(), &[left, right])
    }

    /// Whether any lane of a mask is set.
    pub fn any(&self, mask: Value) -> Value {
        let bits = self.lane_bits(mask);
        self.compare(IntPredicate::NE, bits, bits.ty().zero())
    }

    /// A mask as an integer, the first lane in the lowest bit.
    pub fn lane_bits(&self, mask: Value) -> Value {
        self.bitcast(mask, self.word.int(mask.ty().lanes().unwrap_or(1)))
    }

    /// Has the variables become SSA values. Returns the region's blocks.
    pub fn finish(self) -> Vec<Block> {
        self.unit.promote(self.vars.into_inner().into_iter().map(|var| var.slot));
        self.blocks.into_inner()
    }
}

/// Keeps this pass and LLVM's vectorizer away from the loop that `back_edge` closes.
pub fn seal(back_edge: Value) {
    back_edge.flag_loop(REWRITTEN);
    back_edge.set_loop_property("llvm.loop.isvectorized", 1);
}
