//! The samples of one call, checked, with the unit and the stratum of each row.

use std::collections::{HashMap, HashSet};

use crate::data::{Schema, Takes, require_rows};
use crate::design::{Design, Layout};
use crate::error::{DataError, LimitError, OptionError, ensure};
use crate::exec::{Run, memory};
use crate::kernels::KernelList;
use crate::words::Plain;
use crate::{Hypothesis, Method, Options, Result, Sample, limits};

const WHAT: &str = "the groups and strata of the samples";

/// Checks that [`compare_many`](crate::compare_many) would take so many samples, before you load them.
///
/// # Errors
/// If they are fewer than two, or more than [`limits::SAMPLES`].
pub fn check_sample_count(samples: usize) -> Result<()> {
    ensure!(samples >= 2, OptionError::TooFewSamples { samples });
    ensure!(samples <= limits::SAMPLES, LimitError::Samples { samples, limit: limits::SAMPLES });
    Ok(())
}

pub(super) struct Study<'a> {
    pub labels: &'a [&'a str],
    /// What errors call the samples.
    pub titles: Vec<String>,
    pub samples: Vec<Sample<'a>>,
    pub control: Option<usize>,
    /// Each sample's units. Those that are paired share a stratum.
    pub units: Vec<Vec<Unit>>,
    pub is_grouped: bool,
    pub is_stratified: bool,
    pub is_serial: bool,
}

/// A group, or a row by itself.
pub(super) struct Unit {
    pub rows: Vec<usize>,
    pub stratum: u64,
}

impl<'a> Study<'a> {
    pub fn new(
        labels: &'a [&'a str],
        samples: Vec<Sample<'a>>,
        control: Option<usize>,
        options: &Options,
        run: Run,
    ) -> Result<Self> {
        let count = samples.len();
        check_sample_count(count)?;
        if let Some(control) = control {
            ensure!(control < count, OptionError::NoSuchControl { control, samples: count });
        }
        let methods = [Method::PERMUTATION, Method::Sketch];
        options.choose("samples", &[(Hypothesis::Equality, &methods)])?;

        let any = |has: fn(&Sample) -> bool| samples.iter().any(has);
        let mut study = Self {
            titles: labels.iter().map(|label| format!("sample '{}'", Plain(label))).collect(),
            is_grouped: any(|own| own.groups.is_some()),
            is_stratified: options.paired || any(|own| own.strata.is_some()),
            is_serial: any(|own| own.serial),
            units: Vec::new(),
            labels,
            samples,
            control,
        };
        let needs_pooling = control.is_none() && count > 2;
        ensure!(!(study.is_serial && needs_pooling), OptionError::SeriesNeedControl);
        study.check_cells(options, run)?;
        study.check_design(options.paired, run)?;
        if !study.is_independent() {
            let units = (0..count).map(|own| study.units_of(own, options.paired, run));
            study.units = units.collect::<Result<_>>()?;
        }
        Ok(study)
    }

    pub fn len(&self) -> usize {
        self.samples.len()
    }

    pub fn rows(&self, sample: usize) -> usize {
        self.samples[sample].rows.nrows()
    }

    /// If so, it has no list of units.
    pub fn is_independent(&self) -> bool {
        !(self.is_grouped || self.is_stratified || self.is_serial)
    }

    /// All the samples but the control.
    pub fn tested(&self) -> impl Iterator<Item = usize> + use<> {
        let control = self.control;
        (0..self.len()).filter(move |&own| Some(own) != control)
    }

    fn titled(&self) -> Vec<(&str, &Sample<'a>)> {
        self.titles.iter().map(String::as_str).zip(&self.samples).collect()
    }

    fn check_cells(&self, options: &Options, run: Run) -> Result<()> {
        let takes = options.own_kernels()?.as_ref().map_or(Takes::Anything, KernelList::takes);
        let schema = Schema::of(&self.titled())?;
        for (title, sample) in self.titled() {
            require_rows(title, sample.rows.nrows(), 2)?;
            schema.check_all(title, sample.rows.view(), takes.missing(), run)?;
        }
        Ok(())
    }

    /// Refuses labels that do not fit their rows, or each other.
    fn check_design(&self, paired: bool, run: Run) -> Result<()> {
        let (base, mut seen) = (self.control.unwrap_or(0), HashSet::new());
        for (index, (title, sample)) in self.titled().into_iter().enumerate() {
            let (sides, titles) = ([&self.samples[base], sample], [&self.titles[base], title]);
            // Against the rest, two samples need not share a stratum.
            match index != base && (paired || self.control.is_some()) {
                true => drop(Design::of(sides, titles, paired, run)?),
                false => Layout::check_labels(sides, titles, paired)?,
            }
            if let Some(groups) = sample.groups.as_deref().filter(|_| !paired) {
                memory::reserve::<[u64; 4]>(WHAT, groups.len(), run)?;
                let own: HashSet<u64> = groups.iter().copied().collect();
                let shared = own.into_iter().filter(|&label| !seen.insert(label)).count();
                ensure!(shared == 0, DataError::SharedGroups { shared });
            }
        }
        Ok(())
    }

    /// In order of their first row.
    fn units_of(&self, index: usize, paired: bool, run: Run) -> Result<Vec<Unit>> {
        let (sample, data) = (&self.samples[index], self.titles[index].clone());
        memory::reserve::<[Unit; 4]>(WHAT, sample.rows.nrows(), run)?;
        let (mut units, mut places) = (Vec::<Unit>::new(), HashMap::new());
        for row in 0..sample.rows.nrows() {
            let label = sample.groups.as_ref().map_or(row as u64, |labels| labels[row]);
            let given = sample.strata.as_ref().map_or(0, |labels| labels[row]);
            let stratum = if paired { label } else { given };
            let place = *places.entry(label).or_insert(units.len());
            if place == units.len() {
                units.push(Unit { rows: Vec::new(), stratum });
            }
            ensure!(units[place].stratum == stratum, DataError::GroupSpansStrata { data, row });
            units[place].rows.push(row);
        }
        ensure!(units.len() >= 2, DataError::TooFewGroups { data, groups: units.len() });
        Ok(units)
    }
}
