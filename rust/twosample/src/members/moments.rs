//! Means and spreads, as the textbook tests compare them.

use ndarray::ArrayView2;

use super::measures::{Measure, Measured, Output};
use crate::Result;
use crate::engine::gaps::Pooling;

/// Student's t on each column. On few rows the ranks of thousands of columns tie, and it does not.
pub(super) const MEANS: Measured = Measured {
    name: "Means",
    description: "the mean of one column",
    find: |fitted, _| {
        let count = fitted.derived.standardised.nrows();
        Ok(vec![Measure::new(Pooling::Largest, count, |rows, output| {
            each_line(rows.standardised.view(), |value| value, output)
        })])
    },
    within_strata: false,
};

/// Hotelling's T², and each column's mean given the others. Where columns are closely correlated,
/// they see a shift that is slight beside each column's own spread.
pub(super) const WHITENED_MEANS: Measured = Measured {
    name: "WhitenedMeans",
    description: "the means, given how the columns go together",
    find: |fitted, _| {
        let count = fitted.derived.departures.residuals.nrows();
        if count == 0 {
            return Ok(Vec::new());
        }
        Ok(vec![
            Measure::new(Pooling::Total, count, |rows, output| {
                each_line(rows.departures.whitened.view(), |value| value, output)
            }),
            Measure::new(Pooling::Largest, count, |rows, output| {
                each_line(rows.departures.residuals.view(), |value| value, output)
            }),
        ])
    },
    within_strata: true,
};

/// Klotz's test on each column.
pub(super) const SPREADS: Measured = Measured {
    name: "Spreads",
    description: "the spread of one column",
    find: |fitted, _| {
        let count = fitted.derived.standardised.nrows();
        Ok(vec![Measure::new(Pooling::Largest, count, |rows, output| {
            each_line(rows.scores_of_numbers(), |score| score * score, output)
        })])
    },
    within_strata: true,
};

fn each_line(
    matrix: ArrayView2<f64>,
    function: impl Fn(f64) -> f64,
    output: &mut Output,
) -> Result<()> {
    for line in matrix.rows() {
        output.push(
            line.to_slice().expect("rows are contiguous").iter().map(|&value| function(value)),
        )?;
    }
    Ok(())
}
