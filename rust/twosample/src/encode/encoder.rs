//! What was fitted to some rows, as a value that can be kept, sent elsewhere and applied to others.

use std::sync::Arc;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::{CellMap, Coordinates, Scaling, View, WHAT};
use crate::data::{Codebook, Points, Recoding};
use crate::exec::{Run, memory};
use crate::{Result, Sample};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Encoder {
    pub coordinates: Arc<Coordinates>,
    pub codebook: Arc<Codebook>,
    /// One for each column.
    pub cell_maps: Vec<CellMap>,
}

/// Further rows, as the fitted ones would have been encoded.
pub(crate) struct EncodedRows {
    standardised: Arc<Points>,
    ranks: Arc<Points>,
    /// For each column, each row's cell.
    pub cells: Vec<Vec<u32>>,
    /// Each column's values, with shared codes for text.
    pub columns: Vec<Vec<f64>>,
}

impl EncodedRows {
    /// The rows standardised, or as ranks.
    pub fn points(&self, scaling: Scaling) -> &Arc<Points> {
        if scaling == Scaling::Ranks { &self.ranks } else { &self.standardised }
    }
}

impl Encoder {
    /// Encodes the `chosen` ones of these rows, in that order. `recoding` is their sample's.
    pub fn apply(
        &self,
        rows: ArrayView2<f64>,
        chosen: &[usize],
        recoding: &Recoding,
        run: Run,
    ) -> Result<EncodedRows> {
        let count = self.cell_maps.len();
        let mut standardised = memory::with_capacity(WHAT, count, run)?;
        let mut ranked = memory::with_capacity(WHAT, count, run)?;
        let mut cells = memory::with_capacity(WHAT, count, run)?;
        let mut columns = memory::with_capacity(WHAT, count, run)?;
        for (index, (fit, cell_map)) in
            self.coordinates.columns.iter().zip(&self.cell_maps).enumerate()
        {
            let column = rows.column(index);
            let values =
                fit.read(chosen.iter().map(|&row| column[row]), recoding.of(index), run)?;
            let (ranks, own_cells) = cell_map.locate(&values, run)?;
            standardised.push(fit.standardised(&values, run)?);
            ranked.push(fit.ranked(&values, || Ok(ranks), run)?);
            cells.push(own_cells);
            columns.push(values);
        }
        let points = |columns, scaling| {
            self.coordinates.assemble(chosen.len(), columns, scaling, run).map(Arc::new)
        };
        Ok(EncodedRows {
            standardised: points(&standardised, Scaling::Standardised)?,
            ranks: points(&ranked, Scaling::Ranks)?,
            cells,
            columns,
        })
    }

    /// All the rows of a sample that errors call `name`, under a view that is not raw.
    pub fn view(&self, name: &str, sample: &Sample, view: View, run: Run) -> Result<Arc<Points>> {
        let recoding = self.codebook.recoding(name, sample, run)?;
        let all = memory::collect(WHAT, 0..sample.rows.nrows(), run)?;
        let encoded = self.apply(sample.rows.view(), &all, &recoding, run)?;
        view.of(encoded.points(view.scaling), &self.coordinates, run)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::data::{PooledRows, Takes};
    use crate::encode::{Resolution, Views};
    use crate::exec::Control;

    #[test]
    fn a_stored_encoder_encodes_the_fitted_rows_as_the_fit_did() -> Result<()> {
        let cell = |(row, k): (usize, usize)| match k {
            0 => (row as f64).sin(),
            1 if row % 5 == 0 => f64::NAN,
            1 => (row % 4) as f64 / 3.0,
            _ => 7.0,
        };
        let numbers = Array2::from_shape_fn((300, 3), cell);
        let texts = (0..300)
            .map(|row| (row % 9 > 0).then(|| format!("{}", row * row % 7 + row / 290 * row)));
        let sample = Sample::new(numbers.view()).text(texts)?;
        Run::start(&Control::default(), |run| {
            let pooled = PooledRows::new(&[("rows", &sample)], Takes::Anything, run)?;
            let views = Views::new(&pooled, &[Scaling::Standardised, Scaling::Ranks], run)?;
            let stored = serde_json::to_string(&views.encoded().encoder(Resolution::Exact, run)?);
            let encoder: Encoder = serde_json::from_str(&stored.unwrap()).unwrap();
            for scaling in [Scaling::Standardised, Scaling::Ranks] {
                for indicators in [false, true] {
                    let view = View { scaling, indicators };
                    let fitted = views.points(view, run)?;
                    let applied = encoder.view("rows", &sample, view, run)?;
                    assert_eq!(fitted.caps(), applied.caps());
                    let gaps = fitted.rows(0..300, run)? - applied.rows(0..300, run)?;
                    assert!(gaps.iter().all(|gap| gap.abs() < 1e-15));
                }
            }
            Ok(())
        })
    }
}
