//! A reference that is fitted once, saved, and compared with one batch after another.
//!
//! It keeps a random draw of its rows, and all else follows from those and its seed. So a file holds
//! nothing that a better method in a later release would outdate.

mod batches;
pub(crate) mod catalogue;
mod census;
mod compare;
mod deviations;
pub(crate) mod file;
pub(crate) mod rows;
pub(crate) mod schema;
mod stored;
mod usual;

pub use schema::Column;
pub(crate) use stored::{StoredReference, StoredRows};

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use rand::seq::index;

use file::Contents;
use usual::Usual;

use crate::data::{Codebook, Missing, Schema, require_rows};
use crate::error::{DataError, LimitError, ensure};
use crate::exec::{Branch, Run};
use crate::{Options, Result, Sample, limits};

pub(crate) const REFERENCE: &str = "the reference";
pub(crate) const BATCH: &str = "the batch";
/// Without batches, a score rests on at most so many rows of each side.
const SCORED_ROWS: usize = 1 << 15;

/// Usual data, against which new batches are [compared](Self::compare). Clones share their rows, and
/// threads can share one.
///
/// ```
/// use twosample::{Options, Reference, ndarray::Array2};
///
/// let waves = |scale: f64| Array2::from_shape_fn((400, 2), |(row, k)| scale * ((row * (k + 1)) as f64).sin());
/// let options = Options::default().seed(1);
/// let usual = Reference::new(waves(1.0), &options)?;
/// let usual = Reference::from_bytes(&usual.to_bytes())?;
/// assert!(usual.compare(waves(1.5), &options)?.reject);
/// # Ok::<(), twosample::Error>(())
/// ```
#[derive(Clone)]
pub struct Reference {
    /// In random order.
    pub(crate) rows: Arc<Sample<'static>>,
    /// The number of rows that they were drawn from.
    all_rows: usize,
    /// Each row's batch, counted from 0.
    labels: Option<Arc<[u32]>>,
    ignored: Vec<String>,
    seed: u64,
    columns: Arc<[Column]>,
    usual: Arc<Usual>,
}

/// What a [`Reference`] is fitted from, beside its rows.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// Each row's batch, if the null hypothesis is to be that a new batch is like one of these.
    pub batches: Option<Vec<u64>>,
    /// The names of columns that a batch may have or lack.
    pub ignored: Vec<String>,
    /// The number of rows that these are a random draw from, if they are not all. There is no use in
    /// drawing more than [`Reference::most_rows`].
    pub drawn_from: Option<usize>,
}

