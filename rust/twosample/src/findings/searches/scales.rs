//! Normal scores in a form that a rule can keep: broken lines through round knots.

use std::sync::OnceLock;

use crate::Result;
use crate::exec::Run;
use crate::findings::Table;
use crate::rules::{Scale, Term, roundest};

/// The knots lie this far apart in score, and no nearer to an end than so many rows.
const KNOT_STEP: f64 = 0.25;
const OUTER_ROWS: usize = 5;
/// A line goes on to this score before it levels off.
const HIGHEST_SCORE: f64 = 4.0;
/// With more numbers than this, as in embeddings, each scale is one straight line.
pub(super) const MOST_CURVED: usize = 64;

/// Each is made when it is first asked for.
pub(super) struct Scales<'t> {
    table: &'t Table<'t>,
    known: Vec<OnceLock<(Scale, Vec<f64>)>>,
}

impl<'t> Scales<'t> {
    pub fn new(table: &'t Table<'t>) -> Self {
        Self { table, known: vec![OnceLock::new(); table.numbers()] }
    }

    /// A number's scale, and each row's score on it.
    pub fn of(&self, number: usize, run: Run) -> Result<&(Scale, Vec<f64>)> {
        if let Some(known) = self.known[number].get() {
            return Ok(known);
        }
        let scale = self.curved(number).unwrap_or_else(|| self.straight(number));
        let scores = scale.scores(self.table.encoded(), self.table.column_of(number), run)?;
        Ok(self.known[number].get_or_init(|| (scale, scores)))
    }

    /// A term for each number, with these values.
    pub fn terms(&self, values: impl IntoIterator<Item = f64>) -> Vec<Term> {
        let is_curved = self.table.numbers() <= MOST_CURVED;
        let term = |(number, value): (usize, f64)| {
            let curved = is_curved.then(|| self.curved(number)).flatten();
            let scale = curved.unwrap_or_else(|| self.straight(number));
            // More digits would only lengthen the rule.
            Term { column: self.table.column_of(number), scale, value: (value * 1e4).round() / 1e4 }
        };
        values.into_iter().enumerate().map(term).collect()
    }

    fn straight(&self, number: usize) -> Scale {
        let at = |score: f64| self.table.fitted.derivation.value_at(number, score);
        let (low, high) = (at(-HIGHEST_SCORE), at(HIGHEST_SCORE));
        let (leeway, unit) = (high / 500.0 - low / 500.0, self.unit(number));
        let [low, high] = [low, high].map(|end| roundest(end - leeway, end + leeway, unit));
        Scale::Line(vec![[low.min(high.next_down()), -HIGHEST_SCORE], [high, HIGHEST_SCORE]])
    }

    fn unit(&self, number: usize) -> crate::Unit {
        self.table.schema().unit(self.table.column_of(number))
    }

    /// `None` if the rows are too few, or too much alike.
    fn curved(&self, number: usize) -> Option<Scale> {
        let sorted = self.table.encoded().column(self.table.column_of(number));
        let (order, scores) = (sorted.order(), self.table.scores(number));
        let inner = order.get(OUTER_ROWS..order.len().checked_sub(OUTER_ROWS)?)?;
        let (mut knots, mut place) = (Vec::<[f64; 2]>::new(), 0);
        while let Some(&row) = inner.get(place) {
            let value = sorted.values[row as usize];
            let [before, after] = [OUTER_ROWS + place - 1, OUTER_ROWS + place + 1]
                .map(|own| sorted.values[order[own] as usize]);
            let knot = roundest(before.midpoint(value), after.midpoint(value), self.unit(number));
            let score = scores[row as usize];
            if knots.last().is_none_or(|last| last[0] < knot && (knot - last[0]).is_finite()) {
                knots.push([knot, (score * 1e3).round() / 1e3]);
            }
            let next = inner.partition_point(|&row| scores[row as usize] < score + KNOT_STEP);
            place = next.min(inner.len() - 1).max(place + 1);
        }
        let (&[first, second], &[last_but_one, last]) = (knots.first_chunk()?, knots.last_chunk()?);
        let extended = |[inner, outer]: [[f64; 2]; 2], score: f64| {
            let value =
                outer[0] + (outer[0] - inner[0]) * (score - outer[1]) / (outer[1] - inner[1]);
            (value.is_finite() && value != outer[0]).then_some([value, score])
        };
        let ends = [
            extended([second, first], -HIGHEST_SCORE),
            extended([last_but_one, last], HIGHEST_SCORE),
        ];
        Some(Scale::Line(ends[0].into_iter().chain(knots).chain(ends[1]).collect()))
    }
}
