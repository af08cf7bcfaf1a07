//! P-values that need no resampling, and so have no floor. Each is an upper bound, and two-sided.

/// A term this small beside a sum ends it.
const NEGLIGIBLE: f64 = 1e-12;
/// The tilts that Chernoff's bound is tried at, as multiples of the one that suits a normal law. Any
/// tilt gives a bound.
const TILTS: [f64; 4] = [0.3, 0.6, 1.0, 2.0];

pub(crate) fn log_choose(n: usize, k: usize) -> f64 {
    let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    log_factorial(n) - log_factorial(k) - log_factorial(n - k)
}

/// Twice Fisher's exact tail, for a set of `size` rows of which `count` are on the first side.
pub(crate) fn of_count([n1, n2]: [usize; 2], size: usize, count: usize) -> f64 {
    if (count as f64) * ((n1 + n2) as f64) < size as f64 * n1 as f64 {
        return of_count([n2, n1], size, size - count);
    }
    let log_chance =
        log_choose(n1, count) + log_choose(n2, size - count) - log_choose(n1 + n2, size);
    // The further terms, as multiples of that chance.
    let (mut term, mut sum) = (1.0, 1.0);
    for k in count..size.min(n1) {
        term *= (n1 - k) as f64 * (size - k) as f64 / ((k + 1) as f64 * (n2 + k + 1 - size) as f64);
        sum += term;
        if term < NEGLIGIBLE * sum {
            break;
        }
    }
    (2.0 * sum * log_chance.exp()).min(1.0)
}

/// Twice the binomial tail, for rows that fall on each side independently with these `chances`.
pub(crate) fn of_tosses(chances: [f64; 2], counts: [usize; 2]) -> f64 {
    let high = usize::from(counts[1] as f64 * chances[0] > counts[0] as f64 * chances[1]);
    let (size, count) = (counts[0] + counts[1], counts[high]);
    let log_powers = (0..2).filter(|&k| counts[k] > 0).map(|k| counts[k] as f64 * chances[k].ln());
    let log_chance = log_choose(size, count) + log_powers.sum::<f64>();
    // The further terms, as multiples of that chance.
    let (mut term, mut sum) = (1.0, 1.0);
    for k in count..size {
        term *= (size - k) as f64 * chances[high] / ((k + 1) as f64 * chances[1 - high]);
        sum += term;
        if term < NEGLIGIBLE * sum {
            break;
        }
    }
    (2.0 * sum * log_chance.exp()).min(1.0)
}

/// The chance that [`of_count`] is at most `level`. For a small set that is well below the level,
/// since few counts are possible.
pub(crate) fn chance_of_reaching([n1, n2]: [usize; 2], size: usize, level: f64) -> f64 {
    let of_side = |sides: [usize; 2]| {
        let from_the_end = (size.saturating_sub(sides[1])..=size.min(sides[0])).rev();
        let beyond_mean =
            |&count: &usize| count as f64 * (n1 + n2) as f64 >= size as f64 * sides[0] as f64;
        let tails = from_the_end.take_while(beyond_mean).map(|count| of_count(sides, size, count));
        tails.take_while(|&tail| tail <= level).last().unwrap_or(0.0) / 2.0
    };
    of_side([n1, n2]) + of_side([n2, n1])
}

/// Chernoff's bound for the sum of the first side's `values`, when units are permuted in `strata`.
/// The units stand in order of stratum, and then of side.
pub(crate) fn of_sum(strata: &[[usize; 2]], values: &[f64]) -> f64 {
    let mut rest = values;
    let mut each = |&sides: &[usize; 2]| {
        let own = rest.split_off(..sides[0] + sides[1]).expect("each unit has a value");
        (!sides.contains(&0)).then(|| Stratum::new(sides, own))
    };
    let strata: Vec<Stratum> = strata.iter().filter_map(&mut each).collect();
    let surplus: f64 = strata.iter().map(|stratum| stratum.surplus).sum();
    let variance: f64 = strata.iter().map(Stratum::variance).sum();
    let log_bound = |tilt: f64| {
        strata.iter().map(|stratum| stratum.log_moment(tilt)).sum::<f64>() - tilt * surplus
    };
    // `min` passes over the NaN of a constant column.
    let least = TILTS.iter().map(|scale| log_bound(scale * surplus / variance)).fold(0.0, f64::min);
    (2.0 * least.exp()).min(1.0)
}

