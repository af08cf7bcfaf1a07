//! The rules of findings, which Python holds as JSON.

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use twosample::Selector;

use crate::call::exception;
use crate::data::Table;

pub fn written(selector: &Selector) -> String {
    serde_json::to_string(selector).expect("a selector has only lists, numbers and names")
}

#[pyfunction]
pub fn select_rows<'py>(
    py: Python<'py>,
    selector: &str,
    rows: Table,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let selector: Selector = serde_json::from_str(selector).map_err(|error| {
        PyValueError::new_err(format!("the finding is damaged, or from a later release: {error}"))
    })?;
    let rows = rows.view()?;
    Ok(py.detach(|| selector.rows(&rows)).map_err(exception)?.into_pyarray(py))
}
