//! Quadratic forms in two-valued marks, by table look-up in place of multiplication.
//!
//! Five rows can be marked in only 32 ways. So for each five rows of a tile, tabulate all 32 marked
//! sums of their kernel values, one column to a lane. A resample then costs one vector load and one
//! addition for five rows, where a matrix product would spend five multiplications. (This is the
//! "Four Russians" method. It needs no shuffle, so one loop serves every instruction set.)

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::Tile;
use crate::data::{LANES, Lanes};
use crate::design::{Labels, Marks};

/// Rows to a table. The tables for one word of labels then fit a 32 kB cache.
const GROUP: usize = 5;
const TABLES: usize = 64usize.div_ceil(GROUP);
const FEW: usize = 3;

/// The marked sums of 64 rows of vectors, for any word of labels.
struct Tables<V> {
    sums: [[V; 1 << GROUP]; TABLES],
    /// Whether the rows are so few that only [`FEW`] tables are used.
    few: bool,
}

impl<V> Tables<V> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S) -> Self
    where
        V: Strip<S>,
    {
        Self { sums: [[V::splat(simd, V::element(0.0)); 1 << GROUP]; TABLES], few: false }
    }

    /// Tabulates `entries(row)` times `low` where the row's label is 0, and `high` where it is 1.
    /// From `rows` on, the entries must be 0.
    #[inline(always)]
    pub fn fill<S: Simd>(
        &mut self,
        simd: S,
        rows: usize,
        [low, high]: [V; 2],
        mut entries: impl FnMut(usize) -> V,
    ) where
        V: Strip<S>,
    {
        self.few = rows <= FEW * GROUP;
        for (group, table) in
            self.sums.iter_mut().enumerate().take(if self.few { FEW } else { TABLES })
        {
            table[0] = V::splat(simd, V::element(0.0));
            for bit in 0..GROUP.min(64 - group * GROUP) {
                let entries = entries(group * GROUP + bit);
                for subset in 0..1 << bit {
                    table[subset + (1 << bit)] = entries.mul_add(high, table[subset]);
                    table[subset] = entries.mul_add(low, table[subset]);
                }
            }
        }
    }

    #[inline(always)]
    pub fn sum<S: Simd>(&self, labels: u64) -> V
    where
        V: Strip<S>,
    {
        let pick = |group: usize| (labels >> (GROUP * group)) as usize % (1 << GROUP);
        let mut sums = [self.sums[0][pick(0)] + self.sums[2][pick(2)], self.sums[1][pick(1)]];
        if !self.few {
            for group in FEW..TABLES {
                sums[group % 2] += self.sums[group][pick(group)];
            }
        }
        sums[0] + sums[1]
    }
}

/// Adds to each resample's sum up to 64 `rows`, each times the mark of its label. Each lane may have
/// its own two marks.
#[simd]
pub(super) fn add_marked<S: Simd>(
    simd: S,
    rows: &[Lanes],
    marks: [Lanes; 2],
    labels: &[u64],
    sums: &mut [Lanes],
) {
    let mut tables = Tables::<f64x8<S>>::new(simd);
    tables.fill(
        simd,
        rows.len(),
        [f64x8::load_array(simd, marks[0].0), f64x8::load_array(simd, marks[1].0)],
        #[inline(always)]
        |row| f64x8::load_array(simd, rows.get(row).copied().unwrap_or_default().0),
    );
    for (sum, &labels) in sums.iter_mut().zip(labels) {
        sum.0 = (f64x8::load_array(simd, sum.0) + tables.sum::<S>(labels)).to_array();
    }
}

/// Adds to the sum of each resample, from the `first` on, the `rows` that it puts on the first side.
#[simd]
pub(super) fn add_labelled<S: Simd>(
    simd: S,
    rows: &[[f32; 16]],
    labels: &Labels,
    first: usize,
    sums: &mut [[f32; 16]],
) {
    let mut tables = Tables::<f32x16<S>>::new(simd);
    for (word, rows) in rows.chunks(64).enumerate() {
        tables.fill(
            simd,
            rows.len(),
            [f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0)],
            #[inline(always)]
            |row| f32x16::load_array(simd, rows.get(row).copied().unwrap_or_default()),
        );
        for (sum, &labels) in sums.iter_mut().zip(&labels.word(word)[first..]) {
            *sum = (f32x16::load_array(simd, *sum) + tables.sum::<S>(labels)).to_array();
        }
    }
}

/// `Σ e_i rows_i` in each of some resamples, for marks `e` that take these two values.
pub(crate) fn marked_sums(
    rows: &[Lanes],
    values: [f64; 2],
    labels: &Labels,
    resamples: Range<usize>,
    level: Level,
) -> Vec<Lanes> {
    let (marks, mut sums) =
        (values.map(|value| Lanes([value; LANES])), vec![Lanes::default(); resamples.len()]);
    for (word, rows) in rows.chunks(64).enumerate() {
        let labels = &labels.word(word)[resamples.clone()];
        dispatch!(level, simd => add_marked(simd, rows, marks, labels, &mut sums));
    }
    sums
}

