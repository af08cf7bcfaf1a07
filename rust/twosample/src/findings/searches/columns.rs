//! What shows in one column as a whole: a shift, a change of spread, a hump, or many rare categories.

use super::{extremes, largest};
use crate::Result;
use crate::design::Sums;
use crate::exec::{Run, memory};
use crate::findings::candidate::{Candidate, Topic};
use crate::findings::profile::{Profile, Stretch};
use crate::findings::{Table, WHAT};
use crate::rules::{Cells, Condition};
use crate::tuning::findings::COLUMNS_TRIED;

/// The parts into which the usual cuts divide a column.
const PARTS: usize = 16;
/// Beyond the strongest column, those with a squared standard score below this are not tried.
const LEAST_SQUARED_SCORE: f64 = 9.0;
/// Up to this many numbers, each is searched for a hump, which neither moment need show.
const FEW_NUMBERS: usize = 4;
/// A side is small below so many rows.
const FEW_ROWS: usize = 64;
/// A rule for rare categories lists all the others.
const MOST_LISTED: usize = 256;

pub(super) fn candidates(table: &Table, run: Run) -> Result<Vec<Candidate>> {
    let contrast = table.sides.contrast(|_| true, run)?;
    let (mut shifts, mut spreads, mut pace) = (Vec::new(), Vec::new(), run.pace());
    for scores in (0..table.numbers()).map(|number| table.scores(number)) {
        pace.advance(scores.len())?;
        let add = |[first, second]: [f64; 2], (score, weight): (&f64, &f64)| {
            [first + weight * score, second + weight * score * score]
        };
        let [first, second] = scores.iter().zip(&contrast).fold([0.0; 2], add);
        // Normal scores have variance 1, and their squares 2.
        shifts.push(first * first * table.sides.whole.variance);
        spreads.push(second * second * table.sides.whole.variance / 2.0);
    }
    let notable = |squared_scores: &[f64]| {
        let mut ranked = largest(squared_scores.iter().copied(), COLUMNS_TRIED);
        let strong = ranked.partition_point(|&own| squared_scores[own] >= LEAST_SQUARED_SCORE);
        ranked.truncate(strong.max(1));
        ranked
    };
    let (shifted, spread) = (notable(&shifts), notable(&spreads));

    let mut found = rare_categories(table, run)?;
    found.extend(category_in_few_rows(table, run)?);
    let is_few = table.numbers() <= FEW_NUMBERS;
    for number in
        (0..table.numbers()).filter(|own| is_few || shifted.contains(own) || spread.contains(own))
    {
        let profile = Profile::of_column(table, table.column_of(number), run)?;
        let search = Search { table, profile: &profile, number, run };
        if shifted.contains(&number) {
            found.extend(search.shift()?);
        }
        if spread.contains(&number) {
            found.extend(search.spread()?);
        }
        found.extend(search.hump()?);
        found.extend(extremes::candidate(&profile, table, run)?);
    }
    Ok(found)
}

struct Search<'s> {
    table: &'s Table<'s>,
    profile: &'s Profile<'s>,
    number: usize,
    run: Run<'s>,
}

