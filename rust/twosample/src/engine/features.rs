//! Quadratic forms of kernels that are inner products of features, in time linear in the rows.
//!
//! With `K_ij = φ_i · φ_j`, the form is `‖Σ e_i φ_i‖² - Σ e_i² ‖φ_i‖²`.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};
use ndarray::{Array1, Array2, Axis, s};

use super::Forms;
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
    pub(super) fn forms(&self, marks: &Marks, run: Run) -> Result<Forms> {
        let (rows, resamples) = (marks.labels.rows(), marks.labels.resamples());
        let cycles = (rows * resamples) as f64 * (1.0 + self.count as f64 / 8.0);
        let batches = run.map(resamples.div_ceil(BATCH), cycles, |task| {
            self.batch_forms(marks, batch(task, marks), run)
        })?;
        let tolerance = batches[0].tolerance;
        Ok(Forms::exact(batches.into_iter().flat_map(|forms| forms.values).collect(), tolerance))
    }

    fn batch_forms(&self, marks: &Marks, resamples: Range<usize>, run: Run) -> Result<Forms> {
        let mut sums = Array2::zeros((resamples.len(), self.count));
        let mut diagonals = Array1::zeros(resamples.len());
        let (mut plain_sum, mut norms) = (Array1::<f64>::zeros(self.count), Vec::new());
        let (mut features, mut signs) =
            (Array2::zeros((64, self.count)), Array2::zeros((resamples.len(), 64)));
        for (word, top) in (0..marks.labels.rows()).step_by(64).enumerate() {
            run.check()?;
            let height = 64.min(marks.labels.rows() - top);
            for (mut line, row) in features.rows_mut().into_iter().zip(top..top + height) {
                (self.of_row)(row, line.as_slice_mut().expect("rows are contiguous"));
            }
            let features = features.slice(s![..height, ..]);
            let squares = features.map_axis(Axis(1), |row| row.dot(&row));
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
        let values =
            sums.map_axis(Axis(1), |sum| sum.dot(&sum)) - diagonals + marks.offset * constant;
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
    pub(super) fn forms(&self, marks: &Marks, run: Run) -> Result<Forms> {
        let (rows, resamples) = (marks.labels.rows(), marks.labels.resamples());
        let pairs: f64 =
            self.members.iter().map(|cell| (cell.len() * (cell.len() - 1)) as f64).sum();
        let batches = run.map(resamples.div_ceil(BATCH), (rows * resamples / 2) as f64, |task| {
            let mut forms = vec![marks.offset * pairs; batch(task, marks).len()];
            for cells in self.members.chunks(1024) {
                run.check()?;
                dispatch!(run.level(), simd => add_cells(simd, cells, marks, batch(task, marks), &mut forms));
            }
            Ok(forms)
        })?;
        let values = batches.into_iter().flatten().map(|form| form * self.height).collect();
        Ok(Forms::exact(values, marks.tolerance(2.0 * pairs * self.height, self.height)))
    }
}

/// Adds `Σ_{i≠j} e_i e_j` over each cell.
#[simd]
fn add_cells<S: Simd>(
    _: S,
    cells: &[Vec<usize>],
    marks: &Marks,
    resamples: Range<usize>,
    forms: &mut [f64],
) {
    let [low, high] = marks.values;
    let mut sums = vec![0.0; forms.len()];
    for cell in cells {
        sums.fill(0.0);
        for row in cell {
            let words = &marks.labels.word(row / 64)[resamples.clone()];
            for ((form, sum), word) in forms.iter_mut().zip(&mut sums).zip(words) {
                let mark = if word & 1 << (row % 64) == 0 { low } else { high };
                *form += 2.0 * mark * *sum;
                *sum += mark;
            }
        }
    }
}
