//! A ladder of kernels between any row and the landmarks.

use std::array::from_fn;
use std::sync::Arc;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, Axis};

use crate::engine::{Block, GRID_SIZE, Tile, Tiles};
use crate::kernels::{Formulas, Grid, evaluate};
use crate::linalg::inverse_cholesky;
use crate::pool::{LANES, Points, TILE};
use crate::run::Run;
use crate::{Bandwidth, Error, Kernel, Result, Scaling};

/// The kernels of a view.
pub(super) const RUNGS: usize = GRID_SIZE / 2;
/// Each squaring doubles the rounding error, and after `3 * 8` of them it is still below 1e-8.
const MOST_SQUARINGS: f64 = 8.0;

/// Kernels that span a default grid. Each is a power of the next, so that one `exp` serves them all.
pub(super) struct View {
    pub scaling: Scaling,
    /// From the narrowest to the widest.
    pub kernels: [Kernel; RUNGS],
    /// How often a kernel is squared to give the one before.
    squarings: u32,
    pilot: Arc<Points>,
    pub landmarks: Arc<Points>,
}

impl View {
    /// `family` is the Gaussian or the Laplace kernel, and `landmarks` are a [`TILE`] of the pilot's rows.
    pub fn new(
        family: fn(Bandwidth) -> Kernel,
        scaling: Scaling,
        pilot: Points,
        landmarks: &[usize],
        run: Run,
    ) -> Result<Self> {
        let grid = Grid::new(&family(Bandwidth::Grid), &pilot, run)?.bandwidths;
        let halving =
            if matches!(family(Bandwidth::Grid), Kernel::Gaussian(_)) { 0.5 } else { 1.0 };
        let (widest, step) = (grid[GRID_SIZE - 1], grid[2] / grid[0]);
        let squarings = (step.log2() / halving).round().clamp(1.0, MOST_SQUARINGS);
        let bandwidth =
            |rung: usize| widest / (halving * squarings * (RUNGS - 1 - rung) as f64).exp2();
        Ok(Self {
            scaling,
            kernels: from_fn(|rung| family(bandwidth(rung).into())),
            squarings: squarings as u32,
            landmarks: Arc::new(pilot.select(landmarks, run)?),
            pilot: Arc::new(pilot),
        })
    }

    /// Adds each point's values, kernel after kernel, to the sums from `start(point)` on.
    pub fn add(
        &self,
        points: &Arc<Points>,
        start: impl Fn(usize) -> usize,
        sums: &mut [f64],
        tiles: &mut Tiles,
        run: Run,
    ) -> Result<()> {
        let widest =
            Formulas::new(points, &self.landmarks).pairwise(&self.kernels[RUNGS - 1], run)?;
        (0..points.len().div_ceil(TILE)).try_for_each(|tile| {
            let block = Block::between(Block::span(tile, points.len()), 0..TILE);
            tiles.visit(&[&widest], &block, run, |_, tile| {
                dispatch!(run.level(), simd => add_powers(simd, tile, self.squarings, &start, sums));
            })
        })
    }

    /// The matrix that turns one kernel's values at the landmarks into Nyström features.
    pub fn nystrom(&self, rung: usize, run: Run) -> Result<Array2<f64>> {
        whitening(self.values(rung, &self.landmarks, run)?)
    }

    /// Like [`nystrom`](Self::nystrom), but each feature that varies enough over the pilot is divided
    /// by its deviation. A kernel's own weights let the noise of its few strongest features, the means,
    /// drown any change in the rest. This is the regularised kernel Fisher discriminant.
    pub fn discriminant(&self, rung: usize, run: Run) -> Result<Array2<f64>> {
        /// The variance that is enough, as a share of all the features' together.
        const RIDGE: f64 = 0.002;
        let mut system = self.values(rung, &self.landmarks, run)?;
        let ridge = (RIDGE * (1.0 - system.mean().unwrap_or(0.0))).max(1e-8);
        let mut values = self.values(rung, &self.pilot, run)?;
        values -= &(values.sum_axis(Axis(0)) / self.pilot.len() as f64);
        general_mat_mul(
            1.0 / (self.pilot.len() as f64 * ridge),
            &values.t(),
            &values,
            1.0,
            &mut system,
        );
        Ok(whitening(system)? / ridge.sqrt())
    }

    fn values(&self, rung: usize, points: &Arc<Points>, run: Run) -> Result<Array2<f64>> {
        evaluate(&self.kernels[rung], points, &self.landmarks, run.part(0.0))
    }
}

fn whitening(mut system: Array2<f64>) -> Result<Array2<f64>> {
    system.diag_mut().mapv_inplace(|entry| entry + 1e-5);
    let root = inverse_cholesky(system.view()).map(Array2::reversed_axes);
    root.ok_or_else(|| Error::InvalidData("the landmarks' kernel matrix is singular".into()))
}

/// Values are rounded to multiples of 2⁻²⁴, so sums of 2²⁹ of them are exact in any order.
#[simd]
fn add_powers<S: Simd>(
    simd: S,
    tile: &Tile,
    squarings: u32,
    start: &impl Fn(usize) -> usize,
    sums: &mut [f64],
) {
    const ROUNDER: f64 = (1 << 28) as f64;
    const STRIP: usize = 4 * LANES;
    for (line, row) in tile.lines.iter().zip(tile.block.rows.clone()) {
        let sums = sums[start(row)..][..RUNGS * TILE].as_chunks_mut::<STRIP>().0;
        for (strip, lanes) in line.as_chunks::<4>().0.iter().enumerate() {
            let mut powers: [_; 4] = from_fn(
                #[inline(always)]
                |k| f64x8::load_array_ref(simd, &lanes[k].0),
            );
            for rung in (0..RUNGS).rev() {
                for (sums, power) in
                    sums[rung * TILE / STRIP + strip].as_chunks_mut().0.iter_mut().zip(powers)
                {
                    (f64x8::load_array_ref(simd, sums) + ((power + ROUNDER) - ROUNDER))
                        .store_array(sums);
                }
                for _ in 0..if rung > 0 { squarings } else { 0 } {
                    // The floor keeps clear of subnormal numbers, which are slow.
                    powers = from_fn(
                        #[inline(always)]
                        |k| powers[k].mul_add(powers[k], 1e-100),
                    );
                }
            }
        }
    }
}