/// A cache line of floats: the precision in which a tile is summed.
pub(super) trait Strip<S: Simd>: SimdFloat<S> + SimdSplit<S> {
    /// Rounds `Self::LEN / LANES` vectors into one.
    fn round_from(vector: impl Fn(usize) -> f64x8<S>) -> Self;
    fn element(value: f64) -> Self::Element;
    fn widen_element(value: Self::Element) -> f64;
    /// Half a strip, kept in plain memory between passes.
    fn load_half(simd: S, half: &Half) -> Self::Split;
    fn store_half(value: Self::Split) -> Half;
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Half([f64; LANES / 2]);

macro_rules! strip {
    ($vector:ident, $float:ty, |$from:ident| $round:expr) => {
        impl<S: Simd> Strip<S> for $vector<S> {
            #[inline(always)]
            fn round_from($from: impl Fn(usize) -> f64x8<S>) -> Self {
                $round
            }
            #[inline(always)]
            fn element(value: f64) -> $float {
                value as $float
            }
            #[inline(always)]
            fn widen_element(value: $float) -> f64 {
                value.into()
            }
            #[inline(always)]
            fn load_half(simd: S, half: &Half) -> Self::Split {
                Self::Split::load_array(simd, bytemuck::cast(half.0))
            }
            #[inline(always)]
            fn store_half(value: Self::Split) -> Half {
                Half(bytemuck::cast(value.to_array()))
            }
        }
    };
}
strip!(f64x8, f64, |vector| vector(0));
strip!(f32x16, f32, |vector| vector(0).narrow(vector(1)));

/// The size of a tile's entries once centred, which bounds the error of summing them.
#[derive(Clone, Copy, Default)]
pub(super) struct Spread {
    /// The root of their summed squares.
    pub norm: f64,
    pub largest: f64,
}

/// One pass over a tile, for a range of resamples.
pub(super) struct Sweep<'a> {
    /// Padded with `centre`.
    pub tile: &'a Tile,
    /// Subtracted from every entry before it is rounded.
    pub centre: f64,
    /// The magnitude of the entries, which are divided by it to keep them in range.
    pub unit: f64,
    pub marks: &'a Marks,
    pub resamples: Range<usize>,
}

impl Sweep<'_> {
    /// Adds `Σ (K_ij - centre) e_i e_j` over the tile's wanted entries to each resample's total.
    #[simd]
    pub fn add_to<S: Simd, V: Strip<S>>(
        &self,
        simd: S,
        _precision: PhantomData<V>,
        partial: &mut Vec<Half>,
        totals: &mut [f64],
    ) -> Spread {
        let (block, labels) = (&self.tile.block, &self.marks.labels);
        let splat = |value: f64| V::splat(simd, V::element(value));
        let [low, high] = self.marks.values.map(|value| splat(value / self.marks.largest()));
        let (zero, scale) = (splat(0.0), self.unit.recip());
        let (mut squares, mut largest) = (zero, zero);
        let mut tables = Tables::<V>::new(simd);
        partial.clear();
        partial.resize(totals.len(), Half::default());

        for top in (0..block.rows.len()).step_by(64) {
            let row_labels = &labels.word((block.rows.start + top) / 64)[self.resamples.clone()];
            let first = if block.triangular { top } else { 0 };
            for left in (first..block.columns.len()).step_by(V::LEN) {
                tables.fill(
                    simd,
                    block.rows.len() - top,
                    [low, high],
                    #[inline(always)]
                    |row| {
                        let entries = V::round_from(
                            #[inline(always)]
                            |k| {
                                (self.load(simd, top + row, left / LANES + k) - self.centre) * scale
                            },
                        );
                        squares = entries.mul_add(entries, squares);
                        largest = largest.max(entries.abs());
                        entries
                    },
                );
                let column_labels =
                    &labels.word((block.columns.start + left) / 64)[self.resamples.clone()];
                for ((&rows, &columns), sum) in
                    row_labels.iter().zip(column_labels).zip(&mut *partial)
                {
                    let marks =
                        V::Mask::from_bitmask(simd, columns >> (left % 64)).select(high, low);
                    let (front, back) = (tables.sum::<S>(rows) * marks).split();
                    *sum = V::store_half(V::load_half(simd, sum) + (front + back));
                }
            }
        }

        let factor = self.unit * self.marks.largest().powi(2);
        for (total, sum) in totals.iter_mut().zip(&*partial) {
            *total += factor * V::widen_element(V::load_half(simd, sum).reduce_sum());
        }
        Spread {
            norm: self.unit * V::widen_element(squares.reduce_sum()).sqrt(),
            largest: self.unit * V::widen_element(largest.reduce_max()),
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, line: usize, vector: usize) -> f64x8<S> {
        let block = &self.tile.block;
        let wanted = line < block.rows.len() && block.vectors(line).contains(&vector);
        let lanes =
            if wanted { self.tile.lines[line][vector] } else { Lanes([self.centre; LANES]) };
        f64x8::load_array(simd, lanes.0)
    }
}
