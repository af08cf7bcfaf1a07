//! Scoring in linear time.
//!
//! Each row becomes about a thousand features, each side's rows are dealt at random into blocks, and
//! only the blocks' sums are kept and permuted (block permutation: Domingo-Enrich, Dwivedi and
//! Mackey, *Cheap permutation testing*). The level is exact, and sums merge across machines.

mod blocking;
mod blocks;
mod features;
mod ladder;
mod pilot;
mod recorder;
mod sums;

pub(crate) use blocking::Blocking;
pub(crate) use blocks::BlockSums;
pub(crate) use features::{ColumnCells, Features, Recorded, SlotSums, Tally};
pub(crate) use ladder::{LADDER_SIZE, Ladder, whitening};
pub(crate) use pilot::Pilot;
pub(crate) use recorder::Recorder;
pub use sums::Sketch;

/// What an error calls the memory that sums take.
const SUMS: &str = "the sums of a sketch";
