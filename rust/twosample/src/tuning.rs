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

    /// So many of the commonest categories enter a column's effect as they stand, so that it is the
    /// plain distance for a column of few. Between like sides of `n` rows each, chance gives that
    /// many an effect of at most about `1.5 / √n`, near the `1.2 / √n` of a column of numbers.
    pub const FACE_VALUE_CATEGORIES: usize = 8;

    /// In a sketch, the columns of categories divide this many cells between them. Beyond those,
    /// categories share a cell.
    pub const CATEGORY_CELLS: usize = 8192;

    /// But however many such columns there are, each may have this many.
    pub const LEAST_CATEGORY_CELLS: usize = 64;

    /// Rare categories get one cell for this many of the fitted rows. In a single cell, they would
    /// hide a category that fills a side which is too small to show in a pilot.
    pub const RARE_ROWS_PER_CELL: usize = 16;
}

/// The default family's harmonic mean, and its stages. Judged by the sections `two_samples` and
/// `real_tables`. None of these bears on the level.
pub(crate) mod harmonic {
    /// So many of a member's highest scores are rated by a tail that is fitted down to the second
    /// rank. More follow the tail's shape less well, and fewer make it noisier.
    pub const EXTRAPOLATED: usize = 12;
    pub const FITTED: usize = 96;

    /// The most by which that tail may make a score rarer than its rank does. It keeps a member
    /// with a long tail from using up the level.
    pub const MOST_GAIN: f64 = 8.0;
    pub const MOST_GAIN_OF_FIRST: f64 = 1e4;

    /// The share of the level that goes to the p-values with no floor, where the test may stop on them.
    pub const BOUNDS_SHARE: f64 = 0.01;

    /// The resamples of the first stage, the observed one included, and the growth to each next.
    pub const FIRST_STAGE: usize = 512;
    pub const STAGE_GROWTH: usize = 8;

    /// A test stops with no finding if this many resamples reach the observed one, and its p-value
    /// is this many times `alpha`. A later stage would then hardly ever reject.
    pub const PLAINLY_REACHED: f64 = 75.0;
    pub const PLAINLY_ABOVE: f64 = 3.0;
    /// One of many tests needs fewer, as such a p-value is far above its share of the level.
    pub const PLAINLY_REACHED_AMONG_MANY: f64 = 30.0;
}

/// The normal scores and flags of the columns, and the model of how they go together. Judged by the
/// sections `real_tables` and `benchmarks`.
pub(crate) mod scores {
    /// A category has a flag if so many rows have it and so many lack it, and it is among so many
    /// of the commonest. Each flag costs as much time as a column.
    pub const LEAST_FLAGGED: usize = 10;
    pub const MOST_FLAGS: usize = 96;

    /// Each column is regressed on the others up to so many columns, and with so many rows for each.
    pub const MOST_REGRESSORS: usize = 256;
    pub const ROWS_PER_REGRESSOR: usize = 4;

    /// A smaller ridge sees finer breaks of a close relation, and more of its rounding.
    pub const RIDGE: f64 = 0.003;

    /// With more columns, only so many common factors are taken out.
    pub const FACTORS: usize = 8;
}

/// The scans of sets. Judged by the section `real_tables`.
pub(crate) mod sets {
    use std::ops::RangeInclusive;

    /// A set is scanned if it can be this rare. A sketch has no resamples to tell it which sets are
    /// too small to matter, and pays in full for each.
    pub const RAREST_CHANCE: f64 = 5e-3;
    pub const RAREST_CHANCE_IN_SKETCH: f64 = 5e-4;

    /// A column has a grid if this share of its numbers lie on it.
    pub const ON_GRID: f64 = 0.9;

    /// In a sketch, the cells that values are hashed to: in all, and for one column. With fewer, a
    /// fill value shares its cell with more rows. Each takes 16 bytes.
    pub const HASHED_CELLS: usize = 1 << 19;
    pub const HASHED_CELLS_PER_COLUMN: RangeInclusive<usize> = 2048..=1 << 16;
}

/// The tails that are scanned. Judged by the section `real_tables`.
pub(crate) mod tails {
    /// A tail holds at most the first share of the rows, and the second sets the width of its cells.
    pub const ANCHOR_SHARE: f64 = 0.125;
    pub const SCALE_SHARE: f64 = 0.03;

    /// Each tail is this much longer than the last. A smaller step fits a fault better, and costs time.
    pub const GROWTH: f64 = 1.25;

