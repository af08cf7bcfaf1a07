//! The periodogram, by the fast Fourier transform of Cooley and Tukey.

use std::f64::consts::TAU;

use crate::Result;
use crate::exec::{Run, memory};

const WHAT: &str = "the periodogram";

/// The transform for one length, which is a power of two above 1.
pub(super) struct Spectrum {
    /// The sine and cosine of each step of the first half turn.
    turns: Vec<(f64, f64)>,
}

impl Spectrum {
    pub fn new(length: usize, run: Run) -> Result<Self> {
        let turns = (0..length / 2).map(|step| (TAU * step as f64 / length as f64).sin_cos());
        Ok(Self { turns: memory::collect(WHAT, turns, run)? })
    }

    /// The squared magnitude at each whole number of cycles.
    pub fn powers(&self, values: &[f64], run: Run) -> Result<Vec<f64>> {
        let stages = values.len().ilog2();
        let bit_reversed = |place: usize| place.reverse_bits() >> (usize::BITS - stages);
        let terms = (0..values.len()).map(|place| (values[bit_reversed(place)], 0.0));
        let mut terms: Vec<(f64, f64)> = memory::collect(WHAT, terms, run)?;
        for half in (0..stages).map(|stage| 1 << stage) {
            run.check()?;
            let stride = self.turns.len() / half;
            for both in terms.chunks_exact_mut(2 * half) {
                let (evens, odds) = both.split_at_mut(half);
                for (step, (even, odd)) in evens.iter_mut().zip(odds).enumerate() {
                    let (sin, cos) = self.turns[step * stride];
                    let turned = (odd.0 * cos - odd.1 * sin, odd.0 * sin + odd.1 * cos);
                    *odd = (even.0 - turned.0, even.1 - turned.1);
                    *even = (even.0 + turned.0, even.1 + turned.1);
                }
            }
        }
        memory::collect(WHAT, terms.iter().map(|(re, im)| re * re + im * im), run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::Control;

    #[test]
    fn the_powers_are_those_of_the_plain_sums() -> Result<()> {
        let values: Vec<f64> = (0..64).map(|i| f64::from(i * i).sin()).collect();
        let powers =
            Run::start(&Control::default(), |run| Spectrum::new(64, run)?.powers(&values, run))?;
        for (cycles, power) in powers.into_iter().enumerate() {
            let sum = |wave: fn(f64) -> f64| -> f64 {
                (0..64).map(|i| values[i] * wave(TAU * (cycles * i) as f64 / 64.0)).sum()
            };
            assert!((power - sum(f64::cos).powi(2) - sum(f64::sin).powi(2)).abs() < 1e-9);
        }
        Ok(())
    }
}
