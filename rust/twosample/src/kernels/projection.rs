//! The Haar and Fourier kernels, which project onto a basis of functions on a box.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::Kernel;
use super::formula::checked_height;
use crate::data::Points;
use crate::encode::transforms;
use crate::engine::{Cells, Dense, Distances, Metric, Pairwise, Profile};
use crate::error::{OptionError, ensure};
use crate::exec::{Run, memory};
use crate::{Result, order};

const CELLS: &str = "the cells of a Haar kernel";

/// Gives a projection kernel one side for each column: its own, or the pooled range.
pub(super) fn resolve(kernel: &mut Kernel, points: &Points, run: Run) -> Result<()> {
    let (Kernel::Haar { domain, .. } | Kernel::Fourier { domain, .. }) = kernel else {
        return Ok(());
    };

    memory::reserve::<(f64, f64)>("the domain of a kernel", points.columns(), run)?;
    let sides = match &*domain {
        Some(sides) if sides.len() == 1 => vec![sides[0]; points.columns()],
        Some(sides) => sides.clone(),
        None => transforms::ranges(points, run)?.into_iter().map(widened).collect(),
    };
    ensure!(
        sides.len() == points.columns(),
        OptionError::AxisCount { axes: sides.len(), columns: points.columns() }
    );
    *domain = Some(sides);
    Ok(())
}

/// A column's range as a side of the domain, which must have some length.
fn widened((low, high): (f64, f64)) -> (f64, f64) {
    if low < high {
        (low, high)
    } else if low.is_finite() {
        // A constant column has no length of its own.
        (low, (low + 1.0).max(low.next_up()))
    } else {
        (0.0, 1.0)
    }
}

/// A projection kernel whose domain is resolved.
struct Basis<'a> {
    kernel: &'a Kernel,
    sides: &'a [(f64, f64)],
}

impl<'a> Basis<'a> {
    fn of(kernel: &'a Kernel) -> Self {
        match kernel {
            Kernel::Haar { domain: Some(sides), .. }
            | Kernel::Fourier { domain: Some(sides), .. } => Self { kernel, sides },
            _ => unreachable!("domains are resolved first"),
        }
    }

    /// The number of Haar cells along an axis, or 1 for the Fourier kernel.
    fn cells(&self) -> f64 {
        match self.kernel {
            Kernel::Haar { level, .. } => (1u64 << level) as f64,
            _ => 1.0,
        }
    }

    fn height(&self) -> Result<f64> {
        checked_height(
            self.kernel,
            self.sides.iter().map(|(low, high)| self.cells() / (high - low)),
        )
    }

    /// A value's Haar cell, NaN outside the domain; or its share of the Fourier kernel's period.
    fn coordinate(&self, value: f64, column: usize) -> f64 {
        let (low, high) = self.sides[column];
        let share = (value - low) / (high - low);
        match self.kernel {
            Kernel::Haar { .. } if !(low..=high).contains(&value) => f64::NAN,
            Kernel::Haar { .. } => (share * self.cells()).floor().min(self.cells() - 1.0),
            _ => share,
        }
    }

    fn coordinates(&self, points: &Points, run: Run) -> Result<Arc<Points>> {
        let coordinate = |row, column| self.coordinate(points.get(row, column), column);
        Points::from_fn(points.len(), points.columns(), run, coordinate).map(Arc::new)
    }
}

/// The kernel between each of the `rows` and each of the `columns`.
pub(super) fn pairwise(
    kernel: &Kernel,
    rows: &Points,
    columns: &Points,
    run: Run,
) -> Result<Pairwise<'static>> {
    let basis = Basis::of(kernel);
    let metric = match kernel {
        Kernel::Fourier { order, .. } => Metric::Dirichlet(f64::from(2 * order + 1)),
        // Two rows share a Haar cell if none of their indices differ by more than a half.
        _ => Metric::Box(vec![0.5; rows.columns()]),
    };
    let (rows, columns) = (basis.coordinates(rows, run)?, basis.coordinates(columns, run)?);
    let profile = Profile::Scaled { factor: basis.height()? };
    Ok(Pairwise { source: Arc::new(Distances::new(&rows, &columns, metric)), profile })
}

