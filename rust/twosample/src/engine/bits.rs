//! Counting in many resamples at once, with one bit of a vector for each.
//!
//! A counter is a few vectors, its planes, of which plane `p` holds binary digit `p` of every
//! resample's count. Bit `t` of lane `l` stands for resample `t * LEN + l` of a batch.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::Result;
use crate::design::Labels;
use crate::exec::{Run, memory};

/// Items that [`count`] takes in one step. Lists are padded to a multiple of it.
pub(super) const STEP: usize = 16;

/// The resamples that one vector holds.
#[inline(always)]
pub(super) fn batch<S: Simd>() -> usize {
    64 * S::u64s::LEN
}

/// The planes of a counter that can reach `most`.
pub(super) fn width(most: u64) -> usize {
    (most | 15).ilog2() as usize + 1
}

/// Transposes the 64 × 64 bits in each lane.
#[inline(always)]
pub(super) fn transpose<S: Simd>(matrix: &mut [S::u64s; 64]) {
    macro_rules! swap_corners {
        ($($size:literal)*) => {$(
            for block in matrix.chunks_exact_mut(2 * $size) {
                let (upper, lower) = block.split_at_mut($size);
                for (upper, lower) in upper.iter_mut().zip(lower) {
                    let changed = ((*upper >> $size) ^ *lower) & (u64::MAX / ((1 << $size) + 1));
                    *upper ^= changed << $size;
                    *lower ^= changed;
                }
            }
        )*};
    }
    swap_corners!(32 16 8 4 2 1);
}

/// The labels of rows `64 * word..` in batch number `index`, one vector to a row.
#[inline(always)]
pub(super) fn row_labels<S: Simd>(
    simd: S,
    labels: &Labels,
    word: usize,
    index: usize,
) -> [S::u64s; 64] {
    let mut matrix = [S::u64s::splat(simd, 0); 64];
    for (vector, words) in
        matrix.iter_mut().zip(labels.word(word)[index * batch::<S>()..].chunks(S::u64s::LEN))
    {
        if words.len() == S::u64s::LEN {
            *vector = S::u64s::from_slice(simd, words);
        } else {
            vector.as_mut_slice()[..words.len()].copy_from_slice(words);
        }
    }
    transpose::<S>(&mut matrix);
    matrix
}

/// The labels of every row in one batch, one vector to a row, and then of a row that has none.
pub(super) fn by_row<S: Simd>(
    simd: S,
    labels: &Labels,
    batch: usize,
    run: Run,
) -> Result<Vec<S::u64s>> {
    let mut rows =
        memory::with_capacity("the resamples", labels.rows().next_multiple_of(64) + 1, run)?;
    extend_by_row(simd, labels, batch, &mut rows);
    Ok(rows)
}

#[simd]
fn extend_by_row<S: Simd>(simd: S, labels: &Labels, batch: usize, rows: &mut Vec<S::u64s>) {
    for word in 0..labels.rows().div_ceil(64) {
        rows.extend(row_labels(simd, labels, word, batch));
    }
    rows.push(S::u64s::splat(simd, 0));
}

/// Sets a counter to the sum of two others, which have as many planes or more.
#[inline(always)]
pub(super) fn sum<S: Simd>(simd: S, a: &[S::u64s], b: &[S::u64s], counter: &mut [S::u64s]) {
    let mut carry = S::u64s::splat(simd, 0);
    for ((plane, &a), &b) in counter.iter_mut().zip(a).zip(b) {
        *plane = carry;
        carry = add::<S>(plane, a, b);
    }
}

/// The resamples whose count is `limit` or more. The counter must have the planes to hold that.
#[inline(always)]
pub(super) fn reaches<S: Simd>(simd: S, counter: &[S::u64s], limit: usize) -> S::u64s {
    // From the lowest digit up: a higher digit overrules unless it ties with the limit's.
    let mut reached = S::u64s::splat(simd, u64::MAX);
    for (digit, &plane) in counter.iter().enumerate() {
        let limit_lacks_it = S::u64s::splat(simd, ((limit >> digit) as u64 & 1).wrapping_sub(1));
        reached = (plane & reached) | (limit_lacks_it & (plane | reached));
    }
    reached
}

