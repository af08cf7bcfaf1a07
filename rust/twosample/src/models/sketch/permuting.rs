//! The test on a finished sketch: the blocks are the units, and their sums the features.

use ndarray::{Array1, Array2, Axis, s};

use super::SketchPlan;
use crate::engine::{Dense, Evaluator, Pooling};
use crate::error::ensure;
use crate::kernels::Member;
use crate::marks::permutation;
use crate::pool::Term;
use crate::result::{Design, Model};
use crate::run::Run;
use crate::{Hypothesis, Kernel, Method, Result, Scaling, TestResult};

pub(super) const KERNELS: usize = 10;

pub(super) fn test(plan: &SketchPlan, sums: &Array2<f64>, run: Run) -> Result<TestResult> {
    let SketchPlan { features, dealing, schema } = plan;
    ensure!(sums.dim() == plan.shape(), InvalidData, "the sketch comes from another plan");
    ensure!(
        sums.column(sums.ncols() - 1)
            .iter()
            .copied()
            .eq(dealing.slot_sizes().into_iter().map(|size| size as f64)),
        InvalidData,
        "the sketch must hold every row of both sides exactly once"
    );

    // The gap between the sides' means is the mean of these rows over the smaller side's blocks.
    let [own, others] = dealing.blocks;
    let [fewer, more] =
        [dealing.smaller, 1 - dealing.smaller].map(|side| dealing.sizes[side] as f64);
    let totals = sums.sum_axis(Axis(0));
    let means = (&sums.slice(s![..own + others, ..]) * own as f64 + sums.row(own + others)) / fewer;
    let gaps = (means - &totals / (fewer + more)) * ((fewer + more) / more);

    let (mut members, mut offsets, mut spans) =
        (Vec::new(), Vec::new(), features.spans().into_iter());
    let emphasis = if features.scales.len() > 2 { 2.0 } else { 1.0 };
    for view in &features.views {
        for ((kernel, whitening), span) in
            view.kernels.iter().zip(view.whitening(run)?).zip(&mut spans)
        {
            let blocks = gaps.slice(s![.., span]).dot(&whitening);
            // Leaving out each block's product with itself removes this much more than the bias.
            offsets.push(blocks.var_axis(Axis(0), 1.0).sum() / own as f64 * fewer / (fewer + more));
            let weight = if Some(kernel) == view.kernels.last() { emphasis } else { 1.0 };
            members.push(Member {
                kernel: kernel.clone(),
                scaling: view.scaling,
                weight,
                evaluator: Evaluator::Dense(Dense::stored(blocks)),
            });
        }
    }
    let observed: Array1<f64> = gaps.slice(s![..own, ..]).sum_axis(Axis(0)) / own as f64;
    let of_column = |(scale, span): (&super::scales::Scale, std::ops::Range<usize>)| {
        let terms =
            scale.terms(totals.slice(s![span.clone()]).iter().map(|&size| size as usize).collect());
        let blocks = Term::features(gaps.slice(s![.., span.clone()]).to_owned(), terms.into_iter());
        (blocks, scale.effect(&observed.slice(s![span]).to_vec()))
    };
    let (mut radius, effects): (Vec<_>, Vec<_>) =
        [&features.radius].into_iter().chain(&features.scales).zip(spans).map(of_column).unzip();
    let columns = radius.split_off(1);
    for (kernel, weight, columns) in
        [(Kernel::Radius, 1.0, radius), (Kernel::WorstColumn, 2.0 * emphasis, columns)]
    {
        members.push(Member {
            kernel,
            scaling: Scaling::Ranks,
            weight,
            evaluator: Evaluator::ColumnFeatures(columns),
        });
    }
    let total: f64 = members.iter().map(|member| member.weight).sum();
    members.iter_mut().for_each(|member| member.weight /= total);

    let mut marks = permutation::marks(dealing.blocks, KERNELS, run)?;
    (marks.values, marks.offset) = ([0.0, 1.0 / own as f64], 0.0);
    let (mut table, mut decision) =
        crate::models::decided(&members, &Pooling::default(), &marks, run)?;
    for ((forms, verdict), offset) in table.iter_mut().zip(&mut decision.kernels).zip(offsets) {
        forms
            .values
            .iter_mut()
            .chain([&mut verdict.critical_value])
            .for_each(|value| *value += offset);
    }
    let design = Design::new(Model::Samples, dealing.sizes, (Hypothesis::Equality, Method::Sketch));
    Ok(TestResult::new(design, &members, table, &decision, marks.enumerated, run)
        .with_columns(schema, &effects[1..]))
}
