//! The statistics that a monitor keeps up, each of which has a threshold of its own.

use std::ops::Range;

use super::features::{FARTHEST, Features, Kind, LANES, Row, Rows};
use crate::tuning::monitor::{GAIN, LEAST_CHANCE, LEAST_GAINED, LEAST_LOST};

/// What is watched of a moving average of several numbers.
#[derive(Clone, Copy)]
enum Pooling {
    /// The sum of their squares, for a change that many share.
    Total,
    Largest,
}

/// The averages: what of, about how many rows they remember, and how they are pooled. Each pooling is
/// a channel, and has the weight 1.
const AVERAGES: [(Kind, f32, &[Pooling]); 9] = [
    (Kind::Scores, 6.0, &[Pooling::Total, Pooling::Largest]),
    (Kind::Scores, 20.0, &[Pooling::Total, Pooling::Largest]),
    (Kind::Scores, 80.0, &[Pooling::Total, Pooling::Largest]),
    (Kind::Squares, 30.0, &[Pooling::Largest]),
    (Kind::Products, 12.0, &[Pooling::Total]),
    (Kind::Products, 60.0, &[Pooling::Largest]),
    (Kind::Leverage, 3.0, &[Pooling::Largest]),
    (Kind::Leverage, 10.0, &[Pooling::Largest]),
    (Kind::Leverage, 50.0, &[Pooling::Largest]),
];
/// The weights of the last two channels: one row's size, and the sets.
const SIZE_WEIGHT: f64 = 4.0;
const SETS_WEIGHT: f64 = 3.0;
/// Keeps an average of zeros clear of subnormal numbers, which are slow.
const FLOOR: f32 = 1e-12;

struct Average {
    numbers: Range<usize>,
    /// Where it stands in the state.
    start: usize,
    /// The weight of the newest row.
    rate: f32,
    poolings: &'static [Pooling],
}

/// The state holds the averages, and then two of Page's cumulative sums for each set: that it has
/// become commoner, and rarer.
pub(super) struct Channels {
    averages: Vec<Average>,
    sums_start: usize,
    /// What each row adds to each sum, and what a row in the set adds beyond that.
    steps: Vec<f32>,
    jumps: Vec<f32>,
}

impl Channels {
    pub fn new(features: &Features, held_out: &Rows) -> Self {
        let (mut averages, mut start) = (Vec::new(), 0);
        for (kind, memory, poolings) in
            AVERAGES.into_iter().filter(|own| !features.span(own.0).is_empty())
        {
            averages.push(Average {
                numbers: features.span(kind),
                start,
                rate: memory.recip(),
                poolings,
            });
            start += features.span(kind).len();
        }

        let mut counts = vec![0.0; features.set_count];
        (0..held_out.len())
            .flat_map(|row| held_out.get(row).sets)
            .for_each(|&set| counts[set as usize] += 1.0);
        let (mut steps, mut jumps) = (Vec::new(), Vec::new());
        for count in counts {
            let chance = ((count + 1.0) / (held_out.len() as f64 + 2.0))
                .clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
            let with_odds = |factor: f64| factor * chance / (1.0 + (factor - 1.0) * chance);
            let rarer = if chance >= LEAST_LOST { with_odds(1.0 / (GAIN * GAIN)) } else { chance };
            for changed in [with_odds(GAIN).max(LEAST_GAINED), rarer] {
                let step = ((1.0 - changed) / (1.0 - chance)).ln();
                steps.push(step as f32);
                jumps.push(((changed / chance).ln() - step) as f32);
            }
        }
        steps.resize(steps.len().next_multiple_of(LANES), 0.0);
        Self { averages, sums_start: start, steps, jumps }
    }

    /// Each one's share of the false alarms, up to a factor.
    pub fn weights(&self) -> Vec<f64> {
        let of_averages = self.averages.iter().flat_map(|own| own.poolings).map(|_| 1.0);
        of_averages.chain([SIZE_WEIGHT, SETS_WEIGHT]).collect()
    }

