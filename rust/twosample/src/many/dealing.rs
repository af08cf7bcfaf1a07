//! The null of many samples: the pooled units are dealt out anew, within each stratum.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;

use crate::Result;
use crate::design::{Count, Resampler, Rule, splits};
use crate::exec::{Run, memory};

/// Who holds which units. A deal lists the units sample by sample, and each entry is a place.
pub(super) struct Hands {
    /// The observed deal.
    pub units: Vec<u32>,
    /// Each sample's places.
    pub places: Vec<Range<usize>>,
    /// Each stratum's places, in rising order.
    pub strata: Vec<Vec<u32>>,
}

impl Hands {
    pub fn new(units: Vec<u32>, sizes: &[usize], strata: Vec<Vec<u32>>) -> Self {
        let mut end = 0;
        let next = |size: &usize| {
            end += size;
            end - size..end
        };
        Self { units, places: sizes.iter().map(next).collect(), strata }
    }

    pub fn holder(&self, place: u32) -> usize {
        self.places.partition_point(|own| own.end <= place as usize)
    }

    /// The samples that have units in a stratum, each with how many.
    fn shares(&self, stratum: &[u32]) -> Vec<(usize, usize)> {
        let held = stratum.chunk_by(|&a, &b| self.holder(a) == self.holder(b));
        held.map(|own| (self.holder(own[0]), own.len())).collect()
    }

    /// Whether each sample has the same share of every stratum.
    pub fn is_balanced(&self) -> bool {
        self.strata.iter().all(|stratum| {
            let is_even = |&(sample, count): &(usize, usize)| {
                count * self.units.len() == self.places[sample].len() * stratum.len()
            };
            self.shares(stratum).iter().all(is_even)
        })
    }

    /// The variance of each sample's sum over the deals, for values of variance 1.
    pub fn variances(&self) -> Vec<f64> {
        let mut variances = vec![0.0; self.places.len()];
        for stratum in &self.strata {
            for (sample, count) in self.shares(stratum) {
                variances[sample] += count as f64 * (1.0 - count as f64 / stratum.len() as f64);
            }
        }
        variances
    }

    /// The number of distinct deals.
    fn relabellings(&self) -> f64 {
        let of_stratum = |stratum: &Vec<u32>| {
            let shares = self.shares(stratum).into_iter();
            shares
                .fold((1.0, 0), |(ways, held), (_, more)| (ways * splits(held, more), held + more))
                .0
        };
        self.strata.iter().map(of_stratum).product()
    }
}

pub(super) struct Dealing<'h> {
    hands: &'h Hands,
    count: Count,
}

impl<'h> Dealing<'h> {
    pub fn new(hands: &'h Hands, members: usize, rule: Rule) -> Result<Self> {
        Ok(Self { hands, count: rule.count(hands.units.len(), members, hands.relabellings())? })
    }

    /// The first so many deals, one after the other, in lexicographic order of the units' holders.
    fn enumerate(&self, count: usize, run: Run) -> Result<Vec<u32>> {
        let Hands { units, places, strata } = self.hands;
        let holders =
            |own: &Vec<u32>| Vec::from_iter(own.iter().map(|&place| self.hands.holder(place)));
        let mut holders = Vec::from_iter(strata.iter().map(holders));
        let mut deals = memory::zeros("the relabellings", count * units.len(), run)?;
        let mut pace = run.pace();
        for deal in deals.chunks_exact_mut(units.len()) {
            pace.advance(units.len())?;
            let mut free = places.clone();
            for (&place, &holder) in strata.iter().flatten().zip(holders.iter().flatten()) {
                deal[free[holder].next().expect("sizes are kept")] = units[place as usize];
            }
            // As in an odometer, a stratum that has run through its deals starts over and carries.
            holders.iter_mut().any(|own| next_permutation(own));
        }
        Ok(deals)
    }
}

/// Steps to the next order of the `items`. After the last one, it starts over and returns false.
fn next_permutation(items: &mut [usize]) -> bool {
    let pivot = items.windows(2).rposition(|pair| pair[0] < pair[1]);
    if let Some(pivot) = pivot {
        let larger = items.iter().rposition(|&own| own > items[pivot]).expect("the next one is");
        items.swap(pivot, larger);
    }
    items[pivot.map_or(0, |pivot| pivot + 1)..].reverse();
    pivot.is_some()
}

impl Resampler<Deals> for Dealing<'_> {
    fn count(&self) -> Count {
        self.count
    }

    fn marks(&self, which: Range<usize>, run: Run) -> Result<Deals> {
        let listed = self.count.enumerated.then(|| self.enumerate(which.end, run)).transpose()?;
        Ok(Deals { count: which.end, listed: listed.map(Arc::from) })
    }
}

/// Resamples that are dealt when they are asked for, as all of them could fill the memory.
pub(super) struct Deals {
    pub count: usize,
    /// Every deal, if they are enumerated.
    listed: Option<Arc<[u32]>>,
}

impl Deals {
    pub fn is_enumerated(&self) -> bool {
        self.listed.is_some()
    }

    /// Writes one resample to `deal`. The first is the observed one.
    pub fn deal(&self, hands: &Hands, resample: usize, deal: &mut Vec<u32>, run: Run) {
        deal.clear();
        let length = hands.units.len();
        if let Some(listed) = &self.listed {
            return deal.extend(&listed[resample * length..][..length]);
        }
        deal.extend(&hands.units);
        if resample == 0 {
            return;
        }
        // The last sample gets what is left, in any order.
        let (mut rng, last) = (run.rng(resample), hands.places[hands.places.len() - 1].start);
        for places in &hands.strata {
            for (rank, &place) in
                places.iter().enumerate().take_while(|own| (*own.1 as usize) < last)
            {
                let other = places[rng.random_range(rank as u32..places.len() as u32) as usize];
                deal.swap(place as usize, other as usize);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::exec::Control;

    /// How often each unit's holders come up, in so many resamples.
    fn tally(hands: &Hands, deals: &Deals, run: Run) -> HashMap<Vec<usize>, f64> {
        let (mut seen, mut deal) = (HashMap::new(), Vec::new());
        for resample in 0..deals.count {
            deals.deal(hands, resample, &mut deal, run);
            let mut holders = vec![0; deal.len()];
            deal.iter()
                .zip(0..)
                .for_each(|(&unit, place)| holders[unit as usize] = hands.holder(place));
            *seen.entry(holders).or_default() += 1.0;
        }
        seen
    }

    #[test]
    fn deals_are_listed_once_each_and_drawn_evenly() -> Result<()> {
        let hands = Hands::new((0..7).collect(), &[2, 3, 2], vec![vec![0, 2, 3, 5], vec![1, 4, 6]]);
        Run::start(&Control { seed: Some(0), ..Control::default() }, |run| {
            let dealing = Dealing::new(&hands, 1, Rule::default())?;
            assert_eq!(dealing.count.resamples, 12 * 6);
            let listed = tally(&hands, &dealing.marks(0..72, run)?, run);
            assert_eq!(listed.len(), 72);

            let drawn = tally(&hands, &Deals { count: 7200, listed: None }, run);
            assert!(drawn.len() == 72 && drawn.keys().all(|own| listed.contains_key(own)));
            let chi_squared: f64 = drawn.values().map(|own| (own - 100.0).powi(2) / 100.0).sum();
            assert!(chi_squared < 71.0 + 5.0 * 142f64.sqrt());
            Ok(())
        })
    }
}
