//! The two fits of the wild bootstrap: of `y` to the inputs, and of the label to the inputs.

use ndarray::{Array1, ArrayView1, Axis};

use super::Curves;
use super::dictionary::Dictionary;
use super::missed::Leftovers;
use super::penalties::Target;
use super::smoother::Smoother;
use super::spans::Spans;
use crate::Result;
use crate::encode::transforms;
use crate::exec::Run;
use crate::tuning::missed::SEARCHES;
use crate::tuning::wild::{CHANCE_ROWS, LEAST_NOISE, UNEXPLAINED, UNEXPLAINED_LEFT_OUT};

/// A smoother, and what it leaves unexplained.
pub(super) struct Fit {
    pub smoother: Smoother,
    pub residuals: Array1<f64>,
}

impl Fit {
    fn new(smoother: Smoother, values: ArrayView1<f64>, run: Run) -> Result<Self> {
        Ok(Self { residuals: smoother.residuals(values, run)?, smoother })
    }

    /// A fit of each of the `targets`, when all rows are taken to be equally noisy.
    fn of_each<const N: usize>(
        targets: [Target; N],
        dictionary: &Dictionary,
        run: Run,
    ) -> Result<[Self; N]> {
        let smoothers = dictionary.smoothers(&targets, run)?.into_iter().zip(targets);
        let fits = smoothers.map(|(smoother, target)| Self::new(smoother, target.values, run));
        let fits = fits.collect::<Result<Vec<_>>>()?;
        Ok(fits.try_into().ok().expect("each target has a fit"))
    }

    /// The variances of its blocks, which are all that a further fit needs.
    fn into_variances(self) -> Vec<f64> {
        self.smoother.variances
    }
}

pub(super) struct Fits {
    pub y: Fit,
    /// Its residuals are in the `label_unit`.
    pub label: Fit,
    /// The gap between the two sides' labels. With equal designs, their residuals are then the marks
    /// `1 / n1` and `-1 / n2` of the MMD.
    pub label_unit: f64,
}

impl Fits {
    pub fn new(curves: &Curves, run: Run) -> Result<Self> {
        let (y, first) = (curves.y.view(), curves.design.first_rows(run)?);
        let labels: Array1<f64> = first.iter().map(|&first| f64::from(first)).collect();
        let units = Spans::of_units(&curves.design, run)?;
        let mut dictionary = curves.dictionary(run)?;
        let targets = [y, labels.view()].map(Target::new);
        let [mut rough, mut label] = Fit::of_each(targets, &dictionary, run)?;

        let region = first_sides_region(&labels, &label, run)?;
        for _ in 0..SEARCHES {
            let leftovers = Leftovers {
                curves,
                first: &first,
                units: &units,
                smoother: &rough.smoother,
                residuals: rough.residuals.view(),
                label_residuals: label.residuals.view(),
            };
            if !leftovers.mend(&mut dictionary, run)? {
                break;
            }
            let earlier = [rough, label].map(Fit::into_variances);
            let again = [0, 1].map(|k| targets[k].after(&earlier[k]));
            [rough, label] = Fit::of_each(again, &dictionary, run)?;
        }

        // Where the inputs help to tell the sides apart, a jump of the curve at their border would pass
        // for a difference, and both smoothers would blur it alike. So let the curve jump there.
        if let Some(region) = region {
            if region == labels {
                // The inputs do not overlap, so there is nowhere to compare the curves.
                label.residuals.fill(0.0);
            }
            dictionary.extend(vec![(region - 0.5).insert_axis(Axis(1))], run)?;
            let earlier = rough.into_variances();
            [rough] = Fit::of_each([targets[0].after(&earlier)], &dictionary, run)?;
        }
        let n1 = first.iter().filter(|&&first| first).count();
        let label_unit = y.len() as f64 / (n1 * (y.len() - n1)) as f64;
        label.residuals *= label_unit;

        let noise = noise_by_side(rough.residuals.view(), &first, &units);
        let earlier = rough.into_variances();
        let smoother = dictionary.weighted(noise, run)?.tune(targets[0].after(&earlier), run)?;
        Ok(Self { y: Fit::new(smoother, y, run)?, label, label_unit })
    }

    /// The observed marks.
    pub fn marks(&self) -> Array1<f64> {
        &self.y.residuals * &self.label.residuals
    }
}

/// 1 where the first side is the likelier and 0 elsewhere, if the inputs tell the sides apart.
fn first_sides_region(labels: &Array1<f64>, fit: &Fit, run: Run) -> Result<Option<Array1<f64>>> {
    let mut within_strata = labels.clone();
    fit.smoother.levels.subtract(within_strata.view_mut(), run)?;
    let unexplained = |residuals: &Array1<f64>| residuals.var(0.0) / within_strata.var(0.0);
    let beyond_chance = (-CHANCE_ROWS / labels.len() as f64).exp().min(UNEXPLAINED_LEFT_OUT);
    let told_apart = unexplained(&fit.residuals) < UNEXPLAINED
        && unexplained(&fit.smoother.left_out(&fit.residuals, run)?) < beyond_chance;
    Ok(told_apart.then(|| likelier_half(labels - &fit.residuals)))
}

/// 1 where a chance lies in the upper half of their range, and 0 elsewhere.
fn likelier_half(chances: Array1<f64>) -> Array1<f64> {
    let (low, high) = transforms::range(chances.as_slice().expect("it is contiguous"));
    chances.mapv(|chance| f64::from(chance > (low + high) / 2.0))
}

/// The noise of each row's side, as a share of the pooled noise.
///
/// It is measured on the units' means, and about the pooled curve. About their own mean, a few noisy
/// groups that agree by chance would look precise, and would pull the curve towards them.
fn noise_by_side(residuals: ArrayView1<f64>, first: &[bool], units: &Spans) -> Array1<f64> {
    let squares = units.means(residuals).pow2();
    let overall = (squares.sum() / squares.len() as f64).max(f64::MIN_POSITIVE);
    let of_side = |side: bool| {
        let own = squares.iter().zip(units.each()).filter(|(_, rows)| first[rows.start] == side);
        let own: Array1<f64> = own.map(|(&square, _)| square).collect();
        (own.sum() / own.len() as f64 / overall).sqrt().max(LEAST_NOISE)
    };
    let noise = [false, true].map(of_side);
    first.iter().map(|&first| noise[usize::from(first)]).collect()
}
