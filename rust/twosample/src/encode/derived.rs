//! What the members that look at a few rows, or at a few columns, share: the rows' scores, their
//! residuals and their bands.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::relations::{Departures, Relations};
use super::scores::{Flag, Number};
use super::{Bands, Views, WHAT};
use crate::Result;
use crate::exec::{Run, memory};
use crate::tuning::segments::MOST_COLUMNS;

/// Processor cycles to score one cell.
const CYCLES_PER_CELL: usize = 20;

/// Fitted to pooled rows, and applied to any.
pub(crate) struct Derivation {
    numbers: Vec<Number>,
    flags: Vec<Flag>,
    relations: Relations,
    /// One for each column, or none if there are too many columns to try each pair of them.
    pub bands: Vec<Bands>,
}

/// Some rows, column by column. Each matrix has a row for each column.
pub(crate) struct Derived<'a> {
    /// As they were given.
    pub columns: Vec<&'a [f64]>,
    /// The numbers that vary.
    pub standardised: Array2<f64>,
    /// Their normal scores, and then the flags.
    pub scores: Array2<f64>,
    pub departures: Departures,
    pub bands: Vec<Vec<u8>>,
}

impl Derived<'_> {
    pub fn rows(&self) -> usize {
        self.scores.ncols()
    }

    /// The numbers' scores, with their correlations taken out if those could be learned.
    pub fn whitened(&self) -> ArrayView2<'_, f64> {
        match self.departures.whitened.nrows() {
            0 => self.scores_of_numbers(),
            _ => self.departures.whitened.view(),
        }
    }

    pub fn scores_of_numbers(&self) -> ArrayView2<'_, f64> {
        self.scores.slice(ndarray::s![..self.standardised.nrows(), ..])
    }
}

/// The pooled rows, or a pilot, with all that is fitted to them.
pub(crate) struct Fitted<'a> {
    pub views: &'a Views,
    pub derivation: Arc<Derivation>,
    pub derived: Derived<'a>,
}

impl<'a> Fitted<'a> {
    pub fn new(views: &'a Views, run: Run) -> Result<Self> {
        let encoded = views.encoded();
        let count = encoded.coordinates.len();
        let columns = (0..count).map(|column| &encoded.column(column).values[..]);
        let columns = memory::collect(WHAT, columns, run)?;
        let (numbers, flags) = (Number::all(encoded, run)?, Flag::all(encoded, run)?);
        let matrices = score(&numbers, &flags, &columns, run)?;
        let bands = match count {
            2..=MOST_COLUMNS => encoded.each_column(run, |_, column| Bands::fit(column, run))?,
            _ => Vec::new(),
        };
        let relations = Relations::fit(matrices[1].view(), numbers.len(), run)?;
        let derivation = Derivation { numbers, flags, relations, bands };
        let derived = derivation.complete(columns, matrices, run)?;
        Ok(Self { views, derivation: Arc::new(derivation), derived })
    }
}

impl Derivation {
    /// The column that a row of [`Derived::scores`] comes from.
    pub fn column_of(&self, score: usize) -> usize {
        match self.numbers.get(score) {
            Some(number) => number.column,
            None => self.flags[score - self.numbers.len()].column,
        }
    }

    pub fn number_count(&self) -> usize {
        self.numbers.len()
    }

    /// Which of the numbers that vary a column is.
    pub fn number_of(&self, column: usize) -> Option<usize> {
        self.numbers.binary_search_by_key(&column, |number| number.column).ok()
    }

    /// The value at which one of those numbers has this standard score.
    pub fn value_at(&self, number: usize, standardised: f64) -> f64 {
        self.numbers[number].affine.invert(standardised)
    }

    /// The numbers' strongest common factors, each a unit row, if the numbers are too many to regress.
    pub fn factors(&self) -> Option<&Array2<f64>> {
        match &self.relations {
            Relations::Regressions { .. } => None,
            Relations::Factors(factors) => Some(factors),
        }
    }

    /// The matrices that turn scores into [`Departures::whitened`] and [`Departures::residuals`].
    pub fn regressions(&self) -> Option<[&Array2<f64>; 2]> {
        match &self.relations {
            Relations::Regressions { whitening, precision } => Some([whitening, precision]),
            Relations::Factors(_) => None,
        }
    }

    pub fn apply<'c>(&self, columns: &'c [Vec<f64>], run: Run) -> Result<Derived<'c>> {
        let columns = memory::collect(WHAT, columns.iter().map(Vec::as_slice), run)?;
        let matrices = score(&self.numbers, &self.flags, &columns, run)?;
        self.complete(columns, matrices, run)
    }

    fn complete<'c>(
        &self,
        columns: Vec<&'c [f64]>,
        [standardised, scores]: [Array2<f64>; 2],
        run: Run,
    ) -> Result<Derived<'c>> {
        let bands = self.bands.iter().zip(&columns).map(|(bands, own)| bands.locate(own, run));
        Ok(Derived {
            bands: bands.collect::<Result<_>>()?,
            departures: self.relations.departures(scores.view(), run)?,
            columns,
            standardised,
            scores,
        })
    }
}

/// [`Derived::standardised`] and [`Derived::scores`].
fn score(
    numbers: &[Number],
    flags: &[Flag],
    columns: &[&[f64]],
    run: Run,
) -> Result<[Array2<f64>; 2]> {
    let rows = columns[0].len();
    let mut standardised = memory::matrix(WHAT, (numbers.len(), rows), run)?;
    let mut scores = memory::matrix(WHAT, (numbers.len() + flags.len(), rows), run)?;
    let [values, mut lines] = [&mut standardised, &mut scores]
        .map(|matrix| matrix.as_slice_mut().expect("it is contiguous").chunks_exact_mut(rows));

    let mut of_numbers = memory::collect(WHAT, values.zip(lines.by_ref()), run)?;
    let cycles = (numbers.len() * rows * CYCLES_PER_CELL) as f64;
    run.part(0.0).for_chunks(&mut of_numbers, 1, cycles, |index, own| {
        numbers[index].apply(columns[numbers[index].column], own[0].0, own[0].1);
        Ok(())
    })?;
    for (flag, line) in flags.iter().zip(lines) {
        run.check()?;
        flag.apply(columns[flag.column], line);
    }
    Ok([standardised, scores])
}
