//! Each row's nearest rows.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis};

use crate::Result;
use crate::encode::{scrambled, squared_norms};
use crate::exec::{Run, memory};

const WHAT: &str = "the nearest rows";
/// Rows whose neighbours one task finds.
const TASK_ROWS: usize = 64;
/// Candidates that are compared with them in one matrix product.
const STRETCH: usize = 512;
/// Candidates that are held for each neighbour, before the farther ones are dropped.
const SLACK: usize = 3;

/// Rows to search among.
pub(crate) struct Candidates<'a> {
    /// A column for each.
    pub points: ArrayView2<'a, f64>,
    /// Added to each one's squared distance from any row.
    pub handicaps: Vec<f64>,
    /// Breaks ties at random, so that the order of the rows plays no part.
    pub salt: u64,
}

/// A candidate, in order of its distance in float32 and then of a random key.
#[derive(Clone, Copy)]
pub(crate) struct Neighbour {
    key: u64,
    pub index: u32,
}

impl Neighbour {
    /// The squared distance, with the handicap and [`FLOOR`].
    pub fn distance(self) -> f64 {
        f32::from_bits((self.key >> 32) as u32).into()
    }
}

/// Added to every squared distance. Rounding to float32 then makes equal ones equal, 0 among them.
pub(crate) const FLOOR: f64 = 0.01;

impl Candidates<'_> {
    /// For each column of `centres`, the `count` nearest, in order. No handicap may be negative.
    pub fn nearest(&self, centres: ArrayView2<f64>, count: usize, run: Run) -> Result<Vec<Vec<Neighbour>>> {
        let mut offsets = squared_norms(self.points, run)?;
        offsets.iter_mut().zip(&self.handicaps).for_each(|(norm, handicap)| *norm += handicap + FLOOR);
        memory::reserve::<Neighbour>(WHAT, centres.ncols() * count * SLACK, run)?;
        let of_task = |task: usize| {
            let own = task * TASK_ROWS..centres.ncols().min((task + 1) * TASK_ROWS);
            self.search(centres.slice_axis(Axis(1), own.clone().into()), own.start, &offsets, count, run)
        };
        let cycles = centres.ncols() * (offsets.len() * (centres.nrows() / 4 + 3) + 100 * count);
        let found = run.part(0.0).map(centres.ncols().div_ceil(TASK_ROWS), cycles as f64, of_task)?;
        Ok(found.into_iter().flatten().collect())
    }

    fn search(
        &self,
        centres: ArrayView2<f64>,
        first: usize,
        offsets: &[f64],
        count: usize,
        run: Run,
    ) -> Result<Vec<Vec<Neighbour>>> {
        let norms = squared_norms(centres, run)?;
        let mut lists = Vec::from_iter(norms.iter().map(|_| Shortlist::new(count)));
        let mut products = Array2::zeros((centres.ncols(), STRETCH.min(offsets.len())));
        for (some, start) in self.points.axis_chunks_iter(Axis(1), STRETCH).zip((0..).step_by(STRETCH)) {
            run.check()?;
            let mut products = products.slice_axis_mut(Axis(1), (..some.ncols()).into());
            general_mat_mul(-2.0, &centres.t(), &some, 0.0, &mut products);
            for (centre, (list, line)) in lists.iter_mut().zip(products.rows()).enumerate() {
                let line = line.to_slice().expect("rows are contiguous");
                let distances = line.iter().zip(&offsets[start..]).map(|(x, y)| (x + y + norms[centre]) as f32);
                list.offer(distances, start, scrambled(self.salt ^ (first + centre) as u64));
            }
        }
        Ok(lists.into_iter().map(Shortlist::finish).collect())
    }
}

/// The nearest candidates so far, and some more.
struct Shortlist {
    held: Vec<Neighbour>,
    count: usize,
    /// No candidate beyond this distance can be among the nearest.
    reach: f32,
}

impl Shortlist {
    fn new(count: usize) -> Self {
        Self { held: Vec::with_capacity(SLACK * count), count, reach: f32::INFINITY }
    }

    fn offer(&mut self, distances: impl Iterator<Item = f32>, first: usize, salt: u64) {
        for (distance, index) in distances.zip(first as u32..) {
            if distance <= self.reach {
                let tie_breaker = scrambled(salt ^ u64::from(index)) >> 32;
                self.held.push(Neighbour { key: u64::from(distance.to_bits()) << 32 | tie_breaker, index });
                if self.held.len() == SLACK * self.count {
                    self.prune();
                }
            }
        }
    }

    fn prune(&mut self) {
        let (_, farthest, _) = self.held.select_nth_unstable_by_key(self.count - 1, |own| own.key);
        self.reach = farthest.distance() as f32;
        self.held.truncate(self.count);
    }

    fn finish(mut self) -> Vec<Neighbour> {
        self.prune();
        self.held.sort_unstable_by_key(|own| own.key);
        self.held
    }
}
