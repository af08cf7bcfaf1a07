//! The credal tests' parts against brute force.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, s};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::design::{Count, random_signs};
use crate::engine::Sources;

/// The least squared distance over all faces, each solved by Gram-Schmidt on the points themselves.
fn distance_by_faces(points: &Array2<f64>, count_a: usize) -> f64 {
    let mut least = f64::INFINITY;
    'faces: for face in 0..1usize << points.nrows() {
        let (a, b): (Vec<_>, Vec<_>) =
            (0..points.nrows()).filter(|k| face >> k & 1 == 1).partition(|&k| k < count_a);
        let (Some(&first), Some(&second)) = (a.first(), b.first()) else { continue };
        let unit = |k: usize| Array1::from_shape_fn(points.nrows(), |i| f64::from(i == k));
        let mut signed = unit(first) - unit(second);
        let mut done: Vec<Array1<f64>> = Vec::new();
        for mut edge in a[1..]
            .iter()
            .map(|&k| unit(k) - unit(first))
            .chain(b[1..].iter().map(|&k| unit(k) - unit(second)))
        {
            let inner = |x: &Array1<f64>, y: &Array1<f64>| x.dot(points).dot(&y.dot(points));
            for earlier in &done {
                edge = &edge - inner(&edge, earlier) / inner(earlier, earlier) * earlier;
            }
            if inner(&edge, &edge) < 1e-20 {
                continue 'faces;
            }
            signed = &signed - inner(&signed, &edge) / inner(&edge, &edge) * &edge;
            done.push(edge);
        }
        if signed
            .iter()
            .enumerate()
            .all(|(k, &w)| if k < count_a { w >= -1e-12 } else { w <= 1e-12 })
        {
            least = least.min(signed.dot(points).pow2().sum());
        }
    }
    least
}

#[test]
fn alignment_matches_a_search_of_every_face() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for case in 0..600 {
        let (count, dimension) = (rng.random_range(2..9), rng.random_range(1..7));
        let count_a = rng.random_range(1..count);
        let mut points = Array2::from_shape_simple_fn((count, dimension), || rng.random::<f64>());
        points.slice_mut(s![..count_a, 0]).mapv_inplace(|x| x + f64::from(case % 2) * 0.5);
        // Repeat a source, or make one a mixture of two, exactly or nearly.
        let [i, j, k] = [(); 3].map(|()| rng.random_range(0..count));
        let blend = [1.0, 0.5, 1.0 - 1e-7][case as usize % 3];
        let dependent = blend * &points.row(j) + (1.0 - blend) * &points.row(k);
        points.row_mut(i).assign(&dependent);

        let found = align(points.dot(&points.t()).view(), count_a).unwrap();
        let signed: Array1<f64> =
            found.weights_a.iter().copied().chain(found.weights_b.iter().map(|w| -w)).collect();
        let least = distance_by_faces(&points, count_a);
        assert!(
            (found.weights_a.iter().sum::<f64>() - 1.0).abs() < 1e-12 && signed.sum().abs() < 1e-12
        );
        assert!((signed.dot(&points).pow2().sum() - found.objective).abs() < 1e-12);
        assert!((found.objective - least).abs() < 1e-10, "case {case}: {found:?} against {least}");
        assert!(
            found.objective - found.gap <= least + 1e-12 && found.gap < 1e-8,
            "case {case}: {found:?}"
        );
    }
}

/// Sources of the given sizes in the plane, with random centres and spreads.
fn pooled(
    sizes: &[usize],
    count_a: usize,
    rng: &mut ChaCha8Rng,
    run: Run,
) -> Result<(Roster, SourceKernels)> {
    let source = |&size: &usize| {
        let (centre, spread) = (3.0 * rng.random::<f64>(), 10f64.powf(rng.random_range(-1.5..0.5)));
        Array2::from_shape_simple_fn((size, 2), || centre + spread * rng.random::<f64>())
    };
    let sources: Vec<_> = sizes.iter().map(source).collect();
    let parts: Vec<_> = sources.iter().map(|source| ("a source", source.view())).collect();
    let [a, b] =
        [&parts[..count_a], &parts[count_a..]].map(|side| CredalSet::named(side.iter().copied()));
    let (roster, pooled) = (Roster::new(&a, &b), PooledRows::of_numbers(&parts, run)?);
    let kernels = SourceKernels::new(&pooled, &roster, None, family::PROFILE_BANDWIDTHS, run)?;
    Ok((roster, kernels))
}

