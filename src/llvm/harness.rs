//! Whole modules, their functions and their globals, for taking a module apart and running pieces of it alone.

use super::ffi::{Argument, Returned, Slice, bridge, plain};
use super::handles::{Block, Type, Value};
use inkwell::llvm_sys::LLVMOpcode as Opcode;
use inkwell::llvm_sys::{
    self as sys, LLVMTypeKind, core::*, prelude::*, target::*, target_machine::LLVMTargetMachineRef,
};
use inkwell::{module::Module, targets::TargetMachine};
use std::iter;

unsafe extern "C" {
    fn ArgvecParameterPromises(parameter: Value, promises: &mut Promises);
    fn ArgvecPromisedRange(subject: Value, first: &mut u64, count: &mut u64) -> bool;
    fn ArgvecNamedSymbol(module: LLVMModuleRef, name: Slice<u8>) -> LLVMValueRef;
    fn ArgvecUnderlyingObject(pointer: Value) -> Value;
    fn ArgvecObjectSize(module: LLVMModuleRef, object: Value, size: &mut u64) -> bool;
    fn ArgvecConfigureBackEnd(machine: LLVMTargetMachineRef, is_aggressive: bool, fuses: bool);
    fn ArgvecBackEndFuses(machine: LLVMTargetMachineRef) -> bool;
    fn ArgvecLift(blocks: *const Block, count: usize) -> LLVMValueRef;
}

/// What a pointer parameter's attributes promise.
#[derive(Clone, Copy, Default, Debug)]
#[repr(C)]
pub struct Promises {
    /// How many bytes can be read.
    pub bytes: u64,
    /// The alignment.
    pub alignment: u64,
    /// Whether nothing else points to the same memory.
    pub exclusive: bool,
}

/// Who sees a symbol.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Visibility {
    /// Its own module.
    Internal,
    /// Every module, and it is defined here.
    Exported,
    /// Every module, and it is defined elsewhere.
    Imported,
}

