//! Ridge regression on blocks of features, with one penalty for each block.
//!
//! The penalties maximise the marginal likelihood, by the fixed-point updates of MacKay (*Bayesian
//! interpolation*, 1992). With `r` features on `N` rows it costs `N r²`, and holds `N × r` numbers.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, Axis, CowArray, Ix2, ShapeBuilder, Zip, s};

use super::dictionary::Dictionary;
use super::levels::Levels;
use super::smoother::{CHUNK, Smoother};
use crate::error::DataError;
use crate::exec::{Run, memory};
use crate::linalg::{large_inverse_cholesky, map_entries, map_rows, product};
use crate::tuning::penalties::{FURTHER_UPDATES, NEGLIGIBLE_VARIANCE, UPDATES};
use crate::{Error, Result};

const WHAT: &str = "the smoother";
/// The most variance that a block may have beside the noise's, which keeps the system well posed.
const STRONGEST: f64 = 1e7;
/// A noise variance below this share of the values' sum of squares is rounding error.
const ROUNDING: f64 = 1e-14;
/// Multiplications in one processor cycle of a matrix product.
const PRODUCTS_PER_CYCLE: usize = 8;

/// What a smoother is tuned to.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub values: ArrayView1<'a, f64>,
    /// The blocks' variances in an earlier fit of these values, from which tuning goes on.
    pub earlier: Option<&'a [f64]>,
}

impl<'a> Target<'a> {
    pub fn new(values: ArrayView1<'a, f64>) -> Self {
        Self { values, earlier: None }
    }

    /// The same values, after a fit that found these `variances`.
    pub fn after<'b>(&'b self, variances: &'b [f64]) -> Target<'b> {
        Target { values: self.values.view(), earlier: Some(variances) }
    }
}

impl Dictionary {
    /// A smoother for each of the `targets`, when all rows are taken to be equally noisy.
    pub fn smoothers(&self, targets: &[Target], run: Run) -> Result<Vec<Smoother>> {
        let weighted = self.weighted(Array1::ones(self.repeats.len()), run)?;
        let cycles =
            (targets.len() * UPDATES * self.features.ncols().pow(3) / PRODUCTS_PER_CYCLE) as f64;
        run.part(0.0).map(targets.len(), cycles, |k| weighted.tune(targets[k], run))
    }

    /// Prepares to smooth values whose noise is proportional to `noise`.
    pub fn weighted(&self, noise: Array1<f64>, run: Run) -> Result<Weighted<'_>> {
        let (rows, size) = self.features.dim();
        let noise = noise * &self.repeats;
        let levels = Levels::new(&self.factors, &noise, run)?;
        let mut features = CowArray::from(self.features.view());
        if !levels.is_empty() {
            features = map_entries(&self.features, |entry| entry, run)?.into();
            levels.subtract_from_rows(features.view_mut().reversed_axes(), run)?;
        }
        let mut products = memory::matrix(WHAT, (size, size), run)?;
        run.part(0.0).fold(
            rows.div_ceil(CHUNK),
            (rows * size * size / PRODUCTS_PER_CYCLE) as f64,
            || (),
            |(), chunk| {
                let span = chunk * CHUNK..rows.min((chunk + 1) * CHUNK);
                memory::reserve::<f64>(WHAT, span.len() * size, run)?;
                let whitened = &features.slice(s![span.clone(), ..])
                    / &noise.slice(s![span]).insert_axis(Axis(1));
                product(whitened.t(), whitened.view(), run)
            },
            |_, part| {
                let mut pace = run.pace();
                for (mut sums, row) in products.rows_mut().into_iter().zip(part.rows()) {
                    pace.advance(size)?;
                    sums += &row;
                }
                Ok(())
            },
        )?;
        Ok(Weighted { dictionary: self, levels, features, noise, products })
    }
}

/// A dictionary, with the inner products of its features once each row is divided by its noise.
pub(super) struct Weighted<'a> {
    dictionary: &'a Dictionary,
    levels: Levels,
    /// What the levels leave of the dictionary's features.
    features: CowArray<'a, f64, Ix2>,
    noise: Array1<f64>,
    products: Array2<f64>,
}

/// The features whose prior variance is not 0, and the root of each one's.
struct Prior {
    kept: Vec<usize>,
    scales: Array1<f64>,
}

