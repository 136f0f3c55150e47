//! Times what stock LLVM makes of a function against what it makes with the pass.
//!
//! It uses the machinery of [`crate::tool::check`]: the same guessed arguments, and the same child process.

mod model;
mod plot;
mod timing;

pub use crate::tool::check::protocol::Side;
pub use plot::plot;

use crate::llvm::harness::{Symbol, Visibility, Whole};
use crate::llvm::run_pipeline;
use crate::tool::check::input::{Recipe, Way};
use crate::tool::check::program::{Program, Sources, Subject};
use crate::tool::check::runner::Runner;
use crate::tool::check::values::Theme;
use crate::tool::check::{self, Effort, Error, Report, Settings, Verdict, isolate, lift, trial, ways};
use crate::tool::input::Input;
use inkwell::{module::Module, passes::PassBuilderOptions};
use model::Model;
use serde::Serialize;
use std::collections::HashSet;
use std::time::Duration;

/// The longest length. Its inputs are repeated until they outgrow the caches.
const LONGEST: u64 = 1 << 22;

/// The bytes that no cache is expected to hold.
const BEYOND_CACHES: usize = 96 << 20;

/// The order of the values that are timed.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Data {
    /// Evenly spread.
    Random,
    /// Sorted, so that a maximum changes all the time.
    Ascending,
    /// Sorted, so that a minimum changes all the time.
    Descending,
}

impl Data {
    /// Every order.
    pub const ALL: [Self; 3] = [Self::Random, Self::Ascending, Self::Descending];

    /// The order's name.
    pub fn name(self) -> &'static str {
        ["random", "ascending", "descending"][self as usize]
    }
}

/// The figures for one length and order.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// The length, unless the function has none.
    pub length: Option<u64>,
    /// The order of the values.
    pub data: Data,
    /// What was measured or modelled.
    #[serde(flatten)]
    pub figures: Figures,
}

/// Two costs and their ratio.
#[derive(Clone, Copy, PartialEq, Debug, Serialize)]
pub struct Figures {
    /// The cost without the pass: nanoseconds a call, or modelled cycles an element.
    pub before: f64,
    /// The cost with it.
    pub after: f64,
    /// The median of the ratios of neighbouring samples, or the ratio of the modelled costs.
    pub speedup: f64,
    /// The first and third quartile of those ratios. A model has none.
    pub spread: Option<[f64; 2]>,
}

/// The figures for one function.
#[derive(Clone, Debug, Serialize)]
pub struct Table {
    /// The function's symbol.
    pub function: String,
    /// The CPU that llvm-mca modelled, if the figures are not measured.
    pub modelled_for: Option<String>,
    /// Empty if the function cannot be called.
    pub rows: Vec<Row>,
}

struct Timed {
    name: String,
    subject: Subject,
    way: Way,
}

/// Both builds of a module, ready to be called.
pub struct Bench {
    runner: Runner,
    functions: Vec<Timed>,
    model: Option<Model>,
    seed: u64,
}

/// Inputs that are in the runner's memory.
#[derive(Clone, Copy, Debug)]
pub struct Loaded {
    function: usize,
    count: u64,
    bytes: usize,
}

/// Makes the functions that passed callable from outside, or their pieces if they were lifted. Returns their names.
fn expose(module: &Module, reports: &[Report]) -> Vec<String> {
    isolate::name_symbols(module);
    module.strip_debug_info();
    let names = |report: &Report| match report.verdict {
        Verdict::Same { lifted: true, .. } => lift::pieces(module, &report.function),
        Verdict::Same { .. } => vec![report.function.clone()],
        _ => Vec::new(),
    };
    let (names, whole): (Vec<String>, _) = (reports.iter().flat_map(names).collect(), Whole::of(module));
    // The optimizer would fold a variable that the module never writes.
    let variables = whole.globals().into_iter().filter(|global| global.is_variable() && global.is_local());
    let exposed = names.iter().filter_map(|name| whole.symbol(name)).chain(variables);
    exposed.for_each(|symbol| symbol.set_visibility(Visibility::Exported));
    // What is not timed need not be optimized, and the pipelines drop it once nothing outside can call it.
    let used: HashSet<_> = names
        .iter()
        .filter_map(|name| whole.symbol(name))
        .flat_map(|function| check::sites::with_callees(function, |_| true))
        .collect();
    let unused = whole.definitions().filter(|function| !used.contains(function));
    unused.for_each(|function| function.set_visibility(Visibility::Internal));
    names
}

