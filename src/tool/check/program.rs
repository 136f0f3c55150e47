//! Compiles the versions of a module into one program, in which each chosen function can be called.

use super::protocol::Side;
use super::runner::{Arena, MOST_SITES, Runner};
use super::shape::Shape;
use super::sites::{self, Site};
use super::{Effort, Error, Settings, hints, infer, instrument, isolate};
use crate::llvm::harness::{self, Symbol, Whole};
use crate::llvm::{Opcode, Value};
use crate::tool::input::{architecture, host_triple};
use inkwell::targets::{CodeModel, FileType, RelocMode, TargetMachine};
use inkwell::{OptimizationLevel, module::Module};
use std::collections::HashSet;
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
    /// Whether the second version came from the pass.
    pub is_rewrite: bool,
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

/// At the quick level only the functions named in `fixed`, and their outlined parts, are optimized.
fn compile(
    module: &Module,
    machine: &TargetMachine,
    effort: Effort,
    fixed: &HashSet<String>,
) -> Result<Vec<u8>, Error> {
    let mut level = OptimizationLevel::Default;
    if effort == Effort::Quick {
        let whole = Whole::of(module);
        let roots = fixed.iter().filter_map(|name| whole.symbol(name));
        let optimized: HashSet<Symbol> = roots.flat_map(|root| sites::with_callees(root, sites::is_outlined)).collect();
        let free = whole.definitions().filter(|function| !optimized.contains(function));
        level = if fixed.is_empty() { OptimizationLevel::None } else { level };
        let conflicts = |function: &Symbol| {
            ["optsize", "minsize", "alwaysinline"].iter().any(|name| function.0.has_attribute(name))
        };
        for function in free.filter(|function| !conflicts(function)) {
            function.add_attribute("noinline");
            function.add_attribute("optnone");
            // x86's fast instruction selector would fold such a load into a blend, which reads 16 bytes.
            let float_loads = function.instructions().filter(|load| load.is(Opcode::LLVMLoad) && load.ty().is_float());
            float_loads.for_each(harness::make_volatile);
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

impl Sources<'_, '_> {
    /// Works out how to call each function, and numbers those that can be called and their sites.
    fn subjects(&self, settings: &Settings) -> Result<Vec<Result<Subject, String>>, Error> {
        let (original, rewritten) = (Whole::of(&self.original), Whole::of(&self.others[0]));
        let (mut subjects, mut index, mut first_site) = (Vec::new(), 0, 0);
        for (name, sites) in self.functions {
            let (function, twin) = (super::defined(original, name)?, super::defined(rewritten, name)?);
            let sites = first_site..first_site + sites.len();
            let mut shape = match sites.end {
                _ if !same_signature(function, twin, original) => {
                    Err("the two versions have different signatures".into())
                }
                ..=MOST_SITES => infer::shape(original, function),
                _ => Err("the module has too many rewrites".into()),
            };
            let subject_index = index;
            if let Ok(shape) = &mut shape {
                let stated = settings.hints.get(name).map_or(&[][..], Vec::as_slice);
                hints::apply(shape, stated).map_err(|cause| Error::Hints { function: name.clone(), cause })?;
                (index, first_site) = (index + 1, sites.end);
            }
            subjects.push(shape.map(|shape| Subject {
                index: subject_index,
                shape,
                sites,
                is_rewrite: self.are_twins,
            }));
        }
        Ok(subjects)
    }

    /// Turns `module` into one side of the program. `variables` are those whose addresses the frame holds.
    fn prepare(
        &self,
        module: Whole,
        side: Side,
        subjects: &[Result<Subject, String>],
        variables: &[String],
    ) -> Result<(), Error> {
        let is_timed = self.others.len() > 1 && side != Side::Traced;
        let cells = isolate::redirect(module, variables);
        // The pass may add a function that asks the CPU what it has.
        let original = Whole::of(&self.original);
        instrument::seal(module, |function| self.are_twins && original.symbol(&function.name()).is_none());
        for function in module.definitions() {
            if side == Side::Traced {
                instrument::trace(module, function);
            } else if !is_timed {
                instrument::watch(module, function, original.symbol(&function.name()));
            }
        }
        let mut entries = Vec::new();
        for ((name, sites), subject) in self.functions.iter().zip(subjects) {
            let Ok(Subject { index, shape, sites: numbers, .. }) = subject else { continue };
            for (number, site) in numbers.clone().zip(sites).filter(|_| side == Side::After) {
                site.iter().for_each(|&instruction| instrument::mark(module, instruction, number));
            }
            let callee = super::defined(module, name)?;
            entries.push(isolate::add_entry(module, callee, shape, &cells, &format!("argvec.entry.{index}")));
        }
        module.export_table(&side.table().to_string_lossy(), &entries);
        if is_timed {
            module.definitions().for_each(|function| function.place(TIMED_SECTION));
        }
        Ok(())
    }
}

impl Program {
    /// Compiles and links `sources`. `longest` is the greatest length that will be tried.
    pub fn build(sources: Sources, machine: &TargetMachine, settings: &Settings, longest: u64) -> Result<Self, Error> {
        let foreign = foreign_architecture(machine)?;
        let names: Vec<&str> = sources.functions.iter().map(|(name, _)| name.as_str()).collect();
        let modules = || [&sources.original].into_iter().chain(&sources.others);
        modules().try_for_each(|module| isolate::prune(module, &names))?;
        isolate::simplify(&sources.original)?;
        let subjects = sources.subjects(settings)?;

        let (original, rewritten) = (Whole::of(&sources.original), Whole::of(&sources.others[0]));
        let variables: Vec<_> =
            original.globals().into_iter().filter(|global| global.is_variable()).map(Symbol::name).collect();
        if sources.others.len() == 1 {
            isolate::share_constants(original, rewritten, sources.are_twins);
        }
        // What the pass adds must be right at any level, so only the original's operations count.
        let judged =
            [original].into_iter().chain((!sources.are_twins).then_some(rewritten)).flat_map(Whole::definitions);
        let fixed = judged.filter(|&function| depends_on_level(function)).map(Symbol::name).collect();
        let mut objects = Vec::new();
        for (module, side) in modules().zip([Side::Traced, Side::After, Side::Before]) {
            sources.prepare(Whole::of(module), side, &subjects, &variables)?;
            objects.push(compile(module, machine, settings.effort, &fixed)?);
        }
        let callable: Vec<&Subject> = subjects.iter().flatten().collect();
        let runner = Runner::new(&objects, foreign.as_deref(), arena(&callable, foreign.is_some(), longest))?;
        Ok(Self { runner, subjects })
    }
}