    /// A cut's weight is about 0.3. It gains this times the square of the empty octaves beyond it,
    /// up to so many of them. Columns of counts have many narrow gaps, and wrong units a wide one.
    pub const GAP_WEIGHT: f64 = 3.0;
    pub const WIDE_GAP: f64 = 4.0;
}

/// The segments that are scanned. Judged by the section `real_tables`.
pub(crate) mod segments {
    /// The quantiles at which numbers are cut. The segments grow with the square of their number.
    pub const CUTS: [f64; 3] = [0.25, 0.5, 0.75];

    /// A condition holds for at least this share of the rows, and a column has at most so many
    /// categories that are conditions.
    pub const LEAST_SHARE: f64 = 0.05;
    pub const CATEGORIES: usize = 12;

    /// A segment with more of the rows than this shows in its columns by themselves.
    pub const LARGEST_SHARE: f64 = 0.35;

    /// With more columns, the pairs are too many for any one of them to stand out.
    pub const MOST_COLUMNS: usize = 48;
}

/// The balls of nearest rows. Judged by the sections `real_tables` and `benchmarks`.
pub(crate) mod balls {
    /// The rows in a ball. Larger clusters show in the kernels.
    pub const SIZES: [usize; 4] = [8, 16, 32, 64];

    /// At most so many rows are centres, which keeps the time linear.
    pub const CENTRES: usize = 2048;

    /// Up to this many columns, no row is a hub.
    pub const FEW_COLUMNS: usize = 16;

    /// A row's handicap is this share of its mean squared distance to so many neighbours, among so
    /// many rows.
    pub const HUB_SHARE: f32 = 0.75;
    pub const HUB_NEIGHBOURS: usize = 4;
    pub const HUB_ROWS: usize = 384;
}

/// The pairs of columns whose dependence is compared. Judged by the section `benchmarks`.
pub(crate) mod dependence {
    /// The pairs that are kept, or one for each column if that is more. Each costs two features.
    pub const PAIRS: usize = 256;

    /// The rows on which the pooled correlations are measured, and the most columns for which they are.
    pub const CORRELATED_ROWS: usize = 256;
    pub const MOST_COLUMNS: usize = 2048;
}

/// The clusters whose shapes are compared. Judged by the section `benchmarks`.
pub(crate) mod clusters {
    /// In more columns, or with more or smaller clusters, the moments are too many to pay.
    pub const MOST_COLUMNS: usize = 6;
    pub const MOST_CLUSTERS: usize = 16;
    pub const ROWS_PER_CLUSTER: usize = 16;

    /// The nats for each row that clusters must save. Cutting up one round or flat cloud saves none.
    pub const LEAST_GAIN: f64 = 0.3;

    /// The rows that k-means is fitted to, the rows tried for each new centre, and the steps after it.
    pub const FITTED_ROWS: usize = 384;
    pub const TRIES: usize = 4;
    pub const STEPS: usize = 3;
}

/// The findings of samples. Judged by `benches/findings.py`. None of these bears on a test.
pub(crate) mod findings {
    use std::ops::RangeInclusive;

    /// More would hardly be read.
    pub const MOST: usize = 5;

    /// The sets that each member hands on. In a sketch, only one whose p-value is below the second does.
    pub const LEADS: usize = 12;
    pub const WORTH_A_LEAD: f64 = 0.5;

    /// Each kind of search has this share of the level. There are fewer than its inverse.
    pub const SEARCH_SHARE: f64 = 1.0 / 24.0;

    /// A candidate says the same as earlier findings if they leave less than this share of its evidence.
    /// One on many columns overlaps with any other, and needs the second.
    pub const LEAST_LEFT: f64 = 0.3;
    pub const LEAST_LEFT_OF_JOINT: f64 = 0.6;

    /// No more findings are about one column than this.
    pub const MOST_PER_COLUMN: usize = 2;

    /// The candidates of each kind that are made for columns, and for relations between them.
    pub const COLUMNS_TRIED: usize = 6;
    pub const RELATIONS_TRIED: usize = 4;

    /// A further column must multiply a relation's evidence by this much: while that is weak, and once
    /// it is plain. It has at most so many.
    pub const PARTNER_GAINS: [f64; 2] = [1.3, 2.5];
    pub const MOST_PARTNERS: usize = 3;

    /// The best candidates that are tried with one more condition, which holds for at least this
    /// share of the rows.
    pub const NARROWED: usize = 3;
    pub const LEAST_CONDITION: f64 = 0.01;

