//! The default members for many samples: how far each sample's sums of features lie from their means.

use std::array::from_fn;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::dealing::{Deals, Hands};
use super::features::{Kind, LANES, Strip};
use crate::engine::Scores;
use crate::exec::{Run, memory};
use crate::members::{Aggregation, Family, Member, Statistic};
use crate::{Result, Scaling};

/// Resamples in one task, which share each strip while it is in the cache.
const BATCH: usize = 32;
/// So many units can be summed in 32 bits.
const SUMMABLE: usize = 1 << 16;
/// Scores this close, as a share of the largest, are tied.
const TIED: f64 = 1e-10;
/// What the oddest sample weighs, beside the features as a whole.
const ODDEST_SHARE: f64 = 0.25;

/// How one kind's squared standard scores, for each sample and feature, become one number.
#[derive(Clone, Copy)]
enum Pooling {
    /// Their sum, as in an analysis of variance.
    Total,
    /// That sum for the feature in which it is largest.
    BestFeature,
    /// The sum over the features, for the sample in which it is largest.
    OddestSample,
}

#[derive(Clone)]
pub(super) struct Moments {
    units: usize,
    /// For each strip of every kind, the sums of the units' features and of their squares.
    sums: Vec<[[f64; 2]; LANES]>,
}

impl Moments {
    pub fn of(kinds: &[Kind], units: std::ops::Range<usize>) -> Self {
        let of_strip = |strip: &Strip| {
            let (mut sums, mut squares) = ([0i64; LANES], [0i64; LANES]);
            for unit in &strip[units.clone()] {
                for lane in 0..LANES {
                    sums[lane] += i64::from(unit[lane]);
                    squares[lane] += i64::from(i32::from(unit[lane]).pow(2));
                }
            }
            from_fn(|lane| [sums[lane] as f64, squares[lane] as f64])
        };
        let sums = kinds.iter().flat_map(|kind| &kind.strips).map(of_strip).collect();
        Self { units: units.len(), sums }
    }

    pub fn plus(mut self, other: &Self) -> Self {
        self.units += other.units;
        let others = other.sums.as_flattened().as_flattened();
        self.sums
            .as_flattened_mut()
            .as_flattened_mut()
            .iter_mut()
            .zip(others)
            .for_each(|(own, more)| *own += more);
        self
    }
}

pub(super) struct FeatureSums<'a> {
    kinds: &'a [Kind],
    hands: &'a Hands,
    /// For each strip, each feature's mean and the inverse of its variance.
    standards: Vec<[[f64; LANES]; 2]>,
    /// For each sample, the inverse of [its variance](Hands::variances), and the others' share of the units.
    precisions: Vec<[f64; 2]>,
    members: Vec<Member>,
    /// Each member's kind.
    poolings: Vec<(usize, Pooling)>,
}

impl<'a> FeatureSums<'a> {
    /// `moments` are those of all the hands' units, or of a pool that those were drawn from.
    pub fn family(
        kinds: &'a [Kind],
        hands: &'a Hands,
        moments: &Moments,
        aggregation: Aggregation,
    ) -> Family<'a, Deals> {
        let count = hands.units.len() as f64;
        let inverse = |variance: f64| if variance > 1e-6 { variance.recip() } else { 0.0 };
        let standard = |own: &[[f64; 2]; LANES]| {
            let own = own.map(|sums| sums.map(|sum| sum / moments.units as f64));
            [own.map(|[mean, _]| mean), own.map(|[mean, square]| inverse(square - mean * mean))]
        };
        let each = hands.variances().into_iter().zip(&hands.places);
        let precisions =
            each.map(|(variance, own)| [inverse(variance), 1.0 - own.len() as f64 / count]);

