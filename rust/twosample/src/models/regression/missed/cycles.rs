//! Cycles along one input, such as the days of the week, which are too fast for a smoother.

use std::f64::consts::TAU;

use ndarray::{Array1, ShapeBuilder};

use super::fourier::Spectrum;
use super::{Block, Leftovers, Ordered, threshold};
use crate::Result;
use crate::encode::transforms;
use crate::exec::{Run, memory};
use crate::models::regression::factor::Factor;
use crate::tuning::missed::{HARMONICS, LEAST_CYCLES, MOST_CYCLES};

const WHAT: &str = "the cycles of the curve";
/// Rows are rounded to this many bins in the fastest cycle.
const BINS_PER_CYCLE: usize = 4;
/// The periodogram has this many frequencies for each whole number of cycles.
const OVERSAMPLING: usize = 2;
/// Around its peak, this many finer frequencies are tried each way.
const FINE_STEPS: i32 = 12;

/// The harmonics of a cycle, for each input whose periodogram has a peak that stands out.
pub(super) fn find(leftovers: &Leftovers, inputs: &[Ordered], run: Run) -> Result<Vec<Block>> {
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    let most_cycles =
        leftovers.residuals.len().next_power_of_two().clamp(LEAST_CYCLES, MOST_CYCLES);
    let bins = BINS_PER_CYCLE * most_cycles;
    let spectrum = Spectrum::new(OVERSAMPLING * bins, run)?;
    let mut blocks = Vec::new();
    for input in inputs {
        let (low, high) = transforms::range(input.values);
        let places: Array1<f64> = input.values.iter().map(|x| (x - low) / (high - low)).collect();
        let ripples = ripples(leftovers, input, run)?;
        let mut binned = memory::zeros::<f64>(WHAT, OVERSAMPLING * bins, run)?;
        for (place, ripple) in places.iter().zip(&ripples) {
            binned[(place * bins as f64).round() as usize] += ripple;
        }

        let powers = spectrum.powers(&binned, run)?;
        let powers = &powers[..=OVERSAMPLING * most_cycles];
        let peak = (1..powers.len()).max_by(|&a, &b| powers[a].total_cmp(&powers[b]));
        let peak = peak.expect("there are frequencies");
        // The mean power stands for the noise, since rows of a group may share theirs. It has two
        // parts, a sine's and a cosine's.
        let noise = powers.iter().sum::<f64>() / powers.len() as f64 / 2.0;
        if powers[peak] > noise * threshold(inputs.len() * most_cycles) {
            let cycles = refined(peak, &places, &ripples, run)?;
            blocks.push(harmonics(cycles, &places, run)?);
        }
    }
    Ok(blocks)
}

/// The residuals, less their own side's mean nearby.
///
/// Where the sides' inputs alternate, a smooth difference between the curves would otherwise pass
/// for a cycle that they share.
fn ripples(leftovers: &Leftovers, input: &Ordered, run: Run) -> Result<Array1<f64>> {
    let Leftovers { residuals, first, .. } = leftovers;
    let nearby = Factor::of_neighbours(&input.sorted, 2 * residuals.len().isqrt(), run)?;
    let cells = nearby.cells.iter().zip(*first).map(|(cell, &first)| 2 * cell + usize::from(first));
    let by_side = Factor { cells: memory::collect(WHAT, cells, run)?, count: 2 * nearby.count };
    let sums = by_side.sums(residuals.iter().copied(), run)?;
    let sizes = by_side.sums(std::iter::repeat(1.0), run)?;
    Ok(residuals
        .iter()
        .zip(&by_side.cells)
        .map(|(r, &cell)| r - sums[cell] / sizes[cell])
        .collect())
}

/// The number of cycles, near the periodogram's `peak`, whose wave fits the ripples best.
fn refined(peak: usize, places: &Array1<f64>, ripples: &Array1<f64>, run: Run) -> Result<f64> {
    let mut best = (0.0, 0.0);
    for step in -FINE_STEPS..=FINE_STEPS {
        run.check()?;
        let cycles = (peak as f64 + f64::from(step) / f64::from(FINE_STEPS)) / OVERSAMPLING as f64;
        let angles = places * (TAU * cycles);
        let height = angles.cos().dot(ripples).hypot(angles.sin().dot(ripples));
        if height > best.0 {
            best = (height, cycles);
        }
    }
    Ok(best.1)
}

/// The cosine and the sine of each harmonic. The faster it is, the smaller.
fn harmonics(cycles: f64, places: &Array1<f64>, run: Run) -> Result<Block> {
    let mut block = memory::matrix(WHAT, (places.len(), 2 * HARMONICS).f(), run)?;
    for harmonic in 0..HARMONICS {
        run.check()?;
        let multiple = (harmonic + 1) as f64;
        let angles = places * (TAU * cycles * multiple);
        block.column_mut(2 * harmonic).assign(&(angles.cos() / multiple.sqrt()));
        block.column_mut(2 * harmonic + 1).assign(&(angles.sin() / multiple.sqrt()));
    }
    Ok(block)
}
