//! Compiles the versions of a module into one program, in which each chosen function can be called.

use super::levels::Reach;
use super::runner::{MOST_SITES, Runner};
use super::targets::{Target, defined};
use super::{codegen, hints, infer, instrument, isolate, levels};
use super::{error::Error, input::Arena, protocol::Side, settings::Settings, shape::Shape};
use crate::llvm::Value;
use crate::llvm::harness::{Symbol, Whole};
use inkwell::{module::Module, targets::TargetMachine};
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
#[derive(Clone)]
pub struct Sources<'ctx> {
    /// It is traced, and so decides which inputs are valid.
    pub original: Module<'ctx>,
    /// The module under test, in which the sites lie.
    pub new: Module<'ctx>,
    /// What `new` is compared with, if not the original.
    pub stock: Option<Module<'ctx>>,
    /// Whether `new` was made from the original, so that a name means the same in both.
    pub is_rewrite: bool,
    /// Whether `new` and `stock` run as they are, with nothing to watch them.
    pub is_timed: bool,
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

impl<'ctx> Sources<'ctx> {
    /// The modules, in the order of the sides.
    fn modules(&self) -> impl Iterator<Item = &Module<'ctx>> {
        [&self.original, &self.new].into_iter().chain(&self.stock)
    }

    fn shape(&self, name: &str) -> Result<Shape, String> {
        let original = Whole::of(&self.original);
        let version = |module| defined(Whole::of(module), name).map_err(|_| "only some of the builds have it");
        let versions = self.modules().map(version).collect::<Result<Vec<_>, _>>()?;
        if !versions.iter().all(|&twin| same_signature(versions[0], twin, original)) {
            return Err("the two versions have different signatures".into());
        }
        infer::shape(original, versions[0])
    }

    /// Works out how to call each function, and numbers those that can be called and their sites.
    fn subjects(&self, targets: &[Target], settings: &Settings) -> Result<Vec<Result<Subject, String>>, Error> {
        let (mut subjects, mut count, mut first_site) = (Vec::new(), 0, 0);
        for Target { name, sites, .. } in targets {
            let (index, sites) = (count, first_site..first_site + sites.len());
            let mut shape =
                if sites.end <= MOST_SITES { self.shape(name) } else { Err("the module has too many rewrites".into()) };
            if let Ok(shape) = &mut shape {
                let stated = settings.hints.get(name).map_or(&[][..], Vec::as_slice);
                hints::apply(shape, stated).map_err(|cause| Error::Hints { function: name.clone(), cause })?;
                (count, first_site) = (count + 1, sites.end);
            }
            subjects.push(shape.map(|shape| Subject { index, shape, sites }));
        }
        Ok(subjects)
    }

    /// Turns `module` into one side of the program. `variables` are those whose addresses the frame holds.
    fn prepare(
        &self,
        (module, side): (Whole, Side),
        callable: &[(&Target, &Subject)],
        variables: &[String],
        settings: &Settings,
    ) -> Result<(), Error> {
        let (original, cells) = (Whole::of(&self.original), isolate::redirect(module, variables));
        // The pass may add a function that asks the CPU what it has.
        instrument::seal(module, |function| self.is_rewrite && original.symbol(&function.name()).is_none());
        for function in module.definitions() {
            if side == Side::Traced {
                instrument::trace(module, function, settings.freezes_are_harmless);
            } else if !self.is_timed {
                instrument::watch(module, function, original.symbol(&function.name()));
            }
        }
        let mut entries = Vec::new();
        for (Target { name, sites, rank, .. }, Subject { index, shape, sites: numbers }) in callable {
            for (number, site) in numbers.clone().zip(sites).filter(|_| side == Side::After) {
                site.iter().for_each(|&instruction| instrument::mark(module, instruction, number));
            }
            let callee = defined(module, name)?;
            let entry = isolate::add_entry(module, callee, shape, &cells, &format!("argvec.entry.{index}"));
            rank.iter().filter(|_| side == Side::After).for_each(|&rank| levels::force(module, Symbol(entry), rank));
            entries.push(entry);
        }
        module.export_table(&side.table().to_string_lossy(), &entries);
        if self.is_timed && side != Side::Traced {
            module.definitions().for_each(|function| function.place(TIMED_SECTION));
        }
        Ok(())
    }
}

impl Program {
    /// Compiles and links `sources`.
    pub fn build(
        sources: Sources,
        targets: &[Target],
        machine: &TargetMachine,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let foreign = codegen::foreign_architecture(machine)?;
        let names: Vec<&str> = targets.iter().map(|target| target.name.as_str()).collect();
        sources.modules().try_for_each(|module| isolate::prune(module, &names))?;
        isolate::simplify(&sources.original)?;
        let [original, new] = [&sources.original, &sources.new].map(Whole::of);
        let variables: Vec<_> =
            original.globals().into_iter().filter(|global| global.is_variable()).map(Symbol::name).collect();
        for name in &variables {
            // The optimizer may have raised it.
            let twins = sources.modules().filter_map(|module| Whole::of(module).symbol(name));
            twins.for_each(|twin| original.symbol(name).into_iter().for_each(|own| own.align_like(twin)));
        }
        let subjects = sources.subjects(targets, settings)?;
        isolate::share_constants(sources.stock.as_ref().map_or(original, Whole::of), new, sources.is_rewrite);

        // What the pass adds must be right at any level, so only the original's operations count.
        let judged = [original].into_iter().chain((!sources.is_rewrite).then_some(new));
        let judged = judged.chain(sources.stock.as_ref().map(Whole::of)).flat_map(Whole::definitions);
        let fixed = judged.filter(|&function| codegen::depends_on_level(function, machine)).map(Symbol::name).collect();
        let callable: Vec<_> = targets
            .iter()
            .zip(&subjects)
            .filter_map(|(target, subject)| Some((target, subject.as_ref().ok()?)))
            .collect();
        let mut objects = Vec::new();
        for (module, side) in sources.modules().zip([Side::Traced, Side::After, Side::Before]) {
            sources.prepare((Whole::of(module), side), &callable, &variables, settings)?;
            Reach::new(foreign.is_some()).simulate(Whole::of(module));
            objects.push(codegen::compile(module, machine, settings.effort, &fixed)?);
        }
        let lengths = targets.iter().flat_map(|target| &target.landmarks.boundaries).chain(&settings.lengths);
        let arena = arena(
            &subjects.iter().flatten().collect::<Vec<_>>(),
            foreign.is_some(),
            lengths.copied().fold(1 << 16, u64::max),
        );
        Ok(Self { runner: Runner::new(&objects, foreign.as_deref(), arena)?, subjects })
    }
}