    /// Extremes are at most this share of a side, unless their median is so many times as far from
    /// that of the rest as the rest's quartiles are from each other.
    pub const MOST_EXTREME: f64 = 0.2;
    pub const FAR: f64 = 20.0;

    /// One side has at least so many times the other's share of extremes or of a cluster. Less is
    /// what a shift or a wider spread does to the tails.
    pub const LEAST_RATIO: f64 = 3.0;

    /// A cluster holds at most this share of a side. A shift is best cut where it holds half or more.
    pub const LARGEST_CLUSTER: f64 = 0.45;

    /// The share of the rows from which a direction is learned. The rest are counted.
    pub const LEARNING_SHARE: f64 = 1.0 / 3.0;

    /// A sketch's findings are refined on one in so many of a side's rows, within these bounds.
    pub const ROWS_PER_DRAWN: usize = 24;
    pub const DRAWN_ROWS: RangeInclusive<usize> = 2048..=1 << 16;

    /// The shares of the level in the bound on how much has moved. The sets of findings have the rest.
    pub const LINEAR_SHARE: f64 = 0.5;
    pub const ADDITIVE_SHARE: f64 = 0.15;
    pub const RADIAL_SHARE: f64 = 0.05;
}

/// A reference, and the ranking of a batch among its batches. Judged by `benches/production.py`.
pub(crate) mod batches {
    /// Without batches, a new batch meets so many of the reference's rows for each of its own, and at
    /// least the second. All the rest would narrow the standard errors by a twentieth.
    pub const ROWS_PER_NEW_ROW: usize = 10;
    pub const LEAST_COMPARED_ROWS: usize = 4096;

    /// The rows to which the sets are fitted.
    pub const FITTED_ROWS: usize = 8192;

    /// A new batch is cut down to this multiple of the upper quartile of the old ones' sizes.
    pub const LARGEST_RATIO: usize = 2;

    /// A batch with fewer rows than this says less of what is usual.
    pub const FULL_WEIGHT_ROWS: usize = 100;

    /// The degrees of freedom of a share that varies between batches far more than by chance. With
    /// fewer, storms drown fewer faults, and are themselves harder to see.
    pub const TAIL_FREEDOM: f64 = 12.0;

    /// A family is scaled so that this share of the batches exceed the first squared score in it. One in
    /// which they stay below the second gains no more.
    pub const OUTER_SHARE: f64 = 0.1;
    pub const USUAL_SQUARED_SCORE: f64 = 6.0;
    pub const LEAST_SQUARED_SCORE: f64 = 4.0;

    /// The sets from which findings are made, in all and of one column or pair, and the rows of each
    /// side on which they are refined.
    pub const LEADS: usize = 24;
    pub const LEADS_PER_FAMILY: usize = 2;
    pub const EXPLAINED_ROWS: usize = 2048;
}

/// The monitor, whose run length is approximate. Judged by `benches/production.py`.
pub(crate) mod monitor {
    /// A reference has at least so many rows. This share of them, up to so many, fixes the features,
    /// and up to so many others are replayed.
    pub const LEAST_ROWS: usize = 200;
    pub const FITTED_SHARE: f64 = 0.3;
    pub const FITTED_ROWS: usize = 4096;
    pub const HELD_OUT_ROWS: usize = 1 << 15;

    /// The thresholds aim at this multiple of the run length, to allow for their own error.
    pub const MARGIN: f64 = 1.25;

    /// The alarms that the replays should raise, the rows of one, and the most rows of all of them.
    pub const ALARMS: f64 = 240.0;
    pub const LONGEST_EPISODE: u64 = 4000;
    pub const MOST_REPLAYED: usize = 3_000_000;

    /// The share of the largest rows whose sizes a replay draws anew.
    pub const SMOOTHED_SHARE: f64 = 0.01;

    /// Up to this many numbers, the product of each two is watched.
    pub const MOST_PAIRED: usize = 32;

    /// The categories of a column that are watched, and the ratio of each tail to the last.
    pub const MOST_CATEGORIES: usize = 32;
    pub const TAIL_GROWTH: usize = 6;

    /// A set is watched for its odds rising by this factor, and its share to at least the second. One
    /// with at least the third share is also watched for its odds falling by that factor's square.
    pub const GAIN: f64 = 4.0;
    pub const LEAST_GAINED: f64 = 0.05;
    pub const LEAST_LOST: f64 = 0.03;

    /// No set is taken to be rarer than this, so that one row alone does not raise an alarm.
    pub const LEAST_CHANCE: f64 = 1e-3;

