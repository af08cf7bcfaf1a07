//! Which rows move together under the null, and among which others.

use std::collections::{BTreeMap, HashMap};

use super::{Units, observed_labels};
use crate::error::{DataError, ensure};
use crate::exec::{Run, memory};
use crate::{Result, Sample};

const WHAT: &str = "the groups, strata and pairs";
/// What a unit takes in the lists and maps that order it, at most. Pairs of single rows take that.
const BYTES_PER_UNIT: usize = 400;

/// Units, which are groups or else single rows, in order of stratum and then of side.
pub(crate) struct Layout {
    /// The pooled rows that take part, unit by unit.
    pub order: Vec<usize>,
    /// The number of rows in each unit.
    pub unit_sizes: Vec<usize>,
    /// The unit of each row, in that order.
    pub units: Vec<usize>,
    /// The units that each stratum has on each side. A pair is a stratum with one on each.
    pub strata: Vec<[usize; 2]>,
    pub paired: bool,
}

impl Layout {
    /// The layout of two sides that `names` describe, or `None` if all their rows are exchangeable.
    pub fn new(
        sides: [&Sample; 2],
        names: [&str; 2],
        paired: bool,
        run: Run,
    ) -> Result<Option<Self>> {
        Self::check_labels(sides, names, paired)?;
        let is_labelled = |side: &Sample| side.groups.is_some() || side.strata.is_some();
        if !paired && !sides.into_iter().any(is_labelled) {
            return Ok(None);
        }

        let (n1, n2) = (sides[0].rows.nrows(), sides[1].rows.nrows());
        memory::reserve::<[u8; BYTES_PER_UNIT]>(WHAT, n1 + n2, run)?;
        let units = [units(sides[0], 0, run)?, units(sides[1], n1, run)?];
        let grouped = sides.map(|side| side.groups.is_some());
        let partners = Self::match_labels(&units, grouped, paired, run)?;
        let strata = Self::stratify(&units, paired.then_some(&partners), sides, names, run)?;
        let strata = memory::collect(WHAT, strata.into_values(), run)?;
        Self::of_nested(&strata, paired, run)?.checked(names).map(Some)
    }

    /// Refuses labels that do not fit their rows, or that only one side has when both need them.
    pub fn check_labels(sides: [&Sample; 2], names: [&str; 2], paired: bool) -> Result<()> {
        for (side, name) in sides.into_iter().zip(names) {
            for (what, labels) in [("groups", &side.groups), ("strata", &side.strata)] {
                let (count, rows) =
                    (labels.as_deref().map_or(side.rows.nrows(), Vec::len), side.rows.nrows());
                ensure!(
                    count == rows,
                    DataError::LabelCount { data: name.into(), rows, labels: count, kind: what }
                );
            }
        }
        let (grouped, stratified) =
            (sides.map(|side| side.groups.is_some()), sides.map(|side| side.strata.is_some()));
        ensure!(stratified[0] == stratified[1], DataError::StrataOnOneSide);
        ensure!(!paired || grouped[0] == grouped[1], DataError::GroupsOnOneSide);
        Ok(())
    }

    /// The index of the second side's unit with each label. Paired sides must share all their
    /// labels, and other groups none.
    fn match_labels(
        units: &[Vec<Unit>; 2],
        grouped: [bool; 2],
        paired: bool,
        run: Run,
    ) -> Result<HashMap<u64, usize>> {
        let mut pace = run.pace();
        let mut labelled = HashMap::with_capacity(units[1].len());
        for (index, unit) in units[1].iter().enumerate() {
            pace.advance(1)?;
            labelled.insert(unit.label, index);
        }
        let mut shared = 0;
        for unit in &units[0] {
            pace.advance(1)?;
            shared += usize::from(labelled.contains_key(&unit.label));
        }
        if paired {
            ensure!(
                shared == units[0].len() && shared == units[1].len(),
                DataError::UnmatchedPairs {
                    grouped: grouped[0],
                    units: [units[0].len(), units[1].len()],
                    shared
                }
            );
        } else {
            ensure!(shared == 0 || grouped != [true; 2], DataError::SharedGroups { shared });
        }

        Ok(labelled)
    }

