//! The rows of all the sources, and the kernels chosen on them.

use std::sync::Arc;

use super::categories::Categories;
use super::{Question, Roster};
use crate::data::{Points, PooledRows, TILE};
use crate::design::{Permutation, Resampler, Rule, Units};
use crate::driver::drive;
use crate::encode::{Views, transforms};
use crate::engine::Pairwise;
use crate::error::{OptionError, ensure};
use crate::exec::Run;
use crate::kernels::{Formulas, KernelList, ListedKernel, Summing, kernel_matrix, resolve};
use crate::linalg::is_semidefinite_on_differences;
use crate::members::{Family, KernelSums, Member, family};
use crate::result::Subject;
use crate::{Bandwidth, Density, Kernel, Result, Scaling, TestResult};

pub(super) struct SourceKernels {
    /// The rows as the kernels see them.
    pub points: Arc<Points>,
    /// Each source's rows among them.
    pub rows: Vec<Vec<usize>>,
    pub members: Vec<Member>,
    pub weights: Vec<f64>,
    /// The members' kernels, as they apply to the points.
    formulas: Vec<Kernel>,
    not_compared: Vec<String>,
    /// None under the caller's kernels.
    pub categories: Categories,
}

impl SourceKernels {
    /// Unless the caller has their `own`, the kernels are Gaussians on standardised columns, at these
    /// multiples of the median distance.
    pub fn new(
        pooled: &PooledRows,
        roster: &Roster,
        own: Option<&KernelList>,
        multiples: &[f64],
        run: Run,
    ) -> Result<Self> {
        let scalings = own.map_or_else(|| vec![Scaling::Standardised], KernelList::scalings);
        let views = Views::new(pooled, &scalings, run)?;
        let list = match own {
            Some(list) => list.clone(),
            None => around_the_median(views.scaled(Scaling::Standardised), multiples, run)?,
        };
        let fitted = list.fit(&views, Summing::REAL_MARKS.shift_free(), run.part(0.0))?;
        let mut points = views.points(list.kernels()[0].view, run)?;
        // Centring changes no linear statistic, and saves its digits.
        if fitted.iter().all(|kernel| kernel.formula == Kernel::Linear) {
            points = Arc::new(transforms::centred(&points, run)?);
        }
        Ok(Self {
            points,
            rows: roster.spans.iter().map(|span| span.clone().collect()).collect(),
            members: fitted
                .iter()
                .map(|own| Member::of_kernel(own.reported.clone(), own.scaling))
                .collect(),
            weights: fitted.iter().map(|kernel| kernel.weight).collect(),
            formulas: fitted.into_iter().map(|kernel| kernel.formula).collect(),
            not_compared: views.not_compared(run)?,
            categories: match own {
                Some(_) => Categories::default(),
                None => Categories::new(views.encoded(), roster, run)?,
            },
        })
    }

    /// The kernels on some rearrangement of the rows.
    pub fn pairwise(&self, points: &Arc<Points>, run: Run) -> Result<Vec<Pairwise<'static>>> {
        let mut formulas = Formulas::new(points, points);
        self.formulas.iter().map(|kernel| formulas.pairwise(kernel, run)).collect()
    }

    /// What the answer to a question says, given the fitted weights.
    pub fn subject(&self, question: &Question, weights: &[f64]) -> Subject {
        Subject { not_compared: self.not_compared.clone(), ..question.subject(weights) }
    }

    /// The two-sample test between two lists of rows.
    pub fn permutation_test(
        &self,
        rows: &[Vec<usize>; 2],
        subject: Subject,
        rule: Rule,
        run: Run,
    ) -> Result<TestResult> {
        let sizes = [rows.each_ref().map(Vec::len)];
        let null = Permutation::new(&sizes, self.members.len(), rule)?;
        // These points are scaled already.
        let views = Views::raw(Arc::new(self.points.select(&rows.concat(), run)?));
        let listed = |kernel: &Kernel| ListedKernel::new(kernel.clone(), Scaling::Raw, 1.0);
        let list: KernelList = self.formulas.iter().map(listed).collect();
        let fitted = list.fit(
            &views,
            Summing::labels(Units::PLAIN, null.count()).shift_free(),
            run.part(0.0),
        )?;
        let kernels =
            self.members.iter().cloned().zip(fitted.into_iter().map(|kernel| kernel.evaluator));
        let statistic = Box::new(KernelSums::new(kernels, Units::PLAIN));
        let family = Family::published(statistic, self.weights.clone());
        drive(&family, &[&null], subject, rule.alpha, run)
    }
}

fn around_the_median(points: &Arc<Points>, multiples: &[f64], run: Run) -> Result<KernelList> {
    let median =
        resolve(&Kernel::Gaussian(Bandwidth::Median), &mut Formulas::new(points, points), run)?;
    let Kernel::Gaussian(Bandwidth::Fixed(median)) = median else {
        unreachable!("a median resolves to a number")
    };
    let bandwidths: Vec<_> = multiples.iter().map(|multiple| multiple * median).collect();
    Ok(family::gaussians(&bandwidths, Scaling::Standardised))
}

/// Fitting weights minimises the statistic, which means nothing if it can be negative on average.
/// A custom kernel is tried on rows spread evenly through the data.
pub(super) fn check_definite(list: &KernelList, pooled: &PooledRows, run: Run) -> Result<()> {
    for ListedKernel { kernel, view, .. } in list.kernels() {
        let definite = match kernel {
            Kernel::Convolution { profile, .. } => {
                matches!(profile, Density::Gaussian | Density::Triangular)
            }
            Kernel::Polynomial { degree, offset } => *offset >= 0.0 || *degree == 1,
            Kernel::Custom(_) => {
                let points = Views::new(pooled, &[view.scaling], run)?.points(*view, run)?;
                let rows: Vec<_> = (0..points.len()).step_by(points.len().div_ceil(TILE)).collect();
                let some = Arc::new(points.select(&rows, run)?);
                is_semidefinite_on_differences(
                    kernel_matrix(kernel, &some, &some, run.part(0.0))?.view(),
                )
            }
            _ => true,
        };
        ensure!(definite, OptionError::IndefiniteKernel { kernel: kernel.to_string() });
    }
    Ok(())
}
