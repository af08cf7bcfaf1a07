//! The caller's kernels on many samples.
//!
//! With `W_j` the sum of a kernel over the pairs within sample `j`, and `W` that over all pairs, the
//! statistic is `Σ_j W_j / (n_j - 1) - W / (N - 1)`, times `(N - 1) / Σ_{i<j} n_i n_j`. For two
//! samples that is the unbiased MMD². Each sample of each deal is one plane of bits, so one pass over
//! the pairs serves them all.

use super::dealing::{Deals, Hands};
use crate::Result;
use crate::design::{Labels, Marks};
use crate::engine::{STATISTICS, Scores};
use crate::exec::{Run, memory};
use crate::members::{KernelSums, Member, Statistic};

/// The most bits in the planes of one pass: 32 MB.
const MOST_BITS: usize = 1 << 28;
/// The most planes in one pass.
const MOST_PLANES: usize = 1 << 16;

pub(super) struct WithinSums<'a> {
    pub kernels: KernelSums<'a>,
    pub hands: &'a Hands,
}

impl WithinSums<'_> {
    /// Marks that pick each sample of each of these resamples.
    fn planes(&self, deals: &Deals, resamples: &[usize], run: Run) -> Result<Marks> {
        let (Hands { units, places, .. }, mut deal) = (self.hands, Vec::new());
        let mut labels =
            Labels::repeated(&vec![false; units.len()], resamples.len() * places.len(), run)?;
        let mut pace = run.pace();
        for (index, &resample) in resamples.iter().enumerate() {
            pace.advance(units.len())?;
            deals.deal(self.hands, resample, &mut deal, run);
            for (own, plane) in places.iter().zip(index * places.len()..) {
                deal[own.clone()].iter().for_each(|&unit| labels.flip(unit as usize, plane));
            }
        }
        Marks::new(labels, [0.0, 1.0], 0.0, deals.is_enumerated(), run)
    }

    /// The statistic in these resamples, from the sums that `of_planes` gives.
    fn statistics(
        &self,
        deals: &Deals,
        resamples: &[usize],
        run: Run,
        of_planes: impl Fn(&Marks, Run) -> Result<Vec<Scores>>,
    ) -> Result<Vec<Scores>> {
        let (samples, units) = (self.hands.places.len(), self.hands.units.len());
        let sizes = self.hands.places.iter().map(|own| own.len() as f64);
        let pairs_between =
            ((units as f64).powi(2) - sizes.clone().map(|own| own * own).sum::<f64>()) / 2.0;
        let factors =
            Vec::from_iter(sizes.map(|own| (units - 1) as f64 / (own - 1.0) / pairs_between));
        let gain: f64 = factors.iter().sum();

        let everyone = Labels::repeated(&vec![true; units], 1, run)?;
        let wholes = of_planes(&Marks::new(everyone, [0.0, 1.0], 0.0, false, run)?, run.part(0.0))?;
        memory::reserve::<f64>(STATISTICS, wholes.len() * resamples.len(), run)?;
        let mut table = vec![Scores::exact(Vec::new(), 0.0); wholes.len()];
        for some in resamples.chunks(((MOST_BITS / units).min(MOST_PLANES) / samples).max(1)) {
            let share = run.part(some.len() as f64 / resamples.len() as f64);
            let withins = of_planes(&self.planes(deals, some, run)?, share)?;
            for ((scores, within), whole) in table.iter_mut().zip(withins).zip(&wholes) {
                let weighted = |sums: &[f64]| {
                    sums.iter().zip(&factors).map(|(sum, factor)| sum * factor).sum::<f64>()
                };
                let offset = whole.values[0] / pairs_between;
                scores
                    .values
                    .extend(within.values.chunks(samples).map(|sums| weighted(sums) - offset));
                scores.tolerance = scores.tolerance.max(gain * within.tolerance);
                scores.error = scores.error.max(gain * within.error);
            }
        }
        Ok(table)
    }
}

impl Statistic<Deals> for WithinSums<'_> {
    fn members(&self) -> &[Member] {
        Statistic::<Marks>::members(&self.kernels)
    }

    fn score(&self, deals: &Deals, run: Run) -> Result<Vec<Scores>> {
        let all = memory::collect(STATISTICS, 0..deals.count, run)?;
        let mut table =
            self.statistics(deals, &all, run, |marks, run| self.kernels.score(marks, run))?;
        // The observed value must be float64's, and the engine sees to that for one plane alone.
        let rounded = Vec::from_iter((0..table.len()).filter(|&own| table[own].error > 0.0));
        if !rounded.is_empty() {
            for (&member, exact) in
                rounded.iter().zip(self.rescore(&rounded, deals, &[0], run.part(0.0))?)
            {
                table[member].values[0] = exact.values[0];
            }
        }
        Ok(table)
    }

    fn rescore(
        &self,
        members: &[usize],
        deals: &Deals,
        resamples: &[usize],
        run: Run,
    ) -> Result<Vec<Scores>> {
        self.statistics(deals, resamples, run, |marks, run| {
            self.kernels.rescore(members, marks, &Vec::from_iter(0..marks.labels.resamples()), run)
        })
    }

    fn passes(&self) -> usize {
        Statistic::<Marks>::passes(&self.kernels)
    }
}
