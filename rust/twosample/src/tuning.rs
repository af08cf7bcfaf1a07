//! The constants that bear on a test's power, or on a level that is only approximate.
//!
//! Each group names the section of `benches/calibration.py` that measures what it affects. The
//! default members and their weights are in `members/family.rs`. Constants that concern only cost
//! or rounding stand beside their code.

/// The range of a grid of bandwidths. Judged by the section `two_samples`.
///
/// A wider range sees changes at more scales, but leaves larger steps between the bandwidths.
pub(crate) mod grid {
    /// The quantiles of the positive distances from which the two ends start.
    pub const LOW_QUANTILE: f64 = 0.01;
    pub const HIGH_QUANTILE: f64 = 0.95;

    /// With several columns, the low end is divided by one of these. In high dimension even the
    /// nearest rows are far apart, and a narrower kernel still sees them.
    pub const NARROWING_IN_TWO_COLUMNS: f64 = 2.5;
    pub const NARROWING_IN_MORE_COLUMNS: f64 = 3.0;
    pub const LAPLACE_NARROWING_IN_MORE_COLUMNS: f64 = 4.0;

    /// The high end is multiplied by this. Wider kernels favour shifts over local changes.
    pub const WIDENING: f64 = 1.25;

    /// The least ratio of the two ends, so that the kernels differ even if the distances hardly do.
    pub const LEAST_RATIO: f64 = 4.0;
}

/// The cells on which a column's own test is computed. Judged by the sections `two_samples`,
/// `columns_and_intervals` and, in a sketch, `sketch`.
///
/// More cells show finer changes, and each takes time and memory.
pub(crate) mod cells {
    /// The most cells into which numbers are cut.
    pub const ORDERED_CELLS: usize = 16;

    /// The weight of the cell of missing numbers, beside about 1 for the ordered cells together. It
    /// trades power against a change in how many are missing for power against one in the values.
    pub const MISSING_CELL_WEIGHT: f64 = 0.5;

    /// The most cells of categories that become features. The commonest are kept.
    pub const MOST_CATEGORY_FEATURES: usize = 256;

    /// In a sketch, the columns of categories divide this many cells between them. Beyond those,
    /// categories share a cell.
    pub const CATEGORY_CELLS: usize = 8192;

    /// But however many such columns there are, each may have this many.
    pub const LEAST_CATEGORY_CELLS: usize = 64;

    /// Rare categories get one cell for this many of the fitted rows. In a single cell, they would
    /// hide a category that fills a side which is too small to show in a pilot.
    pub const RARE_ROWS_PER_CELL: usize = 16;
}

/// The sketch. None of these bears on its level, which the section `sketch` measures. No section
/// measures its power, but for the columns that it names in `columns_and_intervals`.
pub(crate) mod sketch {
    /// Rows to which the encoding and the kernels are fitted. More would hardly change them.
    pub const PILOT_ROWS: usize = 2048;

    /// Even steps of rank between the cuts of a column's cells. More steps follow the pilot's ranks
    /// more closely, and take longer to search for every value.
    pub const RANK_STEPS: usize = 48;

    /// The smaller side is dealt into at least this many blocks and fewer than twice as many, if it
    /// has the rows. More blocks come nearer to permuting the rows, and make a sketch larger.
    pub const BLOCKS: usize = 128;

    /// The larger side's blocks beyond this many would add no power.
    pub const MOST_BLOCKS: usize = 384;
}

/// The sketch's kernel Fisher discriminant.
pub(crate) mod discriminant {
    /// A feature is divided by its standard deviation if it has about this share of all the
    /// features' variance, or more. A smaller ridge brings out weaker features, and their noise.
    pub const RIDGE: f64 = 0.002;

    /// The ridge where the features hardly vary at all.
    pub const LEAST_RIDGE: f64 = 1e-8;
}

/// The features of a regression's smoother and kernels. Judged by the section `curves`.
///
/// A richer dictionary follows more curves, on which the wild bootstrap's level depends. Its cost
/// grows with the square of the number of features.
pub(crate) mod dictionary {
    use std::ops::RangeInclusive;

    /// Up to this many inputs, each has its square as a feature.
    pub const MOST_SQUARED_INPUTS: usize = 64;

