//! Two samples.

mod arranged;
mod chunks;
mod drawn;
mod explained;
mod hint;
mod persistence;
mod plan;
mod serial;

pub use chunks::{Chunk, Chunks, compare_chunks};
pub use plan::{Side, SketchPlan, is_sketched};

use arranged::Arranged;
use hint::Opening;

use crate::data::{FIRST, PooledRows, SECOND, Takes, check_size, require_rows};
use crate::design::{Design, Guard, Null, Permutation, Resampler, Rule};
use crate::driver::{Outcome, SET_UP};
use crate::encode::{Encoded, Views};
use crate::estimates::effects;
use crate::exec::Run;
use crate::findings::Explanation;
use crate::kernels::{KernelList, Summing, check_pairwise_rows};
use crate::members::{Family, Rows, family};
use crate::result::{ColumnEffects, Model, Subject};
use crate::tuning::WORTH_GUARDING;
use crate::{Hypothesis, Method, Options, Result, Sample, Scaling, TestResult};

/// Tests whether the rows of `a` and the rows of `b` come from the same distribution.
///
/// Each side is a view with one row per observation, or a [`Sample`]. The statistic is the unbiased
/// squared maximum mean discrepancy (MMD²), aggregated over the kernels and calibrated by
/// permutation, so the level is exact at any size. By default the kernels are a family that depends
/// on no column's unit, other statistics join them to find faults in a few rows or columns, and the
/// result says which columns differ. Groups of unequal size, and series, have an approximate level.
///
/// Above [`limits::SKETCH_ABOVE`](crate::limits::SKETCH_ABOVE) rows the default is
/// [`Method::Sketch`].
///
/// # Errors
/// If a sample has fewer than two rows or an infinite value, if the samples differ in their
/// columns, if their groups or strata do not fit together, or if an option is out of range.
///
/// ```
/// use twosample::{Kernel, Options, ndarray::array};
///
/// let x = array![[0.0], [1.0], [2.0], [3.0]];
/// let options = Options::default().kernels([Kernel::Gaussian(1.0.into())]);
/// let result = twosample::compare_samples(x.view(), (&x + 10.0).view(), &options)?;
/// assert_eq!(result.pvalue, 2.0 / 70.0);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_samples<'a, 'b>(
    a: impl Into<Sample<'a>>,
    b: impl Into<Sample<'b>>,
    options: &Options,
) -> Result<TestResult> {
    options.run(|run| compare(&a.into().reborrow(), &b.into().reborrow(), options, run))
}

/// The same within a call that is running.
pub(crate) fn compare<'a>(
    a: &Sample<'a>,
    b: &Sample<'a>,
    options: &Options,
    run: Run,
) -> Result<TestResult> {
    let choice = options
        .choose("samples", &[(Hypothesis::Equality, &[Method::PERMUTATION, Method::Sketch])])?;
    let own = options.own_kernels()?;
    let (sizes, columns) = ([a.rows.nrows(), b.rows.nrows()], a.rows.ncols());
    require_rows(FIRST, sizes[0], 2)?;
    require_rows(SECOND, sizes[1], 2)?;
    if is_sketched(sizes, columns, a.is_independent() && b.is_independent(), options) {
        plan::check(sizes, columns, options)?;
        return chunks::compare(&mut chunks::InMemory::new([a, b])?, options, run);
    }
    check_sample_sizes(sizes, columns, options)?;
    let is_independent = a.is_independent() && b.is_independent() && !options.paired;
    options.test_within(is_independent, run, |run| {
        let design = Design::of([a, b], [FIRST, SECOND], options.paired, run)?;
        let takes = own.as_ref().map_or(Takes::Anything, KernelList::takes);
        let pooled = PooledRows::new(&[(FIRST, a), (SECOND, b)], takes, run)?;
        let test = Test { pooled: &pooled, own: own.as_ref(), rule: options.rule };
        let subject = Subject::new(Model::Samples, choice, &design);
        let explained = |design: &Design, guards: &[Guard], subject| {
            let (mut result, explanation) = test.explained(design, guards, subject, true, run)?;
            let tolerance = is_independent.then_some(options.tolerance);
            explained::complete(&mut result, explanation, [a, b], tolerance, run)?;
            Ok(result)
        };
        if !serial::applies([a, b])? {
            let result = explained(&design, &design.guards(run)?, subject)?;
            let undeclared = [a, b].into_iter().filter(|side| side.is_independent());
            return hint::with_hint(result, &Vec::from_iter(undeclared.map(Opening::of)), run);
        }
        let (blocks, guards) = serial::in_blocks([a, b], &pooled, &design, run)?;
        let columns = own.is_none().then(|| test.effects(&design, run)).transpose()?;
        let subject =
            Subject { sizes: blocks.sizes(), units: "blocks", exact: false, columns, ..subject };
        explained(&blocks, &guards, subject)
    })
}

