//! The whole sketch test, on rows that arrive in chunks.

use ndarray::{Axis, s};

use super::drawn;
use super::hint::{Opening, with_hint};
use super::plan::{self, PILOT};
use crate::data::{FIRST, Missing, SECOND, Schema};
use crate::error::{DataError, ensure};
use crate::exec::Run;
use crate::exec::memory;
use crate::findings::{Moved, borrow_from_columns};
use crate::{Options, Result, Sample, Selector, Side, Sketch, SketchPlan, TestResult};

/// The share of a call's progress that sketching the rows stands for.
const SKETCHING: f64 = 0.95;

/// Two samples that need never be in memory at once. See [`compare_chunks`].
pub trait Chunks {
    /// The number of rows on each side.
    fn sizes(&self) -> [usize; 2];

    /// The rows at these places of each side, in order, in as many pieces as suit. It is called for
    /// the pilot, and again for the findings if the test rejects.
    ///
    /// # Errors
    /// Any error ends the test. [`Error::Callback`](crate::Error::Callback) carries one of your own.
    fn rows_at(&mut self, places: &[Vec<usize>; 2]) -> Result<Vec<Sample<'static>>>;

    /// The side's next rows, which start at row `offset`. It is called until every row was given.
    ///
    /// # Errors
    /// As for [`rows_at`](Self::rows_at).
    fn chunk(&mut self, side: Side, offset: usize, plan: &SketchPlan) -> Result<Chunk<'_>>;

    /// How many rows of a side each selector picks, which gives the findings their shares.
    ///
    /// The default, `None`, has the side's [chunks](Self::chunk) read once more. So a side that
    /// comes [sketched](Chunk::Sketched) must be counted here.
    ///
    /// # Errors
    /// As for [`rows_at`](Self::rows_at).
    fn count(&mut self, _side: Side, _selectors: &[Selector]) -> Result<Option<Vec<usize>>> {
        Ok(None)
    }
}

/// The next part of a side.
#[non_exhaustive]
pub enum Chunk<'a> {
    /// One row or more.
    Rows(Sample<'a>),
    /// All the side's remaining rows, already sketched under the plan, perhaps on other machines.
    Sketched(Sketch),
}

/// The [sketch test](crate::Method::Sketch), on rows that are read one chunk at a time.
///
/// # Errors
/// As for [`compare_samples`](crate::compare_samples), and if a side has other rows than its size
/// says.
///
/// ```
/// use twosample::ndarray::Array2;
/// use twosample::{Chunk, Chunks, Options, Result, Sample, Side, SketchPlan};
///
/// /// Rows that are made on demand. The second side's are a little wider.
/// struct Waves;
///
/// fn rows<'a>(side: usize, places: &[usize]) -> Sample<'a> {
///     let value = |(row, _)| [1.0, 1.2][side] * (places[row] as f64).sin();
///     Array2::from_shape_fn((places.len(), 1), value).into()
/// }
///
/// impl Chunks for Waves {
///     fn sizes(&self) -> [usize; 2] {
///         [5000, 5000]
///     }
///
///     fn rows_at(&mut self, places: &[Vec<usize>; 2]) -> Result<Vec<Sample<'static>>> {
///         Ok(vec![rows(0, &places[0]), rows(1, &places[1])])
///     }
///
///     fn chunk(&mut self, side: Side, offset: usize, _: &SketchPlan) -> Result<Chunk<'_>> {
///         Ok(Chunk::Rows(rows(side as usize, &Vec::from_iter(offset..offset + 1000))))
///     }
/// }
///
/// assert!(twosample::compare_chunks(&mut Waves, &Options::default().seed(1))?.reject);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_chunks(chunks: &mut impl Chunks, options: &Options) -> Result<TestResult> {
    options.run(|run| compare(chunks, options, run))
}

