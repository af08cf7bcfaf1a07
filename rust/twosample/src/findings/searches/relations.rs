//! Columns that go together differently: one that departs from what others suggest, or a pair whose
//! correlation has changed.

use std::borrow::Cow;

use ndarray::{Array1, Array2, aview1};

use super::scales::Scales;
use super::{Leads, largest};
use crate::Result;
use crate::design::{Sums, of_deviance};
use crate::exec::{Run, memory};
use crate::findings::candidate::{Candidate, Topic};
use crate::findings::profile::Profile;
use crate::findings::{Table, WHAT};
use crate::linalg::{inverse_cholesky, product};
use crate::rules::{Cells, Hint, Quantity, Rule, Scale, Term};
use crate::tuning::findings::{MOST_PARTNERS, PARTNER_GAINS, RELATIONS_TRIED};

/// With more numbers, trying every pair would take as long as the test.
const MOST_PAIRED: usize = 256;
/// Beyond the strongest pair, those with a squared standard score below this are not tried.
const LEAST_SQUARED_SCORE: f64 = 16.0;
/// A smaller change of correlation is not worth quoting.
const LEAST_CHANGE: f64 = 0.05;
/// Others suggest a column only if they explain this share of its variance.
const LEAST_EXPLAINED: f64 = 0.1;
/// A relation with this much net evidence is plain, and has little need of further columns.
const PLAIN: f64 = 15.0;
/// The share of its evidence that a relation with more columns lends to one with fewer.
const STANDING_IN: f64 = 0.8;
/// A number is blamed in place of the first if its mean has changed by this much more evidence.
const MORE_TO_BLAME: f64 = 2.0;
/// A misfit has at most this multiple of the rows of its lead. Further in, it would be another change.
const LONGEST_TAIL: f64 = 3.0;
/// A category has a mean of its own from so many rows on.
const LEAST_ROWS: usize = 10;
/// Keeps Fisher's score finite.
const CLOSEST: f64 = 0.9999;
const RIDGE: f64 = 1e-6;

pub(super) fn candidates(
    table: &Table,
    leads: &Leads,
    scales: &Scales,
    run: Run,
) -> Result<Vec<Candidate>> {
    let search = Search { table, scales, run };
    let (mut found, mut tried) = (Vec::new(), Vec::new());
    for lead in &leads.found {
        let Hint::Misfit { number } = lead.hint else { continue };
        let column = leads.derivation.column_of(number);
        let is_new = tried.len() < RELATIONS_TRIED && !tried.contains(&column);
        let chance = table.sides.whole.second / table.sides.whole.size;
        let surprise = Sums::of_counts(lead.counts, chance).surprise(table.sides.whole);
        let is_notable =
            tried.is_empty() || leads.all_rows.is_some() || surprise + lead.weight.ln() > 0.0;
        if let Some(number) =
            table.fitted.derivation.number_of(column).filter(|_| is_new && is_notable)
        {
            tried.push(column);
            found.extend(search.misfit(number, LONGEST_TAIL * leads.rows_in_table(lead, table))?);
        }
    }
    for pair in search.changed_pairs()? {
        found.extend(search.correlation(pair)?);
    }
    Ok(found)
}

/// Which term of a misfit has changed by itself, where the rule's other conditions hold. A relation
/// does not say which of its columns broke it.
pub(crate) fn blamed(misfit: &Candidate, table: &Table, run: Run) -> Result<usize> {
    let (sides, columns) = (&table.sides, misfit.subject().columns());
    let among = Rule(misfit.rule.0[1..].to_vec()).rows(table.encoded(), run)?;
    let (contrast, variance) =
        (sides.contrast(|row| among.contains(row), run)?, sides.sums(&among).variance);
    let evidence = |(index, &column): (usize, &usize)| {
        let scores =
            table.fitted.derivation.number_of(column).map_or(&[][..], |own| table.scores(own));
        let gap: f64 = scores.iter().zip(&contrast).map(|(score, weight)| score * weight).sum();
        gap * gap * variance / 2.0 + if index == 0 { MORE_TO_BLAME } else { 0.0 }
    };
    Ok(largest(columns.iter().enumerate().map(evidence), 1)[0])
}

