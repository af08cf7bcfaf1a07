//! How long rows in time order stay alike.
//!
//! Each column gives a few traces, such as its ranks. At each of a ladder of
//! lengths, a trace is summed in stretches, and neighbouring sums are correlated. That sees a weak
//! dependence that lasts long as well as a strong one that is brief, in linear time.

use crate::Result;
use crate::data::PooledRows;
use crate::encode::{SortedColumn, commonest, scrambled};
use crate::exec::{Run, memory};
use crate::tuning::serial::{
    CATEGORIES, FEWEST_STRETCHES, FURTHER_EVIDENCE, HIGHEST_CORRELATION, LONE_DOUBT,
};

const WHAT: &str = "the autocorrelations";
/// Processor cycles for each cell.
const CYCLES_PER_CELL: usize = 100;

/// Pooled rows in time order. With partners, what counts is each row's difference from its own.
#[derive(Clone)]
pub(super) struct Series {
    pub rows: Vec<usize>,
    pub partners: Option<Vec<usize>>,
}

/// The correlation of neighbouring stretches of one length.
#[derive(Clone, Copy)]
struct Likeness {
    length: usize,
    correlation: f64,
    /// In standard errors of independent rows.
    evidence: f64,
}

/// The likenesses of all the traces at all the lengths.
pub(super) struct Persistence(Vec<Likeness>);

impl Persistence {
    pub fn of(pooled: &PooledRows, series: &[Series], run: Run) -> Result<Self> {
        let (rows, columns) = (pooled.points.len(), pooled.points.columns());
        let of_column = |column: usize| {
            let mut found = Vec::new();
            for trace in traces(pooled, column, run)? {
                found.extend(likenesses(&trace, series, run)?);
            }
            Ok(found)
        };
        let found =
            run.part(0.0).map(columns, (rows * columns * CYCLES_PER_CELL) as f64, of_column)?;
        let mut all = memory::collect(WHAT, found.into_iter().flatten(), run)?;
        all.extend(averaged(&all));
        Ok(Self(all))
    }

    /// Those that chance would hardly give, among so many.
    fn credible(&self) -> impl Iterator<Item = &Likeness> {
        let bar = (2.0 * (self.0.len() as f64).ln()).sqrt();
        // Each trace starts at length 1. What a length needs depends on what half of it showed.
        let (mut last_counted, mut last_evidence) = (false, 0.0);
        self.0.iter().filter(move |likeness| {
            let needed = match likeness.length {
                1 => bar,
                _ if last_counted => FURTHER_EVIDENCE,
                _ if last_evidence > FURTHER_EVIDENCE => bar + LONE_DOUBT / 2.0,
                _ => bar + LONE_DOUBT,
            };
            (last_counted, last_evidence) = (likeness.evidence > needed, likeness.evidence);
            last_counted
        })
    }

    /// The number of rows that a series remembers: blocks of `b` rows that touch understate the
    /// variance of its mean by about this many `b`ths. It is 0 if the rows look independent.
    pub fn memory(&self) -> f64 {
        let of_autoregression = |likeness: &Likeness| {
            let r = likeness.correlation.min(HIGHEST_CORRELATION);
            likeness.length as f64 * 2.0 * r / (1.0 - r * r)
        };
        self.credible().map(of_autoregression).fold(0.0, f64::max)
    }

    /// Whether some trace correlates so much from each row to the next, on so much evidence.
    pub fn neighbours_exceed(&self, correlation: f64, evidence: f64) -> bool {
        let exceeds = |own: &Likeness| own.correlation > correlation && own.evidence > evidence;
        self.credible().any(|likeness| likeness.length == 1 && exceeds(likeness))
    }
}

/// The traces' likeness from row to row, all together. It sees a slight dependence in each of many
/// columns, and is doubled since the traces of volatility show little of it.
fn averaged(all: &[Likeness]) -> Option<Likeness> {
    /// With fewer traces, each shows well enough by itself.
    const FEWEST: usize = 16;
    let own = || all.iter().filter(|likeness| likeness.length == 1);
    let count = own().count();
    let mean = |field: fn(&Likeness) -> f64| own().map(field).sum::<f64>() / count as f64;
    let typical = mean(|own| own.evidence * own.evidence).sqrt().max(1.0);
    let evidence = mean(|own| own.evidence) * (count as f64).sqrt() / typical;
    let correlation = 2.0 * mean(|own| own.correlation);
    (count >= FEWEST).then_some(Likeness { length: 1, correlation, evidence })
}

