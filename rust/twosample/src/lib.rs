#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]
#![warn(missing_docs)]

mod choices;
mod decision;
mod engine;
mod error;
mod kernels;
pub mod limits;
mod linalg;
mod marks;
mod memory;
mod models;
mod options;
mod order;
mod pool;
mod report;
mod result;
mod run;
mod simd;

pub use choices::{Hypothesis, Method, Resamples};
pub use decision::{permutation_quantile, u_alpha};
pub use error::{CallbackError, Error, Result};
pub use kernels::{Bandwidth, CustomKernel, Density, Domain, Kernel, gram};
pub use models::{
    Alignment, CredalSet, PointProcess, Regression, align, compare_credal_sets, compare_gram,
    compare_processes, compare_regressions, compare_samples,
};
pub use models::{
    Estimate, Side, Sketch, SketchPlan, check_sample_sizes, is_sketched, mmd, witness,
};
pub use ndarray;
pub use options::Options;
pub use pool::Sample;
pub use result::{ColumnResult, Component, KernelResult, Mixtures, Scaling, TestResult};
pub use simd::SimdLevel;
