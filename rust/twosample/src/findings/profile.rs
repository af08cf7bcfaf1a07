//! The rows in order of some quantity, and the best places at which to cut them.

use std::borrow::Cow;
use std::ops::Range;

use super::candidate::{Candidate, Topic};
use super::{Table, WHAT};
use crate::Result;
use crate::data::Unit;
use crate::design::Sums;
use crate::exec::{Run, memory};
use crate::order::sorted_rows;
use crate::rules::{Condition, Cut, Quantity};

/// A cut may pass this share of the rows on its shorter side, to reach a rounder number.
const LEEWAY: f64 = 0.03;
/// The shortest tail that is tried, and the ratio of each to the last.
const SHORTEST_TAIL: f64 = 5.0;
const TAIL_GROWTH: f64 = 1.45;

/// The places that are tried in each round of the search for a cut.
const STRIDES: usize = 24;

/// Rows, by their places in the order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stretch {
    Below(usize),
    From(usize),
    Outside(usize, usize),
    Inside(usize, usize),
}

pub(super) struct Profile<'a> {
    pub quantity: Quantity,
    pub values: Cow<'a, [f64]>,
    /// The rows that have a value.
    order: Cow<'a, [u32]>,
    /// The sums of the rows before each place.
    before: Vec<Sums>,
    unit: Unit,
}

impl<'a> Profile<'a> {
    pub fn of(quantity: &Quantity, table: &Table<'a>, run: Run) -> Result<Self> {
        if let &Quantity::Column(column) = quantity {
            return Self::of_column(table, column, run);
        }
        let values = quantity.values(table.encoded(), run)?.into_owned();
        Self::new(quantity.clone(), values, table, run)
    }

    pub fn of_column(table: &Table<'a>, column: usize, run: Run) -> Result<Self> {
        let sorted = table.encoded().column(column);
        let (values, order) = (Cow::from(&sorted.values), sorted.order().into());
        let profile = Self::in_order(Quantity::Column(column), values, order, table, run)?;
        Ok(Self { unit: table.schema().unit(column), ..profile })
    }

    /// Of a quantity that is made from several columns, and has these `values`.
    pub fn new(quantity: Quantity, values: Vec<f64>, table: &Table, run: Run) -> Result<Self> {
        let rows = sorted_rows(&values, run)?.into_iter().map(|(_, row)| row);
        let order = memory::collect(WHAT, rows.filter(|&row| !values[row as usize].is_nan()), run)?;
        Self::in_order(quantity, values.into(), order.into(), table, run)
    }

