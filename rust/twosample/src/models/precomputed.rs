//! Two samples known only through a kernel matrix.

use std::sync::Arc;

use ndarray::ArrayView2;

use crate::engine::{Evaluator, Pairwise, Profile};
use crate::error::ensure;
use crate::kernels::{Member, Submatrix, check_pairwise_rows};
use crate::marks::{Pooling, permutation};
use crate::pool::{FIRST, SECOND, require_rows};
use crate::result::{Design, Model};
use crate::run::Run;
use crate::{Hypothesis, Kernel, Method, Options, Result, Scaling, TestResult};

/// Tests whether two sets of rows of a precomputed kernel `matrix` have the same distribution.
///
/// This serves any objects that have a kernel, such as strings or graphs. The diagonal is not used.
/// The level is exact if the matrix was made without looking at the labels.
///
/// # Errors
/// If the matrix is not square, symmetric and finite, if a row is out of range or is used twice,
/// or if `options` names kernels.
///
/// ```
/// use twosample::{Options, ndarray::Array2};
///
/// let matrix = Array2::from_shape_fn((8, 8), |(i, j)| f64::from(i / 4 == j / 4));
/// let result = twosample::compare_gram(matrix.view(), &[0, 1, 2, 3], &[4, 5, 6, 7], &Options::default())?;
/// assert!(result.reject);
/// # Ok::<(), twosample::Error>(())
/// ```
pub fn compare_gram(
    matrix: ArrayView2<f64>,
    rows_a: &[usize],
    rows_b: &[usize],
    options: &Options,
) -> Result<TestResult> {
    let (hypothesis, method) =
        options.choose("a Gram matrix", &[(Hypothesis::Equality, &[Method::PERMUTATION])])?;
    ensure!(
        options.kernels.is_none() && options.kernel_weights.is_none(),
        InvalidOption,
        "a Gram matrix is already a kernel; leave out kernels and kernel_weights"
    );
    options.require_unpaired("a Gram matrix")?;
    ensure!(
        matrix.is_square(),
        InvalidData,
        "the Gram matrix must be square, not {:?}",
        matrix.dim()
    );
    check_pairwise_rows(matrix.nrows())?;
    let mut used = vec![false; matrix.nrows()];
    for (name, rows) in [(FIRST, rows_a), (SECOND, rows_b)] {
        require_rows(name, rows.len(), 2)?;
        for &row in rows {
            ensure!(
                row < used.len(),
                InvalidData,
                "{name} names row {row} of a Gram matrix of {} rows",
                used.len()
            );
            ensure!(
                !used[row],
                InvalidData,
                "row {row} of the Gram matrix is used twice; the samples must not overlap"
            );
            used[row] = true;
        }
    }
    let sizes = [rows_a.len(), rows_b.len()];
    let source = Arc::new(Submatrix { matrix: matrix.view(), rows: [rows_a, rows_b].concat() });
    let evaluator = Evaluator::Pairwise(Pairwise { source, profile: Profile::IDENTITY });
    let member =
        Member { kernel: Kernel::Precomputed, scaling: Scaling::Raw, weight: 1.0, evaluator };
    Run::start(options, |run| {
        let design = Design::new(Model::Samples, sizes, (hypothesis, method));
        super::test(
            design,
            vec![member],
            &Pooling::default(),
            &permutation::marks(sizes, 1, run)?,
            run,
        )
    })
}