fn chain(first: LLVMValueRef, next: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> Vec<Value> {
    // SAFETY: `next` steps through the list that `previous` is in.
    let after = |previous: &Value| unsafe { Option::<Value>::own(next(previous.0)) };
    iter::successors((!first.is_null()).then_some(Value(first)), after).collect()
}

/// A borrowed module.
#[derive(Clone, Copy)]
pub struct Whole(LLVMModuleRef);

impl Whole {
    /// Borrows `module`, which must outlive the handle.
    pub fn of(module: &Module) -> Self {
        Self(module.as_mut_ptr())
    }

    /// `i64`.
    pub fn word(self) -> Type {
        // SAFETY: the module is live.
        Type(unsafe { LLVMInt64TypeInContext(LLVMGetModuleContext(self.0)) })
    }

    /// The functions, defined or not.
    pub fn functions(self) -> Vec<Symbol> {
        // SAFETY: the module is live.
        chain(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction).into_iter().map(Symbol).collect()
    }

    /// The functions that have a body.
    pub fn definitions(self) -> impl Iterator<Item = Symbol> {
        self.functions().into_iter().filter(|function| function.is_defined())
    }

    /// The global variables and constants.
    pub fn globals(self) -> Vec<Symbol> {
        // SAFETY: the module is live.
        chain(unsafe { LLVMGetFirstGlobal(self.0) }, LLVMGetNextGlobal).into_iter().map(Symbol).collect()
    }

    /// The function or global of that name.
    pub fn symbol(self, name: &str) -> Option<Symbol> {
        // SAFETY: the module is live, and the name outlives the call.
        unsafe { Option::<Value>::own(ArgvecNamedSymbol(self.0, name.raw())) }.and_then(Symbol::of)
    }

    /// Replaces each alias by what it stands for, and each resolver-chosen function by an undefined one.
    pub fn remove_indirect_symbols(self) {
        // SAFETY: the module is live.
        for alias in chain(unsafe { LLVMGetFirstGlobalAlias(self.0) }, LLVMGetNextGlobalAlias) {
            alias.replace_with(alias.operand(0));
            // SAFETY: an alias has a linkage.
            unsafe { LLVMSetLinkage(alias.0, sys::LLVMLinkage::LLVMInternalLinkage) }
        }
        // SAFETY: the module is live.
        for chosen in chain(unsafe { LLVMGetFirstGlobalIFunc(self.0) }, LLVMGetNextGlobalIFunc) {
            // SAFETY: an ifunc holds a function type.
            chosen.replace_with(Value(unsafe {
                LLVMAddFunction(self.0, c"".as_ptr(), LLVMGlobalGetValueType(chosen.0))
            }));
            // SAFETY: it has no users left, and the list of ifuncs is a copy.
            unsafe { LLVMEraseGlobalIFunc(chosen.0) }
        }
    }

    /// The function of that name, declared first if need be. It returns nothing.
    pub fn procedure(self, name: &str, parameters: &[Type]) -> Symbol {
        // SAFETY: `Type` is a transparent handle, and LLVM only reads the slice.
        self.symbol(name).unwrap_or_else(|| unsafe {
            let void = LLVMVoidTypeInContext(LLVMGetModuleContext(self.0));
            let signature = LLVMFunctionType(void, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0);
            Symbol(Value(LLVMAddFunction(self.0, c"".as_ptr(), signature))).named(name)
        })
    }

    /// The global of that name, declared first if need be.
    pub fn variable(self, name: &str, ty: Type) -> Symbol {
        // SAFETY: the type is of the module's context.
        self.symbol(name)
            .unwrap_or_else(|| Symbol(Value(unsafe { LLVMAddGlobal(self.0, ty.0, c"".as_ptr()) })).named(name))
    }

    /// Exports an array of pointers.
    pub fn export_table(self, name: &str, entries: &[Value]) {
        let (first, count) = (entries.as_ptr().cast_mut().cast(), entries.len() as u64);
        // SAFETY: `Value` is a transparent handle, and the entries are functions.
        let table = Value(unsafe { LLVMConstArray2(self.word().pointer().0, first, count) });
        self.variable(name, table.ty()).set_initializer(Some(table));
    }

    /// The bytes that a value of `ty` occupies, if that is a constant.
    pub fn size_of(self, ty: Type) -> Option<u64> {
        // SAFETY: only a sized type is measured.
        unsafe {
            let fixed = LLVMTypeIsSized(ty.0) != 0 && LLVMGetTypeKind(ty.0) != LLVMTypeKind::LLVMScalableVectorTypeKind;
            fixed.then(|| LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.0), ty.0))
        }
    }

    /// The members of a struct, array or vector, with their offsets.
    pub fn members(self, ty: Type) -> Vec<(u64, Type)> {
        // SAFETY: each query follows a test of the type's kind.
        unsafe {
            let layout = LLVMGetModuleDataLayout(self.0);
            let repeated = |count: u64| {
                let element = LLVMGetElementType(ty.0);
                (0..count).map(|at| (at * LLVMABISizeOfType(layout, element), Type(element))).collect()
            };
            match LLVMGetTypeKind(ty.0) {
                LLVMTypeKind::LLVMStructTypeKind => (0..LLVMCountStructElementTypes(ty.0))
                    .map(|at| (LLVMOffsetOfElement(layout, ty.0, at), Type(LLVMStructGetTypeAtIndex(ty.0, at))))
                    .collect(),
                LLVMTypeKind::LLVMArrayTypeKind => repeated(LLVMGetArrayLength2(ty.0)),
                LLVMTypeKind::LLVMVectorTypeKind => repeated(LLVMGetVectorSize(ty.0).into()),
                _ => Vec::new(),
            }
        }
    }

    /// The stack slot or constant that `pointer` points into, and its size.
    pub fn fixed_object(self, pointer: Value) -> Option<(Value, u64)> {
        // SAFETY: this takes any live value.
        let (object, mut size) = (unsafe { ArgvecUnderlyingObject(pointer) }, 0);
        let fixed = object.is(Opcode::LLVMAlloca) || Symbol::of(object).is_some_and(Symbol::is_constant);
        // SAFETY: `object` is a stack slot or a constant of this module.
        (fixed && unsafe { ArgvecObjectSize(self.0, object, &mut size) }).then_some((object, size))
    }
}

/// A function or a global.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Symbol(pub Value);

impl Argument for Symbol {
    type Raw = LLVMValueRef;
    fn raw(self) -> LLVMValueRef {
        self.0.0
    }
}
plain!(Visibility);

