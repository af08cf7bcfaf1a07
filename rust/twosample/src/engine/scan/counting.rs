//! A scan of single rows, on counters with one bit for each resample. The counts are compared with
//! their limits as bits too, and only the few that pass them become numbers.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::lattice::{Node, WHAT};
use super::{Binomial, Evidence, Sets, Strongest, threshold};
use crate::Result;
use crate::design::{Labels, Null};
use crate::engine::STATISTICS;
use crate::engine::bits::{self, STEP};
use crate::exec::{Run, memory};

/// Processor cycles for each node of a lattice: to set it up, and to count it in one batch.
const CYCLES_PER_NODE: usize = 80;

/// A set, with the counts at which it starts to matter.
pub(super) struct Watched {
    /// Its place among its lattice's scanned sets.
    set: usize,
    /// A count matters if it is below the first, or reaches the second.
    limits: [usize; 2],
    law: Binomial,
}

pub(super) fn watch(tables: &[Sets], null: Null, run: Run) -> Result<Vec<Vec<Watched>>> {
    let chances = null.chances(run)?;
    let is_even = null.units.centres.is_none();
    let of_table = |table: usize| {
        let (sets, lattice) = (&tables[table], &tables[table].lattice);
        let total = |moment: fn(f64) -> f64| {
            let of_rows = |rows: &[u32]| match is_even {
                true => moment(chances[0]) * rows.len() as f64,
                false => rows.iter().map(|&row| moment(chances[row as usize])).sum(),
            };
            lattice.totals::<f64>(|cells| of_rows(sets.rows_of(cells)), run)
        };
        let (means, variances) =
            (total(|chance| chance)?, total(|chance| chance * (1.0 - chance))?);
        let watched = |(set, &(node, weight)): (usize, &(usize, f64))| {
            let (size, mean) = (lattice.size(node), means[node]);
            let variance = variances[node] * null.finite_correction(size);
            let reach = (threshold(weight) * variance).sqrt();
            let limits = [(mean - reach).ceil() as usize, (mean + reach).floor() as usize + 1];
            let can_pass = variance > 0.0 && (limits[0] > 0 || limits[1] <= size);
            can_pass.then(|| Watched {
                set,
                limits,
                law: Binomial::matching(size as f64, mean, variance),
            })
        };
        memory::collect(WHAT, lattice.scanned.iter().enumerate().filter_map(watched), run)
    };
    let nodes: usize = tables.iter().map(|sets| sets.lattice.nodes.len()).sum();
    run.part(0.0).map(tables.len(), (nodes * CYCLES_PER_NODE) as f64, of_table)
}

pub(super) fn cycles(tables: &[Sets], labels: &Labels) -> f64 {
    let of_table = |sets: &Sets| 2 * sets.rows.len() + CYCLES_PER_NODE * sets.lattice.nodes.len();
    let of_batch = tables.iter().map(of_table).sum::<usize>() + 8 * labels.rows();
    (labels.resamples().div_ceil(256) * of_batch) as f64
}

pub(super) fn evidence(
    tables: &[Sets],
    watched: &[Vec<Watched>],
    labels: &Labels,
    run: Run,
) -> Result<Evidence> {
    dispatch!(run.level(), simd => in_batches(simd, tables, watched, labels, run))
}

fn in_batches<S: Simd>(
    simd: S,
    tables: &[Sets],
    watched: &[Vec<Watched>],
    labels: &Labels,
    run: Run,
) -> Result<Evidence> {
    let batches = labels.resamples().div_ceil(bits::batch::<S>());
    let of_batch = |counters: &mut Vec<S::u64s>, batch: usize| {
        let by_row = bits::by_row(simd, labels, batch, run)?;
        let mut evidence = Evidence { sums: vec![0.0; bits::batch::<S>()], strongest: None };
        let mut pace = run.pace();
        for (table, (sets, watched)) in tables.iter().zip(watched).enumerate() {
            pace.advance(sets.rows.len())?;
            let planes =
                bits::width(sets.lattice.sizes.iter().copied().max().unwrap_or(0) as u64 + 1);
            counters.clear();
            memory::reserve::<S::u64s>(WHAT, planes * sets.lattice.nodes.len(), run)?;
            counters.resize(planes * sets.lattice.nodes.len(), S::u64s::splat(simd, 0));
            count_nodes(simd, sets, &by_row, planes, counters);
            add_passing(simd, (table, sets), watched, planes, counters, &mut evidence);
        }
        Ok(evidence)
    };

    let sums = memory::with_capacity(STATISTICS, batches * bits::batch::<S>(), run)?;
    let mut all = Evidence { sums, strongest: None };
    run.fold(batches, cycles(tables, labels), Vec::new, of_batch, |batch, some| {
        all.strongest = if batch == 0 { some.strongest } else { all.strongest };
        all.sums.extend(some.sums);
        Ok(())
    })?;
    all.sums.truncate(labels.resamples());
    Ok(all)
}

/// Each node's count of rows on the first side. The last of `by_row` is no row, and has no label.
#[simd]
fn count_nodes<S: Simd>(
    simd: S,
    sets: &Sets,
    by_row: &[S::u64s],
    planes: usize,
    counters: &mut [S::u64s],
) {
    for (index, node) in sets.lattice.nodes.iter().enumerate() {
        let (earlier, own) = counters.split_at_mut(index * planes);
        let own = &mut own[..bits::width(sets.lattice.size(index) as u64)];
        match node {
            Node::Cells(cells) => {
                let (steps, rest) = sets.rows_of(cells.clone()).as_chunks::<STEP>();
                let mut last = [by_row.len() as u32 - 1; STEP];
                last[..rest.len()].copy_from_slice(rest);
                for rows in [steps.as_flattened(), &last[..rest.len().next_multiple_of(STEP)]] {
                    bits::count(
                        simd,
                        rows,
                        #[inline(always)]
                        |row| by_row[row as usize],
                        own,
                    );
                }
            }
            &Node::Union(a, b) => {
                bits::sum(simd, &earlier[a * planes..], &earlier[b * planes..], own)
            }
        }
    }
}

/// Adds the term of each count that passes its limits.
#[simd]
fn add_passing<S: Simd>(
    simd: S,
    (table, sets): (usize, &Sets),
    watched: &[Watched],
    planes: usize,
    counters: &[S::u64s],
    evidence: &mut Evidence,
) {
    for &Watched { set, limits: [low, high], law } in watched {
        let (node, weight) = sets.lattice.scanned[set];
        let size = sets.lattice.size(node);
        let counter = &counters[node * planes..][..bits::width(size as u64 + 1)];
        let passing =
            !bits::reaches(simd, counter, low) | bits::reaches(simd, counter, high.min(size + 1));
        // The same few counts pass again and again.
        let mut last = (usize::MAX, 0.0);
        for lane in 0..S::u64s::LEN {
            let mut left = passing[lane];
            while left != 0 {
                let bit = left.trailing_zeros() as usize;
                left &= left - 1;
                let count = bits::read::<S>(counter, lane, bit);
                if count != last.0 {
                    last = (count, weight * law.odds(count as f64 / size as f64));
                }
                evidence.add(bit * S::u64s::LEN + lane, Strongest { table, set, term: last.1 });
            }
        }
    }
}
