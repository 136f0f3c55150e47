//! Builds instructions. None gets a flag that could make it poison; constants fold.

use super::ffi::{Argument, bridge, plain};
use super::handles::{Block, Location, Type, Value};
use super::unit::is_intrinsic;
use inkwell::llvm_sys::LLVMOpcode::{self as Opcode, *};
use inkwell::llvm_sys::{LLVMIntPredicate, LLVMRealPredicate, prelude::LLVMBuilderRef};
use inkwell::{FloatPredicate, IntPredicate};
use std::cell::Cell;

/// An insertion point, and the source location that new instructions get.
pub struct Builder {
    raw: LLVMBuilderRef,
    location: Cell<Option<Location>>,
    /// `i64`, the type of offsets and counts.
    pub word: Type,
}
plain!(LLVMBuilderRef);

impl Argument for &Builder {
    type Raw = LLVMBuilderRef;
    fn raw(self) -> LLVMBuilderRef {
        self.raw
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: the builder is this value's own.
        unsafe { inkwell::llvm_sys::core::LLVMDisposeBuilder(self.raw) }
    }
}

/// Defines a method for each of some binary operators.
macro_rules! operators {
    ($($name:ident = $opcode:ident),*) => {$(
        #[doc = concat!("LLVM's `", stringify!($name), "`.")]
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.binary($opcode, left, right)
        }
    )*};
}

