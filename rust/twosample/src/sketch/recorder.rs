//! From rows to the sums of their features.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use ndarray::{Array2, ArrayView2, s};

use super::{BlockSums, Blocking, Features, Pilot, Recorded, SUMS, Sketch, SlotSums, Tally};
use crate::data::{FIRST, Missing, Recoding, SECOND, check_columns};
use crate::encode::{Derivation, Encoder, scrambled};
use crate::engine::Tiles;
use crate::error::{DataError, ensure};
use crate::exec::{Branch, Run, memory};
use crate::order::sort_key;
use crate::{Result, Sample, Scaling};

/// Rows in one task.
const TASK_ROWS: usize = 1024;
/// Processor cycles to sketch one row, at the least.
const CYCLES_PER_ROW: f64 = 5000.0;

/// All that is fixed before the rows are seen. A slot's sums are those of the features, and last its
/// number of rows. After the slots come the first side's tallies and the second's, end to end.
pub(crate) struct Recorder {
    pub encoder: Arc<Encoder>,
    pub derivation: Arc<Derivation>,
    features: Vec<Recorded<dyn Features>>,
    tallies: Vec<Recorded<dyn Tally>>,
    pub blocking: Blocking,
    /// A digest of the pilot, the sizes and the seed. It is short, so that sums of it are exact.
    fingerprint: u32,
}

impl Recorder {
    pub fn new(pilot: Pilot, sizes: [usize; 2], run: Run) -> Self {
        let rows = pilot.views().scaled(Scaling::Raw);
        let cells = (0..rows.len())
            .flat_map(|row| (0..rows.columns()).map(move |column| rows.get(row, column)));
        let words = cells.map(sort_key).chain(sizes.map(|size| size as u64)).chain([run.seed()]);
        let fingerprint = words.fold(1, |digest, word| scrambled(digest ^ word)) as u32;
        let blocking = Blocking::new(sizes, run.branch(Branch::Blocks));
        let Pilot { encoder, fitted, recorded: features, tallies, .. } = pilot;
        Self { encoder, derivation: fitted.derivation, features, tallies, blocking, fingerprint }
    }

    fn shape(&self) -> (usize, usize) {
        let features = self.features.last().map_or(0, |last| last.span.end);
        let tally_rows = (2 * self.tallied_cells()).div_ceil(features + 1);
        (self.blocking.slot_count() + tally_rows + 1, features + 1)
    }

    fn tallied_cells(&self) -> usize {
        self.tallies.last().map_or(0, |last| last.span.end)
    }

    /// Where a side's tallies lie among all the sums, row after row.
    fn tallies_of(&self, side: usize) -> Range<usize> {
        let start = self.blocking.slot_count() * self.shape().1 + side * self.tallied_cells();
        start..start + self.tallied_cells()
    }

    /// The sketch of some rows, which start at row `offset` of side 0 or 1.
    pub fn sketch(&self, side: usize, offset: usize, sample: &Sample, run: Run) -> Result<Sketch> {
        let (name, size) = ([FIRST, SECOND][side], self.blocking.sizes[side]);
        let (count, columns) = sample.rows.dim();
        check_columns(&[("the pilot", self.encoder.coordinates.len()), (name, columns)])?;
        ensure!(
            offset.saturating_add(count) <= size,
            DataError::MoreRowsThanPlanned {
                data: name.into(),
                rows: offset.saturating_add(count),
                planned: size
            }
        );
        let recoding = self.encoder.codebook.recoding(name, sample, run)?;

        // The sums are exact, so each thread can keep its own.
        let spare = Mutex::new(Vec::new());
        let idle = || spare.lock().expect("nothing panics while it holds the lock");
        let any_sums = || {
            let taken = idle().pop();
            taken.map_or_else(|| memory::matrix(SUMS, self.shape(), run), Ok)
        };
        let add_some = |tiles: &mut Tiles, task: usize| {
            let start = task * TASK_ROWS;
            let rows = sample.rows.slice(s![start..count.min(start + TASK_ROWS), ..]);
            self.encoder.coordinates.schema.check(name, rows, offset + start, Missing::Allowed)?;
            let mut sums = any_sums()?;
            self.add(rows, (side, offset + start), &recoding, &mut sums, tiles, run)?;
            idle().push(sums);
            Ok(())
        };
        let cycles = CYCLES_PER_ROW * count as f64;
        run.fold(count.div_ceil(TASK_ROWS), cycles, Tiles::new, add_some, |_, ()| Ok(()))?;

        let mut total = any_sums()?;
        for sums in idle().drain(..) {
            run.check()?;
            total += &sums;
        }
        Ok(Sketch::stamped(total, self.fingerprint))
    }

    fn add(
        &self,
        rows: ArrayView2<f64>,
        (side, offset): (usize, usize),
        recoding: &Recoding,
        sums: &mut Array2<f64>,
        tiles: &mut Tiles,
        run: Run,
    ) -> Result<()> {
        let slots = (offset..offset + rows.nrows()).map(|row| self.blocking.slot(side, row));
        // In order of their slots, most rows find their sums in the cache.
        let mut dealt: Vec<(usize, usize)> = slots.zip(0..).collect();
        dealt.sort_unstable_by_key(|&(slot, _)| slot);
        let width = sums.ncols();
        let (starts, order): (Vec<_>, Vec<_>) =
            dealt.iter().map(|&(slot, row)| (slot * width, row)).unzip();

        let encoded = self.encoder.apply(rows, &order, recoding, run)?;
        let derived = self.derivation.apply(&encoded.columns, run)?;
        let sums = sums.as_slice_mut().expect("it is contiguous");
        for Recorded { features, span } in &self.features {
            let mut own = SlotSums { sums: &mut sums[span.start..], starts: &starts, tiles };
            features.add(&encoded, &derived, &mut own, run)?;
        }
        starts.iter().for_each(|start| sums[start + width - 1] += 1.0);

        let tallies = &mut sums[self.tallies_of(side)];
        for Recorded { features, span } in &self.tallies {
            let counts = &mut tallies[span.clone()];
            for cell in features.locate(&derived, run)? {
                if let Some(count) = counts.get_mut(cell as usize) {
                    *count += 1.0;
                }
            }
        }
        Ok(())
    }

    /// The blocks of a sketch that holds every row.
    pub fn finish(&self, sketch: &Sketch, run: Run) -> Result<BlockSums> {
        let sums = sketch.slots(self.shape(), self.fingerprint)?;
        let slots = sums.slice(s![..self.blocking.slot_count(), ..]);
        let planned = self.blocking.slot_sizes().into_iter().map(|size| size as f64);
        ensure!(
            slots.column(slots.ncols() - 1).iter().copied().eq(planned),
            DataError::IncompleteSketch
        );
        let sums = sums.as_standard_layout();
        let all = sums.as_slice().expect("it is contiguous");
        let tallies = |side| memory::collect(SUMS, all[self.tallies_of(side)].iter().copied(), run);
        BlockSums::new(slots, [tallies(0)?, tallies(1)?], &self.blocking, run)
    }
}
