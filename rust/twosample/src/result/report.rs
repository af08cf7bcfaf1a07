//! Results in words.

use std::fmt::{self, Display, Formatter};

use super::{KernelResult, Model, TestResult, UNNAMED};
use crate::rules::Percent;
use crate::words::{Plain, Short, Shortened, Thousands, listed};
use crate::{Hypothesis, Method, Scaling};

const SOURCES_SHOWN: usize = 5;
const NOT_COMPARED_SHOWN: usize = 20;
const COLUMNS_SHOWN: usize = 8;
/// The names of columns are padded to one width, but to no more characters than this.
const WIDEST_PADDING: usize = 40;

impl TestResult {
    /// The finding, as a sentence without its full stop.
    fn headline(&self) -> &'static str {
        let (rejected, not_rejected) = match (self.model, self.hypothesis) {
            (Model::Samples, _) => ("The samples differ", "No evidence that the samples differ"),
            (Model::Batches, _) => {
                ("The batch is unusual", "No evidence that the batch is unusual")
            }
            (Model::Curves, _) => ("The curves differ", "No evidence that the curves differ"),
            (_, Hypothesis::Proportionality) => (
                "The intensities differ in shape",
                "No evidence that the intensities differ in shape",
            ),
            (Model::Processes, _) => {
                ("The intensities differ", "No evidence that the intensities differ")
            }
            (Model::Trials, _) => ("The processes differ", "No evidence that the processes differ"),
            (_, Hypothesis::Specification) => (
                "The sample is not a mixture of the sources",
                "The sample is consistent with a mixture of the sources",
            ),
            (_, Hypothesis::Inclusion) => (
                "The first set reaches outside the second",
                "No evidence that the first set reaches outside the second",
            ),
            (_, Hypothesis::Plausibility) => (
                "The sets share no distribution",
                "The sets are consistent with a shared distribution",
            ),
            (Model::CredalSets, _) => ("The sets differ", "No evidence that the sets differ"),
        };
        if self.reject { rejected } else { not_rejected }
    }

    /// The same, with the sides' names if they have any, and with the tolerance.
    fn claim(&self) -> String {
        let [a, b] = self.names.each_ref().map(|name| Plain(name));
        let tolerance = Percent(self.tolerance, 6);
        let between = if self.is_named() { format!(" between {a} and {b}") } else { String::new() };
        match (self.model, self.reject) {
            (_, true) if self.tolerance > 0.0 && self.moved > Some(self.tolerance) => {
                format!("More than {tolerance} of the rows have moved{between}")
            }
            (_, false) if self.tolerance > 0.0 => {
                format!("No evidence that more than {tolerance} of the rows have moved{between}")
            }
            _ if !self.is_named() => self.headline().into(),
            (Model::Samples, true) => format!("{b} differs from {a}"),
            (Model::Samples, false) => format!("No evidence that {b} differs from {a}"),
            (Model::Batches, true) => format!("{b} is unusual beside {a}"),
            (Model::Batches, false) => format!("No evidence that {b} is unusual beside {a}"),
            _ => format!("{} ({a} against {b})", self.headline()),
        }
    }

    fn is_named(&self) -> bool {
        self.names != UNNAMED
    }

    /// One sentence to a line. Only the first can be uncertain.
    fn write_findings(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            let doubt = if finding.pvalue > self.alpha { "Perhaps this: " } else { "" };
            writeln!(f, "  {doubt}{}", finding.text)?;
        }
        Ok(())
    }

    /// The columns that differ, the most significant first.
    fn write_columns(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let columns = self.columns.as_deref().unwrap_or_default();
        if !self.reject || columns.len() < 2 {
            return Ok(());
        }
        let mut moved: Vec<_> =
            columns.iter().filter(|column| column.pvalue <= self.alpha).collect();
        moved.sort_by(|a, b| a.pvalue.total_cmp(&b.pvalue).then(b.effect.total_cmp(&a.effect)));
        if moved.is_empty() {
            return writeln!(
                f,
                "  columns    none differs overall; the difference is in a few rows, or spread or joint"
            );
        }
        let shown = &moved[..moved.len().min(COLUMNS_SHOWN)];
        let longest_name = shown.iter().map(|column| column.name.chars().count()).max();
        let width = longest_name.unwrap_or(0).min(WIDEST_PADDING);
        for (line, column) in shown.iter().enumerate() {
            let label = if line == 0 { "columns" } else { "" };
            writeln!(
                f,
                "  {label:9}  {:width$}  effect {:.2}  p = {}",
                Shortened(&column.name),
                column.effect,
                Short(column.pvalue)
            )?;
        }
        if moved.len() > COLUMNS_SHOWN {
            writeln!(f, "             and {} more", Thousands(moved.len() - COLUMNS_SHOWN))?;
        }
        Ok(())
    }

    /// For credal sets: the sources that fall outside, or the one that was tested.
    fn write_sources(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let outside =
            self.parts.iter().filter(|part| part.reject).filter_map(|part| part.source.clone());
        match &self.source {
            Some(_) if self.reject && !self.parts.is_empty() => {
                writeln!(f, "  outside    {}", listed(outside, SOURCES_SHOWN))?
            }
            Some(source) if self.parts.is_empty() => writeln!(f, "  sample     {source}")?,
            _ => {}
        }
        Ok(())
    }

    /// For credal sets: the fitted weights of each side with several sources, the largest first.
    fn write_mixtures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(mixtures) = &self.mixtures else { return Ok(()) };
        let nearest = match &self.source {
            Some(source) => format!(" (nearest to {source})"),
            None => String::new(),
        };
        for (side, mixture) in [("a", &mixtures.a), ("b", &mixtures.b)] {
            if mixture.len() < 2 {
                continue;
            }
            let mut sorted: Vec<_> = mixture.iter().collect();
            sorted.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            let weights =
                sorted.iter().map(|part| format!("{}: {:.2}", Shortened(&part.name), part.weight));
            writeln!(f, "  mixture {side}  {}{nearest}", listed(weights, SOURCES_SHOWN))?;
        }
        Ok(())
    }

    /// Why no labelling of these data could have been rejected.
    fn obstacle(&self) -> String {
        // Each kernel can put one resample in first place. Many more there means that they tie.
        let in_first_place = self.smallest_pvalue * self.n_resamples as f64;
        let ties = in_first_place > 2.0 * self.kernels.len() as f64;
        let has_own_bandwidth =
            |row: &KernelResult| row.scaling == Scaling::Raw && row.kernel.bandwidth().is_some();
        match (ties, self.enumerated) {
            _ if self.model == Model::Batches => "Too few batches".into(),
            (_, true) if self.units == "blocks" => {
                "The series have a trend, or are too short beside their memory,".into()
            }
            (true, _) if self.method == Method::Wild => {
                "The inputs overlap too little, or y varies too little,".into()
            }
            (true, _) if self.kernels.iter().all(has_own_bandwidth) => {
                "The bandwidth is far too narrow or too wide, or the values are too alike,".into()
            }
            (true, _) => format!("Too few {}, or too few distinct values,", self.units),
            (false, true) => format!("Too few {}", self.units),
            (false, false) => "Too few resamples".into(),
        }
    }

    /// The finding, and a warning if no other was possible.
    fn write_decision(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let relation = if self.reject { "<=" } else { ">" };
        let (pvalue, alpha) = (Short(self.pvalue), Short(self.alpha));
        let decision = if self.reject { "reject" } else { "do not reject" };
        write!(f, "{}: p = {pvalue} {relation} alpha = {alpha}, {decision}.", self.claim())?;
        if let Some(moved) = self.moved.filter(|&moved| moved > 0.0) {
            write!(f, " At least {} of the rows have moved.", Percent::at_least(moved))?;
        }
        writeln!(f)?;
        self.write_findings(f)?;
        if self.smallest_pvalue > self.alpha {
            let (obstacle, smallest) = (self.obstacle(), Short(self.smallest_pvalue));
            writeln!(
                f,
                "  {obstacle} to tell: the test cannot reject, as p is at least {smallest}."
            )?;
        }
        if self.looks_serial {
            writeln!(
                f,
                "  Neighbouring rows are alike. If they are dependent, see `serial` and `groups`."
            )?;
        }
        Ok(())
    }

    fn write_not_compared(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.not_compared.is_empty() {
            let names = self.not_compared.iter().map(|name| Shortened(name).to_string());
            let names = listed(names, NOT_COMPARED_SHOWN);
            writeln!(f, "  not compared, as too few values repeat: {names}")?;
        }
        Ok(())
    }

    /// The kernel with the strongest evidence, and its statistic.
    fn write_driver(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let driver = &self.kernels[self.driver];
        match driver.description {
            Some(description) => write!(f, "  kernel     {description}")?,
            None => write!(f, "  kernel     {}", driver.kernel)?,
        }
        if self.kernels.len() > 1 {
            write!(f, ", the strongest of {}", self.kernels.len())?;
        }
        write!(f, "\n  statistic  {}", Short(self.statistic))?;
        // Several members together, or a bound, can reject where no one member does.
        if driver.reject || !self.reject {
            write!(f, " (critical value {})", Short(driver.critical_value))?;
        }
        writeln!(f)
    }

    fn write_sizes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ([first, second], units) = (self.sizes.map(Thousands), self.units);
        match self.model {
            Model::Batches => writeln!(f, "  data       a new batch against {first} {units}"),
            _ => writeln!(f, "  data       {first} and {second} {units}"),
        }
    }

    /// How the null was drawn.
    pub(crate) fn write_method(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let level = if self.exact { "" } else { " (approximate level)" };
        write!(f, "  method     {}{level}, ", self.method.name())?;
        match self.enumerated {
            _ if self.model == Model::Batches => {
                write!(f, "its rank among {}", Thousands(self.n_resamples))
            }
            true => write!(f, "all {} relabellings", Thousands(self.n_resamples)),
            false => write!(f, "{} resamples, seed {}", Thousands(self.n_resamples), self.seed),
        }
    }
}

impl Display for TestResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_decision(f)?;
        self.write_sources(f)?;
        self.write_mixtures(f)?;
        // Findings, a bound or a score say more than the columns' effects and the statistic do.
        let is_explained =
            !self.findings.is_empty() || self.tolerance > 0.0 || self.model == Model::Batches;
        if !is_explained {
            self.write_columns(f)?;
        }
        self.write_not_compared(f)?;
        if !is_explained {
            self.write_driver(f)?;
        }
        if let Some(score) = self.score {
            writeln!(f, "  score      {}", Short(score))?;
        }
        self.write_sizes(f)?;
        self.write_method(f)
    }
}
