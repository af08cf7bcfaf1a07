//! What differs: sets of rows that one side has more of.

use serde::{Deserialize, Serialize};

use crate::error::{DataError, ensure};
use crate::exec::{Control, Run, memory};
use crate::rules::Rule;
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
        let (rows, columns) = data.rows.dim();
        let needed = self.columns().last().map_or(0, |last| last + 1);
        ensure!(needed <= columns, DataError::TooFewColumnsForFinding { columns, needed });
        Run::start(&Control::default(), |run| {
            let set = self.0.rows(data, run)?;
            memory::collect("the rows of a finding", (0..rows).map(|row| set.contains(row)), run)
        })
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
