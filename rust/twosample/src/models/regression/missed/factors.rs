//! Cells whose rows share a level: categories, pairs, repeated inputs and nearest neighbours.
//!
//! Levels take one row's worth of information from each cell, which is much if the cells are small.
//! So a factor gets them only if the rows of its cells are more alike than others.

use std::sync::Arc;

use ndarray::{Array1, ArrayView1};

use super::{Leftovers, Ordered};
use crate::Result;
use crate::exec::{Run, memory};
use crate::models::regression::factor::Factor;
use crate::models::regression::levels::Levels;
use crate::tuning::levels::{
    LEAST_MIXING, LEAST_SCORE, LEVELLED_NEIGHBOURS, MOST_FACTORS, SCORED_NEIGHBOURS,
};

const WHAT: &str = "the cells of a factor";
/// Keeps cells whose rows are all equal from dividing by 0.
const LEAST_SHARE_WITHIN: f64 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Nothing ties one cell to the next, so likeness in `y` or in the label calls for levels.
    Categories,
    /// Rows that are equal, close or paired. Only likeness in `y` calls for levels.
    Nearby,
}

struct Candidate {
    scored: Arc<Factor>,
    /// The cells that then get levels, which may be finer.
    levelled: Arc<Factor>,
    kind: Kind,
}

impl Candidate {
    fn new(factor: impl Into<Arc<Factor>>, kind: Kind) -> Self {
        let factor = factor.into();
        Self { scored: factor.clone(), levelled: factor, kind }
    }

    fn of_neighbours(input: &Ordered, run: Run) -> Result<Self> {
        let runs = |least_rows| Factor::of_neighbours(&input.sorted, least_rows, run).map(Arc::new);
        Ok(Self {
            scored: runs(SCORED_NEIGHBOURS)?,
            levelled: runs(LEVELLED_NEIGHBOURS)?,
            kind: Kind::Nearby,
        })
    }
}

/// Adds the factors that need levels to those `chosen`, and returns whether there were any.
pub(super) fn add(
    leftovers: &Leftovers,
    inputs: &[Ordered],
    chosen: &mut Vec<Arc<Factor>>,
    run: Run,
) -> Result<bool> {
    let candidates = candidates(leftovers, inputs, run)?;
    let least_score = (LEAST_SCORE.powi(2) + 2.0 * (candidates.len() as f64).ln()).sqrt();
    let labels: Array1<f64> = leftovers.first.iter().map(|&first| f64::from(first)).collect();
    let known = chosen.len();
    // The strongest goes first, since it may account for the others.
    while chosen.len() < MOST_FACTORS {
        let levels = Levels::new(chosen, &leftovers.smoother.noise, run)?;
        let (mut residuals, mut labels) = (leftovers.residuals.to_owned(), labels.clone());
        levels.subtract(residuals.view_mut(), run)?;
        levels.subtract(labels.view_mut(), run)?;

        let mut best = (least_score, None);
        for Candidate { scored, levelled, kind } in &candidates {
            if chosen.iter().any(|other| other.cells == levelled.cells) {
                continue;
            }
            let mut score = likeness(leftovers, scored, residuals.view(), *kind, run)?;
            if *kind == Kind::Categories {
                score = score.max(likeness(leftovers, scored, labels.view(), *kind, run)?);
            }
            if score > best.0 {
                best = (score, Some(levelled));
            }
        }
        let Some(factor) = best.1 else { break };
        chosen.push(factor.clone());
    }
    Ok(chosen.len() > known)
}

fn candidates(leftovers: &Leftovers, inputs: &[Ordered], run: Run) -> Result<Vec<Candidate>> {
    let curves = leftovers.curves;
    let of_category = |factor: &Arc<Factor>| Candidate::new(factor.clone(), Kind::Categories);
    let nearby = |factor: Factor| Candidate::new(factor, Kind::Nearby);
    let mut all: Vec<_> = curves.categories.iter().map(of_category).collect();
    if let Some(layout) = curves.design.layout().filter(|layout| layout.paired) {
        all.push(nearby(Factor::of_strata(layout, run)?));
    }
    for input in inputs {
        all.push(nearby(Factor::of_neighbours(&input.sorted, 1, run)?));
        all.push(Candidate::of_neighbours(input, run)?);
    }
    if curves.categories.len() + inputs.len() > 1 {
        all.extend(equal_rows(leftovers, run)?.map(nearby));
    }
    all.retain(|candidate| candidate.scored.repeats());
    all.dedup_by(|a, b| a.scored.cells == b.scored.cells);
    Ok(all)
}

