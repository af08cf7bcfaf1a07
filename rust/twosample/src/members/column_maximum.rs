//! The largest of some columns' own statistics, each computed from the column's cells.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, Axis, s};

use super::statistic::if_brief;
use super::{Member, Rows, Statistic};
use crate::design::{Marks, Null, Units, tails};
use crate::encode::{CellMap, Partition, Term};
use crate::engine::{Dense, Scores};
use crate::exec::{Run, memory};
use crate::sketch::BlockSums;
use crate::{Result, engine};

const WHAT: &str = "the features of columns";
/// Processor cycles to bound a column's p-value, for each unit.
const CYCLES_TO_BOUND: usize = 20;

pub(super) struct ColumnMaximum<'a> {
    member: [Member; 1],
    columns: Columns,
    units: &'a Units,
    strata: Vec<[usize; 2]>,
    /// Whether these are the data's own columns, which the result then names.
    names_columns: bool,
}

/// For each column, one entry for each way in which it is looked at.
enum Columns {
    /// Single rows, whose labels are counted in each cell.
    Cells(Vec<Vec<Partition>>),
    /// Groups or blocks, each with a row of centred features.
    Features(Vec<Vec<Dense<'static>>>),
}

impl<'a> ColumnMaximum<'a> {
    pub fn on_rows(
        member: Member,
        partitions: Vec<Vec<Partition>>,
        rows: &Rows<'_, 'a>,
        run: Run,
    ) -> Result<Self> {
        let Null { units, strata, .. } = rows.null;
        let columns = match &units.of_rows {
            None => Columns::Cells(partitions),
            Some(_) => {
                let of_view =
                    |cells: &Partition| features(cells, rows.null, run).map(Dense::Stored);
                let of_column = |views: &Vec<Partition>| views.iter().map(&of_view).collect();
                Columns::Features(partitions.iter().map(of_column).collect::<Result<_>>()?)
            }
        };
        let strata = memory::collect(WHAT, strata.iter().copied(), run)?;
        Ok(Self { member: [member], columns, units, strata, names_columns: false })
    }

    /// Each column comes with the place of its cells' counts in the sketch.
    pub fn on_blocks<'m>(
        member: Member,
        columns: impl Iterator<Item = (&'m CellMap, Range<usize>)>,
        sums: &BlockSums,
        run: Run,
    ) -> Result<Self> {
        let features = |(cell_map, span): (&CellMap, Range<usize>)| {
            let sizes = sums.totals(span.clone()).iter().map(|&size| size as usize).collect();
            let gaps = sums.gaps(span);
            memory::reserve::<f64>(WHAT, gaps.len(), run)?;
            let terms = cell_map.terms(sizes).into_iter();
            Ok(vec![Dense::Stored(Term::features(gaps.to_owned(), terms, run)?)])
        };
        Ok(Self {
            member: [member],
            columns: Columns::Features(columns.map(features).collect::<Result<_>>()?),
            units: Units::PLAIN,
            strata: vec![sums.blocks()],
            names_columns: false,
        })
    }

    pub fn naming_columns(self) -> Self {
        Self { names_columns: true, ..self }
    }

    fn unit_count(&self) -> usize {
        self.strata.as_flattened().iter().sum()
    }

    /// A p-value for one column that has no floor, from the cell or the cut that differs most.
    fn bound(&self, column: usize, run: Run) -> Result<f64> {
        let all = 0..self.unit_count();
        let of_cells = |cells: &Partition| match self.strata[..] {
            [sides] => Ok(bound_by_counts(cells, sides)),
            _ => Ok(self.bound_by_features(&features(
                cells,
                Null::permuting(self.units, &self.strata),
                run,
            )?)),
        };
        let of_features =
            |own: &Dense| self.bound_by_features(&own.of_rows(all.clone()).to_owned());
        let bounds: Vec<f64> = match &self.columns {
            Columns::Cells(columns) => {
                columns[column].iter().map(of_cells).collect::<Result<_>>()?
            }
            Columns::Features(columns) => columns[column].iter().map(of_features).collect(),
        };
        Ok(bounds.len() as f64 * bounds.into_iter().fold(1.0, f64::min))
    }

