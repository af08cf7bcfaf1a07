//! Two samples with the same means and spreads, whose columns are related in only one of them.
//!
//! Run with `cargo run --release --example quickstart`.

use twosample::ndarray::Array2;
use twosample::{Options, compare_samples};

fn main() -> twosample::Result<()> {
    let wave = |row: usize, speed: f64| (row as f64 * speed).sin();
    let unrelated = Array2::from_shape_fn((200, 2), |(row, column)| wave(row, [1.0, 2.7][column]));
    let related = Array2::from_shape_fn((150, 2), |(row, _)| wave(row, 1.9));

    let result = compare_samples(unrelated.view(), related.view(), &Options::default().seed(1))?;
    println!("{result}");
    Ok(())
}
