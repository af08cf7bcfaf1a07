//! The one place where statistics are scored, a test is decided and its result is built.

use std::collections::HashSet;

use crate::decision::{Masses, decide_exactly};
use crate::design::{Count, Guard, Resampler};
use crate::engine::{STATISTICS, Scores};
use crate::exec::{Run, memory};
use crate::kernels::check_finite;
use crate::members::{Family, Member};
use crate::result::Subject;
use crate::{ColumnResult, KernelResult, Result, TestResult};

/// The share of a call's progress that fitting its members stands for.
pub(crate) const SET_UP: f64 = 0.05;

/// Processor cycles for each mark, where resamples come in batches.
const CYCLES_PER_MARK: usize = 40;

/// Tests the family under each of the nulls. The largest p-value stands.
pub(crate) fn drive<M: Sync>(
    family: &Family<M>,
    nulls: &[&dyn Resampler<M>],
    subject: Subject,
    alpha: f64,
    run: Run,
) -> Result<TestResult> {
    Outcome::of(family, nulls, alpha, run)?.into_result(subject, alpha, run)
}

/// The test that rejects when any of its parts does, each of which had its share of `alpha`
/// (Bonferroni's rule). Its details are those of the part that fits worst.
pub(crate) fn any_of(
    parts: Vec<TestResult>,
    subject: &Subject,
    alpha: f64,
    run: Run,
) -> Result<TestResult> {
    let adjusted = |pvalue: f64| (pvalue * parts.len() as f64).min(1.0);
    let worse_first = |a: &&TestResult, b: &&TestResult| {
        a.pvalue.total_cmp(&b.pvalue).then(b.statistic.total_cmp(&a.statistic))
    };
    let worst = parts.iter().min_by(worse_first).expect("a test has a part");
    memory::reserve::<f64>(STATISTICS, worst.null_distribution.len(), run)?;
    let (worst, pvalue) = (worst.clone(), adjusted(worst.pvalue));
    let smallest_pvalue =
        adjusted(parts.iter().map(|part| part.smallest_pvalue).fold(1.0, f64::min));
    Ok(TestResult {
        pvalue,
        reject: pvalue <= alpha,
        alpha,
        smallest_pvalue,
        hypothesis: subject.hypothesis,
        method: subject.method,
        sizes: subject.sizes,
        parts,
        ..worst
    })
}

/// A column whose few repeated values did differ was compared after all.
fn unless_differing(
    mut names: Vec<String>,
    columns: Option<&[ColumnResult]>,
    alpha: f64,
) -> Vec<String> {
    let differing = columns.into_iter().flatten().filter(|column| column.pvalue <= alpha);
    let differing: HashSet<&String> = differing.map(|column| &column.name).collect();
    names.retain(|name| !differing.contains(name));
    names
}

/// What a result keeps of the test under one null.
pub(crate) struct Outcome {
    pvalue: f64,
    smallest_pvalue: f64,
    u_alpha: f64,
    kernels: Vec<KernelResult>,
    driver: usize,
    null_distribution: Vec<f64>,
    masses: Option<Vec<f64>>,
    enumerated: bool,
    /// Not yet adjusted for each other.
    column_pvalues: Option<Vec<f64>>,
}

impl Outcome {
    /// The first half of [`drive`].
    pub fn of<M: Sync>(
        family: &Family<M>,
        nulls: &[&dyn Resampler<M>],
        alpha: f64,
        run: Run,
    ) -> Result<Self> {
        let each = run.part(1.0 / nulls.len() as f64);
        let cycles = nulls.iter().map(|null| null.serial_cycles()).sum();
        let one = |index: usize| under(family, nulls[index], alpha, each);
        let outcomes = run.part(0.0).map(nulls.len(), cycles, one)?;
        Ok(outcomes.into_iter().reduce(Self::weaker).expect("a test has a null"))
    }

    /// The second half.
    pub fn into_result(self, subject: Subject, alpha: f64, run: Run) -> Result<TestResult> {
        let named = subject.columns.as_ref().zip(self.column_pvalues.as_ref());
        let columns = named.map(|(columns, pvalues)| columns.with_pvalues(pvalues, run)).transpose()?;
        Ok(TestResult {
            pvalue: self.pvalue,
            reject: self.pvalue <= alpha,
            alpha,
            statistic: self.kernels[self.driver].statistic,
            n_resamples: self.null_distribution.len(),
            null_distribution: self.null_distribution,
            null_weights: self.masses,
            kernels: self.kernels,
            driver: self.driver,
            u_alpha: self.u_alpha,
            smallest_pvalue: self.smallest_pvalue,
            hypothesis: subject.hypothesis,
            method: subject.method,
            enumerated: self.enumerated,
            seed: run.seed(),
            sizes: subject.sizes,
            not_compared: unless_differing(subject.not_compared, columns.as_deref(), alpha),
            columns,
            mixtures: subject.mixtures,
            parts: Vec::new(),
            source: subject.source,
            model: subject.model,
            units: subject.units,
            exact: subject.exact,
            looks_serial: false,
        })
    }

