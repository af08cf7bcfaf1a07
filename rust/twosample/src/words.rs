//! Numbers and names as messages and summaries print them.

use std::fmt::{self, Display, Formatter};

/// A number to three significant digits.
pub(crate) struct Short(pub f64);

impl Display for Short {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scientific = format!("{:.2e}", self.0);
        if self.0 == 0.0 || (1e-4..1e6).contains(&self.0.abs()) {
            scientific.parse::<f64>().unwrap_or(self.0).fmt(f)
        } else {
            f.write_str(&scientific)
        }
    }
}

/// A name from the caller, cut to fit on a line.
pub(crate) struct Shortened<'a>(pub &'a str);

impl Display for Shortened<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 80;
        match self.0.char_indices().nth(LONGEST) {
            Some((end, _)) => f.pad(&format!("{}…", &self.0[..end])),
            None => f.pad(self.0),
        }
    }
}

/// Text from the caller, cut to fit on a line, and with nothing that a terminal would obey.
pub(crate) struct Plain<'a>(pub &'a str);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Shortened(self.0).to_string().chars().try_for_each(|own| match own.is_control() {
            true => own.escape_default().fmt(f),
            false => own.fmt(f),
        })
    }
}

/// A value of the caller's data, without the digits that rounding has added.
pub(crate) struct Number(pub f64);

impl Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        /// Smaller numbers, such as years, read better with their thousands together.
        const GROUPED: f64 = 1e4;
        let is_narrow = f64::from(self.0 as f32) == self.0 && self.0.fract() != 0.0;
        let digits =
            if is_narrow { (self.0 as f32).to_string() } else { format!("{:.13e}", self.0) };
        let rounded = digits.parse().unwrap_or(self.0) + 0.0;
        let size = rounded.abs();
        let sign = if rounded < 0.0 { "-" } else { "" };
        match size {
            GROUPED..1e15 if size.fract() == 0.0 => write!(f, "{sign}{}", Thousands(size as usize)),
            0.0 | 1e-6..1e15 => write!(f, "{sign}{size}"),
            _ => write!(f, "{rounded:e}"),
        }
    }
}

/// A count with its thousands apart.
pub(crate) struct Thousands(pub usize);

impl Display for Thousands {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            0..1000 => self.0.fmt(f),
            _ => write!(f, "{},{:03}", Thousands(self.0 / 1000), self.0 % 1000),
        }
    }
}

/// The first few items, and how many more there are.
pub(crate) fn listed(items: impl Iterator<Item = String>, shown: usize) -> String {
    let items: Vec<_> = items.collect();
    match items.len().checked_sub(shown) {
        None | Some(0) => items.join(", "),
        Some(more) => format!("{} and {more} more", items[..shown].join(", ")),
    }
}
