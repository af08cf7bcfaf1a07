//! Marks: the number that each pooled row carries in each resample.
//!
//! A kernel's statistic is `Σ_{i≠j} K(z_i, z_j) (e_i e_j + c)` for marks `e`.

use super::Labels;
use crate::Result;
use crate::exec::Run;

/// Marks that take one of two values, according to a row's label.
pub(crate) struct Marks {
    pub labels: Labels,
    /// The mark of a row whose label is 0 (the second side), and of one whose label is 1.
    pub values: [f64; 2],
    /// The constant `c`.
    pub offset: f64,
    /// Whether the labels are every relabelling, once each.
    pub enumerated: bool,
    /// The least and the greatest size of the first side.
    pub count_range: (usize, usize),
}

impl Marks {
    pub fn new(
        labels: Labels,
        values: [f64; 2],
        offset: f64,
        enumerated: bool,
        run: Run,
    ) -> Result<Self> {
        let widen = |(low, high): (usize, usize), count: usize| (low.min(count), high.max(count));
        let count_range = labels.counts(run)?.into_iter().fold((labels.rows(), 0), widen);
        Ok(Self { labels, values, offset, enumerated, count_range })
    }

    /// The same marks in the given resamples alone.
    pub fn select(&self, resamples: &[usize], run: Run) -> Result<Self> {
        Self::new(self.labels.select(resamples, run)?, self.values, self.offset, false, run)
    }

    #[inline]
    pub fn get(&self, row: usize, resample: usize) -> f64 {
        self.values[usize::from(self.labels.get(row, resample))]
    }

    /// The largest mark in magnitude.
    pub fn largest(&self) -> f64 {
        self.values[0].abs().max(self.values[1].abs()).max(f64::MIN_POSITIVE)
    }

    /// The largest value over the resamples of `Σ |e_i|^power`.
    pub fn largest_sum(&self, power: i32) -> f64 {
        let [second, first] = self.values.map(|value| value.abs().powi(power));
        let sum = |ones: usize| ones as f64 * first + (self.labels.rows() - ones) as f64 * second;
        let (fewest, most) = self.count_range;
        sum(fewest).max(sum(most))
    }

    /// The gap below which two float64 statistics count as tied, for a kernel whose magnitudes
    /// off the diagonal sum to `total` and reach `largest`.
    ///
    /// Rounding error grows with the terms summed, not with their sum, which may cancel to nothing.
    pub fn tolerance(&self, total: f64, largest: f64) -> f64 {
        let rows = self.labels.rows() as f64;
        let by_total = (self.largest().powi(2) + self.offset) * total;
        let by_largest = (self.largest_sum(1).powi(2) + self.offset * rows * rows) * largest;
        f64::EPSILON * (16.0 + rows / 8.0) * by_total.min(by_largest)
    }
}