impl Search<'_> {
    fn weight(&self) -> f64 {
        1.0 / self.table.numbers() as f64
    }

    fn shift(&self) -> Result<Option<Candidate>> {
        let Self { table, profile, run, .. } = *self;
        // Half of the weight goes to the usual cuts, and half to all the others.
        let usual = profile.best(profile.grid(PARTS).into_iter().map(Stretch::From));
        let any = profile.best_cut(1..profile.len()).map(Stretch::From);
        let any = any.map(|cut| (cut, 1.0 / profile.len() as f64));
        let net = |&(cut, weight): &(Stretch, f64)| profile.surprise(cut) + weight.ln();
        let Some((above @ Stretch::From(place), weight)) =
            usual.into_iter().chain(any).max_by(|a, b| net(a).total_cmp(&net(b)))
        else {
            return Ok(None);
        };

        // Where one side has more gaps, only one end of the column shows which way it went.
        let rises = profile.gains(above);
        let [gained, lost] =
            if rises { [above, Stretch::Below(place)] } else { [Stretch::Below(place), above] };
        let surplus = |stretch| profile.sums(stretch).surplus().abs();
        let shown = if surplus(lost) > 2.0 * surplus(gained) { lost } else { gained };
        let set = (shown, self.weight() * weight / 4.0);
        let found = profile.candidate(Topic::Shift { rises }, set, table, run)?;
        let scores = memory::collect(WHAT, table.scores(self.number).iter().copied(), run)?;
        found.with_moment(scores, self.weight(), table, run).map(Some)
    }

    fn spread(&self) -> Result<Option<Candidate>> {
        let Self { table, profile, run, .. } = *self;
        let agree = |&stretch: &Stretch| match stretch {
            Stretch::Outside(low, high) => {
                profile.gains(Stretch::Below(low)) == profile.gains(Stretch::From(high))
            }
            _ => false,
        };
        let tails = profile.tails();
        let both = tails.iter().filter_map(|[.., both]| *both).filter(agree);
        let Some((stretch, _)) = profile.best(both) else { return Ok(None) };
        let topic = Topic::Spread { widens: profile.gains(stretch) };
        let set = (stretch, self.weight() / tails.len() as f64);
        let squares = memory::collect(WHAT, table.squares(self.number), run)?;
        let found = profile.candidate(topic, set, table, run)?;
        found.with_moment(squares, self.weight(), table, run).map(Some)
    }

    fn hump(&self) -> Result<Option<Candidate>> {
        let Self { table, profile, run, .. } = *self;
        let grid = profile.grid(PARTS);
        let short = |start: usize| {
            let ends = grid[start + 1..].iter().take(PARTS / 4);
            let start = grid[start];
            ends.map(move |&end| Stretch::Inside(start, end))
        };
        let best = profile.best((0..grid.len()).flat_map(short));
        let set = best.map(|(stretch, weight)| (stretch, weight * self.weight()));
        set.map(|set| profile.candidate(Topic::Interval, set, table, run)).transpose()
    }
}

/// The category that differs most. On so few rows, the scans try hardly any.
fn category_in_few_rows(table: &Table, run: Run) -> Result<Option<Candidate>> {
    let (sides, mut rated) = (&table.sides, Vec::new());
    let are_few = sides.whole.counts().iter().any(|&count| count < FEW_ROWS);
    for &column in table.schema().categorical().iter().filter(|_| are_few) {
        let sorted = table.encoded().column(column);
        for tied in sorted.present_ties().filter(|tied| tied.len() > 1) {
            let sums: Sums = tied.iter().map(|&row| &sides.each[row as usize]).sum();
            rated.push((sums.surprise(sides.whole), column, sorted.values[tied[0] as usize]));
        }
    }
    let best = largest(rated.iter().map(|own| own.0), 1).pop().map(|index| rated[index]);
    let weight = 1.0 / rated.len() as f64;
    let candidate = |(_, column, value)| {
        Candidate::new(
            Topic::Category,
            extremes::value(table, column, value).into(),
            weight,
            table,
            run,
        )
    };
    best.map(candidate).transpose()
}

/// The texts that occur once, as misspellings do.
fn rare_categories(table: &Table, run: Run) -> Result<Vec<Candidate>> {
    let (encoded, columns, mut found) = (table.encoded(), table.schema().categorical(), Vec::new());
    for &column in columns {
        let sorted = encoded.column(column);
        let repeated = sorted.present_ties().filter(|tied| tied.len() > 1);
        let text =
            |tied: &[u32]| encoded.text(column, sorted.values[tied[0] as usize]).map(Box::from);
        let texts: Option<Vec<_>> = repeated.take(MOST_LISTED + 1).map(text).collect();
        let has_singles = || sorted.present_ties().any(|tied| tied.len() == 1);
        if let Some(texts) =
            texts.filter(|own| (1..=MOST_LISTED).contains(&own.len()) && has_singles())
        {
            let (rule, weight) =
                (Condition::OtherText { column, texts }, 1.0 / columns.len() as f64);
            found.push(Candidate::new(Topic::RareCategories, rule.into(), weight, table, run)?);
        }
    }
    Ok(found)
}
