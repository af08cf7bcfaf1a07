//! The rows of all the sources, and the kernels chosen on them.

use std::sync::Arc;

use crate::engine::Pairwise;
use crate::error::ensure;
use crate::kernels::{Formulas, Member, Request, Space, evaluate};
use crate::linalg::is_semidefinite_on_differences;
use crate::marks::{Pooling, permutation};
use crate::pool::{Points, TILE, Table, scaling};
use crate::result::Design;
use crate::run::Run;
use crate::{Bandwidth, Density, Kernel, Result, Scaling, TestResult};

pub(super) struct Pooled {
    /// The rows as the kernels see them.
    pub points: Arc<Points>,
    /// Each source's rows among them.
    pub rows: Vec<Vec<usize>>,
    pub members: Vec<Member<'static>>,
}

impl Pooled {
    /// Without a request, the kernels are Gaussians on standardised columns, at these multiples of
    /// the median distance.
    pub fn new(
        table: &Table,
        rows: Vec<Vec<usize>>,
        request: Option<&Request>,
        multiples: &[f64],
        run: Run,
    ) -> Result<Self> {
        let by_row = Pooling::default();
        let raw = Space { shift_free: true, ..Space::raw(table.points.clone(), &by_row) };
        if let Some(request) = request {
            let members = raw.members(request, run)?;
            // Centring changes no linear statistic, and saves its digits.
            let linear = members.iter().all(|member| member.kernel == Kernel::Linear);
            let space = if linear { raw.scaled(Scaling::Raw, scaling::centre, run)? } else { raw };
            return Ok(Self { points: space.points, rows, members });
        }
        let space = Space {
            points: Arc::new(table.standardise(run)?.0),
            scaling: Scaling::Standardised,
            ..raw
        };
        let median = space
            .members(&Request(vec![(Kernel::Gaussian(Bandwidth::Median), 1.0)]), run)?
            .remove(0)
            .kernel;
        let Kernel::Gaussian(Bandwidth::Fixed(median)) = median else {
            unreachable!("a median resolves to a number")
        };
        let weighted = |multiple: &f64| {
            (Kernel::Gaussian((multiple * median).into()), 1.0 / multiples.len() as f64)
        };
        let members = space.members(&Request(multiples.iter().map(weighted).collect()), run)?;
        Ok(Self { points: space.points, rows, members })
    }

    /// The kernels on some rearrangement of the rows.
    pub fn pairwise(&self, points: &Arc<Points>, run: Run) -> Result<Vec<Pairwise<'static>>> {
        let mut formulas = Formulas::new(points, points);
        self.members.iter().map(|member| formulas.pairwise(&member.kernel, run)).collect()
    }

    /// The two-sample test between two lists of rows.
    pub fn permutation_test(
        &self,
        rows: &[Vec<usize>; 2],
        design: Design,
        run: Run,
    ) -> Result<TestResult> {
        let (points, by_row) =
            (Arc::new(self.points.select(&rows.concat(), run)?), Pooling::default());
        let space = Space {
            scaling: self.members[0].scaling,
            shift_free: true,
            ..Space::raw(points, &by_row)
        };
        let request = Request(
            self.members.iter().map(|member| (member.kernel.clone(), member.weight)).collect(),
        );
        let marks = permutation::marks(rows.each_ref().map(Vec::len), request.len(), run)?;
        crate::models::test(design, space.members(&request, run)?, &by_row, &marks, run)
    }
}

/// Fitting weights minimises the statistic, which means nothing if it can be negative on average.
/// A custom kernel is tried on rows spread evenly through the data.
pub(super) fn check_definite(kernel: &Kernel, points: &Points, run: Run) -> Result<()> {
    let definite = match kernel {
        Kernel::Convolution { profile, .. } => {
            matches!(profile, Density::Gaussian | Density::Triangular)
        }
        Kernel::Polynomial { degree, offset } => *offset >= 0.0 || *degree == 1,
        Kernel::Custom(_) => {
            let rows: Vec<_> = (0..points.len()).step_by(points.len().div_ceil(TILE)).collect();
            let some = Arc::new(points.select(&rows, run)?);
            is_semidefinite_on_differences(evaluate(kernel, &some, &some, run.part(0.0))?.view())
        }
        _ => true,
    };
    ensure!(
        definite,
        InvalidOption,
        "credal tests need a symmetric, positive definite kernel, but {kernel} is indefinite; \
         use one such as Gaussian, Laplace or Energy"
    );
    Ok(())
}
