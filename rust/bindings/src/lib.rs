//! The `twosample._core` extension module. Only arrays and plain values cross this boundary.

mod call;
mod data;
mod kernels;
mod results;

use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::Call;
use crate::data::{Curve, Hull, Process, Rows};

type Fields<'py> = PyResult<Bound<'py, PyDict>>;

#[pymodule]
mod _core {
    use super::*;

    #[pymodule_export]
    const CELL_LIMIT: usize = twosample::limits::CELLS;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn compare_samples<'py>(py: Python<'py>, a: Rows, b: Rows, call: Call) -> Fields<'py> {
        let (a, b) = (a.as_array(), b.as_array());
        results::test(py, call.run(py, |options| twosample::compare_samples(a, b, options))?)
    }

    #[pyfunction]
    fn compare_gram<'py>(
        py: Python<'py>,
        matrix: Rows,
        a: Vec<usize>,
        b: Vec<usize>,
        call: Call,
    ) -> Fields<'py> {
        let matrix = matrix.as_array();
        results::test(py, call.run(py, |options| twosample::compare_gram(matrix, &a, &b, options))?)
    }

    #[pyfunction]
    fn compare_regressions<'py>(py: Python<'py>, a: Curve, b: Curve, call: Call) -> Fields<'py> {
        let (a, b) = (a.view()?, b.view()?);
        results::test(py, call.run(py, |options| twosample::compare_regressions(&a, &b, options))?)
    }

    #[pyfunction]
    fn compare_processes<'py>(py: Python<'py>, a: Process, b: Process, call: Call) -> Fields<'py> {
        let (a, b) = (a.view()?, b.view()?);
        results::test(py, call.run(py, |options| twosample::compare_processes(&a, &b, options))?)
    }

    #[pyfunction]
    fn compare_credal_sets<'py>(py: Python<'py>, a: Hull, b: Hull, call: Call) -> Fields<'py> {
        let (a, b) = (a.view(), b.view());
        results::test(py, call.run(py, |options| twosample::compare_credal_sets(&a, &b, options))?)
    }

    #[pyfunction]
    fn check_process(process: Process) -> PyResult<()> {
        process.view().map(drop)
    }

    #[pyfunction]
    fn nested_haar_weights(max_level: u32) -> PyResult<Vec<f64>> {
        Ok(twosample::Kernel::nested_haar(max_level, None).map_err(call::exception)?.1)
    }

    #[pyfunction]
    fn gram<'py>(
        py: Python<'py>,
        x: Rows,
        y: Option<Rows>,
        kernel: kernels::Given,
        call: Call,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (x, y) = (x.as_array(), y.as_ref().map(Rows::as_array));
        let matrix = call
            .calling_back(&kernel)
            .run(py, |options| twosample::gram(x, y, &kernel.0, options))?;
        Ok(matrix.into_pyarray(py))
    }

    #[pyfunction]
    fn check_kernel(kernel: kernels::Given) -> PyResult<()> {
        kernel.0.validate().map_err(call::exception)
    }

    #[pyfunction]
    fn simd_levels() -> Vec<&'static str> {
        twosample::SimdLevel::available().into_iter().map(twosample::SimdLevel::name).collect()
    }
}
