//! What a test scores: one file for each kind of statistic, and the families that list them.
//!
//! To add a member to the default test of samples, write a file like `radius.rs`, declare it here
//! and list it in `family.rs`. `tests/conformance.rs` then runs it under every design.

mod column_maximum;
mod discriminant;
pub(crate) mod family;
mod kernel_grid;
mod kernel_sums;
mod radius;
mod recipe;
mod statistic;
mod worst_column;

pub(crate) use family::SketchFamily;
pub(crate) use kernel_sums::{KernelSums, RealMarks};
pub(crate) use recipe::{OnRows, OnSketch, Rows, Scorer};
pub(crate) use statistic::{Family, Member, Statistic};
