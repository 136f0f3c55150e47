//! Builds a module with the pass and without, and times its functions.

use super::table::{Data, Figures, Row, Table};
use super::{
    model::{self, Model},
    timing,
};
use crate::llvm::harness::Whole;
use crate::tool::check::input::{Recipe, Way};
use crate::tool::check::program::{Program, Sources, Subject};
use crate::tool::check::protocol::{End, Side};
use crate::tool::check::widths::{self, Probe};
use crate::tool::check::{self, Effort, Error, Report, Settings, Verdict, lift, show, trial, ways};
use crate::tool::check::{runner::Runner, shipped::Builds, targets::Target, values::Theme};
use crate::tool::input::Input;
use std::time::Duration;

/// The longest length. Its inputs are repeated until they outgrow the caches.
const LONGEST: u64 = 1 << 22;

/// The bytes that no cache is expected to hold.
const BEYOND_CACHES: usize = 96 << 20;

struct Timed {
    name: String,
    subject: Subject,
    way: Way,
    idle: Vec<Data>,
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

fn theme(data: Data) -> Theme {
    [Theme::Random, Theme::Ascending, Theme::Descending][data as usize]
}

/// Whether calls in this way reach the new code, and take more steps as the length grows.
fn loop_runs(runner: &mut Runner, subject: &Subject, way: &Way, data: Data) -> Result<bool, Error> {
    let longest = way.longest.unwrap_or(u64::MAX).min(1 << 14);
    let recipes = (0..16).map(|seed| Recipe { way, length: longest >> (seed % 2 * 4), theme: theme(data), seed });
    let inputs: Vec<_> = recipes.filter_map(|recipe| recipe.cook(&subject.shape, &[1], runner.arena)).collect();
    let outcomes = runner.compare(subject.index, subject.sites.clone(), &inputs)?;
    let steps = |first| outcomes.iter().skip(first).step_by(2).map(|outcome| outcome.steps).sum::<u64>() / 8;
    let grows = !way.has_length(&subject.shape) || steps(0) > steps(1) + longest / 32;
    let reaches = outcomes.iter().any(|outcome| outcome.reached.is_empty() || outcome.reached.contains(&true));
    Ok(grows && reaches || outcomes.iter().all(|outcome| outcome.before != End::Returned))
}

/// Builds the functions that passed, or their pieces if they were lifted, and returns the names of those.
fn build<'ctx>(input: &Input<'ctx>, reports: &[Report]) -> Result<(Builds<'ctx>, Vec<String>), Error> {
    let (lifted, whole): (Vec<&Report>, _) = reports
        .iter()
        .filter(|report| report.is_same())
        .partition(|report| matches!(report.verdict, Verdict::Same { lifted: true, .. }));
    let module = input.module.clone();
    let pieces = lift::pieces(&module, lifted.iter().map(|report| &report.function)).concat();
    let mut names: Vec<String> = whole.iter().map(|report| report.function.clone()).chain(pieces.clone()).collect();
    // IR may be finished code, whose loops another round of simplification would disguise.
    let first = if input.is_source { "" } else { "function(argvec)," };
    let builds = Builds::new(input, (!lifted.is_empty()).then_some(&module), &names, first)?;
    let is_rewritten =
        |name: &String| builds.findings.iter().any(|found| found.is_rewritten() && found.function == *name);
    names.retain(|name| !pieces.contains(name) || is_rewritten(name));
    Ok((builds, names))
}

