//! References and monitors, which Python holds as they are.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::PyBytes;
use twosample::{Measure, Origin};

use crate::call::{Call, exception};
use crate::data::{Table, long_list};
use crate::{Fields, results};

/// A column's name and width, whether it has categories and whether they are mixed with measurements,
/// and its measure, origin and step.
type Column = (String, usize, bool, bool, &'static str, f64, f64);

#[pyclass(frozen)]
pub struct Reference(twosample::Reference);

#[pymethods]
impl Reference {
    #[new]
    fn new(
        py: Python<'_>,
        pieces: Vec<Table>,
        #[pyo3(from_py_with = long_list)] batches: Option<Vec<u64>>,
        ignored: Vec<String>,
        all_rows: usize,
        call: Call,
    ) -> PyResult<Self> {
        let pieces = pieces.iter().map(Table::view).collect::<PyResult<Vec<_>>>()?;
        let origin = Origin { batches, ignored, drawn_from: Some(all_rows) };
        call.run(py, |options| twosample::Reference::from_pieces(&pieces, origin, options))
            .map(Self)
    }

    #[staticmethod]
    fn most_rows(columns: usize) -> usize {
        twosample::Reference::most_rows(columns)
    }

    fn compare<'py>(
        &self,
        py: Python<'py>,
        pieces: Vec<Table>,
        all_rows: usize,
        call: Call,
    ) -> Fields<'py> {
        let pieces = pieces.iter().map(Table::view).collect::<PyResult<Vec<_>>>()?;
        results::test(
            py,
            call.run(py, |options| self.0.compare_pieces(&pieces, all_rows, options))?,
        )
    }

    fn columns(&self) -> Vec<Column> {
        let described = |own: &twosample::Column| {
            let measure = match own.unit.measure {
                Measure::Dates => "dates",
                Measure::Durations => "durations",
                _ => "numbers",
            };
            (
                own.name.clone(),
                own.span.len(),
                own.has_text,
                own.is_mixed,
                measure,
                own.unit.origin,
                own.unit.step,
            )
        };
        self.0.columns().iter().map(described).collect()
    }

    fn texts(&self, position: usize) -> Vec<&[u8]> {
        self.0.columns().get(position).into_iter().flat_map(|own| self.0.texts(own)).collect()
    }

    fn ignored(&self) -> &[String] {
        self.0.ignored()
    }

    fn sizes(&self) -> [usize; 2] {
        self.0.sizes()
    }

    fn batches(&self) -> Option<usize> {
        self.0.batches()
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &py.detach(|| self.0.to_bytes()))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| twosample::Reference::from_bytes(bytes)).map(Self).map_err(exception)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(exception)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| twosample::Reference::load(path)).map(Self).map_err(exception)
    }
}

/// Threads that share one take turns.
#[pyclass(frozen)]
pub struct Monitor(Mutex<twosample::Monitor>);

impl Monitor {
    fn of(monitor: twosample::Monitor) -> Self {
        Self(Mutex::new(monitor))
    }

    /// An update that fails changes nothing, so a monitor is whole even after a panic.
    fn locked(&self, py: Python<'_>) -> MutexGuard<'_, twosample::Monitor> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Monitor {
    #[new]
    fn new(py: Python<'_>, reference: &Reference, run_length: u64, call: Call) -> PyResult<Self> {
        call.run(py, |options| twosample::Monitor::new(&reference.0, run_length, options))
            .map(Self::of)
    }

    fn update<'py>(
        &self,
        py: Python<'py>,
        rows: Table,
        call: Call,
    ) -> PyResult<Vec<Bound<'py, pyo3::types::PyDict>>> {
        let (rows, monitor) = (rows.view()?, &mut *self.locked(py));
        let alarms = call.run(py, |options| monitor.update(rows, options))?;
        alarms.into_iter().map(|alarm| results::alarm(py, alarm)).collect()
    }

    fn reference(&self, py: Python<'_>) -> Reference {
        Reference(self.locked(py).reference().clone())
    }

    fn run_length(&self, py: Python<'_>) -> u64 {
        self.locked(py).run_length()
    }

    fn rows_seen(&self, py: Python<'_>) -> u64 {
        self.locked(py).rows_seen()
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        let monitor = self.locked(py).clone();
        PyBytes::new(py, &py.detach(|| monitor.to_bytes()))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| twosample::Monitor::from_bytes(bytes)).map(Self::of).map_err(exception)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let monitor = self.locked(py).clone();
        py.detach(|| monitor.save(path)).map_err(exception)
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| twosample::Monitor::load(path)).map(Self::of).map_err(exception)
    }
}
