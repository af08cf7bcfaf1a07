//! How many rows of each batch lie in each set of a catalogue, and hold each value.

use ndarray::Array2;

use super::catalogue::Catalogue;
use crate::encode::{Derived, EncodedRows, hashed_cell};
use crate::exec::{Run, memory};
use crate::order::{from_sort_key, sort, sort_key};
use crate::rules::Hint;
use crate::{Result, Sample};

const WHAT: &str = "the counts of batches";
/// A value is a set of its own if some batch has it in so many rows.
const LEAST_REPEATS: usize = 3;

/// A set of a catalogue.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Set {
    Scanned {
        table: usize,
        set: usize,
    },
    /// The numbers from one of a column's cells on.
    Above {
        column: usize,
        cell: usize,
        start: f64,
    },
    Value {
        column: usize,
        key: u64,
    },
}

/// Sets of one kind, in one column or pair of them. They overlap, and mostly say the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Family {
    Table(usize),
    Cuts(usize),
    Values(usize),
    Mean(usize),
}

impl Set {
    /// All but the values, which depend on the batches.
    pub fn all(catalogue: &Catalogue) -> Vec<Self> {
        let tables = catalogue.tables.iter().enumerate();
        let scanned = tables.flat_map(|(table, own)| {
            (0..own.1.set_count()).map(move |set| Self::Scanned { table, set })
        });
        let columns = catalogue.encoder.cell_maps.iter().enumerate();
        let cuts = columns.flat_map(|(column, cells)| {
            cells.starts().into_iter().map(move |(cell, start)| Self::Above { column, cell, start })
        });
        scanned.chain(cuts).collect()
    }

    pub fn hint(self, catalogue: &Catalogue) -> Option<Hint> {
        /// With so many cells, no two values of a batch share one.
        const CELLS: usize = 1 << 31;
        match self {
            Self::Scanned { table, set } => {
                let (sorting, lattice) = &catalogue.tables[table];
                sorting.hint(&lattice.cells_of_set(set))
            }
            Self::Above { column, start, .. } => {
                Some(Hint::Beyond { column, low: None, high: start })
            }
            Self::Value { column, key } => {
                let value = from_sort_key(key);
                let is_unseen_text = value < 0.0 && catalogue.encoder.codebook.has_text(column);
                Some(match is_unseen_text {
                    true => Hint::Hashed { column, cell: hashed_cell(value, CELLS), cells: CELLS },
                    false => Hint::Value { column, value },
                })
            }
        }
    }

    pub fn family(self) -> Family {
        match self {
            Self::Scanned { table, .. } => Family::Table(table),
            Self::Above { column, .. } => Family::Cuts(column),
            Self::Value { column, .. } => Family::Values(column),
        }
    }
}

pub(super) struct Census {
    /// The rows of each batch.
    pub sizes: Vec<usize>,
    /// A row for each of [`Set::all`], and a column for each batch.
    pub counts: Array2<f64>,
    /// A row for each number that varies. It grows with any value, however far out that is.
    pub totals: Array2<f64>,
    /// For each column, each cell's sort key and batch, in order.
    values: Vec<Vec<(u64, u32)>>,
}

/// What is counted of one piece of the rows.
struct Piece {
    cells: Vec<Vec<u32>>,
    sizes_of_numbers: Array2<f64>,
    columns: Vec<Vec<f64>>,
}

