//! The law of the labels under the null, for a statistic that sets its own scale by it.

use super::{Units, tails};
use crate::Result;
use crate::exec::{Run, memory};
use crate::linalg::sum_of;

#[derive(Clone, Copy)]
pub(crate) struct Null<'a> {
    pub units: &'a Units,
    /// The units that each stratum has on each side. They stand in that order.
    pub strata: &'a [[usize; 2]],
    /// The chance of the first side, if each unit tosses a coin. If not, units are permuted.
    pub coin: Option<f64>,
}

impl<'a> Null<'a> {
    pub fn permuting(units: &'a Units, strata: &'a [[usize; 2]]) -> Self {
        Self { units, strata, coin: None }
    }

    pub fn unit_count(self) -> usize {
        self.strata.as_flattened().iter().sum()
    }

    fn chance(self, [n1, n2]: [usize; 2]) -> f64 {
        self.coin.unwrap_or(n1 as f64 / (n1 + n2) as f64)
    }

    /// That any one unit is on the first side.
    pub fn overall_chance(self) -> f64 {
        self.chance([0, 1].map(|side| self.strata.iter().map(|stratum| stratum[side]).sum()))
    }

    /// That each unit is on the first side.
    pub fn chances(self, run: Run) -> Result<Vec<f64>> {
        let of_stratum =
            |&[n1, n2]: &[usize; 2]| std::iter::repeat_n(self.chance([n1, n2]), n1 + n2);
        memory::collect("the labels", self.strata.iter().flat_map(of_stratum), run)
    }

    /// The variance of a count among so many units, as a share of what coins would give it.
    pub fn finite_correction(self, size: usize) -> f64 {
        if self.coin.is_some() { 1.0 } else { 1.0 - size as f64 / self.unit_count() as f64 }
    }

    /// Takes from the units' values their mean in each stratum. Units that can change sides with no
    /// other get 0.
    pub fn centre(self, mut values: &mut [f64]) {
        for &[n1, n2] in self.strata {
            let own = values.split_off_mut(..n1 + n2).expect("each unit has a value");
            let mean = sum_of(own, |value| value) / own.len() as f64;
            let kept = f64::from(n1 > 0 && n2 > 0);
            own.iter_mut().for_each(|value| *value = kept * (*value - mean));
        }
    }

    /// The first three cumulants of the first side's sum, under permutation.
    pub fn cumulants(self, mut values: &[f64]) -> [f64; 3] {
        let [mut first, mut second, mut third] = [0.0; 3];
        for &[n1, n2] in self.strata {
            let own = values.split_off(..n1 + n2).expect("each unit has a value");
            let (count, chance) = (own.len() as f64, self.chance([n1, n2]));
            let total = sum_of(own, |value| value);
            let mean = total / count;
            let spread = chance * (1.0 - chance) * count / (count - 1.0).max(1.0);
            let lean = (1.0 - 2.0 * chance) * count / (count - 2.0).max(1.0);
            first += chance * total;
            second += spread * sum_of(own, |value| (value - mean).powi(2));
            third += spread * lean * sum_of(own, |value| (value - mean).powi(3));
        }
        [first, second, third]
    }

    /// A p-value with no floor for the first side's sum of the units' `values`.
    pub fn tail(self, values: &[f64]) -> f64 {
        let is_set = values.iter().all(|&value| value == 0.0 || value == 1.0);
        let count = |values: &[f64]| values.iter().sum::<f64>() as usize;
        match (self.coin, self.strata) {
            (Some(_), _) => 1.0,
            (None, &[sides]) if is_set => {
                tails::of_count(sides, count(values), count(&values[..sides[0]]))
            }
            (None, strata) => tails::of_sum(strata, values),
        }
    }
}