impl Prior {
    /// From the prior variance of each block.
    fn new(blocks: &[Range<usize>], variances: &[f64]) -> Self {
        let (mut kept, mut scales) = (Vec::new(), Vec::new());
        for (block, &variance) in blocks.iter().zip(variances) {
            if variance > 0.0 {
                kept.extend(block.clone());
                scales.resize(kept.len(), variance.sqrt());
            }
        }
        Self { kept, scales: scales.into() }
    }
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
    /// The smoother that suits the target.
    pub fn tune(&self, Target { values, earlier }: Target, run: Run) -> Result<Smoother> {
        let (features, blocks) = (&self.features, &self.dictionary.blocks);
        let mut values = values.to_owned();
        self.levels.subtract(values.view_mut(), run)?;
        let whitened = values / &self.noise;
        let weighted = &whitened / &self.noise;
        let moments = map_rows(features.t(), |feature| feature.dot(&weighted), run)?;
        let energy = whitened.dot(&whitened);

        // Each block's prior variance beside the noise's. The constant's is as good as infinite.
        let mut variances = vec![1.0; blocks.len()];
        for (variance, &before) in variances.iter_mut().zip(earlier.unwrap_or_default()) {
            // A dropped block comes back as faint as one row, since less noise may now reveal it.
            *variance = before.max((whitened.len() as f64).recip());
        }
        variances[0] = STRONGEST;
        let updates = if earlier.is_some() { FURTHER_UPDATES } else { UPDATES };
        // Values that are all 0 say nothing about the penalties.
        if energy > 0.0 {
            for _ in 0..updates {
                run.check()?;
                let prior = Prior::new(blocks, &variances);
                let rows_are_few = 2 * whitened.len() < prior.kept.len();
                let fit = if rows_are_few {
                    self.fit_by_rows(&prior, &whitened, run)?
                } else {
                    self.fit_by_features(&prior, &moments, energy, run)?
                };
                self.update_variances(&mut variances, &fit, energy);
            }
        }
        self.smoother(variances, run)
    }

    /// One of MacKay's updates, for every block but the constant and those already dropped.
    fn update_variances(&self, variances: &mut [f64], fit: &Fit, energy: f64) {
        let Dictionary { blocks, repeats, .. } = self.dictionary;
        let observations = repeats.pow2().recip().sum();
        let freedom_left = (observations * self.levels.freedom_left() - 1.0).max(1.0);
        let noise_variance = (fit.loss / freedom_left).max(ROUNDING * energy);
        let mut start = blocks[0].len();
        for (block, variance) in blocks.iter().zip(variances).skip(1) {
            if *variance == 0.0 {
                continue;
            }
            let span = s![start..start + block.len()];
            start += block.len();

            let squared_norm = fit.coefficients.slice(span).pow2().sum();
            let freedom = fit.freedoms.slice(span).sum();
            let updated = (*variance * squared_norm / (freedom * noise_variance)).min(STRONGEST);
            let matters = freedom > 0.0 && updated * observations > NEGLIGIBLE_VARIANCE;
            *variance = if matters { updated } else { 0.0 };
        }
    }

    /// The [`ridge_root`] of the kept features' inner products.
    fn root(&self, Prior { kept, scales }: &Prior, run: Run) -> Result<Array2<f64>> {
        let mut system = memory::matrix(WHAT, (kept.len(), kept.len()), run)?;
        let mut pace = run.pace();
        for (place, mut row) in system.rows_mut().into_iter().enumerate() {
            let (feature, scale) = (kept[place], scales[place]);
            pace.advance(kept.len())?;
            let products = self.products.row(feature).to_slice().expect("it is contiguous");
            Zip::from(&mut row)
                .and(kept)
                .and(scales)
                .for_each(|entry, &k, other| *entry = scale * other * products[k]);
        }
        ridge_root(system, run)
    }

    /// The fit, from the whitened values' inner products with the features and with themselves.
    fn fit_by_features(
        &self,
        prior: &Prior,
        moments: &Array1<f64>,
        energy: f64,
        run: Run,
    ) -> Result<Fit> {
        let root = self.root(prior, run)?;
        let moments = moments.select(Axis(0), &prior.kept) * &prior.scales;
        let projected = map_rows(root.view(), |row| row.dot(&moments), run)?;
        let (coefficients, squares) = column_sums(&root, &projected, run)?;
        Ok(Fit { coefficients, freedoms: 1.0 - squares, loss: energy - projected.dot(&projected) })
    }

