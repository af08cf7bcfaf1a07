//! One numbering of each column's texts, which all the sides share.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::Sample;
use crate::Result;
use crate::error::{DataError, ensure};
use crate::exec::{Run, memory};

const WHAT: &str = "the texts of a column";
/// What a text takes in the set, beside its own bytes.
const BYTES_PER_LEVEL: usize = 96;

/// One distinct text. It is bytes, since a caller's may not be valid UTF-8.
pub(crate) type Level = Box<[u8]>;

/// For each column of text, its texts as they first appear, so that their spelling plays no part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Codebook(BTreeMap<usize, IndexSet<Level>>);

/// For each column of text in one sample, the shared code of each of its own levels.
pub(crate) struct Recoding(BTreeMap<usize, Vec<f64>>);

impl Codebook {
    pub fn fit(parts: &[(&str, &Sample)], run: Run) -> Result<Self> {
        let mut book = BTreeMap::<usize, IndexSet<Level>>::new();
        let mut pace = run.pace();
        for (_, part) in parts {
            for (&column, levels) in &part.levels {
                let bytes = levels.iter().map(|level| level.len() + BYTES_PER_LEVEL).sum();
                memory::reserve::<u8>(WHAT, bytes, run)?;
                let known = book.entry(column).or_default();
                let mut met = vec![false; levels.len()];
                for &value in part.rows.column(column) {
                    pace.advance(1)?;
                    if let Some(place) = place(value, levels.len()).filter(|&place| !met[place]) {
                        met[place] = true;
                        known.insert(levels[place].clone());
                    }
                }
            }
        }
        Ok(Self(book))
    }

    /// For these columns of text, with no text known.
    pub fn of_columns(columns: impl Iterator<Item = usize>) -> Self {
        Self(columns.map(|column| (column, IndexSet::new())).collect())
    }

    pub fn has_text(&self, column: usize) -> bool {
        self.0.contains_key(&column)
    }

    /// Checks the sample's columns of text, and gives their codes. Those of known texts count from
    /// 1, and any other text has the negative of its checksum, which is the same on every machine.
    pub fn recoding(&self, name: &str, sample: &Sample, run: Run) -> Result<Recoding> {
        ensure!(
            sample.levels.keys().eq(self.0.keys()),
            DataError::TextColumnsDiffer { data: name.into() }
        );
        let mut codes = BTreeMap::new();
        let mut pace = run.pace();
        for ((&column, levels), known) in sample.levels.iter().zip(self.0.values()) {
            for (row, &value) in sample.rows.column(column).iter().enumerate() {
                pace.advance(1)?;
                ensure!(
                    value.is_nan() || place(value, levels.len()).is_some(),
                    DataError::UnknownLevel {
                        data: name.into(),
                        row,
                        column,
                        value,
                        levels: levels.len()
                    }
                );
            }
            let code = |level: &Level| match known.get_index_of(level) {
                Some(index) => (index + 1) as f64,
                None => unseen_code(level),
            };
            codes.insert(column, memory::collect(WHAT, levels.iter().map(code), run)?);
        }
        Ok(Recoding(codes))
    }

    /// The known text that has this code.
    pub fn text(&self, column: usize, code: f64) -> Option<&[u8]> {
        let known = self.0.get(&column)?;
        known.get_index(place(code - 1.0, known.len())?).map(|level| &**level)
    }

    /// The code of a known text.
    pub fn code(&self, column: usize, text: &[u8]) -> Option<f64> {
        self.0.get(&column)?.get_index_of(text).map(|index| (index + 1) as f64)
    }
}

/// The code of a text that a codebook lacks.
pub(crate) fn unseen_code(text: &[u8]) -> f64 {
    -f64::from(crc32fast::hash(text))
}

fn place(value: f64, levels: usize) -> Option<usize> {
    Some(value as usize).filter(|&place| place < levels && place as f64 == value)
}

impl Recoding {
    /// What becomes of the values of a column, if it holds text.
    pub fn of(&self, column: usize) -> Option<impl Fn(f64) -> f64> {
        let codes = self.0.get(&column)?;
        Some(|value: f64| if value.is_nan() { value } else { codes[value as usize] })
    }
}
