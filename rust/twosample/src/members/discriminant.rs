//! The regularised kernel Fisher discriminant (Harchaoui, Bach and Moulines, NeurIPS 2007).
//!
//! Under a kernel's own weights, the noise of its few strongest features drowns any change in the
//! rest. Here each feature that varies enough is first divided by its standard deviation.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Axis};

use super::kernel_grid::{KernelGrid, on_blocks};
use super::{KernelSums, Member, OnSketch, Scorer};
use crate::Result;
use crate::design::Units;
use crate::exec::Run;
use crate::sketch::{Ladder, Pilot, whitening};
use crate::tuning::discriminant::{LEAST_RIDGE, RIDGE};

/// It reuses the sums that a sketch keeps for some rungs of a grid's ladder.
pub(super) struct Discriminant {
    pub grid: KernelGrid,
    pub rungs: &'static [usize],
}

impl OnSketch for Discriminant {
    fn plan(&self, pilot: &mut Pilot, run: Run) -> Result<Scorer> {
        let Self { grid: KernelGrid { kind, scaling }, rungs } = *self;
        let scaling = scaling.without_strata();
        let ladder = pilot.ladder(kind, scaling, run)?;
        Ok(Box::new(move |sums, run| {
            let on_rung = |&rung: &usize| {
                let member =
                    Member::named("Discriminant", "the smooth function that differs most", scaling);
                let features =
                    sums.gaps(ladder.rung(rung)).dot(&equalising(&ladder.features, rung, run)?);
                Ok(on_blocks(member, features, sums))
            };
            let kernels = rungs.iter().map(on_rung).collect::<Result<Vec<_>>>()?;
            Ok(Some(Box::new(KernelSums::new(kernels, Units::PLAIN))))
        }))
    }
}

/// The matrix that turns one kernel's values at the landmarks into features of equal variance.
fn equalising(ladder: &Ladder, rung: usize, run: Run) -> Result<Array2<f64>> {
    let mut system = ladder.among_landmarks(rung, run)?;
    let total_variance = 1.0 - system.mean().unwrap_or(0.0);
    let ridge = (RIDGE * total_variance).max(LEAST_RIDGE);
    let mut values = ladder.on_pilot(rung, run)?;
    let rows = values.nrows() as f64;
    values -= &(values.sum_axis(Axis(0)) / rows);
    general_mat_mul(1.0 / (rows * ridge), &values.t(), &values, 1.0, &mut system);
    Ok(whitening(system)? / ridge.sqrt())
}
