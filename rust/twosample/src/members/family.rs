//! Every model's default members, with their prior weights.
//!
//! The weights and bandwidths are judged by `benches/calibration.py`. None of them bears on an
//! exact level. The other constants that bear on power are in [`crate::tuning`].

use super::balls::Balls;
use super::discriminant::Discriminant;
use super::kernel_grid::{KernelGrid, OnWholeGroups};
use super::radius::Radius;
use super::sets::{SetSearch, Sortings};
use super::worst_column::WorstColumn;
use super::{Aggregation, Family, OnRows, OnSketch, Rows, Scorer, Statistic};
use super::{clusters, dependence, extremes, gaps, levels, moments, segments};
use crate::design::Rule;
use crate::encode::Fitted;
use crate::exec::Run;
use crate::kernels::{KernelList, ListedKernel};
use crate::sketch::{BlockSums, Pilot};
use crate::{Bandwidth, Kernel, Result, Scaling};

/// Sees changes of shape and of dependence, outliers included.
const GAUSSIANS: KernelGrid = KernelGrid { kind: Kernel::Gaussian, scaling: Scaling::Within };
/// Sees them under heavy tails too, where a few rows would set a standard deviation. It keeps
/// the strata's means, since differences within pairs cannot show a change of spread.
const LAPLACIANS: KernelGrid = KernelGrid { kind: Kernel::Laplace, scaling: Scaling::Ranks };

/// The default family for samples, which depends on no column's unit. Each line has the weights of
/// its members, on rows and on a sketch. Those that apply to the data are scaled to sum to 1.
const SAMPLES: &[Entry] = &[
    Entry::on_rows(&GAUSSIANS, &[0.75, 1.0, 1.5, 1.5, 1.0, 1.0, 2.0, 12.0])
        .and_sketch(&GAUSSIANS, &[2.0, 3.0, 3.0, 16.0]),
    Entry::on_rows(&LAPLACIANS, &[1.0, 2.0, 1.5, 1.5, 1.0, 1.0, 2.0, 7.0])
        .and_sketch(&LAPLACIANS, &[2.0, 3.0, 3.0, 9.0]),
    Entry::on_rows(&OnWholeGroups(GAUSSIANS), &[0.25, 0.25, 0.25, 0.25, 0.5, 0.5, 2.0, 16.0]),
    Entry::on_sketch(&Discriminant { grid: GAUSSIANS, rungs: &[1, 2] }, &[3.0, 6.0]),
    Entry::always(&Radius, &[2.5]),
    Entry::always(&WorstColumn, &[4.0]),
    Entry::always(&moments::MEANS, &[7.0]),
    Entry::always(&moments::WHITENED_MEANS, &[4.5]),
    Entry::always(&moments::SPREADS, &[2.0]),
    Entry::always(&dependence::DEPENDENCE, &[7.5]),
    Entry::always(&clusters::CLUSTERS, &[24.0]),
    Entry::always(&gaps::GAPS, &[12.0]),
    Entry::always(&levels::CATEGORIES, &[15.0]),
    Entry::on_rows(&levels::VALUES, &[6.0]).and_sketch(&levels::VALUES, &[9.0]),
    Entry::on_rows(&extremes::EXTREMES, &[2.5]).and_sketch(&extremes::EXTREMES, &[9.0]),
    Entry::always(&extremes::RESIDUALS, &[3.0]),
    Entry::always(&segments::SEGMENTS, &[8.0]),
    Entry::on_rows(&Balls, &[4.0]),
];

/// For processes, the weight of the constant kernel, which compares the total rates as the binomial
/// test does, and that of the grid for the shapes. A change of rate is the commonest one.
const RATE_WEIGHT: f64 = 0.4;
const SHAPE_WEIGHT: f64 = 0.6;
/// The share that bursts then take from both.
pub(crate) const BURST_SHARE: f64 = 0.1;
/// For very many points, the finest Haar kernel has about two to this power of cells.
const FINEST_HAAR_LEVEL: u32 = 10;

