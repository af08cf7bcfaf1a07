//! The findings and the size of a difference, for a test that has all its rows.

use crate::data::PooledRows;
use crate::design::Null;
use crate::encode::transforms::Affine;
use crate::encode::{Fitted, Views};
use crate::exec::{Run, memory};
use crate::findings::{Explanation, Leads, Sides, Table, borrow_from_columns};
use crate::members::Family;
use crate::{Result, Sample, TestResult};

/// A test of raw columns sorts none of them. With more than this, that would take as long as the test.
const MOST_SORTED: usize = 32;

/// From what the default `family` saw in these rows.
pub(super) fn by_the_family(
    family: &Family,
    fitted: &Fitted,
    null: Null,
    alpha: f64,
    run: Run,
) -> Result<Explanation> {
    let table = Table::new(fitted, null, run)?;
    let (derivation, codebook) = (&*fitted.derivation, &*table.encoded().codebook);
    let leads = Leads { found: family.leads(run)?, derivation, codebook, all_rows: None };
    Explanation::of(&table, &leads, alpha, run)
}

/// A caller's kernels scan no sets, and so give only the size.
pub(super) fn by_own_kernels(
    pooled: &PooledRows,
    views: &Views,
    null: Null,
    run: Run,
) -> Result<Explanation> {
    let points = &pooled.points;
    if views.if_encoded().is_none() && points.columns() > MOST_SORTED {
        let mut features = memory::matrix("the columns", (points.columns(), points.len()), run)?;
        for (column, mut line) in features.rows_mut().into_iter().enumerate() {
            let values = points.column(column, run)?;
            let affine = Affine::fit(&values, run)?;
            line.iter_mut().zip(values).for_each(|(own, value)| *own = affine.apply(value));
        }
        return Explanation::of_means(features.view(), &Sides::new(null, points.len(), run)?, run);
    }
    let sorted = views.if_encoded().is_none().then(|| Views::sorted(pooled, run)).transpose()?;
    let fitted = Fitted::new(sorted.as_ref().unwrap_or(views), run)?;
    Explanation::of_size(&Table::new(&fitted, null, run)?, run)
}

/// Counts the findings on the sides as they were given, since a design may leave rows out. The bound
/// on how much has moved needs a `tolerance`, which independent rows have.
pub(super) fn complete(
    result: &mut TestResult,
    explanation: Explanation,
    sides: [&Sample; 2],
    tolerance: Option<f64>,
    run: Run,
) -> Result<()> {
    let (mut findings, moved) = explanation.counted_on(sides, run)?;
    if !result.exact {
        // The guards have raised the test's p-value, and know nothing of the findings.
        findings.iter_mut().for_each(|own| own.pvalue = own.pvalue.max(result.pvalue));
    }
    result.findings = if result.reject { findings } else { Vec::new() };
    borrow_from_columns(result, &sides[0].schema);
    tolerance.into_iter().for_each(|tolerance| moved.apply(result, tolerance));
    Ok(())
}
