//! How much each column differs by itself, from 0 to 1: the Kolmogorov-Smirnov distance for numbers,
//! and the total variation distance for categories.
//!
//! Both come from surpluses: a value's share of one side, less its share of the other.
//!
//! Chance gives every category some surplus, and over many categories these add up to a large
//! distance between samples that are alike. So beyond the commonest few, a row counts only as far as
//! the other rows of its category lean its way. Between like sides that is 0 on average, and in a
//! category that clearly leans it is the whole surplus.

use std::iter::repeat_n;

use crate::Result;
use crate::data::Schema;
use crate::design::{Design, Layout};
use crate::encode::{Encoded, Partition, commonest};
use crate::exec::{Run, memory};
use crate::result::ColumnEffects;
use crate::sketch::{BlockSums, ColumnCells, Recorded};
use crate::tuning::cells::FACE_VALUE_CATEGORIES;

const WHAT: &str = "the effects of columns";

/// From all the rows, as the design arranges them.
///
/// The surpluses are those within each stratum, averaged with Mantel and Haenszel's weights.
pub(crate) fn of_rows(encoded: &Encoded, design: &Design, run: Run) -> Result<ColumnEffects> {
    let strata = design.rows_by_stratum(run)?;
    let weight = |&[n1, n2]: &[usize; 2]| n1 as f64 * n2 as f64 / (n1 + n2) as f64;
    let total: f64 = strata.iter().map(weight).sum();
    let shares = strata.iter().flat_map(|stratum @ &[n1, n2]| {
        let own = weight(stratum) / total;
        repeat_n(own / n1 as f64, n1).chain(repeat_n(-own / n2 as f64, n2))
    });
    let shares = memory::collect(WHAT, shares, run)?;
    let surplus = |rows: &[u32]| rows.iter().map(|&row| shares[row as usize]).sum();
    let effects = encoded.each_column(run, |_, column| {
        Ok(if column.categorical {
            of_categories(&column.partition(run)?, &shares, design.layout(), run)?
        } else {
            kolmogorov_smirnov(column.present_ties().map(surplus))
        })
    })?;
    Ok(ColumnEffects { schema: encoded.coordinates.schema.clone(), effects })
}

/// The total variation distance, from each row's signed share of its side.
fn of_categories(
    partition: &Partition,
    shares: &[f64],
    layout: Option<&Layout>,
    run: Run,
) -> Result<f64> {
    // The rows of a group or of a pair are no evidence for each other.
    let cluster = |row: u32| match layout {
        Some(layout) => layout.units[row as usize] / (1 + usize::from(layout.paired)),
        None => row as usize,
    };
    let mut distance = TotalVariation::new(&partition.sizes);
    let (mut sorted, mut parts, mut pace) = (Vec::new(), Vec::new(), run.pace());
    for rows in partition.cells() {
        pace.advance(rows.len())?;
        let surplus = |rows: &[u32]| rows.iter().map(|&row| shares[row as usize]).sum();
        if distance.is_common(rows.len()) {
            distance.add_common(surplus(rows));
            continue;
        }
        sorted.clear();
        parts.clear();
        if rows.len() > sorted.capacity().min(parts.capacity()) {
            memory::grow(WHAT, &mut sorted, rows.len(), run)?;
            memory::grow(WHAT, &mut parts, rows.len(), run)?;
        }
        sorted.extend(rows);
        sorted.sort_unstable();
        let clusters = sorted.chunk_by(|&a, &b| cluster(a) == cluster(b));
        parts.extend(clusters.map(|rows| Part { surplus: surplus(rows), copies: 1.0 }));
        distance.add_rare(&parts);
    }
    Ok(distance.total())
}

/// The same, from the rows that each of two `sides` has in each cell.
fn of_counts(counts: &[[usize; 2]], sides: [usize; 2]) -> f64 {
    let sides = sides.map(|rows| rows as f64);
    let sizes = Vec::from_iter(counts.iter().map(|[first, second]| first + second));
    let mut distance = TotalVariation::new(&sizes);
    for (count, &size) in counts.iter().zip(&sizes) {
        let [first, second] = count.map(|rows| rows as f64);
        if distance.is_common(size) {
            distance.add_common(first / sides[0] - second / sides[1]);
        } else {
            distance.add_rare(&[
                Part { surplus: 1.0 / sides[0], copies: first },
                Part { surplus: -1.0 / sides[1], copies: second },
            ]);
        }
    }
    distance.total()
}

/// From a sketch, as far as its cells show them.
pub(crate) fn of_cells(
    schema: &Schema,
    cells: &Recorded<ColumnCells>,
    sums: &BlockSums,
) -> ColumnEffects {
    let effects = cells.each().map(|(cell_map, span)| {
        if cell_map.is_ordered() {
            let present = span.start..span.end - 1;
            kolmogorov_smirnov(sums.observed(present).into_iter())
        } else {
            of_counts(&sums.counts(span), sums.sides)
        }
    });
    ColumnEffects { schema: schema.clone(), effects: effects.collect() }
}

/// From the surpluses of the values in order. Missing values count at the end where they show more.
fn kolmogorov_smirnov(surpluses: impl Iterator<Item = f64>) -> f64 {
    let (mut gap, mut low, mut high) = (0.0, 0f64, 0f64);
    for surplus in surpluses {
        gap += surplus;
        (low, high) = (low.min(gap), high.max(gap));
    }
    // What is left of the gap is the surplus of missing values, with its sign changed.
    let extremes = [low, high, low - gap, high - gap];
    extremes.into_iter().map(f64::abs).fold(0.0, f64::max).min(1.0)
}

/// What one independent row, group or pair adds to a category's surplus, and how many do so.
struct Part {
    surplus: f64,
    copies: f64,
}

/// Half the sum of the categories' absolute surpluses, less what chance gives the rare ones.
#[derive(Default)]
struct TotalVariation {
    /// The least rows of a category that is taken at face value.
    common_size: usize,
    of_common: f64,
    of_rare: f64,
    /// The surplus of all the rare categories as one, which is the least that they can differ by.
    rare_surplus: f64,
}

impl TotalVariation {
    fn new(sizes: &[usize]) -> Self {
        let common = commonest(sizes, FACE_VALUE_CATEGORIES).into_iter().map(|cell| sizes[cell]);
        Self { common_size: common.min().unwrap_or(usize::MAX), ..Self::default() }
    }

    fn is_common(&self, size: usize) -> bool {
        size >= self.common_size
    }

    fn add_common(&mut self, surplus: f64) {
        self.of_common += surplus.abs();
    }

    /// Each part takes its sign from the others: in full, if they lean by a standard error or more.
    fn add_rare(&mut self, parts: &[Part]) {
        let surplus: f64 = parts.iter().map(|part| part.copies * part.surplus).sum();
        let variance: f64 = parts.iter().map(|part| part.copies * part.surplus.powi(2)).sum();
        for part in parts {
            let others = surplus - part.surplus;
            let error = (variance - part.surplus.powi(2)).max(f64::MIN_POSITIVE).sqrt();
            self.of_rare += part.copies * part.surplus * (others / error).clamp(-1.0, 1.0);
        }
        self.rare_surplus += surplus;
    }

    fn total(&self) -> f64 {
        ((self.of_common + self.of_rare.max(self.rare_surplus.abs())) / 2.0).min(1.0)
    }
}