    /// With so many inputs, each has cosine waves of its own.
    pub const INPUTS_WITH_WAVES: RangeInclusive<usize> = 2..=32;

    /// The inputs divide this many waves between them, within the bounds for each that follow.
    pub const WAVES: usize = 64;
    pub const LEAST_WAVES_PER_INPUT: usize = 3;
    pub const MOST_WAVES_PER_INPUT: usize = 8;

    /// The waves that are also summed over the inputs, for curves in which the inputs act alike.
    pub const SUMMED_WAVES: usize = 6;

    /// The bandwidths of the Gaussian blocks, as shares of the typical distance between rows. A
    /// narrow kernel follows sharper bends, but with several inputs it finds few rows within reach.
    pub const BANDWIDTHS_FOR_ONE_INPUT: &[f64] = &[0.05, 0.2, 1.0];
    pub const BANDWIDTHS_FOR_TWO_INPUTS: &[f64] = &[0.1, 0.3, 1.0];
    pub const BANDWIDTHS_FOR_MORE_INPUTS: &[f64] = &[0.3, 1.0];

    /// A Gaussian block may have one feature for so many rows, within the bounds that follow.
    pub const ROWS_PER_GAUSSIAN_FEATURE: usize = 2;
    pub const LEAST_GAUSSIAN_FEATURES: usize = 8;
    pub const MOST_GAUSSIAN_FEATURES: usize = 96;

    /// The most 0/1 inputs that a column of categories is spread into. Each costs the smoother as
    /// much as a column of numbers does.
    pub const MOST_INDICATORS: usize = 24;

    /// The most features that stand for one default kernel of the test itself. More of them
    /// approximate a narrow kernel better, and every resample pays for each.
    pub const KERNEL_FEATURES: usize = 128;
}

/// The search for what a regression's smoother missed. Judged by the section `curves`.
pub(crate) mod missed {
    /// A strong term hides weaker ones, so the search is repeated while it finds any, up to so many
    /// times. Each that finds something costs another fit.
    pub const SEARCHES: usize = 3;

    /// A bound on the chance that one kind of search finds a term in pure noise. Such a term costs
    /// little power, but it does cost a fit.
    pub const FALSE_FINDS: f64 = 0.05;

    /// Up to this many inputs are scanned for jumps, cycles and levels. With more, the scans would
    /// take longer than the fit.
    pub const MOST_SCANNED_INPUTS: usize = 64;

    /// A jump has at least this many rows on each side. With fewer, it would only fit an outlier.
    pub const LEAST_ROWS_BESIDE_JUMP: usize = 5;

    /// Over an input's range, about as many cycles are tried as there are rows, within these bounds.
    /// They are powers of two. The most is enough for a daily cycle over twenty years.
    pub const LEAST_CYCLES: usize = 128;
    pub const MOST_CYCLES: usize = 8192;

    /// The harmonics that shape a cycle. Six can give any level to each of twelve months.
    pub const HARMONICS: usize = 6;

    /// Up to this many inputs are scanned in pairs, which takes about as long as a fit.
    pub const MOST_MULTIPLIED_INPUTS: usize = 256;

    /// The most products that one search adds: all those of twelve inputs.
    pub const MOST_PRODUCTS: usize = 66;

    /// Weak products count together if the sum of their squared scores is this many standard
    /// deviations above its mean.
    pub const JOINT_SCORE: f64 = 4.0;
}

/// The unshrunk levels of a regression's strata, categories and repeated inputs. Judged by the
/// sections `curves` and `dependent_rows`.
pub(crate) mod levels {
    /// The standard score from which a lone candidate gets levels. It rises with their number. It is
    /// low, since needless levels only cost power, while missing ones cause false alarms.
    pub const LEAST_SCORE: f64 = 1.5;

    /// The sides are mixed in the cells if they meet there at least this share as often as they
    /// would at random. Sides with unrelated random mixes of the cells still reach two thirds.
    pub const LEAST_MIXING: f64 = 0.5;