struct Search<'s> {
    table: &'s Table<'s>,
    scales: &'s Scales<'s>,
    run: Run<'s>,
}

/// A column, with each row's score.
struct Feature<'s> {
    column: usize,
    scale: Scale,
    scores: Cow<'s, [f64]>,
}

impl<'s> Search<'s> {
    /// The best set of the rows that depart from what the fewest other columns suggest, up to so many.
    fn misfit(&self, number: usize, most_rows: f64) -> Result<Option<Candidate>> {
        let target = self.number(number)?;
        let (leaned_on, closest) = (self.leaned_on(number), self.closest(number));
        let prefixes = (1..=leaned_on.len()).map(|count| &leaned_on[..count]);
        let alone = Vec::from_iter(closest.filter(|own| leaned_on.first() != Some(own)));
        let (mut best, mut most): (Option<Candidate>, f64) = (None, 0.0);
        for partners in [&alone[..]].into_iter().filter(|own| !own.is_empty()).chain(prefixes) {
            let features = partners.iter().map(|&column| self.feature(column, &target));
            let features = features.collect::<Result<Vec<_>>>()?;
            let Some(slopes) = slopes(&target, &features) else { continue };
            let profile = self.residuals(&target, &features, &slopes)?;
            // Columns that shift together correlate in the pooled rows, though on neither side.
            let suggested =
                |row: usize| [target.scores[row], target.scores[row] - profile.values[row]];
            if !self.correlations(suggested).iter().any(|own| own * own >= LEAST_EXPLAINED) {
                continue;
            }
            let tails = Vec::from_iter(profile.tails().into_iter().flatten().flatten());
            let of_tail = 1.0 / tails.len() as f64;
            let Some((stretch, _)) = profile
                .best(tails.into_iter().filter(|&tail| profile.sums(tail).size <= most_rows))
            else {
                continue;
            };
            let weight = of_tail / (self.table.numbers() * (MOST_PARTNERS + 1)) as f64;
            let own = profile.candidate(Topic::Misfit, (stretch, weight), self.table, self.run)?;
            most = most.max(own.evidence);
            let gain = |best: &Candidate| PARTNER_GAINS[usize::from(best.net() >= PLAIN)];
            if best.as_ref().is_none_or(|best| own.evidence > gain(best) * best.evidence) {
                best = Some(own);
            }
        }
        // The plainest form of a relation ranks nearly as its strongest does.
        Ok(best.map(|own| Candidate { evidence: own.evidence.max(STANDING_IN * most), ..own }))
    }

    /// The columns that weigh most in the member's own residual of a number.
    fn leaned_on(&self, number: usize) -> Vec<usize> {
        let Some([_, precision]) = self.table.fitted.derivation.regressions() else {
            return Vec::new();
        };
        let mut weights = vec![0.0; self.table.encoded().coordinates.len()];
        for (score, weight) in
            precision.rows().into_iter().nth(number).into_iter().flatten().enumerate()
        {
            let column = self.table.column_of(score);
            if score < self.table.numbers() || self.table.schema().is_categorical(column) {
                weights[column] += weight * weight;
            }
        }
        weights[self.table.column_of(number)] = 0.0;
        largest(weights.iter().copied(), MOST_PARTNERS)
            .into_iter()
            .filter(|&own| weights[own] > 0.0)
            .collect()
    }

    /// The column of numbers that correlates best with one.
    fn closest(&self, number: usize) -> Option<usize> {
        let scores = self.table.fitted.derived.scores_of_numbers();
        let mut products = scores.dot(&scores.row(number));
        products[number] = 0.0;
        let closest = largest(products.iter().map(|own| own.abs()), 1).pop()?;
        (closest != number).then(|| self.table.column_of(closest))
    }

