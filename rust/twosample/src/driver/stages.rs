//! The default family's test: in stages that stop once the answer is plain, and with p-values that
//! have no floor.
//!
//! The level is divided by Bonferroni's rule. Each member that is not resampled has its weight of
//! it. If the test may stop early, a small share goes to the other members' bounds. The rest goes to
//! the harmonic mean, whose p-value at a stage stands if it is large. That is valid at every level,
//! since a run that goes on has a smaller p-value there than any run that stops.

use super::scoring::{self, Decided};
use crate::Result;
use crate::decision::{Decision, harmonic};
use crate::design::{Count, Resampler};
use crate::engine::Scores;
use crate::exec::Run;
use crate::members::Family;
use crate::tuning::harmonic::{
    BOUNDS_SHARE, FIRST_STAGE, PLAINLY_ABOVE, PLAINLY_REACHED, PLAINLY_REACHED_AMONG_MANY,
    STAGE_GROWTH,
};

pub(super) fn test<M: Sync>(
    family: &Family<M>,
    null: &dyn Resampler<M>,
    stops_early: bool,
    alpha: f64,
    run: Run,
) -> Result<Decided> {
    let count = null.count();
    let shares = Shares::new(family, count, stops_early && !count.enumerated);
    let sizes = if shares.may_stop { stages(count.resamples / 2) } else { vec![count.resamples] };
    let last = sizes[sizes.len() - 1];
    let reached =
        if count.usual() < count.resamples { PLAINLY_REACHED_AMONG_MANY } else { PLAINLY_REACHED };

    for &size in &sizes {
        let own = run.part(size as f64 / sizes.iter().sum::<usize>() as f64);
        let mut table = scoring::score(family, &null.marks(0..size, own)?, own)?;
        scoring::check(family, &table, run)?;
        let mut decision =
            harmonic::decide(&mut table, &shares.weights, alpha * shares.resampled, run)?;
        let resampled = decision.pvalue;
        shares.join(family, &table, &mut decision, alpha);

        let is_plainly_alike =
            resampled > (PLAINLY_ABOVE * alpha / count.tests as f64).max(reached / size as f64);
        let is_plainly_different = decision.pvalue <= alpha.min(1.0 / last as f64);
        if size == last || is_plainly_alike || is_plainly_different {
            if decision.pvalue > alpha {
                name_no_column(&mut table, decision.pvalue);
            } else if shares.may_stop {
                name_columns(family, null, &mut table, run.part(0.0))?;
            }
            return Ok(Decided { table, decision, masses: None });
        }
    }
    unreachable!("the last stage always decides")
}

/// The resamples of each stage.
fn stages(last: usize) -> Vec<usize> {
    let growing = std::iter::successors(Some(FIRST_STAGE), |size| Some(size * STAGE_GROWTH));
    growing.take_while(|&size| 2 * size <= last).chain([last]).collect()
}

/// How the level is divided.
struct Shares {
    count: Count,
    may_stop: bool,
    /// The harmonic mean's share.
    resampled: f64,
    /// Each member's weight in that.
    weights: Vec<f64>,
}

impl Shares {
    fn new<M>(family: &Family<M>, count: Count, may_stop: bool) -> Self {
        let each = || family.members().zip(&family.weights);
        let apart: f64 =
            each().filter(|(member, _)| !member.is_resampled).map(|(_, weight)| weight).sum();
        let weights =
            each().map(|(member, weight)| f64::from(member.is_resampled) * weight).collect();
        let resampled = 1.0 - apart - if may_stop { BOUNDS_SHARE } else { 0.0 };
        Self { count, may_stop, resampled, weights }
    }

    /// The harmonic mean's p-value, joined to a `bound` on its members.
    fn with_bound(&self, pvalue: f64, bound: f64) -> f64 {
        let is_at_floor = pvalue <= 1.0 / self.count.resamples as f64 && !self.count.enumerated;
        match self.may_stop {
            true => (pvalue / self.resampled).min(bound / BOUNDS_SHARE),
            // Below the floor a bound is free: it changes no decision that the resamples can make.
            false if is_at_floor => pvalue.min(bound) / self.resampled,
            false => pvalue / self.resampled,
        }
    }

    /// Turns the harmonic mean's `decision` into the whole test's.
    fn join<M>(&self, family: &Family<M>, table: &[Scores], decision: &mut Decision, alpha: f64) {
        let each = || family.members().zip(table).enumerate();
        let resampled = each().filter(|(_, (member, _))| member.is_resampled);
        let bounds =
            resampled.map(|(index, (_, scores))| (scores.bound * table.len() as f64, index));
        let (bound, bounded) =
            bounds.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a family has kernels");
        let mut pvalue = self.with_bound(decision.pvalue, bound);
        if pvalue < self.with_bound(decision.pvalue, 1.0) {
            decision.driver = bounded;
        }
        // Without an early stop, this is what the resamples allow by themselves.
        let least_bound = if self.may_stop { self.count.relabellings.recip() } else { 1.0 };
        let smallest = self.with_bound(decision.smallest_pvalue, least_bound);

        for (index, (_, scores)) in each().filter(|(_, (member, _))| !member.is_resampled) {
            let (weight, verdict) = (family.weights[index], &mut decision.kernels[index]);
            verdict.pvalue = scores.bound;
            verdict.critical_value = -(alpha * weight).ln();
            verdict.reject = scores.bound / weight <= alpha;
            if scores.bound / weight < pvalue.min(1.0) {
                (pvalue, decision.driver) = (scores.bound / weight, index);
            }
        }
        decision.pvalue = pvalue.clamp(f64::MIN_POSITIVE, 1.0);
        decision.smallest_pvalue = smallest.clamp(f64::MIN_POSITIVE, decision.pvalue);
    }
}

/// The columns get all the resamples, twice those of the last stage, since each has only a part of
/// the level.
fn name_columns<M: Sync>(
    family: &Family<M>,
    null: &dyn Resampler<M>,
    table: &mut [Scores],
    run: Run,
) -> Result<()> {
    let naming = family.statistics.iter().find(|statistic| statistic.names_columns());
    let named = table.iter_mut().find(|scores| !scores.by_column.is_empty());
    if let (Some(statistic), Some(scores)) = (naming, named) {
        let marks = null.marks(0..null.count().usual(), run)?;
        scores.by_column = statistic.score(&marks, run)?.remove(0).by_column;
    }
    Ok(())
}

/// Once adjusted, no column's p-value is then below that of the test.
fn name_no_column(table: &mut [Scores], pvalue: f64) {
    for scores in table {
        let least = pvalue / scores.by_column.len() as f64;
        scores.by_column.iter_mut().for_each(|own| *own = own.max(least));
    }
}