/// One resample's count.
#[inline(always)]
pub(super) fn read<S: Simd>(counter: &[S::u64s], lane: usize, bit: usize) -> usize {
    counter.iter().rev().fold(0, |count, plane| count << 1 | (plane[lane] >> bit & 1) as usize)
}

/// Adds `a` and `b` to one plane, and returns the carry.
#[inline(always)]
fn add<S: Simd>(plane: &mut S::u64s, a: S::u64s, b: S::u64s) -> S::u64s {
    let either = a ^ b;
    let carry = (a & b) | (either & *plane);
    *plane ^= either;
    carry
}

/// Adds `bits(item)` for each item to the counter, by Harley and Seal's tree of carry-save adders.
#[inline(always)]
pub(super) fn count<S: Simd, T: Copy>(
    simd: S,
    items: &[T],
    bits: impl Fn(T) -> S::u64s,
    counter: &mut [S::u64s],
) {
    let zero = S::u64s::splat(simd, 0);
    let (low, rest) =
        counter.split_first_chunk_mut::<4>().expect("a counter has four planes or more");
    let [mut ones, mut twos, mut fours, mut eights] = *low;
    // Four more planes stay in registers, and can take 15 carries before they must be stored.
    for steps in items.as_chunks::<STEP>().0.chunks(15) {
        let mut high = [zero; 4];
        for step in steps {
            macro_rules! four {
                ($at:expr) => {{
                    let first = add::<S>(&mut ones, bits(step[$at]), bits(step[$at + 1]));
                    let second = add::<S>(&mut ones, bits(step[$at + 2]), bits(step[$at + 3]));
                    add::<S>(&mut twos, first, second)
                }};
            }
            let first = add::<S>(&mut fours, four!(0), four!(4));
            let second = add::<S>(&mut fours, four!(8), four!(12));
            let mut carry = add::<S>(&mut eights, first, second);
            for plane in &mut high {
                (carry, *plane) = (*plane & carry, *plane ^ carry);
            }
        }
        let mut carry = zero;
        let (middle, top) = rest.split_at_mut(rest.len().min(4));
        for (plane, addend) in middle.iter_mut().zip(high) {
            carry = add::<S>(plane, addend, carry);
        }
        for plane in top {
            (carry, *plane) = (*plane & carry, *plane ^ carry);
        }
    }
    *low = [ones, twos, fours, eights];
}

/// Counters laid end to end in 64 planes, so that one transposition turns them all into numbers.
/// Each is its index, and its planes.
pub(super) type Pack = Vec<(usize, Range<usize>)>;

/// Packs counters that can reach these counts. Those that stay at 0 are left out.
pub(super) fn packs(most: impl Iterator<Item = u64>) -> Vec<Pack> {
    let (mut packs, mut used) = (Vec::<Pack>::new(), 64);
    for (index, width) in
        most.enumerate().filter(|&(_, most)| most > 0).map(|(index, most)| (index, width(most)))
    {
        match packs.last_mut() {
            Some(pack) if used + width <= 64 => pack.push((index, used..used + width)),
            _ => {
                packs.push(vec![(index, 0..width)]);
                used = 0;
            }
        }
        used += width;
    }
    packs
}

/// Where one counter lies in the vectors of a transposed pack.
#[derive(Clone, Copy)]
pub(super) struct Field<S: Simd> {
    shift: S::u64s,
    mask: S::u64s,
}

impl<S: Simd> Field<S> {
    #[inline(always)]
    pub fn new(simd: S, planes: &Range<usize>) -> Self {
        Self {
            shift: S::u64s::splat(simd, planes.start as u64),
            mask: S::u64s::splat(simd, (1 << planes.len()) - 1),
        }
    }

    #[inline(always)]
    pub fn read(self, vector: S::u64s) -> S::f64s {
        const TWO_TO_52: f64 = (1u64 << 52) as f64;
        S::f64s::from_bits((vector >> self.shift) & self.mask | TWO_TO_52.to_bits()) - TWO_TO_52
    }
}
