//! Stretches of the arranged rows that share their noise.

use std::ops::Range;

use ndarray::{Array1, ArrayView1, s};

use super::factor::Factor;
use crate::Result;
use crate::design::Design;
use crate::exec::{Run, memory};

const WHAT: &str = "the groups of a regression";

/// Consecutive stretches that cover the rows.
pub(super) struct Spans {
    /// Where each starts, and then where the last ends.
    bounds: Vec<usize>,
}

impl Spans {
    /// Each row by itself.
    pub fn of_rows(rows: usize, run: Run) -> Result<Self> {
        Ok(Self { bounds: memory::collect(WHAT, 0..=rows, run)? })
    }

    /// The groups, or else the rows.
    pub fn of_units(design: &Design, run: Run) -> Result<Self> {
        let Some(layout) = design.layout() else {
            return Self::of_rows(design.sizes().iter().sum(), run);
        };
        let ends = layout.unit_sizes.iter().scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        Ok(Self { bounds: memory::collect(WHAT, std::iter::once(0).chain(ends), run)? })
    }

    /// What is independent of all else: the pairs, or else the units.
    pub fn of_clusters(design: &Design, run: Run) -> Result<Self> {
        let paired = design.layout().is_some_and(|layout| layout.paired);
        let bounds = Self::of_units(design, run)?.bounds.into_iter();
        Ok(Self { bounds: memory::collect(WHAT, bounds.step_by(1 + usize::from(paired)), run)? })
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn each(&self) -> impl Iterator<Item = Range<usize>> {
        self.bounds.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The span of each row.
    pub fn of_each_row(&self, run: Run) -> Result<Vec<usize>> {
        let spans = self.each().enumerate().flat_map(|(span, rows)| rows.map(move |_| span));
        memory::collect(WHAT, spans, run)
    }

    pub fn sums(&self, values: ArrayView1<f64>) -> Array1<f64> {
        self.each().map(|rows| values.slice(s![rows]).sum()).collect()
    }

    pub fn means(&self, values: ArrayView1<f64>) -> Array1<f64> {
        self.each().map(|rows| values.slice(s![rows.clone()]).sum() / rows.len() as f64).collect()
    }

    /// How many spans have rows in each cell.
    pub fn count_in_cells(&self, factor: &Factor, run: Run) -> Result<Vec<usize>> {
        let mut counts = memory::zeros(WHAT, factor.count, run)?;
        let mut latest = memory::filled(WHAT, usize::MAX, factor.count, run)?;
        for (span, rows) in self.each().enumerate() {
            for &cell in &factor.cells[rows] {
                counts[cell] += usize::from(latest[cell] != span);
                latest[cell] = span;
            }
        }
        Ok(counts)
    }
}
