//! A random draw from all the rows, to which a sketch's features are fitted.

use std::ops::Range;
use std::sync::Arc;

use rand::seq::index;

use super::{ColumnCells, Features, Ladder, Recorded, Tally};
use crate::data::TILE;
use crate::encode::{Encoder, Fitted, Resolution, Views};
use crate::exec::Run;
use crate::{Bandwidth, Kernel, Result, Scaling};

/// The pilot's rows, and the features that members have asked for so far.
pub(crate) struct Pilot<'p> {
    pub fitted: Fitted<'p>,
    /// The number of rows that it was drawn from.
    pub all_rows: usize,
    pub(super) encoder: Arc<Encoder>,
    /// The rows at which kernels are evaluated.
    landmarks: Vec<usize>,
    pub(super) recorded: Vec<Recorded<dyn Features>>,
    pub(super) tallies: Vec<Recorded<dyn Tally>>,
    column_cells: Recorded<ColumnCells>,
    ladders: Vec<(Kernel, Scaling, Recorded<Ladder>)>,
}

impl<'p> Pilot<'p> {
    pub fn new(views: &'p Views, all_rows: usize, run: Run) -> Result<Self> {
        let fitted = Fitted::new(views, run)?;
        let encoder = Arc::new(views.encoded().encoder(Resolution::Coarse, run)?);
        let rows = fitted.derived.rows();
        let drawn = index::sample(&mut run.rng(0), rows, TILE.min(rows)).into_vec();
        // A pilot with too few rows repeats them, which changes no kernel's approximation.
        let landmarks = drawn.into_iter().cycle().take(TILE).collect();
        let mut recorded = Vec::new();
        let column_cells = append(&mut recorded, ColumnCells(encoder.clone()));
        let (tallies, ladders) = (Vec::new(), Vec::new());
        Ok(Self { fitted, all_rows, encoder, landmarks, recorded, tallies, column_cells, ladders })
    }

    pub fn views(&self) -> &Views {
        self.fitted.views
    }

    /// Has these features recorded of every row.
    pub fn record<F: Features + 'static>(&mut self, features: F) -> Recorded<F> {
        append(&mut self.recorded, features)
    }

    /// Has each side's rows counted in these cells, and returns where the counts will lie.
    pub fn tally(&mut self, cells: Arc<dyn Tally>) -> Range<usize> {
        let start = self.tallies.last().map_or(0, |last| last.span.end);
        let span = start..start + cells.cells();
        self.tallies.push(Recorded { features: cells, span: span.clone() });
        span
    }

    /// These are always recorded.
    pub fn column_cells(&self) -> Recorded<ColumnCells> {
        self.column_cells.clone()
    }

    /// A ladder of Gaussian or Laplace kernels. Members that ask for the same one share it.
    pub fn ladder(
        &mut self,
        kind: fn(Bandwidth) -> Kernel,
        scaling: Scaling,
        run: Run,
    ) -> Result<Recorded<Ladder>> {
        let grid = kind(Bandwidth::Grid);
        if let Some((.., ladder)) =
            self.ladders.iter().find(|own| own.0 == grid && own.1 == scaling)
        {
            return Ok(ladder.clone());
        }
        let ladder =
            Ladder::new(kind, scaling, self.views().scaled(scaling), &self.landmarks, run)?;
        let ladder = self.record(ladder);
        self.ladders.push((grid, scaling, ladder.clone()));
        Ok(ladder)
    }
}

fn append<F: Features + 'static>(
    recorded: &mut Vec<Recorded<dyn Features>>,
    features: F,
) -> Recorded<F> {
    let start = recorded.last().map_or(0, |last| last.span.end);
    let span = start..start + features.width();
    let features = Arc::new(features);
    recorded.push(Recorded { features: features.clone(), span: span.clone() });
    Recorded { features, span }
}
