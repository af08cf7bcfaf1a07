//! A scan of groups. Each brings the share of its rows that lie in a set, which is no whole count.

use super::lattice::WHAT;
use super::{Binomial, Evidence, Sets, Strongest, threshold};
use crate::Result;
use crate::design::{Labels, Null};
use crate::engine::STATISTICS;
use crate::engine::strips::{Strip, WIDTH};
use crate::exec::{Run, memory};

/// Each unit's weighted count of a node's rows.
pub(super) fn of_node(sets: &Sets, node: usize, null: Null, run: Run) -> Result<Vec<f64>> {
    let mut shares = memory::zeros(WHAT, null.unit_count(), run)?;
    sets.each_row(node, |row| shares[null.units.unit(row)] += null.units.weight(row));
    Ok(shares)
}

pub(super) fn cycles(tables: &[Sets], labels: &Labels) -> f64 {
    let sets: usize = tables.iter().map(|sets| sets.lattice.scanned.len()).sum();
    sets.div_ceil(WIDTH) as f64 * Strip::cycles(labels)
}

pub(super) fn evidence(tables: &[Sets], null: Null, labels: &Labels, run: Run) -> Result<Evidence> {
    let places = tables
        .iter()
        .enumerate()
        .flat_map(|(table, sets)| (0..sets.lattice.scanned.len()).map(move |set| (table, set)));
    let places = memory::collect(WHAT, places, run)?;
    let chances = null.chances(run)?;
    let nothing = || {
        Ok(Evidence { sums: memory::zeros(STATISTICS, labels.resamples(), run)?, strongest: None })
    };

    let of_strip = |(): &mut (), index: usize| {
        let places = &places[index * WIDTH..places.len().min((index + 1) * WIDTH)];
        let (mut strip, mut watched) = (Strip::new(null.unit_count(), run)?, Vec::new());
        for &(table, set) in places {
            let (node, weight) = tables[table].lattice.scanned[set];
            let mut shares = of_node(&tables[table], node, null, run)?;
            let size: f64 = shares.iter().sum();
            let mean: f64 = shares.iter().zip(&chances).map(|(share, chance)| share * chance).sum();
            if let Some(deviation) = strip.push(&mut shares, null) {
                let law = Binomial::matching(size, mean, deviation * deviation);
                watched.push((Strongest { table, set, term: weight }, law, deviation / size));
            }
        }
        let mut limits = [f32::INFINITY; WIDTH];
        for (limit, (own, ..)) in limits.iter_mut().zip(&watched) {
            *limit = threshold(own.term).sqrt() as f32;
        }

        let mut evidence = nothing()?;
        strip.each_resample(labels, run, |resample, scores| {
            if scores
                .iter()
                .zip(&limits)
                .fold(false, |any, (score, limit)| any | (score.abs() > *limit))
            {
                for (lane, &(own, law, step)) in watched.iter().enumerate() {
                    if scores[lane].abs() > limits[lane] {
                        let odds = law.odds(law.chance + step * f64::from(scores[lane]));
                        evidence.add(resample, Strongest { term: own.term * odds, ..own });
                    }
                }
            }
        })?;
        Ok(evidence)
    };

    let (mut all, strips) = (nothing()?, places.len().div_ceil(WIDTH));
    run.fold(
        strips,
        cycles(tables, labels),
        || (),
        of_strip,
        |_, some| {
            all.sums.iter_mut().zip(some.sums).for_each(|(total, sum)| *total += sum);
            some.strongest.into_iter().for_each(|found| all.consider(found));
            Ok(())
        },
    )?;
    Ok(all)
}
