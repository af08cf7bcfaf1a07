//! Rows of one side that are alike in many columns, such as a new topic among embeddings.
//!
//! From a few such rows, a cluster grows by turns: take their centre, and then the rows nearest to
//! it, as far out as that side stays in surplus.

use ndarray::{Array1, ArrayView2, aview1};

use super::scales::Scales;
use super::{Leads, directions};
use crate::Result;
use crate::design::Sums;
use crate::exec::{Run, memory};
use crate::findings::candidate::{Candidate, Topic};
use crate::findings::profile::{Profile, Stretch};
use crate::findings::{Table, WHAT, project};
use crate::order::sorted_rows;
use crate::rules::{Hint, Quantity, Rowset};
use crate::tuning::findings::{LARGEST_CLUSTER, LEAST_RATIO, SEARCH_SHARE};

/// A centre is the mean of at least so many rows, so that it shows none of them.
const LEAST_ROWS: usize = 10;
const TURNS: usize = 3;
/// Up to this many numbers a cluster is a ball. In more, nearly all of a distance is noise, and a
/// cluster is what lies far enough towards its centre.
const MOST_FOR_BALLS: usize = 16;
/// If one column has more than this share of the squared offset, that column says it better.
const MOST_IN_ONE_COLUMN: f64 = 0.7;
/// A cluster with an adjusted p-value below this is sure to be real.
const SURE: f64 = 1e-4;
/// The share of its evidence that any other keeps. Pure noise grows clusters with about 10 of it.
const UNSURE_TRUST: f64 = 0.5;
/// The share of each common factor that is taken out of a direction.
const DAMPING: f64 = 0.75;
/// The share of a side that is taken as the first guess, along the gap between the means.
const FIRST_GUESS: f64 = 0.1;

pub(super) fn candidate(
    table: &Table,
    leads: &Leads,
    scales: &Scales,
    to_beat: f64,
    run: Run,
) -> Result<Option<Candidate>> {
    if table.numbers() < 2 {
        return Ok(None);
    }
    let Some((cluster, bound)) = best(table, leads, run)? else { return Ok(None) };
    // The set is fitted to its own rows, so its evidence counts in full only once it is sure to be real.
    let (cost, trust) = (-SEARCH_SHARE.ln(), if bound < SURE { 1.0 } else { UNSURE_TRUST });
    if (trust * cluster.surprise - cost).max(-bound.ln()) <= to_beat {
        return Ok(None);
    }
    let Cluster { centre, members, is_second, surprise, .. } = cluster;
    // The mean of so few rows has some noise in every column.
    let squares = centre.mapv(|own| own * own - 1.0 / members as f64);
    if squares.iter().any(|&own| own > MOST_IN_ONE_COLUMN * squares.sum()) {
        return Ok(None);
    }

    let (foremost, more) = directions::foremost(table, &centre);
    let is_ball = table.numbers() <= MOST_FOR_BALLS;
    let quantity = match is_ball {
        true => Quantity::Distance(scales.terms(centre)),
        false => {
            let direction = damped(table, centre);
            Quantity::Projection(scales.terms(&direction / direction.dot(&direction).sqrt()))
        }
    };
    let profile = Profile::of(&quantity, table, run)?;
    let stretch = match is_ball {
        true => profile.best_cut(1..profile.len() * 3 / 4).map(Stretch::Below),
        false => profile.best_cut(profile.len() / 4..profile.len()).map(Stretch::From),
    };
    let Some(stretch) = stretch else { return Ok(None) };
    let found = profile.candidate(Topic::Cluster(foremost, more), (stretch, 0.0), table, run)?;
    let shares = table.sides.shares(&found.rows);
    let (own, other) = (shares[usize::from(is_second)], shares[usize::from(!is_second)]);
    if own > LARGEST_CLUSTER || own < LEAST_RATIO * other {
        return Ok(None);
    }
    let evidence = trust * surprise.min(found.evidence);
    Ok(Some(Candidate { evidence, cost, bound, ..found }))
}

/// The best cluster that grows from the test's balls, or along the gap between the means. It comes with
/// an adjusted p-value, which may exceed 1.
fn best(table: &Table, leads: &Leads, run: Run) -> Result<Option<(Cluster, f64)>> {
    let (sides, points) = (&table.sides, table.fitted.derived.scores_of_numbers());
    let everyone = Rowset::all(sides.len(), run)?;
    let growth = |among, is_second| Growth { table, points, among, is_second, run };
    let stronger = |a: &Cluster, b: &Cluster| a.surprise.total_cmp(&b.surprise);

    let (mut grown, mut bound) = (Vec::new(), f64::INFINITY);
    if let Some((lead, Hint::Ball(rows))) =
        leads.found.iter().map(|lead| (lead, &lead.hint)).find(|own| matches!(own.1, Hint::Ball(_)))
    {
        let ball = Rowset::of_rows(rows.iter().copied(), sides.len(), run)?;
        bound = sides.pvalue_of_set(&ball, run)? / (lead.weight * SEARCH_SHARE);
        grown.extend(growth(&everyone, leads.ratio(lead, table) > 1.0).from(rows.clone())?);
        if bound < SURE || points.nrows() <= MOST_FOR_BALLS {
            return Ok(grown.pop().map(|cluster| (cluster, bound)));
        }
    }
    for is_second in [false, true] {
        grown.extend(growth(&everyone, is_second).along_the_means()?);
    }
    let Some(cluster) = grown.into_iter().max_by(stronger) else { return Ok(None) };
    // Only rows that had no part in growing a cluster can test it.
    if let Some(learned) = growth(&sides.learning, cluster.is_second).along_the_means()? {
        let inside = learned.farness.iter().map(|&own| f64::from(own <= learned.reach));
        let pvalue = sides.held_out_pvalue(&memory::collect(WHAT, inside, run)?, run)?;
        bound = bound.min(2.0 * pvalue / SEARCH_SHARE);
    }
    Ok(Some((cluster, bound)))
}

