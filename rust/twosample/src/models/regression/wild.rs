//! The wild bootstrap: does what the inputs leave unexplained of `y` go with what they leave
//! unexplained of the label?
//!
//! The marks are products of the two residuals, so a false alarm needs both smoothers to be wrong
//! in the same place. Each residual is resampled in turn, and the larger p-value stands.

use std::ops::Range;

use ndarray::{Array1, Array2, Zip};
use rand::Rng;
use rand::seq::SliceRandom;

use super::contrasts::{Contrasts, Sides};
use super::fits::Fits;
use super::spans::Spans;
use super::{Curves, errors};
use crate::design::{Count, Design, Labels, Permutation, Resampler, Rule, Units};
use crate::driver::{SET_UP, drive};
use crate::exec::{Branch, Run, memory};
use crate::kernels::Summing;
use crate::members::{Family, RealMarks};
use crate::result::Subject;
use crate::{Result, TestResult};

/// A batch holds about this many marks, which is 32 MB.
const BATCH_MARKS: usize = 1 << 22;
/// And from so many to so many resamples, which is enough for a fast matrix product.
const BATCH_RESAMPLES: (usize, usize) = (16, 128);

pub(super) fn test(curves: &Curves, subject: Subject, rule: Rule, run: Run) -> Result<TestResult> {
    let count = rule.count_drawn("the wild bootstrap", curves.y.len(), curves.kernel_count())?;
    let mut kernels = curves.kernels(Summing::REAL_MARKS, run.part(SET_UP))?;
    if curves.own.is_none() {
        curves.inputs.approximate(&mut kernels, run)?;
    }
    let fits = Fits::new(curves, run)?;
    let signs =
        Bootstrap { fits: &fits, count, draws: ResidualSigns::new(&fits, &curves.design, run)? };
    let shuffles =
        Bootstrap { fits: &fits, count, draws: LabelShuffles::new(&curves.design, count, run)? };
    let family = Family::of_kernels(kernels, Units::PLAIN);
    let mut result =
        drive(&family, &[&signs, &shuffles], subject, rule.alpha, run.part(1.0 - SET_UP))?;
    if let Some(narrator) = curves.narrator.as_ref().filter(|_| result.reject) {
        // The fitted label is that of the first side.
        let labels = fits.label.residuals.iter().map(|own| -own / fits.label_unit);
        let sides = Sides::fitted(labels, &curves.design, run)?;
        let (residuals, errors) = (fits.y.residuals.view(), signs.draws.errors.view());
        let contrasts = Contrasts::new(residuals, errors, &sides, run)?;
        result.findings = narrator.findings(&contrasts, rule.alpha, run)?;
    }
    Ok(result)
}

/// One way to resample the product of the residuals.
trait Draws: Sync {
    /// Writes one resample to each row of `marks`. They are batch number `batch`, from resample `first` on.
    fn write(
        &self,
        fits: &Fits,
        batch: usize,
        first: usize,
        marks: &mut Array2<f64>,
        run: Run,
    ) -> Result<()>;
}

struct Bootstrap<'a, D> {
    fits: &'a Fits,
    count: Count,
    draws: D,
}

impl<D: Draws> Resampler<RealMarks> for Bootstrap<'_, D> {
    fn count(&self) -> Count {
        self.count
    }

    fn batch_size(&self) -> usize {
        (BATCH_MARKS / self.count.rows).clamp(BATCH_RESAMPLES.0, BATCH_RESAMPLES.1)
    }

    fn marks(&self, which: Range<usize>, run: Run) -> Result<RealMarks> {
        let mut marks = memory::matrix("the resampled marks", (which.len(), self.count.rows), run)?;
        self.draws.write(
            self.fits,
            which.start / self.batch_size(),
            which.start,
            &mut marks,
            run,
        )?;
        if which.start == 0 {
            marks.row_mut(0).assign(&self.fits.marks());
        }
        Ok(RealMarks(marks))
    }
}

/// Gives the errors in `y` random signs, and smooths them again.
struct ResidualSigns {
    errors: Array1<f64>,
    /// Rows of one cluster share a sign: those of a group, or of a pair.
    clusters: Vec<usize>,
}

impl ResidualSigns {
    fn new(fits: &Fits, design: &Design, run: Run) -> Result<Self> {
        let clusters = Spans::of_clusters(design, run)?;
        let errors = errors::estimate(fits, design, &clusters, run)?;
        Ok(Self { errors, clusters: clusters.of_each_row(run)? })
    }
}

impl Draws for ResidualSigns {
    fn write(
        &self,
        fits: &Fits,
        batch: usize,
        _: usize,
        marks: &mut Array2<f64>,
        run: Run,
    ) -> Result<()> {
        let mut rng = run.branch(Branch::ResidualSigns).rng(batch);
        let words = self.clusters[self.clusters.len() - 1] / 64 + 1;
        for marks in marks.rows_mut() {
            let bits: Vec<u64> = (0..words).map(|_| rng.next_u64()).collect();
            Zip::from(marks).and(&self.errors).and(&self.clusters).for_each(
                |mark, &error, cluster| {
                    *mark = flip_sign(error, bits[cluster / 64] >> (cluster % 64));
                },
            );
        }
        fits.y.smoother.subtract_fit(marks, run)?;
        *marks *= &fits.label.residuals;
        Ok(())
    }
}

/// Negates the value if the lowest of the `bits` is set, without a branch that could not be predicted.
fn flip_sign(value: f64, bits: u64) -> f64 {
    const SIGN_BIT: u32 = 63;
    f64::from_bits(value.to_bits() ^ (bits << SIGN_BIT))
}

/// Moves the labels among the rows.
enum LabelShuffles<'a> {
    /// Independent rows exchange their labels' residuals.
    Rows,
    /// Dependent rows cannot. The labels of their units are permuted, and smoothed again.
    Units { of_rows: &'a [usize], labels: Labels },
}

impl<'a> LabelShuffles<'a> {
    fn new(design: &'a Design, count: Count, run: Run) -> Result<Self> {
        let Some(layout) = design.layout() else { return Ok(Self::Rows) };
        let labels = Permutation::draw(
            &layout.strata,
            count.resamples,
            run.branch(Branch::UnitPermutations),
        )?;
        Ok(Self::Units { of_rows: &layout.units, labels })
    }
}

impl Draws for LabelShuffles<'_> {
    fn write(
        &self,
        fits: &Fits,
        batch: usize,
        first: usize,
        marks: &mut Array2<f64>,
        run: Run,
    ) -> Result<()> {
        match self {
            Self::Rows => {
                let mut rng = run.branch(Branch::LabelShuffles).rng(batch);
                marks.assign(&fits.label.residuals);
                for mut marks in marks.rows_mut() {
                    marks.as_slice_mut().expect("rows are contiguous").shuffle(&mut rng);
                }
                // Like the observed ones, they are centred in each cell, and have the same size.
                let levels = &fits.label.smoother.levels;
                if !levels.is_empty() && levels.freedom_left() > 0.0 {
                    levels.subtract_from_rows(marks.view_mut(), run)?;
                    *marks /= levels.freedom_left().sqrt();
                }
            }
            Self::Units { of_rows, labels } => {
                for ((resample, row), mark) in marks.indexed_iter_mut() {
                    *mark = fits.label_unit * f64::from(labels.get(of_rows[row], first + resample));
                }
                fits.label.smoother.subtract_fit(marks, run)?;
            }
        }
        *marks *= &fits.y.residuals;
        Ok(())
    }
}
