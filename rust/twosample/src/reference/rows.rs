//! Rows that are copied out of several samples, with no texts but their own.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use ndarray::{Array2, s};

use crate::exec::{Run, memory};
use crate::{Result, Sample};

const WHAT: &str = "the rows of a reference";
/// What a file takes for a text, beside its own bytes.
const BYTES_PER_TEXT: usize = 4;

/// The `picked` rows, each as its piece and its place there, until they would take over `most_bytes`.
/// The pieces have the same columns.
pub(crate) fn gathered(
    pieces: &[&Sample],
    picked: impl ExactSizeIterator<Item = (usize, usize)>,
    most_bytes: usize,
    run: Run,
) -> Result<Sample<'static>> {
    let columns = pieces[0].rows.ncols();
    let mut cells = memory::with_capacity(WHAT, picked.len() * columns, run)?;
    let mut texts = BTreeMap::from_iter(pieces[0].levels.keys().map(|&own| (own, IndexSet::new())));
    let (mut bytes, mut pace) = (0, run.pace());
    for (piece, row) in picked {
        pace.advance(columns)?;
        if bytes > most_bytes {
            break;
        }
        let start = cells.len();
        cells.extend(pieces[piece].rows.row(row));
        bytes += columns * size_of::<f64>();
        for ((&column, known), levels) in texts.iter_mut().zip(pieces[piece].levels.values()) {
            let cell: &mut f64 = &mut cells[start + column];
            if let Some(text) = levels.get(*cell as usize).filter(|_| !cell.is_nan()) {
                let (place, is_new) = known.insert_full(text);
                bytes += usize::from(is_new) * (text.len() + BYTES_PER_TEXT);
                *cell = place as f64;
            }
        }
    }
    let rows =
        Array2::from_shape_vec((cells.len() / columns, columns), cells).expect("rows are whole");
    let mut sample = pieces[0].with_rows(rows.into());
    for (column, known) in texts {
        sample.levels.insert(column, Arc::new(known.into_iter().cloned().collect()));
    }
    Ok(sample)
}

/// From a row's index among all the pieces' rows, to its piece and its place there.
pub(crate) fn places_in(pieces: &[Sample]) -> impl Fn(usize) -> (usize, usize) + use<> {
    let mut starts = vec![0];
    for piece in pieces {
        starts.push(starts[starts.len() - 1] + piece.rows.nrows());
    }
    move |row| {
        let piece = starts.partition_point(|&start| start <= row) - 1;
        (piece, row - starts[piece])
    }
}

/// Some consecutive rows.
pub(crate) fn stretch<'s>(sample: &'s Sample, rows: std::ops::Range<usize>) -> Sample<'s> {
    let end = rows.end.min(sample.rows.nrows());
    sample.with_rows(sample.rows.slice(s![rows.start.min(end)..end, ..]).into())
}

/// Makes every cell of these columns missing, so that they play no part.
pub(super) fn blank(sample: &mut Sample, columns: &[usize]) {
    columns.iter().for_each(|&column| sample.rows.column_mut(column).fill(f64::NAN));
}
