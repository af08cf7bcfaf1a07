//! The ranges of one coordinate, at every scale, in a number that is linear in the rows.
//!
//! Each rung has ranges of up to twice as many rows as the last, whose ends lie on a coarser grid of
//! ranks. Every length has the same weight. Part of it goes to a second, rough rung and part to the
//! ranges that reach an end: those are few, so a faint difference can still stand out among them.

use std::ops::Range;

use super::{Terms, WHAT};
use crate::Result;
use crate::data::Unit;
use crate::exec::{Run, memory};
use crate::order::from_sort_key;
use crate::rules::Cut;
use crate::tuning::regions::{OPEN_ENDED_WEIGHT, ROUGH_STEPS, ROUGH_WEIGHT, STEPS_PER_RANGE};

pub(super) struct Ladder {
    /// Each value's key and row, in order of value.
    sorted: Vec<(u64, u32)>,
    rungs: Vec<Rung>,
}

struct Rung {
    /// Its ranges have at least so many rows, and fewer than twice as many.
    least: usize,
    step: usize,
    /// The ranks at which ranges start and end. None splits equal values.
    bounds: Vec<u32>,
    /// Its ranges that reach neither end of the ladder, and those that reach one.
    ranges: [usize; 2],
    weight: f64,
}

/// Some ranks of a ladder.
#[derive(Clone, PartialEq)]
pub(super) struct Stretch {
    pub ranks: Range<usize>,
    step: usize,
    /// Minus the log of its weight among the ladder's.
    pub cost: f64,
}

impl Stretch {
    /// Ranks that only start a search. They are no candidate, and so have no weight.
    pub fn start(ranks: Range<usize>) -> Self {
        Self { ranks, step: 1, cost: f64::INFINITY }
    }
}

/// Scores the sums of [`Terms`] over a set, by the exponent of Bernstein's bound.
#[derive(Clone, Copy)]
pub(super) struct Scorer {
    skew: f64,
    /// The reciprocal of the variance of all the rows if their surpluses are balanced, or else 0.
    exhaustion: f64,
}

impl Scorer {
    pub fn new(terms: &Terms) -> Self {
        let variance: f64 = terms.rows.iter().map(|[_, variance]| variance).sum();
        Self { skew: terms.skew, exhaustion: if terms.balanced { variance.recip() } else { 0.0 } }
    }

    /// The score's numerator and denominator.
    fn fraction(self, [surplus, variance]: [f64; 2]) -> [f64; 2] {
        let spread = variance * (1.0 - variance * self.exhaustion);
        [surplus * surplus, 2.0 * (spread + (self.skew * surplus).max(0.0) / 3.0)]
    }

    pub fn score(self, sums: [f64; 2]) -> f64 {
        let [above, below] = self.fraction(sums);
        if below > 0.0 { above / below } else { 0.0 }
    }
}

impl Ladder {
    /// The ranges of at least `least` of the `sorted` rows.
    pub fn new(sorted: Vec<(u64, u32)>, least: usize, run: Run) -> Result<Self> {
        let sizes = std::iter::successors(Some(least), |size| Some(2 * size));
        let mut rungs = Vec::new();
        for least in sizes.take_while(|&size| size < sorted.len()) {
            // With the root as its step, a rung has about as many ranges as there are rows.
            let (fine, rough) = (least.isqrt().max(least / STEPS_PER_RANGE), least / ROUGH_STEPS);
            if rough > fine {
                rungs.push(Rung::new(&sorted, least, rough, ROUGH_WEIGHT, run)?);
                rungs.push(Rung::new(&sorted, least, fine, 1.0 - ROUGH_WEIGHT, run)?);
            } else {
                rungs.push(Rung::new(&sorted, least, fine, 1.0, run)?);
            }
        }
        rungs.retain(|rung| rung.ranges != [0; 2]);
        let total: f64 = rungs.iter().map(|rung| rung.weight).sum();
        rungs.iter_mut().for_each(|rung| rung.weight /= total);
        Ok(Self { sorted, rungs })
    }

    pub fn rows(&self, ranks: Range<usize>) -> impl Iterator<Item = usize> {
        self.sorted[ranks].iter().map(|&(_, row)| row as usize)
    }

    /// The best range of each rung, and its score less its cost.
    pub fn scan(
        &self,
        terms: &[[f64; 2]],
        scorer: Scorer,
        run: Run,
    ) -> Result<Vec<(f64, Stretch)>> {
        let running = self.rows(0..self.sorted.len()).scan([0.0; 2], |sums, row| {
            *sums = [sums[0] + terms[row][0], sums[1] + terms[row][1]];
            Some(*sums)
        });
        let below = memory::collect(WHAT, std::iter::once([0.0; 2]).chain(running), run)?;
        let mut found = Vec::new();
        for rung in &self.rungs {
            run.check()?;
            let (mut best, mut places) = ([0.0; 2], [None, None]);
            rung.each_start(|start, ends| {
                for &end in ends {
                    let (from, to) = (below[start], below[end as usize]);
                    let [square, spread] = scorer.fraction([to[0] - from[0], to[1] - from[1]]);
                    let class = usize::from(start == 0 || end as usize == self.sorted.len());
                    if square > best[class] * spread && spread > 0.0 {
                        (best[class], places[class]) = (square / spread, Some(start..end as usize));
                    }
                }
            });
            let scored = places.into_iter().enumerate().filter_map(|(class, ranks)| {
                let (ranks, cost) = (ranks?, rung.cost(class));
                Some((best[class] - cost, Stretch { ranks, step: rung.step, cost }))
            });
            found.extend(scored.max_by(|a, b| a.0.total_cmp(&b.0)));
        }
        Ok(found)
    }

