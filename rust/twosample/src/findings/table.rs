//! The pooled rows with their sides, and the evidence that a set or a score of them gives.

use std::borrow::Cow;

use rand::RngExt;

use super::WHAT;
use crate::Result;
use crate::data::Schema;
use crate::design::{Null, Sums, Units, observed_labels, of_deviance, tails};
use crate::encode::{Encoded, Fitted};
use crate::exec::{Branch, Run, memory};
use crate::rules::{Rowset, Wording};
use crate::tuning::findings::LEARNING_SHARE;

/// Rows with their sides, and nothing of their columns.
pub(crate) struct Sides<'a> {
    pub null: Null<'a>,
    /// Each row, with its stratum's chance of the second side.
    pub each: Vec<Sums>,
    pub whole: Sums,
    pub second: Rowset,
    /// The rows from which anything may be learned with the labels. The others are held out.
    pub learning: Rowset,
}

impl<'a> Sides<'a> {
    pub fn new(null: Null<'a>, rows: usize, run: Run) -> Result<Self> {
        let (first, chances) = (observed_labels(null.strata, run)?, null.chances(run)?);
        let units = memory::collect(WHAT, (0..rows).map(|row| null.units.unit(row)), run)?;
        let of_row = |&unit: &usize| Sums::of_row(!first[unit], 1.0 - chances[unit]);
        let each = memory::collect(WHAT, units.iter().map(of_row), run)?;
        let learns = learning_units(null, run)?;
        Ok(Self {
            null,
            whole: each.iter().sum(),
            each,
            second: Rowset::of(&units, |unit| !first[unit], run)?,
            learning: Rowset::of(&units, |unit| learns[unit], run)?,
        })
    }

    pub fn len(&self) -> usize {
        self.each.len()
    }

    /// Whether all the rows are exchangeable under the null.
    pub fn is_plain(&self) -> bool {
        self.null.units.is_plain() && self.null.strata.len() == 1
    }

    pub fn counts(&self, rows: &Rowset) -> [usize; 2] {
        let second = rows.shared(&self.second);
        [rows.len() - second, second]
    }

    pub fn shares(&self, rows: &Rowset) -> [f64; 2] {
        let (counts, sizes) = (self.counts(rows), self.whole.counts());
        [0, 1].map(|side| counts[side] as f64 / sizes[side] as f64)
    }

    pub fn sums(&self, rows: &Rowset) -> Sums {
        match self.is_plain() {
            true => Sums::of_counts(self.counts(rows), self.whole.second / self.whole.size),
            false => rows.iter().map(|row| &self.each[row]).sum(),
        }
    }

    /// About `-log p` for a set, among the rows of `whole`.
    pub fn surprise(&self, rows: &Rowset, whole: Sums, run: Run) -> Result<f64> {
        let sums = self.sums(rows);
        if self.is_plain() || sums.surplus() == 0.0 {
            return Ok(sums.surprise(whole));
        }
        // Groups make a count noisier than single rows would, and strata make it steadier.
        let as_rows =
            sums.surplus().powi(2) / (sums.variance * (1.0 - sums.size / self.whole.size));
        let as_designed = self.squared_score(&self.indicator(rows, run)?, run)?;
        Ok(sums.surprise(whole) * as_designed / as_rows)
    }

    /// About `-log p` for the gap between the sides' means of some values.
    pub fn surprise_of_means(&self, values: &[f64], run: Run) -> Result<f64> {
        Ok(of_deviance(self.squared_score(values, run)? / 2.0))
    }

    fn squared_score(&self, values: &[f64], run: Run) -> Result<f64> {
        let of_units = self.of_units(values, run)?;
        let [mean, variance, _] = self.null.cumulants(&of_units);
        let first = observed_labels(self.null.strata, run)?;
        let total: f64 =
            of_units.iter().zip(first).map(|(own, first)| own * f64::from(first)).sum();
        Ok(if variance > 0.0 { (total - mean).powi(2) / variance } else { 0.0 })
    }

    /// A p-value for a set, or for values, that were chosen without the labels.
    pub fn pvalue(&self, values: &[f64], run: Run) -> Result<f64> {
        Ok(self.null.tail(&self.of_units(values, run)?))
    }

    pub fn pvalue_of_set(&self, rows: &Rowset, run: Run) -> Result<f64> {
        match self.is_plain() {
            true => Ok(fisher(self.counts(rows), self.whole.counts())),
            false => self.pvalue(&self.indicator(rows, run)?, run),
        }
    }

    /// The same from the rows that were held out, for what was learned from the others.
    pub fn held_out_pvalue(&self, values: &[f64], run: Run) -> Result<f64> {
        let (of_units, learns) = (self.of_units(values, run)?, learning_units(self.null, run)?);
        let mut rest = &learns[..];
        let mut held = |count: usize| {
            let own = rest.split_off(..count).expect("each unit learns or not");
            own.iter().filter(|&&learns| !learns).count()
        };
        let strata = self.null.strata.iter().map(|sides| sides.map(&mut held));
        let strata = memory::collect(WHAT, strata.filter(|&sides| sides != [0, 0]), run)?;
        let kept = of_units.iter().zip(&learns).filter(|(_, learns)| !**learns);
        let kept = memory::collect(WHAT, kept.map(|(value, _)| *value), run)?;
        Ok(Null::permuting(Units::PLAIN, &strata).tail(&kept))
    }

