//! Two samples of independent rows.

use std::sync::Arc;

use ndarray::ArrayView2;

use super::SET_UP;
use crate::engine::Pooling;
use crate::kernels::{DEFAULT_KERNELS, default_members, Request, Space, check_pairwise_rows};
use crate::marks::permutation;
use crate::pool::{FIRST, Points, SECOND, pool, require_rows, encoding::encode};
use crate::result::{Design, Model};
use crate::run::Run;
use crate::{Hypothesis, Method, Options, Result, TestResult};

/// Tests whether the rows of `x` and the rows of `y` come from the same distribution.
///
/// The statistic is the unbiased squared maximum mean discrepancy (MMD²), aggregated over the
/// kernels and calibrated by permutation, so the level is exact at any size. By default the kernels
/// are a family that depends on no column's unit.
///
/// # Errors
/// If a sample has fewer than two rows or a value that is not finite, if the samples differ in
/// their number of columns, or if an option is out of range.
///
/// ```
/// use twosample::{Kernel, Options, ndarray::array};
///
/// let x = array![[0.0], [1.0], [2.0], [3.0]];
/// let options = Options::default().kernels([Kernel::Gaussian(1.0.into())]);
/// let result = twosample::compare_samples(x.view(), (&x + 10.0).view(), &options)?;
/// assert_eq!(result.pvalue, 2.0 / 70.0);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_samples(
    x: ArrayView2<f64>,
    y: ArrayView2<f64>,
    options: &Options,
) -> Result<TestResult> {
    let (hypothesis, method) =
        options.choose("samples", &[(Hypothesis::Equality, &[Method::PERMUTATION])])?;
    let request = Request::from_options(options)?;
    let sizes = [x.nrows(), y.nrows()];
    require_rows(FIRST, sizes[0], 2)?;
    require_rows(SECOND, sizes[1], 2)?;
    Run::start(options, |run| {
        let points = Arc::new(pool(&[(FIRST, x.view()), (SECOND, y.view())], run)?);
        test(
            points,
            request.as_ref(),
            Design { model: Model::Samples, sizes, hypothesis, method },
            run,
        )
    })
}

/// The permutation test on pooled rows, of which the first `design.sizes[0]` are one sample.
pub(super) fn test(
    points: Arc<Points>,
    request: Option<&Request>,
    design: Design,
    run: Run,
) -> Result<TestResult> {
    let marks =
        permutation::marks(design.sizes, request.map_or(DEFAULT_KERNELS, Request::len), run)?;
    let pooling = Pooling::default();
    let space = Space { shift_free: true, ..Space::raw(points, &pooling) }.under(&marks);
    let members = match request {
        Some(request) => space.members(request, run.part(SET_UP))?,
        None => {
            check_pairwise_rows(space.points.len())?;
            default_members(&space, encode(&space.points, &[], design.sizes[0], run)?, run.part(SET_UP))?
        }
    };
    super::test(design, members, &pooling, &marks, run)
}
