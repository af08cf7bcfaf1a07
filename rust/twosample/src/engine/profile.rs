//! The scalar functions that turn a metric's values into a kernel's.

use std::f64::consts::LOG2_E;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::{Block, Tile};
use crate::pool::{Lanes, TILE};

/// A function of a metric's value `v`.
#[derive(Clone, Copy)]
pub(crate) enum Profile {
    /// `factor · v`
    Scaled { factor: f64 },
    /// `factor · exp(-rate · v)`
    Exponential { rate: f64, factor: f64 },
    /// `polynomial(t) · exp(-t)` at `t = √(rate · v)`, with the lowest power first
    Matern { rate: f64, polynomial: [f64; 5] },
    /// `(1 + rate · v)^(-1/2)`
    InverseRoot { rate: f64 },
    /// `factor · v^exponent`
    Power { exponent: f64, factor: f64 },
    /// `(offset + v)^degree`
    Polynomial { degree: u32, offset: f64 },
}

impl Profile {
    pub const IDENTITY: Self = Self::Scaled { factor: 1.0 };

    /// Fills `target` with the profile of each entry of `source`.
    pub fn apply(self, source: &Tile, target: &mut Tile, level: Level) {
        target.move_to(&source.block);
        dispatch!(level, simd => self.map_tile(simd, source, target));
    }

    /// The profile of each of the values, of which there may be as many as a tile holds.
    pub fn at(self, values: &[f64], level: Level) -> Vec<f64> {
        let (mut source, mut target) = (Tile::new(), Tile::new());
        source.move_to(&Block {
            rows: 0..values.len().div_ceil(TILE),
            columns: 0..values.len().min(TILE),
            triangular: false,
        });
        source.set(|line, column| values.get(line * TILE + column).copied().unwrap_or(0.0));
        self.apply(&source, &mut target, level);
        (0..source.block.rows.len())
            .flat_map(|line| target.line(line))
            .take(values.len())
            .copied()
            .collect()
    }

    #[simd]
    fn map_tile<S: Simd>(self, simd: S, source: &Tile, target: &mut Tile) {
        macro_rules! each {
            (|$v:ident| $value:expr) => {
                for line in 0..source.block.rows.len() {
                    let vectors = source.block.vectors(line);
                    let from = &source.lines[line][vectors.clone()];
                    for (to, from) in target.lines[line][vectors].iter_mut().zip(from) {
                        let $v = f64x8::load_array_ref(simd, &from.0);
                        *to = Lanes($value.to_array());
                    }
                }
            };
        }
        match self {
            Self::Scaled { factor } => each!(|v| v * factor),
            Self::Exponential { rate, factor } => each!(|v| decay(v * rate) * factor),
            Self::Matern { rate, polynomial } => each!(|v| {
                // The cap keeps an infinite distance from making ∞ · 0.
                let t = (v * rate).sqrt().min(1e3);
                horner(t, &polynomial) * decay(t)
            }),
            Self::InverseRoot { rate } => each!(|v| v.mul_add(rate, 1.0).sqrt().recip()),
            Self::Power { exponent: 1.0, factor } => each!(|v| v * factor),
            Self::Power { exponent: 0.5, factor } => each!(|v| v.sqrt() * factor),
            Self::Power { exponent, factor } => {
                each!(|v| power(v, exponent) * factor);
            }
            Self::Polynomial { degree, offset } => each!(|v| {
                let mut power = v + offset;
                for _ in 1..degree {
                    power *= v + offset;
                }
                power
            }),
        }
    }
}

/// `ln 2` in two parts, the first of which multiplies any exponent exactly.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
/// Adding this rounds a float to a whole number, which then stands in its lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

#[inline(always)]
fn horner<S: Simd>(x: f64x8<S>, coefficients: &[f64]) -> f64x8<S> {
    let mut value = f64x8::splat(x.simd, coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        value = value.mul_add(x, coefficient);
    }
    value
}

/// `exp(-x)` for `x ≥ -709`, to a few units in the last place. Below 1e-300 it is 0.
#[inline(always)]
fn decay<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    /// `1 / n!` for `n = first, first + 2, …`
    const fn taylor<const TERMS: usize>(first: usize) -> [f64; TERMS] {
        let (mut terms, mut k) = ([1.0; TERMS], 1);
        while k < TERMS {
            terms[k] = terms[k - 1] / ((first + 2 * k - 1) * (first + 2 * k)) as f64;
            k += 1;
        }
        terms
    }
    // -x = k ln 2 + r with |r| ≤ ln 2 / 2, where 13 terms of the series reach full precision.
    let rounded = x.mul_add(-LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let r = k.mul_add(-LN_2[1], k.mul_sub(-LN_2[0], x));
    let series = horner(r * r, &const { taylor::<6>(1) })
        .mul_add(r, horner(r * r, &const { taylor::<7>(0) }));
    let scaled = f64x8::from_bits(series.to_bits() + (rounded.to_bits() << 52));
    x.simd_lt(690.0).select(scaled, f64x8::splat(x.simd, 0.0))
}

/// `x^exponent` for `x ≥ 0` and `0 < exponent < 1`.
#[inline(always)]
fn power<S: Simd>(x: f64x8<S>, exponent: f64) -> f64x8<S> {
    // x = 2^k m with m near 1, and ln m = 2 artanh(s) for s = (m - 1) / (m + 1).
    let k = (x.to_bits() + (1f64.to_bits() - std::f64::consts::FRAC_1_SQRT_2.to_bits())) >> 52;
    let m = f64x8::from_bits(x.to_bits() - (k << 52) + 1f64.to_bits());
    let k = f64x8::from_bits(k + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let s = (m - 1.0) / (m + 1.0);
    let artanh: [f64; 10] = std::array::from_fn(|term| 2.0 / (2 * term + 1) as f64);
    let logarithm = k.mul_add(std::f64::consts::LN_2, s * horner(s * s, &artanh));
    x.is_normal().select(decay(logarithm * -exponent), x)
}