    pub fn indicator(&self, rows: &Rowset, run: Run) -> Result<Vec<f64>> {
        memory::collect(WHAT, (0..self.len()).map(|row| f64::from(rows.contains(row))), run)
    }

    fn of_units<'v>(&self, values: &'v [f64], run: Run) -> Result<Cow<'v, [f64]>> {
        let units = self.null.units;
        if units.is_plain() {
            return Ok(values.into());
        }
        let mut sums = memory::zeros(WHAT, self.null.unit_count(), run)?;
        for (row, value) in values.iter().enumerate() {
            sums[units.unit(row)] += units.weight(row) * value;
        }
        Ok(sums.into())
    }

    /// Weights under which the sum over the `chosen` rows is the gap between the sides' means, the
    /// second's less the first's, within strata.
    pub fn contrast(&self, chosen: impl Fn(usize) -> bool, run: Run) -> Result<Vec<f64>> {
        let sums: Sums =
            (0..self.len()).filter(|&row| chosen(row)).map(|row| &self.each[row]).sum();
        let weight = |row: usize| match chosen(row) && sums.variance > 0.0 {
            true => self.each[row].surplus_within(sums) / sums.variance,
            false => 0.0,
        };
        memory::collect(WHAT, (0..self.len()).map(weight), run)
    }

    /// Each side's share of a set, were both sides to have the same mix of strata. `None` if they do.
    pub fn shares_within_strata(&self, rows: &Rowset) -> Option<[f64; 2]> {
        self.null.units.centres.as_ref()?;
        let share = |side: usize| {
            // A row weighs as much as the other side's share of its stratum.
            let weight = |row: usize| match (side, self.each[row].surplus()) {
                (0, surplus) => (-surplus).max(0.0),
                (_, surplus) => surplus.max(0.0),
            };
            rows.iter().map(weight).sum::<f64>() / (0..self.len()).map(weight).sum::<f64>()
        };
        Some([share(0), share(1)])
    }
}

/// Whether each unit is one to learn from. A pair is never parted.
fn learning_units(null: Null, run: Run) -> Result<Vec<bool>> {
    let mut rng = run.branch(Branch::Learning).rng(0);
    let mut learns = memory::with_capacity(WHAT, null.unit_count(), run)?;
    for &stratum in null.strata {
        if stratum == [1, 1] {
            learns.extend([rng.random_bool(LEARNING_SHARE); 2]);
        } else {
            learns.extend((0..stratum[0] + stratum[1]).map(|_| rng.random_bool(LEARNING_SHARE)));
        }
    }
    Ok(learns)
}

/// For a set that holds these `counts` of the rows of sides with these `sizes`.
pub(super) fn fisher(counts: [usize; 2], sizes: [usize; 2]) -> f64 {
    tails::of_count(sizes, counts[0] + counts[1], counts[0])
}

/// The sides, with their columns.
pub(crate) struct Table<'a> {
    pub sides: Sides<'a>,
    pub fitted: &'a Fitted<'a>,
}

impl<'a> Table<'a> {
    pub fn new(fitted: &'a Fitted<'a>, null: Null<'a>, run: Run) -> Result<Self> {
        Ok(Self { sides: Sides::new(null, fitted.derived.rows(), run)?, fitted })
    }

    pub fn encoded(&self) -> &'a Encoded {
        self.fitted.views.encoded()
    }

    pub fn schema(&self) -> &'a Schema {
        &self.encoded().coordinates.schema
    }

    pub fn wording(&self) -> Wording<'a> {
        Wording(self.schema())
    }

    /// Roughly the processor cycles that a few searches take.
    pub fn cycles(&self) -> f64 {
        1e6 + 100.0 * (self.sides.len() * self.encoded().coordinates.len()) as f64
    }

    /// How many columns are numbers that vary.
    pub fn numbers(&self) -> usize {
        self.fitted.derived.standardised.nrows()
    }

    pub fn column_of(&self, number: usize) -> usize {
        self.fitted.derivation.column_of(number)
    }

    /// Their squares. A missing number gets the mean of the others, so that gaps are no change of spread.
    pub fn squares(&self, number: usize) -> impl Iterator<Item = f64> + use<'a> {
        let (sorted, scores) = (self.encoded().column(self.column_of(number)), self.scores(number));
        let mean = scores.iter().map(|own| own * own).sum::<f64>() / sorted.order().len() as f64;
        scores
            .iter()
            .zip(&sorted.values)
            .map(move |(own, value)| if value.is_nan() { mean } else { own * own })
    }

    /// The normal scores of one of those numbers.
    pub fn scores(&self, number: usize) -> &'a [f64] {
        self.fitted.derived.scores.row(number).to_slice().expect("rows are contiguous")
    }
}
