//! Each sample's own test, against the control or against the rest.

use rand::seq::index;

use super::screen::Screen;
use super::study::{Study, Unit};
use crate::exec::{Branch, Run};
use crate::models::samples::compare;
use crate::reference::rows::{gathered, places_in};
use crate::tuning::many::{LEAST_REST, REST_PER_ROW};
use crate::{Options, Result, Sample, TestResult, limits};

/// What a part calls the others, pooled.
const REST: &str = "the rest";
/// From so many parts on, each takes one thread, unless it is large. Fewer would leave threads idle.
const SIDE_BY_SIDE_FROM: usize = 4;
/// Processor cycles that a part takes, at the least.
const CYCLES: f64 = 1e6;

pub(super) fn all(
    study: &Study,
    screen: Option<&Screen>,
    options: &Options,
    run: Run,
) -> Result<Vec<TestResult>> {
    let tested = Vec::from_iter(study.tested());
    let options = options.clone().among(if study.len() == 2 { 1 } else { tested.len() });
    let each = run.part(1.0 / tested.len() as f64);
    let one = |index: usize| {
        let sample = tested[index];
        let other = match study.control {
            None if study.len() == 2 => Some(1 - sample),
            control => control,
        };
        let names = [other.map_or(REST, |other| study.labels[other]), study.labels[sample]];
        let options = options.clone().names(names[0], names[1]);
        if let Some(screen) = screen
            && let Some(alike) = screen.if_plainly_alike(sample, &options, each.part(0.0))?
        {
            each.finish();
            return Ok(alike);
        }
        match other {
            Some(other) => compare(&study.samples[other], &study.samples[sample], &options, each),
            None => against_the_rest(study, sample, options, each),
        }
    };
    let are_small = (0..study.len()).all(|own| study.rows(own) <= limits::SKETCH_ABOVE);
    let side_by_side = tested.len() >= SIDE_BY_SIDE_FROM && are_small;
    let cycles = if side_by_side { CYCLES * tested.len() as f64 } else { 0.0 };
    run.part(0.0).map(tested.len(), cycles, one)
}

fn against_the_rest(
    study: &Study,
    sample: usize,
    options: Options,
    run: Run,
) -> Result<TestResult> {
    if study.is_independent() {
        let rest = drawn_from_the_rest(study, sample, run)?;
        return compare(&rest.reborrow(), &study.samples[sample].reborrow(), &options, run);
    }
    let others = Vec::from_iter((0..study.len()).filter(|&own| own != sample));
    let (rest, own) = (in_units(study, &others, 0, run)?, in_units(study, &[sample], 1, run)?);
    // Pairs have become strata.
    compare(&rest, &own, &options.paired(false), run)
}

/// The other samples' rows, or as many of them as add power.
fn drawn_from_the_rest(study: &Study, sample: usize, run: Run) -> Result<Sample<'static>> {
    let others = (0..study.len()).filter(|&own| own != sample);
    let others = Vec::from_iter(others.map(|own| study.samples[own].reborrow()));
    let all: usize = others.iter().map(|own| own.rows.nrows()).sum();
    let useful = (REST_PER_ROW * study.rows(sample)).max(LEAST_REST).min(all);
    let mut rng = run.branch(Branch::Shortening).rng(study.len() + sample);
    let mut chosen = index::sample(&mut rng, all, useful).into_vec();
    chosen.sort_unstable();
    let picked = chosen.into_iter().map(places_in(&others));
    gathered(&Vec::from_iter(&others), picked, usize::MAX, run)
}

/// Some samples as one `side`, with labels for its groups that the other side lacks.
fn in_units(study: &Study, samples: &[usize], side: u64, run: Run) -> Result<Sample<'static>> {
    let units =
        samples.iter().flat_map(|&own| study.units[own].iter().map(move |unit| (own, unit)));
    let (mut picked, mut groups, mut strata) = (Vec::new(), Vec::new(), Vec::new());
    for ((sample, Unit { rows, stratum }), label) in units.zip((side..).step_by(2)) {
        picked.extend(rows.iter().map(|&row| (sample, row)));
        groups.resize(picked.len(), label);
        strata.resize(picked.len(), *stratum);
    }
    let all = gathered(&Vec::from_iter(&study.samples), picked.into_iter(), usize::MAX, run)?;
    let all = if study.is_grouped { all.groups(groups) } else { all };
    Ok(if study.is_stratified { all.strata(strata) } else { all })
}
