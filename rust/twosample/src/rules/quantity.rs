//! The numbers that rules cut: a column, or one that is made from several.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Cells;
use crate::Result;
use crate::exec::{Run, memory};

const WHAT: &str = "the rows of a finding";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Quantity {
    Column(usize),
    /// The sum of each term's score times its `value`.
    Projection(Vec<Term>),
    /// The distance of the terms' scores from their `value`s.
    Distance(Vec<Term>),
    /// The first term's score, less the projection on the others. It is missing if a cell is.
    Residual(Vec<Term>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub column: usize,
    pub scale: Scale,
    pub value: f64,
}

/// From a column's cells to scores with a spread of about 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scale {
    /// A broken line through these `[value, score]`, which is level beyond them.
    Line(Vec<[f64; 2]>),
    /// A score for each of these texts, and 0 for any other.
    Texts(Vec<(Box<[u8]>, f64)>),
}

impl Scale {
    /// Each row's score. That of a missing number is NaN.
    pub fn scores(&self, cells: &impl Cells, column: usize, run: Run) -> Result<Vec<f64>> {
        let values = cells.column(column, run)?;
        match self {
            Self::Line(knots) => {
                let slope =
                    |pair: &[[f64; 2]]| (pair[1][1] - pair[0][1]) / (pair[1][0] - pair[0][0]);
                let slopes = Vec::from_iter(knots.windows(2).map(slope));
                let (first, last) = (knots[0][0], knots[slopes.len()][0]);
                let inner = &knots[1..slopes.len()];
                let score = |value: &f64| {
                    let value = value.clamp(first, last);
                    let piece = inner.partition_point(|knot| knot[0] <= value);
                    knots[piece][1] + slopes[piece] * (value - knots[piece][0])
                };
                memory::collect(WHAT, values.iter().map(score), run)
            }
            Self::Texts(texts) => {
                let with_codes = |(text, score): &(Box<[u8]>, f64)| {
                    let score = *score;
                    cells.codes(column, text).into_iter().map(move |code| (code as usize, score))
                };
                let mut coded = Vec::from_iter(texts.iter().flat_map(with_codes));
                coded.sort_unstable_by_key(|own| own.0);
                let score = |&value: &f64| {
                    let place = coded.binary_search_by_key(&(value as usize), |own| own.0).ok();
                    place.filter(|_| value >= 0.0).map_or(0.0, |place| coded[place].1)
                };
                memory::collect(WHAT, values.iter().map(score), run)
            }
        }
    }
}

impl Quantity {
    pub fn terms(&self) -> &[Term] {
        match self {
            Self::Column(_) => &[],
            Self::Projection(terms) | Self::Distance(terms) | Self::Residual(terms) => terms,
        }
    }

    pub fn columns(&self) -> Vec<usize> {
        match *self {
            Self::Column(column) => vec![column],
            _ => self.terms().iter().map(|term| term.column).collect(),
        }
    }

    pub(super) fn each_column(&mut self, change: impl Fn(&mut usize)) {
        match self {
            Self::Column(column) => change(column),
            Self::Projection(terms) | Self::Distance(terms) | Self::Residual(terms) => {
                terms.iter_mut().for_each(|term| change(&mut term.column))
            }
        }
    }

    pub fn values<'c>(&self, cells: &'c impl Cells, run: Run) -> Result<Cow<'c, [f64]>> {
        if let Self::Column(column) = *self {
            return cells.column(column, run);
        }
        let or_typical = |score: f64| if score.is_nan() { 0.0 } else { score };
        let mut sums = memory::zeros::<f64>(WHAT, cells.rows(), run)?;
        for (index, Term { column, scale, value }) in self.terms().iter().enumerate() {
            let each = sums.iter_mut().zip(scale.scores(cells, *column, run)?);
            match self {
                Self::Residual(_) if index == 0 => each.for_each(|(sum, own)| *sum = own),
                Self::Residual(_) => each.for_each(|(sum, own)| *sum -= value * own),
                Self::Distance(_) => {
                    each.for_each(|(sum, own)| *sum += (or_typical(own) - value).powi(2))
                }
                _ => each.for_each(|(sum, own)| *sum += value * or_typical(own)),
            }
        }
        if let Self::Distance(_) = self {
            sums.iter_mut().for_each(|sum| *sum = sum.sqrt());
        }
        Ok(sums.into())
    }
}
