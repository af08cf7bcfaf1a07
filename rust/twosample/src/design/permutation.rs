//! Relabellings that keep the size of both sides.

use std::ops::Range;

use rand::distr::{Distribution, Uniform};
use rand::{Rng, rngs::ChaCha8Rng};

use super::labels::low_bits;
use super::{Count, Labels, Marks, Resampler, Rule};
use crate::Result;
use crate::exec::{Run, memory};

/// Permutes units within strata, each of which has so many on the two sides.
pub(crate) struct Permutation<'a> {
    strata: &'a [[usize; 2]],
    count: Count,
    values: [f64; 2],
    offset: f64,
}

impl<'a> Permutation<'a> {
    /// With marks under which the quadratic form is the unbiased MMD² (Fromont et al., COLT 2012).
    pub fn new(strata: &'a [[usize; 2]], members: usize, rule: Rule) -> Result<Self> {
        let [n1, n2] = [0, 1].map(|side| strata.iter().map(|stratum| stratum[side]).sum::<usize>());
        let relabellings = strata.iter().map(|&[n1, n2]| splits(n1, n2)).product();
        let offset = 1.0 / (n1 as f64 * n2 as f64 * (n1 + n2 - 2) as f64);
        let mark = |n: usize| (1.0 / (n as f64 * (n - 1) as f64) - offset).sqrt();
        let count = rule.count(n1 + n2, members, relabellings)?;
        Ok(Self { strata, count, values: [-mark(n2), mark(n1)], offset })
    }

    /// The same relabellings, with marks that take the mean over the first side.
    pub fn averaging_the_first_side(self) -> Self {
        let first: usize = self.strata.iter().map(|stratum| stratum[0]).sum();
        Self { values: [0.0, 1.0 / first as f64], offset: 0.0, ..self }
    }

    /// The observed labels alone, with marks of 0: a test that has nothing to go on.
    pub fn vacuous(strata: &'a [[usize; 2]]) -> Self {
        let count = Count {
            rows: strata.as_flattened().iter().sum(),
            resamples: 1,
            enumerated: true,
            relabellings: 1.0,
            tests: 1,
        };
        Self { strata, count, values: [0.0; 2], offset: 0.0 }
    }

    /// The observed labels and then random ones, so many in all.
    pub fn draw(strata: &[[usize; 2]], resamples: usize, run: Run) -> Result<Labels> {
        draw(strata, resamples, run)
    }
}

impl Resampler for Permutation<'_> {
    fn count(&self) -> Count {
        self.count
    }

    fn marks(&self, which: Range<usize>, run: Run) -> Result<Marks> {
        let labels = match self.count.enumerated {
            true => enumerate(self.strata, which.end, run)?,
            false => draw(self.strata, which.end, run)?,
        };
        Marks::new(labels, self.values, self.offset, self.count.enumerated, run)
    }
}

/// The labels of rows that stand in order of stratum, and then of side.
pub(crate) fn observed_labels(strata: &[[usize; 2]], run: Run) -> Result<Vec<bool>> {
    let mut first = memory::with_capacity("the labels", strata.as_flattened().iter().sum(), run)?;
    let mut pace = run.pace();
    for &[n1, n2] in strata {
        pace.advance(n1 + n2)?;
        first.extend(std::iter::repeat_n(true, n1));
        first.extend(std::iter::repeat_n(false, n2));
    }
    Ok(first)
}

/// `C(n1 + n2, n1)`: exact as far as any limit on resamples, and infinite past the range of f64.
pub(crate) fn splits(n1: usize, n2: usize) -> f64 {
    let (fewer, more) = (n1.min(n2), n1.max(n2));
    // Each factor is at least 2, so this many reach infinity.
    let factors = fewer.min(f64::MAX_EXP as usize);
    (1..=factors).fold(1.0, |count, k| count * (more + k) as f64 / k as f64)
}

