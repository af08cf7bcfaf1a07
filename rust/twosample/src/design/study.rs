//! The design of two samples: independent rows, or groups, strata and pairs.

use super::{Guard, Layout, Units, guards, observed_labels, thinning};
use crate::data::PooledRows;
use crate::exec::{Run, memory};
use crate::{Result, Sample};

pub(crate) struct Design {
    /// The rows on each side, which are one stratum if there is no layout.
    rows: [usize; 2],
    layout: Option<Layout>,
}

impl Design {
    /// All the rows are exchangeable under the null.
    pub fn independent(rows: [usize; 2]) -> Self {
        Self { rows, layout: None }
    }

    /// The design of two sides that errors call `names`.
    pub fn of(sides: [&Sample; 2], names: [&str; 2], paired: bool, run: Run) -> Result<Self> {
        let rows = sides.map(|side| side.rows.nrows());
        Ok(Self { rows, layout: Layout::new(sides, names, paired, run)? })
    }

    /// The design of the rows that a layout lists, which need not be all of them.
    pub fn of_layout(layout: Layout) -> Self {
        let rows_of = |side: usize| layout.stratum_sizes().flat_map(|sizes| sizes[side]).sum();
        Self { rows: [0, 1].map(rows_of), layout: Some(layout) }
    }

    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    /// The pooled rows in the order that the resamplers take them to have.
    pub fn arrange(&self, pooled: PooledRows, run: Run) -> Result<PooledRows> {
        match &self.layout {
            Some(layout) => pooled.select(&layout.order, run),
            None => Ok(pooled),
        }
    }

    /// The units that each stratum has on each side.
    pub fn strata(&self) -> &[[usize; 2]] {
        self.layout().map_or(std::slice::from_ref(&self.rows), |layout| &layout.strata)
    }

    /// The rows that each stratum has on each side.
    pub fn rows_by_stratum(&self, run: Run) -> Result<Vec<[usize; 2]>> {
        let Some(layout) = self.layout() else { return Ok(vec![self.rows]) };
        let rows = layout.stratum_sizes().map(|sides| sides.map(|sizes| sizes.iter().sum()));
        memory::collect("the strata", rows, run)
    }

    /// The units on each side.
    pub fn sizes(&self) -> [usize; 2] {
        self.layout().map_or(self.rows, Layout::sizes)
    }

    pub fn is_grouped(&self) -> bool {
        self.layout().is_some_and(Layout::is_grouped)
    }

    /// Whether permuting the units has an exact level, whatever sets the sizes of groups.
    pub fn is_exact(&self) -> bool {
        !self.layout().is_some_and(Layout::has_uneven_groups)
    }

    /// Whether each arranged row is on the first side.
    pub fn first_rows(&self, run: Run) -> Result<Vec<bool>> {
        self.layout()
            .map_or_else(|| observed_labels(self.strata(), run), |layout| layout.first_rows(run))
    }

    /// Each unit as the mean of its rows, so that all units weigh alike.
    pub fn units(&self, run: Run) -> Result<Units> {
        self.layout().map_or(Ok(Units::default()), |layout| layout.weighted_units(|_| 1.0, run))
    }

    /// The same design with both sides' groups cut down to the same sizes, if they differ.
    pub fn evened(&self, run: Run) -> Result<Option<Self>> {
        let uneven = self.layout().filter(|layout| layout.has_uneven_groups());
        uneven.map(|layout| thinning::thinned(layout, run).map(Self::of_layout)).transpose()
    }

    /// The designs under which a test must reject too, if this one is not exact.
    pub fn guards(&self, run: Run) -> Result<Vec<Guard>> {
        self.layout().map_or(Ok(Vec::new()), |layout| guards::for_uneven_groups(layout, run))
    }
}
