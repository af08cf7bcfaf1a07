//! A member that has a p-value of its own, and needs no resamples.

use super::{Member, Statistic};
use crate::Result;
use crate::design::Marks;
use crate::engine::{STATISTICS, Scores};
use crate::exec::{Run, memory};
use crate::rules::Lead;

/// Its statistic is `-log p`. In place of resamples come the quantiles of the exponential law,
/// which bounds that statistic's own.
pub(crate) struct Bounded {
    member: [Member; 1],
    pvalue: f64,
    leads: Vec<Lead>,
}

impl Bounded {
    pub fn new(member: Member, pvalue: f64) -> Self {
        let member = [Member { is_resampled: false, ..member }];
        Self { member, pvalue: pvalue.max(f64::MIN_POSITIVE), leads: Vec::new() }
    }

    pub fn with_leads(self, leads: Vec<Lead>) -> Self {
        Self { leads, ..self }
    }

    /// For a table of so many resamples.
    pub fn scores(&self, count: usize, run: Run) -> Result<Vec<Scores>> {
        let others = (1..count).map(|rank| rank as f64 / count as f64);
        let pvalues = std::iter::once(self.pvalue).chain(others);
        let values = memory::collect(STATISTICS, pvalues.map(|pvalue| pvalue.recip().ln()), run)?;
        Ok(vec![Scores { bound: self.pvalue, ..Scores::exact(values, 0.0) }])
    }
}

impl Statistic for Bounded {
    fn members(&self) -> &[Member] {
        &self.member
    }

    fn score(&self, marks: &Marks, run: Run) -> Result<Vec<Scores>> {
        self.scores(marks.labels.resamples(), run)
    }

    fn leads(&self, _: Run) -> Result<Vec<Lead>> {
        Ok(self.leads.clone())
    }
}