    /// Sorts the units into strata. With `partners`, each pair is a stratum, and they stand
    /// in the second side's order.
    fn stratify<'u>(
        units: &'u [Vec<Unit>; 2],
        partners: Option<&HashMap<u64, usize>>,
        sides: [&Sample; 2],
        names: [&str; 2],
        run: Run,
    ) -> Result<Strata<'u>> {
        let mut strata = Strata::new();
        let mut pace = run.pace();
        for (side, units) in units.iter().enumerate() {
            for (unit, index) in units.iter().zip(0..) {
                pace.advance(1)?;
                ensure!(
                    unit.stratum.is_some(),
                    DataError::GroupSpansStrata {
                        data: names[side].into(),
                        row: unit.rows[0] - side * sides[0].rows.nrows()
                    }
                );
                let stratum = match partners {
                    Some(partners) if side == 0 => partners[&unit.label] as u64,
                    Some(_) => index,
                    None => unit.stratum.unwrap_or(0),
                };
                strata.entry(stratum).or_default()[side].push(unit);
            }
        }
        Ok(strata)
    }

    /// Refuses a layout that leaves nothing to compare.
    pub fn checked(self, names: [&str; 2]) -> Result<Self> {
        for (name, count) in names.into_iter().zip(self.sizes()) {
            ensure!(count >= 2, DataError::TooFewGroups { data: name.into(), groups: count });
        }
        ensure!(self.strata.iter().any(|sides| !sides.contains(&0)), DataError::NoSharedStratum);
        Ok(self)
    }

    /// From the rows of each unit, on each side of each stratum.
    pub fn of_nested<U: AsRef<[usize]>>(
        strata: &[[Vec<U>; 2]],
        paired: bool,
        run: Run,
    ) -> Result<Self> {
        let ordered = || strata.iter().flatten().flatten().map(U::as_ref);
        let unit_sizes = memory::collect(WHAT, ordered().map(<[_]>::len), run)?;
        let units =
            unit_sizes.iter().zip(0..).flat_map(|(&size, unit)| std::iter::repeat_n(unit, size));
        let counts = strata.iter().map(|sides| sides.each_ref().map(Vec::len));
        Ok(Self {
            order: memory::collect(WHAT, ordered().flatten().copied(), run)?,
            units: memory::collect(WHAT, units, run)?,
            unit_sizes,
            strata: memory::collect(WHAT, counts, run)?,
            paired,
        })
    }

    /// The inverse of [`of_nested`](Self::of_nested).
    pub fn nested(&self, run: Run) -> Result<Nested> {
        memory::reserve::<[u8; BYTES_PER_UNIT]>(WHAT, self.order.len(), run)?;
        let mut rows = self.order.iter().copied();
        let mut unit = |&size: &usize| rows.by_ref().take(size).collect();
        let each =
            self.stratum_sizes().map(|sides| sides.map(|own| own.iter().map(&mut unit).collect()));
        memory::collect(WHAT, each, run)
    }

    /// The sizes of the units on each side of each stratum.
    pub fn stratum_sizes(&self) -> impl Iterator<Item = [&[usize]; 2]> {
        let mut rest = &self.unit_sizes[..];
        let mut take = move |count: usize| rest.split_off(..count).expect("each unit has a size");
        self.strata.iter().map(move |counts| counts.map(&mut take))
    }

    /// The number of units on each side.
    pub fn sizes(&self) -> [usize; 2] {
        [0, 1].map(|side| self.strata.iter().map(|stratum| stratum[side]).sum())
    }

    pub fn is_grouped(&self) -> bool {
        self.unit_sizes.len() < self.order.len()
    }

    /// Whether any two groups that can change places differ in size.
    pub fn has_uneven_groups(&self) -> bool {
        self.stratum_sizes().any(|[first, second]| match (first.first(), second.first()) {
            (Some(size), Some(_)) => first.iter().chain(second).any(|other| other != size),
            _ => false,
        })
    }

    /// Whether each row is on the first side.
    pub fn first_rows(&self, run: Run) -> Result<Vec<bool>> {
        let first = observed_labels(&self.strata, run)?;
        memory::collect(WHAT, self.units.iter().map(|&unit| first[unit]), run)
    }

    /// The rows of each stratum.
    pub fn stratum_rows(&self) -> Vec<std::ops::Range<usize>> {
        let mut sizes = self.unit_sizes.iter();
        let mut rows = Vec::with_capacity(self.strata.len());
        let mut start = 0;
        for [first, second] in &self.strata {
            let size: usize = sizes.by_ref().take(first + second).sum();
            rows.push(start..start + size);
            start += size;
        }
        rows
    }

    /// Each unit as the mean of its rows, times `factor(row)`, so that all units weigh alike.
    pub fn weighted_units(&self, factor: impl Fn(usize) -> f64, run: Run) -> Result<Units> {
        let weight = |(&unit, row): (&usize, usize)| factor(row) / self.unit_sizes[unit] as f64;
        let weights = memory::collect(WHAT, self.units.iter().zip(0..).map(weight), run)?;
        let units = || memory::collect(WHAT, self.units.iter().copied(), run);
        Ok(Units {
            weights: weights.iter().any(|&weight| weight != 1.0).then_some(weights),
            of_rows: self.is_grouped().then(units).transpose()?,
            centres: self.centres(run)?,
        })
    }

    /// See [`Units::centres`].
    fn centres(&self, run: Run) -> Result<Option<Vec<f64>>> {
        let share = |[n1, n2]: [usize; 2]| n1 as f64 / (n1 + n2) as f64;
        let overall = share(self.sizes());
        if self.strata.iter().all(|&stratum| share(stratum) == overall) {
            return Ok(None);
        }
        let of_stratum =
            |&[n1, n2]: &[usize; 2]| std::iter::repeat_n(share([n1, n2]) - overall, n1 + n2);
        memory::collect(WHAT, self.strata.iter().flat_map(of_stratum), run).map(Some)
    }
}

