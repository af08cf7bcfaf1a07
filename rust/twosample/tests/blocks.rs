//! The public building blocks of the decision, against their definitions.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use twosample::ndarray::{Array1, Array2, ArrayView1};
use twosample::{permutation_quantile, u_alpha};

fn share(statistics: ArrayView1<f64>, chosen: impl Fn(f64) -> bool) -> f64 {
    statistics.iter().filter(|&&value| chosen(value)).count() as f64 / statistics.len() as f64
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_quantile_is_the_least_value_that_few_exceed(
        tied in prop::collection::vec(-20..20, 1..200),
        percent in 1..100,
    ) {
        let statistics = Array1::from(tied).mapv(f64::from);
        let alpha = f64::from(percent) / 100.0;
        let safe = |&cut: &f64| share(statistics.view(), |value| value > cut) <= alpha;
        let least = statistics.iter().copied().filter(safe).reduce(f64::min);
        prop_assert_eq!(permutation_quantile(statistics.view(), alpha).ok(), least);
    }

    #[test]
    fn the_corrected_level_is_the_largest_that_rejects_few(
        tied in prop::collection::vec(-50..50, 3 * 64),
        percent in 1..100,
    ) {
        let table = Array2::from_shape_vec((3, 64), tied).unwrap().mapv(f64::from);
        let (weights, alpha) = ([0.5, 0.25, 0.25], f64::from(percent) / 100.0);
        let scores = Array1::from_shape_fn(64, |b| {
            let score = |m| share(table.row(m), |value| value >= table[(m, b)]) / weights[m];
            (0..3).map(score).fold(f64::INFINITY, f64::min)
        });
        let safe = |&u: &f64| share(scores.view(), |score| score <= u) <= alpha;
        let largest = scores.iter().copied().filter(safe).fold(alpha, f64::max);
        prop_assert_eq!(u_alpha(table.view(), Some(&weights), alpha).unwrap(), largest);
    }
}

#[test]
fn bad_statistics_are_refused() {
    for (statistics, cause) in [(&[][..], "no statistics"), (&[1.0, f64::NAN], "finite")] {
        let error = permutation_quantile(statistics.into(), 0.05).unwrap_err();
        assert!(error.to_string().contains(cause));
    }
}
