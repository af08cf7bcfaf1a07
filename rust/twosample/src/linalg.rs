//! The one factorisation that the models need. Their systems are small, and a linear algebra crate
//! would treble the time to build this one.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, s};

/// Rows that are finished one by one. All that comes before them is one matrix product.
const BAND: usize = 16;

/// `L⁻¹` for the Cholesky factor `L Lᵀ = matrix`, or `None` if the matrix is not positive definite.
///
/// The row operations that turn the matrix into `Lᵀ` turn the identity into `L⁻¹`.
pub(crate) fn inverse_cholesky(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    let size = matrix.nrows();
    let (mut upper, mut inverse) = (matrix.as_standard_layout().into_owned(), Array2::eye(size));
    for start in (0..size).step_by(BAND) {
        let height = BAND.min(size - start);
        let (above, mut rest) = upper.view_mut().split_at(Axis(0), start);
        let (inverse_above, mut inverse_rest) = inverse.view_mut().split_at(Axis(0), start);
        if start > 0 {
            let factors = above.slice(s![.., start..start + height]).reversed_axes();
            general_mat_mul(
                -1.0,
                &factors,
                &above.slice(s![.., start..]),
                1.0,
                &mut rest.slice_mut(s![..height, start..]),
            );
            general_mat_mul(
                -1.0,
                &factors,
                &inverse_above.slice(s![.., ..start]),
                1.0,
                &mut inverse_rest.slice_mut(s![..height, ..start]),
            );
        }
        let [rest, inverse_rest] =
            [rest, inverse_rest].map(|rows| rows.into_slice().expect("it is contiguous"));
        let mut band: Vec<_> = rest
            .chunks_exact_mut(size)
            .zip(inverse_rest.chunks_exact_mut(size))
            .take(height)
            .collect();
        for k in start..start + height {
            let ((row, inverse), below) =
                band[k - start..].split_first_mut().expect("it is in the band");
            let scale = (row[k] > 0.0).then(|| row[k].sqrt().recip())?;
            row[k..].iter_mut().for_each(|entry| *entry *= scale);
            inverse[..=k].iter_mut().for_each(|entry| *entry *= scale);
            for ((other, other_inverse), i) in below.iter_mut().zip(k + 1..) {
                let subtract = |to: &mut [f64], from: &[f64]| {
                    to.iter_mut().zip(from).for_each(|(to, from)| *to -= row[i] * from)
                };
                subtract(&mut other[i..], &row[i..]);
                subtract(other_inverse, &inverse[..=k]);
            }
        }
    }
    Some(inverse)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inverse_factor_whitens_the_matrix() {
        for size in [1, 2, BAND, BAND + 1, 3 * BAND + 5] {
            let rows = Array2::from_shape_fn((size, 4), |(i, j)| ((i * i + 7 * j) as f64).sin());
            let matrix = rows.dot(&rows.t()) * 1e6 + Array2::<f64>::eye(size);
            let root = inverse_cholesky(matrix.view()).unwrap();
            let error = root.dot(&matrix).dot(&root.t()) - Array2::<f64>::eye(size);
            assert!(error.iter().all(|entry| entry.abs() < 1e-7), "{size}");
            assert!(root.indexed_iter().all(|((i, j), &entry)| j <= i || entry == 0.0));
            assert!(inverse_cholesky((-matrix).view()).is_none());
        }
    }
}
