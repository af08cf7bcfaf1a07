//! A batch's columns beside a reference's: which is which, and what is wrong with them.

use std::collections::HashMap;
use std::ops::Range;

use super::Reference;
use crate::exec::{Run, memory};
use crate::rules::{Condition, Percent, Rule};
use crate::{Finding, FindingKind, Measure, Result, Sample, Selector, Unit};

/// One column as its caller knows it, which is several of a [`Sample`]'s if it holds vectors.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Column {
    /// Its name, or its index.
    pub name: String,
    /// The sample's columns that hold it.
    pub span: Range<usize>,
    /// What its numbers stand for.
    pub unit: Unit,
    /// Whether its last coordinate holds categories.
    pub has_categories: bool,
    /// Whether that is a column of text.
    pub has_text: bool,
    /// Whether text stands among its numbers or times.
    pub is_mixed: bool,
}

impl Column {
    pub(super) fn all(sample: &Sample) -> Vec<Self> {
        let (schema, mut columns) = (&sample.schema, Vec::<Self>::new());
        for index in 0..sample.rows.ncols() {
            if !schema.continues_a_vector(index) {
                let (name, unit) = (schema.name(index), schema.unit(index));
                let (has_categories, has_text, is_mixed) = (false, false, false);
                columns.push(Self {
                    name,
                    span: index..index,
                    unit,
                    has_categories,
                    has_text,
                    is_mixed,
                });
            }
            let (own, texts) =
                (columns.last_mut().expect("one was begun"), sample.levels.get(&index));
            own.span.end = index + 1;
            (own.has_categories, own.has_text) = (schema.is_categorical(index), texts.is_some());
            own.is_mixed = texts.is_some_and(|texts| {
                own.span.len() > 1 || texts.iter().any(|text| text.starts_with(b"\0"))
            });
        }
        columns
    }

    /// What it holds, in words. Columns that hold the same can be compared.
    fn holds(&self) -> String {
        let measure = match self.unit.measure {
            Measure::Numbers => "numbers",
            Measure::Dates => "dates",
            Measure::Durations => "durations",
        };
        match (self.has_text, self.has_categories, self.span.len()) {
            (true, _, 1) => "text".into(),
            (true, ..) => format!("text among {measure}"),
            (_, true, _) => "categories".into(),
            (.., 1) => measure.into(),
            (.., length) => format!("vectors of {length} numbers"),
        }
    }
}

/// Python gives names as it prints them, in quotes, and they must meet those that Rust gives.
fn unquoted(name: &str) -> &str {
    let within = |quote: char| name.strip_prefix(quote)?.strip_suffix(quote);
    within('\'').or_else(|| within('"')).unwrap_or(name)
}

/// A batch in the columns of a reference.
pub(crate) struct Aligned {
    pub rows: Sample<'static>,
    /// The columns that the batch lacks, or holds something else in. Their cells are missing.
    pub blank: Vec<usize>,
    /// One for each such column, and each extra one.
    pub faults: Vec<Finding>,
}

