//! From a family and a null to a table of scores, and the published test on it.

use crate::Result;
use crate::decision::{Decision, Masses, decide_exactly};
use crate::design::Resampler;
use crate::engine::{STATISTICS, Scores};
use crate::exec::{Run, memory};
use crate::kernels::check_finite;
use crate::members::Family;

/// Processor cycles for each mark, where resamples come in batches.
const CYCLES_PER_MARK: usize = 40;
/// A p-value within this factor of the least possible is too rough to be adjusted.
const NEAR_THE_FLOOR: f64 = 8.0;

/// A table, and the verdict on it.
pub(super) struct Decided {
    pub table: Vec<Scores>,
    pub decision: Decision,
    pub masses: Option<Vec<f64>>,
}

/// The test by the least of the members' p-values. One of many tests goes on to all its resamples
/// only if its p-value is small. That is valid at every level, as it is for [stages](super::stages).
pub(super) fn by_the_least<M: Sync>(
    family: &Family<M>,
    null: &dyn Resampler<M>,
    alpha: f64,
    run: Run,
) -> Result<Decided> {
    let count = null.count();
    let first = on_resamples(family, null, count.usual(), alpha, run)?;
    let floor = family.weights.len() as f64 / count.usual() as f64;
    if count.usual() == count.resamples || first.decision.pvalue > NEAR_THE_FLOOR * floor {
        return Ok(first);
    }
    on_resamples(family, null, count.resamples, alpha, run.part(0.0))
}

fn on_resamples<M: Sync>(
    family: &Family<M>,
    null: &dyn Resampler<M>,
    resamples: usize,
    alpha: f64,
    run: Run,
) -> Result<Decided> {
    let at_once = resamples <= null.batch_size();
    let marks = at_once.then(|| null.marks(0..resamples, run)).transpose()?;
    let mut table = match &marks {
        Some(marks) => score(family, marks, run)?,
        None => score_in_batches(family, null, resamples, run)?,
    };
    check(family, &table, run)?;

    let masses = null.masses(run)?;
    let again = |members: &[usize], resamples: &[usize]| {
        let marks = marks.as_ref().expect("scores in batches have no error");
        rescore(family, members, marks, resamples, run.part(0.0))
    };
    let decision =
        decide_exactly(&mut table, &family.weights, Masses(masses.as_deref()), alpha, run, again)?;
    Ok(Decided { table, decision, masses })
}

/// Refuses scores that are not finite.
pub(super) fn check<M>(family: &Family<M>, table: &[Scores], run: Run) -> Result<()> {
    for (member, scores) in family.members().zip(table) {
        run.check()?;
        check_finite(&member.kernel, &scores.values)?;
        check_finite(&member.kernel, &[scores.tolerance, scores.error])?;
    }
    Ok(())
}

/// Every member's scores, in order.
pub(super) fn score<M: Sync>(family: &Family<M>, marks: &M, run: Run) -> Result<Vec<Scores>> {
    let statistics = &family.statistics;
    let passes: usize = statistics.iter().map(|statistic| statistic.passes()).sum();
    // Progress goes to those that visit pairs, if there are any, as the others take no time.
    let share = |index: usize| match passes {
        0 => 1.0 / statistics.len() as f64,
        _ => statistics[index].passes() as f64 / passes as f64,
    };
    let one = |index: usize| Ok((index, statistics[index].score(marks, run.part(share(index)))?));

    let cycles = |index: &usize| statistics[*index].serial_cycles(marks);
    let (brief, long): (Vec<_>, Vec<_>) =
        (0..statistics.len()).partition(|index| cycles(index) > 0.0);
    let mut found =
        run.part(0.0).map(brief.len(), brief.iter().map(cycles).sum(), |k| one(brief[k]))?;
    for index in long {
        found.push(one(index)?);
    }
    found.sort_by_key(|&(index, _)| index);
    Ok(found.into_iter().flat_map(|(_, scores)| scores).collect())
}

/// The same, for resamples that are too large to hold at once. Each thread takes a batch.
fn score_in_batches<M: Sync>(
    family: &Family<M>,
    null: &dyn Resampler<M>,
    resamples: usize,
    run: Run,
) -> Result<Vec<Scores>> {
    let (rows, size) = (null.count().rows, null.batch_size());
    let empty = |_| Ok(Scores::exact(memory::with_capacity(STATISTICS, resamples, run)?, 0.0));
    let mut table = family.members().map(empty).collect::<Result<Vec<_>>>()?;
    let of_batch = |(): &mut (), batch: usize| {
        let marks = null.marks(batch * size..resamples.min((batch + 1) * size), run)?;
        score(family, &marks, run.part(0.0))
    };
    let append = |_, batch: Vec<Scores>| {
        for (all, some) in table.iter_mut().zip(batch) {
            all.values.extend(some.values);
            all.tolerance = all.tolerance.max(some.tolerance);
        }
        Ok(())
    };
    let cycles = (resamples * rows * CYCLES_PER_MARK) as f64;
    run.fold(resamples.div_ceil(size), cycles, || (), of_batch, append)?;
    Ok(table)
}

/// Some members' scores in some resamples. The members are in rising order.
fn rescore<M>(
    family: &Family<M>,
    members: &[usize],
    marks: &M,
    resamples: &[usize],
    run: Run,
) -> Result<Vec<Scores>> {
    let (mut table, mut first) = (Vec::new(), 0);
    for statistic in &family.statistics {
        let own = first..first + statistic.members().len();
        let chosen: Vec<_> = members
            .iter()
            .filter(|&member| own.contains(member))
            .map(|member| member - first)
            .collect();
        if !chosen.is_empty() {
            table.extend(statistic.rescore(&chosen, marks, resamples, run)?);
        }
        first = own.end;
    }
    Ok(table)
}
