//! The one factorisation that the models need. Their systems are small, and a linear algebra crate
//! would treble the time to build this one.

use ndarray::{Array2, ArrayView2, aview1};

/// `L⁻¹` for the Cholesky factor `L Lᵀ = matrix`, or `None` if the matrix is not positive definite.
pub(crate) fn inverse_cholesky(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    let size = matrix.nrows();
    let dot = |a: &[f64], b: &[f64]| aview1(a).dot(&aview1(b));
    let mut factor = vec![vec![0.0; size]; size];
    // Held transposed, so that both inner products run along rows.
    let mut inverse = factor.clone();
    for i in 0..size {
        for j in 0..=i {
            let left = matrix[(i, j)] - dot(&factor[i][..j], &factor[j][..j]);
            factor[i][j] =
                if j < i { left / factor[j][j] } else { (left > 0.0).then(|| left.sqrt())? };
        }
        for j in 0..=i {
            let known = dot(&factor[i][j..i], &inverse[j][j..i]);
            inverse[j][i] = (f64::from(i == j) - known) / factor[i][i];
        }
    }
    Some(Array2::from_shape_fn((size, size), |(i, j)| inverse[j][i]))
}

/// Whether `matrix` is symmetric and `wᵀ matrix w ≥ 0` for all `w` that sum to 0, up to rounding.
pub(crate) fn is_semidefinite_on_differences(matrix: ArrayView2<f64>) -> bool {
    let scale = matrix.fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    let unit = &matrix / scale;
    let means = unit.sum_axis(ndarray::Axis(1)) / unit.nrows() as f64;
    let mean = means.sum() / unit.nrows() as f64;
    let slack = 1e-6 * (unit.nrows() as f64).sqrt();
    let centred = Array2::from_shape_fn(unit.dim(), |(i, j)| {
        unit[(i, j)] - means[i] - means[j] + mean + slack * f64::from(i == j)
    });
    (&unit - &unit.t()).iter().all(|gap| gap.abs() <= slack)
        && inverse_cholesky(centred.view()).is_some()
}