impl Symbol {
    bridge! {
        /// Makes this a plain symbol, outside any section or group.
        pub fn set_visibility(self: Symbol, visibility: Visibility) = ArgvecSetVisibility;
        /// Deletes a global that has no users.
        pub fn delete_global(self: Symbol) = LLVMDeleteGlobal if !self.is_function();
        /// Turns the constant expressions that instructions build on this symbol into instructions.
        pub fn expand_constant_users(self: Symbol) = ArgvecExpandConstantUsers;
        /// A function's parameters.
        pub fn parameters(self: Symbol) -> Vec<Value> = ArgvecParameters if self.is_function();
        /// A global's initializer.
        pub fn initializer(self: Symbol) -> Option<Value> = LLVMGetInitializer if !self.is_function();
        /// Sets or removes a global's initializer.
        pub fn set_initializer(self: Symbol, value: Option<Value>) = LLVMSetInitializer if !self.is_function();
        /// Calls this function in front of an instruction, with the convention that it expects.
        pub fn call_before(self: Symbol, instruction: Value, arguments: &[Value]) -> Value = ArgvecCall
            if instruction.block().is_some();
    }

    /// `value`, if it is a function or a global.
    pub fn of(value: Value) -> Option<Self> {
        // SAFETY: this takes any live value.
        unsafe { !LLVMIsAFunction(value.0).is_null() || !LLVMIsAGlobalVariable(value.0).is_null() }
            .then_some(Self(value))
    }

    /// The symbol's name.
    pub fn name(self) -> String {
        self.0.name()
    }

    /// Renames the symbol.
    pub fn named(self, name: &str) -> Self {
        // SAFETY: LLVM copies that many bytes.
        unsafe { LLVMSetValueName2(self.0.0, name.as_ptr().cast(), name.len()) }
        self
    }

    /// Whether the module has its body or its initializer.
    pub fn is_defined(self) -> bool {
        // SAFETY: a symbol is a live function or global.
        unsafe { LLVMIsDeclaration(self.0.0) == 0 }
    }

    /// Whether only its own module can name it.
    pub fn is_local(self) -> bool {
        use sys::LLVMLinkage::*;
        // SAFETY: a symbol is a live function or global.
        matches!(unsafe { LLVMGetLinkage(self.0.0) }, LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    /// Whether this is a function.
    pub fn is_function(self) -> bool {
        // SAFETY: this takes any live value.
        !unsafe { LLVMIsAFunction(self.0.0) }.is_null()
    }

    /// Whether this is a global whose bytes are known and never change.
    pub fn is_constant(self) -> bool {
        // SAFETY: what is not a function is a global variable.
        !self.is_function() && self.is_defined() && unsafe { LLVMIsGlobalConstant(self.0.0) != 0 }
    }

    /// Whether this is a global whose bytes the module does not fix.
    pub fn is_variable(self) -> bool {
        !self.is_function() && !self.is_constant()
    }

    /// The type that a global holds, or that a function returns.
    pub fn content(self) -> Type {
        // SAFETY: a symbol is a live function or global.
        let ty = unsafe { LLVMGlobalGetValueType(self.0.0) };
        // SAFETY: a function's value type is a function type.
        Type(if self.is_function() { unsafe { LLVMGetReturnType(ty) } } else { ty })
    }

    /// Defines a declared global as zeros, or as one zero byte if its type has no size.
    pub fn define_as_zero(self, module: Whole) {
        let ty = module.size_of(self.content()).map_or(module.word().int(8), |_| self.content());
        // SAFETY: the type is sized and of the module's context.
        let definition = Self(Value(unsafe { LLVMAddGlobal(module.0, ty.0, c"".as_ptr()) }));
        definition.set_initializer(Some(ty.zero()));
        definition.set_visibility(Visibility::Internal);
        self.0.replace_with(definition.0);
        self.delete_global();
    }

    /// Puts a function into a section, at the start of a cache line, so that equal code takes equal time.
    pub fn place(self, section: &str) {
        let section = std::ffi::CString::new(section).unwrap_or_default();
        // SAFETY: a symbol is a live function or global, and LLVM copies the name.
        unsafe {
            LLVMSetSection(self.0.0, section.as_ptr());
            LLVMSetAlignment(self.0.0, 64);
        }
    }

    /// Raises a global's alignment to that of `other`.
    pub fn align_like(self, other: Self) {
        // SAFETY: a symbol is a live function or global.
        unsafe { LLVMSetAlignment(self.0.0, self.0.alignment().max(other.0.alignment())) }
    }

    /// A function's blocks in layout order.
    pub fn blocks(self) -> impl Iterator<Item = Block> {
        iter::successors(first_block(self.0), |previous| previous.next())
    }

    /// A function's instructions in layout order.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Gives a declared function a body of one instruction, `ret void` or `unreachable`, and returns that.
    pub fn define(self, returns: bool) -> Value {
        // SAFETY: the symbol is a function, and the builder is not used once it is freed.
        unsafe {
            let context = LLVMGetTypeContext(self.0.ty().0);
            let builder = LLVMCreateBuilderInContext(context);
            LLVMGlobalClearMetadata(self.0.0);
            LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, self.0.0, c"".as_ptr()));
            let end = if returns { LLVMBuildRetVoid(builder) } else { LLVMBuildUnreachable(builder) };
            LLVMDisposeBuilder(builder);
            Value(end)
        }
    }

