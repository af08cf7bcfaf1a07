//! Scans of sets of rows: does either side have far more than its share of any of them?
//!
//! A scan's statistic is `log(1 + Σ weight / p)`, where `p` is about the chance of a count so far
//! from its mean. Only counts with `p` below about the set's weight are summed. Those are few, so
//! nearly all the work is counting.

mod counting;
mod lattice;
mod shares;
mod standouts;
mod tallies;
#[cfg(test)]
mod tests;

pub(crate) use lattice::{Lattice, Sets};
pub(crate) use standouts::Standout;
pub(crate) use tallies::{bound_from_tallies, standouts_of_tallies};

use std::f64::consts::TAU;

use super::Scores;
use crate::Result;
use crate::design::{Labels, Marks, Null};
use crate::exec::Run;

/// Statistics this close are tied.
const TOLERANCE: f64 = 1e-9;
/// Keeps `exp` and its sums finite.
const MOST_SURPRISE: f64 = 600.0;

pub(crate) struct Scan<'a> {
    tables: Vec<Sets>,
    null: Null<'a>,
    /// For single rows, the sets of each table, ready to be counted.
    watched: Vec<Vec<counting::Watched>>,
}

impl<'a> Scan<'a> {
    /// `None` if there is no set to scan.
    pub fn new(mut tables: Vec<Sets>, null: Null<'a>, run: Run) -> Result<Option<Self>> {
        tables.retain(|sets| !sets.lattice.is_empty());
        normalise(&mut Vec::from_iter(tables.iter_mut().map(|sets| &mut sets.lattice)));
        let watched = match null.units.of_rows {
            None => counting::watch(&tables, null, run)?,
            Some(_) => Vec::new(),
        };
        Ok((!tables.is_empty()).then_some(Self { tables, null, watched }))
    }

    /// Roughly the processor cycles that [`scores`](Self::scores) takes.
    pub fn cycles(&self, labels: &Labels) -> f64 {
        match self.null.units.of_rows {
            None => counting::cycles(&self.tables, labels),
            Some(_) => shares::cycles(&self.tables, labels),
        }
    }

    pub fn scores(&self, marks: &Marks, run: Run) -> Result<Scores> {
        let Evidence { mut sums, strongest } = match self.null.units.of_rows {
            None => counting::evidence(&self.tables, &self.watched, &marks.labels, run)?,
            Some(_) => shares::evidence(&self.tables, self.null, &marks.labels, run)?,
        };
        sums.iter_mut().for_each(|sum| *sum = sum.ln_1p());
        let mut scores = Scores::exact(sums, TOLERANCE);
        if let Some(Strongest { table, set, .. }) = strongest.filter(|_| scores.leads()) {
            let (node, weight) = self.tables[table].lattice.scanned[set];
            let shares = shares::of_node(&self.tables[table], node, self.null, run)?;
            scores.bound = self.null.tail(&shares) / weight;
        }
        Ok(scores)
    }
}

/// Scales the weights of all the sets to sum to 1.
fn normalise(lattices: &mut [&mut Lattice]) {
    let weights = lattices.iter().flat_map(|lattice| &lattice.scanned);
    let total: f64 = weights.map(|&(_, weight)| weight).sum();
    for lattice in lattices {
        lattice.scanned.iter_mut().for_each(|(_, weight)| *weight /= total);
    }
}

/// The squared standard score past which a count is summed: about where `p` equals the weight.
fn threshold(weight: f64) -> f64 {
    // Counts near their mean are left out whatever the weight, since `p` is rough there.
    const LEAST: f64 = 1.1;
    (-2.0 * weight.ln() - 3.0).max(LEAST)
}

/// The binomial law that has the range, the mean and the variance of a set's count.
#[derive(Clone, Copy)]
struct Binomial {
    trials: f64,
    chance: f64,
}

impl Binomial {
    fn matching(size: f64, mean: f64, variance: f64) -> Self {
        let chance = mean / size;
        Self { trials: size * size * chance * (1.0 - chance) / variance, chance }
    }

    /// About `1 / p`, for the first side having this `share` of the set.
    fn odds(self, share: f64) -> f64 {
        let (share, chance) = match share.clamp(0.0, 1.0) {
            share if share > self.chance => (share, self.chance),
            share => (1.0 - share, 1.0 - self.chance),
        };
        let (more, fewer) = (self.trials * share, self.trials * (1.0 - share));
        let of_fewer =
            if fewer > 0.0 { fewer * ((1.0 - share) / (1.0 - chance)).ln() } else { 0.0 };
        let deviance = more * (share / chance).ln() + of_fewer;
        // Gosper's form of Stirling's formula, which holds down to 0, gives the chance of the count.
        let sixth = 1.0 / 6.0;
        let width = (TAU * (more + sixth) * (fewer + sixth) / (self.trials + sixth)).sqrt();
        // The counts beyond it fall off about geometrically.
        let ratio = fewer * chance / ((more + 1.0) * (1.0 - chance));
        deviance.min(MOST_SURPRISE).exp() * width * (1.0 - ratio) / 2.0
    }
}

/// The set that adds most to the observed resample's sum.
#[derive(Clone, Copy)]
struct Strongest {
    table: usize,
    set: usize,
    term: f64,
}

/// `Σ weight / p` in each of some resamples.
struct Evidence {
    sums: Vec<f64>,
    /// Of the first of them.
    strongest: Option<Strongest>,
}

impl Evidence {
    fn add(&mut self, resample: usize, found: Strongest) {
        self.sums[resample] += found.term;
        if resample == 0 {
            self.consider(found);
        }
    }

    fn consider(&mut self, found: Strongest) {
        if self.strongest.is_none_or(|best| found.term > best.term) {
            self.strongest = Some(found);
        }
    }
}
