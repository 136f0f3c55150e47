//! The figures that a bench gives.

use serde::Serialize;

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
    /// The numbers that it was called with, such as `stride = 1`.
    pub arguments: Vec<String>,
    /// The second size, if it is a nest.
    pub width: Option<u64>,
    /// The orders on which the loop does not run to its length. They have no rows.
    pub idle: Vec<Data>,
    /// Empty if the function cannot be called.
    pub rows: Vec<Row>,
}
