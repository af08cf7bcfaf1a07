//! Giving both sides' groups the same sizes, by leaving out rows of the larger ones at random.
//!
//! A large group is likelier than a small one to have some row in any rare set. So a search among
//! many sets or columns would find the sides' sizes of group, if it saw every row. So would
//! centring, since a large group sets most of its stratum's mean.

use rand::seq::SliceRandom;

use super::Layout;
use crate::Result;
use crate::exec::{Branch, Run};

/// Within its stratum or pair, each group is cut down to the size that the other side has at the
/// same quantile, if that is smaller.
pub(super) fn thinned(layout: &Layout, run: Run) -> Result<Layout> {
    let mut strata = layout.nested(run)?;
    let (mut rng, mut pace) = (run.branch(Branch::Thinning).rng(0), run.pace());
    for sides in &mut strata {
        let sorted = sides.each_mut().map(|groups| {
            let mut groups = Vec::from_iter(groups);
            groups.shuffle(&mut rng);
            groups.sort_by_key(|rows| rows.len());
            groups
        });
        let sizes =
            sorted.each_ref().map(|groups| Vec::from_iter(groups.iter().map(|rows| rows.len())));
        for (groups, others) in sorted.into_iter().zip(sizes.iter().rev()) {
            let count = groups.len();
            for (rank, rows) in groups.into_iter().enumerate() {
                pace.advance(rows.len())?;
                let counterpart = others.get((2 * rank + 1) * others.len() / (2 * count));
                rows.shuffle(&mut rng);
                rows.truncate(counterpart.copied().unwrap_or(rows.len()));
            }
        }
    }
    Layout::of_nested(&strata, layout.paired, run)
}
