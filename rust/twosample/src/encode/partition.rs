//! One column's rows, sorted into the cells on which its own test is computed.

use std::f64::consts::PI;

use ndarray::Array2;

use crate::Result;
use crate::exec::{Run, memory};
use crate::tuning::cells::{MISSING_CELL_WEIGHT, MOST_CATEGORY_FEATURES, ORDERED_CELLS};

/// A run whose middle lies on a cut falls above it, however the cut was rounded.
const NUDGE: f64 = 1e-6;

/// Cells of rows: first those in order of value, then any that have no order.
#[derive(Clone, Default)]
pub(crate) struct Partition {
    pub rows: Vec<u32>,
    pub sizes: Vec<usize>,
    /// How many of the cells are ordered.
    pub ordered: usize,
}

/// One cell's part in a column's statistic, which is `Σ weight · gap²`. A cell's gap is its surplus
/// of rows from the first side, plus `carried` times the gap of the cell before.
#[derive(Clone, Copy)]
pub(crate) struct Term {
    pub carried: f64,
    pub weight: f64,
}

impl Term {
    /// Turns each row's surplus shares of the cells into features.
    pub fn features(
        mut surpluses: Array2<f64>,
        terms: impl Iterator<Item = Self>,
        run: Run,
    ) -> Result<Array2<f64>> {
        let mut pace = run.pace();
        let mut gaps = ndarray::Array1::<f64>::zeros(surpluses.nrows());
        for (mut cell, term) in surpluses.columns_mut().into_iter().zip(terms) {
            pace.advance(cell.len())?;
            gaps = gaps * term.carried + &cell;
            cell.assign(&(&gaps * term.weight.sqrt()));
        }
        Ok(surpluses)
    }
}

/// The indices of at most `most` of the largest sizes. Sizes that tie stand or fall together.
pub(crate) fn commonest(sizes: &[usize], most: usize) -> Vec<usize> {
    let mut sorted = sizes.to_vec();
    sorted.sort_unstable_by(|a, b| b.cmp(a));
    let largest_left_out = sorted.get(most);
    (0..sizes.len()).filter(|&k| largest_left_out.is_none_or(|&cut| sizes[k] > cut)).collect()
}

impl Partition {
    /// For each of `count` units, features whose squared norm, once centred and summed, is the
    /// statistic. `place` gives a row's unit, and its weight there.
    pub fn features_by_unit(
        &self,
        count: usize,
        place: impl Fn(usize) -> (usize, f64),
        run: Run,
    ) -> Result<Array2<f64>> {
        let kept = if self.ordered > 0 {
            (0..self.sizes.len()).collect()
        } else {
            commonest(&self.sizes, MOST_CATEGORY_FEATURES)
        };
        let cells: Vec<_> = self.cells().collect();
        let terms = self.terms();
        let mut shares = memory::matrix("the features of columns", (count, kept.len()), run)?;
        for (feature, &cell) in kept.iter().enumerate() {
            for (unit, weight) in cells[cell].iter().map(|&row| place(row as usize)) {
                shares[(unit, feature)] += weight;
            }
        }
        Term::features(shares, kept.iter().map(|&cell| terms[cell]), run)
    }

    /// Cuts numbers at quantiles that crowd towards the tails. `runs` are the lengths of the runs of
    /// equal values in order, and are never split.
    pub fn ordered_sizes(runs: impl Iterator<Item = usize> + Clone) -> Vec<usize> {
        let total: usize = runs.clone().sum();
        let each_has_a_cell = runs.clone().nth(ORDERED_CELLS).is_none();
        let cut = |k: usize| {
            let angle = PI * k as f64 / ORDERED_CELLS as f64;
            total as f64 * (0.5 - 0.5 * angle.cos())
        };
        let mut sizes = Vec::new();
        let mut below = 0;
        let (mut cuts_passed, mut next_cut) = (0, 0.0);
        for run in runs {
            let middle = below as f64 + run as f64 / 2.0 + NUDGE;
            if middle > next_cut || each_has_a_cell {
                sizes.push(0);
            }
            while middle > next_cut {
                cuts_passed += 1;
                next_cut = cut(cuts_passed);
            }
            *sizes.last_mut().expect("the first run opens a cell") += run;
            below += run;
        }
        sizes
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = &self.rows[..];
        self.sizes
            .iter()
            .map(move |&size| rest.split_off(..size).expect("the sizes add up to the rows"))
    }

    /// Anderson and Darling's statistic over the ordered cells, plus Pearson's over the others.
    pub fn terms(&self) -> Vec<Term> {
        let total = self.sizes.iter().sum::<usize>() as f64;
        // A gap that covers so many rows counts for `span`, over its binomial variance.
        let weight = |covered: f64, span: f64| {
            let variance = covered * (1.0 - covered / total);
            if variance > 0.0 { span / variance } else { 0.0 }
        };
        let (ordered, unordered) = self.sizes.split_at(self.ordered);
        let mut terms = Vec::with_capacity(self.sizes.len());

        // An ordered cell's gap covers all the rows up to it. The last one has no cut above it.
        let mut below = 0.0;
        for (cell, &size) in ordered.iter().enumerate() {
            below += size as f64;
            let span = ordered.get(cell + 1).map_or(0.0, |next| (size + next) as f64 / 2.0 / total);
            terms.push(Term { carried: 1.0, weight: weight(below, span) });
        }
        for &size in unordered {
            let size = size as f64;
            let span = if ordered.is_empty() { 1.0 - size / total } else { MISSING_CELL_WEIGHT };
            terms.push(Term { carried: 0.0, weight: weight(size, span) });
        }
        terms
    }
}
