//! Many samples at once.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use twosample::{ErrorRate, Overview, SampleRow};

use crate::call::{Call, by_name, exception};
use crate::data::Table;
use crate::{Fields, results};

fn error_rate_named(name: &str) -> PyResult<ErrorRate> {
    by_name("error_rate", name, ErrorRate::ALL, ErrorRate::name)
}

#[pyfunction]
pub fn check_error_rate(name: &str) -> PyResult<()> {
    error_rate_named(name).map(drop)
}

#[pyfunction]
pub fn check_sample_count(samples: usize) -> PyResult<()> {
    twosample::check_sample_count(samples).map_err(exception)
}

#[pyfunction]
pub fn compare_many<'py>(
    py: Python<'py>,
    samples: Vec<(String, Table)>,
    control: Option<usize>,
    error_rate: &str,
    call: Call,
) -> PyResult<(Bound<'py, PyDict>, Vec<Bound<'py, PyDict>>)> {
    let error_rate = error_rate_named(error_rate)?;
    let samples = samples.iter().map(|(label, rows)| Ok((label, rows.view()?)));
    let samples = samples.collect::<PyResult<Vec<_>>>()?;
    let found = call.run(py, |own| twosample::compare_many(&samples, control, error_rate, own))?;
    let parts = found.parts.into_iter().map(|part| results::test(py, part));
    Ok((results::overview(py, found.overview)?, parts.collect::<PyResult<_>>()?))
}

#[derive(FromPyObject)]
pub struct Row(String, usize, f64, f64, Option<f64>, Option<String>);

/// For tests against a control that Python has run one by one.
#[pyfunction]
pub fn overview<'py>(
    py: Python<'py>,
    rows: Vec<Row>,
    control: &str,
    error_rate: &str,
    alpha: f64,
    seed: u64,
) -> Fields<'py> {
    let row = |Row(label, size, pvalue, smallest_pvalue, moved, finding)| SampleRow {
        label,
        size,
        pvalue,
        smallest_pvalue,
        moved,
        finding,
    };
    let rows = rows.into_iter().map(row).collect();
    let found = Overview::new(rows, Some(control), error_rate_named(error_rate)?, alpha, seed);
    results::overview(py, found.map_err(exception)?)
}
