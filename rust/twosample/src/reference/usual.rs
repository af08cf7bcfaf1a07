//! What a reference's batches are like, and how a new one stands among them.

use std::collections::{HashMap, HashSet};

use super::catalogue::Catalogue;
use super::census::{Census, Family, Set, batch_count};
use super::deviations::{Batches, angle, trust};
use crate::exec::{Run, memory};
use crate::findings::Leads;
use crate::rules::{Hint, Lead};
use crate::tuning::batches::{FITTED_ROWS, LARGEST_RATIO, LEADS, LEADS_PER_FAMILY};
use crate::{Result, Sample};

const WHAT: &str = "the usual batches";
/// The sets times the batches that segments may come to: 64 MB.
const MOST_SHARES: usize = 1 << 23;

pub(super) struct Usual {
    catalogue: Catalogue,
    census: Census,
    /// The catalogue's, and then the values that some old batch repeats.
    sets: Vec<Set>,
    known_values: HashSet<(usize, u64)>,
    /// For each set, each batch's share as an angle.
    angles: Vec<f64>,
}

/// How a new batch stands.
pub(super) struct Standing {
    /// Each old batch's largest deviation, and last the new one's.
    pub scores: Vec<f64>,
    /// What each family counts for.
    pub trusts: HashMap<Family, f64>,
    /// Each set in which it deviates at all, with its squared deviation and its rows there.
    deviations: Vec<(Set, f64, f64)>,
    size: usize,
}

impl Usual {
    /// Without `labels`, the rows are one batch.
    pub fn fit(rows: &Sample, labels: Option<&[u32]>, run: Run) -> Result<Self> {
        let batches = batch_count(labels);
        let catalogue = Catalogue::fit(rows, FITTED_ROWS, MOST_SHARES / batches, run)?;
        let census = Census::of(&catalogue, rows, labels, run)?;
        let mut sets = Set::all(&catalogue);
        let repeated = memory::collect(WHAT, census.repeated().take(MOST_SHARES / batches), run)?;
        sets.extend(repeated.iter().map(|&(column, key)| Set::Value { column, key }));

        let mut angles = memory::with_capacity(WHAT, sets.len() * batches, run)?;
        let mut pace = run.pace();
        for (index, &set) in sets.iter().enumerate() {
            pace.advance(batches)?;
            let counts = counts(&census, index, set);
            angles
                .extend(counts.iter().zip(&census.sizes).map(|(&count, &size)| angle(count, size)));
        }
        Ok(Self { catalogue, census, sets, known_values: repeated.into_iter().collect(), angles })
    }

    /// The rows of each old batch.
    pub fn sizes(&self) -> &[usize] {
        &self.census.sizes
    }

    /// The most rows of a new batch that count. With more, its shares of rare sets would be known so
    /// much better than the others' that any would seem to deviate.
    pub fn largest_size(&self) -> usize {
        let mut sizes = self.sizes().to_vec();
        sizes.sort_unstable();
        sizes[sizes.len() * 3 / 4] * LARGEST_RATIO
    }

