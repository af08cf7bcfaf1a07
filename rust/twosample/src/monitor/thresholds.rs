//! Thresholds that give the run length, found by replaying rows of the reference.

use rand::RngExt;

use super::channels::Channels;
use super::features::{Row, Rows};
use crate::Result;
use crate::encode::scrambled;
use crate::encode::transforms::WIDEST;
use crate::exec::{Branch, Run};
use crate::tuning::monitor::{ALARMS, LONGEST_EPISODE, MARGIN, MOST_REPLAYED, SMOOTHED_SHARE};

/// Beyond so many of its highest episodes, a channel's statistic is taken to fall off exponentially.
const COUNTED: f64 = 4.0;
const FITTED: usize = 24;
/// Processor cycles to replay a row, for each number of the state.
const CYCLES_PER_NUMBER: usize = 2;

pub(super) fn calibrated(
    channels: &Channels,
    held_out: &Rows,
    run_length: u64,
    run: Run,
) -> Result<Vec<f32>> {
    let length = run_length.min(LONGEST_EPISODE) as usize;
    let chance = -(-(length as f64) / (MARGIN * run_length as f64)).exp_m1();
    let episodes = ((ALARMS / chance) as usize).min(MOST_REPLAYED / length);
    let (tail, run) = (Tail::fit(held_out), run.branch(Branch::Replays));
    let cycles = (episodes * length * channels.fresh().len() * CYCLES_PER_NUMBER) as f64;
    let highest = run.map(episodes, cycles, |episode| {
        replay(channels, held_out, tail, (episode, length), run)
    })?;

    let weights = channels.weights();
    let in_order =
        |channel: usize| in_falling_order(highest.iter().map(|episode| episode[channel]));
    let ranked = Vec::from_iter((0..weights.len()).map(in_order));
    let thresholds = |scale: f64| {
        Vec::from_iter(
            ranked.iter().zip(&weights).map(|(own, weight)| exceeded(own, scale * weight)),
        )
    };
    let alarms = |scale: f64| {
        let thresholds = thresholds(scale);
        highest
            .iter()
            .filter(|own| own.iter().zip(&thresholds).any(|(own, threshold)| own > threshold))
            .count() as f64
    };

    // Channels often pass their thresholds together. That is measured where there are alarms enough.
    let wanted = chance * episodes as f64;
    let measured = wanted.max((ALARMS / 2.0).min(episodes as f64 / 3.0));
    let (mut low, mut high) = (0f64, measured);
    for _ in 0..24 {
        let middle = low.midpoint(high);
        *if alarms(middle) <= measured { &mut low } else { &mut high } = middle;
    }
    let floors = channels.floors(least_size(held_out, run_length));
    Ok(thresholds(low * wanted / measured)
        .into_iter()
        .zip(floors)
        .map(|(own, floor)| own.max(floor))
        .collect())
}

/// Rows that are rarer than those held out are unknown, so no replay can set a threshold for them.
fn least_size(held_out: &Rows, run_length: u64) -> f32 {
    /// A size may raise one false alarm in about so many.
    const ONE_IN: f64 = 5.0;
    /// Real tables have a gross error in every ten thousand rows or so, which longer runs must pass
    /// over. A row then alarms by itself only if it is ten times as far out as any that is known.
    const LONG_RUN: u64 = 2500;
    const GROSS: f64 = 100.0;
    let rarity = run_length as f64 / held_out.len() as f64;
    // Under Student's t with 2 degrees, a row that is so many times as rare is so many times as large.
    let factor = match rarity {
        _ if run_length >= LONG_RUN && ONE_IN * rarity > 1.0 => rarity.max(GROSS),
        1.0.. => rarity,
        _ => return 0.0,
    };
    // A row may also have a flag set that none of those has.
    let largest = f64::from(held_out.sizes.iter().copied().fold(0.0, f32::max)).exp();
    ((largest + 1.1 * WIDEST * WIDEST) * factor).ln() as f32
}

fn in_falling_order(values: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut values = Vec::from_iter(values);
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

/// The value that so many of these, which are in falling order, are expected to exceed.
fn exceeded(ranked: &[f32], count: f64) -> f32 {
    if count < COUNTED {
        let excess =
            ranked[..FITTED].iter().map(|own| own - ranked[FITTED]).sum::<f32>() / FITTED as f32;
        let fitted = ranked[FITTED] + excess * ((FITTED + 1) as f64 / count).ln() as f32;
        return fitted.max(exceeded(ranked, COUNTED));
    }
    let place = (count - 1.0).min((ranked.len() - 2) as f64);
    let [above, below] = [ranked[place as usize], ranked[place as usize + 1]];
    above + (below - above) * place.fract() as f32
}

/// Each channel's highest statistic in one episode of so many rows, from a fresh start.
///
/// The rows come from a random half of those held out. That half's means are about as far from the
/// whole's as the whole's are from the truth, so the replay has the error that a stream will have.
fn replay(
    channels: &Channels,
    held_out: &Rows,
    tail: Tail,
    (episode, length): (usize, usize),
    run: Run,
) -> Result<Vec<f32>> {
    let mut rng = run.rng(episode);
    let salt: u64 = rng.random();
    let half =
        Vec::from_iter((0..held_out.len()).filter(|&row| scrambled(salt ^ row as u64) & 1 == 0));
    let (mut state, mut statistics, mut sets) = (channels.fresh(), Vec::new(), Vec::new());
    let (mut highest, mut pace) = (vec![0f32; channels.weights().len()], run.pace());
    for _ in 0..length {
        pace.advance(state.len())?;
        let row = held_out.get(half[rng.random_range(0..half.len())]);
        let size = if row.size > tail.start {
            row.size.max(tail.start - tail.scale * (1.0 - rng.random::<f32>()).ln())
        } else {
            row.size
        };
        // Each set is taken to have one row more than those held out show.
        sets.clear();
        sets.extend(row.sets);
        let further = rng.random_range(0..held_out.len().max(channels.set_count()));
        sets.extend((further < channels.set_count()).then_some(further as u32));
        channels.step(&mut state, Row { size, sets: &sets, ..row }, &mut statistics);
        highest.iter_mut().zip(&statistics).for_each(|(most, &own)| *most = most.max(own));
    }
    Ok(highest)
}

/// A stream has rows larger than any that were held out. So the largest of those may grow, by a draw from
/// an exponential law. That fits a power law of distances, and errs on the safe side for lighter tails.
#[derive(Clone, Copy)]
struct Tail {
    start: f32,
    scale: f32,
}

impl Tail {
    fn fit(held_out: &Rows) -> Self {
        let sizes = in_falling_order(held_out.sizes.iter().copied());
        let count = ((SMOOTHED_SHARE * sizes.len() as f64) as usize).max(FITTED);
        let excesses =
            sizes[..count].iter().map(|size| size - sizes[count]).filter(|&own| own > 0.0);
        let (total, known) = (excesses.clone().sum::<f32>(), excesses.count().max(1) as f32);
        // One standard error above the mean, since a scale that is too small would cost many alarms.
        Self { start: sizes[count], scale: total / known * (1.0 + known.sqrt().recip()) }
    }
}
