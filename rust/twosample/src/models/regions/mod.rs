//! Where two curves or two intensities differ: everywhere, in a category, in a range or in a box.
//!
//! The candidates and their weights are fixed from the pooled coordinates, which have no labels. So
//! however one is found, its p-value over its weight is adjusted for the search (Bonferroni). Once
//! found, a region is set aside, and the next must stand out in what is left.

mod ladder;
mod search;
mod words;

pub(super) use search::Search;
pub(super) use words::{clause, only_value, rounded};

use search::Region;

use crate::exec::Run;
use crate::rules::{Rowset, Rule};
use crate::tuning::regions::{COST_IN_CHOICE, MOST_FINDINGS, ROUNDS};
use crate::{Finding, FindingKind, Result, Selector};

const WHAT: &str = "the regions that differ";

/// What the rows say about a difference between the sides.
pub(super) trait Evidence: Clone {
    /// A quick guide for the search, which may take the rows to be independent.
    fn terms(&self, run: Run) -> Result<Terms>;

    /// A careful look at one set of rows. `None` if the sides cannot be compared there.
    fn weigh(&self, rows: &Rowset, run: Run) -> Result<Option<Weighed>>;

    /// Takes out the difference that a region shows, or with `None`, the overall difference.
    fn set_aside(&mut self, rows: Option<&Rowset>, run: Run) -> Result<()>;
}

pub(super) struct Terms {
    /// Each row's surplus for the second side, and the variance of that under the null.
    pub rows: Vec<[f64; 2]>,
    /// A surplus's third cumulant over its variance.
    pub skew: f64,
    /// Whether the surpluses are bound to add up to 0.
    pub balanced: bool,
}

pub(super) struct Weighed {
    /// Whether the second side is the higher.
    pub rises: bool,
    /// About a log likelihood ratio. Where a difference is plain, it still tells the best region from
    /// one that merely holds it, which a p-value that assumes little does not.
    pub score: f64,
    pub pvalue: f64,
}

/// A region that differs.
pub(super) struct Found {
    pub rule: Rule,
    pub rows: Rowset,
    pub rises: bool,
    pvalue: f64,
}

impl Found {
    pub fn into_finding(self, kind: FindingKind, text: String, shares: [f64; 2]) -> Finding {
        Finding {
            kind,
            columns: self.rule.columns(),
            text,
            share_a: shares[0],
            share_b: shares[1],
            pvalue: self.pvalue,
            chart: None,
            selector: Selector(self.rule),
        }
    }
}

/// The regions that differ, the most telling first. Only the first can have a p-value above `alpha`.
pub(super) fn find(
    search: &Search,
    evidence: &impl Evidence,
    alpha: f64,
    run: Run,
) -> Result<Vec<Found>> {
    let mut left = evidence.clone();
    let mut open = search.everywhere(run)?.rows;
    let mut found: Vec<(Region, Weighed)> = Vec::new();
    let mut overall_is_open = true;
    for _ in 0..ROUNDS {
        let mut regions = search.likeliest(&left.terms(run)?, &open, run)?;
        if overall_is_open {
            regions.push(search.everywhere(run)?);
        }
        let whole = (!found.is_empty()).then_some(evidence);
        let Some((region, weighed)) = best(regions, &left, &open, whole, alpha, run)? else {
            break;
        };

        if region.is_everywhere() {
            overall_is_open = false;
            left.set_aside(None, run)?;
        } else {
            left.set_aside(Some(&region.rows.and(&open)), run)?;
            open.remove(&region.rows);
        }
        let says_the_same = |(earlier, then): &(Region, Weighed)| {
            region.lies_mostly_in(earlier) || then.rises == weighed.rises && region.adjoins(earlier)
        };
        if !found.iter().any(says_the_same) {
            found.push((region, weighed));
        }
        if found.len() == MOST_FINDINGS {
            break;
        }
    }
    let finished = |(Region { rule, rows, .. }, Weighed { rises, pvalue, .. })| Found {
        rule,
        rows,
        rises,
        pvalue,
    };
    Ok(found.into_iter().map(finished).collect())
}

/// The region whose `open` rows stand out most in what is `left`, with its adjusted p-value.
///
/// After the first, it must reach `alpha` both there and in the `whole` evidence.
fn best<E: Evidence>(
    regions: Vec<Region>,
    left: &E,
    open: &Rowset,
    whole: Option<&E>,
    alpha: f64,
    run: Run,
) -> Result<Option<(Region, Weighed)>> {
    let mut ranked = Vec::new();
    for region in regions {
        let fresh = region.rows.and(open);
        let Some(mut own) = left.weigh(&fresh, run)? else { continue };
        let adjusted = |pvalue: f64| (pvalue.max(f64::MIN_POSITIVE) * region.cost.exp()).min(1.0);
        // Everywhere costs so little that it would win without showing anything.
        let shows_something = own.pvalue <= alpha;
        own.pvalue = adjusted(own.pvalue);
        if let Some(whole) = whole {
            if own.pvalue > alpha {
                continue;
            }
            let agreeing = whole.weigh(&region.rows, run)?.filter(|whole| whole.rises == own.rises);
            match agreeing.map(|whole| adjusted(whole.pvalue).max(own.pvalue)) {
                Some(pvalue) if pvalue <= alpha => own.pvalue = pvalue,
                _ => continue,
            }
        }
        let fresh_share = fresh.len() as f64 / region.rows.len() as f64;
        let merit = own.score * fresh_share - COST_IN_CHOICE * region.cost;
        ranked.push(((own.pvalue <= alpha, shows_something), merit, region, own));
    }
    let best = ranked.into_iter().max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    Ok(best.map(|(_, _, region, weighed)| (region, weighed)))
}
