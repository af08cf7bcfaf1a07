//! Members that compare the sides' means of some features of the rows. Each says what its features
//! are; this file runs that on rows and on sketches.

use super::statistic::if_brief;
use super::{Member, OnRows, OnSketch, Rows, Scorer, Statistic};
use crate::data::{LANES, Lanes};
use crate::design::{Marks, Null, Units};
use crate::encode::{Derived, EncodedRows, Fitted};
use crate::engine::Scores;
use crate::engine::gaps::{self, Part, Pooling};
use crate::exec::{Run, memory};
use crate::sketch::{Features, Pilot, SlotSums};
use crate::{Result, Scaling};

const WHAT: &str = "the features of rows";

/// Takes one feature after another, each with a value for each row.
pub(super) struct Output<'o> {
    values: Vec<f64>,
    take: &'o mut dyn FnMut(&mut [f64]) -> Result<()>,
}

impl Output<'_> {
    pub fn push(&mut self, feature: impl IntoIterator<Item = f64>) -> Result<()> {
        self.values.iter_mut().zip(feature).for_each(|(own, value)| *own = value);
        (self.take)(&mut self.values)
    }
}

type Write = dyn Fn(&Derived, &mut Output) -> Result<()> + Send + Sync;

/// Features whose gaps are pooled into one number.
pub(super) struct Measure {
    pooling: Pooling,
    count: usize,
    write: Box<Write>,
}

impl Measure {
    pub fn new(
        pooling: Pooling,
        count: usize,
        write: impl Fn(&Derived, &mut Output) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { pooling, count, write: Box::new(write) }
    }

    fn each(
        &self,
        rows: &Derived,
        run: Run,
        mut take: impl FnMut(&mut [f64]) -> Result<()>,
    ) -> Result<()> {
        (self.write)(
            rows,
            &mut Output { values: memory::zeros(WHAT, rows.rows(), run)?, take: &mut take },
        )
    }

    fn on_units(&self, rows: &Derived, null: Null, run: Run) -> Result<Part> {
        let mut part = Part::new(self.pooling);
        let mut of_units = memory::zeros(WHAT, null.unit_count(), run)?;
        self.each(rows, run, |values| {
            if null.units.is_plain() {
                return part.push(values, null, run);
            }
            of_units.fill(0.0);
            for (row, value) in values.iter().enumerate() {
                of_units[null.units.unit(row)] += null.units.weight(row) * value;
            }
            part.push(&mut of_units, null, run)
        })?;
        Ok(part)
    }
}

impl Features for Measure {
    fn width(&self) -> usize {
        self.count
    }

    fn add(&self, _: &EncodedRows, rows: &Derived, sums: &mut SlotSums, run: Run) -> Result<()> {
        // Features are added several at a time, since each slot's sums lie far from the next one's.
        let (mut held, mut done) = (memory::filled(WHAT, Lanes::default(), rows.rows(), run)?, 0);
        self.each(rows, run, |values| {
            let lane = done % LANES;
            held.iter_mut().zip(values).for_each(|(own, value)| own.0[lane] = *value);
            done += 1;
            if lane + 1 == LANES || done == self.count {
                sums.add(done - lane - 1, lane + 1, &held);
            }
            Ok(())
        })
    }
}

/// A member whose statistic is the most surprising of its measures.
pub(super) struct Measured {
    pub name: &'static str,
    pub description: &'static str,
    pub find: fn(&Fitted, Run) -> Result<Vec<Measure>>,
    /// Whether it also looks at the rows less their strata's means.
    pub within_strata: bool,
}

impl Measured {
    fn member(&self) -> Member {
        Member::named(self.name, self.description, Scaling::Standardised)
    }
}

impl OnRows for Measured {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let mut parts = Vec::new();
        for fitted in rows.fitted(self.within_strata) {
            for measure in (self.find)(fitted, run)? {
                parts.push(measure.on_units(&fitted.derived, rows.null, run)?);
            }
        }
        let strata = memory::collect(WHAT, rows.null.strata.iter().copied(), run)?;
        Ok(Gaps::boxed(self.member(), parts, strata))
    }
}

impl OnSketch for Measured {
    fn plan(&self, pilot: &mut Pilot, run: Run) -> Result<Scorer> {
        let measures = (self.find)(&pilot.fitted, run)?;
        let recorded = Vec::from_iter(measures.into_iter().map(|measure| pilot.record(measure)));
        let member = self.member();
        Ok(Box::new(move |sums, run| {
            let (strata, mut parts) = (vec![sums.blocks()], Vec::new());
            for own in &recorded {
                let mut part = Part::new(own.features.pooling);
                for feature in sums.gaps(own.span.clone()).columns() {
                    part.push(&mut feature.to_vec(), Null::permuting(Units::PLAIN, &strata), run)?;
                }
                parts.push(part);
            }
            Ok(Gaps::boxed(member.clone(), parts, strata))
        }))
    }
}

struct Gaps {
    member: [Member; 1],
    parts: Vec<Part>,
    strata: Vec<[usize; 2]>,
}

impl Gaps {
    /// `None` if no feature varies.
    fn boxed(
        member: Member,
        mut parts: Vec<Part>,
        strata: Vec<[usize; 2]>,
    ) -> Option<Box<dyn Statistic>> {
        parts.retain(|part| part.len() > 0);
        (!parts.is_empty()).then(|| Box::new(Self { member: [member], parts, strata }) as _)
    }
}

impl Statistic for Gaps {
    fn members(&self) -> &[Member] {
        &self.member
    }

    fn score(&self, marks: &Marks, run: Run) -> Result<Vec<Scores>> {
        let null = Null::permuting(Units::PLAIN, &self.strata);
        Ok(vec![gaps::scores(&self.parts, null, marks, run)?])
    }

    fn serial_cycles(&self, marks: &Marks) -> f64 {
        if_brief(self.parts.iter().map(|part| part.cycles(&marks.labels)).sum())
    }
}
