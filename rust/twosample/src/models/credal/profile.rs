//! The profile test, which uses every row both to fit the weights and to test them.
//!
//! At the true weights the unbiased MMD² between the mixtures is a degenerate U-statistic, whose
//! law the wild bootstrap finds. The fitted weights can only score lower, so no split is needed.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, aview_mut1};

use super::alignment::closest;
use super::search::{Landscape, Surface};
use super::{Question, Roster, SourceKernels};
use crate::design::{Count, Resampler, Rule, random_signs};
use crate::driver::drive;
use crate::engine::{Fluctuations, STATISTICS, Scores, Sources};
use crate::error::{LimitError, ensure};
use crate::exec::{Run, memory};
use crate::kernels::check_finite;
use crate::members::{Bounded, Family, Member, Statistic, family};
use crate::tuning::profile::{TAIL_RATE, TRIED_VERTICES};
use crate::{Result, Scaling, TestResult, limits};

const PRODUCTS: &str = "the products of the sources";
/// The rounding error of a statistic, as a share of the largest product.
const ROUNDING: f64 = 1e-13;
/// The least scale of a kernel, so that one whose products are all 0 can be divided by it.
const LEAST_SCALE: f64 = 1e-100;
/// Processor cycles to sum and rank one resampled statistic.
const CYCLES_PER_SCORE: usize = 40;

/// All that the test needs of the rows, for any question about these sources.
pub(super) struct ProfileTest<'a> {
    sources: &'a SourceKernels,
    count: Count,
    kernels: Vec<Summary>,
}

/// What one kernel says of the sources.
struct Summary {
    /// Their inner products, without and with each row's pairing with itself.
    unbiased: Array2<f64>,
    plug_in: Array2<f64>,
    noise: Fluctuations,
    /// The largest product, which sets the rounding error of a statistic.
    scale: f64,
}

/// Refuses a bootstrap that is too large, before any work is done.
pub(super) fn count(roster: &Roster, kernels: usize, rule: Rule) -> Result<Count> {
    let (count, sources) =
        (rule.count_drawn("the profile test", roster.rows(), kernels)?, roster.spans.len());
    ensure!(
        Sources::pair(0, sources) * kernels * count.resamples <= 2 * limits::STATISTICS,
        LimitError::ProfileSums {
            sources,
            kernels,
            resamples: count.resamples - 1,
            limit: 2 * limits::STATISTICS
        }
    );
    Ok(count)
}

impl<'a> ProfileTest<'a> {
    pub fn new(sources: &'a SourceKernels, count: Count, run: Run) -> Result<Self> {
        let (gathered, points) = Sources::gather(&sources.points, &sources.rows, run)?;
        let pairwise = sources.pairwise(&Arc::new(points), run)?;
        let pairwise: Vec<_> = pairwise.iter().collect();
        let margins = gathered.margins(&pairwise, run.part(0.1))?;
        let signs = random_signs(gathered.rows(), count.resamples, run)?;
        let noise = gathered.fluctuations(&pairwise, &margins, &signs, run.part(0.9))?;
        let mut kernels = Vec::new();
        for ((margins, noise), member) in margins.iter().zip(noise).zip(&sources.members) {
            memory::reserve::<f64>(PRODUCTS, 2 * sources.rows.len().pow(2), run)?;
            let (unbiased, plug_in) =
                (gathered.products(margins, true), gathered.products(margins, false));
            check_finite(&member.kernel, &[unbiased.sum(), plug_in.sum(), noise.variances.sum()])?;
            let scale =
                unbiased.fold(LEAST_SCALE, |largest: f64, product| largest.max(product.abs()));
            kernels.push(Summary { unbiased, plug_in, noise, scale });
        }
        Ok(Self { sources, count, kernels })
    }

    pub fn test(&self, question: &Question, alpha: f64, run: Run) -> Result<TestResult> {
        let entries = self.kernels.len() * question.sources.len().pow(2);
        memory::reserve::<f64>(PRODUCTS, 2 * entries, run)?;
        let landscape = self.landscape(question);
        let fitted = landscape.minimise(self.alignments(question, run)?, run)?;

        // The bootstrap's law is right at the true weights. If those are a vertex, the minimum may
        // lie off it and have a narrower law, so the best vertices have a say too.
        let mut candidates = vec![fitted.clone()];
        candidates.extend(landscape.vertices(TRIED_VERTICES, run)?);
        let bootstraps = self.bootstraps(question, &candidates);
        let nulls: Vec<_> = bootstraps.iter().map(|null| null as &dyn Resampler<Trial>).collect();

        let statistic = Box::new(Asked { test: self, question });
        let mut members = Family::published(statistic, self.sources.weights.clone());
        if let Some(pvalue) = self.sources.categories.pvalue(question, run)? {
            let member = Member::named("Categories", "one category", Scaling::Ranks);
            let own = Box::new(OfCategories(Bounded::new(member, pvalue), self.count));
            members.add(own, family::CATEGORY_SHARE);
        }
        drive(&members, &nulls, self.sources.subject(question, &fitted.to_vec()), alpha, run)
    }