/// A direction with less of the common factors in it, along which all the rows vary widely.
fn damped(table: &Table, direction: Array1<f64>) -> Array1<f64> {
    match table.fitted.derivation.factors().filter(|_| table.numbers() > MOST_FOR_BALLS) {
        Some(factors) => &direction - DAMPING * factors.t().dot(&factors.dot(&direction)),
        None => direction,
    }
}

struct Cluster {
    centre: Array1<f64>,
    /// The rows whose mean that is.
    members: usize,
    is_second: bool,
    /// Each row's, and the most that those in the cluster have.
    farness: Vec<f64>,
    reach: f64,
    surprise: f64,
}

struct Growth<'g> {
    table: &'g Table<'g>,
    /// A row for each number.
    points: ArrayView2<'g, f64>,
    /// The rows whose labels it may see.
    among: &'g Rowset,
    is_second: bool,
    run: Run<'g>,
}

impl Growth<'_> {
    fn along_the_means(&self) -> Result<Option<Cluster>> {
        let sides = &self.table.sides;
        let contrast = sides.contrast(|row| self.among.contains(row), self.run)?;
        let away = self.points.dot(&aview1(&contrast)) * if self.is_second { -1.0 } else { 1.0 };
        let mut guess =
            self.in_order(&project(self.points, damped(self.table, away).view(), self.run)?)?;
        guess.retain(|&row| sides.second.contains(row) == self.is_second);
        guess.truncate(((FIRST_GUESS * guess.len() as f64) as usize).max(LEAST_ROWS));
        self.from(guess)
    }

    /// `None` if the rows are too few. They are the nearest first.
    fn from(&self, mut near: Vec<usize>) -> Result<Option<Cluster>> {
        let mut cluster = None;
        for _ in 0..TURNS {
            let own_side = near
                .iter()
                .copied()
                .filter(|&row| self.table.sides.second.contains(row) == self.is_second);
            let own_side = Vec::from_iter(own_side);
            let members = if own_side.len() >= LEAST_ROWS { own_side } else { near };
            let mean = |line: ndarray::ArrayView1<f64>| {
                members.iter().map(|&row| line[row]).sum::<f64>() / members.len() as f64
            };
            let centre = Array1::from_iter(self.points.rows().into_iter().map(mean));
            let farness = self.farness(&centre, &members)?;
            near = self.in_order(&farness)?;
            let Some((surprise, count)) = self.best_count(&near) else { return Ok(None) };
            near.truncate(count);
            let (reach, members) = (farness[near[count - 1]], members.len());
            cluster = Some(Cluster {
                centre,
                members,
                is_second: self.is_second,
                farness,
                reach,
                surprise,
            });
        }
        Ok(cluster.filter(|own| own.members >= LEAST_ROWS))
    }

    fn farness(&self, centre: &Array1<f64>, members: &[usize]) -> Result<Vec<f64>> {
        let mut farness = project(self.points, damped(self.table, -centre).view(), self.run)?;
        if self.points.nrows() <= MOST_FOR_BALLS {
            for line in self.points.rows() {
                farness.iter_mut().zip(line).for_each(|(sum, own)| *sum += own * own / 2.0);
            }
        } else {
            // Each member pulls the centre its own way, by about this much.
            let pull = self.points.nrows() as f64 / members.len() as f64;
            members.iter().for_each(|&row| farness[row] += pull);
        }
        Ok(farness)
    }

    fn in_order(&self, farness: &[f64]) -> Result<Vec<usize>> {
        let rows = sorted_rows(farness, self.run)?.into_iter().map(|(_, row)| row as usize);
        memory::collect(WHAT, rows.filter(|&row| self.among.contains(row)), self.run)
    }

    /// How many of the rows, from the first, show the side's surplus best, after how well they do.
    fn best_count(&self, rows: &[usize]) -> Option<(f64, usize)> {
        /// Counts that differ by less than this share are not both tried.
        const STEP: usize = 16;
        let (each, whole) = (&self.table.sides.each, self.table.sides.sums(self.among));
        let (mut sums, mut next, mut best) = (Sums::default(), LEAST_ROWS, None);
        for (count, &row) in (1..=rows.len() / 2).zip(rows) {
            sums = &sums + &each[row];
            if count == next {
                next += 1 + count / STEP;
                let is_in_surplus = (sums.surplus_within(whole) > 0.0) == self.is_second;
                let surprise = if is_in_surplus { sums.surprise(whole) } else { 0.0 };
                best = best.filter(|&(most, _)| most >= surprise).or(Some((surprise, count)));
            }
        }
        best
    }
}
