//! A scan with no resampling, for a sketch, which keeps only each side's count in each cell.

use std::collections::HashMap;

use super::lattice::WHAT;
use super::standouts::{Standout, strongest};
use super::{Lattice, normalise, threshold};
use crate::Result;
use crate::design::{Sums, tails};
use crate::exec::{Run, memory};

/// Fisher's exact test of each set, with Bonferroni's rule. Each lattice comes with the first side's
/// count in each of its cells. `None` if there is no set to scan.
pub(crate) fn bound_from_tallies(
    tables: &mut [(Lattice, &[f64])],
    sides: [usize; 2],
    run: Run,
) -> Result<Option<f64>> {
    normalise(&mut Vec::from_iter(tables.iter_mut().map(|(lattice, _)| lattice)));
    let rows = sides[0] as f64 + sides[1] as f64;
    let (chance, mut bound) = (sides[0] as f64 / rows, 1f64);
    for (lattice, first) in &*tables {
        run.check()?;
        let counts = node_counts(lattice, first, run)?;
        for &(node, weight) in &lattice.scanned {
            let (size, count) = (lattice.size(node), counts[node]);
            let variance = size as f64 * chance * (1.0 - chance) * (1.0 - size as f64 / rows);
            // Passing over a set can only raise the bound.
            if (count as f64 - size as f64 * chance).powi(2) > threshold(weight) * variance {
                bound = bound.min(tails::of_count(sides, size, count) / weight);
            }
        }
    }
    if bound < 1.0 {
        bound = bound.min(summed_chances(tables, sides, bound, run)?);
    }
    Ok(tables.iter().any(|(lattice, _)| !lattice.is_empty()).then_some(bound))
}

/// At most so many sets, the strongest first, from tables whose bound is known.
pub(crate) fn standouts_of_tallies(
    tables: &[(Lattice, &[f64])],
    sides: [usize; 2],
    most: usize,
    run: Run,
) -> Result<Vec<Standout>> {
    let chance = sides[1] as f64 / (sides[0] + sides[1]) as f64;
    let mut found = Vec::new();
    for (table, (lattice, first)) in tables.iter().enumerate() {
        run.check()?;
        let each = node_counts(lattice, first, run)?.into_iter().zip(&lattice.sizes);
        let sums = each.map(|(first, size)| Sums::of_counts([first, size - first], chance));
        let sums = memory::collect(WHAT, sums, run)?;
        found.extend(lattice.standouts(table, &sums, Sums::of_counts(sides, chance)));
    }
    Ok(strongest(found, most))
}

/// The first side's count in each node, from that in each cell.
fn node_counts(lattice: &Lattice, first: &[f64], run: Run) -> Result<Vec<usize>> {
    lattice.counts(first.iter().map(|&count| count as usize), run)
}

/// The sum over the sets of the chance of a p-value as low as `bound` times the weight. Bonferroni's
/// rule takes each chance to be that product, which small sets cannot come near.
fn summed_chances(
    tables: &[(Lattice, &[f64])],
    sides: [usize; 2],
    bound: f64,
    run: Run,
) -> Result<f64> {
    /// Larger sets have so many counts that the product is near enough.
    const SMALL: usize = 64;
    /// The strongest set must reach its own level, however that is rounded.
    const ROUNDING: f64 = 1.0 + 1e-9;
    let mut total = 0.0;
    for (lattice, _) in tables {
        run.check()?;
        let mut known = HashMap::new();
        for &(node, weight) in &lattice.scanned {
            let (size, level) = (lattice.size(node), bound * weight * ROUNDING);
            let exactly = || tails::chance_of_reaching(sides, size, level);
            total += if size > SMALL {
                level
            } else {
                *known.entry((size, level.to_bits())).or_insert_with(exactly)
            };
        }
    }
    Ok(total)
}
