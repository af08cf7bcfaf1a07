//! Products of two inputs, which matter where the sides' inputs are differently correlated.

use ndarray::{Array1, Array2, ArrayView1, Axis, ShapeBuilder};

use super::{Block, Leftovers, noise_variance, threshold};
use crate::Result;
use crate::exec::{Run, memory};
use crate::linalg::{map_entries, product};
use crate::tuning::missed::{JOINT_SCORE, MOST_MULTIPLIED_INPUTS, MOST_PRODUCTS};

const WHAT: &str = "the products of inputs";

/// Two inputs.
type Pair = (usize, usize);

/// A block of the products that stand out one by one, and a block of the best if all do together.
///
/// A product counts if it goes with `y` or with the label (double selection), since a weak tie to
/// one is enough to bias the test when the tie to the other is strong.
pub(super) fn find(leftovers: &Leftovers, run: Run) -> Result<Vec<Block>> {
    let inputs = &leftovers.curves.inputs.standardised;
    if !(2..=MOST_MULTIPLIED_INPUTS).contains(&inputs.ncols()) {
        return Ok(Vec::new());
    }
    let weights = leftovers.weights();
    let norms = cross_sums(&map_entries(inputs, |x| x * x, run)?, &weights, run)?;
    let pairs = (0..inputs.ncols()).flat_map(|j| (0..j).map(move |k| (j, k)));
    let pairs: Vec<Pair> = pairs.filter(|&pair| norms[pair] > 0.0).collect();

    let squared_scores = |residuals: ArrayView1<f64>| -> Result<Array1<f64>> {
        let sums = cross_sums(inputs, &(&residuals * &weights), run)?;
        let noise = noise_variance(residuals, &weights).max(f64::MIN_POSITIVE);
        Ok(pairs.iter().map(|&pair| sums[pair].powi(2) / norms[pair] / noise).collect())
    };
    let of_y = squared_scores(leftovers.residuals)?;
    let of_label = squared_scores(leftovers.label_residuals)?;
    let score = |place: usize| of_y[place].max(of_label[place]);
    let mut best = Vec::from_iter(0..pairs.len());
    best.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
    best.truncate(MOST_PRODUCTS);

    let singly = best.partition_point(|&place| score(place) > threshold(pairs.len()));
    let count = pairs.len() as f64;
    let rest = of_y.sum() - best[..singly].iter().map(|&place| of_y[place]).sum::<f64>();
    let jointly = if rest > count + JOINT_SCORE * (2.0 * count).sqrt() { best.len() } else { 0 };
    let chosen = [&best[..singly], &best[singly..jointly.max(singly)]];
    let blocks = chosen.into_iter().filter(|places| !places.is_empty());
    blocks.map(|places| block(inputs, places.iter().map(|&place| pairs[place]), run)).collect()
}

/// For each two columns, the weighted sum of their product.
fn cross_sums(columns: &Array2<f64>, weights: &Array1<f64>, run: Run) -> Result<Array2<f64>> {
    memory::reserve::<f64>(WHAT, columns.len(), run)?;
    let weighted = columns * &weights.view().insert_axis(Axis(1));
    product(weighted.t(), columns.view(), run)
}

fn block(
    inputs: &Array2<f64>,
    pairs: impl ExactSizeIterator<Item = Pair>,
    run: Run,
) -> Result<Block> {
    let mut block = memory::matrix(WHAT, (inputs.nrows(), pairs.len()).f(), run)?;
    for (mut column, (j, k)) in block.columns_mut().into_iter().zip(pairs) {
        run.check()?;
        column.assign(&(&inputs.column(j) * &inputs.column(k)));
    }
    Ok(block)
}
