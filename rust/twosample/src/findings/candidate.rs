//! A set of rows that may become a finding.

use super::{Rating, Table};
use crate::design::Sums;
use crate::exec::Run;
use crate::rules::{Condition, Rowset, Rule};
use crate::tuning::findings::SEARCH_SHARE;
use crate::{FindingKind, Result};

/// What a candidate says, beyond its rule's first condition.
#[derive(Clone, PartialEq)]
pub(super) enum Topic {
    Missing,
    Category,
    RareCategories,
    Value,
    OffGrid,
    Extremes,
    Shift {
        rises: bool,
    },
    Spread {
        widens: bool,
    },
    Interval,
    /// The first condition is one of several, all alike.
    Segment,
    /// A column departs from what others suggest.
    Misfit,
    /// That of two columns, on each side.
    Correlation([f64; 2]),
    /// The foremost columns, each with whether it is higher in the set, and how many more take part.
    JointShift(Vec<(usize, bool)>, usize),
    Cluster(Vec<(usize, bool)>, usize),
    JointSpread {
        widens: bool,
    },
}

impl Topic {
    /// Whether it is about the cells of one column that hold no usual value.
    pub fn is_odd_cells(&self) -> bool {
        matches!(self, Self::Missing | Self::Value | Self::OffGrid | Self::Extremes)
    }

    pub fn is_joint(&self) -> bool {
        matches!(self, Self::JointShift(..) | Self::JointSpread { .. } | Self::Cluster(..))
    }

    /// What its evidence counts for. Of two ways to say one thing, the simpler should win.
    fn plainness(&self) -> f64 {
        match self {
            Self::Missing | Self::Category | Self::Value | Self::Cluster(..) => 1.15,
            Self::Extremes => 1.05,
            Self::Shift { .. } | Self::Spread { .. } | Self::RareCategories => 1.0,
            Self::Correlation(_) => 0.9,
            Self::Segment | Self::Misfit => 0.85,
            Self::Interval => 0.75,
            Self::JointShift(..) | Self::JointSpread { .. } => 0.55,
            // It shows that values were changed, but not how.
            Self::OffGrid => 0.4,
        }
    }
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub topic: Topic,
    pub rule: Rule,
    pub rows: Rowset,
    /// The set's prior weight among all that are searched, or 0 if it was learned from the labels.
    pub weight: f64,
    /// About `-log p`, before any adjustment.
    pub evidence: f64,
    /// What adjusting for the search takes from that.
    pub cost: f64,
    /// An adjusted p-value that came with it: that of a member's lead, or of rows held out.
    pub bound: f64,
    /// Scores whose means show the difference better than the set does, with their prior weight,
    /// which is 0 if they were learned.
    pub moment: Option<(Vec<f64>, f64)>,
    /// Of a misfit's columns, the one that is said to be wrong.
    pub blamed: usize,
    /// The other columns in which it shows alike, and those in which a shift goes the other way.
    pub echoes: [Vec<usize>; 2],
}

impl Candidate {
    /// `weight` is the set's among those of its own search.
    pub fn new(topic: Topic, rule: Rule, weight: f64, table: &Table, run: Run) -> Result<Self> {
        let rows = rule.rows(table.encoded(), run)?;
        Self::of_rows(topic, rule, rows, (weight, table.sides.whole), table, run)
    }

    /// The same for rows that are known, and are compared with others that `whole` holds.
    pub fn of_rows(
        topic: Topic,
        rule: Rule,
        rows: Rowset,
        (weight, whole): (f64, Sums),
        table: &Table,
        run: Run,
    ) -> Result<Self> {
        let (weight, evidence) = (weight * SEARCH_SHARE, table.sides.surprise(&rows, whole, run)?);
        let (cost, echoes) = (-weight.ln(), Default::default());
        Ok(Self {
            topic,
            rule,
            rows,
            weight,
            evidence,
            cost,
            bound: 1.0,
            moment: None,
            blamed: 0,
            echoes,
        })
    }