    fn number(&self, number: usize) -> Result<Feature<'s>> {
        let (scale, scores) = self.scales.of(number, self.run)?;
        Ok(Feature {
            column: self.table.column_of(number),
            scale: scale.clone(),
            scores: scores.into(),
        })
    }

    /// A number's scores, or the `target`'s mean in each category.
    fn feature(&self, column: usize, target: &Feature) -> Result<Feature<'s>> {
        if let Some(number) = self.table.fitted.derivation.number_of(column) {
            return self.number(number);
        }
        let (encoded, mut means) = (self.table.encoded(), Vec::new());
        let sorted = encoded.column(column);
        for tied in sorted.present_ties() {
            let scores =
                tied.iter().map(|&row| target.scores[row as usize]).filter(|own| !own.is_nan());
            let (count, total) =
                scores.fold((0, 0.0), |(count, total), own| (count + 1, total + own));
            let text = encoded
                .text(column, sorted.values[tied[0] as usize])
                .filter(|_| count >= LEAST_ROWS);
            means
                .extend(text.map(|text| (text.into(), (total / count as f64 * 1e3).round() / 1e3)));
        }
        let scale = Scale::Texts(means);
        Ok(Feature { column, scores: scale.scores(encoded, column, self.run)?.into(), scale })
    }

    fn residuals(
        &self,
        target: &Feature,
        partners: &[Feature],
        slopes: &[f64],
    ) -> Result<Profile<'s>> {
        let term = |own: &Feature, value: f64| Term {
            column: own.column,
            scale: own.scale.clone(),
            value,
        };
        let mut terms = vec![term(target, 1.0)];
        let mut values = memory::collect(WHAT, target.scores.iter().copied(), self.run)?;
        for (partner, &slope) in partners.iter().zip(slopes) {
            values.iter_mut().zip(&*partner.scores).for_each(|(own, score)| *own -= slope * score);
            terms.push(term(partner, slope));
        }
        Profile::new(Quantity::Residual(terms), values, self.table, self.run)
    }

    /// That of each row's `pair` on each side, or NaN.
    fn correlations(&self, pair: impl Fn(usize) -> [f64; 2]) -> [f64; 2] {
        let sides = &self.table.sides;
        let rows = |is_second| {
            (0..sides.len()).filter(move |&row| sides.second.contains(row) == is_second)
        };
        [false, true].map(|is_second| correlation(rows(is_second).map(&pair)))
    }

    /// The pairs of numbers whose products differ most between the sides.
    fn changed_pairs(&self) -> Result<Vec<[usize; 2]>> {
        let (table, run) = (self.table, self.run);
        let (count, scores) = (table.numbers(), table.fitted.derived.scores_of_numbers());
        if !(2..=MOST_PAIRED).contains(&count) {
            return Ok(Vec::new());
        }
        let mut weighted = memory::matrix(WHAT, scores.dim(), run)?;
        weighted.assign(&scores);
        weighted *= &aview1(&table.sides.contrast(|_| true, run)?);
        let gaps = product(weighted.view(), scores.t(), run)?;
        let pairs = Vec::from_iter((0..count).flat_map(|j| (0..j).map(move |k| [k, j])));
        let squared_score = |&pair: &[usize; 2]| gaps[pair].powi(2) * table.sides.whole.variance;
        let best = largest(pairs.iter().map(squared_score), RELATIONS_TRIED)
            .into_iter()
            .map(|own| pairs[own]);
        let notable = best
            .enumerate()
            .filter(|(rank, pair)| *rank == 0 || squared_score(pair) >= LEAST_SQUARED_SCORE);
        Ok(notable.map(|(_, pair)| pair).collect())
    }

    /// The rows in which two numbers are far apart, or far out together.
    fn correlation(&self, pair: [usize; 2]) -> Result<Option<Candidate>> {
        let (table, run) = (self.table, self.run);
        let (first, second) = (self.number(pair[0])?, [self.number(pair[1])?]);
        let [before, after] = self.correlations(|row| [first.scores[row], second[0].scores[row]]);
        if (after - before).abs().is_nan() || (after - before).abs() < LEAST_CHANGE {
            return Ok(None);
        }
        let closer = if before.abs() > after.abs() { before } else { after };
        let profile = self.residuals(&first, &second, &[closer.signum()])?;
        let Some((stretch, weight)) =
            profile.best(profile.tails().into_iter().filter_map(|[.., both]| both))
        else {
            return Ok(None);
        };
        let of_pair = 2.0 / (table.numbers() * (table.numbers() - 1)) as f64;
        let found = profile.candidate(
            Topic::Correlation([before, after]),
            (stretch, of_pair * weight / 2.0),
            table,
            run,
        )?;
        let products = table.scores(pair[0]).iter().zip(table.scores(pair[1])).map(|(x, y)| x * y);
        // A wider spread of both columns would fill that set too.
        let found = Candidate { evidence: 0.0, ..found };
        let found =
            found.with_moment(memory::collect(WHAT, products, run)?, of_pair, table, run)?;
        // Shifts of both columns change their products too, but not Fisher's score.
        let variance: f64 = table
            .sides
            .whole
            .counts()
            .iter()
            .map(|&count| 1.0 / (count as f64 - 3.0).max(0.0))
            .sum();
        let [before, after] = [before, after].map(|own| own.clamp(-CLOSEST, CLOSEST).atanh());
        let most = of_deviance((after - before).powi(2) / variance / 2.0);
        Ok(Some(Candidate { evidence: found.evidence.min(most), ..found }))
    }
}

