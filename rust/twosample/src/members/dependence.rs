//! How the columns of numbers go together: two at a time, and all at once.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, Zip};

use super::drawn::some_of;
use super::measures::{Measure, Measured};
use crate::Result;
use crate::encode::{Derived, Fitted};
use crate::engine::gaps::Pooling;
use crate::exec::{Branch, Run, memory};
use crate::linalg::{map_entries, product};
use crate::tuning::dependence::{CORRELATED_ROWS, MOST_COLUMNS, PAIRS};

const WHAT: &str = "the pairs of columns";

pub(super) const DEPENDENCE: Measured = Measured {
    name: "Dependence",
    description: "how the columns go together",
    find,
    within_strata: true,
};

#[derive(Clone, Copy)]
struct Pair {
    columns: [usize; 2],
    correlation: f64,
}

fn find(fitted: &Fitted, run: Run) -> Result<Vec<Measure>> {
    if fitted.derived.standardised.nrows() < 2 {
        return Ok(Vec::new());
    }
    // Rows that lie farther from the pooled relations on one side, as when those are weaker there.
    let leverage = Measure::new(Pooling::Largest, 1, |rows, output| {
        output.push(rows.departures.leverage.iter().map(|leverage| leverage.ln_1p()))
    });
    let pairs: Arc<[Pair]> = pairs(&fitted.derived, run)?.into();
    let bell_means = fitted.derived.scores_of_numbers().map_axis(Axis(1), |scores| {
        scores.iter().map(|&score| bell(score)).sum::<f64>() / scores.len() as f64
    });
    Ok(vec![
        leverage,
        pattern(pairs.clone()),
        products(pairs.clone(), |rows| rows.scores_of_numbers().to_owned()),
        // Columns that are far out together, whatever their signs.
        products(pairs, move |rows| {
            rows.scores_of_numbers().mapv(bell) - bell_means.view().insert_axis(Axis(1))
        }),
    ])
}

/// Like a normal score's square upside down, but bounded.
fn bell(score: f64) -> f64 {
    (1.0 + score * score / 4.0).powi(-2)
}

/// The largest gap in the product of any pair's `factors`.
fn products(
    pairs: Arc<[Pair]>,
    factors: impl Fn(&Derived) -> Array2<f64> + Send + Sync + 'static,
) -> Measure {
    Measure::new(Pooling::Largest, pairs.len(), move |rows, output| {
        if pairs.is_empty() {
            return Ok(());
        }
        let factors = factors(rows);
        pairs.iter().try_for_each(|pair| {
            let [x, y] =
                pair.columns.map(|k| factors.row(k).to_slice().expect("rows are contiguous"));
            output.push(x.iter().zip(y).map(|(x, y)| x * y))
        })
    })
}

/// All the products, each weighted by its pooled correlation. It sees that pattern grow or fade.
fn pattern(pairs: Arc<[Pair]>) -> Measure {
    Measure::new(Pooling::Largest, 1, move |rows, output| {
        let mut sums = Array1::<f64>::zeros(rows.rows());
        for &Pair { columns: [j, k], correlation } in &*pairs {
            let each = Zip::from(&mut sums).and(rows.scores.row(j)).and(rows.scores.row(k));
            each.for_each(|sum, x, y| *sum += correlation * x * y);
        }
        output.push(sums / (pairs.len().max(1) as f64))
    })
}

/// Every pair of columns, or if those are too many, the most correlated.
fn pairs(rows: &Derived, run: Run) -> Result<Vec<Pair>> {
    let scores = rows.scores_of_numbers();
    let columns = scores.nrows();
    if columns > MOST_COLUMNS {
        return Ok(Vec::new());
    }
    let some = some_of(scores, CORRELATED_ROWS, run.branch(Branch::Correlations))?;
    let sums = product(some.view(), some.t(), run)?;
    // In float32, so that correlations which are equal but for rounding stand or fall together.
    let correlations =
        map_entries(&sums, |sum| f64::from((sum / some.ncols() as f64) as f32), run)?;
    let all = || {
        let each = (0..columns).flat_map(|j| (0..j).map(move |k| [j, k]));
        each.map(|columns| Pair { columns, correlation: correlations[columns] })
    };

    let mut strengths = memory::collect(WHAT, all().map(|pair| pair.correlation.abs()), run)?;
    let most = PAIRS.max(columns);
    let strongest_left_out = match strengths.len() > most {
        true => *strengths.select_nth_unstable_by(most, |a, b| b.total_cmp(a)).1,
        false => f64::NEG_INFINITY,
    };
    memory::collect(WHAT, all().filter(|pair| pair.correlation.abs() > strongest_left_out), run)
}
