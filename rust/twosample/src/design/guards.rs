//! Further tests for groups of unequal size, all of which must agree before a difference stands.
//!
//! Permuting whole groups is exact if their sizes are exchangeable too. If one side's groups are
//! smaller, their means are noisier and more skewed than the other's, and permutation can take that
//! for a difference. Each guard is the same test under a design that does not have the fault.

use super::thinning::thinned;
use super::{Design, Layout};
use crate::Result;
use crate::exec::Run;

/// A ratio this near to 1 is rounding.
const EVEN: f64 = 1.0 + 1e-9;

pub(crate) struct Guard {
    pub design: Design,
    /// The most by which the fault can scale the statistic, and so the logarithm of a p-value.
    pub inflation: f64,
}

impl Guard {
    /// The p-value that stands. It is the guard's, but no more than the fault could account for, so
    /// that a guard comes in gradually as the sizes grow apart.
    pub fn raise(&self, pvalue: f64, guards_own: f64) -> f64 {
        guards_own.clamp(pvalue, pvalue.powf(self.inflation.recip()).max(pvalue))
    }
}

pub(super) fn for_uneven_groups(layout: &Layout, run: Run) -> Result<Vec<Guard>> {
    let noise = Noise::of(layout);
    let mut guards = Vec::new();
    // Exact if a group's rows are independent, which is when its size matters most.
    if noise.imbalance() > EVEN {
        let design = Design::of_layout(ungrouped(layout, run)?);
        guards.push(Guard { design, inflation: noise.imbalance() });
    }
    // Holds however alike those rows are, but gives some of them up.
    if noise.understated() > EVEN {
        let design = Design::of_layout(thinned(layout, run)?);
        guards.push(Guard { design, inflation: noise.understated() });
    }
    Ok(guards)
}

/// Variances of the gap between the sides' means, were all the rows independent.
#[derive(Default)]
struct Noise {
    actual: f64,
    /// Over the permutations of the groups.
    permuted: f64,
    /// Were both sides' groups like the first's, and were they like the second's.
    like_side: [f64; 2],
}

impl Noise {
    fn of(layout: &Layout) -> Self {
        let mut noise = Self::default();
        for sides in layout.stratum_sizes().filter(|sides| sides.iter().all(|own| !own.is_empty()))
        {
            let [n1, n2] = sides.map(|sizes| sizes.len() as f64);
            let [v1, v2] = sides.map(|sizes| {
                sizes.iter().map(|&size| 1.0 / size as f64).sum::<f64>() / sizes.len() as f64
            });
            let weight = n1 * n2 / (n1 + n2);
            noise.actual += weight * (n2 * v1 + n1 * v2) / (n1 + n2);
            noise.permuted += weight * (n1 * v1 + n2 * v2) / (n1 + n2);
            noise.like_side[0] += weight * v1;
            noise.like_side[1] += weight * v2;
        }
        noise
    }

    /// How much noisier one side's groups are than the other's.
    fn imbalance(&self) -> f64 {
        let ratio = self.like_side[0] / self.like_side[1];
        ratio.max(ratio.recip()).max(self.understated())
    }

    /// Above 1 where the noisier groups are also the fewer.
    fn understated(&self) -> f64 {
        self.actual / self.permuted
    }
}

/// Each row by itself, within its stratum or its pair.
fn ungrouped(layout: &Layout, run: Run) -> Result<Layout> {
    let singles =
        |units: Vec<Vec<usize>>| units.concat().into_iter().map(|row| vec![row]).collect();
    let strata = layout.nested(run)?.into_iter().map(|sides| sides.map(singles));
    Layout::of_nested(&strata.collect::<Vec<_>>(), false, run)
}
