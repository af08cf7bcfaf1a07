//! What a column's numbers stand for, so that findings can speak of them as the caller would.

use serde::{Deserialize, Serialize};

/// What a column measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Measure {
    /// Plain numbers.
    Numbers,
    /// Seconds since 1970 began in UTC.
    Dates,
    /// Seconds.
    Durations,
}

/// Says that a value `v` of a column stands for `origin + step * v` of some [`Measure`]. It changes
/// no test, only the words and the cuts of findings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// What the column measures.
    pub measure: Measure,
    /// What 0 stands for.
    pub origin: f64,
    /// What a step of 1 stands for. It is positive.
    pub step: f64,
}

impl Unit {
    /// Numbers that stand for themselves.
    pub const PLAIN: Self = Self { measure: Measure::Numbers, origin: 0.0, step: 1.0 };

    pub(crate) fn decode(self, value: f64) -> f64 {
        self.origin + self.step * value
    }

    pub(crate) fn encode(self, meant: f64) -> f64 {
        (meant - self.origin) / self.step
    }
}
