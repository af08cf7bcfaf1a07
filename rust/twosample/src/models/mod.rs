//! The data models. Each says which rows are pooled, what is scored and how the null is drawn, and
//! hands these to the driver.

mod credal;
mod precomputed;
mod processes;
mod regions;
mod regression;
pub(crate) mod samples;

pub use credal::{Alignment, CredalSet, align, compare_credal_sets};
pub use precomputed::compare_gram;
pub use processes::{PointProcess, compare_processes};
pub use regression::{Regression, compare_regressions};
pub use samples::{
    Chunk, Chunks, Side, SketchPlan, check_sample_sizes, compare_chunks, compare_samples,
    is_sketched,
};
