//! A linear smoother: ridge regression on blocks of features, with one penalty for each block.
//!
//! The penalties maximise the marginal likelihood, by the fixed-point updates of MacKay (*Bayesian
//! interpolation*, 1992). With `r` features on `N` rows it costs `N r²`, and holds `N × r` numbers.

use std::ops::Range;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use crate::linalg::inverse_cholesky;
use crate::marks::Layout;
use crate::run::Run;
use crate::{Error, Result};

/// Rows in one matrix product, so that a call can stop between them.
const CHUNK: usize = 1024;
const UPDATES: usize = 12;
/// The most variance that a block may have beside the noise's, which keeps the system well posed.
const STRONGEST: f64 = 1e7;

/// A constant, then the blocks side by side, each scaled to a mean squared norm of 1.
pub(super) struct Dictionary {
    features: Array2<f64>,
    blocks: Vec<Range<usize>>,
    /// The root of the size of each row's group. A group counts as one observation, or the smoother
    /// would take what its rows share for part of the curve.
    repeats: Array1<f64>,
}

impl Dictionary {
    pub fn new(rows: usize, mut blocks: Vec<Array2<f64>>, layout: Option<&Layout>) -> Self {
        let mut repeats = Array1::ones(rows);
        if let Some(layout) = layout {
            repeats = layout
                .units()
                .into_iter()
                .map(|unit| (layout.unit_sizes[unit] as f64).sqrt())
                .collect();
            // Each stratum may have its own level.
            let strata = layout.stratum_rows();
            if !layout.paired && (2..=100).contains(&strata.len()) {
                blocks.push(Array2::from_shape_fn((rows, strata.len()), |(row, k)| {
                    f64::from(strata[k].contains(&row))
                }));
            }
        }
        let mut dictionary =
            Self { features: Array2::zeros((rows, 0)), blocks: Vec::new(), repeats };
        dictionary.push(Array2::ones((rows, 1)));
        blocks.into_iter().for_each(|block| dictionary.push(block));
        dictionary
    }

    pub fn push(&mut self, block: Array2<f64>) {
        let norm = (block.fold(0.0, |sum, x| sum + x * x) / block.nrows() as f64).sqrt();
        self.blocks.push(self.features.ncols()..self.features.ncols() + block.ncols());
        self.features
            .append(Axis(1), (block / norm).view())
            .expect("all blocks have the same rows");
    }

    /// What a smoother leaves of `values`, when all rows are taken to be equally noisy.
    pub fn residuals(&self, values: ArrayView1<f64>, run: Run) -> Result<Array1<f64>> {
        Ok(self.weighted(Array1::ones(values.len()), run)?.tune(values, run)?.residuals(values))
    }

    /// Prepares to smooth values whose noise is proportional to `noise`.
    pub fn weighted(&self, noise: Array1<f64>, run: Run) -> Result<Weighted<'_>> {
        let ((rows, size), noise) = (self.features.dim(), noise * &self.repeats);
        let mut products = Array2::zeros((size, size));
        run.part(0.0).fold(
            rows.div_ceil(CHUNK),
            (rows * size * size / 8) as f64,
            || (),
            |(), chunk| {
                let span = chunk * CHUNK..rows.min((chunk + 1) * CHUNK);
                let whitened = &self.features.slice(s![span.clone(), ..])
                    / &noise.slice(s![span]).insert_axis(Axis(1));
                Ok(whitened.t().dot(&whitened))
            },
            |_, part| products += &part,
        )?;
        Ok(Weighted { dictionary: self, noise, products })
    }
}

/// A dictionary, with the inner products of its features once each row is divided by its noise.
pub(super) struct Weighted<'a> {
    dictionary: &'a Dictionary,
    noise: Array1<f64>,
    products: Array2<f64>,
}

