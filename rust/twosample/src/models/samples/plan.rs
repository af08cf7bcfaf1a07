//! The sketch test in steps, for a caller who runs them on several machines.

use crate::data::{FIRST, PooledRows, SECOND, Takes, require_rows};
use crate::design::{Design, Permutation, Rule};
use crate::driver::drive;
use crate::encode::Views;
use crate::error::{LimitError, OptionError, ensure};
use crate::estimates::effects;
use crate::exec::{Branch, Run};
use crate::findings::{Leads, leads_of_cells};
use crate::members::{SketchFamily, family};
use crate::result::{Model, Subject};
use crate::sketch::{ColumnCells, Pilot, Recorded, Recorder};
use crate::tuning::sketch::PILOT_ROWS;
use crate::{Hypothesis, Method, Options, Result, Sample, Scaling, Sketch, TestResult, limits};

/// No sketch has more blocks than this.
const MOST_UNITS: usize = 1024;
pub(super) const PILOT: &str = "the pilot";

/// One side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first sample.
    A,
    /// The second.
    B,
}

/// The encoding, landmarks and blocks that every chunk is sketched with.
///
/// The same pilot, sizes and seed give the same plan on any machine.
///
/// ```
/// use twosample::ndarray::{Array2, Axis, concatenate, s};
/// use twosample::{Options, Side, SketchPlan};
///
/// let x = Array2::from_shape_fn((5000, 2), |(row, column)| ((row * 2 + column) as f64).sin());
/// let (y, sizes, options) = (&x * 1.2, [5000, 5000], Options::default().seed(1));
/// let [of_x, of_y] = SketchPlan::pilot_rows(sizes, &options)?;
/// let pilot = concatenate![Axis(0), x.select(Axis(0), &of_x), y.select(Axis(0), &of_y)];
/// let plan = SketchPlan::new(pilot.view(), sizes, &options)?;
///
/// let mut sketch = plan.sketch(Side::A, 0, x.view(), &options)?;
/// for start in [0, 2500] {
///     sketch.merge(&plan.sketch(Side::B, start, y.slice(s![start..start + 2500, ..]), &options)?)?;
/// }
/// assert!(plan.test(&sketch, &options)?.reject);
/// # Ok::<(), twosample::Error>(())
/// ```
pub struct SketchPlan {
    pub(super) recorder: Recorder,
    family: SketchFamily,
    column_cells: Recorded<ColumnCells>,
    seed: u64,
}

impl SketchPlan {
    /// The rows of each side, in rising order, that make the pilot: a random draw from all the rows.
    ///
    /// # Errors
    /// If a side has fewer than two rows.
    pub fn pilot_rows(sizes: [usize; 2], options: &Options) -> Result<[Vec<usize>; 2]> {
        check(sizes, 1, options)?;
        options.run(|run| Ok(pilot_rows(sizes, run)))
    }

