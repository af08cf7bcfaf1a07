//! Round numbers, at which to cut a column and in which to speak of it.

use serde::{Deserialize, Serialize};

use crate::data::{Measure, Unit};

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
pub(super) const DAY: f64 = 24.0 * HOUR;
/// The round lengths of time between a second and a day, from the longest.
const CLOCK_STEPS: [f64; 10] =
    [DAY, 12.0 * HOUR, 6.0 * HOUR, HOUR, 30.0 * MINUTE, 600.0, 300.0, MINUTE, 30.0, 10.0];
/// A copy of a number in float32 differs from it by less than this share.
const ROUNDING: f64 = 2e-7;

/// Parts the values up to it from those above it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cut {
    /// What values are compared with. It is a little above the round number, so that a value which
    /// equals that but for rounding is not above it.
    pub at: f64,
    /// The round number.
    pub shown: f64,
}

impl Cut {
    /// At a round number, from which the next value is a `gap` away.
    pub fn at(shown: f64, gap: f64) -> Self {
        Self { at: shown + slack(shown, gap.max(0.0)), shown }
    }

    /// The roundest cut from `low` up to, but not including, `high`.
    pub fn between(low: f64, high: f64, unit: Unit) -> Self {
        let gap = high / 2.0 - low / 2.0;
        let shown = roundest(low, high - slack(high, gap) * 4.0, unit);
        Self {
            at: (shown + slack(shown, gap / 2.0)).max(low).min(high.next_down().max(low)),
            shown,
        }
    }
}

/// How far rounding may move a value, but well short of another that is a `gap` away.
pub(super) fn slack(value: f64, gap: f64) -> f64 {
    (ROUNDING * value.abs()).min(gap / 4.0)
}

/// The value from `low` to `high` that stands for the fewest digits, and is nearest their middle.
pub(crate) fn roundest(low: f64, high: f64, unit: Unit) -> f64 {
    let (from, to) = (unit.decode(low), unit.decode(high.max(low)));
    if from <= 0.0 && 0.0 <= to {
        return unit.encode(0.0);
    }
    let middle = from / 2.0 + to / 2.0;
    let clock = CLOCK_STEPS.iter().filter(|_| unit.measure != Measure::Numbers);
    let on_clock = clock.map(|step| (middle / step).round() * step);
    let longest = (from.abs().max(to.abs()).log10().floor() as i32).clamp(-300, 307);
    let decimal = (longest - f64::DIGITS as i32..=longest).rev().flat_map(|exponent| {
        [(1.0, exponent), (5.0, exponent - 1)].map(|(digit, exponent)| {
            let count = (shifted(middle, -exponent) / digit).round();
            shifted(count * digit, exponent)
        })
    });
    let leeway = |value: f64| 4.0 * f64::EPSILON * value.abs();
    let fits = |&round: &f64| from - leeway(from) <= round && round <= to + leeway(to);
    on_clock.chain(decimal).find(fits).map_or(low, |round| unit.encode(round))
}

/// `value × 10^exponent`. Powers of ten are exact where their inverses are not, so for a whole
/// number this is the very float that a caller's own decimal is.
fn shifted(value: f64, exponent: i32) -> f64 {
    let power = 10f64.powi(exponent.abs());
    if exponent < 0 { value / power } else { value * power }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_is_round_and_parts_its_neighbours() {
        let cases = [(4.0, 5.0, 4.0), (143.2, 171.9, 150.0), (-0.3, 2.0, 0.0), (0.1, 0.11, 0.1)];
        for (low, high, shown) in cases {
            let cut = Cut::between(low, high, Unit::PLAIN);
            assert_eq!(cut.shown, shown);
            assert!(f64::from(low as f32) <= cut.at && cut.at < high);
        }
        for (low, high) in [(1.0, 1f64.next_up()), (-f64::MAX, f64::MAX), (1e308, f64::MAX)] {
            assert!((low..high).contains(&Cut::between(low, high, Unit::PLAIN).at));
        }
    }
}
