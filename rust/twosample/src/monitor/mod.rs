//! Watching a stream of rows, at a constant cost for each.

mod channels;
mod features;
mod thresholds;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use channels::Channels;
use features::{Features, Rows};

use crate::data::{Schema, require_rows};
use crate::error::{DataError, FileError, OptionError, ensure};
use crate::exec::Run;
use crate::reference::file::{self, Contents, StoredMonitor};
use crate::reference::rows::{gathered, stretch};
use crate::reference::schema::{Aligned, infinities};
use crate::reference::{REFERENCE, StoredRows};
use crate::tuning::monitor::{FITTED_ROWS, FITTED_SHARE, HELD_OUT_ROWS, LEAST_ROWS, RECENT_ROWS};
use crate::{Finding, Options, Reference, Result, Sample, limits};

const STREAM: &str = "the stream";
/// Counts the changes to what a state and its thresholds mean. See [`StoredMonitor::method`].
const METHOD: u32 = 1;
/// The numbers of held-out rows that are kept while the thresholds are set: 32 MB.
const HELD_OUT_NUMBERS: usize = 1 << 23;

/// A change that a [`Monitor`] has seen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alarm {
    /// The index of the row that raised it, from 0 in the whole stream.
    pub row: u64,
    /// That of the row where the change probably began.
    pub since: u64,
    /// How the rows from there on differ from the reference. The p-values do not allow for those rows
    /// having been chosen because they differ.
    pub findings: Vec<Finding>,
}

/// Watches a stream of independent rows for a change from a [`Reference`].
///
/// ```
/// use twosample::{Monitor, Options, Reference, ndarray::Array2};
///
/// let waves = |rows, level: f64| Array2::from_shape_fn((rows, 2), |(row, k)| level + ((row * row * (k + 1)) as f64).sin());
/// let options = Options::default().seed(1);
/// let mut monitor = Monitor::new(&Reference::new(waves(2000, 0.0), &options)?, 1000, &options)?;
/// assert!(monitor.update(waves(20, 2.0), &options)?[0].row < 10);
/// # Ok::<(), twosample::Error>(())
/// ```
#[derive(Clone)]
pub struct Monitor {
    watch: Arc<Watch>,
    state: Vec<f32>,
    rows_seen: u64,
    /// The last rows since the last alarm, at most [`RECENT_ROWS`].
    recent: Sample<'static>,
}

/// All of a monitor that no row changes.
struct Watch {
    reference: Reference,
    run_length: u64,
    seed: u64,
    features: Features,
    channels: Channels,
    thresholds: Vec<f32>,
}

impl Monitor {
    /// While nothing changes, false alarms come no oftener than once in `run_length` rows, on average.
    /// That is approximate, as the thresholds are set by replaying the reference's rows.
    ///
    /// # Errors
    /// If the reference has fewer than 200 rows, or `run_length` is out of range.
    pub fn new(reference: &Reference, run_length: u64, options: &Options) -> Result<Self> {
        options.run(|run| {
            let (mut watch, held_out) = Watch::fit(reference, run_length, run)?;
            watch.thresholds = thresholds::calibrated(&watch.channels, &held_out, run_length, run)?;
            let recent = gathered(&[&reference.rows], std::iter::empty(), 0, run)?;
            Ok(Self { state: watch.channels.fresh(), watch: Arc::new(watch), rows_seen: 0, recent })
        })
    }

