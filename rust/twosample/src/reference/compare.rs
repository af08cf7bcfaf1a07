//! A new batch against a reference.

use rand::seq::index;

use super::rows::{blank, gathered, places_in, stretch};
use super::schema::{Aligned, CERTAIN, infinities};
use super::usual::Standing;
use super::{BATCH, REFERENCE, Reference, batches};
use crate::data::{Schema, require_rows};
use crate::error::{OptionError, ensure};
use crate::exec::{Branch, Run};
use crate::findings::{Explanation, Rate};
use crate::tuning::batches::{EXPLAINED_ROWS, LEAST_COMPARED_ROWS, ROWS_PER_NEW_ROW};
use crate::{
    Finding, FindingKind, Method, Options, Resamples, Result, Sample, TestResult, compare_samples,
    is_sketched,
};

impl Reference {
    /// Tests whether a `batch` is like the reference: like its rows, or if it has batches, like one
    /// of those. The result has a [`score`](TestResult::score).
    ///
    /// Columns are matched by name if both have names. One that is absent, extra or of another type,
    /// and an infinite cell, are findings of kind [`Schema`](crate::FindingKind::Schema), and the other
    /// columns are still compared. A finding's columns are the reference's. An extra one has its index
    /// in the batch, plus the reference's number of columns.
    ///
    /// # Errors
    /// If the batch has fewer than two rows, or has groups, strata or a time order, or if an option
    /// does not apply.
    pub fn compare<'a>(
        &self,
        batch: impl Into<Sample<'a>>,
        options: &Options,
    ) -> Result<TestResult> {
        let batch = batch.into();
        self.compare_whole(&batch, batch.rows.nrows(), options)
    }

    /// The same, from `pieces` of a batch that has `all_rows`. If they hold fewer, they are a random draw.
    ///
    /// # Errors
    /// As for [`compare`](Self::compare), and if the pieces differ in their columns.
    pub fn compare_pieces(
        &self,
        pieces: &[Sample],
        all_rows: usize,
        options: &Options,
    ) -> Result<TestResult> {
        if let [whole] = pieces {
            return self.compare_whole(whole, all_rows, options);
        }
        let count = pieces.iter().map(|piece| piece.rows.nrows()).sum();
        require_rows(BATCH, count, 2)?;
        let parts = Vec::from_iter(pieces.iter().map(|piece| (BATCH, piece)));
        Schema::of(&parts)?;
        let whole = Options::default().run(|run| {
            gathered(&Vec::from_iter(pieces), (0..count).map(places_in(pieces)), usize::MAX, run)
        })?;
        self.compare_whole(&whole, all_rows, options)
    }

    fn compare_whole(
        &self,
        batch: &Sample,
        all_rows: usize,
        options: &Options,
    ) -> Result<TestResult> {
        self.check(batch, options)?;
        let (mut result, faults) = options.run(|run| {
            let Aligned { mut rows, blank: mut unusable, mut faults } =
                Aligned::new(self, batch, run)?;
            let infinite = infinities(&rows);
            if !infinite.is_empty() {
                rows = without_infinities(rows, &mut unusable, run)?;
            }
            faults.extend(infinite);
            let result = match unusable.is_empty() {
                true => self.test(&rows, all_rows, options, run)?,
                false => self.without(&unusable, run)?.test(&rows, all_rows, options, run)?,
            };
            Ok((result, faults))
        })?;
        result.names = options.side_names().map(String::from);
        self.report(faults, batch.rows.nrows(), &mut result);
        Ok(result)
    }

    fn check(&self, batch: &Sample, options: &Options) -> Result<()> {
        Schema::of(&[(BATCH, batch)])?;
        require_rows(BATCH, batch.rows.nrows(), 2)?;
        batch.require_independent(BATCH, "a reference")?;
        options.require_unpaired("a reference")?;
        if self.labels.is_some() {
            options.choose(
                "a reference of batches",
                &[(crate::Hypothesis::Equality, &[Method::PERMUTATION])],
            )?;
            ensure!(options.tolerance == 0.0, OptionError::ToleranceNotOffered);
            let is_default =
                options.own_kernels()?.is_none() && options.rule.resamples == Resamples::Automatic;
            ensure!(is_default, OptionError::NotForBatches);
        }
        Ok(())
    }

    /// On a batch that has the reference's columns.
    fn test(
        &self,
        batch: &Sample,
        all_rows: usize,
        options: &Options,
        run: Run,
    ) -> Result<TestResult> {
        let quiet = run.part(0.0);
        let (mut result, standing) = match &self.labels {
            Some(labels) => {
                // The old batches kept only a share of their rows, and the new one must be like them.
                let share = self.rows.rows.nrows() as f64 / self.all_rows as f64;
                let size =
                    ((share * all_rows as f64).round() as usize).min(self.usual.largest_size());
                let batch = drawn(batch, size.max(2), quiet)?;
                let standing = self.usual.standing(&batch, quiet)?;
                (batches::test(self, labels, &batch, &standing, options.rule.alpha, run)?, standing)
            }
            None => {
                let standing =
                    self.usual.standing(&drawn(batch, super::SCORED_ROWS, quiet)?, quiet)?;
                (self.test_rows(batch, options, run)?, standing)
            }
        };
        result.score = standing.scores.last().copied();
        Ok(result)
    }

    /// The test that the reference's own rows would get, on as many of them as add power.
    fn test_rows(&self, batch: &Sample, options: &Options, run: Run) -> Result<TestResult> {
        let (size, columns) = batch.rows.dim();
        let mut options = options.within(run);
        let is_large = is_sketched([self.all_rows, size], columns, true, &options);
        if is_large && columns <= crate::limits::SKETCH_COLUMNS {
            options = options.method(Method::Sketch);
        }
        let useful = match self.all_rows + size > crate::limits::SKETCH_ABOVE {
            true => (ROWS_PER_NEW_ROW * size).max(LEAST_COMPARED_ROWS),
            false => self.all_rows,
        };
        let test =
            |rows: usize| compare_samples(stretch(&self.rows, 0..rows), batch.reborrow(), &options);
        let mut result = test(useful)?;
        // What is called new must be in none of the rows that were kept.
        for finding in result
            .findings
            .iter()
            .filter(|own| own.kind == FindingKind::Category && own.share_a == 0.0)
        {
            if finding.selector.count(&self.rows, run)? > 0 {
                let whole = test(usize::MAX)?;
                result.findings = if whole.reject { whole.findings } else { result.findings };
                break;
            }
        }
        // The hint's advice is not open to a reference.
        result.looks_serial = false;
        Ok(result)
    }

    /// What is unusual about a `batch`, by the sets in which it deviates. `rate` may rate them anew.
    pub(super) fn findings(
        &self,
        batch: &Sample,
        standing: &Standing,
        rate: Option<Rate>,
        alpha: f64,
        run: Run,
    ) -> Result<Vec<Finding>> {
        let run = run.part(0.0);
        let pieces = [stretch(&self.rows, 0..EXPLAINED_ROWS), drawn(batch, EXPLAINED_ROWS, run)?];
        let sizes = pieces.each_ref().map(|own| own.rows.nrows());
        let leads = self.usual.leads(standing);
        let explanation = Explanation::of_draw(
            &[(REFERENCE, &pieces[0]), (BATCH, &pieces[1])],
            sizes,
            &leads,
            rate,
            alpha,
            run,
        )?;
        let counted = stretch(&self.rows, 0..self.usual.sizes().iter().sum());
        Ok(explanation.counted_on([&counted, &batch.reborrow()], run)?.0)
    }

    /// The findings of rows that a monitor has raised an alarm on.
    pub(crate) fn explain(&self, rows: &Sample, alpha: f64, run: Run) -> Result<Vec<Finding>> {
        let standing = self.usual.standing(rows, run.part(0.0))?;
        let mut findings = self.findings(rows, &standing, None, alpha, run)?;
        // A few rows cannot lack a set that would hold less than one of them.
        findings.retain(|own| own.share_b > 0.0 || own.share_a * rows.rows.nrows() as f64 >= 1.0);
        Ok(findings)
    }

    /// Faults of the schema come first, and are certain.
    fn report(&self, faults: Vec<Finding>, rows: usize, result: &mut TestResult) {
        if faults.is_empty() {
            return;
        }
        for (own, column) in self.columns.iter().zip(result.columns.iter_mut().flatten()) {
            if let Some(fault) = faults.iter().find(|fault| fault.columns == [own.span.start]) {
                (column.pvalue, column.effect) = (CERTAIN, column.effect.max(fault.share_b));
            }
        }
        (result.pvalue, result.smallest_pvalue, result.reject) = (CERTAIN, CERTAIN, true);
        // As if the rows at fault were a set that the reference lacks.
        let deviation = |fault: &Finding| 2.0 * fault.share_b.sqrt().asin() * (rows as f64).sqrt();
        result.score = faults.iter().map(deviation).chain(result.score).reduce(f64::max);
        result.findings.splice(0..0, faults);
    }
}

