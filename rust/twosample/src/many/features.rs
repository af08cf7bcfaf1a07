//! The default family's view of each unit, as numbers that can be summed over any sample.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, aview1};
use rand::seq::index;

use super::pool::Pool;
use crate::encode::{Fitted, Views};
use crate::exec::{Branch, Run, memory};
use crate::kernels::{Grid, kernel_matrix};
use crate::linalg::sum_of;
use crate::tuning::many::{MOST_JOINT_PRODUCTS, MOST_PAIRED, MOST_PRODUCTS, RUNGS};
use crate::{Bandwidth, Kernel, Result, Scaling};

const WHAT: &str = "the features of the samples";
/// Features are summed so many at a time, which fill a line of the cache. So many rows are landmarks.
pub(super) const LANES: usize = 32;
/// Features are whole numbers, whose sums are exact in any order. This many steps make a deviation,
/// so they reach 32 deviations, and the sums of 65,536 units fit in 32 bits.
const STEPS: f64 = 1024.0;
/// Processor cycles to make one feature of one row.
const CYCLES: usize = 10;

/// Some features of each unit.
pub(super) type Strip = Vec<[i16; LANES]>;

/// Features that are judged together.
pub(super) struct Kind {
    pub name: &'static str,
    pub description: &'static str,
    /// The prior weights of the features as a whole, and of the one that differs most.
    pub weights: [f64; 2],
    pub strips: Vec<Strip>,
}

/// A kind's name, description and weights. Most weight goes to shifts in many columns at once,
/// which is all that the usual tests of many samples look for.
type Title = (&'static str, &'static str, [f64; 2]);

const RANKS: Title = ("Ranks", "the columns' ranks, categories and gaps", [40.0, 14.0]);
const MEANS: Title = ("Means", "the means", [12.0, 4.0]);
const WHITENED: Title =
    ("WhitenedMeans", "the means, given how the columns go together", [5.0, 1.0]);
const SPREADS: Title = ("Spreads", "the spreads", [4.0, 6.0]);
const MISFITS: Title =
    ("Residuals", "how far each column is from what the others suggest", [1.0, 3.0]);
const RADII: Title = ("Radius", "the distance from the centre", [0.0, 14.0]);
const PRODUCTS: Title = ("Dependence", "how two columns go together", [4.0, 5.0]);
const NEARNESS: Title = ("Landmarks", "a Gaussian kernel at some of the rows", [4.0, 1.5]);

/// The kinds that are worth summing over all the units.
pub(super) fn affordable(kinds: &[Kind]) -> &[Kind] {
    let cells = |kind: &Kind| kind.strips.len() * kind.strips[0].len() * LANES;
    match kinds {
        [others @ .., last] if last.name == PRODUCTS.0 && cells(last) > MOST_JOINT_PRODUCTS => {
            others
        }
        all => all,
    }
}

/// The kinds that these rows have, the products last. None of them sees a label.
pub(super) fn all(pool: &Pool, views: &Views, run: Run) -> Result<Vec<Kind>> {
    let derived = Fitted::new(views, run)?.derived;
    let of_lines = |title: Title, matrix: ArrayView2<f64>, power: i32| {
        kind(title, matrix.nrows(), pool, run, |line| {
            matrix.row(line).iter().map(|own| own.powi(power)).collect()
        })
    };
    let scores = within_strata(derived.scores.view(), pool, run)?;
    let residuals = within_strata(derived.departures.residuals.view(), pool, run)?;
    let numbers = scores.slice(ndarray::s![..derived.standardised.nrows(), ..]);
    let radii = [
        numbers.map_axis(ndarray::Axis(0), |own| own.dot(&own)).to_vec(),
        derived.departures.leverage.clone(),
    ];
    let pairs = pairs(&scores);

    let mut kinds = vec![
        of_lines(RANKS, scores.view(), 1)?,
        of_lines(MEANS, derived.standardised.view(), 1)?,
        of_lines(WHITENED, derived.departures.whitened.view(), 1)?,
        of_lines(SPREADS, numbers, 2)?,
        of_lines(MISFITS, residuals.view(), 2)?,
        kind(RADII, radii.len(), pool, run, |line| {
            radii[line].iter().map(|own| own.max(0.0).sqrt()).collect()
        })?,
    ];
    let points = views.scaled(Scaling::Ranks);
    let mut rng = run.branch(Branch::Landmarks).rng(0);
    let landmarks = index::sample(&mut rng, points.len(), LANES.min(points.len())).into_vec();
    let landmarks = Arc::new(points.select(&landmarks, run)?);
    let grid = Grid::new(&Kernel::Gaussian(Bandwidth::Grid), points, run)?;
    for rung in RUNGS {
        let nearness = kernel_matrix(&grid.kernels[rung], &landmarks, points, run)?;
        kinds.push(of_lines(NEARNESS, nearness.view(), 1)?);
    }
    kinds.push(kind(PRODUCTS, pairs.len(), pool, run, |line| {
        let [first, second] = pairs[line].map(|own| scores.row(own));
        (&first * &second).into_raw_vec_and_offset().0
    })?);
    kinds.retain(|own| !own.strips.is_empty());
    Ok(kinds)
}

/// Each line less its mean in each stratum, so that its square shows the spread there.
fn within_strata(lines: ArrayView2<f64>, pool: &Pool, run: Run) -> Result<Array2<f64>> {
    let mut centred = memory::matrix(WHAT, lines.dim(), run)?;
    centred.assign(&lines);
    for mut line in centred.rows_mut() {
        run.check()?;
        pool.centre(line.as_slice_mut().expect("it is contiguous"));
    }
    Ok(centred)
}

/// The scores that are multiplied: each two of the first, which are the numbers, as far as room allows.
fn pairs(scores: &Array2<f64>) -> Vec<[usize; 2]> {
    let count = scores.nrows().min(MOST_PAIRED).min((2 * MOST_PRODUCTS / scores.ncols()).isqrt());
    (0..count).flat_map(|second| (0..second).map(move |first| [first, second])).collect()
}

/// `line` gives one feature of every row.
fn kind(
    (name, description, weights): Title,
    count: usize,
    pool: &Pool,
    run: Run,
    line: impl Fn(usize) -> Vec<f64> + Sync,
) -> Result<Kind> {
    let strip = |index: usize| {
        let mut strip = memory::filled(WHAT, [0; LANES], pool.spans.len(), run)?;
        for (lane, feature) in (index * LANES..count).take(LANES).enumerate() {
            let mut values = line(feature);
            let size = aview1(&values).dot(&aview1(&values)) / values.len() as f64;
            pool.centre(&mut values);
            let values = pool.means(values);
            let variance = sum_of(&values, |own| own * own) / values.len() as f64;
            // What varies by rounding alone plays no part.
            let scale = if variance > size * 1e-20 { STEPS / variance.sqrt() } else { 0.0 };
            strip.iter_mut().zip(values).for_each(|(unit, own)| unit[lane] = (own * scale) as i16);
        }
        Ok(strip)
    };
    let cycles = (count * pool.rows.points.len() * CYCLES) as f64;
    Ok(Kind { name, description, weights, strips: run.map(count.div_ceil(LANES), cycles, strip)? })
}
