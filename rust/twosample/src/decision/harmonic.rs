//! The default family's test: the weighted harmonic mean of the members' p-values (Wilson, PNAS
//! 2019), calibrated on the same resamples.
//!
//! The least p-value ties as many resamples for first place as there are members, and takes no note
//! when several members agree. The harmonic mean does neither. Every resample is rated by the same
//! rule, so the level is exact.

use super::aggregate::{Decision, Verdict};
use super::ranking::{self, Masses, Place, RANKS};
use crate::Result;
use crate::engine::Scores;
use crate::exec::{Run, memory};
use crate::order::sort;
use crate::tuning::harmonic::{EXTRAPOLATED, FITTED, MOST_GAIN, MOST_GAIN_OF_FIRST};

/// Each member ranks this many resamples, or a quarter of them if that is more. The rest count as
/// p = 1, which changes only large p-values.
const RANKED: usize = 512;
/// Ratings within this share of each other are tied.
const TIED: f64 = 1e-9;
/// Processor cycles to rank one statistic.
const CYCLES_PER_STATISTIC: usize = 40;

/// Decides on a table whose first resample is the observed one. The weights sum to 1 or less.
pub(crate) fn decide(
    table: &mut [Scores],
    weights: &[f64],
    alpha: f64,
    run: Run,
) -> Result<Decision> {
    table.iter_mut().for_each(tie_with_observed);
    let count = table[0].values.len();
    let total = count as f64;
    let depth = RANKED.max(count / 4) as f64;
    let cycles = (table.len() * count * CYCLES_PER_STATISTIC) as f64;
    let tops = run.part(0.0).map(table.len(), cycles, |m| {
        Ok(ranking::top(&table[m], Masses(None), |tail| tail <= depth, |_| false, run)?.places)
    })?;

    // A resample's rating is `Σ weight / p`.
    let mut ratings = memory::filled(RANKS, weights.iter().sum::<f64>(), count, run)?;
    let mut driver = (f64::MIN, 0);
    for (m, places) in tops.iter().enumerate() {
        run.check()?;
        let tail = Tail::fit(places, table[m].tolerance);
        for place in places {
            let term = weights[m] * (total / tail.at(place) - 1.0);
            ratings[place.resample] += term;
            if place.resample == 0 && term > driver.0 && weights[m] > 0.0 {
                driver = (term, m);
            }
        }
    }
    let observed = ratings[0];
    sort(&mut ratings, |rating| !rating.to_bits(), run)?;
    let share_reaching = |rating: f64| {
        ratings.partition_point(|&other| other >= rating * (1.0 - TIED)) as f64 / total
    };
    let pvalue = share_reaching(observed);

    // A member whose own p-value is below `weight × u_alpha` is enough to reject.
    let u_alpha = ratings[((alpha * total) as usize).min(count - 1)].recip();
    let verdict = |(m, places): (usize, &Vec<Place>)| {
        let (scores, level) = (&table[m], u_alpha * weights[m] * total);
        let rejected = places.partition_point(|place| place.tail < level);
        let critical_value = places[rejected.min(places.len() - 1)].value;
        Verdict {
            pvalue: Masses(None).tail(scores, scores.values[0]) / total,
            critical_value,
            reject: pvalue <= alpha && scores.values[0] > critical_value,
            cuts: [critical_value; 3],
        }
    };
    Ok(Decision {
        pvalue,
        u_alpha,
        smallest_pvalue: share_reaching(ratings[0]),
        driver: driver.1,
        kernels: tops.iter().enumerate().map(verdict).collect(),
    })
}

/// Makes equal to the observed value those that rounding cannot tell from it.
fn tie_with_observed(scores: &mut Scores) {
    scores.tolerance += 2.0 * scores.error;
    let (observed, tolerance) = (scores.values[0], scores.tolerance);
    for value in &mut scores.values {
        *value = if (*value - observed).abs() <= tolerance { observed } else { *value };
    }
}

/// An exponential tail through a member's highest scores. Ranks cannot tell a score that just comes
/// first from one that is far ahead, and with few resamples that is all the evidence there is.
struct Tail {
    /// A score, and how many resamples reach it.
    anchor: Place,
    /// The rise in score that makes it `e` times rarer, if the scores are not too tied to tell.
    scale: Option<f64>,
}

impl Tail {
    fn fit(places: &[Place], tolerance: f64) -> Self {
        let last_tied = |rank: usize| places[rank.min(places.len() - 1)];
        let (anchor, foot) = (last_tied(EXTRAPOLATED), last_tied(FITTED));
        let rise = anchor.value - foot.value;
        let is_clear = rise > tolerance && foot.tail > anchor.tail;
        Self { anchor, scale: is_clear.then(|| rise / (foot.tail / anchor.tail).ln()) }
    }

    /// How many resamples can be expected to reach this place.
    fn at(&self, place: &Place) -> f64 {
        let Some(scale) = self.scale.filter(|_| place.tail < self.anchor.tail) else {
            return place.tail;
        };
        let expected = self.anchor.tail * ((self.anchor.value - place.value) / scale).exp();
        let most_gain = if place.tail == 1.0 { MOST_GAIN_OF_FIRST } else { MOST_GAIN };
        expected.clamp(place.tail / most_gain, place.tail)
    }
}
