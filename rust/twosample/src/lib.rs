#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]
#![warn(missing_docs)]

// Each module uses only those above it.

mod error;
pub mod limits;
mod tuning;

mod choices;
mod words;

mod exec;

mod linalg;
mod order;

mod data;

mod design;
mod encode;

mod rules;

mod engine;

mod decision;

mod kernels;

mod result;

mod options;
mod sketch;

mod members;

mod driver;
mod estimates;
mod findings;

mod models;

mod reference;

mod many;
mod monitor;

pub use choices::{Hypothesis, Method};
pub use data::{Measure, Sample, Unit};
pub use decision::{permutation_quantile, u_alpha};
pub use design::Resamples;
pub use encode::Scaling;
pub use error::{CallbackError, DataError, Error, FileError, LimitError, OptionError, Result};
pub use estimates::{Estimate, gram, gram_of_samples, mmd, witness};
pub use exec::SimdLevel;
pub use kernels::{Bandwidth, CustomKernel, Density, Domain, Kernel};
pub use many::{ErrorRate, ManyResult, Overview, SampleRow, check_sample_count, compare_many};
pub use models::{
    Alignment, Chunk, Chunks, CredalSet, PointProcess, Regression, Side, SketchPlan, align,
    check_sample_sizes, compare_chunks, compare_credal_sets, compare_gram, compare_processes,
    compare_regressions, compare_samples, is_sketched,
};
pub use monitor::{Alarm, Monitor};
pub use ndarray;
pub use options::Options;
pub use reference::{Column, Origin, Reference};
pub use result::{
    Axis, Chart, ColumnResult, Component, Finding, FindingKind, KernelResult, Mixtures, Selector,
    TestResult,
};
pub use sketch::Sketch;
