//! Quadratic forms in marks that are centred within each stratum.
//!
//! Where one side has more of a stratum, the strata's own differences enter every resample, and can
//! cancel a true difference (Simpson's paradox). Taking from each mark its mean `d` in the stratum
//! removes them. The form in `e - d` is the one in `e`, less `2 eᵀ K d`, plus `dᵀ K d`.

use std::array::from_fn;

use ndarray::{Array1, aview1};

use super::{Block, Cells, Dense, Evaluator, Pairwise, Scores, Tiles, marked_sums};
use crate::Result;
use crate::data::{LANES, Lanes, TILE};
use crate::design::{Marks, Units};
use crate::exec::{Run, memory};

pub(super) const WHAT: &str = "the centring within strata";
/// Resamples summed between two checks, which is a tenth of a second at the limit of rows.
const BATCH: usize = 4096;
/// The two further terms are no larger than the form's own, and round no worse.
const TERMS: f64 = 4.0;

/// For each kernel, `K c` without the diagonal of `K`, where `c` are the units' centres.
pub(crate) struct Centring(Vec<Vec<f64>>);

impl Centring {
    /// `None` if every stratum has the same share of each side.
    pub fn new(kernels: &[&Evaluator], units: &Units, run: Run) -> Result<Option<Self>> {
        let Some(centres) = &units.centres else { return Ok(None) };
        let run = run.part(0.0);
        let mut tiled = of_pairs(&super::pairwise_among(kernels), units, centres, run)?.into_iter();
        let mut products = Vec::new();
        for kernel in kernels {
            match kernel {
                Evaluator::Pairwise(_) => products.extend(tiled.next()),
                Evaluator::Binned(grid, 0) => products.extend(grid.products(centres, run)?),
                Evaluator::Binned(..) => {}
                Evaluator::Dense(dense) => products.push(of_features(dense, units, centres, run)?),
                Evaluator::Cells(cells) => products.push(of_cells(cells, units, centres, run)?),
            }
        }
        Ok(Some(Self(products)))
    }

    /// Centres a `table` that has a row for each of these `kernels`.
    pub fn apply(
        &self,
        table: &mut [Scores],
        kernels: &[usize],
        units: &Units,
        marks: &Marks,
        run: Run,
    ) -> Result<()> {
        let centres = aview1(units.centres.as_deref().expect("there is something to centre"));
        let (step, resamples) = (marks.values[1] - marks.values[0], marks.labels.resamples());
        for (table, kernels) in table.chunks_mut(LANES).zip(kernels.chunks(LANES)) {
            let lane = |unit: usize, k: usize| kernels.get(k).map_or(0.0, |&m| self.0[m][unit]);
            let rows = (0..centres.len()).map(|unit| Lanes(from_fn(|k| step * lane(unit, k))));
            let rows = memory::collect(WHAT, rows, run)?;
            let own = |&kernel: &usize| step * step * centres.dot(&aview1(&self.0[kernel]));
            let constants: Vec<f64> = kernels.iter().map(own).collect();

            for start in (0..resamples).step_by(BATCH) {
                run.check()?;
                let some = start..resamples.min(start + BATCH);
                let sums = marked_sums(&rows, marks.values, &marks.labels, some, run.level());
                for (k, scores) in table.iter_mut().enumerate() {
                    for (value, sum) in scores.values[start..].iter_mut().zip(&sums) {
                        *value += constants[k] - 2.0 * sum.0[k];
                    }
                }
            }
            table.iter_mut().for_each(|scores| scores.tolerance *= TERMS);
        }
        Ok(())
    }
}

fn of_pairs(
    kernels: &[&Pairwise],
    units: &Units,
    centres: &[f64],
    run: Run,
) -> Result<Vec<Vec<f64>>> {
    let empty = |_| memory::zeros::<f64>(WHAT, centres.len(), run);
    let mut products = kernels.iter().map(empty).collect::<Result<Vec<_>>>()?;
    let blocks = if kernels.is_empty() { 0 } else { Block::count(centres.len()) };
    let per_pair: f64 = kernels.iter().map(|kernel| kernel.source.cycles()).sum();
    let of_block = |tiles: &mut Tiles, index: usize| {
        let (block, mut found) = (Block::nth(index, centres.len()), Vec::new());
        let [down, across] = [&block.rows, &block.columns].map(|own| aview1(&centres[own.clone()]));
        units.visit(tiles, kernels, &block, run, |_, tile| {
            let matrix = tile.matrix();
            let mut by_column = Array1::zeros(matrix.ncols());
            for (line, &centre) in matrix.rows().into_iter().zip(down) {
                by_column.scaled_add(centre, &line);
            }
            found.push([matrix.dot(&across), by_column]);
        })?;
        Ok((block, found))
    };
    let add = |_, (block, found): (Block, Vec<[Array1<f64>; 2]>)| {
        for (products, sides) in products.iter_mut().zip(found) {
            for (start, sums) in [block.rows.start, block.columns.start].into_iter().zip(sides) {
                products[start..].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            }
        }
        Ok(())
    };
    run.fold(blocks, per_pair * (centres.len().pow(2) / 2) as f64, Tiles::new, of_block, add)?;
    Ok(products)
}

fn of_features(dense: &Dense, units: &Units, centres: &[f64], run: Run) -> Result<Vec<f64>> {
    let spans = || (0..centres.len().div_ceil(TILE)).map(|tile| Block::span(tile, centres.len()));
    let mut total = Array1::zeros(dense.count());
    for span in spans() {
        run.check()?;
        for (features, row) in dense.of_rows(span.clone()).rows().into_iter().zip(span) {
            total.scaled_add(units.weight(row) * centres[row], &features);
        }
    }
    let mut products = memory::with_capacity(WHAT, centres.len(), run)?;
    for span in spans() {
        run.check()?;
        for (features, row) in dense.of_rows(span.clone()).rows().into_iter().zip(span) {
            let own = units.weight(row) * centres[row] * features.dot(&features);
            products.push(units.weight(row) * (features.dot(&total) - own));
        }
    }
    Ok(products)
}

fn of_cells(cells: &Cells, units: &Units, centres: &[f64], run: Run) -> Result<Vec<f64>> {
    let mut products = memory::zeros(WHAT, centres.len(), run)?;
    let weighted = |row: usize| units.weight(row) * centres[row];
    let mut pace = run.pace();
    for cell in cells.each() {
        pace.advance(cell.len())?;
        let total: f64 = cell.iter().map(|&row| weighted(row)).sum();
        for &row in cell {
            products[row] = cells.height * units.weight(row) * (total - weighted(row));
        }
    }
    Ok(products)
}