struct Stratum<'a> {
    sides: [usize; 2],
    values: &'a [f64],
    mean: f64,
    /// The first side's sum, less its mean over the permutations.
    surplus: f64,
}

impl<'a> Stratum<'a> {
    fn new(sides: [usize; 2], values: &'a [f64]) -> Self {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let surplus = values[..sides[0]].iter().map(|value| value - mean).sum();
        Self { sides, values, mean, surplus }
    }

    fn centred(&self) -> impl Iterator<Item = f64> {
        self.values.iter().map(|value| value - self.mean)
    }

    fn variance(&self) -> f64 {
        let [n1, n2] = self.sides.map(|units| units as f64);
        let squares: f64 = self.centred().map(|value| value * value).sum();
        squares * n1 * n2 / ((n1 + n2) * (n1 + n2 - 1.0))
    }

    /// A bound on `log E exp(tilt × surplus)`: the lesser of two.
    ///
    /// Drawing the smaller side with replacement only adds spread (Hoeffding, 1963), and is exact
    /// for a pair. A permutation is also a coin for each unit, given that the sizes come out right,
    /// which is nearly exact for a large stratum.
    fn log_moment(&self, tilt: f64) -> f64 {
        let [n1, n2] = self.sides;
        let (drawn, tilt) = if n1 <= n2 { (n1, tilt) } else { (n2, -tilt) };
        let (units, drawn_units) = (self.values.len() as f64, drawn as f64);
        let share = drawn_units / units;
        let (mut sum, mut log_by_coins) = (0.0, 0.0);
        for factor in self.centred().map(|value| (tilt * value).exp()) {
            sum += factor;
            log_by_coins += (share * (factor - 1.0)).ln_1p();
        }
        let log_right_sizes = log_choose(n1 + n2, drawn)
            + drawn_units * share.ln()
            + (units - drawn_units) * (-share).ln_1p();
        (drawn_units * (sum / units).ln()).min(log_by_coins - log_right_sizes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::{Permutation, Resampler, Rule};
    use crate::exec::{Control, Run};

    #[test]
    fn a_count_has_fishers_tail() {
        // The lady tasting tea: 1 + 16 of the 70 splits get three cups of four right.
        assert!((of_count([4, 4], 4, 3) - 2.0 * 17.0 / 70.0).abs() < 1e-12);
        assert!((of_count([4, 4], 4, 0) - 2.0 / 70.0).abs() < 1e-12);
        assert_eq!(of_count([4, 4], 4, 2), 1.0);
    }

    #[test]
    fn tosses_have_the_binomial_tail() {
        assert!((of_tosses([0.5, 0.5], [1, 5]) - 2.0 * 7.0 / 64.0).abs() < 1e-12);
        assert!((of_tosses([0.1, 0.9], [2, 1]) - 2.0 * 0.028).abs() < 1e-12);
        assert_eq!(of_tosses([0.5, 0.5], [3, 3]), 1.0);
    }

    #[test]
    fn a_sum_is_bounded_at_every_level() -> crate::Result<()> {
        for strata in [vec![[7, 7]], vec![[2, 40]], vec![[1, 1]; 11], vec![[4, 2], [0, 2], [3, 5]]]
        {
            let null = Permutation::new(&strata, 1, Rule::default())?;
            let splits = null.count().resamples;
            let marks = Run::start(&Control::default(), |run| null.marks(0..splits, run))?;
            assert!(marks.enumerated);
            let value = |unit: usize| (2.0 * (unit as f64).sin()).exp();
            let bound = |split: usize| {
                let (mut values, mut start) = (Vec::new(), 0);
                for [n1, n2] in &strata {
                    let mut units = Vec::from_iter(start..start + n1 + n2);
                    units.sort_by_key(|&unit| !marks.labels.get(unit, split));
                    values.extend(units.into_iter().map(value));
                    start += n1 + n2;
                }
                of_sum(&strata, &values)
            };
            let mut bounds: Vec<f64> = (0..splits).map(bound).collect();
            bounds.sort_by(f64::total_cmp);
            assert!(bounds[0] < 0.2, "{strata:?}");
            for (below, bound) in bounds.into_iter().enumerate() {
                assert!((below + 1) as f64 / splits as f64 <= bound, "{strata:?}");
            }
        }
        Ok(())
    }
}
