//! Cuts functions loose from their program, so that each can be called alone through a frame.

use super::error::Error;
use super::shape::Shape;
use crate::llvm::harness::{self, Symbol, Visibility, Whole};
use crate::llvm::{Builder, Opcode, Value};
use crate::pass;
use inkwell::module::Module;
use std::collections::{HashMap, HashSet};

/// How the names of constants start that the original defines for both versions.
const SHARED: &str = "argvec.constant.";

fn run(module: &Module, pipeline: &str) -> Result<(), Error> {
    pass::run_pipeline(module, None, pipeline).map(drop).map_err(Error::Build)
}

/// Gives every symbol a name, by which the versions of a module can be matched.
pub fn name_symbols(module: &Module) {
    let whole = Whole::of(module);
    let unnamed = whole.functions().into_iter().chain(whole.globals()).filter(|symbol| symbol.name().is_empty());
    unnamed.enumerate().for_each(|(number, symbol)| _ = symbol.named(&format!("unnamed.{number}")));
}

/// Lets a variable that starts as a function of the module, and is only read, stay so: no made-up value could be called.
fn resolve_callback(variable: Symbol) {
    let function =
        variable.initializer().and_then(Symbol::of).filter(|callee| callee.is_function() && callee.is_defined());
    let is_read = |user: Value| user.is(Opcode::LLVMLoad) && user.ty().is_pointer();
    if let Some(function) = function.filter(|_| variable.0.users().all(is_read)) {
        variable.0.users().for_each(|load| load.replace_with(function.0));
    }
}

/// Drops all that the functions do not use, and leaves every use of a variable an operand of an instruction.
pub fn prune(module: &Module, names: &[&str]) -> Result<(), Error> {
    let whole = Whole::of(module);
    module.strip_debug_info();
    module.set_inline_assembly("");
    whole.remove_indirect_symbols();
    whole.globals().into_iter().filter(|global| global.name().starts_with("llvm.")).for_each(Symbol::delete_global);
    let symbols = whole.functions().into_iter().chain(whole.globals());
    symbols.filter(|symbol| symbol.is_defined()).for_each(|symbol| symbol.set_visibility(Visibility::Internal));
    names.iter().filter_map(|name| whole.symbol(name)).for_each(|root| root.set_visibility(Visibility::Exported));
    for call in whole.functions().into_iter().filter(|function| function.name().starts_with("llvm.threadlocal.address"))
    {
        for user in call.0.users().collect::<Vec<_>>() {
            user.replace_with(user.operand(0));
            harness::erase(user);
        }
    }
    whole.globals().into_iter().for_each(resolve_callback);
    run(module, "globaldce")?;
    whole.globals().into_iter().filter(|global| global.is_variable()).for_each(Symbol::expand_constant_users);
    Ok(())
}

/// Makes the code find each of these variables where the frame says, and returns the cells that hold their addresses.
pub fn redirect(module: Whole, names: &[String]) -> HashMap<String, Value> {
    let pointer = module.word().pointer();
    let mut cells = HashMap::new();
    for global in names.iter().filter_map(|name| module.symbol(name)).filter(|global| global.is_variable()) {
        let cell = module.variable(&format!("argvec.address.{}", cells.len()), pointer);
        cell.set_initializer(Some(pointer.zero()));
        cell.set_visibility(Visibility::Internal);
        let mut addresses = HashMap::new();
        for user in global.0.users().collect::<Vec<_>>() {
            let Some(first) = user.block().and_then(|block| block.function_entry().instructions().next()) else {
                continue;
            };
            let load = || Builder::before(first, None).load(pointer, cell.0, 8);
            let address = *addresses.entry(harness::owner(user)).or_insert_with(load);
            let uses: Vec<_> = user.operands().enumerate().filter(|&(_, operand)| operand == global.0).collect();
            uses.into_iter().for_each(|(index, _)| user.set_operand(index as u32, address));
        }
        cells.insert(global.name(), cell.0);
    }
    // A constant or the other version may still name a variable that nothing defines.
    let missing =
        module.globals().into_iter().filter(|global| !global.is_defined() && !global.name().starts_with(SHARED));
    missing.for_each(|global| global.define_as_zero(module));
    cells
}