    /// The same fit by Woodbury's identity, which is cheaper when the rows are few.
    fn fit_by_rows(&self, prior: &Prior, whitened: &Array1<f64>, run: Run) -> Result<Fit> {
        let mut scaled = memory::matrix(WHAT, (whitened.len(), prior.kept.len()).f(), run)?;
        let mut pace = run.pace();
        for (place, column) in scaled.columns_mut().into_iter().enumerate() {
            let (feature, scale) = (prior.kept[place], prior.scales[place]);
            pace.advance(column.len())?;
            Zip::from(column)
                .and(self.features.column(feature))
                .and(&self.noise)
                .for_each(|entry, value, noise| *entry = value * scale / noise);
        }
        let root = ridge_root(product(scaled.view(), scaled.t(), run)?, run)?;
        let projected = root.dot(whitened);
        let (coefficients, freedoms) =
            column_sums(&product(root.view(), scaled.view(), run)?, &projected, run)?;
        Ok(Fit { coefficients, freedoms, loss: projected.dot(&projected) })
    }

    fn smoother(&self, variances: Vec<f64>, run: Run) -> Result<Smoother> {
        let prior = &Prior::new(&self.dictionary.blocks, &variances);
        let (features, size) = (&self.features, prior.kept.len());
        let root = self.root(prior, run)?;
        // The root in the features' own units, with a row of zeros for each that was dropped.
        let mut whole = memory::matrix(WHAT, (features.ncols(), size), run)?;
        let mut pace = run.pace();
        for (place, column) in root.columns().into_iter().enumerate() {
            let (feature, scale) = (prior.kept[place], prior.scales[place]);
            pace.advance(size)?;
            whole.row_mut(feature).zip_mut_with(&column, |to, from| *to = from * scale);
        }
        drop(root);
        let mut basis = product(features.view(), whole.view(), run)?;
        for (mut row, &noise) in basis.rows_mut().into_iter().zip(&self.noise) {
            pace.advance(size)?;
            row /= noise;
        }
        Ok(Smoother { levels: self.levels.clone(), basis, noise: self.noise.clone(), variances })
    }
}

/// The inverse Cholesky factor of `products + I`.
fn ridge_root(mut products: Array2<f64>, run: Run) -> Result<Array2<f64>> {
    products.diag_mut().mapv_inplace(|entry| entry + 1.0);
    large_inverse_cholesky(products, run)?
        .ok_or_else(|| Error::InvalidData(DataError::SingularSmoother))
}

/// Each column's inner product with `weights`, and with itself.
fn column_sums(
    matrix: &Array2<f64>,
    weights: &Array1<f64>,
    run: Run,
) -> Result<(Array1<f64>, Array1<f64>)> {
    let mut pace = run.pace();
    let (mut products, mut squares) =
        (Array1::zeros(matrix.ncols()), Array1::zeros(matrix.ncols()));
    for (row, &weight) in matrix.rows().into_iter().zip(weights) {
        pace.advance(row.len())?;
        products.scaled_add(weight, &row);
        squares.zip_mut_with(&row, |sum: &mut f64, entry| *sum += entry * entry);
    }
    Ok((products, squares))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::Control;

    #[test]
    fn both_ways_to_fit_agree() -> Result<()> {
        Run::start(&Control::default(), compare_fits)
    }

    fn compare_fits(run: Run) -> Result<()> {
        let block = Array2::from_shape_fn((9, 20), |(i, j)| ((i * i + 3 * i * j) as f64).sin());
        let (dictionary, noise) =
            (Dictionary::new(9, vec![block], None, run)?, Array1::linspace(1.0, 3.0, 9));
        let weighted = dictionary.weighted(noise.clone(), run)?;
        let prior =
            Prior { kept: (0..21).step_by(2).collect(), scales: Array1::linspace(9.0, 0.5, 11) };
        let y = noise.pow2().cos();
        let by_features = weighted.fit_by_features(
            &prior,
            &(&y / &noise).dot(&dictionary.features),
            y.dot(&y),
            run,
        )?;
        let by_rows = weighted.fit_by_rows(&prior, &y, run)?;
        assert!((by_rows.loss - by_features.loss).abs() < 1e-10);
        assert!((by_rows.coefficients - by_features.coefficients).abs().sum() < 1e-10);
        assert!((by_rows.freedoms - by_features.freedoms).abs().sum() < 1e-10);
        Ok(())
    }
}
