//! What the numbers of points in a region say, under each null hypothesis.

use crate::Result;
use crate::design::tails;
use crate::exec::{Run, memory};
use crate::models::regions::{Evidence, Terms, Weighed};
use crate::rules::Rowset;

const WHAT: &str = "the regions that differ";

/// The pooled points, of which the first side's come first.
#[derive(Clone)]
pub(super) struct Counts<'a> {
    sizes: [usize; 2],
    /// The chance that a point is on each side. `None` if only shapes are compared.
    chances: Option<[f64; 2]>,
    /// The points that no finding has taken.
    open: Rowset,
    trials: Option<Trials<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Trials<'a> {
    /// The trials on each side.
    pub sides: [usize; 2],
    pub of_points: &'a [usize],
}

impl<'a> Counts<'a> {
    /// Without `exposures`, only shapes are compared.
    pub fn new(
        sizes: [usize; 2],
        exposures: Option<[f64; 2]>,
        trials: Option<Trials<'a>>,
        run: Run,
    ) -> Result<Self> {
        let open = Rowset::all(sizes[0] + sizes[1], run)?;
        Ok(Self { sizes, chances: exposures.map(shares), open, trials })
    }

    /// The points of each side in a set.
    pub fn by_side(&self, rows: &Rowset) -> [usize; 2] {
        let first = rows.iter().take_while(|&row| row < self.sizes[0]).count();
        [first, rows.len() - first]
    }

    fn chances(&self) -> [f64; 2] {
        self.chances.unwrap_or_else(|| shares(self.by_side(&self.open).map(|count| count as f64)))
    }

    /// For Poisson processes, whose points take their sides independently.
    fn weigh_points(&self, counts: [usize; 2]) -> (f64, f64) {
        let (chances, size) = (self.chances(), counts[0] + counts[1]);
        if self.chances.is_some() {
            return (log_ratio(counts, chances), tails::of_tosses(chances, counts));
        }
        let all = self.by_side(&self.open);
        let outside = [0, 1].map(|side| all[side] - counts[side]);
        let score = log_ratio(counts, chances) + log_ratio(outside, chances);
        (score, tails::of_count(all, size, counts[0]))
    }

    /// Each trial's points in a set. For shapes, that is less their usual share of its open points.
    fn by_trial(&self, trials: Trials, rows: &Rowset, run: Run) -> Result<Vec<f64>> {
        let mut counts = memory::zeros::<f64>(WHAT, trials.sides[0] + trials.sides[1], run)?;
        rows.iter().for_each(|row| counts[trials.of_points[row]] += 1.0);
        if self.chances.is_none() {
            let usual = rows.len() as f64 / self.open.len() as f64;
            self.open.iter().for_each(|row| counts[trials.of_points[row]] -= usual);
        }
        Ok(counts)
    }
}

impl Evidence for Counts<'_> {
    fn terms(&self, run: Run) -> Result<Terms> {
        let [first, second] = self.chances();
        let of_side = |surplus: f64, size| std::iter::repeat_n([surplus, first * second], size);
        let rows = of_side(-second, self.sizes[0]).chain(of_side(first, self.sizes[1]));
        let rows = memory::collect(WHAT, rows, run)?;
        Ok(Terms { rows, skew: first - second, balanced: self.chances.is_none() })
    }

    fn weigh(&self, rows: &Rowset, run: Run) -> Result<Option<Weighed>> {
        run.check()?;
        let (counts, chances) = (self.by_side(rows), self.chances());
        let surplus = counts[1] as f64 * chances[0] - counts[0] as f64 * chances[1];
        let is_whole_shape = self.chances.is_none() && rows.len() == self.open.len();
        if surplus == 0.0 || is_whole_shape {
            return Ok(None);
        }
        let (mut score, mut pvalue) = self.weigh_points(counts);
        if let Some(trials) = self.trials {
            // Points that come in bursts say less than their number suggests.
            let counts = self.by_trial(trials, rows, run)?;
            score = score.min(half_t_squared(counts.split_at(trials.sides[0])));
            pvalue = tails::of_sum(&[trials.sides], &counts);
        }
        Ok(Some(Weighed { rises: surplus > 0.0, score, pvalue }))
    }

    fn set_aside(&mut self, rows: Option<&Rowset>, _: Run) -> Result<()> {
        match rows {
            Some(rows) => self.open.remove(rows),
            None => self.chances = None,
        }
        Ok(())
    }
}

fn shares(amounts: [f64; 2]) -> [f64; 2] {
    amounts.map(|amount| amount / (amounts[0] + amounts[1]).max(f64::MIN_POSITIVE))
}

/// The log likelihood ratio of the counts' own shares against these chances.
fn log_ratio(counts: [usize; 2], chances: [f64; 2]) -> f64 {
    let total = (counts[0] + counts[1]) as f64;
    let present = counts.into_iter().zip(chances).filter(|&(count, _)| count > 0);
    present.map(|(count, chance)| count as f64 * (count as f64 / (total * chance)).ln()).sum()
}

/// Half the square of Welch's statistic.
fn half_t_squared((a, b): (&[f64], &[f64])) -> f64 {
    let [(mean_a, variance_a), (mean_b, variance_b)] = [a, b].map(|values| {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        (mean, squares / (count * (count - 1.0)))
    });
    (mean_a - mean_b).powi(2) / (2.0 * (variance_a + variance_b)).max(f64::MIN_POSITIVE)
}
