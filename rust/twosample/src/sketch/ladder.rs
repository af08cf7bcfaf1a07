//! A ladder of kernels between any row and the landmarks.

use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{dispatch, f64x8, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array2;

use super::{Features, Recorded, SlotSums};
use crate::data::{LANES, Points, TILE};
use crate::encode::{Derived, EncodedRows};
use crate::engine::{Block, GRID_SIZE, Tile};
use crate::error::DataError;
use crate::exec::Run;
use crate::kernels::{Formulas, Grid, kernel_matrix};
use crate::linalg::inverse_cholesky;
use crate::{Bandwidth, Error, Kernel, Result, Scaling};

/// The kernels of a ladder: every other one of a grid.
pub(crate) const LADDER_SIZE: usize = GRID_SIZE / 2;
/// Each squaring doubles the rounding error, and after `3 * 8` of them it is still below 1e-8.
const MOST_SQUARINGS: f64 = 8.0;
/// Added to the diagonal of a kernel matrix, which repeated landmarks make singular.
const JITTER: f64 = 1e-5;

/// Kernels that span a default grid. Each is a power of the next, so that one `exp` serves them all.
pub(crate) struct Ladder {
    scaling: Scaling,
    /// Its rungs, from the narrowest to the widest.
    pub kernels: [Kernel; LADDER_SIZE],
    /// How often a kernel is squared to give the one before.
    squarings: u32,
    pilot: Arc<Points>,
    landmarks: Arc<Points>,
}

impl Ladder {
    /// `kind` is the Gaussian or the Laplace kernel, and `landmarks` are a [`TILE`] of the pilot's rows.
    pub(super) fn new(
        kind: fn(Bandwidth) -> Kernel,
        scaling: Scaling,
        pilot: &Arc<Points>,
        landmarks: &[usize],
        run: Run,
    ) -> Result<Self> {
        let grid = Grid::new(&kind(Bandwidth::Grid), pilot, run)?.bandwidths;
        // Squaring a Laplace kernel halves its bandwidth. A Gaussian one takes two squarings.
        let halvings = if matches!(kind(Bandwidth::Grid), Kernel::Gaussian(_)) { 0.5 } else { 1.0 };
        let (widest, step) = (grid[GRID_SIZE - 1], grid[2] / grid[0]);
        let squarings = (step.log2() / halvings).round().clamp(1.0, MOST_SQUARINGS);
        let bandwidth =
            |rung: usize| widest / (halvings * squarings * (LADDER_SIZE - 1 - rung) as f64).exp2();
        Ok(Self {
            scaling,
            kernels: from_fn(|rung| kind(bandwidth(rung).into())),
            squarings: squarings as u32,
            landmarks: Arc::new(pilot.select(landmarks, run)?),
            pilot: pilot.clone(),
        })
    }

    /// The matrix that turns one kernel's values at the landmarks into Nyström features.
    pub fn nystrom(&self, rung: usize, run: Run) -> Result<Array2<f64>> {
        whitening(self.among_landmarks(rung, run)?)
    }

    pub fn among_landmarks(&self, rung: usize, run: Run) -> Result<Array2<f64>> {
        kernel_matrix(&self.kernels[rung], &self.landmarks, &self.landmarks, run)
    }

    /// One kernel's values between the pilot's rows and the landmarks.
    pub fn on_pilot(&self, rung: usize, run: Run) -> Result<Array2<f64>> {
        kernel_matrix(&self.kernels[rung], &self.pilot, &self.landmarks, run)
    }
}

impl Features for Ladder {
    fn width(&self) -> usize {
        LADDER_SIZE * TILE
    }

    fn add(&self, rows: &EncodedRows, _: &Derived, sums: &mut SlotSums, run: Run) -> Result<()> {
        let (points, SlotSums { sums, starts, tiles }) = (rows.points(self.scaling), sums);
        let widest =
            Formulas::new(points, &self.landmarks).pairwise(&self.kernels[LADDER_SIZE - 1], run)?;
        (0..points.len().div_ceil(TILE)).try_for_each(|tile| {
            let block = Block::between(Block::span(tile, points.len()), 0..TILE);
            tiles.visit(&[&widest], &block, run, |_, tile| {
                dispatch!(run.level(), simd => add_powers(simd, tile, self.squarings, starts, sums));
            })
        })
    }
}

impl Recorded<Ladder> {
    /// Where the sums of one kernel lie.
    pub fn rung(&self, rung: usize) -> Range<usize> {
        let start = self.span.start + rung * TILE;
        start..start + TILE
    }
}

/// A matrix `W` such that `Wᵀ system W` is the identity.
pub(crate) fn whitening(mut system: Array2<f64>) -> Result<Array2<f64>> {
    system.diag_mut().mapv_inplace(|entry| entry + JITTER);
    let root = inverse_cholesky(system.view()).map(Array2::reversed_axes);
    root.ok_or_else(|| Error::InvalidData(DataError::SingularLandmarks))
}

/// Values are rounded to multiples of 2⁻²⁴, so sums of 2²⁹ of them are exact in any order.
#[simd]
fn add_powers<S: Simd>(simd: S, tile: &Tile, squarings: u32, starts: &[usize], sums: &mut [f64]) {
    const ROUNDER: f64 = (1 << 28) as f64;
    const STRIP: usize = 4 * LANES;
    for (line, row) in tile.lines.iter().zip(tile.block.rows.clone()) {
        let sums = sums[starts[row]..][..LADDER_SIZE * TILE].as_chunks_mut::<STRIP>().0;
        for (strip, lanes) in line.as_chunks::<4>().0.iter().enumerate() {
            let mut powers: [_; 4] = from_fn(
                #[inline(always)]
                |k| f64x8::load_array_ref(simd, &lanes[k].0),
            );
            for rung in (0..LADDER_SIZE).rev() {
                for (sums, power) in
                    sums[rung * TILE / STRIP + strip].as_chunks_mut().0.iter_mut().zip(powers)
                {
                    (f64x8::load_array_ref(simd, sums) + ((power + ROUNDER) - ROUNDER))
                        .store_array(sums);
                }
                if rung == 0 {
                    break;
                }
                for _ in 0..squarings {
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
