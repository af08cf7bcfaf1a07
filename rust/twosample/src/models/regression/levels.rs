//! Unshrunk levels for the cells of factors, in time and memory linear in the rows.
//!
//! They are absorbed: each cell's mean is taken from the values and from the features, and the
//! ridge fits what is left (Frisch, Waugh and Lovell). A shrunk level would leave part of itself in
//! the residuals, and so would bias the test wherever the sides fill the cells unequally.

use std::sync::Arc;

use ndarray::{Array1, ArrayViewMut1, ArrayViewMut2};

use super::factor::Factor;
use super::spans::Spans;
use crate::Result;
use crate::exec::{Run, memory};
use crate::tuning::levels::SWEEPS;

const WHAT: &str = "the levels of the smoother";

/// The map that takes each cell's weighted mean from its rows.
#[derive(Clone)]
pub(super) struct Levels {
    /// Each factor, with the total weight of each of its cells.
    factors: Vec<(Arc<Factor>, Vec<f64>)>,
    weights: Array1<f64>,
}

impl Levels {
    /// For rows whose noise is proportional to `noise`.
    pub fn new(factors: &[Arc<Factor>], noise: &Array1<f64>, run: Run) -> Result<Self> {
        let weights = noise.pow2().recip();
        let with_totals =
            |factor: &Arc<Factor>| Ok((factor.clone(), factor.sums(weights.iter().copied(), run)?));
        Ok(Self { factors: factors.iter().map(with_totals).collect::<Result<_>>()?, weights })
    }

    pub fn is_empty(&self) -> bool {
        self.factors.is_empty()
    }

    /// Centres the values in every cell. Factors that cross undo some of each other's work, so they
    /// take turns (alternating projections).
    pub fn subtract(&self, mut values: ArrayViewMut1<f64>, run: Run) -> Result<()> {
        let sweeps = if self.factors.len() > 1 { SWEEPS } else { 1 };
        let values = values.as_slice_mut().expect("it is contiguous");
        let weights = self.weights.as_slice().expect("it is contiguous");
        for (factor, totals) in (0..sweeps).flat_map(|_| &self.factors) {
            let mut means = factor.sums(values.iter().zip(weights).map(|(v, w)| v * w), run)?;
            means.iter_mut().zip(totals).for_each(|(sum, total)| *sum /= total);
            values.iter_mut().zip(&factor.cells).for_each(|(value, &cell)| *value -= means[cell]);
        }
        Ok(())
    }

    pub fn subtract_from_rows(&self, mut values: ArrayViewMut2<f64>, run: Run) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        values.rows_mut().into_iter().try_for_each(|row| self.subtract(row, run))
    }

    /// The share of the rows' degrees of freedom that the levels leave, were the factors unrelated.
    pub fn freedom_left(&self) -> f64 {
        let rows = self.weights.len() as f64;
        self.factors.iter().map(|(factor, _)| 1.0 - factor.count as f64 / rows).product()
    }

    /// The share of variance that the levels leave of a noise which all rows of a span share.
    ///
    /// A cell within one of the `clusters` does not count. Its rows share a sign in the bootstrap,
    /// so they stay centred and lose nothing further.
    pub fn variance_left(&self, spans: &Spans, clusters: &Spans, run: Run) -> Result<Array1<f64>> {
        let mut left = Array1::from(memory::filled(WHAT, 1.0, spans.len(), run)?);
        for (factor, totals) in &self.factors {
            let visitors = clusters.count_in_cells(factor, run)?;
            let mut own = memory::zeros::<f64>(WHAT, factor.count, run)?;
            for (left, rows) in left.iter_mut().zip(spans.each()) {
                let cells = &factor.cells[rows.clone()];
                cells.iter().zip(rows).for_each(|(&cell, row)| own[cell] += self.weights[row]);
                let shared = cells.iter().filter(|&&cell| visitors[cell] > 1);
                let leverages: f64 = shared.map(|&cell| own[cell] / totals[cell]).sum();
                *left *= 1.0 - leverages / cells.len() as f64;
                cells.iter().for_each(|&cell| own[cell] = 0.0);
            }
        }
        Ok(left)
    }
}
