//! Where the rows fall into clusters: each cluster's share, centre, spreads and correlations. A
//! kernel that is narrow enough to look inside a cluster spends most of its power on noise.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::drawn::some_of;
use super::measures::{Measure, Measured};
use crate::Result;
use crate::encode::Fitted;
use crate::engine::gaps::Pooling;
use crate::exec::{Branch, Run};
use crate::tuning::clusters::{
    FITTED_ROWS, LEAST_GAIN, MOST_CLUSTERS, MOST_COLUMNS, ROWS_PER_CLUSTER, STEPS, TRIES,
};

pub(super) const CLUSTERS: Measured = Measured {
    name: "Clusters",
    description: "the shapes of the clusters",
    find,
    within_strata: false,
};

fn find(fitted: &Fitted, run: Run) -> Result<Vec<Measure>> {
    let (points, run) = (fitted.derived.standardised.view(), run.branch(Branch::Clusters));
    let columns = points.nrows();
    if !(1..=MOST_COLUMNS).contains(&columns) {
        return Ok(Vec::new());
    }
    let some = some_of(points, FITTED_ROWS, run)?;
    let Some(centres) = best_centres(some.view(), &mut run.rng(1)).map(Arc::new) else {
        return Ok(Vec::new());
    };
    let shares_and_centres = (0..=columns).map(|k| Vec::from_iter((k < columns).then_some(k)));
    let spreads = (0..columns).map(|k| vec![k, k]);
    let correlations = (0..columns).flat_map(|j| (0..j).map(move |k| vec![j, k]));
    let kinds = [shares_and_centres.collect(), spreads.collect(), correlations.collect()];
    Ok(kinds.map(|terms| moments(centres.clone(), terms, some.view())).into())
}

/// For each cluster and each term, the product of those columns' offsets from the cluster's centre.
/// It is 0 for rows of other clusters.
fn moments(
    centres: Arc<Vec<Array1<f64>>>,
    terms: Vec<Vec<usize>>,
    fitted: ArrayView2<f64>,
) -> Measure {
    // Less its mean in the cluster, a moment does not change with the cluster's share.
    let (own, _) = nearest(fitted, &centres);
    let mut means = Vec::new();
    for (cluster, centre) in centres.iter().enumerate() {
        let rows = Vec::from_iter((0..own.len()).filter(|&row| own[row] == cluster));
        for term in &terms {
            let total: f64 = rows.iter().map(|&row| moment(fitted, row, centre, term)).sum();
            means.push(if term.is_empty() { 0.0 } else { total / rows.len().max(1) as f64 });
        }
    }
    Measure::new(Pooling::Total, means.len(), move |rows, output| {
        let points = rows.standardised.view();
        let (own, _) = nearest(points, &centres);
        for (feature, mean) in means.iter().enumerate() {
            let (cluster, term) = (feature / terms.len(), &terms[feature % terms.len()]);
            output.push((0..own.len()).map(|row| match own[row] == cluster {
                true => moment(points, row, &centres[cluster], term) - mean,
                false => 0.0,
            }))?;
        }
        Ok(())
    })
}

fn moment(points: ArrayView2<f64>, row: usize, centre: &Array1<f64>, term: &[usize]) -> f64 {
    term.iter().map(|&column| points[(column, row)] - centre[column]).product()
}

/// Adds one centre at a time, and keeps the k-means that fit best, if any fits clearly better than
/// one cluster does.
fn best_centres(points: ArrayView2<f64>, rng: &mut ChaCha8Rng) -> Option<Vec<Array1<f64>>> {
    let mut centres = vec![points.mean_axis(Axis(1))?];
    let (own, mut distances) = nearest(points, &centres);
    let (mut lowest, mut best) = (cost(&own, &distances, points.nrows()) - LEAST_GAIN, None);
    while centres.len() < MOST_CLUSTERS.min(points.ncols() / ROWS_PER_CLUSTER) {
        centres.push(next_centre(points, &distances, rng));
        let mut own = Vec::new();
        for _ in 0..STEPS {
            (own, distances) = nearest(points, &centres);
            move_to_means(points, &own, &mut centres);
        }
        let cost = cost(&own, &distances, points.nrows());
        if cost < lowest {
            (lowest, best) = (cost, Some(centres.clone()));
        }
    }
    best
}

