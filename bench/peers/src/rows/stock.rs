//! The rows that time argvec against the same clang without it.

use super::Bench;
use crate::field::Contender;
use crate::input::Data;
use crate::kernels::CORE;
use crate::race::race;
use crate::report::{Figures, Section, Unit};
use crate::tools::AVX2;
use anyhow::Result;

/// A column's title, and the two contenders, the length and the data that fill it.
pub type Column<'a> = (String, &'a [Contender], usize, Data);

impl Bench<'_> {
    /// The speed-up of each column's first contender over its second, for every kernel of `core.c`.
    pub(super) fn duels(&self, columns: &[Column]) -> Result<Figures> {
        let mut figures = Figures::new("kernel", columns.iter().map(|column| (&column.0, Unit::Times)));
        for kernel in self.kernels(&CORE) {
            let duel = |&(_, pair, length, data): &Column| Ok(race(pair, kernel, length, data)?.over(&[pair[1].name]));
            figures.push(kernel.name, columns.iter().map(duel).collect::<Result<Vec<_>>>()?);
        }
        Ok(figures)
    }

    pub(super) fn short(&mut self) -> Result<Section> {
        let pair = self.pair(&CORE, AVX2)?;
        let columns = [4, 8, 16, 32, 64, 256].map(|length| (format!("n = {length}"), &*pair, length, Data::Inner));
        let figures = self.duels(&columns)?;
        let goal = |(column, mean): (usize, f64)| {
            figures.goal(format!("against stock, {}", columns[column].0), column, Some(mean), None)
        };
        Ok(Section::new(figures.with_means(), [(5, 6.0), (2, 1.5), (0, 0.95)].map(goal)))
    }

    pub(super) fn sorted(&mut self) -> Result<Section> {
        let pair = self.pair(&CORE, AVX2)?;
        let duels =
            self.duels(&[Data::Rising, Data::Falling].map(|data| (String::new(), &*pair, self.length, data)))?;
        let mut figures = Figures::new("kernel", ["rising", "falling", "the worse"].map(|name| (name, Unit::Times)));
        for (name, both) in duels.rows {
            figures.push(name, [both[0], both[1], both.into_iter().flatten().reduce(f64::min)]);
        }
        Ok(Section::new(figures.with_means(), [figures.goal("against stock, sorted data", 2, Some(10.0), Some(1.5))]))
    }

    pub(super) fn baseline(&mut self) -> Result<Section> {
        let (first, second) = (self.pair(&CORE, "-march=x86-64")?, self.pair(&CORE, "-march=x86-64-v2")?);
        let columns = [("x86-64", &*first), ("x86-64-v2", &*second)];
        let columns = columns.map(|(name, pair)| (name.to_owned(), pair, self.length, Data::Inner));
        let figures = self.duels(&columns)?;
        let goal =
            |column: usize| figures.goal(format!("against stock, {}", columns[column].0), column, Some(5.0), Some(1.0));
        Ok(Section::new(figures.with_means(), [0, 1].map(goal)))
    }
}