impl Builder {
    bridge! {
        /// The block being built.
        pub fn block(self: &Builder) -> Block = LLVMGetInsertBlock;
        /// A binary operator.
        pub fn binary(self: &Builder, opcode: Opcode, left: Value, right: Value) -> Value = LLVMBuildBinOp[c""]
            if left.ty() == right.ty();
        /// Bitwise complement.
        pub fn not(self: &Builder, value: Value) -> Value = LLVMBuildNot[c""] if value.ty().scalar().is_int();
        /// Float negation.
        pub fn negate_float(self: &Builder, value: Value) -> Value = LLVMBuildFNeg[c""]
            if value.ty().scalar().is_float();
        /// `condition ? yes : no`.
        pub fn select(self: &Builder, condition: Value, yes: Value, no: Value) -> Value = LLVMBuildSelect[c""]
            if condition.ty().scalar().is_bool() && yes.ty() == no.ty();
        /// A cast.
        pub fn cast(self: &Builder, opcode: Opcode, value: Value, to: Type) -> Value = LLVMBuildCast[c""]
            if value.ty() == to || can_cast(opcode, value.ty(), to);
        /// Calls an intrinsic by its name without overload suffixes.
        pub fn intrinsic(self: &Builder, name: &str, result: Type, arguments: &[Value]) -> Value = ArgvecBuildIntrinsic
            if is_intrinsic(name);
        /// `pointer` plus `bytes`, which may leave the object.
        pub fn offset(self: &Builder, pointer: Value, bytes: Value) -> Value = ArgvecBuildOffset
            if pointer.ty().scalar().is_pointer() && bytes.ty().scalar().is_int();
        /// A stack slot.
        pub fn slot(self: &Builder, ty: Type, name: &str) -> Value = ArgvecBuildSlot;
        /// A load.
        pub fn load(self: &Builder, ty: Type, address: Value, alignment: u32) -> Value = ArgvecBuildLoad
            if alignment.is_power_of_two();
        /// A store.
        pub fn store(self: &Builder, value: Value, address: Value, alignment: u32) -> Value = ArgvecBuildStore
            if alignment.is_power_of_two();
        /// A store of the lanes that `mask` has. The other bytes are not touched.
        pub fn store_masked(self: &Builder, value: Value, address: Value, alignment: u32, mask: Value) -> Value
            = ArgvecBuildMaskedStore
            if alignment.is_power_of_two() && value.ty().lanes().is_some() && value.ty().lanes() == mask.ty().lanes();
        /// A value that stands for another, and that no simplification removes.
        pub fn placeholder(self: &Builder, ty: Type) -> Value = ArgvecBuildPlaceholder;
        /// One field of a struct.
        pub fn unpack(self: &Builder, all: Value, index: u32) -> Value = LLVMBuildExtractValue[c""]
            if index < all.ty().field_count();
        /// A phi without edges.
        pub fn phi(self: &Builder, ty: Type) -> Value = LLVMBuildPhi[c""];
        /// Ends the block with a jump.
        pub fn jump(self: &Builder, target: Block) -> Value = LLVMBuildBr;
        /// Ends the block with a conditional branch.
        pub fn branch(self: &Builder, condition: Value, yes: Block, no: Block) -> Value = LLVMBuildCondBr
            if condition.ty().is_bool();
        /// Ends the block by returning `value`.
        pub fn ret(self: &Builder, value: Value) -> Value = LLVMBuildRet;
        /// Ends a block that is never reached.
        pub fn unreachable(self: &Builder) -> Value = LLVMBuildUnreachable;
        fn create(context_of: Type) -> LLVMBuilderRef = ArgvecCreateBuilder;
        fn place_before(self: &Builder, instruction: Value) = LLVMPositionBuilderBefore
            if instruction.block().is_some();
        fn place_at_end(self: &Builder, block: Block) = LLVMPositionBuilderAtEnd;
        fn set_location(self: &Builder, location: Option<Location>) = LLVMSetCurrentDebugLocation2;
        fn icmp(self: &Builder, predicate: LLVMIntPredicate, left: Value, right: Value) -> Value = LLVMBuildICmp[c""]
            if left.ty() == right.ty();
        fn fcmp(self: &Builder, predicate: LLVMRealPredicate, left: Value, right: Value) -> Value = LLVMBuildFCmp[c""]
            if left.ty() == right.ty();
        fn always_freeze(self: &Builder, value: Value) -> Value = LLVMBuildFreeze[c""];
        fn empty_assembly(self: &Builder, value: Value, constraints: &str) -> Value = ArgvecBuildEmptyAssembly;
        fn with_field(self: &Builder, all: Value, field: Value, index: u32) -> Value = LLVMBuildInsertValue[c""];
        fn with_lane(self: &Builder, vector: Value, scalar: Value, lane: Value) -> Value = LLVMBuildInsertElement[c""]
            if vector.ty().lanes().is_some() && vector.ty().scalar() == scalar.ty();
        fn lane_of(self: &Builder, vector: Value, lane: Value) -> Value = LLVMBuildExtractElement[c""]
            if vector.ty().lanes().is_some();
        fn shuffled(self: &Builder, first: Value, second: Value, mask: Value) -> Value = LLVMBuildShuffleVector[c""]
            if first.ty().lanes().is_some() && first.ty() == second.ty();
    }
    operators!(add = LLVMAdd, sub = LLVMSub, mul = LLVMMul, and = LLVMAnd, or = LLVMOr, xor = LLVMXor, shl = LLVMShl);

    /// A builder that inserts in front of `instruction`.
    pub fn before(instruction: Value, location: Option<Location>) -> Self {
        let word = instruction.ty().int(64);
        let builder = Self { raw: Self::create(word), location: location.into(), word };
        builder.move_before(instruction);
        builder
    }

    /// Gives new instructions `location` from now on.
    pub fn locate(&self, location: Option<Location>) {
        self.location.set(location);
        self.set_location(location);
    }

    /// Inserts in front of `instruction` from now on.
    pub fn move_before(&self, instruction: Value) {
        self.place_before(instruction);
        self.locate(self.location.get());
    }

    /// Appends to `block` from now on.
    pub fn move_to_end(&self, block: Block) {
        self.place_at_end(block);
        self.locate(self.location.get());
    }

    /// Inserts at the top of `block` from now on.
    pub fn move_to_start(&self, block: Block) {
        block.instructions().next().map_or_else(|| self.move_to_end(block), |first| self.move_before(first));
    }

    /// An `i64` constant.
    pub fn number(&self, value: i64) -> Value {
        self.word.constant(value as u64)
    }