    pub fn standing(&self, batch: &Sample, run: Run) -> Result<Standing> {
        /// A set with a smaller squared deviation would explain nothing.
        const NOTABLE: f64 = 2.0;
        let (new, size) = (Census::of(&self.catalogue, batch, None, run)?, batch.rows.nrows());
        let sizes = [self.sizes(), &[size]].concat();
        let (batches, old) = (Batches::new(&sizes), self.sizes().len());
        let (mut angles, mut deviations) = (vec![0.0; old + 1], Vec::new());
        let (mut by_family, nothing) = (HashMap::new(), || vec![0.0; old + 1]);
        let mut pace = run.pace();
        let mut rate = |set: Set, of_old: &[f64], count: f64| {
            angles[..old].copy_from_slice(of_old);
            angles[old] = angle(count, size);
            let deviation =
                batches.raise(&angles, by_family.entry(set.family()).or_insert_with(nothing));
            deviations.extend((deviation >= NOTABLE).then_some((set, deviation, count)));
            pace.advance(old)
        };
        for (index, (&set, of_old)) in
            self.sets.iter().zip(self.angles.chunks_exact(old)).enumerate()
        {
            let count = match set {
                Set::Value { column, key } => new.counts_of(column, key)[0],
                _ => new.counts[(index, 0)],
            };
            rate(set, of_old, count)?;
        }
        for (column, key) in new.repeated().filter(|own| !self.known_values.contains(own)) {
            let counts = self.census.counts_of(column, key).into_iter().zip(self.sizes());
            let of_old = Vec::from_iter(counts.map(|(count, &size)| angle(count, size)));
            rate(Set::Value { column, key }, &of_old, new.counts_of(column, key)[0])?;
        }
        // A share can only rise to 1, but a mean has no ceiling. Its noise is about that of an angle.
        for (number, (of_old, own)) in
            self.census.totals.rows().into_iter().zip(new.totals.column(0)).enumerate()
        {
            let means =
                of_old.iter().chain([own]).zip(&sizes).map(|(total, &size)| total / size as f64);
            batches.raise(
                &Vec::from_iter(means),
                by_family.entry(Family::Mean(number)).or_insert_with(nothing),
            );
        }

        let (mut scores, mut trusts) = (nothing(), HashMap::new());
        for (family, squared) in by_family {
            let trust = *trusts.entry(family).or_insert(trust(&squared));
            scores
                .iter_mut()
                .zip(squared)
                .for_each(|(score, own)| *score = (trust * own).sqrt().max(*score));
        }
        deviations.iter_mut().for_each(|(set, deviation, _)| *deviation *= trusts[&set.family()]);
        Ok(Standing { scores, trusts, deviations, size })
    }

    /// The largest squared deviation among the ranges of a column, by themselves or in segments.
    pub fn deviation_of_ranges(&self, standing: &Standing, column: usize) -> f64 {
        let is_chosen = |set: Set| match set.hint(&self.catalogue) {
            Some(Hint::Beyond { column: own, .. }) => own == column,
            Some(Hint::Segment(sides)) => sides.iter().any(|own| own.0 == column),
            _ => false,
        };
        let larger = |most: f64, &(set, own, _): &(Set, f64, f64)| {
            if own > most && is_chosen(set) { own } else { most }
        };
        standing.deviations.iter().fold(0.0, larger)
    }

    /// The sets in which the new batch deviates most.
    pub fn leads(&self, standing: &Standing) -> Leads<'_> {
        let mut ranked = Vec::from_iter(&standing.deviations);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut taken = HashMap::new();
        let is_fresh = |own: &&(Set, f64, f64)| {
            let count = taken.entry(own.0.family()).or_insert(0);
            *count += 1;
            *count <= LEADS_PER_FAMILY
        };
        let lead = |&(set, _, count): &(Set, f64, f64)| {
            let index = self.sets.iter().position(|own| *own == set).unwrap_or(0);
            let of_old = counts(&self.census, index, set).iter().sum::<f64>() as usize;
            let weight = 1.0 / self.sets.len() as f64;
            Some(Lead {
                hint: set.hint(&self.catalogue)?,
                weight,
                counts: [of_old, count as usize],
            })
        };
        Leads {
            found: ranked.into_iter().filter(is_fresh).filter_map(lead).take(LEADS).collect(),
            derivation: &self.catalogue.derivation,
            codebook: &self.catalogue.encoder.codebook,
            all_rows: Some([self.sizes().iter().sum(), standing.size]),
        }
    }
}

/// Each batch's rows in a set, which has this `index` unless it is a value.
fn counts(census: &Census, index: usize, set: Set) -> Vec<f64> {
    match set {
        Set::Value { column, key } => census.counts_of(column, key),
        _ => census.counts.row(index).to_vec(),
    }
}