impl Reference {
    /// For the null hypothesis that a batch's rows have the distribution of these.
    ///
    /// # Errors
    /// If there are fewer than two rows, or an infinite cell, or groups, strata or a time order.
    pub fn new<'a>(rows: impl Into<Sample<'a>>, options: &Options) -> Result<Self> {
        Self::from_pieces(&[rows.into()], Origin::default(), options)
    }

    /// For the null hypothesis that a batch is like one of these, each of which has one of the `labels`.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and unless each row has a label.
    pub fn in_batches<'a>(
        rows: impl Into<Sample<'a>>,
        labels: impl IntoIterator<Item = u64>,
        options: &Options,
    ) -> Result<Self> {
        let origin = Origin { batches: Some(labels.into_iter().collect()), ..Origin::default() };
        Self::from_pieces(&[rows.into()], origin, options)
    }

    /// From rows in pieces, each of which may have its own [levels](Sample::levels).
    ///
    /// # Errors
    /// As for [`in_batches`](Self::in_batches), and if the pieces differ in their columns.
    pub fn from_pieces(pieces: &[Sample], origin: Origin, options: &Options) -> Result<Self> {
        let count = pieces.iter().map(|piece| piece.rows.nrows()).sum();
        require_rows(REFERENCE, count, 2)?;
        let labels = origin.batches.as_ref().map_or(count, Vec::len);
        ensure!(
            labels == count,
            DataError::LabelCount { data: REFERENCE.into(), rows: count, labels, kind: "batches" }
        );
        options.run(|run| {
            check(pieces, run)?;
            let most = Self::most_rows(pieces[0].rows.ncols()).min(count);
            let chosen =
                index::sample(&mut run.branch(Branch::Pilot).rng(0), count, most).into_vec();
            let picked = chosen.iter().copied().map(rows::places_in(pieces));
            let rows =
                rows::gathered(&Vec::from_iter(pieces), picked, limits::REFERENCE_BYTES, run)?;
            let labels = origin
                .batches
                .map(|labels| numbered(chosen[..rows.rows.nrows()].iter().map(|&row| labels[row])));
            let all_rows = origin.drawn_from.unwrap_or(count).max(count);
            Self::fit(rows, all_rows, labels, origin.ignored, run)
        })
    }

    /// The most rows of so many columns that a reference keeps.
    pub fn most_rows(columns: usize) -> usize {
        limits::REFERENCE_BYTES / (size_of::<f64>() * columns.max(1) + size_of::<u16>())
    }

    fn fit(
        rows: Sample<'static>,
        all_rows: usize,
        labels: Option<Arc<[u32]>>,
        ignored: Vec<String>,
        run: Run,
    ) -> Result<Self> {
        require_rows(REFERENCE, rows.rows.nrows(), 2)?;
        let batches = labels.as_deref().map_or(0, |labels| census::batch_count(Some(labels)));
        ensure!(
            batches <= limits::BATCHES,
            LimitError::Batches { batches, limit: limits::BATCHES }
        );
        let counted =
            rows::stretch(&rows, 0..if labels.is_some() { usize::MAX } else { SCORED_ROWS });
        let usual = Usual::fit(&counted, labels.as_deref(), run)?;
        let (columns, seed) = (Column::all(&rows).into(), run.seed());
        drop(counted);
        Ok(Self {
            rows: Arc::new(rows),
            all_rows,
            labels,
            ignored,
            seed,
            columns,
            usual: Arc::new(usual),
        })
    }

    /// The same reference, with every cell of some columns missing.
    fn without(&self, columns: &[usize], run: Run) -> Result<Self> {
        let mut rows = Sample::clone(&self.rows);
        rows::blank(&mut rows, columns);
        Self::fit(rows, self.all_rows, self.labels.clone(), Vec::new(), run.part(0.0))
    }

    /// Its columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The texts that it keeps of a column.
    pub fn texts(&self, column: &Column) -> impl Iterator<Item = &[u8]> {
        let levels = self.rows.levels.get(&(column.span.end - 1));
        levels.into_iter().flat_map(|levels| levels.iter().map(|text| &**text))
    }

    /// The names of the columns that a batch may have or lack.
    pub fn ignored(&self) -> &[String] {
        &self.ignored
    }

    /// The number of rows that it keeps, and of those that it was fitted from.
    pub fn sizes(&self) -> [usize; 2] {
        [self.rows.rows.nrows(), self.all_rows]
    }

    /// The number of its batches, if it has any.
    pub fn batches(&self) -> Option<usize> {
        self.labels.as_ref().map(|_| self.usual.sizes().len())
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::encode(&Contents::Reference(self.stored()))
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    /// If the bytes are cut short or damaged, or hold something else, or come from a later format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        match file::decode(bytes)? {
            Contents::Reference(stored) => Self::restored(stored),
            other => Err(other.is_not("a reference")),
        }
    }

    /// Writes a file, in one step: a reader finds the old file or the new one, never a part.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::write(path.as_ref(), &self.to_bytes())
    }

    /// Reads such a file. That runs no code from it.
    ///
    /// # Errors
    /// As for [`from_bytes`](Self::from_bytes), and if the system refuses.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&file::read(path.as_ref())?)
    }
}

impl fmt::Debug for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Reference");
        fields
            .field("sizes", &self.sizes())
            .field("batches", &self.batches())
            .finish_non_exhaustive()
    }
}

fn check(pieces: &[Sample], run: Run) -> Result<()> {
    let parts = Vec::from_iter(pieces.iter().map(|piece| (REFERENCE, piece)));
    let (schema, columns) = (Schema::of(&parts)?, pieces[0].rows.ncols());
    ensure!(
        columns <= limits::REFERENCE_COLUMNS,
        LimitError::ReferenceColumns { columns, limit: limits::REFERENCE_COLUMNS }
    );
    let codebook = Codebook::of_columns(pieces[0].levels.keys().copied());
    for piece in pieces {
        piece.require_independent(REFERENCE, "a reference")?;
        schema.check_all(REFERENCE, piece.rows.view(), Missing::Allowed, run)?;
        codebook.recoding(REFERENCE, piece, run)?;
    }
    Ok(())
}

/// The labels as 0, 1, 2 and so on, as they first appear.
fn numbered(labels: impl Iterator<Item = u64>) -> Arc<[u32]> {
    let mut known = IndexSet::new();
    labels.map(|label| known.insert_full(label).0 as u32).collect()
}
