//! Elementary functions of vectors.

use std::f64::consts::{LOG2_E, PI};

use fearless_simd::{f64x8, prelude::*};

/// `ln 2` in two parts, the first of which multiplies any exponent exactly.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
/// Adding this rounds a float to a whole number, which then stands in its lowest bits.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

#[inline(always)]
pub(super) fn horner<S: Simd>(x: f64x8<S>, coefficients: &[f64]) -> f64x8<S> {
    let mut value = f64x8::splat(x.simd, coefficients[coefficients.len() - 1]);
    for &coefficient in coefficients.iter().rev().skip(1) {
        value = value.mul_add(x, coefficient);
    }
    value
}

/// `1 / n!` for `n = first, first + 2, …`
const fn taylor<const TERMS: usize>(first: usize) -> [f64; TERMS] {
    let (mut terms, mut k) = ([1.0; TERMS], 1);
    while k < TERMS {
        terms[k] = terms[k - 1] / ((first + 2 * k - 1) * (first + 2 * k)) as f64;
        k += 1;
    }
    terms
}

/// `exp(-x)` for `x ≥ -709`, to a few units in the last place. Below 1e-300 it is 0.
#[inline(always)]
pub(super) fn decay<S: Simd>(x: f64x8<S>) -> f64x8<S> {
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
pub(super) fn power<S: Simd>(x: f64x8<S>, exponent: f64) -> f64x8<S> {
    // x = 2^k m with m near 1, and ln m = 2 artanh(s) for s = (m - 1) / (m + 1).
    let k = (x.to_bits() + (1f64.to_bits() - std::f64::consts::FRAC_1_SQRT_2.to_bits())) >> 52;
    let m = f64x8::from_bits(x.to_bits() - (k << 52) + 1f64.to_bits());
    let k = f64x8::from_bits(k + ROUNDER.to_bits()) - (ROUNDER + 1023.0);
    let s = (m - 1.0) / (m + 1.0);
    let artanh: [f64; 10] = std::array::from_fn(|term| 2.0 / (2 * term + 1) as f64);
    let logarithm = k.mul_add(std::f64::consts::LN_2, s * horner(s * s, &artanh));
    x.is_normal().select(decay(logarithm * -exponent), x)
}

/// `sin(m π d) / sin(π d)` for an odd `m`, which is `m` where `d` is whole.
#[inline(always)]
pub(super) fn dirichlet<S: Simd>(m: f64, d: f64x8<S>) -> f64x8<S> {
    // The offset keeps 0 / 0 away, and is below the rounding of any other difference that matters.
    let d = (d - d.round_ties_even()).abs() + 1e-100;
    let rounded = d.mul_add(m, ROUNDER);
    let sine = sine_of_half_turns(d * m - (rounded - ROUNDER));
    f64x8::from_bits(sine.to_bits() ^ (rounded.to_bits() << 63)) / sine_of_half_turns(d)
}

/// `sin(π x)` for `|x| ≤ 1/2`, where 11 terms of the series reach full precision.
#[inline(always)]
fn sine_of_half_turns<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let angle = x * PI;
    angle * horner(-(angle * angle), &const { taylor::<11>(1) })
}
