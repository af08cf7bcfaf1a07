//! Kernels: what callers name, and how each becomes something that the engine can sum.

mod bandwidth;
mod custom;
mod defaults;
mod definition;
mod display;
mod family;
mod formula;
mod gram;
mod grid;
mod low_rank;
mod projection;

pub(crate) use custom::Submatrix;
pub(crate) use defaults::{DEFAULT_KERNELS, default_members, weighted_family};
pub(crate) use definition::check_box;
pub use definition::{Bandwidth, CustomKernel, Density, Domain, Kernel};
pub(crate) use family::{Member, Request, Space, check_pairwise_rows};
pub(crate) use formula::Formulas;
pub(crate) use gram::evaluate;
pub use gram::gram;
pub(crate) use grid::Grid;
pub(crate) use low_rank::gaussian_features;

use crate::Result;
use crate::error::ensure;

/// Checks a kernel's values, or sums of them.
pub(crate) fn check_finite(kernel: &Kernel, values: &[f64]) -> Result<()> {
    ensure!(
        values.iter().fold(true, |finite, value| finite & value.is_finite()),
        InvalidData,
        "the kernel {kernel} is not finite on these data (it overflows or gives NaN); \
         rescale the data or choose another kernel"
    );
    Ok(())
}
