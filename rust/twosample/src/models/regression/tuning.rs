//! Ridge regression on blocks of features, with one penalty for each block.
//!
//! The penalties maximise the marginal likelihood, by the fixed-point updates of MacKay (*Bayesian
//! interpolation*, 1992). With `r` features on `N` rows it costs `N r²`, and holds `N × r` numbers.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, Axis, Zip, s};

use super::dictionary::Dictionary;
use super::smoother::{CHUNK, Smoother};
use crate::linalg::inverse_cholesky;
use crate::run::Run;
use crate::{Error, Result};

const UPDATES: usize = 12;
/// The most variance that a block may have beside the noise's, which keeps the system well posed.
const STRONGEST: f64 = 1e7;

impl Dictionary {
    /// A smoother for each of the `targets`, when all rows are taken to be equally noisy.
    pub fn smoothers(&self, targets: &[ArrayView1<f64>], run: Run) -> Result<Vec<Smoother>> {
        let weighted = self.weighted(Array1::ones(self.repeats.len()), run)?;
        let cycles = (targets.len() * UPDATES * self.features.ncols().pow(3) / 8) as f64;
        run.part(0.0).map(targets.len(), cycles, |k| weighted.tune(targets[k], run))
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

/// The features whose prior variance is not 0, and the root of each one's.
struct Prior {
    kept: Vec<usize>,
    scales: Array1<f64>,
}

/// A ridge fit under a [`Prior`], with each kept feature in units of its scale.
struct Fit {
    coefficients: Array1<f64>,
    /// How far the data, and not the prior, set each coefficient.
    freedoms: Array1<f64>,
    /// The squared residuals and the penalty together.
    loss: f64,
}

impl Weighted<'_> {
    /// The smoother that suits `values`.
    pub fn tune(&self, values: ArrayView1<f64>, run: Run) -> Result<Smoother> {
        let Dictionary { features, blocks, repeats } = self.dictionary;
        let rows = repeats.pow2().recip().sum();
        let whitened = &values / &self.noise;
        let (moments, energy) = ((&whitened / &self.noise).dot(features), whitened.dot(&whitened));
        // Each block's prior variance beside the noise's. The constant's is as good as infinite.
        let mut variances = vec![1.0; blocks.len()];
        variances[0] = STRONGEST;
        let prior = |variances: &[f64]| {
            let live = blocks.iter().zip(variances).filter(|&(_, &variance)| variance > 0.0);
            let (kept, scales): (_, Vec<_>) =
                live.flat_map(|(block, v)| block.clone().map(|k| (k, v.sqrt()))).unzip();
            Prior { kept, scales: scales.into() }
        };
        for _ in 0..if energy > 0.0 { UPDATES } else { 0 } {
            run.check()?;
            let prior = prior(&variances);
            let Fit { coefficients, freedoms, loss } = if 2 * whitened.len() < prior.kept.len() {
                self.fit_by_rows(&prior, &whitened)?
            } else {
                self.fit_by_features(&prior, &moments, energy)?
            };
            let (noise_variance, mut start) = ((loss / (rows - 1.0)).max(1e-14 * energy), 1);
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
        self.smoother(&prior(&variances), run)
    }

    /// The [`ridge_root`] of the kept features' inner products.
    fn root(&self, Prior { kept, scales }: &Prior) -> Result<Array2<f64>> {
        let mut system = Array2::zeros((kept.len(), kept.len()));
        for ((mut row, &feature), scale) in system.rows_mut().into_iter().zip(kept).zip(scales) {
            let products = self.products.row(feature).to_slice().expect("it is contiguous");
            Zip::from(&mut row)
                .and(kept)
                .and(scales)
                .for_each(|entry, &k, other| *entry = scale * other * products[k]);
        }
        ridge_root(system)
    }

    fn fit_by_features(&self, prior: &Prior, moments: &Array1<f64>, energy: f64) -> Result<Fit> {
        let root = self.root(prior)?;
        let projected = root.dot(&(moments.select(Axis(0), &prior.kept) * &prior.scales));
        let (coefficients, squares) = column_sums(&root, &projected);
        Ok(Fit { coefficients, freedoms: 1.0 - squares, loss: energy - projected.dot(&projected) })
    }

    /// The same fit by Woodbury's identity, which is cheaper when the rows are few.
    fn fit_by_rows(&self, prior: &Prior, whitened: &Array1<f64>) -> Result<Fit> {
        let mut scaled = self.dictionary.features.select(Axis(1), &prior.kept) * &prior.scales;
        scaled /= &self.noise.view().insert_axis(Axis(1));
        let root = ridge_root(scaled.dot(&scaled.t()))?;
        let projected = root.dot(whitened);
        let (coefficients, freedoms) = column_sums(&root.dot(&scaled), &projected);
        Ok(Fit { coefficients, freedoms, loss: projected.dot(&projected) })
    }

    fn smoother(&self, prior: &Prior, run: Run) -> Result<Smoother> {
        let (features, size) = (&self.dictionary.features, prior.kept.len());
        let (transform, mut whole) =
            (self.root(prior)? * &prior.scales, Array2::zeros((features.ncols(), size)));
        prior
            .kept
            .iter()
            .zip(transform.columns())
            .for_each(|(&feature, column)| whole.row_mut(feature).assign(&column));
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

/// The inverse Cholesky factor of `products + I`.
fn ridge_root(mut products: Array2<f64>) -> Result<Array2<f64>> {
    products.diag_mut().mapv_inplace(|entry| entry + 1.0);
    inverse_cholesky(products.view())
        .ok_or_else(|| Error::InvalidData("the smoother is singular on these inputs".into()))
}

/// Each column's inner product with `weights`, and with itself.
fn column_sums(matrix: &Array2<f64>, weights: &Array1<f64>) -> (Array1<f64>, Array1<f64>) {
    let (mut products, mut squares) =
        (Array1::zeros(matrix.ncols()), Array1::zeros(matrix.ncols()));
    for (row, &weight) in matrix.rows().into_iter().zip(weights) {
        products.scaled_add(weight, &row);
        squares.zip_mut_with(&row, |sum: &mut f64, entry| *sum += entry * entry);
    }
    (products, squares)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    #[test]
    fn both_ways_to_fit_agree() -> Result<()> {
        let block = Array2::from_shape_fn((9, 20), |(i, j)| ((i * i + 3 * i * j) as f64).sin());
        let (dictionary, noise) =
            (Dictionary::new(9, vec![block], None), Array1::linspace(1.0, 3.0, 9));
        let weighted =
            Run::start(&Options::default(), |run| dictionary.weighted(noise.clone(), run))?;
        let prior =
            Prior { kept: (0..21).step_by(2).collect(), scales: Array1::linspace(9.0, 0.5, 11) };
        let y = noise.pow2().cos();
        let by_features = weighted.fit_by_features(
            &prior,
            &(&y / &noise).dot(&dictionary.features),
            y.dot(&y),
        )?;
        let by_rows = weighted.fit_by_rows(&prior, &y)?;
        assert!((by_rows.loss - by_features.loss).abs() < 1e-10);
        assert!((by_rows.coefficients - by_features.coefficients).abs().sum() < 1e-10);
        assert!((by_rows.freedoms - by_features.freedoms).abs().sum() < 1e-10);
        Ok(())
    }
}
