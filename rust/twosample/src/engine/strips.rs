//! The first side's sum of each of sixteen features, as a standard score in every resample.
//!
//! Features are rounded to whole numbers whose sums float32 holds exactly. So ties stay ties, and
//! no result depends on the order of the sums.

use std::array::from_fn;

use fearless_simd::dispatch;

use super::subset_sums::add_labelled;
use crate::Result;
use crate::design::{Labels, Null};
use crate::exec::{Run, memory};

pub(crate) const WIDTH: usize = 16;
const WHAT: &str = "the features of rows";
/// The magnitudes of a rounded feature sum to about this, just below 2²³. It is no round number, so
/// that simple values do not fall halfway between two whole ones.
const TOTAL: f64 = 8_189_646.718_3;
/// A feature that varies by less than this share of its size is constant, but for rounding.
const CONSTANT: f64 = 1e-9;
/// Resamples whose sums fit the cache.
const BATCH: usize = 2048;

pub(crate) struct Strip {
    /// For each unit.
    features: Vec<[f32; WIDTH]>,
    len: usize,
    /// Of each sum over the resamples: the mean, the reciprocal of the deviation, and the skewness.
    means: [f32; WIDTH],
    scales: [f32; WIDTH],
    pub skews: [f32; WIDTH],
}

impl Strip {
    pub fn new(units: usize, run: Run) -> Result<Self> {
        let (features, zeros) = (memory::zeros(WHAT, units, run)?, [0.0; WIDTH]);
        Ok(Self { features, len: 0, means: zeros, scales: zeros, skews: zeros })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds a feature, which has a value for each unit and is spoiled. Returns the deviation of its
    /// sum, unless no resample changes that, in which case it is left out.
    pub fn push(&mut self, values: &mut [f64], null: Null) -> Option<f64> {
        let size = magnitude(values);
        null.centre(values);
        let spread = magnitude(values);
        if spread <= CONSTANT * size || !spread.is_normal() {
            return None;
        }
        let scale = TOTAL / spread;
        values.iter_mut().for_each(|value| *value = rounded(*value * scale));
        let [mean, variance, third] = null.cumulants(values);
        if variance <= 0.0 {
            return None;
        }

        let (lane, deviation) = (self.len, variance.sqrt());
        self.features.iter_mut().zip(values).for_each(|(own, value)| own[lane] = *value as f32);
        self.means[lane] = mean as f32;
        self.scales[lane] = deviation.recip() as f32;
        self.skews[lane] = (third / (variance * deviation)) as f32;
        self.len += 1;
        Some(deviation / scale)
    }

    /// One feature, as it was rounded.
    pub fn feature(&self, lane: usize, run: Run) -> Result<Vec<f64>> {
        memory::collect(WHAT, self.features.iter().map(|own| f64::from(own[lane])), run)
    }

    /// The processor cycles that [`each_resample`](Self::each_resample) takes.
    pub fn cycles(labels: &Labels) -> f64 {
        (labels.rows().div_ceil(64) * (30 * labels.resamples() + 2000) + 20 * labels.resamples())
            as f64
    }

    /// Calls `visit(resample, scores)`. Lanes that hold no feature score 0.
    pub fn each_resample(
        &self,
        labels: &Labels,
        run: Run,
        mut visit: impl FnMut(usize, [f32; WIDTH]),
    ) -> Result<()> {
        for start in (0..labels.resamples()).step_by(BATCH) {
            run.check()?;
            let some = start..labels.resamples().min(start + BATCH);
            let mut sums = vec![[0.0; WIDTH]; some.len()];
            dispatch!(run.level(), simd => add_labelled(simd, &self.features, labels, start, &mut sums));
            for (resample, sums) in some.zip(sums) {
                visit(resample, from_fn(|k| (sums[k] - self.means[k]) * self.scales[k]));
            }
        }
        Ok(())
    }
}

/// The nearest whole number. Unlike `round`, this is one instruction on any processor.
fn rounded(value: f64) -> f64 {
    const NO_FRACTION: f64 = 1.5 * (1u64 << 52) as f64;
    (value + NO_FRACTION) - NO_FRACTION
}

fn magnitude(values: &[f64]) -> f64 {
    crate::linalg::sum_of(values, f64::abs)
}