    /// Takes in the stream's next rows, and returns the alarms that they raise. It starts afresh after
    /// each. A row with an infinite cell raises one by itself.
    ///
    /// # Errors
    /// If a column is absent, extra or of another type. After an error, it has taken in no row.
    pub fn update<'a>(
        &mut self,
        rows: impl Into<Sample<'a>>,
        options: &Options,
    ) -> Result<Vec<Alarm>> {
        /// The cells that are copied at a time.
        const CELLS: usize = 1 << 19;
        let rows = rows.into();
        Schema::of(&[(STREAM, &rows)])?;
        let (count, columns) = rows.rows.dim();
        let (mut next, mut alarms, height) =
            (self.clone(), Vec::new(), CELLS.div_ceil(columns.max(1)));
        options.clone().seed(self.watch.seed).run(|run| {
            for start in (0..count).step_by(height) {
                let some = stretch(&rows, start..start + height);
                let run = run.part(some.rows.nrows() as f64 / count as f64);
                let aligned = Aligned::new(&self.watch.reference, &some, run)?;
                if let Some(fault) = aligned.faults.first() {
                    return Err(crate::Error::InvalidData(DataError::StreamSchema {
                        fault: fault.text.clone(),
                    }));
                }
                next.take_in(&aligned.rows, &mut alarms, options.rule.alpha, run)?;
            }
            Ok(())
        })?;
        *self = next;
        Ok(alarms)
    }

    /// Rows that have the reference's columns.
    fn take_in(
        &mut self,
        rows: &Sample<'static>,
        alarms: &mut Vec<Alarm>,
        alpha: f64,
        run: Run,
    ) -> Result<()> {
        let (watch, mut statistics) = (self.watch.clone(), Vec::new());
        let is_infinite = |row: usize| rows.rows.row(row).iter().any(|cell| cell.is_infinite());
        // The first row that `recent` does not yet account for.
        let mut fresh = 0;
        watch.features.each_piece(rows, run, |first, piece| {
            for (row, features) in (0..piece.len()).map(|own| (first + own, piece.get(own))) {
                watch.channels.step(&mut self.state, features, &mut statistics);
                let passed = statistics
                    .iter()
                    .zip(&watch.thresholds)
                    .position(|(own, threshold)| own > threshold);
                let (changed, findings) = match passed {
                    _ if is_infinite(row) => (1, infinities(&stretch(rows, row..row + 1))),
                    Some(channel) => watch.explain(
                        channel,
                        &self.state,
                        &self.recent_with(rows, fresh..row + 1, run)?,
                        alpha,
                        run,
                    )?,
                    None => continue,
                };
                let index = self.rows_seen + row as u64;
                alarms.push(Alarm { row: index, since: index + 1 - changed as u64, findings });
                self.state = watch.channels.fresh();
                (self.recent, fresh) = (gathered(&[rows], std::iter::empty(), 0, run)?, row + 1);
            }
            Ok(())
        })?;
        self.recent = self.recent_with(rows, fresh..rows.rows.nrows(), run)?;
        self.rows_seen += rows.rows.nrows() as u64;
        Ok(())
    }

    /// The recent rows, once they are followed by `some` of these.
    fn recent_with(
        &self,
        rows: &Sample<'static>,
        some: std::ops::Range<usize>,
        run: Run,
    ) -> Result<Sample<'static>> {
        let (known, count) = (self.recent.rows.nrows(), self.recent.rows.nrows() + some.len());
        let place = |own: usize| if own < known { (0, own) } else { (1, some.start + own - known) };
        gathered(
            &[&self.recent, rows],
            (count.saturating_sub(RECENT_ROWS)..count).map(place),
            usize::MAX,
            run,
        )
    }

    /// The reference that it compares with.
    pub fn reference(&self) -> &Reference {
        &self.watch.reference
    }

    /// The run length that it was made with.
    pub fn run_length(&self) -> u64 {
        self.watch.run_length
    }

    /// How many rows it has taken in.
    pub fn rows_seen(&self) -> u64 {
        self.rows_seen
    }

    /// What [`save`](Self::save) writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let stored = StoredMonitor {
            run_length: self.watch.run_length,
            seed: self.watch.seed,
            rows_seen: self.rows_seen,
            recent: StoredRows::of(&self.recent),
            method: METHOD,
            thresholds: self.watch.thresholds.clone(),
            state: self.state.clone(),
        };
        file::encode(&Contents::Monitor(self.watch.reference.stored(), Box::new(stored)))
    }

    /// The inverse of [`to_bytes`](Self::to_bytes).
    ///
    /// # Errors
    /// As for [`Reference::from_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (reference, stored) = match file::decode(bytes)? {
            Contents::Monitor(reference, stored) => (Reference::restored(reference)?, *stored),
            other => return Err(other.is_not("a monitor")),
        };
        let recent = stored.recent.into_sample()?;
        let is_alike = recent.schema == reference.rows.schema
            && recent.rows.ncols() == reference.rows.rows.ncols();
        let is_possible = is_alike
            && recent.levels.keys().eq(reference.rows.levels.keys())
            && recent.rows.nrows() as u64 <= stored.rows_seen;
        ensure!(is_possible, FileError::Damaged);
        Options::default().seed(stored.seed).run(|run| {
            let (mut watch, held_out) = Watch::fit(&reference, stored.run_length, run)?;
            let mut state = watch.channels.fresh();
            let lengths = [state.len(), watch.channels.weights().len()];
            if stored.method == METHOD && lengths == [stored.state.len(), stored.thresholds.len()] {
                (state, watch.thresholds) = (stored.state, stored.thresholds);
            } else {
                watch.thresholds =
                    thresholds::calibrated(&watch.channels, &held_out, stored.run_length, run)?;
                let rows = watch.features.of_all(&recent, run)?;
                (0..rows.len()).for_each(|row| {
                    watch.channels.step(&mut state, rows.get(row), &mut Vec::new())
                });
            }
            Ok(Self { watch: Arc::new(watch), state, rows_seen: stored.rows_seen, recent })
        })
    }

    /// Writes a file, as [`Reference::save`] does. It holds the reference too.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::write(path.as_ref(), &self.to_bytes())
    }

    /// Reads such a file. The monitor goes on where it was.
    ///
    /// # Errors
    /// As for [`Reference::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&file::read(path.as_ref())?)
    }
}