    /// The rows that are kept, to say when a change began and what it is.
    pub const RECENT_ROWS: usize = 256;
}

/// The bursts of a point process. Judged by the section `point_processes`.
pub(crate) mod bursts {
    /// The points in a burst, and how many of each size are tried.
    pub const SIZES: [usize; 9] = [4, 6, 9, 13, 19, 28, 42, 64, 128];
    pub const KEPT: usize = 16;

    /// A burst is compared with this many times its points on either side.
    pub const SURROUNDINGS: usize = 4;
}

/// The blocks of rows in time order, whose level is approximate. Judged by the section `series`.
///
/// Longer blocks and gaps hold the level under a longer memory, and leave fewer blocks to permute.
pub(crate) mod serial {
    /// The rows left out between two blocks, and the rows from the start of one block to the start
    /// of the next, as multiples of the series' memory.
    pub const GAP: f64 = 0.8;
    pub const SPAN: f64 = 5.0;

    /// A span is at least this multiple of the root of the rows, if that leaves so many blocks. It
    /// allows for a memory that is too faint to show, and costs independent rows little.
    pub const LEAST_SPAN: f64 = 0.9;
    pub const AMPLE_BLOCKS: f64 = 18.0;

    /// With fewer blocks on a side than this, a test can hardly reject.
    pub const FEWEST_BLOCKS: usize = 8;
    pub const FEWEST_PAIRS_OF_BLOCKS: usize = 10;

    /// But a span is never less than this multiple of the memory, even if the test then cannot reject.
    pub const SHORTEST_SPAN: f64 = 2.5;

    /// The stretches that it takes to measure their correlation.
    pub const FEWEST_STRETCHES: usize = 12;

    /// The standard errors that a correlation needs, if the one at half its length counts.
    pub const FURTHER_EVIDENCE: f64 = 1.0;

    /// The further standard errors that it needs, if the one at half its length shows nothing. One
    /// that counts by chance leaves few blocks.
    pub const LONE_DOUBT: f64 = 1.2;

    /// About so many rows for each of memory are worth one independent row. Where the sides differ
    /// in that by the second factor, it is more than the noise of the estimates.
    pub const ROWS_PER_MEMORY: f64 = 1.5;
    pub const UNLIKE_MEMORIES: f64 = 4.0;

    /// One side's memory counts up to this multiple of the other's, plus this share of its rows.
    pub const BEYOND_THE_OTHER: f64 = 4.0;
    pub const BEYOND_AS_SHARE: f64 = 0.06;

    /// A column that takes so many steps, all one way, is a clock or a counter.
    pub const CLOCK_STEPS: usize = 16;

    /// Keeps the memory of a trend finite.
    pub const HIGHEST_CORRELATION: f64 = 0.98;

    /// The commonest categories of a column that are followed one by one.
    pub const CATEGORIES: usize = 4;

    /// The summary points to `serial` if neighbours correlate by so much, and so many standard
    /// errors, among so many of a side's first rows and columns.
    pub const HINT_CORRELATION: f64 = 0.25;
    pub const HINT_EVIDENCE: f64 = 4.5;
    pub const HINT_ROWS: usize = 512;
    pub const HINT_COLUMNS: usize = 16;
}

/// A test that is not exact runs its guards only where a p-value is at most this, or `alpha`. A
/// guard can only raise it, and costs as much as the test.
pub(crate) const WORTH_GUARDING: f64 = 0.2;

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

/// The findings of regressions and point processes. Judged by the section
/// `regions_that_differ`.
pub(crate) mod regions {
    /// A reader takes in about this many.
    pub const MOST_FINDINGS: usize = 3;

    /// The searches, each of which sets one region aside. Some only find the fringe of an earlier
    /// one, so there are more than findings.
    pub const ROUNDS: usize = 5;

    /// Each search weighs this many ranges, and as many boxes, with care, since its guide ignores groups and trials.
    pub const PROPOSALS: usize = 6;

    /// A long range is placed to this fraction of its length. Finer steps add candidates that are
    /// nearly the same, and each costs time and some of the level.
    pub const STEPS_PER_RANGE: usize = 16;

    /// A rough range is placed to this fraction of its length. Such ranges have this share of the
    /// weight, and those that reach an end of the axis have this share of the rest and of that.
    /// The two shares cost a fine, closed range half of its weight.
    pub const ROUGH_STEPS: usize = 3;
    pub const ROUGH_WEIGHT: f64 = 1.0 / 3.0;
    pub const OPEN_ENDED_WEIGHT: f64 = 0.25;