    fn bound_by_features(&self, features: &Array2<f64>) -> f64 {
        let first = self.strata.iter().flat_map(|&[n1, n2]| (0..n1 + n2).map(move |k| k < n1));
        let strength = |feature: &ArrayView1<f64>| {
            let mean = feature.mean().unwrap_or(0.0);
            let on_first = feature.iter().zip(first.clone()).filter(|&(_, first)| first);
            let surplus: f64 = on_first.map(|(value, _)| value - mean).sum();
            surplus.abs() / feature.std(0.0).max(f64::MIN_POSITIVE)
        };
        let rated = features.columns().into_iter().map(|feature| (strength(&feature), feature));
        rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |(_, strongest)| {
            features.ncols() as f64 * tails::of_sum(&self.strata, &strongest.to_vec())
        })
    }
}

impl Statistic for ColumnMaximum<'_> {
    fn members(&self) -> &[Member] {
        &self.member
    }

    fn serial_cycles(&self, marks: &Marks) -> f64 {
        match &self.columns {
            Columns::Cells(cells) => {
                if_brief(engine::columns::counting_cycles(cells.len(), &marks.labels))
            }
            Columns::Features(_) => 0.0,
        }
    }

    fn names_columns(&self) -> bool {
        self.names_columns
    }

    fn score(&self, marks: &Marks, run: Run) -> Result<Vec<Scores>> {
        let mut scores = match &self.columns {
            Columns::Cells(cells) => engine::columns::from_cells(cells, self.units, marks, run)?,
            Columns::Features(features) => engine::columns::from_features(features, marks, run)?,
        };
        if !self.names_columns {
            scores.by_column.clear();
        }
        // Where no resample reaches a column, the bound takes over. That changes no decision at a
        // level that the resamples can reach, so the p-value is valid at every level.
        let floor = 1.0 / marks.labels.resamples() as f64;
        let lowered = |column: usize| match scores.by_column[column] {
            pvalue if pvalue <= floor && !marks.enumerated => {
                Ok(self.bound(column, run)?.min(pvalue))
            }
            pvalue => Ok(pvalue),
        };
        let at_floor = scores.by_column.iter().filter(|&&pvalue| pvalue <= floor).count();
        let cycles = (at_floor * self.unit_count() * CYCLES_TO_BOUND) as f64;
        scores.by_column = run.part(0.0).map(scores.by_column.len(), cycles, lowered)?;
        let least = scores.by_column.iter().copied().fold(1.0, f64::min);
        if least < floor {
            scores.bound = least * scores.by_column.len() as f64;
        }
        Ok(vec![scores])
    }
}

/// Each unit's features, less their mean in its stratum.
fn features(cells: &Partition, null: Null, run: Run) -> Result<Array2<f64>> {
    let place = |row: usize| (null.units.unit(row), null.units.weight(row));
    let mut features = cells.features_by_unit(null.unit_count(), place, run)?;
    let (mut start, mut pace) = (0, run.pace());
    for [n1, n2] in null.strata {
        let mut own = features.slice_mut(s![start..start + n1 + n2, ..]);
        pace.advance(own.len())?;
        own -= &(own.sum_axis(Axis(0)) / (n1 + n2) as f64);
        start += n1 + n2;
    }
    Ok(features)
}

/// Fisher's exact test at each cut between ordered cells, and in each other cell, with Bonferroni's
/// rule. The first side's rows come first.
fn bound_by_counts(partition: &Partition, sides: [usize; 2]) -> f64 {
    let (mut size, mut count, mut least) = (0, 0, 1f64);
    for (index, cell) in partition.cells().enumerate() {
        if index >= partition.ordered {
            (size, count) = (0, 0);
        }
        size += cell.len();
        count += cell.iter().filter(|&&row| (row as usize) < sides[0]).count();
        least = least.min(tails::of_count(sides, size, count));
    }
    partition.sizes.len() as f64 * least
}
