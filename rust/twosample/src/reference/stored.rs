//! A reference as version 1 of the file holds it. The order and the types of the fields are fixed.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Reference, check, numbered};
use crate::error::{FileError, ensure};
use crate::{Error, Measure, Options, Result, Sample, Unit};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredReference {
    rows: StoredRows,
    all_rows: u64,
    batches: Option<Vec<u32>>,
    ignored: Vec<String>,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredRows {
    columns: usize,
    names: Option<Vec<String>>,
    categorical: Vec<usize>,
    /// Each column of text, with the texts that its cells point to.
    texts: Vec<(usize, Vec<Box<[u8]>>)>,
    /// Where each run of columns that holds one vector starts and ends.
    vectors: Vec<(usize, usize)>,
    /// A column, the place of its measure in [`MEASURES`], its origin and its step.
    units: Vec<(usize, u8, f64, f64)>,
    /// Row after row.
    cells: Vec<f64>,
}

const MEASURES: [Measure; 3] = [Measure::Numbers, Measure::Dates, Measure::Durations];

impl StoredRows {
    pub fn of(sample: &Sample) -> Self {
        let (schema, columns) = (&sample.schema, sample.rows.ncols());
        let units = (0..columns)
            .map(|column| (column, schema.unit(column)))
            .filter(|own| own.1 != Unit::PLAIN);
        let place = |measure| MEASURES.iter().position(|&own| own == measure).unwrap_or(0) as u8;
        Self {
            columns,
            names: schema
                .is_named()
                .then(|| (0..columns).map(|column| schema.name(column)).collect()),
            categorical: schema.categorical().to_vec(),
            texts: sample.levels.iter().map(|(&column, texts)| (column, texts.to_vec())).collect(),
            vectors: schema.vectors().iter().map(|run| (run.start, run.end)).collect(),
            units: units
                .map(|(column, unit)| (column, place(unit.measure), unit.origin, unit.step))
                .collect(),
            cells: sample.rows.iter().copied().collect(),
        }
    }

    pub fn into_sample(self) -> Result<Sample<'static>> {
        let damaged = || Error::InvalidFile(FileError::Damaged);
        let shape = (self.cells.len().checked_div(self.columns).ok_or_else(damaged)?, self.columns);
        let rows = Array2::from_shape_vec(shape, self.cells).map_err(|_| damaged())?;
        let vectors = self.vectors.into_iter().map(|(start, end)| start..end);
        let mut sample = Sample::from(rows).categorical(self.categorical).vectors(vectors);
        if let Some(names) = self.names {
            sample = sample.names(names);
        }
        for (column, texts) in self.texts {
            sample = sample.levels(column, texts);
        }
        for (column, measure, origin, step) in self.units {
            let measure = *MEASURES.get(usize::from(measure)).ok_or_else(damaged)?;
            sample = sample.unit(column, Unit { measure, origin, step });
        }
        Options::default().run(|run| check(std::slice::from_ref(&sample), run)).map_err(
            |error| match error {
                Error::InvalidData(_) | Error::NotFinite { .. } => damaged(),
                other => other,
            },
        )?;
        Ok(sample)
    }
}

impl Reference {
    pub(crate) fn stored(&self) -> StoredReference {
        StoredReference {
            rows: StoredRows::of(&self.rows),
            all_rows: self.all_rows as u64,
            batches: self.labels.as_deref().map(Vec::from),
            ignored: self.ignored.clone(),
            seed: self.seed,
        }
    }

    pub(crate) fn restored(stored: StoredReference) -> Result<Self> {
        let (rows, all_rows) = (stored.rows.into_sample()?, stored.all_rows as usize);
        let labels = stored.batches.map(|labels| numbered(labels.into_iter().map(u64::from)));
        let count = rows.rows.nrows();
        ensure!(
            count <= all_rows && labels.as_ref().is_none_or(|own| own.len() == count),
            FileError::Damaged
        );
        Options::default()
            .seed(stored.seed)
            .run(|run| Self::fit(rows, all_rows, labels, stored.ignored, run))
    }
}
