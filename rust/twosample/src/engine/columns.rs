//! One statistic for each column, from the labels counted in its cells, and their maximum.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::bits::{self, STEP};
use super::{Dense, STATISTICS, Scores, Units};
use crate::Result;
use crate::design::{Labels, Marks};
use crate::encode::{Partition, Term};
use crate::exec::{Run, memory};

/// Standardised statistics this close are tied.
const TOLERANCE: f64 = 1e-9;

/// The largest standardised statistic over the columns, in each resample, and each column's p-value.
///
/// A column may have several views, of which the largest stands. `statistics(view)` gives one view's
/// in every resample. Each is standardised by its moments over all the resamples, which treats the
/// observed one like any other.
fn worst_column<V: Sync>(
    columns: &[Vec<V>],
    resamples: usize,
    cycles: f64,
    run: Run,
    statistics: impl Fn(&V) -> Result<Vec<f64>> + Sync,
) -> Result<Scores> {
    let per_task = (columns.len() / 8).clamp(1, 16);
    let lowest = || memory::filled(STATISTICS, f64::MIN, resamples, run);
    let of_task = |(): &mut (), task: usize| {
        let mut worst = Scores::exact(lowest()?, TOLERANCE);
        for views in columns[task * per_task..].iter().take(per_task) {
            let mut own = lowest()?;
            for view in views {
                let mut scores = statistics(view)?;
                dispatch!(run.level(), simd => standardise(simd, &mut scores));
                raise(&mut own, &scores);
            }
            let reaching = own.iter().filter(|&&score| score >= own[0] - TOLERANCE).count();
            worst.by_column.push(reaching as f64 / resamples as f64);
            raise(&mut worst.values, &own);
        }
        Ok(worst)
    };
    let mut worst = Scores::exact(lowest()?, TOLERANCE);
    run.fold(
        columns.len().div_ceil(per_task),
        cycles,
        || (),
        of_task,
        |_, some| {
            raise(&mut worst.values, &some.values);
            worst.by_column.extend(some.by_column);
            Ok(())
        },
    )?;
    Ok(worst)
}

/// Raises each of the `highest` to its score, if that is higher.
pub(crate) fn raise(highest: &mut [f64], scores: &[f64]) {
    for (highest, &score) in highest.iter_mut().zip(scores) {
        *highest = if score > *highest { score } else { *highest };
    }
}

/// The third moment sets the scale, so that a column of rare values, whose statistic is seldom
/// large but then very large, does not crowd out the others.
#[simd]
fn standardise<S: Simd>(_: S, values: &mut [f64]) {
    let count = values.len() as f64;
    let mean = ndarray::aview1(values).sum() / count;
    let mut cubes = [0.0; 8];
    for some in values.chunks_mut(8) {
        for (value, cube) in some.iter_mut().zip(&mut cubes) {
            *value -= mean;
            *cube += value.abs().powi(3);
        }
    }
    let scale = (cubes.iter().sum::<f64>() / count).cbrt();
    let factor = if scale > 1e-6 * mean.abs() + 1e-12 { scale.recip() } else { 0.0 };
    values.iter_mut().for_each(|value| *value *= factor);
}

/// [`worst_column`] for units, each of which has a row of features for each column.
pub(crate) fn from_features(columns: &[Vec<Dense>], marks: &Marks, run: Run) -> Result<Scores> {
    let resamples = marks.labels.resamples();
    worst_column(
        columns,
        resamples,
        (columns.len() * (marks.labels.rows() + 50) * resamples) as f64,
        run,
        |features| {
            let scores = features.forms(Units::PLAIN, marks, run.part(0.0))?;
            // In units of the rounding error, so that a column of mere rounding counts as constant.
            let unit = scores.tolerance.max(f64::MIN_POSITIVE);
            let mut values = scores.values;
            values.iter_mut().for_each(|value| *value = *value / unit * 1e-12);
            Ok(values)
        },
    )
}

/// [`worst_column`] for labels on single rows.
pub(crate) fn from_cells(
    columns: &[Vec<Partition>],
    units: &Units,
    marks: &Marks,
    run: Run,
) -> Result<Scores> {
    dispatch!(run.level(), simd => by_counting(simd, columns, units, marks, run))
}

