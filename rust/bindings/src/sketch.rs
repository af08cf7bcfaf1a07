//! Sketching chunk by chunk, for data that Python holds in pieces or in another dtype.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use twosample::{Chunk, Chunks, Error, Sample, Selector, Side, Sketch};

use crate::call::{Call, call_back};
use crate::data::{Rows, Table, copied};
use crate::{Fields, results, selectors};

#[pyfunction]
pub fn is_sketched(
    py: Python<'_>,
    sizes: [usize; 2],
    columns: usize,
    call: Call,
) -> PyResult<bool> {
    Ok(twosample::is_sketched(sizes, columns, true, &call.options(py)?))
}

#[pyfunction]
pub fn compare_chunks<'py>(
    py: Python<'py>,
    sizes: [usize; 2],
    source: Py<PyAny>,
    call: Call,
) -> Fields<'py> {
    let mut chunks = FromPython { sizes, source, lent: None };
    results::test(py, call.run(py, |options| twosample::compare_chunks(&mut chunks, options))?)
}

/// A `twosample._boundary.CoreChunks`.
struct FromPython {
    sizes: [usize; 2],
    source: Py<PyAny>,
    /// The rows of the last chunk, which the core is reading.
    lent: Option<Py<PyArray2<f64>>>,
}

fn attached<T>(job: impl FnOnce(Python<'_>) -> PyResult<T>) -> twosample::Result<T> {
    let outcome = Python::try_attach(job).ok_or(Error::Cancelled)?;
    outcome.map_err(|error| Error::Callback(error.into()))
}

impl Chunks for FromPython {
    fn sizes(&self) -> [usize; 2] {
        self.sizes
    }

    fn rows_at(&mut self, places: &[Vec<usize>; 2]) -> twosample::Result<Vec<Sample<'static>>> {
        attached(|py| {
            let pieces =
                call_back(&self.source.bind(py).getattr("rows_at")?, &PyTuple::new(py, [places])?)?;
            pieces.extract::<Vec<Table>>()?.iter().map(Table::owned).collect()
        })
    }

    fn chunk(
        &mut self,
        side: Side,
        offset: usize,
        plan: &twosample::SketchPlan,
    ) -> twosample::Result<Chunk<'_>> {
        attached(|py| {
            drop(self.lent.take());
            let arguments = (side as usize, offset, plan.seed()).into_pyobject(py)?;
            let chunk = call_back(&self.source.bind(py).getattr("chunk")?, &arguments)?;
            if !chunk.is_instance_of::<PyDict>() {
                return Ok(Chunk::Sketched(Sketch::from_sums(copied(
                    chunk.extract::<Rows>()?.as_array(),
                )?)));
            }
            let table: Table = chunk.extract()?;
            let array = self.lent.insert(table.rows.as_unbound().clone_ref(py));
            // SAFETY: `self` keeps the array alive, and stays borrowed for as long as the view does.
            // Nothing in this module writes to an array that it was given.
            let rows = unsafe { array.bind(py).as_raw_array().deref_into_view() };
            table.describe(Sample::new(rows)).map(Chunk::Rows)
        })
    }

    fn count(
        &mut self,
        side: Side,
        selectors: &[Selector],
    ) -> twosample::Result<Option<Vec<usize>>> {
        attached(|py| {
            let written = Vec::from_iter(selectors.iter().map(selectors::written));
            let arguments = (side as usize, written).into_pyobject(py)?;
            call_back(&self.source.bind(py).getattr("count")?, &arguments)?.extract()
        })
    }
}

/// The plan, as a Dask worker rebuilds it.
#[pyclass(frozen)]
pub struct SketchPlan(twosample::SketchPlan);

#[pymethods]
impl SketchPlan {
    #[new]
    fn new(py: Python<'_>, pilot: Vec<Table>, sizes: [usize; 2], call: Call) -> PyResult<Self> {
        let pilot = pilot.iter().map(Table::view).collect::<PyResult<Vec<_>>>()?;
        call.run(py, |options| twosample::SketchPlan::from_pieces(&pilot, sizes, options)).map(Self)
    }

    fn sketch<'py>(
        &self,
        py: Python<'py>,
        side: usize,
        offset: usize,
        rows: Table,
        call: Call,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (side, rows) = (if side == 0 { Side::A } else { Side::B }, rows.view()?);
        let sketch = call.run(py, |options| self.0.sketch(side, offset, rows, options))?;
        Ok(sketch.into_sums().into_pyarray(py))
    }
}