impl Aligned {
    pub fn new(reference: &Reference, batch: &Sample, run: Run) -> Result<Self> {
        let (kept, theirs) = (&reference.rows, Column::all(batch));
        let by_name = kept.schema.is_named() && batch.schema.is_named();
        let key = |(place, own): (usize, &Column)| match by_name {
            true => unquoted(&own.name).to_owned(),
            false => place.to_string(),
        };
        let mut unmatched =
            HashMap::<_, _>::from_iter(theirs.iter().enumerate().map(|own| (key(own), own.1)));

        let shape = (batch.rows.nrows(), kept.rows.ncols());
        let mut rows = kept.with_rows(memory::matrix("the batch", shape, run)?.into());
        rows.levels.values_mut().for_each(|texts| *texts = Default::default());
        let mut aligned = Self { rows, blank: Vec::new(), faults: Vec::new() };
        for (place, own) in reference.columns.iter().enumerate() {
            run.check()?;
            let name = kept.schema.spoken_name(own.span.start);
            let text = match unmatched.remove(&key((place, own))) {
                Some(other) if other.holds() == own.holds() => {
                    aligned.copy(own, other, batch);
                    continue;
                }
                // A column with no value has no type, so only which cells are missing can be compared.
                Some(other) if is_empty(own, kept) && !own.has_text => {
                    let marks = batch.rows.column(other.span.end - 1).mapv(|cell| 0.0 * cell);
                    own.span.clone().for_each(|to| aligned.rows.rows.column_mut(to).assign(&marks));
                    continue;
                }
                Some(other) if is_empty(other, batch) => {
                    super::rows::blank(&mut aligned.rows, &Vec::from_iter(own.span.clone()));
                    continue;
                }
                Some(other) => {
                    format!("{name} holds {}, where it held {}.", other.holds(), own.holds())
                }
                None => format!("{name} is absent."),
            };
            aligned.blank.extend(own.span.clone());
            aligned.faults.push(fault(own.span.start, text, Rule::default(), 1.0));
        }
        super::rows::blank(&mut aligned.rows, &aligned.blank);

        let is_ignored = |own: &Column| {
            reference.ignored.iter().any(|name| unquoted(name) == unquoted(&own.name))
        };
        let mut extra = Vec::from_iter(unmatched.into_values().filter(|own| !is_ignored(own)));
        extra.sort_by_key(|own| own.span.start);
        for Column { span, .. } in extra {
            let text = format!("{} is new.", batch.schema.spoken_name(span.start));
            aligned.faults.push(fault(shape.1 + span.start, text, Rule::default(), 1.0));
        }
        Ok(aligned)
    }

    fn copy(&mut self, own: &Column, other: &Column, batch: &Sample) {
        for (to, from) in own.span.clone().zip(other.span.clone()) {
            let (unit, theirs) = (self.rows.schema.unit(to), batch.schema.unit(from));
            let (scale, offset) = (theirs.step / unit.step, unit.encode(theirs.origin));
            let is_same = unit == theirs || batch.schema.is_categorical(from);
            let converted = |value: f64| if is_same { value } else { offset + scale * value };
            let mut cells = self.rows.rows.column_mut(to);
            cells.zip_mut_with(&batch.rows.column(from), |cell, &value| *cell = converted(value));
            if let Some(texts) = batch.levels.get(&from) {
                self.rows.levels.insert(to, texts.clone());
            }
        }
    }
}

fn is_empty(column: &Column, sample: &Sample) -> bool {
    column.span.clone().all(|index| sample.rows.column(index).iter().all(|cell| cell.is_nan()))
}

/// One finding for each column that has an infinite cell.
pub(crate) fn infinities(rows: &Sample) -> Vec<Finding> {
    if !rows.rows.iter().any(|cell| cell.is_infinite()) {
        return Vec::new();
    }
    let of_column = |(column, cells): (usize, ndarray::ArrayView1<f64>)| {
        let share =
            cells.iter().filter(|cell| cell.is_infinite()).count() as f64 / cells.len() as f64;
        let text = format!(
            "{} is infinite in {} of rows.",
            rows.schema.spoken_name(column),
            Percent(share, 2)
        );
        let rule = Condition::Infinite { column }.into();
        (share > 0.0).then(|| fault(rows.schema.first_of_vector(column), text, rule, share))
    };
    let mut found =
        Vec::from_iter(rows.rows.columns().into_iter().enumerate().filter_map(of_column));
    found.dedup_by_key(|own| own.columns[0]);
    found
}

/// It is certain, and so has the least p-value that there is.
fn fault(column: usize, text: String, rule: Rule, share_b: f64) -> Finding {
    Finding {
        kind: FindingKind::Schema,
        columns: vec![column],
        text: crate::rules::as_sentence(text),
        share_a: 0.0,
        share_b,
        pvalue: CERTAIN,
        chart: None,
        selector: Selector(rule),
    }
}

/// The least positive float.
pub(super) const CERTAIN: f64 = 0f64.next_up();
