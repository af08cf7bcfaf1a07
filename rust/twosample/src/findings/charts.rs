//! Both sides' binned counts, for a picture of a finding.

use super::candidate::{Candidate, Topic};
use super::profile::Profile;
use super::{Table, WHAT};
use crate::data::Unit;
use crate::encode::commonest;
use crate::exec::{Run, memory};
use crate::rules::{Condition, Cut, Quantity, roundest};
use crate::words::Number;
use crate::{Axis, Chart, Result};

/// The bins of a histogram, and of each axis of a scatter, at the most.
const BINS: usize = 30;
const SCATTER_BINS: usize = 20;
const TICKS: usize = 5;
/// The bins reach over all but this share of the rows at each end, and the end bins take the rest.
const OUTER_SHARE: f64 = 0.01;
/// The categories that have bars, if they have so many rows, beside that of the finding.
const BARS: usize = 7;
const LEAST_ROWS: usize = 10;

pub(super) fn of(candidate: &Candidate, table: &Table, run: Run) -> Result<Chart> {
    let subject = candidate.subject();
    let is_pair = matches!(candidate.topic, Topic::Segment | Topic::Misfit | Topic::Correlation(_));
    let drawing = Drawing { table, candidate, run };
    let (across, upwards) = match subject {
        _ if is_pair => {
            let columns = candidate.columns();
            (
                drawing.column(columns[1], SCATTER_BINS)?,
                Some(drawing.column(columns[0], SCATTER_BINS)?),
            )
        }
        Condition::Missing { column } => (drawing.gaps(*column)?, None),
        Condition::Between { quantity, .. } | Condition::Outside { quantity, .. } => {
            (drawing.numbers(quantity, BINS)?, None)
        }
        _ => (drawing.column(subject.columns()[0], BINS)?, None),
    };

    let height = upwards.as_ref().map_or(1, |own| own.axis.bins.len());
    let nothing = [0, 1].map(|_| vec![0; across.axis.bins.len() * height]);
    let (mut counts, mut inside) = (nothing.clone(), nothing);
    for row in 0..table.sides.len() {
        let up = upwards.as_ref().map_or(Some(0), |own| own.of_rows[row]);
        if let Some((i, j)) = across.of_rows[row].zip(up) {
            let (side, bin) = (
                usize::from(table.sides.second.contains(row)),
                usize::from(i) * height + usize::from(j),
            );
            counts[side][bin] += 1;
            inside[side][bin] += usize::from(candidate.rows.contains(row));
        }
    }
    Ok(Chart {
        x: across.axis,
        y: upwards.map(|own| own.axis),
        counts,
        inside,
        rows: table.sides.whole.counts(),
    })
}

struct Binned {
    axis: Axis,
    of_rows: Vec<Option<u8>>,
}

struct Drawing<'d> {
    table: &'d Table<'d>,
    candidate: &'d Candidate,
    run: Run<'d>,
}

