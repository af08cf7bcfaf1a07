//! How far the second side's `y` lies above the first's at the same inputs, in any set of rows.
//!
//! That is the slope of what the inputs leave of `y` on what they leave of the label (Robinson's
//! estimate). Rows count only as far as both sides occur at their inputs.

use ndarray::ArrayView1;

use super::spans::Spans;
use crate::Result;
use crate::design::Design;
use crate::exec::{Run, memory};
use crate::models::regions::{Evidence, Terms, Weighed};
use crate::rules::Rowset;
use crate::tuning::regions::LEAST_ROWS_OF_A_SIDE;

const WHAT: &str = "the regions that differ";
/// Without noise, a variance would be 0. It stays above this share of what it is under the null.
const LEAST_VARIANCE: f64 = 1e-9;

#[derive(Clone)]
pub(super) struct Contrasts<'a> {
    residuals: Vec<f64>,
    /// The residuals, enlarged for what the fit took from them.
    errors: Vec<f64>,
    sides: &'a Sides,
}

/// What the design says of the rows.
pub(super) struct Sides {
    /// What the inputs leave of a label that is 1 on the second side and 0 on the first.
    labels: Vec<f64>,
    first: Vec<bool>,
    clusters: Spans,
}

impl Sides {
    /// From the residuals of a fit of the label.
    pub fn fitted(labels: impl Iterator<Item = f64>, design: &Design, run: Run) -> Result<Self> {
        Ok(Self {
            labels: memory::collect(WHAT, labels, run)?,
            first: design.first_rows(run)?,
            clusters: Spans::of_clusters(design, run)?,
        })
    }

    /// For inputs that have one law on both sides of each stratum.
    pub fn alike(design: &Design, run: Run) -> Result<Self> {
        let labels = design.rows_by_stratum(run)?.into_iter().flat_map(|[n1, n2]| {
            let second = n2 as f64 / (n1 + n2) as f64;
            std::iter::repeat_n(-second, n1).chain(std::iter::repeat_n(1.0 - second, n2))
        });
        Self::fitted(labels, design, run)
    }

    /// The rows of each side in a set.
    pub fn counts(&self, rows: &Rowset) -> [usize; 2] {
        let first = rows.iter().filter(|&row| self.first[row]).count();
        [first, rows.len() - first]
    }

    /// The slope of the values on the labels in a set, with an intercept. It is 0 if there is none.
    fn slope(&self, values: &[f64], rows: &Rowset) -> f64 {
        let mean = rows.iter().map(|row| self.labels[row]).sum::<f64>() / rows.len() as f64;
        let centred = rows.iter().map(|row| (self.labels[row] - mean, values[row]));
        let (products, squares) =
            centred.fold((0.0, 0.0), |(products, squares), (label, value)| {
                (products + label * value, squares + label * label)
            });
        if squares > 0.0 { products / squares } else { 0.0 }
    }
}

impl<'a> Contrasts<'a> {
    pub fn new(
        residuals: ArrayView1<f64>,
        errors: ArrayView1<f64>,
        sides: &'a Sides,
        run: Run,
    ) -> Result<Self> {
        let copy = |values: ArrayView1<f64>| memory::collect(WHAT, values.iter().copied(), run);
        Ok(Self { residuals: copy(residuals)?, errors: copy(errors)?, sides })
    }

    pub fn sides(&self) -> &Sides {
        self.sides
    }

    /// The mean gap between the curves.
    pub fn gap(&self, rows: &Rowset) -> f64 {
        self.sides.slope(&self.residuals, rows)
    }

    /// The variances of the sum of error times label, in a set and over all the rows, once a gap is
    /// taken from the set.
    fn variances(&self, rows: &Rowset, gap: f64) -> [f64; 2] {
        let (mut inside, mut overall) = (0.0, 0.0);
        for cluster in self.sides.clusters.each() {
            let (mut own, mut all) = (0.0, 0.0);
            for row in cluster {
                let (is_in, label) = (f64::from(rows.contains(row)), self.sides.labels[row]);
                let mark = (self.errors[row] - is_in * gap * label) * label;
                (own, all) = (own + is_in * mark, all + mark);
            }
            (inside, overall) = (inside + own * own, overall + all * all);
        }
        [inside, overall]
    }
}

impl Evidence for Contrasts<'_> {
    fn terms(&self, run: Run) -> Result<Terms> {
        let labels = &self.sides.labels;
        let marks = self.errors.iter().zip(labels).map(|(error, label)| (error * label).powi(2));
        let noise = marks.sum::<f64>() / labels.iter().map(|label| label * label).sum::<f64>();
        let term = |(residual, label): (&f64, &f64)| [residual * label, noise * label * label];
        let rows = memory::collect(WHAT, self.residuals.iter().zip(labels).map(term), run)?;
        Ok(Terms { rows, skew: 0.0, balanced: false })
    }

    /// The p-value is the normal tail that flipping the clusters' signs would give.
    fn weigh(&self, rows: &Rowset, run: Run) -> Result<Option<Weighed>> {
        run.check()?;
        let labels = &self.sides.labels;
        let surplus: f64 = rows.iter().map(|row| self.residuals[row] * labels[row]).sum();
        let has_both = self.sides.counts(rows).iter().all(|&count| count >= LEAST_ROWS_OF_A_SIDE);
        if !has_both || surplus.signum() * self.gap(rows) <= 0.0 {
            return Ok(None);
        }
        let [under_null, _] = self.variances(rows, 0.0);
        if under_null <= 0.0 {
            return Ok(None);
        }
        // A few rows can agree by chance, so they are taken to be no quieter than the rest.
        let [own, overall] = self.variances(rows, self.sides.slope(&self.errors, rows));
        let weight: f64 = rows.iter().map(|row| labels[row].powi(2)).sum();
        let share = weight / labels.iter().map(|label| label * label).sum::<f64>();
        let variance = own.max(share * overall).max(LEAST_VARIANCE * under_null);
        Ok(Some(Weighed {
            rises: surplus > 0.0,
            score: surplus * surplus / (2.0 * variance),
            pvalue: libm::erfc(surplus.abs() / (2.0 * under_null).sqrt()),
        }))
    }

    fn set_aside(&mut self, rows: Option<&Rowset>, run: Run) -> Result<()> {
        let all = Rowset::all(self.residuals.len(), run)?;
        let rows = rows.unwrap_or(&all);
        for values in [&mut self.residuals, &mut self.errors] {
            let gap = self.sides.slope(values, rows);
            rows.iter().for_each(|row| values[row] -= gap * self.sides.labels[row]);
        }
        Ok(())
    }
}
