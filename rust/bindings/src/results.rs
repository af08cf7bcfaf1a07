//! Results as dictionaries of plain values, keyed as the Python classes name their fields.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use twosample::{
    Alarm, Axis, Chart, Component, Estimate, Finding, KernelResult, Overview, TestResult,
};

use crate::{Fields, kernels, selectors};

macro_rules! fields {
    ($py:expr, { $($key:ident: $value:expr),* $(,)? }) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(fields.set_item(pyo3::intern!($py, stringify!($key)), $value)?;)*
        Ok(fields)
    }};
}

pub fn test(py: Python<'_>, result: TestResult) -> Fields<'_> {
    let summary = result.to_string();
    let kernels: PyResult<Vec<_>> = result.kernels.iter().map(|row| kernel(py, row)).collect();
    let parts: PyResult<Vec<_>> = result.parts.into_iter().map(|part| test(py, part)).collect();
    let columns =
        result.columns.map(|columns| Vec::from_iter(columns.iter().map(|c| (c.pvalue, c.effect))));
    fields!(py, {
        summary: summary,
        pvalue: result.pvalue,
        reject: result.reject,
        alpha: result.alpha,
        statistic: result.statistic,
        null_distribution: result.null_distribution.into_pyarray(py),
        null_weights: result.null_weights.map(|weights| weights.into_pyarray(py)),
        kernels: kernels?,
        driver: result.driver,
        u_alpha: result.u_alpha,
        smallest_pvalue: result.smallest_pvalue,
        hypothesis: result.hypothesis.name(),
        method: result.method.name(),
        enumerated: result.enumerated,
        n_resamples: result.n_resamples,
        seed: result.seed,
        columns: columns,
        not_compared: result.not_compared,
        mixture_a: result.mixtures.as_ref().map(|mixtures| weights(&mixtures.a)),
        mixture_b: result.mixtures.as_ref().map(|mixtures| weights(&mixtures.b)),
        parts: parts?,
        source: result.source,
        findings: findings(py, result.findings)?,
        moved: result.moved,
        score: result.score,
        tolerance: result.tolerance,
        names: <(String, String)>::from(result.names),
        sizes: <(usize, usize)>::from(result.sizes),
    })
}

fn kernel<'py>(py: Python<'py>, row: &KernelResult) -> Fields<'py> {
    fields!(py, {
        kernel: kernels::describe(py, &row.kernel)?,
        scaling: row.scaling.name(),
        weight: row.weight,
        statistic: row.statistic,
        pvalue: row.pvalue,
        critical_value: row.critical_value,
        reject: row.reject,
    })
}

pub fn overview(py: Python<'_>, overview: Overview) -> Fields<'_> {
    fields!(py, {
        summary: overview.to_string(),
        pvalue: overview.pvalue,
        reject: overview.reject,
        alpha: overview.alpha,
        statistic: overview.joint.map(|joint| joint.statistic),
        adjusted: overview.adjusted,
        error_rate: overview.error_rate.name(),
        seed: overview.seed,
    })
}

pub fn alarm(py: Python<'_>, alarm: Alarm) -> Fields<'_> {
    fields!(py, { row: alarm.row, since: alarm.since, findings: findings(py, alarm.findings)? })
}

fn findings(py: Python<'_>, all: Vec<Finding>) -> PyResult<Vec<Bound<'_, pyo3::types::PyDict>>> {
    all.into_iter().map(|own| finding(py, own)).collect()
}

fn finding(py: Python<'_>, finding: Finding) -> Fields<'_> {
    fields!(py, {
        kind: finding.kind.name(),
        columns: finding.columns,
        text: finding.text,
        share_a: finding.share_a,
        share_b: finding.share_b,
        pvalue: finding.pvalue,
        chart: finding.chart.map(|own| chart(py, own)).transpose()?,
        selector: selectors::written(&finding.selector.on_own_columns()),
        coordinates: finding.selector.columns(),
    })
}

fn chart(py: Python<'_>, chart: Chart) -> Fields<'_> {
    fields!(py, {
        x: axis(py, chart.x)?,
        y: chart.y.map(|own| axis(py, own)).transpose()?,
        counts: chart.counts,
        inside: chart.inside,
        rows: chart.rows,
    })
}

fn axis(py: Python<'_>, axis: Axis) -> Fields<'_> {
    fields!(py, { label: axis.label, bins: axis.bins, ticks: axis.ticks })
}

fn weights(mixture: &[Component]) -> Vec<(usize, f64)> {
    mixture.iter().map(|component| (component.index, component.weight)).collect()
}

pub fn estimate<'py>(py: Python<'py>, estimate: &Estimate) -> Fields<'py> {
    fields!(py, {
        statistic: estimate.statistic,
        standard_error: estimate.standard_error,
        confidence_interval: estimate.confidence_interval,
        kernel: kernels::describe(py, &estimate.kernel)?,
        scaling: estimate.scaling.name(),
        not_compared: &estimate.not_compared,
    })
}
