//! The one test that all the samples are alike.

use super::dealing::{Dealing, Deals};
use super::features::{self, Kind};
use super::kernels::WithinSums;
use super::pool::Pool;
use super::screen::Screen;
use super::study::Study;
use super::sums::{FeatureSums, Moments};
use crate::data::Takes;
use crate::design::{Design, Resampler, Rule};
use crate::driver::drive;
use crate::encode::Views;
use crate::engine::Scores;
use crate::exec::Run;
use crate::kernels::{KernelList, Summing};
use crate::members::{Aggregation, Bounded, Family, KernelSums, Member, Statistic};
use crate::result::{Model, Subject};
use crate::tuning::many::{
    JOINT_PAIRS, JOINT_ROWS, LEAST_JOINT_ROWS, PARTS_SHARE, PARTS_SHARE_IF_PARTIAL,
    ROWS_OF_A_CONTROL, ROWS_OF_A_SAMPLE,
};
use crate::{Hypothesis, Method, Options, Result, Scaling, TestResult};

/// All that is fitted to the pooled samples, before any test.
pub(super) struct Joint {
    pool: Pool,
    views: Views,
    members: Members,
    /// Whether the parts keep their level exactly.
    are_parts_exact: bool,
}

enum Members {
    Default(Vec<Kind>),
    Own(KernelList),
}

impl Joint {
    /// `None` if the parts are all the test that there is.
    pub fn fit(study: &Study, options: &Options, run: Run) -> Result<Option<Self>> {
        if study.len() == 2 || study.is_serial || options.tolerance > 0.0 {
            return Ok(None);
        }
        let (pool, views, members) = match options.own_kernels()? {
            None => {
                let usual =
                    (JOINT_ROWS / study.len()).clamp(ROWS_OF_A_SAMPLE.0, ROWS_OF_A_SAMPLE.1);
                let most = |own| if Some(own) == study.control { ROWS_OF_A_CONTROL } else { usual };
                let pool = Pool::new(study, most, Takes::Anything, run)?;
                let views = Views::new(&pool.rows, &[Scaling::Ranks], run)?;
                let kinds = features::all(&pool, &views, run)?;
                (pool, views, Members::Default(kinds))
            }
            Some(list) => {
                let Some(most) = affordable_rows(study) else { return Ok(None) };
                let pool = Pool::new(study, |_| most, list.takes(), run)?;
                let views = Views::new(&pool.rows, &list.scalings(), run)?;
                (pool, views, Members::Own(list))
            }
        };
        let are_parts_exact = !(study.is_grouped && pool.is_partial);
        Ok(Some(Self { pool, views, members, are_parts_exact }))
    }

    pub fn screen<'s, 'a>(
        &'s self,
        study: &'s Study<'a>,
        options: &Options,
    ) -> Option<Screen<'s, 'a>> {
        let Members::Default(kinds) = &self.members else { return None };
        Screen::new(study, &self.pool, &self.views, kinds, options)
    }

    /// `of_parts` is the parts' least p-value, adjusted.
    pub fn test(&self, of_parts: f64, rule: Rule, run: Run) -> Result<TestResult> {
        let (hands, units) = (&self.pool.hands, self.pool.units());
        let harmonic = Aggregation::harmonic(rule);
        let (mut family, null, share) = match &self.members {
            Members::Default(kinds) => {
                let kinds = features::affordable(kinds);
                let moments = Moments::of(kinds, 0..hands.units.len());
                let family = FeatureSums::family(kinds, hands, &moments, harmonic);
                let null = Dealing::new(
                    hands,
                    family.weights.len(),
                    rule.breaking_ties(hands.units.len()),
                )?;
                (
                    family,
                    null,
                    if self.pool.is_partial { PARTS_SHARE_IF_PARTIAL } else { PARTS_SHARE },
                )
            }
            Members::Own(list) => {
                let null = Dealing::new(hands, list.len(), rule)?;
                let summing = Summing::labels(&units, null.count()).shift_free();
                let fitted = list.fit(&self.views, summing, run.part(0.0))?;
                let weights = fitted.iter().map(|kernel| kernel.weight).collect();
                let sums = WithinSums { kernels: KernelSums::of_fitted(fitted, &units), hands };
                // Only the parts take the strata's own differences out of a kernel.
                let centres = list.scalings().contains(&Scaling::Within) && hands.strata.len() > 1;
                let needs_parts = self.pool.is_partial || centres || !hands.is_balanced();
                (
                    Family::published(Box::new(sums), weights),
                    null,
                    f64::from(needs_parts) * PARTS_SHARE_IF_PARTIAL,
                )
            }
        };
        if share > 0.0 {
            let member = Member::named("Parts", "one sample's own test", Scaling::Ranks);
            family.add(Box::new(Bounded::new(member, of_parts)), share);
            family.aggregation = harmonic;
        }
        let first = hands.places[0].len();
        let subject = Subject {
            units: if self.pool.is_grouped() { "groups" } else { "rows" },
            exact: self.are_parts_exact,
            ..subject([first, hands.units.len() - first])
        };
        drive(&family, &[&null], subject, rule.alpha, run)
    }
}

pub(super) fn subject(sizes: [usize; 2]) -> Subject {
    Subject::new(
        Model::Samples,
        (Hypothesis::Equality, Method::PERMUTATION),
        &Design::independent(sizes),
    )
}

/// The most rows that a sample may keep under the caller's kernels, unless too few could be.
fn affordable_rows(study: &Study) -> Option<usize> {
    let room = (JOINT_PAIRS / study.len() as f64).sqrt() as usize;
    let kept = |most: usize| (0..study.len()).map(|own| study.rows(own).min(most)).sum::<usize>();
    if kept(usize::MAX) <= room {
        return Some(usize::MAX);
    }
    let fitting = Vec::from_iter(1..=room).partition_point(|&most| kept(most) <= room);
    (study.is_independent() && fitting >= LEAST_JOINT_ROWS).then_some(fitting)
}

impl Statistic<Deals> for Bounded {
    fn members(&self) -> &[Member] {
        <Self as Statistic>::members(self)
    }

    fn score(&self, deals: &Deals, run: Run) -> Result<Vec<Scores>> {
        self.scores(deals.count, run)
    }
}
