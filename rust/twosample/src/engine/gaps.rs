//! The gaps between the sides' means of many features, pooled into one statistic.

use super::strips::{Strip, WIDTH};
use super::{STATISTICS, Scores, columns};
use crate::Result;
use crate::design::{Labels, Marks, Null};
use crate::exec::{Run, memory};

/// Statistics this close are tied. They come from standard scores in float32.
const TOLERANCE: f64 = 1e-5;

/// How the standard scores of some features become one number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pooling {
    /// For a change in one of them.
    Largest,
    /// The sum of their squares, for a change that is spread over many.
    Total,
}

/// Features that are pooled together.
pub(crate) struct Part {
    pooling: Pooling,
    strips: Vec<Strip>,
}

impl Part {
    pub fn new(pooling: Pooling) -> Self {
        Self { pooling, strips: Vec::new() }
    }

    /// See [`Strip::push`].
    pub fn push(&mut self, values: &mut [f64], null: Null, run: Run) -> Result<()> {
        if self.strips.last().is_none_or(|strip| strip.len() == WIDTH) {
            run.check()?;
            self.strips.push(Strip::new(values.len(), run)?);
        }
        self.strips.last_mut().expect("there is one with room").push(values, null);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.strips.iter().map(Strip::len).sum()
    }

    pub fn cycles(&self, labels: &Labels) -> f64 {
        self.strips.len() as f64 * Strip::cycles(labels)
    }

    /// The pooled squares in each resample, and the feature with the largest observed one.
    fn pooled(&self, labels: &Labels, run: Run) -> Result<(Vec<f64>, usize)> {
        let of_strip = |(): &mut (), index: usize| {
            let strip = &self.strips[index];
            let mut pooled = memory::with_capacity(STATISTICS, labels.resamples(), run)?;
            let mut observed = [0.0; WIDTH];
            strip.each_resample(labels, run, |resample, scores| {
                // As in Bernstein's inequality, a score counts for less on the side of a long tail.
                let squares: [f32; WIDTH] = std::array::from_fn(|k| {
                    let lean = scores[k] * strip.skews[k];
                    scores[k] * scores[k] / (1.0 + if lean > 0.0 { lean / 3.0 } else { 0.0 })
                });
                if resample == 0 {
                    observed = squares;
                }
                pooled.push(self.pooling.of(squares));
            })?;
            Ok((pooled, observed))
        };

        let mut all = memory::zeros(STATISTICS, labels.resamples(), run)?;
        let mut strongest = (0.0, 0);
        run.fold(
            self.strips.len(),
            self.cycles(labels),
            || (),
            of_strip,
            |index, (pooled, observed)| {
                match self.pooling {
                    Pooling::Largest => columns::raise(&mut all, &pooled),
                    Pooling::Total => {
                        all.iter_mut().zip(pooled).for_each(|(total, own)| *total += own)
                    }
                }
                for (square, feature) in observed.into_iter().zip(index * WIDTH..) {
                    strongest = if square > strongest.0 { (square, feature) } else { strongest };
                }
                Ok(())
            },
        )?;
        Ok((all, strongest.1))
    }

    /// About `-log p` for a pooled square, so that parts of any size can be compared.
    fn surprise(&self, square: f64, count: f64, units: f64) -> f64 {
        match self.pooling {
            // Student's law, since a standard score cannot pass the root of the units.
            Pooling::Largest => {
                -units / 2.0 * (-square / (units + 1.0)).max(-0.999).ln_1p() - count.ln()
            }
            // Chernoff's bound for chi-squared. Below its mean, the sign keeps the order.
            Pooling::Total => {
                let ratio = (square / count).max(f64::MIN_POSITIVE);
                (count / 2.0 * (ratio - 1.0 - ratio.ln())).copysign(ratio - 1.0)
            }
        }
    }
}

impl Pooling {
    #[inline(always)]
    fn of(self, squares: [f32; WIDTH]) -> f64 {
        match self {
            // Squares are not negative, so their bits are in their order.
            Self::Largest => {
                f32::from_bits(squares.map(f32::to_bits).into_iter().fold(0, u32::max)).into()
            }
            Self::Total => squares.into_iter().map(f64::from).sum(),
        }
    }
}

/// The greatest surprise among the parts, in each resample.
pub(crate) fn scores(parts: &[Part], null: Null, marks: &Marks, run: Run) -> Result<Scores> {
    let labels = &marks.labels;
    let values = memory::filled(STATISTICS, f64::MIN, labels.resamples(), run)?;
    let (mut scores, mut candidates) = (Scores::exact(values, TOLERANCE), Vec::new());
    for part in parts {
        let (mut pooled, strongest) = part.pooled(labels, run.part(1.0 / parts.len() as f64))?;
        let (count, units) = (part.len() as f64, labels.rows() as f64);
        pooled.iter_mut().for_each(|square| *square = part.surprise(*square, count, units));
        columns::raise(&mut scores.values, &pooled);
        candidates.push((part, strongest));
    }
    if scores.leads() {
        for (part, strongest) in candidates {
            let feature = part.strips[strongest / WIDTH].feature(strongest % WIDTH, run)?;
            scores.bound =
                scores.bound.min((parts.len() * part.len()) as f64 * null.tail(&feature));
        }
    }
    Ok(scores)
}
