//! A lower confidence bound on the gap between two sides' shares of one set.
//!
//! It inverts the likelihood ratio test, once each count has moved one row towards the other. For a
//! single count, that step makes the normal tail of the ratio's root a strict bound (Zubkov and
//! Serov, 2013). For two, the test below checks it by enumeration.

use crate::design::divergence;

/// Halvings of the range in which the search ends.
const HALVINGS: usize = 48;
/// The logarithms of the least and the greatest pull that are searched.
const PULLS: [f64; 2] = [-20.0, 45.0];

#[derive(Clone, Copy)]
pub(crate) struct Gap {
    /// Of the side that has less, and of the other.
    shares: [f64; 2],
    sizes: [f64; 2],
    /// Its share of the level.
    weight: f64,
}

impl Gap {
    /// For a set in which the second side was expected to have more.
    pub fn one_sided([less, more]: [usize; 2], sizes: [usize; 2], weight: f64) -> Self {
        let counts = [(less + 1).min(sizes[0]), more.saturating_sub(1)];
        let shares = [0, 1].map(|side| counts[side] as f64 / sizes[side] as f64);
        Self { shares, sizes: sizes.map(|size| size as f64), weight }
    }

    /// For one in which either may.
    pub fn two_sided(counts: [usize; 2], sizes: [usize; 2], weight: f64) -> Self {
        let either = [
            Self::one_sided(counts, sizes, weight / 2.0),
            Self::one_sided([counts[1], counts[0]], [sizes[1], sizes[0]], weight / 2.0),
        ];
        either[usize::from(either[1].observed() > either[0].observed())]
    }

    pub fn observed(self) -> f64 {
        self.shares[1] - self.shares[0]
    }

    pub fn lower_bound(self, alpha: f64) -> f64 {
        if self.observed().is_nan() || self.observed() <= 0.0 {
            return 0.0;
        }
        self.last_where(|(_, tail)| tail > alpha * self.weight).0
    }

    /// For the null that the gap is at most `tolerance`, adjusted by its weight.
    pub fn pvalue(self, tolerance: f64) -> f64 {
        if self.observed().is_nan() || self.observed() <= tolerance {
            return 1.0;
        }
        (self.last_where(|(gap, _)| gap > tolerance).1 / self.weight).clamp(f64::MIN_POSITIVE, 1.0)
    }

    /// The gap and its tail, at the greatest pull at which something still `holds`.
    fn last_where(self, holds: impl Fn((f64, f64)) -> bool) -> (f64, f64) {
        let [mut low, mut high] = PULLS;
        for _ in 0..HALVINGS {
            let middle = low.midpoint(high);
            *if holds(self.pulled(middle.exp())) { &mut low } else { &mut high } = middle;
        }
        self.pulled(high.exp())
    }

    /// The likeliest true shares under a Lagrange multiplier that pulls them together: their gap, and
    /// the chance of counts so far from them.
    fn pulled(self, pull: f64) -> (f64, f64) {
        // The root in [0, 1] of `size (share - q) = pull q (1 - q)`.
        let lowered = |share: f64, size: f64| {
            let sum = size + pull;
            2.0 * size * share / (sum + (sum * sum - 4.0 * pull * size * share).max(0.0).sqrt())
        };
        // The lesser share rises as its complement falls.
        let observed = [1.0 - self.shares[0], self.shares[1]];
        let fitted = [0, 1].map(|side| lowered(observed[side], self.sizes[side]));
        let deviance: f64 =
            (0..2).map(|side| self.sizes[side] * divergence(observed[side], fitted[side])).sum();
        (fitted[0] + fitted[1] - 1.0, libm::erfc(deviance.max(0.0).sqrt()) / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::tails::log_choose;

    #[test]
    fn the_bound_exceeds_the_gap_no_oftener_than_its_level() {
        let chance = |n: usize, k: usize, p: f64| {
            log_choose(n, k).exp() * p.powi(k as i32) * (1.0 - p).powi((n - k) as i32)
        };
        for (sizes, alpha) in
            [([8, 8], 0.2), ([5, 120], 0.05), ([90, 12], 0.05), ([100, 100], 0.01)]
        {
            let tables = (0..=sizes[0]).flat_map(|a| (0..=sizes[1]).map(move |b| [a, b]));
            let bounds = Vec::from_iter(
                tables.map(|own| (own, Gap::one_sided(own, sizes, 1.0).lower_bound(alpha))),
            );
            let mut worst = 0f64;
            for (p, q) in (0..=12)
                .flat_map(|p| (p..=12).map(move |q| (f64::from(p) / 12.0, f64::from(q) / 12.0)))
            {
                let wrong = bounds.iter().filter(|(_, bound)| *bound > q - p);
                worst = worst.max(
                    wrong
                        .map(|([a, b], _)| chance(sizes[0], *a, p) * chance(sizes[1], *b, q))
                        .sum(),
                );
            }
            assert!(alpha / 20.0 < worst && worst <= alpha, "{sizes:?}: {worst}");
        }
    }
}
