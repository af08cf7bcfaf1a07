//! The engine against plain loops, at every SIMD level that this machine has.

use std::sync::Arc;

use ndarray::Array2;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::data::{Points, PooledRows};
use crate::design::{Permutation, Resampler, Rule};
use crate::kernels::Formulas;
use crate::{Kernel, Options, SimdLevel};

/// So many random permutations, after the observed labels.
pub(super) fn permutations(sizes: [usize; 2], count: usize, run: Run) -> Result<Marks> {
    let strata = [sizes];
    let null = Permutation::new(&strata, 1, Rule { resamples: count.into(), ..Rule::default() })?;
    null.marks(0..null.count().resamples, run)
}

fn data(rows: usize, columns: usize, seed: u64, shape: fn(f64) -> f64) -> Array2<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || shape(rng.random()))
}

pub(super) fn pooled(z: &Array2<f64>, run: Run) -> Result<Arc<Points>> {
    Ok(PooledRows::of_numbers(&[("z", z.view())], run)?.points)
}

fn squared_distance(z: &Array2<f64>, i: usize, j: usize) -> f64 {
    z.row(i).iter().zip(z.row(j)).map(|(x, y)| (x - y).powi(2)).sum()
}

fn forms(
    z: &Array2<f64>,
    kernel: &Kernel,
    marks: &Marks,
    precision: Precision,
    run: Run,
) -> Result<Scores> {
    let points = pooled(z, run)?;
    let evaluator = Evaluator::Pairwise(Formulas::new(&points, &points).pairwise(kernel, run)?);
    Ok(table(&[&evaluator], &Units::default(), marks, precision, run)?.remove(0))
}

const SHAPES: [fn(f64) -> f64; 4] = [
    |u| u,
    |u| f64::from(u < 0.3),
    |u| (3.0 * u).floor() / 10.0,
    |u| (std::f64::consts::PI * u).tan(),
];

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn forms_match_a_plain_loop(n1 in 2usize..200, n2 in 2usize..200, columns in 1usize..300, seed: u64) {
        let z = data(n1 + n2, columns, seed, SHAPES[0]);
        let bandwidth = (columns as f64).sqrt() / 3.0;
        let matrix = Array2::from_shape_fn((n1 + n2, n1 + n2), |(i, j)| {
            f64::from(i != j) * (-squared_distance(&z, i, j) / (2.0 * bandwidth * bandwidth)).exp()
        });
        for level in SimdLevel::available() {
            Options::default().simd(level).seed(seed).run(|run| {
                let marks = permutations([n1, n2], 9, run)?;
                for (precision, within) in [(Precision::Double, 1e-13), (Precision::Single, 1e-7)] {
                    let found = forms(&z, &Kernel::Gaussian(bandwidth.into()), &marks, precision, run)?;
                    for (b, value) in found.values.iter().enumerate() {
                        let weight = |(i, j)| match (marks.labels.get(i, b), marks.labels.get(j, b)) {
                            (true, true) => 1.0 / (n1 * (n1 - 1)) as f64,
                            (false, false) => 1.0 / (n2 * (n2 - 1)) as f64,
                            _ => -1.0 / (n1 * n2) as f64,
                        };
                        let plain: f64 = matrix.indexed_iter().map(|(at, k)| k * weight(at)).sum();
                        assert!((value - plain).abs() < within, "{}: {value} {plain}", level.name());
                    }
                }
                Ok(())
            })?;
        }
    }

    #[test]
    fn the_median_matches_a_full_sort(rows in 2usize..500, columns in 1usize..4, shape in 0..SHAPES.len(), seed: u64) {
        let z = data(rows, columns, seed, SHAPES[shape]);
        let pairs = (0..rows).flat_map(|i| (0..i).map(move |j| (i, j)));
        let mut sorted: Vec<f64> = pairs.map(|(i, j)| squared_distance(&z, i, j)).filter(|&d| d > 0.0).collect();
        sorted.sort_by(f64::total_cmp);

        for level in SimdLevel::available() {
            let found = Options::default().simd(level).run(|run| {
                let points = pooled(&z, run)?;
                positive_median(&Distances::new(&points, &points, Metric::SquaredEuclidean), run)
            })?;
            prop_assert_eq!(found.is_none(), sorted.is_empty());
            for (found, rank) in found.into_iter().flatten().zip([sorted.len().saturating_sub(1) / 2, sorted.len() / 2]) {
                prop_assert!((found / sorted[rank] - 1.0).abs() < 1e-14);
            }
        }
    }
}

