//! The pooled rows themselves, sorted and fitted column by column.

use std::sync::Arc;

use super::coordinates::ColumnFit;
use super::{CellMap, Coordinates, Encoder, Resolution, Scaling, SortedColumn, View, WHAT};
use crate::Result;
use crate::data::{Codebook, Points, PooledRows, Sample};
use crate::exec::{Run, memory};

/// What the short lists of a column take, with the allocator's own records of them.
const BYTES_PER_COLUMN: usize = 1024;
/// Processor cycles for each cell: to sort and fit it, and for one further pass over it.
const FIT_CYCLES: f64 = 60.0;
const PASS_CYCLES: f64 = 10.0;

pub(crate) struct Encoded {
    pub coordinates: Arc<Coordinates>,
    pub codebook: Arc<Codebook>,
    columns: Vec<SortedColumn>,
    rows: usize,
}

impl Encoded {
    pub fn fit(pooled: &PooledRows, run: Run) -> Result<Self> {
        let PooledRows { points, schema, codebook } = pooled;
        let cycles = FIT_CYCLES * (points.len() * points.columns()) as f64;
        let fitted = run.part(0.0).map(points.columns(), cycles, |column| {
            memory::reserve::<u8>(WHAT, BYTES_PER_COLUMN, run)?;
            let values = points.column(column, run)?;
            if schema.is_categorical(column) {
                let sorted = SortedColumn::of_categories(values, run)?;
                return Ok((ColumnFit::of_categories(&sorted, run)?, sorted));
            }
            let (sorted, atoms) = SortedColumn::of_numbers(values, run)?;
            Ok((ColumnFit::of_numbers(&sorted.values, atoms, run)?, sorted))
        })?;
        memory::reserve::<(ColumnFit, SortedColumn)>(WHAT, fitted.len(), run)?;
        let (fits, columns) = fitted.into_iter().unzip();
        Ok(Self {
            coordinates: Arc::new(Coordinates { schema: schema.clone(), columns: fits }),
            codebook: codebook.clone(),
            columns,
            rows: points.len(),
        })
    }

    pub fn column(&self, index: usize) -> &SortedColumn {
        &self.columns[index]
    }

    /// `task` of each column's index and rows, in parallel.
    pub fn each_column<T: Send>(
        &self,
        run: Run,
        task: impl Fn(usize, &SortedColumn) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let cycles = PASS_CYCLES * (self.rows * self.columns.len()) as f64;
        run.part(0.0).map(self.columns.len(), cycles, |index| {
            memory::reserve::<u8>(WHAT, BYTES_PER_COLUMN, run)?;
            task(index, &self.columns[index])
        })
    }

    /// The rows standardised, or as their exact ranks.
    pub(super) fn points(&self, scaling: Scaling, run: Run) -> Result<Points> {
        let columns = self.each_column(run, |index, column| {
            let fit = &self.coordinates.columns[index];
            match scaling {
                Scaling::Ranks => fit.ranked(&column.values, || column.ranks(run), run),
                _ => fit.standardised(&column.values, run),
            }
        })?;
        self.coordinates.assemble(self.rows, &columns, scaling, run)
    }

    /// Further rows, which errors call `name`, under a view that is not raw.
    pub fn place(&self, name: &str, sample: &Sample, view: View, run: Run) -> Result<Arc<Points>> {
        if view.scaling == Scaling::Ranks {
            return self.encoder(Resolution::Exact, run)?.view(name, sample, view, run);
        }
        // Standardising needs none of an encoder's cells, which take longer to make than to use.
        let recoding = self.codebook.recoding(name, sample, run)?;
        let mut columns = memory::with_capacity(WHAT, self.columns.len(), run)?;
        for (index, fit) in self.coordinates.columns.iter().enumerate() {
            let values =
                fit.read(sample.rows.column(index).iter().copied(), recoding.of(index), run)?;
            columns.push(fit.standardised(&values, run)?);
        }
        let points = self.coordinates.assemble(sample.rows.nrows(), &columns, view.scaling, run)?;
        view.of(&Arc::new(points), &self.coordinates, run)
    }

    /// What treats further rows as these were treated.
    pub fn encoder(&self, resolution: Resolution, run: Run) -> Result<Encoder> {
        let categorical = self.coordinates.schema.categorical().len();
        let cell_maps =
            self.each_column(run, |index, column| match &self.coordinates.columns[index] {
                ColumnFit::Numbers { .. } => {
                    CellMap::of_numbers(&column.sorted_values(run)?, resolution, run)
                }
                ColumnFit::Categories { keys, .. } => {
                    let singles = column.ties().filter(|tied| tied.len() == 1).count();
                    Ok(CellMap::of_categories(keys, singles, categorical))
                }
            })?;
        Ok(Encoder {
            coordinates: self.coordinates.clone(),
            codebook: self.codebook.clone(),
            cell_maps,
        })
    }
}