    /// The least thresholds: no one row may pass them, as it could if the reference hardly varies.
    /// Only its size may, and only beyond the `least_size`.
    pub fn floors(&self, least_size: f32) -> Vec<f32> {
        const BEYOND: f32 = 1.2;
        let of_averages = self
            .averages
            .iter()
            .flat_map(|own| own.poolings.iter().map(|_| BEYOND * (own.rate * FARTHEST).powi(2)));
        of_averages
            .chain([least_size, BEYOND * self.jumps.iter().copied().fold(0.0, greater)])
            .collect()
    }

    pub fn set_count(&self) -> usize {
        self.jumps.len() / 2
    }

    /// The state before any row.
    pub fn fresh(&self) -> Vec<f32> {
        vec![0.0; self.sums_start + self.steps.len()]
    }

    /// Takes in a row, and writes each channel's statistic.
    pub fn step(&self, state: &mut [f32], row: Row, statistics: &mut Vec<f32>) {
        statistics.clear();
        for Average { numbers, start, rate, poolings } in &self.averages {
            let (mut totals, mut largest) = ([0.0; LANES], [0.0; LANES]);
            let own = state[*start..][..numbers.len()].as_chunks_mut::<LANES>().0;
            for (means, values) in
                own.iter_mut().zip(row.numbers[numbers.clone()].as_chunks::<LANES>().0)
            {
                for lane in 0..LANES {
                    means[lane] += rate * (values[lane] + FLOOR - means[lane]);
                    totals[lane] += means[lane] * means[lane];
                    largest[lane] = greater(largest[lane], means[lane] * means[lane]);
                }
            }
            statistics.extend(poolings.iter().map(|pooling| match pooling {
                Pooling::Total => totals.into_iter().sum(),
                Pooling::Largest => largest.into_iter().fold(0.0, greater),
            }));
        }
        statistics.push(row.size);

        let (sums, mut largest) = (&mut state[self.sums_start..], [0.0; LANES]);
        for sum in row.sets.iter().flat_map(|&set| [2 * set as usize, 2 * set as usize + 1]) {
            sums[sum] += self.jumps[sum];
        }
        for (sums, steps) in
            sums.as_chunks_mut::<LANES>().0.iter_mut().zip(self.steps.as_chunks::<LANES>().0)
        {
            for lane in 0..LANES {
                sums[lane] = greater(sums[lane] + steps[lane], 0.0);
                largest[lane] = greater(largest[lane], sums[lane]);
            }
        }
        statistics.push(largest.into_iter().fold(0.0, greater));
    }

    /// How many of the last `rows` most likely belong to the change that a `channel` has seen.
    pub fn changed_rows(&self, channel: usize, state: &[f32], rows: &Rows) -> usize {
        let backwards = || (0..rows.len()).rev().map(|row| rows.get(row));
        let largest = |values: &[f32]| {
            (0..values.len())
                .max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()))
                .unwrap_or(0)
        };
        let mut poolings = self
            .averages
            .iter()
            .flat_map(|own| own.poolings.iter().map(move |pooling| (own, pooling)));
        let Some((average, pooling)) = poolings.nth(channel) else {
            if channel + 2 == self.weights().len() {
                return 1;
            }
            let sum = largest(&state[self.sums_start..]);
            let gain = |row: Row| {
                self.steps[sum] + f32::from(row.sets.contains(&(sum as u32 / 2))) * self.jumps[sum]
            };
            return best_length(backwards().map(gain), |total, _| total);
        };
        let means = &state[average.start..][..average.numbers.len()];
        let lanes = match pooling {
            Pooling::Total => 0..means.len(),
            Pooling::Largest => largest(means)..largest(means) + 1,
        };
        let along = |row: Row| {
            lanes.clone().map(|lane| means[lane] * row.numbers[average.numbers.start + lane]).sum()
        };
        best_length(backwards().map(along), |total, length| total / (length as f32).sqrt())
    }
}

/// Unlike `max`, this is one instruction.
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// How many of the first `values` have the total that is `rated` highest.
fn best_length(values: impl Iterator<Item = f32>, rated: impl Fn(f32, usize) -> f32) -> usize {
    let totals = values.scan(0.0, |total, value| {
        *total += value;
        Some(*total)
    });
    let ratings = totals.zip(1..).map(|(total, length)| (rated(total, length), length));
    ratings.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, length)| length)
}
