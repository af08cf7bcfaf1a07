//! The parts of a call that draw random numbers apart from the rest.

/// A name for a part's random streams.
#[derive(Clone, Copy)]
pub(crate) enum Branch {
    /// The rows on which a grid of bandwidths is measured.
    GridSample,
    /// The rows that larger groups give up.
    Thinning,
    /// The order given to a side that is compared with a series.
    Unordered,
    /// The start of the search for common factors.
    Factors,
    /// The centres of balls, and the order of points that tie.
    Neighbours,
    /// The rows on which correlations are measured.
    Correlations,
    /// The rows and the seeds of k-means.
    Clusters,
    /// The rows from which findings learn a direction.
    Learning,
    /// The rows on which a sketch's findings are refined.
    Evidence,
    /// The rows that samples give up, in a test of many.
    Shortening,
    /// The episodes on which a monitor's thresholds are set.
    Replays,
    /// The rows of a sketch's pilot, or those that a reference keeps.
    Pilot,
    /// What is fitted to that pilot.
    Landmarks,
    /// The dealing of a sketch's rows into blocks.
    Blocks,
    /// The signs of a regression's residuals.
    ResidualSigns,
    /// The shuffles of a regression's labels, one by one.
    LabelShuffles,
    /// The permutations of a regression's groups or pairs.
    UnitPermutations,
    /// One of the questions about two credal sets.
    Question(usize),
    /// The permutation test on the rows that a split kept.
    SplitTest,
}

impl Branch {
    /// These numbers are part of what a seed means. Branches of one test need different ones.
    pub(super) fn number(self) -> usize {
        match self {
            Self::Pilot | Self::ResidualSigns | Self::SplitTest => 0,
            Self::Landmarks | Self::LabelShuffles | Self::Thinning => 1,
            Self::Blocks | Self::UnitPermutations | Self::Unordered => 2,
            Self::Shortening => 65_527,
            Self::Replays => 65_528,
            Self::Learning => 65_529,
            Self::Evidence => 65_530,
            Self::Factors => 65_531,
            Self::Neighbours => 65_532,
            Self::Correlations => 65_533,
            Self::Clusters => 65_534,
            Self::GridSample => 65_535,
            Self::Question(index) => index,
        }
    }
}
