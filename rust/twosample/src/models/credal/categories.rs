//! A category that one side has more of than any mixture of the other's sources can give.
//!
//! A mixture's share of a category lies between those of its sources. So the hulls are apart if each
//! source of one side has more of it than each source of the other, and the largest of those pairs'
//! p-values is a valid one (an intersection-union test).

use super::{Question, Roster};
use crate::Result;
use crate::design::tails;
use crate::encode::Encoded;
use crate::exec::{Run, memory};
use crate::tuning::profile::LEAST_CATEGORY;

const WHAT: &str = "the categories of the sources";

/// A column's missing cells count as a category.
#[derive(Default)]
pub(super) struct Categories {
    /// For each category, the source of each of its rows.
    sources_of_rows: Vec<Vec<u16>>,
    source_sizes: Vec<usize>,
}

impl Categories {
    pub fn new(encoded: &Encoded, roster: &Roster, run: Run) -> Result<Self> {
        let source =
            |&row: &u32| roster.spans.partition_point(|span| span.end <= row as usize) as u16;
        let found = encoded.each_column(run, |_, column| {
            let is_category = |tied: &&[u32]| {
                let is_missing = column.values[tied[0] as usize].is_nan();
                let is_common = tied.len().min(column.values.len() - tied.len()) >= LEAST_CATEGORY;
                is_common && (column.categorical || is_missing)
            };
            let sources = |tied: &[u32]| memory::collect(WHAT, tied.iter().map(source), run);
            column.ties().filter(is_category).map(sources).collect::<Result<Vec<_>>>()
        })?;
        Ok(Self {
            sources_of_rows: memory::collect(WHAT, found.into_iter().flatten(), run)?,
            source_sizes: roster.spans.iter().map(|span| span.len()).collect(),
        })
    }

    /// The p-value of the most telling category, or `None` if there is none. The rarer have more
    /// weight, since the kernels see the common ones.
    pub fn pvalue(&self, question: &Question, run: Run) -> Result<Option<f64>> {
        let weight = |rows: &Vec<u16>| 1.0 / rows.len() as f64;
        let total: f64 = self.sources_of_rows.iter().map(weight).sum();
        let (first, second) = question.sources.split_at(question.count_a);
        let (mut least, mut pace) = (1f64, run.pace());
        for rows in &self.sources_of_rows {
            pace.advance(rows.len() + first.len() * second.len())?;
            let mut counts = vec![0; self.source_sizes.len()];
            rows.iter().for_each(|&source| counts[usize::from(source)] += 1);
            let pvalue =
                self.excess(&counts, first, second).min(self.excess(&counts, second, first));
            least = least.min(pvalue * total / weight(rows));
        }
        Ok((!self.sources_of_rows.is_empty()).then_some(least))
    }

    /// Twice the p-value for each of the `richer` sources having more than each of the `poorer`.
    fn excess(&self, counts: &[usize], richer: &[usize], poorer: &[usize]) -> f64 {
        let sizes = &self.source_sizes;
        let pairs = || richer.iter().flat_map(|&r| poorer.iter().map(move |&p| (r, p)));
        if !pairs().all(|(r, p)| counts[r] * sizes[p] > counts[p] * sizes[r]) {
            return 1.0;
        }
        let fisher = |(r, p): (usize, usize)| {
            tails::of_count([sizes[r], sizes[p]], counts[r] + counts[p], counts[r])
        };
        pairs().map(fisher).fold(0.0, f64::max)
    }
}
