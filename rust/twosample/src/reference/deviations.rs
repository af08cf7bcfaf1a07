//! How far each batch's share of a set lies from those of all the other batches.
//!
//! The old batches and the new one are treated alike, so the new one's rank among them is a p-value.

use crate::tuning::batches::{
    FULL_WEIGHT_ROWS, LEAST_SQUARED_SCORE, OUTER_SHARE, TAIL_FREEDOM, USUAL_SQUARED_SCORE,
};

/// A share on Anscombe's arcsine scale, where its binomial noise depends on the `size` alone.
pub(super) fn angle(count: f64, size: usize) -> f64 {
    2.0 * ((count + 0.375) / (size as f64 + 0.75)).sqrt().asin()
}

pub(super) struct Batches {
    weights: Vec<f64>,
    /// The variance that each one's angles have from its size alone.
    noises: Vec<f64>,
    total_weight: f64,
    total_noise: f64,
}

impl Batches {
    pub fn new(sizes: &[usize]) -> Self {
        let weights = Vec::from_iter(sizes.iter().map(|&size| size.min(FULL_WEIGHT_ROWS) as f64));
        let noises = Vec::from_iter(sizes.iter().map(|&size| 1.0 / (size as f64 + 0.5)));
        let total_noise = weights.iter().zip(&noises).map(|(weight, noise)| weight * noise).sum();
        Self { total_weight: weights.iter().sum(), total_noise, weights, noises }
    }

    /// Raises each batch's `squared_score` to its squared deviation in one set, where that is more.
    /// Returns the last batch's own.
    pub fn raise(&self, angles: &[f64], squared_scores: &mut [f64]) -> f64 {
        let add = |[sum, squares]: [f64; 2], (angle, weight): (&f64, &f64)| {
            [sum + weight * angle, squares + weight * angle * angle]
        };
        let [sum, squares] = angles.iter().zip(&self.weights).fold([0.0; 2], add);
        let (last, others) = (angles.len() - 1, (angles.len() - 1) as f64);
        let mut deviation = 0.0;
        for (batch, (&angle, most)) in angles.iter().zip(squared_scores).enumerate() {
            let (weight, noise) = (self.weights[batch], self.noises[batch]);
            let rest = (self.total_weight - weight).recip();
            let mean = (sum - weight * angle) * rest;
            let variance = ((squares - weight * angle * angle) * rest - mean * mean) * others
                / (others - 1.0).max(1.0);
            let their_noise = (self.total_noise - weight * noise) * rest;
            let excess = (variance - their_noise).max(0.0);
            deviation = (angle - mean).powi(2) / (excess + noise + (excess + their_noise) / others);
            if deviation > *most || batch == last {
                deviation = with_long_tails(deviation, excess / (excess + noise));
                *most = most.max(deviation);
            }
        }
        deviation
    }
}

/// What varies between batches, as the weather does, has long tails. So a squared deviation counts as
/// Student's t would, with fewer degrees of freedom the larger that `share` of its variance is.
fn with_long_tails(squared: f64, share: f64) -> f64 {
    let inverse_freedom = share * share / TAIL_FREEDOM;
    if inverse_freedom > 0.0 {
        (squared * inverse_freedom).ln_1p() / inverse_freedom
    } else {
        squared
    }
}

/// What a family's squared deviations count for, from each batch's largest. In some families many a
/// batch is far out in a set of its own, as when each day has its own fares. Those count for less.
pub(super) fn trust(squared_scores: &[f64]) -> f64 {
    let outer = (OUTER_SHARE * squared_scores.len() as f64) as usize;
    if outer == 0 {
        return 1.0;
    }
    let mut sorted = squared_scores.to_vec();
    let high = *sorted.select_nth_unstable_by(outer, |a, b| b.total_cmp(a)).1;
    USUAL_SQUARED_SCORE / high.max(LEAST_SQUARED_SCORE)
}
