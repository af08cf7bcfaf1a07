//! What a test finds under its nulls, and the result that is built from that.

use std::collections::HashSet;

use super::scoring::{self, Decided};
use super::stages;
use crate::design::{Guard, Resampler};
use crate::engine::{STATISTICS, Scores};
use crate::exec::{Run, memory};
use crate::members::{Aggregation, Family, Member};
use crate::result::{Subject, UNNAMED};
use crate::{ColumnResult, KernelResult, Result, TestResult};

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
    /// The first half of [`drive`](super::drive).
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
        let columns =
            named.map(|(columns, pvalues)| columns.with_pvalues(pvalues, run)).transpose()?;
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
            findings: Vec::new(),
            moved: None,
            score: None,
            tolerance: 0.0,
            names: UNNAMED.map(String::from),
            model: subject.model,
            units: subject.units,
            exact: subject.exact,
            looks_serial: false,
        })
    }

    pub fn pvalue(&self) -> f64 {
        self.pvalue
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
    let Decided { table, decision, masses } = match family.aggregation {
        Aggregation::Least => scoring::by_the_least(family, null, alpha, run)?,
        Aggregation::Harmonic { stops_early } => {
            stages::test(family, null, stops_early, alpha, run)?
        }
    };
    let enumerated = null.count().enumerated;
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
