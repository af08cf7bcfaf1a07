//! Relabellings that toss a coin for each row, so that the sizes of the sides vary.

use std::ops::Range;

use rand::{Rng, rngs::ChaCha8Rng};

use super::labels::low_bits;
use super::{Count, Labels, Marks, Resampler, Rule, observed_labels};
use crate::Result;
use crate::exec::{Run, memory};

/// For two Poisson processes with exposures `t1` and `t2`, whose marks are `1 / t1` and `-1 / t2`.
/// Under the null each pooled point is in the first with probability `t1 / (t1 + t2)`, independently.
pub(crate) struct Relabelling {
    sizes: [usize; 2],
    exposures: [f64; 2],
    count: Count,
}

impl Relabelling {
    pub fn new(sizes: [usize; 2], exposures: [f64; 2], members: usize, rule: Rule) -> Result<Self> {
        let rows = sizes[0] + sizes[1];
        Ok(Self { sizes, exposures, count: rule.count(rows, members, (rows as f64).exp2())? })
    }

    /// That a point is on each side.
    pub fn chances(&self) -> [f64; 2] {
        self.exposures.map(|exposure| exposure / (self.exposures[0] + self.exposures[1]))
    }
}

impl Resampler for Relabelling {
    fn count(&self) -> Count {
        self.count
    }

    fn marks(&self, which: Range<usize>, run: Run) -> Result<Marks> {
        let count = Count { resamples: which.end, ..self.count };
        let labels = tossed(self.sizes, self.chances()[0], count, run)?;
        let [t1, t2] = self.exposures;
        Marks::new(labels, [-t2.recip(), t1.recip()], 0.0, count.enumerated, run)
    }

    fn masses(&self, run: Run) -> Result<Option<Vec<f64>>> {
        if !self.count.enumerated || self.exposures[0] == self.exposures[1] {
            return Ok(None);
        }
        let ([first, second], rows) = (self.chances(), self.count.rows as i32);
        // An enumerated resample's number says which labels it changes.
        let mass = |resample: usize| {
            let ones = (low_bits(self.sizes[0]) ^ resample as u64).count_ones() as i32;
            first.powi(ones) * second.powi(rows - ones)
        };
        memory::collect("the resamples", (0..self.count.resamples).map(mass), run).map(Some)
    }
}

/// Marks of ±1 that a fair coin gives, after a first resample in which all are -1.
pub(crate) fn random_signs(rows: usize, resamples: usize, run: Run) -> Result<Marks> {
    let labels = tossed(
        [0, rows],
        0.5,
        Count { rows, resamples, enumerated: false, relabellings: f64::INFINITY, tests: 1 },
        run,
    )?;
    Marks::new(labels, [-1.0, 1.0], 0.0, false, run)
}

/// Labels that are 1 with the given chance, or every labelling. The first has sides of these sizes.
pub(super) fn tossed(sizes: [usize; 2], chance: f64, count: Count, run: Run) -> Result<Labels> {
    let observed = observed_labels(&[sizes], run)?;
    if !count.enumerated {
        let digits = (chance * 64f64.exp2()) as u64;
        return Labels::drawn(&observed, count.resamples, run, |rng, words| {
            for (index, word) in words.iter_mut().enumerate() {
                *word = toss(rng, digits, low_bits(count.rows - 64 * index));
            }
        });
    }
    let mut labels = Labels::repeated(&observed, count.resamples, run)?;
    let mut pace = run.pace();
    for resample in 0..count.resamples {
        pace.advance(count.rows)?;
        for row in (0..count.rows).filter(|row| resample >> row & 1 == 1) {
            labels.flip(row, resample);
        }
    }
    Ok(labels)
}

/// Sets each of the `open` bits with chance `digits / 2^64`.
///
/// Each bit compares a uniform number with that chance, one binary digit at a time. Every digit
/// settles half of the bits still open, so 64 tosses take about 8 random words.
fn toss(rng: &mut ChaCha8Rng, mut digits: u64, mut open: u64) -> u64 {
    let mut heads = 0;
    while open != 0 && digits != 0 {
        let settled = open & rng.next_u64();
        heads |= settled & (digits as i64 >> 63) as u64;
        (open, digits) = (open ^ settled, digits << 1);
    }
    heads
}
