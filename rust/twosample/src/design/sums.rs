//! A set's rows on the second side, beside what chance would put there.

use std::iter::Sum;
use std::ops::{Add, Sub};

/// Keeps chances and their logarithms finite.
const TINY: f64 = 1e-9;

#[derive(Clone, Copy, Default)]
pub(crate) struct Sums {
    pub size: f64,
    /// The rows on the second side.
    pub second: f64,
    /// The mean and the variance of their number, were each row to toss its own coin.
    pub expected: f64,
    pub variance: f64,
}

impl Sums {
    pub fn of_row(is_second: bool, chance: f64) -> Self {
        Self::of_counts([usize::from(!is_second), usize::from(is_second)], chance)
    }

    /// Of so many rows on each side, all of which have one `chance` of the second.
    pub fn of_counts([first, second]: [usize; 2], chance: f64) -> Self {
        let size = (first + second) as f64;
        let expected = size * chance;
        Self { size, second: second as f64, expected, variance: expected * (1.0 - chance) }
    }

    pub fn counts(self) -> [usize; 2] {
        [self.size - self.second, self.second].map(|count| count.round() as usize)
    }

    pub fn surplus(self) -> f64 {
        self.second - self.expected
    }

    /// The surplus beyond this set's part of that of the `whole`, which holds it.
    pub fn surplus_within(self, whole: Self) -> f64 {
        self.surplus() - whole.surplus() * self.variance / whole.variance.max(TINY)
    }

    /// About `-log p`, for the set's share of the second side against that of the rest of `whole`.
    /// It ranks sets, and unlike a p-value it never runs out of range.
    pub fn surprise(self, whole: Self) -> f64 {
        let surplus = self.surplus_within(whole);
        // Yates's correction, without which a few rows would seem rarer than they are.
        let surplus = surplus.signum() * (surplus.abs() - 0.5).max(0.0);
        let drift = whole.surplus() / whole.variance.max(TINY);
        of_deviance(self.deviance(surplus, drift) + (whole - self).deviance(-surplus, drift))
    }

    /// Under the binomial law with this size, mean and variance, once the mean has moved by `drift`
    /// for each unit of variance.
    fn deviance(self, surplus: f64, drift: f64) -> f64 {
        if self.variance < TINY {
            return 0.0;
        }
        let trials = self.expected * (self.size - self.expected) / self.variance;
        let chance = (self.expected + drift * self.variance) / self.size;
        trials
            * divergence(
                (chance + surplus / self.size).clamp(0.0, 1.0),
                chance.clamp(TINY, 1.0 - TINY),
            )
    }
}

/// About `-log p` for half a squared normal score, on both sides.
pub(crate) fn of_deviance(deviance: f64) -> f64 {
    deviance + (std::f64::consts::PI * deviance.max(0.0)).sqrt().ln_1p()
}

/// Kullback and Leibler's, of a coin that shows this `share` from one with this `chance`.
pub(crate) fn divergence(share: f64, chance: f64) -> f64 {
    let term =
        |share: f64, chance: f64| if share > 0.0 { share * (share / chance).ln() } else { 0.0 };
    term(share, chance) + term(1.0 - share, 1.0 - chance)
}

impl Add for &Sums {
    type Output = Sums;

    fn add(self, other: Self) -> Sums {
        Sums {
            size: self.size + other.size,
            second: self.second + other.second,
            expected: self.expected + other.expected,
            variance: self.variance + other.variance,
        }
    }
}

impl Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            size: self.size - other.size,
            second: self.second - other.second,
            expected: self.expected - other.expected,
            variance: self.variance - other.variance,
        }
    }
}

impl<'a> Sum<&'a Sums> for Sums {
    fn sum<I: Iterator<Item = &'a Self>>(each: I) -> Self {
        each.fold(Self::default(), |total, own| &total + own)
    }
}
