//! Two samples known only through a kernel matrix.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis};

use crate::data::{FIRST, SECOND, TILE, require_rows};
use crate::design::{Design, Permutation, Units};
use crate::driver::drive;
use crate::engine::{Evaluator, Pairwise, Profile};
use crate::error::{DataError, OptionError, ensure};
use crate::kernels::{Submatrix, check_pairwise_rows};
use crate::linalg::u_centring_offsets;
use crate::members::{Family, KernelSums, Member};
use crate::result::{Model, Subject};
use crate::{Hypothesis, Kernel, Method, Options, Result, Scaling, TestResult};

/// Tests whether two sets of rows of a precomputed kernel `matrix` have the same distribution.
///
/// This serves any objects that have a kernel, such as strings or graphs. The diagonal is not used.
/// The level is exact if the matrix was made without looking at the labels.
///
/// # Errors
/// If the matrix is not square, symmetric and finite, if a row is out of range or is used twice,
/// if it looks like distances, or if `options` names kernels.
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
    let choice =
        options.choose("a Gram matrix", &[(Hypothesis::Equality, &[Method::PERMUTATION])])?;
    ensure!(
        options.kernels.is_none() && options.kernel_weights.is_none() && options.scaling.is_none(),
        OptionError::KernelsWithGram
    );
    options.require_unpaired("a Gram matrix")?;
    ensure!(
        matrix.is_square(),
        DataError::NotSquare { data: "the Gram matrix", shape: matrix.dim() }
    );
    check_pairwise_rows(matrix.nrows())?;
    let mut used = vec![false; matrix.nrows()];
    for (name, rows) in [(FIRST, rows_a), (SECOND, rows_b)] {
        require_rows(name, rows.len(), 2)?;
        for &row in rows {
            ensure!(
                row < used.len(),
                DataError::GramRowOutOfRange { data: name.into(), row, rows: used.len() }
            );
            ensure!(!used[row], DataError::GramRowRepeated { row });
            used[row] = true;
        }
    }
    let sizes = [rows_a.len(), rows_b.len()];
    let rows = [rows_a, rows_b].concat();
    ensure!(!looks_like_distances(matrix, &rows), DataError::GramOfDistances);
    let source = Arc::new(Submatrix { matrix: matrix.view(), rows });
    let evaluator = Evaluator::Pairwise(Pairwise { source, profile: Profile::IDENTITY });
    let member = Member::of_kernel(Kernel::Opaque("Precomputed"), Scaling::Raw);
    let statistic = KernelSums::new([(member, evaluator)], Units::PLAIN);
    let family = Family::published(Box::new(statistic), vec![1.0]);
    options.run_test(false, |run| {
        let design = Design::independent(sizes);
        let null = Permutation::new(design.strata(), 1, options.rule)?;
        drive(
            &family,
            &[&null],
            Subject::new(Model::Samples, choice, &design),
            options.rule.alpha,
            run,
        )
    })
}

/// Whether the matrix is 0 on its diagonal, not negative off it, and small where objects are alike.
///
/// A kernel whose diagonal was cleared meets the first two. What tells it apart is the sum over
/// triangles of the centred entries' products: a kernel's is positive, and a distance's negative.
fn looks_like_distances(matrix: ArrayView2<f64>, rows: &[usize]) -> bool {
    /// Distances that were computed in float32 are 0 only to this share of the largest.
    const ZERO: f64 = 1e-3;
    let rows: Vec<usize> = rows.iter().copied().step_by(rows.len().div_ceil(TILE)).collect();
    let some = Array2::from_shape_fn([rows.len(); 2], |(i, j)| matrix[(rows[i], rows[j])]);
    let some = &some / some.fold(0.0, |largest: f64, &entry| largest.max(entry));
    if !(some.iter().all(|&entry| entry >= -ZERO) && some.diag().iter().all(|&own| own <= ZERO)) {
        return false;
    }
    let offsets: Vec<f64> = u_centring_offsets(&some.sum_axis(Axis(1)).to_vec()).collect();
    let centred = Array2::from_shape_fn(some.dim(), |(i, j)| {
        let entry = some[(i, j)] - offsets[i] - offsets[j];
        if i == j { 0.0 } else { entry }
    });
    (centred.dot(&centred) * centred).sum() < 0.0
}