impl Bench {
    /// Checks `input`, and builds the functions that pass. There is no bench if none does, or if any differs.
    pub fn new(input: &Input, settings: &Settings) -> Result<(Vec<Report>, Option<Self>), Error> {
        let Input { module, machine, level, is_source, .. } = input;
        let mut reports = check::check(module, machine, settings)?.reports;
        if reports.iter().any(Report::differs) {
            return Ok((reports, None));
        }
        let original = module.clone();
        let mut names = expose(&original, &reports);
        let (stock, rewritten, pipeline) = (original.clone(), original.clone(), format!("globaldce,default<O{level}>"));
        let optimized = stock.run_passes(&pipeline, machine, PassBuilderOptions::create());
        optimized.map_err(|cause| Error::Build(cause.to_string()))?;
        // IR may be finished code, whose loops another round of simplification would disguise.
        let pipeline = if *is_source { pipeline } else { format!("globaldce,function(argvec),{pipeline}") };
        let findings = run_pipeline(&rewritten, Some(machine), &pipeline).map_err(Error::Build)?;
        let changed: HashSet<String> =
            findings.into_iter().filter(|found| found.is_rewritten()).map(|found| found.function).collect();
        names.retain(|name| changed.contains(name) || reports.iter().any(|report| report.function == *name));
        if names.is_empty() {
            return Ok((reports, None));
        }

        // The optimizer has worked on both since the check, so the code that is timed is compared too.
        let settings = Settings { functions: names.clone(), ..settings.clone() };
        let mut differences = check::compare(&stock, &rewritten, machine, &settings)?;
        differences.retain(Report::differs);
        if !differences.is_empty() {
            reports.retain(|report| differences.iter().all(|other| other.function != report.function));
            reports.extend(differences);
            return Ok((reports, None));
        }

        let attribute =
            |key| Whole::of(&stock).symbol(&names[0]).and_then(|Symbol(function)| function.string_attribute(key));
        let (cpu, features) = (attribute("target-cpu"), attribute("target-features"));
        let functions: Vec<_> = names.iter().map(|name| (name.clone(), Vec::new())).collect();
        let sources = Sources { original, others: vec![rewritten, stock], functions: &functions, are_twins: false };
        let settings = Settings { effort: Effort::Thorough, ..settings };
        let Program { mut runner, subjects } = Program::build(sources, machine, &settings, model::LENGTH)?;
        let mut functions = Vec::new();
        for (name, subject) in names.into_iter().zip(subjects).filter_map(|(name, subject)| Some((name, subject.ok()?)))
        {
            let ways =
                ways::find(&mut runner, &subject, Effort::Thorough, &mut trial::generator(settings.seed, &name))?;
            functions.extend(ways.main.into_iter().next().map(|way| Timed { name, subject, way }));
        }
        let model = runner.is_emulated().then(|| Model::new(&mut runner, machine, cpu, features)).transpose()?;
        Ok((reports, Some(Self { runner, functions, model, seed: settings.seed })))
    }

    /// The symbols of the functions that can be timed. The other methods take a position in this list.
    pub fn functions(&self) -> Vec<String> {
        self.functions.iter().map(|timed| timed.name.clone()).collect()
    }

    /// The lengths that a function's table has.
    pub fn lengths(&self, function: usize) -> Vec<Option<u64>> {
        let Timed { subject: Subject { shape, .. }, way, .. } = &self.functions[function];
        if !way.has_length(shape) {
            return vec![None];
        }
        let record = shape.regions.iter().map(|region| region.record()).sum::<u64>();
        let all = (1..=LONGEST.ilog(4)).map(|power| 4u64.pow(power));
        let all = all.filter(|&length| self.model.is_none() || [16, 256, model::LENGTH].contains(&length));
        let affordable = all.filter(|&length| length * record < 1 << 28 && way.cost(shape, length) < 1 << 26);
        let mut lengths: Vec<_> = affordable.map(|length| Some(length.min(way.longest.unwrap_or(length)))).collect();
        lengths.dedup();
        lengths
    }

    /// Generates inputs and puts them into the runner's memory, unless the original returns on none.
    pub fn load(&mut self, function: usize, length: Option<u64>, data: Data) -> Result<Option<Loaded>, Error> {
        let Timed { name, subject, way } = &self.functions[function];
        let theme = [Theme::Random, Theme::Ascending, Theme::Descending][data as usize];
        let mut rng = trial::generator(self.seed, name);
        // Enough inputs that the branch predictor cannot learn them, and few enough to stay in the cache.
        let cost = way.cost(&subject.shape, length.unwrap_or(0)).max(1);
        let count = ((1 << 15) / cost).clamp(if cost <= 1 << 14 { 4 } else { 1 }, 2048);
        let count = if self.model.is_some() { 1 } else { count };
        let recipes = (0..count).map(|_| Recipe { way, length: length.unwrap_or(0), theme, seed: rng.u64(..) });
        let inputs: Vec<_> =
            recipes.filter_map(|recipe| recipe.cook(&subject.shape, &[1], self.runner.arena)).collect();
        let bytes = inputs.iter().map(|input| input.size()).sum::<usize>().max(1);
        let copies = if length == Some(LONGEST) { BEYOND_CACHES.div_ceil(bytes).min(32) } else { 1 };
        let count = self.runner.load(subject.index, &inputs, copies)?;
        Ok((count > 0).then_some(Loaded { function, count, bytes: bytes * copies }))
    }

    /// Times `calls` calls of one build, which take the inputs that were loaded last in turn.
    pub fn time(&mut self, loaded: Loaded, side: Side, calls: u64) -> Result<Duration, Error> {
        let subject = &self.functions[loaded.function].subject;
        // Code that writes to an array would meet other data the second time.
        let restore = subject.shape.regions.iter().any(|region| region.is_array() && region.written);
        let warm_up = self.model.is_none() && loaded.bytes < 1 << 23;
        self.runner.time(subject.index, side, calls, [warm_up, restore])
    }

    /// Measures or models one function, and calls `progress` after each length and order.
    pub fn table(&mut self, function: usize, mut progress: impl FnMut()) -> Result<Table, Error> {
        let (mut rows, model) = (Vec::new(), self.model.clone());
        for length in self.lengths(function) {
            for data in Data::ALL {
                if let Some(loaded) = self.load(function, length, data)? {
                    // The runner goes on where it stopped, so one call on a huge input meets cold memory.
                    let round = if length == Some(LONGEST) { 1 } else { loaded.count };
                    let figures = match &model {
                        Some(model) => {
                            model.estimate(length.unwrap_or(1), |side| self.time(loaded, side, 1).map(drop))?
                        }
                        None => timing::measure(round, |side, calls| self.time(loaded, side, calls))?,
                    };
                    rows.push(Row { length, data, figures });
                }
                progress();
            }
        }
        Ok(Table { function: self.functions[function].name.clone(), modelled_for: model.map(|model| model.cpu), rows })
    }
}
