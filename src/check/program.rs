//! Compiles the versions of a module so that each chosen function can be called alone, through a frame.

use super::protocol::Side;
use super::runner::{Arena, MOST_SITES, Runner};
use super::shape::Shape;
use super::sites::Site;
use super::{Effort, Error, Settings, hints, infer, instrument};
use crate::input::{architecture, host_triple};
use crate::llvm::harness::{self, Symbol, Visibility, Whole};
use crate::llvm::{self, Builder, Opcode, Value};
use inkwell::targets::{CodeModel, FileType, RelocMode, TargetMachine};
use inkwell::{OptimizationLevel, module::Module};
use std::collections::HashMap;
use std::ops::Range;

/// The section of the code that is timed.
pub const TIMED_SECTION: &str = "argvec_timed";

/// A function that can be called.
pub struct Subject {
    /// Its place in the tables of entries.
    pub index: usize,
    pub shape: Shape,
    /// The sites that its inputs must reach.
    pub sites: Range<usize>,
}

/// Compiled functions, and the process that runs them.
pub struct Program {
    pub runner: Runner,
    /// For each function that was asked for, how to call it or why that cannot be done.
    pub subjects: Vec<Result<Subject, String>>,
}

/// The modules that a program is built from. Building uses them up.
pub struct Sources<'a, 'ctx> {
    /// The original, which is traced.
    pub original: Module<'ctx>,
    /// The rewritten module, and then the original again if it is to be timed.
    pub others: Vec<Module<'ctx>>,
    /// The functions to call, each with its sites in the rewritten module.
    pub functions: &'a [(String, Vec<Site>)],
    /// Whether the modules are copies of one but for the bodies of functions.
    pub are_twins: bool,
}

/// The machine's architecture, unless this process can run its code.
pub fn foreign_architecture(machine: &TargetMachine) -> Result<Option<String>, Error> {
    let triple = machine.get_triple().as_str().to_string_lossy().into_owned();
    let name = architecture(&triple);
    let has_system = |word| triple.contains(word);
    let runs = (has_system("linux") || has_system("unknown-unknown") || has_system("none")) && !has_system("32");
    if !matches!(name, "x86_64" | "aarch64") || !runs {
        return Err(Error::Target(triple));
    }
    Ok((name != architecture(&host_triple())).then(|| name.to_owned()))
}

fn run(module: &Module, pipeline: &str) -> Result<(), Error> {
    llvm::run_pipeline(module, None, pipeline).map(drop).map_err(Error::Build)
}

/// Gives every symbol a name, by which the versions of a module can be matched.
pub fn name_symbols(module: &Module) {
    let whole = Whole::of(module);
    let unnamed = whole.functions().into_iter().chain(whole.globals()).filter(|symbol| symbol.name().is_empty());
    unnamed.enumerate().for_each(|(number, symbol)| _ = symbol.named(&format!("unnamed.{number}")));
}

/// Drops all that the functions do not use, and leaves every use of a variable an operand of an instruction.
fn prune(module: &Module, names: &[&str]) -> Result<(), Error> {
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
            user.erase();
        }
    }
    run(module, "globaldce")?;
    whole.globals().into_iter().filter(|global| global.is_variable()).for_each(Symbol::expand_constant_users);
    Ok(())
}

/// Makes the code find each of these variables where the frame says, and returns the cells that hold their addresses.
fn redirect(module: Whole, names: &[String]) -> HashMap<String, Value> {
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
    cells
}

