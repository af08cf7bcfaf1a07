//! Where along the inputs two curves differ, and in which direction.

use super::contrasts::Contrasts;
use crate::data::PooledRows;
use crate::encode::rounding;
use crate::exec::Run;
use crate::models::regions::{self, Found, Search, clause, rounded};
use crate::rules::{Rowset, Wording};
use crate::tuning::regions::{LEAST_CURVE_ROWS, NARROWEST_CURVE_SHARE};
use crate::words::{Number, Plain};
use crate::{Finding, FindingKind, Result};

/// The significant digits of a gap between the curves.
const DIGITS: usize = 2;

/// What findings need to speak of two regressions.
pub(super) struct Narrator<'a> {
    /// The caller's own inputs, as the design arranges them.
    pub inputs: PooledRows,
    /// What a sentence calls `y`.
    pub response: &'a str,
    /// What a step of 1 in the pooled `y` stands for.
    pub step: f64,
    pub names: [&'a str; 2],
}

impl Narrator<'_> {
    pub fn findings(&self, contrasts: &Contrasts, alpha: f64, run: Run) -> Result<Vec<Finding>> {
        let inputs = rounding::without_rounding(&self.inputs, run)?;
        let rows = inputs.points.len();
        let least = LEAST_CURVE_ROWS.max((NARROWEST_CURVE_SHARE * rows as f64) as usize);
        let search = Search::new(&inputs, least, 1, run)?;
        let sizes = contrasts.sides().counts(&Rowset::all(rows, run)?);
        let finding = |found: Found| {
            let counts = contrasts.sides().counts(&found.rows);
            let shares = [0, 1].map(|side| counts[side] as f64 / sizes[side] as f64);
            let (kind, text) = self.sentence(&found, contrasts.gap(&found.rows));
            found.into_finding(kind, text, shares)
        };
        let mut findings =
            Vec::from_iter(regions::find(&search, contrasts, alpha, run)?.into_iter().map(finding));
        // A difference can cancel out along every input by itself. The best range is then mere noise.
        findings.retain(|own| own.pvalue < 1.0 || inputs.points.columns() == 1);
        Ok(findings)
    }

    fn sentence(&self, found: &Found, gap: f64) -> (FindingKind, String) {
        let wording = Wording(&self.inputs.schema);
        let [a, b] = self.names.map(Plain);
        let claim = format!(
            "{} is {} in {b} than in {a}, by {} on average.",
            Plain(self.response),
            if found.rises { "higher" } else { "lower" },
            Number(rounded(gap.abs() * self.step, DIGITS))
        );
        match found.rule.0.first() {
            Some(condition) => {
                (FindingKind::Segment, format!("Where {}, {claim}", clause(wording, condition)))
            }
            None if self.inputs.points.columns() == 1 && self.inputs.schema.is_named() => {
                (FindingKind::Shift, format!("At the same {}, {claim}", wording.name(0)))
            }
            None => (FindingKind::Shift, format!("At the same inputs, {claim}")),
        }
    }
}
