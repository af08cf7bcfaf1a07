//! Each row's nearest rows. Distances are in float32, which is enough to choose them.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, s};

use crate::Result;
use crate::exec::{Run, memory};

const WHAT: &str = "the nearest rows";
/// Rows whose neighbours one task finds.
const TASK_ROWS: usize = 64;
/// Candidates in one matrix product, so that a call can stop between them.
const STRETCH: usize = 4096;

/// A candidate, in order of its distance and then of its place.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Neighbour(u64);

impl Neighbour {
    pub fn place(self) -> usize {
        self.0 as u32 as usize
    }

    /// The squared distance, with the handicap.
    pub fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }
}

/// Rows to search among. A tie goes to the earlier, so they must be in random order.
pub(crate) struct Candidates<'a> {
    /// A column for each.
    points: ArrayView2<'a, f32>,
    /// Each one's squared norm and its handicap.
    offsets: Vec<f32>,
}

impl<'a> Candidates<'a> {
    /// A `handicap` is added to a candidate's squared distance from any row.
    pub fn new(points: ArrayView2<'a, f32>, handicaps: &[f32], run: Run) -> Result<Self> {
        let mut offsets = squared_norms(points, run)?;
        offsets.iter_mut().zip(handicaps).for_each(|(offset, handicap)| *offset += handicap);
        Ok(Self { points, offsets })
    }

    /// For each column of `centres`, the `count` nearest, in order.
    pub fn nearest(
        &self,
        centres: ArrayView2<f32>,
        count: usize,
        run: Run,
    ) -> Result<Vec<Neighbour>> {
        let of_task = |task: usize| {
            let own = task * TASK_ROWS..centres.ncols().min((task + 1) * TASK_ROWS);
            self.search(centres.slice(s![.., own]), count, run)
        };
        let cycles =
            centres.ncols() * (self.offsets.len() * (centres.nrows() / 8 + 2) + 50 * count);
        let found =
            run.part(0.0).map(centres.ncols().div_ceil(TASK_ROWS), cycles as f64, of_task)?;
        memory::collect(WHAT, found.into_iter().flatten(), run)
    }

    fn search(&self, centres: ArrayView2<f32>, count: usize, run: Run) -> Result<Vec<Neighbour>> {
        let shape = (centres.ncols(), self.offsets.len());
        let mut products =
            Array2::from_shape_vec(shape, memory::zeros(WHAT, shape.0 * shape.1, run)?)
                .expect("the length is the same");
        let stretches = self.points.axis_chunks_iter(Axis(1), STRETCH);
        for (some, mut products) in stretches.zip(products.axis_chunks_iter_mut(Axis(1), STRETCH)) {
            run.check()?;
            general_mat_mul(-2.0, &centres.t(), &some, 0.0, &mut products);
        }

        let mut nearest = memory::with_capacity(WHAT, shape.0 * count, run)?;
        let mut near = memory::filled(WHAT, Neighbour::default(), shape.1 + 1, run)?;
        for (line, norm) in products.rows_mut().into_iter().zip(squared_norms(centres, run)?) {
            let line = line.into_slice().expect("rows are contiguous");
            let found = dispatch!(run.level(), simd => shortlist(simd, line, &self.offsets, norm, count, &mut near));
            near[..found].select_nth_unstable(count - 1);
            near[..count].sort_unstable();
            nearest.extend(&near[..count]);
        }
        Ok(nearest)
    }
}

/// Turns a centre's `products` into distances, and writes to `near` the `count` nearest and a few more.
///
/// The candidates are dealt into twice as many hands as are wanted. Half of the hands' nearest are
/// within their median, so no candidate beyond that can be among those wanted.
#[simd]
fn shortlist<S: Simd>(
    _: S,
    products: &mut [f32],
    offsets: &[f32],
    norm: f32,
    count: usize,
    near: &mut [Neighbour],
) -> usize {
    // The bits of floats that are not negative are in their order.
    let mut least = vec![u32::MAX; (2 * count).next_multiple_of(16)];
    for (products, offsets) in products.chunks_mut(least.len()).zip(offsets.chunks(least.len())) {
        for ((product, offset), least) in products.iter_mut().zip(offsets).zip(&mut least) {
            let distance = *product + offset + norm;
            *product = if distance > 0.0 { distance } else { 0.0 };
            *least = product.to_bits().min(*least);
        }
    }
    let reach = *least.select_nth_unstable(count - 1).1;

    let mut found = 0;
    for (distances, first) in products.chunks(64).zip((0..).step_by(64)) {
        let is_within = |distance: &f32| u64::from(distance.to_bits() <= reach);
        let mut within =
            distances.iter().enumerate().fold(0, |bits, (k, own)| bits | is_within(own) << k);
        while within != 0 {
            let place = within.trailing_zeros() as usize;
            near[found] =
                Neighbour(u64::from(distances[place].to_bits()) << 32 | (first + place) as u64);
            found += 1;
            within &= within - 1;
        }
    }
    found
}

fn squared_norms(points: ArrayView2<f32>, run: Run) -> Result<Vec<f32>> {
    let (mut norms, mut pace) = (memory::zeros(WHAT, points.ncols(), run)?, run.pace());
    for line in points.rows() {
        pace.advance(line.len())?;
        ndarray::aview_mut1(&mut norms).zip_mut_with(&line, |norm, value| *norm += value * value);
    }
    Ok(norms)
}
