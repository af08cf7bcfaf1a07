//! A linear smoother, once it is tuned.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::levels::Levels;
use super::spans::Spans;
use crate::Result;
use crate::exec::{Run, memory};
use crate::linalg::{map_rows, multiply_into, product};

/// Rows in one matrix product, so that a call can stop between them.
pub(super) const CHUNK: usize = 1024;
/// Keeps a row that the curve passes through from dividing by 0.
const LEAST_UNFITTED_SHARE: f64 = 1e-12;
/// A residual below this share of the largest value is rounding error.
const ROUNDING: f64 = 1e-13;

/// It fits the levels, and then what they leave by the map
/// `y ↦ D U Uᵀ D⁻¹ y`, for the diagonal matrix `D` of noise and the basis `U`.
pub(super) struct Smoother {
    pub levels: Levels,
    pub basis: Array2<f64>,
    pub noise: Array1<f64>,
    /// The prior variance that tuning gave each block of features.
    pub variances: Vec<f64>,
}

impl Smoother {
    /// Replaces each row of `values` by what the smoother leaves of it.
    pub fn subtract_fit(&self, values: &mut Array2<f64>, run: Run) -> Result<()> {
        self.levels.subtract_from_rows(values.view_mut(), run)?;
        *values /= &self.noise;
        let coefficients = product(values.view(), self.basis.view(), run)?;
        multiply_into(-1.0, coefficients.view(), self.basis.t(), 1.0, values.view_mut(), run)?;
        *values *= &self.noise;
        Ok(())
    }

    pub fn residuals(&self, values: ArrayView1<f64>, run: Run) -> Result<Array1<f64>> {
        let mut row = values.insert_axis(Axis(0)).to_owned();
        self.subtract_fit(&mut row, run)?;
        let rounding = ROUNDING * values.fold(0.0, |largest: f64, value| largest.max(value.abs()));
        Ok(row.row(0).mapv(|residual| if residual.abs() > rounding { residual } else { 0.0 }))
    }

    /// Each row's residual, had the smoother not seen that row.
    pub fn left_out(&self, residuals: &Array1<f64>, run: Run) -> Result<Array1<f64>> {
        let unfitted_share = |row: ArrayView1<f64>| {
            let leverage = row.dot(&row);
            (1.0 - leverage).max(LEAST_UNFITTED_SHARE)
        };
        Ok(residuals / map_rows(self.basis.view(), unfitted_share, run)?)
    }

    /// The share of variance that is left in the residuals, of a noise which a span's rows share.
    ///
    /// The levels and the ridge each leave their share. `clusters` are as for the levels'.
    pub fn variance_left(&self, spans: &Spans, clusters: &Spans, run: Run) -> Result<Array1<f64>> {
        let by_levels = self.levels.variance_left(spans, clusters, run)?;
        if spans.len() == self.basis.nrows() {
            return Ok(self.left_by_ridge(self.basis.view(), run)? * by_levels);
        }
        let mut merged = memory::matrix("the smoother", (spans.len(), self.basis.ncols()), run)?;
        let mut pace = run.pace();
        for (mut sum, rows) in merged.rows_mut().into_iter().zip(spans.each()) {
            let scale = (rows.len() as f64).sqrt().recip();
            for row in self.basis.slice(s![rows, ..]).rows() {
                pace.advance(row.len())?;
                sum.scaled_add(scale, &row);
            }
        }
        Ok(self.left_by_ridge(merged.view(), run)? * by_levels)
    }

    /// `vᵀ (I - U Uᵀ)² v` for each unit vector `v`, whose `vᵀ U` is a row of `projections`.
    ///
    /// That square is `I + U M Uᵀ`, where the middle is `M = Uᵀ U - 2 I`.
    fn left_by_ridge(&self, projections: ArrayView2<f64>, run: Run) -> Result<Array1<f64>> {
        let size = self.basis.ncols();
        let mut middle = memory::matrix("the smoother", (size, size), run)?;
        middle.diag_mut().fill(-2.0);
        for chunk in self.basis.axis_chunks_iter(Axis(0), CHUNK) {
            multiply_into(1.0, chunk.t(), chunk, 1.0, middle.view_mut(), run)?;
        }
        let mut left = Vec::with_capacity(projections.nrows());
        for chunk in projections.axis_chunks_iter(Axis(0), CHUNK) {
            let terms = product(chunk, middle.view(), run)? * chunk;
            let diagonal = terms.sum_axis(Axis(1));
            left.extend(diagonal + 1.0);
        }
        Ok(left.into())
    }
}
