//! The one factorisation that the models need, and operations on large matrices that can be stopped.
//! A linear algebra crate would treble the time to build this one.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder, s};

use crate::Result;
use crate::exec::{Run, memory};

/// Rows that are finished one by one. All that comes before them is one matrix product.
const BAND: usize = 16;
/// Multiplications between two checks: about a tenth of a second's worth.
const PRODUCT_STEPS: usize = 1 << 30;
/// A product that is narrower than this takes as long, since it waits for memory.
const NARROW: usize = 64;

/// `output = sign · a b + kept · output`, in pieces.
///
/// Only the output is cut, so with a `sign` of ±1 and `kept` 0 or 1, the cuts change no digit.
pub(crate) fn multiply_into(
    sign: f64,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    kept: f64,
    mut output: ArrayViewMut2<f64>,
    run: Run,
) -> Result<()> {
    let (height, width) = (output.nrows().max(NARROW), output.ncols().max(NARROW));
    let steps = (height * width).saturating_mul(a.ncols().max(NARROW));
    if steps <= PRODUCT_STEPS || height.max(width) == NARROW {
        run.check()?;
        general_mat_mul(sign, &a, &b, kept, &mut output);
        return Ok(());
    }
    if height >= width {
        let (a_top, a_bottom) = a.split_at(Axis(0), height / 2);
        let (top, bottom) = output.split_at(Axis(0), height / 2);
        multiply_into(sign, a_top, b, kept, top, run)?;
        multiply_into(sign, a_bottom, b, kept, bottom, run)
    } else {
        let (b_left, b_right) = b.split_at(Axis(1), width / 2);
        let (left, right) = output.split_at(Axis(1), width / 2);
        multiply_into(sign, a, b_left, kept, left, run)?;
        multiply_into(sign, a, b_right, kept, right, run)
    }
}

/// `a b`, stored row by row.
pub(crate) fn product(a: ArrayView2<f64>, b: ArrayView2<f64>, run: Run) -> Result<Array2<f64>> {
    let mut output = memory::matrix("a product of matrices", (a.nrows(), b.ncols()), run)?;
    multiply_into(1.0, a, b, 0.0, output.view_mut(), run)?;
    Ok(output)
}

/// `function` of each entry of a contiguous matrix, stored in the same order.
pub(crate) fn map_entries(
    matrix: &Array2<f64>,
    function: impl Fn(f64) -> f64,
    run: Run,
) -> Result<Array2<f64>> {
    let entries = matrix.as_slice_memory_order().expect("it is contiguous");
    let mapped = memory::collect("a matrix", entries.iter().map(|&entry| function(entry)), run)?;
    let shape = matrix.dim().set_f(!matrix.is_standard_layout());
    Ok(Array2::from_shape_vec(shape, mapped).expect("the length is the same"))
}

/// The sum of `term` of each value, in several running totals so that it can use vectors.
#[inline(always)]
pub(crate) fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let add = |sums: [f64; 8], chunk: &[f64; 8]| std::array::from_fn(|k| sums[k] + term(chunk[k]));
    let sums = chunks.iter().fold([0.0; 8], add);
    sums.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}

/// `function` of each row.
pub(crate) fn map_rows(
    matrix: ArrayView2<f64>,
    function: impl Fn(ArrayView1<f64>) -> f64,
    run: Run,
) -> Result<Array1<f64>> {
    let mut values = memory::with_capacity("a vector", matrix.nrows(), run)?;
    let mut pace = run.pace();
    for row in matrix.rows() {
        pace.advance(row.len())?;
        values.push(function(row));
    }
    Ok(values.into())
}

/// `L⁻¹` for the Cholesky factor `L Lᵀ = matrix`, or `None` if the matrix is not positive definite.
///
/// This is for matrices of at most a thousand rows, which need no check.
pub(crate) fn inverse_cholesky(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    let mut upper = matrix.as_standard_layout().into_owned();
    let mut inverse = Array2::zeros(matrix.dim());
    for start in (0..upper.nrows()).step_by(BAND) {
        finish_band(&mut upper, &mut inverse, start)?;
    }
    Some(inverse)
}

/// [`inverse_cholesky`] for a matrix of any size, which is stored row by row.
pub(crate) fn large_inverse_cholesky(
    mut upper: Array2<f64>,
    run: Run,
) -> Result<Option<Array2<f64>>> {
    let mut inverse = memory::matrix("the inverse of a matrix", upper.dim(), run)?;
    for start in (0..upper.nrows()).step_by(BAND) {
        run.check()?;
        if finish_band(&mut upper, &mut inverse, start).is_none() {
            return Ok(None);
        }
    }
    Ok(Some(inverse))
}

/// The row operations that turn the matrix into `Lᵀ` turn the identity into `L⁻¹`. This does those
/// of the band from row `start`, in which `inverse` is still 0.
fn finish_band(upper: &mut Array2<f64>, inverse: &mut Array2<f64>, start: usize) -> Option<()> {
    let size = upper.nrows();
    let height = BAND.min(size - start);
    inverse.diag_mut().slice_mut(s![start..start + height]).fill(1.0);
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
    let mut band: Vec<_> =
        rest.chunks_exact_mut(size).zip(inverse_rest.chunks_exact_mut(size)).take(height).collect();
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
    Some(())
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

/// The offsets `o` under which `K_ij - o_i - o_j` sums to 0 along each row, off the diagonal
/// (U-centring: Székely and Rizzo, 2014). `margins` are the sums of `K` itself.
pub(crate) fn u_centring_offsets(margins: &[f64]) -> impl Iterator<Item = f64> {
    let count = margins.len() as f64;
    let common = margins.iter().sum::<f64>() / (2.0 * (count - 1.0));
    margins.iter().map(move |margin| (margin - common) / (count - 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::Control;

    #[test]
    fn cutting_a_product_changes_no_digit() -> Result<()> {
        let a = Array2::from_shape_fn((1501, 1000), |(i, j)| ((i * i + 7 * j) as f64).sin());
        let b = Array2::from_shape_fn((1000, 1703), |(i, j)| ((i + j * j) as f64).cos());
        assert!(a.len() * b.ncols() > 2 * PRODUCT_STEPS);
        let cut = Run::start(&Control::default(), |run| product(a.view(), b.view(), run))?;
        assert!(cut == a.dot(&b));
        Ok(())
    }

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