/// Roughly the processor cycles that [`from_cells`] takes.
pub(crate) fn counting_cycles(columns: usize, labels: &Labels) -> f64 {
    (columns * labels.resamples() * (labels.rows() / 128 + 24)) as f64
}

fn by_counting<S: Simd>(
    simd: S,
    columns: &[Vec<Partition>],
    units: &Units,
    marks: &Marks,
    run: Run,
) -> Result<Scores> {
    let labels = &marks.labels;
    let (rows, resamples) = (labels.rows(), labels.resamples());
    let batches = resamples.div_ceil(bits::batch::<S>());
    let by_row = run.part(0.0).map(batches, (rows * batches * 8) as f64, |batch| {
        bits::by_row(simd, labels, batch, run)
    })?;
    let share = marks.count_range.0 as f64 / rows as f64;
    let cycles = counting_cycles(columns.len(), labels);
    let expected = |cell: &[u32]| {
        let of_strata = |centres: &Vec<f64>| cell.iter().map(|&row| centres[row as usize]).sum();
        share * cell.len() as f64 + units.centres.as_ref().map_or(0.0, of_strata)
    };
    worst_column(columns, resamples, cycles, run, |partition| {
        let mut members = Vec::new();
        // Twice the padded rows, as their list grows by doubling, and as much again for the cells.
        let padded = rows + STEP * partition.sizes.len();
        memory::reserve::<u32>("the cells of a column", 4 * padded, run)?;
        let mut cells = Vec::new();
        for cell in partition.cells() {
            let start = members.len();
            members.extend(cell);
            // The row after the last has no labels.
            members.resize(members.len().next_multiple_of(STEP), rows as u32);
            cells.push((start..members.len(), expected(cell)));
        }
        let packs = bits::packs(partition.cells().map(|cell| cell.len() as u64));
        let column = Counting { members, cells, packs, terms: partition.terms() };
        let mut statistics = memory::zeros(STATISTICS, batches * bits::batch::<S>(), run)?;
        for (labels, statistics) in
            by_row.iter().zip(statistics.chunks_exact_mut(bits::batch::<S>()))
        {
            run.check()?;
            column.write(simd, labels, statistics);
        }
        statistics.truncate(resamples);
        Ok(statistics)
    })
}

/// One column, laid out for counting.
struct Counting {
    members: Vec<u32>,
    /// Where each cell's padded members lie, and how many are expected on the first side.
    cells: Vec<(std::ops::Range<usize>, f64)>,
    packs: Vec<bits::Pack>,
    terms: Vec<Term>,
}

impl Counting {
    /// Writes the statistic of each resample in one batch.
    #[simd]
    fn write<S: Simd>(&self, simd: S, labels: &[S::u64s], statistics: &mut [f64]) {
        let zero = S::f64s::splat(simd, 0.0);
        let (mut gaps, mut sums) = ([zero; 64], [zero; 64]);
        for pack in &self.packs {
            let mut matrix = [S::u64s::splat(simd, 0); 64];
            for (cell, planes) in pack {
                bits::count(
                    simd,
                    &self.members[self.cells[*cell].0.clone()],
                    #[inline(always)]
                    |row| labels[row as usize],
                    &mut matrix[planes.clone()],
                );
            }
            bits::transpose::<S>(&mut matrix);
            for (cell, planes) in pack {
                let (expected, term) = (self.cells[*cell].1, self.terms[*cell]);
                let (field, carried) =
                    (bits::Field::new(simd, planes), S::f64s::splat(simd, term.carried));
                for bit in 0..64 {
                    gaps[bit] = gaps[bit].mul_add(carried, field.read(matrix[bit]) - expected);
                    sums[bit] = (gaps[bit] * term.weight).mul_add(gaps[bit], sums[bit]);
                }
            }
        }
        for (sums, statistics) in sums.iter().zip(statistics.chunks_exact_mut(S::f64s::LEN)) {
            sums.store_slice(statistics);
        }
    }
}