/// Adds a function that takes `callee`'s arguments from a frame and leaves its result there.
fn add_entry(module: Whole, callee: Symbol, shape: &Shape, cells: &HashMap<String, Value>, name: &str) -> Value {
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

/// Lets both versions use one copy of each constant that they agree on, so that pointers to it compare equal.
fn share_constants(original: Whole, other: Whole, are_twins: bool) {
    for (number, constant) in original.globals().into_iter().filter(|global| global.is_constant()).enumerate() {
        let alike = |twin: &Symbol| twin.is_constant() && (are_twins || twin.initializer() == constant.initializer());
        if let Some(twin) = other.symbol(&constant.name()).filter(alike) {
            let name = format!("argvec.constant.{number}");
            constant.named(&name).set_visibility(Visibility::Exported);
            twin.named(&name).set_initializer(None);
            twin.set_visibility(Visibility::Imported);
        }
    }
}

/// Whether the back end's level of optimization can change a result: it may fuse, or choose between zeros and NaNs.
fn depends_on_level(function: Symbol) -> bool {
    let loose = |instruction: Value| {
        let (flags, excluded) = (instruction.fast_math(), harness::excluded_floats(instruction));
        let exact = |name: &str| ["llvm.fabs", "llvm.copysign", "llvm.sqrt"].contains(&name);
        let chooses = instruction.ty().scalar().is_float() && instruction.intrinsic().is_some_and(|name| !exact(&name));
        flags.fuses || flags.reassociates || flags.approximates || excluded.contains(&true) || chooses
    };
    function.instructions().any(loose)
}

fn compile(module: &Module, machine: &TargetMachine, effort: Effort) -> Result<Vec<u8>, Error> {
    let mut level = OptimizationLevel::Default;
    if effort == Effort::Quick {
        let defined = Whole::of(module).functions().into_iter().filter(|function| function.is_defined());
        let (fixed, free): (Vec<_>, Vec<_>) = defined.partition(|&function| depends_on_level(function));
        level = if fixed.is_empty() { OptimizationLevel::None } else { level };
        let conflicts = |function: &Symbol| {
            ["optsize", "minsize", "alwaysinline"].iter().any(|name| function.0.has_attribute(name))
        };
        for function in free.into_iter().filter(|function| !conflicts(function)) {
            function.add_attribute("noinline");
            function.add_attribute("optnone");
        }
    }
    module.verify().map_err(|cause| Error::Build(cause.to_string()))?;
    let (cpu, features) = (machine.get_cpu().to_string(), machine.get_feature_string().to_string_lossy());
    let machine = machine
        .get_target()
        .create_target_machine(&machine.get_triple(), &cpu, &features, level, RelocMode::PIC, CodeModel::Default)
        .ok_or_else(|| Error::Build("LLVM has no back end for the target".into()))?;
    let object = machine.write_to_memory_buffer(module, FileType::Object);
    Ok(object.map_err(|cause| Error::Build(cause.to_string()))?.as_slice().to_vec())
}

fn same_signature(first: Symbol, second: Symbol, module: Whole) -> bool {
    let signature = |function: Symbol| {
        let types = function.parameters().into_iter().map(Value::ty).chain([function.content()]);
        // Named structs of two modules are different types.
        types.map(|ty| (module.size_of(ty), ty.is_float(), ty.is_pointer())).collect::<Vec<_>>()
    };
    signature(first) == signature(second)
}

/// An emulator's start-up time grows with the address space, so it gets what the longest input needs.
fn arena(subjects: &[&Subject], emulated: bool, longest: u64) -> Arena {
    let regions = || subjects.iter().flat_map(|subject| &subject.shape.regions);
    let needed = regions().map(|region| region.header() + longest * region.record()).max().unwrap_or(0);
    let slot_bits = if emulated { (4 * needed).next_power_of_two().ilog2().clamp(25, 30) } else { 30 };
    Arena { slot_bits, slots: subjects.iter().map(|subject| subject.shape.regions.len()).max().unwrap_or(1) }
}

impl Program {
    /// Compiles and links `sources`. `longest` is the greatest length that will be tried.
    pub fn build(sources: Sources, machine: &TargetMachine, settings: &Settings, longest: u64) -> Result<Self, Error> {
        let Sources { original, others, functions, are_twins } = sources;
        let foreign = foreign_architecture(machine)?;
        let names: Vec<&str> = functions.iter().map(|(name, _)| name.as_str()).collect();
        let (traced, rewritten) = (Whole::of(&original), Whole::of(&others[0]));
        prune(&original, &names)?;
        let has_slots =
            |function: &Symbol| function.instructions().any(|instruction| instruction.is(Opcode::LLVMAlloca));
        if traced.functions().iter().any(|function| function.name().starts_with("llvm.masked.") || has_slots(function))
        {
            run(&original, "function(sroa<preserve-cfg>,scalarize-masked-mem-intrin)")?;
        }

        let (mut subjects, mut site_count, mut index) = (Vec::new(), 0, 0);
        for (name, sites) in functions {
            let subject = || {
                let (function, twin) = traced.symbol(name).zip(rewritten.symbol(name)).ok_or("it is not defined")?;
                if !same_signature(function, twin, traced) {
                    return Err("the two versions have different signatures".to_owned());
                }
                if site_count + sites.len() > MOST_SITES {
                    return Err("the module has too many rewrites".to_owned());
                }
                let shape = infer::shape(traced, function)?;
                Ok(Subject { index, shape, sites: site_count..site_count + sites.len() })
            };
            let mut subject = subject();
            if let Ok(Subject { shape, .. }) = &mut subject {
                let stated = settings.hints.get(name).map_or(&[][..], Vec::as_slice);
                hints::apply(shape, stated).map_err(|cause| Error::Hints { function: name.clone(), cause })?;
                (index, site_count) = (index + 1, site_count + sites.len());
            }
            subjects.push(subject);
        }
        let callable: Vec<_> = functions
            .iter()
            .zip(&subjects)
            .filter_map(|(function, subject)| Some((function, subject.as_ref().ok()?)))
            .collect();
        let variables: Vec<String> =
            traced.globals().into_iter().filter(|global| global.is_variable()).map(Symbol::name).collect();
        for module in &others {
            prune(module, &names)?;
        }
        if others.len() == 1 {
            share_constants(traced, rewritten, are_twins);
        }

        let mut objects = Vec::new();
        for (module, side) in [&original].into_iter().chain(&others).zip([Side::Traced, Side::After, Side::Before]) {
            let whole = Whole::of(module);
            let cells = redirect(whole, &variables);
            for global in whole.globals().into_iter().filter(|global| !global.is_defined()) {
                if !global.name().starts_with("argvec.constant.") {
                    global.define_as_zero(whole);
                }
            }
            instrument::seal(whole);
            if side == Side::Traced {
                whole.functions().into_iter().for_each(|function| instrument::trace(whole, function));
            }
            let mut entries = Vec::new();
            for &((name, sites), subject) in &callable {
                for (number, site) in subject.sites.clone().zip(sites).filter(|_| side == Side::After) {
                    site.iter().for_each(|&instruction| instrument::mark(whole, instruction, number));
                }
                let callee = whole.symbol(name).ok_or_else(|| Error::NoFunction(name.clone()))?;
                entries.push(add_entry(
                    whole,
                    callee,
                    &subject.shape,
                    &cells,
                    &format!("argvec.entry.{}", subject.index),
                ));
            }
            if others.len() > 1 && side != Side::Traced {
                whole
                    .functions()
                    .into_iter()
                    .filter(|function| function.is_defined())
                    .for_each(|function| function.place(TIMED_SECTION));
            }
            whole.export_table(&side.table().to_string_lossy(), &entries);
            objects.push(compile(module, machine, settings.effort)?);
        }
        let all: Vec<&Subject> = callable.iter().map(|&(_, subject)| subject).collect();
        let runner = Runner::new(&objects, foreign.as_deref(), arena(&all, foreign.is_some(), longest))?;
        Ok(Self { runner, subjects })
    }
}
