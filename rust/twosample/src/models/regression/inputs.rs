//! The pooled inputs of a regression, as its smoother and its default kernels see them.

use std::f64::consts::PI;

use ndarray::{Array2, ArrayView2, Axis, ShapeBuilder, aview1, concatenate};

use crate::data::PooledRows;
use crate::encode::Views;
use crate::engine::{Dense, Evaluator};
use crate::exec::{Run, memory};
use crate::kernels::{FittedKernel, KernelList, gaussian_features};
use crate::linalg::map_entries;
use crate::members::family;
use crate::tuning::dictionary;
use crate::{Result, Scaling};

const WHAT: &str = "the inputs of the smoother";
/// Processor cycles for each row, to factorise one kernel.
const CYCLES_PER_ROW: usize = 3000;

/// Inputs that never vary are left out.
pub(super) struct Inputs {
    pub views: Views,
    /// The ranks less 1/2.
    centred: Array2<f64>,
    /// Stored column by column.
    pub standardised: Array2<f64>,
    /// The root mean square distance between rows, in ranks.
    spread: f64,
}

impl Inputs {
    pub fn new(numbers: &PooledRows, run: Run) -> Result<Self> {
        let views = Views::new(numbers, Scaling::ENCODED, run)?;
        let (rows, scaled) = (numbers.points.len(), views.scaled(Scaling::Standardised));
        let mut standardised = memory::matrix(WHAT, (rows, scaled.columns()).f(), run)?;
        for (index, mut column) in standardised.columns_mut().into_iter().enumerate() {
            column.assign(&aview1(&scaled.column(index, run)?));
        }
        let centred = views.scaled(Scaling::Ranks).rows(0..rows, run)?;
        let squares = map_entries(&centred, |rank| rank * rank, run)?;
        let spread = (2.0 * squares.sum() / rows as f64).sqrt();
        Ok(Self { views, centred, standardised, spread: if spread > 0.0 { spread } else { 1.0 } })
    }

    pub fn default_kernels(&self) -> KernelList {
        family::for_regressions(self.spread, self.centred.nrows())
    }

    /// Replaces each of the default Gaussian kernels by features that approximate it.
    pub fn approximate(&self, kernels: &mut [FittedKernel], run: Run) -> Result<()> {
        let bandwidths = family::regression_bandwidths(self.spread);
        let features = self.gaussian_features(&bandwidths, dictionary::KERNEL_FEATURES, run)?;
        for (kernel, features) in kernels.iter_mut().zip(features) {
            kernel.evaluator = Evaluator::Dense(Dense::Stored(features));
        }
        Ok(())
    }

    fn gaussian_features(
        &self,
        bandwidths: &[f64],
        rank: usize,
        run: Run,
    ) -> Result<Vec<Array2<f64>>> {
        let cycles = (bandwidths.len() * self.centred.nrows() * CYCLES_PER_ROW) as f64;
        run.part(0.0).map(bandwidths.len(), cycles, |k| {
            gaussian_features(self.centred.view(), bandwidths[k], rank, run)
        })
    }

    /// Blocks of features for the smoother, which learns how much to trust each block.
    ///
    /// With several inputs and few rows, a kernel on all of them at once learns little. The terms
    /// in one input at a time do, and so do their sums over the inputs, where the inputs act alike.
    pub fn dictionary(&self, run: Run) -> Result<Vec<Array2<f64>>> {
        let inputs = self.centred.ncols();
        let linear = map_entries(&self.standardised, |x| x, run)?;
        let mut blocks = vec![linear];
        if inputs <= dictionary::MOST_SQUARED_INPUTS {
            blocks.push(self.squares(run)?);
        }
        if dictionary::INPUTS_WITH_WAVES.contains(&inputs) {
            blocks.push(self.waves(run)?);
        }
        if inputs >= 2 {
            blocks.push(self.sums_over_inputs(run)?);
        }
        blocks.extend(self.gaussian_blocks(run)?);
        blocks.retain(|block| block.iter().any(|&x| x != 0.0));
        Ok(blocks)
    }

    /// The square of each standardised input, less 1.
    fn squares(&self, run: Run) -> Result<Array2<f64>> {
        map_entries(&self.standardised, |x| x * x - 1.0, run)
    }

    /// A cosine of each input's rank, with so many half periods. The faster it is, the smaller.
    fn wave(&self, half_periods: usize, run: Run) -> Result<Array2<f64>> {
        let k = half_periods as f64;
        map_entries(&self.centred, |rank| (PI * k * (rank + 0.5)).cos() / k, run)
    }

    /// The slowest few waves of each input.
    fn waves(&self, run: Run) -> Result<Array2<f64>> {
        let count = (dictionary::WAVES / self.centred.ncols())
            .clamp(dictionary::LEAST_WAVES_PER_INPUT, dictionary::MOST_WAVES_PER_INPUT);
        let waves: Vec<_> = (1..=count).map(|k| self.wave(k, run)).collect::<Result<_>>()?;
        side_by_side(&waves, run)
    }

    /// The squares and the slowest waves, each summed over the inputs.
    fn sums_over_inputs(&self, run: Run) -> Result<Array2<f64>> {
        let summed = |terms: Array2<f64>| terms.sum_axis(Axis(1)).insert_axis(Axis(1));
        let mut sums = vec![summed(self.squares(run)?)];
        for k in 1..=dictionary::SUMMED_WAVES {
            sums.push(summed(self.wave(k, run)?));
        }
        side_by_side(&sums, run)
    }

    /// One block for each of a few Gaussian kernels on all the inputs at once.
    fn gaussian_blocks(&self, run: Run) -> Result<Vec<Array2<f64>>> {
        let (rows, inputs) = self.centred.dim();
        let shares = match inputs {
            ..=1 => dictionary::BANDWIDTHS_FOR_ONE_INPUT,
            2 => dictionary::BANDWIDTHS_FOR_TWO_INPUTS,
            _ => dictionary::BANDWIDTHS_FOR_MORE_INPUTS,
        };
        let bandwidths: Vec<_> = shares.iter().map(|share| share * self.spread).collect();
        let rank = (rows / dictionary::ROWS_PER_GAUSSIAN_FEATURE)
            .clamp(dictionary::LEAST_GAUSSIAN_FEATURES, dictionary::MOST_GAUSSIAN_FEATURES);
        self.gaussian_features(&bandwidths, rank, run)
    }
}

fn side_by_side(parts: &[Array2<f64>], run: Run) -> Result<Array2<f64>> {
    memory::reserve::<f64>(WHAT, parts.iter().map(|part| part.len()).sum(), run)?;
    let views: Vec<ArrayView2<f64>> = parts.iter().map(|part| part.view()).collect();
    Ok(concatenate(Axis(1), &views).expect("all have the same rows"))
}