impl Weighted<'_> {
    /// The smoother that suits `values`.
    pub fn tune(&self, values: ArrayView1<f64>, run: Run) -> Result<Smoother> {
        let Dictionary { features, blocks, repeats } = self.dictionary;
        let rows = repeats.pow2().recip().sum();
        let whitened = &values / &self.noise;
        let (moments, energy) =
            (features.t().dot(&(&whitened / &self.noise)), whitened.dot(&whitened));
        // Each block's prior variance beside the noise's. The constant's is as good as infinite.
        let mut variances = vec![1.0; blocks.len()];
        variances[0] = STRONGEST;
        let mut updates = if energy > 0.0 { UPDATES } else { 0 };
        loop {
            run.check()?;
            let live = || blocks.iter().zip(&variances).filter(|&(_, &variance)| variance > 0.0);
            let kept: Vec<usize> = live().flat_map(|(block, _)| block.clone()).collect();
            let scales: Array1<f64> =
                live().flat_map(|(block, v)| block.clone().map(|_| v.sqrt())).collect();
            let system = Array2::from_shape_fn((kept.len(), kept.len()), |(i, j)| {
                scales[i] * scales[j] * self.products[(kept[i], kept[j])] + f64::from(i == j)
            });
            let root = inverse_cholesky(system.view()).ok_or_else(|| {
                Error::InvalidData("the smoother is singular on these inputs".into())
            })?;
            if updates == 0 {
                return self.smoother(&kept, (root * &scales).t(), run);
            }
            updates -= 1;

            let projected = root.dot(&(moments.select(Axis(0), &kept) * &scales));
            let coefficients = root.t().dot(&projected);
            let noise_variance =
                ((energy - projected.dot(&projected)) / (rows - 1.0)).max(1e-14 * energy);
            let freedoms = 1.0 - root.pow2().sum_axis(Axis(0));
            let mut start = 1;
            for (block, variance) in
                blocks.iter().zip(&mut variances).skip(1).filter(|(_, v)| **v > 0.0)
            {
                let span = s![start..start + block.len()];
                let (used, freedom) =
                    (coefficients.slice(span).pow2().sum(), freedoms.slice(span).sum());
                let updated = (*variance * used / (freedom * noise_variance)).min(STRONGEST);
                *variance = if freedom > 0.0 && updated * rows > 1e-3 { updated } else { 0.0 };
                start += block.len();
            }
        }
    }

    fn smoother(&self, kept: &[usize], transform: ArrayView2<f64>, run: Run) -> Result<Smoother> {
        let (features, size) = (&self.dictionary.features, kept.len());
        let mut whole = Array2::zeros((features.ncols(), size));
        kept.iter()
            .zip(transform.rows())
            .for_each(|(&feature, row)| whole.row_mut(feature).assign(&row));
        let mut basis = Array2::zeros((features.nrows(), size));
        for (features, mut basis) in features
            .axis_chunks_iter(Axis(0), CHUNK)
            .zip(basis.axis_chunks_iter_mut(Axis(0), CHUNK))
        {
            run.check()?;
            general_mat_mul(1.0, &features, &whole, 0.0, &mut basis);
        }
        basis /= &self.noise.view().insert_axis(Axis(1));
        Ok(Smoother { basis, noise: self.noise.clone() })
    }
}

/// The map `y ↦ D U Uᵀ D⁻¹ y`, for the diagonal matrix `D` of noise and the basis `U`.
pub(super) struct Smoother {
    basis: Array2<f64>,
    noise: Array1<f64>,
}

impl Smoother {
    /// Replaces each row of `values` by what the smoother leaves of it.
    pub fn subtract_fit(&self, values: &mut Array2<f64>) {
        *values /= &self.noise;
        let coefficients = values.dot(&self.basis);
        general_mat_mul(-1.0, &coefficients, &self.basis.t(), 1.0, values);
        *values *= &self.noise;
    }

    pub fn residuals(&self, values: ArrayView1<f64>) -> Array1<f64> {
        let mut row = values.insert_axis(Axis(0)).to_owned();
        self.subtract_fit(&mut row);
        row.remove_axis(Axis(0))
    }

    /// The share of each row's noise variance that is left in its residual.
    pub fn variance_left(&self, run: Run) -> Result<Array1<f64>> {
        let chunks = || self.basis.axis_chunks_iter(Axis(0), CHUNK);
        let mut middle = Array2::eye(self.basis.ncols()) * -2.0;
        for chunk in chunks() {
            run.check()?;
            general_mat_mul(1.0, &chunk.t(), &chunk, 1.0, &mut middle);
        }
        let mut left = Vec::with_capacity(self.basis.nrows());
        for chunk in chunks() {
            run.check()?;
            left.extend((chunk.dot(&middle) * chunk).sum_axis(Axis(1)) + 1.0);
        }
        Ok(left.into())
    }
}