/// The rows that have no infinite cell. If those are few, all the rows, with such columns made `unusable`.
fn without_infinities(
    mut rows: Sample<'static>,
    unusable: &mut Vec<usize>,
    run: Run,
) -> Result<Sample<'static>> {
    let is_finite = |cells: ndarray::ArrayView1<f64>| !cells.iter().any(|cell| cell.is_infinite());
    let finite =
        Vec::from_iter((0..rows.rows.nrows()).filter(|&row| is_finite(rows.rows.row(row))));
    if finite.len() >= (rows.rows.nrows() / 2).max(2) {
        return gathered(&[&rows], finite.into_iter().map(|row| (0, row)), usize::MAX, run);
    }
    unusable.extend((0..rows.rows.ncols()).filter(|&column| !is_finite(rows.rows.column(column))));
    blank(&mut rows, unusable);
    Ok(rows)
}

/// At most so many of the rows, at random.
fn drawn<'s>(rows: &'s Sample, most: usize, run: Run) -> Result<Sample<'s>> {
    if rows.rows.nrows() <= most {
        return Ok(rows.reborrow());
    }
    let chosen = index::sample(&mut run.branch(Branch::Evidence).rng(0), rows.rows.nrows(), most);
    let some = rows.rows.select(ndarray::Axis(0), &chosen.into_vec());
    Ok(rows.with_rows(some.into()))
}