impl Bench {
    /// Checks `input`, and builds the functions that pass. There is no bench if none does, or if any differs.
    pub fn new(input: &Input, settings: &Settings) -> Result<(Vec<Report>, Option<Self>), Error> {
        let mut reports = check::check(input, settings)?.reports;
        if reports.iter().any(Report::differs) || !reports.iter().any(Report::is_same) {
            return Ok((reports, None));
        }
        let (builds, names) = build(input, &reports)?;
        let (timed, targets) = (Sources { is_timed: true, ..builds.sources.clone() }, builds.targets(&names));
        if names.is_empty() || targets.is_empty() {
            return Ok((reports, None));
        }
        // These may not be the builds that were checked. Watched, they also show which calls reach the new code.
        let mut watched = Program::build(builds.sources, &targets, &input.machine, settings)?;
        let mut differences = trial::run_all(&mut watched, &targets, settings)?;
        differences.retain(Report::differs);
        if !differences.is_empty() {
            reports.retain(|report| differences.iter().all(|other| other.function != report.function));
            reports.extend(differences);
            return Ok((reports, None));
        }

        let attribute = |key| Whole::of(&timed.new).symbol(&targets[0].name)?.0.string_attribute(key);
        let (cpu, features) = (attribute("target-cpu"), attribute("target-features"));
        let targets: Vec<_> =
            targets.into_iter().map(|Target { name, .. }| Target { name, ..Target::default() }).collect();
        let settings = Settings { effort: Effort::Thorough, ..settings.clone() };
        let Program { mut runner, subjects } = Program::build(timed, &targets, &input.machine, &settings)?;
        let mut functions = Vec::new();
        for ((Target { name, .. }, subject), twin) in targets.into_iter().zip(subjects).zip(&watched.subjects) {
            let (Ok(subject), Ok(twin)) = (subject, twin) else { continue };
            let ways =
                ways::find(&mut watched.runner, twin, Effort::Thorough, &mut trial::generator(settings.seed, &name))?;
            let Some(way) = ways.main.into_iter().next() else { continue };
            let mut probe = Probe { runner: &mut watched.runner, subject: twin };
            let way = probe.widen(way, &widths::TYPICAL)?;
            let chosen = settings.width.filter(|_| way.width().is_some());
            let Some(way) = chosen.map_or(Ok(Some(way.clone())), |width| probe.at(&way, width))? else { continue };
            let mut idle = Vec::new();
            for data in Data::ALL {
                idle.extend((!loop_runs(&mut watched.runner, twin, &way, data)?).then_some(data));
            }
            functions.push(Timed { name, subject, way, idle });
        }
        let model = runner.is_emulated().then(|| Model::new(&mut runner, &input.machine, cpu, features)).transpose()?;
        Ok((reports, Some(Self { runner, functions, model, seed: settings.seed })))
    }

    /// The symbols of the functions that can be timed. The other methods take a position in this list.
    pub fn functions(&self) -> Vec<String> {
        self.functions.iter().map(|timed| timed.name.clone()).collect()
    }

    /// The numbers that a function is called with, such as `stride = 1`.
    pub fn arguments(&self, function: usize) -> Vec<String> {
        show::arguments(&self.functions[function].subject.shape, &self.functions[function].way)
    }

    /// The lengths that a function's table has.
    pub fn lengths(&self, function: usize) -> Vec<Option<u64>> {
        let Timed { subject: Subject { shape, .. }, way, .. } = &self.functions[function];
        if !way.has_length(shape) {
            return vec![None];
        }
        let record = shape.regions.iter().map(|region| region.record()).sum::<u64>() * way.width().unwrap_or(1);
        let all = (1..=LONGEST.ilog(4)).map(|power| 4u64.pow(power));
        let all = all.filter(|&length| self.model.is_none() || [16, 256, model::LENGTH].contains(&length));
        let affordable = all.filter(|&length| length * record < 1 << 28 && way.cost(shape, length) < 1 << 26);
        let mut lengths: Vec<_> = affordable.map(|length| Some(length.min(way.longest.unwrap_or(length)))).collect();
        lengths.dedup();
        lengths
    }

    /// Generates inputs and puts them into the runner's memory, unless the loop runs on none.
    pub fn load(&mut self, function: usize, length: Option<u64>, data: Data) -> Result<Option<Loaded>, Error> {
        let Timed { name, subject, way, idle } = &self.functions[function];
        if idle.contains(&data) {
            return Ok(None);
        }
        let (theme, mut rng) = (theme(data), trial::generator(self.seed, name));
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
                        None => {
                            let sides = [Side::Before, Side::After];
                            let ([before, after], [low, speedup, high]) =
                                timing::measure(round, |side, calls| self.time(loaded, sides[side], calls))?;
                            Figures { before, after, speedup, spread: Some([low, high]) }
                        }
                    };
                    rows.push(Row { length, data, figures });
                }
                progress();
            }
        }
        let Timed { name, way, idle, .. } = &self.functions[function];
        let (modelled_for, arguments) = (model.map(|model| model.cpu), self.arguments(function));
        Ok(Table { function: name.clone(), modelled_for, arguments, width: way.width(), idle: idle.clone(), rows })
    }
}
