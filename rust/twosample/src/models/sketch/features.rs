//! What a sketch records of each row: its kernel values at the landmarks, and its cell in each column.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2};
use rand::seq::index;

use super::scales::Scale;
use crate::engine::{Block, Pooling, Tile, Tiles};
use crate::kernels::{Formulas, Request, Space};
use crate::linalg::inverse_cholesky;
use crate::pool::{ColumnMap, Points, TILE, Table};
use crate::run::Run;
use crate::{Bandwidth, Error, Kernel, Result, Scaling};

/// Every second kernel of one of the default grids, seen from the landmarks.
pub(super) struct View {
    pub scaling: Scaling,
    pub kernels: Vec<Kernel>,
    landmarks: Arc<Points>,
}

/// The features are each view's kernels in turn, the cells of the radius, those of each column,
/// and last a 1, which counts the rows.
pub(super) struct Features {
    pub views: Vec<View>,
    pub radius: Scale,
    pub scales: Vec<Scale>,
    maps: Vec<ColumnMap>,
}

impl Features {
    pub fn new(pilot: &Table, run: Run) -> Result<Self> {
        let encoded = pilot.encode(&[], run)?;
        let chosen =
            index::sample(&mut run.rng(0), pilot.points.len(), TILE.min(pilot.points.len()))
                .into_vec();
        let radius = Scale::numbers(radii(&encoded.standardised));
        let view = |kernel, scaling, points: Points| {
            let landmarks = Arc::new(points.select(&chosen, run)?);
            let grid = Space::raw(Arc::new(points), &Pooling::default())
                .members(&Request(vec![(kernel, 1.0)]), run)?;
            Ok(View {
                scaling,
                kernels: grid.into_iter().skip(1).step_by(2).map(|member| member.kernel).collect(),
                landmarks,
            })
        };
        let views = vec![
            view(Kernel::Gaussian(Bandwidth::Grid), Scaling::Standardised, encoded.standardised)?,
            view(Kernel::Laplace(Bandwidth::Grid), Scaling::Ranks, encoded.ranks)?,
        ];
        let scales = encoded
            .maps
            .iter()
            .zip(0..)
            .map(|(map, column)| Scale::new(map, pilot.points.column(column)))
            .collect();
        Ok(Self { views, radius, scales, maps: encoded.maps })
    }

    /// Where the features of each kernel, the radius and each column lie.
    pub fn spans(&self) -> Vec<Range<usize>> {
        let kernels =
            self.views.iter().flat_map(|view| view.kernels.iter().map(|_| view.landmarks.len()));
        let widths =
            kernels.chain([&self.radius].into_iter().chain(&self.scales).map(Scale::cells));
        widths.scan(0, |end, width| Some(std::mem::replace(end, *end + width)..*end)).collect()
    }

    /// Adds each row's features to the sums of its slot.
    pub fn add(
        &self,
        rows: ArrayView2<f64>,
        slots: &[usize],
        sums: &mut Array2<f64>,
        tiles: &mut Tiles,
        run: Run,
    ) -> Result<()> {
        let (spans, width) = (self.spans(), sums.ncols());
        let (kernel_spans, cell_spans) = spans.split_at(spans.len() - self.scales.len() - 1);
        let sums = sums.as_slice_mut().expect("it is contiguous");
        let mut coordinates = [Vec::new(), Vec::new()];
        for (row, slot) in rows.rows().into_iter().zip(slots) {
            for (((&value, map), scale), span) in
                row.iter().zip(&self.maps).zip(&self.scales).zip(&cell_spans[1..])
            {
                let (rank, cell) = scale.place(value);
                sums[slot * width + span.start + cell] += 1.0;
                map.apply(value, rank, |both| {
                    coordinates.iter_mut().zip(both).for_each(|(view, x)| view.push(x))
                });
            }
        }
        let mut kernel_spans = kernel_spans;
        for (view, values) in self.views.iter().zip(coordinates) {
            let points = Arc::new(view.landmarks.alike(rows.nrows(), &values, run)?);
            if view.scaling == Scaling::Standardised {
                for (radius, slot) in radii(&points).into_iter().zip(slots) {
                    sums[slot * width + cell_spans[0].start + self.radius.place(radius).1] += 1.0;
                    sums[slot * width + width - 1] += 1.0;
                }
            }
            let spans =
                kernel_spans.split_off(..view.kernels.len()).expect("each kernel has a span");
            view.visit(&points, tiles, run, |kernel, tile| {
                dispatch!(run.level(), simd => add_rounded(simd, tile, slots, &mut sums[spans[kernel].start..], width));
            })?;
        }
        Ok(())
    }
}

impl View {
    fn visit(
        &self,
        points: &Arc<Points>,
        tiles: &mut Tiles,
        run: Run,
        mut visit: impl FnMut(usize, &mut Tile),
    ) -> Result<()> {
        let mut formulas = Formulas::new(points, &self.landmarks);
        let kernels = self
            .kernels
            .iter()
            .map(|kernel| formulas.pairwise(kernel, run))
            .collect::<Result<Vec<_>>>()?;
        (0..points.len().div_ceil(TILE)).try_for_each(|tile| {
            let block = Block {
                rows: Block::span(tile, points.len()),
                columns: 0..self.landmarks.len(),
                triangular: false,
            };
            tiles.visit(&kernels.iter().collect::<Vec<_>>(), &block, run, &mut visit)
        })
    }

    /// For each kernel, the matrix that turns values at the landmarks into Nyström features.
    pub fn whitening(&self, run: Run) -> Result<Vec<Array2<f64>>> {
        let mut roots = Vec::new();
        self.visit(&self.landmarks, &mut Tiles::new(), run, |_, tile| {
            let ridge = Array2::<f64>::eye(self.landmarks.len()) * 1e-5;
            roots.push(inverse_cholesky((ridge + tile.matrix()).view()).map(Array2::reversed_axes));
        })?;
        roots
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| Error::InvalidData("the landmarks' kernel matrix is singular".into()))
    }
}

fn radii(standardised: &Points) -> Vec<f64> {
    standardised.squared_norms().into_iter().map(|norm| f64::from(norm as f32)).collect()
}

/// Kernel values are rounded to multiples of 2⁻²⁴, so sums of 2²⁹ of them are exact in any order.
#[simd]
fn add_rounded<S: Simd>(_: S, tile: &Tile, slots: &[usize], sums: &mut [f64], width: usize) {
    const ROUNDER: f64 = (1 << 28) as f64;
    for (line, slot) in slots[tile.block.rows.clone()].iter().enumerate() {
        for (sum, value) in sums[slot * width..].iter_mut().zip(tile.line(line)) {
            *sum += (value + ROUNDER) - ROUNDER;
        }
    }
}
