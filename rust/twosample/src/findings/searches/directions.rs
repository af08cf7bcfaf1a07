//! Changes that are slight in each of many columns: a shift along one direction, or a wider cloud.

use ndarray::{Array1, aview1};

use super::largest;
use super::scales::Scales;
use crate::Result;
use crate::exec::{Run, memory};
use crate::findings::candidate::{Candidate, Topic};
use crate::findings::profile::{Profile, Stretch};
use crate::findings::{Table, WHAT, project};
use crate::rules::Quantity;
use crate::tuning::findings::SEARCH_SHARE;

/// The parts into which the cuts divide the rows.
const PARTS: usize = 8;
/// Fewer rows than this have no direction or spread to speak of.
const LEAST_ROWS: usize = 3;
/// A sentence names at most so many columns.
const NAMED: usize = 3;
/// A column takes part if its coordinate is this share of the largest.
const TAKING_PART: f64 = 0.4;

pub(super) fn candidates(
    table: &Table,
    scales: &Scales,
    to_beat: f64,
    run: Run,
) -> Result<Vec<Candidate>> {
    if table.numbers() < 2 || table.sides.whole.counts().iter().any(|&count| count < LEAST_ROWS) {
        return Ok(Vec::new());
    }
    Ok([shift(table, scales, to_beat, run)?, spread(table, scales, to_beat, run)?]
        .into_iter()
        .flatten()
        .collect())
}

/// Fisher's discriminant. The rows that are held out give its evidence.
fn shift(table: &Table, scales: &Scales, to_beat: f64, run: Run) -> Result<Option<Candidate>> {
    let (sides, whitened) = (&table.sides, table.fitted.derived.whitened());
    let learned = whitened.dot(&aview1(&sides.contrast(|row| sides.learning.contains(row), run)?));
    let mut scores = project(whitened, learned.view(), run)?;
    sides.learning.iter().for_each(|row| scores[row] = 0.0);
    let (evidence, cost) = (sides.surprise_of_means(&scores, run)?, -SEARCH_SHARE.ln());
    if evidence - cost <= to_beat {
        return Ok(None);
    }

    let gaps = whitened.dot(&aview1(&sides.contrast(|_| true, run)?));
    let direction = match table.fitted.derivation.regressions() {
        Some([whitening, _]) => whitening.t().dot(&gaps),
        None => gaps,
    };
    let direction = &direction / direction.dot(&direction).sqrt().max(f64::MIN_POSITIVE);
    let (foremost, more) = foremost(table, &direction);
    let profile = Profile::of(&Quantity::Projection(scales.terms(direction)), table, run)?;
    let Some((stretch, _)) = profile.best(profile.grid(PARTS).into_iter().map(Stretch::From))
    else {
        return Ok(None);
    };
    let is_joint = foremost.len() > 1;
    let found = profile.candidate(Topic::JointShift(foremost, more), (stretch, 0.0), table, run)?;
    let bound = sides.held_out_pvalue(&scores, run)? / SEARCH_SHARE;
    Ok(is_joint.then_some(Candidate {
        evidence,
        cost,
        bound,
        moment: Some((scores, 0.0)),
        ..found
    }))
}

fn spread(table: &Table, scales: &Scales, to_beat: f64, run: Run) -> Result<Option<Candidate>> {
    let mut squares = memory::zeros::<f64>(WHAT, table.sides.len(), run)?;
    for number in 0..table.numbers() {
        squares.iter_mut().zip(table.squares(number)).for_each(|(sum, own)| *sum += own);
    }
    if table.sides.surprise_of_means(&squares, run)? + SEARCH_SHARE.ln() <= to_beat {
        return Ok(None);
    }
    let centre = std::iter::repeat_n(0.0, table.numbers());
    let profile = Profile::of(&Quantity::Distance(scales.terms(centre)), table, run)?;
    let Some(set) = profile.best(profile.grid(PARTS).into_iter().map(Stretch::From)) else {
        return Ok(None);
    };
    let found =
        profile.candidate(Topic::JointSpread { widens: profile.gains(set.0) }, set, table, run)?;
    found.with_moment(squares, 1.0, table, run).map(Some)
}

/// The columns with the largest coordinates, each with its sign, and how many more take part.
pub(super) fn foremost(table: &Table, coordinates: &Array1<f64>) -> (Vec<(usize, bool)>, usize) {
    let least = TAKING_PART * coordinates.fold(0.0, |most: f64, own| most.max(own.abs()));
    let taking_part = coordinates.iter().filter(|own| own.abs() >= least).count();
    let named = largest(coordinates.iter().map(|own| own.abs()), taking_part.min(NAMED));
    let more = taking_part - named.len();
    (named.into_iter().map(|own| (table.column_of(own), coordinates[own] > 0.0)).collect(), more)
}
