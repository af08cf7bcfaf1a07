//! The verdict on many samples, and its table.

use std::fmt::{self, Display, Formatter};

use crate::decision::{benjamini_hochberg, holm};
use crate::error::{OptionError, ensure};
use crate::rules::Percent;
use crate::words::{Plain, Short, Thousands};
use crate::{Options, Result, TestResult};

/// A longer table shows only the samples that differ most, and at least the second number.
const MOST_SHOWN: usize = 12;
const FEWEST_SHOWN: usize = 3;

/// What is held to `alpha` among the samples that are said to differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorRate {
    /// The chance that any of them is like its control, by Holm's rule.
    #[default]
    Familywise,
    /// The expected share of them that are, by Benjamini and Hochberg's rule.
    FalseDiscovery,
}

impl ErrorRate {
    /// Every error rate.
    pub const ALL: &[Self] = &[Self::Familywise, Self::FalseDiscovery];

    /// Its name, as Python spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Familywise => "familywise",
            Self::FalseDiscovery => "fdr",
        }
    }
}

/// One sample's test, in brief.
#[derive(Clone, Debug, PartialEq)]
pub struct SampleRow {
    /// The sample's label.
    pub label: String,
    /// Its rows, groups, blocks, points or trials.
    pub size: usize,
    /// Its p-value, not adjusted for the other samples.
    pub pvalue: f64,
    /// The least that this could have been.
    pub smallest_pvalue: f64,
    /// As in [`TestResult::moved`].
    pub moved: Option<f64>,
    /// The text of its first finding.
    pub finding: Option<String>,
}

impl SampleRow {
    /// From a test whose second side is the sample.
    pub fn of(label: &str, part: &TestResult) -> Self {
        Self {
            label: label.into(),
            size: part.sizes[1],
            pvalue: part.pvalue,
            // A test that stopped early could have gone lower.
            smallest_pvalue: if part.enumerated { part.smallest_pvalue } else { 0.0 },
            moved: part.moved,
            finding: part.findings.first().map(|own| own.text.clone()),
        }
    }
}

/// Whether many samples differ, and which. Its `Display` is a short table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overview {
    /// For the null hypothesis that all the samples are alike.
    pub pvalue: f64,
    /// Whether `pvalue <= alpha`.
    pub reject: bool,
    /// The false-alarm rate allowed.
    pub alpha: f64,
    /// The test that gave `pvalue`, or `None` if that is the parts' least by Holm's rule.
    pub joint: Option<TestResult>,
    /// The control's label.
    pub control: Option<String>,
    /// Each sample but the control, in the order given.
    pub rows: Vec<SampleRow>,
    /// Their p-values, adjusted for each other.
    pub adjusted: Vec<f64>,
    /// What that holds to `alpha`.
    pub error_rate: ErrorRate,
    /// The seed that repeats the run.
    pub seed: u64,
}

impl Overview {
    /// Adjusts the `rows`' p-values. That of the whole is the least one that Holm's rule gives.
    ///
    /// # Errors
    /// If there is no row.
    pub fn new(
        rows: Vec<SampleRow>,
        control: Option<&str>,
        error_rate: ErrorRate,
        alpha: f64,
        seed: u64,
    ) -> Result<Self> {
        ensure!(
            !rows.is_empty(),
            OptionError::TooFewSamples { samples: usize::from(control.is_some()) }
        );
        let pvalues = Vec::from_iter(rows.iter().map(|row| row.pvalue));
        let adjusted = Options::default().seed(seed).run(|run| match error_rate {
            ErrorRate::Familywise => holm(&pvalues, run),
            ErrorRate::FalseDiscovery => benjamini_hochberg(&pvalues, run),
        })?;
        let pvalue = pvalues.iter().map(|own| own * rows.len() as f64).fold(1.0, f64::min);
        let (reject, control) = (pvalue <= alpha, control.map(String::from));
        Ok(Self { pvalue, reject, alpha, joint: None, control, rows, adjusted, error_rate, seed })
    }

    /// The labels of the samples whose adjusted p-value is at most `alpha`.
    pub fn differing(&self) -> impl Iterator<Item = &str> {
        let each = self.rows.iter().zip(&self.adjusted);
        each.filter(|own| *own.1 <= self.alpha).map(|(row, _)| row.label.as_str())
    }

