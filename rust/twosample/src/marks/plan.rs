//! How many resamples to use, and whether they can be all of them.

use crate::error::ensure;
use crate::{Options, Resamples, Result, limits};

/// The size of a test's table.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    /// The number of resamples, the observed one included.
    pub resamples: usize,
    pub enumerated: bool,
}

impl Plan {
    /// Plans a test of `kernels` kernels on `rows` rows that have `relabellings` labellings.
    pub fn new(options: &Options, rows: usize, kernels: usize, relabellings: f64) -> Result<Self> {
        let most =
            limits::RESAMPLES.min(limits::STATISTICS / kernels).min(limits::LABELS / rows.max(1));
        let budget = match options.resamples {
            // As many resamples as kernels can tie for first place, so stay well above that / alpha.
            Resamples::Automatic => {
                ((5.0 * kernels as f64 / options.alpha).ceil() - 1.0).max(most.min(3999) as f64)
            }
            Resamples::AtMost(count) => count as f64,
            Resamples::All => f64::INFINITY,
        };
        ensure!(budget >= 1.0, InvalidOption, "n_resamples must be at least 1");
        let wanted = relabellings.min(budget);
        ensure!(
            wanted <= most as f64,
            TooLarge,
            "{}, but the limit is {most} for {}{kernels} kernel(s); {}",
            match options.resamples {
                Resamples::All if wanted.is_finite() =>
                    format!("there are {wanted:.3e} relabellings to enumerate"),
                Resamples::All => "there are too many relabellings to count".into(),
                _ => format!("the test needs {wanted:.3e} resamples"),
            },
            if most == limits::LABELS / rows.max(1) {
                format!("{rows} rows and ")
            } else {
                String::new()
            },
            match options.resamples {
                Resamples::Automatic => "raise alpha or set n_resamples",
                _ => "set a smaller n_resamples",
            }
        );
        let enumerated = relabellings <= budget;
        Ok(Self { resamples: wanted as usize + usize::from(!enumerated), enumerated })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_gives_way_to_the_limit_while_alpha_can_be_reached() {
        let drawn = |rows, alpha| {
            let plan = Plan::new(&Options::default().alpha(alpha), rows, 11, f64::INFINITY);
            plan.ok().map(|plan| plan.resamples - 1)
        };
        assert_eq!(drawn(1_000_000, 0.05), Some(3999));
        assert_eq!(drawn(5_000_000, 0.05), Some(3200));
        assert_eq!(drawn(20_000_000, 0.05), None);
        assert_eq!(drawn(20_000_000, 0.1), Some(800));
    }
}