    /// An integer or pointer compare.
    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.icmp(predicate.into(), left, right)
    }

    /// A float compare.
    pub fn compare_floats(&self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.fcmp(predicate.into(), left, right)
    }

    /// The same bits as another type.
    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(LLVMBitCast, value, to)
    }

    /// Truncates or zero-extends an integer, or takes a pointer's address.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        let resizing = if value.ty().bits() > to.bits() { LLVMTrunc } else { LLVMZExt };
        self.cast(if value.ty().scalar().is_pointer() { LLVMPtrToInt } else { resizing }, value, to)
    }

    /// Pins down a value that may be undefined or poison.
    pub fn freeze(&self, value: Value) -> Value {
        if value.constant_bits().is_some() { value } else { self.always_freeze(value) }
    }

    /// The same address or integer, with nothing known about it.
    pub fn launder(&self, value: Value) -> Value {
        // No call is taken to return the address of a global that is not passed around.
        let hidden = self.launder_in(self.resize(value, self.word), 'r');
        if value.ty().is_pointer() {
            self.cast(LLVMIntToPtr, hidden, value.ty())
        } else {
            self.resize(hidden, value.ty())
        }
    }

    /// The same for a value that fills a register of the class that `asm` knows by `letter`.
    pub fn launder_in(&self, value: Value, letter: char) -> Value {
        self.empty_assembly(value, &format!("={letter},0"))
    }

    /// Picks lanes of `first` followed by `second`, which have one type. `None` leaves a lane poison.
    pub fn shuffle(&self, first: Value, second: Value, lanes: impl IntoIterator<Item = Option<u32>>) -> Value {
        let (index, count) = (self.word.int(32), 2 * first.ty().lanes().unwrap_or(0));
        let number =
            |lane: u32| index.constant(Some(lane).filter(|&lane| lane < count).expect("the lane exists").into());
        let mask: Vec<Value> = lanes.into_iter().map(|lane| lane.map_or(index.poison(), number)).collect();
        self.shuffled(first, second, Value::vector(&mask))
    }

    /// Picks lanes of one vector.
    pub fn permute(&self, vector: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        self.shuffle(vector, vector.ty().poison(), lanes.into_iter().map(Some))
    }

    /// Vectors of one type, end to end.
    pub fn concatenate(&self, mut parts: Vec<Value>) -> Value {
        let total = parts.len() as u32 * parts[0].ty().lanes().unwrap_or(1);
        while parts.len() > 1 {
            let (unused, lanes) = (parts[0].ty().poison(), 2 * parts[0].ty().lanes().unwrap_or(1));
            let join = |pair: &[Value]| self.shuffle(pair[0], *pair.get(1).unwrap_or(&unused), (0..lanes).map(Some));
            parts = parts.chunks(2).map(join).collect();
        }
        if parts[0].ty().lanes() == Some(total) { parts[0] } else { self.permute(parts[0], 0..total) }
    }

    /// `vector` with one lane replaced.
    pub fn insert(&self, vector: Value, lane: u32, scalar: Value) -> Value {
        self.with_lane(vector, scalar, self.number(lane.into()))
    }

    /// One lane of `vector`.
    pub fn extract(&self, vector: Value, lane: u32) -> Value {
        self.lane_of(vector, self.number(lane.into()))
    }

    /// `scalar` in every lane.
    pub fn splat(&self, scalar: Value, lanes: u32) -> Value {
        self.permute(self.insert(scalar.ty().vector(lanes).poison(), 0, scalar), (0..lanes).map(|_| 0))
    }

    /// An integer or pointer plus `amount`.
    pub fn advance(&self, value: Value, amount: Value) -> Value {
        if value.ty().scalar().is_pointer() { self.offset(value, amount) } else { self.add(value, amount) }
    }

    /// A struct of `values`.
    pub fn pack(&self, values: &[Value]) -> Value {
        let ty = self.word.structure(&values.iter().map(|value| value.ty()).collect::<Vec<_>>());
        values.iter().zip(0..).fold(ty.poison(), |all, (&field, index)| self.with_field(all, field, index))
    }
}

bridge! {
    fn can_cast(opcode: Opcode, from: Type, to: Type) -> bool = ArgvecCanCast;
}