    /// A plan for samples of these sizes, from the [pilot's rows](Self::pilot_rows).
    ///
    /// # Errors
    /// If the pilot holds an infinity or too many columns, or if `options` names kernels.
    pub fn new<'a>(
        pilot: impl Into<Sample<'a>>,
        sizes: [usize; 2],
        options: &Options,
    ) -> Result<Self> {
        Self::from_pieces(&[pilot.into()], sizes, options)
    }

    /// The same, from a pilot in pieces, each of which may have its own [levels](Sample::levels).
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if the pieces differ in their columns.
    pub fn from_pieces(pilot: &[Sample], sizes: [usize; 2], options: &Options) -> Result<Self> {
        options.run(|run| Self::fit(pilot, sizes, options, run))
    }

    /// The seed with which another machine makes the same plan.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The sketch of `rows`, which start at row `offset` of their side.
    ///
    /// # Errors
    /// If the rows hold an infinity, have other columns than the pilot, or run past the side's end.
    pub fn sketch<'a>(
        &self,
        side: Side,
        offset: usize,
        rows: impl Into<Sample<'a>>,
        options: &Options,
    ) -> Result<Sketch> {
        options.run(|run| self.recorder.sketch(side as usize, offset, &rows.into(), run))
    }

    /// The test, once `sketch` holds every row of both sides. It has no findings and no bound on how
    /// much has moved, which need rows: [`compare_chunks`](crate::compare_chunks) gives those.
    ///
    /// # Errors
    /// If rows are missing from the sketch or were added twice, or an option is out of range.
    pub fn test(&self, sketch: &Sketch, options: &Options) -> Result<TestResult> {
        options.run_test(false, |run| Ok(self.decide(sketch, options.rule, run)?.0))
    }

    pub(super) fn fit(
        pieces: &[Sample],
        sizes: [usize; 2],
        options: &Options,
        run: Run,
    ) -> Result<Self> {
        check(sizes, pieces.first().map_or(0, |piece| piece.rows.ncols()), options)?;
        require_rows(PILOT, pieces.iter().map(|piece| piece.rows.nrows()).sum(), 4)?;
        let parts: Vec<_> = pieces.iter().map(|piece| (PILOT, piece)).collect();
        let fitting = run.branch(Branch::Landmarks).part(0.0);
        let views =
            Views::new(&PooledRows::new(&parts, Takes::Anything, run)?, Scaling::ENCODED, fitting)?;
        let mut pilot = Pilot::new(&views, sizes[0] + sizes[1], fitting)?;
        let family = SketchFamily::plan(&mut pilot, fitting)?;
        let column_cells = pilot.column_cells();
        Ok(Self {
            recorder: Recorder::new(pilot, sizes, run),
            family,
            column_cells,
            seed: run.seed(),
        })
    }

    /// The result, and the members' leads if it rejects.
    pub(super) fn decide(
        &self,
        sketch: &Sketch,
        rule: Rule,
        run: Run,
    ) -> Result<(TestResult, Leads<'_>)> {
        let Recorder { blocking, encoder, derivation, .. } = &self.recorder;
        let sums = self.recorder.finish(sketch, run)?;
        let blocks = [blocking.blocks];
        let null =
            Permutation::new(&blocks, family::most_members(), rule.breaking_ties(MOST_UNITS))?
                .averaging_the_first_side();
        let choice = (Hypothesis::Equality, Method::Sketch);
        let subject = Subject {
            columns: Some(effects::of_cells(
                &encoder.coordinates.schema,
                &self.column_cells,
                &sums,
            )),
            not_compared: encoder.coordinates.not_compared(run)?,
            ..Subject::new(Model::Samples, choice, &Design::independent(blocking.sizes))
        };
        let family = self.family.on(&sums, rule, run)?;
        let result = drive(&family, &[&null], subject, rule.alpha, run)?;
        let mut found = Vec::new();
        if result.reject {
            found =
                [family.leads(run.part(0.0))?, leads_of_cells(&self.column_cells, &sums)].concat();
        }
        Ok((
            result,
            Leads {
                found,
                derivation,
                codebook: &encoder.codebook,
                all_rows: Some(blocking.sizes),
            },
        ))
    }
}

/// Whether two samples are sketched, as they are on request, or by default when they are large.
///
/// The number of columns plays no part: a sketch refuses too many, where the full test would be slow.
pub fn is_sketched(
    sizes: [usize; 2],
    _columns: usize,
    independent: bool,
    options: &Options,
) -> bool {
    let suits = independent && !options.paired && options.kernels.is_none();
    options
        .method
        .map_or(suits && sizes[0].saturating_add(sizes[1]) > limits::SKETCH_ABOVE, |method| {
            method == Method::Sketch
        })
}

pub(super) fn check(sizes: [usize; 2], columns: usize, options: &Options) -> Result<()> {
    options.choose("samples in chunks", &[(Hypothesis::Equality, &[Method::Sketch])])?;
    require_rows(FIRST, sizes[0], 2)?;
    require_rows(SECOND, sizes[1], 2)?;
    ensure!(options.own_kernels()?.is_none() && !options.paired, OptionError::NotSketchable);
    ensure!(
        columns <= limits::SKETCH_COLUMNS,
        LimitError::SketchColumns { columns, limit: limits::SKETCH_COLUMNS }
    );
    ensure!(
        sizes.iter().all(|&size| size as u64 <= 1 << 40),
        LimitError::SketchRows { rows: sizes }
    );
    options
        .rule
        .breaking_ties(MOST_UNITS)
        .count_drawn("the sketch", MOST_UNITS, family::most_members())
        .map(drop)
}

pub(super) fn pilot_rows(sizes: [usize; 2], run: Run) -> [Vec<usize>; 2] {
    let rows = sizes[0] + sizes[1];
    let mut first =
        rand::seq::index::sample(&mut run.branch(Branch::Pilot).rng(0), rows, PILOT_ROWS.min(rows))
            .into_vec();
    first.sort_unstable();
    let second = first.split_off(first.partition_point(|&row| row < sizes[0]));
    [first, second.into_iter().map(|row| row - sizes[0]).collect()]
}
