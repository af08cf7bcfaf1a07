//! What a monitor sees of each row: some numbers to average, its size, and the sets that it is in.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::encode::{CellMap, Derived, EncodedRows};
use crate::exec::{Run, memory};
use crate::reference::catalogue::{Catalogue, PIECE_ROWS};
use crate::reference::rows::stretch;
use crate::tuning::monitor::{MOST_CATEGORIES, MOST_PAIRED, TAIL_GROWTH};
use crate::{Result, Sample};

const WHAT: &str = "the features of a stream";
/// Numbers are averaged so many at a time, and each kind is padded with zeros to a multiple of it.
pub(super) const LANES: usize = 8;
/// No row moves an average by more than so many deviations.
pub(super) const FARTHEST: f32 = 5.0;
/// Nor has it a larger mean square in one kind of numbers, as a gross error would in all its products.
const WILDEST: f32 = 5.0;

/// The kinds of number that are averaged.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// The normal scores, with their correlations taken out.
    Scores,
    Squares,
    /// Those of each two, if they are few.
    Products,
    /// How unusual the row is as a whole.
    Leverage,
}

/// Some rows, as a monitor sees them.
#[derive(Default)]
pub(super) struct Rows {
    numbers: Vec<f32>,
    /// The logarithm of each row's squared distance from the centre.
    pub sizes: Vec<f32>,
    /// The sets of one row after another, and where those of each end.
    sets: Vec<u32>,
    ends: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'r> {
    pub numbers: &'r [f32],
    pub size: f32,
    pub sets: &'r [u32],
}

impl Rows {
    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    pub fn get(&self, row: usize) -> Row<'_> {
        let (width, start) =
            (self.numbers.len() / self.len(), row.checked_sub(1).map_or(0, |last| self.ends[last]));
        Row {
            numbers: &self.numbers[row * width..][..width],
            size: self.sizes[row],
            sets: &self.sets[start..self.ends[row]],
        }
    }

    fn append(&mut self, other: Self) {
        self.ends.extend(other.ends.iter().map(|end| end + self.sets.len()));
        self.numbers.extend(other.numbers);
        self.sizes.extend(other.sizes);
        self.sets.extend(other.sets);
    }
}

pub(super) struct Features {
    catalogue: Catalogue,
    /// For each number, the middle and the inverse width of the [`bulk`] of its standard scores.
    bulks: Vec<[f64; 2]>,
    /// Where each [`Kind`] stands among a row's numbers.
    spans: [Range<usize>; 4],
    /// Each number's mean, and the inverse of its deviation, once those are known.
    standards: Vec<[f32; 2]>,
    /// For each table of the catalogue and then each column, the sets that each cell is in.
    memberships: Vec<Vec<Vec<u32>>>,
    pub set_count: usize,
}

impl Features {
    /// Fitted to these rows, with its numbers not yet standardised.
    pub fn fit(rows: &Sample, run: Run) -> Result<Self> {
        let (catalogue, mut bulks) = (Catalogue::fit(rows, rows.rows.nrows(), 0, run)?, Vec::new());
        let of_piece = |_: &EncodedRows, own: &Derived| {
            Ok(Vec::from_iter(own.standardised.rows().into_iter().map(|own| bulk(own.to_vec()))))
        };
        catalogue.each_piece(&stretch(rows, 0..PIECE_ROWS), run, of_piece, |_, own| {
            bulks = own;
            Ok(())
        })?;

        let numbers = catalogue.derivation.number_count();
        let pairs =
            if numbers <= MOST_PAIRED { numbers * numbers.saturating_sub(1) / 2 } else { 0 };
        let mut end = 0;
        let spans = [numbers, numbers, pairs, numbers.min(1)].map(|count| {
            let start = end;
            end += count.next_multiple_of(LANES);
            start..end
        });

        let (mut memberships, mut set_count) = (Vec::new(), 0);
        let mut add = |width: usize, sets: Vec<Vec<usize>>| {
            let mut of_cells = vec![Vec::new(); width];
            for cells in sets {
                cells.into_iter().for_each(|cell| of_cells[cell].push(set_count as u32));
                set_count += 1;
            }
            memberships.push(of_cells);
        };
        for (sorting, lattice) in &catalogue.tables {
            add(
                sorting.cells(),
                far_apart((0..lattice.set_count()).map(|set| lattice.cells_of_set(set)), |cells| {
                    cells.iter().map(|&cell| lattice.rows_in(cell..cell + 1)).sum()
                }),
            );
        }
        for cell_map in &catalogue.encoder.cell_maps {
            add(cell_map.cells(), of_column(cell_map));
        }
        Ok(Self { catalogue, bulks, spans, standards: Vec::new(), memberships, set_count })
    }

    pub fn span(&self, kind: Kind) -> Range<usize> {
        self.spans[kind as usize].clone()
    }

    pub fn width(&self) -> usize {
        self.spans[self.spans.len() - 1].end
    }

    /// Gives each number mean 0 and variance 1 in these rows, and returns them so.
    pub fn standardise(&mut self, held_out: &Sample, run: Run) -> Result<Rows> {
        /// A number that varies less than this in the reference is taken to vary so much.
        const LEAST_DEVIATION: f64 = 0.05;
        let mut rows = self.of_all(held_out, run)?;
        let (width, count) = (self.width().max(1), rows.len() as f64);
        let mut sums = vec![[0f64; 2]; self.width()];
        for own in rows.numbers.chunks_exact(width) {
            for (sums, value) in sums.iter_mut().zip(own.iter().copied().map(f64::from)) {
                *sums = [sums[0] + value, sums[1] + value * value];
            }
        }
        let standard = |[sum, squares]: [f64; 2]| {
            let deviation = (squares / count - (sum / count).powi(2)).max(0.0).sqrt();
            [sum / count, deviation.max(LEAST_DEVIATION).recip()].map(|own| own as f32)
        };
        self.standards = sums.into_iter().map(standard).collect();
        rows.numbers.chunks_exact_mut(width).for_each(|own| self.rescale(own));
        Ok(rows)
    }