    /// The rows in a cell of nearest neighbours: when it is scored, and when it gets a level. Larger
    /// cells give more evidence of a rough curve, and smaller ones leave less of it.
    pub const SCORED_NEIGHBOURS: usize = 4;
    pub const LEVELLED_NEIGHBOURS: usize = 2;

    /// The most factors that get levels, each with any number of cells. Every resample pays for each.
    pub const MOST_FACTORS: usize = 6;

    /// The turns that each of several factors takes. Each leaves less of the levels where the
    /// factors are related, and every resample pays for it.
    pub const SWEEPS: usize = 6;
}

/// The fitting of the smoother's penalties. Judged by the section `curves`.
pub(crate) mod penalties {
    /// Rounds of fixed-point updates. Each comes nearer to the best penalties, and costs one fit.
    pub const UPDATES: usize = 12;

    /// The rounds that follow a change of the weights or the features. They start from the earlier
    /// penalties, which are nearly right.
    pub const FURTHER_UPDATES: usize = 4;

    /// A block is dropped once its prior variance, summed over the observations, is no more than
    /// this share of the noise's. That makes later fits cheaper, but the block cannot come back.
    pub const NEGLIGIBLE_VARIANCE: f64 = 1e-3;
}

/// The wild bootstrap for regression, whose level is approximate. Judged by the section `curves`.
pub(crate) mod wild {
    /// The inputs tell the sides apart if they leave less than this share of the label's variance
    /// unexplained. Few rows can be told apart by chance, so the second share is for rows left out.
    pub const UNEXPLAINED: f64 = 0.8;
    pub const UNEXPLAINED_LEFT_OUT: f64 = 0.9;

    /// Chance seldom explains more than about this many rows' worth of the labels left out. Among
    /// few rows, that is the stricter condition.
    pub const CHANCE_ROWS: f64 = 6.0;

    /// A side that looks noiseless may only have been lucky, so its noise is at least this share of
    /// the pooled noise.
    pub const LEAST_NOISE: f64 = 0.1;

    /// A residual is scaled up for what the smoother took of its variance, but as if this much were
    /// left at the least. Else a row that the curve passes through would swamp the rest.
    pub const LEAST_VARIANCE_LEFT: f64 = 0.1;

    /// The errors grow by this multiple of the squared skewness of the marks' sum. The square spares
    /// symmetric noise its chance skewness. At 0.2, where false alarms set in, this is about twice
    /// Johnson's correction of the t test, since the samples at fault understate their skew.
    pub const SKEW_ALLOWANCE: f64 = 7.0;

    /// But by no more than this factor, or one outlier would hide any difference.
    pub const MOST_SKEW_ALLOWANCE: f64 = 2.0;
}

/// The profile test for credal sets, whose level is approximate. Judged by the section
/// `credal_sets`.
pub(crate) mod profile {
    /// The tail of a standardised statistic falls about as `exp(-TAIL_RATE * score)`, which says
    /// what a prior weight is worth in units of score.
    pub const TAIL_RATE: f64 = 1.4;

    /// How many of the best vertices are tried beside the fitted weights. The largest p-value
    /// stands, so each one more guards the level at some cost in power.
    pub const TRIED_VERTICES: usize = 2;

    /// The search for the weights starts from this many of the best vertices, among other points,
    /// and refines so many of its results. More take longer, but a poor minimum would be a false
    /// rejection.
    pub const STARTING_VERTICES: usize = 6;
    pub const REFINED_POINTS: usize = 2;

    /// The sharpness of the soft maximum in the first descent, and in those that refine it. A blunt
    /// one is easier to descend, and a sharp one is nearer to the true maximum.
    pub const ROUGH_SHARPNESS: f64 = 8.0;
    pub const REFINING_SHARPNESSES: [f64; 2] = [64.0, 512.0];
}

/// The parts into which [`mmd`](crate::mmd) deals large samples. They trade its standard error for
/// time. The section `columns_and_intervals` measures its coverage, but only on smaller samples.
pub(crate) mod mmd {
    /// Up to this many rows a side, every pair is used. Beyond it, time is linear in the rows.
    pub const ALL_PAIRS: usize = 10_000;

    /// Beyond that, the least number of rows that a part takes from a side that has so many.
    pub const LEAST_PART_ROWS: usize = 512;
}
