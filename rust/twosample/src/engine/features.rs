//! Quadratic forms of kernels that are inner products of features, in time linear in the rows.
//!
//! With `K_ij = φ_i · φ_j`, the form is `‖Σ e_i φ_i‖² - Σ e_i² ‖φ_i‖²`.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};
use ndarray::{Array1, Array2, Axis, s};

use super::real::squared_norms;
use super::{Forms, Pooling};
use crate::Result;
use crate::marks::Marks;
use crate::pool::LANES;
use crate::run::Run;

/// Resamples in one task.
const BATCH: usize = 512;

/// Writes the features of a row.
type FeatureMap<'a> = Box<dyn Fn(usize, &mut [f64]) + Send + Sync + 'a>;

/// Features that are computed as they are needed.
pub(crate) struct Dense<'a> {
    pub count: usize,
    pub of_row: FeatureMap<'a>,
}

/// Features that say which cell a row lies in: `K_ij = height` within a cell, and 0 across cells.
pub(crate) struct Cells {
    /// The rows of each cell that holds two or more.
    pub members: Vec<Vec<usize>>,
    pub height: f64,
}

fn batch(task: usize, marks: &Marks) -> Range<usize> {
    task * BATCH..marks.labels.resamples().min((task + 1) * BATCH)
}

impl Dense<'_> {
    /// The rows of a matrix as features.
    pub fn stored(features: Array2<f64>) -> Self {
        let count = features.ncols();
        let of_row = move |row, to: &mut [f64]| ndarray::aview_mut1(to).assign(&features.row(row));
        Self { count, of_row: Box::new(of_row) }
    }

    pub(super) fn of_rows(&self, rows: Range<usize>) -> Array2<f64> {
        let mut features = Array2::zeros((rows.len(), self.count));
        for (mut line, row) in features.rows_mut().into_iter().zip(rows) {
            (self.of_row)(row, line.as_slice_mut().expect("rows are contiguous"));
        }
        features
    }
    pub(super) fn forms(&self, pooling: &Pooling, marks: &Marks, run: Run) -> Result<Forms> {
        let (rows, resamples) = (marks.labels.rows(), marks.labels.resamples());
        let cycles = (rows * resamples) as f64 * (1.0 + self.count as f64 / 8.0);
        let batches = run.map(resamples.div_ceil(BATCH), cycles, |task| {
            self.batch_forms(pooling, marks, batch(task, marks), run)
        })?;
        let tolerance = batches[0].tolerance;
        Ok(Forms::exact(batches.into_iter().flat_map(|forms| forms.values).collect(), tolerance))
    }

    fn batch_forms(
        &self,
        pooling: &Pooling,
        marks: &Marks,
        resamples: Range<usize>,
        run: Run,
    ) -> Result<Forms> {
        let mut sums = Array2::zeros((resamples.len(), self.count));
        let mut diagonals = Array1::zeros(resamples.len());
        let (mut plain_sum, mut norms) = (Array1::<f64>::zeros(self.count), Vec::new());
        let mut signs = Array2::zeros((resamples.len(), 64));
        for (word, top) in (0..marks.labels.rows()).step_by(64).enumerate() {
            run.check()?;
            let height = 64.min(marks.labels.rows() - top);
            let mut features = self.of_rows(top..top + height);
            features
                .rows_mut()
                .into_iter()
                .zip(top..)
                .for_each(|(mut line, row)| line *= pooling.weight(row));
            let squares = squared_norms(&features);
            let labels = &marks.labels.word(word)[resamples.clone()];
            let buffer = signs.as_slice_mut().expect("the array is contiguous");
            dispatch!(run.level(), simd => unpack(simd, labels, marks.values, buffer));
            general_mat_mul(1.0, &signs.slice(s![.., ..height]), &features, 1.0, &mut sums);
            signs.mapv_inplace(|mark| mark * mark);
            general_mat_vec_mul(1.0, &signs.slice(s![.., ..height]), &squares, 1.0, &mut diagonals);
            plain_sum += &features.sum_axis(Axis(0));
            norms.extend(squares.iter().map(|square| square.sqrt()));
        }
        let constant =
            plain_sum.dot(&plain_sum) - norms.iter().map(|norm| norm * norm).sum::<f64>();
        let values = squared_norms(&sums) - diagonals + marks.offset * constant;
        let (total, largest) = (norms.iter().sum::<f64>(), norms.into_iter().fold(0.0, f64::max));
        Ok(Forms::exact(values.to_vec(), marks.tolerance(total * total, largest * largest)))
    }
}