impl Watch {
    /// With no thresholds yet, and with the rows to set them on. What is fitted to some rows favours
    /// those, so these are others.
    fn fit(reference: &Reference, run_length: u64, run: Run) -> Result<(Self, Rows)> {
        let count = reference.rows.rows.nrows();
        require_rows(REFERENCE, count, LEAST_ROWS)?;
        ensure!(
            (1..=limits::RUN_LENGTH).contains(&run_length),
            OptionError::RunLength { value: run_length, limit: limits::RUN_LENGTH }
        );
        let (fitted, quiet) =
            (((FITTED_SHARE * count as f64) as usize).min(FITTED_ROWS), run.part(0.0));
        let mut features = Features::fit(&stretch(&reference.rows, 0..fitted), quiet)?;
        let most = (HELD_OUT_NUMBERS / features.width().max(1)).clamp(LEAST_ROWS, HELD_OUT_ROWS);
        let held_out =
            features.standardise(&stretch(&reference.rows, fitted..fitted + most), quiet)?;
        let channels = Channels::new(&features, &held_out);
        let (reference, seed) = (reference.clone(), run.seed());
        Ok((
            Self { reference, run_length, seed, features, channels, thresholds: Vec::new() },
            held_out,
        ))
    }

    /// How many of the `recent` rows have changed, and how.
    fn explain(
        &self,
        channel: usize,
        state: &[f32],
        recent: &Sample,
        alpha: f64,
        run: Run,
    ) -> Result<(usize, Vec<Finding>)> {
        let rows = self.features.of_all(recent, run.part(0.0))?;
        let changed = self.channels.changed_rows(channel, state, &rows);
        let findings = self.reference.explain(
            &stretch(recent, rows.len() - changed..rows.len()),
            alpha,
            run,
        )?;
        Ok((changed, findings))
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Monitor");
        fields
            .field("run_length", &self.run_length())
            .field("rows_seen", &self.rows_seen)
            .finish_non_exhaustive()
    }
}
