//! One bit for each row in each resample.

use std::sync::OnceLock;

use crate::Result;
use crate::memory::zeros;
use crate::run::Run;

/// Resamples drawn from one random stream.
const BATCH: usize = 128;

/// A bit matrix: 1 where a resample puts a row on the first side.
pub(crate) struct Labels {
    /// The labels of rows `64w..64(w + 1)` in resample `b` are `words[w * resamples + b]`.
    words: Vec<u64>,
    rows: usize,
    resamples: usize,
    count_range: OnceLock<(usize, usize)>,
}

impl Labels {
    /// The same labels in every resample.
    pub fn repeated(first: &[bool], resamples: usize) -> Result<Self> {
        let mut words = zeros("the resamples", first.len().div_ceil(64) * resamples)?;
        for (words, labels) in words.chunks_exact_mut(resamples).zip(first.chunks(64)) {
            words.fill(labels.iter().rev().fold(0, |word, &label| word << 1 | u64::from(label)));
        }
        Ok(Self { words, rows: first.len(), resamples, count_range: OnceLock::new() })
    }

    /// The observed labels, then resamples whose words `draw` fills.
    pub fn drawn(
        observed: &[bool],
        resamples: usize,
        run: Run,
        draw: impl Fn(&mut rand::rngs::ChaCha8Rng, &mut [u64]) + Sync,
    ) -> Result<Self> {
        let (mut labels, rows) = (Self::repeated(observed, resamples)?, observed.len());
        let width = rows.div_ceil(64);
        run.part(0.0).fold(
            (resamples - 1).div_ceil(BATCH),
            (resamples * (200 + rows / 2)) as f64,
            || (),
            |(), batch| {
                let mut rng = run.rng(batch);
                let mut drawn = vec![0; width * BATCH.min(resamples - 1 - batch * BATCH)];
                for words in drawn.chunks_exact_mut(width) {
                    draw(&mut rng, words);
                }
                Ok(drawn)
            },
            |batch, drawn| {
                for (word, labels) in labels.words.chunks_exact_mut(resamples).enumerate() {
                    let slots = labels[1 + batch * BATCH..].iter_mut();
                    slots.zip(drawn.chunks_exact(width)).for_each(|(to, from)| *to = from[word]);
                }
            },
        )?;
        Ok(labels)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of resamples, the observed one included.
    pub fn resamples(&self) -> usize {
        self.resamples
    }

    /// The labels of 64 rows in every resample.
    #[inline]
    pub fn word(&self, word: usize) -> &[u64] {
        &self.words[word * self.resamples..][..self.resamples]
    }

    #[inline]
    pub fn get(&self, row: usize, resample: usize) -> bool {
        self.word(row / 64)[resample] >> (row % 64) & 1 == 1
    }

    pub fn flip(&mut self, row: usize, resample: usize) {
        self.words[row / 64 * self.resamples + resample] ^= 1 << (row % 64);
    }

    /// The size of the first side in each resample.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.resamples];
        for words in self.words.chunks_exact(self.resamples) {
            counts.iter_mut().zip(words).for_each(|(n, word)| *n += word.count_ones() as usize);
        }
        counts
    }

    /// The least and the greatest of the [`counts`](Self::counts).
    pub fn count_range(&self) -> (usize, usize) {
        let widen = |(low, high): (usize, usize), count: usize| (low.min(count), high.max(count));
        *self.count_range.get_or_init(|| self.counts().into_iter().fold((self.rows, 0), widen))
    }

    pub fn select(&self, resamples: &[usize]) -> Self {
        let words = self.words.chunks_exact(self.resamples);
        Self {
            words: words.flat_map(|words| resamples.iter().map(|&b| words[b])).collect(),
            rows: self.rows,
            resamples: resamples.len(),
            count_range: OnceLock::new(),
        }
    }
}

/// A word whose lowest `count` bits are set.
pub(super) fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}
