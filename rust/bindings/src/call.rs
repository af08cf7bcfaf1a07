//! Running the core for a Python caller: options in, the GIL released, exceptions out.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use twosample::{Error, Hypothesis, Kernel, Method, Options, Resamples, Scaling, SimdLevel};

use crate::kernels::Given;

/// The options of one call, as `twosample._call.options` writes them.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Call {
    hypothesis: Option<String>,
    method: Option<GivenMethod>,
    /// Extracted on use, as a kernel may hold a [`long_list`](crate::data::long_list).
    kernels: Py<PyAny>,
    kernel_weights: Option<Vec<f64>>,
    scaling: Option<String>,
    paired: bool,
    alpha: f64,
    tolerance: f64,
    names: (String, String),
    n_resamples: Option<f64>,
    tests: usize,
    seed: Option<u64>,
    workers: Option<usize>,
    timeout: Option<f64>,
    progress: Option<Py<PyAny>>,
    simd: Option<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GivenMethod {
    name: String,
    #[pyo3(default)]
    detrend: Option<bool>,
    #[pyo3(default)]
    exponent: Option<f64>,
}

impl GivenMethod {
    fn method(self) -> PyResult<Method> {
        Ok(match by_name("method", &self.name, Method::ALL, Method::name)? {
            Method::Permutation { detrend } => {
                Method::Permutation { detrend: self.detrend.unwrap_or(detrend) }
            }
            Method::Split { exponent } => {
                Method::Split { exponent: self.exponent.unwrap_or(exponent) }
            }
            other => other,
        })
    }
}

impl Call {
    fn kernels(&self, py: Python<'_>) -> PyResult<Option<Vec<Given>>> {
        self.kernels.extract(py)
    }

    pub fn only_kernel(&self, py: Python<'_>) -> PyResult<Kernel> {
        let first = self.kernels(py)?.into_iter().flatten().next();
        first.map(|given| given.0).ok_or_else(|| PyValueError::new_err("a kernel is needed"))
    }

    /// Runs `job` without the GIL, and stops it when a signal handler or the progress callback raises.
    pub fn run<T: Send>(
        mut self,
        py: Python<'_>,
        job: impl FnOnce(&Options) -> twosample::Result<T> + Send,
    ) -> PyResult<T> {
        let raised = Arc::new(OnceLock::new());
        let (progress, slot) = (self.progress.take(), raised.clone());
        let options = self.options(py)?.progress(move |done, total| {
            let polled = Python::try_attach(|py| {
                py.check_signals()?;
                let Some(progress) = &progress else { return Ok(()) };
                call_back(progress.bind(py), &PyTuple::new(py, [done, total])?).map(drop)
            });
            match polled {
                Some(Ok(())) => return ControlFlow::Continue(()),
                Some(Err(error)) => drop(slot.set(error)),
                // The interpreter is shutting down.
                None => {}
            }
            ControlFlow::Break(())
        });
        match py.detach(|| catch_unwind(AssertUnwindSafe(|| job(&options)))) {
            Ok(outcome) => outcome.map_err(|error| {
                raised.get().map_or_else(|| exception(error), |e: &PyErr| e.clone_ref(py))
            }),
            Err(_) => Err(PyRuntimeError::new_err("internal error in twosample; please report it")),
        }
    }

    pub fn options(self, py: Python<'_>) -> PyResult<Options> {
        let kernels = self.kernels(py)?;
        let mut options = Options::default().alpha(self.alpha).paired(self.paired).n_resamples(
            match self.n_resamples {
                None => Resamples::Automatic,
                Some(f64::INFINITY) => Resamples::All,
                Some(count) => Resamples::AtMost(count as usize),
            },
        );
        options =
            options.among(self.tests).tolerance(self.tolerance).names(self.names.0, self.names.1);
        if let Some(name) = self.hypothesis {
            options = options.hypothesis(by_name(
                "hypothesis",
                &name,
                Hypothesis::ALL,
                Hypothesis::name,
            )?);
        }
        if let Some(given) = self.method {
            options = options.method(given.method()?);
        }
        if let Some(name) = self.simd {
            options =
                options.simd(by_name("simd", &name, &SimdLevel::available(), SimdLevel::name)?);
        }
        if let Some(workers) = self.workers {
            options = options.workers(workers);
        }
        if let Some(kernels) = kernels {
            // A Python kernel stays on the calling thread, where its author expects it to run.
            if kernels.iter().any(|given| matches!(given.0.unscaled(), Kernel::Custom(_))) {
                options = options.workers(1);
            }
            options = options.kernels(kernels.into_iter().map(|given| given.0));
        }
        if let Some(name) = self.scaling {
            options = options.scaling(by_name("scaling", &name, Scaling::ALL, Scaling::name)?);
        }
        if let Some(weights) = self.kernel_weights {
            options = options.kernel_weights(weights);
        }
        if let Some(seed) = self.seed {
            options = options.seed(seed);
        }
        if let Some(seconds) = self.timeout {
            options =
                options.timeout(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
        }
        Ok(options)
    }
}

/// Calls the caller's Python function from inside the core.
///
/// Before version 3.14, an interpreter that is shutting down ends a daemon thread by unwinding its
/// stack, which aborts the process once it reaches Rust. So the thread is put to sleep for good at
/// that point, as later versions do themselves, and as PyO3 does where it takes the GIL.
pub fn call_back<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    type Object = *mut ffi::PyObject;
    type Declared = unsafe extern "C" fn(Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object) -> Object;

    struct SleepOnUnwind;
    impl Drop for SleepOnUnwind {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }

    // SAFETY: the two conventions differ only in whether the function may unwind.
    let call = unsafe { std::mem::transmute::<Declared, Unwinding>(ffi::PyObject_CallObject) };
    // If the compiler saw which function this is, it would trust the declaration and drop the guard.
    let call = std::hint::black_box(call);
    let guard = SleepOnUnwind;
    // SAFETY: the thread is attached, both objects are alive, and the second is a tuple.
    let returned = unsafe { call(function.as_ptr(), arguments.as_ptr()) };
    std::mem::forget(guard);
    // SAFETY: the call returns a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(function.py(), returned) }
}

/// The one of `all` that has the given name.
pub fn by_name<T: Copy>(
    argument: &str,
    given: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> PyResult<T> {
    all.iter().copied().find(|&item| name(item) == given).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|&item| format!("{:?}", name(item))).collect();
        PyValueError::new_err(format!(
            "{argument} must be one of {}, not {given:?}",
            names.join(", ")
        ))
    })
}

/// The system's message, to which Rust adds the number that Python adds too.
fn without_number(error: &std::io::Error) -> String {
    let message = error.to_string();
    message.split(" (os error").next().unwrap_or(&message).into()
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Callback(source) => match source.downcast::<PyErr>() {
            Ok(raised) => *raised,
            Err(other) => PyRuntimeError::new_err(other.to_string()),
        },
        Error::TimedOut(_) => PyTimeoutError::new_err(error.to_string()),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::Io { ref path, ref source } => match source.raw_os_error() {
            // Python picks the subclass, such as `FileNotFoundError`, by the number.
            Some(number) if cfg!(unix) => {
                PyOSError::new_err((number, without_number(source), path.clone().into_os_string()))
            }
            _ => std::io::Error::new(source.kind(), error.to_string()).into(),
        },
        Error::System(_) => PyOSError::new_err(error.to_string()),
        Error::Cancelled => PyRuntimeError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}
