//! Builds instructions. None gets a flag that could make it poison; constants fold.

use super::{Block, FloatPredicate, IntPredicate, Location, Opcode, Type, Value};
use inkwell::llvm_sys::{LLVMInlineAsmDialect, core::*, prelude::*};
use std::{ffi::c_char, ptr};

unsafe extern "C" {
    fn ArgvecBuildIntrinsic(
        builder: LLVMBuilderRef,
        id: u32,
        result: Type,
        arguments: *const Value,
        count: usize,
    ) -> Value;
}

const UNNAMED: *const c_char = c"".as_ptr();

pub(super) fn intrinsic_id(name: &str) -> u32 {
    let id = unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
    assert_ne!(id, 0, "LLVM has no intrinsic {name}");
    id
}

/// An insertion point, and the source location that new instructions get.
pub struct Builder {
    raw: LLVMBuilderRef,
    location: Option<Location>,
    /// `i64`, the type of offsets and counts.
    pub word: Type,
}

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

impl Builder {
    /// A builder that inserts in front of `instruction`.
    pub fn before(instruction: Value, location: Option<Location>) -> Self {
        let word = instruction.ty().int(64);
        let builder = Self { raw: unsafe { LLVMCreateBuilderInContext(LLVMGetTypeContext(word.0)) }, location, word };
        builder.move_before(instruction);
        builder
    }

    /// Inserts in front of `instruction` from now on.
    pub fn move_before(&self, instruction: Value) {
        unsafe { LLVMPositionBuilderBefore(self.raw, instruction.0) }
        self.restore_location();
    }

    /// Appends to `block` from now on.
    pub fn move_to_end(&self, block: Block) {
        unsafe { LLVMPositionBuilderAtEnd(self.raw, block.0) }
        self.restore_location();
    }

    /// Inserts at the top of `block` from now on.
    pub fn move_to_start(&self, block: Block) {
        block.instructions().next().map_or_else(|| self.move_to_end(block), |first| self.move_before(first));
    }

    fn restore_location(&self) {
        unsafe { LLVMSetCurrentDebugLocation2(self.raw, self.location.map_or(ptr::null_mut(), |location| location.0)) }
    }

    /// The block being built.
    pub fn block(&self) -> Block {
        Block(unsafe { LLVMGetInsertBlock(self.raw) })
    }

    /// An `i64` constant.
    pub fn number(&self, value: i64) -> Value {
        self.word.constant(value as u64)
    }