/// The cells of rows that are equal in every input, unless no two are.
fn equal_rows(leftovers: &Leftovers, run: Run) -> Result<Option<Factor>> {
    let curves = leftovers.curves;
    let mut cells = Factor { cells: memory::zeros(WHAT, curves.y.len(), run)?, count: 1 };
    for category in &curves.categories {
        cells = cells.crossed(category, run)?;
    }
    for column in curves.inputs.standardised.columns() {
        let values = column.to_slice().expect("columns are contiguous");
        cells = cells.crossed(&Factor::of_values(values, run)?, run)?;
        if !cells.repeats() {
            return Ok(None);
        }
    }
    Ok(Some(cells))
}

/// The visits to one cell from one side. A visit is the mean of one unit's rows in that cell.
#[derive(Clone, Copy, Default)]
struct Visits {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Visits {
    fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares + other.squares,
        }
    }
}

/// Pairs of visits to the same cell.
#[derive(Default)]
struct Pairs {
    count: f64,
    products: f64,
}

/// The standard score of the covariance between visits to the same cell.
fn likeness(
    leftovers: &Leftovers,
    factor: &Factor,
    values: ArrayView1<f64>,
    kind: Kind,
    run: Run,
) -> Result<f64> {
    let (mut total, mut opposite, mut any) =
        ([Visits::default(); 2], Pairs::default(), Pairs::default());
    for [a, b] in visits(leftovers, factor, values, run)? {
        total = [total[0].and(a), total[1].and(b)];
        opposite.count += a.count * b.count;
        opposite.products += a.sum * b.sum;
        let both = a.and(b);
        any.count += both.count * (both.count - 1.0) / 2.0;
        any.products += (both.sum * both.sum - both.squares) / 2.0;
    }
    let all = total[0].and(total[1]);
    // Where each side has inputs of its own, a difference between the curves also makes a cell's
    // rows alike. Only pairs from opposite sides are evidence then.
    let opposite_if_mixed = any.count * 2.0 * total[0].count * total[1].count / all.count.powi(2);
    let are_mixed = opposite.count >= LEAST_MIXING * opposite_if_mixed;
    let pairs = if are_mixed || kind == Kind::Categories { any } else { opposite };
    if pairs.count == 0.0 || all.squares == 0.0 {
        return Ok(0.0);
    }
    // As in an F test, the unit is the variance within cells, so a few cells can be evidence enough.
    let correlation = (pairs.products / pairs.count) / (all.squares / all.count);
    Ok(pairs.count.sqrt() * correlation / (1.0 - correlation).max(LEAST_SHARE_WITHIN))
}

/// The visits to each cell from each side, with the values centred.
fn visits(
    leftovers: &Leftovers,
    factor: &Factor,
    values: ArrayView1<f64>,
    run: Run,
) -> Result<Vec<[Visits; 2]>> {
    let weights = leftovers.weights();
    let centre = values.dot(&weights) / weights.sum();
    let mut all = memory::filled(WHAT, [Visits::default(); 2], factor.count, run)?;
    let mut open = memory::filled(WHAT, (0.0, 0.0), factor.count, run)?;
    for rows in leftovers.units.each() {
        for row in rows.clone() {
            let (sum, size) = &mut open[factor.cells[row]];
            *sum += values[row] - centre;
            *size += 1.0;
        }
        for row in rows {
            let (sum, size) = std::mem::take(&mut open[factor.cells[row]]);
            if size > 0.0 {
                let visits = &mut all[factor.cells[row]][usize::from(leftovers.first[row])];
                let mean: f64 = sum / size;
                *visits = visits.and(Visits { count: 1.0, sum: mean, squares: mean * mean });
            }
        }
    }
    Ok(all)
}
