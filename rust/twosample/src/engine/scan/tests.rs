//! Scans against plain loops over the rows.

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

use super::*;
use crate::design::{Units, tails};
use crate::engine::tests::permutations;
use crate::{Options, SimdLevel};

const CELLS: usize = 12;

/// Cells of very unequal sizes, and every run of them from the first.
fn nested_sets(cells: &[u32], run: Run) -> Result<Sets> {
    let mut sets = Sets::of_cells(cells, CELLS, 1..cells.len(), run)?;
    let mut so_far = None;
    for cell in 0..CELLS {
        let own = sets.lattice.cells(cell..cell + 1);
        let node = *so_far.insert(sets.lattice.union(so_far, own));
        sets.lattice.scan(node, (cell + 1) as f64);
    }
    Ok(sets)
}

fn random_cells(rows: usize) -> Vec<u32> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..rows).map(|_| (rng.random::<f64>().powf(0.4) * (CELLS + 1) as f64) as u32).collect()
}

/// The scan's statistic, where a count's variance is `inflation` times the engine's for single rows.
fn plainly(
    cells: &[u32],
    sizes: [usize; 2],
    is_first: impl Fn(usize) -> bool,
    inflation: f64,
) -> f64 {
    let (rows, chance) = (cells.len() as f64, sizes[0] as f64 / cells.len() as f64);
    let members = |last: u32| Vec::from_iter((0..cells.len()).filter(|&row| cells[row] <= last));
    let sets = Vec::from_iter((0..CELLS as u32).filter(|&last| !members(last).is_empty()));
    let total: f64 = sets.iter().map(|&last| f64::from(last + 1)).sum();
    let term = |&last: &u32| {
        let (size, weight) = (members(last).len() as f64, f64::from(last + 1) / total);
        let count = members(last).into_iter().filter(|&row| is_first(row)).count() as f64;
        let variance = size * chance * (1.0 - chance) * (1.0 - size / rows) * inflation;
        let passes = (count - size * chance).powi(2) > threshold(weight) * variance;
        let odds = Binomial::matching(size, size * chance, variance).odds(count / size);
        if passes { weight * odds } else { 0.0 }
    };
    sets.iter().map(term).sum::<f64>().ln_1p()
}

#[test]
fn rows_and_units_are_scanned_as_a_plain_loop_does() -> Result<()> {
    for sizes in [[40, 37], [9, 700], [333, 400]] {
        let rows = sizes[0] + sizes[1];
        let cells = random_cells(rows);
        let as_groups = Units { of_rows: Some(Vec::from_iter(0..rows)), ..Units::default() };
        let ways = [(Units::PLAIN, 1.0), (&as_groups, rows as f64 / (rows - 1) as f64)];
        for (level, (units, inflation)) in
            SimdLevel::available().into_iter().flat_map(|level| ways.map(|way| (level, way)))
        {
            Options::default().simd(level).seed(1).run(|run| {
                let (marks, strata) = (permutations(sizes, 600, run)?, [sizes]);
                let scan = Scan::new(
                    vec![nested_sets(&cells, run)?],
                    Null::permuting(units, &strata),
                    run,
                )?;
                let found = scan.expect("there are sets").scores(&marks, run)?.values;
                assert!(found.iter().filter(|&&value| value > 0.0).count() > 100);
                for (resample, found) in found.into_iter().enumerate() {
                    let wanted =
                        plainly(&cells, sizes, |row| marks.labels.get(row, resample), inflation);
                    assert!((found - wanted).abs() < 2e-3, "{sizes:?}: {found} and {wanted}");
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}

#[test]
fn the_odds_are_within_a_factor_of_fishers() {
    for ([n1, n2], size, count) in
        [([1000, 1000], 15, 15), ([1000, 1000], 200, 130), ([50, 2000], 20, 5), ([300, 900], 80, 5)]
    {
        let (rows, chance) = ((n1 + n2) as f64, n1 as f64 / (n1 + n2) as f64);
        let mean = size as f64 * chance;
        let law = Binomial::matching(
            size as f64,
            mean,
            mean * (1.0 - chance) * (1.0 - size as f64 / rows),
        );
        let ratio = law.odds(count as f64 / size as f64) * tails::of_count([n1, n2], size, count);
        assert!((0.5..2.0).contains(&ratio), "{size}: {ratio}");
    }
}

#[test]
fn the_bound_from_tallies_holds_at_every_level() -> Result<()> {
    const RESAMPLES: usize = 20_000;
    let (sizes, cells) = ([30, 60], random_cells(90));
    Options::default().seed(1).run(|run| {
        let labels = permutations(sizes, RESAMPLES, run)?.labels;
        let mut bounds = Vec::new();
        for resample in 1..=RESAMPLES {
            let mut first = [0.0; CELLS + 1];
            (0..90)
                .filter(|&row| labels.get(row, resample))
                .for_each(|row| first[cells[row] as usize] += 1.0);
            let mut tables = [(nested_sets(&cells, run)?.lattice, &first[..CELLS])];
            bounds.extend(bound_from_tallies(&mut tables, sizes, run)?);
        }
        for level in [0.002, 0.01, 0.05, 0.2] {
            let expected = level * RESAMPLES as f64;
            let found = bounds.iter().filter(|&&bound| bound <= level).count() as f64;
            assert!(
                (expected / 4.0..expected + 4.0 * expected.sqrt()).contains(&found),
                "{level}: {found}"
            );
        }
        Ok(())
    })
}
