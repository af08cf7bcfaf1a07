//! A search of the residuals for parts of the curve that the smoother cannot follow.
//!
//! What it misses of `y` passes for a difference between the curves wherever the sides' inputs
//! differ in the same pattern. Features for every such pattern would be too many, so each search
//! scans its own kind in nearly linear time, and adds only what stands out from the noise.

mod cycles;
mod factors;
mod fourier;
mod jumps;
mod products;

use ndarray::{Array1, Array2, ArrayView1};

use super::Curves;
use super::dictionary::Dictionary;
use super::smoother::Smoother;
use super::spans::Spans;
use crate::Result;
use crate::exec::Run;
use crate::order::sorted_rows;
use crate::tuning::missed::{FALSE_FINDS, MOST_SCANNED_INPUTS};

/// Features that share a penalty.
type Block = Array2<f64>;

/// What a fit to the pooled rows has left unexplained.
pub(super) struct Leftovers<'a> {
    pub curves: &'a Curves<'a>,
    /// Whether each row is on the first side.
    pub first: &'a [bool],
    pub units: &'a Spans,
    pub smoother: &'a Smoother,
    pub residuals: ArrayView1<'a, f64>,
    pub label_residuals: ArrayView1<'a, f64>,
}

/// One input, with its rows in order of value.
struct Ordered<'a> {
    values: &'a [f64],
    sorted: Vec<(u64, u32)>,
}

impl Leftovers<'_> {
    /// Adds what stands out to the dictionary, and returns whether anything did.
    pub fn mend(&self, dictionary: &mut Dictionary, run: Run) -> Result<bool> {
        let inputs = self.scanned_inputs(run)?;
        let mut blocks = products::find(self, run)?;
        blocks.extend(jumps::find(self, &inputs, run)?);
        blocks.extend(cycles::find(self, &inputs, run)?);
        let found_terms = !blocks.is_empty();
        // Levels cost more power than features do, so the features have the first try.
        let neighbours = if found_terms { &[][..] } else { &inputs };
        let found_factors = factors::add(self, neighbours, &mut dictionary.factors, run)?;
        if found_terms {
            dictionary.extend(blocks, run)?;
        }
        Ok(found_terms || found_factors)
    }

    /// The inputs with more than two values, for which a linear term may not do.
    fn scanned_inputs(&self, run: Run) -> Result<Vec<Ordered<'_>>> {
        let mut inputs = Vec::new();
        for column in self.curves.inputs.standardised.columns() {
            let values = column.to_slice().expect("columns are contiguous");
            let sorted = sorted_rows(values, run)?;
            if sorted.chunk_by(|a, b| a.0 == b.0).nth(2).is_some() {
                inputs.push(Ordered { values, sorted });
            }
            if inputs.len() > MOST_SCANNED_INPUTS {
                return Ok(Vec::new());
            }
        }
        Ok(inputs)
    }

    /// Each row's weight in the fit. Those of a group sum to 1.
    fn weights(&self) -> Array1<f64> {
        self.smoother.noise.pow2().recip()
    }
}

/// The variance of the noise, were the `residuals` nothing else.
fn noise_variance(residuals: ArrayView1<f64>, weights: &Array1<f64>) -> f64 {
    residuals.pow2().dot(weights) / weights.sum()
}

/// The squared standard score that the best of so many `candidates` seldom reaches by chance.
fn threshold(candidates: usize) -> f64 {
    2.0 * (candidates as f64 / FALSE_FINDS).ln()
}
