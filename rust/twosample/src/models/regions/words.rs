//! What the sentences about curves and about intensities have in common.

use crate::rules::{Condition, Wording};

/// The value of a range that starts and ends at the same one.
pub(crate) fn only_value(condition: &Condition) -> Option<f64> {
    match condition {
        Condition::Between { low: Some(low), high: Some(high), .. } if low.shown == high.shown => {
            Some(low.shown)
        }
        _ => None,
    }
}

/// A clause such as "'dose' is between 2 and 7", or "'dose' is 2".
pub(crate) fn clause(wording: Wording, condition: &Condition) -> String {
    let column = condition.columns()[0];
    match only_value(condition) {
        Some(value) => wording.clause(&Condition::Value { column, value, slack: 0.0 }),
        None => wording.clause(condition),
    }
}

/// The value to so many significant digits, but with all its digits before the point if it is short.
pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    /// A count such as 1,234 should not read as 1,200.
    const EXACT_BELOW: f64 = 1e4;
    if (10f64.powi(digits as i32)..EXACT_BELOW).contains(&value.abs()) {
        return value.round();
    }
    format!("{value:.0$e}", digits - 1).parse().unwrap_or(value)
}
