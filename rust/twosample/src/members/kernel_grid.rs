//! The MMD under one kind of kernel, at bandwidths from the narrowest to the widest.

use ndarray::{Array2, Axis};

use super::{KernelSums, Member, OnRows, OnSketch, Rows, Scorer, Statistic};
use crate::design::Units;
use crate::engine::{Dense, Evaluator};
use crate::exec::Run;
use crate::kernels::{KernelList, ListedKernel};
use crate::sketch::{BlockSums, LADDER_SIZE, Pilot};
use crate::{Bandwidth, Kernel, Result, Scaling};

#[derive(Clone, Copy)]
pub(super) struct KernelGrid {
    pub kind: fn(Bandwidth) -> Kernel,
    pub scaling: Scaling,
}

impl OnRows for KernelGrid {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let has_strata = rows.views.centred().is_some();
        let scaling = if has_strata { self.scaling } else { self.scaling.without_strata() };
        let grid = ListedKernel::new((self.kind)(Bandwidth::Grid), scaling, 1.0);
        let kernels = KernelList::from_iter([grid]).fit(rows.views, rows.summing, run)?;
        Ok(Some(Box::new(KernelSums::of_fitted(kernels, rows.null.units))))
    }
}

impl OnSketch for KernelGrid {
    fn plan(&self, pilot: &mut Pilot, run: Run) -> Result<Scorer> {
        let scaling = self.scaling.without_strata();
        let ladder = pilot.ladder(self.kind, scaling, run)?;
        Ok(Box::new(move |sums, run| {
            let on_rung = |rung: usize| {
                let member = Member::of_kernel(
                    ladder.features.kernels[rung].clone().scaled(scaling),
                    scaling,
                );
                let features =
                    sums.gaps(ladder.rung(rung)).dot(&ladder.features.nystrom(rung, run)?);
                Ok(on_blocks(member, features, sums))
            };
            let kernels = (0..LADDER_SIZE).map(on_rung).collect::<Result<Vec<_>>>()?;
            Ok(Some(Box::new(KernelSums::new(kernels, Units::PLAIN))))
        }))
    }
}

/// A kernel from each block's `features`, whose statistic is reported as an unbiased MMD².
pub(super) fn on_blocks(
    member: Member,
    features: Array2<f64>,
    sums: &BlockSums,
) -> (Member, Evaluator<'static>) {
    let offset = sums.left_out(features.var_axis(Axis(0), 1.0).sum());
    (Member { offset, ..member }, Evaluator::Dense(Dense::Stored(features)))
}
