//! The highest and the lowest few rows of a column, as with wrong units; and those of what the other
//! columns leave unexplained of it, as with a broken join.

use std::sync::Arc;

use ndarray::{ArrayView1, aview1};

use super::sets::{SetSearch, Sorting, Sortings, weight_of_size};
use crate::Result;
use crate::encode::{Derived, Fitted};
use crate::engine::Lattice;
use crate::exec::{Run, memory};
use crate::rules::Hint;
use crate::sketch::Tally;
use crate::tuning::tails::{ANCHOR_SHARE, GAP_WEIGHT, GROWTH, SCALE_SHARE, WIDE_GAP};

const WHAT: &str = "the tails of a column";
/// A tail's cells are even on the scale of `log(1 + excess)`: so many to an octave, for so many.
const CELL_BITS: u32 = 3;
const OCTAVES: usize = 16;
const CELLS: usize = OCTAVES << CELL_BITS;
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - CELL_BITS;
/// The excess of the value that sets the scale. It is no round number, so that simple values do not
/// fall on the edge of a cell.
const EXCESS_AT_SCALE: f64 = 2.0371;
/// The values have a spread of about 1, and those this close differ by rounding alone.
const ROUNDING: f64 = 1e-7;
/// Processor cycles for each row, to find a column's quantiles.
const CYCLES_PER_ROW: usize = 15;

pub(super) const EXTREMES: SetSearch = SetSearch {
    name: "Extremes",
    description: "the extremes of a column",
    find: |fitted, _, run| {
        let sources = (0..fitted.derived.standardised.nrows()).map(Source::Number);
        find(fitted, memory::collect(WHAT, sources, run)?, run)
    },
    within_strata: true,
};

pub(super) const RESIDUALS: SetSearch = SetSearch {
    name: "Residuals",
    description: "the rows whose columns do not fit together",
    find: |fitted, _, run| {
        let residuals = (0..fitted.derived.departures.residuals.nrows()).map(Source::Residual);
        let leverage = (fitted.derived.standardised.nrows() > 1).then_some(Source::Leverage);
        find(fitted, residuals.chain(leverage).collect(), run)
    },
    within_strata: true,
};

#[derive(Clone, Copy)]
enum Source {
    Number(usize),
    Residual(usize),
    Leverage,
}

impl Source {
    fn of<'r>(self, rows: &'r Derived) -> ArrayView1<'r, f64> {
        match self {
            Self::Number(index) => rows.standardised.row(index),
            Self::Residual(index) => rows.departures.residuals.row(index),
            Self::Leverage => aview1(&rows.departures.leverage),
        }
    }
}

fn find(fitted: &Fitted, sources: Vec<Source>, run: Run) -> Result<Sortings> {
    let fit = |index: usize| {
        let source = sources[index];
        let mut values = memory::collect(WHAT, source.of(&fitted.derived).iter().copied(), run)?;
        let low = Tail::fit(&mut values);
        values.iter_mut().for_each(|value| *value = -*value);
        Ok(Arc::new(Tails { source, low, high: Tail::fit(&mut values) }) as _)
    };
    run.map(sources.len(), (sources.len() * fitted.derived.rows() * CYCLES_PER_ROW) as f64, fit)
}

/// The cells of the lowest values.
#[derive(Clone, Copy)]
struct Tail {
    anchor: f64,
    scale: f64,
}

impl Tail {
    fn fit(values: &mut [f64]) -> Self {
        let [outer, inner] =
            [SCALE_SHARE, ANCHOR_SHARE].map(|share| (share * values.len() as f64) as usize);
        let anchor = *values.select_nth_unstable_by(inner, f64::total_cmp).1;
        let tail = &mut values[..=inner];
        let at_scale = *tail.select_nth_unstable_by(outer, f64::total_cmp).1;
        let lowest = tail.iter().copied().fold(anchor, f64::min);
        let width =
            [anchor - at_scale, anchor - lowest].into_iter().find(|&width| width > ROUNDING);
        Self { anchor: anchor - ROUNDING, scale: EXCESS_AT_SCALE / width.unwrap_or(1.0) }
    }

    /// Of a value below the anchor. The lowest values come first.
    fn cell(self, value: f64) -> u32 {
        let stretched = 1.0 + (self.anchor - value) * self.scale;
        let steps = (stretched.to_bits() - 1f64.to_bits()) >> DROPPED_BITS;
        (CELLS as u64 - 1).saturating_sub(steps) as u32
    }

