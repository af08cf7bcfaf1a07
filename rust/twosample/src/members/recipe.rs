//! How a member of the default family is built, for each of the two ways to score samples.

use super::Statistic;
use crate::Result;
use crate::design::Units;
use crate::encode::Views;
use crate::exec::Run;
use crate::kernels::Summing;
use crate::sketch::{BlockSums, Pilot};

/// The pooled rows of a test that keeps them all. They have no labels.
pub(crate) struct Rows<'v, 'a> {
    /// Standardised and as ranks, and the same within any strata.
    pub views: &'v Views,
    pub units: &'a Units,
    /// The units that each stratum has on each side, which is all that the null keeps fixed.
    pub strata: &'v [[usize; 2]],
    pub summing: Summing,
}

pub(crate) trait OnRows: Sync {
    /// The number of members, which the resampling is planned for before any is fitted.
    fn count(&self) -> usize {
        1
    }

    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Box<dyn Statistic + 'a>>;
}

/// Makes a statistic on the blocks of a finished sketch.
pub(crate) type Scorer = Box<dyn Fn(&BlockSums, Run) -> Result<Box<dyn Statistic>> + Send + Sync>;

pub(crate) trait OnSketch: Sync {
    /// The number of members.
    fn count(&self) -> usize {
        1
    }

    /// Tells the pilot which features to record of each row.
    fn plan(&self, pilot: &mut Pilot, run: Run) -> Result<Scorer>;
}
