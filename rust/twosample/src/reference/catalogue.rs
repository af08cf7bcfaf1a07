//! The default family's sets of rows, fixed on some rows of a reference and applied to any others.

use std::sync::Arc;

use super::rows::stretch;
use crate::data::{PooledRows, Takes};
use crate::encode::{Derivation, Derived, EncodedRows, Encoder, Fitted, Resolution, Views};
use crate::engine::{Lattice, Sets};
use crate::exec::{Run, memory};
use crate::members::{Sorting, family};
use crate::rules::Hint;
use crate::{Result, Sample};

/// Rows that are encoded at a time, and the processor cycles that a cell takes.
pub(crate) const PIECE_ROWS: usize = 1024;
const CYCLES_PER_CELL: usize = 300;
/// A set is listed if it has so many of the fitted rows.
const LEAST_ROWS: usize = 2;

/// A residual leans on a number that has this share of the weight of its own.
const LEANING: f64 = 0.25;

pub(crate) struct Catalogue {
    pub encoder: Encoder,
    pub derivation: Arc<Derivation>,
    pub tables: Vec<(Arc<dyn Sorting>, Lattice)>,
}

impl Catalogue {
    /// Fitted to the first `count` of the `rows`. It has segments only
    /// if it can have them all within `most_sets`.
    pub fn fit(rows: &Sample, count: usize, most_sets: usize, run: Run) -> Result<Self> {
        let (fitted_rows, run) = (stretch(rows, 0..count), run.part(0.0));
        let pooled = PooledRows::new(&[(super::REFERENCE, &fitted_rows)], Takes::Anything, run)?;
        let views = Views::sorted(&pooled, run)?;
        let fitted = Fitted::new(&views, run)?;
        let sizes = LEAST_ROWS..fitted.derived.rows() / 2 + 1;
        let with_sets = |sorting: Arc<dyn Sorting>| {
            let cells = locate(&*sorting, &fitted.derivation, &fitted.derived, run)?;
            let mut lattice = Sets::of_cells(&cells, sorting.cells(), sizes.clone(), run)?.lattice;
            sorting.choose_for_any_rows(&mut lattice);
            Ok((sorting, lattice))
        };
        let [in_columns, segments] = family::sortings(&fitted, run)?;
        let mut tables = in_columns.into_iter().map(with_sets).collect::<Result<Vec<_>>>()?;
        if most_sets > 0 {
            let segments = segments.into_iter().map(with_sets).collect::<Result<Vec<_>>>()?;
            let sets: usize = segments.iter().map(|(_, lattice)| lattice.set_count()).sum();
            tables.extend(segments.into_iter().filter(|_| sets <= most_sets));
        }
        let encoder = views.encoded().encoder(Resolution::Coarse, run)?;
        Ok(Self { encoder, derivation: fitted.derivation, tables })
    }

    /// For each table, each row's cell.
    pub fn locate(&self, rows: &Derived, run: Run) -> Result<Vec<Vec<u32>>> {
        self.tables
            .iter()
            .map(|(sorting, _)| locate(&**sorting, &self.derivation, rows, run))
            .collect()
    }

    /// Applies `task` to the rows piece by piece, and hands its outputs to `take` in order, each
    /// with the piece's first row.
    pub fn each_piece<T: Send>(
        &self,
        rows: &Sample,
        run: Run,
        task: impl Fn(&EncodedRows, &Derived) -> Result<T> + Sync,
        mut take: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let (count, recoding) =
            (rows.rows.nrows(), self.encoder.codebook.recoding(super::BATCH, rows, run)?);
        let of_piece = |(): &mut (), index: usize| {
            let chosen = index * PIECE_ROWS..count.min((index + 1) * PIECE_ROWS);
            let chosen = memory::collect("the rows", chosen, run)?;
            let encoded = self.encoder.apply(rows.rows.view(), &chosen, &recoding, run)?;
            task(&encoded, &self.derivation.apply(&encoded.columns, run)?)
        };
        let cycles = (rows.rows.len() * CYCLES_PER_CELL) as f64;
        run.fold(
            count.div_ceil(PIECE_ROWS),
            cycles,
            || (),
            of_piece,
            |index, own| take(index * PIECE_ROWS, own),
        )
    }
}

/// A row that lacks a number which a residual leans on has no such residual. Otherwise every batch with
/// many gaps would fill the residual's tails, and a broken join would seem usual.
fn locate(
    sorting: &dyn Sorting,
    derivation: &Derivation,
    rows: &Derived,
    run: Run,
) -> Result<Vec<u32>> {
    let mut cells = sorting.locate(rows, run)?;
    if let (Some(Hint::Misfit { number }), Some([_, precision])) =
        (sorting.hint(&[0]), derivation.regressions())
    {
        let weights = precision.row(number);
        for other in (0..derivation.number_count())
            .filter(|&other| weights[other].abs() >= LEANING * weights[number])
        {
            let each = cells.iter_mut().zip(rows.columns[derivation.column_of(other)]);
            each.filter(|(_, value)| value.is_nan()).for_each(|(cell, _)| *cell = u32::MAX);
        }
    }
    Ok(cells)
}