impl Census {
    /// Without `labels`, the rows are one batch.
    pub fn of(
        catalogue: &Catalogue,
        rows: &Sample,
        labels: Option<&[u32]>,
        run: Run,
    ) -> Result<Self> {
        let batch_of = |row: usize| labels.map_or(0, |labels| labels[row] as usize);
        let batches = batch_count(labels);
        let of_tables = catalogue.tables.iter().map(|(sorting, _)| sorting.cells());
        let widths = of_tables.chain(catalogue.encoder.cell_maps.iter().map(|own| own.cells()));
        let tally = |width: usize| Ok((width, memory::zeros::<u32>(WHAT, batches * width, run)?));
        let mut tallies = widths.map(tally).collect::<Result<Vec<_>>>()?;
        let column = |_| memory::with_capacity(WHAT, rows.rows.nrows(), run);
        let mut values = (0..rows.rows.ncols()).map(column).collect::<Result<Vec<_>>>()?;
        let mut totals = memory::matrix(WHAT, (catalogue.derivation.number_count(), batches), run)?;

        let count = |encoded: &EncodedRows, derived: &Derived| {
            Ok(Piece {
                cells: [catalogue.locate(derived, run)?, encoded.cells.clone()].concat(),
                sizes_of_numbers: derived.standardised.mapv(compressed),
                columns: encoded.columns.clone(),
            })
        };
        catalogue.each_piece(rows, run, count, |first, piece| {
            let batches = Vec::from_iter((first..first + piece.columns[0].len()).map(batch_of));
            for ((width, counts), cells) in tallies.iter_mut().zip(&piece.cells) {
                let placed =
                    cells.iter().zip(&batches).filter(|(cell, _)| (**cell as usize) < *width);
                placed.for_each(|(&cell, batch)| counts[batch * *width + cell as usize] += 1);
            }
            for (mut sums, own) in totals.rows_mut().into_iter().zip(piece.sizes_of_numbers.rows())
            {
                own.iter().zip(&batches).for_each(|(value, &batch)| sums[batch] += value);
            }
            for (all, own) in values.iter_mut().zip(&piece.columns) {
                let present = own.iter().zip(&batches).filter(|(value, _)| !value.is_nan());
                all.extend(present.map(|(&value, &batch)| (sort_key(value), batch as u32)));
            }
            Ok(())
        })?;
        let cycles = (rows.rows.len() * 60) as f64;
        run.part(0.0)
            .for_chunks(&mut values, 1, cycles, |_, own| sort(&mut own[0], |&own| own, run))?;

        let mut sizes = vec![0; batches];
        (0..rows.rows.nrows()).for_each(|row| sizes[batch_of(row)] += 1);
        Ok(Self { counts: set_counts(catalogue, &tallies, batches, run)?, sizes, totals, values })
    }

    /// The values that some batch repeats.
    pub fn repeated(&self) -> impl Iterator<Item = (usize, u64)> {
        self.values.iter().enumerate().flat_map(|(column, own)| {
            let is_repeated = |tied: &&[(u64, u32)]| {
                tied.windows(LEAST_REPEATS).any(|own| own[0] == own[LEAST_REPEATS - 1])
            };
            own.chunk_by(|a, b| a.0 == b.0).filter(is_repeated).map(move |tied| (column, tied[0].0))
        })
    }

    /// Each batch's rows that have a value.
    pub fn counts_of(&self, column: usize, key: u64) -> Vec<f64> {
        let (all, mut counts) = (&self.values[column], vec![0.0; self.sizes.len()]);
        let mut tied =
            &all[all.partition_point(|own| own.0 < key)..all.partition_point(|own| own.0 <= key)];
        while let Some(&(_, batch)) = tied.first() {
            let count = tied.partition_point(|own| own.1 == batch);
            (counts[batch as usize], tied) = (count as f64, &tied[count..]);
        }
        counts
    }
}

/// Without `labels`, the rows are one batch.
pub(super) fn batch_count(labels: Option<&[u32]>) -> usize {
    labels.and_then(|labels| labels.iter().max()).map_or(1, |&last| last as usize + 1)
}

/// A standard score, but only its logarithm once it is large.
fn compressed(score: f64) -> f64 {
    /// Beyond this, a few rows would set a mean.
    const LINEAR_UP_TO: f64 = 2.0;
    match score.abs() - LINEAR_UP_TO {
        ..0.0 => score,
        excess => (LINEAR_UP_TO + excess.ln_1p()).copysign(score),
    }
}

/// From each batch's rows in the cells of each table, and then of each column.
fn set_counts(
    catalogue: &Catalogue,
    tallies: &[(usize, Vec<u32>)],
    batches: usize,
    run: Run,
) -> Result<Array2<f64>> {
    let (sets, tables) = (Set::all(catalogue), catalogue.tables.len());
    let mut counts = memory::matrix(WHAT, (sets.len(), batches), run)?;
    for (batch, mut own) in counts.columns_mut().into_iter().enumerate() {
        run.check()?;
        let cells = |tally: usize| {
            let (width, counts) = &tallies[tally];
            counts[batch * width..][..*width].iter().map(|&count| count as usize)
        };
        let of_table = |table: usize| catalogue.tables[table].1.counts_of_sets(cells(table), run);
        let scanned = (0..tables).map(of_table).collect::<Result<Vec<_>>>()?;
        for (count, &set) in own.iter_mut().zip(&sets) {
            *count = match set {
                Set::Scanned { table, set } => scanned[table][set],
                // The last cell is that of the missing numbers.
                Set::Above { column, cell, .. } => {
                    cells(tables + column).skip(cell).rev().skip(1).sum()
                }
                Set::Value { .. } => unreachable!("values are counted apart"),
            } as f64;
        }
    }
    Ok(counts)
}