/// The rows in each cell that has a pair of them. A row outside the domain is in no cell.
pub(super) fn haar_cells(kernel: &Kernel, points: &Points, run: Run) -> Result<Cells> {
    let (basis, mut pace) = (Basis::of(kernel), run.pace());
    let index = |row: usize, column: usize| basis.coordinate(points.get(row, column), column);
    let mut keyed = memory::with_capacity::<(u64, usize)>(CELLS, points.len(), run)?;
    for row in 0..points.len() {
        pace.advance(points.columns())?;
        if (0..points.columns()).all(|column| !index(row, column).is_nan()) {
            keyed.push((0, row));
        }
    }

    // All the rows start in one cell, which is split by as many columns at a time as fit in a key.
    let bits = (basis.cells() as u64).ilog2();
    let columns_per_key = (u64::BITS / bits.max(1)) as usize;
    let mut spans = Vec::from_iter(Some(0..keyed.len()).filter(|all| all.len() > 1));
    for first in (0..points.columns()).step_by(columns_per_key) {
        let columns = first..points.columns().min(first + columns_per_key);
        for span in std::mem::take(&mut spans) {
            let cell = &mut keyed[span.clone()];
            for (key, row) in &mut *cell {
                pace.advance(columns.len())?;
                *key = columns
                    .clone()
                    .fold(0, |key, column| (key << bits) | index(*row, column) as u64);
            }
            order::sort(cell, |&keyed| keyed, run)?;
            let mut start = span.start;
            for part in cell.chunk_by(|a, b| a.0 == b.0) {
                pace.advance(part.len())?;
                if part.len() > 1 {
                    memory::grow(CELLS, &mut spans, 1, run)?;
                    spans.push(start..start + part.len());
                }
                start += part.len();
            }
        }
    }
    let rows = memory::collect(CELLS, keyed.iter().map(|&(_, row)| row), run)?;
    Ok(Cells { rows, spans, height: basis.height()? })
}

/// The products over the columns of `1, √2 cos(2πku), √2 sin(2πku)`, of which there are `count`.
pub(super) fn fourier_features(
    kernel: &Kernel,
    order: usize,
    count: usize,
    points: &Points,
    run: Run,
) -> Result<Dense<'static>> {
    let basis = Basis::of(kernel);
    let shares = basis.coordinates(points, run)?;
    let constant = basis.height()?.sqrt();
    let of_row = move |row: usize, features: &mut [f64]| {
        features[0] = constant;
        let mut filled = 1;
        for column in 0..shares.columns() {
            let (so_far, rest) = features.split_at_mut(filled);
            let angle = TAU * shares.get(row, column).fract();
            multiply_by_harmonics(so_far, angle, order, rest);
            filled *= 2 * order + 1;
        }
    };
    Ok(Dense::Computed(count, Box::new(of_row)))
}

/// Writes each feature times `√2 cos(k angle)` and `√2 sin(k angle)`, for `k` up to `order`.
#[inline]
fn multiply_by_harmonics(features: &[f64], angle: f64, order: usize, products: &mut [f64]) {
    let (step_sine, step_cosine) = angle.sin_cos();
    let (mut sine, mut cosine) = (0.0, 2f64.sqrt());
    for harmonic in products.chunks_exact_mut(2 * features.len()).take(order) {
        // Each harmonic is the last one, rotated by the angle.
        (sine, cosine) =
            (sine * step_cosine + cosine * step_sine, cosine * step_cosine - sine * step_sine);
        for (pair, feature) in harmonic.as_chunks_mut::<2>().0.iter_mut().zip(features) {
            *pair = [feature * cosine, feature * sine];
        }
    }
}