    /// The weight of "everywhere". It is one candidate, so it needs less than all the others.
    pub const OVERALL_WEIGHT: f64 = 1.0 / 3.0;

    /// Regions that reach `alpha` compete by their score less this share of their cost. Bonferroni's
    /// whole cost counts overlapping ranges as apart, and would often prefer a vague "everywhere".
    pub const COST_IN_CHOICE: f64 = 0.6;

    /// Fewer points cannot stand out among the ranges of their size, unless the exposures are far
    /// apart.
    pub const LEAST_POINTS: usize = 4;

    /// A box restricts at most this many axes, which is all that a sentence can hold.
    pub const BOX_SIDES: usize = 3;

    /// They are chosen among the axes that look best alone, so that many axes cost little time.
    pub const BOX_AXES: usize = 4;

    /// Boxes grow from this many of the best ranges, and from both halves of this many axes.
    pub const BOX_STARTS: usize = 3;
    pub const SPLIT_AXES: usize = 2;

    /// This many of those boxes have each side placed again, given the others. To do so for all
    /// takes half as long again.
    pub const BOXES_REFINED: usize = 2;

    /// Events are called a burst if they are this many times as dense as their side's average. A
    /// daily peak is seldom above half of that.
    pub const BURST_DENSITY: f64 = 8.0;

    /// A range of an input has at least this many rows, and this share of them. A narrower one would
    /// be about a few outliers, and not about the curve.
    pub const LEAST_CURVE_ROWS: usize = 6;
    pub const NARROWEST_CURVE_SHARE: f64 = 0.005;

    /// Curves are compared only where each side has this many rows. One would show no noise.
    pub const LEAST_ROWS_OF_A_SIDE: usize = 2;
}

/// The profile test for credal sets, whose level is approximate. Judged by the section
/// `credal_sets`.
pub(crate) mod profile {
    /// The tail of a standardised statistic falls about as `exp(-TAIL_RATE * score)`, which says
    /// what a prior weight is worth in units of score.
    pub const TAIL_RATE: f64 = 1.4;

    /// A category with fewer rows than this, in all the sources together, can show nothing.
    pub const LEAST_CATEGORY: usize = 7;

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

/// Many samples at once. `benches/many.py` judges them.
pub(crate) mod many {
    /// The share of the joint test's level that goes to the samples' own tests, which see one odd
    /// sample best; and that share where the joint test sees only a part of the data.
    pub const PARTS_SHARE: f64 = 0.25;
    pub const PARTS_SHARE_IF_PARTIAL: f64 = 0.5;

    /// The default joint test sees about so many independent rows, and from each sample a number
    /// within these bounds. A control, which serves every sample, keeps more.
    pub const JOINT_ROWS: usize = 60_000;
    pub const ROWS_OF_A_SAMPLE: (usize, usize) = (250, 5_000);
    pub const ROWS_OF_A_CONTROL: usize = 10_000;

    /// Under the caller's kernels, the most samples × pooled rows², which takes some seconds. There
    /// is no joint test if that leaves a sample fewer rows than the second number.
    pub const JOINT_PAIRS: f64 = 5e8;
    pub const LEAST_JOINT_ROWS: usize = 10;

    /// Each two of so many scores are multiplied, while all the products are no more cells than this.
    pub const MOST_PAIRED: usize = 64;
    pub const MOST_PRODUCTS: usize = 200_000_000;

    /// The joint test leaves the products to the parts if they are more cells than this.
    pub const MOST_JOINT_PRODUCTS: usize = 10_000_000;

    /// The places in a grid of the kernels that are evaluated at landmarks.
    pub const RUNGS: [usize; 3] = [1, 3, 5];

    /// From so many samples on, each is screened with so many resamples. It is plainly alike if its
    /// p-value is this many times `alpha`, and at least the last number.
    pub const SCREENED_FROM: usize = 20;
    pub const SCREEN_RESAMPLES: usize = 199;
    pub const PLAINLY_ABOVE: f64 = 2.0;
    pub const LEAST_PLAIN: f64 = 0.1;
    /// The share of the screen's level that goes to repeated values.
    pub const VALUES_SHARE: f64 = 0.1;

    /// A sample faces so many rows of the rest for each of its own, and at least the second number.
    /// More would add under 3% to the precision.
    pub const REST_PER_ROW: usize = 20;
    pub const LEAST_REST: usize = 20_000;
}
