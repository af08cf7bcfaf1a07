//! The features on which a smoother is built, in blocks that share a penalty.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array1, Array2, ShapeBuilder};

use super::factor::Factor;
use crate::Result;
use crate::design::Layout;
use crate::exec::{Run, memory};

const WHAT: &str = "the features of the smoother";

/// A constant, then the blocks side by side, each scaled to a mean squared norm of 1.
pub(super) struct Dictionary {
    pub features: Array2<f64>,
    pub blocks: Vec<Range<usize>>,
    /// Each cell of these has its own level, with no penalty.
    pub factors: Vec<Arc<Factor>>,
    /// The root of the size of each row's group. A group counts as one observation, or the smoother
    /// would take what its rows share for part of the curve.
    pub repeats: Array1<f64>,
}

impl Dictionary {
    pub fn new(
        rows: usize,
        mut blocks: Vec<Array2<f64>>,
        layout: Option<&Layout>,
        run: Run,
    ) -> Result<Self> {
        let (mut repeats, mut factors) = (Array1::ones(rows), Vec::new());
        if let Some(layout) = layout {
            repeats =
                layout.units.iter().map(|&unit| (layout.unit_sizes[unit] as f64).sqrt()).collect();
            if !layout.paired && layout.strata.len() > 1 {
                factors.push(Arc::new(Factor::of_strata(layout, run)?));
            }
        }
        let mut dictionary =
            Self { features: Array2::zeros((rows, 0)), blocks: Vec::new(), factors, repeats };
        blocks.insert(0, Array2::ones((rows, 1)));
        dictionary.extend(blocks, run)?;
        Ok(dictionary)
    }

    /// Scales further blocks, and appends them.
    pub fn extend(&mut self, blocks: Vec<Array2<f64>>, run: Run) -> Result<()> {
        let (rows, mut end) = self.features.dim();
        let columns = end + blocks.iter().map(|block| block.ncols()).sum::<usize>();
        let mut entries = memory::with_capacity(WHAT, rows * columns, run)?;
        let mut pace = run.pace();
        for column in self.features.columns() {
            pace.advance(rows)?;
            entries.extend(column);
        }
        for block in blocks {
            let norm = root_mean_squared_norm(&block, run)?;
            for column in block.columns() {
                pace.advance(rows)?;
                entries.extend(column.iter().map(|x| x / norm));
            }
            self.blocks.push(end..end + block.ncols());
            end += block.ncols();
        }
        self.features = Array2::from_shape_vec((rows, columns).f(), entries)
            .expect("all blocks have the same rows");
        Ok(())
    }
}

/// The root of the mean, over a block's rows, of their squared norms.
fn root_mean_squared_norm(block: &Array2<f64>, run: Run) -> Result<f64> {
    let entries = block.as_slice_memory_order().expect("it is contiguous");
    let mut squares = 0.0;
    for stretch in run.stretches(entries.len()) {
        for entry in &entries[stretch?] {
            squares += entry * entry;
        }
    }
    Ok((squares / block.nrows() as f64).sqrt())
}
