//! How a member of the default family is built, for each of the two ways to score samples.

use super::Statistic;
use crate::Result;
use crate::design::{Null, Units};
use crate::encode::{Fitted, Views};
use crate::exec::Run;
use crate::kernels::Summing;
use crate::sketch::{BlockSums, Pilot};

/// The pooled rows of a test that keeps them all. They have no labels.
pub(crate) struct Rows<'v, 'a> {
    /// Standardised and as ranks, and the same within any strata. Groups are cut down to the same
    /// sizes on both sides.
    pub views: &'v Views,
    /// For each of those views.
    fitted: Vec<Fitted<'v>>,
    pub null: Null<'a>,
    pub summing: Summing,
    /// All the rows and their groups, if some were cut down. Only kernels on rows that are not
    /// centred may look at these, since anything else would see the groups' sizes.
    pub uneven: Option<(&'v Views, &'a Units)>,
}

impl<'v, 'a> Rows<'v, 'a> {
    pub fn new(views: &'v Views, null: Null<'a>, summing: Summing, run: Run) -> Result<Self> {
        let fitted = views.each().map(|views| Fitted::new(views, run)).collect::<Result<_>>()?;
        Ok(Self { views, fitted, null, summing, uneven: None })
    }

    /// What was fitted to the rows as they are.
    pub fn into_fitted(mut self) -> Fitted<'v> {
        self.fitted.swap_remove(0)
    }

    pub fn len(&self) -> usize {
        self.fitted[0].derived.rows()
    }

    /// The rows as they are, and then if asked, and if there are strata, less their strata's means.
    pub fn fitted(&self, within_strata: bool) -> &[Fitted<'v>] {
        if within_strata { &self.fitted } else { &self.fitted[..1] }
    }
}

pub(crate) trait OnRows: Sync {
    /// `None` if it does not apply to these rows. It then takes no share of the level.
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>>;
}

/// Makes a statistic on the blocks of a finished sketch, if it applies to them.
pub(crate) type Scorer =
    Box<dyn Fn(&BlockSums, Run) -> Result<Option<Box<dyn Statistic>>> + Send + Sync>;

pub(crate) trait OnSketch: Sync {
    /// Tells the pilot which features to record of each row.
    fn plan(&self, pilot: &mut Pilot, run: Run) -> Result<Scorer>;
}
