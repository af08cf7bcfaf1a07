//! The `twosample._core` extension module. Only arrays and plain values cross this boundary.

mod call;
mod data;
mod kernels;
mod many;
mod reference;
mod results;
mod selectors;
mod sketch;

use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::Call;
use crate::data::{Curve, Hull, Process, Rows, Table, long_list};

type Fields<'py> = PyResult<Bound<'py, PyDict>>;

#[pymodule]
mod _core {
    use super::*;

    #[pymodule_export]
    use crate::many::{check_error_rate, check_sample_count, compare_many, overview};

    #[pymodule_export]
    use crate::reference::{Monitor, Reference};

    #[pymodule_export]
    use crate::selectors::select_rows;

    #[pymodule_export]
    use crate::sketch::{SketchPlan, compare_chunks, is_sketched};

    #[pymodule_export]
    const CELL_LIMIT: usize = twosample::limits::CELLS;

    #[pymodule_export]
    const ROW_LIMIT: usize = twosample::limits::PAIRWISE_ROWS;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn compare_samples<'py>(py: Python<'py>, a: Table, b: Table, call: Call) -> Fields<'py> {
        let (a, b) = (a.view()?, b.view()?);
        results::test(py, call.run(py, |options| twosample::compare_samples(a, b, options))?)
    }

    #[pyfunction]
    fn compare_gram<'py>(
        py: Python<'py>,
        matrix: Rows,
        #[pyo3(from_py_with = long_list)] a: Vec<usize>,
        #[pyo3(from_py_with = long_list)] b: Vec<usize>,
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
        let (a, b) = (a.view()?, b.view()?);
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
        x: Table,
        y: Option<Table>,
        call: Call,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (x, y) = (x.view()?, y.as_ref().map(Table::view).transpose()?);
        let kernel = call.only_kernel(py)?;
        let matrix =
            call.run(py, |options| twosample::gram_of_samples(&x, y.as_ref(), &kernel, options))?;
        Ok(matrix.into_pyarray(py))
    }

    #[pyfunction]
    fn mmd<'py>(py: Python<'py>, a: Table, b: Table, call: Call) -> Fields<'py> {
        let (a, b) = (a.view()?, b.view()?);
        results::estimate(py, &call.run(py, |options| twosample::mmd(a, b, options))?)
    }

    #[pyfunction]
    fn witness<'py>(
        py: Python<'py>,
        a: Table,
        b: Table,
        points: Table,
        call: Call,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (a, b, points) = (a.view()?, b.view()?, points.view()?);
        Ok(call.run(py, |options| twosample::witness(a, b, points, options))?.into_pyarray(py))
    }

    #[pyfunction]
    fn check_sample_sizes(
        py: Python<'_>,
        sizes: [usize; 2],
        columns: usize,
        call: Call,
    ) -> PyResult<()> {
        twosample::check_sample_sizes(sizes, columns, &call.options(py)?).map_err(call::exception)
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