/// The pooled rows of each unit, on each side of each stratum.
pub(crate) type Nested = Vec<[Vec<Vec<usize>>; 2]>;

/// The units that each stratum has on each side.
type Strata<'u> = BTreeMap<u64, [Vec<&'u Unit>; 2]>;

/// A group, or a row by itself.
struct Unit {
    label: u64,
    rows: Vec<usize>,
    /// `None` if its rows disagree.
    stratum: Option<u64>,
}

impl AsRef<[usize]> for Unit {
    fn as_ref(&self) -> &[usize] {
        &self.rows
    }
}

/// A side's units in order of their first row. Its rows are numbered from `offset`.
fn units(side: &Sample, offset: usize, run: Run) -> Result<Vec<Unit>> {
    let (mut units, mut places) = (Vec::new(), HashMap::new());
    let mut pace = run.pace();
    for row in 0..side.rows.nrows() {
        pace.advance(1)?;
        let label = side.groups.as_ref().map_or(row as u64, |labels| labels[row]);
        let stratum = Some(side.strata.as_ref().map_or(0, |labels| labels[row]));
        let place = match side.groups {
            Some(_) => *places.entry(label).or_insert(units.len()),
            None => row,
        };
        if place == units.len() {
            units.push(Unit { label, rows: Vec::new(), stratum });
        }
        let unit = &mut units[place];
        unit.rows.push(offset + row);
        if unit.stratum != stratum {
            unit.stratum = None;
        }
    }
    Ok(units)
}