    /// The least p-value that the result would report, or a little less.
    pub fn least_pvalue(&self) -> f64 {
        let columns = self.column_pvalues.as_deref().unwrap_or_default();
        columns.iter().map(|pvalue| pvalue * columns.len() as f64).fold(self.pvalue, f64::min)
    }

    /// This outcome, with each p-value raised by the `guard`, whose own outcome is `other`. The
    /// details are those of whichever test agrees with the decision.
    pub fn guarded(mut self, guard: &Guard, other: Self, alpha: f64) -> Self {
        let mut column_pvalues = self.column_pvalues.take();
        let others = other.column_pvalues.iter().flatten();
        for (pvalue, &other) in column_pvalues.iter_mut().flatten().zip(others) {
            *pvalue = guard.raise(*pvalue, other);
        }
        let pvalue = guard.raise(self.pvalue, other.pvalue);
        let smallest_pvalue = guard.raise(self.smallest_pvalue, other.smallest_pvalue);
        let is_overturned = self.pvalue <= alpha && alpha < pvalue;
        Self { pvalue, smallest_pvalue, column_pvalues, ..if is_overturned { other } else { self } }
    }

    /// The test that rejects only if both do.
    fn weaker(self, other: Self) -> Self {
        let (mut weaker, stronger) =
            if other.pvalue > self.pvalue { (other, self) } else { (self, other) };
        weaker.smallest_pvalue = weaker.smallest_pvalue.max(stronger.smallest_pvalue);
        weaker
    }
}

fn under<M: Sync>(
    family: &Family<M>,
    null: &dyn Resampler<M>,
    alpha: f64,
    run: Run,
) -> Result<Outcome> {
    let Count { resamples, enumerated, .. } = null.count();
    let at_once = resamples <= null.batch_size();
    let marks = at_once.then(|| null.marks(0..resamples, run)).transpose()?;
    let mut table = match &marks {
        Some(marks) => score(family, marks, run)?,
        None => score_in_batches(family, null, run)?,
    };
    for (member, scores) in family.members().zip(&table) {
        run.check()?;
        check_finite(&member.kernel, &scores.values)?;
        check_finite(&member.kernel, &[scores.tolerance, scores.error])?;
    }

    let masses = null.masses(run)?;
    let again = |members: &[usize], resamples: &[usize]| {
        let marks = marks.as_ref().expect("scores in batches have no error");
        rescore(family, members, marks, resamples, run.part(0.0))
    };
    let decision =
        decide_exactly(&mut table, &family.weights, Masses(masses.as_deref()), alpha, run, again)?;

    let members: Vec<&Member> = family.members().collect();
    let kernels = (0..members.len()).map(|index| {
        let (member, scores, verdict) = (members[index], &table[index], &decision.kernels[index]);
        memory::reserve::<f64>("the kernels", member.kernel.numbers_held(), run)?;
        Ok(KernelResult {
            kernel: member.kernel.clone(),
            scaling: member.scaling,
            weight: family.weights[index],
            statistic: reported(scores.values[0], scores, member),
            pvalue: verdict.pvalue,
            critical_value: reported(verdict.critical_value, scores, member),
            reject: verdict.reject,
            description: member.description,
        })
    });
    let (member, scores) = (members[decision.driver], &table[decision.driver]);
    // A drawn distribution leaves the observed resample out.
    let null_values = scores.values[usize::from(!enumerated)..].iter();
    let null_values = null_values.map(|&value| reported(value, scores, member));
    let by_column = table.iter().find(|scores| !scores.by_column.is_empty());
    Ok(Outcome {
        pvalue: decision.pvalue,
        smallest_pvalue: decision.smallest_pvalue,
        u_alpha: decision.u_alpha,
        kernels: kernels.collect::<Result<_>>()?,
        driver: decision.driver,
        null_distribution: memory::collect(STATISTICS, null_values, run)?,
        masses,
        enumerated,
        column_pvalues: by_column.map(|scores| scores.by_column.clone()),
    })
}

/// A value that ties with the observed one is reported as equal to it, so that comparing the
/// reported numbers gives the reported decisions.
fn reported(value: f64, scores: &Scores, member: &Member) -> f64 {
    let observed = scores.values[0];
    let is_tied = (value - observed).abs() <= scores.tolerance;
    member.offset + if is_tied { observed } else { value }
}

/// Every member's scores, in order.
fn score<M: Sync>(family: &Family<M>, marks: &M, run: Run) -> Result<Vec<Scores>> {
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
    run: Run,
) -> Result<Vec<Scores>> {
    let (Count { rows, resamples, .. }, size) = (null.count(), null.batch_size());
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
