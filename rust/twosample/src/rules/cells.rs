//! The tables that rules read, and the sets of rows that they give.

use std::borrow::Cow;

use crate::data::PooledRows;
use crate::encode::Encoded;
use crate::exec::{Run, memory};
use crate::{Result, Sample};

const WHAT: &str = "the rows of a finding";

/// A table, column by column. A column of text holds codes.
pub(crate) trait Cells {
    fn rows(&self) -> usize;

    fn column(&self, column: usize, run: Run) -> Result<Cow<'_, [f64]>>;

    /// The text that a value stands for, in a column of text.
    fn text(&self, column: usize, value: f64) -> Option<&[u8]>;

    /// The values that stand for a text.
    fn codes(&self, column: usize, text: &[u8]) -> Vec<f64>;

    /// The column, with each text coded as a sketch codes one that its pilot lacks.
    fn as_unseen(&self, column: usize, run: Run) -> Result<Vec<f64>> {
        let code = |&value: &f64| self.text(column, value).map_or(value, crate::data::unseen_code);
        memory::collect(WHAT, self.column(column, run)?.iter().map(code), run)
    }
}

impl Cells for Sample<'_> {
    fn rows(&self) -> usize {
        self.rows.nrows()
    }

    fn column(&self, column: usize, run: Run) -> Result<Cow<'_, [f64]>> {
        let values = self.rows.column(column);
        match values.to_slice() {
            Some(values) => Ok(values.into()),
            None => memory::collect(WHAT, values.iter().copied(), run).map(Cow::from),
        }
    }

    fn text(&self, column: usize, value: f64) -> Option<&[u8]> {
        let levels = self.levels.get(&column).filter(|_| value >= 0.0)?;
        levels.get(value as usize).map(|level| &**level)
    }

    fn codes(&self, column: usize, text: &[u8]) -> Vec<f64> {
        let levels = self.levels.get(&column).into_iter().flat_map(|levels| levels.iter());
        levels.zip(0..).filter(|(own, _)| ***own == *text).map(|(_, k)| f64::from(k)).collect()
    }
}

impl Cells for Encoded {
    fn rows(&self) -> usize {
        Encoded::column(self, 0).values.len()
    }

    fn column(&self, column: usize, _: Run) -> Result<Cow<'_, [f64]>> {
        Ok(Cow::from(&Encoded::column(self, column).values))
    }

    fn text(&self, column: usize, value: f64) -> Option<&[u8]> {
        self.codebook.text(column, value)
    }

    fn codes(&self, column: usize, text: &[u8]) -> Vec<f64> {
        self.codebook.code(column, text).into_iter().collect()
    }
}

impl Cells for PooledRows {
    fn rows(&self) -> usize {
        self.points.len()
    }

    fn column(&self, column: usize, run: Run) -> Result<Cow<'_, [f64]>> {
        self.points.column(column, run).map(Cow::from)
    }

    fn text(&self, column: usize, value: f64) -> Option<&[u8]> {
        self.codebook.text(column, value)
    }

    fn codes(&self, column: usize, text: &[u8]) -> Vec<f64> {
        self.codebook.code(column, text).into_iter().collect()
    }
}

/// One bit for each row.
#[derive(Clone)]
pub(crate) struct Rowset(Vec<u64>);

impl Rowset {
    pub fn of<T: Copy>(values: &[T], is_in: impl Fn(T) -> bool, run: Run) -> Result<Self> {
        let bit = |(place, &value): (usize, &T)| u64::from(is_in(value)) << place;
        let word = |some: &[T]| some.iter().enumerate().map(bit).fold(0, |word, bit| word | bit);
        memory::collect(WHAT, values.chunks(64).map(word), run).map(Self)
    }

    /// These of so many rows.
    pub fn of_rows(chosen: impl Iterator<Item = usize>, rows: usize, run: Run) -> Result<Self> {
        let mut words = memory::zeros::<u64>(WHAT, rows.div_ceil(64), run)?;
        chosen.for_each(|row| words[row / 64] |= 1 << (row % 64));
        Ok(Self(words))
    }

    pub fn all(rows: usize, run: Run) -> Result<Self> {
        let word = |start: usize| u64::MAX >> (64 - (rows - start).min(64));
        memory::collect(WHAT, (0..rows).step_by(64).map(word), run).map(Self)
    }

    pub fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// How many rows the two have in common.
    pub fn shared(&self, other: &Self) -> usize {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones() as usize).sum()
    }

    /// Drops the rows that `other` lacks.
    pub fn keep(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }

    /// Drops the rows that `other` has.
    pub fn remove(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= !other);
    }

    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.keep(other);
        both
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let without_lowest = |&rest: &u64| Some(rest & rest.wrapping_sub(1));
            let left =
                std::iter::successors(Some(word), without_lowest).take_while(|&rest| rest > 0);
            left.map(move |rest| 64 * index + rest.trailing_zeros() as usize)
        })
    }
}
