//! Every model's default members, with their prior weights.
//!
//! The weights and bandwidths are judged by `benches/calibration.py`. None of them bears on an
//! exact level. The other constants that bear on power are in [`crate::tuning`].

use super::kernel_grid::KernelGrid;
use super::{Family, OnRows, OnSketch, Rows, Scorer};
use crate::exec::Run;
use crate::kernels::{KernelList, ListedKernel};
use crate::sketch::{BlockSums, Pilot};
use crate::{Bandwidth, Kernel, Result, Scaling};

/// Sees changes of shape and of dependence, outliers included.
const GAUSSIANS: KernelGrid = KernelGrid { kind: Kernel::Gaussian, scaling: Scaling::Standardised };
/// Sees them under heavy tails too, where a few rows would set a standard deviation.
const LAPLACIANS: KernelGrid = KernelGrid { kind: Kernel::Laplace, scaling: Scaling::Ranks };

/// The default family for samples, which depends on no column's unit.
pub(super) const SAMPLES: &[Entry] = &[
    Entry::always(&GAUSSIANS).sees_shifts(),
    Entry::always(&LAPLACIANS).sees_shifts(),
    Entry::in_sketches(&super::discriminant::Discriminant { grid: GAUSSIANS, rungs: &[1, 2] })
        .sees_shifts(),
    Entry::always(&super::radius::Radius),
    Entry::always(&super::worst_column::WorstColumn).sees_shifts(),
];

/// In more than [`FEW_COLUMNS`], shifts are the commonest change. So the members that see them best
/// weigh this much, beside 1 for the others.
const SHIFT_WEIGHT: f64 = 2.5;
const FEW_COLUMNS: usize = 2;

/// For processes, the weight of the constant kernel, which compares the total rates as the binomial
/// test does, and that of the grid for the shapes. A change of rate is the commonest one.
const RATE_WEIGHT: f64 = 0.4;
const SHAPE_WEIGHT: f64 = 0.6;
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

/// One line of the family for samples.
pub(super) struct Entry {
    pub on_rows: Option<&'static dyn OnRows>,
    pub on_sketch: &'static dyn OnSketch,
    /// Whether its last member, the widest if it has several, is good at seeing a shift.
    sees_shifts: bool,
}

impl Entry {
    const fn always(recipe: &'static (impl OnRows + OnSketch)) -> Self {
        Self { on_rows: Some(recipe), ..Self::in_sketches(recipe) }
    }

    const fn in_sketches(recipe: &'static impl OnSketch) -> Self {
        Self { on_rows: None, on_sketch: recipe, sees_shifts: false }
    }

    const fn sees_shifts(self) -> Self {
        Self { sees_shifts: true, ..self }
    }

    fn weights(&self, members: usize, columns: usize) -> impl Iterator<Item = f64> + use<> {
        let last = if self.sees_shifts && columns > FEW_COLUMNS { SHIFT_WEIGHT } else { 1.0 };
        std::iter::repeat_n(1.0, members - 1).chain([last])
    }
}

fn normalised(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let weights: Vec<f64> = weights.collect();
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

fn row_recipes() -> impl Iterator<Item = (&'static Entry, &'static dyn OnRows)> {
    SAMPLES.iter().filter_map(|entry| Some((entry, entry.on_rows?)))
}

/// The number of members that [`on_rows`] gives.
pub(crate) fn count_on_rows() -> usize {
    row_recipes().map(|(_, recipe)| recipe.count()).sum()
}

/// The family for samples, on all their rows.
pub(crate) fn on_rows<'a>(rows: &Rows<'_, 'a>, run: Run) -> Result<Family<'a>> {
    /// Processor cycles to fit them all, at the least.
    const CYCLES: f64 = 1e6;
    let recipes: Vec<_> = row_recipes().collect();
    let statistics =
        run.map(recipes.len(), CYCLES, |index| recipes[index].1.fit(rows, run.part(0.0)))?;
    let columns = rows.views.encoded().coordinates.len();
    let weights = recipes.iter().flat_map(|(entry, recipe)| entry.weights(recipe.count(), columns));
    Ok(Family { statistics, weights: normalised(weights) })
}

/// The family for samples, on a sketch of them.
pub(crate) struct SketchFamily {
    scorers: Vec<Scorer>,
    weights: Vec<f64>,
}

impl SketchFamily {
    pub fn count() -> usize {
        SAMPLES.iter().map(|entry| entry.on_sketch.count()).sum()
    }

    pub fn plan(pilot: &mut Pilot, run: Run) -> Result<Self> {
        let columns = pilot.views().encoded().coordinates.len();
        let weights =
            SAMPLES.iter().flat_map(|entry| entry.weights(entry.on_sketch.count(), columns));
        let scorers = SAMPLES.iter().map(|entry| entry.on_sketch.plan(pilot, run));
        Ok(Self { scorers: scorers.collect::<Result<_>>()?, weights: normalised(weights) })
    }

    pub fn on(&self, sums: &BlockSums, run: Run) -> Result<Family<'static>> {
        /// Processor cycles to factorise the landmarks' kernel matrices.
        const CYCLES: f64 = 1e7;
        let run = run.part(0.0);
        let statistics =
            run.map(self.scorers.len(), CYCLES, |index| self.scorers[index](sums, run))?;
        Ok(Family { statistics, weights: self.weights.clone() })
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