    /// A binary operator.
    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildBinOp(self.raw, opcode, left.0, right.0, UNNAMED) })
    }

    /// Wrapping integer addition.
    pub fn add(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMAdd, left, right)
    }

    /// Wrapping integer subtraction.
    pub fn sub(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMSub, left, right)
    }

    /// Wrapping integer multiplication.
    pub fn mul(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMMul, left, right)
    }

    /// Bitwise and.
    pub fn and(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMAnd, left, right)
    }

    /// Bitwise or.
    pub fn or(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMOr, left, right)
    }

    /// Bitwise complement.
    pub fn not(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildNot(self.raw, value.0, UNNAMED) })
    }

    /// Float negation.
    pub fn negate_float(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFNeg(self.raw, value.0, UNNAMED) })
    }

    /// An integer or pointer compare.
    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildICmp(self.raw, predicate.into(), left.0, right.0, UNNAMED) })
    }

    /// A float compare.
    pub fn compare_floats(&self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        Value(unsafe { LLVMBuildFCmp(self.raw, predicate.into(), left.0, right.0, UNNAMED) })
    }

    /// `condition ? yes : no`.
    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(unsafe { LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, UNNAMED) })
    }

    /// A cast.
    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildCast(self.raw, opcode, value.0, to.0, UNNAMED) })
    }

    /// The same bits as another type.
    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        self.cast(Opcode::LLVMBitCast, value, to)
    }

    /// Truncates or zero-extends an integer, or takes a pointer's address.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        if value.ty().scalar().is_pointer() {
            return self.cast(Opcode::LLVMPtrToInt, value, to);
        }
        Value(unsafe { LLVMBuildIntCast2(self.raw, value.0, to.0, 0, UNNAMED) })
    }

    /// Pins down a value that may be undefined or poison.
    pub fn freeze(&self, value: Value) -> Value {
        if value.constant_bits().is_some() {
            value
        } else {
            Value(unsafe { LLVMBuildFreeze(self.raw, value.0, UNNAMED) })
        }
    }

    /// Calls an intrinsic by its name without overload suffixes.
    pub fn intrinsic(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        unsafe { ArgvecBuildIntrinsic(self.raw, intrinsic_id(name), result, arguments.as_ptr(), arguments.len()) }
    }

    /// `pointer` plus `bytes`, which may leave the object.
    pub fn offset(&self, pointer: Value, mut bytes: Value) -> Value {
        Value(unsafe { LLVMBuildGEP2(self.raw, self.word.int(8).0, pointer.0, &mut bytes.0, 1, UNNAMED) })
    }

    /// The same address or integer, with nothing known about it.
    pub fn launder(&self, value: Value) -> Value {
        // No call is taken to return the address of a global that is not passed around.
        let hidden = self.launder_in(self.resize(value, self.word), 'r');
        if value.ty().is_pointer() {
            self.cast(Opcode::LLVMIntToPtr, hidden, value.ty())
        } else {
            self.resize(hidden, value.ty())
        }
    }

    /// The same for a value that fills a register of the class that `asm` knows by `letter`.
    pub fn launder_in(&self, mut value: Value, letter: char) -> Value {
        let constraints = format!("={letter},0");
        unsafe {
            let signature = LLVMFunctionType(value.ty().0, &mut value.ty().0, 1, 0);
            let (text, dialect) = (constraints.as_ptr().cast(), LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
            let asm = LLVMGetInlineAsm(signature, UNNAMED, 0, text, constraints.len(), 0, 0, dialect, 0);
            let call = LLVMBuildCall2(self.raw, signature, asm, &mut value.0, 1, UNNAMED);
            // The argument 0 of `memory` means none.
            for name in ["nounwind", "willreturn", "memory"] {
                let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
                let attribute = LLVMCreateEnumAttribute(LLVMGetTypeContext(self.word.0), kind, 0);
                LLVMAddCallSiteAttribute(call, inkwell::llvm_sys::LLVMAttributeFunctionIndex, attribute);
            }
            Value(call)
        }
    }

    /// A stack slot.
    pub fn slot(&self, ty: Type, name: &str) -> Value {
        unsafe {
            let slot = LLVMBuildAlloca(self.raw, ty.0, UNNAMED);
            LLVMSetValueName2(slot, name.as_ptr().cast(), name.len());
            Value(slot)
        }
    }

    /// A load.
    pub fn load(&self, ty: Type, address: Value, alignment: u32) -> Value {
        unsafe {
            let load = LLVMBuildLoad2(self.raw, ty.0, address.0, UNNAMED);
            LLVMSetAlignment(load, alignment);
            Value(load)
        }
    }

    /// A store.
    pub fn store(&self, value: Value, address: Value, alignment: u32) -> Value {
        unsafe {
            let store = LLVMBuildStore(self.raw, value.0, address.0);
            LLVMSetAlignment(store, alignment);
            Value(store)
        }
    }

    /// Picks lanes of `first` followed by `second`, which have one type. `None` leaves a lane poison.
    pub fn shuffle(&self, first: Value, second: Value, lanes: impl IntoIterator<Item = Option<u32>>) -> Value {
        let index = self.word.int(32);
        let mask: Vec<Value> =
            lanes.into_iter().map(|lane| lane.map_or(index.poison(), |lane| index.constant(lane.into()))).collect();
        Value(unsafe { LLVMBuildShuffleVector(self.raw, first.0, second.0, Value::vector(&mask).0, UNNAMED) })
    }

    /// Picks lanes of one vector.
    pub fn permute(&self, vector: Value, lanes: impl IntoIterator<Item = u32>) -> Value {
        self.shuffle(vector, vector.ty().poison(), lanes.into_iter().map(Some))
    }

    /// `vector` with one lane replaced.
    pub fn insert(&self, vector: Value, lane: u32, scalar: Value) -> Value {
        Value(unsafe { LLVMBuildInsertElement(self.raw, vector.0, scalar.0, self.number(lane.into()).0, UNNAMED) })
    }

    /// One lane of `vector`.
    pub fn extract(&self, vector: Value, lane: u32) -> Value {
        Value(unsafe { LLVMBuildExtractElement(self.raw, vector.0, self.number(lane.into()).0, UNNAMED) })
    }

    /// `scalar` in every lane.
    pub fn splat(&self, scalar: Value, lanes: u32) -> Value {
        self.permute(self.insert(scalar.ty().vector(lanes).poison(), 0, scalar), (0..lanes).map(|_| 0))
    }

    /// A phi without edges.
    pub fn phi(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildPhi(self.raw, ty.0, UNNAMED) })
    }

    /// Ends the block with a jump.
    pub fn jump(&self, target: Block) -> Value {
        Value(unsafe { LLVMBuildBr(self.raw, target.0) })
    }

    /// Ends the block with a conditional branch.
    pub fn branch(&self, condition: Value, yes: Block, no: Block) -> Value {
        Value(unsafe { LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0) })
    }

    /// A struct of `values`.
    pub fn pack(&self, values: &[Value]) -> Value {
        let ty = self.word.structure(&values.iter().map(|value| value.ty()).collect::<Vec<_>>());
        let insert = |all: Value, (value, index): (&Value, u32)| {
            Value(unsafe { LLVMBuildInsertValue(self.raw, all.0, value.0, index, UNNAMED) })
        };
        values.iter().zip(0..).fold(ty.poison(), insert)
    }

    /// One field of a struct.
    pub fn unpack(&self, all: Value, index: u32) -> Value {
        Value(unsafe { LLVMBuildExtractValue(self.raw, all.0, index, UNNAMED) })
    }

    /// Ends the block by returning `value`.
    pub fn ret(&self, value: Value) {
        unsafe { LLVMBuildRet(self.raw, value.0) };
    }

    /// Ends a block that is never reached.
    pub fn unreachable(&self) {
        unsafe { LLVMBuildUnreachable(self.raw) };
    }
}