    pub(super) fn decide_by(&mut self, joint: TestResult) {
        (self.pvalue, self.reject) = (joint.pvalue, joint.reject);
        self.joint = Some(joint);
    }

    /// Two samples pose one question, which needs no adjustment.
    pub(super) fn decide_as_one(&mut self, test: TestResult) {
        self.adjusted.fill(test.pvalue);
        self.decide_by(test);
    }

    fn write_verdict(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let count = Thousands(self.rows.len() + usize::from(self.control.is_some()));
        let (pvalue, alpha) = (Short(self.pvalue), Short(self.alpha));
        let differing = self.differing().count();
        match self.reject {
            true => writeln!(
                f,
                "The {count} samples are not all alike: p = {pvalue} <= alpha = {alpha}, reject."
            )?,
            false => writeln!(
                f,
                "Taken together, no evidence that the {count} samples differ: p = {pvalue} > alpha = {alpha}, do not reject."
            )?,
        }
        let other = self
            .control
            .as_ref()
            .map_or("the rest".into(), |own| format!("the control ({})", Plain(own)));
        let rate = match self.error_rate {
            ErrorRate::Familywise => "family-wise error",
            ErrorRate::FalseDiscovery => "false discovery rate",
        };
        match differing {
            0 => write!(f, "  No one sample is shown to differ from {other}")?,
            1 => write!(f, "  1 sample differs from {other}")?,
            _ => write!(f, "  {} samples differ from {other}", Thousands(differing))?,
        }
        writeln!(f, ", at a {rate} of {alpha}.")?;
        let tests = if self.error_rate == ErrorRate::Familywise && self.rows.len() > 2 {
            self.rows.len()
        } else {
            1
        };
        if differing == 0
            && self.rows.iter().all(|row| row.smallest_pvalue * tests as f64 > self.alpha)
        {
            writeln!(f, "  The samples are too small to tell which of them differ.")?;
        }
        Ok(())
    }

    /// All the rows in order if they are few, and otherwise those that differ most.
    fn shown(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.rows.len());
        if order.len() > MOST_SHOWN {
            order.sort_by(|&a, &b| self.rows[a].pvalue.total_cmp(&self.rows[b].pvalue));
            order.truncate(self.differing().count().clamp(FEWEST_SHOWN, MOST_SHOWN));
        }
        order
    }

    fn cells(&self, index: usize) -> [String; 5] {
        let (row, adjusted) = (&self.rows[index], self.adjusted[index]);
        let differs = adjusted <= self.alpha;
        let moved = row.moved.filter(|&own| differs && own > 0.0);
        [
            Plain(&row.label).to_string(),
            Thousands(row.size).to_string(),
            Short(adjusted).to_string(),
            moved.map_or_else(String::new, |own| Percent::at_least(own).to_string()),
            if differs {
                row.finding.clone().unwrap_or("It differs.".into())
            } else {
                String::new()
            },
        ]
    }

    fn write_table(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let headings = ["sample", "size", "adjusted p", "moved", "first finding"].map(String::from);
        let lines = Vec::from_iter(self.shown().into_iter().map(|own| self.cells(own)));
        let width = |column: usize| {
            let widest = lines.iter().map(|line| line[column].chars().count()).max();
            widest.filter(|&own| own > 0).map(|own| own.max(headings[column].len()))
        };
        let columns =
            Vec::from_iter((0..headings.len()).filter_map(|own| Some((own, width(own)?))));
        for line in [&headings].into_iter().chain(&lines) {
            let padded = columns.iter().map(|&(own, width)| format!("  {:width$}", line[own]));
            writeln!(f, "{}", padded.collect::<String>().trim_end())?;
        }
        match self.rows.len() - lines.len() {
            0 => Ok(()),
            more => writeln!(f, "  and {} more", Thousands(more)),
        }
    }
}

impl Display for Overview {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_verdict(f)?;
        self.write_table(f)?;
        match &self.joint {
            Some(joint) => joint.write_method(f),
            None => write!(f, "  method     the least p-value by Holm's rule, seed {}", self.seed),
        }
    }
}
