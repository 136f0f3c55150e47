//! Makes code safe to run on made-up arguments, and makes the original report what it does.
//!
//! Nothing here splits a block or gives a product of floats a second use, so the back end rounds as it would have
//! without it.

use super::access::{self, Access};
use super::protocol::End;
use super::{poison, sites};
use crate::llvm::harness::{self, Symbol, Visibility, Whole};
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};
use crate::vector::level;
use std::collections::{HashMap, HashSet};

/// The size of `argvec_undefined` in the runner.
const UNDEFINED_BYTES: u64 = 256;

fn stop_before(module: Whole, instruction: Value, end: End) {
    let word = module.word();
    module.procedure("argvec_stop", &[word]).call_before(instruction, &[word.constant(end as u64)]);
}

fn import(module: Whole, name: &str) -> Value {
    module.variable(name, module.word().int(8)).0
}

/// Ends the input at every call out of the module, wherever the code traps, and at assembly that is not trusted.
pub fn seal(module: Whole, is_trusted: impl Fn(Symbol) -> bool) {
    let functions = module.functions();
    for function in module.definitions() {
        // Code that reports and stops has effects that this denies.
        function.remove_attribute("memory");
        for instruction in function.instructions().collect::<Vec<_>>() {
            let traps = |name: &str| matches!(name, "llvm.trap" | "llvm.ubsantrap" | "llvm.debugtrap");
            if instruction.is(Opcode::LLVMUnreachable) {
                stop_before(module, instruction, End::Undefined);
            } else if instruction.intrinsic().is_some_and(|name| traps(&name)) {
                stop_before(module, instruction, End::Aborted);
            } else if harness::called(instruction).is_some_and(|(callee, _)| harness::is_assembly(callee))
                && !(is_trusted(function) || level::asks_cpu(instruction))
            {
                stop_before(module, instruction, End::Escaped);
            }
        }
    }
    for function in functions.into_iter().filter(|function| !function.is_defined()) {
        if !access::is_harmless(&function.name()) {
            let end = if function.0.has_attribute("noreturn") { End::Aborted } else { End::Escaped };
            stop_before(module, function.define(false), end);
            function.set_visibility(Visibility::Internal);
        }
    }
}

/// Records in front of `instruction` that the site with this number was reached.
pub fn mark(module: Whole, instruction: Value, site: usize) {
    let builder = Builder::before(instruction, None);
    let flag = builder.offset(import(module, "argvec_marks"), builder.number(site as i64));
    builder.store(module.word().int(8).constant(1), flag, 1);
}

fn require(module: Whole, builder: &Builder, before: Value, holds: Value) {
    module.procedure("argvec_require", &[builder.word]).call_before(before, &[builder.resize(holds, builder.word)]);
}

fn touch(module: Whole, before: Value, [address, size, alignment]: [Value; 3]) {
    let word = module.word();
    module.procedure("argvec_touch", &[word.pointer(), word, word]).call_before(before, &[address, size, alignment]);
}

fn write(module: Whole, before: Value, address: Value, size: Value) {
    module.procedure("argvec_write", &[address.ty(), size.ty()]).call_before(before, &[address, size]);
}

fn size(module: Whole, builder: &Builder, access: &Access) -> Option<Value> {
    let fixed = || module.size_of(access.ty).map(|size| builder.word.constant(size));
    access.length.map(|length| builder.resize(length, builder.word)).or_else(fixed)
}

/// Reports the accesses of `instruction`, and says whether it did.
fn trace_accesses(module: Whole, builder: &Builder, instruction: Value) -> bool {
    let (word, mut reported) = (builder.word, false);
    for access in access::accesses(instruction) {
        let Some(size) = size(module, builder, &access) else { continue };
        if let Some((object, room)) = module.fixed_object(access.address) {
            // What lies around a constant or a stack slot differs between the two versions.
            let offset = builder.sub(builder.resize(access.address, word), builder.resize(object, word));
            let fits = |bytes, room| builder.compare(IntPredicate::ULE, bytes, room);
            let room = word.constant(room);
            require(module, builder, instruction, builder.and(fits(size, room), fits(offset, builder.sub(room, size))));
        } else {
            touch(module, instruction, [access.address, size, word.constant(access.alignment.max(1).into())]);
            if access.writes {
                write(module, instruction, access.address, size);
            }
            reported = true;
        }
    }
    reported
}