/// Every split, in lexicographic order of each stratum's smaller side, so the observed one is first.
fn enumerate(strata: &[[usize; 2]], count: usize, run: Run) -> Result<Labels> {
    // Every row starts on its stratum's larger side, and the chosen ones are flipped.
    let larger = strata.iter().flat_map(|&[n1, n2]| std::iter::repeat_n(n1 > n2, n1 + n2));
    let larger = memory::collect("the labels", larger, run)?;
    let mut labels = Labels::repeated(&larger, count, run)?;
    let chosen = strata.iter().map(|&[n1, n2]| Vec::from_iter(0..n1.min(n2)));
    let mut chosen = memory::collect("the strata", chosen, run)?;
    let mut pace = run.pace();
    for resample in 0..count {
        pace.advance(strata.len())?;
        let (mut start, mut carry) = (0, true);
        for (&[n1, n2], chosen) in strata.iter().zip(&mut chosen) {
            let rows = n1 + n2;
            for &index in &*chosen {
                // A smaller second side is counted from the end, where its rows stand.
                let row = if n1 <= n2 { index } else { rows - 1 - index };
                labels.flip(start + row, resample);
            }
            start += rows;
            // As in an odometer, a stratum that has run through its splits starts over and carries.
            if carry {
                carry = !next_subset(chosen, rows);
            }
        }
    }
    Ok(labels)
}

/// Steps to the next subset of `0..rows` in lexicographic order. After the last one, it starts over
/// and returns false.
fn next_subset(chosen: &mut [usize], rows: usize) -> bool {
    let size = chosen.len();
    let movable = (0..size).rfind(|&k| chosen[k] < rows - size + k);
    let (from, first) = movable.map_or((0, 0), |k| (k, chosen[k] + 1));
    for (index, next) in chosen[from..].iter_mut().zip(first..) {
        *index = next;
    }
    movable.is_some()
}

fn draw(strata: &[[usize; 2]], resamples: usize, run: Run) -> Result<Labels> {
    let observed = observed_labels(strata, run)?;
    let all_pairs = strata.iter().all(|&stratum| stratum == [1, 1]);
    let subsets = strata.iter().map(|&[n1, n2]| Subsets::new(n1 + n2, n1));
    let subsets = memory::collect("the strata", subsets, run)?;
    Labels::drawn(&observed, resamples, run, |rng, words| match &subsets[..] {
        [whole] => whole.draw(rng, words),
        _ if all_pairs => draw_pairs(observed.len(), rng, words),
        _ => draw_strata(&subsets, rng, words),
    })
}

/// Tosses a coin for the first row of each pair, and gives the second row the other label.
fn draw_pairs(rows: usize, rng: &mut ChaCha8Rng, words: &mut [u64]) {
    const EVEN_BITS: u64 = 0x5555_5555_5555_5555;
    for (index, word) in words.iter_mut().enumerate() {
        let coins = rng.next_u64();
        let firsts = coins & EVEN_BITS;
        let seconds = (!coins & EVEN_BITS) << 1;
        *word = (firsts | seconds) & low_bits(rows - 64 * index);
    }
}

/// Draws each stratum by itself, and moves its bits to where its rows start.
fn draw_strata(strata: &[Subsets], rng: &mut ChaCha8Rng, words: &mut [u64]) {
    let mut scratch = vec![0; words.len()];
    let mut start = 0;
    for stratum in strata {
        let own = &mut scratch[..stratum.rows.div_ceil(64)];
        stratum.draw(rng, own);
        for (&drawn, index) in own.iter().zip(start / 64..) {
            // Once shifted, a word straddles two.
            let shifted = u128::from(drawn) << (start % 64);
            words[index] |= shifted as u64;
            if let Some(next) = words.get_mut(index + 1) {
                *next |= (shifted >> 64) as u64;
            }
        }
        start += stratum.rows;
    }
}

/// The binary digits to which a coin's chance is kept.
const CHANCE_DIGITS: u32 = 8;

/// Draws subsets of a fixed size, uniformly, with far fewer random numbers than a shuffle.
///
/// It tosses a biased coin for 64 rows at a time, which gives nearly the right size, and then adds
/// or removes rows picked at random. No step tells one row from another, so the law is uniform.
struct Subsets {
    rows: usize,
    /// The size of the smaller side, which is the one drawn.
    size: usize,
    complement: bool,
    /// The coin's chance of a 1, in 256ths.
    chance: u32,
    any_row: Uniform<u32>,
}

impl Subsets {
    fn new(rows: usize, first: usize) -> Self {
        let size = first.min(rows - first);
        let share = size as f64 / rows as f64;
        // A random row is seldom in a small subset, so aim low enough that removals are rare.
        let aim = share - (1.0 - 2.0 * share) * (size as f64).sqrt() / rows as f64;
        // Each binary digit of the chance costs a random word, so stop below the binomial noise.
        let digits = (rows.ilog2() / 2 + 1).min(CHANCE_DIGITS);
        Self {
            rows,
            size,
            complement: size < first,
            chance: ((aim * f64::from(1 << digits)).round() as u32) << (CHANCE_DIGITS - digits),
            any_row: Uniform::new(0, rows as u32).expect("there are rows"),
        }
    }

