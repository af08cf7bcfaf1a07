//! The features on which a smoother is built, in blocks that share a penalty.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis};

use crate::marks::Layout;

/// A constant, then the blocks side by side, each scaled to a mean squared norm of 1.
pub(super) struct Dictionary {
    pub features: Array2<f64>,
    pub blocks: Vec<Range<usize>>,
    /// The root of the size of each row's group. A group counts as one observation, or the smoother
    /// would take what its rows share for part of the curve.
    pub repeats: Array1<f64>,
}

impl Dictionary {
    pub fn new(rows: usize, mut blocks: Vec<Array2<f64>>, layout: Option<&Layout>) -> Self {
        let mut repeats = Array1::ones(rows);
        if let Some(layout) = layout {
            repeats =
                layout.units.iter().map(|&unit| (layout.unit_sizes[unit] as f64).sqrt()).collect();
            // Each stratum may have its own level.
            let strata = layout.stratum_rows();
            if !layout.paired && (2..=100).contains(&strata.len()) {
                blocks.push(Array2::from_shape_fn((rows, strata.len()), |(row, k)| {
                    f64::from(strata[k].contains(&row))
                }));
            }
        }
        let mut dictionary =
            Self { features: Array2::zeros((rows, 0)), blocks: Vec::new(), repeats };
        dictionary.push(Array2::ones((rows, 1)));
        blocks.into_iter().for_each(|block| dictionary.push(block));
        dictionary
    }

    pub fn push(&mut self, block: Array2<f64>) {
        let norm = (block.fold(0.0, |sum, x| sum + x * x) / block.nrows() as f64).sqrt();
        self.blocks.push(self.features.ncols()..self.features.ncols() + block.ncols());
        self.features
            .append(Axis(1), (block / norm).view())
            .expect("all blocks have the same rows");
    }
}
