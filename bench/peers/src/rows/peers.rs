//! The rows that time argvec against other compilers, the libraries and the limit.

use super::Bench;
use crate::field::{COMPILERS, Contender, LIBRARIES, THE_LIMIT};
use crate::input::Data;
use crate::kernels::{CORE, OFFERED, Suite, TYPES};
use crate::plot::{length_label, plot};
use crate::race::{Times, race};
use crate::report::{Figures, Section, Unit, geometric_mean};
use crate::tools::{AVX2, AVX512, can_run};
use anyhow::Result;

/// A table of argvec's time, and its speed-up over each of three peers, over the fastest of them, and in `more` cases.
fn versus(corner: &'static str, time: &str, peers: [&str; 3], more: &[&str]) -> Figures {
    let speedups = peers.into_iter().chain(["the fastest"]).chain(more.iter().copied()).map(|peer| (peer, Unit::Times));
    Figures::new(corner, [(time, Unit::Plain)].into_iter().chain(speedups))
}

/// The figures of one line of [`versus`].
fn line(times: &Times, peers: [&str; 3]) -> impl Iterator<Item = Option<f64>> {
    let own = Some(times.own());
    [own].into_iter().chain(peers.map(|peer| times.over(&[peer]))).chain([times.over(&peers)])
}

/// The column of [`versus`] for the fastest peer.
const FASTEST: usize = 4;

/// A table of argvec against the best of each kind of peer, over all key types.
fn overview(corner: &'static str) -> Figures {
    let groups = [("fastest compiler", Unit::Times), ("fastest library", Unit::Times), ("the limit", Unit::Percent)];
    let columns = groups.into_iter().flat_map(|(name, unit)| [(name, unit), ("least", unit)]);
    Figures::new(corner, [("argvec, GB/s", Unit::Plain)].into_iter().chain(columns))
}

/// Each key type's speed under argvec, in GB/s, and everyone's times.
type Results = Vec<(f64, Times)>;

/// The figures of one line of [`overview`].
fn summary(results: &Results) -> impl Iterator<Item = Option<f64>> {
    let against = |peers: &[&str]| {
        let ratios = || results.iter().filter_map(|result| result.1.over(peers));
        [geometric_mean(ratios()), ratios().reduce(f64::min)]
    };
    let groups = [against(&COMPILERS), against(&LIBRARIES), against(&[THE_LIMIT])];
    [geometric_mean(results.iter().map(|result| result.0))].into_iter().chain(groups.into_iter().flatten())
}

impl Bench<'_> {
    /// argvec against `peers` on random keys, and against the fastest of them on keys that never end a scan early.
    fn against(
        &self,
        field: &[Contender],
        suite: &Suite,
        peers: [&str; 3],
        what: &str,
        [mean, each]: [f64; 2],
    ) -> Result<Section> {
        let mut figures = versus("kernel", "argvec, ns", peers, &["on inner keys"]);
        for kernel in self.kernels(suite) {
            let inner = race(field, kernel, self.length, Data::Inner)?.over(&peers);
            figures.push(kernel.name, line(&race(field, kernel, self.length, Data::Random)?, peers).chain([inner]));
        }
        let goals = [
            (format!("against the fastest {what}"), FASTEST),
            (format!("the fastest {what}, on inner keys"), FASTEST + 1),
        ];
        Ok(Section::new(
            figures.with_means(),
            goals.map(|(title, column)| figures.goal(title, column, Some(mean), Some(each))),
        ))
    }

    pub(super) fn against_compilers(&mut self) -> Result<Section> {
        let field = self.compilers(&CORE, AVX2)?;
        self.against(&field, &CORE, COMPILERS, "compiler", [16.0, 3.0])
    }

    pub(super) fn against_libraries(&mut self) -> Result<Section> {
        // The libraries pick the widest vectors that the machine has.
        let mut field = self.pair(&OFFERED, if can_run(AVX512) { AVX512 } else { AVX2 })?;
        field.extend(self.libraries());
        self.against(&field, &OFFERED, LIBRARIES, "library", [2.0, 1.0])
    }

    pub(super) fn against_limit(&mut self) -> Result<Section> {
        let lengths = [self.length, 1 << 16, 1 << 26];
        let mut field = self.pair(&TYPES, AVX2)?;
        field[1] = Contender::limit(self.tools, AVX2)?;
        let columns =
            |length| [(format!("n = {}", length_label(length)), Unit::Percent), ("limit, GB/s".into(), Unit::Plain)];
        let mut figures = Figures::new("kernel", lengths.into_iter().flat_map(columns));
        for kernel in self.kernels(&TYPES) {
            let mut line = vec![];
            for length in lengths {
                let times = race(&field, kernel, length, Data::Inner)?;
                let share = times.over(&[THE_LIMIT]);
                line.extend([share, share.map(|share| (length * kernel.key.bytes()) as f64 / times.own() / share)]);
            }
            figures.push(kernel.name, line);
        }
        let goals = lengths.into_iter().zip([0.8, 0.8, 0.95]).enumerate().map(|(index, (length, share))| {
            figures.goal(format!("against the limit, n = {}", length_label(length)), 2 * index, Some(share), None)
        });
        Ok(Section::new(figures.with_means(), goals))
    }

    fn everyone(&mut self) -> Result<Vec<Contender>> {
        let mut field = self.compilers(&TYPES, AVX2)?;
        field.extend(self.libraries());
        field.push(Contender::limit(self.tools, AVX2)?);
        Ok(field)
    }

    fn every_type(&self, field: &[Contender], length: usize, data: Data) -> Result<Results> {
        let results = self.kernels(&TYPES).into_iter().map(|kernel| {
            let times = race(field, kernel, length, data)?;
            Ok(((length * kernel.key.bytes()) as f64 / times.own(), times))
        });
        results.collect()
    }

    pub(super) fn kinds_of_data(&mut self) -> Result<Section> {
        let (field, mut figures) = (self.everyone()?, overview("data"));
        for data in
            [Data::Random, Data::Inner, Data::Unaligned, Data::Rising, Data::Falling, Data::Constant, Data::Small]
        {
            figures.push(format!("{data:?}").to_lowercase(), summary(&self.every_type(&field, self.length, data)?));
        }
        Ok(Section::new(figures.table(), []))
    }

    pub(super) fn lengths(&mut self) -> Result<Section> {
        let (field, mut figures) = (self.everyone()?, overview("length"));
        // OpenBLAS has only two of the types, so its mean would not compare.
        let drawn = field.iter().filter(|contender| contender.name != "OpenBLAS");
        let mut curves: Vec<_> = drawn.map(|contender| (contender.name, vec![])).collect();
        for length in (1..=13).map(|power| 1 << (2 * power)) {
            let results = self.every_type(&field, length, Data::Inner)?;
            figures.push(length_label(length), summary(&results));
            for (name, points) in &mut curves {
                let speeds = results.iter().filter_map(|(speed, times)| Some(speed / times.over(&[name])?));
                points.extend(geometric_mean(speeds).map(|speed| (length, speed)));
            }
        }
        Ok(Section { plot: Some(plot(&curves)?), ..Section::new(figures.table(), []) })
    }
}
