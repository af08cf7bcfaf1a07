//! Rows with what the caller knows about them: column names, categories, groups and strata.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use ndarray::{Array2, ArrayView2, CowArray, Ix2, aview1};

use super::codebook::Level;
use super::{Schema, Unit};
use crate::Result;
use crate::error::{DataError, ensure};

/// Observations, one to a row. A bare view converts into one with `into()`.
///
/// Under the default kernels NaN is a missing value, and counts as data.
///
/// ```
/// use twosample::{Options, Sample, ndarray::Array2};
///
/// // The second column holds codes for colours.
/// let table = |colours: usize| Array2::from_shape_fn((60, 2), |(row, k)| (row % [7, colours][k]) as f64);
/// let (x, y) = (table(2), table(5));
/// let [a, b] = [&x, &y].map(|rows| Sample::new(rows.view()).names(["size", "colour"]).categorical([1]));
/// let columns = twosample::compare_samples(a, b, &Options::default())?.columns.unwrap();
/// assert!(columns[0].pvalue > 0.05 && columns[1].pvalue < 0.05);
/// # Ok::<(), twosample::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Sample<'a> {
    pub(crate) rows: CowArray<'a, f64, Ix2>,
    pub(crate) schema: Schema,
    /// For each column of text, the texts that its values point to.
    pub(crate) levels: BTreeMap<usize, Arc<Vec<Level>>>,
    pub(crate) groups: Option<Arc<Vec<u64>>>,
    pub(crate) strata: Option<Arc<Vec<u64>>>,
    pub(crate) serial: bool,
}

impl<'a> From<ArrayView2<'a, f64>> for Sample<'a> {
    fn from(rows: ArrayView2<'a, f64>) -> Self {
        Self::new(rows)
    }
}

impl From<Array2<f64>> for Sample<'_> {
    fn from(rows: Array2<f64>) -> Self {
        Self::of(rows.into())
    }
}

impl<'a> Sample<'a> {
    /// Independent rows of numbers.
    pub fn new(rows: ArrayView2<'a, f64>) -> Self {
        Self::of(rows.into())
    }

    fn of(rows: CowArray<'a, f64, Ix2>) -> Self {
        Self {
            rows,
            schema: Schema::default(),
            levels: BTreeMap::new(),
            groups: None,
            strata: None,
            serial: false,
        }
    }

    /// What results and errors call the columns. Every side must have the same, in the same order.
    pub fn names<N: ToString>(mut self, names: impl IntoIterator<Item = N>) -> Self {
        self.schema.names =
            Some(Arc::new(names.into_iter().map(|name| name.to_string()).collect()));
        self
    }

    /// Columns whose values are codes for categories, of which only equality matters. Every side
    /// must use the same codes.
    pub fn categorical(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        self.schema.categorical = columns.into_iter().chain(self.levels.keys().copied()).collect();
        self.schema.categorical.sort_unstable();
        self.schema.categorical.dedup();
        self
    }

    /// Adds a last column of text, in which `None` is a missing cell. The rows are copied.
    ///
    /// # Errors
    /// If there is not one cell for each row.
    ///
    /// ```
    /// use twosample::{Options, Sample, ndarray::Array2};
    ///
    /// let sizes = Array2::from_shape_fn((40, 1), |(row, _)| (row % 7) as f64);
    /// let coloured = |colours: [&'static str; 2]| {
    ///     Sample::new(sizes.view()).text((0..40).map(|row| Some(colours[row % 2])))
    /// };
    /// let (a, b) = (coloured(["red", "green"])?, coloured(["green", "blue"])?);
    /// let columns = twosample::compare_samples(a, b, &Options::default())?.columns.unwrap();
    /// assert!((columns[1].effect - 0.5).abs() < 1e-12);
    /// # Ok::<(), twosample::Error>(())
    /// ```
    pub fn text<T: AsRef<[u8]>>(self, cells: impl IntoIterator<Item = Option<T>>) -> Result<Self> {
        let mut levels = IndexSet::<Level>::new();
        let mut place = |text: T| levels.insert_full(text.as_ref().into()).0 as f64;
        let places: Vec<f64> =
            cells.into_iter().map(|cell| cell.map_or(f64::NAN, &mut place)).collect();
        let (rows, column) = self.rows.dim();
        ensure!(places.len() == rows, DataError::TextLength { rows, cells: places.len() });
        let mut widened = self.rows.into_owned();
        widened.push_column(aview1(&places)).expect("the lengths agree");
        Ok(Self { rows: widened.into(), ..self }.levels(column, levels))
    }

    /// Makes a column one of text, whose values are places in this list, as in a dictionary
    /// encoding. Each side may have a list of its own.
    pub fn levels<T: AsRef<[u8]>>(
        mut self,
        column: usize,
        texts: impl IntoIterator<Item = T>,
    ) -> Self {
        let texts = texts.into_iter().map(|text| text.as_ref().into());
        self.levels.insert(column, Arc::new(texts.collect()));
        if let Err(place) = self.schema.categorical.binary_search(&column) {
            self.schema.categorical.insert(place, column);
        }
        self
    }

    /// Runs of columns, in rising order, that each hold one vector, such as an embedding. Results
    /// report each run as one column, under the name of its first.
    pub fn vectors(mut self, runs: impl IntoIterator<Item = Range<usize>>) -> Self {
        self.schema.vectors = runs.into_iter().collect();
        self
    }

    /// What a column's numbers stand for, such as dates. Every side must have the same.
    pub fn unit(mut self, column: usize, unit: Unit) -> Self {
        self.schema.units.insert(column, unit);
        self
    }

    /// A label for each row. Rows that share one, such as a subject's, are not independent, and the
    /// test treats them as one unit.
    pub fn groups(self, labels: impl IntoIterator<Item = u64>) -> Self {
        Self { groups: Some(Arc::new(labels.into_iter().collect())), ..self }
    }

    /// A label for each row. The sides are compared only within each stratum.
    pub fn strata(self, labels: impl IntoIterator<Item = u64>) -> Self {
        Self { strata: Some(Arc::new(labels.into_iter().collect())), ..self }
    }

    /// Whether the rows are in time order, so that neighbours may be dependent. The test then
    /// permutes blocks of rows, and its level is approximate.
    pub fn serial(self, serial: bool) -> Self {
        Self { serial, ..self }
    }

    /// The same sample, borrowed for a shorter time.
    pub(crate) fn reborrow(&self) -> Sample<'_> {
        Sample {
            groups: self.groups.clone(),
            strata: self.strata.clone(),
            serial: self.serial,
            ..self.with_rows(self.rows.view().into())
        }
    }

    /// Other rows of the same columns, which are independent.
    pub(crate) fn with_rows<'b>(&self, rows: CowArray<'b, f64, Ix2>) -> Sample<'b> {
        Sample { schema: self.schema.clone(), levels: self.levels.clone(), ..Sample::of(rows) }
    }

    pub(crate) fn is_independent(&self) -> bool {
        self.groups.is_none() && self.strata.is_none() && !self.serial
    }

    pub(crate) fn require_independent(&self, name: &str, test: &str) -> Result<()> {
        ensure!(
            self.is_independent(),
            DataError::DependentRows { data: name.into(), test: test.into() }
        );
        Ok(())
    }
}