#[test]
fn float32_sums_stay_well_inside_their_error_bound() {
    let kernels = [0.02, 1.0, 300.0].map(|h| Kernel::Gaussian(h.into()));
    let kernels = kernels
        .into_iter()
        .chain([Kernel::Energy { exponent: 1.0 }, Kernel::Polynomial { degree: 3, offset: 1.0 }]);
    for kernel in kernels {
        for (sizes, shape) in [[150, 150], [3, 700], [900, 400], [1500, 1500]]
            .into_iter()
            .flat_map(|n| SHAPES.map(|s| (n, s)))
        {
            let mut z = data(sizes[0] + sizes[1], 1, 0, shape);
            for sorted in [false, true] {
                if sorted {
                    z.as_slice_mut().unwrap().sort_by(f64::total_cmp);
                }
                let [single, double] = Options::default()
                    .seed(0)
                    .run(|run| {
                        let marks = permutations(sizes, 199, run)?;
                        Ok([Precision::Single, Precision::Double]
                            .map(|p| forms(&z, &kernel, &marks, p, run).unwrap()))
                    })
                    .unwrap();
                let worst = single
                    .values
                    .iter()
                    .zip(&double.values)
                    .map(|(a, b)| (a - b).abs())
                    .fold(0.0, f64::max);
                let bound = single.error / 4.0 + single.tolerance;
                assert!(
                    worst <= bound,
                    "{kernel} {sizes:?} sorted {sorted}: {worst:e} > {bound:e}"
                );
            }
        }
    }
}

#[test]
fn the_nearest_rows_are_those_that_sorting_finds() -> Result<()> {
    // Whole numbers make every distance exact, and many of them tie.
    for (rows, count) in [(20, 8), (700, 64), (5000, 5)] {
        let points = data(3, rows, 0, |u| (20.0 * u).floor()).mapv(|value| value as f32);
        let handicaps = Vec::from_iter((0..rows).map(|row| (row % 3) as f32));
        let centres = points.slice(ndarray::s![.., ..rows.min(70)]);
        let found = Options::default().run(|run| {
            Candidates::new(points.view(), &handicaps, run)?.nearest(centres, count, run)
        })?;
        for (centre, found) in centres.columns().into_iter().zip(found.chunks(count)) {
            let mut wanted = Vec::from_iter(0..rows);
            wanted.sort_by_key(|&row| {
                ((&points.column(row) - &centre).pow2().sum() + handicaps[row]) as u32
            });
            assert!(found.iter().map(|own| own.place()).eq(wanted.into_iter().take(count)));
        }
    }
    Ok(())
}

#[test]
fn a_strip_gives_each_sums_standard_score_over_all_the_splits() -> Result<()> {
    let (strata, features) = ([[3, 4], [0, 2], [5, 2]], data(3, 16, 1, |u| u.powi(-1)));
    for level in SimdLevel::available() {
        Options::default().simd(level).run(|run| {
            let splits = Permutation::new(&strata, 1, Rule::default())?;
            let labels = splits.marks(0..splits.count().resamples, run)?.labels;
            let mut strip = strips::Strip::new(16, run)?;
            for feature in features.rows() {
                strip.push(
                    &mut feature.to_vec(),
                    crate::design::Null::permuting(Units::PLAIN, &strata),
                );
            }
            let chosen = Array2::from_shape_fn((labels.resamples(), 16), |(b, row)| {
                f64::from(labels.get(row, b))
            });
            let (sums, over_splits) = (chosen.dot(&features.t()), ndarray::Axis(0));
            let wanted =
                (&sums - sums.mean_axis(over_splits).unwrap()) / sums.std_axis(over_splits, 0.0);
            let skews = wanted.powi(3).mean_axis(over_splits).unwrap();
            assert!(skews.iter().zip(strip.skews).all(|(a, b)| (a - f64::from(b)).abs() < 1e-4));
            strip.each_resample(&labels, run, |resample, scores| {
                assert!(
                    wanted
                        .row(resample)
                        .iter()
                        .zip(scores)
                        .all(|(a, b)| (a - f64::from(b)).abs() < 1e-4)
                );
            })
        })?;
    }
    Ok(())
}
