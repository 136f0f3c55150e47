//! The report's Markdown tables.

use std::fmt;

/// Text in columns, the first of them names.
pub struct Table {
    header: Vec<String>,
    /// The cells below the header.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with no rows.
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { header: header.into_iter().map(|cell| cell.to_string()).collect(), rows: vec![] }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let rule = vec!["---".to_owned(); self.header.len()];
        let lines = || [&self.header, &rule].into_iter().chain(&self.rows);
        for line in lines() {
            for (column, cell) in line.iter().enumerate() {
                let width = lines().map(|line| line[column].len()).max().unwrap_or(0);
                write!(out, "| {cell:width$} ")?;
            }
            writeln!(out, "|")?;
        }
        Ok(())
    }
}

/// How a figure is written.
#[derive(Clone, Copy)]
pub enum Unit {
    /// As a speed-up.
    Times,
    /// As a share of another's speed.
    Percent,
    /// With a fitting number of decimals.
    Plain,
    /// As a whole number.
    Count,
}

impl Unit {
    /// The figure as text. A dash stands for none.
    pub fn show(self, figure: Option<f64>) -> String {
        let Some(figure) = figure else { return "-".into() };
        let decimals = usize::from(figure < 100.0) + usize::from(figure < 10.0);
        match self {
            Self::Times => format!("{figure:.decimals$}x"),
            Self::Percent => format!("{:.0}%", 100.0 * figure),
            Self::Plain => format!("{figure:.decimals$}"),
            Self::Count => format!("{figure:.0}"),
        }
    }
}

/// Named rows of figures.
pub struct Figures {
    corner: &'static str,
    columns: Vec<(String, Unit)>,
    /// Each row's name and its figure in every column.
    pub rows: Vec<(String, Vec<Option<f64>>)>,
}

/// The geometric mean, if there is anything to take it of.
pub fn geometric_mean(figures: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = figures.into_iter().fold((0.0, 0.0), |(sum, count), figure| (sum + figure.ln(), count + 1.0));
    (count > 0.0).then(|| f64::exp(sum / count))
}

impl Figures {
    /// No rows yet. `corner` says what a row is.
    pub fn new(corner: &'static str, columns: impl IntoIterator<Item = (impl ToString, Unit)>) -> Self {
        let columns = columns.into_iter().map(|(name, unit)| (name.to_string(), unit)).collect();
        Self { corner, columns, rows: vec![] }
    }

    /// Adds a row.
    pub fn push(&mut self, name: impl ToString, figures: impl IntoIterator<Item = Option<f64>>) {
        self.rows.push((name.to_string(), figures.into_iter().collect()));
    }

    /// The rows that have a figure in `column`, with that figure.
    pub fn column(&self, column: usize) -> impl Iterator<Item = (&str, f64)> {
        self.rows.iter().filter_map(move |(name, figures)| Some((name.as_str(), figures[column]?)))
    }

    /// The geometric mean of a column.
    pub fn mean(&self, column: usize) -> Option<f64> {
        geometric_mean(self.column(column).map(|entry| entry.1))
    }

    /// The figures as text.
    pub fn table(&self) -> Table {
        let mut table = Table::new([self.corner].into_iter().chain(self.columns.iter().map(|column| &*column.0)));
        table.rows = self.rows.iter().map(|(name, figures)| self.line(name, figures)).collect();
        table
    }

    /// The figures as text, with a last row of means.
    pub fn with_means(&self) -> Table {
        let mean = |(index, column): (usize, &(_, Unit))| self.mean(index).filter(|_| !matches!(column.1, Unit::Count));
        let means: Vec<_> = self.columns.iter().enumerate().map(mean).collect();
        let mut table = self.table();
        table.rows.push(self.line("geometric mean", &means));
        table
    }

    fn line(&self, name: &str, figures: &[Option<f64>]) -> Vec<String> {
        let cells = self.columns.iter().zip(figures).map(|(column, &figure)| column.1.show(figure));
        [name.to_owned()].into_iter().chain(cells).collect()
    }

    /// The goal that a column reaches `mean` on average, and `each` in every row.
    pub fn goal(&self, what: impl ToString, column: usize, mean: Option<f64>, each: Option<f64>) -> Goal {
        let unit = self.columns[column].1;
        let short = |figure| unit.show(Some(figure)).replace(".00x", "x").replace(".0x", "x").replace(".50x", ".5x");
        let target = [mean.map(short), each.map(|each| format!("each {}", short(each)))];
        let (what, target) = (what.to_string(), target.into_iter().flatten().collect::<Vec<_>>().join(", "));
        let least = self.column(column).min_by(|one, other| one.1.total_cmp(&other.1));
        let Some((reached, (name, least))) = self.mean(column).zip(least) else {
            return Goal { what, target, reached: "not measured".into(), is_met: None };
        };
        let is_met = Some(reached >= mean.unwrap_or(0.0) && least >= each.unwrap_or(0.0));
        let reached = format!("{}, least {} (`{name}`)", unit.show(Some(reached)), unit.show(Some(least)));
        Goal { what, target, reached, is_met }
    }
}

/// One line of the table of targets.
pub struct Goal {
    /// What is measured. The page finds its figures by this.
    pub what: String,
    /// What argvec aims for.
    pub target: String,
    /// What was measured.
    pub reached: String,
    /// Whether that is enough, if it is known.
    pub is_met: Option<bool>,
}

/// The table of targets, with no rows.
pub fn targets() -> Table {
    Table::new(["what", "target", "reached", "met"])
}

impl Goal {
    /// Its line in [`targets`].
    pub fn cells(&self) -> Vec<String> {
        let verdict = self.is_met.map_or("unknown", |is_met| if is_met { "yes" } else { "**no**" });
        vec![self.what.clone(), self.target.clone(), self.reached.clone(), verdict.into()]
    }
}

/// What one row of the benchmark found.
#[derive(Default)]
pub struct Section {
    /// The row's name.
    pub name: String,
    /// Its tables.
    pub text: String,
    /// Its lines in the table of targets.
    pub goals: Vec<Goal>,
    /// Whether a peer or a source was missing.
    pub is_partial: bool,
    /// The page's plot.
    pub plot: Option<String>,
}

impl Section {
    /// A section with no plot.
    pub fn new(text: impl ToString, goals: impl IntoIterator<Item = Goal>) -> Self {
        Self { text: text.to_string(), goals: goals.into_iter().collect(), ..Self::default() }
    }
}
