//! One column's rows in order of value, from which its ranks and its cells follow.

use super::rounding::Atoms;
use super::{Partition, WHAT};
use crate::Result;
use crate::exec::{Run, memory};
use crate::order::{sort_key, sorted_rows};

/// A column's values, with its rows sorted by value and gathered into ties: runs of equal values.
pub(crate) struct SortedColumn {
    /// In the rows' own order. NaN is a missing value.
    pub values: Vec<f64>,
    /// The rows in order of value, the missing ones last.
    rows: Vec<u32>,
    /// The length of each run of equal values among them.
    run_lengths: Vec<u32>,
    /// The rows that are not missing.
    present: usize,
    pub categorical: bool,
}

impl SortedColumn {
    /// Numbers that differ only by rounding become equal, and the [`Atoms`] let further rows do so.
    pub fn of_numbers(mut values: Vec<f64>, run: Run) -> Result<(Self, Atoms)> {
        let mut order = sorted_rows(&values, run)?;
        let atoms = Atoms::unify(&mut values, &mut order, run)?;
        Ok((Self::new(values, &order, false, run)?, atoms))
    }

    pub fn of_categories(values: Vec<f64>, run: Run) -> Result<Self> {
        let order = sorted_rows(&values, run)?;
        Self::new(values, &order, true, run)
    }

    fn new(values: Vec<f64>, order: &[(u64, u32)], categorical: bool, run: Run) -> Result<Self> {
        let lengths = order.chunk_by(|a, b| a.0 == b.0).map(|tied| tied.len() as u32);
        Ok(Self {
            values,
            rows: memory::collect(WHAT, order.iter().map(|&(_, row)| row), run)?,
            run_lengths: memory::collect(WHAT, lengths, run)?,
            present: order.partition_point(|&(key, _)| key < sort_key(f64::NAN)),
            categorical,
        })
    }

    /// The rows that share each value, in order. Any missing ones come last, as one more value.
    pub fn ties(&self) -> impl Iterator<Item = &[u32]> + Clone {
        let mut rest = &self.rows[..];
        let next = move |&length: &u32| rest.split_off(..length as usize);
        self.run_lengths.iter().map_while(next)
    }

    /// The same, without the missing rows.
    pub fn present_ties(&self) -> impl Iterator<Item = &[u32]> + Clone {
        self.ties().take(self.run_lengths.len() - usize::from(self.missing() > 0))
    }

    /// The rows that are not missing, in order of value.
    pub fn order(&self) -> &[u32] {
        &self.rows[..self.present]
    }

    pub fn missing(&self) -> usize {
        self.rows.len() - self.present
    }

    /// The values that are not missing, in order.
    pub fn sorted_values(&self, run: Run) -> Result<Vec<f64>> {
        let values = self.order().iter().map(|&row| self.values[row as usize]);
        memory::collect(WHAT, values, run)
    }

    /// Each row's rank as a share of the rows, less 1/2. Ties share their mean rank, and a missing
    /// value has 0.
    pub fn ranks(&self, run: Run) -> Result<Vec<f64>> {
        let mut ranks = memory::zeros(WHAT, self.rows.len(), run)?;
        let (mut below, mut pace) = (0, run.pace());
        for tied in self.present_ties() {
            pace.advance(tied.len())?;
            let rank = (2 * below + tied.len()) as f64 / (2 * self.present) as f64 - 0.5;
            tied.iter().for_each(|&row| ranks[row as usize] = rank);
            below += tied.len();
        }
        Ok(ranks)
    }

    /// The cells on which the column's own test is computed.
    pub fn partition(&self, run: Run) -> Result<Partition> {
        if self.categorical { self.category_cells(run) } else { self.quantile_cells(run) }
    }

    fn quantile_cells(&self, run: Run) -> Result<Partition> {
        let mut sizes = Partition::ordered_sizes(self.present_ties().map(<[_]>::len));
        let ordered = sizes.len();
        sizes.extend(Some(self.missing()).filter(|&size| size > 0));
        Ok(Partition {
            rows: memory::collect(WHAT, self.rows.iter().copied(), run)?,
            sizes,
            ordered,
        })
    }

    /// Values that occur once say nothing by themselves, so they form one cell between them. A
    /// column of identifiers is then constant.
    fn category_cells(&self, run: Run) -> Result<Partition> {
        let repeated = self.ties().filter(|tied| tied.len() > 1);
        let singles = self.ties().filter(|tied| tied.len() == 1);
        let rows = memory::collect(WHAT, repeated.chain(singles).flatten().copied(), run)?;
        Ok(Partition { rows, sizes: self.category_sizes(run)?, ordered: 0 })
    }

    /// The sizes of the cells of categories.
    pub(super) fn category_sizes(&self, run: Run) -> Result<Vec<usize>> {
        let lengths = self.run_lengths.iter().map(|&length| length as usize);
        let singles = Some(lengths.clone().filter(|&length| length == 1).count());
        let sizes = lengths.filter(|&length| length > 1).chain(singles.filter(|&count| count > 0));
        memory::collect(WHAT, sizes, run)
    }
}