pub(super) fn compare(chunks: &mut impl Chunks, options: &Options, run: Run) -> Result<TestResult> {
    let sizes = chunks.sizes();
    plan::check(sizes, 1, options)?;
    options.test_within(true, run, |run| {
        let places = plan::pilot_rows(sizes, run);
        let pilot = chunks.rows_at(&places)?;
        check_pilot(&pilot, &places)?;
        let plan = SketchPlan::fit(&pilot, sizes, options, run)?;
        drop(pilot);

        let progress_of =
            |rows: usize| run.part(SKETCHING * rows as f64 / (sizes[0] + sizes[1]) as f64);
        let mut total: Option<Sketch> = None;
        let mut openings = Vec::new();
        for (index, side) in [Side::A, Side::B].into_iter().enumerate() {
            let mut offset = 0;
            while offset < sizes[index] {
                let (rows, sketch) = match chunks.chunk(side, offset, &plan)? {
                    Chunk::Rows(sample) => {
                        let (name, rows) = ([FIRST, SECOND][index], sample.rows.nrows());
                        ensure!(
                            rows > 0,
                            DataError::EndedEarly {
                                data: name.into(),
                                rows: offset,
                                planned: sizes[index]
                            }
                        );
                        openings.extend((offset == 0).then(|| Opening::of(&sample)));
                        (rows, plan.recorder.sketch(index, offset, &sample, progress_of(rows))?)
                    }
                    Chunk::Sketched(sketch) => {
                        progress_of(sizes[index] - offset).finish();
                        (sizes[index] - offset, sketch)
                    }
                };
                offset += rows;
                match &mut total {
                    Some(total) => total.merge(&sketch)?,
                    None => total = Some(sketch),
                }
            }
        }
        let total = total.expect("each side has rows");
        let (mut result, leads) = plan.decide(&total, options.rule, run.part(1.0 - SKETCHING))?;
        let mut moved = Moved::default();
        if result.reject {
            (result.findings, moved) =
                drawn::explain(chunks, &plan, &leads, result.alpha, run.part(0.0))?;
        }
        borrow_from_columns(&mut result, &plan.recorder.encoder.coordinates.schema);
        moved.apply(&mut result, options.tolerance);
        with_hint(result, &openings, run)
    })
}

/// Refuses an infinity by its place in its own side, where the pilot could only give its own.
fn check_pilot(pieces: &[Sample], places: &[Vec<usize>; 2]) -> Result<()> {
    let mut places = [FIRST, SECOND]
        .into_iter()
        .zip(places)
        .flat_map(|(name, rows)| rows.iter().map(move |&row| (name, row)));
    for piece in pieces {
        let schema = Schema::of(&[(PILOT, piece)])?;
        for (row, (name, place)) in (0..piece.rows.nrows()).zip(&mut places) {
            schema.check(name, piece.rows.slice(s![row..=row, ..]), place, Missing::Allowed)?;
        }
    }
    Ok(())
}

/// Two samples, each of which is one chunk.
pub(super) struct InMemory<'s, 'a>([&'s Sample<'a>; 2]);

impl<'s, 'a> InMemory<'s, 'a> {
    pub fn new(sides: [&'s Sample<'a>; 2]) -> Result<Self> {
        let parts = [(FIRST, sides[0]), (SECOND, sides[1])];
        Schema::of(&parts)?;
        for (name, side) in parts {
            side.require_independent(name, "method \"sketch\"")?;
        }
        Ok(Self(sides))
    }
}

impl Chunks for InMemory<'_, '_> {
    fn sizes(&self) -> [usize; 2] {
        self.0.map(|side| side.rows.nrows())
    }

    fn rows_at(&mut self, places: &[Vec<usize>; 2]) -> Result<Vec<Sample<'static>>> {
        let chosen = |(side, places): (&Sample, &Vec<usize>)| {
            memory::reserve_early::<f64>(PILOT, places.len() * side.rows.ncols())?;
            Ok(side.with_rows(side.rows.select(Axis(0), places).into()))
        };
        self.0.into_iter().zip(places).map(chosen).collect()
    }

    fn chunk(&mut self, side: Side, _: usize, _: &SketchPlan) -> Result<Chunk<'_>> {
        Ok(Chunk::Rows(self.0[side as usize].reborrow()))
    }
}