/// Checks that the permutation test would take samples of this shape, before you load them; or the
/// sketch, if `options` names that method.
///
/// # Errors
/// [`Error::TooLarge`](crate::Error) as [`compare_samples`] would give it, or an invalid kernel's.
pub fn check_sample_sizes(sizes: [usize; 2], columns: usize, options: &Options) -> Result<()> {
    if options.method == Some(Method::Sketch) {
        return plan::check(sizes, columns, options);
    }
    let rows = sizes[0].saturating_add(sizes[1]);
    check_size(rows, columns)?;
    options.require_quick(rows, Method::PERMUTATION)?;
    match options.own_kernels()? {
        Some(list) => list.check_rows(rows, options.rule),
        None => check_pairwise_rows(rows),
    }
}

/// The permutation test on pooled rows, the first side's first, under the caller's `own` kernels or
/// else the default family.
pub(super) struct Test<'t> {
    pub pooled: &'t PooledRows,
    pub own: Option<&'t KernelList>,
    pub rule: Rule,
}

impl Test<'_> {
    pub fn run(
        &self,
        design: &Design,
        guards: &[Guard],
        subject: Subject,
        run: Run,
    ) -> Result<TestResult> {
        Ok(self.explained(design, guards, subject, false, run)?.0)
    }

    /// The result, and if it `explains`, what there is to say of a rejection.
    fn explained(
        &self,
        design: &Design,
        guards: &[Guard],
        mut subject: Subject,
        explains: bool,
        run: Run,
    ) -> Result<(TestResult, Explanation)> {
        let (each, alpha) = (run.part(1.0 / (1 + guards.len()) as f64), self.rule.alpha);
        let describe = |views: &Views| {
            if self.own.is_none() && subject.model == Model::Samples && subject.columns.is_none() {
                subject.columns = Some(effects::of_rows(views.encoded(), design, run)?);
            }
            subject.not_compared = views.not_compared(run)?;
            Ok(())
        };
        let (mut outcome, explanation) = self.under(design, describe, explains, each)?;
        for guard in guards {
            if outcome.least_pvalue() <= WORTH_GUARDING.max(alpha) {
                let (own, _) = self.under(&guard.design, |_| Ok(()), false, each)?;
                outcome = outcome.guarded(guard, own, alpha);
            }
        }
        Ok((outcome.into_result(subject, alpha, run)?, explanation))
    }

    /// The outcome under one design. `describe` sees its views.
    fn under(
        &self,
        design: &Design,
        describe: impl FnOnce(&Views) -> Result<()>,
        explains: bool,
        run: Run,
    ) -> Result<(Outcome, Explanation)> {
        let Self { own, rule, .. } = *self;
        let strata = design.strata();
        let null = match own {
            Some(list) => Permutation::new(strata, list.len(), rule)?,
            None => Permutation::new(
                strata,
                family::most_members(),
                rule.breaking_ties(self.pooled.points.len()),
            )?,
        };
        let scalings = own.map_or_else(|| Scaling::ALL.to_vec(), KernelList::scalings);
        let arranged = |design: &Design| Arranged::new(self.pooled, design, &scalings, run);
        let Arranged { views, units } = arranged(design)?;
        describe(&views)?;
        let needs_even_groups = own.is_none() || views.centred().is_some();
        let evened = if needs_even_groups { design.evened(run)? } else { None };
        let evened = evened.as_ref().map(arranged).transpose()?;
        let (even_views, even_units) =
            evened.as_ref().map_or((&views, &units), |own| (&own.views, &own.units));

        let (summing, set_up) =
            (Summing::labels(&units, null.count()).shift_free(), run.part(SET_UP));
        let law = Null::permuting(even_units, strata);
        let (members, fitted) = match own {
            Some(list) => {
                (Family::of_kernels(list.fit(even_views, summing, set_up)?, even_units), None)
            }
            None => {
                let mut rows = Rows::new(even_views, law, summing, run)?;
                rows.uneven = evened.is_some().then_some((&views, &units));
                (family::on_rows(&rows, rule, set_up)?, Some(rows.into_fitted()))
            }
        };
        let outcome = Outcome::of(&members, &[&null], rule.alpha, run.part(1.0 - SET_UP))?;
        let (is_wanted, run) = (explains && outcome.pvalue() <= rule.alpha, run.part(0.0));
        let explanation = match fitted {
            Some(fitted) if is_wanted => {
                explained::by_the_family(&members, &fitted, law, rule.alpha, run)?
            }
            None if is_wanted && design.layout().is_none() => {
                explained::by_own_kernels(self.pooled, &views, law, run)?
            }
            _ => Explanation::default(),
        };
        Ok((outcome, explanation))
    }

    /// Each column's effect in all the rows of a design.
    fn effects(&self, design: &Design, run: Run) -> Result<ColumnEffects> {
        let encoded = Encoded::fit(&design.arrange(self.pooled.clone(), run)?, run)?;
        effects::of_rows(&encoded, design, run)
    }
}