    /// For each kernel, the weights at which its plug-in MMD² is least. That problem is convex.
    fn alignments(&self, question: &Question, run: Run) -> Result<Vec<Array1<f64>>> {
        let mut alignments = Vec::new();
        for kernel in &self.kernels {
            run.check()?;
            let found = closest(question.among(&kernel.plug_in).view(), question.count_a);
            alignments.push([found.weights_a, found.weights_b].concat().into());
        }
        Ok(alignments)
    }

    /// The distinct nulls at the candidate weights, with their own noise and with it exchanged.
    fn bootstraps(&self, question: &Question, candidates: &[Array1<f64>]) -> Vec<Bootstrap<'_>> {
        let mut bootstraps = Vec::<Bootstrap>::new();
        for weights in candidates {
            for noise in [weights.clone(), self.exchanged(question, weights)] {
                let trial = Trial { weights: weights.clone(), noise };
                if bootstraps.iter().all(|earlier| earlier.trial != trial) {
                    bootstraps.push(Bootstrap { test: self, trial });
                }
            }
        }
        bootstraps
    }

    pub(super) fn landscape(&self, question: &Question) -> Landscape {
        let signs = question.signs();
        let surface = |(kernel, weight): (&Summary, &f64)| Surface {
            products: question.among(&kernel.unbiased) * &signs * signs.view().insert_axis(Axis(1))
                / kernel.scale,
            variances: question.among(&kernel.noise.variances) / kernel.scale / kernel.scale,
            floor: ROUNDING,
            bonus: weight.ln() / TAIL_RATE,
        };
        let surfaces = self.kernels.iter().zip(&self.sources.weights).map(surface).collect();
        Landscape { surfaces, count_a: question.count_a }
    }

    /// Weights that give each row the noise it would have, could it have fallen on the other side.
    ///
    /// A small source that happens to lack a rare cluster understates its own noise. The other
    /// side's rows show that cluster, and here they carry the small source's noise, as they would
    /// under permutation. With one source of equal size on each side, nothing changes.
    fn exchanged(&self, question: &Question, weights: &Array1<f64>) -> Array1<f64> {
        let size = |k: usize| self.sources.rows[question.sources[k]].len() as f64;
        let noise = |side: Range<usize>| side.map(|k| weights[k].powi(2) / size(k)).sum::<f64>();
        let noise_a = noise(0..question.count_a);
        let noise_b = noise(question.count_a..weights.len());
        Array1::from_shape_fn(weights.len(), |k| {
            let other_side = if k < question.count_a { noise_b } else { noise_a };
            (weights[k] * size(k) * other_side).sqrt()
        })
    }

    /// The statistics at the weights of a trial, and their bootstrap.
    fn table(
        &self,
        question: &Question,
        Trial { weights, noise }: &Trial,
        run: Run,
    ) -> Result<Vec<Scores>> {
        let (weights, noise) = (weights * question.signs(), noise * question.signs());
        let scores = |kernel: &Summary| {
            let mut values = memory::zeros(STATISTICS, kernel.noise.forms.ncols(), run)?;
            let used = || question.sources.iter().zip(&noise).filter(|&(_, &weight)| weight != 0.0);
            for (&s, first) in used() {
                for (&t, second) in used().filter(|&(&t, _)| s <= t) {
                    let copies = if s == t { 1.0 } else { 2.0 };
                    let resampled = kernel.noise.forms.row(Sources::pair(s, t));
                    aview_mut1(&mut values).scaled_add(copies * first * second, &resampled);
                }
            }
            // The first resample is the observed statistic.
            values[0] = question.among(&kernel.unbiased).dot(&weights).dot(&weights);
            Ok(Scores::exact(values, ROUNDING * kernel.scale))
        };
        self.kernels.iter().map(scores).collect()
    }
}

/// One question, as the driver scores it.
struct Asked<'a> {
    test: &'a ProfileTest<'a>,
    question: &'a Question<'a>,
}

impl Statistic<Trial> for Asked<'_> {
    fn members(&self) -> &[Member] {
        &self.test.sources.members
    }

    fn score(&self, trial: &Trial, run: Run) -> Result<Vec<Scores>> {
        self.test.table(self.question, trial, run)
    }
}

/// One null: the weights at which the mixtures are compared, and those that scale the sources' noise
/// in the bootstrap. The signs were drawn once for all of them.
#[derive(Clone, PartialEq)]
struct Trial {
    weights: Array1<f64>,
    noise: Array1<f64>,
}

struct Bootstrap<'a> {
    test: &'a ProfileTest<'a>,
    trial: Trial,
}

impl Resampler<Trial> for Bootstrap<'_> {
    fn count(&self) -> Count {
        self.test.count
    }

    fn marks(&self, _: Range<usize>, _: Run) -> Result<Trial> {
        Ok(self.trial.clone())
    }

    fn serial_cycles(&self) -> f64 {
        (self.test.kernels.len() * self.test.count.resamples * CYCLES_PER_SCORE) as f64
    }
}

/// The test of categories, which is the same at any weights.
struct OfCategories(Bounded, Count);

impl Statistic<Trial> for OfCategories {
    fn members(&self) -> &[Member] {
        <Bounded as Statistic>::members(&self.0)
    }

    fn score(&self, _: &Trial, run: Run) -> Result<Vec<Scores>> {
        self.0.scores(self.1.resamples, run)
    }
}
