//! Credal sets: convex hulls of distributions.
//!
//! Every hypothesis comes down to one or more [`Question`]s of the form "do these two hulls meet?".

mod alignment;
mod categories;
mod profile;
mod question;
mod search;
mod set;
mod sources;
mod split;
#[cfg(test)]
mod tests;

pub use alignment::{Alignment, align};
use profile::ProfileTest;
use question::{Question, Roster};
pub use set::CredalSet;
use sources::SourceKernels;
use split::SplitTest;

use super::samples;
use crate::data::{PooledRows, Takes, require_rows};
use crate::design::{Design, Rule};
use crate::driver::{SET_UP, any_of};
use crate::error::{DataError, LimitError, OptionError, ensure};
use crate::exec::{Branch, Run};
use crate::kernels::{KernelList, check_pairwise_rows};
use crate::members::family;
use crate::result::{Model, Subject};
use crate::{Hypothesis, Method, Options, Result, TestResult, limits};

/// Processor cycles to fit the weights of one question.
const FIT_CYCLES: f64 = 5e5;

/// Tests a hypothesis about two credal sets.
///
/// | [`Hypothesis`] | The null |
/// |---|---|
/// | `Specification` | One side is a [sample](CredalSet::sample), and is a mixture of the other's sources. |
/// | `Inclusion` | Every mixture of `a` is a mixture of `b`. |
/// | `Equality` | The two sets hold the same mixtures. |
/// | `Plausibility` | Some mixture of `a` is a mixture of `b`. |
///
/// With two sets the hypothesis must be given. The level of both methods, [`Method::Profile`] (the
/// default) and [`Method::Split`], is approximate.
///
/// # Errors
/// If a set is empty, if a source has fewer than four rows, another number of columns or a value
/// that is not finite, if a kernel is indefinite, or if an option is out of range.
///
/// ```
/// use twosample::{CredalSet, Options, ndarray::Array2};
///
/// let around = |centre: f64| Array2::from_shape_fn((40, 1), |(row, _)| centre + (row as f64).sin());
/// let (low, middle, high) = (around(0.0), around(5.0), around(10.0));
/// let sources = CredalSet::named([("low", low.view()), ("high", high.view())]);
/// let sample = CredalSet::sample(middle.view());
/// assert!(twosample::compare_credal_sets(&sample, &sources, &Options::default())?.reject);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_credal_sets(a: &CredalSet, b: &CredalSet, options: &Options) -> Result<TestResult> {
    let choice @ (hypothesis, method) = choose(a, b, options)?;
    let own = options.own_kernels()?.map(|list| list.in_one_view("a credal test")).transpose()?;
    options.require_unpaired("credal sets")?;
    let roster = Roster::new(a, b);
    let sources: Vec<_> = a.views().chain(b.views()).collect();
    let parts: Vec<_> = roster.titles.iter().map(String::as_str).zip(&sources).collect();
    for (title, source) in &parts {
        source.require_independent(title, "a credal test")?;
        require_rows(title, source.rows.nrows(), 4)?;
    }
    check_pairwise_rows(roster.rows())?;
    options.require_quick(roster.rows(), method)?;

    let questions = roster.questions(hypothesis, method);
    let rule = Rule { alpha: options.rule.alpha / questions.len() as f64, ..options.rule };
    options.run_test(false, |run| {
        let pooled =
            PooledRows::new(&parts, own.as_ref().map_or(Takes::Anything, KernelList::takes), run)?;
        let mut answers = answer(&questions, &roster, &pooled, own.as_ref(), rule, run)?;
        if matches!(hypothesis, Hypothesis::Specification | Hypothesis::Plausibility) {
            return Ok(answers.remove(0));
        }
        let whole =
            Subject::new(Model::CredalSets, choice, &Design::independent(roster.side_rows()));
        any_of(answers, &whole, options.rule.alpha, run)
    })
}

fn choose(a: &CredalSet, b: &CredalSet, options: &Options) -> Result<(Hypothesis, Method)> {
    for (side, count) in [("a", a.sources.len()), ("b", b.sources.len())] {
        ensure!(count > 0, DataError::EmptyCredalSet { side });
    }
    let count = a.sources.len() + b.sources.len();
    ensure!(
        count <= limits::SOURCES,
        LimitError::Sources { sources: count, limit: limits::SOURCES }
    );
    if let Some(Method::Split { exponent }) = options.method {
        ensure!(
            exponent > 0.0 && exponent < 1.0,
            OptionError::OutsideUnitInterval { option: "exponent", value: exponent }
        );
    }
    let methods = &[Method::Profile, Method::SPLIT][..];
    if a.is_sample || b.is_sample {
        return options
            .choose("a sample and a credal set", &[(Hypothesis::Specification, methods)]);
    }
    ensure!(options.hypothesis.is_some(), OptionError::NoHypothesis);
    let offers = [Hypothesis::Inclusion, Hypothesis::Equality, Hypothesis::Plausibility];
    options.choose("two credal sets", &offers.map(|hypothesis| (hypothesis, methods)))
}

/// Answers all the questions from one pass over the kernels.
fn answer(
    questions: &[Question],
    roster: &Roster,
    pooled: &PooledRows,
    own: Option<&KernelList>,
    rule: Rule,
    run: Run,
) -> Result<Vec<TestResult>> {
    own.map(|list| sources::check_definite(list, pooled, run)).transpose()?;
    let each = |fitting: &(dyn Fn(&Question, Run) -> Result<TestResult> + Sync)| {
        let one = |index: usize| {
            let question = &questions[index];
            let run = run.branch(Branch::Question(index)).part(SET_UP / questions.len() as f64);
            if question.has_weights() {
                fitting(question, run)
            } else {
                two_samples(question, pooled, own, rule, run)
            }
        };
        if questions.iter().all(Question::has_weights) {
            run.part(0.0).map(questions.len(), FIT_CYCLES * questions.len() as f64, one)
        } else {
            // A permutation test has work enough for all the threads by itself.
            (0..questions.len()).map(one).collect()
        }
    };
    if !questions.iter().any(Question::has_weights) {
        return each(&|_, _| unreachable!("no question has weights to fit"));
    }

    let kernels = |multiples| SourceKernels::new(pooled, roster, own, multiples, run.part(SET_UP));
    let shared = run.part(1.0 - 2.0 * SET_UP);
    if let Method::Split { exponent } = questions[0].method {
        let kernels = kernels(family::SPLIT_BANDWIDTHS)?;
        let split = SplitTest::new(&kernels, exponent, shared)?;
        each(&|question, run| split.test(question, rule, run))
    } else {
        let count = profile::count(
            roster,
            own.map_or(family::PROFILE_BANDWIDTHS.len(), KernelList::len),
            rule,
        )?;
        let kernels = kernels(family::PROFILE_BANDWIDTHS)?;
        let profile_test = ProfileTest::new(&kernels, count, shared)?;
        each(&|question, run| profile_test.test(question, rule.alpha, run))
    }
}

/// With one source on each side there is nothing to fit, and permutation is exact.
fn two_samples(
    question: &Question,
    pooled: &PooledRows,
    own: Option<&KernelList>,
    rule: Rule,
    run: Run,
) -> Result<TestResult> {
    let subject = Subject { method: Method::PERMUTATION, ..question.subject(&[1.0; 2]) };
    let both = pooled.select(&question.rows(), run)?;
    let design = Design::independent(subject.sizes);
    samples::Test { pooled: &both, own, rule }.run(&design, &[], subject, run)
}
