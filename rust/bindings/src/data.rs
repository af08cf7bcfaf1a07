//! The data models, as Python hands them over.

use numpy::ndarray::{Array2, ArrayView2};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use twosample::{CredalSet, Domain, Measure, PointProcess, Regression, Sample, Unit};

use crate::call::exception;

pub type Rows<'py> = PyReadonlyArray2<'py, f64>;

/// A copy, or `MemoryError`.
pub fn copied(matrix: ArrayView2<f64>) -> PyResult<Array2<f64>> {
    let mut entries = Vec::new();
    entries.try_reserve_exact(matrix.len()).map_err(|_| {
        PyMemoryError::new_err(format!("could not copy a matrix of shape {:?}", matrix.dim()))
    })?;
    match matrix.as_slice() {
        Some(contiguous) => entries.extend_from_slice(contiguous),
        None => entries.extend(matrix),
    }
    Ok(Array2::from_shape_vec(matrix.dim(), entries).expect("the length is the same"))
}

/// Extracts a list that grows with the data, or raises `MemoryError` where PyO3 would abort.
///
/// A derived extraction would turn that into `TypeError`, so such fields are extracted on use.
pub fn long_list<'py, T: FromPyObjectOwned<'py>>(list: &Bound<'py, PyAny>) -> PyResult<T> {
    /// Room for a name, a label or a number, its copies on the way into the core, and the other side's.
    const BYTES_PER_ITEM: usize = 256;
    let count = if list.is_none() { 0 } else { list.len()? };
    require_room(count.saturating_mul(BYTES_PER_ITEM), &format!("a list of {count} items"))?;
    list.extract().map_err(Into::into)
}

fn require_room(bytes: usize, what: &str) -> PyResult<()> {
    let mut trial = Vec::<u8>::new();
    trial
        .try_reserve_exact(bytes)
        .map_err(|_| PyMemoryError::new_err(format!("could not copy {what}")))?;
    // The compiler would remove an allocation that nothing uses.
    drop(std::hint::black_box(trial));
    Ok(())
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Table<'py> {
    pub rows: Rows<'py>,
    names: Bound<'py, PyAny>,
    /// Each column of text, with the texts that its values point to.
    levels: Vec<(usize, Bound<'py, PyAny>)>,
    vectors: Vec<(usize, usize)>,
    /// Each column whose numbers are not plain, with its measure, origin and step.
    units: Vec<(usize, String, f64, f64)>,
    groups: Bound<'py, PyAny>,
    strata: Bound<'py, PyAny>,
    serial: bool,
}

impl Table<'_> {
    pub fn view(&self) -> PyResult<Sample<'_>> {
        self.describe(Sample::new(self.rows.as_array()))
    }

    pub fn owned(&self) -> PyResult<Sample<'static>> {
        self.describe(copied(self.rows.as_array())?.into())
    }

    /// Adds all but the rows to a sample of them.
    pub fn describe<'a>(&self, rows: Sample<'a>) -> PyResult<Sample<'a>> {
        let mut sample = rows.vectors(self.vectors.iter().map(|&(start, end)| start..end));
        for (column, texts) in &self.levels {
            let texts: Vec<PyBackedBytes> = long_list(texts)?;
            require_room(texts.iter().map(|text| text.len()).sum(), "the texts of a column")?;
            sample = sample.levels(*column, texts);
        }
        for &(column, ref measure, origin, step) in &self.units {
            let measure = match measure.as_str() {
                "dates" => Measure::Dates,
                "durations" => Measure::Durations,
                _ => Measure::Numbers,
            };
            sample = sample.unit(column, Unit { measure, origin, step });
        }
        if let Some(names) = long_list::<Option<Vec<String>>>(&self.names)? {
            sample = sample.names(names);
        }
        if let Some(groups) = long_list::<Option<Vec<u64>>>(&self.groups)? {
            sample = sample.groups(groups);
        }
        if let Some(strata) = long_list::<Option<Vec<u64>>>(&self.strata)? {
            sample = sample.strata(strata);
        }
        Ok(sample.serial(self.serial))
    }
}

/// The inputs, the responses, and what findings call those.
#[derive(FromPyObject)]
pub struct Curve<'py>(Table<'py>, PyReadonlyArray1<'py, f64>, String);

impl Curve<'_> {
    pub fn view(&self) -> PyResult<Regression<'_>> {
        let curve = Regression::new(self.0.view()?, self.1.as_array()).map_err(exception)?;
        Ok(curve.response(&self.2))
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Process<'py> {
    points: Rows<'py>,
    window: Bound<'py, PyAny>,
    exposure: f64,
    trials: Bound<'py, PyAny>,
    names: Bound<'py, PyAny>,
    /// The axes that hold dates, and those that hold durations, in microseconds.
    dates: Vec<usize>,
    durations: Vec<usize>,
}

impl Process<'_> {
    pub fn view(&self) -> PyResult<PointProcess<'_>> {
        let window: Domain = long_list(&self.window)?;
        let mut process = match long_list::<Option<Vec<usize>>>(&self.trials)? {
            Some(counts) => PointProcess::from_trials(self.points.as_array(), &counts, &window),
            None => PointProcess::new(self.points.as_array(), &window, self.exposure),
        }
        .map_err(exception)?;
        if let Some(names) = long_list::<Option<Vec<String>>>(&self.names)? {
            process = process.names(names);
        }
        for (axes, measure) in
            [(&self.dates, Measure::Dates), (&self.durations, Measure::Durations)]
        {
            let unit = Unit { measure, origin: 0.0, step: 1e-6 };
            process = axes.iter().fold(process, |process, &axis| process.unit(axis, unit));
        }
        Ok(process)
    }
}

/// Named sources, or one sample.
#[derive(FromPyObject)]
pub enum Hull<'py> {
    Sources(Vec<(String, Table<'py>)>),
    Sample(Table<'py>),
}

impl Hull<'_> {
    pub fn view(&self) -> PyResult<CredalSet<'_>> {
        Ok(match self {
            Self::Sample(rows) => CredalSet::sample(rows.view()?),
            Self::Sources(sources) => {
                let views = sources.iter().map(|(name, rows)| Ok((name, rows.view()?)));
                CredalSet::named(views.collect::<PyResult<Vec<_>>>()?)
            }
        })
    }
}