/// The nats that a row takes to describe, by its cluster and then as round normal noise.
fn cost(own: &[usize], distances: &[f64], columns: usize) -> f64 {
    /// Rows that coincide cost no less than those this near.
    const LEAST_VARIANCE: f64 = 1e-6;
    /// What each further centre costs, in all, for each of its coordinates and its share.
    const NATS_PER_NUMBER: f64 = 3.0;
    let (rows, mut sizes) = (own.len() as f64, [0.0; MOST_CLUSTERS]);
    own.iter().for_each(|&cluster| sizes[cluster] += 1.0);
    let of_cluster =
        |size: &f64| size * (rows / size).ln() + NATS_PER_NUMBER * (columns + 1) as f64;
    let of_clusters: f64 = sizes.iter().filter(|&&size| size > 0.0).map(of_cluster).sum();
    let variance = distances.iter().sum::<f64>() / rows + LEAST_VARIANCE;
    of_clusters / rows + columns as f64 / 2.0 * variance.ln()
}

/// Greedy k-means++: the best of a few rows, each drawn in proportion to its squared distance.
fn next_centre(points: ArrayView2<f64>, distances: &[f64], rng: &mut ChaCha8Rng) -> Array1<f64> {
    let total: f64 = distances.iter().sum();
    let mut tried = |_| {
        let mut left = rng.random::<f64>() * total;
        let passes = |distance: &f64| {
            left -= distance;
            left < 0.0
        };
        let row = distances.iter().position(passes).unwrap_or(0);
        let from_row = squared_distances(points, points.column(row));
        let remaining: f64 = from_row.iter().zip(distances).map(|(new, old)| new.min(*old)).sum();
        (remaining as f32, row)
    };
    let best = (0..TRIES).map(&mut tried).min_by(|a, b| a.0.total_cmp(&b.0));
    points.column(best.map_or(0, |(_, row)| row)).to_owned()
}

fn move_to_means(points: ArrayView2<f64>, own: &[usize], centres: &mut [Array1<f64>]) {
    let (mut sums, mut sizes) =
        (Array2::zeros((centres.len(), points.nrows())), [0.0; MOST_CLUSTERS]);
    for (column, values) in points.rows().into_iter().enumerate() {
        values.iter().zip(own).for_each(|(value, &cluster)| sums[(cluster, column)] += value);
    }
    own.iter().for_each(|&cluster| sizes[cluster] += 1.0);
    for ((centre, sums), size) in centres.iter_mut().zip(sums.rows()).zip(sizes) {
        if size > 0.0 {
            centre.zip_mut_with(&sums, |own, sum: &f64| *own = sum / size);
        }
    }
}

/// Each point's nearest centre, and its squared distance from it. A tie goes to the earlier centre.
fn nearest(points: ArrayView2<f64>, centres: &[Array1<f64>]) -> (Vec<usize>, Vec<f64>) {
    const TIED: f64 = 1e-9;
    let (mut own, mut least) = (vec![0; points.ncols()], vec![f64::INFINITY; points.ncols()]);
    for (cluster, centre) in centres.iter().enumerate() {
        for ((own, least), distance) in
            own.iter_mut().zip(&mut least).zip(squared_distances(points, centre.view()))
        {
            let is_nearer = distance + TIED < *least;
            (*own, *least) = if is_nearer { (cluster, distance) } else { (*own, *least) };
        }
    }
    (own, least)
}

fn squared_distances(points: ArrayView2<f64>, from: ArrayView1<f64>) -> Vec<f64> {
    let mut distances = vec![0.0; points.ncols()];
    for (values, from) in points.rows().into_iter().zip(from) {
        let values = values.to_slice().expect("rows are contiguous");
        distances.iter_mut().zip(values).for_each(|(sum, value)| *sum += (value - from).powi(2));
    }
    distances
}
