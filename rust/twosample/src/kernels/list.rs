//! Kernels as a caller or a default lists them, before they meet any rows.

use super::{Bandwidth, Domain, Kernel};
use crate::data::Takes;
use crate::decision::normalise_weights;
use crate::design::Rule;
use crate::encode::{View, Views};
use crate::engine::GRID_SIZE;
use crate::error::{LimitError, OptionError, ensure};
use crate::exec::{Run, memory};
use crate::{Result, Scaling, limits};

/// One entry of a list. It may be a grid, which stands for several kernels.
#[derive(Clone)]
pub(crate) struct ListedKernel {
    /// Without its scaling, which is the view's.
    pub kernel: Kernel,
    pub view: View,
    pub weight: f64,
}

impl ListedKernel {
    pub fn new(kernel: Kernel, scaling: Scaling, weight: f64) -> Self {
        let indicators = scaling != Scaling::Raw && !reads_codes(&kernel);
        Self { kernel, view: View { scaling, indicators }, weight }
    }

    /// The kernel on its view, where a column may have become several coordinates.
    pub fn on_coordinates(&self, views: &Views, run: Run) -> Result<Kernel> {
        let (Some(Bandwidth::PerColumn(each)), true) = (self.kernel.bandwidth(), self.is_scaled())
        else {
            return Ok(self.kernel.clone());
        };
        let coordinates = &views.seen_by(self.view.scaling).encoded().coordinates;
        check_bandwidths(each, coordinates.len())?;
        let owners = coordinates.owners(self.view, run)?;
        let spread =
            memory::collect("the kernels", owners.iter().map(|&column| each[column]), run)?;
        Ok(self.kernel.with_bandwidth(Bandwidth::PerColumn(spread)))
    }

    /// How a result names the kernel that this entry became on the coordinates.
    pub fn reported(&self, resolved: &Kernel) -> Kernel {
        let kernel = match self.kernel.bandwidth() {
            Some(Bandwidth::PerColumn(_)) => self.kernel.clone(),
            _ => resolved.clone(),
        };
        if self.is_scaled() { kernel.scaled(self.view.scaling) } else { kernel }
    }

    fn is_scaled(&self) -> bool {
        self.view.scaling != Scaling::Raw
    }

    pub(super) fn is_grid(&self) -> bool {
        self.kernel.bandwidth() == Some(&Bandwidth::Grid)
    }
}

/// Whether the kernel depends on one plain distance alone, which can count unequal codes as equally
/// far apart. Any other kernel needs a coordinate for each category.
fn reads_codes(kernel: &Kernel) -> bool {
    let radial = matches!(
        kernel,
        Kernel::Gaussian(_)
            | Kernel::Laplace(_)
            | Kernel::Matern { .. }
            | Kernel::InverseMultiquadric(_)
            | Kernel::Energy { .. }
    );
    radial && !matches!(kernel.bandwidth(), Some(Bandwidth::PerColumn(_)))
}

pub(super) fn check_bandwidths(each: &[f64], columns: usize) -> Result<()> {
    ensure!(each.len() == columns, OptionError::BandwidthCount { bandwidths: each.len(), columns });
    Ok(())
}

/// Kernels whose weights sum to 1.
#[derive(Clone)]
pub(crate) struct KernelList(Vec<ListedKernel>);

impl FromIterator<ListedKernel> for KernelList {
    fn from_iter<I: IntoIterator<Item = ListedKernel>>(kernels: I) -> Self {
        Self(kernels.into_iter().collect())
    }
}

impl KernelList {
    /// A caller's kernels. `scaling` is for those that carry none, and must agree with the rest.
    pub fn checked(
        kernels: &[Kernel],
        weights: Option<&[f64]>,
        scaling: Option<Scaling>,
    ) -> Result<Self> {
        ensure!(!kernels.is_empty(), OptionError::NoKernels);
        kernels.iter().try_for_each(Kernel::validate)?;
        let weights = normalise_weights(weights, kernels.len())?;
        memory::reserve_early::<f64>(
            "the kernels",
            kernels.iter().map(Kernel::numbers_held).sum(),
        )?;
        let listed = |(kernel, weight): (&Kernel, f64)| {
            Ok(ListedKernel::new(
                kernel.unscaled().clone(),
                agreed_scaling(kernel, scaling)?,
                weight,
            ))
        };
        let list = kernels.iter().zip(weights).map(listed).collect::<Result<Self>>()?;
        ensure!(
            list.len() <= limits::KERNELS,
            LimitError::Kernels { kernels: list.len(), limit: limits::KERNELS }
        );
        Ok(list)
    }

    pub fn kernels(&self) -> &[ListedKernel] {
        &self.0
    }

    /// The number of kernels once the grids are spelled out.
    pub fn len(&self) -> usize {
        self.0.iter().map(|listed| if listed.is_grid() { GRID_SIZE } else { 1 }).sum()
    }

    pub fn scalings(&self) -> Vec<Scaling> {
        self.0.iter().map(|listed| listed.view.scaling).collect()
    }

    /// The cells that all these kernels can use.
    pub fn takes(&self) -> Takes {
        if self.0.iter().all(ListedKernel::is_scaled) {
            Takes::Anything
        } else {
            Takes::FiniteNumbers
        }
    }

    /// Gives the window to each projection kernel on raw columns that has no domain of its own.
    pub fn on_window(mut self, window: &Domain) -> Self {
        for listed in self.0.iter_mut().filter(|listed| !listed.is_scaled()) {
            if let Kernel::Haar { domain, .. } | Kernel::Fourier { domain, .. } = &mut listed.kernel
            {
                domain.get_or_insert_with(|| window.clone());
            }
        }
        self
    }

    /// The same kernels on one set of coordinates, for a `test` that needs that.
    pub fn in_one_view(mut self, test: &str) -> Result<Self> {
        let scaling = self.0[0].view.scaling;
        ensure!(
            self.0.iter().all(|listed| listed.view.scaling == scaling),
            OptionError::MixedScalings { test: test.into() }
        );
        let indicators = self.0.iter().any(|listed| listed.view.indicators);
        self.0.iter_mut().for_each(|listed| listed.view.indicators = indicators);
        Ok(self)
    }

    /// Refuses too many rows before they are copied.
    pub fn check_rows(&self, rows: usize, rule: Rule) -> Result<()> {
        let has_features = |listed: &ListedKernel| {
            matches!(listed.kernel, Kernel::Linear | Kernel::Haar { .. } | Kernel::Fourier { .. })
        };
        if rows > limits::PAIRWISE_ROWS && self.0.iter().all(has_features) {
            return rule.count(rows, self.len(), f64::INFINITY).map(drop);
        }
        check_pairwise_rows(rows)
    }
}

fn agreed_scaling(kernel: &Kernel, asked: Option<Scaling>) -> Result<Scaling> {
    if let (Some(carried), Some(asked)) = (kernel.scaling(), asked) {
        ensure!(
            carried == asked,
            OptionError::ScalingConflict {
                kernel: kernel.unscaled().to_string(),
                asked: asked.name(),
                carried: carried.name()
            }
        );
    }
    Ok(kernel.scaling().or(asked).unwrap_or(Scaling::Raw))
}

pub(crate) fn check_pairwise_rows(rows: usize) -> Result<()> {
    ensure!(
        rows <= limits::PAIRWISE_ROWS,
        LimitError::PairwiseRows { rows, limit: limits::PAIRWISE_ROWS }
    );
    Ok(())
}
