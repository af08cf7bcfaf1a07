//! Columns freed of their units, their offsets and the names of their categories.
//!
//! All is fitted to [pooled rows](crate::data::PooledRows), which have no labels. [`Encoded`] holds
//! those rows themselves, and the [`Encoder`] that it gives treats any further rows alike.

mod bands;
mod cells;
mod coordinates;
mod derived;
mod encoded;
mod encoder;
mod grid;
mod partition;
mod relations;
pub(crate) mod rounding;
mod scores;
mod sorted;
pub(crate) mod transforms;
mod views;

pub(crate) use bands::Bands;
pub(crate) use cells::{CellMap, Resolution, hashed_cell, scrambled};
pub(crate) use coordinates::Coordinates;
pub(crate) use derived::{Derivation, Derived, Fitted};
pub(crate) use encoded::Encoded;
pub(crate) use encoder::{EncodedRows, Encoder};
pub(crate) use grid::Grid;
pub(crate) use partition::{Partition, Term, commonest};
pub(crate) use sorted::SortedColumn;
pub use views::Scaling;
pub(crate) use views::{View, Views};

/// What an error calls the memory that encoding takes.
const WHAT: &str = "the encoded columns";
