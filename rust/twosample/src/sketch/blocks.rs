//! A finished sketch, in which the blocks are the units and their sums the features.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::{Blocking, SUMS};
use crate::Result;
use crate::exec::{Run, memory};

pub(crate) struct BlockSums {
    /// A row for each block. Under any permutation, the gap between the sides' mean features is the
    /// mean of these rows over the smaller side's blocks.
    gaps: Array2<f64>,
    totals: Array1<f64>,
    /// The smaller side's blocks.
    own_blocks: usize,
    /// The rows of the smaller side, and of the other.
    sizes: [f64; 2],
    /// The rows of the first side and of the second, and their counts in the tallied cells.
    pub sides: [usize; 2],
    tallies: [Vec<f64>; 2],
}

impl BlockSums {
    pub(super) fn new(
        slots: ArrayView2<f64>,
        tallies: [Vec<f64>; 2],
        blocking: &Blocking,
        run: Run,
    ) -> Result<Self> {
        let [own_blocks, other_blocks] = blocking.blocks;
        let [fewer, more] =
            [blocking.smaller, 1 - blocking.smaller].map(|side| blocking.sizes[side] as f64);
        let blocks = slots.slice(s![..own_blocks + other_blocks, ..]);
        let remainder = slots.row(own_blocks + other_blocks);
        let totals = slots.sum_axis(Axis(0));
        memory::reserve::<f64>(SUMS, slots.len(), run)?;
        // The smaller side's mean, were all its blocks like this one.
        let means = (&blocks * own_blocks as f64 + remainder) / fewer;
        run.check()?;
        let gaps = (means - &totals / (fewer + more)) * ((fewer + more) / more);
        Ok(Self { gaps, totals, own_blocks, sizes: [fewer, more], sides: blocking.sizes, tallies })
    }

    pub fn tallies(&self, span: Range<usize>) -> [&[f64]; 2] {
        self.tallies.each_ref().map(|counts| &counts[span.clone()])
    }

    pub fn gaps(&self, span: Range<usize>) -> ArrayView2<'_, f64> {
        self.gaps.slice(s![.., span])
    }

    /// The blocks of the smaller side, which come first, and of the other.
    pub fn blocks(&self) -> [usize; 2] {
        [self.own_blocks, self.gaps.nrows() - self.own_blocks]
    }

    /// The sums over all the rows.
    pub fn totals(&self, span: Range<usize>) -> ArrayView1<'_, f64> {
        self.totals.slice(s![span])
    }

    /// The smaller side's mean features, less the other's.
    pub fn observed(&self, span: Range<usize>) -> Array1<f64> {
        self.gaps.slice(s![..self.own_blocks, span]).sum_axis(Axis(0)) / self.own_blocks as f64
    }

    /// Each side's rows in some cells, which were recorded as features.
    pub fn counts(&self, span: Range<usize>) -> Vec<[usize; 2]> {
        let [fewer, more] = self.sizes;
        let of_cell = |(total, gap): (&f64, f64)| {
            let of_smaller = (fewer * (total + gap * more) / (fewer + more)).round();
            let counts = [of_smaller as usize, (total - of_smaller) as usize];
            if self.sides[1] < self.sides[0] { [counts[1], counts[0]] } else { counts }
        };
        self.totals(span.clone()).iter().zip(self.observed(span)).map(of_cell).collect()
    }

    /// A form leaves out each block's product with itself. For features of this total variance over
    /// the blocks, that removes so much more than the bias.
    pub fn left_out(&self, variance: f64) -> f64 {
        let [fewer, more] = self.sizes;
        variance / self.own_blocks as f64 * fewer / (fewer + more)
    }
}
