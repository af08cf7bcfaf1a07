//! Columns as normal scores and flags, on which linear models behave whatever the columns' shapes.

use super::coordinates::ColumnFit;
use super::transforms::Affine;
use super::{Encoded, SortedColumn, WHAT};
use crate::Result;
use crate::exec::{Run, memory};
use crate::order::sort_key;
use crate::tuning::scores::{LEAST_FLAGGED, MOST_FLAGS};

/// The knots of a curve lie this far apart in normal score, out to so many steps on either side.
const KNOT_STEP: f64 = 0.25;
const KNOT_STEPS: i32 = 14;

/// A broken line from a column's values to their normal scores.
struct Curve {
    /// Standardised values, in rising order.
    knots: Vec<f64>,
    /// At each knot, the score and the slope on to the next.
    pieces: Vec<[f64; 2]>,
}

impl Curve {
    /// `shares` are the shares of a normal law below each of `scores`.
    fn fit(column: &SortedColumn, affine: Affine, [scores, shares]: &[Vec<f64>; 2]) -> Self {
        let present = (column.values.len() - column.missing()) as f64;
        let (mut knots, mut heights) = (Vec::new(), Vec::<f64>::new());
        let (mut below, mut passed) = (0.0, 0);
        for tied in column.present_ties() {
            let (middle, through) = (below + tied.len() as f64 / 2.0, below + tied.len() as f64);
            let is_knot = shares.get(passed).is_some_and(|share| share * present <= through);
            if is_knot {
                passed = shares.partition_point(|share| share * present <= through);
                let knot = affine.apply(column.values[tied[0] as usize]);
                if knots.last().is_none_or(|&last| knot > last) {
                    knots.push(knot);
                    heights.push(interpolate(shares, scores, middle / present));
                }
            }
            below = through;
        }
        let piece = |k: usize| match knots.get(k + 1) {
            Some(next) => [heights[k], (heights[k + 1] - heights[k]) / (next - knots[k])],
            None => [heights[k], 0.0],
        };
        Self { pieces: (0..knots.len()).map(piece).collect(), knots }
    }

    fn at(&self, value: f64) -> f64 {
        let piece = self.knots.partition_point(|&knot| knot <= value).saturating_sub(1);
        let [score, slope] = self.pieces[piece];
        score + slope * (value - self.knots[piece]).max(0.0)
    }
}

/// The broken line through these points, which is level beyond them.
fn interpolate(xs: &[f64], ys: &[f64], x: f64) -> f64 {
    let k = xs.partition_point(|&own| own <= x).clamp(1, xs.len() - 1);
    ys[k - 1] + (ys[k] - ys[k - 1]) * ((x - xs[k - 1]) / (xs[k] - xs[k - 1])).clamp(0.0, 1.0)
}

/// A column of numbers that varies.
pub(super) struct Number {
    pub column: usize,
    pub affine: Affine,
    curve: Curve,
}

impl Number {
    pub fn all(encoded: &Encoded, run: Run) -> Result<Vec<Self>> {
        let scores = Vec::from_iter((-KNOT_STEPS..=KNOT_STEPS).map(|k| f64::from(k) * KNOT_STEP));
        let shares = scores.iter().map(|score| libm::erfc(-score / 2f64.sqrt()) / 2.0).collect();
        let ladder = [scores, shares];
        let found = encoded.each_column(run, |column, sorted| {
            let ColumnFit::Numbers { value: Some(affine), .. } =
                encoded.coordinates.columns[column]
            else {
                return Ok(None);
            };
            Ok(Some(Self { column, affine, curve: Curve::fit(sorted, affine, &ladder) }))
        })?;
        memory::collect(WHAT, found.into_iter().flatten(), run)
    }

    /// Writes each value standardised, and as a normal score. A missing one is 0 in both.
    pub fn apply(&self, values: &[f64], standardised: &mut [f64], scores: &mut [f64]) {
        for ((&value, standardised), score) in values.iter().zip(standardised).zip(scores) {
            *standardised = self.affine.apply(value);
            *score = if value.is_nan() { 0.0 } else { self.curve.at(*standardised) };
        }
    }
}

/// Whether a row has one common category, or one column missing.
pub(super) struct Flag {
    pub column: usize,
    key: u64,
    share: f64,
}

impl Flag {
    /// The commonest. Those that are equally common stand or fall together.
    pub fn all(encoded: &Encoded, run: Run) -> Result<Vec<Self>> {
        let found = encoded.each_column(run, |column, sorted| {
            let rows = sorted.values.len();
            let value = |tied: &[u32]| sorted.values[tied[0] as usize];
            let is_flag = |tied: &&[u32]| {
                let is_common = tied.len().min(rows - tied.len()) >= LEAST_FLAGGED;
                is_common && (sorted.categorical || value(tied).is_nan())
            };
            let flag = |tied: &[u32]| Self {
                column,
                key: sort_key(value(tied)),
                share: tied.len() as f64 / rows as f64,
            };
            memory::collect(WHAT, sorted.ties().filter(is_flag).map(flag), run)
        })?;
        let mut flags = memory::collect(WHAT, found.into_iter().flatten(), run)?;
        flags.sort_by(|a, b| b.share.total_cmp(&a.share));
        let largest_left_out = flags.get(MOST_FLAGS).map_or(0.0, |flag| flag.share);
        flags.retain(|flag| flag.share > largest_left_out);
        Ok(flags)
    }

    /// Writes it with mean 0 and variance 1.
    pub fn apply(&self, values: &[f64], scores: &mut [f64]) {
        let scale = (self.share * (1.0 - self.share)).sqrt().recip();
        for (&value, score) in values.iter().zip(scores) {
            *score = (f64::from(sort_key(value) == self.key) - self.share) * scale;
        }
    }
}