    /// The value below which this cell and all the earlier ones lie.
    fn edge(self, cell: usize) -> f64 {
        let steps = (CELLS - 1 - cell) as u64;
        let stretched = f64::from_bits(1f64.to_bits() + (steps << DROPPED_BITS));
        self.anchor - (stretched - 1.0) / self.scale
    }
}

/// The cells of the low tail, and then those of the high one.
struct Tails {
    source: Source,
    low: Tail,
    /// Of the values with their signs changed.
    high: Tail,
}

impl Tally for Tails {
    fn cells(&self) -> usize {
        2 * CELLS
    }

    fn locate(&self, rows: &Derived, run: Run) -> Result<Vec<u32>> {
        let cell = |&value: &f64| match value {
            _ if value < self.low.anchor => self.low.cell(value),
            _ if -value < self.high.anchor => CELLS as u32 + self.high.cell(-value),
            _ => u32::MAX,
        };
        memory::collect(WHAT, self.source.of(rows).iter().map(cell), run)
    }
}

impl Sorting for Tails {
    fn choose(&self, lattice: &mut Lattice) {
        let [low, high] = [0, CELLS].map(|first| nested_tails(lattice, first));
        // Noise in a column shows in both tails of its residual at once.
        if let Source::Residual(_) = self.source {
            for &(node, weight) in &high {
                let gap =
                    |other: &&(usize, f64)| lattice.size(other.0).abs_diff(lattice.size(node));
                if let Some(&(other, _)) = low.iter().min_by_key(gap) {
                    let both = lattice.union(Some(other), node);
                    lattice.scan(both, 2.0 * weight);
                }
            }
        }
    }

    fn choose_for_any_rows(&self, lattice: &mut Lattice) {
        /// The cells that part the rows which are far beyond all others from them: half an octave.
        const APART: usize = 1 << (CELL_BITS - 1);
        for first in [0, CELLS] {
            let empty =
                (first..first + CELLS).take_while(|&cell| lattice.rows_in(cell..cell + 1) == 0);
            let node = lattice.cells(first..first + empty.count().saturating_sub(APART).max(1));
            lattice.scan_anyway(node);
        }
        self.choose(lattice);
    }

    fn hint(&self, cells: &[usize]) -> Option<Hint> {
        let innermost = *cells.iter().max()?;
        Some(match (self.source, innermost.checked_sub(CELLS)) {
            (Source::Number(number), None) => {
                Hint::Tail { number, is_high: false, edge: self.low.edge(innermost) }
            }
            (Source::Number(number), Some(cell)) => {
                Hint::Tail { number, is_high: true, edge: -self.high.edge(cell) }
            }
            (Source::Residual(number), _) => Hint::Misfit { number },
            (Source::Leverage, _) => return None,
        })
    }
}

/// Scans ever longer tails, from the cell `first` on, and returns them with their weights.
///
/// A tail is cut once it has grown by some factor, and wherever empty cells follow. Rows that stand
/// apart from the rest are the likeliest to be a fault, so such a cut has more weight.
fn nested_tails(lattice: &mut Lattice, first: usize) -> Vec<(usize, f64)> {
    let filled =
        Vec::from_iter((first..first + CELLS).filter(|&cell| lattice.rows_in(cell..cell + 1) > 0));
    let (mut tails, mut start) = (Vec::<(usize, f64)>::new(), first);
    for (place, &cell) in filled.iter().enumerate() {
        let (size, before) = (lattice.rows_in(first..cell + 1), lattice.rows_in(first..start));
        let empty = filled.get(place + 1).unwrap_or(&(first + CELLS)) - cell - 1;
        let has_grown = size as f64 >= GROWTH * before as f64;
        if lattice.is_worthwhile(size) && (has_grown || empty > 0) {
            let more = lattice.cells(start..cell + 1);
            let node = lattice.union(tails.last().map(|last| last.0), more);
            let growth = (size - before) as f64 / size as f64;
            let empty_octaves = empty as f64 / f64::from(1 << CELL_BITS);
            let apart = GAP_WEIGHT * empty_octaves.min(WIDE_GAP).powi(2);
            let weight = (growth.min(0.5) + apart) * weight_of_size(size);
            lattice.scan(node, weight);
            tails.push((node, weight));
            start = cell + 1;
        }
    }
    tails
}