        let (mut members, mut poolings, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (index, kind) in kinds.iter().enumerate() {
            let [whole, best] = kind.weights;
            let oddest = if hands.places.len() > 2 { ODDEST_SHARE * whole.max(best) } else { 0.0 };
            let each = [
                (Pooling::Total, whole),
                (Pooling::BestFeature, best),
                (Pooling::OddestSample, oddest),
            ];
            for (pooling, weight) in each.into_iter().filter(|own| own.1 > 0.0) {
                members.push(Member::named(kind.name, kind.description, Scaling::Ranks));
                poolings.push((index, pooling));
                weights.push(weight);
            }
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let (standards, precisions) =
            (moments.sums.iter().map(standard).collect(), precisions.collect());
        let sums = Self { kinds, hands, standards, precisions, members, poolings };
        Family { statistics: vec![Box::new(sums)], weights, aggregation }
    }

    /// For each kind and each of these deals, the score under each [`Pooling`].
    fn of_deals(&self, deals: &[Vec<u32>], run: Run) -> Result<Vec<Vec<[f64; 3]>>> {
        let (samples, mut standards) = (self.hands.places.len(), self.standards.iter());
        let of_kind = |kind: &Kind| {
            let mut by_sample =
                memory::zeros::<f64>("the samples' scores", deals.len() * samples, run)?;
            let mut scores = vec![[0f64; 3]; deals.len()];
            for (strip, standard) in kind.strips.iter().zip(&mut standards) {
                run.check()?;
                for ((deal, own), scores) in
                    deals.iter().zip(by_sample.chunks_mut(samples)).zip(&mut scores)
                {
                    let by_feature = dispatch!(run.level(), simd => add_squares(simd, self, strip, standard, deal, own));
                    let [total, best, _] = scores;
                    *total += by_feature.iter().sum::<f64>();
                    *best = by_feature.into_iter().fold(*best, f64::max);
                }
            }
            for ([.., oddest], own) in scores.iter_mut().zip(by_sample.chunks(samples)) {
                *oddest = own.iter().copied().fold(0.0, f64::max);
            }
            Ok(scores)
        };
        self.kinds.iter().map(of_kind).collect()
    }
}

/// Adds each sample's squared standard scores to `by_sample`, and returns each feature's sum of them.
#[simd]
fn add_squares<S: Simd>(
    _simd: S,
    sums: &FeatureSums,
    strip: &Strip,
    [means, inverse_variances]: &[[f64; LANES]; 2],
    deal: &[u32],
    by_sample: &mut [f64],
) -> [f64; LANES] {
    let (mut by_feature, mut left) = ([0.0; LANES], [0.0; LANES]);
    for (sample, places) in sums.hands.places.iter().enumerate() {
        // The last sample has what the others lack, so it needs no sum.
        let mut surplus = left;
        if places.end < deal.len() {
            surplus = [0.0; LANES];
            for units in deal[places.clone()].chunks(SUMMABLE) {
                let mut own = [0i32; LANES];
                for &unit in units {
                    let features = &strip[unit as usize];
                    for lane in 0..LANES {
                        own[lane] += i32::from(features[lane]);
                    }
                }
                for lane in 0..LANES {
                    surplus[lane] += f64::from(own[lane]) - units.len() as f64 * means[lane];
                }
            }
        }
        let [precision, share_of_others] = sums.precisions[sample];
        let mut squares = [0.0; LANES];
        for lane in 0..LANES {
            left[lane] -= surplus[lane];
            squares[lane] = surplus[lane] * surplus[lane] * inverse_variances[lane] * precision;
            by_feature[lane] += share_of_others * squares[lane];
        }
        by_sample[sample] += crate::linalg::sum_of(&squares, |own| own);
    }
    by_feature
}

impl Statistic<Deals> for FeatureSums<'_> {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn score(&self, deals: &Deals, run: Run) -> Result<Vec<Scores>> {
        let of_batch = |room: &mut Vec<Vec<u32>>, batch: usize| {
            memory::reserve::<u32>("the resamples", BATCH * self.hands.units.len(), run)?;
            room.resize(BATCH.min(deals.count - batch * BATCH), Vec::new());
            for (deal, resample) in room.iter_mut().zip(batch * BATCH..) {
                deals.deal(self.hands, resample, deal, run);
            }
            self.of_deals(room, run)
        };
        memory::reserve::<f64>(crate::engine::STATISTICS, self.members.len() * deals.count, run)?;
        let mut table = vec![Vec::new(); self.members.len()];
        let append = |_, scores: Vec<Vec<[f64; 3]>>| {
            for (values, &(kind, pooling)) in table.iter_mut().zip(&self.poolings) {
                values.extend(scores[kind].iter().map(|own| own[pooling as usize]));
            }
            Ok(())
        };
        let cycles = 4 * deals.count * self.standards.len() * self.hands.units.len();
        run.fold(deals.count.div_ceil(BATCH), cycles as f64, Vec::new, of_batch, append)?;
        let scores = |values: Vec<f64>| {
            let largest = values.iter().copied().fold(0.0, f64::max);
            Scores::exact(values, TIED * largest)
        };
        Ok(table.into_iter().map(scores).collect())
    }
}
