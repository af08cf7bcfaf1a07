//! A first stage for the parts of a large study, on the features that all of them share.
//!
//! A sample whose p-value here is large keeps it. Any other gets the full test, whose p-value then
//! stands. That is valid at every level, as the stages of one test are. The features were fitted
//! without labels, so they favour neither a sample nor its control, whatever the other samples hold.

use rand::seq::index;

use super::dealing::{Dealing, Hands};
use super::features::Kind;
use super::joint::subject;
use super::pool::Pool;
use super::study::Study;
use super::sums::{FeatureSums, Moments};
use crate::design::{Rule, tails};
use crate::driver::drive;
use crate::encode::Views;
use crate::exec::{Branch, Run};
use crate::members::{Aggregation, Bounded, Member};
use crate::tuning::many::{
    LEAST_PLAIN, PLAINLY_ABOVE, ROWS_OF_A_CONTROL, SCREEN_RESAMPLES, SCREENED_FROM, VALUES_SHARE,
};
use crate::{Options, Resamples, Result, Scaling, TestResult};

/// A value is a set of its own if so many of the pooled rows have it.
const LEAST_REPEATS: usize = 3;

pub(super) struct Screen<'s, 'a> {
    study: &'s Study<'a>,
    pool: &'s Pool,
    kinds: &'s [Kind],
    /// Those of the control, or else of all the samples.
    moments: Moments,
    /// For each sample, the p-value of the value that it has most in excess.
    of_values: Vec<f64>,
}

impl<'s, 'a> Screen<'s, 'a> {
    /// `None` if every part is to get the full test.
    pub fn new(
        study: &'s Study<'a>,
        pool: &'s Pool,
        views: &Views,
        kinds: &'s [Kind],
        options: &Options,
    ) -> Option<Self> {
        let may_stop = options.rule.resamples == Resamples::Automatic && options.method.is_none();
        (may_stop && study.is_independent() && study.len() >= SCREENED_FROM).then(|| {
            let shared =
                study.control.map_or(0..pool.spans.len(), |own| pool.hands.places[own].clone());
            let of_values = of_values(&pool.hands, study.control, views);
            Self { study, pool, kinds, moments: Moments::of(kinds, shared), of_values }
        })
    }

    /// As many of the other samples' units as a control would keep.
    fn some_others(&self, sample: usize, run: Run) -> Vec<u32> {
        let own = &self.pool.hands.places[sample];
        let all = self.pool.spans.len() - own.len();
        let mut rng = run.branch(Branch::Evidence).rng(sample);
        let drawn = index::sample(&mut rng, all, all.min(ROWS_OF_A_CONTROL)).into_iter();
        drawn
            .map(|other| if other < own.start { other } else { other + own.len() } as u32)
            .collect()
    }

    /// A sample's result, unless it needs the full test.
    pub fn if_plainly_alike(
        &self,
        sample: usize,
        options: &Options,
        run: Run,
    ) -> Result<Option<TestResult>> {
        let Hands { units, places, .. } = &self.pool.hands;
        let own = places[sample].clone();
        // Rows that the pool left out may be the ones that differ.
        if own.len() < self.study.rows(sample) {
            return Ok(None);
        }
        let (others, moments) = match self.study.control {
            Some(control) => (
                units[places[control].clone()].to_vec(),
                Moments::of(self.kinds, own.clone()).plus(&self.moments),
            ),
            None => (self.some_others(sample, run), self.moments.clone()),
        };
        let (sizes, dealt) = ([own.len(), others.len()], [&units[own], &others].concat());
        let everyone = Vec::from_iter(0..dealt.len() as u32);
        let hands = Hands::new(dealt, &sizes, vec![everyone]);

        let rule = Rule { resamples: SCREEN_RESAMPLES.into(), tests: 1, ..options.rule };
        let mut family =
            FeatureSums::family(self.kinds, &hands, &moments, Aggregation::harmonic(rule));
        let member = Member::named("Values", "one value or category", Scaling::Ranks);
        family.add(Box::new(Bounded::new(member, self.of_values[sample])), VALUES_SHARE);
        let null = Dealing::new(&hands, family.weights.len(), rule)?;
        let test =
            |run: Run| drive(&family, &[&null], subject([sizes[1], sizes[0]]), rule.alpha, run);
        let result = options.test_within(true, run, test)?;
        let is_plain = result.pvalue > (PLAINLY_ABOVE * rule.alpha).max(LEAST_PLAIN);
        Ok(is_plain.then_some(TestResult { moved: Some(0.0), ..result }))
    }
}

/// Fisher's test of each value that a sample repeats, adjusted by Bonferroni's rule.
fn of_values(hands: &Hands, control: Option<usize>, views: &Views) -> Vec<f64> {
    let (encoded, size) = (views.encoded(), |sample: usize| hands.places[sample].len());
    let columns = (0..encoded.coordinates.len()).map(|own| encoded.column(own));
    let (mut least, mut values) = (vec![1f64; hands.places.len()], 1.0);
    for rows in columns.flat_map(|own| own.ties()).filter(|rows| rows.len() >= LEAST_REPEATS) {
        values += 1.0;
        let mut holders = Vec::from_iter(rows.iter().map(|&row| hands.holder(row)));
        holders.sort_unstable();
        let in_control = holders.iter().filter(|&&own| Some(own) == control).count();
        for held in
            holders.chunk_by(PartialEq::eq).filter(|own| own.len() > 1 && Some(own[0]) != control)
        {
            let (sample, count) = (held[0], held.len());
            let (others, holding) = match control {
                Some(control) => (size(control), count + in_control),
                None => (hands.units.len() - size(sample), rows.len()),
            };
            least[sample] =
                least[sample].min(tails::of_count([size(sample), others], holding, count));
        }
    }
    least.into_iter().map(|own| (own * values).min(1.0)).collect()
}
