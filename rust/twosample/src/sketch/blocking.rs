//! Dealing each side's rows at random into blocks of one size, knowing only each row's position.

use rand::Rng;

use crate::exec::Run;
use crate::tuning::sketch::{BLOCKS, MOST_BLOCKS};

/// The rounds of the Feistel network that shuffles a side, each with its own key.
const ROUNDS: usize = 6;
/// The least number of bits in each half of a position, so that a round has something to mix.
const LEAST_HALF_BITS: u32 = 4;

/// Slots are numbered: the smaller side's blocks, the other's, and then each side's remainder.
///
/// Only whole blocks are permuted. A remainder counts in its side's mean in every resample, so no
/// row is left out, and no short block is swapped with a full one, which would break the level.
#[derive(Clone, Debug)]
pub(crate) struct Blocking {
    pub sizes: [usize; 2],
    /// The side with fewer rows.
    pub smaller: usize,
    pub block_size: usize,
    /// The blocks of the smaller side, and of the other.
    pub blocks: [usize; 2],
    keys: [[u64; ROUNDS]; 2],
}

impl Blocking {
    pub fn new(sizes: [usize; 2], run: Run) -> Self {
        let smaller = usize::from(sizes[1] < sizes[0]);
        let block_size = (sizes[smaller] / BLOCKS).max(1);
        let blocks = [smaller, 1 - smaller].map(|side| (sizes[side] / block_size).min(MOST_BLOCKS));
        let mut rng = run.rng(0);
        let mut keys = [[0; ROUNDS]; 2];
        keys.as_flattened_mut().fill_with(|| rng.next_u64());
        Self { sizes, smaller, block_size, blocks, keys }
    }

    pub fn slot_count(&self) -> usize {
        self.blocks[0] + self.blocks[1] + 2
    }

    /// The rows that each slot must get.
    pub fn slot_sizes(&self) -> Vec<usize> {
        let mut sizes = vec![self.block_size; self.blocks[0] + self.blocks[1]];
        for (side, blocks) in [self.smaller, 1 - self.smaller].into_iter().zip(self.blocks) {
            let remainder = self.sizes[side] - blocks * self.block_size;
            sizes.push(remainder);
        }
        sizes
    }

    /// The slot of the row at this position in its side.
    pub fn slot(&self, side: usize, row: usize) -> usize {
        let block = self.shuffled(side, row) / self.block_size;
        let [of_smaller, of_larger] = self.blocks;
        let first_remainder = of_smaller + of_larger;
        match side == self.smaller {
            true if block < of_smaller => block,
            false if block < of_larger => of_smaller + block,
            true => first_remainder,
            false => first_remainder + 1,
        }
    }

    /// A keyed permutation of a side's positions: a Feistel network on the next power of four,
    /// applied until it lands in range.
    fn shuffled(&self, side: usize, row: usize) -> usize {
        let half_bits = ((self.sizes[side] - 1).ilog2() / 2 + 1).max(LEAST_HALF_BITS);
        let mut position = row as u64;
        loop {
            position = feistel(position, half_bits, &self.keys[side]);
            if position < self.sizes[side] as u64 {
                return position as usize;
            }
        }
    }
}

/// A permutation of the numbers that have `2 * half_bits` bits.
fn feistel(position: u64, half_bits: u32, keys: &[u64; ROUNDS]) -> u64 {
    let mut high = position >> half_bits;
    let mut low = position & ((1 << half_bits) - 1);
    for key in keys {
        let top_bits = scramble(low ^ key) >> (64 - half_bits);
        (high, low) = (low, high ^ top_bits);
    }
    (high << half_bits) | low
}

/// A hash whose top bits depend on all of the `bits`.
fn scramble(bits: u64) -> u64 {
    let mixed = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 32)).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}