const RESAMPLES: usize = 3;

#[test]
fn sums_by_source_match_dense_matrices() {
    Options::default()
        .seed(0)
        .run(|run| {
            let (_, pooled) = pooled(&[5, 128, 150], 1, &mut ChaCha8Rng::seed_from_u64(0), run)?;
            let (sources, points) = Sources::gather(&pooled.points, &pooled.rows, run)?;
            let kernel = pooled.pairwise(&Arc::new(points), run)?.remove(2);
            let margins = sources.margins(&[&kernel], run)?;
            let signs = random_signs(sources.rows(), RESAMPLES, run)?;
            let noise = sources.fluctuations(&[&kernel], &margins, &signs, run)?.remove(0);
            let rows = pooled.points.rows(0..283, run)?;
            let whole = crate::gram(
                rows.view(),
                None,
                pooled.members[2].kernel.unscaled(),
                &Options::default(),
            )?;

            for (s, t) in [(0, 0), (0, 1), (1, 1), (0, 2), (2, 2)] {
                let mut block =
                    whole.select(Axis(0), &pooled.rows[s]).select(Axis(1), &pooled.rows[t]);
                let (n, m) = (block.nrows() as f64, block.ncols() as f64);
                assert!(
                    (sources.products(&margins[0], false)[(s, t)] - block.sum() / (n * m)).abs()
                        < 1e-13
                );
                if s == t {
                    block.diag_mut().fill(0.0);
                }
                let (across, down, total) =
                    (block.sum_axis(Axis(1)), block.sum_axis(Axis(0)), block.sum());
                let centred = Array2::from_shape_fn(block.dim(), |(i, j)| match (s == t, i == j) {
                    (true, true) => 0.0,
                    (true, false) => {
                        let offset =
                            (across[i] + down[j]) / (n - 2.0) - total / ((n - 1.0) * (n - 2.0));
                        (block[(i, j)] - offset) / (n * ((n - 1.0) * (n - 3.0)).sqrt())
                    }
                    _ => {
                        (block[(i, j)] - across[i] / m - down[j] / n + total / (n * m))
                            / (n * m * (n - 1.0) * (m - 1.0)).sqrt()
                    }
                });
                let variance = centred.pow2().sum();
                assert!((noise.variances[(t, s)] / variance - 1.0).abs() < 1e-5);
                let signs = |source: usize, len| {
                    Array1::from_shape_fn(len, |row| signs.get(128 * source + row, 2))
                };
                let form = signs(s, block.nrows()).dot(&centred).dot(&signs(t, block.ncols()));
                assert!(
                    (noise.forms[(Sources::pair(s, t), 2)] - form).abs() < 1e-4 * variance.sqrt()
                );
            }
            Ok(())
        })
        .unwrap();
}

#[test]
fn the_search_does_as_well_as_a_fine_grid() {
    const STEPS: usize = 60;
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    Options::default()
        .seed(0)
        .run(|run| {
            for case in 0..300 {
                let (count_a, sizes) = (1 + case % 2, [(); 4].map(|()| rng.random_range(4..40)));
                let (roster, kernels) = pooled(&sizes, count_a, &mut rng, run)?;
                let question =
                    roster.questions(Hypothesis::Plausibility, Method::Profile).remove(0);
                let count = Count {
                    tests: 1,
                    rows: roster.rows(),
                    resamples: RESAMPLES,
                    enumerated: false,
                    relabellings: f64::INFINITY,
                };
                let test = ProfileTest::new(&kernels, count, run)?;
                let landscape = test.landscape(&question);
                let mixtures = test.test(&question, 0.05, run)?.mixtures.unwrap();
                let found = landscape.height(
                    &mixtures.a.iter().chain(&mixtures.b).map(|part| part.weight).collect(),
                );
                let shares = || (0..=STEPS).map(|k| k as f64 / STEPS as f64);
                let grid = shares().flat_map(|u| {
                    shares().map(move |v| {
                        if count_a == 1 {
                            [1.0, u, (1.0 - u) * v, (1.0 - u) * (1.0 - v)]
                        } else {
                            [u, 1.0 - u, v, 1.0 - v]
                        }
                    })
                });
                let least = grid
                    .map(|weights| landscape.height(&weights.to_vec().into()))
                    .fold(f64::INFINITY, f64::min);
                assert!(found <= least + 0.01, "case {case}: {found} against {least}");
            }
            Ok(())
        })
        .unwrap();
}