/// Those of least squares on the rows that have every cell, unless they explain too little.
fn slopes(target: &Feature, partners: &[Feature]) -> Option<Vec<f64>> {
    let all = Vec::from_iter(partners.iter().chain([target]).map(|own| &*own.scores));
    let mut sums = [[0.0; MOST_PARTNERS + 1]; MOST_PARTNERS + 1];
    for row in 0..target.scores.len() {
        let own: [f64; MOST_PARTNERS + 1] =
            std::array::from_fn(|k| all.get(k).map_or(0.0, |scores| scores[row]));
        if !own.iter().sum::<f64>().is_nan() {
            sums = std::array::from_fn(|j| std::array::from_fn(|k| sums[j][k] + own[j] * own[k]));
        }
    }
    let count = partners.len();
    let gram = Array2::from_shape_fn((count, count), |(j, k)| {
        sums[j][k] * (1.0 + RIDGE * f64::from(j == k))
    });
    let root = inverse_cholesky(gram.view())?;
    let explained = root.dot(&Array1::from_iter(sums[count][..count].iter().copied()));
    let slopes = root.t().dot(&explained).mapv(|slope| (slope * 1e4).round() / 1e4);
    (explained.dot(&explained) >= LEAST_EXPLAINED * sums[count][count]).then(|| slopes.to_vec())
}

/// Pearson's, of the pairs that have no gap.
fn correlation(pairs: impl Iterator<Item = [f64; 2]>) -> f64 {
    let add = |sums: [f64; 6], [x, y]: [f64; 2]| {
        let terms = [1.0, x, y, x * x, y * y, x * y];
        std::array::from_fn(|k| sums[k] + terms[k])
    };
    let [count, x, y, xx, yy, xy] = pairs.filter(|[x, y]| !(x + y).is_nan()).fold([0.0; 6], add);
    let spreads = [count * xx - x * x, count * yy - y * y];
    let varies = spreads.iter().all(|&spread| spread > RIDGE * count * count);
    if varies { (count * xy - x * y) / (spreads[0] * spreads[1]).sqrt() } else { f64::NAN }
}
