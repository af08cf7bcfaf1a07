//! The top of one kernel's null distribution, in order.

use crate::engine::Forms;

/// How much each resample counts: 1, or its probability up to a factor.
#[derive(Clone, Copy)]
pub(crate) struct Masses<'a>(pub Option<&'a [f64]>);

impl Masses<'_> {
    #[inline]
    pub fn of(self, resample: usize) -> f64 {
        self.0.map_or(1.0, |masses| masses[resample])
    }

    /// The mass of the resamples that are chosen.
    pub fn sum(self, chosen: impl Iterator<Item = bool>) -> f64 {
        match self.0 {
            None => chosen.filter(|&chosen| chosen).count() as f64,
            Some(masses) => chosen.zip(masses).filter_map(|(chosen, m)| chosen.then_some(m)).sum(),
        }
    }

    /// The mass of the resamples whose statistic reaches `value`. Ties count against rejection.
    pub fn tail(self, forms: &Forms, value: f64) -> f64 {
        self.sum(forms.values.iter().map(|&other| other >= value - forms.tolerance))
    }
}

/// A resample's place in the ranking.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub resample: usize,
    pub value: f64,
    /// [`Masses::tail`] at the value.
    pub tail: f64,
}

/// The resamples from the largest statistic down, as far as the first whose tail exceeds `depth`.
pub(super) fn top(forms: &Forms, masses: Masses, depth: f64) -> Vec<Place> {
    let values = &forms.values;
    let count = if masses.0.is_none() { depth as usize + 1 } else { values.len() };
    let mut keys: Vec<i64> = values.iter().map(|&value| descending_key(value)).collect();
    let (_, &mut last, _) = keys.select_nth_unstable(count.min(values.len() - 1));
    let last = from_descending_key(last);

    let near_top = values.iter().zip(0..).filter(|&(&value, _)| value >= last - forms.tolerance);
    let mut sorted: Vec<(i64, usize)> =
        near_top.map(|(&value, b)| (descending_key(value), b)).collect();
    sorted.sort_unstable_by_key(|&(key, _)| key);
    let (mut reached, mut tail) = (sorted.iter().peekable(), 0.0);
    let places = sorted.iter().take_while(|&&(_, b)| values[b] >= last).map(|&(_, resample)| {
        let value = values[resample];
        while let Some(&(_, b)) = reached.next_if(|&&(_, b)| values[b] >= value - forms.tolerance) {
            tail += masses.of(b);
        }
        Place { resample, value, tail }
    });
    places.collect()
}

/// An integer that sorts as the float does, largest first, and much faster.
fn descending_key(value: f64) -> i64 {
    flip((-value).to_bits() as i64)
}

fn from_descending_key(key: i64) -> f64 {
    -f64::from_bits(flip(key) as u64)
}

/// Turns sign and magnitude into two's complement, and back.
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}