/// Writes the 64 marks of each word of labels.
#[simd]
fn unpack<S: Simd>(simd: S, labels: &[u64], values: [f64; 2], marks: &mut [f64]) {
    let [low, high] = values.map(|value| f64x8::splat(simd, value));
    for (word, marks) in labels.iter().zip(marks.chunks_exact_mut(64)) {
        for (vector, marks) in marks.chunks_exact_mut(LANES).enumerate() {
            let ones = fearless_simd::mask64x8::from_bitmask(simd, word >> (LANES * vector));
            ones.select(high, low).store_slice(marks);
        }
    }
}

impl Cells {
    pub(super) fn forms(&self, pooling: &Pooling, marks: &Marks, run: Run) -> Result<Forms> {
        let (rows, resamples) = (marks.labels.rows(), marks.labels.resamples());
        let (mut pairs, mut magnitude, mut largest) = (0.0, 0.0, 0f64);
        for cell in &self.members {
            let weights = || cell.iter().map(|&row| pooling.weight(row));
            pairs += weights().sum::<f64>().powi(2) - weights().map(|w| w * w).sum::<f64>();
            magnitude += weights().map(f64::abs).sum::<f64>().powi(2);
            largest = weights().map(|w| w * w).fold(largest, f64::max);
        }
        let batches = run.map(resamples.div_ceil(BATCH), (rows * resamples / 2) as f64, |task| {
            let mut forms = vec![marks.offset * pairs; batch(task, marks).len()];
            for cells in self.members.chunks(1024) {
                run.check()?;
                dispatch!(run.level(), simd => add_cells(simd, cells, pooling, marks, batch(task, marks), &mut forms));
            }
            Ok(forms)
        })?;
        let values = batches.into_iter().flatten().map(|form| form * self.height).collect();
        Ok(Forms::exact(values, marks.tolerance(magnitude, largest) * self.height))
    }
}

/// Adds `Σ_{i≠j} e_i e_j` over each cell.
#[simd]
fn add_cells<S: Simd>(
    _: S,
    cells: &[Vec<usize>],
    pooling: &Pooling,
    marks: &Marks,
    resamples: Range<usize>,
    forms: &mut [f64],
) {
    let mut sums = vec![0.0; forms.len()];
    for cell in cells {
        sums.fill(0.0);
        for &row in cell {
            let [low, high] = marks.values.map(|value| value * pooling.weight(row));
            let words = &marks.labels.word(row / 64)[resamples.clone()];
            for ((form, sum), word) in forms.iter_mut().zip(&mut sums).zip(words) {
                let mark = if word & 1 << (row % 64) == 0 { low } else { high };
                *form += 2.0 * mark * *sum;
                *sum += mark;
            }
        }
    }
}

/// `Σ e_i values_i` in each resample.
pub(crate) fn signed_sums(values: &[f64], marks: &Marks) -> Vec<f64> {
    let mut sums = vec![0.0; marks.labels.resamples()];
    for (row, value) in values.iter().enumerate() {
        let [low, high] = marks.values.map(|mark| mark * value);
        let words = marks.labels.word(row / 64);
        sums.iter_mut()
            .zip(words)
            .for_each(|(sum, word)| *sum += if word & 1 << (row % 64) == 0 { low } else { high });
    }
    sums
}
