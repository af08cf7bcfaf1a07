//! How the columns go together in the pooled rows, and how far each row departs from that.

use ndarray::{Array2, ArrayView2, Axis, s};
use rand::RngExt;

use super::WHAT;
use crate::Result;
use crate::exec::{Branch, Run, memory};
use crate::linalg::{inverse_cholesky, product};
use crate::tuning::scores::{FACTORS, MOST_REGRESSORS, RIDGE, ROWS_PER_REGRESSOR};

/// Added to the diagonal of a Gram matrix, as a share of its trace, in case its rank is not full.
const JITTER: f64 = 1e-12;

/// The leverage is rounded to this, so that rows which are alike get the same.
const LEVERAGE_STEP: f64 = 1.0 / (1 << 20) as f64;

pub(super) enum Relations {
    /// With few columns, each number is regressed on all the others, flags included.
    Regressions {
        /// `L⁻¹`, where `L Lᵀ` is the numbers' covariance with a ridge.
        whitening: Array2<f64>,
        /// The numbers' rows of the inverse of all the columns' covariance, scaled to give
        /// residuals of about unit spread. There are none for a lone column.
        precision: Array2<f64>,
    },
    /// With many, only the numbers' strongest common factors can be learned. Each is a unit row.
    Factors(Array2<f64>),
}

/// Each has a row for each of its columns, and a column for each of the data's rows.
pub(crate) struct Departures {
    /// The numbers' scores with their correlations taken out.
    pub whitened: Array2<f64>,
    /// What the other columns leave unexplained of each number.
    pub residuals: Array2<f64>,
    /// How unusual a row is as a whole, given how the columns go together.
    pub leverage: Vec<f64>,
}

impl Relations {
    /// `scores` has a row for each column, and those of the `numbers` come first.
    pub fn fit(scores: ArrayView2<f64>, numbers: usize, run: Run) -> Result<Self> {
        let rows = scores.ncols();
        let are_few =
            |&count: &usize| count <= MOST_REGRESSORS && count * ROWS_PER_REGRESSOR <= rows;
        match [scores.nrows(), numbers].into_iter().find(are_few).filter(|_| numbers > 0) {
            Some(count) => Self::regressions(scores.slice(s![..count, ..]), numbers, run),
            None => Self::factors(scores.slice(s![..numbers, ..]), run),
        }
    }

    fn regressions(scores: ArrayView2<f64>, numbers: usize, run: Run) -> Result<Self> {
        let mut covariance = product(scores, scores.t(), run)? / scores.ncols() as f64;
        covariance.diag_mut().mapv_inplace(|variance| variance + RIDGE);
        let root = inverse_cholesky(covariance.view()).expect("the ridge makes it definite");
        let explained = if scores.nrows() > 1 { numbers } else { 0 };
        let mut precision = root.slice(s![.., ..explained]).t().dot(&root);
        for (number, mut row) in precision.rows_mut().into_iter().enumerate() {
            row /= row[number].sqrt();
        }
        Ok(Self::Regressions {
            whitening: root.slice(s![..numbers, ..numbers]).to_owned(),
            precision,
        })
    }

    fn factors(scores: ArrayView2<f64>, run: Run) -> Result<Self> {
        let (columns, rows) = scores.dim();
        // Subspace iteration, from random mixtures of the rows.
        let count = FACTORS.min(rows.min(columns) / ROWS_PER_REGRESSOR);
        let mut rng = run.branch(Branch::Factors).rng(0);
        let mut mixtures = memory::matrix(WHAT, (count, rows), run)?;
        mixtures.mapv_inplace(|_| rng.random::<f64>() - 0.5);
        let rough = orthonormal(product(mixtures.view(), scores.t(), run)?, run)?;
        let mixtures = product(rough.view(), scores, run)?;
        orthonormal(product(mixtures.view(), scores.t(), run)?, run).map(Self::Factors)
    }

    pub fn departures(&self, scores: ArrayView2<f64>, run: Run) -> Result<Departures> {
        let times = |matrix: &Array2<f64>| {
            product(matrix.view(), scores.slice(s![..matrix.ncols(), ..]), run)
        };
        let none = || Array2::zeros((0, scores.ncols()));
        let (mut leverage, whitened, residuals) = match self {
            Self::Regressions { whitening, precision } => {
                let whitened = times(whitening)?;
                (squared_norms(whitened.view(), run)?, whitened, times(precision)?)
            }
            Self::Factors(factors) => {
                let explained = squared_norms(times(factors)?.view(), run)?;
                let mut left = squared_norms(scores.slice(s![..factors.ncols(), ..]), run)?;
                left.iter_mut().zip(explained).for_each(|(total, part)| *total -= part);
                (left, none(), none())
            }
        };
        leverage
            .iter_mut()
            .for_each(|own| *own = (*own / LEVERAGE_STEP + 0.4) as u64 as f64 * LEVERAGE_STEP);
        Ok(Departures { whitened, residuals, leverage })
    }
}

fn orthonormal(vectors: Array2<f64>, run: Run) -> Result<Array2<f64>> {
    let mut gram = product(vectors.view(), vectors.t(), run)?;
    let jitter = (JITTER * gram.diag().sum()).max(JITTER);
    gram.diag_mut().mapv_inplace(|entry| entry + jitter);
    let root = inverse_cholesky(gram.view()).expect("the jitter makes it definite");
    product(root.view(), vectors.view(), run)
}

/// Those of the matrix's columns.
fn squared_norms(matrix: ArrayView2<f64>, run: Run) -> Result<Vec<f64>> {
    let (mut norms, mut pace) = (memory::zeros(WHAT, matrix.ncols(), run)?, run.pace());
    for line in matrix.axis_iter(Axis(0)) {
        pace.advance(line.len())?;
        ndarray::aview_mut1(&mut norms).zip_mut_with(&line, |norm, value| *norm += value * value);
    }
    Ok(norms)
}
