//! Every test of the crate, on made-up data. Run with `cargo run --release --example tour`.

use twosample::ndarray::{Array2, Axis, concatenate};
use twosample::{
    CredalSet, Hypothesis, Kernel, Method, Options, PointProcess, Regression, Sample,
    compare_credal_sets, compare_gram, compare_processes, compare_regressions, compare_samples,
};

/// Scattered points in the unit square, which differ with `key`.
fn scatter(rows: usize, key: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, 2), |(row, column)| {
        let cell = (key * 100_000 + row * 2 + column) as u64;
        (cell * cell % 1_000_003 * cell % 1_000_003) as f64 / 1_000_003.0
    })
}

fn main() -> twosample::Result<()> {
    let options = Options::default().seed(1);
    let show = |title: &str, result| println!("# {title}\n{result}\n");
    let (x, y) = (scatter(90, 1), scatter(60, 2).pow2());

    show("Samples", compare_samples(x.view(), y.view(), &options)?);

    let visits = Sample::new(x.view()).groups((0..90).map(|row| row / 3));
    show("Several rows per subject", compare_samples(visits, y.view(), &options)?);

    let (many, more) = (scatter(15_000, 3), scatter(20_000, 4) * 0.99);
    show("Many rows", compare_samples(many.view(), more.view(), &options)?);

    let matrix =
        twosample::gram(concatenate![Axis(0), x, y].view(), None, &Kernel::Linear, &options)?;
    let rows = Vec::from_iter(0..150);
    show("A kernel matrix", compare_gram(matrix.view(), &rows[..90], &rows[90..], &options)?);

    // The response is the first input plus noise, and on one side it is higher.
    let (low, high) =
        (&x.column(0) + &scatter(90, 5).column(0), &y.column(0) + &scatter(60, 6).column(0) + 0.2);
    let (a, b) = (Regression::new(x.view(), low.view())?, Regression::new(y.view(), high.view())?);
    show("Curves", compare_regressions(&a, &b, &options)?);

    let square = [(0.0, 1.0); 2];
    let (a, b) =
        (PointProcess::new(x.view(), &square, 3.0)?, PointProcess::new(y.view(), &square, 2.0)?);
    show("Events", compare_processes(&a, &b, &options)?);

    let (a, b) = (
        PointProcess::from_trials(x.view(), &[10; 9], &square)?,
        PointProcess::from_trials(y.view(), &[6; 10], &square)?,
    );
    show("Events in trials", compare_processes(&a, &b, &options)?);

    let (sample, shifted) = (scatter(80, 7), &x + 0.5);
    let sources = CredalSet::new([x.view(), y.view()]);
    show("A mixture", compare_credal_sets(&CredalSet::sample(sample.view()), &sources, &options)?);

    let within = options.hypothesis(Hypothesis::Inclusion).method(Method::SPLIT);
    let others = CredalSet::new([sample.view(), shifted.view()]);
    show("One set within another", compare_credal_sets(&others, &sources, &within)?);
    Ok(())
}
