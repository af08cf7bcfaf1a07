//! What differs: sets of rows that one side has more of.

use ndarray::s;
use serde::{Deserialize, Serialize};

use crate::error::{DataError, ensure};
use crate::exec::{Control, Run, memory};
use crate::rules::{Rowset, Rule};
use crate::{Result, Sample};

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FindingKind {
    /// Values are higher or lower.
    Shift,
    /// They lie wider apart, or closer together.
    Spread,
    /// Some are far out, as with wrong units.
    Extremes,
    /// One number recurs, as a fill value does.
    Value,
    /// Cells are missing.
    Missing,
    /// A category is new or gone, or its share has changed.
    Category,
    /// The change is confined to rows that meet some conditions.
    Segment,
    /// Columns go together differently.
    Dependence,
    /// Rows that are alike in many columns.
    Cluster,
    /// Against a [`Reference`](crate::Reference): a column is absent, extra or of another type, or a
    /// cell is infinite.
    Schema,
}

impl FindingKind {
    /// The kind's name, as Python spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shift => "shift",
            Self::Spread => "spread",
            Self::Extremes => "extremes",
            Self::Value => "value",
            Self::Missing => "missing",
            Self::Category => "category",
            Self::Segment => "segment",
            Self::Dependence => "dependence",
            Self::Cluster => "cluster",
            Self::Schema => "schema",
        }
    }
}

/// A set of rows that one side has more of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// The indices of the columns that it is about, the foremost first.
    pub columns: Vec<usize>,
    /// One sentence, in the data's own units and names.
    pub text: String,
    /// The share of the first side that is in the set.
    pub share_a: f64,
    /// The share of the second.
    pub share_b: f64,
    /// Adjusted for the search. Only that of the first finding can exceed `alpha`: it is then the
    /// likeliest place of a difference that no one set shows by itself.
    pub pvalue: f64,
    /// Binned counts of both sides, for a picture.
    pub chart: Option<Chart>,
    /// What picks out its rows.
    pub selector: Selector,
}

impl Finding {
    /// Which rows of a table with the compared columns are in the set.
    ///
    /// # Errors
    /// If the table has too few columns.
    pub fn rows<'a>(&self, data: impl Into<Sample<'a>>) -> Result<Vec<bool>> {
        self.selector.rows(&data.into())
    }
}

/// The rule of a [`Finding`], which can be stored with serde, and read by later releases.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Selector(pub(crate) Rule);

impl Selector {
    /// The indices of the columns that it reads, in rising order.
    pub fn columns(&self) -> Vec<usize> {
        self.0.columns()
    }

    /// The same rule, for a table that has those [`columns`](Self::columns) alone.
    #[must_use]
    pub fn on_own_columns(&self) -> Self {
        Self(self.0.on_own_columns())
    }

    /// Which rows of a table it picks.
    ///
    /// # Errors
    /// If the table has too few columns.
    pub fn rows(&self, data: &Sample) -> Result<Vec<bool>> {
        Run::start(&Control::default(), |run| {
            let mut picked =
                memory::with_capacity("the rows of a finding", data.rows.nrows(), run)?;
            self.in_pieces(data, run, |rows, set| {
                picked.extend((0..rows).map(|row| set.contains(row)))
            })?;
            Ok(picked)
        })
    }

    pub(crate) fn count(&self, data: &Sample, run: Run) -> Result<usize> {
        let mut count = 0;
        self.in_pieces(data, run, |_, set| count += set.len())?;
        Ok(count)
    }

    /// Calls `take` with the length of one piece of the rows after another, and those that it picks.
    fn in_pieces(
        &self,
        data: &Sample,
        run: Run,
        mut take: impl FnMut(usize, Rowset),
    ) -> Result<()> {
        /// The cells of a piece, which stay in the cache while one column after another is read.
        const CELLS: usize = 1 << 17;
        /// Processor cycles to read one cell, and score it.
        const CYCLES_PER_CELL: usize = 10;
        let ((rows, columns), read) = (data.rows.dim(), self.columns());
        let needed = read.last().map_or(0, |last| last + 1);
        ensure!(needed <= columns, DataError::TooFewColumnsForFinding { columns, needed });
        // Each piece looks its texts up among all the levels.
        let levels = data.levels.values().map(|levels| levels.len()).max().unwrap_or(0);
        let height = CELLS.div_ceil(columns.max(1)).max(levels).max(256);
        let of_piece = |(): &mut (), index: usize| {
            let piece = data.rows.slice(s![index * height..rows.min((index + 1) * height), ..]);
            Ok((piece.nrows(), self.0.rows(&data.with_rows(piece.into()), run)?))
        };
        let cycles = (rows * read.len() * CYCLES_PER_CELL) as f64;
        run.part(0.0).fold(
            rows.div_ceil(height),
            cycles,
            || (),
            of_piece,
            |_, (rows, set)| {
                take(rows, set);
                Ok(())
            },
        )
    }
}

/// Bars of categories or a histogram; with `y`, a scatter of binned counts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Chart {
    /// The bins across.
    pub x: Axis,
    /// The bins upwards.
    pub y: Option<Axis>,
    /// Each side's rows in each bin. With `y`, bin `(i, j)` stands at `i * y.bins.len() + j`.
    pub counts: [Vec<usize>; 2],
    /// Those of them that are in the finding's set.
    pub inside: [Vec<usize>; 2],
    /// The rows of each side that were counted, some of which may be in no bin.
    pub rows: [usize; 2],
}

/// Bins that are drawn equally wide. Bin `k` reaches from position `k` to position `k + 1`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Axis {
    /// What is binned.
    pub label: String,
    /// What each bin holds, in the data's own units: a category, or a range.
    pub bins: Vec<String>,
    /// Positions and their labels, if the bins are ranges of a number.
    pub ticks: Vec<(f64, String)>,
}
