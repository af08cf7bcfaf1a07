//! Results in words.

use std::fmt::{self, Display, Formatter};

use crate::result::Model;
use crate::{Scaling, TestResult};

/// A number to three significant digits.
pub(crate) struct Short(pub f64);

impl Display for Short {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scientific = format!("{:.2e}", self.0);
        if self.0 == 0.0 || (1e-4..1e6).contains(&self.0.abs()) {
            scientific.parse::<f64>().unwrap_or(self.0).fmt(f)
        } else {
            f.write_str(&scientific)
        }
    }
}

/// A count with its thousands apart.
struct Count(usize);

impl Display for Count {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            0..1000 => self.0.fmt(f),
            _ => write!(f, "{},{:03}", Count(self.0 / 1000), self.0 % 1000),
        }
    }
}

impl TestResult {
    fn headline(&self) -> &'static str {
        let (rejected, kept) = match self.model {
            Model::Samples => ("The samples differ", "No evidence that the samples differ"),
        };
        if self.reject { rejected } else { kept }
    }

    /// Why no labelling of these data could have been rejected.
    fn obstacle(&self) -> &'static str {
        let ties = self.smallest_pvalue * self.n_resamples as f64 > 2.0 * self.kernels.len() as f64;
        match (ties, self.enumerated) {
            (true, _) => "Too few rows, or too few distinct values,",
            (false, true) => "Too few rows",
            (false, false) => "Too few resamples",
        }
    }
}

impl Display for TestResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let relation = if self.reject { "<=" } else { ">" };
        let (pvalue, alpha) = (Short(self.pvalue), Short(self.alpha));
        let decision = if self.reject { "reject" } else { "do not reject" };
        writeln!(f, "{}: p = {pvalue} {relation} alpha = {alpha}, {decision}.", self.headline())?;
        if self.smallest_pvalue > self.alpha {
            let (obstacle, smallest) = (self.obstacle(), Short(self.smallest_pvalue));
            writeln!(
                f,
                "  {obstacle} to tell: the test cannot reject, as p is at least {smallest}."
            )?;
        }

        let driver = &self.kernels[self.driver];
        let columns = match driver.scaling {
            Scaling::Raw => "",
            Scaling::Standardised => " on standardised columns",
            Scaling::Ranks => " on ranks",
        };
        write!(f, "  kernel     {}{columns}", driver.kernel)?;
        if self.kernels.len() > 1 {
            write!(f, ", the strongest of {}", self.kernels.len())?;
        }
        writeln!(
            f,
            "\n  statistic  {} (critical value {})",
            Short(self.statistic),
            Short(driver.critical_value)
        )?;
        writeln!(f, "  data       {} and {} rows", Count(self.sizes[0]), Count(self.sizes[1]))?;
        write!(f, "  method     {}, ", self.method.name())?;
        match self.enumerated {
            true => write!(f, "all {} relabellings", Count(self.n_resamples)),
            false => write!(f, "{} resamples, seed {}", Count(self.n_resamples), self.seed),
        }
    }
}
