//! What a test scores: one file for each kind of statistic, and the families that list them.
//!
//! To add a member to the default test of samples, write a file like `moments.rs` for the means of
//! features, or like `gaps.rs` for sets of rows. Declare it here, and list it in `family.rs`.
//! `tests/conformance.rs` then runs it under every design.

mod balls;
mod bounded;
mod bursts;
mod clusters;
mod column_maximum;
mod dependence;
mod discriminant;
mod drawn;
mod extremes;
pub(crate) mod family;
mod gaps;
mod kernel_grid;
mod kernel_sums;
mod levels;
mod measures;
mod moments;
mod radius;
mod recipe;
mod segments;
mod sets;
mod statistic;
mod worst_column;

pub(crate) use bounded::Bounded;
pub(crate) use bursts::bursts;
pub(crate) use family::SketchFamily;
pub(crate) use kernel_sums::{KernelSums, RealMarks};
pub(crate) use recipe::{OnRows, OnSketch, Rows, Scorer};
pub(crate) use sets::Sorting;
pub(crate) use statistic::{Aggregation, Family, Member, Statistic};