    /// Takes an attribute such as `memory` from a function.
    pub fn remove_attribute(self, name: &str) {
        // SAFETY: the symbol is a function, and LLVM reads that many bytes.
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            LLVMRemoveEnumAttributeAtIndex(self.0.0, sys::LLVMAttributeFunctionIndex, kind);
        }
    }

    /// The blocks of each innermost loop of a function, header first.
    pub fn innermost_loops(self) -> Vec<Vec<Block>> {
        let blocks = innermost_loops(self.0);
        blocks
            .split(Option::is_none)
            .filter(|blocks| !blocks.is_empty())
            .map(|blocks| blocks.iter().flatten().copied().collect())
            .collect()
    }

    /// Moves blocks that are entered only through the first into a function of their own.
    pub fn lift(blocks: &[Block]) -> Option<Self> {
        // SAFETY: the blocks are live and of one function, and there is at least one.
        unsafe { Option::<Value>::own(ArgvecLift(blocks.as_ptr(), blocks.len())) }.map(Self)
    }
}

/// A block's name.
pub fn block_name(block: Block) -> String {
    // SAFETY: every block is a value.
    Value(unsafe { LLVMBasicBlockAsValue(block.0) }).name()
}

/// The function that holds an instruction.
pub fn owner(instruction: Value) -> Option<Symbol> {
    // SAFETY: the block of an instruction is live.
    instruction.block().map(|block| Symbol(Value(unsafe { LLVMGetBasicBlockParent(block.0) })))
}

/// What a call or an invoke calls, and its arguments.
pub fn called(instruction: Value) -> Option<(Value, Vec<Value>)> {
    // SAFETY: the opcode is that of a call.
    matches!(instruction.opcode()?, Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr).then(|| unsafe {
        let arguments = (0..LLVMGetNumArgOperands(instruction.0)).map(|at| instruction.operand(at));
        (Value(LLVMGetCalledValue(instruction.0)), arguments.collect())
    })
}

/// Whether `value` is inline assembly that holds any instruction.
pub fn is_assembly(value: Value) -> bool {
    let mut size = 0;
    // SAFETY: this takes any live value.
    if !unsafe { LLVMIsAInlineAsm(value.0) }.is_null() {
        // SAFETY: the value is inline assembly.
        unsafe { LLVMGetInlineAsmAsmString(value.0, &mut size) };
    }
    size != 0
}

/// Whether `value` is `undef` or `poison`.
pub fn is_undefined(value: Value) -> bool {
    // SAFETY: this takes any live value.
    unsafe { LLVMIsUndef(value.0) != 0 }
}

/// The members of a constant struct.
pub fn constant_members(value: Value) -> Vec<Value> {
    // SAFETY: this takes any live value.
    if unsafe { LLVMIsAConstantStruct(value.0) }.is_null() { Vec::new() } else { value.operands().collect() }
}

/// The first index of an `extractvalue`.
pub fn extracted_member(instruction: Value) -> usize {
    // SAFETY: an `extractvalue` has at least one index.
    unsafe { *LLVMGetIndices(instruction.0) as usize }
}

/// Whether a shift or a division promises to drop only zeros.
pub fn is_exact(instruction: Value) -> bool {
    // SAFETY: callers pass only shifts to the right and divisions.
    unsafe { LLVMGetExact(instruction.0) != 0 }
}

/// Whether an addition, subtraction, product or truncation is poison when it wraps as signed, and as unsigned.
pub fn forbids_wrapping(instruction: Value) -> (bool, bool) {
    // SAFETY: callers pass only the operations that have these flags.
    unsafe { (LLVMGetNSW(instruction.0) != 0, LLVMGetNUW(instruction.0) != 0) }
}

