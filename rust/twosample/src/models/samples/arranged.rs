//! The pooled rows as a design arranges them, and as its members see them.

use std::collections::HashMap;

use crate::data::PooledRows;
use crate::design::{Design, Layout, Units};
use crate::encode::{Views, rounding, transforms};
use crate::exec::{Run, memory};
use crate::order::sort_key;
use crate::{Result, Scaling};

pub(super) struct Arranged {
    pub views: Views,
    pub units: Units,
}

impl Arranged {
    pub fn new(
        pooled: &PooledRows,
        design: &Design,
        scalings: &[Scaling],
        run: Run,
    ) -> Result<Self> {
        let mut pooled = design.arrange(pooled.clone(), run)?;
        if let Some(layout) = design.layout().filter(|layout| layout.is_grouped()) {
            pooled = without_private_categories(pooled, layout, run)?;
        }
        let mut views = Views::new(&pooled, scalings, run)?;
        let stratified = design.layout().filter(|layout| layout.strata.len() > 1);
        if let Some(layout) = stratified.filter(|_| scalings.contains(&Scaling::Within)) {
            let centred = centred_within_strata(&pooled, layout, run)?;
            views = views.with_centred(Views::new(&centred, &[Scaling::Standardised], run)?);
        }
        Ok(Self { views, units: design.units(run)? })
    }
}

/// A category that only one group has says no more than one that only one row has. So each of its
/// rows gets a code of its own. Otherwise such categories would tell large groups from small ones.
fn without_private_categories(pooled: PooledRows, layout: &Layout, run: Run) -> Result<PooledRows> {
    /// No caller's codes are multiples of this.
    const UNUSED_CODE: f64 = -1e-300;
    if pooled.schema.categorical().is_empty() {
        return Ok(pooled);
    }
    let recoded = transforms::transformed(&pooled.points, run, |column, codes| {
        if !pooled.schema.is_categorical(column) {
            return Ok(());
        }
        memory::reserve::<[u64; 8]>("the categories of groups", codes.len(), run)?;
        let (mut owners, mut pace) = (HashMap::new(), run.pace());
        for (&code, &unit) in codes.iter().zip(&layout.units) {
            pace.advance(1)?;
            let owner = owners.entry(sort_key(code)).or_insert(Some(unit));
            *owner = owner.filter(|&owner| owner == unit);
        }
        for (row, code) in codes.iter_mut().enumerate() {
            if !code.is_nan() && owners[&sort_key(*code)].is_some() {
                *code = UNUSED_CODE * (row + 1) as f64;
            }
        }
        Ok(())
    })?;
    Ok(pooled.with_points(recoded))
}

/// The strata's own differences would mask those within them. So each column of numbers loses its
/// mean in each stratum, which needs no label.
fn centred_within_strata(pooled: &PooledRows, layout: &Layout, run: Run) -> Result<PooledRows> {
    let (pooled, strata) = (rounding::without_rounding(pooled, run)?, layout.stratum_rows());
    let centred = transforms::transformed(&pooled.points, run, |column, values| {
        if !pooled.schema.is_categorical(column) {
            strata.iter().for_each(|rows| transforms::subtract_mean(&mut values[rows.clone()]));
        }
        Ok(())
    })?;
    Ok(pooled.with_points(centred))
}
