//! The rows that a joint test sees, in units that can change places exactly.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::Axis;
use rand::seq::index;

use super::dealing::Hands;
use super::study::Study;
use crate::Result;
use crate::data::{PooledRows, Takes};
use crate::design::Units;
use crate::exec::{Branch, Run, memory};

const WHAT: &str = "the pooled samples";

pub(super) struct Pool {
    /// In order of sample, and then of unit.
    pub rows: PooledRows,
    /// The rows of each unit.
    pub spans: Vec<Range<usize>>,
    pub hands: Hands,
    /// Whether some rows were left out.
    pub is_partial: bool,
}

impl Pool {
    /// A sample of independent rows keeps at most `most(sample)` of them. Groups are cut down to the
    /// smallest in their stratum, since a group's size could tell which sample it came from.
    pub fn new(
        study: &Study,
        most: impl Fn(usize) -> usize,
        takes: Takes,
        run: Run,
    ) -> Result<Self> {
        let mut smallest = BTreeMap::new();
        for unit in study.units.iter().flatten() {
            let size = smallest.entry(unit.stratum).or_insert(usize::MAX);
            *size = unit.rows.len().min(*size);
        }
        let (mut sizes, mut spans, mut pieces) =
            (Vec::new(), Vec::<Range<usize>>::new(), Vec::new());
        let mut strata = BTreeMap::<u64, Vec<u32>>::new();
        for (sample, whole) in study.samples.iter().enumerate() {
            let cells = whole.rows.nrows().min(most(sample)) * (whole.rows.ncols() + 8);
            memory::reserve::<f64>(WHAT, cells, run)?;
            let mut rng = run.branch(Branch::Shortening).rng(sample);
            let mut draw = |all: usize, kept: usize| match kept < all {
                true => index::sample(&mut rng, all, kept).into_vec(),
                false => Vec::from_iter(0..all),
            };
            let (first, mut kept) = (spans.len(), Vec::new());
            let mut add = |stratum: u64, rows: &[usize]| {
                let start = spans.last().map_or(0, |last| last.end);
                strata.entry(stratum).or_default().push(spans.len() as u32);
                spans.push(start..start + rows.len());
                kept.extend_from_slice(rows);
            };
            match study.units.get(sample) {
                None => {
                    draw(study.rows(sample), most(sample)).iter().for_each(|&row| add(0, &[row]))
                }
                Some(units) => {
                    for unit in units {
                        let places = draw(unit.rows.len(), smallest[&unit.stratum]);
                        add(unit.stratum, &Vec::from_iter(places.iter().map(|&k| unit.rows[k])));
                    }
                }
            }
            sizes.push(spans.len() - first);
            pieces.push(whole.with_rows(whole.rows.select(Axis(0), &kept).into()));
        }
        let titled = Vec::from_iter(study.titles.iter().map(String::as_str).zip(&pieces));
        let rows = PooledRows::new(&titled, takes, run)?;
        let is_partial = rows.points.len() < (0..study.len()).map(|own| study.rows(own)).sum();
        let hands = Hands::new(
            Vec::from_iter(0..spans.len() as u32),
            &sizes,
            strata.into_values().collect(),
        );
        Ok(Self { rows, spans, hands, is_partial })
    }

    pub fn is_grouped(&self) -> bool {
        self.spans.len() < self.rows.points.len()
    }

    /// Each unit as the mean of its rows.
    pub fn units(&self) -> Units {
        if !self.is_grouped() {
            return Units::default();
        }
        let of_rows =
            self.spans.iter().enumerate().flat_map(|(unit, rows)| rows.clone().map(move |_| unit));
        let weights = of_rows.clone().map(|unit| 1.0 / self.spans[unit].len() as f64);
        Units { weights: Some(weights.collect()), of_rows: Some(of_rows.collect()), centres: None }
    }

    /// Takes from the rows' `values` their mean in each stratum.
    pub fn centre(&self, values: &mut [f64]) {
        for units in &self.hands.strata {
            let rows = || units.iter().flat_map(|&unit| self.spans[unit as usize].clone());
            let (sum, count) =
                rows().fold((0.0, 0.0), |(sum, count), row| (sum + values[row], count + 1.0));
            rows().for_each(|row| values[row] -= sum / count);
        }
    }

    /// Each unit's mean of the rows' `values`.
    pub fn means(&self, values: Vec<f64>) -> Vec<f64> {
        if !self.is_grouped() {
            return values;
        }
        let mean =
            |rows: &Range<usize>| values[rows.clone()].iter().sum::<f64>() / rows.len() as f64;
        self.spans.iter().map(mean).collect()
    }
}
