//! Some of the rows, for a fit that more of them would hardly change.

use ndarray::{Array2, ArrayView2, Axis};
use rand::seq::index;

use crate::Result;
use crate::exec::{Run, memory};

/// At most `most` of the points, each of which is a column.
pub(super) fn some_of(points: ArrayView2<f64>, most: usize, run: Run) -> Result<Array2<f64>> {
    let count = most.min(points.ncols());
    let chosen = index::sample(&mut run.rng(0), points.ncols(), count).into_vec();
    let mut some = memory::matrix("some of the rows", (points.nrows(), count), run)?;
    let mut pace = run.pace();
    for (mut own, all) in some.axis_iter_mut(Axis(0)).zip(points.axis_iter(Axis(0))) {
        pace.advance(count)?;
        own.iter_mut().zip(&chosen).for_each(|(value, &row)| *value = all[row]);
    }
    Ok(some)
}