impl Drawing<'_> {
    fn column(&self, column: usize, bins: usize) -> Result<Binned> {
        let sorted = self.table.encoded().column(column);
        match sorted.categorical || sorted.present_ties().nth(2).is_none() {
            true => self.categories(column),
            false => self.numbers(&Quantity::Column(column), bins),
        }
    }

    fn gaps(&self, column: usize) -> Result<Binned> {
        let bins = vec!["missing".into(), "present".into()];
        let values = &self.table.encoded().column(column).values;
        let of_rows = memory::collect(
            WHAT,
            values.iter().map(|own| Some(u8::from(!own.is_nan()))),
            self.run,
        )?;
        Ok(Binned { axis: Axis { label: self.label(column), bins, ticks: Vec::new() }, of_rows })
    }

    fn categories(&self, column: usize) -> Result<Binned> {
        let (encoded, words) = (self.table.encoded(), self.table.wording());
        let sorted = encoded.column(column);
        let condition = |tied: &[u32]| {
            Condition::of_value(encoded, column, sorted.values[tied[0] as usize], 0.0)
        };
        let own = self.candidate.rule.0.iter().find(|own| own.columns() == [column]);
        let is_named = |tied: &[u32]| {
            matches!(own, Some(Condition::Text { .. } | Condition::Value { .. }))
                && tied.iter().any(|&row| self.candidate.rows.contains(row as usize))
        };
        let ties = memory::collect(
            WHAT,
            sorted.ties().filter(|tied| tied.len() >= LEAST_ROWS || is_named(tied)),
            self.run,
        )?;
        let sizes = Vec::from_iter(
            ties.iter().map(|tied| if is_named(tied) { usize::MAX } else { tied.len() }),
        );
        let mut shown = commonest(&sizes, BARS);
        shown.sort_by_key(|&index| std::cmp::Reverse(ties[index].len()));

        let mut of_rows =
            memory::filled(WHAT, Some(shown.len() as u8), sorted.values.len(), self.run)?;
        let mut bins = Vec::new();
        for (bin, &index) in shown.iter().enumerate() {
            ties[index].iter().for_each(|&row| of_rows[row as usize] = Some(bin as u8));
            bins.push(unquoted(words.state(&condition(ties[index]))));
        }
        if of_rows.contains(&Some(shown.len() as u8)) {
            bins.push("all others".into());
        }
        Ok(Binned { axis: Axis { label: self.label(column), bins, ticks: Vec::new() }, of_rows })
    }

    fn numbers(&self, quantity: &Quantity, most: usize) -> Result<Binned> {
        let profile = Profile::of(quantity, self.table, self.run)?;
        let (label, column) = match (quantity, &self.candidate.topic) {
            (&Quantity::Column(column), _) => (self.label(column), Some(column)),
            (Quantity::Distance(_), Topic::Cluster(..)) => {
                ("distance from the cluster's centre".into(), None)
            }
            (Quantity::Distance(_), _) => ("distance from the centre".into(), None),
            (_, Topic::Cluster(..)) => ("projection towards the cluster".into(), None),
            _ => ("projection along the shift".into(), None),
        };
        let unit = column.map_or(Unit::PLAIN, |column| self.table.schema().unit(column));
        let spelled = |value: f64| {
            column.map_or_else(
                || Number(value).to_string(),
                |column| self.table.wording().value(column, value),
            )
        };

        let edges = self.edges(&profile, unit, most.min(3 + profile.len().isqrt()));
        let names = Vec::from_iter(edges.iter().map(|cut| spelled(cut.shown)));
        let inner = names.windows(2).map(|pair| format!("above {}, up to {}", pair[0], pair[1]));
        let bins = [format!("up to {}", names[0])]
            .into_iter()
            .chain(inner)
            .chain([format!("above {}", names[names.len() - 1])]);
        let ticks = ticks(&names).map(|edge| ((edge + 1) as f64, names[edge].clone()));
        let bin = |&value: &f64| {
            (!value.is_nan()).then(|| edges.partition_point(|cut| cut.at < value) as u8)
        };
        Ok(Binned {
            axis: Axis { label, bins: bins.collect(), ticks: ticks.collect() },
            of_rows: memory::collect(WHAT, profile.values.iter().map(bin), self.run)?,
        })
    }

    /// Even and round. They stop at the finding's cuts if it is of extremes, which fill the end bins.
    fn edges(&self, profile: &Profile, unit: Unit, most: usize) -> Vec<Cut> {
        let inside = |place: &usize| {
            profile.rows(*place..place + 1).all(|row| self.candidate.rows.contains(row))
        };
        let mut places = 0..profile.len();
        if self.candidate.topic == Topic::Extremes {
            let start = places.clone().find(|place| !inside(place)).unwrap_or(0);
            places =
                start..places.rfind(|place| !inside(place)).map_or(profile.len(), |last| last + 1);
        }
        let outer = (OUTER_SHARE * places.len() as f64) as usize;
        let [mut low, mut high] =
            [places.start + outer, places.end - 1 - outer].map(|place| profile.value(place));
        if low == high {
            (low, high) = (profile.value(0), profile.value(profile.len() - 1));
        }
        let width = (high / most as f64 - low / most as f64).max(f64::MIN_POSITIVE);
        let are_whole =
            unit == Unit::PLAIN && places.clone().all(|place| profile.value(place).fract() == 0.0);
        let lengths = Unit { origin: 0.0, ..unit };
        let step = roundest(width, 2.0 * width, lengths).max(f64::from(are_whole));
        let step = if are_whole { step.ceil() } else { step };
        let first =
            unit.encode((unit.decode(low) / lengths.decode(step)).floor() * lengths.decode(step));
        let first = if first.is_finite() { first } else { low };
        let count = ((high / step - first / step).ceil() as usize + 1).clamp(1, most + 1);
        let edge = |k: usize| first + k as f64 * step;
        let round =
            |edge: f64| roundest(edge - step * 1e-6, edge + step * 1e-6, unit).min(f64::MAX);
        (0..count).map(|k| Cut::at(round(edge(k)), step)).collect()
    }

    fn label(&self, column: usize) -> String {
        unquoted(self.table.wording().coordinate(column))
    }
}

/// A few evenly spaced edges, among those with these `names`, that have the fewest digits.
fn ticks(names: &[String]) -> impl Iterator<Item = usize> + use<> {
    let (count, shortest) = (names.len(), names.len().div_ceil(TICKS));
    let edges = move |(first, stride): (usize, usize)| (first..count).step_by(stride);
    let digits = |edge: usize| {
        let significant = names[edge].trim_end_matches(['0', ',']);
        // A final 5 is half as untidy as another digit.
        2 * significant.matches(char::is_numeric).count() - usize::from(significant.ends_with('5'))
    };
    let untidiness = |&spacing: &(usize, usize)| {
        100 * edges(spacing).map(digits).sum::<usize>() / edges(spacing).count()
    };
    let spacings = (shortest..=shortest * 5 / 3)
        .flat_map(|stride| (0..stride.min(count)).map(move |first| (first, stride)));
    edges(spacings.min_by_key(untidiness).unwrap_or((0, 1)))
}

/// A label needs none of the quotes that a sentence does.
fn unquoted(text: String) -> String {
    let within = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    within.filter(|own| !own.trim().is_empty()).map_or(text.clone(), String::from)
}
