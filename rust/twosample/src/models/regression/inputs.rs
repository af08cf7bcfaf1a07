//! The pooled inputs of a regression, as its smoother and its default kernels see them.

use std::f64::consts::PI;

use ndarray::{Array2, ArrayView2, Axis, concatenate};

use crate::engine::{Dense, Evaluator};
use crate::kernels::{Member, Request, Space, gaussian_features};
use crate::pool::scaling;
use crate::run::Run;
use crate::{Kernel, Result, Scaling};

pub(super) const DEFAULT_KERNELS: usize = 6;

pub(super) struct Inputs<'a> {
    ranks: Space<'a>,
    /// The ranks less 1/2.
    centred: Array2<f64>,
    standardised: Array2<f64>,
    /// The root mean square distance between rows, in ranks.
    spread: f64,
}

impl<'a> Inputs<'a> {
    pub fn new(space: &Space<'a>, run: Run) -> Result<Self> {
        let all = 0..space.points.len();
        let ranks = space.scaled(Scaling::Ranks, scaling::rank, run)?;
        let standardised = space
            .scaled(Scaling::Standardised, scaling::standardise, run)?
            .points
            .rows(all.clone());
        let varying: Vec<_> = (0..standardised.ncols())
            .filter(|&k| standardised.column(k).iter().any(|&x| x != 0.0))
            .collect();
        let centred = (ranks.points.rows(all) - 0.5)
            .select(Axis(1), &varying)
            .as_standard_layout()
            .into_owned();
        let spread = (2.0 * centred.pow2().sum() / centred.nrows() as f64).sqrt();
        let standardised = standardised.select(Axis(1), &varying);
        Ok(Self { ranks, centred, standardised, spread: if spread > 0.0 { spread } else { 1.0 } })
    }

    fn bandwidths(&self) -> [f64; DEFAULT_KERNELS] {
        std::array::from_fn(|k| self.spread * 0.15 * 1.6f64.powi(k as i32))
    }

    /// Gaussian kernels on the ranks, from local to nearly constant.
    pub fn default_members(&self, run: Run) -> Result<Vec<Member<'static>>> {
        let weighted = |h: f64| (Kernel::Gaussian(h.into()), 1.0 / DEFAULT_KERNELS as f64);
        self.ranks.members(&Request(self.bandwidths().map(weighted).to_vec()), run)
    }

    /// The same kernels, each approximated by features.
    pub fn low_rank_members(&self, run: Run) -> Result<Vec<Member<'static>>> {
        let features = self.gaussian_features(&self.bandwidths(), 128, run)?;
        let approximate = |(member, features)| Member {
            evaluator: Evaluator::Dense(Dense::Stored(features)),
            ..member
        };
        Ok(self.default_members(run)?.into_iter().zip(features).map(approximate).collect())
    }

    fn gaussian_features(
        &self,
        bandwidths: &[f64],
        rank: usize,
        run: Run,
    ) -> Result<Vec<Array2<f64>>> {
        let cycles = (bandwidths.len() * self.centred.nrows() * 3000) as f64;
        run.part(0.0).map(bandwidths.len(), cycles, |k| {
            gaussian_features(self.centred.view(), bandwidths[k], rank, run)
        })
    }

    /// Blocks of features for the smoother, which learns how much to trust each block.
    ///
    /// With several inputs and few rows, a kernel on all of them at once learns little. The terms
    /// in one input at a time do, and so do their sums over the inputs, where the inputs act alike.
    pub fn dictionary(&self, run: Run) -> Result<Vec<Array2<f64>>> {
        let (rows, columns) = self.centred.dim();
        let wave =
            |k: usize| self.centred.mapv(|rank| (PI * k as f64 * (rank + 0.5)).cos() / k as f64);
        let squares = self.standardised.pow2() - 1.0;
        let joined = |parts: &[Array2<f64>]| {
            let views: Vec<ArrayView2<f64>> = parts.iter().map(|part| part.view()).collect();
            concatenate(Axis(1), &views).expect("all have the same rows")
        };
        let mut blocks = vec![self.standardised.clone()];
        if columns <= 64 {
            blocks.push(squares.clone());
        }
        if (2..=32).contains(&columns) {
            let waves = (64 / columns).clamp(3, 8);
            blocks.push(joined(&(1..=waves).map(wave).collect::<Vec<_>>()));
        }
        if columns >= 2 {
            let summed = |terms: Array2<f64>| terms.sum_axis(Axis(1)).insert_axis(Axis(1));
            blocks.push(joined(
                &[squares].into_iter().chain((1..=6).map(wave)).map(summed).collect::<Vec<_>>(),
            ));
        }
        let shares: &[f64] = match columns {
            ..=1 => &[0.05, 0.2, 1.0],
            2 => &[0.1, 0.3, 1.0],
            _ => &[0.3, 1.0],
        };
        let bandwidths: Vec<_> = shares.iter().map(|share| share * self.spread).collect();
        blocks.extend(self.gaussian_features(&bandwidths, (rows / 2).clamp(8, 96), run)?);
        blocks.retain(|block| block.iter().any(|&x| x != 0.0));
        Ok(blocks)
    }
}