/// Adds a function that takes `callee`'s arguments from a frame and leaves its result there.
pub fn add_entry(module: Whole, callee: Symbol, shape: &Shape, cells: &HashMap<String, Value>, name: &str) -> Value {
    let pointer = module.word().pointer();
    let entry = module.procedure(name, &[pointer]);
    let end = entry.define(true);
    entry.set_visibility(Visibility::Internal);
    // How vectors are passed depends on these.
    for key in ["target-cpu", "target-features", "min-legal-vector-width"] {
        callee.0.string_attribute(key).into_iter().for_each(|value| entry.0.set_string_attribute(key, &value));
    }
    let builder = Builder::before(end, None);
    let at = |offset: u64| builder.offset(entry.parameters()[0], builder.number(offset as i64));
    for (slot, &cell) in shape.globals.iter().filter_map(|slot| Some((slot, cells.get(&slot.name)?))) {
        builder.store(builder.load(pointer, at(slot.offset), 8), cell, 8);
    }
    let parameters = callee.parameters().into_iter().zip(&shape.parameters);
    let arguments: Vec<_> =
        parameters.map(|(parameter, slot)| builder.load(parameter.ty(), at(slot.offset), 8)).collect();
    let result = callee.call_before(end, &arguments);
    if let Some(slot) = &shape.result {
        builder.store(result, at(slot.offset), 8);
    }
    callee.set_visibility(Visibility::Internal);
    entry.0
}

/// Whether two constants of different modules hold the same. `assumed` ends the cycles among them.
fn alike(ours: Value, theirs: Value, are_twins: bool, assumed: &mut HashSet<(Value, Value)>) -> bool {
    match (Symbol::of(ours), Symbol::of(theirs)) {
        _ if ours == theirs => true,
        (Some(ours), Some(theirs)) if ours.is_constant() && theirs.is_constant() => {
            let contents = ours.initializer().zip(theirs.initializer());
            !assumed.insert((ours.0, theirs.0)) || contents.is_some_and(|(a, b)| alike(a, b, are_twins, assumed))
        }
        (Some(ours), Some(theirs)) => are_twins && ours.name() == theirs.name(),
        (None, None) => {
            harness::differ_only_in_operands(ours, theirs)
                && ours.operands().zip(theirs.operands()).all(|(a, b)| alike(a, b, are_twins, assumed))
        }
        _ => false,
    }
}

/// Lets both versions use one copy of each constant that they agree on, so that pointers to it compare equal.
pub fn share_constants(owner: Whole, other: Whole, are_twins: bool) {
    let constants = |module: Whole| module.globals().into_iter().filter(|global| global.is_constant());
    let owned: Vec<Symbol> = constants(owner).collect();
    // A literal's name says only where it stands in its file.
    let with_twin = |constant: Symbol| {
        let mut candidates = owner.symbol(&constant.name()).into_iter().chain(owned.iter().copied());
        let is_alike = |own: &Symbol| own.is_constant() && alike(own.0, constant.0, are_twins, &mut HashSet::new());
        Some((constant, candidates.find(is_alike)?))
    };
    let pairs: Vec<_> = constants(other).filter_map(with_twin).collect();
    for (number, (constant, own)) in pairs.into_iter().enumerate() {
        let name = Some(own.name()).filter(|name| name.starts_with(SHARED)).unwrap_or(format!("{SHARED}{number}"));
        own.named(&name).set_visibility(Visibility::Exported);
        own.align_like(constant);
        match other.symbol(&name) {
            Some(imported) => constant.0.replace_with(imported.0),
            None => {
                constant.named(&name).set_initializer(None);
                constant.set_visibility(Visibility::Imported);
            }
        }
    }
}

/// Turns stack slots into values and masked accesses into plain ones, which the trace can follow.
pub fn simplify(module: &Module) -> Result<(), Error> {
    let hides = |function: Symbol| {
        function.name().starts_with("llvm.masked.") || function.instructions().any(|slot| slot.is(Opcode::LLVMAlloca))
    };
    if Whole::of(module).functions().into_iter().any(hides) {
        run(module, "function(sroa<preserve-cfg>,scalarize-masked-mem-intrin)")?;
    }
    Ok(())
}