    fn in_order(
        quantity: Quantity,
        values: Cow<'a, [f64]>,
        order: Cow<'a, [u32]>,
        table: &Table,
        run: Run,
    ) -> Result<Self> {
        let mut before = memory::with_capacity(WHAT, order.len() + 1, run)?;
        let mut total = Sums::default();
        before.push(total);
        before.extend(order.iter().map(|&row| {
            total = &total + &table.sides.each[row as usize];
            total
        }));
        Ok(Self { quantity, values, order, before, unit: Unit::PLAIN })
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn value(&self, place: usize) -> f64 {
        self.values[self.order[place] as usize]
    }

    pub fn rows(&self, places: Range<usize>) -> impl Iterator<Item = usize> {
        self.order[places].iter().map(|&row| row as usize)
    }

    /// The place of the first value that is not below this one.
    pub fn place_of(&self, value: f64) -> usize {
        self.order.partition_point(|&row| self.values[row as usize] < value)
    }

    /// The nearest place to this one that parts two values, if there is any.
    pub fn boundary(&self, place: usize) -> Option<usize> {
        let value = self.value(place.min(self.len().checked_sub(1)?));
        let ends = [self.place_of(value), self.place_of(value.next_up())];
        ends.into_iter()
            .filter(|end| (1..self.len()).contains(end))
            .min_by_key(|end| end.abs_diff(place))
    }

    /// The boundaries that cut the rows into so many parts, as evenly as ties allow.
    pub fn grid(&self, parts: usize) -> Vec<usize> {
        let mut places =
            Vec::from_iter((1..parts).filter_map(|k| self.boundary(k * self.len() / parts)));
        places.dedup();
        places
    }

    /// Ever longer tails, up to half of the rows: the low one, the high one, and both.
    pub fn tails(&self) -> Vec<[Option<Stretch>; 3]> {
        let sizes = std::iter::successors(Some(SHORTEST_TAIL), |size| Some(size * TAIL_GROWTH));
        let sizes = sizes.map(|size| size as usize).take_while(|&size| 2 * size < self.len());
        let of_size = |size: usize| {
            let (low, high) = (self.boundary(size), self.boundary(self.len() - size));
            let both = low.zip(high).filter(|(low, high)| low < high);
            [
                low.map(Stretch::Below),
                high.map(Stretch::From),
                both.map(|(low, high)| Stretch::Outside(low, high)),
            ]
        };
        sizes.chain([self.len() / 2]).map(of_size).collect()
    }

    pub fn whole(&self) -> Sums {
        self.before[self.len()]
    }

    pub fn sums(&self, stretch: Stretch) -> Sums {
        match stretch {
            Stretch::Below(end) => self.before[end],
            Stretch::From(start) => self.whole() - self.before[start],
            Stretch::Inside(start, end) => self.before[end] - self.before[start],
            Stretch::Outside(start, end) => self.whole() - self.sums(Stretch::Inside(start, end)),
        }
    }

    pub fn surprise(&self, stretch: Stretch) -> f64 {
        self.sums(stretch).surprise(self.whole())
    }

    /// Whether the second side has more than its share of these rows.
    pub fn gains(&self, stretch: Stretch) -> bool {
        self.sums(stretch).surplus_within(self.whole()) > 0.0
    }

    /// The most surprising of these, with its weight among them.
    pub fn best(&self, stretches: impl IntoIterator<Item = Stretch>) -> Option<(Stretch, f64)> {
        let rated = Vec::from_iter(stretches.into_iter().map(|own| (own, self.surprise(own))));
        let best = rated.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((best.0, 1.0 / rated.len() as f64))
    }

    /// The best single cut among some `places`: first in long strides, and then around the best.
    pub fn best_cut(&self, places: Range<usize>) -> Option<usize> {
        let best_of = |some: Range<usize>, stride: usize| {
            let boundaries = some.step_by(stride).filter_map(|place| self.boundary(place));
            let allowed = boundaries.filter(|place| places.contains(place));
            let rated = allowed.map(|place| (place, self.surprise(Stretch::From(place))));
            rated.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
        };
        let (mut around, mut best) = (places.clone(), None);
        loop {
            let stride = around.len().div_ceil(STRIDES).max(1);
            best = best_of(around, stride).or(best);
            match best {
                Some(place) if stride > 1 => around = place.saturating_sub(stride)..place + stride,
                _ => return best,
            }
        }
    }

    fn cut(&self, place: usize) -> Cut {
        round_cut(&self.values, &self.order, place, self.unit)
    }

    pub fn condition(&self, stretch: Stretch) -> Condition {
        let quantity = self.quantity.clone();
        let (low, high) = match stretch {
            Stretch::Below(end) => (None, Some(self.cut(end))),
            Stretch::From(start) => (Some(self.cut(start)), None),
            Stretch::Inside(start, end) => (Some(self.cut(start)), Some(self.cut(end))),
            Stretch::Outside(start, end) => {
                return Condition::Outside { quantity, low: self.cut(start), high: self.cut(end) };
            }
        };
        Condition::Between { quantity, low, high }
    }

    /// Its rows are compared with the others that have a value, since gaps are a finding of their own.
    pub fn candidate(
        &self,
        topic: Topic,
        (stretch, weight): (Stretch, f64),
        table: &Table,
        run: Run,
    ) -> Result<Candidate> {
        let condition = self.condition(stretch);
        let rows = condition.rows_given(&self.values, run)?;
        Candidate::of_rows(topic, condition.into(), rows, (weight, self.whole()), table, run)
    }
}

/// A round cut at a `place` in the `order` that parts two of the `values`, or near it.
pub(super) fn round_cut(values: &[f64], order: &[u32], place: usize, unit: Unit) -> Cut {
    let value = |place: usize| values[order[place] as usize];
    let leeway = (LEEWAY * place.min(order.len() - place) as f64) as usize;
    let (below, above) = (value(place - 1), value(place));
    let (lowest, highest) = (value(place - 1 - leeway), value(place + leeway));
    // A wide gap is where the rows really part.
    if 2.0 * (above - below) >= highest - lowest {
        return Cut::between(below, above, unit);
    }
    // Values that equal the round number stay below the cut, however near the next one is.
    let round = Cut::between(lowest, highest, unit).shown;
    let next = order.partition_point(|&row| values[row as usize] <= round);
    Cut::at(round, value(next.min(order.len() - 1)) - round)
}
