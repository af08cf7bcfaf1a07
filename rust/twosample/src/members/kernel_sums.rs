//! Kernels, each scored by its quadratic form in the marks.

use std::sync::OnceLock;

use ndarray::Array2;

use super::{Member, Statistic};
use crate::design::{Marks, Units};
use crate::engine::{Centring, Evaluator, Precision, Scores, real_forms};
use crate::exec::Run;
use crate::kernels::FittedKernel;
use crate::{Result, engine};

/// Up to this many rows, float64 throughout costs too little to be worth saving.
const FEW_ROWS: usize = 256;
/// Up to this many labels, a binned grid is too brief to split over threads.
const FEW_LABELS: usize = 1 << 20;
/// Processor cycles that such a grid takes for each resample.
const BINNED_CYCLES: usize = 200;
/// Forms in real marks that are this close, as a share of the largest, are tied.
const REAL_TOLERANCE: f64 = 1e-9;

pub(crate) struct KernelSums<'a> {
    members: Vec<Member>,
    evaluators: Vec<Evaluator<'a>>,
    units: &'a Units,
    /// Made when it is first needed.
    centring: OnceLock<Option<Centring>>,
}

impl<'a> KernelSums<'a> {
    pub fn new(
        kernels: impl IntoIterator<Item = (Member, Evaluator<'a>)>,
        units: &'a Units,
    ) -> Self {
        let (members, evaluators) = kernels.into_iter().unzip();
        Self { members, evaluators, units, centring: OnceLock::new() }
    }

    pub fn of_fitted(kernels: Vec<FittedKernel>, units: &'a Units) -> Self {
        let split = |fitted: FittedKernel| {
            (Member::of_kernel(fitted.reported, fitted.scaling), fitted.evaluator)
        };
        Self::new(kernels.into_iter().map(split), units)
    }

    fn all(&self) -> Vec<&Evaluator<'a>> {
        self.evaluators.iter().collect()
    }

    /// These members' forms in the marks, centred within each stratum.
    fn table(
        &self,
        members: &[usize],
        marks: &Marks,
        precision: Precision,
        run: Run,
    ) -> Result<Vec<Scores>> {
        let chosen: Vec<_> = members.iter().map(|&member| &self.evaluators[member]).collect();
        let mut table = engine::table(&chosen, self.units, marks, precision, run)?;
        if self.centring.get().is_none() {
            let centring = Centring::new(&self.all(), self.units, run)?;
            self.centring.get_or_init(|| centring);
        }
        if let Some(Some(centring)) = self.centring.get() {
            centring.apply(&mut table, members, self.units, marks, run)?;
        }
        Ok(table)
    }

    fn binned_grids(&self) -> usize {
        self.evaluators.iter().filter(|own| matches!(own, Evaluator::Binned(_, 0))).count()
    }
}

impl Statistic for KernelSums<'_> {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn score(&self, marks: &Marks, run: Run) -> Result<Vec<Scores>> {
        let small = marks.enumerated || marks.labels.rows() <= FEW_ROWS;
        let precision = if small { Precision::Double } else { Precision::Single };
        self.table(&Vec::from_iter(0..self.members.len()), marks, precision, run)
    }

    fn rescore(
        &self,
        members: &[usize],
        marks: &Marks,
        resamples: &[usize],
        run: Run,
    ) -> Result<Vec<Scores>> {
        self.table(members, &marks.select(resamples, run)?, Precision::Double, run)
    }

    fn passes(&self) -> usize {
        let pairwise = self.evaluators.iter().filter(|own| matches!(own, Evaluator::Pairwise(_)));
        pairwise.count() + self.binned_grids()
    }

    fn serial_cycles(&self, marks: &Marks) -> f64 {
        let resamples = marks.labels.resamples();
        if marks.labels.rows() * resamples > FEW_LABELS {
            return 0.0;
        }
        (self.binned_grids() * resamples * BINNED_CYCLES) as f64
    }
}

/// Marks that take any values: a row for each resample, and a column for each pooled row.
pub(crate) struct RealMarks(pub Array2<f64>);

impl Statistic<RealMarks> for KernelSums<'_> {
    fn members(&self) -> &[Member] {
        &self.members
    }

    fn score(&self, marks: &RealMarks, run: Run) -> Result<Vec<Scores>> {
        let forms = real_forms(&self.all(), marks.0.view(), run)?;
        let scores = forms.into_iter().map(|values| {
            let largest = values.fold(0.0, |largest: f64, value| largest.max(value.abs()));
            Scores::exact(values.to_vec(), REAL_TOLERANCE * largest)
        });
        Ok(scores.collect())
    }
}