/// For regression, the number of bandwidths, the narrowest as a share of the typical distance
/// between inputs, and the ratio of each to the last. They reach from local to nearly constant.
const REGRESSION_BANDWIDTHS: usize = 6;
const NARROWEST_REGRESSION_BANDWIDTH: f64 = 0.15;
const REGRESSION_BANDWIDTH_RATIO: f64 = 1.6;
/// Beside those Gaussians, a linear kernel compares the slopes.
pub(crate) const REGRESSION_KERNELS: usize = REGRESSION_BANDWIDTHS + 1;
/// Few rows can show only a simple difference, and the Gaussians then miss even one of slope. With
/// more rows they see it, and weight on the slopes only costs power against offsets and bumps. So
/// the linear kernel weighs `(SLOPE_ROWS / rows)²` within these bounds, beside 1 for each Gaussian.
const SLOPE_ROWS: f64 = 34.0;
const SLOPE_WEIGHTS: (f64, f64) = (0.125, 3.0);

/// For credal sets, the bandwidths as multiples of the median distance. A split keeps too few rows
/// for testing to pay for more than one.
pub(crate) const PROFILE_BANDWIDTHS: &[f64] = &[0.125, 0.25, 0.5, 1.0, 2.0];
pub(crate) const SPLIT_BANDWIDTHS: &[f64] = &[1.0];
/// The share of the weight that the categories take from the first, if there are any.
pub(crate) const CATEGORY_SHARE: f64 = 0.2;

type Weights = &'static [f64];

/// One line of the family for samples.
struct Entry {
    on_rows: Option<(&'static dyn OnRows, Weights)>,
    on_sketch: Option<(&'static dyn OnSketch, Weights)>,
}

impl Entry {
    const fn always(recipe: &'static (impl OnRows + OnSketch), weights: Weights) -> Self {
        Self::on_rows(recipe, weights).and_sketch(recipe, weights)
    }

    const fn on_rows(recipe: &'static impl OnRows, weights: Weights) -> Self {
        Self { on_rows: Some((recipe, weights)), on_sketch: None }
    }

    const fn on_sketch(recipe: &'static impl OnSketch, weights: Weights) -> Self {
        Self { on_rows: None, on_sketch: Some((recipe, weights)) }
    }

    const fn and_sketch(self, recipe: &'static impl OnSketch, weights: Weights) -> Self {
        Self { on_sketch: Some((recipe, weights)), ..self }
    }
}

/// The most members that the family for samples can have.
pub(crate) fn most_members() -> usize {
    let on_rows = |entry: &Entry| entry.on_rows.map_or(0, |(_, weights)| weights.len());
    let on_sketch = |entry: &Entry| entry.on_sketch.map_or(0, |(_, weights)| weights.len());
    SAMPLES.iter().map(|entry| on_rows(entry).max(on_sketch(entry))).sum()
}

fn normalised(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let weights: Vec<f64> = weights.collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// The statistics that apply, with their weights.
fn assembled<'a>(
    found: Vec<Option<Box<dyn Statistic + 'a>>>,
    weights: impl Iterator<Item = Weights>,
    rule: Rule,
) -> Family<'a> {
    let applying =
        found.into_iter().zip(weights).filter_map(|(own, weights)| Some((own?, weights)));
    let (statistics, weights): (Vec<_>, Vec<_>) = applying.unzip();
    let weights = normalised(weights.into_iter().flatten().copied());
    Family { statistics, weights, aggregation: Aggregation::harmonic(rule) }
}

/// The family for samples, on all their rows.
pub(crate) fn on_rows<'a>(rows: &Rows<'_, 'a>, rule: Rule, run: Run) -> Result<Family<'a>> {
    /// Processor cycles to fit them all, at the least.
    const CYCLES: f64 = 1e6;
    let recipes = Vec::from_iter(SAMPLES.iter().filter_map(|entry| entry.on_rows));
    // Side by side and from the last, which takes longest.
    let fit = |index: usize| recipes[recipes.len() - 1 - index].0.fit(rows, run.part(0.0));
    let mut found = run.map(recipes.len(), CYCLES, fit)?;
    found.reverse();
    Ok(assembled(found, recipes.iter().map(|&(_, weights)| weights), rule))
}

/// How its scans sort rows, for a reference: those of single columns and residuals, and the segments.
/// A reference counts values and categories itself.
pub(crate) fn sortings(fitted: &Fitted, run: Run) -> Result<[Sortings; 2]> {
    let find = |search: &SetSearch| (search.find)(fitted, Some(fitted.derived.rows()), run);
    let in_columns = [find(&gaps::GAPS)?, find(&extremes::EXTREMES)?, find(&extremes::RESIDUALS)?];
    Ok([in_columns.concat(), find(&segments::SEGMENTS)?])
}

/// The family for samples, on a sketch of them.
pub(crate) struct SketchFamily(Vec<(Scorer, Weights)>);

impl SketchFamily {
    pub fn plan(pilot: &mut Pilot, run: Run) -> Result<Self> {
        let recipes = SAMPLES.iter().filter_map(|entry| entry.on_sketch);
        let planned = recipes.map(|(recipe, weights)| Ok((recipe.plan(pilot, run)?, weights)));
        planned.collect::<Result<_>>().map(Self)
    }