    fn draw(&self, rng: &mut ChaCha8Rng, words: &mut [u64]) {
        let mut count = 0;
        for (index, word) in words.iter_mut().enumerate() {
            *word = self.toss(rng) & low_bits(self.rows - 64 * index);
            count += word.count_ones() as usize;
        }
        self.correct_size(count, rng, words);
        if self.complement {
            for (index, word) in words.iter_mut().enumerate() {
                *word ^= low_bits(self.rows - 64 * index);
            }
        }
    }

    /// Tosses the coin 64 times.
    fn toss(&self, rng: &mut ChaCha8Rng) -> u64 {
        let mut bits = 0;
        // From the last binary digit to the first: OR halves the chance of a 0, AND of a 1.
        for digit in self.chance.trailing_zeros()..CHANCE_DIGITS {
            if (self.chance >> digit) & 1 == 1 {
                bits |= rng.next_u64();
            } else {
                bits &= rng.next_u64();
            }
        }
        bits
    }

    /// Adds or removes random rows, until a subset of `count` rows has the right size.
    fn correct_size(&self, count: usize, rng: &mut ChaCha8Rng, words: &mut [u64]) {
        let surplus_bit = u64::from(count > self.size);
        let mut flips_left = count.abs_diff(self.size) as u64;
        while flips_left > 0 {
            let row = self.any_row.sample(rng);
            let word = &mut words[row as usize / 64];
            let bit = (*word >> (row % 64)) & 1;
            // Arithmetic, since a branch on a random bit could not be predicted.
            let flips = u64::from(bit == surplus_bit);
            *word ^= flips << (row % 64);
            flips_left -= flips;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use rand::SeedableRng;

    use super::*;
    use crate::exec::Control;

    fn marks(sizes: [usize; 2], seed: u64) -> Marks {
        let (strata, control) = ([sizes], Control { seed: Some(seed), ..Control::default() });
        let permutation = Permutation::new(&strata, 1, Rule::default()).unwrap();
        Run::start(&control, |run| permutation.marks(0..permutation.count.resamples, run)).unwrap()
    }

    #[test]
    fn every_subset_is_equally_likely() {
        for (rows, first) in [(6, 3), (9, 2), (9, 6), (70, 2), (70, 68)] {
            let (subsets, mut rng) = (Subsets::new(rows, first), ChaCha8Rng::seed_from_u64(0));
            let cells = splits(first, rows - first);
            let mut seen = HashMap::new();
            for _ in 0..100 * cells as usize {
                let mut words = vec![0; rows.div_ceil(64)];
                subsets.draw(&mut rng, &mut words);
                assert_eq!(words.iter().map(|w| w.count_ones() as usize).sum::<usize>(), first);
                *seen.entry(words).or_insert(0.0) += 1.0;
            }
            assert_eq!(seen.len() as f64, cells);
            let chi_squared: f64 = seen.values().map(|n: &f64| (n - 100.0).powi(2) / 100.0).sum();
            assert!((chi_squared - cells).abs() < 5.0 * (2.0 * cells).sqrt(), "{rows} {first}");
        }
    }

    #[test]
    fn enumeration_starts_with_the_observed_split_and_repeats_none() {
        for sizes in [[2, 5], [5, 2], [4, 4], [66, 2]] {
            let Marks { labels, count_range, .. } = marks(sizes, 0);
            let split = |b| (0..labels.rows()).filter(|&i| labels.get(i, b)).collect::<Vec<_>>();
            assert_eq!(split(0), (0..sizes[0]).collect::<Vec<_>>());
            assert_eq!(count_range, (sizes[0], sizes[0]));
            let distinct: HashSet<_> = (0..labels.resamples()).map(split).collect();
            assert_eq!(distinct.len() as f64, splits(sizes[0], sizes[1]));
        }
    }

    /// Fails when an upgrade of `rand` changes what a seed means, which the changelog must say.
    #[test]
    fn the_random_stream_is_pinned() {
        let marks = marks([20, 30], 1);
        assert_eq!(
            [1, 3999].map(|b| marks.labels.word(0)[b]),
            [109_308_622_951_442, 136_906_722_448_430]
        );
    }
}