/// Makes the new code report its writes, and stop where it claims an alignment that its address lacks.
pub fn watch(module: Whole, function: Symbol, original: Option<Symbol>) {
    let old: HashSet<Type> = original.into_iter().flat_map(sites::accesses).map(|(_, ty)| ty).collect();
    for instruction in function.instructions().collect::<Vec<_>>() {
        for access in
            access::accesses(instruction).into_iter().filter(|access| module.fixed_object(access.address).is_none())
        {
            let builder = Builder::before(instruction, None);
            let lane = if access.ty.lanes().is_some() { access.ty.bytes() } else { 1 };
            if access.alignment > lane && !old.contains(&access.ty) {
                let rest = builder
                    .and(builder.resize(access.address, builder.word), builder.number(i64::from(access.alignment) - 1));
                require(module, &builder, instruction, builder.compare(IntPredicate::EQ, rest, builder.number(0)));
            }
            if let Some(size) = size(module, &builder, &access).filter(|_| access.writes) {
                write(module, instruction, access.address, size);
            }
        }
    }
}

/// Ends the input where `value` lies outside the range that the IR promises.
fn require_range(module: Whole, value: Value, before: Value) {
    if let Some((first, count)) = harness::promised_range(value) {
        let (builder, ty) = (Builder::before(before, None), value.ty());
        let inside = builder.compare(IntPredicate::ULT, builder.sub(value, ty.constant(first)), ty.constant(count));
        require(module, &builder, before, inside);
    }
}

/// A value that the runner chooses, in place of a constant that is undefined wholly or in part.
fn define(module: Whole, entry: &Builder, constant: Value) -> Option<Value> {
    let (ty, members) = (constant.ty(), harness::constant_members(constant));
    let undefined = harness::is_undefined(constant) || members.iter().copied().any(harness::is_undefined);
    module.size_of(ty).filter(|&size| undefined && size <= UNDEFINED_BYTES && ty.lanes().is_none())?;
    let source = import(module, "argvec_undefined");
    if ty.is_bool() {
        return Some(entry.resize(entry.load(ty.int(8), source, 1), ty));
    }
    let chosen = entry.load(ty, source, 1);
    if members.is_empty() {
        return Some(chosen);
    }
    let slot = entry.slot(ty, "");
    entry.store(chosen, slot, 1);
    for (member, (offset, _)) in members.into_iter().zip(module.members(ty)) {
        if !harness::is_undefined(member) {
            entry.store(member, entry.offset(slot, entry.number(offset as i64)), 1);
        }
    }
    Some(entry.load(ty, slot, 1))
}

/// Makes `function` report its accesses and its steps, and stop where it breaks a promise of its IR.
pub fn trace(module: Whole, function: Symbol, freezes_are_harmless: bool) {
    use Opcode::*;
    let blocks: Vec<_> = function.blocks().map(|block| (block, block.instructions().collect::<Vec<_>>())).collect();
    let Some(&first) = blocks.first().and_then(|(_, instructions)| instructions.first()) else { return };
    let (entry, builder) = (Builder::before(first, None), Builder::before(first, None));
    function.parameters().into_iter().for_each(|parameter| require_range(module, parameter, first));
    let all: Vec<Value> = blocks.iter().flat_map(|(_, instructions)| instructions).copied().collect();
    poison::track(&builder, &all, import(module, "argvec_poisoned"), freezes_are_harmless);
    let mut seen = HashSet::new();
    for (block, instructions) in blocks {
        let mut reported = false;
        for (at, &instruction) in instructions.iter().enumerate() {
            let passes_on =
                |opcode| matches!(opcode, LLVMPHI | LLVMSelect | LLVMStore | LLVMRet | LLVMInsertValue | LLVMFreeze);
            if instruction.opcode().is_some_and(passes_on) {
                let operands: Vec<Value> = instruction.operands().collect();
                // A phi must have one value for all its edges from one block.
                let mut defined = HashMap::new();
                for (index, operand) in operands.into_iter().enumerate() {
                    if let Some(chosen) = *defined.entry(operand).or_insert_with(|| define(module, &entry, operand)) {
                        instruction.set_operand(index as u32, chosen);
                    }
                }
            }
            builder.move_before(instruction);
            reported |= trace_accesses(module, &builder, instruction);
            if instruction.is_assume() {
                require(module, &builder, instruction, instruction.operand(0));
            } else if instruction.is(LLVMLoad) {
                require_range(module, instruction, instructions[at + 1]);
            }
        }
        seen.insert(block);
        // Every cycle has an edge that leads back in the layout, and must burn fuel.
        let end = block.terminator();
        let goes_back = block.successors().any(|next| seen.contains(&next));
        if goes_back && !reported && matches!(end.opcode(), Some(LLVMBr | LLVMSwitch)) {
            touch(module, end, [builder.word.pointer().zero(), builder.number(0), builder.number(1)]);
        }
    }
}
