//! Columns, values and conditions as a sentence has them.

use std::fmt::{self, Display, Formatter};

use chrono::DateTime;

use super::cut::DAY;
use super::{Condition, Quantity, roundest};
use crate::data::{Measure, Schema};
use crate::words::{Number, Plain};

#[derive(Clone, Copy)]
pub(crate) struct Wording<'a>(pub &'a Schema);

impl Wording<'_> {
    /// What a sentence calls a column, or the vector that it is part of.
    pub fn name(self, column: usize) -> String {
        self.0.spoken_name(column)
    }

    /// The same, but with its place in any vector.
    pub fn coordinate(self, column: usize) -> String {
        let name = self.name(column);
        match self.0.place_in_vector(column) {
            Some(place) => format!("{name}[{place}]"),
            None => name,
        }
    }

    /// A value of a column of numbers or times.
    pub fn value(self, column: usize, value: f64) -> String {
        let unit = self.0.unit(column);
        match unit.measure {
            Measure::Numbers => Number(unit.decode(value)).to_string(),
            Measure::Dates => date(unit.decode(value)),
            Measure::Durations => duration(unit.decode(value)),
        }
    }

    /// The words for lower and for higher values of a column.
    pub fn directions(self, column: usize) -> [&'static str; 2] {
        match self.0.unit(column).measure {
            Measure::Numbers => ["lower", "higher"],
            Measure::Dates => ["earlier", "later"],
            Measure::Durations => ["shorter", "longer"],
        }
    }

    /// A clause such as "'age' is above 40", for a condition on one column.
    pub fn clause(self, condition: &Condition) -> String {
        format!("{} is {}", self.coordinate(condition.columns()[0]), self.state(condition))
    }

    /// What follows the "is" of such a clause.
    pub fn state(self, condition: &Condition) -> String {
        let column = condition.columns()[0];
        let shown = |cut: super::Cut| self.value(column, cut.shown);
        let [up_to, beyond] = match self.0.unit(column).measure {
            Measure::Dates => ["no later than", "after"],
            _ => ["at most", "above"],
        };
        match *condition {
            Condition::Infinite { .. } => "infinite".into(),
            Condition::Missing { .. } => "missing".into(),
            Condition::Text { ref text, .. } => self.text(column, text),
            Condition::OtherText { .. } => "a rare category".into(),
            Condition::Value { value, slack, .. } => {
                self.value(column, roundest(value - slack, value + slack, self.0.unit(column)))
            }
            Condition::OffGrid { .. } => "between its usual steps".into(),
            Condition::Hashed { .. } => "one rare value".into(),
            Condition::Between { quantity: Quantity::Column(_), low, high } => match (low, high) {
                (Some(low), Some(high)) => format!("between {} and {}", shown(low), shown(high)),
                (Some(low), None) => format!("{beyond} {}", shown(low)),
                (None, Some(high)) => format!("{up_to} {}", shown(high)),
                (None, None) => "present".into(),
            },
            Condition::Outside { quantity: Quantity::Column(_), low, high } => {
                format!("{up_to} {} or {beyond} {}", shown(low), shown(high))
            }
            Condition::Between { .. } | Condition::Outside { .. } => "unusual".into(),
        }
    }

    /// A category, in quotes. In a column that mixes text with numbers or times, a null character
    /// and a value stand for that value, and a null character alone for any.
    pub fn text(self, column: usize, text: &[u8]) -> String {
        match String::from_utf8_lossy(text).split_at_checked(1) {
            Some(("\0", "")) => "not text".into(),
            Some(("\0", value)) if value.parse::<f64>().is_ok() => {
                self.value(column, value.parse().unwrap_or_default())
            }
            _ => format!("'{}'", Plain(&String::from_utf8_lossy(text))),
        }
    }
}

/// With a capital, unless it starts with the caller's own name.
pub(crate) fn as_sentence(text: String) -> String {
    text.strip_prefix("column ").map(|rest| format!("Column {rest}")).unwrap_or(text)
}

fn date(seconds: f64) -> String {
    let Some(time) = DateTime::from_timestamp_micros((seconds * 1e6).round() as i64) else {
        return format!("{} s from 1970", Number(seconds));
    };
    let text = time.format("%F %T%.f").to_string();
    let without_zeros = text.strip_suffix(" 00:00:00").or(text.strip_suffix(":00"));
    without_zeros.unwrap_or(&text).into()
}

/// In the longest unit of which it has at least two.
fn duration(seconds: f64) -> String {
    const UNITS: [(f64, &str); 5] =
        [(DAY, "days"), (3600.0, "h"), (60.0, "min"), (1.0, "s"), (1e-3, "ms")];
    let seconds = (seconds * 1e9).round() / 1e9;
    let fitting = UNITS.into_iter().find(|(length, _)| seconds.abs() >= 2.0 * length);
    let (length, name) = fitting.unwrap_or((1.0, "s"));
    let rounded = format!("{:.4e}", seconds / length).parse().unwrap_or(seconds / length);
    format!("{} {name}", Number(rounded))
}

/// A share, with so many significant digits.
pub(crate) struct Percent(pub f64, pub usize);

impl Percent {
    /// A lower bound, which is rounded down.
    pub fn at_least(share: f64) -> Self {
        let step = 10f64.powi(share.log10().floor() as i32 - 1);
        Self((share / step).floor() * step, 2)
    }

    /// Two shares, with enough digits to tell them apart.
    pub fn apart(shares: [f64; 2]) -> [String; 2] {
        let with = |digits: usize| shares.map(|share| Self(share, digits).to_string());
        (2..8).map(with).find(|[a, b]| a != b).unwrap_or_else(|| with(2))
    }
}

impl Display for Percent {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.0;
        let rounded =
            |digits: usize| format!("{percent:.0$e}", digits - 1).parse().unwrap_or(percent);
        // Nearly all is not all.
        let shown = (self.1..16).map(rounded).find(|&own| own < 100.0).unwrap_or(100.0);
        write!(f, "{}%", Number(shown))
    }
}

/// "a", "a and b", "a, b and c", or the first few and how many more there are.
pub(crate) fn joined(items: impl IntoIterator<Item = String>, shown: usize) -> String {
    let mut items = Vec::from_iter(items);
    if items.len() > shown + 1 {
        return crate::words::listed(items.into_iter(), shown);
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}
