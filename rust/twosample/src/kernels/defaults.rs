//! The default family for samples, which depends on no column's unit.

use std::sync::Arc;

use super::{Member, Request, Space};
use crate::engine::{Evaluator, GRID_SIZE};
use crate::pool::{Encoded, Partition, encoding};
use crate::run::Run;
use crate::{Bandwidth, Kernel, Result, Scaling};

pub(crate) const DEFAULT_KERNELS: usize = 2 * GRID_SIZE + 2;

/// Gaussian kernels on standardised columns, Laplace kernels on ranks, a test of how far rows lie
/// from the centre, and last, the test of the column that differs most.
///
/// `space` gives the settings, and `encoded` the rows.
pub(crate) fn default_members(
    space: &Space,
    encoded: Encoded,
    run: Run,
) -> Result<Vec<Member<'static>>> {
    let Encoded { standardised, ranks, partitions, .. } = encoded;
    // Rounding to float32 keeps a tie a tie when the columns change their units.
    let radii = encoding::partition(
        standardised.squared_norms().iter().map(|&norm| f64::from(norm as f32)).collect(),
    );
    let grids = [
        (Kernel::Gaussian(Bandwidth::Grid), Scaling::Standardised, Arc::new(standardised)),
        (Kernel::Laplace(Bandwidth::Grid), Scaling::Ranks, Arc::new(ranks)),
    ];
    let grids = run.map(grids.len(), 1e6, |index| {
        let (kernel, scaling, points) = grids[index].clone();
        Space { points, scaling, ..*space }.members(&Request(vec![(kernel, GRID_SIZE as f64)]), run)
    })?;
    let mut members: Vec<_> = grids.into_iter().flatten().collect();
    // In many columns, shifts are the commonest change, and the widest kernels see them best.
    let emphasis = if partitions.len() > 2 { 2.5 } else { 1.0 };
    members
        .iter_mut()
        .skip(GRID_SIZE - 1)
        .step_by(GRID_SIZE)
        .for_each(|widest| widest.weight *= emphasis);
    let by_column = |kernel, weight, partitions: Vec<Partition>| {
        let evaluator = match &space.pooling.units {
            None => Evaluator::Columns(partitions),
            Some(units) => Evaluator::ColumnFeatures(
                partitions
                    .iter()
                    .map(|cells| cells.features_by_unit(units, units[units.len() - 1] + 1))
                    .collect(),
            ),
        };
        Member { kernel, scaling: Scaling::Ranks, weight, evaluator }
    };
    members.push(by_column(Kernel::Radius, 1.0, vec![radii]));
    members.push(by_column(Kernel::WorstColumn, emphasis, partitions));
    let total: f64 = members.iter().map(|member| member.weight).sum();
    members.iter_mut().for_each(|member| member.weight /= total);
    Ok(members)
}