    /// Lets it rest on the means of `scores` too, which have this `weight` in their own search.
    pub fn with_moment(
        self,
        scores: Vec<f64>,
        weight: f64,
        table: &Table,
        run: Run,
    ) -> Result<Self> {
        let weight = weight * SEARCH_SHARE;
        let evidence = table.sides.surprise_of_means(&scores, run)?;
        Ok(Self { moment: Some((scores, weight)), ..self.or_evidence(evidence, -weight.ln()) })
    }

    /// Takes this evidence in place of its own, if more of it is left once adjusted.
    pub fn or_evidence(self, evidence: f64, cost: f64) -> Self {
        if evidence - cost > self.net() { Self { evidence, cost, ..self } } else { self }
    }

    /// With the p-value of this `rating`. It ranks by how unusual it is, and by how much it explains.
    pub fn rated(self, rating: Rating) -> Self {
        // Its own evidence is the cap, as that allows for gaps, which make any set of values seem rarer.
        let evidence = (rating.evidence * self.evidence).sqrt().min(self.evidence);
        let bound = rating.pvalue;
        Self { evidence, bound, cost: -SEARCH_SHARE.ln(), weight: 0.0, moment: None, ..self }
    }

    pub fn net(&self) -> f64 {
        self.evidence - self.cost
    }

    /// How telling it is, when this share of its evidence is `left`.
    pub fn merit(&self, left: f64) -> f64 {
        self.plainness() * self.evidence * left - self.cost
    }

    pub fn plainness(&self) -> f64 {
        /// What a relation counts for if it takes more than a pair of columns.
        const BEYOND_A_PAIR: f64 = 0.8;
        let is_beyond_a_pair = self.topic == Topic::Misfit && self.subject().columns().len() > 2;
        self.topic.plainness() * if is_beyond_a_pair { BEYOND_A_PAIR } else { 1.0 }
    }

    pub fn subject(&self) -> &Condition {
        &self.rule.0[0]
    }

    pub fn kind(&self) -> FindingKind {
        match self.topic {
            Topic::Missing => FindingKind::Missing,
            Topic::Value | Topic::OffGrid => FindingKind::Value,
            Topic::Extremes => FindingKind::Extremes,
            _ if self.rule.0.len() > 1 => FindingKind::Segment,
            Topic::Segment => FindingKind::Segment,
            Topic::Category | Topic::RareCategories => FindingKind::Category,
            Topic::Shift { .. } | Topic::JointShift(..) => FindingKind::Shift,
            Topic::Spread { .. } | Topic::JointSpread { .. } => FindingKind::Spread,
            Topic::Misfit | Topic::Correlation(_) => FindingKind::Dependence,
            Topic::Interval | Topic::Cluster(..) => FindingKind::Cluster,
        }
    }

    /// The columns that it is about, the foremost first.
    pub fn columns(&self) -> Vec<usize> {
        let own = match &self.topic {
            Topic::JointShift(foremost, _) | Topic::Cluster(foremost, _) => {
                foremost.iter().map(|&(column, _)| column).collect()
            }
            _ => {
                let mut columns = self.subject().columns();
                columns.swap(0, self.blamed);
                columns
            }
        };
        let others = self.rule.0[1..].iter().flat_map(Condition::columns);
        own.into_iter().chain(others).chain(self.echoes.concat()).collect()
    }

    /// Adjusted for the whole search, by Bonferroni's rule.
    pub fn pvalue(&self, table: &Table, run: Run) -> Result<f64> {
        /// Below this, no reader needs the better p-value that takes longer to find.
        const PLAIN: f64 = 1e-9;
        let mut least = self.bound;
        if self.weight > 0.0 {
            least = least.min(table.sides.pvalue_of_set(&self.rows, run)? / self.weight);
        }
        if let Some((scores, weight)) =
            self.moment.as_ref().filter(|own| own.1 > 0.0 && least > PLAIN)
        {
            least = least.min(table.sides.pvalue(scores, run)? / weight);
        }
        Ok(least.clamp(f64::MIN_POSITIVE, 1.0))
    }
}
