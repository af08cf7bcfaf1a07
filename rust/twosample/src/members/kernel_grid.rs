//! The MMD under one kind of kernel, at bandwidths from the narrowest to the widest.

use ndarray::{Array2, Axis};

use super::{KernelSums, Member, OnRows, OnSketch, Rows, Scorer, Statistic};
use crate::design::Units;
use crate::encode::Views;
use crate::engine::{Dense, Evaluator};
use crate::exec::Run;
use crate::kernels::{KernelList, ListedKernel, Summing};
use crate::sketch::{BlockSums, LADDER_SIZE, Pilot};
use crate::{Bandwidth, Kernel, Result, Scaling};

#[derive(Clone, Copy)]
pub(super) struct KernelGrid {
    pub kind: fn(Bandwidth) -> Kernel,
    pub scaling: Scaling,
}

impl KernelGrid {
    fn on<'a>(
        &self,
        (views, units): (&Views, &'a Units),
        summing: Summing,
        run: Run,
    ) -> Result<Box<dyn Statistic + 'a>> {
        let grid = ListedKernel::new((self.kind)(Bandwidth::Grid), self.scaling, 1.0);
        let kernels = KernelList::from_iter([grid]).fit(views, summing, run)?;
        Ok(Box::new(KernelSums::of_fitted(kernels, units)))
    }

    fn without_strata(self) -> Self {
        Self { scaling: self.scaling.without_strata(), ..self }
    }
}

impl OnRows for KernelGrid {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let even = (rows.views, rows.null.units);
        if self.scaling == Scaling::Within && rows.views.centred().is_some() {
            return self.on(even, rows.summing, run).map(Some);
        }
        self.without_strata().on(rows.uneven.unwrap_or(even), rows.summing, run).map(Some)
    }
}

/// A grid within strata sees groups that are cut down. This one then sees all their rows.
pub(super) struct OnWholeGroups(pub KernelGrid);

impl OnRows for OnWholeGroups {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let uneven = rows.uneven.filter(|_| rows.views.centred().is_some());
        uneven.map(|all| self.0.without_strata().on(all, rows.summing, run)).transpose()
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
