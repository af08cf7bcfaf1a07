//! The test that a new batch is like the usual ones: the rank of its score among theirs.

use std::ops::Range;

use super::deviations::{Batches, angle};
use super::usual::Standing;
use super::{Reference, census};
use crate::design::{Count, Design, Resampler};
use crate::driver::drive;
use crate::engine::Scores;
use crate::exec::Run;
use crate::findings::Rating;
use crate::members::{Family, Member, Statistic};
use crate::result::{Model, Subject};
use crate::rules::{Condition, Quantity, Rule};
use crate::{Hypothesis, Method, Result, Sample, Scaling, TestResult};

/// Scores this close are tied.
const TOLERANCE: f64 = 1e-9;

pub(super) fn test(
    reference: &Reference,
    labels: &[u32],
    batch: &Sample,
    standing: &Standing,
    alpha: f64,
    run: Run,
) -> Result<TestResult> {
    let member =
        Member::named("Batches", "the set in which a batch is least usual", Scaling::Ranks);
    let ranking = Ranking { member: [member], scores: &standing.scores };
    let family = Family::published(Box::new(ranking.clone()), vec![1.0]);
    let design = Design::independent([standing.scores.len() - 1, 1]);
    let choice = (Hypothesis::Equality, Method::PERMUTATION);
    let subject = Subject { exact: false, ..Subject::new(Model::Batches, choice, &design) };
    let mut result = drive(&family, &[&ranking], subject, alpha, run)?;
    if result.reject {
        let rater =
            Rater { reference, labels, batch: batch.reborrow(), standing, result: &result, run };
        let findings =
            reference.findings(batch, standing, Some(&|rule| rater.rate(rule)), alpha, run)?;
        drop(rater);
        result.findings = findings;
    }
    Ok(result)
}

/// Each batch in turn takes the place of the new one. It is the null and the statistic at once.
#[derive(Clone)]
struct Ranking<'s> {
    member: [Member; 1],
    scores: &'s [f64],
}

impl Resampler<()> for Ranking<'_> {
    fn count(&self) -> Count {
        let batches = self.scores.len();
        Count {
            rows: batches,
            resamples: batches,
            enumerated: true,
            relabellings: batches as f64,
            tests: 1,
        }
    }

    fn marks(&self, _: Range<usize>, _: Run) -> Result<()> {
        Ok(())
    }
}

impl Statistic<()> for Ranking<'_> {
    fn members(&self) -> &[Member] {
        &self.member
    }

    fn score(&self, (): &(), _: Run) -> Result<Vec<Scores>> {
        Ok(vec![Scores::exact(self.scores.iter().rev().copied().collect(), TOLERANCE)])
    }
}

/// Every batch differs from the pooled rows. A finding must be what is unusual for a batch.
struct Rater<'r> {
    reference: &'r Reference,
    labels: &'r [u32],
    batch: Sample<'r>,
    standing: &'r Standing,
    result: &'r TestResult,
    run: Run<'r>,
}

impl Rater<'_> {
    /// That of the least trusted column's values or cuts, among those that the rule names.
    fn trust(&self, rule: &Rule) -> f64 {
        let family = |condition: &Condition| match *condition {
            Condition::Text { column, .. } | Condition::Value { column, .. } => {
                Some(census::Family::Values(column))
            }
            Condition::Between { quantity: Quantity::Column(column), .. } => {
                Some(census::Family::Cuts(column))
            }
            _ => None,
        };
        let trusts =
            rule.0.iter().filter_map(|own| self.standing.trusts.get(&family(own)?).copied());
        trusts.reduce(f64::min).unwrap_or(1.0)
    }

    /// The rows that a rule picks in each batch, the new one last.
    fn counts(&self, rule: &Rule) -> Result<Vec<usize>> {
        let mut counts = vec![0; self.reference.usual.sizes().len()];
        let old = rule.rows(&*self.reference.rows, self.run)?;
        old.iter().for_each(|row| counts[self.labels[row] as usize] += 1);
        counts.push(rule.rows(&self.batch, self.run)?.len());
        Ok(counts)
    }

    fn rate(&self, rule: &Rule) -> Result<Rating> {
        // Among the rows that have values, or a batch with many gaps would lack every set.
        let sizes =
            Vec::from_iter(self.counts(&rule.among_values())?.iter().map(|&own| own.max(1)));
        let each = self.counts(rule)?.into_iter().zip(&sizes);
        let angles = Vec::from_iter(each.map(|(count, &size)| angle(count as f64, size)));
        let squared =
            self.trust(rule) * Batches::new(&sizes).raise(&angles, &mut vec![0.0; sizes.len()]);

        // Gaps speak for the ranges that they empty.
        let squared = match rule.0[0] {
            Condition::Missing { column } => {
                squared.max(self.reference.usual.deviation_of_ranges(self.standing, column))
            }
            _ => squared,
        };

        let old = &self.result.null_distribution[1..];
        let reaching = old.iter().filter(|score| score.powi(2) >= squared).count();
        let pvalue = ((1 + reaching) as f64 / sizes.len() as f64).max(self.result.pvalue);
        Ok(Rating { evidence: squared / 2.0, pvalue })
    }
}