/// Numbers give their ranks, their gaps, and how far into a tail they are, which shows volatility.
/// Categories give the commonest ones, and a sign for each, which shows runs of any of them.
fn traces(pooled: &PooledRows, column: usize, run: Run) -> Result<Vec<Vec<f64>>> {
    let values = pooled.points.column(column, run)?;
    if !pooled.schema.is_categorical(column) {
        let sorted = SortedColumn::of_numbers(values, run)?.0;
        let ranks = sorted.ranks(run)?;
        let remoteness = ranks.iter().map(|rank| -(-2.0 * rank.abs()).ln_1p());
        let remoteness = memory::collect(WHAT, remoteness, run)?;
        let gaps = sorted.values.iter().map(|value| f64::from(value.is_nan()));
        return Ok(vec![ranks, remoteness, memory::collect(WHAT, gaps, run)?]);
    }
    let sorted = SortedColumn::of_categories(values, run)?;
    let ties = memory::collect(WHAT, sorted.ties(), run)?;
    let sizes = memory::collect(WHAT, ties.iter().map(|tied| tied.len()), run)?;
    let common = commonest(&sizes, CATEGORIES);
    let empty = |_| memory::zeros::<f64>(WHAT, sorted.values.len(), run);
    let mut traces = (0..=common.len()).map(empty).collect::<Result<Vec<_>>>()?;
    for (trace, &category) in traces.iter_mut().zip(&common) {
        ties[category].iter().for_each(|&row| trace[row as usize] = 1.0);
    }
    for tied in ties {
        // From where the category first occurs, so that its name plays no part.
        let first = tied.iter().min().map_or(0, |&row| u64::from(row));
        let sign = (scrambled(first) % 2) as f64;
        tied.iter().for_each(|&row| traces[common.len()][row as usize] = sign);
    }
    Ok(traces)
}

/// One trace at lengths that double.
fn likenesses(trace: &[f64], series: &[Series], run: Run) -> Result<Vec<Likeness>> {
    let mut stretches = memory::with_capacity(WHAT, series.len(), run)?;
    for Series { rows, partners } in series {
        let of_partner = |place: usize| partners.as_ref().map_or(0.0, |own| trace[own[place]]);
        let values = rows.iter().enumerate().map(|(place, &row)| trace[row] - of_partner(place));
        stretches.push(memory::collect(WHAT, values, run)?);
    }

    let (mut found, mut length) = (Vec::new(), 1);
    while let Some(likeness) = of_neighbours(&stretches, length) {
        run.check()?;
        found.push(likeness);
        for sums in &mut stretches {
            *sums = sums.as_chunks().0.iter().map(|[first, second]| first + second).collect();
        }
        length *= 2;
    }
    Ok(found)
}

/// `None` if the stretches are too few, or all alike. Each series is taken about its own mean, so
/// that a difference between the sides does not pass for memory.
fn of_neighbours(stretches: &[Vec<f64>], length: usize) -> Option<Likeness> {
    /// Traces are of the order of 1, so a sum of squares below this is rounding.
    const ROUNDING: f64 = 1e-12;
    let (mut products, mut squares, mut pairs) = (0.0, 0.0, 0);
    for sums in stretches.iter().filter(|sums| sums.len() > 2) {
        let count = sums.len() as f64;
        let mean = sums.iter().sum::<f64>() / count;
        let own: f64 = sums.iter().map(|sum| (sum - mean).powi(2)).sum();
        // Taking out the mean lowers the products by `own / count`.
        products += sums.windows(2).map(|pair| (pair[0] - mean) * (pair[1] - mean)).sum::<f64>();
        products += own / count;
        squares += own * (count - 1.0) / count;
        pairs += sums.len() - 1;
    }
    let correlation = products / squares;
    let evidence = correlation * (pairs as f64).sqrt();
    (pairs >= FEWEST_STRETCHES && squares > ROUNDING).then_some(Likeness {
        length,
        correlation,
        evidence,
    })
}