    /// The roundest cuts within half a step of a stretch's ends. There is none at the ladder's ends.
    pub fn cuts(&self, stretch: &Stretch, unit: Unit) -> [Option<Cut>; 2] {
        let (rows, leeway) = (self.sorted.len(), stretch.step / 2);
        let value = |rank: usize| from_sort_key(self.sorted[rank.min(rows - 1)].0);
        let [start, end] = [stretch.ranks.start, stretch.ranks.end].map(|bound| {
            (0 < bound && bound < rows)
                .then(|| (value((bound - 1).saturating_sub(leeway)), value(bound + leeway)))
        });
        // "Between 2 and 7" takes in both, but "above 2" leaves 2 out.
        let opening = if end.is_some() { inclusive_cut } else { Cut::between };
        [
            start.map(|(low, high)| opening(low, high, unit)),
            end.map(|(low, high)| Cut::between(low, high, unit)),
        ]
    }
}

/// The roundest cut above `low` and up to `high`, placed so that the round number is above it.
fn inclusive_cut(low: f64, high: f64, unit: Unit) -> Cut {
    let mirrored = Cut::between(-high, -low, Unit { origin: -unit.origin, ..unit });
    Cut { at: (-mirrored.at).next_down(), shown: -mirrored.shown }
}

impl Rung {
    fn new(
        sorted: &[(u64, u32)],
        least: usize,
        step: usize,
        weight: f64,
        run: Run,
    ) -> Result<Self> {
        let mut bounds = memory::with_capacity(WHAT, 2 * sorted.len() / step + 3, run)?;
        bounds.push(0);
        let mut end = 0;
        while end < sorted.len() {
            let key = sorted[(end + step).min(sorted.len()) - 1].0;
            let start = end;
            end = (end + step).min(sorted.len());
            if sorted.get(end).is_some_and(|next| next.0 == key) {
                // Equal values that cross the grid have a bound on either side.
                let before = sorted[start..end].partition_point(|own| own.0 < key);
                bounds.extend((before > 0).then_some((start + before) as u32));
                end += sorted[end..].partition_point(|own| own.0 == key);
            }
            bounds.push(end as u32);
        }
        let rung = Self { least, step, bounds, ranges: [0; 2], weight };
        let mut ranges = [0; 2];
        rung.each_start(|start, ends| {
            let to_the_top = usize::from(ends.last() == Some(&(sorted.len() as u32)));
            let open_ended = if start == 0 { ends.len() } else { to_the_top };
            ranges = [ranges[0] + ends.len() - open_ended, ranges[1] + open_ended];
        });
        Ok(Self { ranges, ..rung })
    }

    /// Minus the log of the weight of one range, in either class of `ranges`.
    fn cost(&self, class: usize) -> f64 {
        let shares = [1.0 - OPEN_ENDED_WEIGHT, OPEN_ENDED_WEIGHT];
        let share = if self.ranges[1 - class] == 0 { 1.0 } else { shares[class] };
        (self.ranges[class] as f64 / (self.weight * share)).ln()
    }

    /// Visits each bound, with those at which a range from it may end. No range has every row.
    fn each_start(&self, mut visit: impl FnMut(usize, &[u32])) {
        let (mut near, mut far) = (0, 0);
        for start in self.bounds.iter().map(|&start| start as usize) {
            let bounds = &self.bounds[..self.bounds.len() - usize::from(start == 0)];
            let is_short = |index: usize, rows: usize| {
                bounds.get(index).is_some_and(|&end| (end as usize) < start + rows)
            };
            while is_short(near, self.least) {
                near += 1;
            }
            while is_short(far, 2 * self.least) {
                far += 1;
            }
            visit(start, &bounds[near..far]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::Control;
    use crate::order::sorted_rows;

    #[test]
    fn ranges_are_few_keep_ties_whole_and_are_all_counted() -> Result<()> {
        for distinct in [1, 2, 7, 150, 1000] {
            let values = Vec::from_iter((0..1000).map(|row| f64::from(row * 7919 % distinct)));
            let ladder = Run::start(&Control::default(), |run| {
                Ladder::new(sorted_rows(&values, run)?, 2, run)
            })?;
            let splits = |rank: usize| {
                0 < rank && rank < 1000 && ladder.sorted[rank - 1].0 == ladder.sorted[rank].0
            };
            for rung in &ladder.rungs {
                let bounds = Vec::from_iter(rung.bounds.iter().map(|&bound| bound as usize));
                assert!(!bounds.iter().any(|&bound| splits(bound)));
                let sizes = rung.least..(2 * rung.least).min(1000);
                let from = |start: &usize| {
                    bounds.iter().filter(|end| sizes.contains(&end.saturating_sub(*start))).count()
                };
                let ranges: usize = rung.ranges.iter().sum();
                assert_eq!(ranges, bounds.iter().map(from).sum::<usize>());
                // Ties can double the bounds, and so quadruple the ranges.
                assert!(ranges <= 4 * values.len());
            }
            let mut weight = 0.0;
            for rung in &ladder.rungs {
                rung.each_start(|start, ends| {
                    let class = |&end: &u32| usize::from(start == 0 || end == 1000);
                    weight += ends.iter().map(|end| (-rung.cost(class(end))).exp()).sum::<f64>();
                });
            }
            assert!(distinct == 1 || (weight - 1.0).abs() < 1e-9);
            assert_eq!(ladder.rungs.is_empty(), distinct == 1);
        }
        Ok(())
    }
}