/// Whether a `zext` promises that its operand is not negative, or an `or` that its operands share no bit.
pub fn promises_clear_bits(instruction: Value) -> bool {
    // SAFETY: each flag is read after a test of the opcode.
    unsafe {
        instruction.is(Opcode::LLVMZExt) && LLVMGetNNeg(instruction.0) != 0
            || instruction.is(Opcode::LLVMOr) && LLVMGetIsDisjoint(instruction.0) != 0
    }
}

/// Whether an instruction's fast-math flags, or its function's attributes, rule out NaNs, infinities and the sign of
/// zero.
pub fn excluded_floats(instruction: Value) -> [bool; 3] {
    // SAFETY: the flags are read only from an instruction that can have them.
    let flags =
        unsafe { (LLVMCanValueUseFastMathFlags(instruction.0) != 0).then(|| LLVMGetFastMathFlags(instruction.0)) };
    let is_promised =
        |key| owner(instruction).and_then(|owner| owner.0.string_attribute(key)).is_some_and(|value| value == "true");
    let kinds = [
        (sys::LLVMFastMathNoNaNs, "no-nans-fp-math"),
        (sys::LLVMFastMathNoInfs, "no-infs-fp-math"),
        (sys::LLVMFastMathNoSignedZeros, "no-signed-zeros-fp-math"),
    ];
    kinds.map(|(flag, key)| flags.is_some_and(|flags| flags & flag != 0 || is_promised(key)))
}

/// What a pointer parameter's attributes promise.
pub fn promises(parameter: Value) -> Promises {
    let mut promises = Promises::default();
    // SAFETY: callers pass only parameters, and `Promises` is laid out as in the bridge.
    unsafe { ArgvecParameterPromises(parameter, &mut promises) };
    promises
}

/// The first value that an integer parameter or load may have, and how many follow from there, wrapping.
pub fn promised_range(subject: Value) -> Option<(u64, u64)> {
    let (mut first, mut count) = (0, 0);
    // SAFETY: this takes any live value.
    unsafe { ArgvecPromisedRange(subject, &mut first, &mut count) }.then_some((first, count))
}

/// Whether `ty` is `void`.
pub fn is_void(ty: Type) -> bool {
    // SAFETY: every type has a kind.
    unsafe { LLVMGetTypeKind(ty.0) == LLVMTypeKind::LLVMVoidTypeKind }
}

/// Makes a load or store volatile.
pub fn make_volatile(access: Value) {
    // SAFETY: callers pass only loads and stores.
    unsafe { LLVMSetVolatile(access.0, 1) }
}

/// Sets the back end up as a compiler does at this level, and with or without `-ffp-contract=fast`.
pub fn configure_back_end(machine: &TargetMachine, level: u8, fuses: bool) {
    // SAFETY: the machine is live, and no other thread can hold it.
    unsafe { ArgvecConfigureBackEnd(machine.as_mut_ptr(), level > 2, fuses) }
}

/// Whether the back end fuses products and sums that have no flag to allow it.
pub fn back_end_fuses(machine: &TargetMachine) -> bool {
    // SAFETY: the machine is live.
    unsafe { ArgvecBackEndFuses(machine.as_mut_ptr()) }
}

bridge! {
    /// Whether two constants are aggregates or expressions of one kind, which are equal if their operands are.
    pub fn differ_only_in_operands(first: Value, second: Value) -> bool = ArgvecDifferOnlyInOperands;
    /// Whether alias metadata lets each of `firsts` touch the same bytes as each of `seconds`.
    pub fn tags_allow_overlap(firsts: &[Value], seconds: &[Value]) -> bool = ArgvecTagsAllowOverlap;
    /// Starts a new block at `instruction`, and returns it.
    pub fn split_before(instruction: Value) -> Block = ArgvecSplitBefore if instruction.block().is_some();
    /// Deletes an instruction that has no users. Its handle must not be used again.
    pub fn erase(instruction: Value) = LLVMInstructionEraseFromParent if instruction.block().is_some();
    fn first_block(function: Value) -> Option<Block> = LLVMGetFirstBasicBlock if Symbol(function).is_function();
    fn innermost_loops(function: Value) -> Vec<Option<Block>> = ArgvecInnermostLoops if first_block(function).is_some();
}