    fn rescale(&self, numbers: &mut [f32]) {
        numbers.iter_mut().zip(&self.standards).for_each(|(own, [mean, scale])| {
            *own = ((*own - mean) * scale).clamp(-FARTHEST, FARTHEST)
        });
        for span in self.spans.iter().filter(|_| !self.standards.is_empty()) {
            let own = &mut numbers[span.clone()];
            let squares: f32 = own.iter().map(|value| value * value).sum();
            let most = WILDEST * own.len() as f32;
            if squares > most {
                own.iter_mut().for_each(|value| *value *= (most / squares).sqrt());
            }
        }
    }

    pub fn of_all(&self, rows: &Sample, run: Run) -> Result<Rows> {
        memory::reserve::<f32>(WHAT, 2 * rows.rows.nrows() * self.width(), run)?;
        let mut all = Rows::default();
        self.each_piece(rows, run, |_, own| {
            all.append(own);
            Ok(())
        })?;
        Ok(all)
    }

    /// Hands the rows to `take` piece by piece, each with its first row.
    pub fn each_piece(
        &self,
        rows: &Sample,
        run: Run,
        take: impl FnMut(usize, Rows) -> Result<()>,
    ) -> Result<()> {
        self.catalogue.each_piece(
            rows,
            run,
            |encoded, derived| self.of(encoded, derived, run),
            take,
        )
    }

    fn of(&self, encoded: &EncodedRows, derived: &Derived, run: Run) -> Result<Rows> {
        let located = self.catalogue.locate(derived, run)?;
        let mut rows = Rows {
            numbers: memory::zeros(WHAT, derived.rows() * self.width(), run)?,
            ..Rows::default()
        };
        for row in 0..derived.rows() {
            let numbers = &mut rows.numbers[row * self.width()..][..self.width()];
            self.write(derived.whitened(), derived.departures.leverage[row], row, numbers);
            let each = derived.standardised.column(row).into_iter().zip(&self.bulks);
            let squared: f64 =
                each.map(|(own, [middle, scale])| ((own - middle) * scale).powi(2)).sum();
            rows.sizes.push(squared.ln_1p() as f32);
            for (cells, of_cells) in located.iter().chain(&encoded.cells).zip(&self.memberships) {
                rows.sets.extend(of_cells.get(cells[row] as usize).into_iter().flatten());
            }
            rows.ends.push(rows.sets.len());
        }
        Ok(rows)
    }

    fn write(&self, whitened: ArrayView2<f64>, leverage: f64, row: usize, numbers: &mut [f32]) {
        let [scores, squares, products, of_leverage] =
            numbers.get_disjoint_mut(self.spans.clone()).expect("the kinds lie apart");
        for ((score, square), &value) in scores.iter_mut().zip(squares).zip(whitened.column(row)) {
            *score = (value as f32).clamp(-FARTHEST, FARTHEST);
            // Nearer to a normal law than the square itself, whose long tail would raise the threshold.
            *square = (*score * *score).min(FARTHEST * score.abs() / 2.0);
        }
        if !products.is_empty() {
            let mut rest = &mut products[..];
            for (count, first) in scores[..whitened.nrows()].iter().enumerate() {
                let own = rest.split_off_mut(..count).expect("each pair has a place");
                own.iter_mut()
                    .zip(&*scores)
                    .for_each(|(own, second)| *own = (first * second).clamp(-FARTHEST, FARTHEST));
            }
        }
        of_leverage.iter_mut().take(1).for_each(|own| *own = leverage.max(0.0).cbrt() as f32);
        self.rescale(numbers);
    }
}

/// The median, and the inverse of the deviation of a normal law with the same central 80%. Under heavy
/// tails a few rows set the standard deviation, and distances in that unit have no regular tail.
fn bulk(mut scores: Vec<f64>) -> [f64; 2] {
    const NORMAL_WIDTH: f64 = 2.563;
    scores.sort_by(f64::total_cmp);
    let [low, middle, high] = [1, 5, 9].map(|tenths| scores[scores.len() * tenths / 10]);
    [middle, if high - low > 1e-30 { NORMAL_WIDTH / (high - low) } else { 1.0 }]
}

/// The sets, but for each that holds the last one kept and is not much larger.
fn far_apart(
    sets: impl Iterator<Item = Vec<usize>>,
    size: impl Fn(&[usize]) -> usize,
) -> Vec<Vec<usize>> {
    let mut kept: Vec<Vec<usize>> = Vec::new();
    for cells in sets {
        let is_near = |last: &Vec<usize>| {
            last.iter().all(|cell| cells.contains(cell)) && size(&cells) < TAIL_GROWTH * size(last)
        };
        if !kept.last().is_some_and(is_near) {
            kept.push(cells);
        }
    }
    kept
}

/// Each of the first categories that recur, which are mostly the commonest, and then all that do not.
/// Or the numbers below those that were fitted, and those above.
fn of_column(cell_map: &CellMap) -> Vec<Vec<usize>> {
    let CellMap::Categories { common, rare, .. } = *cell_map else {
        return vec![vec![0], vec![cell_map.cells() - 2]];
    };
    let each = (0..common.min(MOST_CATEGORIES)).map(|cell| vec![cell]);
    each.chain([Vec::from_iter(common..common + rare)]).collect()
}