    pub fn on(&self, sums: &BlockSums, rule: Rule, run: Run) -> Result<Family<'static>> {
        /// Processor cycles to factorise the landmarks' kernel matrices.
        const CYCLES: f64 = 1e7;
        let run = run.part(0.0);
        let found = run.map(self.0.len(), CYCLES, |index| self.0[index].0(sums, run))?;
        Ok(assembled(found, self.0.iter().map(|&(_, weights)| weights), rule))
    }
}

/// For processes whose points are few enough to visit every pair.
pub(crate) fn for_processes() -> KernelList {
    KernelList::from_iter([
        ListedKernel::new(Kernel::Haar { level: 0, domain: None }, Scaling::Raw, RATE_WEIGHT),
        ListedKernel::new(Kernel::Gaussian(Bandwidth::Grid), Scaling::Standardised, SHAPE_WEIGHT),
    ])
}

/// For processes with more points, since Haar kernels take linear time.
pub(crate) fn for_large_processes(dimensions: usize) -> Result<KernelList> {
    let (kernels, weights) =
        Kernel::nested_haar((FINEST_HAAR_LEVEL / dimensions as u32).max(1), None)?;
    KernelList::checked(&kernels, Some(&weights), None)
}

/// The bandwidths for a regression whose inputs' ranks typically lie this far apart.
pub(crate) fn regression_bandwidths(spread: f64) -> [f64; REGRESSION_BANDWIDTHS] {
    let narrowest = spread * NARROWEST_REGRESSION_BANDWIDTH;
    std::array::from_fn(|step| narrowest * REGRESSION_BANDWIDTH_RATIO.powi(step as i32))
}

/// For such a regression on so many pooled `rows`: the Gaussians, and then the linear kernel.
pub(crate) fn for_regressions(spread: f64, rows: usize) -> KernelList {
    let gaussians =
        regression_bandwidths(spread).map(|bandwidth| Kernel::Gaussian(bandwidth.into()));
    let kernels = gaussians.into_iter().chain([Kernel::Linear]);
    let of_slopes = (SLOPE_ROWS / rows as f64).powi(2).clamp(SLOPE_WEIGHTS.0, SLOPE_WEIGHTS.1);
    let weights = normalised(std::iter::repeat_n(1.0, REGRESSION_BANDWIDTHS).chain([of_slopes]));
    let listed = |(kernel, weight)| ListedKernel::new(kernel, Scaling::Ranks, weight);
    kernels.zip(weights).map(listed).collect()
}

/// Gaussian kernels of equal weight.
pub(crate) fn gaussians(bandwidths: &[f64], scaling: Scaling) -> KernelList {
    let weight = 1.0 / bandwidths.len() as f64;
    let listed =
        |&bandwidth: &f64| ListedKernel::new(Kernel::Gaussian(bandwidth.into()), scaling, weight);
    bandwidths.iter().map(listed).collect()
}
